//! Turns a layer's cells into its mesh: orders them, and lists the interior and boundary edges.

use crate::features::Metal;
use crate::mesh::{BoundaryEdge, CellSide, InteriorEdge, Mesh};
use planarem_geometry::segment::{length, vector};
use planarem_geometry::{Point, Quad, Vector, spatial_order, turn_angle};
use rayon::iter::Either;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Interior edges point to this side, so that on rectangles current counts toward +x and +y. It
/// only sets the signs of the unknowns.
const HEADING: Vector = Vector::new(-0.5731, 0.8195);

const EDGES_PER_TASK: usize = 512;

/// Some cells of a layer, and how they touch.
#[derive(Clone, Default)]
pub struct Submesh {
    pub cells: Vec<Quad>,
    /// Each edge as the sides that overlap on it. A boundary edge has one side.
    pub edges: Vec<Vec<CellSide>>,
}

impl Submesh {
    pub fn append(&mut self, mut other: Self) {
        other.edges.iter_mut().flatten().for_each(|side| side.cell += self.cells.len());
        self.cells.append(&mut other.cells);
        self.edges.append(&mut other.edges);
    }

    pub fn into_mesh(mut self, metal: &Metal) -> Mesh {
        let order = spatial_order(self.cells.iter().map(|cell| cell.bounds().center()));
        let mut numbers = vec![0; order.len()];
        order.iter().enumerate().for_each(|(number, &cell)| numbers[cell] = number);
        let edges = self.edges.par_iter_mut().with_min_len(EDGES_PER_TASK);
        edges.flatten_iter().for_each(|side| side.cell = numbers[side.cell]);
        self.edges.par_sort_by_cached_key(|sides| sides.iter().copied().min());

        let cells = order.iter().map(|&cell| self.cells[cell]).collect();
        let mesh = Mesh { cells, ..Mesh::default() };
        let edge = |sides: Vec<CellSide>| {
            let [side] = sides[..] else { return Either::Right(interior_edge(&sides, &mesh)) };
            let edge = metal.outline.edge_under(mesh.segment(side));
            let (port, feature_size) = (metal.outline.edges[edge].port, metal.feature_sizes[edge]);
            Either::Left(BoundaryEdge { side, port, feature_size })
        };
        let (boundary, interior_edges): (Vec<_>, _) =
            self.edges.into_par_iter().with_min_len(EDGES_PER_TASK).partition_map(edge);
        Mesh { boundary_loops: loops(&boundary, &mesh), interior_edges, ..mesh }
    }
}

fn interior_edge(sides: &[CellSide], mesh: &Mesh) -> InteriorEdge {
    let ends = |side: &CellSide| mesh.segment(*side);
    let longest = sides.iter().map(ends).max_by(|a, b| length(*a).total_cmp(&length(*b)));
    let [from, to] = longest.expect("an edge has sides");
    let segment = if (to - from).dot(HEADING) > 0.0 { [from, to] } else { [to, from] };
    // A cell lies on the left of its own sides.
    let is_left = |side: &CellSide| vector(ends(side)).dot(vector(segment)) > 0.0;
    let [right, left] = [false, true].map(|hand| {
        let own = sides.iter().filter(|side| is_left(side) == hand);
        own.map(ends).map(length).sum::<f64>()
    });
    let outflow = |side| length(ends(side)) / if is_left(side) { left } else { -right };
    InteriorEdge { segment, outflows: sides.iter().map(|side| (*side, outflow(side))).collect() }
}

fn loops(edges: &[BoundaryEdge], mesh: &Mesh) -> Vec<Vec<BoundaryEdge>> {
    let ends = |edge: usize| mesh.segment(edges[edge].side);
    // Adding zero turns −0 into 0.
    let key = |point: Point| (point + 0.0).to_array().map(f64::to_bits);
    let mut starting = FxHashMap::<_, Vec<usize>>::default();
    (0..edges.len()).for_each(|edge| starting.entry(key(ends(edge)[0])).or_default().push(edge));
    // Where metal touches at a point, the sharpest left turn stays on the same side of it.
    let next = |edge: usize| {
        let turn = |other: usize| turn_angle(vector(ends(edge)), vector(ends(other)));
        let candidates = starting.get(&key(ends(edge)[1]))?.iter().copied();
        candidates.max_by(|&a, &b| turn(a).total_cmp(&turn(b)))
    };
    let next: Vec<_> =
        (0..edges.len()).into_par_iter().with_min_len(EDGES_PER_TASK).map(next).collect();
    let mut is_taken = vec![false; edges.len()];
    let loop_from = |first: usize| {
        let around = std::iter::successors(Some(first), |&edge| next[edge]);
        let around = around.take_while(|&edge| !std::mem::replace(&mut is_taken[edge], true));
        around.map(|edge| edges[edge]).collect::<Vec<_>>()
    };
    (0..edges.len()).map(loop_from).filter(|around| !around.is_empty()).collect()
}
