//! Group delay, −d(arg S)/dω.

use num_complex::Complex64;
use std::f64::consts::{FRAC_PI_2, TAU};

/// Fewer rows do not show how the phase runs between them.
const FEWEST_ROWS: usize = 11;

/// In seconds, at one row of the values that `at` gives. Without a `slope` against frequency it comes from the rows beside that one, and is NaN if they are too far apart.
pub fn group_delay(
    frequencies: &[f64],
    row: usize,
    at: impl Fn(usize) -> Complex64,
    slope: Option<Complex64>,
) -> f64 {
    if let Some(slope) = slope.filter(|own| own.is_finite()) {
        return -(slope / at(row)).im / TAU;
    }
    let [before, after] = [row.saturating_sub(1), (row + 1).min(frequencies.len() - 1)];
    let turns = [[before, row], [row, after]].map(|[a, b]| (at(b) / at(a)).arg());
    match frequencies.len() >= FEWEST_ROWS && turns.iter().all(|own| own.abs() < FRAC_PI_2) {
        true => -(turns[0] + turns[1]) / (TAU * (frequencies[after] - frequencies[before])),
        false => f64::NAN,
    }
}
