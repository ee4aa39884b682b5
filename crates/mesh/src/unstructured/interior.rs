//! Places nodes inside the metal: on rungs between boundary nodes that face each other, in
//! front of the other boundary nodes, and on a square lattice in what is left.

use super::boundary::{Boundary, pitch_within};
use super::nodes::{BoundaryNodes, Ray};
use crate::groups::Group;
use crate::numeric::{equal_parts, least, rank};
use planarem_geometry::segment::{direction, length};
use planarem_geometry::{Point, PointIndex, Segment, SegmentIndex};

use std::collections::HashSet;

/// A node keeps this fraction of its spacing clear of all others and of the boundary, so that no
/// cell is much narrower than its neighbours.
const CLEARANCE: f64 = 0.613;

struct Interior<'a> {
    boundary: &'a Boundary,
    rungs: SegmentIndex,
    nodes: PointIndex,
}

pub fn place(nodes: &BoundaryNodes, group: &Group) -> PointIndex {
    let boundary = nodes.boundary;
    let mut rays = Vec::new();
    for sector in nodes.sectors() {
        rays.extend(sector.is_reflex().then_some(sector.normals).into_iter().flatten());
        rays.push(sector.bisector);
    }
    for (chain, places) in nodes.places.iter().enumerate() {
        rays.extend((1..places.len() - 1).flat_map(|node| nodes.rays(chain, node)));
    }
    rays.retain(|ray| ray.is_metal);
    let rung_of = |ray: &Ray| {
        let hit = nodes.opposite(ray, f64::INFINITY)?;
        let end = boundary.chains[hit.chain].point(nodes.nearest(&hit));
        nodes.snaps(ray, &hit).then_some([ray.from, end])
    };
    let mut views: Vec<_> = rays.iter().map(|ray| (ray, rung_of(ray))).collect();
    views.sort_by_key(|(_, rung)| rung.map(|rung| rank(length(rung) / boundary.largest_cell)));

    let mut interior =
        Interior { boundary, rungs: SegmentIndex::new([]), nodes: PointIndex::default() };
    views.retain(|(ray, rung)| !rung.is_some_and(|rung| interior.add_rung(rung, ray)));
    let mut open: Vec<_> = views.into_iter().map(|(ray, _)| *ray).collect();
    open.sort_by_key(|ray| rank(depth(ray) / boundary.largest_cell));
    open.iter().for_each(|ray| interior.add_front(ray));
    interior.add_lattice(&open, group);
    interior.nodes
}

/// The depth of the coarse cells along the edge, which makes them about square.
fn depth(ray: &Ray) -> f64 {
    let [a, b] = ray.spacings;
    ((a + b) / 2.0).min(2.0 * a.min(b))
}

impl Interior<'_> {
    fn add(&mut self, point: Point, spacing: f64) {
        if self.boundary.clearance(point) > CLEARANCE * spacing {
            self.nodes.insert(point, CLEARANCE * spacing).ok();
        }
    }

    /// Says whether the rung is free of the shorter ones, and so was added.
    fn add_rung(&mut self, rung: Segment, ray: &Ray) -> bool {
        if self.rungs.first_hit(rung[0], direction(rung), 0.999 * length(rung)).is_some() {
            return false;
        }
        self.rungs.insert(rung);
        for part in equal_parts(rung, self.boundary.largest_cell).skip(1) {
            self.add(part[0], length(part).min(least(ray.spacings)));
        }
        true
    }

    fn add_front(&mut self, ray: &Ray) {
        let Ray { from, toward, mitre, .. } = *ray;
        let depth = depth(ray);
        let point = from + mitre * depth * toward;
        let ahead = || self.rungs.first_hit(from, toward, 1.03 * self.boundary.largest_cell);
        // Close to the boundary or to a rung, the node would only make thin cells.
        let is_hemmed_in = self.boundary.cast(from, toward, 1.7 * mitre * depth).is_some()
            || self.rungs.distance(point) < CLEARANCE * depth
            || ahead().is_some_and(|hit| hit.incidence.abs() > 0.99 && hit.distance < 2.1 * depth);
        if !is_hemmed_in {
            self.add(point, depth);
        }
    }

    fn lattice_pitch(&self, open: &[Ray], group: &Group) -> f64 {
        let largest = self.boundary.largest_cell;
        let pitch = |ray: &Ray| match group.fold.is_seam([ray.from; 2]) {
            true => ray.spacing().clamp(largest / 2.0, largest),
            false => pitch_within(ray.radius, ray.spacing(), largest),
        };
        let weighted: f64 = open.iter().map(|ray| depth(ray) * pitch(ray)).sum();
        weighted / open.iter().map(depth).sum::<f64>()
    }

    /// Spreads from the `open` nodes through the metal, so that the air between costs nothing.
    fn add_lattice(&mut self, open: &[Ray], group: &Group) {
        let (origin, pitch) = (group.bounds().center(), self.lattice_pitch(open, group));
        let mut pending = Vec::new();
        for ray in open {
            let [x, y] = (ray.from - origin).to_array().map(|v| (v / pitch + 0.013).floor() as i64);
            pending.extend([[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]]);
        }
        let mut visited = HashSet::new();
        while let Some([x, y]) = pending.pop() {
            let point = origin + pitch * Point::new(x as f64, y as f64);
            if visited.insert([x, y]) && group.holds(point) {
                if self.rungs.distance(point) > CLEARANCE * pitch {
                    self.add(point, pitch);
                }
                pending.extend([[x - 1, y], [x + 1, y], [x, y - 1], [x, y + 1]]);
            }
        }
    }
}
