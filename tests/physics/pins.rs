//! Pins, and the terminals and sources of lumped ports, which the drawing alone must decide.

use crate::drawing::{Drawing, microstrip};
use crate::*;
use planarem::Accuracy;
use std::f64::consts::{PI, TAU};

on_both_devices!(a_pin_on_a_facet_of_a_curve_makes_contact,
    a_probe_does_not_feel_how_its_laminate_is_listed,
    a_probe_does_not_feel_the_sweep,
    a_gap_does_not_feel_the_mesh,
    discs_on_a_film_have_their_spreading_resistance,
    a_part_on_a_long_edge_takes_its_width,
    pins_on_a_line_agree_with_line_ports,
    an_idle_pin_changes_nothing,
    pins_leave_a_coil_its_own_inductance,
    a_bar_between_pins_has_its_partial_inductance,
    pins_return_to_drawn_grounds;
    long: probes_stand_within_a_wall_of_vias,
);

fn a_probe_does_not_feel_how_its_laminate_is_listed(device: Device) {
    let split = fault("probe-split-layer");
    let whole: Vec<_> = split.lines().filter(|line| !line.contains("0.025")).collect();
    let whole = solve(&whole.join("\n").replace("1.499", "1.524"), on(device));
    assert_at_most("a split laminate", distance(&solve(&split, on(device)), &whole), 5e-4);
    assert_at_most("the match", (whole.s(0, 0, 0).norm() - 10_f64.powf(-19.3 / 20.0)).abs(), 0.005);
}

fn a_probe_does_not_feel_the_sweep(device: Device) {
    let layer = "{ dielectric = \"d\", thickness = 1, er = 6.15 },";
    // The narrow ones are longer than their feet.
    for project in [fault("posts"), fault("posts").replace("[-0.5, 0.5]", "[-0.06, 0.06]")] {
        let plain = solve(&project, on(device));
        let eighths = layer.replace("= 1,", "= 0.125,").repeat(8);
        for changed in
            [project.replace("Hz\"]", "Hz\", \"20 GHz\"]"), project.replace(layer, &eighths)]
        {
            assert_ne!(changed, project);
            let changed = solve(&changed, on(device));
            assert_at_most(
                "posts, ΔS",
                distance_from(&plain, |row, _| matrix(&changed, row)),
                0.005,
            );
        }
    }
}

fn a_gap_does_not_feel_the_mesh(device: Device) {
    let drawing = Drawing { shift: 6.0, ..Drawing::line(&microstrip(9.8, 0.5), 0.5, 12.0) };
    let project =
        drawing.at(&[5.0]) + "[[part]]\nat = [6, 0]\ndirection = [1, 0]\nresistance = 100";
    for accuracy in [Accuracy::Draft, Accuracy::Normal, Accuracy::Fine] {
        let results = solve(&project, on(device).accuracy(accuracy));
        assert_at_most(
            "a resistor in a gap",
            distance_from(&results, |_, _| two_port([0.5.into(); 2])),
            0.005,
        );
    }
}

/// Two discs on an endless sheet, and the first images in the edges of the square.
fn discs_on_a_film_have_their_spreading_resistance(device: Device) {
    let exact = 10.0 / PI * (5_f64.acosh() + 0.0172);
    let [normal, fine] = [Accuracy::Normal, Accuracy::Fine].map(|accuracy| {
        metal::series_ohms(&solve_fault("discs-at-dc", &[], on(device).accuracy(accuracy)), 0).re
            / exact
            - 1.0
    });
    holds("Two discs on a film, R", normal);
    assert!(fine.abs() < normal.abs(), "{fine} at fine");
}

fn a_part_on_a_long_edge_takes_its_width(device: Device) {
    assert!(warns_of(&solve_fault("part-on-an-edge", &[], on(device)), "wide-terminal"));
    for width in [0.2, 1.0] {
        let project = fault("part-on-an-edge")
            .replace("capacitance", &format!("width = {width}, capacitance"));
        let results = solve(&project, on(device));
        assert_sound("a part of a given width", &results);
        assert_at_most("its |S21|", (results.s(0, 1, 0).norm() - 0.904).abs(), 0.005);
    }
}

fn pins_on_a_line_agree_with_line_ports(device: Device) {
    let lines = Drawing::line(&microstrip(4.4, 1.6), 1.0, 20.0).at(&[0.0, 1.0]);
    let pins = solve(&lines.replace("shift = 0.0", "kind = 'pin'"), on(device));
    assert_sound("a line between pins", &pins);
    holds("Pins on 20 mm of line, S", distance(&pins, &solve(&lines, on(device))));
}

fn an_idle_pin_changes_nothing(device: Device) {
    let notch = |idle: &str| {
        let line = Drawing::line(&microstrip(4.4, 1.6), 3.0, 20.0).at(&[1.5, 2.0, 2.5]);
        let shunt = "at = [10, 0]\nradius = 0.3\ncapacitance = '10 pF'\ninductance = '0.4 nH'";
        solve(&format!("{line}\n[[part]]\nkind = 'pin'\n{shunt}\n{idle}"), on(device))
    };
    let idle = "[[part]]\nkind = 'pin'\nat = [10, 1]\nradius = 0.3\nresistance = 1e12";
    assert_at_most("a notch beside an idle pin", distance(&notch(idle), &notch("")), 1e-3);
}

/// Z11 + Z22 − Z12 − Z21.
fn differential_ohms(results: &Results, row: usize) -> Complex64 {
    let (unit, s) = (Matrix::identity(2, 2), matrix(results, row));
    let z = planarem_linalg::solve(&(&unit - &s), &(&unit + &s));
    50.0 * (z[(0, 0)] + z[(1, 1)] - z[(0, 1)] - z[(1, 0)])
}

/// The figures are those of one port between the two ends.
fn pins_leave_a_coil_its_own_inductance(device: Device) {
    let project =
        include_str!("../../examples/chip/pins.toml").replace("coil.gds", "examples/chip/coil.gds");
    let results = solve(&project, on(device));
    let ohms = differential_ohms(&results, 3);
    assert_at_most("a coil's L", (ohms.im / (TAU * 30e9 * 0.341e-9) - 1.0).abs(), 0.05);
    assert_at_most("a coil's Q", (ohms.im / ohms.re / 27.0 - 1.0).abs(), 0.05);
    assert!(!warns_of(&results, "long-probe"));
    assert!(warns_of(&solve(&project.replace("\"pin\"", "\"lumped\""), on(device)), "long-probe"));
}

/// Grover's formula for a flat strip that carries an even current.
fn a_bar_between_pins_has_its_partial_inductance(device: Device) {
    let stack = microstrip(11.9, 0.3).replace("'top'", "'top', sheet_resistance = 1");
    let project =
        Drawing::line(&stack, 0.01, 0.1).at(&[1.0]).replace("shift = 0.0", "kind = 'pin'");
    let ohms = differential_ohms(&solve(&project, on(device)), 0);
    let henries = 2e-7 * 1e-4 * (20_f64.ln() + 0.5 + 0.1 / 3.0);
    holds("A bar between pins, L", ohms.im / (TAU * 1e9 * henries) - 1.0);
}

fn pins_return_to_drawn_grounds(device: Device) {
    let project = |kind: &str, key: &str, layer: &str, grounds: &[[f64; 2]]| {
        let shape = |y: &[f64; 2]| {
            format!("{{ layer = '{layer}', rectangle = {{ x = [0, 3], y = {y:?} }} }},")
        };
        let port = |x: f64| {
            let place = |y: &[f64; 2]| {
                format!("{{ at = [{x}, {}], layer = '{layer}' }},", y[0].midpoint(y[1]))
            };
            format!(
                "{{ kind = '{kind}', layer = 'top', at = [{x}, 0], {key} = [{}] }},",
                String::from_iter(grounds.iter().map(place))
            )
        };
        format!(
            "units = 'mm'\nsweep.frequencies = ['0 Hz', '5 GHz']
            stack = {{ below = 'open', layers = [{{ metal = 'top' }}, {{ dielectric = 'd', thickness = 0.05, er = 4 }}, {{ metal = 'under' }}] }}
            shape = [{{ layer = 'top', rectangle = {{ x = [0, 3], y = [-0.05, 0.05] }} }}, {}]\nport = [{}{}]",
            String::from_iter(grounds.iter().map(shape)), port(0.0), port(3.0)
        )
    };
    for (layer, grounds) in [("top", &[[-0.2, -0.07], [0.07, 0.2]][..]), ("under", &[[-0.3, 0.3]])]
    {
        let lines = solve(&project("line", "grounds", layer, grounds), on(device));
        for kind in ["pin", "lumped"] {
            let results = solve(&project(kind, "return", layer, grounds), on(device));
            assert_at_most(
                &format!("{kind} with returns on {layer}"),
                distance(&results, &lines),
                0.025,
            );
        }
    }
}

fn probes_stand_within_a_wall_of_vias(device: Device) {
    let resonances = solve_fault("inside-a-via-wall", &[], on(device)).resonances();
    assert_eq!(resonances.len(), 1);
    assert_at_most("a housing's mode", (resonances[0].frequency / 8.718e9 - 1.0).abs(), 1e-3);
}

/// The mesh follows the round end with fewer sides than it is drawn with.
fn a_pin_on_a_facet_of_a_curve_makes_contact(device: Device) {
    let tip = (0..=41)
        .map(|own| (f64::from(own) / 41.0 - 0.5) * std::f64::consts::PI)
        .map(|own| [0.15 * own.cos(), 0.15 * own.sin()]);
    let outline = Vec::from_iter(tip.chain([[-3.0, 0.15], [-3.0, -0.15]]));
    let [facet, disc] = ["at = [0.14989, 0]", "at = [0.1, 0], radius = 0.04"].map(|place| {
        let project = format!("units = 'mm'\nsweep.frequencies = ['2 GHz']
            stack = {{ below = 'ground', layers = [{{ metal = 'm' }}, {{ dielectric = 'd', thickness = 0.2, er = 3.6 }}] }}
            shape = [{{ polygon = {outline:?} }}]\nport = [{{ at = [-3, 0] }}, {{ kind = 'pin', {place} }}]");
        solve(&project, on(device))
    });
    assert_at_most("a facet against a disc beside it", distance(&facet, &disc), 0.01);
}
