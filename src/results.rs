//! What a solve returns.

use crate::diagnostic::Diagnostic;
use crate::summary::{ErrorEstimate, Resonance, Summary, Table, WithTables};
use num_complex::Complex64;
use planarem_linalg::Matrix;
use planarem_network::touchstone::{References, Touchstone};
use planarem_network::{Mode, group_delay};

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
    pub(crate) gradient: Vec<Slopes>,
    /// Of S at each frequency point, against frequency, if a fit gave it.
    pub(crate) frequency_slopes: Option<Vec<Matrix>>,
}

/// Of S at each frequency point, against one parameter.
#[derive(Clone, Debug)]
pub(crate) struct Slopes {
    pub parameter: String,
    pub deviation: Option<f64>,
    pub slopes: Vec<Matrix>,
}

/// A summary leaves out group delays that would be more than so many numbers.
const MOST_DELAYS: usize = 1_000_000;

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

    /// The slope of [`Results::s`] against a parameter, for a unit of it as it is written. `None` unless
    /// [`Project::with_gradient`](crate::Project::with_gradient) named it.
    pub fn slope(
        &self,
        parameter: &str,
        point: usize,
        to: usize,
        from: usize,
    ) -> Option<Complex64> {
        self.gradient
            .iter()
            .find(|own| own.parameter == parameter)
            .map(|own| own.slopes[point][(to, from)])
    }

    /// The standard deviation of |S|, to first order, for the deviations of [`Project::with_spread`](crate::Project::with_spread). `None` without any.
    pub fn spread(&self, point: usize, to: usize, from: usize) -> Option<f64> {
        let phase = Complex64::cis(-self.s(point, to, from).arg());
        let terms = self.gradient.iter().filter_map(|own| {
            Some((own.deviation? * (phase * own.slopes[point][(to, from)]).re).abs())
        });
        terms.reduce(f64::hypot)
    }

    /// The group delay of [`Results::s`], in seconds. NaN where the frequency points are too far apart to tell.
    pub fn group_delay(&self, point: usize, to: usize, from: usize) -> f64 {
        group_delay(
            self.frequencies(),
            point,
            |row| self.s(row, to, from),
            self.frequency_slopes.as_ref().map(|own| own[point][(to, from)]),
        )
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
        let slopes = |own: &Slopes| {
            (
                own.parameter.clone(),
                self.table(|point, to, from| {
                    [own.slopes[point][(to, from)].re, own.slopes[point][(to, from)].im]
                }),
            )
        };
        let has_room = self.matrices.len() * self.ports().pow(2) <= MOST_DELAYS;
        crate::summary::json(&WithTables {
            summary: &self.summary,
            group_delay_s: has_room
                .then(|| self.table(|point, to, from| self.group_delay(point, to, from))),
            varied: self.gradient.iter().map(|own| &*own.parameter).collect(),
            gradient: (!self.gradient.is_empty())
                .then(|| self.gradient.iter().map(slopes).collect()),
            spread: self
                .spread(0, 0, 0)
                .map(|_| self.table(|point, to, from| self.spread(point, to, from))),
        })
    }

    fn table<T>(&self, entry: impl Fn(usize, usize, usize) -> T) -> Table<T> {
        let matrix = |point| {
            (0..self.ports())
                .map(|to| (0..self.ports()).map(|from| entry(point, to, from)).collect())
                .collect()
        };
        (0..self.matrices.len()).map(matrix).collect()
    }

    /// The text of the Touchstone file.
    pub fn touchstone(&self) -> String {
        self.touchstone_of(&self.matrices, &[])
    }

    /// `matrices` are between the `modes`, if there are any.
    pub(crate) fn touchstone_of(&self, matrices: &[Matrix], modes: &[Mode]) -> String {
        let names: Vec<_> = self.summary.ports.iter().map(|port| port.name.clone()).collect();
        let comments: Vec<_> =
            self.warnings().iter().map(|text| format!("warning: {text}")).collect();
        Touchstone {
            frequencies: self.frequencies(),
            matrices,
            references: &self.references,
            port_names: &names,
            notes: &comments,
        }
        .mixed(modes)
    }
}

fn of_feed(values: &Option<Vec<[f64; 2]>>, point: usize) -> Complex64 {
    let [re, im] = values.as_ref().map_or([f64::NAN; 2], |values| values[point]);
    Complex64::new(re, im)
}
