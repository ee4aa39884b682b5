//! Ports, reference planes and components.

use super::lines::{Line, Lines};
use super::model::{Component, ComponentModel, Offset, Pin, Port, Side, Value};
use crate::limits;
use crate::report::{Result, at_most, damaged, quoted};
use planarem_geometry::Point;

/// The one whose kind is word `first` of the line. A calibration length is none.
fn offset(line: &Line, first: usize, lines: &mut Lines) -> Result<Option<Offset>> {
    Ok(match line.word(first) {
        Ok("FIX") => Some(Offset::Length(line.value(first + 1)?))
            .filter(|own| *own != Offset::Length(Value::Number(0.0))),
        Ok("LINK") => Some(Offset::To(lines.vertex()?)),
        _ => None,
    })
}

pub fn reference_plane(line: &Line, lines: &mut Lines) -> Result<Option<(Side, Offset)>> {
    let side = match line.word(1)? {
        "LEFT" => Side::Left,
        "RIGHT" => Side::Right,
        "TOP" => Side::Top,
        "BOTTOM" => Side::Bottom,
        other => return Err(damaged(format!("{} is no side of the box", quoted(other)))),
    };
    Ok(offset(line, 2, lines)?.map(|own| (side, own)))
}

pub fn port(head: &Line, lines: &mut Lines) -> Result<Port> {
    let polygon = lines
        .by_ref()
        .take(8)
        .find(|line| line.key() == "POLY")
        .ok_or_else(|| damaged("the port names no polygon"))?;
    let (edge, line) = (lines.vertex_of(&polygon, 1)?, lines.required("the port's number")?);
    Ok(Port {
        number: line.whole::<i32>(0)?.into(),
        is_grounded: matches!(head.word(1)?, "AGND" | "CUP"),
        edge,
        impedance: [line.value_or(1, 50.0)?, line.value_or(2, 0.0)?],
        is_dispersive: [line.value_or(3, 0.0)?, line.value_or(4, 0.0)?]
            .iter()
            .any(|own| *own != Value::Number(0.0)),
        offset: offset(&line, 7, lines)?,
    })
}

pub fn component(head: &Line, lines: &mut Lines) -> Result<Component> {
    let mut own = Component {
        name: head.word(2)?.into(),
        model: ComponentModel::None,
        pins: Vec::new(),
        has_reference_planes: false,
    };
    let mut width = None;
    lines.block("END", |line, lines| {
        // What follows a pin is that pin's.
        let current = own.pins.last_mut().map_or(&mut width, |pin| &mut pin.width);
        match line.key() {
            "TWVALUE" => *current = Some(line.value(1)?),
            "TERMW" => *current = line.has("CUST").then(|| line.value(2)).transpose()?,
            "DRP1" => own.has_reference_planes |= reference_plane(&line, lines)?.is_some(),
            "TYPE" => own.model = model(&line)?,
            "SMDP" => own.pins.push(Pin {
                number: line.whole(6)?,
                level: line.whole(1)?,
                at: Point::new(line.number(2)?, line.number(3)?),
                width: width.clone(),
            }),
            _ => {}
        }
        at_most(own.pins.len(), limits::SONNET_OBJECTS, "pins on one component")
    })?;
    own.pins.sort_by_key(|pin| pin.number);
    Ok(own)
}

fn model(line: &Line) -> Result<ComponentModel> {
    Ok(match (line.word(1)?, line.word(2)) {
        ("NONE", _) => ComponentModel::None,
        ("IDEAL", Ok("RES")) => ComponentModel::Resistor(line.value(3)?),
        ("IDEAL", Ok("IND")) => ComponentModel::Inductor(line.value(3)?),
        ("IDEAL", Ok("CAP")) => ComponentModel::Capacitor(line.value(3)?),
        ("SPARAM", _) => ComponentModel::File(line.whole(2)?),
        _ => ComponentModel::Other,
    })
}
