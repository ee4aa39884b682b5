use crate::circuits::{self, Circuit, GHZ, random_tree};
use num_complex::Complex64;
use planarem_linalg::Matrix;
use planarem_network::{
    FrequencyPoints, OpenRange, Outcome, Sample, Sampling, Sweep, delta_s, sweep,
};
use proptest::prelude::*;
use std::collections::BTreeSet;

/// What the manual promises.
const TOLERANCE: f64 = 0.002;

pub fn linear(start_ghz: f64, stop_ghz: f64, count: u32) -> FrequencyPoints {
    let step = (stop_ghz - start_ghz) / f64::from(count - 1);
    listed((0..count).map(|i| (start_ghz + step * f64::from(i)) * GHZ))
}

fn logarithmic(start: f64, stop: f64) -> FrequencyPoints {
    listed((0..=300).map(|i| start * (stop / start).powf(f64::from(i) / 300.0)))
}

fn listed(frequencies: impl IntoIterator<Item = f64>) -> FrequencyPoints {
    FrequencyPoints { listed: frequencies.into_iter().collect(), open_range: None }
}

pub fn open(start: f64, stop: f64, logarithmic: bool) -> FrequencyPoints {
    FrequencyPoints { listed: Vec::new(), open_range: Some(OpenRange { start, stop, logarithmic }) }
}

/// Sweeps, and checks what every sweep owes its solver.
pub fn run(
    points: &FrequencyPoints,
    sampling: Sampling,
    batch: usize,
    sample: impl Fn(f64) -> Sample,
) -> Sweep {
    let (mut asked, mut counts) = (Vec::new(), Vec::new());
    let solve = |frequencies: &[f64]| {
        assert!(!frequencies.is_empty());
        counts.push(frequencies.len());
        asked.extend_from_slice(frequencies);
        Ok::<_, ()>(frequencies.iter().map(|&f| sample(f)).collect())
    };
    let result = sweep(points, sampling, batch, solve).unwrap();
    assert_eq!(asked, result.solved);
    // The first frequencies come at once, and so do the rows that no fit serves.
    assert!(counts.iter().skip(1).rev().skip(1).all(|&count| count <= batch), "{counts:?}");
    assert_eq!(asked.iter().map(|f| f.to_bits()).collect::<BTreeSet<_>>().len(), asked.len());
    assert!(
        asked
            .iter()
            .all(|f| (result.frequencies[0]..=*result.frequencies.last().unwrap()).contains(f))
    );
    assert!(result.frequencies.is_sorted_by(|a, b| a < b));
    assert!(points.listed.iter().all(|f| result.frequencies.contains(f)));
    assert_eq!(result.frequencies.len(), result.samples.len());
    result
}

/// An adaptive sweep that is checked against solving every point.
pub fn checked(circuit: &Circuit, points: &FrequencyPoints, batch: usize) -> Sweep {
    let result = run(points, Sampling::Adaptive, batch, |f| Sample::of(circuit.s(f)));
    for (&f, sample) in result.frequencies.iter().zip(&result.samples) {
        let error = delta_s(&sample.s, &circuit.s(f));
        assert!(error <= TOLERANCE, "off by {error} at {f} Hz");
    }
    result
}

pub fn every(circuit: &Circuit, points: &FrequencyPoints) -> Sweep {
    let result = run(points, Sampling::Every, 3, |f| Sample::of(circuit.s(f)));
    assert_eq!(result.outcome, Outcome::Solved);
    assert!(result.frequencies.iter().all(|f| result.solved.contains(f)));
    result
}

#[test]
fn typical_circuits_take_few_solves_at_any_noise_and_batch() {
    let cases = [
        (circuits::antenna(), 1.0, 20.0, 40),
        (circuits::stub_filter(), 1.0, 20.0, 28),
        (circuits::notch(), 1.0, 12.0, 20),
        (circuits::branch_line_coupler(), 2.0, 10.0, 20),
        (circuits::tee(), 2.0, 18.0, 20),
        (circuits::gap_resonator(8.5 * GHZ, 0.04), 7.0, 10.0, 20),
    ];
    for (circuit, start, stop, most) in cases {
        for (noise, batch) in
            [0.0, 1e-5, 1e-4].into_iter().flat_map(|n| [1, 2, 4, 16].map(|b| (n, b)))
        {
            let noisy = circuit.clone().noisy(noise, stop * GHZ, batch as u64);
            let result = checked(&noisy, &linear(start, stop, 191), batch);
            assert_eq!(result.outcome, Outcome::Fitted);
            assert!(result.solved.len() <= most, "{} solves for {noisy:?}", result.solved.len());
        }
    }
}

#[test]
fn a_few_points_are_each_solved_once() {
    let cases = [
        (listed([2.4 * GHZ]), 1),
        (listed([0.0, -0.0]), 1),
        (listed([3.0 * GHZ, 0.0, 3.0 * GHZ]), 2),
        (open(GHZ, GHZ, false), 1),
        (open(GHZ, GHZ, true), 1),
        (linear(1.0, 20.0, 10), 10),
        (FrequencyPoints::default(), 0),
    ];
    for (points, count) in cases {
        let result = checked(&circuits::stub_filter(), &points, 4);
        assert_eq!((result.frequencies.len(), result.solved.len()), (count, count));
        assert_eq!(result.outcome, Outcome::Solved);
    }
}

#[test]
fn points_too_coarse_for_a_fit_cost_no_more_than_solving_them() {
    for count in [11, 15, 20] {
        let result = checked(&circuits::antenna(), &linear(1.0, 20.0, count), 2);
        assert_eq!((result.solved.len(), result.outcome), (count as usize, Outcome::Solved));
    }
}

#[test]
fn the_point_at_0_hz_is_solved() {
    for points in [linear(0.0, 12.0, 241), open(0.0, 12.0 * GHZ, false)] {
        let result = checked(&circuits::notch(), &points, 2);
        assert!(result.solved.contains(&0.0) && result.solved.len() < 25);
    }
}

/// Each row is also right to 1 % of how far S has changed from 0 Hz. The solver's noise falls with
/// that change.
#[test]
fn many_decades_take_few_solves() {
    let (top, line) = (20.0 * GHZ, Circuit::new(2).line(2, 1, 60.0, 80.0).microstrip(0.02));
    for circuit in [circuits::stub_filter(), line.capacitor(0, 2, 1e5)] {
        let noisy = |f: f64| circuit.clone().noisy(1e-4 * (30.0 * f / top).min(1.0), top, 1).s(f);
        for points in [logarithmic(1e7, top), logarithmic(1e3, top), open(1e3, top, true)] {
            let result = run(&points, Sampling::Adaptive, 4, |f| Sample::of(noisy(f)));
            assert!(result.solved.len() <= 40, "{}", result.solved.len());
            for (&f, sample) in result.frequencies.iter().zip(&result.samples) {
                let change = delta_s(&circuit.s(f), &circuit.s(0.0));
                let error = delta_s(&sample.s, &circuit.s(f));
                assert!(error <= TOLERANCE.min(0.01 * change), "off by {error} at {f} Hz");
            }
        }
    }
}

#[test]
fn low_rows_whose_change_is_lost_in_noise_are_solved() {
    let circuit = circuits::stub_filter().noisy(1e-4, 20.0 * GHZ, 1);
    let result = checked(&circuit, &logarithmic(1e3, 20.0 * GHZ), 4);
    assert_eq!(result.outcome, Outcome::Fitted);
    assert!(result.frequencies.iter().all(|f| *f > 1e5 || result.solved.contains(f)));
}

#[test]
fn a_very_narrow_band_takes_few_solves() {
    for width in [1e-2, 1e-6, 1e-10] {
        let result =
            checked(&circuits::tee().noisy(1e-5, 5.0 * GHZ, 1), &linear(5.0, 5.0 + width, 101), 2);
        assert!(result.solved.len() <= 12);
    }
}

#[test]
fn nothing_is_solved_in_the_gaps_of_a_list() {
    let groups = [linear(0.8, 1.0, 41), linear(7.0, 8.0, 101), linear(18.0, 19.0, 51)];
    let points = listed(groups.iter().flat_map(|group| group.listed.clone()));
    let result = checked(&circuits::antenna().noisy(1e-5, 20.0 * GHZ, 1), &points, 2);
    assert!(result.solved.len() <= 30 && result.solved.iter().all(|f| points.listed.contains(f)));
}

#[test]
fn a_line_of_forty_wavelengths_takes_a_few_solves_for_each() {
    let line =
        Circuit::new(2).line(0, 1, 55.0, 2000.0).microstrip(0.002).noisy(3e-5, 20.0 * GHZ, 1);
    let result = checked(&line, &linear(1.0, 20.0, 1901), 8);
    assert_eq!(result.outcome, Outcome::Fitted);
    assert!(result.solved.len() <= 7 * 40, "{}", result.solved.len());
}

#[test]
fn many_ports_take_no_more_solves() {
    let circuit = random_tree(24, 25.0, 3).noisy(3e-5, 20.0 * GHZ, 1);
    assert!(checked(&circuit, &linear(1.0, 20.0, 96), 4).solved.len() <= 28);
}

#[test]
fn a_constant_network_is_fitted() {
    for value in [0.0, 1.0, -0.3] {
        let s = Matrix::from_fn(2, 2, |i, j| (value * f64::from(i != j)).into());
        let result = run(&linear(1.0, 10.0, 101), Sampling::Adaptive, 1, |_| Sample::of(s.clone()));
        assert!(result.solved.len() <= 14 && result.resonances.is_empty());
        assert!(result.samples.iter().all(|sample| delta_s(&sample.s, &s) < 1e-12));
    }
}

#[test]
fn samples_that_cannot_be_fitted_are_all_solved_and_the_outcome_says_so() {
    let circuit = circuits::notch().noisy(0.2, 12.0 * GHZ, 1);
    for points in [linear(1.0, 12.0, 111), open(GHZ, 12.0 * GHZ, false)] {
        let result = checked(&circuit, &points, 16);
        assert_eq!(result.outcome, Outcome::SolvedAfterFitFailed);
        assert!(result.frequencies.iter().all(|f| result.solved.contains(f)));
        assert_eq!(result.resonances, []);
    }
}

#[test]
fn a_sample_that_is_not_finite_spoils_no_other_point() {
    let s = |f: f64| {
        if f == GHZ {
            Matrix::from_fn(2, 2, |_, _| f64::NAN.into())
        } else {
            circuits::notch().s(f)
        }
    };
    let result = run(&linear(1.0, 12.0, 45), Sampling::Adaptive, 2, |f| Sample::of(s(f)));
    assert_eq!((result.outcome, result.solved.len()), (Outcome::SolvedAfterFitFailed, 45));
}

#[test]
fn the_first_error_ends_the_sweep() {
    let mut calls = 0;
    let solve = |frequencies: &[f64]| {
        calls += 1;
        if calls == 12 {
            Err("stopped")
        } else {
            Ok(frequencies.iter().map(|&f| Sample::of(circuits::antenna().s(f))).collect())
        }
    };
    assert_eq!(
        sweep(&linear(1.0, 20.0, 191), Sampling::Adaptive, 1, solve).unwrap_err(),
        "stopped"
    );
    assert_eq!(calls, 12);
}

#[test]
fn a_batch_saves_rounds_and_the_samples_repeat() {
    let rounds = || {
        let mut rounds = Vec::new();
        let solve = |frequencies: &[f64]| {
            rounds.push(frequencies.to_vec());
            Ok::<_, ()>(frequencies.iter().map(|&f| Sample::of(circuits::antenna().s(f))).collect())
        };
        sweep(&linear(1.0, 20.0, 191), Sampling::Adaptive, 16, solve).unwrap();
        rounds
    };
    assert!(2 * rounds().len() < rounds().concat().len());
    assert_eq!(rounds(), rounds());
}

/// The solver's own Z0 and permittivity are good to some 0.3 %, so a tenth of that is not seen.
#[test]
fn auxiliary_data_are_interpolated_at_no_cost() {
    let auxiliary = |f: f64| {
        let permittivity = 9.9 - 3.2 / (1.0 + (f / (25.0 * GHZ)).powi(2));
        let lossy_z0 = 50.0 * Complex64::new(1.0, -(1e6 / f).sqrt()).sqrt();
        let jitter = 1.0 + 1e-5 * circuits::random(&mut f.to_bits());
        vec![(permittivity * jitter).into(), lossy_z0 * jitter]
    };
    let circuit = circuits::notch().trap(0, 4.3 * GHZ, 125e3, 1e6);
    for points in [linear(1.0, 12.0, 221), logarithmic(1e3, 12.0 * GHZ)] {
        let result = run(&points, Sampling::Adaptive, 2, |f| Sample {
            auxiliary: auxiliary(f),
            ..Sample::of(circuit.s(f))
        });
        assert_eq!(result.solved, checked(&circuit, &points, 2).solved);
        for (&f, sample) in result.frequencies.iter().zip(&result.samples) {
            for (value, exact) in sample.auxiliary.iter().zip(auxiliary(f)) {
                assert!((value / exact - 1.0).norm() < 3e-4, "{value} for {exact} at {f} Hz");
            }
        }
    }
}

#[test]
fn straight_lines_between_the_points_of_an_open_range_follow_every_resonance() {
    let circuit = circuits::notch().trap(0, 4.3 * GHZ, 125e3, 1e6);
    let points =
        FrequencyPoints { listed: vec![0.5 * GHZ, 2.345 * GHZ], ..open(GHZ, 10.0 * GHZ, false) };
    for result in [checked(&circuit, &points, 2), every(&circuit, &points)] {
        assert!(result.frequencies.len() < 400);
        let across = (-300..=300).map(|i| 4.3 * GHZ + f64::from(i).powi(3) * 100.0);
        for f in across {
            let above = result.frequencies.partition_point(|&point| point < f);
            let (low, high) = (result.frequencies[above - 1], result.frequencies[above]);
            let (a, b) = (&result.samples[above - 1].s, &result.samples[above].s);
            let t = (f - low) / (high - low);
            let line = Matrix::from_fn(2, 2, |i, j| a[(i, j)] * (1.0 - t) + b[(i, j)] * t);
            assert!(delta_s(&line, &circuit.s(f)) < 0.005 + TOLERANCE, "at {f} Hz");
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn random_circuits_are_within_tolerance(
        ports in 1_usize..5,
        seed: u64,
        start in 0.0..10.0,
        width in 0.1..15.0,
        count in 2_u32..300,
        noise in 0.0..1e-4,
        batch in 1_usize..17,
    ) {
        let circuit = random_tree(ports, 25.0, seed).noisy(noise, (start + width) * GHZ, seed);
        let result = checked(&circuit, &linear(start, start + width, count), batch);
        prop_assert!(result.solved.len() <= 40);
    }
}
