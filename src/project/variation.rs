//! The parameters that a gradient is taken against, each with the project a little to either side.

use super::parameters::Written;
use super::{Port, Project, Reference};
use crate::diagnostic::{Code, Diagnostic};
use crate::error::Error;
use crate::units::rounded;
use num_complex::Complex64;
use planarem_media::REFERENCE_OHMS;
use planarem_mom::Circuit;
use planarem_network::Part;
use std::sync::Arc;

/// The fraction of a parameter that shows how the drawing moves. Near 0 that is lost in rounding, and the first of these offsets that changes anything serves.
const PROBE: f64 = 1e-4;
const LEAST_PROBES: [f64; 3] = [1e-6, 1e-4, 1e-2];
/// The parts and the ports' impedances are differentiated across the least offset that changes one of their reflections by this much.
const NUDGE: f64 = 1e-6;
const LEAST_CHANGE: f64 = 1e-12;

#[derive(Clone, Debug)]
pub struct Variation {
    pub name: String,

    /// Each with its offset in the parameter. There are none if no field changes.
    pub probes: Vec<(f64, Circuit)>,
    /// If the parts or the ports' impedances change: the project at a tiny offset.
    pub nudged: Option<(f64, Arc<Project>)>,
    /// Its standard deviation in production.
    pub deviation: Option<f64>,
}

impl Project {
    /// Makes [`Project::solve`] give the slope of S against each of these parameters too, by the adjoint method.
    pub fn with_gradient(mut self, parameters: &[&str]) -> Result<Self, Error> {
        for name in parameters {
            if self.variations.iter().all(|own| own.name != *name) {
                self.variations.push(self.variation(name)?);
            }
        }
        Ok(self)
    }

    /// Makes [`Project::solve`] give the spread of S too. Each pair is a parameter and its standard deviation, such as
    /// `("w", "20 um")`. They vary independently.
    pub fn with_spread(mut self, deviations: &[(&str, &str)]) -> Result<Self, Error> {
        for &(name, text) in deviations {
            self = self.with_gradient(&[name])?;
            let refusal = |error: Diagnostic| {
                Error::new(
                    error.code,
                    format!("`{name}` cannot spread by {text}: {}", error.cause),
                    error.remedy,
                )
            };
            let scope = super::Scope::new(self.unit);
            let deviation = scope
                .evaluate(text)
                .and_then(|own| self.parameters[name].value_of(own, self.unit))
                .map_err(refusal)?;
            if deviation < 0.0 {
                return Err(refusal(Diagnostic::new(
                    Code::InvalidOption,
                    "it is negative",
                    "give its standard deviation",
                )));
            }
            self.variations
                .iter_mut()
                .filter(|own| own.name == name)
                .for_each(|own| own.deviation = Some(deviation));
        }
        Ok(self)
    }

    /// The same file with these values, as the parameters are written, over those that were set before.
    pub(crate) fn with_values(&self, values: &[(&str, f64)]) -> Result<Self, Error> {
        let texts = Vec::from_iter(
            values.iter().map(|&(name, value)| (name, self.parameters[name].text(value))),
        );
        let set = self
            .set
            .iter()
            .map(|own| (&*own.0, &*own.1))
            .chain(texts.iter().map(|own| (own.0, &*own.1)));
        Self::from_copy(
            &self.source.name,
            &self.path,
            &self.source.text,
            self.files.clone(),
            &Vec::from_iter(set),
        )
    }

    pub(crate) fn no_gradient(&self, name: &str, cause: &str, remedy: &str) -> Error {
        let Written { value, span, .. } = &self.parameters[name];
        let at = self.parameters[name].text(rounded(*value, 9));
        let cause = format!("there is no gradient against `{name}` at {at}: {cause}");
        Error::in_source(
            &self.source,
            Diagnostic::new(Code::NoGradient, cause, remedy).at(span.clone()),
        )
    }

    fn variation(&self, name: &str) -> Result<Variation, Error> {
        self.require_parameter(name)?;
        let written = &self.parameters[name];
        written
            .require_unit()
            .map_err(|error| self.no_gradient(name, &error.cause, &error.remedy))?;
        let (value, circuit) = (written.value, format!("{:?}", self.circuit()));

        let mut variation =
            Variation { name: name.into(), probes: Vec::new(), nudged: None, deviation: None };
        let probe = rounded(PROBE * value.abs(), 1);
        let steps = [probe]
            .into_iter()
            .filter(|&own| own > 1e-100)
            .chain(LEAST_PROBES.into_iter().filter(|&own| own > probe));
        for step in steps {
            let sides = self.sides(name, step)?;
            let mut changes = sides.iter().map(|(offset, own)| (offset, own.change_of_loads(self)));
            if let Some((offset, change)) = changes.find(|own| own.1 > LEAST_CHANGE) {
                let offset =
                    rounded(offset * (NUDGE / change).min(10.0_f64.max(LEAST_PROBES[2] / step)), 1);
                variation.nudged =
                    Some((offset, self.with_values(&[(name, value + offset)])?.into()));
            }
            variation.probes = sides.iter().map(|(offset, own)| (*offset, own.circuit())).collect();
            if variation.probes.iter().all(|own| format!("{:?}", own.1) == circuit) {
                variation.probes.clear();
            }
            if !variation.probes.is_empty() || variation.nudged.is_some() {
                break;
            }
        }
        Ok(variation)
    }

    /// The most by which a lumped part or a port's impedance differs from the `other` project's, as a reflection at an end of the band.
    fn change_of_loads(&self, other: &Self) -> f64 {
        let reflections = |own: &Self| {
            let of_port = |port: &Port| match port.reference {
                Reference::Ohms(ohms) => Complex64::from(ohms).ln(),
                Reference::Complex(ohms) => ohms.ln(),
                Reference::Line => Complex64::ZERO,
            };
            let series = own.connections.parts.iter().filter_map(|own| {
                if let Part::Series { elements, .. } = own.0 { Some(elements) } else { None }
            });
            let of_parts = series.flat_map(|own| {
                self.band().map(|hertz| 2.0 / (1.0 + REFERENCE_OHMS * own.admittance(hertz)))
            });
            Vec::from_iter(own.ports().iter().map(of_port).chain(of_parts))
        };
        std::iter::zip(reflections(self), reflections(other))
            .map(|(a, b)| (a - b).norm())
            .fold(0.0, f64::max)
    }

    /// A step up and a step down, each with its offset. One may be missing, as below a loss of 0.
    fn sides(&self, name: &str, step: f64) -> Result<Vec<(f64, Self)>, Error> {
        let side = |offset: f64| {
            self.with_values(&[(name, self.parameters[name].value + offset)])
                .map(|own| (offset, own))
        };

        let sides = match [side(step), side(-step)] {
            [Err(error), Err(_)] => {
                return Err(self.no_gradient(
                    name,
                    &format!("no value beside it is valid ({})", error.cause()),
                    "vary what can change smoothly",
                ));
            }
            sides => Vec::from_iter(sides.into_iter().flatten()),
        };
        let healings = |own: &Self| {
            own.warnings
                .iter()
                .filter(|own| (Code::GapClosed..=Code::CornerContact).contains(&own.code))
                .count()
        };
        let counts =
            |own: &Self| (healings(own), own.connections.places.len(), own.connections.parts.len());
        if sides.iter().any(|own| counts(&own.1) != counts(self)) {
            let error = planarem_mom::variation::other_drawing();
            return Err(self.no_gradient(name, &error.cause, &error.remedy));
        }
        Ok(sides)
    }
}
