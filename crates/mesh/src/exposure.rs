//! How strong the signals' field is at a place, from the drawing alone: meshing.md (M1).

use crate::features::Metal;
use crate::layer::MetalLayer;
use crate::roles::{Role, Roles, Signal, classify, grounded_pieces};
use planarem_geometry::segment::{distance_to, middle, nearest_fraction, outward, point_along};
use planarem_geometry::{Point, Rect, SegmentIndex};
use std::ops::Range;

/// A line's energy density at a distance d, over its energy per length, is about this over d².
const LINE_DENSITY: f64 = 0.1;
/// That stops rising within this fraction of the edge's feature size.
const CORE_FRACTION: f64 = 0.25;
/// A slot in the ground is a line of its own, unless a signal lies within this many of its widths.
const SLOT_WIDTHS: f64 = 1.0;

/// A strip of ground flanks a line if it is this many times as wide.
const FLANK_WIDTHS: f64 = 3.1;

/// The field at a place, of the piece that has the strongest one there.
#[derive(Clone, Copy, Debug)]
pub struct Exposed {
    /// The energy density, over that piece's energy per length.
    pub density: f64,
    pub distance: f64,
    pub layer: usize,
    pub piece: usize,
    /// Of that piece's nearest edge.
    pub feature_size: f64,
}

pub struct Exposure<'a> {
    layers: Vec<Layer<'a>>,
}

struct Layer<'a> {
    metal: Metal<'a>,
    roles: Roles,
    pour_edges: SegmentIndex,
    /// To the nearer ground plane.
    clearance: f64,
}

impl<'a> Exposure<'a> {
    /// `clearances` are from each layer to the nearer ground plane.
    pub fn new(layers: &'a [MetalLayer], clearances: impl IntoIterator<Item = f64>) -> Self {
        let layer = |(layer, clearance)| {
            let metal = Metal::new(layer);
            let roles = Roles::new(&metal, with_flanks(&metal));
            let edges = metal.outline.edges.iter().zip(&roles.of_edges);
            let pours =
                edges.filter(|(_, role)| **role == Role::Pour).map(|(edge, _)| edge.segment);
            Layer { pour_edges: SegmentIndex::new(pours), metal, roles, clearance }
        };
        let mut all = Self { layers: layers.iter().zip(clearances).map(layer).collect() };
        let slots: Vec<_> = all.layers.iter().map(|layer| all.slots(layer)).collect();
        for (Layer { roles, .. }, slots) in all.layers.iter_mut().zip(slots) {
            slots.iter().for_each(|slot| roles.index.insert(slot.segment));
            roles.signals.extend(slots);
        }
        all
    }

    pub fn has_signals(&self, layer: usize) -> bool {
        !self.layers[layer].roles.signals.is_empty()
    }

    /// `None` if there is no signal at all.
    pub fn at(&self, layer: usize, point: Point) -> Option<Exposed> {
        let of_layer = |(index, Layer { metal, roles, .. }): (usize, &Layer)| {
            let gap = metal.layer.gap_to(self.layers[layer].metal.layer);
            let Signal { segment, feature_size } = roles.signals[roles.index.nearest(point)?];
            let foot = point_along(segment, nearest_fraction(segment, point));
            let (piece, reach) =
                (metal.outline.piece_near(foot)?, self.reach(index, foot, feature_size));
            let squared = distance_to(segment, point).powi(2) + gap * gap;
            let mut density = LINE_DENSITY
                / (squared + (CORE_FRACTION * feature_size).powi(2))
                / (1.0 + squared / (reach * reach));
            let distance = roles.distance(metal, [point; 2]);
            if distance == 0.0 {
                let width = metal.outline.pieces[piece].mean_width();
                density = density.max(1.0 / (width * (gap + reach.min(2.0 * width))) / 2.0);
            }
            Some(Exposed {
                density,
                distance: distance.hypot(gap),
                layer: index,
                piece,
                feature_size,
            })
        };
        let all = self.layers.iter().enumerate().filter_map(of_layer);
        all.max_by(|a, b| a.density.total_cmp(&b.density))
    }

    /// From a signal to its return. Beyond that their fields cancel.
    fn reach(&self, layer: usize, point: Point, feature_size: f64) -> f64 {
        let own = &self.layers[layer];
        let to_pour = |(index, Layer { metal, roles, pour_edges, .. }): (usize, &Layer)| {
            let aside = pour_edges.distance(point);
            if index == layer {
                return aside + feature_size;
            }
            let is_over = metal.outline.piece_at(point).is_some()
                && metal
                    .outline
                    .index
                    .nearest(point)
                    .is_some_and(|edge| roles.of_edges[edge] == Role::Pour);
            metal.layer.gap_to(own.metal.layer).hypot(if is_over { 0.0 } else { aside })
        };
        self.layers.iter().enumerate().map(to_pour).fold(own.clearance, f64::min)
    }

    /// The edges of ground that face ground, with no signal between them. A hole that is smaller than the
    /// distance to the ground carries no wave.
    fn slots(&self, Layer { metal, roles, .. }: &Layer) -> Vec<Signal> {
        let slot = |edge: usize| {
            let segment = metal.outline.edges[edge].segment;
            let hit =
                metal.outline.index.first_hit(middle(segment), outward(segment), f64::INFINITY)?;
            let center = middle(segment) + hit.distance / 2.0 * outward(segment);
            let is_far = |other: &Layer| {
                let aside = other.roles.index.distance(center);
                aside.hypot(other.metal.layer.gap_to(metal.layer)) > SLOT_WIDTHS * hit.distance
            };
            (roles.of_edges[hit.segment] == Role::Pour && self.layers.iter().all(is_far))
                .then_some(Signal { segment, feature_size: hit.distance })
        };
        let is_large = |ring: &&Range<usize>| {
            let bounds = Rect::around(metal.outline.segments((*ring).clone()).flatten());
            bounds.is_some_and(|own| own.longer_side() > metal.layer.edge_scale / 2.0)
        };
        let edges = metal.outline.rings.iter().filter(is_large).cloned().flatten();
        edges.filter(|&edge| roles.of_edges[edge] == Role::Pour).filter_map(slot).collect()
    }
}

/// The roles, with the ground between the turns of a coplanar meander as a pour.
fn with_flanks(metal: &Metal) -> Vec<Role> {
    let (outline, mut roles) = (&metal.outline, classify(metal));
    for edge in grounded_pieces(metal).into_iter().flat_map(|own| outline.pieces[own].edges.clone())
    {
        let (segment, width) = (outline.edges[edge].segment, outline.width_behind(edge));
        let across = outline.index.first_hit(middle(segment), outward(segment), width);
        if across.is_some_and(|hit| FLANK_WIDTHS * outline.width_behind(hit.segment) < width) {
            roles[edge] = Role::Pour;
        }
    }
    roles
}
