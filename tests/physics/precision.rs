//! The reduced sweep in mixed precision gives the answer of double precision, with and without symmetry.

use crate::drawing::{Drawing, microstrip};
use crate::solvers::{EVERYTHING, projects_in};
use crate::*;
use planarem::{Precision, Sampling, Solver, Symmetry};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

on_both_devices!(
    mixed_precision_matches_double_from_dc_up,
    a_mirror_changes_nothing_whatever_the_ports,
    a_layout_that_is_almost_symmetric_has_no_mirror,
    the_mesher_keeps_the_mirrors_of_curves_and_slants,
    pins_and_tapers_keep_their_mirrors,
    a_line_of_one_cell_has_no_unknowns_in_either_precision,
    random_crosses_are_the_same_by_every_way;
    long: mixed_precision_matches_on_every_example_and_fault,
);

fn dense(device: Device, precision: Precision) -> Options {
    on(device).solver(Solver::Dense).precision(precision).sampling(Sampling::Every)
}

/// The mirrors that were used, and the ΔS of mixed precision with and without them from double.
fn compared(project: &Project, device: Device) -> (Value, f64) {
    let mixed = dense(device, Precision::Mixed);
    let [double, folded, whole] =
        [dense(device, Precision::Double), mixed, mixed.symmetry(Symmetry::Off)]
            .map(|options| project.solve(&options).unwrap());
    assert_eq!(
        [&double, &folded].map(|own| summary(own)["precision"].clone()),
        ["double", "mixed"]
    );
    assert_eq!(summary(&whole)["symmetry"], serde_json::json!([]));
    assert_eq!(folded.diagnostics().len(), double.diagnostics().len());
    (
        summary(&folded)["symmetry"].clone(),
        worst([distance(&double, &folded), distance(&double, &whole)]),
    )
}

fn mixed_precision_matches_double_from_dc_up(device: Device) {
    let line = Drawing::line(&microstrip(2.2, 0.794), 2.46, 10.0).at(&[0.0, 1e-6, 1e-3, 1.0, 20.0]);
    let errors = [&line, EVERYTHING].map(|text| compared(&text.parse().unwrap(), device).1);
    holds("Mixed precision, from 0 Hz to 20 GHz", worst(errors));
}

/// A line from x = −5 to 5 with a stub across it, in millimetres. `rest` has the ports.
fn cross([left, right, below, above]: [f64; 4], rest: &str) -> Project {
    format!(
        "units = 'mm'
        sweep.frequencies = ['0 Hz', '10 MHz', '4 GHz', '9 GHz', '14 GHz']
        shape = [
          {{ layer = 'top', rectangle = {{ x = [-5, 5], y = [-0.5, 0.5] }} }},
          {{ layer = 'top', rectangle = {{ x = [{left}, {right}], y = [{below}, {above}] }} }},
        ]
        {rest}
        solve.accuracy = 'draft'
        [stack]
        below = 'ground'
        layers = [{{ metal = 'top', sheet_resistance = 0.02 }}, {{ dielectric = 'core', thickness = 0.5, er = 3.5, loss_tangent = 0.004 }}]"
    )
    .parse()
    .unwrap()
}

const BOTH_ENDS: &str = "port = [{ layer = 'top', at = [-5, 0] }, { layer = 'top', at = [5, 0] }]";

fn a_mirror_changes_nothing_whatever_the_ports(device: Device) {
    let lumped = BOTH_ENDS.replace("0] }", "0], kind = 'lumped' }");
    let cases = [
        ([-1.0, 1.0, -3.0, 3.0], BOTH_ENDS, &["x", "y"][..]),
        ([-1.0, 1.0, -0.5, 3.0], BOTH_ENDS, &["x"]),
        ([0.0, 2.0, -3.0, 3.0], BOTH_ENDS, &["y"]),
        ([-1.0, 1.0, -3.0, 3.0], &lumped, &["x", "y"]),
        ([-1.0, 1.0, -3.0, 3.0], "port = [{ layer = 'top', at = [-5, 0] }]", &["y"]),
    ];
    let errors = cases.map(|(stub, ports, expected)| {
        let (mirrors, error) = compared(&cross(stub, ports), device);
        assert_eq!(mirrors, serde_json::json!(expected), "{stub:?} {ports}");
        error
    });
    holds("With one and with two mirrors", worst(errors));
}

fn a_layout_that_is_almost_symmetric_has_no_mirror(device: Device) {
    for offset in [1e-2, 1e-4] {
        let (mirrors, error) =
            compared(&cross([-1.0, 1.0 + offset, -3.0, 3.0 + offset], BOTH_ENDS), device);
        assert_eq!(mirrors, serde_json::json!([]));
        assert_at_most("almost symmetric, ΔS", error, 1e-4);
    }
}

/// Each is also drawn with a speck in one corner, which leaves it no mirror.
fn the_mesher_keeps_the_mirrors_of_curves_and_slants(device: Device) {
    let circle =
        |y: f64, radius: f64| format!("circle = {{ center = [0, {y}], radius = {radius} }}");
    let vias = format!(
        "via = [{{ from = 'top', to = 'below', {} }}, {{ from = 'top', to = 'below', {} }}]",
        circle(2.0, 0.3),
        circle(-2.0, 0.3)
    );
    let cases = [
        (
            format!("{{ {} }}, {{ {}, cut = true }}", circle(0.0, 3.0), circle(0.0, 2.0)),
            "",
            "",
            &["x", "y"][..],
        ),
        (format!("{{ {} }}, {{ {} }}", circle(2.3, 1.5), circle(-2.3, 1.5)), "", "", &["x", "y"]),
        (format!("{{ {} }}", circle(0.0, 3.0)), "", &vias, &["x", "y"]),
        (
            "{ polygon = [[0, 0], [3, 5], [-3, 5]] }".into(),
            ", thickness = 0.07, conductivity = 5.8e7",
            "",
            &["x"],
        ),
    ];
    let errors = cases.map(|(shapes, metal, vias, expected)| {
        let drawn = |speck: &str| -> Project {
            let text = format!(
                "units = 'mm'
                sweep.frequencies = ['0 Hz', '3 GHz']
                stack = {{ below = 'ground', layers = [{{ metal = 'top'{metal} }}, {{ dielectric = 'core', thickness = 0.5, er = 3.5 }}] }}
                shape = [{{ rectangle = {{ x = [-8, 8], y = [-0.5, 0.5] }} }}, {shapes}, {speck}]
                port = [{{ at = [-8, 0] }}, {{ at = [8, 0] }}]
                mesh.simplify = false
                {vias}"
            );
            text.parse().unwrap()
        };
        let (mirrors, error) = compared(&drawn(""), device);
        assert_eq!(mirrors, serde_json::json!(expected), "{shapes}");
        assert_at_most("curves and slants, ΔS from double precision", error, 1e-4);
        let [folded, whole] = ["", "{ rectangle = { x = [7, 7.3], y = [7, 7.3] } }"]
            .map(|speck| drawn(speck).solve(&dense(device, Precision::Mixed)).unwrap());
        assert_eq!(summary(&whole)["symmetry"], serde_json::json!([]));
        distance(&folded, &whole)
    });
    holds("Curves and slants, meshed on one side of each mirror", worst(errors));
}

fn on_a_board(body: &str) -> Project {
    let stack = "{ below = 'ground', layers = [{ metal = 'top' }, { dielectric = 'd', thickness = 0.5, er = 3.5 }] }";
    format!("units = 'mm'\nsweep.frequencies = ['0 Hz', '8 GHz']\nstack = {stack}\n{body}")
        .parse()
        .unwrap()
}

fn pins_and_tapers_keep_their_mirrors(device: Device) {
    for body in [
        "shape = [{ rectangle = { x = [-5, 5], y = [-0.5, 0.5] } }]
        port = [{ kind = 'pin', at = [-5, 0] }, { kind = 'pin', at = [5, 0] }]",
        "shape = [{ polygon = [[-5, -0.5], [0, -2], [5, -0.5], [5, 0.5], [0, 2], [-5, 0.5]] }]
        port = [{ at = [-5, 0] }, { at = [5, 0] }]",
    ] {
        let (mirrors, error) = compared(&on_a_board(body), device);
        assert_eq!(mirrors, serde_json::json!(["x", "y"]), "{body}");
        assert_at_most("ΔS from double precision", error, 1e-5);
    }
}

fn a_line_of_one_cell_has_no_unknowns_in_either_precision(device: Device) {
    let line = "shape = [{ rectangle = { x = [0, 1], y = [0, 1] } }]\nport = [{ at = [0, 0.5] }, { at = [1, 0.5] }]\nmesh.cell = 5";
    let [double, mixed] = [Precision::Double, Precision::Mixed]
        .map(|own| on_a_board(line).solve(&dense(device, own)).unwrap());
    assert_eq!(double.unknowns(), 0);
    assert_at_most("ΔS from double precision", distance(&double, &mixed), 1e-5);
}

fn random_crosses_are_the_same_by_every_way(device: Device) {
    let config = Config {
        cases: 6,
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        ..Config::default()
    };
    let sides = (0.2..3.0, 0.2..3.0, 0.6..6.0, 0.6..6.0, any::<[bool; 2]>());
    let agree = |(left, right, below, above, [in_x, in_y]): (f64, f64, f64, f64, [bool; 2])| {
        let stub =
            [-left, if in_x { left } else { right }, -below, if in_y { below } else { above }];
        let (mirrors, error) = compared(&cross(stub, BOTH_ENDS), device);
        prop_assert_eq!(mirrors.as_array().unwrap().len(), usize::from(in_x) + usize::from(in_y));
        prop_assert!(error < 1e-4, "{error}");
        Ok(())
    };
    TestRunner::new(config).run(&sides, agree).unwrap();
}

/// At five rows of each one's own sweep, and at 0 Hz where that can be solved.
fn mixed_precision_matches_on_every_example_and_fault(device: Device) {
    let mut errors = Vec::new();
    for path in projects_in(&["examples", "tests/faults"]) {
        let draft = on(device).accuracy(planarem::Accuracy::Draft);
        let Ok(rows) = Project::load(&path).and_then(|own| own.solve(&draft)) else { continue };
        let rows = rows.frequencies();
        let mut gigahertz: Vec<_> = (0..5).map(|i| rows[i * (rows.len() - 1) / 4] / 1e9).collect();
        gigahertz.insert(0, 0.0);
        gigahertz.dedup();
        let solved = |rows: &[f64], precision| {
            projects::keys_at(&path, rows)
                .to_string()
                .parse::<Project>()?
                .solve(&dense(device, precision))
        };
        let double =
            |first: usize| Some((first, solved(&gigahertz[first..], Precision::Double).ok()?));
        let Some((first, double)) = double(0).or_else(|| double(1)) else { continue };
        errors.push(distance(&double, &solved(&gigahertz[first..], Precision::Mixed).unwrap()));
        println!("{}: {:.1e}", path.display(), errors[errors.len() - 1]);
    }
    assert!(errors.len() >= 40, "{}", errors.len());
    holds("Mixed precision, on every example and fault", worst(errors));
}
