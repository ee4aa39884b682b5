//! The rows, references and summary that a solve writes.

use crate::{FREQUENCIES, Folder, LINE, RECTANGLE, assert_says, diagnostic, edited, number};
use num_complex::Complex64;
use serde_json::Value;
use std::f64::consts::TAU;

/// S11, S21, S12 and S22 of a row of a two-port file.
fn entries(row: &[f64]) -> [Complex64; 4] {
    [1, 3, 5, 7].map(|i| Complex64::new(row[i], row[i + 1]))
}

fn first_row(summary: &Value, key: &str) -> Complex64 {
    let value = &summary["ports"][0][key][0];
    Complex64::new(number(&value[0]), number(&value[1]))
}

/// exp(−jβl) at 2 GHz, from the reported effective permittivity.
fn delay(summary: &Value, length: f64) -> Complex64 {
    let beta = TAU * 2e9 / 299_792_458.0 * first_row(summary, "effective_permittivity").sqrt();
    (-Complex64::I * beta * length).exp()
}

/// How far a meshed line may be from the ideal one with its own Z0 and β: the bound that the
/// program sets on gain.
const LINE_TOLERANCE: f64 = 0.003;

#[test]
fn rows_are_the_sorted_union_of_range_and_list() {
    let cases = [
        ("start = \"2 GHz\"\nstop = \"2 GHz\"\npoints = 11", vec![2.0]),
        ("start = \"2 GHz\"\nstop = \"2000 MHz\"", vec![2.0]),
        ("start = \"1 GHz\"\nstop = \"4 GHz\"\npoints = 3\nspacing = \"log\"", vec![1.0, 2.0, 4.0]),
        (
            "start = \"2 GHz\"\nstop = \"2.02 GHz\"\npoints = 3\nfrequencies = [\"2.01 GHz\", \"1 GHz\"]",
            vec![1.0, 2.0, 2.01, 2.02],
        ),
    ];
    for (sweep, expected) in cases {
        let folder = Folder::with(edited(&[(FREQUENCIES, sweep)]));
        folder.solve("");
        assert_eq!(folder.rows("line.s2p").iter().map(|row| row[0]).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn unequal_references_give_version_2_and_no_gain() {
    let folder = Folder::with(edited(&[("at = [0, 0]", "at = [0, 0]\nimpedance = \"100 ohm\"")]));
    let summary = folder.solve("");
    assert_says(&folder.read("line.s2p"), "[Version] 2.0");
    assert_says(&folder.read("line.s2p"), "[Reference] 100 50");
    // The chain matrix of a line, between 100 and 50 ohms.
    let (z0, delay) = (first_row(&summary, "z0_ohm"), delay(&summary, 0.01));
    let (cosh, sinh) = ((delay.inv() + delay) / 2.0, (delay.inv() - delay) / 2.0);
    let (near, far) = (cosh * 50.0 + z0 * sinh, sinh / z0 * 5000.0 + cosh * 100.0);
    let through = 2.0 * 5000f64.sqrt() / (near + far);
    let [s11, s21, s12, _] = entries(&folder.rows("line.s2p")[0]);
    for (found, expected) in [(s11, (near - far) / (near + far)), (s21, through), (s12, through)] {
        assert!((found - expected).norm() < LINE_TOLERANCE, "{found} against {expected}");
    }
    assert_eq!(summary["warnings"].to_string(), "[]");
}

#[test]
fn a_line_is_matched_by_its_own_impedance_and_shortened_by_a_shift() {
    let folder = Folder::with(edited(&[
        ("at = [0, 0]", "at = [0, 0]\nimpedance = \"line\"\nshift = 3"),
        ("at = [10, 0]", "at = [10, 0]\nimpedance = \"line\""),
    ]));
    let summary = folder.solve("--set w=0.6");
    assert!(first_row(&summary, "z0_ohm").re > 100.0);
    assert_says(&folder.read("line.s2p"), "! Port Impedance");
    let [s11, s21, ..] = entries(&folder.rows("line.s2p")[0]);
    assert!(s11.norm() < LINE_TOLERANCE, "{s11}");
    assert!((s21 - delay(&summary, 0.007)).norm() < LINE_TOLERANCE, "{s21}");
}

#[test]
fn the_summary_describes_the_run() {
    let folder = Folder::with(LINE);
    let summary = folder.solve("--threads 1 --solver dense --precision double");
    assert_eq!(summary["unknowns"], folder.check("")["unknowns"]);
    let expected = [
        ("solves", "1"),
        ("threads", "1"),
        ("device", "\"cpu\""),
        ("solver", "\"dense\""),
        ("precision", "\"double\""),
        ("symmetry", "[]"),
        ("resonances", "[]"),
    ];
    for (key, value) in expected {
        assert_eq!(summary[key].to_string(), value);
    }
    assert!(number(&summary["largest_residual"]) < 1e-6);
    assert!(number(&summary["seconds"]["fill"]) < number(&summary["seconds"]["total"]));
    let mixed = folder.solve("--precision mixed");
    assert_eq!([&mixed["precision"], &mixed["symmetry"][1]], ["mixed", "y"]);
    assert!(number(&mixed["largest_residual"]).powi(2) < 1e-5);
}

#[test]
fn a_feed_that_would_cross_metal_solves_with_a_warning_in_every_output() {
    let blocked = format!("{RECTANGLE}\n[[shape]]\nrectangle = {{ x = [14, 15], y = [-3, 3] }}");
    let folder = Folder::with(edited(&[(RECTANGLE, &blocked)]));
    let (_, stderr) = folder.expect(0, "solve line.toml --summary run.json");
    assert_eq!(stderr.matches("[feed-meets-metal]").count(), 1, "{stderr}");
    let summary: Value = serde_json::from_str(&folder.read("run.json")).unwrap();
    let message = diagnostic(&summary, "feed-meets-metal");
    assert_says(message, "port 2");
    assert_eq!(summary["warnings"], serde_json::json!([message]));
    assert_eq!(folder.read("line.s2p").matches(message).count(), 1);
}
