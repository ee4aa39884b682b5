//! What a solve returns.

use crate::diagnostic::Diagnostic;
use crate::summary::{ErrorEstimate, Resonance, Summary};
use num_complex::Complex64;
use planarem_linalg::Matrix;
use planarem_network::touchstone::{References, Touchstone};

/// The S-parameters of a project, and how they were obtained.
///
/// Frequency points and ports count from 0, and an index out of range panics. The time convention
/// is exp(+jωt).
#[derive(Clone, Debug)]
pub struct Results {
    /// S at each frequency point, referred to `references`.
    pub(crate) matrices: Vec<Matrix>,
    pub(crate) references: References,
    pub(crate) summary: Summary,
}

impl Results {
    /// The frequency points in hertz, rising.
    pub fn frequencies(&self) -> &[f64] {
        &self.summary.frequencies_hz
    }

    /// The number of ports.
    pub fn ports(&self) -> usize {
        self.summary.ports.len()
    }

    /// The wave out of port `to` for a unit wave into port `from`, each port referred to its
    /// `impedance`. S21 is `s(point, 1, 0)`.
    pub fn s(&self, point: usize, to: usize, from: usize) -> Complex64 {
        self.matrices[point][(to, from)]
    }

    /// The impedance that a port's waves are referred to, in ohms.
    pub fn reference(&self, point: usize, port: usize) -> Complex64 {
        self.references.at(point)[port]
    }

    /// The power-current impedance of a port's feed, in ohms. NaN unless it is a line port.
    pub fn line_impedance(&self, point: usize, port: usize) -> Complex64 {
        of_feed(&self.summary.ports[port].z0_ohm, point)
    }

    /// Another name for [`Results::line_impedance`]. scikit-rf's `z0` is [`Results::reference`].
    pub fn z0(&self, point: usize, port: usize) -> Complex64 {
        self.line_impedance(point, port)
    }

    /// (β/k0)² of a port's feed. Loss makes its imaginary part negative. NaN unless it is a line
    /// port.
    pub fn effective_permittivity(&self, point: usize, port: usize) -> Complex64 {
        of_feed(&self.summary.ports[port].effective_permittivity, point)
    }

    /// The resonances in the band, by rising frequency.
    pub fn resonances(&self) -> Vec<Resonance> {
        self.summary.resonances.iter().map(|own| own.resonance).collect()
    }

    /// `None` unless [`Options::estimate_error`](crate::Options::estimate_error) asked for it.
    pub fn error_estimate(&self) -> Option<&ErrorEstimate> {
        self.summary.error_estimate.as_ref()
    }

    /// Reasons to doubt the input or the results, one line each. The library prints nothing, so
    /// show these to the user.
    pub fn warnings(&self) -> &[String] {
        self.summary.warnings.messages()
    }

    /// The same warnings, each with its code.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.summary.warnings.diagnostics()
    }

    /// The size of the linear system.
    pub fn unknowns(&self) -> usize {
        self.summary.unknowns
    }

    /// The number of frequencies at which the sweep filled a system.
    pub fn solves(&self) -> usize {
        self.summary.solves
    }

    /// The JSON that `--summary` writes.
    pub fn summary_json(&self) -> String {
        crate::summary::json(&self.summary)
    }

    /// The text of the Touchstone file.
    pub fn touchstone(&self) -> String {
        let names: Vec<_> = self.summary.ports.iter().map(|port| port.name.clone()).collect();
        let comments: Vec<_> =
            self.warnings().iter().map(|text| format!("warning: {text}")).collect();
        Touchstone {
            frequencies: self.frequencies(),
            matrices: &self.matrices,
            references: &self.references,
            port_names: &names,
            notes: &comments,
        }
        .to_string()
    }
}

fn of_feed(values: &Option<Vec<[f64; 2]>>, point: usize) -> Complex64 {
    let [re, im] = values.as_ref().map_or([f64::NAN; 2], |values| values[point]);
    Complex64::new(re, im)
}
