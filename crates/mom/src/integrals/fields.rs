//! The fields of several currents on many cells, with an observer in each lane of a vector register.
//!
//! Far pairs follow formulation.md (D5) along x and y, so no pair needs a frame of its own.

use super::table::{Interval, Kind};
use super::wide::{LANES, Phasor, Wide};
use super::{Cell, Current, FIRST_MOMENT_WEIGHT, Field, NEAR_RANGE, PairMoments, Sources};
use crate::simd::with_four_lanes;
use num_complex::Complex64;
use planarem_geometry::Vector;
use planarem_green::STENCIL;
use pulp::Simd;
use rayon::prelude::*;
use std::array::from_fn;

/// Each step is taken for so many sources in turn, which hides its latency.
const BATCH: usize = 16;
/// So many observers take each batch while its currents are in the cache.
const TILE: usize = 16 * LANES;

/// A current along x and y, or the field that reacts with one.
#[derive(Clone, Copy)]
struct Multipoles<T> {
    divergence: T,
    zeroth: [T; 2],
    /// By the direction of the current, and by that of the position that weighs it.
    first: [[T; 2]; 2],
    vertical: T,
}

/// For each of a cell's axes: its direction, and the covariance of its ξ with the position.
fn axes(cell: &Cell) -> [[Vector; 2]; 2] {
    let (own, skew) = (cell.size / 12.0, cell.skew / cell.size);
    let arms = [Vector::new(own.x, skew.x), Vector::new(skew.y, own.y)];
    [[cell.axis, cell.axis.rotate(arms[0])], [cell.axis.perp(), cell.axis.rotate(arms[1])]]
}

/// Half the variances of the position along x and along y, and its covariance.
fn spread(cell: &Cell) -> [f64; 3] {
    let [[a, a_arm], [b, b_arm]] = axes(cell);
    let of = |i: usize, j: usize| cell.size.x * a[i] * a_arm[j] + cell.size.y * b[i] * b_arm[j];
    [of(0, 0) / 2.0, of(1, 1) / 2.0, of(0, 1)]
}

fn along_x_and_y(current: &Current, axes: &[[Vector; 2]; 2]) -> Multipoles<Complex64> {
    let both = |of: &dyn Fn(usize, [Vector; 2]) -> Complex64| of(0, axes[0]) + of(1, axes[1]);
    Multipoles {
        divergence: current.divergence,
        zeroth: from_fn(|i| both(&|k, [axis, _]| current.zeroth[k] * axis[i])),
        first: from_fn(|i| {
            from_fn(|j| both(&|k, [axis, arm]| current.first[k] * (axis[i] * arm[j])))
        }),
        vertical: current.vertical,
    }
}

struct Source {
    number: usize,
    cell: Cell,
    spread: [f64; 3],
    /// A point of a feed has none.
    has_first: bool,
}

struct Observers<S> {
    z_profiles: [u32; LANES],
    center: [Wide<S>; 2],
    spread: [Wide<S>; 3],
    diagonals: Wide<S>,
    has_wall: bool,
}

/// From one source to each observer.
#[derive(Clone, Copy)]
struct Pairs<S> {
    ray: [Wide<S>; 2],
    distance: Wide<S>,
    /// Zero for a near pair.
    inverse: Wide<S>,
    intervals: [usize; LANES],
    /// The means of gV and gA, and gA′.
    scalar: Phasor<S>,
    vector: Phasor<S>,
    radial: Phasor<S>,
    /// What joins two first moments: along the ray, and in any direction.
    excess: Phasor<S>,
    across: Phasor<S>,
    /// As in [`super::Moments`].
    vertical: Phasor<S>,
    z_charge: [Phasor<S>; 2],
}

/// u = ρ·kernel, u′ and u″/2.
#[inline(always)]
fn polynomial<S: Simd>(simd: S, interval: &Interval, distance: f64) -> [Wide<S>; 3] {
    let past = Wide([distance - interval.start; LANES], simd);
    let [mut u, mut du, mut half_ddu] = [Wide(interval.coefficients[STENCIL - 1], simd); 3];
    for power in (0..STENCIL - 1).rev() {
        if power < STENCIL - 3 {
            half_ddu = du.plus(half_ddu, past);
        }
        if power < STENCIL - 2 {
            du = u.plus(du, past);
        }
        u = Wide(interval.coefficients[power], simd).plus(u, past);
    }
    [u, du, half_ddu]
}

impl<S: Simd> Pairs<S> {
    /// The means of a table's two kernels, and [`polynomial`] of the first.
    #[inline(always)]
    fn kernels(
        &self,
        reactions: &PairMoments,
        kind: Kind,
        weights: &[Wide<S>; 3],
    ) -> ([Phasor<S>; 2], [Phasor<S>; 3]) {
        let mut all = [[self.distance; LANES]; 3];
        for (lane, &interval) in self.intervals.iter().enumerate() {
            let interval = reactions.table.interval(kind, interval);
            [all[0][lane], all[1][lane], all[2][lane]] =
                polynomial(self.distance.1, interval, self.distance.0[lane]);
        }
        let [u, du, half_ddu] =
            [Phasor::transposed(all[0]), Phasor::transposed(all[1]), Phasor::transposed(all[2])];
        let mut means = u;
        for own in 0..2 {
            means[own] = u[own]
                .times(weights[0])
                .plus_real(du[own], weights[1])
                .plus_real(half_ddu[own], weights[2]);
        }
        (means, [u[0], du[0], half_ddu[0]])
    }
}

impl<S: Simd> Observers<S> {
    fn new(simd: S, cells: &[Cell]) -> Self {
        let cells: [&Cell; LANES] = from_fn(|lane| &cells[lane.min(cells.len() - 1)]);
        let spreads = cells.map(spread);
        Self {
            z_profiles: cells.map(|cell| cell.z_profile),
            center: from_fn(|axis| Wide(cells.map(|cell| cell.center[axis]), simd)),
            spread: from_fn(|part| Wide(spreads.map(|own| own[part]), simd)),
            diagonals: Wide(cells.map(|cell| cell.size.length_squared()), simd),
            has_wall: cells.iter().any(|cell| cell.is_wall == 1),
        }
    }

    /// Tells which pairs are near, by the very sums of [`super::near::are_near`].
    #[inline(always)]
    fn sight(&self, source: &Cell, pairs: &mut Pairs<S>) -> [bool; LANES] {
        let any = self.diagonals;
        let [x, y] =
            [self.center[0] - any.all(source.center.x), self.center[1] - any.all(source.center.y)];
        let range = any.all(NEAR_RANGE * NEAR_RANGE)
            * (self.diagonals + any.all(source.size.length_squared()));
        let (squared, mut are_near) = (x * x + y * y, [false; LANES]);
        pairs.distance = squared.sqrt();
        let mut inverse = any.all(1.0) / pairs.distance;
        for (lane, is_near) in are_near.iter_mut().enumerate() {
            *is_near = squared.0[lane] < range.0[lane];
            inverse.0[lane] = if *is_near { 0.0 } else { inverse.0[lane] };
        }
        (pairs.inverse, pairs.ray) = (inverse, [x * inverse, y * inverse]);
        are_near
    }

    #[inline(always)]
    fn look_up(&self, source: &Source, reactions: &PairMoments, pairs: &mut Pairs<S>) {
        let Pairs { ray: [x, y], inverse, .. } = *pairs;
        let [xx, yy, xy] = [
            self.spread[0] + x.all(source.spread[0]),
            self.spread[1] + x.all(source.spread[1]),
            self.spread[2] + x.all(source.spread[2]),
        ];
        let lengthwise = ((xx * x).plus(xy, y) * x).plus(yy * y, y);
        // The mean is (u + a·u′ + b·u″/2)/ρ, with these factors.
        let slope = (xx + yy).less(x.all(3.0), lengthwise) * inverse * inverse;
        let weights = [inverse.less(slope, inverse), slope, (lengthwise + lengthwise) * inverse];
        let (means, [u, du, half_ddu]) = pairs.kernels(reactions, Kind::Horizontal, &weights);
        [pairs.vector, pairs.scalar] = means;
        pairs.radial = du.plus_real(u, x.all(0.0) - inverse).times(inverse);
        if source.has_first {
            let scale = x.all(FIRST_MOMENT_WEIGHT) * inverse;
            pairs.across = pairs.radial.times(x.all(0.0) - scale);
            pairs.excess =
                pairs.radial.times(x.all(3.0)).plus_real(half_ddu, x.all(-2.0)).times(scale);
        }
        if self.has_wall || source.cell.is_wall == 1 {
            if self.has_wall && source.cell.is_wall == 1 {
                pairs.vertical = pairs.kernels(reactions, Kind::Vertical, &weights).0[0];
            }
            let ([lower, upper], _) = pairs.kernels(reactions, Kind::ZCharge, &weights);
            let mut above = x;
            for lane in 0..LANES {
                above.0[lane] = f64::from(self.z_profiles[lane] > source.cell.z_profile);
            }
            let below = x.all(1.0) - above;
            pairs.z_charge = [
                lower.times(below).plus_real(upper, above),
                upper.times(below).plus_real(lower, above),
            ];
        }
    }

    #[inline(always)]
    fn add(
        &self,
        source: &Source,
        pairs: &Pairs<S>,
        current: &Multipoles<Complex64>,
        sum: &mut Multipoles<Phasor<S>>,
    ) {
        let any = pairs.scalar;
        let divergence = any.all(current.divergence);
        sum.divergence = sum.divergence.plus(pairs.scalar, divergence);
        for axis in 0..2 {
            let zeroth = any.all(current.zeroth[axis]);
            let mut along_ray = pairs.radial.product(zeroth);
            sum.zeroth[axis] = sum.zeroth[axis].plus(pairs.vector, zeroth);
            if source.has_first {
                let first = [any.all(current.first[axis][0]), any.all(current.first[axis][1])];
                let seen = first[0].times(pairs.ray[0]).plus_real(first[1], pairs.ray[1]);
                sum.zeroth[axis] = sum.zeroth[axis].plus(pairs.radial, seen.times(any.0.all(-1.0)));
                along_ray = along_ray.plus(pairs.excess, seen);
                for (sum, first) in sum.first[axis].iter_mut().zip(first) {
                    *sum = sum.plus(pairs.across, first);
                }
            }
            for (sum, ray) in sum.first[axis].iter_mut().zip(pairs.ray) {
                *sum = sum.plus_real(along_ray, ray);
            }
        }
        if self.has_wall {
            sum.vertical = sum.vertical.plus(pairs.z_charge[0], divergence);
        }
        if source.cell.is_wall == 1 {
            sum.divergence = sum.divergence.plus(pairs.z_charge[1], any.all(current.vertical));
            if self.has_wall {
                sum.vertical = sum.vertical.plus(pairs.vertical, any.all(current.vertical));
            }
        }
    }
}

impl<S: Simd> Multipoles<Phasor<S>> {
    fn on_cell(&self, lane: usize, axes: &[[Vector; 2]; 2]) -> Field {
        let along = |parts: &[Phasor<S>; 2], way: Vector| {
            parts[0].lane(lane) * way.x + parts[1].lane(lane) * way.y
        };
        Field {
            potential: self.divergence.lane(lane),
            zeroth: axes.map(|[axis, _]| along(&self.zeroth, axis)),
            first: axes.map(|[axis, arm]| {
                along(&self.first[0], arm) * axis.x + along(&self.first[1], arm) * axis.y
            }),
            vertical: self.vertical.lane(lane),
        }
    }
}

/// Some observers from `first_cell` on, and their fields by cell and function.
struct Tile<'a> {
    reactions: &'a PairMoments<'a>,
    sources: &'a [Source],
    /// By source and function, in the cells' frames and along x and y.
    currents: (&'a [Current], &'a [Multipoles<Complex64>]),
    first_cell: usize,
    fields: &'a mut [Field],
}

impl pulp::WithSimd for Tile<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { reactions, sources, currents: (currents, multipoles), first_cell, fields } =
            self;
        let (functions, real) = (currents.len() / sources.len(), Wide([0.0; LANES], simd));
        let (cells, zero) =
            (&reactions.cells[first_cell..][..fields.len() / functions], Phasor(real, real));
        let groups: Vec<_> = cells.chunks(LANES).map(|own| Observers::new(simd, own)).collect();
        let nothing = Multipoles {
            divergence: zero,
            zeroth: [zero; 2],
            first: [[zero; 2]; 2],
            vertical: zero,
        };
        let (mut sums, mut near) = (vec![nothing; groups.len() * functions], Vec::new());
        let mut batch = [Pairs {
            ray: [real; 2],
            distance: real,
            inverse: real,
            intervals: [0; LANES],
            scalar: zero,
            vector: zero,
            radial: zero,
            excess: zero,
            across: zero,
            vertical: zero,
            z_charge: [zero; 2],
        }; BATCH];
        for (first, sources) in (0..).step_by(BATCH).zip(sources.chunks(BATCH)) {
            for (index, (group, sums)) in groups.iter().zip(sums.chunks_mut(functions)).enumerate()
            {
                for (place, (source, pairs)) in sources.iter().zip(&mut batch).enumerate() {
                    let are_near = group.sight(&source.cell, pairs);
                    if are_near != [false; LANES] {
                        let lanes = (0..LANES).filter(|&lane| are_near[lane]);
                        near.extend(lanes.map(|lane| [index * LANES + lane, place]));
                    }
                }
                for (source, pairs) in sources.iter().zip(&mut batch) {
                    for lane in 0..LANES {
                        let z_profiles = [group.z_profiles[lane], source.cell.z_profile];
                        pairs.intervals[lane] =
                            reactions.table.interval_at(z_profiles, pairs.distance.0[lane]);
                    }
                }
                for (source, pairs) in sources.iter().zip(&mut batch) {
                    group.look_up(source, reactions, pairs);
                }
                for (function, sum) in sums.iter_mut().enumerate() {
                    let mut held = *sum;
                    for (place, (source, pairs)) in (first..).zip(sources.iter().zip(&batch)) {
                        group.add(
                            source,
                            pairs,
                            &multipoles[place * functions + function],
                            &mut held,
                        );
                    }
                    *sum = held;
                }
            }
            for [own, place] in near.drain(..).filter(|pair| pair[0] < cells.len()) {
                let moments = reactions.of_near::<false>(first_cell + own, sources[place].number);
                let currents = &currents[(first + place) * functions..];
                for (field, current) in
                    fields[own * functions..][..functions].iter_mut().zip(currents)
                {
                    moments.add_field(current, field);
                }
            }
        }
        for (own, (fields, cell)) in fields.chunks_mut(functions).zip(cells).enumerate() {
            let axes = axes(cell);
            for (field, sum) in fields.iter_mut().zip(&sums[own / LANES * functions..]) {
                field.add_scaled(Complex64::ONE, &sum.on_cell(own % LANES, &axes));
            }
        }
    }
}

impl PairMoments<'_> {
    /// On the first so many cells, by cell and function.
    pub fn fields(
        &self,
        Sources { cells: numbers, currents }: Sources,
        observers: usize,
    ) -> Vec<Field> {
        let functions = currents.len() / numbers.len();
        let (mut sources, mut multipoles) = (Vec::new(), Vec::with_capacity(currents.len()));
        for (&number, own) in numbers.iter().zip(currents.chunks(functions)) {
            let (number, has_first) =
                (number as usize, own.iter().any(|own| own.first != [Complex64::ZERO; 2]));
            let (cell, axes) = (self.cells[number], axes(&self.cells[number]));
            sources.push(Source { number, cell, spread: spread(&cell), has_first });
            multipoles.extend(own.iter().map(|own| along_x_and_y(own, &axes)));
        }
        let mut fields = vec![Field::default(); observers * functions];
        fields.par_chunks_mut(TILE * functions).enumerate().for_each(|(tile, fields)| {
            let currents = (currents, &multipoles[..]);
            with_four_lanes(Tile {
                reactions: self,
                sources: &sources,
                currents,
                first_cell: tile * TILE,
                fields,
            });
        });
        fields
    }
}
