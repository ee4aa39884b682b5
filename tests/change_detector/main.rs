//! Holds S to what planarem itself gave earlier. That detects change, and shows nothing to be right.
//!
//! After a deliberate numerical change, run this with `PLANAREM_STORE=1`, and state the printed
//! differences in the commit.

#[path = "../projects/mod.rs"]
mod projects;

use num_complex::Complex64;
use planarem::{Device, Options, Precision, Solver};
use projects::{in_corpus, project_at};
use std::path::Path;

/// Processors differ in their vector instructions, and so in rounding, which Z's condition number
/// magnifies. On one machine a change that only moves code leaves less than 1e-9.
const BOUND: f64 = 1e-6;

macro_rules! examples {
    ($($name:ident: $example:literal, $solver:ident at $gigahertz:expr;)*) => {
        $(#[test] fn $name() {
            let path = repository().join(concat!("examples/", $example, ".toml"));
            compare(stringify!($name), &path, Solver::$solver, &$gigahertz);
        })*
    };
}

examples! {
    array: "array", Auto at [10.0];
    bond_wires: "bond_wires", Dense at [0.0, 40.0];
    branchline: "branchline", Dense at [6.0, 10.0];
    coupled: "coupled", Dense at [0.0, 0.001, 4.0, 10.0];
    coupled_fast: "coupled", Fast at [0.001, 4.0, 10.0];
    coupled_sparse: "coupled", Sparse at [4.0, 10.0];
    double_coupler: "double_coupler", Dense at [3.0, 3.5];
    edge_dipole: "edge_dipole", Dense at [2.8];
    housed_filter: "housed_filter", Dense at [0.0, 3.0, 14.0];
    inductor: "inductor", Dense at [0.0, 30.0];
    interdigital: "interdigital", Dense at [3.4, 4.5];
    inverted_f: "inverted_f", Dense at [2.45, 3.0];
    lowpass: "lowpass", Dense at [5.0, 20.0];
    notch: "notch", Dense at [4.0, 12.0];
    patch: "patch", Dense at [7.5, 20.0];
    probe_patch: "probe_patch", Dense at [2.45, 2.7];
    probe_patch_fast: "probe_patch", Fast at [2.7];
    radial_stub: "radial_stub", Dense at [6.0, 12.0];
    resonator: "resonator", Dense at [8.5, 10.0];
    superconducting_resonator: "superconducting_resonator", Dense at [6.5, 7.5];
    tee: "tee", Dense at [8.0, 18.0];
}

#[test]
#[ignore = "needs the folder of real layouts, in PLANAREM_CORPUS"]
fn corpus() {
    for (name, gigahertz) in [("six-layer-via", 28.0), ("resonator", 8.0), ("coil-measured", 14.0)]
    {
        let path = in_corpus(name).join("project.toml");
        compare(&format!("corpus-{name}"), &path, Solver::Dense, &[gigahertz]);
    }
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn compare(name: &str, project: &Path, solver: Solver, gigahertz: &[f64]) {
    // The number of threads decides which frequencies reuse a factor.
    let options = Options::default()
        .device(Device::Cpu)
        .solver(solver)
        .precision(Precision::Double)
        .threads(2);
    let results = project_at(project, gigahertz).solve(&options).unwrap();
    let ports = results.ports();
    let entries = (0..gigahertz.len() * ports * ports)
        .map(|index| results.s(index / (ports * ports), index / ports % ports, index % ports));
    let entries: Vec<_> = entries.collect();

    let path = repository().join(format!("tests/change_detector/stored/{name}.txt"));
    let stored = std::fs::read_to_string(&path).unwrap_or_default();
    let stored: Vec<Complex64> = stored.lines().map(|line| line.parse().unwrap()).collect();
    let changes = entries.iter().zip(&stored).map(|(now, then)| (now - then).norm());
    let change = changes.max_by(f64::total_cmp).unwrap_or(f64::INFINITY);
    println!("{name}: ΔS {change:.1e}");
    if std::env::var_os("PLANAREM_STORE").is_some() {
        let lines: String = entries.iter().map(|entry| format!("{entry:e}\n")).collect();
        return std::fs::write(path, lines).unwrap();
    }
    assert_eq!(entries.len(), stored.len());
    assert!(change <= BOUND, "{name} has changed by ΔS {change:e}");
}
