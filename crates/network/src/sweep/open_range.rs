//! The frequency points of an open range.

use super::band::{Band, rounded, sort_distinct};
use super::resonance::Resonance;
use crate::rational::largest_difference;
use num_complex::Complex64;

/// How far S may be from a straight line between two points.
const SAG: f64 = 0.005;
/// Ends the refinement at a discontinuity, as where two subbands meet.
const MOST_HALVINGS: u32 = 20;

/// The entries of S at a frequency, where they are known.
type Entries<'a> = &'a dyn Fn(f64) -> Option<Vec<Complex64>>;

/// The band's points, points at each resonance, and more until straight lines join them.
pub fn resolving_points(band: &Band, at: Entries, resonances: &[Resonance]) -> Vec<f64> {
    let mut points = band.points.clone();
    for resonance in resonances {
        let half_width = resonance.half_width();
        let across = [-1.0, 0.0, 1.0].map(|offset| resonance.frequency + offset * half_width);
        let across = across.into_iter().map(|f| rounded(f, 0.01 * half_width));
        points.extend(across.filter(|&f| band.is_open_at(f)));
    }
    sort_distinct(&mut points);
    let is_open = |pair: &&[f64]| band.is_open_at(pair[0]) && band.is_open_at(pair[1]);
    let mut steps: Vec<_> =
        points.windows(2).filter(is_open).map(|pair| (pair[0], pair[1], 0)).collect();
    while let Some((low, high, halvings)) = steps.pop() {
        if halvings < MOST_HALVINGS && sags(at, low, high) {
            let middle = rounded(0.5 * (low + high), 0.05 * (high - low));
            points.push(middle);
            steps.extend([(low, middle, halvings + 1), (middle, high, halvings + 1)]);
        }
    }
    sort_distinct(&mut points);
    points
}

fn sags(at: Entries, low: f64, high: f64) -> bool {
    let (Some(first), Some(last)) = (at(low), at(high)) else { return false };
    [0.2, 0.5, 0.8].into_iter().any(|t| {
        let line: Vec<Complex64> = first.iter().zip(&last).map(|(a, b)| a + t * (b - a)).collect();
        at(low + t * (high - low)).is_some_and(|curve| largest_difference(&curve, &line) > SAG)
    })
}
