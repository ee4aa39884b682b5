//! Capacitance matrices, against closed forms and a commercial field solver.

use crate::*;
use planarem::{Capacitance, Electrostatics, Solver};

on_both_devices!(
    a_plate_has_its_capacitance,
    a_transmon_matches_q3d,
    a_floating_plate_is_the_schur_complement,
    a_plane_is_its_drawn_metal,
    fill_between_two_pads_is_within_the_estimate,
    a_tolerance_brings_the_plate_nearer,
);

const PLATE: &str = "units = 'mm'\nstack = { below = 'open', layers = [{ metal = 'm' }] }\nshape = [{ rectangle = { x = [0, 10], y = [0, 10] } }]";
/// Read, J. Comput. Phys. 133 (1997), for a side of 10 mm.
const PLATE_FARADS: f64 = 408.11e-15;

fn matrix_of(text: &str, options: Options) -> Capacitance {
    let found = Electrostatics::from_str_with(text, &[]).and_then(|own| own.capacitance(&options));
    found.unwrap_or_else(|error| panic!("{error}"))
}

fn a_plate_has_its_capacitance(device: Device) {
    let found = matrix_of(PLATE, on(device));
    holds("A square plate", found.farads[0][0] / PLATE_FARADS - 1.0);
    assert!((found.farads[0][0] - PLATE_FARADS).abs() < 2.0 * found.estimated_error_farads[0][0]);
    // On the face of a half-space, the mean of the two permittivities counts.
    let on_silicon =
        matrix_of(&PLATE.replace("'open'", "{ er = 11, loss_tangent = 0.1 }"), on(device));
    assert_at_most(
        "on silicon",
        (on_silicon.farads[0][0] / (6.0 * PLATE_FARADS) - 1.0).abs(),
        0.003,
    );
}

fn a_tolerance_brings_the_plate_nearer(device: Device) {
    let found = matrix_of(PLATE, on(device).tolerance(5e-5));
    assert_at_most("the plate", (found.farads[0][0] / PLATE_FARADS - 1.0).abs(), 2e-4);
}

fn a_transmon_matches_q3d(device: Device) {
    for solver in [Solver::Dense, Solver::Fast] {
        let found = matrix_of(include_str!("../projects/xmon.toml"), on(device).solver(solver));
        assert_eq!(
            (found.conductors.join(" "), found.grounded.len(), found.diagnostics().len()),
            ("cross claw".into(), 1, 0)
        );
        holds("A transmon's cross", found.farads[0][0] / 164.52e-15 - 1.0);
        holds("A transmon's claw", found.farads[1][1] / 106.18e-15 - 1.0);
        holds("A transmon, between them", found.farads[0][1] / -4.517e-15 - 1.0);
    }
}

fn a_floating_plate_is_the_schur_complement(device: Device) {
    let text = "units = 'um'
        stack = { below = 'ground', layers = [{ metal = 'm', thickness = 4, material = 'gold' }, { dielectric = 'd', thickness = 60, er = 4 }] }
        shape = [{ rectangle = { x = [0, 50], y = [0, 50] }, repeat = { count = [3, 1], pitch = [60, 0] } }]\n";
    let all = matrix_of(text, on(device));
    let [a, b, c] = ["[25,", "[85,", "[145,"]
        .map(|x| all.conductors.iter().position(|own| own.contains(x)).unwrap());
    let ends = matrix_of(
        &format!(
            "{text}conductor = [{{ name = 'a', at = [9, 9] }}, {{ name = 'c', at = [150, 9] }}]"
        ),
        on(device),
    );
    assert_eq!(ends.floating, [all.conductors[b].clone()]);
    for (found, other) in ends.farads[0].iter().zip([a, c]) {
        let expected =
            all.farads[a][other] - all.farads[a][b] * all.farads[b][other] / all.farads[b][b];
        assert_at_most("with one afloat", (found / expected - 1.0).abs(), 0.01);
    }
    let wired =
        "wire = [{ from = { at = [25, 25] }, to = { at = [145, 25] }, height = 60, diameter = 8 }]";
    assert_eq!(matrix_of(&format!("{text}{wired}"), on(device)).conductors.len(), 2);
}

fn fill_between_two_pads_is_within_the_estimate(device: Device) {
    let text = "units = 'um'\nstack = { below = { er = 11.45 }, layers = [{ metal = 'm' }] }
        conductor = [{ name = 'a', at = [5, 5] }, { name = 'b', at = [150, 5] }]
        shape = [{ rectangle = { x = [0, 100], y = [0, 100] }, repeat = { count = [2, 1], pitch = [140, 0] } },
            { rectangle = { x = [106, 110], y = [2, 6] }, repeat = { count = [4, 12], pitch = [8, 8] } }]";
    let [found, whole] =
        ["", "\nmesh.simplify = false"].map(|more| matrix_of(&format!("{text}{more}"), on(device)));
    let error = (found.farads[0][1] - whole.farads[0][1]).abs();
    assert!(
        error < found.estimated_error_farads[0][1] && error < -0.01 * whole.farads[0][1],
        "{found:?}, {whole:?}"
    );
}

/// A strip's ends fall out of the difference of two lengths, which leaves the conformal map of a coplanar line.
fn a_plane_is_its_drawn_metal(device: Device) {
    let [short, long] = [200, 400].map(|length| {
        let text = format!("units = 'um'\nstack = {{ below = {{ er = 11 }}, layers = [{{ metal = 'm', plane = true }}] }}
            shape = [{{ rectangle = {{ x = [-6, {}], y = [-10, 10] }}, cut = true }}, {{ rectangle = {{ x = [0, {length}], y = [-5, 5] }} }}]", length + 6);
        matrix_of(&text, on(device)).farads[0][0]
    });
    // K(k)/K(k') for k = 1/2.
    let expected = 4.0 * 6.0 * 0.781_701 * 200e-6 / (VACUUM_PERMEABILITY * SPEED_OF_LIGHT.powi(2));
    holds("A coplanar strip in a plane", (long - short) / expected - 1.0);
}
