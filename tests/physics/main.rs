//! Whole solves, held against exact results, independent solvers and each other.
//!
//! Each test runs on both back ends. `scripts/test_gpu.sh` runs the GPU's, and `-- --ignored long::`
//! the CPU's long ones.

/// Turns functions of a `Device` into a test for each back end.
macro_rules! on_both_devices {
    ($($test:ident),* $(,)? $(; long: $($long:ident),+ $(,)?)?) => {
        mod cpu {
            $(#[test] fn $test() { super::$test(planarem::Device::Cpu) })*
        }
        $(mod long {
            $(#[test] #[ignore = "long"] fn $long() { super::$long(planarem::Device::Cpu) })+
        })?
        mod gpu {
            $(#[test] #[ignore = "needs a GPU"] fn $test() { super::$test(planarem::Device::Gpu) })*
            $($(#[test] #[ignore = "needs a GPU"] fn $long() { super::$long(planarem::Device::Gpu) })+)?
        }
    };
}

mod boxes;
mod capacitance;
mod circuits;
mod clutter;
mod coatings;
mod connections;
mod corpus;
mod design;
mod dielectrics;
mod drawing;
mod drawn;
mod feeds;
mod gradients;
mod grounds;
mod invariance;
mod layers;
mod lines;
mod lumped;
mod measured;
mod metal;
mod parts;
mod pins;
mod planes;
mod ports;
mod precision;
#[path = "../projects/mod.rs"]
mod projects;
#[path = "../published/mod.rs"]
mod published;
mod resonances;
mod scales;
mod sections;
mod solvers;
mod sweeps;
mod tolerance;
mod turned;
mod wires;

use num_complex::Complex64;
use planarem::{Device, Options, Project, Results};
use planarem_linalg::Matrix;
use planarem_network::{asymmetry, delta_s, largest_singular_value};
use published::{assert_at_most, holds, holds_in, worst};
use serde_json::Value;

const SPEED_OF_LIGHT: f64 = 299_792_458.0;
const VACUUM_PERMEABILITY: f64 = 1.256_637_061e-6;

fn on(device: Device) -> Options {
    Options::default().device(device)
}

/// For what must hold to rounding.
fn in_double(device: Device) -> Options {
    on(device).precision(planarem::Precision::Double)
}

#[track_caller]
fn solve(project: &str, options: Options) -> Results {
    let solved = project.parse::<Project>().and_then(|project| project.solve(&options));
    solved.unwrap_or_else(|error| panic!("{error}"))
}

/// A project of `tests/faults`, with some of its parameters set.
#[track_caller]
fn solve_fault(name: &str, parameters: &[(&str, &str)], options: Options) -> Results {
    let project = Project::load_with(format!("tests/faults/{name}.toml"), parameters);
    project.and_then(|project| project.solve(&options)).unwrap_or_else(|error| panic!("{error}"))
}

fn fault(name: &str) -> String {
    std::fs::read_to_string(format!("tests/faults/{name}.toml")).unwrap()
}

/// R + jωL per metre of the first port's line.
fn ohms_per_metre(results: &Results, row: usize) -> Complex64 {
    let k0 = std::f64::consts::TAU * results.frequencies()[row] / SPEED_OF_LIGHT;
    Complex64::I * k0 * results.effective_permittivity(row, 0).sqrt() * results.z0(row, 0)
}

fn matrix(results: &Results, row: usize) -> Matrix {
    Matrix::from_fn(results.ports(), results.ports(), |to, from| results.s(row, to, from))
}

fn input_ohms(results: &Results, row: usize) -> Complex64 {
    50.0 * (1.0 + results.s(row, 0, 0)) / (1.0 - results.s(row, 0, 0))
}

fn summary(results: &Results) -> Value {
    serde_json::from_str(&results.summary_json()).unwrap()
}

/// ΔS from a function of frequency, over all rows.
fn distance_from(results: &Results, expected: impl Fn(usize, f64) -> Matrix) -> f64 {
    let rows = results.frequencies().iter().enumerate();
    rows.map(|(row, &f)| delta_s(&matrix(results, row), &expected(row, f))).fold(0.0, f64::max)
}

fn distance(a: &Results, b: &Results) -> f64 {
    assert_eq!(a.frequencies(), b.frequencies());
    distance_from(a, |row, _| matrix(b, row))
}

/// The largest relative difference of `value` by the other solvers from that by the dense one in double precision.
fn spread_of_solvers(
    project: &str,
    device: Device,
    value: impl Fn(&Results, usize) -> Complex64,
) -> f64 {
    use planarem::{Precision, Solver};
    let exact = solve(project, in_double(device).solver(Solver::Dense));
    let others = [
        on(device).solver(Solver::Dense).precision(Precision::Mixed),
        on(device).solver(Solver::Fast),
    ];
    let of_solver = |options| {
        let results = solve(project, options);
        assert_sound("another solver", &results);
        worst(
            (0..exact.frequencies().len())
                .map(|row| (value(&results, row) / value(&exact, row) - 1.0).norm()),
        )
    };
    worst(others.map(of_solver))
}

fn warns_of(results: &Results, code: &str) -> bool {
    results.diagnostics().iter().any(|diagnostic| diagnostic.code() == code)
}

/// The largest singular value of S less 1, and the largest entry of |S − Sᵀ|, over all rows.
fn gain_and_asymmetry(results: &Results) -> [f64; 2] {
    let matrices = || (0..results.frequencies().len()).map(|row| matrix(results, row));
    [
        worst(matrices().map(|s| largest_singular_value(&s))) - 1.0,
        worst(matrices().map(|s| asymmetry(&s))),
    ]
}

/// Passive and reciprocal to the bounds at which a run warns, and with nothing else to warn of.
#[track_caller]
fn assert_sound(what: &str, results: &Results) {
    let [gain, asymmetry] = gain_and_asymmetry(results);
    assert_at_most(&format!("{what}, gain"), gain, 0.003);
    assert_at_most(&format!("{what}, asymmetry"), asymmetry, 0.002);
    assert_eq!(results.warnings(), [""; 0], "{what}");
}

/// S11 and S21 at 50 Ω of an ideal line that is `length` millimetres long.
fn ideal_line(z0: Complex64, permittivity: Complex64, length: f64, hertz: f64) -> [Complex64; 2] {
    let phase = std::f64::consts::TAU * hertz / SPEED_OF_LIGHT * permittivity.sqrt() * length / 1e3;
    let (delay, step) = ((-Complex64::I * phase).exp(), (z0 - 50.0) / (z0 + 50.0));
    let echoes = 1.0 - (step * delay).powi(2);
    [step * (1.0 - delay * delay) / echoes, delay * (1.0 - step * step) / echoes]
}

/// ΔS from the line that the first port reports, if that is `length` millimetres long.
fn distance_from_own_line(results: &Results, length: f64) -> f64 {
    distance_from(results, |row, hertz| {
        two_port(ideal_line(
            results.z0(row, 0),
            results.effective_permittivity(row, 0),
            length,
            hertz,
        ))
    })
}

fn two_port([s11, s21]: [Complex64; 2]) -> Matrix {
    Matrix::from_fn(2, 2, |to, from| if to == from { s11 } else { s21 })
}

fn csv_row(line: &str) -> Vec<f64> {
    line.split(',').map(|number| number.parse().unwrap()).collect()
}

fn csv_rows(text: &str) -> Vec<Vec<f64>> {
    text.lines().skip(1).map(csv_row).collect()
}

#[test]
fn every_published_case_is_named_by_a_test() {
    let files = ["tests/physics", "tests/fields", "tests/cli"]
        .map(|folder| std::fs::read_dir(folder).unwrap());
    let sources = files.into_iter().flatten().map(|file| std::fs::read_to_string(file?.path()));
    let sources: String = sources.map(Result::unwrap).collect();
    for page in published::PAGES {
        let text = std::fs::read_to_string(page).unwrap();
        for row in published::rows(&text).filter(|row| row.header.contains(&"Error")) {
            let case = format!("\"{}\"", row.case());
            assert!(sources.contains(&case), "no test holds {case} of {page}");
        }
    }
}
