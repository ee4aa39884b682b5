//! The parameters that a gradient is taken against, each with the project a little to either side.

use super::Project;
use super::parameters::Written;
use crate::diagnostic::{Code, Diagnostic};
use crate::error::Error;
use crate::units::rounded;
use planarem_mom::Circuit;
use std::sync::Arc;

/// As fractions of a parameter: the step that shows how the drawing moves, and that for the parts and the ports' impedances.
const PROBE: f64 = 1e-4;
const NUDGE: f64 = 1e-7;
/// The probes of a parameter that is 0. The first that changes anything serves.
const PROBES_OF_ZERO: [f64; 3] = [1e-6, 1e-4, 1e-2];

#[derive(Clone, Debug)]
pub struct Variation {
    pub name: String,
    /// As it is written.
    pub value: f64,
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
        let loads = |own: &Self| format!("{:?}", (own.ports(), &own.connections.parts));
        let mut variation = Variation {
            name: name.into(),
            value,
            probes: Vec::new(),
            nudged: None,
            deviation: None,
        };
        for step in
            if value == 0.0 { PROBES_OF_ZERO.into() } else { vec![rounded(PROBE * value.abs(), 1)] }
        {
            let sides = self.sides(name, step)?;
            if let Some((offset, _)) = sides.iter().find(|own| loads(&own.1) != loads(self)) {
                let offset = offset * NUDGE / PROBE;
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
