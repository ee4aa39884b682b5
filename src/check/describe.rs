//! A project's stack and ports, each as a line of text and as JSON.

use crate::project::{Project, Reference, StackEntry, Substance, axis_length};
use crate::units::{counted, figures, hertz, metres};
use num_complex::Complex64;
use planarem_geometry::segment::{length, middle, outward};
use planarem_geometry::{Point, Rect, Vector, area};
use planarem_media::{Boundary, Conductor, Dielectric, Roughness};
use planarem_mom::enclosure::{BoxResonance, resonances};
use planarem_mom::{End, LumpedPort, Material, Port, Return, Terminal};
use planarem_network::{Part, Series};
use serde_json::{Value, json};

/// The text lists no more of a box's.
const MOST_RESONANCES: usize = 12;

pub struct Description {
    pub text: String,
    pub json: Value,
}

impl Description {
    fn and(mut self, more: Self) -> Self {
        if let (Value::Object(own), Value::Object(other)) = (&mut self.json, more.json) {
            own.extend(other);
        }
        Self { text: self.text + &more.text, ..self }
    }
}

fn described(text: impl Into<String>, json: Value) -> Description {
    Description { text: text.into(), json }
}

/// The entries of the stack, from the top.
pub fn layers(project: &Project) -> impl Iterator<Item = Description> {
    project.stackup.listed().map(|layer| entry(project, layer))
}

pub fn ports(project: &Project) -> impl Iterator<Item = Description> {
    (0..project.ports().len()).map(|index| port(project, index))
}

pub fn parts(project: &Project) -> impl Iterator<Item = Description> {
    project.connections.parts.iter().map(|(own, file)| part(project, own, file))
}

pub fn wires(project: &Project) -> impl Iterator<Item = Description> {
    project.wires.iter().enumerate().map(|(index, wire)| {
        let length = axis_length(&wire.points);
        let names = wire.ends.map(|end| if let End::Metal(own) = end { &*project.stackup.metal(own).name } else { "below" });
        let [from, to] = wire.landings().map(|own| project.unit.point(project.geometry.outward(own.1)));
        let [long, thick] = [length, 2.0 * wire.radius].map(|own| project.unit.show(own));
        let points = wire.points.iter().map(|&(at, z)| [project.geometry.outward(at).x, project.geometry.outward(at).y, z]);
        described(
            format!("{}: from {from} on {:?} to {to} on {:?}, {long} long and {thick} thick", index + 1, names[0], names[1]),
            json!({ "points_m": Vec::from_iter(points), "ends": names, "diameter_m": 2.0 * wire.radius, "conductivity": wire.conductivity }),
        )
    })
}

fn medium(medium: Dielectric) -> Description {
    let Dielectric { er, loss_tangent, conductivity, measured_at, along_z } = medium;
    let vertical = medium.vertical();
    let z = along_z.map_or_else(String::new, |[er, loss]| {
        format!(" (along z {} and {})", figures(er, 6), figures(loss, 6))
    });
    let [a, b, c] = [er, loss_tangent, conductivity].map(|value| figures(value, 6));
    let at = measured_at.map_or_else(String::new, |frequency| format!(" at {}", hertz(frequency)));
    described(
        format!("er {a}, loss tangent {b}{z}{at}, {c} S/m"),
        json!({
            "er": er, "loss_tangent": loss_tangent, "conductivity": conductivity,
            "measured_at_hz": measured_at,
            "er_z": vertical.er, "loss_tangent_z": vertical.loss_tangent,
        }),
    )
}

/// The roughness is that of the bottom, the top and the sides.
fn conductor(metal: Conductor, roughness: [Roughness; 3]) -> Description {
    let (conductivity, depth) = match metal {
        Conductor::Normal { conductivity } => (conductivity, None),
        Conductor::London { depth, conductivity } => (conductivity, Some(depth)),
        Conductor::Film { resistivity, .. } => (1.0 / resistivity, None),
    };
    let (heights @ [bottom, top, sides], model) =
        (roughness.map(|face| face.height), <&str>::from(roughness[0].model));
    let surface = match heights.map(metres) {
        _ if heights == [0.0; 3] => "smooth".into(),
        [all, ..] if heights == [bottom; 3] => format!("{all} rough ({model})"),
        [bottom, top, sides] => {
            format!("{bottom} rough below, {top} above and {sides} at the sides ({model})")
        }
    };
    let london =
        depth.map_or_else(String::new, |depth| format!("London depth {}, ", metres(depth)));
    described(
        format!("{london}{} S/m, {surface}", figures(conductivity, 6)),
        json!({
            "conductivity": conductivity,
            "london_depth_m": depth,
            "roughness_m": bottom.max(top).max(sides),
            "roughness_of_faces_m": { "bottom": bottom, "top": top, "sides": sides },
            "roughness_model": model,
        }),
    )
}

pub fn boundary(side: Boundary) -> Description {
    match side {
        Boundary::Ground => described("ground", json!("ground")),
        Boundary::HalfSpace(Dielectric::AIR) => described("open", json!("open")),
        Boundary::LossyGround(metal, roughness) => {
            described("ground: ", json!({})).and(conductor(metal, [roughness; 3]))
        }
        Boundary::Cover(ohms) => described(
            format!("cover: {} ohm per square", figures(ohms, 6)),
            json!({ "sheet_resistance": ohms }),
        ),
        Boundary::HalfSpace(filling) => described("half-space: ", json!({})).and(medium(filling)),
    }
}

fn entry(project: &Project, entry: &StackEntry) -> Description {
    let StackEntry { name, heights, substance, .. } = entry;
    let [from, to] = heights.map(|z| project.unit.show(z));
    let place = if heights[0] == heights[1] {
        format!("at z = {from}")
    } else {
        format!("from z = {from} to {to}")
    };
    let (kind, material) = match *substance {
        Substance::Dielectric(filling) => ("dielectric", medium(filling)),
        Substance::Coating(filling, side) => {
            let sides = described(
                format!(", {} thick at the sides", project.unit.show(side)),
                json!({ "side_thickness_m": side }),
            );
            ("coating", medium(filling).and(sides))
        }
        Substance::Metal(Material::Perfect) => ("metal", described("perfect", json!({}))),
        Substance::Metal(Material::Bulk(plate)) => {
            ("metal", conductor(plate.conductor, [plate.faces[0], plate.faces[1], plate.sides]))
        }
        Substance::Metal(Material::Film { resistance, inductance }) => {
            let [ohms, picohenries] = [resistance, 1e12 * inductance].map(|v| figures(v, 6));
            let json =
                json!({ "sheet_resistance_ohm": resistance, "sheet_inductance_h": inductance });
            ("metal", described(format!("{ohms} ohm and {picohenries} pH per square"), json))
        }
    };
    let is_plane = kind == "metal" && project.stackup.stack.plane_at(heights[0]).is_some();
    let plane = if is_plane {
        described(", an endless plane", json!({ "plane": true }))
    } else {
        described("", json!({}))
    };
    described(format!("{kind} {name:?} {place}: "), json!({ kind: name, "z_m": heights }))
        .and(material)
        .and(plane)
}

/// An axis such as "+x", or else degrees anticlockwise from +x.
fn direction(project: &Project, heading: Vector) -> String {
    let degrees = project.geometry.frame.outward(heading).to_angle().to_degrees().rem_euclid(360.0);
    match (degrees / 90.0).round() {
        quarters if (degrees - 90.0 * quarters).abs() < 1e-4 => {
            ["+x", "+y", "-x", "-y"][quarters as usize % 4].into()
        }
        _ => format!("{} deg", figures(degrees, 5)),
    }
}

fn spot(project: &Project, metal: usize, point: Point) -> Description {
    let (layer, at) = (&project.stackup.metal(metal).name, project.geometry.outward(point));
    described(
        format!("at {} on {layer:?}", project.unit.point(at)),
        json!({ "layer": layer, "at_m": at.to_array() }),
    )
}

fn terminal(project: &Project, terminal: Terminal) -> Description {
    let shape = match terminal {
        Terminal::Edge(edge) | Terminal::Stretch(edge) => described(
            format!("an edge {} wide ", project.unit.show(length(edge.ends))),
            json!({ "width_m": length(edge.ends) }),
        ),
        Terminal::Disc { radius, .. } => described(
            format!("a disc of radius {} ", project.unit.show(radius)),
            json!({ "radius_m": radius }),
        ),
    };
    shape.and(spot(project, terminal.metal(), terminal.center()))
}

fn place(project: &Project, place: &Port) -> Description {
    let across = |kind: &str, verb: &str, metal: usize, ends, sign: f64| {
        let (width, toward) = (length(ends), direction(project, sign * outward(ends)));
        described(
            format!("a {kind} {} wide {verb} ", project.unit.show(width)),
            json!({ "kind": kind, "width_m": width }),
        )
        .and(spot(project, metal, middle(ends)))
        .and(described(format!(" toward {toward}"), json!({ "direction": toward })))
    };
    match place {
        Port::Line(line) => {
            let grounds = line.grounds.iter().map(|&edge| terminal(project, Terminal::Edge(edge)));
            let (listed, grounds): (String, Vec<_>) =
                grounds.map(|g| (format!(", grounded by {}", g.text), g.json)).unzip();
            let rest = described(
                format!(", shift {}{listed}", project.unit.show(line.shift)),
                json!({ "shift_m": line.shift, "grounds": grounds }),
            );
            let slots = match line.slots.len() {
                0 => described("", json!({})),
                count => {
                    described(format!(" in {}", counted(count, "slot")), json!({ "slots": count }))
                }
            };
            across("line", "enters", line.edge.metal, line.edge.ends, -1.0).and(slots).and(rest)
        }
        Port::Gap { metal, cut } => across("gap", "drives", *metal, *cut, 1.0),
        Port::Lumped(LumpedPort { terminal: own, back, other_returns, is_pin }) => {
            let back = match *back {
                Return::Facing(End::Below) => described("the ground below", json!("below")),
                Return::Facing(End::Above) => described("the ground above", json!("above")),
                Return::Facing(End::Metal(metal)) if *is_pin && project.stackup.is_plane(metal) => {
                    let name = &project.stackup.metal(metal).name;
                    described(format!("the plane {name:?}"), json!(name))
                }
                Return::Facing(End::Metal(metal)) => {
                    described("the metal ", json!({})).and(spot(project, metal, own.center()))
                }
                Return::Terminal(other) => terminal(project, other),
            };
            let others = other_returns.iter().map(|&other| terminal(project, other));
            let (listed, others): (String, Vec<_>) =
                others.map(|other| (format!(" and {}", other.text), other.json)).unzip();
            let (kind, text) = if *is_pin { ("pin", "a pin ") } else { ("lumped", "") };
            let mut json = json!({ "kind": kind, "return": back.json });
            if !others.is_empty() {
                json["other_returns"] = others.into();
            }
            described(format!("{text}from {}{listed} to ", back.text), json)
                .and(terminal(project, *own))
        }
    }
}

fn port(project: &Project, index: usize) -> Description {
    let port = &project.ports()[index];
    let name = port.name.as_ref().map_or_else(String::new, |name| format!(" {name:?}"));
    let reference = match port.reference {
        Reference::Ohms(ohms) => described(
            format!(", referred to {} ohm", figures(ohms, 6)),
            json!({ "impedance": ohms }),
        ),
        Reference::Complex(Complex64 { re, im }) => described(
            format!(
                ", referred to {} {} {}j ohm",
                figures(re, 6),
                if im < 0.0 { '-' } else { '+' },
                figures(im.abs(), 6)
            ),
            json!({ "impedance": [re, im] }),
        ),
        Reference::Line => {
            described(", referred to the line's impedance", json!({ "impedance": "line" }))
        }
    };
    described(format!("{}{name}: ", index + 1), json!({ "name": port.name }))
        .and(place(project, &project.connections.places[index]))
        .and(reference)
}

fn part(project: &Project, part: &Part, file: &Option<String>) -> Description {
    let (port, Series { resistance, inductance, capacitance }) = match part {
        Part::Series { port, elements } => (*port, *elements),
        Part::Table { ports, .. } => {
            let pins = ports.iter().map(|&port| place(project, &project.connections.places[port]));
            let (texts, pins): (Vec<_>, Vec<_>) = pins.map(|pin| (pin.text, pin.json)).unzip();
            let text = format!("{:?}: {}", file.as_deref().unwrap_or(""), texts.join("; "));
            return described(text, json!({ "file": file, "pins": pins }));
        }
    };
    let capacitor = capacitance
        .map_or_else(String::new, |farads| format!(", {} pF", figures(1e12 * farads, 6)));
    described(
        format!("{} ohm, {} nH{capacitor}: ", figures(resistance, 6), figures(1e9 * inductance, 6)),
        json!({
            "resistance_ohm": resistance, "inductance_h": inductance, "capacitance_f": capacitance,
        }),
    )
    .and(place(project, &project.connections.places[port]))
}

/// The walls, and then the resonances within the sweep.
pub fn enclosure(project: &Project) -> Option<(Vec<String>, Value)> {
    let (walls, unit, stack) = (project.geometry.walls?, project.unit, &project.stackup.stack);
    let all = resonances(stack, walls, project.band());
    let name = |own: &BoxResonance| {
        let orders = own.orders.map(|order| order.to_string()).join(",");
        format!("{}({orders})", if own.is_transverse_magnetic { "TM" } else { "TE" })
    };
    let line = |own: &BoxResonance| {
        let [from, to] = own.heights.map(|z| unit.show(z));
        let place = if stack.planes.is_empty() {
            String::new()
        } else {
            format!(", from z = {from} to {to}")
        };
        format!("{} at {}{place}", name(own), hertz(own.frequency))
    };
    let mut lines = vec![
        format!("walls from {} to {}", unit.point(walls.low), unit.point(walls.high)),
        format!("{} within the sweep, without the drawn metal", counted(all.len(), "resonance")),
    ];
    lines.extend(all.iter().take(MOST_RESONANCES).map(line));
    lines.extend((all.len() > MOST_RESONANCES).then(|| "and so on: --json lists all".into()));
    let entry = |own: &BoxResonance| json!({ "frequency_hz": own.frequency, "mode": name(own), "heights_m": own.heights });
    Some((
        lines,
        json!({ "bounds_m": walls.to_array(), "resonances": Value::from_iter(all.iter().map(entry)) }),
    ))
}

pub fn drawn(project: &Project) -> impl Iterator<Item = Description> {
    let (unit, geometry) = (project.unit, &project.geometry);
    project.stackup.drawn().zip(&geometry.dielectrics).map(move |(entry, rings)| {
        let (area, bounds) = (
            area(rings),
            Rect::around(rings.iter().flatten().map(|&own| geometry.outward(own)))
                .unwrap_or_default(),
        );
        described(
            format!(
                "{:?}: {} {}^2, from {} to {}",
                entry.name,
                figures(area / unit.size.powi(2), 6),
                unit.name,
                unit.point(bounds.low),
                unit.point(bounds.high)
            ),
            json!({ "name": entry.name, "area_m2": area, "bounds_m": bounds.to_array() }),
        )
    })
}
