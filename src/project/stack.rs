//! `[stack]`: the dielectrics, the metals among them, and what lies above and below.

use super::field::{Field, Read, Table};
use super::keys::{COATING, COVER, DIELECTRIC, HALF_SPACE, LOSSY_GROUND, METAL, STACK, Side};
use super::{limits, materials, ready, stack_file};
use crate::diagnostic::{Code, Diagnostic, Span, suggest};
use crate::units::Dimension;
use planarem_media::{Boundary, Dielectric, DielectricLayer, Plane, Stack};
use planarem_mom::{Coating, End, Material};

const LAYERS: &str = "[{ metal = \"top\" }, { dielectric = \"core\", thickness = 0.8, er = 4.4 }]";
/// The solver needs a layer, so a lone sheet gets this much of what lies above it.
const LONE_SHEET_COVER: f64 = 1e-3;
const MOST_COVER_OHMS: f64 = 1e4;

#[derive(Clone, Copy, Debug)]
pub enum Substance {
    Dielectric(Dielectric),
    Metal(Material),
    /// With its thickness at the sides. Its heights are those of its flat part.
    Coating(Dielectric, f64),
}

/// An entry of `layers`.
#[derive(Clone, Debug)]
pub struct StackEntry {
    pub name: String,
    /// The heights of its two faces, above the bottom of the stack.
    pub heights: [f64; 2],
    pub substance: Substance,
    pub stops_vias: bool,
    pub lies_below: bool,
    /// A dielectric that lies only where it is drawn.
    pub is_drawn: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Stackup {
    pub stack: Stack,
    /// The layers from the bottom up.
    pub entries: Vec<StackEntry>,
    /// The stack comes from `use` and serves many projects, so some of its metals may be empty.
    pub is_shared: bool,
}

impl Stackup {
    /// The metals from the bottom up, which is how they are numbered.
    pub fn metals(&self) -> impl Iterator<Item = (&StackEntry, Material)> + Clone {
        self.entries.iter().filter_map(|entry| match entry.substance {
            Substance::Metal(material) => Some((entry, material)),
            _ => None,
        })
    }

    pub fn metal(&self, index: usize) -> &StackEntry {
        self.metals().nth(index).expect("metals are numbered by the stack").0
    }

    /// From the innermost. `drawn` are the outlines of the drawn dielectrics.
    pub fn coatings(&self, metal: usize, drawn: &[Vec<planarem_geometry::Ring>]) -> Vec<Coating> {
        let above =
            self.entries.iter().skip_while(|own| !std::ptr::eq(*own, self.metal(metal))).skip(1);
        let coating = |own: &StackEntry| match own.substance {
            Substance::Coating(_, side_thickness) => {
                let rings = self
                    .drawn()
                    .zip(drawn)
                    .find(|other| std::ptr::eq(other.0, own))
                    .map(|own| own.1.clone());
                Some(Coating { heights: own.heights, side_thickness, rings })
            }
            _ => None,
        };
        above.map_while(coating).collect()
    }

    /// Puts the flat parts of the coatings into the layers, and gives them their heights. Each has only its thickness so far.
    pub fn lay_coatings(&mut self) -> Read<()> {
        let (mut reached, mut rise, mut filled) = (0.0, 0.0, None);
        for place in 0..self.entries.len() {
            let StackEntry { heights: [bottom, top], substance, .. } = self.entries[place];
            let Substance::Coating(medium, side) = substance else {
                // The top of a plane is the surface.
                reached = if self.stack.plane_at(bottom).is_some() { top } else { bottom };
                rise = top - reached;
                let coatings = self.entries[place + 1..]
                    .iter()
                    .take_while(|own| matches!(own.substance, Substance::Coating(..)));
                let all = top - bottom + coatings.map(|own| own.heights[1]).sum::<f64>();
                filled = (reached > bottom)
                    .then(|| ([bottom, top], self.stack.medium_at(bottom.midpoint(top)), all));
                continue;
            };
            let heights = [reached, reached + top - bottom];
            let is_metal = |own: &&StackEntry| matches!(own.substance, Substance::Metal(_));
            let next = self.entries[place..].iter().find(is_metal).map(|own| own.heights[0]);
            let lid = next.or(self.stack.above.is_ground().then(|| self.stack.thickness()));
            if lid.is_some_and(|own| heights[1] + rise > own - self.stack.coincident()) {
                let remedy = "it adds no height: give the dielectric above it more thickness than the coatings have";
                let error = Diagnostic::new(
                    Code::InvalidProject,
                    "this coating reaches the conductor above it",
                    remedy,
                );
                return Err(error.at(self.entries[place].span.clone()));
            }
            self.stack.fill(heights, medium);
            self.stack.split_at(heights[1] + rise);
            // It sinks into a plane's openings: formulation.md (K3).
            if let Some((plane @ [bottom, top], base, all)) = filled {
                let filling = self.stack.medium_at(bottom.midpoint(top));
                self.stack.fill(
                    plane,
                    filling.with_share(
                        base,
                        medium,
                        side.midpoint(heights[1] - heights[0]).min(all) / all,
                    ),
                );
            }
            (self.entries[place].heights, reached) = (heights, heights[1]);
        }
        Ok(())
    }

    pub fn is_plane(&self, metal: usize) -> bool {
        self.stack.plane_at(self.metal(metal).heights[0]).is_some()
    }

    fn make_plane(&mut self, metal: usize) {
        let (&StackEntry { heights, .. }, material) =
            self.metals().nth(metal).expect("it is a metal");
        if !self.is_plane(metal) {
            let place = self.stack.planes.partition_point(|own| own.heights[0] < heights[0]);
            self.stack.planes.insert(place, Plane { heights, plate: material.plate(heights) });
        }
    }

    /// Joins the like layers round a capacitor's plate that is not drawn, so that it cuts no via into slivers.
    pub fn close_round(&mut self, metal: usize) {
        let StackEntry { heights: [bottom, top], stops_vias, .. } = *self.metal(metal);
        let face = self
            .stack
            .faces()
            .position(|own| own == bottom)
            .filter(|_| stops_vias && top == bottom);
        let layers = &mut self.stack.layers;
        if let Some(face) = face.filter(|&own| {
            (1..layers.len()).contains(&own) && layers[own - 1].medium == layers[own].medium
        }) {
            layers[face - 1].thickness += layers.remove(face).thickness;
            let place = self
                .entries
                .iter()
                .position(|own| own.heights == [bottom; 2])
                .expect("it is listed");
            if let [Substance::Dielectric(_), Substance::Dielectric(_)] =
                [place - 1, place + 1].map(|own| self.entries[own].substance)
            {
                self.entries[place - 1].heights[1] = self.entries.remove(place + 1).heights[1];
            }
        }
    }

    /// The entries from the top, without the plates that were closed round.
    pub fn listed(&self) -> impl Iterator<Item = &StackEntry> {
        let is_closed = move |place: usize| {
            self.entries[place].stops_vias
                && place > 0
                && self.entries[place - 1].heights[1] > self.entries[place].heights[1]
        };
        (0..self.entries.len())
            .rev()
            .filter(move |&own| !is_closed(own))
            .map(|own| &self.entries[own])
    }

    /// What a picture of a metal's cells shows.
    #[cfg(feature = "cli")]
    pub fn label(&self, metal: usize) -> String {
        let name = &self.metal(metal).name;
        if self.is_plane(metal) { format!("openings in {name}") } else { name.clone() }
    }

    /// The ground planes and the planes, from the bottom up.
    pub fn endless(&self) -> impl DoubleEndedIterator<Item = End> {
        let planes = (0..self.metals().count()).filter(|&own| self.is_plane(own)).map(End::Metal);
        let [below, above] = [(self.stack.below, End::Below), (self.stack.above, End::Above)]
            .map(|(side, end)| side.is_ground().then_some(end));
        below.into_iter().chain(planes).chain(above)
    }

    fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.metals().map(|(entry, _)| entry.name.as_str())
    }

    /// The metal that a field names.
    pub fn named(&self, field: Field) -> Read<usize> {
        let name = field.text()?;
        let cause = || format!("the stack has no metal named {name:?}");
        self.names()
            .position(|own| own == name)
            .ok_or_else(|| field.error(cause(), suggest(name, self.names())))
    }

    /// The drawn dielectrics from the bottom up, which is how they are numbered.
    pub fn drawn(&self) -> impl Iterator<Item = &StackEntry> + Clone {
        self.entries.iter().filter(|own| own.is_drawn)
    }

    /// The drawn dielectric that a field names, if it names a dielectric.
    pub fn drawn_named(&self, field: Field) -> Read<Option<usize>> {
        let name = field.text()?;
        let found = self.drawn().position(|own| own.name == name);
        if found.is_none()
            && self.names().all(|own| own != name)
            && self
                .entries
                .iter()
                .any(|own| own.name == name && !matches!(own.substance, Substance::Metal(_)))
        {
            return Err(field.error(
                format!("the dielectric {name:?} is endless, and the stack has no metal named so"),
                "give it `drawn = true` to draw its outline",
            ));
        }
        Ok(found)
    }

    /// The metal in a table's `layer`, which a stack of one metal does not need.
    pub fn layer(&self, table: Table) -> Read<usize> {
        if table.get("layer").is_none() && self.metals().count() == 1 {
            return Ok(0);
        }
        let example = format!("{:?}", self.names().last().unwrap_or_default());
        self.named(table.required("layer", &example)?)
    }

    /// The metal or ground plane that a field names.
    pub fn end(&self, field: Field) -> Read<End> {
        let name = field.text()?;
        let (end, side) = match name {
            "below" => (End::Below, self.stack.below),
            "above" => (End::Above, self.stack.above),
            _ => return self.named(field).map(End::Metal),
        };
        let remedy = format!("set {name} = \"ground\" in [stack], or name a metal");
        let missing = || field.error(format!("there is no ground plane {name}"), remedy);
        side.is_ground().then_some(end).ok_or_else(missing)
    }

    /// Where a vertical conductor between two ends starts and stops.
    pub fn span(&self, ends: [End; 2]) -> [f64; 2] {
        [0, 1].map(|end| match ends[end] {
            End::Below => 0.0,
            End::Metal(metal) => self.metal(metal).heights[1 - end],
            End::Above => self.stack.thickness(),
        })
    }

    /// The least distance from a metal to a ground plane.
    pub fn clearance(&self) -> f64 {
        let faces = self.metals().flat_map(|(entry, _)| entry.heights);
        faces
            .filter_map(|height| self.stack.distance_to_ground(height))
            .fold(f64::INFINITY, f64::min)
    }
}

/// Its coatings are not laid yet.
pub fn read(field: Field) -> Read<Stackup> {
    let table = field.table(&STACK)?;
    let mut stackup = listed_or_used(table)?;
    for name in table.optional("planes", |own| own.list("[\"Metal1\"]"))?.unwrap_or_default() {
        stackup.make_plane(stackup.named(name)?);
    }
    Ok(stackup)
}

fn listed_or_used(table: Table) -> Read<Stackup> {
    let sides = [table.optional("below", boundary)?, table.optional("above", boundary)?];
    let Some(name) = table.get("use") else { return layered(table, sides) };
    if let Some(layers) = table.get("layers") {
        return Err(layers.error("[stack] has both `use` and `layers`", "keep one of the two"));
    }
    let mut stackup = stack_file::with_stack(name, |field| {
        let table = field.table(&STACK)?;
        if let Some(nested) = table.get("use") {
            return Err(nested.error("a stack file cannot use another", "list its `layers`"));
        }
        let own = [table.optional("below", boundary)?, table.optional("above", boundary)?];
        layered(table, [0, 1].map(|side| sides[side].or(own[side])))
    })?;
    stackup.entries.iter_mut().for_each(|entry| entry.span = name.span());
    Ok(Stackup { is_shared: true, ..stackup })
}

fn layered(table: Table, [below, above]: [Option<Boundary>; 2]) -> Read<Stackup> {
    let list = table.required("layers", LAYERS)?;
    let listed = list.list(LAYERS)?;
    let rule = format!("within the limit of {} entries", limits::STACK_ENTRIES);
    list.require(listed.len() <= limits::STACK_ENTRIES, &rule, "merge similar dielectrics")?;
    let above = above.unwrap_or(Boundary::HalfSpace(Dielectric::AIR));

    // From the top, each with its name, its thickness and the medium at its height.
    let mut read: Vec<(Field, f64, Substance, Dielectric)> = Vec::new();
    let (mut planes, mut stopping, mut hanging, mut drawn) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    // Each with the place in `read` of the metal that it lies on.
    let mut coatings: Vec<(usize, Field, f64, Substance, bool)> = Vec::new();
    for entry in listed {
        let entry = entry.any_table("a layer")?;
        if let Some(name) = entry.get("metal") {
            let entry = entry.checked(&METAL)?;
            let (thickness, material) = materials::metal(entry)?;
            let thickness = if entry.optional("sheet", Field::flag)?.unwrap_or(false) {
                0.0
            } else {
                thickness
            };
            planes.extend(
                entry.optional("plane", Field::flag)?.unwrap_or(false).then(|| name.as_text()),
            );
            stopping.extend(
                entry.optional("stops_vias", Field::flag)?.unwrap_or(false).then(|| name.span()),
            );
            hanging.extend(
                entry.optional("lies_below", Field::flag)?.unwrap_or(false).then_some(read.len()),
            );
            let is_metal =
                |earlier: &&(_, _, Substance, _)| matches!(earlier.2, Substance::Metal(_));
            let reserved = ["", "below", "above"].contains(&name.text()?);
            let rule = "a name other than \"below\" and \"above\"";
            name.require(!reserved, rule, "call it \"top\", say")?;
            let is_unique =
                read.iter().filter(is_metal).all(|earlier| earlier.0.as_text() != name.as_text());
            name.require(is_unique, "unique", "an earlier metal has this name")?;
            if read.last().is_some_and(|last| is_metal(&last)) {
                let remedy = "put a dielectric between the two, or make them one metal";
                return Err(name.error("this metal lies directly on another", remedy));
            }
            let beside =
                read.last().map(|last| last.3).or(above.medium()).ok_or_else(|| on_ground(name))?;
            read.push((name, thickness, Substance::Metal(material), beside));
        } else if let Some(label) = entry.get("dielectric") {
            let entry = entry.checked(&DIELECTRIC)?;
            let field = entry.required("thickness", "0.8")?;
            let thickness = materials::thickness(field, "dielectric", [1e-9, 30e-3])?;
            let medium = materials::medium(entry)?;
            drawn.extend(
                entry.optional("drawn", Field::flag)?.unwrap_or(false).then_some(read.len()),
            );
            read.push((label, thickness, Substance::Dielectric(medium), medium));
        } else if let Some(label) = entry.get("coating") {
            let entry = entry.checked(&COATING)?;
            let thickness = materials::thickness(
                entry.required("thickness", "0.02")?,
                "coating",
                [1e-9, 1e-3],
            )?;
            let side = entry.optional("side_thickness", |field| {
                field
                    .require(field.length()? >= 0.0, "at least 0", "give a length")
                    .and(field.length())
            })?;
            coatings.push((
                read.len(),
                label,
                thickness,
                Substance::Coating(materials::medium(entry)?, side.unwrap_or(thickness)),
                entry.optional("drawn", Field::flag)?.unwrap_or(false),
            ));
        } else {
            let remedy = "add metal = \"NAME\" or dielectric = \"NAME\"";
            let cause = "this layer is neither a metal nor a dielectric";
            return Err(entry.whole.error(cause, remedy));
        }
    }
    let below = below.map_or_else(|| boundary(table.required("below", "\"ground\"")?), Ok)?;
    if let Some(&(name, _, Substance::Metal(_), _)) = read.last().filter(|_| below.is_ground()) {
        return Err(on_ground(name));
    }

    let labels = || read.iter().map(|own| own.0).chain(coatings.iter().map(|own| own.1));
    for label in drawn
        .iter()
        .map(|&own| read[own].0)
        .chain(coatings.iter().filter(|own| own.4).map(|own| own.1))
    {
        let remedy = "shapes name a drawn dielectric by it: give this one a label of its own";
        label.require(
            labels().filter(|own| own.as_text() == label.as_text()).count() == 1,
            "unique",
            remedy,
        )?;
    }
    let is_on_metal = |place: usize| {
        read.get(place).is_some_and(|own| matches!(own.2, Substance::Metal(_)))
            && !hanging.contains(&place)
    };
    if let Some((_, label, ..)) = coatings.iter().find(|own| !is_on_metal(own.0)) {
        let remedy =
            "list it directly above a metal that has no `lies_below`, or make it a dielectric";
        return Err(label.error("this coating lies on no metal", remedy));
    }
    for &metal in &hanging {
        read[metal].3 = read
            .get(metal + 1)
            .map(|next| next.3)
            .or(below.medium())
            .expect("no metal lies on a ground");
    }

    let (mut layers, mut entries, mut height) = (Vec::new(), Vec::new(), 0.0);
    for (place, &(name, thickness, substance, medium)) in read.iter().enumerate().rev() {
        let heights = [height, height + thickness];
        let (name, span) = (name.text()?.into(), name.span());
        entries.push(StackEntry {
            name,
            heights,
            substance,
            stops_vias: stopping.contains(&span),
            is_drawn: drawn.contains(&place),
            lies_below: hanging.contains(&place),
            span,
        });
        for &(_, label, thickness, substance, is_drawn) in
            coatings.iter().rev().filter(|own| own.0 == place)
        {
            entries.push(StackEntry {
                name: label.text()?.into(),
                heights: [0.0, thickness],
                substance,
                stops_vias: false,
                is_drawn,
                lies_below: false,
                span: label.span(),
            });
        }
        layers.extend((thickness > 0.0).then_some(DielectricLayer { thickness, medium }));
        height = heights[1];
    }
    if let (true, Some(medium)) = (layers.is_empty(), above.medium()) {
        layers.push(DielectricLayer { thickness: LONE_SHEET_COVER, medium });
    }
    let mut stackup =
        Stackup { stack: Stack::new(layers, [below, above]), entries, is_shared: false };
    for metal in 0..stackup.metals().count() {
        if planes.contains(&Some(&stackup.metal(metal).name)) {
            stackup.make_plane(metal);
        }
    }
    if stackup.metals().next().is_none() {
        return Err(list.error("the stack has no metal", "add { metal = \"top\" } to draw on"));
    }
    Ok(stackup)
}

fn on_ground(name: Field) -> Diagnostic {
    let remedy = "layers run from top to bottom: put a dielectric between the two";
    name.error("the metal lies directly on a ground plane", remedy)
}

fn boundary(field: Field) -> Read<Boundary> {
    let Ok(table) = field.any_table("a boundary") else {
        return Ok(match field.choice()? {
            Side::Ground => Boundary::Ground,
            Side::Open => Boundary::HalfSpace(Dielectric::AIR),
        });
    };
    if table.get("er").is_some() || table.get("material").is_some_and(ready::is_dielectric) {
        return materials::medium(table.checked(&HALF_SPACE)?).map(Boundary::HalfSpace);
    }
    if let Some(field) = table.get("sheet_resistance") {
        table.checked(&COVER)?;
        let ohms = field.not_negative(Dimension::RESISTANCE, "376.73")?;
        field.require(
            ohms <= MOST_COVER_OHMS,
            "at most 10 kohm",
            "for an open side, write \"open\"",
        )?;
        return Ok(if ohms == 0.0 { Boundary::Ground } else { Boundary::Cover(ohms) });
    }
    let table = table.checked(&LOSSY_GROUND)?;
    // A ground has one face, so its roughness is no table.
    table.optional("roughness", Field::length)?;
    let conductor = materials::conductor(table)?;
    let remedy = "give a lossy ground its `conductivity`, or a half-space its `er`";
    conductor
        .map(|(conductor, [roughness, ..])| Boundary::LossyGround(conductor, roughness))
        .ok_or_else(|| field.error("this boundary has no material", remedy))
}
