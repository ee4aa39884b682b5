//! What needs S from 0 Hz up: a circuit model, and the echo of a step.

use crate::diagnostic::{Code, Diagnostic};
use crate::error::Error;
use crate::options::Options;
use crate::project::{Project, Reference, span_of};
use crate::results::Results;
use crate::units::{figures, hertz, rounded};
use planarem_media::REFERENCE_OHMS;
use planarem_network::touchstone::References;
use planarem_network::{
    Mode, OpenRange, Part, Reflectometer, largest_singular_value, mixed_mode, sort_distinct,
};
use planarem_spice::MOST_PORTS;

/// A part with more gain than this is active, and not only noisy.
const MOST_GAIN: f64 = 1.02;
/// A model that misses S by more gets a warning.
const MOST_MISFIT: f64 = 0.005;
/// Loss changes with the logarithm of frequency, so a model is also held to so many rows in each of so many decades.
const LOW_ROWS: [i32; 2] = [8, 5];
/// A sweep from 0 Hz with fewer rows shows too little of an echo.
const FEWEST_ECHO_ROWS: usize = 50;

/// A stable, passive subcircuit of standard SPICE elements.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Spice {
    /// The netlist: `.subckt NAME p1 ... pN ref`.
    pub text: String,
    /// Its largest difference from the solved S at 50 ohms, from 0 Hz to the top of the sweep.
    pub delta_s: f64,
    /// The number of its poles.
    pub order: usize,
    /// Reasons to doubt it.
    pub diagnostics: Vec<Diagnostic>,
}

/// What a time-domain reflectometer shows, with the other ports ended in their references.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Tdr {
    /// Of the step, from 10 to 90 %, in seconds.
    #[serde(rename = "rise_s")]
    pub rise: f64,
    /// Times of the round trip.
    pub seconds: Vec<f64>,
    /// Each port's, and then each pair's differential one.
    pub traces: Vec<Trace>,
    /// Reasons to doubt them.
    pub diagnostics: Vec<Diagnostic>,
}

/// The echo at one port or pair, at each time.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Trace {
    /// Such as "port 1" or "pair 1+2".
    pub name: String,
    /// The impedance along the line, without the echoes between its steps. NaN behind an open or a short.
    pub ohms: Vec<f64>,
    /// The echo of a unit step.
    pub reflection: Vec<f64>,
}

impl Project {
    /// Solves from 0 Hz to the top of the sweep, and fits a subcircuit of this `name`.
    pub fn spice(&self, name: &str, options: &Options) -> Result<Spice, Error> {
        self.require_model()?;
        self.down_to_dc()?.solve(options)?.spice(name)
    }

    /// Solves from 0 Hz to the top of the sweep, and gives the echo of a step at each port and each of the project's pairs.
    pub fn tdr(&self, options: &Options) -> Result<Tdr, Error> {
        Ok(self.down_to_dc()?.solve(options)?.tdr(&self.pairs).expect("it starts at 0 Hz"))
    }

    /// Refuses a project that can have no SPICE model.
    pub(crate) fn require_model(&self) -> Result<(), Error> {
        if self.ports().len() > MOST_PORTS {
            let cause = format!(
                "the project has {} ports, and the limit of a SPICE model is {MOST_PORTS}",
                self.ports().len()
            );
            return Err(Error::new(Code::TooLarge, cause, "use the Touchstone file"));
        }
        self.require_passive()
    }

    pub(crate) fn require_passive(&self) -> Result<(), Error> {
        for (number, (part, file)) in (1..).zip(&self.connections.parts) {
            let (Part::Table { ports, table }, Some(file)) = (part, file) else { continue };
            let gains = table.matrices.iter().map(largest_singular_value).zip(&table.frequencies);
            if let Some((gain, &at)) =
                gains.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|own| own.0 > MOST_GAIN)
            {
                let name = self.connections.part_names[number - 1]
                    .as_ref()
                    .map_or(String::new(), |own| format!("{own:?}, "));
                let cause = format!(
                    "part {number} ({name}{file}) is active, with {} dB of gain at {}, so the project has no passive model",
                    figures(20.0 * gain.log10(), 3),
                    hertz(at)
                );
                let remedy = "make its pins ports, and connect its own model to them in SPICE";
                return Err(Error::in_source(
                    &self.source,
                    Diagnostic::new(Code::ActivePart, cause, remedy)
                        .at(self.connections.spans[ports[0]].clone()),
                ));
            }
        }
        Ok(())
    }

    /// With rows from 0 Hz beside its own, and every port at 50 ohms.
    pub(crate) fn down_to_dc(&self) -> Result<Self, Error> {
        let ([low, top], mut wide) = (self.band(), self.clone());
        if top == 0.0 {
            return Err(Error::new(
                Code::FrequencyOutOfRange,
                "a sweep of 0 Hz alone has no model and no echo",
                "give it a `stop`",
            ));
        }
        for (part, file) in &self.connections.parts {
            if let (Part::Table { table, .. }, Some(file)) = (part, file)
                && !table.covers([0.0, top])
            {
                let cause =
                    format!("a model or an echo needs S from 0 Hz, but {}", span_of(file, table));
                return Err(Error::new(
                    Code::FrequencyOutOfRange,
                    cause,
                    "use a file with a row at 0 Hz, or give the part its R, L and C, or make its pins ports",
                ));
            }
        }
        let [each, decades] = LOW_ROWS;
        let low_rows = (each..=each * decades)
            .map(|step| rounded(top * 0.1_f64.powf(f64::from(step) / f64::from(each)), 3));
        let own_rows = self.rows.open_range.iter().flat_map(|_| {
            (0..100).map(|step| rounded(low + (top - low) * f64::from(step) / 100.0, 9))
        });
        wide.rows.listed.extend(low_rows.filter(|&own| own >= 1.0).chain(own_rows));
        sort_distinct(&mut wide.rows.listed);
        wide.rows.open_range = Some(OpenRange { start: 0.0, stop: top, logarithmic: false });
        wide.connections
            .ports
            .iter_mut()
            .for_each(|own| own.reference = Reference::Ohms(REFERENCE_OHMS));
        (wide.band, wide.variations) = ([0.0, top], Vec::new());
        Ok(wide)
    }
}

impl Results {
    /// Of a project that is solved [`Project::down_to_dc`].
    pub(crate) fn spice(&self, name: &str) -> Result<Spice, Error> {
        let failure = || {
            Error::new(
                Code::SolverFailed,
                "no passive model fits the solved S",
                "end the sweep lower",
            )
        };
        let model =
            planarem_spice::Model::fit(self.frequencies(), &self.matrices).ok_or_else(failure)?;
        let ((delta_s, at), mut diagnostics) = (model.misfit(), self.diagnostics().to_vec());
        if delta_s > MOST_MISFIT {
            let cause =
                format!("the SPICE model misses S by {} near {}", figures(delta_s, 2), hertz(at));
            diagnostics.push(Diagnostic::new(
                Code::InexactModel,
                cause,
                "end the sweep lower, or use the Touchstone file",
            ));
        }
        let names = Vec::from_iter(self.summary.ports.iter().map(|own| own.name.clone()));
        let notes = Vec::from_iter(diagnostics.iter().map(|own| format!("warning: {own}")));
        Ok(Spice {
            text: model.subcircuit(name, &names, &notes),
            delta_s,
            order: model.order(),
            diagnostics,
        })
    }

    /// `None` unless there are many rows from 0 Hz, at fixed references.
    pub(crate) fn tdr(&self, pairs: &[[usize; 2]]) -> Option<Tdr> {
        let (References::Fixed(references), rows @ [0.0, ..]) =
            (&self.references, self.frequencies())
        else {
            return None;
        };
        let meter = (rows.len() >= FEWEST_ECHO_ROWS).then_some(Reflectometer(rows))?;
        let of_ports = (0..self.ports())
            .map(|own| (Mode::Single(own), format!("port {}", own + 1), references[own]));
        let of_pairs = pairs.iter().map(|&[a, b]| {
            (Mode::Differential([a, b]), format!("pair {}+{}", a + 1, b + 1), 2.0 * references[a])
        });
        let echo = |mode| {
            meter
                .echo(&Vec::from_iter(self.matrices.iter().map(|s| mixed_mode(s, &[mode])[(0, 0)])))
        };
        let echoes = Vec::from_iter(
            of_ports.chain(of_pairs).map(|(mode, name, ohms)| (echo(mode), name, ohms)),
        );
        let length = echoes.iter().map(|own| Reflectometer::length(&own.0)).max()?;
        let trace = |(mut reflection, name, ohms): (Vec<f64>, String, f64)| {
            reflection.truncate(length);
            Trace {
                name,
                ohms: Reflectometer::impedances(&reflection).iter().map(|own| own * ohms).collect(),
                reflection,
            }
        };
        Some(Tdr {
            diagnostics: self.diagnostics().into(),
            rise: meter.rise(),
            seconds: (0..length).map(|tick| meter.seconds(tick)).collect(),
            traces: echoes.into_iter().map(trace).collect(),
        })
    }
}
