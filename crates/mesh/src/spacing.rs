//! How fine a mesh is asked for.

use crate::numeric::COUNT_TOLERANCE;

/// A cell may exceed its allowed size by this factor, so that no cut leaves a sliver. At about √2,
/// a halved cell is as far below its size as a kept one may be above it.
pub const SLACK: f64 = 1.4137;
/// The charge that an edge draws onto another layer is spread over about the gap between the two.
/// Its row is this many edge fractions of the gap wide: 0.7 of the gap at 0.025.
const INTERLAYER_ROW: f64 = 28.0;

#[derive(Clone, Copy, Debug)]
pub enum Spacing {
    /// Each span between vertices is cut equally, into cells of at most `cell`.
    Uniform {
        cell: f64,
    },
    Graded(Grading),
}

impl Spacing {
    pub fn largest_cell(&self) -> f64 {
        match self {
            Self::Uniform { cell } => *cell,
            Self::Graded(grading) => grading.largest_cell,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Grading {
    pub largest_cell: f64,
    /// The width of the row of cells along an edge, as a fraction of the edge's feature size.
    pub edge_fraction: f64,
    /// The same for wide ground and bystanders, far from any signal.
    pub far_fraction: f64,
    /// Scales the cells at vias and contacts. At 1 those under a via are as wide as it is.
    pub junction_scale: f64,
    /// How fast the allowed size rises with distance from an edge.
    pub growth: f64,
}

impl Grading {
    /// The smallest cell that one layer asks of another across `gap`.
    pub(crate) fn interlayer_floor(&self, gap: f64) -> f64 {
        INTERLAYER_ROW * self.edge_fraction * gap
    }

    /// By what factor to shorten something `excess` times too long, as the first step down a
    /// geometric ladder that ends exactly at the allowed size.
    pub(crate) fn ladder_step(&self, excess: f64) -> f64 {
        let largest_step = 1.0 + SLACK * self.growth;
        excess.powf(1.0 / (excess.ln() / largest_step.ln() - COUNT_TOLERANCE).ceil())
    }
}
