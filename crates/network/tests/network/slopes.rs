use crate::circuits::{self, Circuit, random_tree};
use crate::seeded;
use crate::sweep::{linear, run};
use planarem_network::{Sample, Sampling, delta_s};
use proptest::prelude::*;

/// What the manual promises, of the largest slope.
const TOLERANCE: f64 = 0.02;

/// The worst error of the slopes against the impedance and the delay of some lines, and how many further solves they took.
fn fitted(circuit: &Circuit, lines: usize, stop_ghz: f64) -> (f64, usize) {
    let slopes = |frequency: f64| {
        Vec::from_iter((0..2 * lines).map(|own| {
            let [less, more] = [1.0 - 1e-5, 1.0 + 1e-5]
                .map(|factor| circuit.clone().changed(own / 2, own % 2 == 0, factor).s(frequency));
            Sample::of((more - less) / 2e-5)
        }))
    };
    let sweep = run(&linear(0.5, stop_ghz, 151), Sampling::Adaptive, 1, |frequency| {
        Sample::of(circuit.s(frequency))
    });
    let mut further = 0;
    let solve = |frequencies: &[f64]| {
        further += frequencies.iter().filter(|own| !sweep.solved.contains(own)).count();
        Ok::<_, ()>(frequencies.iter().map(|&own| slopes(own)).collect())
    };
    let found = sweep.curve.as_ref().unwrap().slopes(&sweep.frequencies, 1, solve).unwrap();
    let exact = Vec::from_iter(sweep.frequencies.iter().map(|&own| slopes(own)));
    let error = |(number, own): (usize, &planarem_network::Slope)| {
        assert_eq!(own.doubt, None);
        let errors = sweep
            .frequencies
            .iter()
            .zip(&exact)
            .map(|(&f, all)| delta_s(&own.curve.at(f).s, &all[number].s));
        errors.fold(0.0, f64::max)
            / exact.iter().map(|all| all[number].s.norm_max()).fold(0.0, f64::max)
    };
    (found.iter().enumerate().map(error).fold(0.0, f64::max), further)
}

#[test]
fn a_slope_with_the_poles_of_s_takes_no_further_solve() {
    let (error, further) = fitted(&circuits::stub_filter(), 5, 10.0);
    assert!(error < TOLERANCE && further == 0, "{error}, {further}");
}

#[test]
fn the_echoes_of_a_matched_line_are_swept() {
    let matched =
        Circuit::new(2).line(0, 2, 50.0, 90.0).line(2, 3, 50.0, 140.0).line(3, 1, 50.0, 60.0);
    let (error, further) = fitted(&matched, 3, 10.0);
    assert!(error < TOLERANCE && further > 0, "{error}, {further}");
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn slopes_hold_between_the_samples(ports in 1..4_usize, picoseconds in 10.0..80.0, seed in any::<u64>()) {
        let (error, _) = fitted(&random_tree(ports, picoseconds, seed), 4, 12.0);
        prop_assert!(error < TOLERANCE, "{error}");
    }
}
