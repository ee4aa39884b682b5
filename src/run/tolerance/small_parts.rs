//! The L, C and R of an electrically small layout, which ΔS says little of.

use num_complex::Complex64;
use planarem_linalg::{Matrix, inverse, product};
use planarem_network::delta_s;

/// They are held to twice the tolerance.
const WEIGHT: f64 = 0.5;
/// A resistance or a reactance counts from this share of the other, and a coupling from this share of
/// the ports' own values. Below those they are held to the error of that much.
const LEAST_PART: f64 = 0.003;
const LEAST_COUPLING: f64 = 0.03;
/// An open has no impedance and a short no admittance, but for rounding of this size.
const ROUNDING: f64 = 1e-9;

/// The largest relative change in the impedance or the admittance between two S, by entry and part,
/// as a tolerance. `slope` is dS/d(ln f), and a change within `noise` tells nothing.
pub fn difference(s @ [coarser, finer]: [&Matrix; 2], slope: &Matrix, noise: f64) -> f64 {
    if delta_s(coarser, finer) <= noise {
        return 0.0;
    }
    let unit = Matrix::identity(finer.nrows(), finer.nrows());
    let of_kind = |sign: f64| {
        // Z = 2·(1 − S)⁻¹ − 1 and Y = 2·(1 + S)⁻¹ − 1, over the references.
        let [before, after] = s.map(|s| inverse(&(&unit - s * sign)));
        let (values, changes) = (&after * 2.0 - &unit, (&after - before) * 2.0);
        let slopes = product(&after, &product(slope, &after)) * 2.0;
        let of_entry = |i: usize, j: usize| {
            let own = (values[(i, i)].norm() * values[(j, j)].norm()).sqrt();
            let size = values[(i, j)].norm().max(LEAST_COUPLING * own);
            let of_part = |part: fn(Complex64) -> f64| {
                // Near a resonance a value is the difference of larger ones, whose size its slope shows.
                let value = part(values[(i, j)]).abs().max(part(slopes[(i, j)]).abs() / 2.0);
                let least = if i == j { LEAST_PART * size } else { LEAST_COUPLING * size };
                part(changes[(i, j)]).abs() / value.max(least)
            };
            of_part(|z| z.re).max(of_part(|z| z.im))
        };
        let is_defined = (ROUNDING..1.0 / ROUNDING).contains(&values.norm_max());
        let entries = (0..unit.nrows()).flat_map(|i| (0..=i).map(move |j| (i, j)));
        entries.filter(|_| is_defined).map(|(i, j)| of_entry(i, j)).fold(0.0, f64::max)
    };
    WEIGHT * of_kind(1.0).max(of_kind(-1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_series(ohms: Complex64) -> Matrix {
        Matrix::from_fn(2, 2, |i, j| if i == j { ohms } else { 100.0.into() } / (ohms + 100.0))
    }

    #[test]
    fn a_part_is_held_by_its_own_values_however_little_s_shows() {
        let flat = Matrix::zeros(2, 2);
        for ohms in [Complex64::new(1e-3, 2e-2), Complex64::new(400.0, -5e3)] {
            for changed in [ohms + 0.01 * ohms.re, ohms + Complex64::I * 0.01 * ohms.im] {
                let [before, after] = [ohms, changed].map(in_series);
                let size = difference([&before, &after], &flat, 0.0);
                assert!((0.0045..0.011).contains(&size), "{ohms} to {changed}: {size}");
                assert_eq!(difference([&before, &after], &flat, 1e-3), 0.0);
            }
        }
    }
}
