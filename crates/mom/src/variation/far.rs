//! The far field on each cell, and how it changes as the cell moves and turns: formulation.md (N2).
//!
//! Each far pair counts as two points. So what pulls on one pushes on the other, and a rigid motion changes next to nothing.

use super::clusters::{Clusters, Grid, Source};
use super::kernels::Kernels;
use super::phasors::{CHARGE, Parts, Phasors, VERTICAL, ZEROTH, add};
use super::visibility::{feed_of, seen};
use crate::discretisation::Discretisation;
use crate::integrals::{Cell, Kind, View, are_near, pair_number};
use crate::parallel::{filled, split};
use crate::vectorised;
use planarem_geometry::Vector;
use planarem_green::STENCIL;
use rayon::prelude::*;
use std::array::from_fn;

/// Each step is taken for so many sources in turn, which hides its latency.
const SOURCES_IN_STEP: usize = 32;
const OBSERVERS_PER_TASK: usize = 4;
/// The nodes of a stencil, in one register.
type Stencil = [f32; 8];

/// The parts of a point's current, or of the field there. The flow along y follows that along x.
const POTENTIAL: usize = 0;
const FLOW: usize = 1;
const UPWARD: usize = 3;

/// A value, and its slopes along x and y.
type Sloped = [Phasors; 3];

/// On a cell: the field, and its change for a metre along x, for one along y, and for a radian.
pub type Pulled = [Parts; 4];

/// One kernel between two z-profiles.
struct Term<'a> {
    samples: &'a [[Phasors; 2]],
    kernel: usize,
    /// If the kernel is the slope of a potential: the part of ẑ × its gradient that serves, and a sign.
    curl: Option<(usize, f32)>,
    /// The parts that it joins, of the field and of the current. With two, the next of each too.
    parts: [usize; 2],
    count: usize,
}

/// From a source to an observer.
#[derive(Clone, Copy, Default)]
struct Sight {
    /// What the samples from `first_node` on add to the kernel, and to its slope.
    weights: [Stencil; 2],
    first_node: usize,
    source: usize,
    ray: [f32; 2],
    inverse: f32,
}

/// For the sources of one observer, and for the steps toward their fields.
#[derive(Default)]
struct Room {
    sources: Vec<usize>,
    sights: [Sight; SOURCES_IN_STEP],
    values: [Sloped; SOURCES_IN_STEP],
}

/// Some cells as points.
pub struct Far<'a> {
    base: &'a Discretisation,
    clusters: &'a Clusters,
    /// By source and drive.
    currents: Vec<[Phasors; 4]>,
    drives: usize,
    /// By interval and power of the position in it.
    cardinals: Vec<[Stencil; STENCIL]>,
}

fn terms<'a>(kernels: &'a Kernels, [own, source]: [&Cell; 2]) -> [Option<Term<'a>>; 6] {
    let (above, pair) = (usize::from(own.z_profile > source.z_profile), pair_number(own, source));
    let (is_wall, is_from_wall) = (own.is_wall == 1, source.is_wall == 1);
    let term = |is_needed: bool, kind, kernel, curl, parts, count| {
        is_needed.then(|| Term { samples: kernels.of(kind, pair), kernel, curl, parts, count })
    };
    match own.kind.crosses(source.kind) {
        false => [
            term(true, Kind::Horizontal, 0, None, [FLOW; 2], 2),
            term(true, Kind::Horizontal, 1, None, [POTENTIAL; 2], 1),
            term(is_wall, Kind::ZCharge, above, None, [UPWARD, POTENTIAL], 1),
            term(is_from_wall, Kind::ZCharge, 1 - above, None, [POTENTIAL, UPWARD], 1),
            term(is_wall && is_from_wall, Kind::Vertical, 0, None, [UPWARD; 2], 1),
            None,
        ],
        // Formulation.md (O5). Seen from the source, the gradient is the opposite.
        true => from_fn(|number| {
            let (axis, flow) = (number % 2, FLOW + number % 2);
            match number / 2 {
                0 => term(true, Kind::ZCharge, 1 - above, Some((axis, 1.0)), [flow, POTENTIAL], 1),
                1 => term(true, Kind::ZCharge, above, Some((axis, -1.0)), [POTENTIAL, flow], 1),
                _ if is_wall => {
                    term(true, Kind::Vertical, 0, Some((axis, -1.0)), [UPWARD, flow], 1)
                }
                _ => term(is_from_wall, Kind::Vertical, 0, Some((axis, 1.0)), [flow, UPWARD], 1),
            }
        }),
    }
}

impl Term<'_> {
    #[inline(always)]
    fn at(&self, Sight { weights, first_node, ray: ray @ [x, y], inverse, .. }: &Sight) -> Sloped {
        let [mut value, mut slope] = [Phasors::ZERO; 2];
        for (node, sample) in self.samples[*first_node..][..STENCIL].iter().enumerate() {
            value = value.plus_real(sample[self.kernel], weights[0][node]);
            slope = slope.plus_real(sample[self.kernel], weights[1][node]);
        }
        let Some((axis, sign)) = self.curl else {
            return [value, slope.times(*x), slope.times(*y)];
        };
        let sign = if axis == 0 { sign } else { -sign };
        let (along, excess) = (sign * ray[1 - axis], slope.plus_real(value, -inverse));
        let [of_x, of_y] = [axis as f32, 1.0 - axis as f32];
        [
            value.times(along),
            excess.times(along * x).plus_real(value, sign * of_x * inverse),
            excess.times(along * y).plus_real(value, sign * of_y * inverse),
        ]
    }
}

impl<'a> Far<'a> {
    /// `currents` are by cell and drive, on all cells.
    pub fn new(base: &'a Discretisation, clusters: &'a Clusters, currents: &[Parts]) -> Self {
        let (Clusters { sources, grids, roots }, drives) =
            (clusters, currents.len() / base.cells.len());
        let mut all: Vec<[Phasors; 4]> = filled(sources.len() * drives);
        let (on_cells, on_points) =
            all.split_at_mut(roots.last().map_or(0, |own| own.cells.end) * drives);
        on_cells.par_chunks_mut(drives).zip(sources).with_min_len(256).for_each(
            |(all, Source { cell, number })| {
                let [cos, sin] = cell.axis.to_array().map(|own| own as f32);
                vectorised!(for (point, own) in all.iter_mut().zip(&currents[number * drives..]) {
                    let [along, across] = [own[ZEROTH], own[ZEROTH + 1]];
                    *point = [
                        own[CHARGE],
                        along.times(cos).plus_real(across, -sin),
                        along.times(sin).plus_real(across, cos),
                        own[VERTICAL],
                    ];
                })
            },
        );
        let gather = |shares: &mut Vec<f32>, (sums, grid): (&mut [[Phasors; 4]], &Grid)| {
            vectorised!(for cell in grid.cells.clone() {
                grid.shares(sources[cell].cell.center, shares);
                for (sums, &share) in sums.chunks_mut(drives).zip(&*shares) {
                    for (sum, own) in sums.iter_mut().zip(&on_cells[cell * drives..]) {
                        add(sum, share, own);
                    }
                }
            })
        };
        split(on_points, grids.iter().map(|own| own.points() * drives))
            .into_par_iter()
            .zip(grids)
            .for_each_init(Vec::new, gather);
        let of_interval = |interval| {
            let all = base.grid.cardinals(interval);
            from_fn(|power| from_fn(|node| all.get(node).map_or(0.0, |own| own[power] as f32)))
        };
        Self {
            base,
            currents: all,
            clusters,
            drives,
            cardinals: (0..base.grid.nodes().len() - 1).map(of_interval).collect(),
        }
    }

    /// By cell and drive. It is zero on the cells that are not `wanted`. With `MEAN`, it is the mean over both cells, by formulation.md (D5).
    pub fn fields<const MEAN: bool>(&self, kernels: &Kernels, wanted: &[bool]) -> Vec<Pulled> {
        let mut fields: Vec<Pulled> = filled(wanted.len() * self.drives);
        let observers =
            Vec::from_iter(fields.chunks_mut(self.drives).enumerate().filter(|own| wanted[own.0]));
        observers.into_par_iter().with_max_len(OBSERVERS_PER_TASK).for_each_init(
            Room::default,
            |room, (observer, fields)| {
                let (cell, mut sums) =
                    (&self.base.cells[observer], vec![[Sloped::default(); 4]; self.drives]);
                for cluster in &self.clusters.roots {
                    room.sources.clear();
                    cluster.list(cell, feed_of(self.base, observer), &mut room.sources);
                    let terms =
                        terms(kernels, [cell, &self.clusters.sources[cluster.cells.start].cell]);
                    vectorised!(self.add::<MEAN>(&terms, observer, room, &mut sums));
                }
                vectorised!(for (own, sums) in fields.iter_mut().zip(&sums) {
                    *own = on_cell(sums, cell.axis);
                });
            },
        );
        fields
    }

    #[inline(always)]
    fn add<const MEAN: bool>(
        &self,
        terms: &[Option<Term>],
        observer: usize,
        Room { sources, sights, values }: &mut Room,
        sums: &mut [[Sloped; 4]],
    ) {
        for sources in sources.chunks(SOURCES_IN_STEP) {
            let mut count = 0;
            for &source in sources {
                if let Some(own) = self.sight::<MEAN>(observer, source) {
                    (sights[count], count) = (own, count + 1);
                }
            }
            for term in terms.iter().flatten() {
                for (value, sight) in values.iter_mut().zip(&sights[..count]) {
                    *value = term.at(sight);
                }
                for (drive, sums) in sums.iter_mut().enumerate() {
                    for next in 0..term.count {
                        let (field, part) = (term.parts[0] + next, (term.parts[1] + next) % 4);
                        let [mut a, mut b, mut c] = sums[field];
                        for (value, sight) in values.iter().zip(&sights[..count]) {
                            let current = self.currents[sight.source * self.drives + drive][part];
                            (a, b, c) = (
                                a.plus(value[0], current),
                                b.plus(value[1], current),
                                c.plus(value[2], current),
                            );
                        }
                        sums[field] = [a, b, c];
                    }
                }
            }
        }
    }

    /// `None` if the source is near or hidden.
    #[inline(always)]
    fn sight<const MEAN: bool>(&self, observer: usize, source: usize) -> Option<Sight> {
        let (base, Source { cell: other, number, .. }) =
            (self.base, &self.clusters.sources[source]);
        let (own, share) = (&base.cells[observer], seen(base, [observer, *number]) as f32);
        let offset = own.center - other.center;
        let distance = offset.length();
        if share == 0.0 || are_near(own, other) || distance > base.reach() {
            return None;
        }
        let (interval, position, scale) = base.grid.locate_with_scale(distance);
        let (cardinals, position, inverse) =
            (&self.cardinals[interval], position as f32, 1.0 / distance as f32);
        let [mut u, mut du, mut half_ddu] =
            [cardinals[STENCIL - 1], Stencil::default(), Stencil::default()];
        for row in cardinals[..STENCIL - 1].iter().rev() {
            half_ddu = from_fn(|i| half_ddu[i].mul_add(position, du[i]));
            du = from_fn(|i| du[i].mul_add(position, u[i]));
            u = from_fn(|i| u[i].mul_add(position, row[i]));
        }
        let (factor, scale) = (share * inverse, scale as f32);
        let (mut value, slope): (Stencil, Stencil) =
            (from_fn(|i| u[i] * factor), from_fn(|i| (du[i] * scale - u[i] * inverse) * factor));
        if MEAN && !own.kind.crosses(other.kind) {
            let [a, b] = [
                View::new::<false>(own, offset / distance).variances,
                View::new::<false>(other, offset / distance).variances,
            ];
            let (along, whole) = ((a[0] + b[0]) as f32, (a[1] + b[1]) as f32);
            let (of_slope, of_bend) =
                ((whole - 3.0 * along) / 2.0 * inverse, along * scale * scale * factor);
            value = from_fn(|i| value[i] + of_slope * slope[i] + of_bend * half_ddu[i]);
        }
        Some(Sight {
            weights: [value, slope],
            first_node: base.grid.stencil_start(interval),
            source,
            ray: [offset.x as f32 * inverse, offset.y as f32 * inverse],
            inverse,
        })
    }
}

/// In the frame of a cell with this `axis`.
#[inline(always)]
fn on_cell([potential, x, y, upward]: &[Sloped; 4], axis: Vector) -> Pulled {
    let (mut all, [cos, sin]) = (Pulled::default(), axis.to_array().map(|own| own as f32));
    for (number, own) in all[..3].iter_mut().enumerate() {
        (own[CHARGE], own[VERTICAL]) = (potential[number], upward[number]);
        own[ZEROTH] = x[number].times(cos).plus_real(y[number], sin);
        own[ZEROTH + 1] = y[number].times(cos).plus_real(x[number], -sin);
    }
    (all[3][ZEROTH], all[3][ZEROTH + 1]) = (all[0][ZEROTH + 1], all[0][ZEROTH].times(-1.0));
    all
}
