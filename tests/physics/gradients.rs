//! The slopes of S, against differences of whole solves that each have their own mesh.

use crate::*;
use planarem::{Precision, Sampling, Solver};

on_both_devices!(
    slopes_of_rectangles_match_differences,
    slopes_of_curves_match_differences,
    slopes_of_thick_metal_match_differences,
    slopes_of_vias_and_parts_match_differences,
    slopes_of_planes_match_differences,
    slopes_of_thin_capacitors_match_differences,
    slopes_in_a_box_match_differences,
    slopes_with_mirrors_match_differences,
    every_solver_and_the_fit_give_one_slope,
    a_line_has_the_delay_of_its_permittivity,
);

/// As fractions of a parameter. The first across which the mesh does not jump serves, or else the last.
const STEPS: [f64; 4] = [2e-3, 5e-4, 1e-4, 2e-2];

fn text(name: &str) -> String {
    std::fs::read_to_string(format!("tests/gradients/{name}.toml")).unwrap()
}

fn with_slopes(text: &str, names: &[&str], options: Options) -> Results {
    let solved = text.parse::<Project>().and_then(|own| own.with_gradient(names)?.solve(&options));
    solved.unwrap_or_else(|error| panic!("{error}"))
}

fn entries(results: &Results, of: impl Fn(usize, usize, usize) -> Complex64) -> Matrix {
    let ports = results.ports();
    Matrix::from_fn(results.frequencies().len(), ports * ports, |row, own| {
        of(row, own / ports, own % ports)
    })
}

fn slopes(results: &Results, name: &str) -> Matrix {
    entries(results, |row, to, from| results.slope(name, row, to, from).unwrap())
}

/// Each slope is taken for a relative change of its parameter.
fn hold(row: &str, case: &str, device: Device) {
    let text = text(case);
    let parameters = text.parse::<toml::Table>().unwrap()["parameters"].as_table().unwrap().clone();
    let results = with_slopes(
        &text,
        &Vec::from_iter(parameters.keys().map(String::as_str)),
        in_double(device),
    );
    let s = |own: &Results| entries(own, |row, to, from| own.s(row, to, from));
    let of_parameter = |(name, written): (&String, &toml::Value)| {
        let written = written.to_string().replace('"', "") + " ";
        let (value, unit) = written
            .split_once(' ')
            .map(|(value, unit)| (value.parse::<f64>().unwrap(), unit))
            .unwrap();
        let difference = |step: f64| {
            let other =
                Project::from_str_with(&text, &[(name, &format!("{} {unit}", value + step))])
                    .unwrap();
            (s(&other.solve(&in_double(device)).unwrap()) - s(&results)) / step
        };
        let sides = STEPS
            .iter()
            .map(|step| (step, [1.0, -1.0].map(|sign| difference(sign * step * value))));
        let mut smooth = sides
            .filter(|(step, [a, b])| **step == STEPS[3] || delta_s(a, b) < 0.015 * a.norm_max());
        let central = smooth.next().map(|(_, [a, b])| (a + b) / 2.0).unwrap();
        let error = delta_s(&slopes(&results, name), &central);
        println!("{name}: {:.4}", error / central.norm_max());
        [error, central.norm_max()].map(|own| own * value)
    };
    let all = Vec::from_iter(parameters.iter().map(of_parameter));
    holds(row, worst(all.iter().map(|own| own[0])) / worst(all.iter().map(|own| own[1])));
    holds_in(row, "Of its own slope", worst(all.iter().map(|own| own[0] / own[1])));
}

fn slopes_of_rectangles_match_differences(device: Device) {
    hold("Slopes: rectangles, ports and the stack", "rectangles", device);
}

fn slopes_of_curves_match_differences(device: Device) {
    hold("Slopes: circles and a bend", "curves", device);
}

fn slopes_of_thick_metal_match_differences(device: Device) {
    hold("Slopes: thick, lossy metal", "thick", device);
}

fn slopes_of_vias_and_parts_match_differences(device: Device) {
    hold("Slopes: vias, a probe and a part", "vias", device);
}

fn slopes_of_planes_match_differences(device: Device) {
    hold("Slopes: a slot in a plane", "planes", device);
}

fn slopes_of_thin_capacitors_match_differences(device: Device) {
    hold("Slopes: capacitors on a thin dielectric", "capacitors", device);
}

fn slopes_in_a_box_match_differences(device: Device) {
    hold("Slopes: a box and a wire", "box", device);
}

fn slopes_with_mirrors_match_differences(device: Device) {
    hold("Slopes: a coupler with two mirrors", "mirrors", device);
}

/// Two strips, with a `gap` of dielectric between them.
fn two_strips(parameters: &str, gap: &str, [upper, lower]: [&str; 2]) -> String {
    format!(
        "units = 'um'\nparameters = {{ {parameters} }}\nsweep = {{ frequencies = ['5 GHz'] }}
        stack = {{ below = 'ground', layers = [{{ metal = 'a' }}, {{ dielectric = 'n', thickness = '{gap}', er = 7 }}, {{ metal = 'b' }}, {{ dielectric = 'c', thickness = 100, er = 12.9 }}] }}
        shape = [{{ layer = 'a', rectangle = {{ {upper} }} }}, {{ layer = 'b', rectangle = {{ {lower} }} }}]
        port = [{{ kind = 'pin', layer = 'a', at = [-60, 0] }}, {{ kind = 'pin', layer = 'b', at = [80, 0] }}]"
    )
}

/// Of the slope against `p` at the first of some `values`, from that at the second.
fn change_of_slope(text: impl Fn(f64) -> String, values: [f64; 2]) -> f64 {
    let [own, beside] =
        values.map(|value| slopes(&with_slopes(&text(value), &["p"], in_double(Device::Cpu)), "p"));
    delta_s(&own, &beside) / beside.norm_max()
}

#[test]
fn a_step_does_not_cross_a_rule_of_the_mesh() {
    // At a gap of 1 µm, which is the depth of an edge row, the row stops reaching out.
    for (value, gap, upper) in
        [(1.0, "p", "x = [-60, 21], y = [-15, 15]"), (15.0, "1", "x = [-60, 21], y = ['-p', 'p']")]
    {
        let text = |value: f64| {
            two_strips(&format!("p = {value}"), gap, [upper, "x = [0, 80], y = [-20, 20]"])
        };
        assert_at_most("the slope", change_of_slope(text, [value, 1.004 * value]), 0.02);
    }
}

#[test]
fn equal_strips_that_lie_apart_move_on_their_own() {
    let shapes = ["x = [-60, 'p'], y = [-15, 15]", "x = [-60, 80], y = [-15, 15]"];
    let text = |value: f64| two_strips(&format!("p = {value}"), "25", shapes);
    assert_at_most("the slope", change_of_slope(text, [80.0, 80.5]), 0.05);
}

fn every_solver_and_the_fit_give_one_slope(device: Device) {
    let text = text("rectangles").replace(
        r#"frequencies = ["2 GHz", "5 GHz", "8 GHz"]"#,
        "start = '0 Hz', stop = '8 GHz', points = 41",
    );
    let names = ["stub", "w", "er"];
    let exact = with_slopes(&text, &names, in_double(device).sampling(Sampling::Every));
    for options in [on(device).precision(Precision::Mixed), on(device).solver(Solver::Fast)] {
        let results = with_slopes(&text, &names, options);
        assert!(results.solves() < 30 && !warns_of(&results, "inexact-gradient"));
        for (name, expected) in names.map(|own| (own, slopes(&exact, own))) {
            assert_at_most(
                name,
                delta_s(&slopes(&results, name), &expected) / expected.norm_max(),
                0.01,
            );
        }
    }
}

fn a_line_has_the_delay_of_its_permittivity(device: Device) {
    let project = |sweep: &str| {
        format!("units = 'mm'\nsweep = {{ {sweep} }}
        stack = {{ below = 'ground', above = 'ground', layers = [{{ dielectric = 'a', thickness = 0.5, er = 4 }}, {{ metal = 'm' }}, {{ dielectric = 'b', thickness = 0.5, er = 4 }}] }}
        shape = [{{ rectangle = {{ x = [0, 30], y = [-0.25, 0.25] }} }}]
        port = [{{ at = [0, 0], impedance = 'line' }}, {{ at = [30, 0], impedance = 'line' }}]")
    };
    for sampling in [Sampling::Adaptive, Sampling::Every] {
        let results = solve(
            &project("start = '0 Hz', stop = '6 GHz', points = 21"),
            on(device).sampling(sampling),
        );
        let errors =
            (0..21).map(|row| results.group_delay(row, 1, 0) * SPEED_OF_LIGHT / 0.06 - 1.0);
        assert_at_most("the delay", worst(errors).abs(), 0.01);
    }
    assert!(
        solve(&project("frequencies = ['1 GHz', '6 GHz']"), on(device))
            .group_delay(0, 1, 0)
            .is_nan()
    );
}
