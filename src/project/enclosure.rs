//! `[box]`, and what its walls do to the drawing.

use super::field::{Field, Read, Table};
use super::geometry::Geometry;
use super::keys::BOX;
use super::limits;
use super::placing::{Placer, misplaced};
use super::shapes::DrawnShapes;
use super::stack::Stackup;
use crate::diagnostic::Code;
use planarem_geometry::segment::outward;
use planarem_geometry::{Point, Rect, Region, Shape, edges, merge, within};

pub fn read(field: Field) -> Read<Rect> {
    let table = field.table(&BOX)?;
    let side = |key| {
        let field = table.required(key, "[0, 10]")?;
        let ends = field.pair("[from, to]", Field::length)?;
        field
            .require(ends[0] != ends[1], "two different places", "a box has a length and a width")
            .map(|()| ends)
    };
    let [[x0, x1], [y0, y1]] = [side("x")?, side("y")?];
    Ok(Rect::spanning([Point::new(x0, y0), Point::new(x1, y1)]))
}

impl Geometry {
    /// With what all but touches a wall on it. Only a plane may reach outside.
    pub(super) fn within_walls(&self, region: Region, drawn: &DrawnShapes) -> Read<Region> {
        let Some(walls) = self.walls else { return Ok(region) };
        let snapped = |point: Point| {
            let along = |axis: usize| {
                walls
                    .interval(axis)
                    .into_iter()
                    .find(|wall| (wall - point[axis]).abs() <= self.tolerance)
                    .unwrap_or(point[axis])
            };
            Point::new(along(0), along(1))
        };
        let region = region.mapped(snapped);
        let distance = |point: &Point| walls.distance(&Rect::at(*point));
        let furthest =
            region.rings.iter().flatten().max_by(|a, b| distance(a).total_cmp(&distance(b)));
        match furthest.filter(|own| distance(own) > 0.0 && !drawn.is_plane) {
            Some(&point) => {
                let field = drawn.field_near(point, 2.0 * self.tolerance);
                let cause = format!(
                    "metal lies {} outside the box, at {}",
                    field.context.unit().show(distance(&point)),
                    self.show(field.context, point)
                );
                Err(field.diagnostic(
                    Code::InvalidGeometry,
                    cause,
                    "end it on the wall, crop it, or make the box larger",
                ))
            }
            None => Ok(region),
        }
    }

    /// Refuses a place that is not within the walls.
    pub(super) fn require_inside(
        &self,
        field: Field,
        what: &str,
        point: Point,
        clearance: f64,
    ) -> Read<()> {
        if self.walls.is_some_and(|own| !own.grown(-clearance).contains(point)) {
            let cause = format!(
                "{what} touches a wall of the box or lies outside, at {}",
                self.show(field.context, point)
            );
            return Err(field.diagnostic(
                Code::InvalidGeometry,
                cause,
                "a wall grounds what touches it, but for a line port's edge: move it inward",
            ));
        }
        Ok(())
    }
}

/// A wall port needs a strip of its own. So a plane that has a line port becomes drawn metal, without that port's feed.
/// So does one that is open at a port's wall, since the port's line has those openings too.
pub fn draw_fed_planes(root: Table, stackup: &mut Stackup, geometry: &mut Geometry) -> Read<()> {
    let Some(walls) = geometry.walls else { return Ok(()) };
    let mut feeds = vec![None::<Vec<Shape>>; geometry.metals.len()];
    for (number, entry) in (1..).zip(root.entries("port", limits::PORTS)?) {
        let table = entry.any_table("a port")?;
        let metal = stackup.layer(table)?;
        if table.get("kind").is_some_and(|own| own.as_text() != Some("line")) {
            continue;
        }
        let (at, name) = (table.required("at", "[0, 1.2]")?, format!("port {number}"));
        let (place, sides) = (Rect::at(at.point()?), [0, 1].map(|axis| walls.borders(axis)));
        let wall = sides
            .as_flattened()
            .iter()
            .min_by(|a, b| a.distance(&place).total_cmp(&b.distance(&place)))
            .expect("it has four");
        let is_open = |own: &Region| {
            own.rings
                .iter()
                .flat_map(|ring| edges(ring))
                .any(|edge| edge.iter().all(|&end| wall.grown(geometry.tolerance).contains(end)))
        };
        for plane in
            (0..feeds.len()).filter(|&own| stackup.is_plane(own) && is_open(&geometry.drawn[own]))
        {
            feeds[plane].get_or_insert_default();
        }
        if !stackup.is_plane(metal) {
            continue;
        }
        let line = Placer { stackup, geometry, wavelength: f64::INFINITY, name: name.clone() }
            .on_slots(at, metal, 0.0)?;
        if line.slots.len() < 2 {
            let cause = format!("{name} is on a slot line, which the wall of the box would short");
            return Err(misplaced(at, cause, "use kind = \"gap\" across the slot"));
        }
        let ends = line.slots.iter().flat_map(|own| own.0.ends).flat_map(|end| {
            [end, end + 2.0 * walls.longer_side() * outward(line.edge.ends).round()]
        });
        feeds[metal].get_or_insert_default().extend(
            Rect::around(ends)
                .map(|own| Shape { cut: true, ..Shape::polygon(own.corners().into()) }),
        );
    }
    let fed = feeds.into_iter().enumerate().filter_map(|(metal, own)| Some((metal, own?)));
    fed.into_iter().try_for_each(|(metal, cuts)| draw_plane(root, stackup, geometry, metal, cuts))
}

/// Makes a plane drawn metal, up to the walls if there are any, and without some `cuts`.
pub fn draw_plane(
    root: Table,
    stackup: &mut Stackup,
    geometry: &mut Geometry,
    metal: usize,
    cuts: Vec<Shape>,
) -> Read<()> {
    if let Some(walls) = geometry.walls {
        let shapes = Vec::from_iter(
            [Shape::merged(&within(&geometry.metals[metal], &walls.corners()))]
                .into_iter()
                .chain(cuts),
        );
        let region = merge(&shapes, geometry.tolerance)
            .map_err(|error| root.whole.diagnostic(Code::InvalidGeometry, error.to_string(), ""))?;
        geometry.drawn[metal] = geometry
            .within_walls(region, &DrawnShapes { is_plane: true, ..DrawnShapes::default() })?;
        geometry.metals[metal] = geometry.drawn[metal].rings.clone();
    }
    let heights = stackup.metal(metal).heights;
    stackup.stack.planes.retain(|own| own.heights != heights);
    Ok(())
}
