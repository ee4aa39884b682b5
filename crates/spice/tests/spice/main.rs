//! Models against networks in closed form, through a nodal analysis of their text.

mod circuit;
mod networks;

use circuit::Circuit;
use networks::{TOP, laplace, lines, one_port, random, two_port};
use num_complex::Complex64;
use planarem_linalg::{Matrix, noise};
use planarem_spice::Model;
use std::f64::consts::TAU;

fn rows(count: usize) -> Vec<f64> {
    (0..=count).map(|row| TOP * row as f64 / count as f64).collect()
}

fn distance(a: &Matrix, b: &Matrix) -> f64 {
    let places = (0..a.nrows()).flat_map(|i| (0..a.ncols()).map(move |j| (i, j)));
    places.map(|at| (a[at] - b[at]).norm()).max_by(f64::total_cmp).unwrap()
}

fn fitted(frequencies: &[f64], network: impl Fn(f64) -> Matrix) -> Option<Model> {
    Model::fit(frequencies, &frequencies.iter().map(|&f| network(f)).collect::<Vec<_>>())
}

/// A model that is within `limit` at the rows and between them, and whose text is that model,
/// passive, and stable with open and shorted ports.
fn checked(frequencies: &[f64], limit: f64, network: impl Fn(f64) -> Matrix) -> Model {
    let model = fitted(frequencies, &network).expect("a model");
    let error = |f: f64| distance(&model.at(f), &network(f));
    let (misfit, worst) = model.misfit();
    assert!(misfit < limit, "misfit {misfit} at {worst}");
    assert_eq!(misfit, frequencies.iter().map(|&f| error(f)).fold(0.0, f64::max));
    assert_eq!(misfit, error(worst));
    assert!(frequencies.windows(2).all(|pair| error(0.5 * (pair[0] + pair[1])) < limit));

    let circuit = Circuit::parse(&model.subcircuit("dut", &[], &[]));
    for f in [0.0, 1e-3 * TOP, worst, TOP, 30.0 * TOP] {
        let s = circuit.scattering(f);
        assert!(distance(&s, &model.at(f)) < 1e-8);
        assert!(distance(&s, &s.transpose().to_owned()) < 1e-8);
    }
    let gain = circuit.gain(TOP);
    assert!(gain < 1.0, "gain {gain}");
    for ends in [[0.02, 0.02], [0.0, 0.0], [1e6, 1e6], [0.0, 1e6]] {
        for pole in circuit.poles(TOP, |port| ends[port % 2]) {
            assert!(pole.re < 1e-10, "{pole} with {ends:?} S");
        }
    }
    model
}

#[test]
fn a_coil_on_silicon_keeps_its_resistance_and_inductance() {
    let impedance = |f: f64| {
        let s = laplace(f);
        let coil = 1.5 + s * 2e-9 + (1.0 / (s * 0.2e-9 + 1e-30) + 1.0 / 0.4).inv();
        (coil.inv() + s * 30e-15 + s * 200e-15 / (1.0 + s * 200e-15 * 400.0)).inv()
    };
    let model = checked(&rows(200), 1e-3, |f| one_port(impedance(f)));
    let own = |f| 50.0 * (1.0 + model.at(f)[(0, 0)]) / (1.0 - model.at(f)[(0, 0)]);
    assert!((own(0.0) - 1.5).norm() < 1e-12);
    for f in [1e3, 1e6, 1e8] {
        assert!((own(f).im / impedance(f).im - 1.0).abs() < 5e-3);
        assert!((own(f).re / impedance(f).re - 1.0).abs() < 5e-3);
    }
}

#[test]
fn a_small_capacitor_is_open_at_dc_and_keeps_its_value() {
    let model = checked(&rows(200), 1e-4, |f| {
        let y = laplace(f) * 1e-15 * 100.0;
        two_port((1.0 + y).inv(), y / (1.0 + y))
    });
    assert!(distance(&model.at(0.0), &Matrix::identity(2, 2)) < 2e-9);
    assert!((model.at(1e8)[(0, 1)].im / (TAU * 1e8 * 1e-13) - 1.0).abs() < 0.01);
}

#[test]
fn lossless_lines_of_any_length() {
    for (count, radians) in [(1, 0.0), (1, 1e-3), (1, 3.0), (1, 40.0), (2, 10.0), (3, 2.0)] {
        let model = checked(&rows(200), 1e-3, |f| lines(count, radians, f));
        assert!(distance(&model.at(0.0), &lines(count, radians, 0.0)) < 2e-9);
        assert!(model.order() as f64 <= 14.0 + radians, "{} poles", model.order());
    }
}

#[test]
fn a_resonance_with_a_q_of_a_million() {
    let (centre, q) = (0.701 * TOP, 1e6);
    let mut frequencies = rows(200);
    frequencies.extend((-15..=15).map(|k| centre * (1.0 + (0.1 * f64::from(k)).tan() / (2.0 * q))));
    frequencies.sort_by(f64::total_cmp);
    for depth in [1.0, 0.5] {
        checked(&frequencies, 1e-3, |f| {
            let (s, delay) = (Complex64::new(0.0, f / centre), Complex64::cis(-5.0 * f / TOP));
            let dip = depth * s / q / (s * s + s / q + 1.0);
            two_port(-dip * delay, (1.0 - dip) * delay)
        });
    }
}

#[test]
fn random_networks_from_lossless_to_very_lossy() {
    for seed in 0..12 {
        let network = |f| random(seed, 1 + seed % 4, [0.0, 0.01, 3.0][seed % 3], f);
        let model = checked(&rows(400), 2e-3, network);
        assert!(distance(&model.at(0.0), &network(0.0)) < 1e-6);
    }
}

#[test]
fn data_with_a_little_gain_lose_just_that() {
    let model = checked(&rows(200), 3.5e-3, |f| lines(1, 10.0, f) * 1.003);
    assert!(distance(&model.at(0.0), &lines(1, 10.0, 0.0)) < 2e-9);
}

#[test]
fn noise_draws_few_poles() {
    let model = checked(&rows(200), 2.5e-3, |f| {
        let draw = |k| 7e-4 * noise((f / 1e6) as usize, k);
        let error = |i, j| Complex64::new(draw(2 * i + j), draw(4 + 2 * i + j));
        lines(1, 10.0, f) + Matrix::from_fn(2, 2, error)
    });
    assert!(model.order() < 30, "{} poles", model.order());
}

#[test]
fn a_negative_delay_gives_a_passive_model_that_admits_its_misfit() {
    let model = checked(&rows(200), 0.1, |f| lines(1, -0.05, f));
    assert!(model.misfit().0 > 0.01);
}

#[test]
fn resistors_need_no_pole_nor_more_than_one_row() {
    for frequencies in [vec![0.0], rows(1), rows(50)] {
        assert_eq!(checked(&frequencies, 1e-12, |_| one_port(75.0.into())).order(), 0);
    }
}

#[test]
fn too_many_ports_for_the_poles_give_no_model() {
    assert!(fitted(&rows(30), |f| lines(16, 20.0, f)).is_none());
    assert!(fitted(&rows(30), |f| lines(32, 0.3, f)).is_none());
}

#[test]
fn unsound_data_give_no_model() {
    let matched = |_| one_port(50.0.into());
    assert!(fitted(&[], matched).is_none());
    assert!(fitted(&[1e9, 2e9], matched).is_none());
    assert!(fitted(&[0.0, 2e9, 1e9], matched).is_none());
    assert!(fitted(&rows(9), |f| one_port((f / f64::min(f, 1.0)).into())).is_none());
}

#[test]
fn names_and_notes_stay_text() {
    let model = fitted(&rows(20), |f| lines(1, 1.0, f)).unwrap();
    let names = [Some("in\nR1 p1 ref 1\r\u{2028}Ω\\".into()), None];
    let notes = ["#shell true".into(), "x".repeat(5000)];
    let text = model.subcircuit("2 µ.x\n.end", &names, &notes);
    assert!(text.starts_with(concat!("* Written by planarem ", env!("CARGO_PKG_VERSION"), "\n")));
    assert!(text.contains("\n* Port p1: in\\nR1 p1 ref 1\\r\\u{2028}\\u{3a9}\\u{5c}\n"));
    assert!(text.contains("\n* Note: #shell true\n"));
    assert!(
        text.lines().all(|line| line.len() < 132 && line.bytes().all(|b| (32..127).contains(&b)))
    );
    let elements = |text: &str| -> Vec<String> {
        text.lines().filter(|line| !line.starts_with("* ")).map(String::from).collect()
    };
    assert_eq!(elements(&text), elements(&model.subcircuit("model_2___x__end", &[], &[])));
}
