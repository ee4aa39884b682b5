//! One step of the search: the least of a model of the goals, within a box. The method is in formulation.md, (N5).

use num_complex::Complex64;
use std::iter::zip;

/// A step of the box's whole width must gain this share of the merit, so that what does not matter stays put.
const RELUCTANCE: f64 = 0.01;
const ITERATIONS: usize = 600;

/// How far one row is past one limit, as a linear function of the step. It is near 0.1 for a decibel.
#[derive(Clone, Debug)]
pub struct Term {
    pub value: Complex64,
    pub slopes: Vec<Complex64>,
    /// Whether the excess is the magnitude less 1, and not the real part.
    pub is_magnitude: bool,
    /// Its share of its goal.
    pub weight: f64,
}

impl Term {
    /// After a `step`. Also gives the direction in which the value raises it.
    pub fn excess(&self, step: &[f64]) -> (f64, Complex64) {
        let value = self.value
            + zip(&self.slopes, step).map(|(slope, step)| slope * step).sum::<Complex64>();
        if self.is_magnitude {
            (value.norm() - 1.0, value / (value.norm() + f64::MIN_POSITIVE))
        } else {
            (value.re, Complex64::ONE)
        }
    }
}

/// A norm of the excesses, each with a margin added, and none below 0 (Bandler and Charalambous, 1972).
#[derive(Clone, Copy)]
pub struct Merit {
    margin: f64,
    power: i32,
}

impl Merit {
    /// The nearer the goals are, the more only the worst rows count. Where it is `sharp`, hardly any others do.
    pub fn new(terms: &[Term], is_sharp: bool) -> Self {
        match worst(terms) {
            worst if is_sharp => Self { margin: (0.5 * worst).clamp(0.02, 1.0), power: 16 },
            worst => Self {
                margin: (2.0 * worst).clamp(0.1, 1.0),
                power: if worst > 1.0 { 2 } else { 4 },
            },
        }
    }

    /// With its gradient.
    pub fn after(self, terms: &[Term], step: &[f64]) -> (f64, Vec<f64>) {
        let (mut sum, mut gradient) = (f64::MIN_POSITIVE, vec![0.0; step.len()]);
        for term in terms {
            let (excess, direction) = term.excess(step);
            let excess = (excess + self.margin).max(0.0);
            let rate = term.weight * excess.powi(self.power - 1);
            sum += rate * excess;
            zip(&mut gradient, &term.slopes)
                .for_each(|(own, slope)| *own += rate * (direction.conj() * slope).re);
        }
        let merit = sum.powf(f64::from(self.power).recip());
        (merit, gradient.into_iter().map(|own| own / sum * merit).collect())
    }

    pub fn of(self, terms: &[Term]) -> f64 {
        self.after(terms, &[]).0
    }

    /// The model is convex, so projected gradients with Nesterov's momentum find its least. `radius` is the box's half width
    /// where no range ends within it.
    pub fn best_step(self, terms: &[Term], bounds: &[[f64; 2]], radius: f64) -> Vec<f64> {
        let (start, reluctance) = (self.of(terms), RELUCTANCE / radius.powi(2));
        let cost = |step: &[f64]| {
            let (merit, gradient) = self.after(terms, step);
            let gradient = zip(gradient, step)
                .map(|(own, step)| 2.0 * (merit * own / start.powi(2) + reluctance * step));
            (
                (merit / start).powi(2)
                    + reluctance * step.iter().map(|own| own * own).sum::<f64>(),
                Vec::from_iter(gradient),
            )
        };
        let (mut best, mut least) = (vec![0.0; bounds.len()], 1.0);
        let (mut ahead, mut rate, mut run) = (best.clone(), 0.5 / reluctance, 0.0);
        for _ in 0..ITERATIONS {
            let (here, gradient) = cost(&ahead);
            let next = Vec::from_iter(
                (0..bounds.len())
                    .map(|i| (ahead[i] - rate * gradient[i]).clamp(bounds[i][0], bounds[i][1])),
            );
            let bound = here
                + (0..bounds.len())
                    .map(|i| {
                        (next[i] - ahead[i]) * (gradient[i] + (next[i] - ahead[i]) / (2.0 * rate))
                    })
                    .sum::<f64>();
            match cost(&next).0 {
                found if found > bound + 1e-14 => rate /= 2.0,
                found if found > least => (ahead, run) = (best.clone(), 0.0),
                found => {
                    ahead = zip(&next, &best)
                        .map(|(next, last)| next + run / (run + 3.0) * (next - last))
                        .collect();
                    (best, least, run, rate) = (next, found, run + 1.0, 1.1 * rate);
                }
            }
        }
        best
    }
}

/// The largest excess.
pub fn worst(terms: &[Term]) -> f64 {
    terms.iter().map(|own| own.excess(&[]).0).fold(f64::NEG_INFINITY, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(18), cases: 48, failure_persistence: None, ..<_>::default() })]
        #[test]
        fn no_step_in_the_box_is_much_better_than_the_best(
            numbers in prop::collection::vec([-3.0..3.0, -3.0..3.0, -9.0..9.0, -9.0..9.0, -0.9..0.9, -0.9..0.9_f64], 1..8),
            is_sharp: bool,
        ) {
            let term = |own: &[f64; 6]| {
                let [value, a, b] = [0, 2, 4].map(|i| Complex64::new(own[i], own[i + 1]));
                Term { value, slopes: vec![a, b], is_magnitude: own[0] > -1.0, weight: 1.0 }
            };
            let terms = Vec::from_iter(numbers.iter().map(term));
            prop_assume!(worst(&terms) > 0.0);
            let merit = Merit::new(&terms, is_sharp);
            let step = merit.best_step(&terms, &[[-0.2, 0.2], [0.0, 0.2]], 0.2);
            prop_assert!(step[0].abs() <= 0.2 && (0.0..=0.2).contains(&step[1]));
            let share = |step: &[f64]| (merit.after(&terms, step).0 / merit.of(&terms)).powi(2);
            let grid = (0..441).map(|own| share(&[f64::from(own % 21) / 50.0 - 0.2, f64::from(own / 21) / 100.0]));
            prop_assert!(share(&step) <= grid.fold(1.0, f64::min) + 2.0 * RELUCTANCE);
        }
    }
}
