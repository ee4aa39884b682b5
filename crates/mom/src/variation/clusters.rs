//! Cells in nested boxes. Seen from far enough, a few points in a box stand for all of its cells: formulation.md, "Gradients".

use super::visibility::{feed_of, seen};
use crate::discretisation::Discretisation;
use crate::gauss;
use crate::integrals::{Cell, NEAR_RANGE};
use crate::parallel::starts;
use planarem_geometry::{Point, Rect, Vector};
use std::ops::Range;

/// The points of a box serve beyond so many times its longer side.
const LEAST_DISTANCE: f64 = 2.0;
/// Along a side there is one point, and one more for each of these fractions of the longer side that it exceeds.
const SIDES: [f64; 3] = [1e-6, 0.2, 0.6];
/// A wave needs so many, and so many more for each radian. They then give each cell's field to about 1 %, with errors of either sign.
const FOR_A_WAVE: [f64; 2] = [2.0, 0.9];
/// A box with no more cells is not halved.
const FEWEST_CELLS: usize = 12;

/// A cell, or a point that stands for some.
pub struct Source {
    pub cell: Cell,
    /// That of the cell, or of one of them.
    pub number: usize,
}

/// The points of one box.
pub struct Grid {
    /// Among the sources.
    pub cells: Range<usize>,
    /// Along x and y. Its points are by x and then y.
    nodes: [Vec<f64>; 2],
}

pub struct Clusters {
    /// The cells, and then the points of each grid.
    pub sources: Vec<Source>,
    pub grids: Vec<Grid>,
    /// One for each z-profile of the mesh and of each feed.
    pub roots: Vec<Cluster>,
}

pub struct Cluster {
    /// Both are among the sources. It has points only if they are fewer.
    pub cells: Range<usize>,
    points: Range<usize>,
    /// Of the cells' centres.
    bounds: Rect,
    /// The square of the longest diagonal of a cell.
    largest: f64,
    /// Of each feed, whether it sees all cells alike.
    is_seen_alike: Vec<bool>,
    halves: Vec<Cluster>,
}

impl Clusters {
    pub fn new(base: &Discretisation, cells: impl Iterator<Item = usize>) -> Self {
        let mut sources =
            Vec::from_iter(cells.map(|number| Source { cell: base.cells[number], number }));
        let kind = |own: &Source| (own.cell.z_profile, own.cell.is_wall, feed_of(base, own.number));
        sources.sort_by_key(kind);
        let (starts, mut grids) =
            (starts(sources.chunk_by(|a, b| kind(a) == kind(b)).map(<[_]>::len)), Vec::new());
        let roots = starts
            .windows(2)
            .map(|ends| Cluster::new(base, (&mut sources, &mut grids), ends[0]..ends[1]))
            .collect();
        Self { sources, grids, roots }
    }
}

impl Grid {
    pub fn points(&self) -> usize {
        self.nodes[0].len() * self.nodes[1].len()
    }

    /// What each of its points takes of a current at a `place`.
    #[inline(always)]
    pub fn shares(&self, place: Point, shares: &mut Vec<f32>) {
        let [along, across] = &self.nodes;
        let mut of_y = [0.0; gauss::MOST_POINTS];
        (0..across.len()).for_each(|own| of_y[own] = gauss::lagrange(across, own, place.y));
        shares.clear();
        for of_x in (0..along.len()).map(|own| gauss::lagrange(along, own, place.x)) {
            shares.extend(of_y[..across.len()].iter().map(|of_y| (of_x * of_y) as f32));
        }
    }
}

impl Cluster {
    /// It sorts its `cells`, and adds its points to the `sources`.
    fn new(
        base: &Discretisation,
        (sources, grids): (&mut Vec<Source>, &mut Vec<Grid>),
        cells: Range<usize>,
    ) -> Self {
        let own = &mut sources[cells.clone()];
        let bounds = Rect::around(own.iter().map(|own| own.cell.center)).unwrap_or_default();
        let (size, side) = (bounds.size(), bounds.longer_side());
        let largest = own.iter().map(|own| own.cell.size.length_squared()).fold(0.0, f64::max);
        let alike = |first: usize| {
            own.iter().all(|other| {
                seen(base, [first, other.number]) == seen(base, [first, own[0].number])
            })
        };
        let is_seen_alike = base.feeds.iter().map(|feed| alike(feed.first_cell)).collect();
        let mut halves = Vec::new();
        if own.len() > FEWEST_CELLS && side > 1e-6 * largest.sqrt() {
            let axis = usize::from(size.y > size.x);
            own.sort_unstable_by(|a, b| a.cell.center[axis].total_cmp(&b.cell.center[axis]));
            let middle = cells.start
                + own.partition_point(|own| own.cell.center[axis] < bounds.center()[axis]);
            halves.extend(
                [cells.start..middle, middle..cells.end]
                    .map(|half| Self::new(base, (sources, grids), half)),
            );
        }
        let wavenumber = base.model.densest_wavenumber(base.model.band[1]);
        let counts =
            [0, 1].map(|axis| match SIDES.iter().filter(|&own| size[axis] > own * side).count() {
                0 => 1,
                more => {
                    (1 + more)
                        .max((FOR_A_WAVE[0] + FOR_A_WAVE[1] * wavenumber * size[axis]).round()
                            as usize)
                }
            });
        let first = sources.len();
        if counts[0].max(counts[1]) <= gauss::MOST_POINTS && counts[0] * counts[1] < cells.len() {
            let nodes = [0, 1].map(|axis| {
                Vec::from_iter(gauss::over(counts[axis], bounds.interval(axis)).map(|own| own.0))
            });
            let Source { cell, number } = sources[cells.start];
            for center in
                nodes[0].iter().flat_map(|&x| nodes[1].iter().map(move |&y| Point::new(x, y)))
            {
                let cell =
                    Cell { center, size: Vector::splat(1e-9 * largest.sqrt()), skew: 0.0, ..cell };
                sources.push(Source { cell, number });
            }
            grids.push(Grid { cells: cells.clone(), nodes });
        }
        Self { cells, points: first..sources.len(), bounds, largest, is_seen_alike, halves }
    }

    /// Lists the sources that stand for it at an `observer`, which may be on a `feed`.
    pub fn list(&self, observer: &Cell, feed: Option<usize>, sources: &mut Vec<usize>) {
        let near = 1.001 * NEAR_RANGE * (self.largest + observer.size.length_squared()).sqrt();
        let is_far = || {
            self.bounds.distance(&Rect::at(observer.center))
                > near.max(LEAST_DISTANCE * self.bounds.longer_side())
        };
        if !self.points.is_empty() && feed.is_none_or(|own| self.is_seen_alike[own]) && is_far() {
            sources.extend(self.points.clone());
        } else if self.halves.is_empty() {
            sources.extend(self.cells.clone());
        } else {
            self.halves.iter().for_each(|own| own.list(observer, feed, sources));
        }
    }
}
