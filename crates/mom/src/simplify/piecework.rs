//! The pieces of all the metals, with the vias and the ports that are on each.

use crate::circuit::{Circuit, End, Port};
use crate::enclosure::on_walls;
use planarem_geometry::segment::middle;
use planarem_geometry::{Point, Ring, SegmentIndex, inner_point, pieces};
use planarem_mesh::MetalLayer;

pub struct Piece<'a> {
    pub metal: usize,
    /// The number of its outline among its metal's rings.
    pub first_ring: usize,
    pub rings: &'a [Ring],
    pub vias: Vec<usize>,
    /// It serves as a ground.
    pub is_grounded: bool,
    /// A port drives it, or returns to it though it is no ground.
    pub is_driven: bool,
    /// A port drives it, or a wire stands on it.
    pub is_fed: bool,
}

pub struct Piecework<'a> {
    pub circuit: &'a Circuit,
    pub layers: &'a [MetalLayer],
    pub pieces: Vec<Piece<'a>>,
    /// For each via, the pieces that it joins.
    pub landings: Vec<Vec<usize>>,
    /// For each metal, its edges and the piece of each.
    edges: Vec<(SegmentIndex, Vec<usize>)>,
}

impl<'a> Piecework<'a> {
    pub fn new(circuit: &'a Circuit, layers: &'a [MetalLayer]) -> Self {
        let mut work = Self { circuit, layers, pieces: vec![], landings: vec![], edges: vec![] };
        for (metal, layer) in layers.iter().enumerate() {
            let (mut owners, mut first_ring) = (Vec::new(), 0);
            for rings in pieces(&layer.rings) {
                owners.extend(rings.iter().flatten().map(|_| work.pieces.len()));
                let (vias, is_grounded, is_driven, is_fed) = Default::default();
                work.pieces.push(Piece {
                    metal,
                    first_ring,
                    rings,
                    vias,
                    is_grounded,
                    is_driven,
                    is_fed,
                });
                first_ring += rings.len();
            }
            work.edges.push((SegmentIndex::of_rings(&layer.rings), owners));
            let grounded = layer.grounded.iter().filter_map(|&point| work.at(metal, point));
            Vec::from_iter(grounded)
                .into_iter()
                .for_each(|own| work.pieces[own].is_grounded = true);
        }
        for (index, via) in circuit.vias.iter().enumerate() {
            let anchor = inner_point(&via.rings);
            let landed: Vec<_> =
                via.joins.iter().filter_map(|&metal| work.at(metal, anchor)).collect();
            landed.iter().for_each(|&piece| work.pieces[piece].vias.push(index));
            work.landings.push(landed);
        }
        for port in &circuit.ports {
            let places = match port {
                Port::Line(line) => vec![(line.edge.metal, middle(line.edge.ends))],
                Port::Gap { metal, cut } => vec![(*metal, middle(*cut))],
                Port::Lumped(port) => {
                    port.terminals().map(|own| (own.metal(), own.center())).collect()
                }
            };
            for (index, (metal, point)) in places.into_iter().enumerate() {
                let Some(piece) = work.at(metal, point) else { continue };
                work.pieces[piece].is_driven |= index == 0 || !work.pieces[piece].is_grounded;
                work.pieces[piece].is_fed |= index == 0;
            }
        }
        for (metal, layer) in layers.iter().enumerate() {
            let contacts = circuit
                .bonds(metal)
                .map(|own| own.0)
                .chain(
                    circuit
                        .on_nets(|own| &own.driven)
                        .filter(|own| own.0 == metal)
                        .map(|own| own.1),
                )
                .chain(on_walls(circuit.walls, &layer.rings).map(middle));
            for piece in Vec::from_iter(contacts.filter_map(|own| work.at(metal, own))) {
                work.pieces[piece].is_driven |= !work.pieces[piece].is_grounded;
                work.pieces[piece].is_fed = true;
            }
        }
        work
    }

    /// The piece that holds `point`, or else the nearest.
    pub fn at(&self, metal: usize, point: Point) -> Option<usize> {
        let (index, owners) = &self.edges[metal];
        index.nearest(point).map(|edge| owners[edge])
    }

    /// Whether a via reaches a ground plane or a drawn ground.
    pub fn is_grounding(&self, via: usize) -> bool {
        self.circuit.vias[via].ends.iter().any(|end| !matches!(end, End::Metal(_)))
            || self.landings[via].iter().any(|&piece| self.pieces[piece].is_grounded)
    }
}
