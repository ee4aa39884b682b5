//! Resonances that S hardly shows, their three Qs, and where the fast solver puts them.

use crate::drawing::{Drawing, microstrip, stripline};
use crate::*;
use planarem::{Accuracy, Resonance, Sampling, Solver};
use std::f64::consts::TAU;

on_both_devices!(
    resonators_of_every_q_are_found_in_an_octave,
    a_weakly_coupled_coplanar_resonator_is_found,
    a_tank_of_parts_is_found_far_below_the_top,
    resonances_are_those_at_the_ports_own_impedances,
    the_low_rows_of_a_logarithmic_sweep_are_right_in_relative_terms,
    the_fast_solver_is_right_on_a_chip_without_a_ground_plane;
    long: each_resonator_is_where_a_narrow_sweep_puts_it,
    the_error_estimate_sees_a_narrow_resonance,
    the_fast_solver_finds_a_lumped_resonator,
);

const MISSED: &str = include_str!("../faults/missed-resonance.toml");
const LUMPED: &str = include_str!("../faults/fast-resonator.toml");
const LOSS_TANGENT: f64 = 5e-7;

fn draft(device: Device) -> Options {
    on(device).accuracy(Accuracy::Draft)
}

#[track_caller]
fn assert_near(what: &str, value: f64, expected: f64, share: f64) {
    assert_at_most(what, (value / expected - 1.0).abs(), share);
}

fn least_transmission(results: &Results, resonance: &Resonance) -> f64 {
    let is_inside = |f: f64| (f / resonance.frequency - 1.0).abs() * resonance.loaded_q < 1.0;
    let rows = results.frequencies().iter().enumerate().filter(|&(_, &f)| is_inside(f));
    rows.map(|(row, _)| results.s(row, 1, 0).norm()).fold(f64::INFINITY, f64::min)
}

/// Five half-wave resonators beside a stripline, each further from it than the last.
fn comb(band: [f64; 2]) -> String {
    let mut comb =
        Drawing::line(&stripline(&format!("er = 2.2, loss_tangent = {LOSS_TANGENT}")), 0.8, 14.0);
    comb.rectangles.push([[4.5, 7.5], [-1.2, -0.43]]);
    comb.rectangles.push([[6.7, 7.5], [-20.0, -1.2]]);
    for (x, gap, length) in
        [(2.0, 0.03, 20.0), (5.0, 0.3, 18.0), (8.0, 0.7, 16.0), (11.0, 1.3, 14.0)]
    {
        comb.rectangles.push([[x, x + 0.8], [0.4 + gap, 0.4 + gap + length]]);
    }
    comb.over(band, 101).replace("points = 101", "") + "[mesh]\nfrequency = '8 GHz'"
}

/// In one dielectric between two planes, the internal Q is the inverse of the loss tangent. A
/// resonator beside a matched line leaves S21 = 1 − Ql/Qc at its centre.
fn resonators_of_every_q_are_found_in_an_octave(device: Device) {
    let results = solve(&comb([4.0, 8.0]), draft(device));
    assert_sound("comb", &results);
    let found = results.resonances();
    assert_eq!(found.len(), 5, "{found:?}");
    assert!(found[0].loaded_q < 150.0 && found[4].loaded_q > 1e6, "{found:?}");
    for resonance in &found {
        let dip = 1.0 - resonance.loaded_q / resonance.coupling_q.unwrap();
        // The line's own reflection turns the broad loops a little.
        assert_at_most(
            "comb, depth of a dip",
            (least_transmission(&results, resonance) - dip).abs(),
            0.05,
        );
    }
    assert_eq!(found[0].internal_q, None);
    let errors = found[3..].iter().map(|one| one.internal_q.unwrap() * LOSS_TANGENT - 1.0);
    holds("The internal Q of stripline resonators", worst(errors));
}

fn each_resonator_is_where_a_narrow_sweep_puts_it(device: Device) {
    let moves = solve(&comb([4.0, 8.0]), draft(device)).resonances().into_iter().map(|wide| {
        let band = [-3.0, 4.0].map(|widths| wide.frequency / 1e9 * (1.0 + widths / wide.loaded_q));
        let [narrow] = solve(&comb(band), draft(device)).resonances()[..] else {
            panic!("{wide:?}")
        };
        assert_near("comb, loaded Q", wide.loaded_q, narrow.loaded_q, 0.01);
        wide.frequency / narrow.frequency - 1.0
    });
    holds("Five resonators with a Q from 1e2 to 1e6, in an octave", worst(moves));
}

/// The figures are those of a sweep from 6.4 to 6.7 GHz, in which S itself shows it.
fn a_weakly_coupled_coplanar_resonator_is_found(device: Device) {
    let results = solve(MISSED, draft(device));
    let [found] = results.resonances()[..] else { panic!("{:?}", results.resonances()) };
    assert_near("frequency", found.frequency, 6.630e9, 1e-3);
    assert_near("loaded Q", found.loaded_q, 72_600.0, 0.05);
    let dip = found.loaded_q / found.internal_q.unwrap();
    assert_near("depth of the dip", least_transmission(&results, &found), dip, 0.005);
}

/// A finer mesh moves the resonance by many widths, so S changes there by the depth of the dip.
fn the_error_estimate_sees_a_narrow_resonance(device: Device) {
    let results = solve(MISSED, draft(device).estimate_error(true));
    let (estimate, found) = (results.error_estimate().unwrap(), results.resonances()[0]);
    assert!(estimate.delta_s > found.loaded_q / found.coupling_q.unwrap(), "{estimate:?}");
    assert_eq!(estimate.worst_frequency, found.frequency);
}

/// The pad and its post add a thousandth to the parts' L and C. The line sees some femtofarads of it.
fn a_tank_of_parts_is_found_far_below_the_top(device: Device) {
    let mut drawing = Drawing::line(&microstrip(4.0, 0.5), 1.0, 6.0);
    drawing.rectangles.push([[2.0, 4.0], [0.8, 2.0]]);
    let parts = "[[part]]\nat = [3, 2]\ninductance = '1000 nH'\nresistance = 0.01\n\
                 [[part]]\nat = [3, 2]\ncapacitance = '1 nF'";
    let project =
        drawing.over([1e-6, 1.0], 61).replace("points", "spacing = 'log'\npoints") + parts;
    let results = solve(&project, draft(device));
    assert_sound("tank", &results);
    let [found] = results.resonances()[..] else { panic!("{:?}", results.resonances()) };
    assert_near("tank, frequency", found.frequency, 1.0 / (TAU * 1e-15_f64.sqrt()), 1e-3);
    assert_near("tank, Q", found.internal_q.unwrap(), 1e3_f64.sqrt() / 0.01, 0.01);
}

/// A gap of susceptance b loads a resonator with b²·R, while b·R is small.
fn resonances_are_those_at_the_ports_own_impedances(device: Device) {
    let strips = [[-6.6, -6.2], [-6.0, 6.0]].map(|x| [x, [-0.4, 0.4]]);
    let drawing = Drawing::new(&stripline("er = 2.2"), &strips, &[[-6.6, 0.0]]);
    let [low, high] = [10, 20].map(|ohms| {
        let project = drawing.over([7.0, 9.0], 21) + &format!("impedance = {ohms}");
        solve(&project, draft(device)).resonances()[0].coupling_q.unwrap()
    });
    assert_near("Q at 10 ohms over that at 20", low / high, 2.0, 0.02);
}

/// At 10 Hz, S is 1e-8 from an open. Only the nitride counts there: 2·ε·A/(4·d) is 1,550 fF.
fn the_low_rows_of_a_logarithmic_sweep_are_right_in_relative_terms(device: Device) {
    let pad = include_str!("../faults/pad-on-insulating-substrate.toml");
    let listed = pad.lines().find(|line| line.starts_with("frequencies")).unwrap();
    let project =
        pad.replace(listed, "start = '10 Hz'\nstop = '1 GHz'\npoints = 100\nspacing = 'log'");
    let [fitted, every] = [Sampling::Adaptive, Sampling::Every]
        .map(|sampling| solve(&project, on(device).sampling(sampling)));
    assert!(2 * fitted.solves() < every.solves());
    let farads = |results: &Results, row: usize| {
        input_ohms(results, row).inv().im / (TAU * results.frequencies()[row])
    };
    assert_near("pad at 10 Hz", farads(&fitted, 0), 1550e-15, 0.05);
    let errors = (0..100).map(|row| farads(&fitted, row) / farads(&every, row) - 1.0);
    holds("A pad's capacitance, fitted from 10 Hz to 1 GHz", worst(errors));
}

/// Its cells are a thousand times smaller than any layer is thick.
fn the_fast_solver_is_right_on_a_chip_without_a_ground_plane(device: Device) {
    let sweep = LUMPED.lines().find(|line| line.starts_with("sweep")).unwrap();
    let project =
        LUMPED.replace(sweep, "sweep.frequencies = ['6.05 GHz']\nmesh.frequency = '9 GHz'");
    let [dense, fast] =
        [Solver::Dense, Solver::Fast].map(|solver| solve(&project, draft(device).solver(solver)));
    assert_sound("lumped resonator", &fast);
    assert_at_most("lumped resonator, fast, ΔS", distance(&dense, &fast), 0.005);
}

/// The frequency is the dense solver's.
fn the_fast_solver_finds_a_lumped_resonator(device: Device) {
    let results = solve(LUMPED, draft(device).solver(Solver::Fast));
    assert_sound("lumped resonator", &results);
    assert_near("lumped resonator", results.resonances()[0].frequency, 6.055e9, 1e-3);
}

#[test]
#[ignore = "needs the folder of real layouts, in PLANAREM_CORPUS"]
fn corpus_resonator_with_holes() {
    let folder = std::env::var("PLANAREM_CORPUS").expect("PLANAREM_CORPUS");
    let project = Project::load(format!("{folder}/resonator-holes/few.toml")).unwrap();
    let results = project.solve(&draft(Device::Cpu)).unwrap();
    assert_sound("resonator with holes", &results);
    let found =
        results.resonances().into_iter().find(|one| one.coupling_q.is_some_and(|q| q < 1e5));
    assert_near("frequency", found.unwrap().frequency, 7.770e9, 1e-3);
    assert_near("loaded Q", found.unwrap().loaded_q, 8210.0, 0.05);
}
