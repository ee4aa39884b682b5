//! Checks that the basis functions join what the drawing joins, and nothing else.

use super::{Conductors, MeshedMetal};
use crate::circuit::{GROUND_NET, NetLabel};
use crate::diagnostic::{Diagnostic, Place};
use planarem_codes::Code;
use planarem_geometry::{DisjointSets, Point, Ring, contains, pieces};
use planarem_mesh::MetalLayer;
use std::collections::{HashMap, HashSet};

impl Conductors<'_> {
    /// Before any port has added connections of its own.
    pub(super) fn checked_nets(
        &self,
        labels: &[NetLabel],
        layers: &[MetalLayer],
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<usize>, Diagnostic> {
        let fault = |metal: usize, what: &str| {
            let cause = format!("the mesh of this metal {what}, so there is no result");
            let remedy = "this is a fault in planarem: please report it with the project. Widening \
                          the narrowest gaps and necks may avoid it";
            Err(Diagnostic::new(Code::InternalFault, cause, remedy).at(Place::Metal(metal)))
        };
        let ground = self.elements.len();
        let mut joined = DisjointSets::new(ground + 1);
        for (index, (metal, layer)) in self.metals.iter().zip(layers).enumerate() {
            let drawn = pieces(&layer.rings).count();
            if HashSet::<_>::from_iter(&metal.pieces).len() == drawn {
                continue;
            }
            let mut mended = DisjointSets::new(metal.pieces.len());
            for [a, b] in metal.pinched_necks(&layer.rings) {
                mended.join(a, b);
                joined.join(metal.faces[0] + a, metal.faces[0] + b);
            }
            if HashSet::<_>::from_iter(metal.pieces.iter().map(|&own| mended.leader(own))).len()
                != drawn
            {
                return fault(index, "has other pieces than the drawing");
            }
            let cause =
                "parts of this metal are joined only by a neck under two millionths of its size";
            let remedy =
                "no current crosses there: overlap the shapes to join them, or leave a gap";
            warnings
                .push(Diagnostic::new(Code::CornerContact, cause, remedy).at(Place::Metal(index)));
        }
        for function in &self.functions {
            let cells = function.halves.iter().map(|half| half.cell as usize);
            // The charge that it takes from no cell comes from a ground plane.
            let is_grounded =
                function.halves.iter().map(|half| half.divergence).sum::<f64>().abs() > 0.5;
            let first = function.halves[0].cell as usize;
            cells.chain(is_grounded.then_some(ground)).for_each(|cell| joined.join(first, cell));
        }
        let mut solved_of = HashMap::from([(GROUND_NET, joined.leader(ground))]);
        let mut drawn_of = HashMap::from([(joined.leader(ground), GROUND_NET)]);
        for &NetLabel { metal, place, net } in labels {
            let meshed = &self.metals[metal];
            let solved = meshed.cell_at(place).map(|cell| joined.leader(meshed.faces[0] + cell));
            let Some(solved) =
                solved.filter(|&solved| *solved_of.entry(net).or_insert(solved) == solved)
            else {
                return fault(metal, "parts what the drawing joins");
            };
            if *drawn_of.entry(solved).or_insert(net) != net {
                return fault(metal, "joins what the drawing keeps apart");
            }
        }
        Ok(joined.leaders())
    }
}

impl MeshedMetal<'_> {
    /// The pairs of its pieces that are one in `rings`, and that meet where the mesher has welded the
    /// two sides of a neck into a point.
    fn pinched_necks(&self, rings: &[Ring]) -> Vec<[usize; 2]> {
        let drawn_piece = |cell: usize| {
            let corners = self.mesh.cells[cell].corners();
            let middle = corners.iter().sum::<Point>() / corners.len() as f64;
            pieces(rings).position(|piece| contains(piece, middle))
        };
        let (mut first_cells, mut necks) = (HashMap::new(), Vec::new());
        for edge in self.mesh.boundary_edges() {
            let corner = (self.mesh.segment(edge.side)[0] + 0.0).to_array().map(f64::to_bits);
            let cells = [edge.side.cell, *first_cells.entry(corner).or_insert(edge.side.cell)];
            let parts = cells.map(|cell| self.pieces[cell]);
            if parts[0] != parts[1] && drawn_piece(cells[0]) == drawn_piece(cells[1]) {
                necks.push(parts);
            }
        }
        necks
    }
}
