//! Tables between their rows, and parts on a layout.

use crate::circuits::random;
use num_complex::Complex64;
use planarem_linalg::{Matrix, solve};
use planarem_network::touchstone::Table;
use planarem_network::{Part, Sample, Series, attach, delta_s, largest_singular_value};
use std::f64::consts::TAU;

fn table(frequencies: Vec<f64>, s: impl Fn(f64) -> Complex64) -> Table {
    let matrices = frequencies.iter().map(|&f| Matrix::from_fn(1, 1, |_, _| s(f))).collect();
    Table { frequencies, matrices }
}

/// The largest error between the rows, and the largest doubt.
fn errors(frequencies: Vec<f64>, s: impl Fn(f64) -> Complex64) -> [f64; 2] {
    let table = table(frequencies, &s);
    let places = table
        .frequencies
        .windows(2)
        .flat_map(|ends| [0.2, 0.5, 0.9].map(|t| ends[0] + t * (ends[1] - ends[0])));
    places.fold([0.0; 2], |[error, doubt], f| {
        let (found, own) = table.at(f);
        [(found[(0, 0)] - s(f)).norm().max(error), own.max(doubt)]
    })
}

#[test]
fn few_rows_give_a_capacitor_a_cable_and_a_peak() {
    let decades = || Vec::from_iter((0..16).map(|row| 1e5 * 2.2_f64.powi(row)));
    let through = |ohms: Complex64| 100.0 / (100.0 + ohms);
    let rate = |f: f64| Complex64::I * TAU * f;
    assert!(errors(decades(), |f| through(1.0 / (rate(f) * 1e-10)))[0] < 1e-12);
    assert!(
        errors(decades(), |f| through(0.1 + rate(f) * 4e-10 + 1.0 / (rate(f) * 1e-10)))[0] < 5e-3
    );
    let even = || Vec::from_iter((0..13).map(f64::from));
    assert!(errors(even(), |f| Complex64::cis(-0.5 * f))[0] < 2e-3);
    assert!(errors(even(), |f| (0.3 * f).sin().into())[0] < 1e-3);
    // Too few rows are in doubt by about their error.
    let [error, doubt] = errors(even(), |f| Complex64::cis(-1.2 * f) * (0.8 * f).cos());
    assert!(error > 0.02 && doubt > error / 3.0, "{error} {doubt}");
}

#[test]
fn noise_is_not_magnified_between_rows() {
    let noisy = |f: f64| {
        let seed = &mut f.to_bits();
        0.5 + 1e-3 * Complex64::new(random(seed), random(seed))
    };
    let table = table((0..500).map(f64::from).collect(), noisy);
    assert!((0..4990).all(|step| (table.at(0.1 * f64::from(step)).0[(0, 0)] - 0.5).norm() < 3e-3));
}

/// Nodal analysis of random layouts, with a random active table whose pins are in any order.
#[test]
fn parts_add_their_admittances() {
    for seed in 1..50 {
        let seed = &mut (seed * 7919);
        let mut draw = |size: usize| {
            Matrix::from_fn(size, size, |_, _| Complex64::new(random(seed), random(seed)))
        };
        let (layout, model) = (draw(5), draw(3));
        let layout = &layout / (1.1 * largest_singular_value(&layout));
        let cayley = |m: &Matrix| {
            let unit = Matrix::identity(m.nrows(), m.nrows());
            solve(&(&unit + m), &(&unit - m))
        };
        let (mut y, pins) = (cayley(&layout), [4, 1, 2]);
        for (i, j) in (0..3).flat_map(|i| (0..3).map(move |j| (i, j))) {
            y[(pins[i], pins[j])] += cayley(&model)[(i, j)];
        }
        y[(2, 2)] += 50.0 / Complex64::new(20.0, TAU * 3.0);
        let z = planarem_linalg::inverse(&y).submatrix(0, 0, 2, 2).to_owned();
        let table = Table { frequencies: vec![1e9], matrices: vec![model] }.into();
        let elements = Series { resistance: 20.0, inductance: 3e-9, capacitance: None };
        let parts = [Part::Table { ports: pins.into(), table }, Part::Series { port: 2, elements }];
        let found = attach(&Sample::of(layout), &parts, &[50.0; 2], 1e9).s;
        assert!(delta_s(&found, &-cayley(&z)) < 1e-9, "{found:?}");
    }
}
