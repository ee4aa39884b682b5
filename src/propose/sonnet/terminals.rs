//! Sonnet's ports and components as ports and parts.

use super::amount::Amount;
use super::drawing::{Drawing, Place};
use super::materials::Materials;
use super::stack::Stack;
use super::{Notes, Outcome};
use crate::diagnostic::{Code, Diagnostic};
use crate::propose::text::{quoted, relative};
use planarem_geometry::segment::{
    distance_to, inward, length, middle, nearest_fraction, point_along,
};
use planarem_geometry::{Point, Rect, Ring, Segment, contains, edges, pieces, ring_area};
use planarem_import::sonnet::{Component, ComponentModel, Kind, Offset, Pin, Port, Side};
use std::path::{Path, PathBuf};

/// The two strips of a pair differ in width by less than this fraction.
const ALIKE: f64 = 0.05;

/// A place on the edge of a level's metal.
#[derive(Clone)]
struct Spot {
    place: Place,
    layer: String,
    level: i64,
    /// Of the polygon, with the metal on its left.
    edge: Segment,
    width: Option<Amount>,
}

impl Spot {
    fn keys(&self, between: &str) -> String {
        let width =
            self.width.as_ref().map_or(String::new(), |own| format!("{between}width = {own}"));
        format!("at = {}{between}layer = {}{width}", self.place, self.layer)
    }

    fn inline(&self) -> String {
        format!("{{ {} }}", self.keys(", "))
    }
}

pub struct Terminals<'a> {
    materials: &'a Materials<'a>,
    drawing: &'a Drawing,
    stack: &'a Stack<'a>,
    /// Whether the top cover and the bottom one conduct well.
    has_grounds: [bool; 2],
    /// The metal of each level, and those of its pieces that are grounded.
    regions: Vec<[Vec<Ring>; 2]>,
}

impl<'a> Terminals<'a> {
    pub fn new(
        materials: &'a Materials,
        drawing: &'a Drawing,
        stack: &'a Stack,
        has_grounds: [bool; 2],
    ) -> Self {
        let driven = materials.project.ports.iter().filter(|own| own.number > 0);
        let driven = Vec::from_iter(driven.filter_map(|own| {
            drawing.outline(own.edge).ok().map(|outline| {
                (outline.level, middle(outline.edge(own.edge.index).map(Place::point)))
            })
        }));
        let inner = drawing.walls.grown(-drawing.tolerance());
        let region = |level| {
            let all = drawing.region(drawing.metal(level));
            let is_driven = |piece: &[Ring]| {
                driven.iter().any(|own| {
                    own.0 == level
                        && edges(&piece[0])
                            .any(|edge| distance_to(edge, own.1) <= drawing.tolerance())
                })
            };
            let grounded = pieces(&all)
                .filter(|piece| {
                    piece[0].iter().any(|&own| !inner.contains(own)) && !is_driven(piece)
                })
                .flatten()
                .cloned()
                .collect();
            [all, grounded]
        };
        Self {
            materials,
            drawing,
            stack,
            has_grounds,
            regions: (0..materials.project.layers.len() as i64 - 1).map(region).collect(),
        }
    }

    fn misplaced(what: &str) -> Diagnostic {
        Diagnostic::new(
            Code::InvalidImport,
            format!("{what} is on no metal within the box"),
            "move it in Sonnet, or leave out --snap",
        )
    }

    /// The middle of what the box holds of a port's edge.
    fn spot(&self, port: &Port) -> Outcome<Spot> {
        let (outline, walls) = (self.drawing.outline(port.edge)?, self.drawing.walls);
        let [from, to] = outline.edge(port.edge.index);
        let inside = |point: Point| point.clamp(walls.low, walls.high);
        let ends = [from, to].map(|own| inside(own.point()));
        if outline.kind != Kind::Metal
            || !(0..self.regions.len() as i64).contains(&outline.level)
            || length(ends) <= self.drawing.tolerance()
        {
            return Err(Self::misplaced(&format!("port {}", port.number)));
        }
        let place = if ends == [from.point(), to.point()] {
            from.toward(to, 0.5)
        } else {
            middle(ends).into()
        };
        let edge = if ring_area(&outline.ring()) > 0.0 { ends } else { [ends[1], ends[0]] };
        let spot = Spot {
            place,
            layer: self.stack.layer_of(outline),
            level: outline.level,
            edge,
            width: None,
        };
        // A port on a wall takes all that is merged with its polygon there.
        let merged = self.regions[outline.level as usize][0].iter().flat_map(|ring| edges(ring));
        let whole = merged
            .filter(|&own| self.wall(own).is_some() && self.wall(edge).is_some())
            .find(|&own| distance_to(own, middle(edge)) <= self.drawing.tolerance());
        Ok(match whole.filter(|&own| length(own) > (1.0 + ALIKE) * length(edge)) {
            Some(edge) => Spot { place: middle(edge).into(), edge, ..spot },
            None => spot,
        })
    }

    fn wall(&self, edge: Segment) -> Option<Side> {
        let Rect { low, high } = self.drawing.walls;
        let sides = [
            (Side::Left, 0, low),
            (Side::Right, 0, high),
            (Side::Top, 1, high),
            (Side::Bottom, 1, low),
        ];
        sides
            .into_iter()
            .find(|(_, axis, corner)| {
                edge.iter()
                    .all(|own| (own[*axis] - corner[*axis]).abs() <= self.drawing.tolerance())
            })
            .map(|own| own.0)
    }

    /// The `[[port]]` tables, in the order of Sonnet's numbers.
    pub fn ports(&self, notes: &mut Notes) -> Outcome<Vec<String>> {
        let project = self.materials.project;
        let mut driven = Vec::<(&Port, Spot)>::new();
        let mut returning = Vec::new();
        for port in &project.ports {
            let (spot, list) =
                (self.spot(port)?, if port.number > 0 { &mut driven } else { &mut returning });
            let is_known = |own: &(&Port, Spot)| {
                (own.0.number, own.1.level) == (port.number, spot.level)
                    && distance_to(own.1.edge, middle(spot.edge)) <= self.drawing.tolerance()
            };
            if !list.iter().any(is_known) {
                list.push((port, spot));
            }
        }
        driven.sort_by_key(|own| own.0.number);
        if project.has_inner_planes {
            notes.left_out("the reference planes of co-calibrated ports are left out");
        }
        let (mut tables, mut partners) = (Vec::new(), Vec::new());
        for (index, (port, spot)) in driven.iter().cloned().enumerate() {
            let number = port.number;
            let twins = driven.iter().filter(|own| own.0.number == number).count();
            if twins > 1 {
                notes.changed(format!("the {twins} edges of port {number} are ports of their own: join them in the results"));
            } else if number != index as i64 + 1 {
                notes.changed(format!("port {number} is port {} here", index + 1));
            }
            if port.is_dispersive {
                notes.left_out(format!(
                    "the inductance and capacitance in the reference of port {number} are left out"
                ));
            }
            let returns = Vec::from_iter(
                returning.iter().filter(|own| own.0.number == -number).map(|own| own.1.clone()),
            );
            let [resistance, reactance] =
                [self.amount(&port.impedance[0])?, self.amount(&port.impedance[1])?];
            let impedance = |share: f64| {
                format!(
                    "impedance = {}\n",
                    (resistance.clone() * share).with_reactance(&(reactance.clone() * share))
                )
            };
            let Some(side) = self.wall(spot.edge) else {
                tables.push(format!(
                    "[[port]]\n{}{}",
                    self.inner_port(port, spot, &returns, notes),
                    impedance(1.0)
                ));
                continue;
            };
            let line = |own: &Spot| {
                let shift = self.shift(port, self.wall(own.edge).unwrap_or(side))?;
                Ok::<_, Diagnostic>(format!("[[port]]\n{}\n{shift}", own.keys("\n")))
            };
            match &returns[..] {
                [other]
                    if other.level == spot.level
                        && (length(other.edge) / length(spot.edge) - 1.0).abs() < ALIKE =>
                {
                    notes.changed(format!("the pair of port {number} is two ports, each with half its impedance; the second strips come last"));
                    tables.push(line(&spot)? + &impedance(0.5));
                    partners.push(line(other)? + &impedance(0.5));
                }
                _ => {
                    if !returns.is_empty() {
                        notes.changed("the edges of negative ports are grounded on the walls, which Sonnet lets float");
                    }
                    let grounds = Vec::from_iter(
                        returns
                            .iter()
                            .filter(|own| self.wall(own.edge) == Some(side))
                            .map(Spot::inline),
                    );
                    let grounds = if grounds.is_empty() {
                        String::new()
                    } else {
                        format!("grounds = [{}]\n", grounds.join(", "))
                    };
                    tables.push(line(&spot)? + &grounds + &impedance(1.0));
                }
            }
        }
        Ok([tables, partners].concat())
    }

    fn amount(&self, value: &planarem_import::sonnet::Value) -> Outcome<Amount> {
        self.materials.variables.amount(value)
    }

    fn shift(&self, port: &Port, side: Side) -> Outcome<String> {
        let shared = self
            .materials
            .project
            .reference_planes
            .iter()
            .find(|own| own.0 == side)
            .map(|own| &own.1);
        let axis = usize::from(matches!(side, Side::Top | Side::Bottom));
        let shift = match port.offset.as_ref().or(shared).filter(|_| !self.materials.project.is_raw)
        {
            None => return Ok(String::new()),
            Some(Offset::Length(value)) => self.drawing.on_grid(self.amount(value)?, axis),
            Some(&Offset::To(vertex)) => {
                let own = self.drawing.outline(vertex)?.places[vertex.index].0[axis].clone();
                if matches!(side, Side::Left | Side::Bottom) {
                    own
                } else {
                    Amount::from(self.drawing.walls.high[axis]) - own
                }
            }
        };
        Ok(format!("shift = {shift}\n"))
    }

    /// A source between two polygons, or else a pin.
    fn inner_port(
        &self,
        port: &Port,
        mut spot: Spot,
        returns: &[Spot],
        notes: &mut Notes,
    ) -> String {
        if port.offset.is_some() {
            notes.left_out(format!(
                "the reference plane of port {} is left out, since it is on no wall",
                port.number
            ));
        }
        let flow = inward(spot.edge);
        if !port.is_grounded
            && contains(
                &self.regions[spot.level as usize][0],
                spot.place.point() - 10.0 * self.drawing.tolerance() * flow,
            )
        {
            if !returns.is_empty() {
                notes.left_out(format!(
                    "the negative edges of port {} are left out, since it is a gap",
                    port.number
                ));
            }
            return format!(
                "kind = \"gap\"\n{}\ndirection = {}\n",
                spot.keys("\n"),
                Place::from(flow)
            );
        }
        spot.width = self.fitted(&spot, length(spot.edge).into());
        format!("kind = \"pin\"\n{}{}\n", spot.keys("\n"), self.back(&spot, returns, "\n", notes))
    }

    /// Of the edges of some `rings` that are on no wall and are longer than `least`.
    fn nearest_edge<'r>(
        &self,
        rings: impl Iterator<Item = &'r Ring>,
        least: f64,
        point: Point,
    ) -> Option<Segment> {
        let all = rings
            .flat_map(|ring| edges(ring))
            .filter(|&own| self.wall(own).is_none() && length(own) > least);
        all.min_by(|&a, &b| distance_to(a, point).total_cmp(&distance_to(b, point)))
    }

    /// As much of a width as the edge has room for. Without one, a terminal is all of its edge.
    fn fitted(&self, spot: &Spot, width: Amount) -> Option<Amount> {
        let edge = self.nearest_edge(
            self.regions[spot.level as usize][0].iter(),
            0.0,
            spot.place.point(),
        )?;
        let fraction = nearest_fraction(edge, spot.place.point());
        let room = 2.0 * length(edge) * fraction.min(1.0 - fraction);
        (width.value < (1.0 - ALIKE) * length(edge))
            .then(|| if width.value <= room { width } else { room.into() })
    }

    /// The `return` of a pin: those that are `given`, or else the nearest ground.
    fn back(&self, spot: &Spot, given: &[Spot], before: &str, notes: &mut Notes) -> String {
        if !given.is_empty() {
            return format!(
                "{before}return = [{}]",
                Vec::from_iter(given.iter().map(Spot::inline)).join(", ")
            );
        }
        let (levels, at) = (self.regions.len() as i64, spot.place.point());
        let (inside, least) = (
            at + 10.0 * self.drawing.tolerance() * inward(spot.edge),
            length(spot.edge).max(self.drawing.cell.max_element()),
        );
        let is_ground = |&level: &i64| match level {
            -1 => self.has_grounds[0],
            _ if level == levels => self.has_grounds[1],
            _ => level != spot.level && contains(&self.regions[level as usize][1], inside),
        };
        let nearest = (spot.level + 1..=levels).chain((-1..spot.level).rev()).find(is_ground);
        let others = |level: i64| {
            pieces(&self.regions[level as usize][1])
                .filter(move |own| level != spot.level || !contains(own, inside))
                .flatten()
        };
        let beside = || {
            (0..levels)
                .filter_map(|level| Some((level, self.nearest_edge(others(level), least, at)?)))
                .min_by(|a, b| distance_to(a.1, at).total_cmp(&distance_to(b.1, at)))
        };
        let own = match nearest {
            Some(level) if level < 0 || level == levels => quoted(&self.stack.end(level)),
            Some(level) => {
                format!("{{ at = {}, layer = {} }}", spot.place, quoted(&self.stack.end(level)))
            }
            None => {
                let Some((level, edge)) = beside() else {
                    notes.changed("a pin with no ground near it returns to the bottom cover, as if that had no resistance");
                    return String::new();
                };
                let width = least.min(length(edge) / 2.0);
                let margin = width / length(edge) / 2.0;
                let place = Place::from(point_along(
                    edge,
                    nearest_fraction(edge, at).clamp(margin, 1.0 - margin),
                ));
                format!(
                    "{{ at = {place}, layer = {}, width = {} }}",
                    quoted(&self.stack.end(level)),
                    Amount::from(width)
                )
            }
        };
        format!("{before}return = {own}")
    }

    fn pin(&self, component: &Component, pin: &Pin) -> Outcome<Spot> {
        let misplaced = || Self::misplaced(&format!("a pin of {:?}", component.name));
        let (outline, index, fraction) = self
            .drawing
            .nearest(pin.level, pin.at)
            .filter(|_| (0..self.regions.len() as i64).contains(&pin.level))
            .ok_or_else(misplaced)?;
        let [from, to] = outline.edge(index);
        let ends = [from.point(), to.point()];
        let polygons = self.materials.project.polygons.iter().filter(|own| own.level == pin.level);
        let reach = length(ends).max(4.0 * self.drawing.cell.max_element());
        if polygons.flat_map(|own| edges(&own.vertices)).all(|own| distance_to(own, pin.at) > reach)
        {
            return Err(misplaced());
        }
        let edge = if ring_area(&outline.ring()) > 0.0 { ends } else { [ends[1], ends[0]] };
        let width = pin
            .width
            .as_ref()
            .map(|own| self.amount(own))
            .transpose()?
            .filter(|own| own.value < length(edge));
        let margin = width.as_ref().map_or(0.5, |own| own.value / length(edge) / 2.0).max(0.0);
        let mut spot = Spot {
            place: from.toward(to, fraction.clamp(margin, 1.0 - margin)),
            layer: self.stack.layer_of(outline),
            level: pin.level,
            edge,
            width: None,
        };
        spot.width = self.fitted(&spot, width.unwrap_or(length(edge).into()));
        Ok(spot)
    }

    /// The ports and the parts that the components become. `model` finds a Touchstone file that can be used.
    pub fn components(
        &self,
        model: impl Fn(&str) -> Option<PathBuf>,
        folder: &Path,
        notes: &mut Notes,
    ) -> Outcome<[Vec<String>; 2]> {
        let (project, mut ports, mut parts) = (self.materials.project, Vec::new(), Vec::new());
        for component in &project.components {
            let name = &component.name;
            let spots = |is_ground: bool| {
                component
                    .pins
                    .iter()
                    .filter(|own| (own.number == 0) == is_ground)
                    .map(|own| self.pin(component, own))
                    .collect::<Outcome<Vec<_>>>()
            };
            let (pins, grounds) = (spots(false)?, spots(true)?);
            if component.has_reference_planes {
                notes.left_out(format!("the reference planes of {name:?} are left out"));
            }
            let scaled = |key: &str, value, size: f64, unit: &str| {
                Ok::<_, Diagnostic>(Some(format!(
                    "{key} = {}",
                    (self.amount(value)? * size).in_unit(unit)
                )))
            };
            let (element, file) = match &component.model {
                ComponentModel::Resistor(value) => {
                    (scaled("resistance", value, project.units.resistance, "ohm")?, None)
                }
                ComponentModel::Inductor(value) => {
                    (scaled("inductance", value, project.units.inductance * 1e9, "nH")?, None)
                }
                ComponentModel::Capacitor(value) => {
                    (scaled("capacitance", value, project.units.capacitance * 1e12, "pF")?, None)
                }
                ComponentModel::File(key) => (None, project.files.get(key)),
                _ => (None, None),
            };
            let head = format!("[[part]]\nname = {}\n", quoted(name));
            if let (Some(element), [a, b]) = (element, &pins[..]) {
                parts.push(format!(
                    "{head}kind = \"pin\"\n{}\nreturn = {}\n{element}\n",
                    a.keys("\n"),
                    b.inline()
                ));
            } else if let Some(path) = file.and_then(|own| model(own)) {
                let pins = String::from_iter(pins.iter().map(|own| {
                    format!(
                        "  {{ {}{} }},\n",
                        own.keys(", "),
                        self.back(own, &grounds, ", ", notes)
                    )
                }));
                parts
                    .push(format!("{head}file = {}\npins = [\n{pins}]\n", relative(&path, folder)));
            } else {
                if component.model != ComponentModel::None {
                    let model = file.map_or("its model is not carried over".into(), |own| {
                        format!("{own:?} is missing or does not fit")
                    });
                    notes.tell(
                        Code::PartsLeftOut,
                        format!("the pins of {name:?} are ports, since {model}"),
                    );
                }
                for (number, own) in (1..).zip(&pins) {
                    let is_twin =
                        project.components.iter().filter(|own| own.name == *name).count() > 1;
                    let label = quoted(&if is_twin {
                        format!("{name}.{number} ({})", ports.len() + 1)
                    } else {
                        format!("{name}.{number}")
                    });
                    ports.push(format!(
                        "[[port]]\nname = {label}\nkind = \"pin\"\n{}{}\n",
                        own.keys("\n"),
                        self.back(own, &grounds, "\n", notes)
                    ));
                }
            }
        }
        Ok([ports, parts])
    }
}
