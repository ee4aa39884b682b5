//! `[[port]]`, and the places that ports and parts share.

use super::connections::overlap;
use super::field::{Field, Read, Table};
use super::geometry::Geometry;
use super::keys::{GAP_PORT, LINE_PORT, LUMPED_PORT, PIN_PORT};
use super::limits;
use super::placing::{Placer, misplaced};
use super::stack::Stackup;
use crate::diagnostic::{Code, Span};
use crate::units::figures;
use num_complex::Complex64;
use planarem_media::{REFERENCE_OHMS, SPEED_OF_LIGHT};
use planarem_mom::{self as mom, LumpedPort, Return, Terminal};
use planarem_network::Part;
use strum::{IntoStaticStr, VariantArray};

#[derive(Clone, Copy, PartialEq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Kind {
    Line,
    Gap,
    Lumped,
    Pin,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reference {
    Ohms(f64),
    /// With power waves.
    Complex(Complex64),
    /// The feed's own impedance at each frequency.
    Line,
}

#[derive(Clone, Debug)]
pub struct Port {
    pub name: Option<String>,
    pub reference: Reference,
}

#[derive(Clone, Debug, Default)]
pub struct Connections {
    pub ports: Vec<Port>,
    /// The places of the ports, then the places that only parts have.
    pub places: Vec<mom::Port>,
    /// Where the file gives each place.
    pub spans: Vec<Span>,
    /// What messages call each place.
    pub(super) names: Vec<String>,
    /// Each with the name of its file, if it has one.
    pub parts: Vec<(Part, Option<String>)>,
    /// The `name` of each part.
    pub part_names: Vec<Option<String>>,
}

pub fn read(
    root: Table,
    stackup: &Stackup,
    geometry: &Geometry,
    band: [f64; 2],
) -> Read<Connections> {
    let wavelength = SPEED_OF_LIGHT / (band[1] * stackup.stack.densest_er().sqrt());
    let placer = |name: String| Placer { stackup, geometry, wavelength, name };
    let mut all = Connections::default();
    for (number, entry) in (1..).zip(root.entries("port", limits::PORTS)?) {
        let (table, placer) = (entry.any_table("a port")?, placer(format!("port {number}")));
        // The kind comes first, since it decides which keys apply.
        let kind = table.optional("kind", Field::choice)?.unwrap_or(Kind::Line);
        let place = match kind {
            Kind::Line => {
                let table = table.checked(&LINE_PORT)?;
                let shift = table.optional("shift", |field| {
                    shift(field, geometry.size_of(stackup, 0..geometry.metals.len()))
                })?;
                placer.line(table, shift.unwrap_or(0.0))?
            }
            Kind::Gap => placer.gap(table.checked(&GAP_PORT)?)?,
            Kind::Lumped => mom::Port::Lumped(placer.lumped(table.checked(&LUMPED_PORT)?, false)?),
            Kind::Pin => mom::Port::Lumped(placer.lumped(table.checked(&PIN_PORT)?, true)?),
        };
        let name = table.optional("name", |field| {
            let name = Some(field.text()?.to_owned());
            let unique = all.ports.iter().all(|port| port.name != name);
            field.require(unique, "unique", "an earlier port has this name").map(|()| name)
        })?;
        let reference = table.optional("impedance", |field| {
            let own = reference(field, kind)?;
            let is_mixed = all.ports.iter().any(|port| {
                use Reference::*;
                matches!((own, port.reference), (Line, Complex(_)) | (Complex(_), Line))
            });
            let cause = "one port is referred to its line and another to a complex impedance";
            let remedy = "those need waves of different kinds: give the first a number too";
            if is_mixed { Err(field.error(cause, remedy)) } else { Ok(own) }
        })?;
        if let Some(twin) = all.places.iter().position(|known| have_same_terminals(known, &place)) {
            let shown = geometry.show(entry.context, terminals(&place)[0].0.center());
            let cause = format!(
                "{} and {} have the same terminals, at {shown}",
                all.names[twin], placer.name
            );
            return Err(misplaced(table.required("at", "[0, 1.2]")?, cause, "remove one of them"));
        }
        all.add_place(table, &placer, place)?;
        let reference = reference.unwrap_or(Reference::Ohms(REFERENCE_OHMS));
        all.ports.push(Port { name: name.flatten(), reference });
    }
    if all.ports.is_empty() {
        let remedy = "add a [[port]] with at = [x, y] on the metal edge where a line enters";
        return Err(root.whole.error("the project has no ports", remedy));
    }
    for (number, entry) in (1..).zip(root.entries("part", limits::PARTS)?) {
        all.add_part(entry, placer(format!("part {number}")), band)?;
    }
    super::slots::refuse_grounded(root.whole, stackup, geometry, &all).map(|()| all)
}

impl Connections {
    /// The number of a part's place. Between the same two terminals, parts are in parallel. In one
    /// gap they are in series.
    pub(super) fn shared_place(
        &mut self,
        table: Table,
        placer: &Placer,
        place: mom::Port,
        is_polar: bool,
    ) -> Read<usize> {
        let is_same = |known: &mom::Port| {
            have_same_terminals(known, &place) && (!is_polar || *known == place)
        };
        if let Some(known) = self.places.iter().position(is_same) {
            return Ok(known);
        }
        self.add_place(table, placer, place).map(|()| self.places.len() - 1)
    }

    fn add_place(&mut self, table: Table, placer: &Placer, place: mom::Port) -> Read<()> {
        let (at, name, geometry) =
            (table.required("at", "[0, 1.2]")?, &placer.name, placer.geometry);
        if self.places.len() == limits::PLACES {
            let cause = format!("the ports and parts pass the limit of {} places", limits::PLACES);
            return Err(at.diagnostic(
                Code::TooLarge,
                cause,
                "simulate a smaller part of the layout",
            ));
        }
        let own = terminals(&place);
        for (other, known) in self.names.iter().zip(&self.places) {
            let both = [known, &place];
            let has_line = both.iter().any(|port| matches!(port, mom::Port::Line(_)));
            let has_pin =
                both.iter().any(|port| matches!(port, mom::Port::Lumped(own) if own.is_pin));
            let pairs = terminals(known).into_iter().flat_map(|a| own.iter().map(move |&b| (a, b)));
            for ((a, is_a_driven), (b, is_b_driven)) in pairs {
                if !overlap(a, b, geometry.tolerance) {
                    continue;
                }
                if has_line && (is_a_driven || is_b_driven) {
                    let cause = format!("{other} and {name} are on the same edge");
                    let remedy = "a line port takes its whole edge: draw a feed for each";
                    return Err(misplaced(at, cause, remedy));
                }
                if has_pin && a != b && (a, b) == (terminals(known)[0].0, own[0].0) {
                    let [a, b] =
                        [a, b].map(|terminal| geometry.show(at.context, terminal.center()));
                    let cause = format!("{other} at {a} and {name} at {b} overlap");
                    return Err(misplaced(
                        at,
                        cause,
                        "give each a place, or a `width`, of its own",
                    ));
                }
            }
        }
        self.places.push(place);
        self.spans.push(at.span());
        self.names.push(name.clone());
        Ok(())
    }
}

/// Each with whether the port drives it, as it does all but a line's grounds.
fn terminals(place: &mom::Port) -> Vec<(Terminal, bool)> {
    match place {
        mom::Port::Line(line) => {
            let grounds = line.grounds.iter().map(|&edge| (Terminal::Edge(edge), false));
            [(Terminal::Edge(line.edge), true)].into_iter().chain(grounds).collect()
        }
        mom::Port::Gap { .. } => Vec::new(),
        mom::Port::Lumped(port) => port.terminals().map(|terminal| (terminal, true)).collect(),
    }
}

fn have_same_terminals(a: &mom::Port, b: &mom::Port) -> bool {
    let (mom::Port::Lumped(a), mom::Port::Lumped(b)) = (a, b) else { return false };
    let reversed =
        |back| LumpedPort { terminal: back, back: Return::Terminal(a.terminal), ..a.clone() };
    a == b
        || matches!(a.back, Return::Terminal(back) if a.other_returns.is_empty() && reversed(back) == *b)
}

fn reference(field: Field, kind: Kind) -> Read<Reference> {
    if field.as_text() == Some("line") {
        let remedy = "only a line port has an impedance of its own";
        field.require(kind == Kind::Line, "a number here", remedy)?;
        return Ok(Reference::Line);
    }
    let scope = &field.context.scope;
    let impedance = match (field.ohms(), field.as_text()) {
        (Err(_), Some(text)) if text.contains('j') => {
            scope.impedance(text).map_err(|error| error.at(field.span()))?
        }
        (ohms, _) => ohms?.into(),
    };
    let ohms = impedance.re;
    let remedy = "write it like 50 or \"15 - 150j\", or \"line\" for the feed's own";
    field.require(
        (1e-6..=1e9).contains(&ohms) && impedance.im.abs() <= 1e9,
        "from 1e-6 to 1e9 ohm",
        remedy,
    )?;
    if !(1.0..=5e3).contains(&impedance.norm()) {
        let cause = format!("a reference of {} ohm is implausible", figures(impedance.norm(), 6));
        field.warn(Code::ImplausibleValue, cause, remedy);
    }
    Ok(if impedance.im == 0.0 { Reference::Ohms(ohms) } else { Reference::Complex(impedance) })
}

/// `size` is that of the layout.
fn shift(field: Field, size: f64) -> Read<f64> {
    let shift = field.length()?;
    if shift > size {
        let cause =
            format!("a shift of {} passes the whole layout", field.context.unit().show(shift));
        let remedy = "it moves the reference plane inward from the port's edge";
        field.warn(Code::ImplausibleValue, cause, remedy);
    }
    Ok(shift)
}
