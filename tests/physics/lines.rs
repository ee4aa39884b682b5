//! Uniform lines, whose S follows from an impedance and a permittivity known by other means.

use crate::drawing::{Drawing, microstrip, stripline};
use crate::*;
use planarem::Accuracy;

on_both_devices!(
    microstrips_match_the_spectral_domain_solution,
    rautios_stripline_is_a_quarter_wave,
    a_lossy_stripline_has_the_permittivity_of_its_filling,
    coupled_microstrips_match_their_even_and_odd_modes,
    coupled_striplines_match_cohns_formula,
    a_stack_upside_down_and_in_more_layers_is_the_same_stack,
);

/// The width that gives 50 Ω in air, and the length that is 90° at 15 GHz.
pub const STANDARD: [f64; 2] = [1.442_389_590, 4.996_540_967];

fn microstrips_match_the_spectral_domain_solution(device: Device) {
    let table = csv_rows(include_str!("../reference/lines.csv"));
    let (mut permittivities, mut impedances, mut distances) = (vec![], vec![], vec![]);
    for line in table.chunk_by(|a, b| a[..3] == b[..3]) {
        let (er, height, width) = (line[0][0], 1e3 * line[0][1], 1e3 * line[0][2]);
        let rows: Vec<_> = line.iter().filter(|row| row[3] > 0.0).collect();
        let gigahertz: Vec<_> = rows.iter().map(|row| row[3] / 1e9).collect();
        let drawing = Drawing::line(&microstrip(er, height), width, 5.0);
        let results = solve(&drawing.at(&gigahertz), on(device));
        for (index, row) in rows.iter().enumerate() {
            permittivities.push((results.effective_permittivity(index, 0) / row[4] - 1.0).norm());
            impedances.push((results.z0(index, 0) / row[5] - 1.0).norm());
        }
        let ideal =
            |i: usize, f| two_port(ideal_line(rows[i][5].into(), rows[i][4].into(), 5.0, f));
        distances.push(distance_from(&results, ideal));
    }
    holds("Six microstrips, effective permittivity", worst(permittivities));
    holds("Six microstrips, Z0", worst(impedances));
    holds("Six microstrips, S", worst(distances));
}

fn rautios_stripline_is_a_quarter_wave(device: Device) {
    let project = Drawing::line(&stripline("er = 1"), STANDARD[0], STANDARD[1]).at(&[15.0]);
    for (accuracy, case) in [
        (Accuracy::Normal, "Rautio's stripline standard"),
        (Accuracy::Fine, "Rautio's stripline standard at fine"),
    ] {
        let results = solve(&project, on(device).accuracy(accuracy));
        let lag = (90.0 + results.s(0, 1, 0).arg().to_degrees()).abs();
        holds(case, results.s(0, 0, 0).norm() + lag / 90.0);
    }
}

/// The mode is TEM.
fn a_lossy_stripline_has_the_permittivity_of_its_filling(device: Device) {
    let stack = stripline("er = 4, loss_tangent = 0.05, conductivity = 0.01");
    let project = Drawing::line(&stack, STANDARD[0], 8.0).at(&[0.1, 1.0, 10.0]);
    let ideal = |_, hertz: f64| {
        let conduction = 0.01 / (std::f64::consts::TAU * hertz * 8.854_187_818_8e-12);
        let permittivity = Complex64::new(4.0, -4.0 * 0.05 - conduction);
        two_port(ideal_line(50.0 / permittivity.sqrt(), permittivity, 8.0, hertz))
    };
    holds("A lossy stripline, S", distance_from(&solve(&project, on(device)), ideal));
}

/// ΔS of a pair from ideal lines with these impedances and permittivities, the even mode's first,
/// and the larger error in a mode's Z0.
fn pair_errors(project: &str, length: f64, modes: [[f64; 2]; 2], device: Device) -> [f64; 2] {
    let results = solve(project, on(device));
    assert_sound("coupled pair", &results);
    let impedances = [1.0, -1.0].into_iter().zip(modes).map(|(sign, [z0, _])| {
        let [s11, s21] = [0, 1].map(|to| results.s(0, to, 0) + sign * results.s(0, to + 2, 0));
        let found =
            50.0 * (((1.0 + s11).powi(2) - s21 * s21) / ((1.0 - s11).powi(2) - s21 * s21)).sqrt();
        (found / z0 - 1.0).norm()
    });
    let distance = distance_from(&results, |_, hertz| {
        let [even, odd] = modes.map(|[z0, er]| ideal_line(z0.into(), er.into(), length, hertz));
        Matrix::from_fn(4, 4, |to, from| {
            let (is_through, is_across) = ((to ^ from) & 1, (to ^ from) & 2 != 0);
            (even[is_through] + if is_across { -odd[is_through] } else { odd[is_through] }) / 2.0
        })
    });
    [distance, worst(impedances)]
}

fn pair(stack: &str, width: f64, gap: f64, length: f64) -> Drawing {
    let (near, middle) = (gap / 2.0, (gap + width) / 2.0);
    let strips = [1.0, -1.0].map(|side| [[0.0, length], [side * near, side * (near + width)]]);
    let ports = [[0.0, middle], [length, middle], [0.0, -middle], [length, -middle]];
    Drawing::new(stack, &strips, &ports)
}

/// The table is static, so the frequency is low enough for dispersion to add under 0.001.
fn coupled_microstrips_match_their_even_and_odd_modes(device: Device) {
    let table = csv_rows(include_str!("../reference/coupled.csv"));
    let errors = table.iter().map(|row| {
        let drawing = pair(&microstrip(row[0], 1e3 * row[1]), 1e3 * row[2], 1e3 * row[3], 60.0);
        let modes = [[row[5], row[4]], [row[7], row[6]]];
        pair_errors(&drawing.at(&[0.01, 0.3]), 60.0, modes, device)
    });
    let (distances, impedances): (Vec<_>, Vec<_>) = errors.map(<(f64, f64)>::from).unzip();
    holds("Two coupled microstrips, S", worst(distances));
    holds("Two coupled microstrips, Z0 of each mode", worst(impedances));
}

/// Both modes have the same speed here, so they must be found together.
fn coupled_striplines_match_cohns_formula(device: Device) {
    let project = pair(&stripline("er = 1"), 0.5, 0.1, 5.0).at(&[1.0, 15.0]);
    let [distance, impedance] =
        pair_errors(&project, 5.0, [[122.885_665_2, 1.0], [69.866_090_7, 1.0]], device);
    holds("Coupled striplines, S", distance);
    holds("Coupled striplines, Z0 of each mode", impedance);
}

fn a_stack_upside_down_and_in_more_layers_is_the_same_stack(device: Device) {
    let layer = |thickness: f64, er: f64| {
        format!("{{ dielectric = 'd', thickness = {thickness}, er = {er}, loss_tangent = 0.01 }}")
    };
    let (cover, metal) = (layer(0.1, 3.0), "{ metal = 'top' }");
    let upright = format!("layers = [{cover}, {metal}, {}]\nbelow = 'ground'", layer(0.6, 6.0));
    let inverted = format!(
        "layers = [{}, {}, {metal}, {cover}]\nbelow = 'open'\nabove = 'ground'",
        layer(0.45, 6.0),
        layer(0.15, 6.0)
    );
    let [upright, inverted] = [upright, inverted].map(|stack| {
        let mut stub = Drawing::line(&stack, 0.8, 8.0);
        stub.rectangles.push([[3.0, 4.0], [0.0, 4.0]]);
        solve(&stub.at(&[1.0, 12.0]), on(device))
    });
    assert_sound("covered stub", &upright);
    assert_at_most("inverted stack, ΔS", distance(&upright, &inverted), 0.001);
}
