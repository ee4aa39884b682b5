//! Sonnet's levels as a stack, and its polygons as shapes and vias on that.
//!
//! A level may hold several metals, and a stack's entry only one. So each level has a main metal.
//! A taller one stands on that as a via with a cap, and a film lies just beside it, joined along their common edges.

use super::amount::Amount;
use super::drawing::{Drawing, Outline};
use super::materials::{Conductor, Materials};
use super::{Notes, Outcome};
use crate::propose::text::quoted;
use planarem_geometry::segment::outward;
use planarem_geometry::{Ring, Shape, edges, unite, within};
use planarem_import::sonnet::{Growth, Kind, Value};
use std::collections::BTreeMap;

/// A metal that rises this many times as far as its level's main one keeps its own height.
const TALLER: f64 = 1.5;
/// How far a film lies from its level, and how wide its joints are, as a fraction of the thinner layer beside it and of a cell.
const FILM_OFFSET: f64 = 0.01;
const JOINT_WIDTH: f64 = 0.5;
/// A metal with ports that would reach the next level fills this fraction of the way there.
const FILLED: f64 = 0.99;

/// A metal of the stack, between two depths under the top cover.
struct Slab {
    name: String,
    depths: [Amount; 2],
    keys: String,
}

/// A film beside its level's main metal.
struct Film {
    name: String,
    level: i64,
    is_below: bool,
    region: Vec<Ring>,
}

pub struct Stack<'a> {
    materials: &'a Materials<'a>,
    drawing: &'a Drawing,
    /// Of the top cover, each level and the bottom cover.
    depths: Vec<Amount>,
    slabs: Vec<Slab>,
    /// The `[[shape]]` and `[[via]]` tables.
    pub tables: Vec<String>,
    /// The name of the metal that has each level's polygons of each material.
    names: BTreeMap<(i64, Option<usize>), String>,
    films: Vec<Film>,
}

impl<'a> Stack<'a> {
    /// `fed` are the outlines that have ports.
    pub fn new(
        materials: &'a Materials,
        drawing: &'a Drawing,
        fed: &[&Outline],
        notes: &mut Notes,
    ) -> Outcome<Self> {
        let mut depths = vec![Amount::from(0.0)];
        for (thickness, _) in &materials.project.layers {
            depths.push(depths[depths.len() - 1].clone() + materials.variables.amount(thickness)?);
        }
        let mut own = Self {
            materials,
            drawing,
            depths,
            slabs: Vec::new(),
            tables: Vec::new(),
            names: BTreeMap::new(),
            films: Vec::new(),
        };
        let mains = (0..own.levels())
            .map(|level| own.add_main(level, fed, notes))
            .collect::<Outcome<Vec<_>>>()?;
        for (level, main) in (0..).zip(mains) {
            main.map_or(Ok(()), |main| own.add_polygons(level, &main, fed, notes))?;
        }
        let levels = own.levels();
        let is_on_cover = |own: &Outline| {
            !matches!(own.kind, Kind::Via(_))
                && (own.level < 0 || own.kind == Kind::Metal && own.level == levels)
        };
        if drawing.outlines.iter().any(is_on_cover) {
            notes.left_out("the polygons that lie on a cover are left out");
        }
        for outline in &drawing.outlines {
            if let Kind::Via(to) = outline.kind {
                let ends = [[outline.level, to], [to, outline.level]]
                    .map(|[level, other]| own.landing(outline, level, other));
                let conductor = materials.numbered(outline.material, notes)?;
                if conductor.is_film() {
                    notes.left_out(format!("the vias of {:?} have no loss", conductor.name));
                }
                own.add_via(ends, drawing.polygons(outline, true), &conductor);
            }
        }
        Ok(own)
    }

    fn levels(&self) -> i64 {
        self.depths.len() as i64 - 2
    }

    fn depth(&self, level: i64) -> Amount {
        self.depths[(level + 1) as usize].clone()
    }

    /// The name of a level's main metal, or of a cover.
    pub fn end(&self, level: i64) -> String {
        match level {
            ..0 => "above".into(),
            _ if level >= self.levels() => "below".into(),
            _ => format!("level {level}"),
        }
    }

    /// What a via from an `other` level ends on: a film that lies beyond the main metal there, or else that.
    fn landing(&self, via: &Outline, level: i64, other: i64) -> String {
        let hull = planarem_geometry::convex_hull(via.ring());
        let is_met = |own: &&Film| {
            own.level == level
                && own.is_below == (other < level)
                && !within(&own.region, &hull).is_empty()
        };
        self.films.iter().rfind(is_met).map_or_else(|| self.end(level), |own| own.name.clone())
    }

    pub fn layer_of(&self, outline: &Outline) -> String {
        quoted(
            &self
                .names
                .get(&(outline.level, outline.material))
                .cloned()
                .unwrap_or_else(|| self.end(outline.level)),
        )
    }

    /// The conductor with the most area, of those that have ports if any has. A level that nothing uses has none.
    fn add_main(
        &mut self,
        level: i64,
        fed: &[&Outline],
        notes: &mut Notes,
    ) -> Outcome<Option<(Option<usize>, Conductor)>> {
        let mut claims = BTreeMap::<_, (bool, bool, f64)>::new();
        for outline in self.drawing.metal(level) {
            let claim = claims.entry(outline.material).or_default();
            *claim = (
                !self.materials.numbered(outline.material, notes)?.is_film(),
                claim.1 || fed.iter().any(|own| std::ptr::eq(*own, outline)),
                claim.2 + outline.area(),
            );
        }
        let ends_via =
            |own: &Outline| matches!(own.kind, Kind::Via(to) if to == level || own.level == level);
        let best = claims
            .into_iter()
            .max_by(|a, b| (a.1.0, a.1.1).cmp(&(b.1.0, b.1.1)).then(a.1.2.total_cmp(&b.1.2)))
            .map(|own| own.0);
        let Some(material) = best.or(self.drawing.outlines.iter().any(ends_via).then_some(None))
        else {
            return Ok(None);
        };
        let (mut main, depth) = (self.materials.numbered(material, notes)?, self.depth(level));
        let ceiling = self
            .slabs
            .last()
            .map_or(0.0, |own| own.depths[1].value)
            .max(self.depth(level - 1).value);
        let far = (depth.clone() - main.rise()).value;
        if far.min(depth.value) <= ceiling + self.drawing.tolerance()
            || far >= self.depth(level + 1).value - self.drawing.tolerance()
        {
            let room = if main.growth == Growth::Up {
                depth.value - ceiling
            } else {
                self.depth(level + 1).value - depth.value
            };
            // A wall would ground the cap of a metal with ports.
            if main.growth != Growth::None
                && room > self.drawing.tolerance()
                && fed.iter().any(|own| own.level == level)
            {
                notes.changed(format!(
                    "{:?} on level {level} has ports, so it ends just short of the next level",
                    main.name
                ));
                main.thickness = (FILLED * room).into();
            } else {
                main.growth = Growth::None;
            }
        }
        let mut depths = [depth.clone() - main.rise(), depth];
        depths.sort_by(|a, b| a.value.total_cmp(&b.value));
        self.slabs.push(Slab { name: self.end(level), depths, keys: main.keys() });
        Ok(Some((material, main)))
    }

    fn add_polygons(
        &mut self,
        level: i64,
        (material, main): &(Option<usize>, Conductor),
        fed: &[&Outline],
        notes: &mut Notes,
    ) -> Outcome<()> {
        let (name, drawing, mut by_material) =
            (self.end(level), self.drawing, BTreeMap::<_, Vec<_>>::new());
        drawing.metal(level).for_each(|own| by_material.entry(own.material).or_default().push(own));
        let (mut solid, mut films) = (Vec::new(), Vec::new());
        for (number, outlines) in by_material {
            let own = self.materials.numbered(number, notes)?;
            if own.is_film() && number != *material {
                films.push((number, own, outlines));
                continue;
            }
            let (rise, base) = (own.rise().value, main.rise().value);
            let is_fed =
                outlines.iter().any(|own| fed.iter().any(|other| std::ptr::eq(*own, *other)));
            if !is_fed && rise != 0.0 && (rise * base <= 0.0 || rise / base > TALLER) {
                notes.changed(format!("{:?} stands on {name:?} as a via with a cap", own.name));
                let cap = self.sheet_at(
                    self.depth(level) - own.rise(),
                    &format!("{name} cap"),
                    &Conductor { growth: Growth::None, ..own.clone() },
                    true,
                );
                if !matches!(&*cap, "above" | "below") {
                    self.add_shapes(&cap, &outlines);
                }
                outlines.iter().for_each(|outline| {
                    self.add_via([name.clone(), cap.clone()], drawing.polygons(outline, true), &own)
                });
            } else if own.keys() != main.keys() && number != *material {
                notes.changed(format!("{:?} on {name:?} is taken as {:?}, since a metal has one material and thickness", own.name, main.name));
            }
            solid.extend(outlines);
        }
        self.add_shapes(&name, &solid);
        let solid = drawing.region(solid.into_iter());
        for (order, (number, film, outlines)) in (1..).zip(films) {
            let room = [level, level + 1]
                .map(|own| (self.depth(own) - self.depth(own - 1)).value)
                .into_iter()
                .fold(drawing.cell.min_element() / FILM_OFFSET.sqrt(), f64::min);
            let offset = FILM_OFFSET
                * f64::from(order)
                * if main.growth == Growth::Down { -room } else { room };
            let own = self.sheet_at(
                self.depth(level) + offset.into(),
                &format!("{name} {}", film.name),
                &film,
                false,
            );
            notes.changed(format!("the film {:?} is a metal of its own beside {name:?}, joined to it by vias, and follows no variable", film.name));
            self.names.insert((level, number), own.clone());
            let region = drawing.region(outlines.into_iter());
            self.add_film(Film { name: own, level, is_below: offset > 0.0, region }, &solid, main);
        }
        Ok(())
    }

    /// The name of a new sheet, or of the cover that is reached, or of a metal there if it `may_share` one.
    fn sheet_at(
        &mut self,
        depth: Amount,
        name: &str,
        conductor: &Conductor,
        may_share: bool,
    ) -> String {
        let (at, tolerance) = (depth.value, self.drawing.tolerance());
        let known = self.slabs.iter().find(|own| {
            may_share
                && own.depths[0].value - tolerance <= at
                && at <= own.depths[1].value + tolerance
        });
        match known {
            Some(slab) => slab.name.clone(),
            None if at <= tolerance => "above".into(),
            None if at >= self.depth(self.levels()).value - tolerance => "below".into(),
            None => {
                let earlier = self.slabs.iter().filter(|own| own.name.starts_with(name)).count();
                let name =
                    if earlier == 0 { name.into() } else { format!("{name} {}", earlier + 1) };
                self.slabs.push(Slab {
                    name: name.clone(),
                    depths: [depth.clone(), depth],
                    keys: conductor.keys(),
                });
                name
            }
        }
    }

    /// Joins it to the level's `main` metal, whose region is `solid`, and to the level's earlier films.
    fn add_film(&mut self, film: Film, solid: &[Ring], main: &Conductor) {
        let united =
            |shapes: &[Shape]| unite(shapes.to_vec(), None).map_or(Vec::new(), |own| own.rings);
        let bare =
            united(&[Shape::merged(&film.region), Shape { cut: true, ..Shape::merged(solid) }]);
        let width = JOINT_WIDTH * self.drawing.cell.min_element();
        let joints_with = |other: &[Ring]| {
            let beside = |[a, b]: [_; 2]| {
                within(other, &[b, a, a + width * outward([a, b]), b + width * outward([a, b])])
            };
            united(&Vec::from_iter(
                bare.iter().flat_map(|ring| edges(ring)).map(|edge| Shape::merged(&beside(edge))),
            ))
        };
        let earlier = self
            .films
            .iter()
            .filter(|own| own.level == film.level)
            .map(|own| (own.name.clone(), joints_with(&own.region)));
        let joints =
            Vec::from_iter([(self.end(film.level), joints_with(solid))].into_iter().chain(earlier));
        let whole = Vec::from_iter(
            [&bare]
                .into_iter()
                .chain(joints.iter().map(|own| &own.1))
                .map(|own| Shape::merged(own)),
        );
        self.add_keys(&film.name, self.drawing.keys(&united(&whole)));
        for (other, joints) in joints {
            self.add_via([other, film.name.clone()], self.drawing.keys(&joints), main);
        }
        self.films.push(Film { region: bare, ..film });
    }

    fn add_keys(&mut self, layer: &str, keys: Vec<String>) {
        self.tables.extend(
            keys.into_iter().map(|own| format!("[[shape]]\nlayer = {}\n{own}", quoted(layer))),
        );
    }

    fn add_shapes(&mut self, layer: &str, outlines: &[&Outline]) {
        self.add_keys(layer, self.shape_keys(outlines));
    }

    /// What follows a variable past a wall is cut off there.
    fn shape_keys(&self, outlines: &[&Outline]) -> Vec<String> {
        let mut all = Vec::from_iter(outlines.iter().map(|own| {
            self.drawing
                .polygons(own, own.places.iter().flat_map(|own| &own.0).all(Amount::is_constant))
        }));
        // A hole must not cut its neighbours.
        all.sort_by_key(|keys| !keys.iter().any(|own| own.ends_with("true\n")));

        let drawn = planarem_geometry::Rect::around(outlines.iter().flat_map(|own| own.ring()));
        let is_loose = |own: &&Outline| {
            !self.drawing.holds(own)
                && own.places.iter().flat_map(|own| &own.0).any(|own| !own.is_constant())
        };
        if let Some(far) = drawn
            .filter(|_| outlines.iter().any(is_loose))
            .map(|own| own.grown(self.drawing.walls.longer_side()))
        {
            let [low, high] = [far.low, far.high];
            let size = self.drawing.walls.high;
            let sides = [
                ([low.x, 0.0], [low.y, high.y]),
                ([size.x, high.x], [low.y, high.y]),
                ([low.x, high.x], [low.y, 0.0]),
                ([low.x, high.x], [size.y, high.y]),
            ];
            all.push(
                sides
                    .map(|(x, y)| format!("rectangle = {{ x = {x:?}, y = {y:?} }}\ncut = true\n"))
                    .into(),
            );
        }
        all.concat()
    }

    fn add_via(&mut self, ends: [String; 2], keys: Vec<String>, conductor: &Conductor) {
        let [from, to] = ends.map(|own| quoted(&own));
        let material = conductor.conductivity_key("")
            + if conductor.conductivity.is_some() { "\n" } else { "" };
        self.tables.extend(
            keys.into_iter()
                .filter(|_| from != to)
                .map(|own| format!("[[via]]\nfrom = {from}\nto = {to}\n{material}{own}")),
        );
    }

    /// The label and the keys of a layer, and those of its shapes if it has bricks.
    fn layer(&self, level: i64, notes: &mut Notes) -> Outcome<(String, String, Vec<String>)> {
        let (project, drawing) = (self.materials.project, self.drawing);
        let host = &project.layers[level as usize].1;
        let bricks = Vec::from_iter(
            drawing.outlines.iter().filter(|own| own.kind == Kind::Brick && own.level == level),
        );
        let is_air = host.across[0] == Value::Number(1.0) && host.along_z.is_none();
        // Round a drawn dielectric lies air, so either the layer or its bricks must be that.
        let largest = bricks
            .iter()
            .filter(|own| own.material.is_some() == is_air)
            .max_by(|a, b| a.area().total_cmp(&b.area()));
        let material = largest.map(|own| own.material);
        let (kept, lost): (Vec<&Outline>, Vec<_>) =
            bricks.iter().partition(|own| Some(own.material) == material);
        for name in lost.iter().filter_map(|own| own.material).map(|own| &project.bricks[own].name)
        {
            notes.left_out(format!("the bricks of {name:?} over level {level} are left out: a layer holds air and one dielectric"));
        }
        let Some(material) = material else {
            return Ok((host.name.clone(), self.materials.dielectric(host, notes)?, Vec::new()));
        };
        let own = material.map_or(host, |own| &project.bricks[own]);
        let label = format!("{} over level {level}", own.name);
        let shapes = match is_air {
            true => self.shape_keys(&kept),
            false => drawing.keys(&planarem_geometry::complement(
                &drawing.region(kept.into_iter()),
                Some(drawing.walls),
            )),
        };
        Ok((label, self.materials.dielectric(own, notes)? + ", drawn = true", shapes))
    }

    /// The entries of `layers`.
    pub fn entries(&mut self, notes: &mut Notes) -> Outcome<Vec<String>> {
        self.slabs.sort_by(|a, b| b.depths[0].value.total_cmp(&a.depths[0].value));
        let (mut entries, mut top, tolerance) =
            (Vec::new(), Amount::from(0.0), self.drawing.tolerance());
        for level in 0..=self.levels() {
            let ((label, keys, shapes), floor) = (self.layer(level, notes)?, self.depth(level));
            for slice in 1.. {
                let slab = self.slabs.pop_if(|own| own.depths[0].value <= floor.value + tolerance);
                let thickness =
                    slab.as_ref().map_or(&floor, |own| &own.depths[0]).clone() - top.clone();
                if thickness.value > tolerance {
                    let label = if slice == 1 || shapes.is_empty() {
                        label.clone()
                    } else {
                        format!("{label}, {slice}")
                    };
                    self.add_keys(&label, shapes.clone());
                    entries.push(format!(
                        "{{ dielectric = {}, thickness = {thickness}{keys} }}",
                        quoted(&label)
                    ));
                    top = top + thickness;
                }
                let Some(Slab { name, depths: [_, bottom], keys }) = slab else { break };
                entries.push(format!("{{ metal = {}{keys} }}", quoted(&name)));
                top = bottom;
            }
        }
        Ok(entries)
    }
}
