//! How coarse wide ground and bystanders may be, far from any signal.

use crate::features::{GAP_REACH, Metal};
use crate::numeric::least;
use crate::roles::{Role, Roles, Signal, classify};
use crate::spacing::Grading;
use planarem_geometry::segment::{distance_between, middle, outward};
use planarem_geometry::{Point, Rect, Segment};

/// Return current crowds under and beside a signal, so ground keeps its full rows within this many
/// of the signal's feature sizes...
const FULL_REACH: f64 = 3.0;
/// ...and within this many where it looks straight at the signal across a slot.
const SLOT_REACH: f64 = 20.3;
/// Further out, rows are this many far fractions of the distance wide (0.15 at 0.025)...
const ROW_RISE: f64 = 6.0;
/// ...and the cells at corners and junctions this many (0.35).
const SPOT_RISE: f64 = 14.0;
/// A ring that can resonate keeps a row of this many far fractions (0.2) of the largest cell or
/// of its slot, since the charge at its edge sets the frequency.
const RESONANT_ROW: f64 = 8.0;
/// A hole can resonate if it is more than this many largest cells across.
const RESONANT_CELLS: f64 = 2.1;
/// The field at a bystander falls with its distance d from the signals, so its row is this many far
/// fractions of d² over its feature size, without walls and with them.
const BYSTANDER_RISE: [f64; 2] = [6.0, 40.0];
/// A sheet needs two cells across to be polarised, so its row is at most this many far fractions of
/// its feature size (a third). The teeth of a comb need not, since they screen each other.
const POLARISED_ROW: f64 = 13.0;

pub struct Pours<'a> {
    metals: &'a [Metal<'a>],
    grading: Grading,
    layers: Vec<Roles>,
    /// For each layer and edge, whether its ring is an outline or a large hole.
    can_resonate: Vec<Vec<bool>>,
}

impl<'a> Pours<'a> {
    pub fn new(metals: &'a [Metal<'a>], grading: Grading) -> Option<Self> {
        if metals
            .iter()
            .all(|metal| metal.layer.grounded.is_empty() && metal.layer.bystanders.is_empty())
        {
            return None;
        }
        let layers: Vec<_> =
            metals.iter().map(|metal| Roles::new(metal, classify(metal))).collect();
        let has_signal = layers.iter().any(|roles| !roles.signals.is_empty());
        let can_resonate = metals.iter().map(|m| can_resonate(m, grading.largest_cell)).collect();
        has_signal.then_some(Self { metals, grading, layers, can_resonate })
    }

    pub fn role(&self, layer: usize, edge: usize) -> Role {
        self.layers[layer].of_edges[edge]
    }

    /// The finest row that `part` of an edge needs, if that is not a signal's.
    pub fn least_row(&self, layer: usize, edge: usize, part: Segment) -> f64 {
        let (metal, roles) = (&self.metals[layer], &self.layers[layer]);
        let across = metal.outline.index.first_hit(middle(part), outward(part), f64::INFINITY);
        if roles.of_edges[edge] == Role::Bystander {
            let (size, has_walls) = (metal.feature_sizes[edge], metal.layer.has_walls);
            let piece = metal.outline.edges[edge].piece;
            let row = BYSTANDER_RISE[usize::from(has_walls)]
                * self.distance(layer, piece, part).powi(2)
                / size;
            let is_tooth =
                across.is_some_and(|hit| metal.outline.edges[hit.segment].piece == piece);
            let widest = if has_walls || is_tooth { row } else { POLARISED_ROW * size };
            return self.grading.far_fraction * row.min(widest);
        }
        if across.is_some_and(|hit| {
            roles.of_edges[hit.segment] == Role::Signal
                && hit.distance < SLOT_REACH * metal.feature_sizes[hit.segment]
        }) {
            return 0.0;
        }
        let size = ROW_RISE * self.grading.far_fraction * self.remoteness(layer, part);
        if !self.can_resonate[layer][edge] {
            return size;
        }
        let slot = across.map_or(f64::INFINITY, |hit| GAP_REACH * hit.distance);
        size.min(RESONANT_ROW * self.grading.far_fraction * slot.min(self.grading.largest_cell))
    }

    /// The finest cell that a pour needs at a corner or a junction.
    pub fn least_size(&self, layer: usize, spot: Point) -> f64 {
        SPOT_RISE * self.grading.far_fraction * self.remoteness(layer, [spot; 2])
    }

    /// To the nearest signal on any layer.
    fn distance(&self, layer: usize, piece: usize, place: Segment) -> f64 {
        let own = &self.metals[layer];
        least(self.layers.iter().zip(self.metals).enumerate().map(|(index, (roles, metal))| {
            let distance = roles.distance(metal, place).hypot(metal.layer.gap_to(own.layer));
            if index == layer { distance } else { own.blurred(piece, distance) }
        }))
    }

    /// How far `place` is beyond the reach of every signal.
    fn remoteness(&self, layer: usize, place: Segment) -> f64 {
        let remoteness = self.layers.iter().zip(self.metals).map(|(roles, metal)| {
            let height = metal.layer.gap_to(self.metals[layer].layer);
            let beyond_reach = |Signal { segment, feature_size }| {
                distance_between(place, segment) - FULL_REACH * feature_size.max(height)
            };
            // Signals that only a wider window would find are too far to matter.
            least(roles.near(place, self.grading.largest_cell).map(beyond_reach))
        });
        least(remoteness).max(0.0)
    }
}

fn can_resonate(Metal { outline, .. }: &Metal, largest_cell: f64) -> Vec<bool> {
    let mut of_edges = vec![false; outline.edges.len()];
    for ring in &outline.rings {
        let is_outer = outline.pieces[outline.edges[ring.start].piece].edges.start == ring.start;
        let bounds = Rect::around(outline.segments(ring.clone()).flatten()).unwrap_or_default();
        of_edges[ring.clone()]
            .fill(is_outer || bounds.longer_side() > RESONANT_CELLS * largest_cell);
    }
    of_edges
}
