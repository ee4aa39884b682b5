//! The JSON of `--summary`. Its keys are kept for ever; docs/command-line.md explains them.

use crate::diagnostic::Warnings;

use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Summary {
    pub version: &'static str,
    pub unknowns: usize,
    pub solves: usize,
    pub resumed: usize,
    pub accuracy: &'static str,
    pub sampling: &'static str,
    pub threads: usize,
    pub device: &'static str,
    pub device_name: String,
    pub device_reason: String,
    pub solver: &'static str,
    pub solver_reason: String,
    pub precision: &'static str,
    /// The axes that the mirrors in use reverse.
    pub symmetry: Vec<&'static str>,
    pub zero_share: Option<f64>,
    pub most_iterations: Option<usize>,
    pub largest_residual: f64,
    pub seconds: BTreeMap<&'static str, f64>,
    #[serde(flatten)]
    pub warnings: Warnings,
    pub simplified: Vec<Simplified>,
    pub resonances: Vec<ResonanceEntry>,
    pub error_estimate: Option<ErrorEstimate>,
    pub frequencies_hz: Vec<f64>,
    pub waves: &'static str,
    pub ports: Vec<PortEntry>,
    /// The command adds an entry for each frequency at which it took the fields.
    pub fields: Vec<serde_json::Value>,
    /// Of the mesh that a tolerance has led to.
    #[serde(skip)]
    pub refined: Option<planarem_mom::Accuracy>,
}

/// By frequency point, port out and port in.
pub(crate) type Table<T> = Vec<Vec<Vec<T>>>;

#[derive(Serialize)]
pub(crate) struct WithTables<'a> {
    #[serde(flatten)]
    pub summary: &'a Summary,
    pub group_delay_s: Option<Table<f64>>,
    /// The keys of `gradient`, in the order of asking.
    pub varied: Vec<&'a str>,
    pub gradient: Option<BTreeMap<String, Table<[f64; 2]>>>,
    pub spread: Option<Table<Option<f64>>>,
}

/// Something that was merged, thinned or left out to save unknowns.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Simplified {
    pub what: &'static str,
    pub count: usize,
    pub layer: String,
}

/// A pole of the circuit near the frequency axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Resonance {
    /// The frequency, in hertz.
    #[serde(rename = "frequency_hz")]
    pub frequency: f64,
    /// The quality factor with every port ended in its impedance, or in 50 ohms if that is
    /// complex or its line's own. Its inverse is the sum of the inverses of the next two.
    pub loaded_q: f64,
    /// Of the power that leaves through the ports. `None` if that is too little to tell.
    pub coupling_q: Option<f64>,
    /// Of the power that is absorbed or radiated. `None` if that is too little to tell.
    pub internal_q: Option<f64>,
    /// How far `frequency` is likely to be from converged, in hertz. Only an error estimate gives
    /// it, and only for the sharpest resonances.
    #[serde(rename = "estimated_error_hz")]
    pub estimated_error: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ResonanceEntry {
    #[serde(flatten)]
    pub resonance: Resonance,
    pub participation: Option<Participation>,
}

impl ResonanceEntry {
    pub(crate) fn of(pole: &planarem_network::Resonance) -> Self {
        let planarem_network::Resonance { frequency, loaded_q, coupling_q, internal_q } = *pole;
        let resonance =
            Resonance { frequency, loaded_q, coupling_q, internal_q, estimated_error: None };
        Self { resonance, participation: None }
    }
}

/// Each Q is what one loss alone would allow, or `None` without that loss.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Participation {
    /// From the top.
    pub dielectrics: Vec<DielectricShare>,
    pub metal_q: Option<f64>,
    pub parts_q: Option<f64>,
    pub radiation_q: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct DielectricShare {
    pub name: String,
    /// Of the electric energy.
    pub share: f64,
    pub q: Option<f64>,
}

/// How far S is likely to be from converged, from a finer mesh at a few frequencies.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ErrorEstimate {
    /// The largest error of any entry of S, as the magnitude of a complex difference. With a
    /// [tolerance](crate::Options::tolerance), it is the least one that the result meets.
    pub delta_s: f64,
    /// Where that error is, in hertz.
    #[serde(rename = "worst_frequency_hz")]
    pub worst_frequency: f64,
    /// The size of the finer mesh's linear system, or of the largest one that was tried.
    pub finer_unknowns: usize,
    /// Where the two meshes were compared, in hertz.
    #[serde(rename = "frequencies_hz")]
    pub frequencies: Vec<f64>,
    /// The codes of the warnings, and the simplifications, whose errors the estimate does not hold.
    pub not_covered: Vec<&'static str>,
}

/// Complex values are `[real, imaginary]`, one for each frequency point. Only a line port has them.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct PortEntry {
    pub name: Option<String>,
    pub z0_ohm: Option<Vec<[f64; 2]>>,
    pub effective_permittivity: Option<Vec<[f64; 2]>>,
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("every key is text") + "\n"
}
