//! Gap ports, lumped ports and lumped elements, against circuit theory and antenna theory.

use crate::drawing::{Drawing, microstrip};
use crate::*;
use std::f64::consts::{PI, TAU};

on_both_devices!(
    parts_in_a_short_line_follow_circuit_theory,
    parts_between_the_same_terminals_are_in_parallel,
    a_small_loop_radiates_as_a_magnetic_dipole,
    the_direction_of_a_gap_port_sets_its_sign,
    a_gap_on_a_curve_does_not_hang_on_the_cells_beside_it,
    a_probe_on_a_drawn_ground_equals_one_on_the_plane,
);

/// 0.2 mm long, so that its own reactances stay below 0.001 in S.
fn stub() -> String {
    Drawing::line(&microstrip(2.2, 0.02), 0.06, 0.2).at(&[0.0, 0.001, 0.1, 0.3])
}

fn parts_in_a_short_line_follow_circuit_theory(device: Device) {
    let values = "resistance = 20\ninductance = '30 nH'\ncapacitance = '40 pF'";
    let siemens = |hertz: f64| {
        let rate = Complex64::I * TAU * hertz;
        rate * 40e-12 / (1.0 + rate * 40e-12 * (20.0 + rate * 30e-9))
    };
    let series = solve(
        &format!("{}[[part]]\nat = [0.1, 0]\ndirection = [1, 0]\n{values}", stub()),
        on(device),
    );
    let in_series = |_, hertz| {
        two_port(
            [1.0.into(), 100.0 * siemens(hertz)]
                .map(|s: Complex64| s / (1.0 + 100.0 * siemens(hertz))),
        )
    };
    assert_sound("series part", &series);
    holds("A lumped element in series, S", distance_from(&series, in_series));

    let shunt =
        solve(&format!("{}[[part]]\nat = [0.1, 0]\nradius = 0.02\n{values}", stub()), on(device));
    let in_shunt = |_, hertz| {
        two_port(
            [-25.0 * siemens(hertz), 1.0.into()]
                .map(|s: Complex64| s / (1.0 + 25.0 * siemens(hertz))),
        )
    };
    holds("A lumped element in shunt, S", distance_from(&shunt, in_shunt));
}

fn parts_between_the_same_terminals_are_in_parallel(device: Device) {
    let gap = "[[shape]]\ncut = true\nrectangle = { x = [0.08, 0.12], y = [-1, 1] }\n";
    let part = |from: f64, to: f64, ohms: f64| {
        format!("[[part]]\nat = [{from}, 0]\nreturn = {{ at = [{to}, 0] }}\nresistance = {ohms}\n")
    };
    let results =
        solve(&(stub() + gap + &part(0.08, 0.12, 150.0) + &part(0.12, 0.08, 300.0)), on(device));
    holds(
        "Two lumped elements in parallel, S",
        distance_from(&results, |_, _| two_port([0.5.into(); 2])),
    );
}

const RING: &str = "units = 'mm'
    stack = { layers = [{ metal = 'ring' }], below = 'open' }
    shape = [{ circle = { center = [0, 0], radius = 10.2 } }, { circle = { center = [0, 0], radius = 9.8 }, cut = true }]
    sweep.frequencies = ['30 MHz']\n";

/// The strip acts as a wire of a quarter of its width.
fn a_small_loop_radiates_as_a_magnetic_dipole(device: Device) {
    let results = solve(
        &format!("{RING}port = [{{ kind = 'gap', at = [6, 8], direction = [-4, 3] }}]"),
        on(device),
    );
    let (ohms, radians) = (input_ohms(&results, 0), TAU * 30e6 / SPEED_OF_LIGHT * 0.01);
    let reactance =
        radians * SPEED_OF_LIGHT * VACUUM_PERMEABILITY * ((8.0_f64 * 10.0 / 0.1).ln() - 2.0);
    holds("A small ring with a gap port, reactance", ohms.im / reactance - 1.0);
    holds(
        "A small ring with a gap port, radiation resistance",
        ohms.re / (20.0 * PI * PI * radians.powi(4)) - 1.0,
    );
}

fn the_direction_of_a_gap_port_sets_its_sign(device: Device) {
    for (direction, s21) in [(-1, -1.0), (1, 1.0)] {
        let ports = format!(
            "port = [{{ kind = 'gap', at = [10, 0], direction = [0, 1] }}, {{ kind = 'gap', at = [-10, 0], direction = [0, {direction}] }}]"
        );
        let results = solve(&(RING.replace("30 MHz", "0 Hz") + &ports), on(device));
        assert_at_most(
            "two gaps in a ring, ΔS",
            distance_from(&results, |_, _| two_port([0.0.into(), s21.into()])),
            1e-6,
        );
    }
}

/// The drawn ground is wide enough to take nearly all the field of the patch.
fn a_probe_on_a_drawn_ground_equals_one_on_the_plane(device: Device) {
    let project = |bottom: &str, below: &str, ground: &str, back: &str| {
        format!(
            "units = 'mm'
            sweep.frequencies = ['1 GHz', '10 GHz']
            stack = {{ below = '{below}', layers = [{{ metal = 'top' }}, {{ dielectric = 'core', thickness = 0.1, er = 4 }}, {bottom}] }}
            shape = [{{ layer = 'top', rectangle = {{ x = [-1, 1], y = [-0.5, 0.5] }} }}, {ground}]
            port = [{{ kind = 'lumped', layer = 'top', at = [0.5, 0], radius = 0.1, return = {back} }}]"
        )
    };
    let ground = "{ layer = 'ground', rectangle = { x = [-2, 2], y = [-1.5, 1.5] } }";
    let drawn = solve(
        &project("{ metal = 'ground' }", "open", ground, "{ at = [0.5, 0], layer = 'ground' }"),
        on(device),
    );
    assert_sound("probe on a drawn ground", &drawn);
    assert_at_most(
        "probe on a drawn ground, ΔS",
        distance(&drawn, &solve(&project("", "ground", "", "'below'"), on(device))),
        0.02,
    );
}

/// A ring that is meshed on one side of its mirror has a triangle on each side of the cut.
fn a_gap_on_a_curve_does_not_hang_on_the_cells_beside_it(device: Device) {
    let project = "units = 'mm'\nsweep.frequencies = ['15 GHz']
        stack = { below = 'ground', layers = [{ metal = 'top' }, { dielectric = 'd', thickness = 0.5, er = 3.5 }] }
        shape = [{ circle = { center = [0, 0], radius = 4 } }, { circle = { center = [0, 0], radius = 2.4 }, cut = true }]
        port = [{ kind = 'gap', at = [0, 3.2], direction = [1, 0] }]";
    let [normal, fine] =
        [on(device), on(device).accuracy(planarem::Accuracy::Fine)].map(|own| solve(project, own));
    assert_at_most("a gap in a ring, ΔS from `fine`", distance(&normal, &fine), 0.003);
}
