//! The slope of a rational fit against a parameter, from the slopes of its samples: formulation.md (N3).
//!
//! The slope has each pole twice, but no more unknowns than the fit itself: S′ = (N′ − S·D′)/D.

use super::barycentric::{Rational, separation};
use num_complex::Complex64;
use planarem_linalg::{Matrix, least_squares, product, stacked};

/// A change in the denominator that shows less than this share as much as the plainest one is left out.
const RIDGE: f64 = 1e-4;
/// The denominator follows at most so many of the entries.
const MOST_ENTRIES: usize = 32;
/// A sample's error counts relative to its size, down to this share of the largest.
const LEAST_SHARE: f64 = 1e-3;
/// The change in S from which the slope is read.
const NUDGE: f64 = 1e-7;

/// The real parts above the imaginary ones.
fn real(all: &Matrix) -> Matrix {
    let rows = all.nrows();
    Matrix::from_fn(2 * rows, all.ncols(), |i, j| {
        if i < rows { all[(i, j)].re } else { all[(i - rows, j)].im }.into()
    })
}

impl Rational {
    /// What the real and the imaginary part of each node's coefficient add to a numerator, over the denominator.
    fn shapes(&self, frequency: f64) -> Vec<Complex64> {
        let x = frequency / self.unit;
        let is_node = self.nodes.contains(&x);
        let of_node = |&node: &f64| {
            let even = if is_node { f64::from(node == x) } else { separation(x, node).recip() };
            [even.into(), Complex64::I * even * x / node]
        };
        let terms = Vec::from_iter(self.nodes.iter().map(of_node));
        let denominator: Complex64 = terms
            .iter()
            .zip(&self.denominator)
            .map(|([re, im], own)| re * own.re + im * own.im)
            .sum();
        terms.as_flattened().iter().map(|own| own / denominator).collect()
    }

    /// Fits whose sum, each times its factor, is the slope. `slopes` are those of each entry at the fit's samples.
    pub fn tangent(&self, slopes: &[(f64, Vec<Complex64>)]) -> Vec<(f64, Self)> {
        let size = |all: &[Complex64]| all.iter().map(|own| own.norm()).fold(0.0, f64::max);
        let largest = slopes.iter().map(|own| size(&own.1)).fold(0.0, f64::max);
        let (count, entries, unknowns) = (slopes.len(), slopes[0].1.len(), 2 * self.nodes.len());
        if largest == 0.0 || 2 * count < unknowns {
            return vec![(0.0, self.clone())];
        }
        let weights = Vec::from_iter(
            slopes.iter().map(|own| size(&own.1).max(LEAST_SHARE * largest).recip()),
        );
        let (shapes, values): (Vec<_>, Vec<_>) =
            slopes.iter().map(|own| (self.shapes(own.0), self.at(own.0))).unzip();
        let scales = Vec::from_iter(
            (0..unknowns)
                .map(|j| shapes.iter().map(|own| own[j].norm()).fold(0.0, f64::max).recip()),
        );
        let times = |factor: &dyn Fn(usize) -> Complex64| {
            real(&Matrix::from_fn(count, unknowns, |k, j| shapes[k][j] * scales[j] * factor(k)))
        };
        let (basis, metric) = (times(&|k| weights[k].into()), times(&|_| Complex64::ONE));
        let wanted =
            real(&Matrix::from_fn(count, entries, |k, entry| slopes[k].1[entry] * weights[k]));
        let unexplained = |all: &Matrix| all - product(&basis, &least_squares(&basis, all));
        let mut judged = Vec::from_iter(0..entries);
        judged.sort_by(|&a, &b| wanted.col(b).norm_l2().total_cmp(&wanted.col(a).norm_l2()));
        let (mut system, mut rhs, mut plainest) =
            (Matrix::zeros(0, unknowns), Matrix::zeros(0, 1), 0.0_f64);
        for &entry in judged.iter().take(MOST_ENTRIES) {
            let change = |k: usize| values[k][entry] - values[0][entry].re;
            let own = times(&|k| change(k) * weights[k]);
            // Unweighted, or the small slopes of a stopband would make the ridge bend those of the passband.
            plainest = plainest.max(times(&change).norm_max() / largest);
            system = stacked(&system, &unexplained(&own));
            rhs = stacked(&rhs, &-unexplained(&wanted.subcols(entry, 1).to_owned()));
        }
        let ridge = &metric * (RIDGE * plainest).max(1e-9 / largest);
        let denominator =
            least_squares(&stacked(&system, &ridge), &stacked(&rhs, &Matrix::zeros(2 * count, 1)));
        let growth = product(&metric, &denominator);
        let shifted = |k: usize, entry: usize| {
            values[k][entry]
                * Complex64::new(growth[(k, 0)].re, growth[(count + k, 0)].re)
                * weights[k]
        };
        let numerators =
            least_squares(&basis, &(wanted + real(&Matrix::from_fn(count, entries, shifted))));
        let nudge = NUDGE / largest.max(growth.norm_max());
        let change = |all: &Matrix, node: usize, column: usize| {
            let [re, im] = [2 * node, 2 * node + 1].map(|own| all[(own, column)].re * scales[own]);
            nudge * Complex64::new(re, im)
        };
        let mut nudged = self.clone();
        for (node, (own, others)) in
            nudged.denominator.iter_mut().zip(&mut nudged.numerators).enumerate()
        {
            *own += change(&denominator, node, 0);
            others
                .iter_mut()
                .enumerate()
                .for_each(|(entry, own)| *own += change(&numerators, node, entry));
        }
        vec![(nudge.recip(), nudged), (-nudge.recip(), self.clone())]
    }
}
