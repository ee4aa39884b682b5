//! Boxes, against exact results, finite elements, Sonnet, and the same layouts in the open.

use crate::*;
use planarem::{Accuracy, Precision, Solver};
use std::f64::consts::{FRAC_PI_2, PI};

on_both_devices!(
    the_standard_stripline_is_exact_from_0_hz,
    a_boxed_microstrip_matches_finite_elements,
    a_fenced_coplanar_line_matches_sonnet,
    a_large_box_tends_to_the_open,
    a_plane_that_is_open_to_a_wall_equals_drawn_metal,
    a_wall_port_has_the_opening_under_it,
    a_loaded_housing_resonates_where_it_must,
    every_solver_and_a_tolerance_serve_a_box,
);

/// Rautio's: 50 Ω, and 90° at 15 GHz.
fn the_standard_stripline_is_exact_from_0_hz(device: Device) {
    let project = "units = 'mm'\nsweep.frequencies = ['0 Hz', '1 kHz', '1 GHz', '15 GHz', '30 GHz']
        stack = { below = 'ground', above = 'ground', layers = [{ dielectric = 'a', thickness = 0.5, er = 1 }, { metal = 'm' }, { dielectric = 'a', thickness = 0.5, er = 1 }] }
        box = { x = [0, 4.996541], y = [-5.7695585, 5.7695585] }
        shape = [{ rectangle = { x = [0, 4.996541], y = [-0.7211948, 0.7211948] } }]
        port = [{ at = [0, 0] }, { at = [4.996541, 0] }]";
    let results = solve(project, on(device));
    assert_sound("the standard stripline", &results);
    let exact = |_, hertz: f64| two_port([0.0.into(), Complex64::cis(-FRAC_PI_2 * hertz / 15e9)]);
    holds("The standard stripline, S", distance_from(&results, exact));
}

fn a_boxed_microstrip_matches_finite_elements(device: Device) {
    let project = "units = 'mm'\nsweep.frequencies = ['0.1 GHz']
        stack = { below = 'ground', above = 'ground', layers = [{ dielectric = 'a', thickness = 1.365, er = 1 }, { metal = 'm' }, { dielectric = 'd', thickness = 0.635, er = 9.8 }] }
        box = { x = [0, 5], y = [-0.7, 1.2] }
        shape = [{ rectangle = { x = [0, 5], y = [-0.3, 0.3] } }]
        port = [{ at = [0, 0] }, { at = [5, 0] }]";
    let errors = [Accuracy::Normal, Accuracy::Fine].map(|accuracy| {
        let results = solve(project, on(device).accuracy(accuracy));
        assert_sound("a boxed microstrip", &results);
        assert_at_most("its S against its own line", distance_from_own_line(&results, 5.0), 1e-4);
        worst(
            [results.effective_permittivity(0, 0) / 5.7569, results.z0(0, 0) / 44.226]
                .map(|own| (own - 1.0).norm()),
        )
    });
    holds("A boxed microstrip, effective permittivity and Z0", worst(errors));
}

fn a_fenced_coplanar_line_matches_sonnet(device: Device) {
    let project = "units = 'um'\nsweep.frequencies = ['1 GHz', '3 GHz', '6 GHz']
        stack = { below = 'ground', above = 'ground', layers = [{ dielectric = 'a', thickness = 1000, er = 1 },
            { metal = 'm', thickness = 35, sheet = true, conductivity = 5.8e7 }, { dielectric = 'd', thickness = 99.4, er = 4.1, loss_tangent = 0.02 }] }
        box = { x = [0, 6000], y = [0, 3000] }
        shape = [{ rectangle = { x = [0, 6000], y = [1400, 1600] } }, { rectangle = { x = [0, 6000], y = [200, 1200] }, repeat = { count = [1, 2], pitch = [0, 1600] } }]
        via = [{ from = 'm', to = 'below', rectangle = { x = [350, 650], y = [550, 850] }, repeat = { count = [6, 2], pitch = [1000, 1600] } }]
        port = [{ at = [0, 1500] }, { at = [6000, 1500] }]";
    let results = solve(project, on(device));
    assert_sound("a fenced coplanar line", &results);
    let expected =
        [(0.9703, -0.2206), (0.7771, -0.6116), (0.2345, -0.9525)].into_iter().enumerate();
    holds(
        "A boxed, fenced coplanar line, S21",
        worst(
            expected.map(|(row, (re, im))| (results.s(row, 1, 0) - Complex64::new(re, im)).norm()),
        ),
    );
}

const STUB: &str = "units = 'mm'\nsweep.frequencies = ['0 Hz', '1 GHz', '4 GHz']
    stack = { below = 'ground', layers = [{ metal = 'm', thickness = 0.035, conductivity = 5.8e7 }, { dielectric = 'd', thickness = 0.254, er = 3.66, loss_tangent = 0.004 }] }
    shape = [{ rectangle = { x = [-4, 4], y = [-0.27, 0.27] } }, { rectangle = { x = [-0.3, 0.3], y = [0, 4] } }]
    via = [{ from = 'm', to = 'below', circle = { center = [0, 3.7], radius = 0.15 } }]
    port = [{ at = [-4, 0], shift = 1 }, { at = [4, 0] }, { kind = 'pin', at = [0.3, 2], width = 0.3 }]\n";

/// With the ports on the walls, and with leads to them.
fn a_large_box_tends_to_the_open(device: Device) {
    let open = solve(STUB, on(device));
    let errors = ["[-4, 4]", "[-9, 7]"].map(|x| {
        let boxed = solve(&format!("{STUB}box = {{ x = {x}, y = [-8, 12] }}"), on(device));
        assert_sound("a stub in a large box", &boxed);
        distance(&boxed, &open)
    });
    holds("A shorted stub in a large box, S", worst(errors));
}

fn a_plane_that_is_open_to_a_wall_equals_drawn_metal(device: Device) {
    let [plane, drawn] = [("true", ""), ("false", "{ layer = 'g', rectangle = { x = [-4, 4], y = [-2, 3] } },")].map(|(is_plane, ground)| {
        let project = format!("units = 'mm'\nsweep.frequencies = ['0 Hz', '10 MHz', '5 GHz']
            stack = {{ below = 'ground', layers = [{{ metal = 'm' }}, {{ dielectric = 'd', thickness = 0.3, er = 3.66 }},
                {{ metal = 'g', plane = {is_plane} }}, {{ dielectric = 'd', thickness = 0.5, er = 3.66 }}] }}
            box = {{ x = [-4, 4], y = [-2, 3] }}
            shape = [{ground} {{ layer = 'm', rectangle = {{ x = [-4, 4], y = [-0.3, 0.3] }} }}, {{ layer = 'g', cut = true, rectangle = {{ x = [-0.2, 0.2], y = [-1, 3] }} }}]
            port = [{{ layer = 'm', at = [-4, 0] }}, {{ layer = 'm', at = [4, 0] }}]");
        solve(&project, on(device))
    });
    holds("A slot that reaches a wall, S", distance(&plane, &drawn));
}

/// The lowest resonance of a box of `size` mm, whose height is a `slab` of `er` under air, by transverse resonance.
pub fn loaded_resonance(size: [f64; 3], [slab, er]: [f64; 2]) -> f64 {
    let across = PI * size[0].recip().hypot(size[1].recip());
    let reactance = |k0: f64| {
        let part = |er: f64, height: f64| {
            let along = Complex64::from(er * k0 * k0 - across * across).sqrt();
            (along / er * (along * height).tan()).re
        };
        part(er, slab) + part(1.0, size[2] - slab)
    };
    let mut ends = [across / er.sqrt(), across];
    for _ in 0..50 {
        let middle = ends[0].midpoint(ends[1]);
        ends[usize::from(reactance(middle) > 0.0)] = middle;
    }
    ends[0] * 1e3 * SPEED_OF_LIGHT / (2.0 * PI)
}

pub fn lowest_resonance(results: &Results) -> f64 {
    summary(results)["resonances"][0]["frequency_hz"].as_f64().unwrap()
}

/// The port is a small pad, which hardly moves it.
fn a_loaded_housing_resonates_where_it_must(device: Device) {
    let project = "units = 'mm'\nsweep = { start = '8 GHz', stop = '9.5 GHz' }
        stack = { below = 'ground', above = 'ground', layers = [{ dielectric = 'a', thickness = 5.492, er = 1 }, { metal = 'm' },
            { dielectric = 'd', thickness = 0.508, er = 3.66, loss_tangent = 0.004 }] }
        box = { x = [0, 30], y = [0, 20] }
        shape = [{ rectangle = { x = [11, 11.5], y = [9, 9.5] } }]
        port = [{ kind = 'lumped', at = [11, 9.25] }]";
    let results = solve(project, on(device));
    assert_sound("a loaded housing", &results);
    holds(
        "A housing with its substrate, resonance",
        lowest_resonance(&results) / loaded_resonance([30.0, 20.0, 6.0], [0.508, 3.66]) - 1.0,
    );
}

fn every_solver_and_a_tolerance_serve_a_box(device: Device) {
    let covered = STUB.replace("layers = [", "above = { sheet_resistance = 376.73 }, layers = [{ dielectric = 'a', thickness = 1, er = 1 },");
    let project = format!("{covered}box = {{ x = [-4, 4], y = [-1, 4.5] }}");
    let exact = solve(&project, in_double(device));
    assert_sound("a small box with a cover", &exact);
    assert_at_most(
        "mixed against double",
        distance(&solve(&project, on(device).precision(Precision::Mixed)), &exact),
        1e-4,
    );
    let fast = solve(&project, on(device).solver(Solver::Fast));
    assert!(warns_of(&fast, "dense-only") && distance(&fast, &exact) < 1e-4);
    let project = project.replace("'0 Hz', '1 GHz', ", "");
    let refined = solve(&format!("{project}\nsolve.tolerance = 0.005"), on(device));
    assert_sound("a box with a tolerance", &refined);
    assert_at_most(
        "refined against the default",
        distance(&refined, &solve(&project, on(device))),
        0.01,
    );
}

fn a_wall_port_has_the_opening_under_it(device: Device) {
    let project = "units = 'mm'\nsweep.frequencies = ['5 GHz']\nbox = { x = [0, 8], y = [-3, 3] }
        stack = { below = 'ground', layers = [{ metal = 'm' }, { dielectric = 'd', thickness = 0.5, er = 4 },
            { metal = 'g', plane = true }, { dielectric = 'd', thickness = 0.5, er = 4 }] }
        shape = [{ layer = 'm', rectangle = { x = [0, 8], y = [-0.5, 0.5] } }, { layer = 'g', rectangle = { x = [0, 8], y = [-1.5, 1.5] }, cut = true }]
        port = [{ layer = 'm', at = [0, 0] }, { layer = 'm', at = [8, 0] }]";
    assert_at_most(
        "a uniform line",
        distance_from_own_line(&solve(project, on(device)), 8.0),
        1e-3,
    );
}
