//! Finds the edge or the cut that a port or a part names.

use super::field::{Field, Read, Table};
use super::geometry::Geometry;
use super::keys::PLACE;
use super::stack::Stackup;
use crate::diagnostic::{Code, Diagnostic};
use crate::units::figures;
use planarem_geometry::segment::{
    distance_to, length, middle, nearest_fraction, outward, point_along,
};
use planarem_geometry::{Point, Segment, Vector, contains, edges, in_frame};
use planarem_mom::{Edge, LinePort, Port};

const PLACES: &str = "[{ at = [0, 2], layer = \"top\" }]";

/// `at` may miss an edge by this fraction of its length.
pub const MISS_FRACTION: f64 = 0.01;
/// A source that is longer than this fraction of a wavelength is no longer a point of a circuit.
const LONGEST_SOURCE: f64 = 0.2;

pub struct Placer<'a> {
    pub stackup: &'a Stackup,
    pub geometry: &'a Geometry,
    /// The shortest wavelength in the stack.
    pub wavelength: f64,
    /// What messages call the port or part, such as "port 2".
    pub name: String,
}

pub fn misplaced(at: Field, cause: impl Into<String>, remedy: impl Into<String>) -> Diagnostic {
    at.diagnostic(Code::MisplacedPort, cause, remedy)
}

impl Placer<'_> {
    pub fn point(&self, field: Field) -> Read<Point> {
        Ok(self.geometry.frame.inward(field.point()?))
    }

    /// The edges of a metal, of which the first two are the nearest to `at`.
    pub fn edges_by_distance(&self, field: Field, metal: usize, what: &str) -> Read<Vec<Segment>> {
        let at = self.point(field)?;
        let mut all: Vec<_> =
            self.geometry.metals[metal].iter().flat_map(|ring| edges(ring)).collect();
        if all.is_empty() {
            let cause =
                format!("{what} is on the empty metal {:?}", self.stackup.metal(metal).name);
            return Err(misplaced(field, cause, "check its `layer`"));
        }
        all.select_nth_unstable_by(1, |&a, &b| distance_to(a, at).total_cmp(&distance_to(b, at)));
        Ok(all)
    }

    /// An error that points to the nearest edge.
    pub fn missed<T>(
        &self,
        field: Field,
        metal: usize,
        nearest: Segment,
        cause: String,
    ) -> Read<T> {
        let (at, layer) = (self.point(field)?, &self.stackup.metal(metal).name);
        let foot =
            self.geometry.show(field.context, point_along(nearest, nearest_fraction(nearest, at)));
        let away = field.context.unit().show(distance_to(nearest, at));
        let remedy = format!("the nearest edge on layer {layer:?} is {away} away, at {foot}");
        Err(misplaced(field, cause, remedy))
    }

    pub fn edge(&self, field: Field, metal: usize, what: &str) -> Read<Edge> {
        let (at, all) = (self.point(field)?, self.edges_by_distance(field, metal, what)?);
        let (nearest, second) = (all[0], all[1]);
        let leeway = |edge: Segment| MISS_FRACTION * length(edge);
        if distance_to(nearest, at) > leeway(nearest) {
            return self.missed(field, metal, nearest, format!("{what} is not on a metal edge"));
        }
        let share_a_corner = nearest.iter().any(|end| second.contains(end));
        // A place that is exactly on one side of a narrow gap means that side.
        let is_exact = !share_a_corner && distance_to(nearest, at) <= self.geometry.tolerance;
        if !is_exact
            && distance_to(second, at)
                <= 2.0 * distance_to(nearest, at) + leeway(nearest).min(leeway(second))
        {
            let place = if share_a_corner { "on a corner" } else { "between two edges" };
            let [a, b] =
                [nearest, second].map(|edge| self.geometry.show(field.context, middle(edge)));
            let remedy = format!(
                "put it in the middle of the edge that it is meant for, such as {a} or {b}. On a \
                 round pad, put a pin or a lumped port inside the metal, with a `radius`"
            );
            return Err(misplaced(field, format!("{what} is {place} of the metal"), remedy));
        }
        Ok(Edge { metal, ends: nearest })
    }

    /// The `at` of a table that names another place, and its metal.
    fn other_place<'t>(&self, field: Field<'t>, own_metal: usize) -> Read<(Field<'t>, usize)> {
        let table = field.table(&PLACE)?;
        let metal = table.optional("layer", |name| self.stackup.named(name))?;
        Ok((table.required("at", "[0, 2]")?, metal.unwrap_or(own_metal)))
    }

    pub fn line(&self, table: Table, shift: f64) -> Read<Port> {
        let at = table.required("at", "[0, 1.2]")?;
        let own = self.stackup.layer(table)?;
        let mut port = match self.stackup.is_plane(own) {
            true => self.on_slots(at, own, shift)?,
            false => LinePort {
                edge: self.edge(at, own, &self.name)?,
                shift,
                grounds: Vec::new(),
                slots: Vec::new(),
            },
        };
        let (edge, grounds) = (port.edge, &mut port.grounds);
        for entry in table.optional("grounds", |list| list.list(PLACES))?.unwrap_or_default() {
            let (at, metal) = self.other_place(entry, edge.metal)?;
            // A plane goes on without being listed.
            if self.stackup.is_plane(metal) {
                continue;
            } else if self.stackup.is_plane(own) {
                let cause =
                    format!("{} is on a plane, so its feed cannot continue drawn metal", self.name);
                return Err(misplaced(at, cause, "give this metal `plane = true` too"));
            }
            let ground = self.edge(at, metal, &format!("this ground of {}", self.name))?;
            if ground == edge {
                let cause = format!(
                    "{} is shorted to its own return: its strip and this ground are one edge",
                    self.name
                );
                let remedy = "leave a slot between them where they meet the port's plane";
                return Err(misplaced(at, cause, remedy));
            }
            let offset = |end: Point| (end - edge.ends[0]).dot(outward(edge.ends)).abs();
            let offset = offset(ground.ends[0]).max(offset(ground.ends[1]));
            if offset > 1e-4 * length(edge.ends) + self.geometry.tolerance
                || outward(ground.ends).dot(outward(edge.ends)) < 0.0
            {
                let cause = format!("this ground does not end in the plane of {}", self.name);
                let remedy = "the strip and its grounds must end in one straight line, on the \
                              same side of it";
                return Err(misplaced(at, cause, remedy));
            }
            grounds.extend((!grounds.contains(&ground)).then_some(ground));
        }
        Ok(Port::Line(port))
    }

    pub fn gap(&self, table: Table) -> Read<Port> {
        let (field, metal) = (table.required("at", "[0, 1.2]")?, self.stackup.layer(table)?);
        let heading = table.required("direction", "[1, 0]")?;
        let flow = self.geometry.frame.inward(heading.pair("[dx, dy]", Field::number)?.into());
        let remedy = "it is the way that positive current flows";
        heading.require(flow.length() > 0.0, "other than [0, 0]", remedy)?;
        let flow = flow / flow.length();
        let flow = if (flow.x * flow.y).abs() < 1e-5 { flow.round() } else { flow };

        if self.stackup.is_plane(metal) {
            return self.across_slot(field, metal, flow);
        }
        let cut = self.cut(field, metal, flow)?;
        self.warn_if_long(
            field,
            "cuts metal",
            length(cut),
            "check that `direction` runs along the strip",
        );
        Ok(Port::Gap { metal, cut })
    }

    /// From edge to edge through a place in a metal or in an opening, with `flow` from its left to its right.
    pub fn cut(&self, field: Field, metal: usize, flow: Vector) -> Read<Segment> {
        // In a frame with x along the current, and through any corner that the cut all but meets.
        let (all, tolerance) =
            (self.edges_by_distance(field, metal, &self.name)?, self.geometry.tolerance);
        let local: Vec<_> = all.iter().map(|edge| edge.map(|end| in_frame(flow, end))).collect();
        let at = self.point(field)?;
        let Point { x, y } = in_frame(flow, at);
        let mut corners = local.iter().map(|edge| edge[0].x);
        let x = corners.find(|corner| (corner - x).abs() < tolerance).unwrap_or(x);
        let (is_plane, is_metal) =
            (self.stackup.is_plane(metal), contains(&self.geometry.metals[metal], at));
        if distance_to(all[0], at) < tolerance || is_metal == is_plane {
            if is_plane {
                return self.no_opening(field, metal);
            }
            let cause = format!("{} is not inside the metal that it should cut", self.name);
            return self.missed(field, metal, all[0], cause);
        }
        let met = local.iter().filter(|[a, b]| a[0] != b[0] && (a[0] - x) * (b[0] - x) <= 0.0);
        let heights = met.map(|[a, b]| a[1] + (b[1] - a[1]) * (x - a[0]) / (b[0] - a[0]));
        let low = heights.clone().filter(|&height| height < y).fold(f64::NEG_INFINITY, f64::max);
        let high = heights.filter(|&height| height > y).fold(f64::INFINITY, f64::min);
        let remedy = "move it away from the strip's end";
        field.require((high - low).is_finite(), "well inside the strip", remedy)?;
        Ok([low, high].map(|end| flow.rotate(Point::new(x, end))))
    }

    /// Also tells whether it is.
    pub fn warn_if_long(&self, field: Field, what: &str, length: f64, remedy: &str) -> bool {
        let is_long = length > LONGEST_SOURCE * self.wavelength;
        if is_long {
            let (shown, fraction) =
                (field.context.unit().show(length), figures(length / self.wavelength, 2));
            let cause = format!(
                "{} {what} {shown} long, which is {fraction} wavelengths at the top of the \
                 sweep, and a lumped source holds below {LONGEST_SOURCE}",
                self.name
            );
            field.warn(Code::LongSource, cause, remedy);
        }
        is_long
    }
}
