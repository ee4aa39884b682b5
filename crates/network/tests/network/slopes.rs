use crate::circuits::{self, Circuit, GHZ, random_tree};
use crate::seeded;
use crate::sweep::{linear, run};
use planarem_linalg::Matrix;
use planarem_network::{Sample, Sampling, Slope, delta_s};
use proptest::prelude::*;

/// What the manual promises, of the largest slope.
const TOLERANCE: f64 = 0.02;

/// The worst error of some `slopes` beside a circuit's sweep, the worst doubt, and how many further solves they took.
fn fitted(
    circuit: &Circuit,
    stop_ghz: f64,
    slopes: impl Fn(f64) -> Vec<Matrix>,
) -> (f64, Option<f64>, usize) {
    let sweep = run(&linear(0.5, stop_ghz, 151), Sampling::Adaptive, 1, |frequency| {
        Sample::of(circuit.s(frequency))
    });
    let mut further = 0;
    let solve = |frequencies: &[f64]| {
        further += frequencies.iter().filter(|own| !sweep.solved.contains(own)).count();
        Ok::<_, ()>(
            frequencies
                .iter()
                .map(|&own| slopes(own).into_iter().map(Sample::of).collect())
                .collect(),
        )
    };
    let found = sweep.curve.as_ref().unwrap().slopes(&sweep.frequencies, 1, solve).unwrap();
    let exact = Vec::from_iter(sweep.frequencies.iter().map(|&own| slopes(own)));
    let error = |(number, own): (usize, &Slope)| {
        let errors = sweep
            .frequencies
            .iter()
            .zip(&exact)
            .map(|(&f, all)| delta_s(&own.curve.at(f).s, &all[number]));
        errors.fold(0.0, f64::max)
            / exact.iter().map(|all| all[number].norm_max()).fold(0.0, f64::max)
    };
    let doubt = found.iter().filter_map(|own| own.doubt).reduce(f64::max);
    (found.iter().enumerate().map(error).fold(0.0, f64::max), doubt, further)
}

/// Against the impedance and the delay of its first `lines`.
fn of_lines(circuit: &Circuit, lines: usize) -> impl Fn(f64) -> Vec<Matrix> {
    move |frequency| {
        Vec::from_iter((0..2 * lines).map(|own| {
            let [less, more] = [1.0 - 1e-5, 1.0 + 1e-5]
                .map(|factor| circuit.clone().changed(own / 2, own % 2 == 0, factor).s(frequency));
            (more - less) / 2e-5
        }))
    }
}

fn matched_line() -> Circuit {
    Circuit::new(2).line(0, 2, 50.0, 90.0).line(2, 3, 50.0, 140.0).line(3, 1, 50.0, 60.0)
}

#[test]
fn a_filter_with_a_deep_stopband_takes_no_further_solve() {
    let resonators = (0..5).fold(Circuit::new(2), |all, own| {
        all.line(2 + 2 * own, 3 + 2 * own, 50.0, [83.0, 92.0, 93.0, 92.0, 83.0][own])
    });
    let gaps =
        [(0, 2, 0.28), (3, 4, 0.085), (5, 6, 0.065), (7, 8, 0.065), (9, 10, 0.085), (11, 1, 0.28)];
    let filter = gaps
        .into_iter()
        .fold(resonators, |all, (from, to, picofarads)| all.capacitor(from, to, picofarads));
    let filter = filter.microstrip(0.002);
    let found @ (error, ..) = fitted(&filter, 7.0, of_lines(&filter, 3));
    assert!(error < 0.1 * TOLERANCE && matches!(found, (_, None, 0)), "{found:?}");
}

#[test]
fn a_matched_line_has_its_echoes() {
    let found @ (error, doubt, _) = fitted(&matched_line(), 10.0, of_lines(&matched_line(), 3));
    assert!(error < TOLERANCE && doubt.is_none(), "{found:?}");
}

#[test]
fn slopes_with_poles_that_s_lacks_are_swept() {
    let others = [
        circuits::notch(),
        matched_line(),
        circuits::stub_filter(),
        circuits::gap_resonator(6.0 * GHZ, 0.1),
    ];
    let found @ (error, doubt, further) =
        fitted(&matched_line(), 10.0, |f| others.iter().map(|own| own.s(f) * 1e-3).collect());
    assert!(error < TOLERANCE && doubt.is_none() && further > 0, "{found:?}");
}

#[test]
fn a_slope_that_no_fit_follows_is_in_doubt() {
    let noisy = circuits::notch().noisy(0.1, GHZ, 1);
    let found @ (error, doubt, _) = fitted(&circuits::notch(), 10.0, |f| vec![noisy.s(f)]);
    assert!(error > TOLERANCE && doubt > Some(error), "{found:?}");
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn slopes_hold_between_the_samples(ports in 1..4_usize, picoseconds in 10.0..80.0, seed in any::<u64>()) {
        let circuit = random_tree(ports, picoseconds, seed);
        let found @ (error, doubt, _) = fitted(&circuit, 12.0, of_lines(&circuit, 4));
        prop_assert!(error < TOLERANCE && doubt.is_none(), "{found:?}");
    }
}
