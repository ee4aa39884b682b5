//! Cells in nested boxes. Seen from far enough, a few points in a box stand for all of its cells: formulation.md, "Gradients".

use super::visibility::{feed_of, seen};
use crate::discretisation::Discretisation;
use crate::gauss;
use crate::integrals::{Cell, NEAR_RANGE};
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
    /// The sources that a point stands for, and its share of each.
    pub shares: (Range<usize>, Vec<f32>),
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

/// Of these `cells`: the sources, and a cluster for each z-profile of the mesh and of each feed.
pub fn clustered(
    base: &Discretisation,
    cells: impl Iterator<Item = usize>,
) -> (Vec<Source>, Vec<Cluster>) {
    let mut sources = Vec::from_iter(cells.map(|number| Source {
        cell: base.cells[number],
        number,
        shares: Default::default(),
    }));
    let kind = |own: &Source| (own.cell.z_profile, own.cell.is_wall, feed_of(base, own.number));
    sources.sort_by_key(kind);
    let starts =
        crate::parallel::starts(sources.chunk_by(|a, b| kind(a) == kind(b)).map(<[_]>::len));
    let clusters = Vec::from_iter(
        starts.windows(2).map(|ends| Cluster::new(base, &mut sources, ends[0]..ends[1])),
    );
    (sources, clusters)
}

impl Cluster {
    /// It sorts its `cells`, and adds its points to the `sources`.
    fn new(base: &Discretisation, sources: &mut Vec<Source>, cells: Range<usize>) -> Self {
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
            own.sort_by(|a, b| a.cell.center[axis].total_cmp(&b.cell.center[axis]));
            let middle = cells.start
                + own.partition_point(|own| own.cell.center[axis] < bounds.center()[axis]);
            halves.extend(
                [cells.start..middle, middle..cells.end].map(|half| Self::new(base, sources, half)),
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
            let [along, across] = [0, 1].map(|axis| {
                Vec::from_iter(gauss::over(counts[axis], bounds.interval(axis)).map(|own| own.0))
            });
            for (i, j) in (0..along.len()).flat_map(|i| (0..across.len()).map(move |j| (i, j))) {
                let share = |Source { cell, .. }: &Source| {
                    (gauss::lagrange(&along, i, cell.center.x)
                        * gauss::lagrange(&across, j, cell.center.y)) as f32
                };
                let Source { cell, number, .. } = sources[cells.start];
                let cell = Cell {
                    center: Point::new(along[i], across[j]),
                    size: Vector::splat(1e-9 * largest.sqrt()),
                    skew: 0.0,
                    ..cell
                };
                sources.push(Source {
                    cell,
                    number,
                    shares: (cells.clone(), sources[cells.clone()].iter().map(share).collect()),
                });
            }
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
