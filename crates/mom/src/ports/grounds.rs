//! Joins a feed's drawn grounds to each other and to the ground planes: by its fences, and else by
//! ideal links.

use super::cross_section::CrossSection;
use super::fences::Fence;
use crate::basis::BasisFunction;
use crate::conductors::{Conductors, ZProfiles};
use crate::integrals::{Cell, Element, HalfRooftop};
use planarem_geometry::{DisjointSets, Point, Vector};
use std::ops::Range;

/// A fence's wall is this fraction of its height thick.
const WALL_FRACTION: f64 = 0.01;

/// The columns of each face of a drawn ground, from the bottom.
pub type Faces = Vec<Range<usize>>;

impl CrossSection {
    pub(super) fn join_grounds(&mut self, grounds: &[Faces], fences: &[Fence], mesh: &Conductors) {
        let plane = grounds.len();
        let mut joined = DisjointSets::new(plane + 1);
        for fence in fences {
            self.add_fence(fence, grounds, mesh.z_profiles);
            let on_plane = fence.planes.contains(&true).then_some(plane);
            let all = fence.grounds.iter().copied().chain(on_plane);
            all.for_each(|other| joined.join(fence.grounds[0], other));
        }
        let Some(last) = grounds.last() else { return };
        let common = if self.is_floating { plane - 1 } else { plane };
        let spread = |faces: &Faces| self.return_current(faces, mesh.z_profiles);
        let to = if self.is_floating { spread(last) } else { Vec::new() };
        let cell = |column: usize| self.exits[column].cell as usize;
        let net = |ground: usize| {
            let own = grounds.get(ground).map(|faces| cell(faces[0].start));
            mesh.nets[own.unwrap_or(mesh.nets.len() - 1)]
        };
        let profile = |faces: &Faces| self.columns[faces[0].start].cell.z_profile;
        let is_level = self.is_floating && grounds.iter().all(|own| profile(own) == profile(last));
        let (mut links, mut ties) = (Vec::new(), Vec::new());
        for (ground, faces) in grounds.iter().enumerate() {
            if joined.leader(ground) == joined.leader(common) {
                continue;
            }
            joined.join(ground, common);
            // To a plane from all of a face, so that no wave runs between the two.
            let own: Vec<_> = match self.is_floating {
                true => vec![spread(faces)],
                false => {
                    faces[0].clone().map(|column| vec![HalfRooftop::rising(column, 0.0)]).collect()
                }
            };
            // A link has no field, so between layers it may show gain. Drawn vias do better.
            if is_level || net(ground) != net(common) {
                let in_mesh = |halves: &[HalfRooftop]| {
                    let moved = |half: &HalfRooftop| HalfRooftop {
                        cell: cell(half.cell as usize) as u32,
                        ..*half
                    };
                    Vec::from_iter(halves.iter().map(moved))
                };
                ties.extend(
                    own.iter().map(|from| BasisFunction::joining(&in_mesh(from), &in_mesh(&to))),
                );
            }
            links.extend(own);
        }
        links.iter().for_each(|from| self.add_link(from, &to));
        self.ties = ties;
    }

    /// 1 A out of a ground, from where the strips' return current runs on it.
    fn return_current(&self, faces: &Faces, z_profiles: &ZProfiles) -> Vec<HalfRooftop> {
        let place = |column: usize| {
            let cell = &self.columns[column].cell;
            Point::new(cell.center.y, z_profiles.all[cell.z_profile as usize].low)
        };
        let weight = |column: usize| {
            let strips = self.strips.iter().flat_map(Range::clone);
            let pull =
                |own: usize| self.columns[own].area / place(own).distance(place(column)).powi(4);
            self.columns[column].area * strips.map(pull).sum::<f64>()
        };
        let weights: Vec<_> = faces.iter().flat_map(Range::clone).map(|c| (c, weight(c))).collect();
        let whole: f64 = weights.iter().map(|(_, weight)| weight).sum();
        let half = |(column, weight)| HalfRooftop::rising(column, 0.0).times(weight / whole);
        weights.into_iter().map(half).collect()
    }

    fn add_fence(&mut self, fence: &Fence, grounds: &[Faces], z_profiles: &ZProfiles) {
        // The height of a face, and 1 A out of it at the fence.
        let landing = |face: &Range<usize>| {
            let holds = |&column: &usize| self.span(column)[1] >= fence.across;
            let column = face.clone().find(holds).unwrap_or(face.end - 1);
            let cell = &self.columns[column].cell;
            let exit = [-0.5, 0.5].map(|along| Point::new(along * self.period, fence.across));
            (
                z_profiles.all[cell.z_profile as usize].low,
                vec![HalfRooftop::leaving(column, cell, exit)],
            )
        };
        let planes = [0.0, f64::INFINITY].map(|height| (height, Vec::new()));
        let faces = fence.grounds.iter().flat_map(|&ground| {
            [0, grounds[ground].len() - 1].map(|face| landing(&grounds[ground][face]))
        });
        let mut ends: Vec<_> = faces.collect();
        let [below, above] = planes;
        if fence.planes[0] {
            ends.insert(0, below)
        } else {
            drop(ends.remove(0))
        }
        ends.extend(fence.planes[1].then_some(above));
        for [(low, from), (high, to)] in ends.as_chunks().0 {
            let mut from = from.clone();
            for segment in z_profiles.segments([*low, *high]) {
                let (height, column) = (z_profiles.all[segment].thickness(), self.columns.len());
                let size = Vector::new(self.period, WALL_FRACTION * height);
                let cell = Cell::rectangle(Point::new(0.0, fence.across), Vector::X, size);
                self.columns.push(Element::perfect(Cell {
                    z_profile: segment as u32,
                    is_wall: 1,
                    ..cell
                }));
                self.crossings.push(Vec::new());
                self.bands.push(column..column + 1);
                self.add_link(&from, &[HalfRooftop::rising(column, -height / 2.0)]);
                from = vec![HalfRooftop::rising(column, height / 2.0)];
            }
            self.add_link(&from, to);
        }
    }
}
