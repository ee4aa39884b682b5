//! A tolerance is met, by an exact result or a much tighter run, or else the run says so.

use crate::circuits::EXAMPLES;
use crate::drawing::{Drawing, stripline};
use crate::lines::STANDARD;
use crate::*;
use planarem::Accuracy;

on_both_devices!(
    rautios_stripline_reaches_the_tolerance,
    what_cannot_be_met_warns_and_keeps_its_result,
    what_the_estimate_leaves_out_is_named,
    fields_are_those_of_the_refined_mesh;
    long: a_resonance_is_held_to_a_tenth, only_what_matters_is_refined, three_circuits_meet_their_tolerances,
    a_spreading_resistance_meets_its_tolerance, a_small_part_is_held_by_its_own_values,
);

#[track_caller]
fn met(project: &str, device: Device, tolerance: f64) -> Results {
    let results = solve(project, on(device).tolerance(tolerance));
    assert!(!warns_of(&results, "tolerance-not-met"), "{:?}", results.warnings());
    assert_at_most("the estimate", results.error_estimate().unwrap().delta_s, tolerance);
    results
}

fn rautios_stripline_reaches_the_tolerance(device: Device) {
    let project = Drawing::line(&stripline("er = 1"), STANDARD[0], STANDARD[1]).at(&[15.0]);
    let results = met(&project, device, 1e-4);
    let lag = (90.0 + results.s(0, 1, 0).arg().to_degrees()).abs();
    holds(
        "Rautio's stripline standard, to a tolerance of 1e-4",
        results.s(0, 0, 0).norm() + lag / 90.0,
    );
}

/// Its S hardly changes with the mesh.
fn a_small_part_is_held_by_its_own_values(device: Device) {
    let project = &fault("pad-on-insulating-substrate");
    let [coarse, refined, tight] =
        [solve(project, on(device)), met(project, device, 0.002), met(project, device, 0.0005)];
    let error =
        |results: &Results| (input_ohms(results, 0).im / input_ohms(&tight, 0).im - 1.0).abs();
    assert!(distance(&coarse, &tight) < 1e-4 && error(&coarse) > 0.004, "{}", error(&coarse));
    holds("A pad's capacitance, to a tolerance of 0.002", error(&refined));
}

fn what_cannot_be_met_warns_and_keeps_its_result(device: Device) {
    let project =
        Drawing::line(&stripline("er = 1"), STANDARD[0], STANDARD[1]).over([1.0, 15.0], 29);
    let results = solve(&project, on(device).tolerance(1e-5).accuracy(Accuracy::Draft));
    let estimate = results.error_estimate().unwrap().delta_s;
    assert!(warns_of(&results, "tolerance-not-met") && estimate > 1e-5);
    let exact = |_, hertz| two_port(ideal_line(50.0.into(), 1.0.into(), STANDARD[1], hertz));
    assert_at_most("the best result", distance_from(&results, exact), 1.5 * estimate);
    assert_at_most("its estimate", estimate, 3e-4);
}

fn what_the_estimate_leaves_out_is_named(device: Device) {
    let results = solve(&fault("part-on-an-edge"), on(device).tolerance(0.01));
    assert_eq!(
        summary(&results)["error_estimate"]["not_covered"],
        serde_json::json!(["wide-terminal"])
    );
}

/// The discs of the test in `pins`.
fn a_spreading_resistance_meets_its_tolerance(device: Device) {
    let exact = 10.0 / std::f64::consts::PI * (5_f64.acosh() + 0.0172);
    let ohms = crate::metal::series_ohms(&met(&fault("discs-at-dc"), device, 0.01), 0).re;
    holds("Two discs on a film, R to a tolerance of 0.01", ohms / exact - 1.0);
}

fn fields_are_those_of_the_refined_mesh(device: Device) {
    let project = Drawing::line(&stripline("er = 1"), STANDARD[0], STANDARD[1]).at(&[15.0]);
    let (project, options) = (project.parse::<Project>().unwrap(), on(device).tolerance(2e-4));
    let reflected = |options| {
        let excited =
            project.fields(15e9, options).unwrap().excite(&[1.0.into(), 0.0.into()]).unwrap();
        excited.outgoing()[0]
    };
    let s11 = project.solve(&options).unwrap().s(0, 0, 0);
    assert!(
        (reflected(&options) - s11).norm() < 1e-6 && (reflected(&on(device)) - s11).norm() > 1e-4
    );
}

/// One is broad, and the other has a Q of 72,000.
fn a_resonance_is_held_to_a_tenth(device: Device) {
    let projects =
        [include_str!("../../examples/probe_patch.toml").into(), fault("missed-resonance")];
    let errors = projects.map(|project| {
        let [loose, tight] =
            [0.01, 0.002].map(|tolerance| met(&project, device, tolerance).resonances()[0]);
        assert!(loose.estimated_error.unwrap() < 1e-3 * loose.frequency);
        (loose.frequency / tight.frequency - 1.0).abs()
    });
    holds("Two resonant frequencies, to a tolerance of 0.01", worst(errors));
}

fn only_what_matters_is_refined(device: Device) {
    let tee = EXAMPLES[2].project;
    let [loose, refined] = [0.01, 0.002].map(|tolerance| met(tee, device, tolerance));
    let [normal, fine] = [Accuracy::Normal, Accuracy::Fine]
        .map(|own| solve(tee, on(device).accuracy(own)).unknowns());
    assert_eq!(loose.unknowns(), normal);
    assert!((normal + 1..fine).contains(&refined.unknowns()), "{}", refined.unknowns());
}

/// Without the slide that a tolerance allows.
fn three_circuits_meet_their_tolerances(device: Device) {
    let errors = [2, 4, 5].map(|example| {
        let [loose, refined, tight] = [0.01, 0.002, 0.0005]
            .map(|tolerance| met(EXAMPLES[example].project, device, tolerance));
        [loose, refined].map(|results| distance(&results, &tight))
    });
    holds("Three circuits, to a tolerance of 0.01", worst(errors.map(|own| own[0])));
    holds("Three circuits, to a tolerance of 0.002", worst(errors.map(|own| own[1])));
}
