//! Values that follow a project's variables.

use crate::diagnostic::{Code, Diagnostic};
use crate::project::{Scope, is_parameter_name};
use crate::propose::text::quoted;
use crate::units::{Unit, figures};
use planarem_import::sonnet::Value;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Add, Mul, Sub};

const FIGURES: usize = 11;

/// A number, plus multiples of some formulas.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Amount {
    /// With the variables as they are set.
    pub value: f64,
    constant: f64,
    terms: BTreeMap<String, f64>,
}

impl From<f64> for Amount {
    fn from(value: f64) -> Self {
        Self { value, constant: value, terms: BTreeMap::new() }
    }
}

impl Amount {
    fn formula(text: String, value: f64) -> Self {
        Self { value, constant: 0.0, terms: [(text, 1.0)].into() }
    }

    /// `value` is `text` at this amount, which stands for `{}` there.
    fn through(&self, text: &str, value: f64) -> Self {
        if self.terms.is_empty() {
            value.into()
        } else {
            Self::formula(text.replace("{}", &self.expression()), value)
        }
    }

    /// The nearest multiple of `step`.
    pub fn snapped(&self, step: f64) -> Self {
        let steps = self.clone() * step.recip() + 0.5.into();
        steps.through("floor({})", (steps.value + 1e-9).floor()) * step
    }

    pub fn recip(&self) -> Self {
        self.through("(1/({}))", self.value.recip())
    }

    pub fn times(&self, other: &Self) -> Self {
        match other.terms.is_empty() {
            true => self.clone() * other.value,
            false => other
                .through(&format!("(({})*({{}}))", self.expression()), self.value * other.value),
        }
    }

    pub fn is_constant(&self) -> bool {
        self.terms.is_empty()
    }

    fn expression(&self) -> String {
        let signed =
            |factor: f64, text: String| format!(" {} {text}", if factor < 0.0 { '-' } else { '+' });
        let term = |(formula, &factor): (&String, &f64)| {
            let size = figures(factor.abs(), FIGURES);
            signed(factor, if size == "1" { formula.clone() } else { format!("{size}*{formula}") })
        };
        let constant = (self.constant != 0.0 || self.terms.is_empty())
            .then(|| signed(self.constant, figures(self.constant.abs(), FIGURES)));
        let text = String::from_iter(constant.into_iter().chain(self.terms.iter().map(term)));
        format!("{}{}", if text.starts_with(" -") { "-" } else { "" }, &text[3..])
    }

    /// As a TOML string.
    pub fn in_unit(&self, unit: &str) -> String {
        let text = self.expression();
        quoted(&if self.is_constant() {
            format!("{text} {unit}")
        } else {
            format!("({text}) * 1 {unit}")
        })
    }

    /// As an impedance with this real part.
    pub fn with_reactance(&self, reactance: &Self) -> String {
        if *reactance == 0.0.into() {
            self.to_string()
        } else {
            quoted(&format!("{} + j*({})", self.expression(), reactance.expression()))
        }
    }
}

/// As a TOML value.
impl fmt::Display for Amount {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&if self.is_constant() {
            self.expression()
        } else {
            quoted(&self.expression())
        })
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        other
            .terms
            .into_iter()
            .for_each(|(formula, factor)| *self.terms.entry(formula).or_default() += factor);
        self.terms.retain(|_, factor| factor.abs() > 1e-13);
        let sum = |a: f64, b: f64| if (a + b).abs() < 1e-13 * a.abs() { 0.0 } else { a + b };
        Self {
            value: sum(self.value, other.value),
            constant: sum(self.constant, other.constant),
            terms: self.terms,
        }
    }
}

impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(other * -1.0)
    }
}

impl Mul<f64> for Amount {
    type Output = Self;

    fn mul(mut self, factor: f64) -> Self {
        self.terms.values_mut().for_each(|own| *own *= factor);
        self.terms.retain(|_, own| *own != 0.0);
        Self { value: factor * self.value, constant: factor * self.constant, terms: self.terms }
    }
}

pub struct Variables {
    scope: Scope,
    /// The lines of `[parameters]`.
    pub lines: Vec<String>,
    /// Those whose name or equation a project file cannot hold.
    pub unusable: Vec<String>,
}

impl Variables {
    pub fn new(all: &[(String, Value)], unit: Unit) -> Self {
        let mut own = Self { scope: Scope::new(unit), lines: Vec::new(), unusable: Vec::new() };
        let mut waiting = Vec::from_iter(all);
        // An equation may use a variable that comes later.
        loop {
            let before = waiting.len();
            waiting.retain(|(name, value)| !own.define(name, value));
            if waiting.len() == before {
                return Self {
                    unusable: waiting.into_iter().map(|own| own.0.clone()).collect(),
                    ..own
                };
            }
        }
    }

    fn define(&mut self, name: &str, value: &Value) -> bool {
        let is_free = is_parameter_name(name) && !self.scope.parameters.contains_key(name);
        let Some(amount) = self.amount(value).ok().filter(|_| is_free) else { return false };
        self.scope.define(name, amount.value);
        self.lines.push(format!(
            "{} = {amount}\n",
            if name.is_ascii() { name.into() } else { quoted(name) }
        ));
        true
    }

    pub fn amount(&self, value: &Value) -> Result<Amount, Diagnostic> {
        let text = match value {
            &Value::Number(own) => return Ok(own.into()),
            Value::Equation(text) => text,
        };
        let value = self.scope.evaluate(text).map_err(|error| {
            let cause = match self.unusable.iter().find(|own| error.cause.contains(&format!("`{own}`"))) {
Some(name) => format!("the variable {name:?} cannot be carried over: its equation needs the frequency, or a function that planarem lacks"),
None => format!("the equation {text:?} cannot be carried over: {}", error.cause),
};
            Diagnostic::new(Code::InvalidImport, cause, "put a number in its place in Sonnet")
        })?;
        Ok(Amount::formula(
            if is_parameter_name(text) { text.clone() } else { format!("({text})") },
            value.value,
        ))
    }
}
