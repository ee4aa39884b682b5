//! `[optimise]` and `[[goal]]`.

use super::Project;
use super::field::{Field, Read, Table};
use super::keys::{Connection, GOAL, OPTIMISE};
use super::limits;
use crate::diagnostic::{Code, Span, suggest};
use crate::units::{Dimension, hertz};
use planarem_network::Mode;

const USUAL_SOLVES: usize = 60;

#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// Each parameter with its least and its most, as it is written.
    pub vary: Vec<(String, [f64; 2])>,
    pub most_solves: usize,
    pub goals: Vec<Goal>,
}

#[derive(Clone, Debug)]
pub struct Goal {
    /// As the file names its quantity.
    pub name: String,
    pub quantity: Quantity,
    /// The least and the most, in dB or in SI units. Either may be infinite.
    pub limits: [f64; 2],
    pub band: [f64; 2],
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    /// The magnitude of an entry of S, out of one mode for a wave into another.
    Entry([Mode; 2]),
    Inductance(Connection),
    Q(Connection),
    /// The frequency of the one nearest to its limits.
    Resonance,
}

impl Quantity {
    /// How near a target is near enough, unless the goal says: in dB, or else as a fraction.
    pub fn tolerance(self) -> f64 {
        match self {
            Self::Entry(_) => 0.1,
            Self::Inductance(_) | Self::Q(_) => 5e-3,
            Self::Resonance => 1e-3,
        }
    }

    fn read(self, field: Field) -> Read<f64> {
        let value = match self {
            Self::Entry(_) => return decibels(field),
            Self::Inductance(_) => field.not_negative(Dimension::INDUCTANCE, "\"2.2 nH\"")?,
            Self::Q(_) => field.number()?,
            Self::Resonance => field.frequency()?,
        };
        field.require(value > 0.0, "positive", "give a value above zero").map(|()| value)
    }
}

/// What stands before "dB", if the field ends in that.
fn without_decibels(field: Field<'_>) -> Option<&str> {
    let text = field.as_text()?.trim_end();
    text.split_at_checked(text.len().checked_sub(2)?)
        .filter(|own| own.1.eq_ignore_ascii_case("dB"))
        .map(|own| own.0)
}

/// "-15 dB", or a magnitude.
fn decibels(field: Field) -> Read<f64> {
    let remedy = "write it like \"-15 dB\", or as a magnitude such as 0.18";
    if let Some(number) = without_decibels(field) {
        let found = field.context.scope.evaluate(number).map_err(|error| error.at(field.span()))?;
        return field
            .require(
                found.dimension == Dimension::BARE && found.value.abs() < 300.0,
                "within 300 dB",
                remedy,
            )
            .map(|()| found.value);
    }
    let magnitude = field.number()?;
    field
        .require(magnitude > 0.0, "in dB, or else above 0", remedy)
        .map(|()| 20.0 * magnitude.log10())
}

pub fn read(root: Table, project: &Project) -> Read<Tuning> {
    let goals = root
        .entries("goal", limits::GOALS)?
        .into_iter()
        .map(|own| goal(own, project))
        .collect::<Read<_>>()?;
    let Some(table) = root.optional("optimise", |own| own.table(&OPTIMISE))? else {
        return Ok(Tuning { goals, ..Tuning::default() });
    };
    let all = table.required("vary", "{ stub = [5, 15] }")?;
    let range = |(span, field): (Span, Field)| {
        let known = project.parameters.keys().map(String::as_str);
        let unknown = || {
            field
                .diagnostic(
                    Code::UnknownParameter,
                    format!("cannot vary the unknown parameter `{}`", field.key),
                    suggest(field.key, known),
                )
                .at(span)
        };
        let written = project.parameters.get(field.key).ok_or_else(unknown)?;
        let end = |own: Field| {
            written
                .require_unit()
                .and_then(|()| written.value_of(own.quantity()?, project.unit))
                .map_err(|error| error.at(own.span()))
        };
        let [least, most] = field.pair("[least, most]", end)?;
        field
            .require(least < most, "a rising range", "write it as [least, most]")
            .map(|()| (field.key.to_owned(), [least, most]))
    };
    let vary =
        all.any_table("`vary`")?.fields().into_iter().map(range).collect::<Read<Vec<_>>>()?;
    all.require(
        (1..=limits::VARIED).contains(&vary.len()),
        &format!("from 1 to {} parameters", limits::VARIED),
        "write it like { stub = [5, 15] }",
    )?;
    Ok(Tuning {
        vary,
        most_solves: table.optional("solves", |own| own.count(1, 10_000))?.unwrap_or(USUAL_SOLVES),
        goals,
    })
}

fn goal(entry: Field, project: &Project) -> Read<Goal> {
    let table = entry.table(&GOAL)?;
    let field = table.required("quantity", "\"S21\"")?;
    let quantity = quantity(field, table, project)?;
    let value = |key| table.optional(key, |own| quantity.read(own));
    let limits = match (value("equals")?, [value("above")?, value("below")?]) {
        (Some(target), [None, None]) => {
            let usual = quantity.tolerance()
                * if matches!(quantity, Quantity::Entry(_)) { 1.0 } else { target };
            if let Some(own) =
                table.get("within").filter(|_| matches!(quantity, Quantity::Entry(_)))
            {
                let is_in_db = without_decibels(own).is_some() && decibels(own)? > 0.0;
                own.require(is_in_db, "in dB, and positive", "write it like \"0.2 dB\"")?;
            }
            let within = value("within")?.unwrap_or(usual);
            [target - within, target + within]
        }
        (Some(_), _) => {
            return Err(entry.error(
                "a goal has both `equals` and a limit",
                "keep one, and give `equals` its `within`",
            ));
        }
        (None, [None, None]) => {
            return Err(entry.error(
                "a goal has no `below`, `above` or `equals`",
                "add one, like below = \"-15 dB\"",
            ));
        }
        (None, _) if table.get("within").is_some() => {
            return Err(entry.error("`within` belongs to `equals`", "remove it"));
        }
        (None, [least, most]) => {
            [least.unwrap_or(f64::NEG_INFINITY), most.unwrap_or(f64::INFINITY)]
        }
    };
    if limits[0] >= limits[1] {
        return Err(entry.error("this goal's `above` is not less than its `below`", "swap them"));
    }
    let has_no_gain = project.connections.parts.iter().all(|own| own.1.is_none());
    if matches!(quantity, Quantity::Entry(_))
        && has_no_gain
        && limits.iter().all(|own| *own > 0.0 || own.is_infinite())
    {
        entry.warn(
            Code::ImplausibleValue,
            "this goal's limit is above 0 dB, which no passive circuit reaches",
            "a loss is negative, like \"-15 dB\"",
        );
    }
    let (form, sweep) = ("[\"5.1 GHz\", \"5.3 GHz\"]", project.band());
    let band = match (table.get("band"), table.get("at")) {
        (Some(_), Some(other)) => {
            return Err(other.error("a goal has both `band` and `at`", "keep one of the two"));
        }
        (Some(own), _) => own.pair(form, Field::frequency_or_dc)?,
        (_, Some(own)) if quantity == Quantity::Resonance => {
            return Err(own.error("a resonance has no `at`", "give its frequency as `equals`"));
        }
        (_, Some(own)) => [own.frequency_or_dc()?; 2],
        (None, None) => sweep,
    };
    let given = table.get("band").or(table.get("at")).unwrap_or(entry);
    given.require(band[0] <= band[1], "a rising range", "swap its ends")?;
    if band[0] == 0.0 && matches!(quantity, Quantity::Inductance(_) | Quantity::Q(_)) {
        return Err(given
            .error("L and Q have no value at 0 Hz", "give the goal `at`, or a `band` above 0 Hz"));
    }
    Ok(Goal { name: field.text()?.into(), quantity, limits, band, span: given.span() })
}

fn quantity(field: Field, table: Table, project: &Project) -> Read<Quantity> {
    let (name, ports) = (field.text()?, project.ports().len());
    let connection = table.optional("connection", Field::choice)?.unwrap_or(Connection::Grounded);
    let quantity = match name {
        "L" => Quantity::Inductance(connection),
        "Q" => Quantity::Q(connection),
        "resonance" | "frequency" => Quantity::Resonance,
        _ => Quantity::Entry(entry(name, ports, &project.pairs).ok_or_else(|| {
            let remedy = format!("use \"S11\" up to \"S{ports}{}{ports}\", \"Sdd21\" with `pairs` in [solve], \"L\", \"Q\" or \"resonance\"", if ports > 9 { "," } else { "" });
            field.error(format!("the project has no quantity {name:?}"), remedy)
        })?),
    };
    if let Some(own) = table.get("connection") {
        own.require(
            matches!(quantity, Quantity::Inductance(_) | Quantity::Q(_)),
            "left out here",
            "only L and Q have one",
        )?;
        own.require(
            connection == Connection::Grounded || ports > 1,
            "\"grounded\" here",
            "the project has one port",
        )?;
    }
    Ok(quantity)
}

fn entry(name: &str, ports: usize, pairs: &[[usize; 2]]) -> Option<[Mode; 2]> {
    let places = || (0..ports).flat_map(|to| (0..ports).map(move |from| [to, from]));
    let is = |own: String| {
        own.eq_ignore_ascii_case(name)
            || own.replace(',', "").eq_ignore_ascii_case(name) && ports < 10
    };
    let modes = Mode::all(pairs, ports);
    let plain = places().find(|[to, from]| {
        is(format!("S{},{}", to + 1, from + 1))
            || to.max(from) < &9 && is(format!("S{}{}", to + 1, from + 1))
    });
    plain.map(|own| own.map(Mode::Single)).or_else(|| {
        places().find(|&own| is(Mode::entry(&modes, own))).map(|own| own.map(|own| modes[own]))
    })
}

impl Project {
    /// Refuses a project that `optimise` has nothing to do with.
    pub(crate) fn require_goals(&self) -> Read<()> {
        let (Tuning { vary, goals, .. }, [low, top]) = (&self.tuning, self.band());
        let refusal = |code, cause: String, remedy: &str| {
            Err(crate::diagnostic::Diagnostic::new(code, cause, remedy))
        };
        if vary.is_empty() {
            return refusal(
                Code::InvalidProject,
                "the project has no [optimise]".into(),
                "add it, with vary = { NAME = [least, most] }",
            );
        }
        if goals.is_empty() {
            return refusal(
                Code::InvalidProject,
                "the project has no [[goal]]".into(),
                "add one, with quantity = \"S11\" and below = \"-15 dB\"",
            );
        }
        let Some(goal) = goals.iter().find(|own| own.band[0] < low || own.band[1] > top) else {
            return Ok(());
        };
        let cause = format!(
            "the goal for {} reaches outside the sweep, which runs from {} to {}",
            goal.name,
            hertz(low),
            hertz(top)
        );
        refusal(Code::FrequencyOutOfRange, cause, "widen the sweep, for which the mesh is made")
            .map_err(|error| error.at(goal.span.clone()))
    }
}
