//! A proof that S is passive at every frequency, between any samples too.
//!
//! On an interval, S is its Taylor polynomial P and a rest that the poles bound. P·P is a convex
//! combination of its Bernstein coefficients (Farouki, Comput. Aided Geom. Des. 29(6), 2012), so
//! if each of them is below (1 − rest)², no singular value reaches 1 on the interval. Intervals
//! that fail are halved. Unlike the eigenvalues of a Hamiltonian matrix, this needs no threshold
//! for what is imaginary, which a nearly lossless network would make delicate.

use crate::dense::{diagonal, is_positive, plus, symmetrised, times};
use crate::rational::{Rational, damping, width};
use crate::symmetric::Entries;
use num_complex::Complex64;
use planarem_linalg::RealMatrix;

const DEGREE: usize = 6;
/// A bound on the work, past which the proof fails.
const MOST_INTERVALS: usize = 100_000;

/// Frequencies in each range where S may not be passive. With none, it is passive everywhere.
pub fn violations(rational: &Rational, entries: &Entries) -> Vec<f64> {
    let proof = Proof::new(rational, entries);
    let mut found = vec![];
    let nearest = 2.0 * rational.poles.reach().max(1.0);
    let end = (0..50).map(|k| nearest * 2f64.powi(k)).find(|&f| proof.holds_above(f));
    if end.is_none() {
        found.push(f64::INFINITY);
    }
    let mut open = vec![(0.0, end.unwrap_or(nearest))];
    for _ in 0..MOST_INTERVALS {
        let Some((low, high)) = open.pop() else { break };
        let (centre, half) = (0.5 * (low + high), 0.5 * (high - low));
        if half < 0.25 * rational.poles.distance(centre) {
            if !proof.is_below(centre, 1.0) || half < 1e-14 * centre {
                found.push(centre);
                continue;
            }
            if proof.holds_within(centre, half) {
                continue;
            }
        }
        open.extend([(centre, high), (low, centre)]);
    }
    found.extend(open.iter().map(|(low, high)| 0.5 * (low + high)));
    found
}

struct Proof<'a> {
    rational: &'a Rational,
    entries: &'a Entries,
    /// Every pole p, conjugates too, with the Frobenius norm of its residue.
    residues: Vec<(Complex64, f64)>,
}

impl<'a> Proof<'a> {
    fn new(rational: &'a Rational, entries: &'a Entries) -> Self {
        let square = |k| -> f64 {
            let squared = |e| entries.multiplicity(e) * f64::powi(rational.coefficients[(k, e)], 2);
            (0..entries.count()).map(squared).sum()
        };
        let residues = rational.poles.indexed().flat_map(|(first, pole)| {
            let norm = (first..first + width(pole)).map(square).sum::<f64>().sqrt();
            // A real pole is listed as two halves.
            [pole, pole.conj()].map(|p| (p, 0.5 * norm * damping(pole) * pole.norm()))
        });
        Self { rational, entries, residues: residues.collect() }
    }

    fn is_below(&self, frequency: f64, limit: f64) -> bool {
        let values = self.rational.at(frequency);
        is_under(&self.entries.embedded(|entry| values[entry]), limit)
    }

    /// From a frequency beyond every pole to infinity.
    fn holds_above(&self, frequency: f64) -> bool {
        let rest: f64 = self.residues.iter().map(|(p, norm)| norm / (frequency - p.norm())).sum();
        self.is_below(f64::INFINITY, 1.0 - rest)
    }

    /// On an interval that is shorter than its distance from the poles.
    fn holds_within(&self, centre: f64, half: f64) -> bool {
        let s = Complex64::new(0.0, centre);
        let rest = self.residues.iter().map(|(pole, norm)| {
            let distance = (s - pole).norm();
            norm * (half / distance).powi(DEGREE as i32 + 1) / (distance - half)
        });
        let limit = 1.0 - rest.sum::<f64>();
        if limit <= 0.0 {
            return false;
        }
        let points = self.control_points(centre, half);
        (0..=2 * DEGREE).all(|k| {
            let mut sum = RealMatrix::zeros(points[0].nrows(), points[0].ncols());
            for i in k.saturating_sub(DEGREE)..=k / 2 {
                let share = choose(DEGREE, i) * choose(DEGREE, k - i) / choose(2 * DEGREE, k);
                let copies = if 2 * i == k { 1.0 } else { 2.0 };
                sum = plus(&sum, copies * share, &times(&points[i], &points[k - i]));
            }
            is_under(&symmetrised(&sum), limit * limit)
        })
    }

    /// The Bernstein coefficients of the Taylor polynomial in t, where s = j·(centre + half·t).
    fn control_points(&self, centre: f64, half: f64) -> Vec<RealMatrix> {
        let s = Complex64::new(0.0, centre);
        let point = |index: usize| {
            let powers: Vec<f64> = (1..=DEGREE).map(|power| bernstein(power, index)).collect();
            let functions = self.rational.poles.combined(|pole| {
                let inverse = (s - pole).inv();
                let ratio = Complex64::new(0.0, -half) * inverse;
                let series = powers.iter().rev().fold(Complex64::ZERO, |sum, b| (sum + b) * ratio);
                (s + pole * series) * inverse
            });
            self.entries.embedded(|e| self.rational.dc[e] + self.rational.change(&functions, e))
        };
        (0..=DEGREE).map(point).collect()
    }
}

/// Whether every eigenvalue is below the limit.
fn is_under(matrix: &RealMatrix, limit: f64) -> bool {
    is_positive(plus(&diagonal(matrix.nrows(), limit), -1.0, matrix))
}

fn choose(n: usize, k: usize) -> f64 {
    (0..k).map(|i| (n as f64 - i as f64) / (i + 1) as f64).product()
}

/// A Bernstein coefficient of a power of t on [−1, 1]: the mean product of that many values, out
/// of `index` ones and minus ones for the others.
fn bernstein(power: usize, index: usize) -> f64 {
    let ways = |minus| choose(DEGREE - index, minus) * choose(index, power - minus);
    let sum: f64 = (0..=power).map(|minus| (-1f64).powi(minus as i32) * ways(minus)).sum();
    sum / choose(DEGREE, power)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rational::Poles;

    /// `dc` + `gain`·2ζωs/(s² + 2ζωs + ω²), which peaks at `dc` + `gain`.
    fn resonance(dc: f64, gain: f64, frequency: f64, ratio: f64) -> Vec<f64> {
        let sine = (1.0 - ratio * ratio).sqrt();
        let rational = Rational {
            poles: Poles(vec![frequency * Complex64::new(-ratio, sine)]),
            dc: vec![dc],
            coefficients: RealMatrix::from_fn(2, 1, |k, _| k as f64 * 2.0 * gain / sine),
        };
        assert!((rational.at(frequency)[0] - dc - gain).norm() < 1e-9);
        violations(&rational, &Entries::new(1))
    }

    #[test]
    fn the_slightest_gain_is_found_at_any_frequency_and_width() {
        for frequency in [1e-6, 0.37, 900.0] {
            for ratio in [1e-6, 0.01, 0.9] {
                assert!(resonance(0.2, 0.8 - 1e-8, frequency, ratio).is_empty());
                let found = resonance(0.2, 0.8 + 1e-8, frequency, ratio);
                assert!(!found.is_empty());
                assert!(found.iter().all(|f| (f / frequency - 1.0).abs() < ratio));
            }
        }
    }

    #[test]
    fn gain_that_starts_far_beyond_the_poles_is_found() {
        let high_pass = |gain: f64| Rational {
            poles: Poles(vec![(-1.0).into()]),
            dc: vec![0.0],
            coefficients: RealMatrix::from_fn(1, 1, |_, _| gain),
        };
        assert!(violations(&high_pass(1.0 - 1e-8), &Entries::new(1)).is_empty());
        assert_eq!(violations(&high_pass(1.0 + 1e-8), &Entries::new(1)), [f64::INFINITY]);
    }
}
