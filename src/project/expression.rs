//! Arithmetic with dimensions.
//!
//! ```text
//! sum     = product { ("+" | "-") product }
//! product = signed { ("*" | "/") signed }
//! signed  = ("+" | "-") signed | atom [ "^" signed ]
//! atom    = number [ unit ] | name | function "(" sum ")" | "(" sum ")"
//! ```

use super::limits::EXPRESSION_DEPTH;
use crate::diagnostic::{Code, Diagnostic, suggest};
use crate::units::{Dimension, UNITS, Unit};
use num_complex::Complex64;
use std::cell::Cell;
use std::collections::BTreeMap;

const FUNCTIONS: [&str; 4] = ["sqrt", "sin", "cos", "floor"];
const COMPLEX_FORM: &str = "write it like \"15 - 150j\"";
/// `floor` forgives this much rounding noise, so that 0.3 / 0.1 holds 3 whole steps.
const FLOOR_NOISE: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantity {
    /// The value in SI units, unless it is a bare number.
    pub value: f64,
    pub dimension: Dimension,
}

impl Quantity {
    pub fn bare(value: f64) -> Self {
        Self { value, dimension: Dimension::BARE }
    }
}

pub struct Parameter {
    pub quantity: Quantity,
    pub used: Cell<bool>,
}

/// What gives an expression its meaning.
pub struct Scope {
    /// The unit of a bare length.
    pub unit: Unit,
    pub parameters: BTreeMap<String, Parameter>,
}

impl Scope {
    pub fn new(unit: Unit) -> Self {
        Self { unit, parameters: BTreeMap::new() }
    }

    pub fn define(&mut self, name: &str, value: f64) {
        self.parameters.insert(
            name.into(),
            Parameter { quantity: Quantity::bare(value), used: Cell::new(false) },
        );
    }

    pub fn evaluate(&self, text: &str) -> Result<Quantity, Diagnostic> {
        self.value_of(&tokens(text, None)?)
    }

    /// The ohms of an expression that is linear in j, such as "15 - 150j" or "r + j*x".
    pub fn impedance(&self, text: &str) -> Result<Complex64, Diagnostic> {
        let with = |j: f64| {
            let ohms = self.value_of(&tokens(text, Some(j))?)?;
            let cause = || format!("this is {}, and no impedance", ohms.dimension.name());
            self.convert(ohms, Dimension::RESISTANCE).ok_or_else(|| invalid(cause(), COMPLEX_FORM))
        };
        let [real, once, twice] = [with(0.0)?, with(1.0)?, with(2.0)?];
        match (twice - 2.0 * once + real).abs() <= 1e-9 * (real.abs() + once.abs()) {
            true => Ok(Complex64::new(real, once - real)),
            false => Err(invalid("j may stand only once in each term", COMPLEX_FORM)),
        }
    }

    fn value_of(&self, tokens: &[Token]) -> Result<Quantity, Diagnostic> {
        let mut parser = Parser { rest: tokens, depth: 0, scope: self };
        let quantity = parser.sum()?;
        parser.rest.first().map_or(Ok(quantity), |&token| Err(out_of_place(token)))
    }

    /// The SI value of `quantity`, if it is of `dimension` or a bare number that can stand for it.
    pub fn convert(&self, quantity: Quantity, dimension: Dimension) -> Option<f64> {
        match (quantity.dimension, dimension) {
            (has, wanted) if has == wanted => Some(quantity.value),
            (Dimension::BARE, Dimension::LENGTH) => Some(quantity.value * self.unit.size),
            (Dimension::BARE, Dimension::RESISTANCE) => Some(quantity.value),
            _ => None,
        }
    }
}

pub fn is_parameter_name(name: &str) -> bool {
    is_identifier(name) && !is_reserved(name)
}

pub fn is_reserved(name: &str) -> bool {
    name == "pi" || FUNCTIONS.contains(&name)
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(starts_name) && name.chars().all(continues_name)
}

/// The names in an expression, other than units.
pub fn names(text: &str) -> Result<Vec<&str>, Diagnostic> {
    let name = |token| if let Token::Name(name) = token { Some(name) } else { None };
    Ok(tokens(text, None)?.into_iter().filter_map(name).collect())
}

fn starts_name(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

fn continues_name(c: char) -> bool {
    starts_name(c) || c.is_ascii_digit()
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Number(Quantity),
    Name(&'a str),
    Sign(char),
}

/// `j` is the real number that stands for the imaginary unit, where that is allowed.
fn tokens(text: &str, j: Option<f64>) -> Result<Vec<Token<'_>>, Diagnostic> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let starts_number = |c: char| c.is_ascii_digit() || c == '.';
        let (token, after) = if starts_number(first) {
            number(rest, j)?
        } else if let Some((j, after)) = j.zip(rest.strip_prefix('j'))
            && !after.starts_with(starts_name)
        {
            let is_factor = after.trim_start().starts_with(starts_number);
            tokens.push(Token::Number(Quantity::bare(j)));
            tokens.extend(is_factor.then_some(Token::Sign('*')));
            rest = after.trim_start();
            continue;
        } else if starts_name(first) {
            let (name, after) = split_while(rest, continues_name);
            (Token::Name(name), after)
        } else if "+-*/^()".contains(first) {
            (Token::Sign(first), &rest[1..])
        } else {
            let remedy = match first {
                ',' => "write decimals with a point, and no separator between thousands",
                _ => "an expression holds numbers, units, names and + - * / ^ ( )",
            };
            return Err(invalid(format!("{first:?} cannot stand in an expression"), remedy));
        };
        tokens.push(token);
        rest = after.trim_start();
    }
    Ok(tokens)
}

fn split_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()))
}

/// The number that `text` starts with, and its unit if one follows.
fn number(text: &str, j: Option<f64>) -> Result<(Token<'_>, &str), Diagnostic> {
    let (_, mut after) = split_while(text, |c| c.is_ascii_digit() || c == '.');
    if let Some(exponent) = after.strip_prefix(['e', 'E']) {
        let unsigned = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        if let (digits, rest) = split_while(unsigned, |c| c.is_ascii_digit())
            && !digits.is_empty()
        {
            after = rest;
        }
    }
    let digits = &text[..text.len() - after.len()];
    let mut value: f64 = digits.parse().map_err(|_| {
        invalid(format!("`{digits}` is not a number"), "write it like 2.46 or 1e-3")
    })?;
    if let (Some(j), ("j", rest)) = (j, split_while(after.trim_start(), continues_name)) {
        (value, after) = (value * j, rest);
    }
    if !after.trim_start().starts_with(starts_name) {
        return Ok((Token::Number(Quantity::bare(value)), after));
    }
    let (name, after) = split_while(after.trim_start(), continues_name);
    let unit = Unit::named(name).ok_or_else(|| {
        let nearest = suggest(name, UNITS.map(|unit| unit.name));
        let remedy = format!("{nearest} To multiply, write `{digits} * {name}`");
        invalid(format!("unknown unit `{name}`"), remedy)
    })?;
    Ok((Token::Number(Quantity { value: value * unit.size, dimension: unit.dimension }), after))
}

fn invalid(cause: impl Into<String>, remedy: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::InvalidExpression, cause, remedy)
}

fn out_of_place(token: Token) -> Diagnostic {
    let missing = |place: &str| {
        invalid(format!("an operator is missing before {place}"), "add one of + - * / ^")
    };
    match token {
        Token::Name(name) if Unit::named(name).is_some() => invalid(
            format!("the unit `{name}` does not follow a number"),
            format!("write `* 1 {name}`"),
        ),
        Token::Name(name) => missing(&format!("`{name}`")),
        Token::Number(_) => missing("a number"),
        Token::Sign(sign) => invalid(
            format!("`{sign}` is out of place in this expression"),
            "check its brackets and operators; a power is written a^b",
        ),
    }
}

struct Parser<'a> {
    rest: &'a [Token<'a>],
    depth: usize,
    scope: &'a Scope,
}

impl Parser<'_> {
    fn take(&mut self, signs: &str) -> Option<char> {
        match self.rest {
            [Token::Sign(sign), rest @ ..] if signs.contains(*sign) => {
                self.rest = rest;
                Some(*sign)
            }
            _ => None,
        }
    }

    fn sum(&mut self) -> Result<Quantity, Diagnostic> {
        let mut total = self.product()?;
        while let Some(sign) = self.take("+-") {
            let term = self.product()?;
            let dimension =
                if total.dimension == Dimension::BARE { term.dimension } else { total.dimension };
            let [Some(a), Some(b)] = [total, term].map(|q| self.scope.convert(q, dimension)) else {
                let [a, b] = [total, term].map(|quantity| quantity.dimension.name());
                let remedy = "give both terms units of one kind";
                return Err(invalid(format!("cannot add {a} and {b}"), remedy));
            };
            total = finite(if sign == '+' { a + b } else { a - b }, dimension)?;
        }
        Ok(total)
    }

    fn product(&mut self) -> Result<Quantity, Diagnostic> {
        let mut total = self.signed()?;
        while let Some(sign) = self.take("*/") {
            let Quantity { value, dimension } = self.signed()?;
            total = match sign {
                '*' => finite(total.value * value, total.dimension.times(dimension, 1.0))?,
                _ => finite(total.value / value, total.dimension.times(dimension, -1.0))?,
            };
        }
        Ok(total)
    }

    fn signed(&mut self) -> Result<Quantity, Diagnostic> {
        self.depth += 1;
        if self.depth > EXPRESSION_DEPTH {
            let cause = format!("the expression nests deeper than the limit of {EXPRESSION_DEPTH}");
            return Err(invalid(cause, "move parts of it into [parameters]"));
        }
        let result = if let Some(sign) = self.take("+-") {
            let operand = self.signed()?;
            Quantity { value: if sign == '-' { -operand.value } else { operand.value }, ..operand }
        } else {
            let base = self.atom()?;
            match self.take("^") {
                Some(_) => power(base, plain(self.signed()?, "an exponent")?)?,
                None => base,
            }
        };
        self.depth -= 1;
        Ok(result)
    }

    fn atom(&mut self) -> Result<Quantity, Diagnostic> {
        let Some((&token, rest)) = self.rest.split_first() else {
            return Err(invalid("the expression ends too early", "a number or name is missing"));
        };
        self.rest = rest;
        match token {
            Token::Number(Quantity { value, dimension }) => finite(value, dimension),
            Token::Sign('(') => self.bracketed(),
            Token::Sign(_) => Err(out_of_place(token)),
            Token::Name(name) if self.take("(").is_some() => self.call(name),
            Token::Name("pi") => Ok(Quantity::bare(std::f64::consts::PI)),
            Token::Name(name) => self.parameter(name),
        }
    }

    fn bracketed(&mut self) -> Result<Quantity, Diagnostic> {
        let inner = self.sum()?;
        match (self.take(")"), self.rest.first()) {
            (Some(_), _) => Ok(inner),
            (None, Some(&token)) => Err(out_of_place(token)),
            (None, None) => Err(invalid("a bracket is not closed", "add `)`")),
        }
    }

    fn call(&mut self, name: &str) -> Result<Quantity, Diagnostic> {
        match name {
            "sqrt" => power(self.bracketed()?, 0.5),
            "sin" => Ok(Quantity::bare(plain(self.bracketed()?, "an angle")?.sin())),
            "cos" => Ok(Quantity::bare(plain(self.bracketed()?, "an angle")?.cos())),
            "floor" => {
                let value = plain(self.bracketed()?, "what `floor` rounds")?;
                Ok(Quantity::bare((value + FLOOR_NOISE).floor()))
            }
            _ => Err(invalid(format!("unknown function `{name}`"), suggest(name, FUNCTIONS))),
        }
    }

    fn parameter(&self, name: &str) -> Result<Quantity, Diagnostic> {
        let parameters = &self.scope.parameters;
        let Some(parameter) = parameters.get(name) else {
            return Err(unknown_parameter(name, parameters.keys().map(String::as_str).collect()));
        };
        parameter.used.set(true);
        Ok(parameter.quantity)
    }
}

pub fn unknown_parameter(name: &str, known: Vec<&str>) -> Diagnostic {
    let remedy = match known.is_empty() {
        true => "define it in [parameters]".into(),
        false => suggest(name, known),
    };
    Diagnostic::new(Code::UnknownParameter, format!("unknown parameter `{name}`"), remedy)
}

fn plain(quantity: Quantity, role: &str) -> Result<f64, Diagnostic> {
    if quantity.dimension == Dimension::BARE {
        return Ok(quantity.value);
    }
    let cause = format!("{role} must be a plain number, not {}", quantity.dimension.name());
    Err(invalid(cause, "remove its unit"))
}

fn power(base: Quantity, exponent: f64) -> Result<Quantity, Diagnostic> {
    finite(base.value.powf(exponent), Dimension::BARE.times(base.dimension, exponent))
}

fn finite(value: f64, dimension: Dimension) -> Result<Quantity, Diagnostic> {
    if value.is_finite() {
        return Ok(Quantity { value, dimension });
    }
    let remedy = "look for a division by zero, the root of a negative number or an overflow";
    Err(invalid("the expression has no finite value", remedy))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn evaluate(text: &str) -> Result<Quantity, Diagnostic> {
        let mut scope = Scope::new(Unit::named("mm").unwrap());
        let w = Parameter { quantity: Quantity::bare(3.0), used: Cell::new(false) };
        scope.parameters.insert("w".into(), w);
        scope.evaluate(text)
    }

    #[test]
    fn values_and_dimensions() {
        let cases = [
            ("1 + 2*3 - 4/8", 6.5, Dimension::BARE),
            ("8 - 2 - 1 + 8/2/2", 7.0, Dimension::BARE),
            ("-2^2 + 2^3^2 + 2^-1", 508.5, Dimension::BARE),
            ("cos(pi) + sin(pi/2)*sqrt(w*12)", 5.0, Dimension::BARE),
            ("floor(7/2) + floor(0.3/0.1) + floor(-0.5)", 5.0, Dimension::BARE),
            ("w/2 + 10 mil", 1.754e-3, Dimension::LENGTH),
            ("1in - 1.4E+1", 11.4e-3, Dimension::LENGTH),
            ("1 µm + 1 μm + .5um", 2.5e-6, Dimension::LENGTH),
            ("sqrt(3 mm * 3 mm + (4 mm)^2)", 5e-3, Dimension::LENGTH),
            ("1 cm / 1 mm", 10.0, Dimension::BARE),
            ("2 ghz + 400\u{a0}MHZ", 2.4e9, Dimension::FREQUENCY),
            ("1 / sqrt(1 nH * 10 pF)", 1e10, Dimension::FREQUENCY),
            ("sqrt(10 nH / 4 pF)", 50.0, Dimension::RESISTANCE),
        ];
        for (text, value, dimension) in cases {
            let result = evaluate(text).unwrap();
            assert!((result.value / value - 1.0).abs() < 1e-14, "{text} = {}", result.value);
            assert_eq!(result.dimension, dimension, "{text}");
        }
    }

    #[test]
    fn faults_are_named() {
        let deep = "(".repeat(100_000);
        let cases = [
            ("1 GHz + 1", "cannot add a frequency and a plain number"),
            ("1 mm + 1 GHz", "cannot add a length and a frequency"),
            ("1/(1/0)", "no finite value"),
            ("sqrt(-1)", "no finite value"),
            ("1e999", "no finite value"),
            ("2w", "unknown unit `w`"),
            ("w mm", "does not follow a number"),
            ("2,4 GHz", "',' cannot stand"),
            ("1 000", "operator is missing"),
            ("sin(1 mm)", "must be a plain number"),
            ("tan(1)", "unknown function"),
            ("(1 + 2", "not closed"),
            ("", "ends too early"),
            (&deep, "limit of 64"),
        ];
        for (text, cause) in cases {
            let error = evaluate(text).unwrap_err();
            assert!(error.cause.contains(cause), "{text}: {}", error.cause);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_gives_a_finite_value_or_an_error(text in "([-+*/^() .ew0-9µ²]|mm|sqrt|GHz){0,12}") {
            prop_assert!(evaluate(&text).map_or(true, |quantity| quantity.value.is_finite()));
        }
    }
}
