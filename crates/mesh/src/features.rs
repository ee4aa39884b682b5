//! The feature size of each edge: the finest length that shapes the charge along it.

use crate::layer::MetalLayer;
use crate::numeric::least;
use crate::outline::{Edge, Outline};
use planarem_geometry::segment::{middle, outward};

/// Across a gap, the charge follows its edge singularity for about this many gap widths.
pub const GAP_REACH: f64 = 2.0;
/// Rows need resolve no less than this fraction of the metal's width, however thin the substrate:
/// the edge then holds little of the charge.
const LEAST_FRACTION_OF_WIDTH: f64 = 1.0 / 40.0;
/// A side wall takes the singular charge, so the row beside it may be about as wide as the wall is
/// high. It is this many edge fractions of that height: 0.8 at 0.025...
const WALL_REACH: f64 = 32.0;
/// ...but within this factor of thin metal's row.
const WALL_FACTOR: f64 = 4.0;
/// In a slit or a cusp that is narrower than this fraction of its walls, the faces have no say.
const LEAST_FRACTION_OF_WALL: f64 = 1.0 / 40.0;

/// Most of a lossy sheet's loss is where its current crowds, so its row is this many edge fractions
/// of that width, within the same factor.
const CROWDING_REACH: f64 = 80.0;

/// A thin layer holds as much of the energy in each octave of the distance from an edge, down to its own thickness.
/// The finest row is this many edge fractions of that: 4 at 0.025.
const THIN_LAYER_REACH: f64 = 160.0;

/// A round notch or bump sets no size if the way round it is under this fraction of its piece's mean
/// width and of the edge scale.
const NOTCH_SCALES: f64 = 0.83;
/// A bystander's effect is small, so its cells need match another layer's only if it is this many gaps wide.
const BLURRED_GAPS: f64 = 3.1;

/// A layer with its measurements.
pub struct Metal<'a> {
    pub layer: &'a MetalLayer,
    pub outline: Outline,
    /// For each edge, the least of the metal's width, the reach of the gap, and the edge scale.
    pub feature_sizes: Vec<f64>,
    /// For each piece.
    pub is_bystander: Vec<bool>,
}

impl<'a> Metal<'a> {
    pub fn new(layer: &'a MetalLayer) -> Self {
        let outline = Outline::new(&layer.rings, &layer.ports);
        let mut is_bystander = vec![false; outline.pieces.len()];
        for piece in layer.bystanders.iter().filter_map(|&point| outline.piece_at(point)) {
            is_bystander[piece] = true;
        }
        let feature_size = |edge: usize| {
            let own = outline.edges[edge].piece;
            // No voltage lies across these.
            let is_idle = |other: usize| {
                let piece = outline.edges[other].piece;
                let scale = outline.pieces[own].mean_width().min(layer.edge_scale);
                let is_curved = !outline.is_straight(edge) || !outline.is_straight(other);
                is_curved && outline.way_round(edge, other) < NOTCH_SCALES * scale
                    || piece != own && is_bystander[own] && is_bystander[piece]
            };
            let size = outline.clearance(edge, GAP_REACH, layer.edge_scale, is_idle);
            if size < layer.edge_scale {
                return size;
            }
            let scale = LEAST_FRACTION_OF_WIDTH * outline.width_behind(edge);
            if scale > size { outline.clearance(edge, GAP_REACH, scale, is_idle) } else { size }
        };
        // An edge faces its own image in a wall.
        let to_image = |edge: usize| {
            let Edge { segment, port, .. } = outline.edges[edge];
            let (from, toward) = (middle(segment), outward(segment));
            let walls = layer.walls.filter(|_| port.is_none());
            let ways = walls
                .iter()
                .flat_map(|own| [own.low, own.high])
                .flat_map(|corner| ((corner - from) / toward).to_array());
            2.0 * least(ways.filter(|&way| way > 0.0))
        };
        let feature_sizes = (0..outline.edges.len())
            .map(|edge| feature_size(edge).min(GAP_REACH * to_image(edge)))
            .collect();
        Self { layer, outline, feature_sizes, is_bystander }
    }

    /// Whether a piece is a bystander that is too narrow for its edges to show across `gap`.
    pub fn is_blurred(&self, piece: usize, gap: f64) -> bool {
        self.is_bystander[piece] && self.outline.pieces[piece].mean_width() < BLURRED_GAPS * gap
    }

    /// The finest detail of a field that matters on a piece, whose source is `distance` away on
    /// another layer.
    pub fn blurred(&self, piece: usize, distance: f64) -> f64 {
        let width = 2.0 * self.outline.pieces[piece].mean_width();
        if self.is_blurred(piece, distance) { distance.max(width) } else { distance }
    }

    /// What a thin layer leaves of a `row` along `edge`. The cells at its corners stay as they are.
    pub fn finest_row(&self, edge: usize, row: f64, edge_fraction: f64) -> f64 {
        let reach = self.layer.thin_layer.filter(|_| self.outline.edges[edge].port.is_none());
        reach.map_or(row, |own| row.min(THIN_LAYER_REACH * edge_fraction * own))
    }

    /// The width of the row of cells along `edge`.
    pub fn row_width(&self, edge: usize, edge_fraction: f64) -> f64 {
        let size = self.feature_sizes[edge];
        if let Some(port) = self.outline.edges[edge].port {
            self.layer.ports[port].period
        } else if self.layer.has_walls {
            let height = self.layer.heights[1] - self.layer.heights[0];
            let (reach, size) = (WALL_REACH * height, size.max(LEAST_FRACTION_OF_WALL * height));
            edge_fraction * reach.max(size / WALL_FACTOR).min(size * WALL_FACTOR)
        } else {
            let reach = self.layer.crowding.map_or(size, |width| CROWDING_REACH * width);
            edge_fraction * reach.clamp(size / WALL_FACTOR, size)
        }
    }
}
