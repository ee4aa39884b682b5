//! Writes Touchstone 1.1, or 2.0 where the ports' real references differ.

use super::header::entry_order;
use crate::Mode;
use num_complex::Complex64;
use planarem_linalg::Matrix;
use planarem_media::REFERENCE_OHMS;
use std::fmt::{self, Formatter};

/// How the first line of every file starts. The version follows it.
pub const SIGNATURE: &str = "! Written by planarem ";

const PAIRS_PER_LINE: usize = 4;

/// Whether a file that starts with these bytes is one of planarem's. It takes at least
/// `SIGNATURE.len()` of them to say yes.
pub fn is_written_by_planarem(start_of_file: &[u8]) -> bool {
    start_of_file.starts_with(SIGNATURE.as_bytes())
}

/// What the matrices of a file are referred to.
#[derive(Clone, Debug)]
pub enum References {
    /// One resistance for each port.
    Fixed(Vec<f64>),
    /// For each frequency, one impedance for each port.
    PerFrequency(Vec<Vec<Complex64>>),
    /// One impedance for each port, with power waves.
    Power(Vec<Complex64>),
}

impl References {
    /// Of each port, at one frequency point.
    pub fn at(&self, row: usize) -> Vec<Complex64> {
        match self {
            Self::Fixed(ohms) => ohms.iter().map(Complex64::from).collect(),
            Self::PerFrequency(table) => table[row].clone(),
            Self::Power(ohms) => ohms.clone(),
        }
    }
}

/// The contents of a file. `Display` gives its text.
#[derive(Clone, Copy, Debug)]
pub struct Touchstone<'a> {
    /// In hertz, rising.
    pub frequencies: &'a [f64],
    /// One for each frequency, already referred to `references`.
    pub matrices: &'a [Matrix],
    pub references: &'a References,
    /// One for each port. A port without a name is called by its number.
    pub port_names: &'a [Option<String>],
    /// Any text; each becomes one comment line.
    pub notes: &'a [String],
}

impl fmt::Display for Touchstone<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.write(out, &[])
    }
}

impl Touchstone<'_> {
    /// The text for matrices that are between these `modes`. The references are fixed, and are the ports' own.
    pub fn mixed(&self, modes: &[Mode]) -> String {
        fmt::from_fn(|out| self.write(out, modes)).to_string()
    }

    fn write(&self, out: &mut Formatter, modes: &[Mode]) -> fmt::Result {
        self.assert_consistent();
        writeln!(out, "{SIGNATURE}{}", env!("CARGO_PKG_VERSION"))?;
        // With every port named, scikit-rf does not search the other comments for names.
        for (number, name) in (1..).zip(self.port_names) {
            match name.as_deref().map(str::trim).filter(|name| !name.is_empty()) {
                Some(name) => writeln!(out, "! Port[{number}] = {}", inert(name))?,
                None => writeln!(out, "! Port[{number}] = {number}")?,
            }
        }
        match self.references {
            References::Fixed(ohms)
                if !modes.is_empty() || ohms.iter().any(|&other| other != ohms[0]) =>
            {
                self.write_version_2(out, ohms, modes)
            }
            References::Fixed(ohms) => {
                self.write_options(out, ohms[0])?;
                self.write_rows(out)
            }
            References::PerFrequency(_) | References::Power(_) => {
                let is_power = matches!(self.references, References::Power(_));
                let [why, waves] = match is_power {
                    true => ["are complex", POWER_WAVES],
                    false => ["change with frequency", TRAVELLING_WAVES],
                };
                writeln!(out, "! The reference impedances {why}, {NOTICE}\n! {waves}")?;
                self.write_options(out, REFERENCE_OHMS)?;
                self.write_rows(out)
            }
        }
    }
}

const NOTICE: &str = "\
and the option line's R does not apply.
! Each frequency is followed by a comment with every port's reference (real, imaginary; ohms).
! scikit-rf reads those comments. A reader that skips them takes the wrong reference.";
/// scikit-rf takes the definition of the waves from these exact words.
const TRAVELLING_WAVES: &str = "S-parameter uses the traveling definition";
const POWER_WAVES: &str = "S-parameter uses the power definition";

impl Touchstone<'_> {
    fn assert_consistent(&self) {
        let (ports, rows) = (self.port_names.len(), self.frequencies.len());
        assert!(ports > 0 && self.matrices.len() == rows, "one matrix for each frequency");
        assert!(self.frequencies.is_sorted_by(|a, b| a < b), "rising frequencies");
        assert!(self.matrices.iter().all(|s| (s.nrows(), s.ncols()) == (ports, ports)));
        let references_fit = match self.references {
            References::Fixed(ohms) => ohms.len() == ports,
            References::Power(ohms) => ohms.len() == ports,
            References::PerFrequency(table) => {
                table.len() == rows && table.iter().all(|row| row.len() == ports)
            }
        };
        assert!(references_fit, "one reference for each port");
    }

    fn write_version_2(&self, out: &mut Formatter, ohms: &[f64], modes: &[Mode]) -> fmt::Result {
        writeln!(out, "[Version] 2.0")?;
        self.write_options(out, REFERENCE_OHMS)?;
        writeln!(out, "[Number of Ports] {}", ohms.len())?;
        if ohms.len() == 2 {
            writeln!(out, "[Two-Port Data Order] 21_12")?;
        }
        writeln!(out, "[Number of Frequencies] {}", self.frequencies.len())?;
        write!(out, "[Reference]")?;
        ohms.iter().try_for_each(|value| write!(out, " {value}"))?;
        if !modes.is_empty() {
            write!(out, "\n[Mixed-Mode Order]")?;
            modes.iter().try_for_each(|own| write!(out, " {own}"))?;
        }
        writeln!(out, "\n[Network Data]")?;
        self.write_rows(out)?;
        writeln!(out, "[End]")
    }

    /// Notes follow the option line, since scikit-rf looks for settings in the comments before it.
    /// Their prefix keeps them from starting with a keyword such as "Gamma".
    fn write_options(&self, out: &mut Formatter, ohms: f64) -> fmt::Result {
        writeln!(out, "# GHz S RI R {ohms}")?;
        self.notes.iter().try_for_each(|note| writeln!(out, "! Note: {}", inert(note)))
    }

    fn write_rows(&self, out: &mut Formatter) -> fmt::Result {
        let ports = self.port_names.len();
        let labels: Vec<String> = self.frequencies.iter().map(|&f| gigahertz(f)).collect();
        let width = labels.iter().map(String::len).max().unwrap_or(0);
        for (row, (label, s)) in labels.iter().zip(self.matrices).enumerate() {
            write!(out, "{label:width$}")?;
            for (i, j) in entry_order(ports) {
                if ports > 2 && j % PAIRS_PER_LINE == 0 && (i, j) != (0, 0) {
                    write!(out, "\n{:width$}", "")?;
                }
                write_pair(out, s[(i, j)])?;
            }
            writeln!(out)?;
            if !matches!(self.references, References::Fixed(_)) {
                write!(out, "! Port Impedance")?;
                self.references.at(row).into_iter().try_for_each(|z| write_pair(out, z))?;
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

fn write_pair(out: &mut Formatter, value: Complex64) -> fmt::Result {
    write!(out, " {:18.11e} {:18.11e}", value.re, value.im)
}

/// Moves the point in the shortest exact decimal form. A division could merge close frequencies.
fn gigahertz(hertz: f64) -> String {
    let text = hertz.abs().to_string();
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let whole = format!("{whole:0>10}");
    let (giga, rest) = whole.split_at(whole.len() - 9);
    format!("{giga}.{rest}{fraction}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// Touchstone allows printable ASCII alone. Anything else, line breaks included, is escaped.
fn inert(text: &str) -> String {
    text.chars()
        .map(|c| if matches!(c, ' '..='~') { c.into() } else { c.escape_default().to_string() })
        .collect()
}
