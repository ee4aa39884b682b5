//! Runs the commands of each tutorial on its files, and compares the result with a closed form.

use crate::Folder;
use num_complex::Complex64;
use std::f64::consts::TAU;
use std::fs;
use std::path::Path;

fn follow(page: &str, example: &str) -> Folder {
    let (root, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")), Folder::with(""));
    for file in fs::read_dir(root.join("examples").join(example)).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.0.path().join(file.file_name())).unwrap();
    }
    let page = fs::read_to_string(root.join("docs").join(page)).unwrap();
    for command in page.lines().filter_map(|line| line.strip_prefix("    planarem ")) {
        folder.expect(0, command);
    }
    folder
}

fn hertz(row: &[f64]) -> f64 {
    if row[0] < 1e3 { 1e9 * row[0] } else { row[0] }
}

#[test]
fn the_board_passes_where_its_stub_is_a_quarter_wave() {
    let folder = follow("tutorial-board.md", "board");
    for name in ["stub.s2p", "fenced.s2p"] {
        let rows = folder.rows(name);
        let reflection = |row: &&Vec<f64>| row[1].hypot(row[2]);
        let best = rows.iter().min_by(|a, b| reflection(a).total_cmp(&reflection(b))).unwrap();
        // 11 mm from the track's centre to the via, where Hammerstad's effective permittivity is 2.85.
        // The junction and the via each move an end by about the substrate's height, which is 5 %.
        let quarter_wave = 299_792_458.0 / 2.85_f64.sqrt() / (4.0 * 11e-3);
        assert!((hertz(best) / quarter_wave - 1.0).abs() < 0.05, "{best:?}");
        assert!(reflection(&best) < 0.05 && reflection(&&rows[0]) > 0.95);
    }
}

#[test]
fn the_coil_has_the_resistance_of_its_squares() {
    let folder = follow("tutorial-chip.md", "chip");
    let row = &folder.rows("coil.s1p")[0];
    let s = Complex64::new(row[1], row[2]);
    let z = 50.0 * (1.0 + s) / (1.0 - s);
    // 54 squares of TopMetal2 less 0.44 at each of 5 corners, 5 of TopMetal1, and 16 vias. Where the
    // current leaves each metal under the vias is uncertain by half a square.
    let ohms = (54.0 - 5.0 * 0.44) / (3.03e7 * 3e-6) + 5.0 / (2.78e7 * 2e-6) + 1.1 / 16.0;
    assert!((z.re / ohms - 1.0).abs() < 0.05, "{z}, not {ohms}");
    // Mohan's current-sheet formula for one square turn, which knows nothing of the feeds.
    let (side, fill) = (135e-6, 10.0 / 135.0_f64);
    let henries = 0.5 * 1.2566e-6 * side * 1.27 * ((2.07 / fill).ln() + 0.18 * fill);
    assert!((z.im / (TAU * hertz(row)) / henries - 1.0).abs() < 0.15, "{z}, not {henries}");
    let pins = &folder.rows("pins.s2p")[0];
    let [s11, s21, _, s22] = [1, 3, 5, 7].map(|at| Complex64::new(pins[at], pins[at + 1]));
    let between = 25.0 * ((1.0 + s11) * (1.0 + s22) - s21 * s21) / s21;
    assert!((between / z - 1.0).norm() < 0.02, "{between}, not {z}");
}

#[test]
fn the_resonator_is_a_quarter_wave_with_the_q_of_its_losses() {
    let folder = follow("tutorial-resonator.md", "coplanar");
    assert!(folder.read("first.toml").contains("plane = true"));
    let summary: serde_json::Value = serde_json::from_str(&folder.read("niobium.json")).unwrap();
    let resonance = &summary["resonances"][0];
    // Its centre line has ten bends of radius 54 um. The film adds about 5 % to the inductance.
    let length = 3700e-6 - 10.0 * 54e-6 * (2.0 - TAU / 4.0);
    let quarter_wave = 299_792_458.0 / (1.05 * 6.225_f64).sqrt() / (4.0 * length);
    assert!(
        (crate::number(&resonance["frequency_hz"]) / quarter_wave - 1.0).abs() < 0.015,
        "{resonance}"
    );
    let [loaded, coupling, internal] =
        ["loaded_q", "coupling_q", "internal_q"].map(|key| 1.0 / crate::number(&resonance[key]));
    assert!(((coupling + internal) / loaded - 1.0).abs() < 1e-6);
    let shares = &resonance["participation"];
    let each = shares["dielectrics"]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| &own["q"])
        .chain([&shares["radiation_q"]]);
    let lost: f64 = each.filter_map(|q| Some(1.0 / q.as_f64()?)).sum();
    assert!((lost / internal - 1.0).abs() < 0.02 && shares["metal_q"].is_null(), "{resonance}");
}

#[test]
fn the_filter_is_tuned_to_its_match() {
    let rows = follow("tutorial-filter.md", "tuning").rows("tuned.s2p");
    let band = Vec::from_iter(rows.iter().filter(|row| (4.8..=5.2).contains(&row[0])));
    assert!(band.len() > 30 && band.iter().all(|row| 20.0 * row[1].hypot(row[2]).log10() < -14.95));
}

#[test]
fn the_qubit_has_the_charging_energy_that_the_page_gives() {
    let folder = follow("tutorial-qubit.md", "qubit");
    let found: serde_json::Value =
        serde_json::from_str(&folder.expect(0, "capacitance transmon.toml --json").0).unwrap();
    let [upper, mutual, lower] =
        [[0, 0], [0, 1], [1, 1]].map(|[i, j]| crate::number(&found["farads"][i][j]));
    let shunt = (upper * lower - mutual * mutual) / (upper + lower + 2.0 * mutual);
    assert!(
        (1.602_177e-19_f64.powi(2) / (2.0 * 6.626_07e-34 * shunt) / 319e6 - 1.0).abs() < 0.01,
        "{shunt}"
    );
}
