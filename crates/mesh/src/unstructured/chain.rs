//! A straight or smoothly curved run of the graph between two corners. A place on it is the
//! length from its start.

use super::graph::Members;
use planarem_geometry::segment::{direction, inward, length, middle, point_along};
use planarem_geometry::{Point, Vector, ring_area, turn_angle};

/// The sweeps that move a curve's nodes aside. They leave its area right to within 1e-5.
const AREA_SWEEPS: usize = 5;

pub struct Chain {
    /// The corners at its two ends.
    pub corners: [usize; 2],
    /// The members whose metal starts or stops here.
    pub toggles: Members,
    /// Whether any member has metal on its left, and on its right.
    pub has_metal: [bool; 2],
    /// The chain is a closed curve, whose one corner is only where it starts.
    pub is_loop: bool,
    /// For each end at which the curve runs on smoothly into its mirror image, the direction of the seam.
    pub slides: [Option<Vector>; 2],
    pub points: Vec<Point>,
    /// The place of each point.
    pub places: Vec<f64>,
    /// How many chords, as a real number, the chain needs up to each point.
    pub steps: Vec<f64>,
}

impl Chain {
    pub fn length(&self) -> f64 {
        self.places[self.places.len() - 1]
    }

    pub fn steps(&self) -> f64 {
        self.steps[self.steps.len() - 1]
    }

    pub fn is_curved(&self) -> bool {
        self.points.len() > 2
    }

    pub fn point(&self, place: f64) -> Point {
        let (edge, fraction) = locate(&self.places, place);
        point_along([self.points[edge], self.points[edge + 1]], fraction)
    }

    pub fn steps_to(&self, place: f64) -> f64 {
        interpolate(&self.places, &self.steps, place)
    }

    pub fn place_after(&self, steps: f64) -> f64 {
        interpolate(&self.steps, &self.places, steps)
    }

    /// The direction of the smooth curve that the points stand for.
    pub fn tangent(&self, place: f64) -> Vector {
        let (edge, fraction) = locate(&self.places, place);
        let tangents = [edge, edge + 1].map(|point| self.tangent_at(point));
        direction([Point::ZERO, point_along(tangents, fraction)])
    }

    fn tangent_at(&self, point: usize) -> Vector {
        let last = self.points.len() - 2;
        let edges = match self.is_loop && (point == 0 || point > last) {
            true => [last, 0],
            false => [point.saturating_sub(1), point.min(last)],
        };
        middle(edges.map(|edge| direction([self.points[edge], self.points[edge + 1]])))
    }

    /// The radius of the curve between two places.
    pub fn radius(&self, [from, to]: [f64; 2]) -> f64 {
        (to - from) / turn_angle(self.tangent(from), self.tangent(to)).abs()
    }

    /// The points of the `nodes`, moved aside so that the chords enclose the curve's area.
    pub fn coarsened(&self, nodes: &[f64]) -> Vec<Point> {
        let mut chords: Vec<_> = nodes.iter().map(|&place| self.point(place)).collect();
        let count = nodes.len() - 1;
        if !self.is_curved() || count < 2 {
            return chords;
        }
        for (slide, [end, chord]) in self.slides.into_iter().zip([[0, 0], [count, count - 1]]) {
            let base = [nodes[chord], nodes[chord + 1]].map(|place| self.point(place));
            let shift = -self.area_beside([nodes[chord], nodes[chord + 1]], &base) / length(base)
                * inward(base);
            chords[end] += slide.map_or(Vector::ZERO, |way| way * way.dot(shift));
        }
        let span = |chord: usize| nodes[chord % count + 1] - nodes[chord % count];
        let is_free = |node: usize| self.is_loop || !node.is_multiple_of(count);
        // A node beside a short chord moves little, or it would make a kink.
        let freedom = |i: usize| if is_free(i) { span(i + count - 1).min(span(i)) } else { 0.0 };
        for _ in 0..AREA_SWEEPS {
            let mut missing = vec![0.0; count];
            for chord in 0..count {
                let lost = self.area_beside([nodes[chord], nodes[chord + 1]], &chords[chord..]);
                for end in [chord, chord + 1] {
                    missing[end % count] +=
                        lost * freedom(end) / (freedom(chord) + freedom(chord + 1));
                }
            }
            let before = chords.clone();
            for node in (0..count).filter(|&node| is_free(node)) {
                let base = [before[(node + count - 1) % count], before[node + 1]];
                let shift = -2.0 * missing[node] / length(base);
                chords[node] = before[node] + shift * inward(base);
            }
            if self.is_loop {
                chords[count] = chords[0];
            }
        }
        chords
    }

    /// The area between the curve and a chord, positive where the curve is on the right.
    fn area_beside(&self, places: [f64; 2], chord: &[Point]) -> f64 {
        let [first, last] = places.map(|place| locate(&self.places, place).0);
        let [from, to] = places.map(|place| self.point(place));
        ring_area(&[&[chord[0], from], &self.points[first + 1..=last], &[to, chord[1]]].concat())
    }
}

/// The interval of the ascending `table` that holds `value`, and the fraction through it.
fn locate(table: &[f64], value: f64) -> (usize, f64) {
    let interval = table.partition_point(|&entry| entry <= value).clamp(1, table.len() - 1) - 1;
    (interval, (value - table[interval]) / (table[interval + 1] - table[interval]))
}

fn interpolate(from: &[f64], to: &[f64], value: f64) -> f64 {
    let (interval, fraction) = locate(from, value);
    to[interval] + fraction * (to[interval + 1] - to[interval])
}
