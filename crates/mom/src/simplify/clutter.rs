//! The holes, fill and pads that may be left out, and the error of leaving out each: meshing.md (M2).

use super::piecework::Piecework;
use super::{Change, FEWEST, Waves};
use crate::circuit::{Circuit, End};
use planarem_geometry::{Point, Rect, RectIndex, Ring, perimeter, ring_area};
use planarem_mesh::{Exposed, Exposure};
use std::collections::{BTreeSet, HashSet};

/// Polarisabilities over the cube of the size: of a square plate, and of a round hole in a ground,
/// whose images double the field.
const PLATE: f64 = 1.04;
const HOLE: f64 = 4.0 / 6.0;
/// A plate's capacitance over ε and its size.
const PAD: f64 = 4.0;
/// A pad on a short changes its L as this many of its thicknesses of line would, and its C likewise.
const SHORTED_PAD: f64 = 0.5;
/// A larger hole than this many radians radiates.
const WIDEST_HOLE: f64 = 0.3;

#[derive(Clone, Copy)]
pub struct Clutter {
    pub change: Change,
    pub metal: usize,
    /// Among its metal's.
    pub ring: usize,
    piece: usize,
}

pub fn find(work: &Piecework, bystanders: &BTreeSet<usize>, waves: &Waves) -> Vec<Clutter> {
    let of_piece = |&piece: &usize| {
        let own = &work.pieces[piece];
        let change = match own.vias[..] {
            _ if own.is_grounded || own.rings.len() > 1 => return None,
            [] => Change::FloatingLeftOut,
            [via] if work.is_grounding(via) => Change::PadLeftOut,
            _ => return None,
        };
        Some(Clutter { change, metal: own.metal, ring: own.first_ring, piece })
    };
    let mut found: Vec<_> = bystanders.iter().filter_map(of_piece).collect();
    for (metal, layer) in work.layers.iter().enumerate() {
        let marks = layer.junctions.iter().chain(&layer.contacts).map(|mark| bounds(mark));
        let ports = layer.ports.iter().map(|port| Rect::spanning(port.edge));
        let outlines = layer.rings.iter().filter(|ring| ring_area(ring) > 0.0);
        let taken = marks.chain(ports).chain(outlines.map(|ring| Rect::at(ring[0])));
        let (taken, mut holes) = (RectIndex::new(taken), Vec::new());
        for (piece, own) in work.pieces.iter().enumerate().filter(|(_, own)| own.metal == metal) {
            let is_empty = |&ring: &usize| {
                let bounds = bounds(&layer.rings[ring]);
                let size = bounds.longer_side();
                size * waves.wavenumber(metal, size) < WIDEST_HOLE
                    && taken.touching(bounds.grown(0.1 * size)).next().is_none()
            };
            let empty = (own.first_ring + 1..own.first_ring + own.rings.len()).filter(is_empty);
            holes.extend(empty.map(|ring| Clutter {
                change: Change::HoleFilled,
                metal,
                ring,
                piece,
            }));
        }
        found.extend(holes.iter().filter(|_| holes.len() >= FEWEST));
    }
    found
}

fn bounds(ring: &[Point]) -> Rect {
    Rect::around(ring.iter().copied()).unwrap_or_default()
}

impl Clutter {
    pub fn is_hole_in_ground(&self, work: &Piecework) -> bool {
        self.change == Change::HoleFilled && work.pieces[self.piece].is_grounded
    }

    /// The length of a signal that holds as much energy as this changes. `None` if it must stay.
    pub fn error(
        &self,
        work: &Piecework,
        exposure: &Exposure,
        waves: &Waves,
    ) -> Option<(f64, Exposed)> {
        let (layer, piece) = (&work.layers[self.metal], &work.pieces[self.piece]);
        let (ring, metal) = (&layer.rings[self.ring], &work.circuit.metals[self.metal]);
        let (bounds, area) = (bounds(ring), ring_area(ring).abs());
        let (size, middle) = (bounds.longer_side(), exposure.at(self.metal, bounds.center())?);
        // The field is even only if the signal is well clear.
        let corners = bounds.corners().into_iter().filter(|_| middle.distance < size);
        let places = corners.filter_map(|corner| exposure.at(self.metal, corner));
        let signal = places.fold(middle, |a, b| if b.density > a.density { b } else { a });
        let thickness = metal.heights[1] - metal.heights[0];
        let plate = PLATE * size.powi(3) + area * thickness;
        let volume = match self.change {
            Change::HoleFilled => {
                // It may be all that couples the two sides.
                if (0..self.metal).any(|other| exposure.has_signals(other))
                    && (self.metal + 1..work.layers.len()).any(|other| exposure.has_signals(other))
                {
                    return None;
                }
                let width = 2.0 * ring_area(&piece.rings[0]) / perimeter(&piece.rings[0]);
                let resistive =
                    metal.plate().map_or(0.0, |_| 2.0 * area * signal.feature_size / width.powi(2));
                let kinetic = 2.0 * area * layer.crowding.unwrap_or(0.0).min(width);
                return Some((
                    (HOLE * size.powi(3) + kinetic) * signal.density + resistive,
                    signal,
                ));
            }
            Change::PadLeftOut => {
                let (height, via) = (self.post_height(work), piece.vias[0]);
                let shorted = work.landings[via].iter().map(|&own| &work.pieces[own]);
                let sharing = shorted.filter(|own| own.metal == signal.layer && !own.is_grounded);
                // A via that shorts the signal has only the voltage of its own inductance.
                if let Some(count) =
                    sharing.map(|own| own.vias.len()).max().filter(|_| signal.distance < size)
                {
                    let radians = waves.wavenumber(self.metal, size) * height;
                    let length = SHORTED_PAD * (thickness + size * radians.powi(2));
                    return Some((length / (count * count) as f64, signal));
                }
                plate + PAD * size * height.powi(2)
            }
            _ => plate,
        };
        Some((volume * signal.density, signal))
    }

    /// From a pad to the nearest ground that its via joins.
    fn post_height(&self, work: &Piecework) -> f64 {
        let via = work.pieces[self.piece].vias[0];
        let landed = work.landings[via].iter().map(|&piece| &work.pieces[piece]);
        let drawn = landed.filter(|piece| piece.is_grounded).map(|piece| End::Metal(piece.metal));
        let planes =
            work.circuit.vias[via].ends.into_iter().filter(|end| !matches!(end, End::Metal(_)));
        let own = End::Metal(self.metal);
        let spans = drawn.chain(planes).map(|end| work.circuit.span([own.min(end), own.max(end)]));
        spans.map(|[low, high]| high - low).fold(f64::INFINITY, f64::min)
    }
}

pub fn rings_of(all: &[Clutter], metal: usize) -> HashSet<usize> {
    all.iter().filter(|own| own.metal == metal).map(|own| own.ring).collect()
}

pub fn without(rings: &[Ring], gone: &[Clutter], metal: usize) -> Vec<Ring> {
    let gone = rings_of(gone, metal);
    let kept = rings.iter().enumerate().filter(|(ring, _)| !gone.contains(ring));
    kept.map(|(_, ring)| ring.clone()).collect()
}

/// What is left has the same nets, since only whole floating pieces and dead ends go.
pub fn removed_from(work: &Piecework, gone: &[Clutter]) -> Circuit {
    let mut circuit = work.circuit.clone();
    for (index, metal) in circuit.metals.iter_mut().enumerate() {
        metal.rings = without(&metal.rings, gone, index);
    }
    let whole = gone.iter().filter(|own| own.change != Change::HoleFilled);
    let whole: HashSet<_> = whole.map(|own| own.piece).collect();
    for piece in whole.iter().map(|&piece| &work.pieces[piece]) {
        for &via in &piece.vias {
            circuit.vias[via].joins.retain(|&metal| metal != piece.metal);
        }
    }
    circuit
        .nets
        .retain(|net| work.at(net.metal, net.place).is_none_or(|own| !whole.contains(&own)));
    circuit
}
