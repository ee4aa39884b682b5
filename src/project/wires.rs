//! `[[wire]]`: their axes, what they end on, and what they must keep clear of.

use super::field::{Field, Read, Table};
use super::geometry::Geometry;
use super::keys::{PLACE, WIRE};
use super::stack::Stackup;
use super::{limits, materials};
use crate::diagnostic::{Code, Diagnostic};
use planarem_geometry::segment::{crossing, distance_between};
use planarem_geometry::{Point, Rect, RectIndex, SegmentIndex, edges};
use planarem_mom::{End, Wire};

const POINTS: &str = "[[0, 0, 0.1], [0.2, 0, 0.3], [1, 0, 0.1]]";
/// The level top of a standard loop, as a fraction of its span: JEDEC's JESD59.
const LEVEL_FRACTION: f64 = 0.125;
/// Within so many diameters of another wire or of a ground, the current crowds to one side.
const CROWDED: f64 = 1.5;
/// Its circumference is under this fraction of the wavelength.
const THICKEST: f64 = 0.15;

type Spot = (Point, f64);

struct Layout<'a> {
    stackup: &'a Stackup,
    geometry: &'a Geometry,
    metals: Vec<SegmentIndex>,
}

/// Also makes room for them above the stack. `wavelength` is the shortest.
pub fn read(
    root: Table,
    stackup: &mut Stackup,
    geometry: &Geometry,
    wavelength: f64,
) -> Read<Vec<Wire>> {
    let fields = root.entries("wire", limits::WIRES)?;
    if fields.is_empty() {
        return Ok(Vec::new());
    }
    let layout = Layout {
        stackup,
        geometry,
        metals: geometry.metals.iter().map(|own| SegmentIndex::of_rings(own)).collect(),
    };
    let wires = fields.iter().map(|&own| layout.wire(own, wavelength)).collect::<Read<Vec<_>>>()?;
    layout.keep_apart(&wires, &fields)?;
    let room = |wire: &Wire| {
        let [low, high] = [f64::min, f64::max]
            .map(|pick| wire.points.iter().map(|own| own.1).fold(wire.points[0].1, pick));
        high + (high - low).max(6.0 * wire.radius)
    };
    let top = wires.iter().map(room).fold(0.0, f64::max);
    if !stackup.stack.above.is_ground() && top > stackup.stack.thickness() {
        stackup.stack.split_at(top);
    }
    Ok(wires)
}

fn between((a, low): Spot, (b, high): Spot, fraction: f64) -> Spot {
    (a.lerp(b, fraction), low + fraction * (high - low))
}

fn apart(a: Spot, b: Spot) -> f64 {
    a.0.distance(b.0).hypot(a.1 - b.1)
}

pub fn axis_length(points: &[Spot]) -> f64 {
    points.windows(2).map(|own| apart(own[0], own[1])).sum()
}

/// The least of a convex function from 0 to 1, and where that is.
fn least(function: impl Fn(f64) -> f64) -> (f64, f64) {
    let narrowed = |[low, high]: [f64; 2], _| {
        let [a, b] = [1.0, 2.0].map(|own| low + own * (high - low) / 3.0);
        if function(a) < function(b) { [low, b] } else { [a, high] }
    };
    let [at, _] = (0..40).fold([0.0, 1.0], narrowed);
    (function(at), at)
}

impl Layout<'_> {
    fn show(&self, field: Field, (at, height): Spot) -> String {
        format!(
            "{} and z = {}",
            self.geometry.show(field.context, at),
            field.context.unit().show(height)
        )
    }

    fn misplaced(&self, field: Field, what: &str, spot: Spot, remedy: &str) -> Diagnostic {
        field.diagnostic(
            Code::InvalidGeometry,
            format!("this wire {what} at {}", self.show(field, spot)),
            remedy,
        )
    }

    fn wire(&self, field: Field, wavelength: f64) -> Read<Wire> {
        let table = field.table(&WIRE)?;
        let diameter = table.required("diameter", "0.025")?;
        let radius = diameter.positive_length()? / 2.0;
        if std::f64::consts::TAU * radius > THICKEST * wavelength {
            diameter.warn(
                Code::ThickWire,
                "this wire is too thick for its current to be even round it",
                "draw it as vias and metal",
            );
        }
        let path = table.one_of(
            &["points", "from"],
            "give it `points`, or `from`, `to` and `height`",
            "keep one of the two",
        )?;
        let mut points = if path.key == "points" {
            self.listed(table, path)?
        } else {
            self.looped(table, radius)?
        };
        points.dedup_by(|a, b| apart(*a, *b) < 0.1 * radius);
        let points = self.straightened(path, &points, radius)?;
        points
            .iter()
            .try_for_each(|own| self.geometry.require_inside(path, "this wire", own.0, radius))?;
        let length = axis_length(&points);
        path.require(
            length >= 2.0 * radius,
            "at least as long as the wire is thick",
            "draw a short post as a via",
        )?;
        let tall = points.iter().map(|own| own.1 - points[0].1).fold(0.0, f64::max);
        path.require(
            tall < wavelength && length < 1e5 * radius,
            "within the limits of a wavelength in height and 50,000 diameters in length",
            "check its units",
        )?;
        let [first, last] =
            [points[0], points[points.len() - 1]].map(|own| self.under(path, own, radius));
        let wire = Wire {
            points,
            radius,
            conductivity: materials::conductivity(table)?,
            ends: [first?, last?],
        };
        self.keep_clear(path, &wire)?;
        Ok(wire)
    }

    /// Without the points at which it runs straight on.
    fn straightened(&self, field: Field, points: &[Spot], radius: f64) -> Read<Vec<Spot>> {
        let mut kept = Vec::<Spot>::new();
        for &next in points {
            if let [.., first, last] = kept[..] {
                let (legs, chord) = ([apart(first, last), apart(last, next)], apart(first, next));
                if chord < (legs[0] - legs[1]).hypot(radius) && legs[0].min(legs[1]) > radius {
                    return Err(self.misplaced(
                        field,
                        "doubles back",
                        last,
                        "check the order of its points",
                    ));
                }
                kept.pop_if(|_| legs[0] + legs[1] - chord < 1e-12 * chord);
            }
            kept.push(next);
        }
        Ok(kept)
    }

    /// Its axis, with the upright pieces that lead down to what it ends on.
    fn with_feet(&self, wire: &Wire) -> Vec<Spot> {
        let [first, last] = wire.landings().map(|(end, at)| (at, self.stackup.span([end; 2])[0]));
        let mut all = [&[first], &wire.points[..], &[last]].concat();
        all.dedup_by(|a, b| apart(*a, *b) < 0.1 * wire.radius);
        all
    }

    fn listed(&self, table: Table, field: Field) -> Read<Vec<Spot>> {
        if let Some(other) = table.get("to").or(table.get("height")) {
            return Err(other.error(
                format!("`{}` belongs to a standard loop", other.key),
                "leave it out, or give `from` in place of `points`",
            ));
        }
        let listed = field.list(POINTS)?;
        field.require(
            (2..=limits::WIRE_POINTS).contains(&listed.len()),
            &format!("from 2 to {} points", limits::WIRE_POINTS),
            POINTS,
        )?;
        let spot = |own: Field| match own.list("[x, y, z]")?[..] {
            [x, y, z] => {
                Ok((self.geometry.frame.inward(Point::new(x.length()?, y.length()?)), z.length()?))
            }
            _ => Err(own.error("a wire's point has three numbers", "write [x, y, z]")),
        };
        listed.into_iter().map(spot).collect()
    }

    /// It rises straight from its first bond, runs level, and slopes to its second.
    fn looped(&self, table: Table, radius: f64) -> Read<Vec<Spot>> {
        let bond = |key: &'static str| {
            let place = table.required(key, "{ at = [0, 0], layer = \"top\" }")?.table(&PLACE)?;
            let at = place.required("at", "[0, 0]")?;
            let (metal, point) =
                (self.stackup.layer(place)?, self.geometry.frame.inward(at.point()?));
            let spot = (point, self.stackup.metal(metal).heights[1]);
            self.covers(metal, point).then_some(spot).ok_or_else(|| {
                self.misplaced(at, "ends on nothing", spot, "put the bond on its layer's metal")
            })
        };
        let (from, to, field) = (bond("from")?, bond("to")?, table.required("height", "0.15")?);
        field.require(
            field.positive_length()? >= 2.0 * radius,
            "at least the diameter",
            "it is the height of the loop above the higher bond",
        )?;
        let top = from.1.max(to.1) + field.length()?;
        Ok(vec![
            from,
            (from.0, top),
            (from.0.lerp(to.0, LEVEL_FRACTION), top),
            (to.0, to.1 + radius),
        ])
    }

    /// A plane has metal beyond its drawn frame too.
    fn covers(&self, metal: usize, at: Point) -> bool {
        let is_far = || {
            Rect::around(self.geometry.metals[metal].concat()).is_none_or(|own| !own.contains(at))
        };
        let index = &self.metals[metal];
        index.encloses(at)
            || index.distance(at) < self.geometry.tolerance
            || self.stackup.is_plane(metal) && is_far()
    }

    /// The highest metal under an end, with no other dielectric between them.
    fn under(&self, field: Field, spot @ (at, height): Spot, radius: f64) -> Read<End> {
        let (stack, heights) =
            (&self.stackup.stack, |metal: usize| self.stackup.metal(metal).heights);
        let metal = (0..self.metals.len())
            .rev()
            .find(|&own| heights(own)[0] <= height + 0.5 * radius && self.covers(own, at));
        let (end, top) = metal.map_or((End::Below, 0.0), |own| (End::Metal(own), heights(own)[1]));
        let is_open = || {
            let coated = metal
                .and_then(|own| self.stackup.coatings(own, &[]).last().map(|own| own.heights[1]))
                .unwrap_or(top)
                .max(top);
            stack.medium_at(coated + stack.coincident()) == stack.medium_at(height)
        };
        let is_reached = height - top <= 2.0 * radius && height > -0.5 * radius
            || metal.is_some_and(|own| !self.stackup.is_plane(own)) && is_open();
        (is_reached && (metal.is_some() || stack.below.is_ground())).then_some(end).ok_or_else(
            || {
                self.misplaced(
                    field,
                    "ends on nothing",
                    spot,
                    "each end needs metal under it; `planarem check` prints the metals' heights",
                )
            },
        )
    }

    /// Of all metals and vias, but for its own bonds.
    fn keep_clear(&self, field: Field, wire @ Wire { points, radius, .. }: &Wire) -> Read<()> {
        let (stack, last) = (&self.stackup.stack, points.len() - 2);
        let blocks = |[from, to]: [Spot; 2], [bottom, top]: [f64; 2], margin: f64| {
            let [a, b] =
                [bottom - margin, top + margin].map(|own| (own - from.1) / (to.1 - from.1));
            let span = if from.1 == to.1 {
                (bottom - margin..=top + margin).contains(&from.1).then_some([0.0, 1.0])
            } else {
                Some([a.min(b).max(0.0), a.max(b).min(1.0)])
            };
            span.filter(|own| own[0] <= own[1])
        };
        for (part, ends) in points.windows(2).map(|own| [own[0], own[1]]).enumerate() {
            let on = |fraction: f64| between(ends[0], ends[1], fraction);
            let metals = (0..self.metals.len()).map(|own| {
                (End::Metal(own), self.stackup.metal(own).heights, &self.geometry.metals[own][..])
            });
            let vias = self
                .geometry
                .vias
                .iter()
                .map(|own| (End::Above, self.stackup.span(own.ends), &own.rings[..]));
            for (end, heights, rings) in metals.chain(vias) {
                let margin = radius
                    * match end {
                        End::Above => -1.0,
                        _ if part == 0 || part == last => 0.5,
                        _ => 0.9,
                    };
                let Some([low, high]) = blocks(ends, heights, margin) else {
                    continue;
                };
                let is_bond = [
                    part == 0 && low == 0.0 && wire.ends[0] == end,
                    part == last && high == 1.0 && wire.ends[1] == end,
                ];
                let line = [on(low).0, on(high).0];
                let crossed = Vec::from_iter(
                    rings.iter().flat_map(|ring| edges(ring)).filter_map(|own| crossing(line, own)),
                );
                let is_inside = match end {
                    End::Metal(own) => self.covers(own, line[0]) || self.stackup.is_plane(own),
                    _ => {
                        planarem_geometry::contains(rings, line[0])
                            || rings
                                .iter()
                                .flat_map(|ring| edges(ring))
                                .any(|own| distance_between(own, line) < 0.9 * radius)
                    }
                };
                // It may leave the pad of a bond sideways.
                let bonds = is_bond.iter().filter(|&&own| own).count();
                let is_on_plane = matches!(end, End::Metal(own) if self.stackup.is_plane(own))
                    && line[0].distance(line[1]) > 0.0
                    && ends[0].1 == ends[1].1;
                if crossed.len() > bonds || is_inside && bonds == 0 || is_on_plane {
                    let spot = (
                        crossed.get(usize::from(is_bond[0])).copied().unwrap_or(line[0]),
                        on(low).1,
                    );
                    return Err(self.misplaced(
                        field,
                        "passes through metal",
                        spot,
                        "raise it, or move it aside; no wire may cross the level of a plane",
                    ));
                }
            }
            for (place, &spot) in ends.iter().enumerate() {
                let is_bond = [(0, 0), (last, 1)]
                    .iter()
                    .zip(wire.ends)
                    .any(|(own, end)| *own == (part, place) && end == End::Below);
                let is_out =
                    !is_bond && spot.1 < 0.5 * radius && (stack.below.is_ground() || spot.1 < 0.0)
                        || stack.above.is_ground() && spot.1 > stack.thickness() - radius;
                if is_out {
                    return Err(self.misplaced(
                        field,
                        "passes through a ground plane or under the stack",
                        spot,
                        "keep it between them",
                    ));
                }
            }
            let is_level =
                (ends[0].1 - ends[1].1).abs() < *radius && apart(ends[0], ends[1]) > 8.0 * radius;
            if is_level
                && stack
                    .distance_to_ground(ends[0].1)
                    .is_some_and(|own| own < 2.0 * CROWDED * radius)
            {
                self.warn_of_crowding(field, "a ground", on(0.5));
            }
        }
        let is_at_wall = |ends: &&[Spot]| {
            self.geometry.walls.is_some_and(|walls| {
                ends.iter().all(|own| !walls.grown(-2.0 * CROWDED * radius).contains(own.0))
            })
        };
        if let Some(ends) = points.windows(2).find(is_at_wall) {
            self.warn_of_crowding(field, "a wall", ends[0]);
        }
        Ok(())
    }

    fn warn_of_crowding(&self, field: Field, what: &str, spot: Spot) {
        let cause = format!(
            "this wire is within {CROWDED} diameters of {what} at {}, so its inductance may be some per cent too high",
            self.show(field, spot)
        );
        field.warn(Code::ThickWire, cause, "its current is taken as even round it");
    }

    fn keep_apart(&self, wires: &[Wire], fields: &[Field]) -> Read<()> {
        let axes = Vec::from_iter(wires.iter().map(|own| self.with_feet(own)));
        let parts = Vec::from_iter(
            axes.iter()
                .enumerate()
                .flat_map(|(wire, own)| own.windows(2).map(move |ends| (wire, ends))),
        );
        let around = |&(wire, ends): &(usize, &[Spot])| {
            Rect::spanning([ends[0].0, ends[1].0]).grown(2.0 * CROWDED * wires[wire].radius)
        };
        let (index, mut warned) = (RectIndex::new(parts.iter().map(around)), None);
        for (part, own @ &(wire, ends)) in parts.iter().enumerate() {
            // Within one wire, only parts that are far apart along it can meet.
            let is_other = |&other: &usize| {
                other < part
                    && (parts[other].0 != wire
                        || parts[other + 1..part].iter().map(|own| axis_length(own.1)).sum::<f64>()
                            > 4.0 * CROWDED * wires[wire].radius)
            };
            for (other, others) in
                index.touching(around(own)).filter(is_other).map(|own| parts[own])
            {
                let to_other = |at: f64| {
                    least(|own| {
                        apart(between(ends[0], ends[1], at), between(others[0], others[1], own))
                    })
                    .0
                };
                let ((gap, at), touching) =
                    (least(to_other), wires[wire].radius + wires[other].radius);
                let (spot, name) = (
                    between(ends[0], ends[1], at),
                    if other == wire { "itself".into() } else { format!("wire {}", other + 1) },
                );
                if gap < 0.999 * touching {
                    return Err(self.misplaced(
                        fields[wire],
                        &format!("passes through {name}"),
                        spot,
                        "move them a diameter apart",
                    ));
                }
                if gap < CROWDED * touching && warned.replace(wire) != Some(wire) {
                    self.warn_of_crowding(fields[wire], &name, spot);
                }
            }
        }
        Ok(())
    }
}
