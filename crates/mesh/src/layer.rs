//! The mesher's input.

use planarem_geometry::{Point, Rect, Ring, Segment};

#[derive(Clone, Debug, Default)]
pub struct MetalLayer {
    /// The outlines, with the metal on their left. Each piece's holes follow its outline.
    pub rings: Vec<Ring>,
    /// The rings are those of the openings in a plane.
    pub is_opening: bool,
    /// Every piece is a bridge from a plane back to it.
    pub has_only_bridges: bool,
    /// The heights of the bottom and top faces.
    pub heights: [f64; 2],
    /// The cells will serve as both faces, with a side wall on each boundary edge.
    pub has_walls: bool,
    /// Bounds the feature size of wide metal, whose edge charge the distance to ground shapes.
    pub edge_scale: f64,
    pub ports: Vec<PortEdge>,
    /// The walls of a box.
    pub walls: Option<Rect>,
    /// Segments from edge to edge that no cell may straddle.
    pub cuts: Vec<Segment>,
    /// Where current enters the layer: the closed outline of a via, or a segment of the metal's
    /// edge. Cells are small at a via, but need not follow its outline.
    pub junctions: Vec<Vec<Point>>,
    /// Those of vias that are long against the wavelength, whose junction's own inductance shows.
    pub long_vias: Vec<Vec<Point>>,
    /// The junctions from which a port's current spreads out into the metal, and the cuts of gaps.
    pub contacts: Vec<Vec<Point>>,
    /// A point in or on each piece that serves as a ground.
    pub grounded: Vec<Point>,
    /// A point in each piece that can neither resonate nor carry a current of its own.
    pub bystanders: Vec<Point>,
    /// A point on each of the many small holes of a ground.
    pub idle_holes: Vec<Point>,
    /// Scaled so that a cell may be one radian of it long.
    pub slow_wave: SlowWave,
    /// On a lossy sheet, the width over which the current crowds at an edge.
    pub crowding: Option<f64>,
    /// How far from the metal a thin dielectric ends, whose share of the field the rows must resolve.
    pub thin_layer: Option<f64>,
    /// The rings are those of a dielectric, and not of metal. Such layers come after all others.
    pub volume: Option<Volume>,
}

/// A dielectric's cells follow the edges of the metals, and ask nothing of theirs.
#[derive(Clone, Copy, Debug)]
pub struct Volume {
    pub largest_cell: f64,
    /// How fast the allowed size rises with the distance from a metal's edge.
    pub growth: f64,
    /// Metal lies on it, and their cells must match.
    pub is_covered: bool,
}

/// A wave that the metal or its substrate slows, by the terms of its squared wavenumber.
#[derive(Clone, Copy, Debug, Default)]
pub struct SlowWave {
    pub per_area: f64,
    /// Divided by the width of a strip.
    pub per_width: f64,
    /// A third term, and the width below which that falls in proportion.
    pub over_substrate: [f64; 2],
}

impl SlowWave {
    /// The length of one radian on a strip.
    pub fn radian(&self, width: f64) -> f64 {
        let [whole, wide] = self.over_substrate;
        (self.per_area + self.per_width / width + whole / (1.0 + 2.0 * wide / width)).sqrt().recip()
    }

    pub fn faster(self, factor: f64) -> Self {
        let [per_area, per_width, whole] = [self.per_area, self.per_width, self.over_substrate[0]]
            .map(|term| term / (factor * factor));
        Self { per_area, per_width, over_substrate: [whole, self.over_substrate[1]] }
    }
}

impl MetalLayer {
    /// The distance between the surfaces that face each other.
    pub fn gap_to(&self, other: &Self) -> f64 {
        let (a, b) = (self.heights, other.heights);
        (a[0].max(b[0]) - a[1].min(b[1])).max(0.0)
    }
}

/// An edge of a ring through which a feed or an image runs on, in cells of length `period`.
#[derive(Clone, Copy, Debug)]
pub struct PortEdge {
    /// The edge's ends, in the ring's direction.
    pub edge: Segment,
    pub period: f64,
    /// The number of the port that drives it. The mesher has no use for it.
    pub port: Option<usize>,
}
