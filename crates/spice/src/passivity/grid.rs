//! The frequencies at which passivity is imposed.

use crate::rational::Poles;
use num_complex::Complex64;

/// A step, against the scale on which the poles let S turn.
const STEP: f64 = 0.4;

/// From far below the poles to infinity.
pub fn initial(poles: &Poles) -> Vec<f64> {
    let mut frequency = 1e-4 * poles.distance(0.0).min(1.0);
    let mut grid = vec![];
    while frequency < 20.0 * poles.reach() {
        grid.push(frequency);
        let s = Complex64::new(0.0, frequency);
        let delay: f64 = poles.0.iter().map(|pole| -pole.re / (s - pole).norm_sqr()).sum();
        let step = STEP / (delay + poles.distance(frequency).recip());
        frequency += step.min(2.0 * frequency);
    }
    grid.push(f64::INFINITY);
    grid
}

/// The frequencies that quarter each gap of the grid with a violation in it.
pub fn additions(grid: &[f64], violations: &[f64]) -> Vec<f64> {
    let mut added = vec![];
    for &frequency in violations {
        let low = grid.iter().copied().filter(|&f| f < frequency).fold(0.0, f64::max);
        let high = grid.iter().copied().filter(|&f| f >= frequency).fold(f64::INFINITY, f64::min);
        added.extend(
            [0.25, 0.5, 0.75].map(|share| {
                if high.is_finite() { low + share * (high - low) } else { low / share }
            }),
        );
    }
    added.sort_by(f64::total_cmp);
    added.dedup();
    added
}
