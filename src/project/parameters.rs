//! `[parameters]`: named values, defined in any order, which the caller may set.

use super::expression::{self, Parameter, Quantity, Scope, unknown_parameter};
use super::field::{Field, Read, Table};
use super::limits;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::units::{Dimension, UNITS, Unit, figures, rounded};
use std::cell::Cell;
use std::collections::BTreeMap;

/// A parameter as the file or the caller writes it.
#[derive(Clone, Debug)]
pub struct Written {
    /// In its `unit`.
    pub value: f64,
    /// `None` for a plain number, and for a dimension that has none.
    unit: Option<Unit>,
    dimension: Dimension,
    /// Of its value in the file.
    pub span: Span,
}

impl Written {
    /// The expression for another value.
    pub fn text(&self, value: f64) -> String {
        figures(value, 15) + &self.unit.map_or(String::new(), |own| format!(" {}", own.name))
    }

    /// The same in TOML.
    pub fn toml(&self, value: f64) -> String {
        if self.unit.is_some() { format!("{:?}", self.text(value)) } else { self.text(value) }
    }

    pub fn require_unit(&self) -> Read<()> {
        let error = || {
            Diagnostic::new(
                Code::InvalidExpression,
                format!("it is {}, which has no unit of its own", self.dimension.name()),
                "make it a plain number",
            )
        };
        if self.unit.is_some() || self.dimension == Dimension::BARE { Ok(()) } else { Err(error()) }
    }

    /// Another quantity as this one is written. `length` is the project's unit.
    pub fn value_of(&self, Quantity { value, dimension }: Quantity, length: Unit) -> Read<f64> {
        let refusal = |cause: String| {
            Err(Diagnostic::new(
                Code::InvalidExpression,
                cause,
                format!("write it like {}", self.toml(self.value)),
            ))
        };
        match (self.unit, dimension) {
            (Some(own), Dimension::BARE) if own.dimension == Dimension::LENGTH && own != length => {
                refusal(format!("a bare length could be in {} or in {}", own.name, length.name))
            }
            (_, Dimension::BARE) | (None, Dimension::RESISTANCE) => Ok(value),
            (None, Dimension::LENGTH) => Ok(rounded(value / length.size, 15)),
            (Some(own), _) if own.dimension == dimension => Ok(rounded(value / own.size, 15)),
            _ => refusal(format!(
                "this is {}, and the parameter {}",
                dimension.name(),
                self.dimension.name()
            )),
        }
    }
}

/// Each has the first unit of its kind that its expression names, or that of a parameter in it.
pub fn written(root: Table, overrides: &[(&str, &str)]) -> Read<BTreeMap<String, Written>> {
    let (scope, fields) = (&root.whole.context.scope, fields(root)?);
    let texts = fields
        .iter()
        .filter_map(|(_, own)| Some((own.key, own.as_text()?)))
        .chain(overrides.iter().copied());
    let texts: BTreeMap<_, _> = texts.collect();
    let of_field = |(_, field): &(Span, Field)| {
        let Quantity { value, dimension } = scope.parameters[field.key].quantity;
        let is_alike = |name: &&str| {
            scope.parameters.get(*name).is_some_and(|own| own.quantity.dimension == dimension)
        };
        let next = |text: &&str| {
            texts.get(expression::names(text).ok()?.into_iter().find(is_alike)?).copied()
        };
        let trail = std::iter::successors(texts.get(field.key).copied(), next)
            .take(limits::EXPRESSION_DEPTH)
            .filter(|_| dimension != Dimension::BARE);
        let named =
            trail.flat_map(|text| text.split(|c: char| !c.is_alphabetic()).filter_map(Unit::named));
        let unit = named.chain([scope.unit]).chain(UNITS).find(|own| own.dimension == dimension);
        (
            field.key.into(),
            Written {
                value: rounded(value / unit.map_or(1.0, |own| own.size), 15),
                unit,
                dimension,
                span: field.span(),
            },
        )
    };
    Ok(fields.iter().map(of_field).collect())
}

struct Definition<'a> {
    field: Field<'a>,
    /// The caller's value, which replaces the file's.
    set: Option<&'a str>,
}

impl<'a> Definition<'a> {
    fn text(&self) -> Option<&'a str> {
        self.set.or(self.field.as_text())
    }

    fn locate(&self, error: Diagnostic) -> Diagnostic {
        let Some(text) = self.set else { return error.at(self.field.span()) };
        let cause = format!("cannot set {}={text}: {}", self.field.key, error.cause);
        Diagnostic { cause, ..error }
    }
}

fn fields(root: Table<'_>) -> Read<Vec<(Span, Field<'_>)>> {
    let table = root.optional("parameters", |field| field.any_table("[parameters]"))?;
    Ok(table.map(Table::fields).unwrap_or_default())
}

pub fn read<'a>(root: Table<'a>, unit: Unit, overrides: &[(&'a str, &'a str)]) -> Read<Scope> {
    let mut definitions = BTreeMap::new();
    for (span, field) in fields(root)? {
        check_name(field.key, definitions.len()).map_err(|error| error.at(span))?;
        definitions.insert(field.key, Definition { field, set: None });
    }
    for &(name, text) in overrides {
        let Some(definition) = definitions.get_mut(name) else {
            let error = unknown_parameter(name, definitions.into_keys().collect());
            return Err(Diagnostic { cause: format!("cannot set the {}", error.cause), ..error });
        };
        definition.set = Some(text);
    }
    let mut scope = Scope::new(unit);
    for name in definitions.keys() {
        resolve(name, &definitions, &mut scope)?;
    }
    Ok(scope)
}

fn check_name(name: &str, earlier: usize) -> Read<()> {
    if earlier == limits::PARAMETERS {
        let cause = format!("there are more parameters than the limit of {earlier}");
        Err(Diagnostic::new(Code::TooLarge, cause, "write some of them as plain numbers"))
    } else if !expression::is_identifier(name) {
        let remedy = "use letters, digits and _, and start with a letter";
        let cause = format!("{name:?} cannot name a parameter");
        Err(Diagnostic::new(Code::InvalidProject, cause, remedy))
    } else if expression::is_reserved(name) {
        let remedy = "give the parameter another name";
        Err(Diagnostic::new(Code::InvalidProject, format!("`{name}` is built in"), remedy))
    } else {
        Ok(())
    }
}

/// Evaluates `name` after all that it depends on. The trail is a list, so that a long chain of
/// parameters cannot overflow the stack.
fn resolve<'a>(
    name: &'a str,
    definitions: &BTreeMap<&'a str, Definition<'a>>,
    scope: &mut Scope,
) -> Read<()> {
    let visit = |name: &'a str| -> Read<(&'a str, Vec<&'a str>)> {
        let definition = &definitions[name];
        let needs = expression::names(definition.text().unwrap_or(""));
        Ok((name, needs.map_err(|error| definition.locate(error))?))
    };
    let mut trail = if scope.parameters.contains_key(name) { vec![] } else { vec![visit(name)?] };
    while let Some((name, needs)) = trail.last_mut() {
        let (name, definition) = (*name, &definitions[*name]);
        let Some(need) = needs.pop() else {
            let quantity = match definition.text() {
                Some(text) => scope.evaluate(text).map_err(|error| definition.locate(error))?,
                None => definition.field.quantity()?,
            };
            scope.parameters.insert(name.into(), Parameter { quantity, used: Cell::new(false) });
            trail.pop();
            continue;
        };
        if scope.parameters.contains_key(need) || expression::is_reserved(need) {
            continue;
        }
        if let Some(start) = trail.iter().position(|(earlier, _)| *earlier == need) {
            let circle: Vec<_> = trail[start..].iter().map(|(name, _)| *name).collect();
            let cause = format!("circular parameters: {} -> {need}", circle.join(" -> "));
            let remedy = "give one of them a value of its own";
            return Err(definition.locate(Diagnostic::new(Code::InvalidExpression, cause, remedy)));
        }
        if definitions.contains_key(need) {
            trail.push(visit(need)?);
        } else if Unit::named(need).is_none() && !definition.text().is_some_and(|t| calls(t, need))
        {
            let known = definitions.keys().copied().filter(|other| *other != name).collect();
            return Err(definition.locate(unknown_parameter(need, known)));
        }
    }
    Ok(())
}

/// A stray unit or an unknown function gets a better message from the evaluation.
fn calls(text: &str, name: &str) -> bool {
    text.contains(&format!("{name}("))
}

pub fn warn_of_unused(root: Table) -> Read<()> {
    let context = root.whole.context;
    for (span, Field { key, .. }) in fields(root)? {
        if context.scope.parameters.get(key).is_some_and(|parameter| !parameter.used.get()) {
            let cause = format!("the parameter `{key}` is not used");
            let warning =
                Diagnostic::new(Code::UnusedParameter, cause, "its value changes nothing");
            context.warn(warning.at(span));
        }
    }
    Ok(())
}
