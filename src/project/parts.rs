//! `[[part]]`: lumped elements, and models from Touchstone files.

use super::document::read_up_to;
use super::field::{Field, Read, Table};
use super::keys::{FILE_PART, GAP_PART, LUMPED_PART, PART_PIN};
use super::limits;
use super::placing::{Placer, misplaced};
use super::ports::{Connections, Kind};
use crate::diagnostic::Code;
use crate::units::{Dimension, bytes, counted, figures, hertz};
use planarem_mom::Port;
use planarem_network::{Part, Series, touchstone};
use std::path::Path;

/// The doubt of a file's interpolation, in S, from which it is too coarse.
const MOST_DOUBT: f64 = 0.01;

impl Connections {
    /// `band` is that of the sweep.
    pub(super) fn add_part(&mut self, entry: Field, placer: Placer, band: [f64; 2]) -> Read<()> {
        let table = entry.any_table("a part")?;
        self.part_names.push(table.optional("name", Field::text)?.map(String::from));
        if table.get("file").or(table.get("pins")).is_some() {
            return self.add_model(table.checked(&FILE_PART)?, placer, band);
        }
        let implied = match (table.get("direction"), table.get("width")) {
            (Some(_), _) => Kind::Gap,
            (_, Some(_)) => Kind::Pin,
            _ => Kind::Lumped,
        };
        let place = match table.optional("kind", Field::choice)?.unwrap_or(implied) {
            Kind::Gap => placer.gap(table.checked(&GAP_PART)?)?,
            Kind::Line => {
                let remedy = "use kind = \"gap\", \"lumped\" or \"pin\"";
                return Err(entry.error("a part cannot be a line", remedy));
            }
            kind => Port::Lumped(placer.lumped(table.checked(&LUMPED_PART)?, kind == Kind::Pin)?),
        };
        let port = self.shared_place(table, &placer, place, false)?;
        self.parts.push((Part::Series { port, elements: elements(table)? }, None));
        Ok(())
    }

    fn add_model(&mut self, table: Table, placer: Placer, band: [f64; 2]) -> Read<()> {
        let (form, file) =
            ("[{ at = [0, 0] }, { at = [2, 0] }]", table.required("file", "\"bfp640.s2p\"")?);
        let (list, mut ports) = (table.required("pins", form)?, Vec::new());
        let pins = list.list(form)?;
        list.require(!pins.is_empty(), "at least one place", format!("write it as {form}"))?;
        let name = file_name(file)?;
        let model = model(file, &name, pins.len(), band)?;
        for (number, pin) in (1..).zip(pins) {
            let (pin, name) = (pin.table(&PART_PIN)?, format!("pin {number} of {}", placer.name));
            let placer = Placer { name, ..placer };
            let place = placer.lumped(pin, true)?;
            let shown = placer.geometry.show(file.context, place.terminal.center());
            let port = self.shared_place(pin, &placer, Port::Lumped(place), true)?;
            if let Some(earlier) = ports.iter().position(|&other| other == port) {
                let cause =
                    format!("{} and its pin {} overlap, at {shown}", placer.name, earlier + 1);
                return Err(misplaced(
                    pin.whole,
                    cause,
                    "give each a place, or a `width`, of its own",
                ));
            }
            ports.push(port);
        }
        self.parts.push((Part::Table { ports, table: model.into() }, Some(name)));
        Ok(())
    }
}

fn elements(table: Table) -> Read<Series> {
    let value = |key, dimension, example| {
        table.optional(key, |field| field.not_negative(dimension, example))
    };
    let resistance = value("resistance", Dimension::RESISTANCE, "50")?;
    let inductance = value("inductance", Dimension::INDUCTANCE, "\"2.2 nH\"")?;
    let capacitance = value("capacitance", Dimension::CAPACITANCE, "\"1.5 pF\"")?;
    if let Some(field) = table.get("capacitance") {
        let remedy = "leave it out for a part with no capacitor in series";
        field.require(capacitance != Some(0.0), "above 0", remedy)?;
    }
    if resistance.or(inductance).or(capacitance).is_none() {
        let remedy = "add `resistance`, `inductance` or `capacitance`, or a `file` and its `pins`";
        return Err(table.whole.error("this part has no value", remedy));
    }
    let [resistance, inductance] = [resistance, inductance].map(|value| value.unwrap_or(0.0));
    Ok(Series { resistance, inductance, capacitance })
}

/// With the value of each parameter that stands in braces.
fn file_name(field: Field) -> Read<String> {
    let mut name = field.text()?.to_owned();
    for (key, parameter) in &field.context.scope.parameters {
        let braced = format!("{{{key}}}");
        if name.contains(&braced) {
            let is_bare = parameter.quantity.dimension == Dimension::BARE;
            field.require(
                is_bare,
                "named by plain numbers",
                format!("remove the unit from `{key}`"),
            )?;
            parameter.used.set(true);
            name = name.replace(&braced, &figures(parameter.quantity.value, 12));
        }
    }
    Ok(name)
}

fn model(field: Field, name: &str, pins: usize, band: [f64; 2]) -> Read<touchstone::Table> {
    let table = read_touchstone(field, &field.path_of(name)?, pins)?;
    if !table.covers(band) {
        let [low, high] = band.map(hertz);
        let cause = format!("{}, and the sweep from {low} to {high}", span_of(name, &table));
        let remedy = "a part is never extrapolated: narrow the sweep, or check the file's unit";
        return Err(field.diagnostic(Code::FrequencyOutOfRange, cause, remedy));
    }
    let middles =
        table.frequencies.windows(2).map(|pair| pair[0].midpoint(pair[1]).clamp(band[0], band[1]));
    let doubts = middles.map(|frequency| (table.at(frequency).1, frequency));
    if let Some((doubt, at)) =
        doubts.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|own| own.0 > MOST_DOUBT)
    {
        let (doubt, at) = (figures(doubt, 1), hertz(at));
        let cause = format!(
            "the rows of {name} are so far apart, or so noisy, that its S between them may be {doubt} off near {at}"
        );
        field.warn(Code::CoarsePart, cause, "use a file with more rows");
    }
    Ok(table)
}

/// "x.s2p runs from 1 GHz to 6 GHz".
pub fn span_of(name: &str, table: &touchstone::Table) -> String {
    let [first, last] = [0, table.frequencies.len() - 1].map(|row| hertz(table.frequencies[row]));
    format!("{name} runs from {first} to {last}")
}

fn read_touchstone(field: Field, path: &Path, pins: usize) -> Read<touchstone::Table> {
    let name = path.display();
    let refuse = |cause, remedy: &str| field.diagnostic(Code::UnreadableFile, cause, remedy);
    let load = |path: &Path| read_up_to(path, limits::TOUCHSTONE_BYTES + 1);
    let contents = field.context.files.borrow_mut().get(path, load);
    let contents = contents
        .map_err(|error| refuse(format!("cannot read {name}: {error}"), "check the path"))?;
    if contents.len() > limits::TOUCHSTONE_BYTES {
        let cause = format!(
            "{name} is larger than the limit of {}",
            bytes(limits::TOUCHSTONE_BYTES as f64)
        );
        return Err(field.diagnostic(Code::TooLarge, cause, "save fewer frequencies"));
    }
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let ports = extension
        .strip_prefix(['s', 'y', 'z'])
        .and_then(|rest| rest.strip_suffix('p')?.parse().ok());
    if let Some(ports) = ports.filter(|&ports| ports != pins) {
        let cause = format!(
            "{name} has {}, but the part has {}",
            counted(ports, "port"),
            counted(pins, "pin")
        );
        return Err(field.error(cause, "give one pin for each port, in the file's order"));
    }
    // Vendors write their comments in any encoding.
    touchstone::read(&encoding_rs::UTF_8.decode(&contents).0, pins).map_err(|error| {
        let remedy = "it must be a Touchstone file with a port for each pin";
        refuse(format!("cannot read {name}: {error}"), remedy)
    })
}
