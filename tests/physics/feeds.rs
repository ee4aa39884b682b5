//! Line ports on feeds that are lossy, between two planes, fenced, or over drawn grounds.

use crate::drawing::{Drawing, microstrip};
use crate::*;
use planarem::Accuracy;

on_both_devices!(
    a_resistive_line_is_the_line_that_its_ports_report,
    a_bound_stripline_in_two_dielectrics_loses_nothing,
    a_film_on_a_thin_substrate_holds_and_one_on_a_thick_one_warns,
    a_leaky_stripline_warns_of_more_than_its_gain,
    a_fenced_coplanar_line_loses_nothing,
    a_fence_may_start_well_inside_the_port,
    lines_on_silicon_hold_to_200_gigahertz,
    a_symmetric_pair_converts_no_mode;
    long: a_via_through_six_layers_is_passive,
);

/// The largest fraction of any incident power that does not come out.
fn loss(results: &Results) -> f64 {
    let unit = Matrix::identity(results.ports(), results.ports());
    let of_row = |row| {
        largest_singular_value(&(&unit - matrix(results, row).adjoint() * matrix(results, row)))
    };
    worst((0..results.frequencies().len()).map(of_row))
}

fn a_resistive_line_is_the_line_that_its_ports_report(device: Device) {
    let results = solve_fault("lossy-line", &[], on(device));
    assert_sound("a resistive line", &results);
    holds("A line of 25 Ω a square, S", distance_from_own_line(&results, 1.0));
}

fn a_film_on_a_thin_substrate_holds_and_one_on_a_thick_one_warns(device: Device) {
    let solved = |ohms: f64, height: f64| {
        let stack =
            microstrip(12.9, height).replace("'top'", &format!("'top', sheet_resistance = {ohms}"));
        solve(&Drawing::line(&stack, 0.07, 1.0).at(&[10.0, 40.0, 60.0]), on(device))
    };
    for ohms in [2.0, 10.0] {
        let results = solved(ohms, 0.1);
        assert_sound("a film on a thin substrate", &results);
        assert_at_most("its own line", distance_from_own_line(&results, 1.0), 0.002);
    }
    assert!(warns_of(&solved(100.0, 0.2), "leaky-feed"));
}

fn between_planes([above, below]: [[f64; 2]; 2], width: f64) -> String {
    let layer = |[thickness, er]: [f64; 2]| {
        format!("{{ dielectric = 'd', thickness = {thickness}, er = {er} }}")
    };
    let layers = format!("[{}, {{ metal = 'm' }}, {}]", layer(above), layer(below));
    Drawing::line(&format!("layers = {layers}\nbelow = 'ground'\nabove = 'ground'"), width, 10.0)
        .at(&[1.0, 10.0, 30.0])
}

fn a_bound_stripline_in_two_dielectrics_loses_nothing(device: Device) {
    let projects = [
        fault("stripline-two-dielectrics"),
        between_planes([[0.5, 2.2], [0.1, 10.0]], 0.1),
        between_planes([[1.0, 1.0], [0.25, 9.8]], 0.25),
        between_planes([[0.3, 3.5], [0.15, 4.5]], 0.2),
    ];
    let losses = projects.map(|project| {
        let results = solve(&project, on(device));
        assert_sound("a bound stripline", &results);
        loss(&results)
    });
    holds("Four striplines in two dielectrics, lost power", worst(losses));
}

fn a_leaky_stripline_warns_of_more_than_its_gain(device: Device) {
    let results = solve(&between_planes([[0.1, 2.2], [0.6, 10.0]], 0.3), on(device));
    let warning =
        results.diagnostics().iter().find(|own| own.code() == "leaky-feed").unwrap().to_string();
    let doubt =
        warning.split_once("off by about ").and_then(|(_, rest)| rest.split(' ').next()).unwrap();
    assert!((gain_and_asymmetry(&results)[0]..0.5).contains(&doubt.parse().unwrap()), "{warning}");
}

fn a_fenced_coplanar_line_loses_nothing(device: Device) {
    let project = fault("fenced-coplanar").replace("28 GHz", "30 GHz");
    let results = solve(&project, on(device).accuracy(Accuracy::Draft));
    assert_sound("a fenced line", &results);
    holds("A fenced coplanar line, lost power", loss(&results));
    assert_at_most("a fenced line from its own", distance_from_own_line(&results, 6.0), 0.005);
}

fn a_fence_may_start_well_inside_the_port(device: Device) {
    let project = fault("fenced-coplanar").replace("0.375", "1.125").replace("[8, 2]", "[6, 2]");
    let results = solve(&project, on(device).accuracy(Accuracy::Draft));
    assert_sound("a short fence", &results);
    assert_at_most("the power that a short fence loses", loss(&results), 0.004);
}

fn lines_on_silicon_hold_to_200_gigahertz(device: Device) {
    let errors = [10.0, 1000.0].map(|siemens| {
        let stack = format!(
            "below = 'ground'\nlayers = [{{ metal = 'm', thickness = 0.003, conductivity = 3e7 }},
            {{ dielectric = 'oxide', thickness = 0.01, er = 4.1 }},
            {{ dielectric = 'silicon', thickness = 0.1, er = 11.9, conductivity = {siemens} }}]"
        );
        let results =
            solve(&Drawing::line(&stack, 0.01, 0.3).at(&[1.0, 60.0, 130.0, 200.0]), on(device));
        assert_sound("a line on silicon", &results);
        distance_from_own_line(&results, 0.3)
    });
    holds("Thick lines on silicon, S", worst(errors));
}

fn a_symmetric_pair_converts_no_mode(device: Device) {
    let results = solve_fault("differential-via", &[], on(device).accuracy(Accuracy::Draft));
    assert_sound("a differential via", &results);
    let converted = |(row, to): (usize, usize)| {
        let of_pair = |from| results.s(row, to, from) + results.s(row, to + 1, from);
        (of_pair(0) - of_pair(1)).norm() / 2.0
    };
    let all = (0..4).flat_map(|row| [(row, 0), (row, 2)]).map(converted);
    assert_at_most("Scd of a symmetric via", worst(all), 1e-3);
}

fn a_via_through_six_layers_is_passive(device: Device) {
    let [draft, normal] = [Accuracy::Draft, Accuracy::Normal].map(|accuracy| {
        let results = solve_fault("six-layer-via", &[], on(device).accuracy(accuracy));
        assert_sound("a via through six layers", &results);
        assert_at_most("its gain", gain_and_asymmetry(&results)[0], 1e-4);
        results
    });
    assert_at_most("its draft beside its default, ΔS", distance(&draft, &normal), 0.02);
}
