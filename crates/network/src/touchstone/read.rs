//! Reads Touchstone 1 and 2 as instruments and simulators save them: S, Y or Z in any format.

use super::header::{Header, Parameter};
use super::write::POWER_WAVES;
use crate::travelling_waves;
use num_complex::Complex64;
use planarem_linalg::{Matrix, inverse, product};
use planarem_media::REFERENCE_OHMS;

/// A frequency, the least noise figure, the best source in two numbers, and the noise resistance.
const NOISE_NUMBERS: usize = 5;

/// The rows of a file.
#[derive(Clone, Debug)]
pub struct Table {
    /// In hertz, rising.
    pub frequencies: Vec<f64>,
    /// S at [`REFERENCE_OHMS`], whatever the file's references.
    pub matrices: Vec<Matrix>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ReadError {
    #[error("line {0}: expected an option line such as \"# GHz S RI R 50\", of S, Y or Z")]
    Options(usize),
    #[error("line {0}: {1:?} is not a finite number")]
    Number(usize, String),
    #[error("line {0}: {1:?} cannot be read here")]
    Keyword(usize, String),
    #[error("it has {0} ports, where {1} are needed")]
    Ports(String, usize),
    #[error("each port needs one reference impedance with a positive real part")]
    References,
    #[error("the data are not whole rows of {0} ports at rising frequencies")]
    Shape(usize),
}

/// What the next lines of numbers belong to.
#[derive(Clone, Copy, PartialEq)]
enum Block {
    Network,
    References,
    Information,
}

/// Reads `text` as a file of `ports` ports, the number in its extension.
pub fn read(text: &str, ports: usize) -> Result<Table, ReadError> {
    let text = text.trim_matches(['\u{feff}', '\u{1a}']).replace("\r\n", "\n").replace('\r', "\n");
    let (mut header, mut block) = (None::<Header>, Block::Network);
    let (mut is_version_2, mut references) = (false, Vec::new());
    let mut rows: Vec<Vec<f64>> = Vec::new();
    for (place, line) in (1..).zip(text.lines()) {
        let content = line.split_once('!').map_or(line, |(content, _)| content).trim();
        let mut values = content;
        if let Some((keyword, rest)) = content.strip_prefix('[').and_then(|c| c.split_once(']')) {
            values = "";
            match (&keyword.to_ascii_lowercase()[..], &mut header) {
                ("end information", _) => block = Block::Network,
                _ if block == Block::Information => {}
                ("begin information", _) => block = Block::Information,
                ("version", _) => is_version_2 = true,
                ("reference", _) => (block, values) = (Block::References, rest),
                ("network data", _) => block = Block::Network,
                ("noise data" | "end", _) => break,
                ("number of ports", _) if rest.trim().parse() != Ok(ports) => {
                    return Err(ReadError::Ports(rest.trim().into(), ports));
                }
                (_, None) => return Err(ReadError::Options(place)),
                (keyword, Some(header)) => (header.set(keyword, rest.trim()))
                    .ok_or_else(|| ReadError::Keyword(place, content.into()))?,
            }
        }
        if values.is_empty() || block == Block::Information {
            continue;
        }
        // Only the first option line counts.
        let Some(header) = &header else {
            header = Some(Header::new(values).ok_or(ReadError::Options(place))?);
            continue;
        };
        if values.starts_with('#') {
            continue;
        }
        let numbers = numbers(values).map_err(|word| ReadError::Number(place, word.into()))?;
        match rows.last_mut() {
            _ if block == Block::References => references.extend(numbers),
            Some(row) if row.len() < header.row_length(ports) => row.extend(numbers),
            Some(row) if ports == 2 && numbers.len() == NOISE_NUMBERS && numbers[0] <= row[0] => {
                break;
            }
            _ => rows.push(numbers),
        }
    }
    let header = header.ok_or(ReadError::Options(1))?;
    let is_whole = rows.iter().all(|row| row.len() == header.row_length(ports) && row[0] >= 0.0);
    if rows.is_empty() || !is_whole || !rows.is_sorted_by(|a, b| a[0] <= b[0]) {
        return Err(ReadError::Shape(ports));
    }
    if references.is_empty() {
        references = vec![header.ohms; ports];
    }
    let mut table = commented_references(&text, ports);
    if table.len() != rows.len() * ports || header.parameter != Parameter::S {
        if table.iter().any(|&ohms| ohms != header.ohms.into()) {
            return Err(ReadError::References);
        }
        table = rows.iter().flat_map(|_| references.iter().map(Complex64::from)).collect();
    }
    if references.len() != ports || table.iter().any(|ohms| ohms.re <= 0.0) {
        return Err(ReadError::References);
    }
    // Version 1 holds Y and Z in units of the reference.
    let unit = if is_version_2 { 1.0 } else { header.ohms };
    let mut rows: Vec<_> = rows.iter().zip(table.chunks(ports)).collect();
    // A sweep in segments repeats the frequency at which two meet.
    rows.dedup_by_key(|(row, _)| row[0]);
    let says_power =
        |line: &str| line.strip_prefix('!').is_some_and(|own| own.trim() == POWER_WAVES);
    let is_power = header.parameter == Parameter::S && text.lines().any(says_power);
    let to_s = |(row, ohms): &(&Vec<f64>, &[Complex64])| {
        let given = header.matrix(&row[1..], ports);
        let given = if is_power { travelling_waves(&given, ohms) } else { given };
        scattering(given, header.parameter, ohms, unit)
    };
    let frequencies = rows.iter().map(|(row, _)| row[0] * header.hertz).collect();
    Ok(Table { frequencies, matrices: rows.iter().map(to_s).collect() })
}

fn numbers(line: &str) -> Result<Vec<f64>, &str> {
    let finite = |word: &str| word.parse().ok().filter(|number: &f64| number.is_finite());
    line.split_whitespace().map(|word| finite(word).ok_or(word)).collect()
}

/// By row and port, those of the "! Port Impedance" comments, which may run on over more lines.
fn commented_references(text: &str, ports: usize) -> Vec<Complex64> {
    let mut parts = Vec::new();
    for comment in text.lines().filter_map(|line| line.trim_start().strip_prefix('!')) {
        let continued = (!parts.len().is_multiple_of(2 * ports)).then_some(comment);
        let values = comment.trim_start().strip_prefix("Port Impedance").or(continued);
        parts.extend(values.and_then(|values| numbers(values).ok()).unwrap_or_default());
    }
    parts.chunks_exact(2).map(|pair| Complex64::new(pair[0], pair[1])).collect()
}

/// At [`REFERENCE_OHMS`], by way of the ports' voltages and currents.
fn scattering(given: Matrix, parameter: Parameter, references: &[Complex64], ohms: f64) -> Matrix {
    if parameter == Parameter::S && references.iter().all(|&z| z == REFERENCE_OHMS.into()) {
        return given;
    }
    let wave = |sign: f64| {
        Matrix::from_fn(references.len(), references.len(), |i, j| {
            let (unit, root) = (Complex64::from(f64::from(i == j)), references[i].sqrt());
            let (voltage, current) = match parameter {
                Parameter::S => ((unit + given[(i, j)]) * root, (unit - given[(i, j)]) / root),
                Parameter::Y => (unit, given[(i, j)] / ohms),
                Parameter::Z => (given[(i, j)] * ohms, unit),
            };
            voltage + sign * REFERENCE_OHMS * current
        })
    };
    product(&wave(-1.0), &inverse(&wave(1.0)))
}
