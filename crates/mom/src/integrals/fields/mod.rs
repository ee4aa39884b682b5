//! The fields of several currents on many cells, with an observer in each lane of a vector register.
//!
//! Far pairs follow formulation.md (D5) along x and y, so no pair needs a frame of its own.

mod slopes;

use super::table::Kind;
use super::wide::{Phasor, Picking, Real, Wide, Work};
use super::windows::{Page, Pages, Places, Window};
use super::{
    Cell, CellKind, Current, FIRST_MOMENT_WEIGHT, Field, NEAR_RANGE, Observers, PairMoments,
    Sources,
};
use crate::parallel::filled;
use num_complex::Complex64;
use planarem_geometry::Vector;
use rayon::prelude::*;
use std::array::from_fn;
use std::sync::OnceLock;

/// Each step is taken for so many sources in turn, which hides its latency.
const BATCH: usize = 16;
/// So many groups of observers take each batch while its currents are in the cache.
const TILE: usize = 8;
/// Wide of rounding, so that no near pair is taken for a far one.
const NEAR_MARGIN: f64 = 1.001;

/// A current along x and y, or the field that reacts with one.
#[derive(Clone, Copy)]
struct Multipoles<T> {
    divergence: T,
    zeroth: [T; 2],
    /// By the direction of the current, and by that of the position that weighs it.
    first: [[T; 2]; 2],
    vertical: T,
}

/// Half the variances of the position along x and along y, and its covariance.
fn spread(cell: &Cell) -> [f64; 3] {
    let [[a, a_arm], [b, b_arm]] = cell.axes();
    let of = |i: usize, j: usize| cell.size.x * a[i] * a_arm[j] + cell.size.y * b[i] * b_arm[j];
    [of(0, 0) / 2.0, of(1, 1) / 2.0, of(0, 1)]
}

fn along_x_and_y<T: Real>(current: &Current, axes: &[[Vector; 2]; 2]) -> Multipoles<[T; 2]> {
    let parts = |z: Complex64| [T::of(z.re), T::of(z.im)];
    let [[a, a_arm], [b, b_arm]] = *axes;
    let first = |i: usize, j: usize| {
        current.first[0] * (a[i] * a_arm[j]) + current.first[1] * (b[i] * b_arm[j])
    };
    Multipoles {
        divergence: parts(current.divergence),
        zeroth: from_fn(|i| parts(current.zeroth[0] * a[i] + current.zeroth[1] * b[i])),
        first: from_fn(|i| from_fn(|j| parts(first(i, j)))),
        vertical: parts(current.vertical),
    }
}

/// What a far pair needs of a cell.
#[derive(Clone, Copy)]
struct Outline<T> {
    /// With what rounding has left of it, so that a short offset between two keeps its figures.
    center: [[T; 2]; 2],
    spread: [T; 3],
    /// Its share of the squared distance within which a pair is near.
    range: T,
}

impl<T: Real> Outline<T> {
    fn new(cell: &Cell) -> Self {
        Self {
            center: cell.center.to_array().map(|own| [T::of(own), T::of(own - T::of(own).into())]),
            spread: spread(cell).map(T::of),
            range: T::of(NEAR_MARGIN * NEAR_RANGE * NEAR_RANGE * cell.size.length_squared()),
        }
    }
}

struct Source<T> {
    number: usize,
    outline: Outline<T>,
    z_profile: u32,
    is_wall: bool,
    kind: CellKind,
    /// A point of a feed has none.
    has_first: bool,
}

/// The observers in one register.
struct Group<'a, W> {
    cells: &'a [u32],
    outlines: Outline<W>,
    z_profile: u32,
    is_wall: bool,
    kind: CellKind,
}

/// From one source to those observers that see it within one window.
#[derive(Clone, Copy)]
struct Sight<W> {
    source: usize,
    ray: [W; 2],
    /// Of the distance. Zero for the other observers.
    inverse: W,
    places: Places<W>,
}

#[derive(Clone, Copy)]
struct Kernels<W> {
    /// The means of gV and gA, and gA′.
    scalar: Phasor<W>,
    vector: Phasor<W>,
    radial: Phasor<W>,
    /// What joins two first moments: along the ray, and in any direction.
    excess: Phasor<W>,
    across: Phasor<W>,
    /// As in [`super::Moments`].
    vertical: Phasor<W>,
    z_charge: [Phasor<W>; 2],
}

#[inline(always)]
fn mean<W: Wide>([u, du, half_ddu]: [Phasor<W>; 3], weights: &[W; 3]) -> Phasor<W> {
    u.times(weights[0]).plus_real(du, weights[1]).plus_real(half_ddu, weights[2])
}

impl<'a, T: Real, W: Wide<Real = T>> Group<'a, W> {
    #[inline(always)]
    fn new(zero: W, cells: &'a [u32], all: &[Cell]) -> Self {
        let mut outlines = Outline { center: [[zero; 2]; 2], spread: [zero; 3], range: zero };
        for lane in 0..W::LANES {
            let own = Outline::<T>::new(&all[cells[lane.min(cells.len() - 1)] as usize]);
            let wide = outlines.center.as_flattened_mut().iter_mut().chain(&mut outlines.spread);
            for (wide, own) in wide.zip(own.center.as_flattened().iter().chain(&own.spread)) {
                wide.lanes_mut()[lane] = *own;
            }
            outlines.range.lanes_mut()[lane] = own.range;
        }
        let Cell { z_profile, is_wall, kind, .. } = all[cells[0] as usize];
        Self { cells, outlines, z_profile, is_wall: is_wall == 1, kind }
    }

    /// The offsets from a source, and their lengths. Those are negative where the pair may be near.
    #[inline(always)]
    fn offsets(&self, source: &Outline<T>) -> ([W; 2], W) {
        let (Outline { center, range, .. }, any) = (&self.outlines, self.outlines.range);
        let mut offsets = [any; 2];
        for (offset, (own, other)) in offsets.iter_mut().zip(center.iter().zip(&source.center)) {
            *offset = (own[0] - any.all(other[0])) + (own[1] - any.all(other[1]));
        }
        let squared = (offsets[0] * offsets[0]).plus(offsets[1], offsets[1]);
        (
            offsets,
            squared
                .where_below(*range + any.all(source.range), [any.constant(-1.0), squared.sqrt()]),
        )
    }

    #[inline(always)]
    fn look_up(&self, job: &Job<T>, sight: &Sight<W>, kernels: &mut Kernels<W>) {
        let (Sight { ray: [x, y], inverse, places, .. }, source) =
            (*sight, &job.sources[sight.source]);
        let (own, other, scale) = (&self.outlines.spread, &source.outline.spread, places.scale);
        let [xx, yy, xy] =
            [own[0] + x.all(other[0]), own[1] + x.all(other[1]), own[2] + x.all(other[2])];
        let lengthwise = ((xx * x).plus(xy, y) * x).plus(yy * y, y);
        // The mean is (u + a·u′ + b·u″/2)/ρ, with these factors.
        let slope = (xx + yy).less(x.constant(3.0), lengthwise) * inverse * inverse;
        let weights = [
            inverse.less(slope, inverse),
            slope * scale,
            (lengthwise + lengthwise) * scale * scale * inverse,
        ];
        let profiles = [self.z_profile, source.z_profile];
        let pages = job.pages(Kind::Horizontal, profiles);
        let vector @ [u, du, half_ddu] = places.polynomial(pages, 0);
        kernels.vector = mean(vector, &weights);
        kernels.radial = du.times(scale).plus_real(u, x.constant(0.0) - inverse).times(inverse);
        if source.has_first {
            let weight = x.constant(FIRST_MOMENT_WEIGHT) * inverse;
            let bent = half_ddu.times(scale * x.constant(-2.0)).times(scale);
            kernels.across = kernels.radial.times(x.constant(0.0) - weight);
            kernels.excess = bent.plus_real(kernels.radial, x.constant(3.0)).times(weight);
        }
        kernels.scalar = mean(places.polynomial(pages, 1), &weights);
        // The table's first kernel has the vertical current on the lower z-profile.
        let own = usize::from(self.z_profile > source.z_profile);
        if self.is_wall {
            kernels.z_charge[0] =
                mean(places.polynomial(job.pages(Kind::ZCharge, profiles), own), &weights);
        }
        if source.is_wall {
            kernels.z_charge[1] =
                mean(places.polynomial(job.pages(Kind::ZCharge, profiles), 1 - own), &weights);
        }
        if self.is_wall && source.is_wall {
            kernels.vertical =
                mean(places.polynomial(job.pages(Kind::Vertical, profiles), 0), &weights);
        }
    }

    #[inline(always)]
    fn add(
        &self,
        source: &Source<T>,
        (rays, kernels): (&[W; 2], &Kernels<W>),
        current: &Multipoles<[T; 2]>,
        sum: &mut Multipoles<Phasor<W>>,
    ) {
        let any = kernels.scalar;
        let divergence = any.all(current.divergence);
        sum.divergence = sum.divergence.plus(kernels.scalar, divergence);
        for axis in 0..2 {
            let zeroth = any.all(current.zeroth[axis]);
            let mut along_ray = kernels.radial.product(zeroth);
            sum.zeroth[axis] = sum.zeroth[axis].plus(kernels.vector, zeroth);
            if source.has_first {
                let first = [any.all(current.first[axis][0]), any.all(current.first[axis][1])];
                let seen = first[0].times(rays[0]).plus_real(first[1], rays[1]);
                sum.zeroth[axis] =
                    sum.zeroth[axis].plus(kernels.radial, seen.times(any.0.constant(-1.0)));
                along_ray = along_ray.plus(kernels.excess, seen);
                for (sum, first) in sum.first[axis].iter_mut().zip(first) {
                    *sum = sum.plus(kernels.across, first);
                }
            }
            for (sum, ray) in sum.first[axis].iter_mut().zip(rays) {
                *sum = sum.plus_real(along_ray, *ray);
            }
        }
        if self.is_wall {
            sum.vertical = sum.vertical.plus(kernels.z_charge[0], divergence);
        }
        if source.is_wall {
            sum.divergence = sum.divergence.plus(kernels.z_charge[1], any.all(current.vertical));
            if self.is_wall {
                sum.vertical = sum.vertical.plus(kernels.vertical, any.all(current.vertical));
            }
        }
    }
}

impl<W: Wide> Multipoles<Phasor<W>> {
    #[inline(always)]
    fn on_cell(&self, lane: usize, [[a, a_arm], [b, b_arm]]: [[Vector; 2]; 2]) -> Field {
        let along = |parts: &[Phasor<W>; 2], way: Vector| {
            parts[0].lane(lane) * way.x + parts[1].lane(lane) * way.y
        };
        let first = |axis: Vector, arm| {
            along(&self.first[0], arm) * axis.x + along(&self.first[1], arm) * axis.y
        };
        Field {
            potential: self.divergence.lane(lane),
            zeroth: [along(&self.zeroth, a), along(&self.zeroth, b)],
            first: [first(a, a_arm), first(b, b_arm)],
            vertical: self.vertical.lane(lane),
        }
    }
}

/// What all tiles share.
pub(super) struct Job<'a, T> {
    reactions: PairMoments<'a>,
    pages: &'a Pages<T>,
    /// By the logarithm of their width.
    windows: [OnceLock<Vec<Window<T>>>; 5],
    sources: Vec<Source<T>>,
    functions: usize,
    /// By source and function: in the cells' frames, and along x and y.
    currents: &'a [Current],
    multipoles: Vec<Multipoles<[T; 2]>>,
}

/// Gives the fields on some groups of observers, by cell and function.
pub(super) struct Tile<'a, T>(pub &'a Job<'a, T>, pub &'a [&'a [u32]]);

impl<T: Real> Work for Tile<'_, T> {
    type Output = Vec<Field>;

    #[inline(always)]
    fn run<S: Picking>(self, simd: S) -> Vec<Field> {
        let (Self(job, cells), real) = (self, T::zeros(simd));
        let (&Job { reactions, functions, .. }, zero) = (job, Phasor(real, real));
        let (grid, mut groups) = (reactions.table.grid(), Vec::new());
        let windows = job.windows[<T::Wide<S>>::WINDOW.ilog2() as usize]
            .get_or_init(|| Window::all(grid, <T::Wide<S>>::WINDOW));
        for own in cells.iter().flat_map(|own| own.chunks(<T::Wide<S>>::LANES)) {
            groups.push(Group::new(real, own, reactions.cells));
        }
        let nothing = Multipoles {
            divergence: zero,
            zeroth: [zero; 2],
            first: [[zero; 2]; 2],
            vertical: zero,
        };
        let unread = Kernels {
            scalar: zero,
            vector: zero,
            radial: zero,
            excess: zero,
            across: zero,
            vertical: zero,
            z_charge: [zero; 2],
        };
        let mut sums = vec![nothing; groups.len() * functions];
        let mut fields =
            vec![Field::default(); cells.iter().map(|own| own.len() * functions).sum()];
        let (mut sights, mut kernels, far) = (Vec::new(), Vec::new(), real.constant(f64::INFINITY));
        let mut seen = [([real; 2], real, real, [0.0; 2]); BATCH];
        for (first, sources) in (0..).step_by(BATCH).zip(job.sources.chunks(BATCH)) {
            let mut rest = &mut fields[..];
            for (group, sums) in groups.iter().zip(sums.chunks_mut(functions)) {
                let fields =
                    rest.split_off_mut(..group.cells.len() * functions).expect("each has its own");
                sights.clear();
                for (source, own) in sources.iter().zip(&mut seen) {
                    let (offsets, distance) = group.offsets(&source.outline);
                    *own = (
                        offsets,
                        distance,
                        real.constant(1.0) / distance,
                        [distance.least(), distance.most()],
                    );
                }
                for (place, &([x, y], mut left, inverse, [mut least, most])) in
                    (first..).zip(&seen[..sources.len()])
                {
                    if least < 0.0 {
                        for ((&cell, fields), &own) in
                            group.cells.iter().zip(fields.chunks_mut(functions)).zip(left.lanes())
                        {
                            if own.into() < 0.0 {
                                job.add_near(cell as usize, place, fields);
                            }
                        }
                        left = left.where_below(real, [far, left]);
                        least = left.least();
                    }
                    while least <= most {
                        let window = &windows[grid.locate(least).0];
                        debug_assert!(
                            least < window.limit.into(),
                            "the grid reaches past every pair"
                        );
                        let limit = real.all(window.limit);
                        let inverse = left.where_below(limit, [inverse, real]);
                        let places =
                            window.places(left.where_below(limit, [left, real.constant(least)]));
                        let sight = Sight {
                            source: place,
                            ray: [x * inverse, y * inverse],
                            inverse,
                            places,
                        };
                        match group.kind.crosses(job.sources[place].kind) {
                            true => group.add_crossed(job, &sight, sums),
                            false => sights.push(sight),
                        }
                        if most < window.limit.into() {
                            break;
                        }
                        left = left.where_below(limit, [far, left]);
                        least = left.least();
                    }
                }
                kernels.resize(sights.len().max(kernels.len()), unread);
                for (sight, kernels) in sights.iter().zip(&mut kernels) {
                    group.look_up(job, sight, kernels);
                }
                for (function, sum) in sums.iter_mut().enumerate() {
                    let mut held = *sum;
                    for (Sight { source, ray, .. }, kernels) in sights.iter().zip(&kernels) {
                        let current = &job.multipoles[source * functions + function];
                        group.add(&job.sources[*source], (ray, kernels), current, &mut held);
                    }
                    *sum = held;
                }
            }
        }
        let mut of_cells = fields.chunks_mut(functions);
        for (group, sums) in groups.iter().zip(sums.chunks(functions)) {
            for (lane, (&cell, fields)) in group.cells.iter().zip(&mut of_cells).enumerate() {
                let axes = reactions.cells[cell as usize].axes();
                for (field, sum) in fields.iter_mut().zip(sums) {
                    field.add_scaled(Complex64::ONE, &sum.on_cell(lane, axes));
                }
            }
        }
        fields
    }
}

impl<'a, T: Real> Job<'a, T> {
    pub fn new(reactions: PairMoments<'a>, pages: &'a Pages<T>, all: Sources<'a>) -> Self {
        let (Sources { cells, currents }, functions) = (all, all.functions());
        let (mut sources, mut multipoles) = (Vec::new(), Vec::with_capacity(currents.len()));
        for (&number, own) in cells.iter().zip(currents.chunks(functions)) {
            let cell = &reactions.cells[number as usize];
            sources.push(Source {
                number: number as usize,
                outline: Outline::new(cell),
                z_profile: cell.z_profile,
                is_wall: cell.is_wall == 1,
                kind: cell.kind,
                has_first: own.iter().any(|own| own.first != [Complex64::ZERO; 2]),
            });
            let axes = cell.axes();
            multipoles.extend(own.iter().map(|own| along_x_and_y(own, &axes)));
        }
        Self {
            reactions,
            pages,
            windows: Default::default(),
            sources,
            functions,
            currents,
            multipoles,
        }
    }

    #[inline(always)]
    fn pages(&self, kind: Kind, z_profiles: [u32; 2]) -> &[Page<T>] {
        self.pages.of(self.reactions.table, self.reactions.table.number(kind, z_profiles))
    }

    /// In double precision.
    #[inline(always)]
    fn add_near(&self, observer: usize, source: usize, fields: &mut [Field]) {
        let moments = self.reactions.moments::<false>(observer, self.sources[source].number);
        for (field, current) in fields.iter_mut().zip(&self.currents[source * self.functions..]) {
            moments.add_field(current, field);
        }
    }

    fn on(&self, observers: &Observers, count: usize) -> Vec<Field> {
        let groups = observers.before(count);
        let tiles: Vec<_> =
            groups.par_chunks(TILE).map(|own| Tile(self, own).with_widest()).collect();
        let mut fields = filled(count * self.functions);
        let found = tiles.iter().flat_map(|own| own.chunks(self.functions));
        for (&cell, own) in groups.iter().copied().flatten().zip(found) {
            fields[cell as usize * self.functions..][..own.len()].copy_from_slice(own);
        }
        fields
    }
}

impl PairMoments<'_> {
    /// On the first `count` cells, by cell and function.
    pub fn fields(self, sources: Sources, observers: &Observers, count: usize) -> Vec<Field> {
        Job::new(self, &self.table.doubles, sources).on(observers, count)
    }

    /// The same, with the far pairs in single precision.
    pub fn single_fields(
        self,
        sources: Sources,
        observers: &Observers,
        count: usize,
    ) -> Vec<Field> {
        Job::new(self, &self.table.singles, sources).on(observers, count)
    }
}
