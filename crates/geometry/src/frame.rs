//! The axes along which most of a drawing runs.

use crate::point::{Point, Vector, in_frame};
use crate::ring::edges;
use crate::segment::{Segment, length, vector};
use crate::shape::Shape;
use std::f64::consts::FRAC_PI_2;

/// Edges whose directions differ by less than this, in radians, are parallel. It allows for rounded
/// coordinates, and is far below the turn between the sides of a circle.
const PARALLEL: f64 = 1e-3;
/// Other axes must hold this fraction of the edges' length, so that one slanted line among curves
/// does not turn the drawing.
const LEAST_FRACTION: f64 = 0.3;
/// Directions wrap round at minus this angle. It only breaks ties: it is near 45°, but not on it.
const WRAP: f64 = 0.7777;

/// A turn about the origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// The unit vector of the first axis, in the drawing.
    pub axis: Vector,
}

impl Frame {
    pub const DRAWING: Self = Self { axis: Point::X };

    /// The frame of the commonest direction of edges, if that clearly outweighs the drawing's axes.
    pub fn of<'a>(shapes: impl IntoIterator<Item = &'a Shape>) -> Self {
        let outlines = shapes.into_iter().filter(|shape| !shape.cut).flat_map(|s| &s.outlines);
        let slope = |edge: Segment| {
            ((vector(edge).to_angle() + WRAP).rem_euclid(FRAC_PI_2) - WRAP, length(edge))
        };
        let mut slopes: Vec<_> = outlines.flat_map(|ring| edges(ring)).map(slope).collect();
        slopes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let length = |run: &[(f64, f64)]| run.iter().map(|edge| edge.1).sum::<f64>();
        let upright: f64 = slopes.iter().filter(|e| e.0.abs() < 1e-6).map(|e| e.1).sum();
        // Where as much runs the other way, the drawing may have a mirror, which a turn would hide.
        let mirrored = |run: &[(f64, f64)]| {
            let image = slope([Point::ZERO, Point::from_angle(-run[0].0)]).0;
            let is_image = |angle: f64| (angle - image).abs() < 4.0 * PARALLEL;
            slopes.iter().filter(|e| is_image(e.0) && !is_image(run[0].0)).map(|e| e.1).sum::<f64>()
        };
        let runs = slopes.chunk_by(|a, b| b.0 - a.0 < PARALLEL);
        let narrow = runs.filter(|run| run[run.len() - 1].0 - run[0].0 < 4.0 * PARALLEL);
        match narrow.max_by(|a, b| length(a).total_cmp(&length(b))) {
            Some(run)
                if length(run)
                    > (LEAST_FRACTION * length(&slopes))
                        .max(2.0 * upright)
                        .max(1.01 * mirrored(run)) =>
            {
                let weighted = |power| run.iter().map(|e| e.0.powi(power) * e.1 * e.1).sum::<f64>();
                let angle = weighted(1) / weighted(0);
                Self { axis: Point::from_angle(angle) }
            }
            _ => Self::DRAWING,
        }
    }

    /// From the drawing's coordinates to this frame's.
    #[inline(always)]
    pub fn inward(self, point: Point) -> Point {
        in_frame(self.axis, point)
    }

    /// From this frame's coordinates to the drawing's.
    #[inline(always)]
    pub fn outward(self, point: Point) -> Point {
        self.axis.rotate(point)
    }
}
