//! Refers a finished sweep to the ports' impedances, and looks for reasons to doubt it.

use super::journal::Record;

use crate::diagnostic::{Code, Diagnostic};
use crate::error::Error;
use crate::project::{Port, Project, Reference};
use crate::units::{figures, hertz};
use num_complex::Complex64;
use planarem_linalg::Matrix;
use planarem_media::REFERENCE_OHMS;
use planarem_network::touchstone::References;
use planarem_network::{
    Outcome, Sample, Sweep, asymmetry, largest_singular_value, power_waves, renormalise,
};
use std::collections::BTreeMap;

const MOST_GAIN: f64 = 1.003;
const MOST_ASYMMETRY: f64 = 0.002;

/// Z0 and the effective permittivity of a port.
pub fn line(sample: &Sample, port: usize) -> [Complex64; 2] {
    [sample.auxiliary[2 * port], sample.auxiliary[2 * port + 1]]
}

/// Each port's reference impedance at the frequency of `sample`.
fn impedances(project: &Project, sample: &Sample) -> Vec<Complex64> {
    let ports = project.ports().iter().enumerate();
    ports
        .map(|(index, port)| match port.reference {
            Reference::Ohms(ohms) => ohms.into(),
            Reference::Complex(ohms) => ohms,
            Reference::Line => line(sample, index)[0],
        })
        .collect()
}

/// S at the ports' reference impedances. That of `sample` is at their terminations.
pub fn at_references(project: &Project, sample: &Sample) -> Matrix {
    // A port whose reference is fixed has it already, so it is left as one of 50 ohms would be.
    let change = |(index, port): (usize, &Port)| match port.reference {
        Reference::Ohms(_) => REFERENCE_OHMS.into(),
        Reference::Complex(ohms) => ohms,
        Reference::Line => line(sample, index)[0],
    };
    let references: Vec<_> = project.ports().iter().enumerate().map(change).collect();
    let s = renormalise(&sample.s, &references);
    if has_power_waves(project) { power_waves(&s, &references) } else { s }
}

pub fn has_power_waves(project: &Project) -> bool {
    project.ports().iter().any(|port| matches!(port.reference, Reference::Complex(_)))
}

pub fn referred(project: &Project, sweep: &Sweep) -> Result<(Vec<Matrix>, References), Error> {
    let table: Vec<_> = sweep.samples.iter().map(|sample| impedances(project, sample)).collect();
    let mut matrices = Vec::new();
    for (&frequency, sample) in sweep.frequencies.iter().zip(&sweep.samples) {
        let s = at_references(project, sample);
        if asymmetry(&s).is_infinite() || !sample.auxiliary.iter().all(|value| value.is_finite()) {
            return Err(Error::not_finite(frequency));
        }
        matrices.push(s);
    }
    let references = match project.ports().iter().any(|port| port.reference == Reference::Line) {
        true => References::PerFrequency(table),
        false if has_power_waves(project) => References::Power(table[0].clone()),
        false => References::Fixed(table[0].iter().map(|ohms| ohms.re).collect()),
    };
    Ok((matrices, references))
}

/// "at 2 GHz", or "at 3 frequencies from 2 GHz to 4 GHz". `frequencies` rise.
fn range(frequencies: &[f64]) -> String {
    let [first, .., last] = *frequencies else { return format!("at {}", hertz(frequencies[0])) };
    format!("at {} frequencies from {} to {}", frequencies.len(), hertz(first), hertz(last))
}

/// The solver's warnings, each code once for a port, in the words of the worst.
pub fn solver_warnings(project: &Project, mut records: Vec<&Record>) -> Vec<Diagnostic> {
    records.sort_by(|a, b| a.frequency.total_cmp(&b.frequency));
    let mut groups = BTreeMap::new();
    for record in records {
        for warning in &record.warnings {
            let group =
                groups.entry((warning.code, warning.place)).or_insert((warning, Vec::new()));
            group.1.push(record.frequency);
            if warning.severity > group.0.severity {
                group.0 = warning;
            }
        }
    }
    let merged = groups.into_values().map(|(warning, mut frequencies)| {
        frequencies.dedup();
        let first = project.placed(warning.clone());
        Diagnostic { cause: format!("{} (seen {})", first.cause, range(&frequencies)), ..first }
    });
    merged.collect()
}

/// Warnings for a layout whose `sweep` breaks passivity or reciprocity, or whose fits failed. Its parts
/// may do either.
pub fn sweep_warnings(sweep: &Sweep, loaded: &Sweep) -> Vec<Diagnostic> {
    let exceeding = |code, measure: fn(&Matrix) -> f64, bound: f64, what: &str| {
        // At the terminations, since with complex references a passive circuit can show gain.
        let values = sweep.samples.iter().map(|sample| measure(&sample.s));
        let broken: Vec<_> =
            sweep.frequencies.iter().zip(values).filter(|row| row.1 > bound).collect();
        let &(&at, worst) = broken.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let frequencies: Vec<f64> = broken.iter().map(|row| *row.0).collect();
        let (worst, at, range) = (figures(worst, 5), hertz(at), range(&frequencies));
        let cause = format!("{what} is {worst} at {at}, and exceeds {bound} {range}");
        let remedy = "S is at least that far off there: try a higher --accuracy, and keep feeds \
                      clear of metal";
        Some(Diagnostic::new(code, cause, remedy))
    };
    let unfitted = (sweep.outcome == Outcome::SolvedAfterFitFailed).then(|| {
        let cause = "the adaptive sweep did not converge, so every row was solved";
        let remedy = "a resonance between two rows may be missed: narrow the band";
        Diagnostic::new(Code::FitFailed, cause, remedy)
    });
    let unfinished = loaded.is_search_unfinished.then(|| {
        let cause = "the search for resonances did not finish, so a narrow one may be missing";
        Diagnostic::new(Code::UnfinishedSearch, cause, "narrow the band")
    });
    let gain = "S is not passive: its largest singular value";
    let skew = "S is not reciprocal: |S - transpose(S)|";
    let active = exceeding(Code::NotPassive, largest_singular_value, MOST_GAIN, gain);
    let skewed = exceeding(Code::NotReciprocal, asymmetry, MOST_ASYMMETRY, skew);
    [active, skewed, unfitted, unfinished].into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn causes(transmissions: &[[f64; 2]]) -> Vec<String> {
        let matrix = |&[s21, s12]: &[f64; 2]| {
            Matrix::from_fn(2, 2, |i, j| [[0.0, s12], [s21, 0.0]][i][j].into())
        };
        let matrices: Vec<_> = transmissions.iter().map(matrix).collect();
        let sweep = Sweep {
            frequencies: (1..=matrices.len()).map(|row| row as f64 * 1e9).collect(),
            samples: matrices.into_iter().map(Sample::of).collect(),
            solved: vec![],
            resonances: vec![],
            outcome: Outcome::Solved,
            is_search_unfinished: false,
            curve: None,
        };
        let warnings = sweep_warnings(&sweep, &sweep);
        warnings.into_iter().map(|warning| warning.cause).collect()
    }

    #[test]
    fn gain_and_asymmetry_are_reported_once_with_their_frequencies() {
        assert_eq!(causes(&[[1.002, 1.001], [0.5, 0.5]]), [""; 0]);
        let warnings = causes(&[[0.5, 0.503], [1.004, 1.004], [1.01, 1.01], [1.005, 1.005]]);
        assert_eq!(warnings.len(), 2);
        assert!(
            warnings[0]
                .ends_with("1.01 at 3 GHz, and exceeds 1.003 at 3 frequencies from 2 GHz to 4 GHz")
        );
        assert!(warnings[1].ends_with("0.003 at 1 GHz, and exceeds 0.002 at 1 GHz"));
    }
}
