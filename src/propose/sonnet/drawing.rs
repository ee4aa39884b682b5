//! A Sonnet project's polygons, with y up and the box's corner at the origin.

use super::amount::{Amount, Variables};
use super::{Notes, Outcome};
use crate::diagnostic::{Code, Diagnostic};
use planarem_geometry::segment::{distance_to, nearest_fraction};
use planarem_geometry::{
    Point, Rect, Ring, Segment, Shape, Vector, even_odd, merge, pieces, ring_area, unite, within,
};
use planarem_import::sonnet::{Anchor, Dimension, Kind, Project, Value, Vertex};
use std::collections::{BTreeMap, BTreeSet};

/// Of the box's size: what is finer than this is rounding.
const NOISE: f64 = 1e-7;

#[derive(Clone, PartialEq)]
pub struct Place(pub [Amount; 2]);

impl Place {
    pub fn point(&self) -> Point {
        Point::new(self.0[0].value, self.0[1].value)
    }

    pub fn toward(&self, other: &Self, fraction: f64) -> Self {
        Self(
            [0, 1].map(|axis| {
                self.0[axis].clone() * (1.0 - fraction) + other.0[axis].clone() * fraction
            }),
        )
    }
}

impl From<Point> for Place {
    fn from(point: Point) -> Self {
        Self([point.x.into(), point.y.into()])
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "[{}, {}]", self.0[0], self.0[1])
    }
}

#[derive(Clone)]
pub struct Outline {
    pub kind: Kind,
    pub level: i64,
    pub material: Option<usize>,
    pub places: Vec<Place>,
}

impl Outline {
    pub fn ring(&self) -> Ring {
        self.places.iter().map(Place::point).collect()
    }

    pub fn area(&self) -> f64 {
        ring_area(&self.ring()).abs()
    }

    /// The ends of the edge that starts at a vertex.
    pub fn edge(&self, index: usize) -> [&Place; 2] {
        [index, index + 1].map(|own| &self.places[own % self.places.len()])
    }
}

pub struct Drawing {
    pub walls: Rect,
    pub cell: Vector,
    snaps: bool,
    pub outlines: Vec<Outline>,
    by_id: BTreeMap<i64, usize>,
}

impl Drawing {
    pub fn new(
        project: &Project,
        variables: &Variables,
        snaps: bool,
        notes: &mut Notes,
    ) -> Outcome<Self> {
        let walls = Rect::spanning([Point::ZERO, project.size]);
        // An import leaves the noise of single precision in the vertices.
        let step = 10f64.powf((10.0 * NOISE * walls.longer_side()).log10().floor());
        let outlines = project.polygons.iter().map(|own| {
            let places = own
                .vertices
                .iter()
                .map(|&point| ((upright(walls, point) / step).round() * step).into())
                .collect();
            Outline { kind: own.kind, level: own.level, material: own.material, places }
        });
        let by_id =
            project.polygons.iter().enumerate().map(|(index, own)| (own.id, index)).collect();
        let mut drawing = Self {
            walls,
            cell: project.size / project.cells,
            snaps,
            outlines: outlines.collect(),
            by_id,
        };
        let drawn = Vec::from_iter(drawing.outlines.iter().map(Outline::ring));
        for dimension in &project.dimensions {
            match variables.amount(&Value::Equation(dimension.variable.clone())) {
                Ok(set) => drawing.stretch(dimension, set - dimension.nominal.into(), &drawn)?,
                Err(_) => notes.left_out(format!(
                    "the dimension {:?} stays as it is drawn",
                    dimension.variable
                )),
            }
        }
        for place in drawing.outlines.iter_mut().flat_map(|own| &mut own.places) {
            for (axis, own) in place.0.iter_mut().enumerate() {
                let step = drawing.cell[axis];
                // What Sonnet's grid joins to a wall is grounded, whether or not the rest is snapped.
                match walls
                    .interval(axis)
                    .into_iter()
                    .find(|wall| (wall - own.value).abs() < step / 2.0)
                {
                    _ if snaps => *own = own.snapped(step),
                    Some(wall) => *own = own.clone() + (wall - own.value).into(),
                    None => {}
                }
            }
        }
        for &(vertex, level) in &project.edge_vias {
            let outline = drawing.outline(vertex)?;
            let ends = outline.edge(vertex.index).map(Place::point);
            let inward =
                planarem_geometry::segment::inward(ends) * ring_area(&outline.ring()).signum();
            let depth = inward * (inward * drawing.cell).length();
            let [from, to] = outline.edge(vertex.index);
            let inner =
                |own: &Place| Place([0, 1].map(|axis| own.0[axis].clone() + depth[axis].into()));
            let places = vec![from.clone(), to.clone(), inner(to), inner(from)];
            drawing.outlines.extend(depth.is_finite().then(|| Outline {
                kind: Kind::Via(level),
                places,
                ..outline.clone()
            }));
        }
        Ok(drawing)
    }

    pub fn on_grid(&self, length: Amount, axis: usize) -> Amount {
        if self.snaps { length.snapped(self.cell[axis]) } else { length }
    }

    pub fn tolerance(&self) -> f64 {
        NOISE * self.walls.longer_side()
    }

    fn index(&self, Vertex { polygon, index }: Vertex) -> Outcome<usize> {
        let found = self
            .by_id
            .get(&polygon)
            .copied()
            .filter(|&own| index < self.outlines[own].places.len());
        found.ok_or_else(|| {
            Diagnostic::new(
                Code::InvalidImport,
                format!("the project has no polygon {polygon} with a vertex {index}"),
                "the file may be damaged; save it again",
            )
        })
    }

    pub fn outline(&self, vertex: Vertex) -> Outcome<&Outline> {
        Ok(&self.outlines[self.index(vertex)?])
    }

    /// Moves the vertices of a dimension that is longer by `change` than it is `drawn`.
    fn stretch(&mut self, dimension: &Dimension, change: Amount, drawn: &[Ring]) -> Outcome<()> {
        let [first, second] = dimension
            .references
            .map(|own| self.index(own).map(|outline| drawn[outline][own.index]));
        let (first, second, along) = (first?, second?, Vector::AXES[dimension.axis]);
        let forward =
            along * if dimension.is_forward == (dimension.axis == 0) { 1.0 } else { -1.0 };
        let forward = ((second - first) * along).try_normalize().unwrap_or(forward);
        let (fixed, shares) = match dimension.anchor {
            Anchor::Middle => (first.midpoint(second), [-0.5, 0.5]),
            _ => (first, [0.0, 1.0]),
        };
        for ((set, reference), share) in
            dimension.sets.iter().zip(dimension.references).zip(shares).filter(|own| own.1 != 0.0)
        {
            let mut moved = BTreeSet::from([(self.index(reference)?, reference.index)]);
            for (polygon, listed) in set {
                let outline = self.index(Vertex { polygon: *polygon, index: 0 })?;
                let count = drawn[outline].len();
                moved.extend(
                    listed
                        .iter()
                        .copied()
                        .chain(0..count * usize::from(listed.is_empty()))
                        .map(|own| (outline, own % count)),
                );
            }
            for (outline, index) in moved {
                let arm = drawn[outline][index] - fixed;
                let rate = match dimension.scales {
                    _ if dimension.anchor == Anchor::Radial => arm.normalize_or_zero(),
                    [true, is_both] if dimension.nominal > 0.0 => {
                        arm * (if is_both { Vector::ONE } else { along }) / dimension.nominal
                    }
                    _ => share * forward,
                };
                let place = &mut self.outlines[outline].places[index];
                *place =
                    Place([0, 1].map(|axis| place.0[axis].clone() + change.clone() * rate[axis]));
            }
        }
        Ok(())
    }

    /// What some outlines cover within the box.
    pub fn region<'a>(&self, outlines: impl Iterator<Item = &'a Outline>) -> Vec<Ring> {
        let filled =
            outlines.flat_map(|own| even_odd(&[own.ring()]).ok()).flat_map(|own| own.outlines);
        unite(vec![Shape::merged(&Vec::from_iter(filled))], Some(self.walls))
            .map_or(Vec::new(), |own| own.rings)
    }

    /// The `polygon` keys that draw an outline. One that crosses itself, or that `must_fit` the box and does not, loses its variables.
    pub fn polygons(&self, outline: &Outline, must_fit: bool) -> Vec<String> {
        let (ring, mut places) = (outline.ring(), outline.places.clone());
        places.dedup();
        let is_simple = merge(&[Shape::polygon(ring.clone())], self.tolerance())
            .is_ok_and(|own| !own.rings.is_empty());
        if is_simple && (self.holds(outline) || !must_fit) {
            return vec![polygon(&places)];
        }
        self.keys(
            &even_odd(&[ring])
                .map_or(Vec::new(), |own| within(&own.outlines, &self.walls.corners())),
        )
    }

    /// Those of a region, whose holes are cuts.
    pub fn keys(&self, region: &[Ring]) -> Vec<String> {
        let key = |ring: &Ring| {
            polygon(&Vec::from_iter(ring.iter().map(|&own| own.into())))
                + if ring_area(ring) < 0.0 { "cut = true\n" } else { "" }
        };
        let is_seen = |ring: &&Ring| {
            ring_area(ring).abs() > self.tolerance() * planarem_geometry::perimeter(ring)
        };
        pieces(region).flatten().filter(is_seen).map(key).collect()
    }

    pub fn holds(&self, outline: &Outline) -> bool {
        outline.places.iter().all(|own| self.walls.grown(self.tolerance()).contains(own.point()))
    }

    pub fn metal(&self, level: i64) -> impl Iterator<Item = &Outline> {
        self.outlines.iter().filter(move |own| own.kind == Kind::Metal && own.level == level)
    }

    /// The outline with the edge that is nearest to a point as the file gives it, that edge, and how far along it the point is.
    pub fn nearest(&self, level: i64, point: Point) -> Option<(&Outline, usize, f64)> {
        let point = upright(self.walls, point);
        let ends = |(outline, index): (&Outline, usize)| -> Segment {
            outline.edge(index).map(Place::point)
        };
        let edges = self
            .metal(level)
            .flat_map(|own| (0..own.places.len()).map(move |index| (own, index)))
            .filter(|&own| ends(own)[0] != ends(own)[1]);
        let (outline, index) = edges
            .min_by(|&a, &b| distance_to(ends(a), point).total_cmp(&distance_to(ends(b), point)))?;
        Some((outline, index, nearest_fraction(ends((outline, index)), point)))
    }
}

fn upright(walls: Rect, point: Point) -> Point {
    Point::new(point.x, walls.high.y - point.y)
}

fn polygon(places: &[Place]) -> String {
    format!("polygon = [{}]\n", Vec::from_iter(places.iter().map(Place::to_string)).join(", "))
}
