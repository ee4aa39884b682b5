//! Tells the edges of signals from those of wide ground and of bystanders.

use crate::features::Metal;
use crate::numeric::{equal_parts, greatest};
use planarem_geometry::segment::{distance_between, inward, length, middle};
use planarem_geometry::{Rect, Segment, SegmentIndex};
use std::collections::BTreeSet;

/// Grounded metal is a strip, which can resonate and so counts as signal, where it is this many
/// times longer than wide...
const STRIP_LENGTHS: f64 = 4.9;
/// ...while it widens by less than this factor...
const STRIP_WIDENING: f64 = 1.9;
/// ...and is narrower than this fraction of its piece's widest part.
const STRIP_FRACTION: f64 = 0.26;
/// But not if it has a via within this many widths wherever it is narrow.
const STITCH_WIDTHS: f64 = 1.1;
const MOST_SAMPLES: f64 = 256.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Signal,
    /// It bounds wide ground.
    Pour,
    /// It bounds a piece or a hole that only responds to the signals' field.
    Bystander,
}

/// An edge of a signal, a terminal or a cut.
#[derive(Clone, Copy)]
pub struct Signal {
    pub segment: Segment,
    pub feature_size: f64,
}

/// What the edges of one layer are.
pub struct Roles {
    pub of_edges: Vec<Role>,
    pub signals: Vec<Signal>,
    pub index: SegmentIndex,
}

impl Roles {
    pub fn new(metal: &Metal, of_edges: Vec<Role>) -> Self {
        let Metal { layer, outline, feature_sizes, .. } = metal;
        let edges = (0..of_edges.len()).filter(|&edge| of_edges[edge] == Role::Signal);
        let edges = edges.map(|edge| (outline.edges[edge].segment, feature_sizes[edge]));
        let terminals =
            layer.junctions.iter().filter_map(|junction| Segment::try_from(&junction[..]).ok());
        let sources = terminals.chain(layer.cuts.iter().copied());
        let sources = sources.map(|source| (source, length(source).min(layer.edge_scale)));
        let signals =
            edges.chain(sources).map(|(segment, feature_size)| Signal { segment, feature_size });
        let signals: Vec<_> = signals.collect();
        let index = SegmentIndex::new(signals.iter().map(|signal| signal.segment));
        Self { of_edges, signals, index }
    }

    /// The signals that may be the nearest to some part of `place`, looking at most `reach` round it.
    pub fn near(&self, place: Segment, reach: f64) -> impl Iterator<Item = Signal> {
        let radius = self.index.distance(middle(place)).min(reach);
        let near = self.index.touching(Rect::spanning(place).grown(radius));
        near.chain(self.index.nearest(middle(place))).map(|signal| self.signals[signal])
    }

    /// From `place` to the nearest signal's edge or face, as seen from above.
    pub fn distance(&self, metal: &Metal, place: Segment) -> f64 {
        let nearest = metal.outline.index.nearest(middle(place));
        if nearest.is_some_and(|edge| self.of_edges[edge] == Role::Signal)
            && metal.outline.piece_at(middle(place)).is_some()
        {
            return 0.0;
        }
        let near = self.near(place, length(place));
        near.map(|signal| distance_between(place, signal.segment)).fold(f64::INFINITY, f64::min)
    }
}

/// The role of each edge.
pub fn classify(metal: &Metal) -> Vec<Role> {
    let Metal { layer, outline, is_bystander, .. } = metal;
    let of_piece = |piece: usize| if is_bystander[piece] { Role::Bystander } else { Role::Signal };
    let mut roles: Vec<_> = outline.edges.iter().map(|edge| of_piece(edge.piece)).collect();
    let vias = layer.junctions.iter().filter(|junction| junction.len() > 2);
    let vias = SegmentIndex::new(vias.map(|via| [via[0], via[1]]));
    for piece in grounded_pieces(metal).into_iter().filter(|&piece| !is_bystander[piece]) {
        let edges = outline.pieces[piece].edges.clone();
        let widths: Vec<_> = edges.clone().map(|edge| outline.width_behind(edge)).collect();
        let widest = greatest(widths.iter().copied());
        let width = |edge: usize| widths[edge - edges.start];
        let is_stitched = |edge: usize| {
            let (segment, width) = (outline.edges[edge].segment, width(edge));
            let mut behind = equal_parts(segment, width.max(length(segment) / MOST_SAMPLES));
            behind.all(|part| {
                let (from, toward) = (middle(part), inward(segment));
                vias.distance(from + width / 2.0 * toward) < STITCH_WIDTHS * width
                    || outline.index.first_hit(from, toward, STRIP_WIDENING * width).is_none()
            })
        };
        for edge in edges.clone() {
            if width(edge) > STRIP_FRACTION * widest
                || !is_strip(metal, edge, width)
                || is_stitched(edge)
            {
                roles[edge] = Role::Pour;
            }
        }
    }
    for edge in layer.idle_holes.iter().filter_map(|&point| outline.index.nearest(point)) {
        let ring = outline.rings.partition_point(|ring| ring.end <= edge);
        roles[outline.rings[ring].clone()].fill(Role::Bystander);
    }
    roles
}

pub fn grounded_pieces(Metal { layer, outline, .. }: &Metal) -> BTreeSet<usize> {
    layer.grounded.iter().filter_map(|&point| outline.piece_near(point)).collect()
}

/// Whether the metal keeps about the width that it has at `edge` for several widths.
fn is_strip(metal: &Metal, edge: usize, width: impl Fn(usize) -> f64) -> bool {
    let edges = &metal.outline.edges;
    let mut missing = STRIP_LENGTHS * width(edge) - length(edges[edge].segment);
    for way in 0..2 {
        let mut at = edges[edge].neighbours[way];
        while missing > 0.0 && at != edge && width(at) < STRIP_WIDENING * width(edge) {
            missing -= length(edges[at].segment);
            at = edges[at].neighbours[way];
        }
    }
    missing <= 0.0
}
