//! Writes the files that `scripts/check_touchstone.py` reads back, into the folder given.

use num_complex::Complex64;
use planarem_linalg::Matrix;
use planarem_network::touchstone::{References, Touchstone};
use planarem_network::{power_waves, renormalise};
use std::path::PathBuf;

const FREQUENCIES: [f64; 4] = [0.0, 1.5, 2.4e9, 2.4e9 + 0.001];

/// Text that a reader would act on if it stood at the start of a line or of a comment.
const AWKWARD_TEXT: [&str; 8] = [
    "in\n# MHz Z MA R 75",
    "Port Impedance 1 2 3 4",
    "Gamma 1 2",
    "S-parameter uses the power definition",
    "a\r[Reference] 1 2",
    "! Port[1] = other",
    "1 2 3",
    "5 µm\u{2028}wide",
];

/// No two entries are alike, so any wrong order shows.
fn matrix_at_50_ohms(ports: usize, row: usize) -> Matrix {
    Matrix::from_fn(ports, ports, |i, j| {
        let size = (1 + i + 2 * j) as f64 / (4 * ports * ports) as f64;
        Complex64::from_polar(size, (1 + row + 3 * i) as f64 - 0.7 * j as f64)
    })
}

fn reference(kind: &str, row: usize, port: usize) -> Complex64 {
    match kind {
        "equal" => 75.0.into(),
        "unequal" => (25.0 + 12.5 * port as f64).into(),
        "power" => Complex64::new(15.0, 40.0 * port as f64 - 150.0),
        _ => Complex64::new((40 + row + 3 * port) as f64, -1.0 - port as f64),
    }
}

fn text(kind: &str, ports: usize) -> String {
    let table: Vec<Vec<Complex64>> = (0..FREQUENCIES.len())
        .map(|row| (0..ports).map(|port| reference(kind, row, port)).collect())
        .collect();
    let mut matrices: Vec<Matrix> =
        (0..).zip(&table).map(|(row, z)| renormalise(&matrix_at_50_ohms(ports, row), z)).collect();
    let references = match kind {
        "line" => References::PerFrequency(table),
        "power" => {
            matrices.iter_mut().for_each(|s| *s = power_waves(s, &table[0]));
            References::Power(table[0].clone())
        }
        _ => References::Fixed(table[0].iter().map(|z| z.re).collect()),
    };
    let names: Vec<_> = (0..ports).map(|i| AWKWARD_TEXT.get(i).map(|&name| name.into())).collect();
    Touchstone {
        frequencies: &FREQUENCIES,
        matrices: &matrices,
        references: &references,
        port_names: &names,
        notes: &AWKWARD_TEXT.map(String::from),
    }
    .to_string()
}

fn main() -> std::io::Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).expect("usage: touchstone_cases FOLDER"));
    for kind in ["equal", "unequal", "line", "power"] {
        for ports in [1, 2, 3, 5, 12] {
            std::fs::write(folder.join(format!("{kind}.s{ports}p")), text(kind, ports))?;
        }
    }
    Ok(())
}
