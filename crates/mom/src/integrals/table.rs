//! The kernels of one frequency as piecewise polynomials, and the moments of distant cells.

use super::cell::turn;
use super::windows::Pages;
use super::{Cell, FIRST_MOMENT_WEIGHT, Moments};
use crate::parallel::filled;
use crate::sections::Holds;
use crate::vectorised;
use num_complex::Complex64;
use planarem_geometry::{Vector, in_frame};
use planarem_green::{PairTable, RadialGrid, STENCIL};
use planarem_linalg::Matrix;
use planarem_media::{VACUUM_IMPEDANCE, vacuum_wavenumber};
use rayon::prelude::*;
use std::array::from_fn;
use std::f64::consts::PI;
use std::sync::Arc;

/// The real and imaginary parts of two kernels.
pub type Lanes = [f64; 4];

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub struct Interval {
    /// Of ρ·kernel, in powers of the distance past `start`.
    pub coefficients: [Lanes; STENCIL],
    pub start: f64,
    padding: [f64; 3],
}

/// The two kernels that a table holds. All but the first kind exist only where there are walls, or
/// [crossed](super::Crossed) pairs.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// G_A and G_V.
    Horizontal,
    /// G_zz, and nothing.
    Vertical,
    /// G_C, which couples a charge to J_z on the lower z-profile, and on the upper.
    ZCharge,
}

impl Kind {
    const ALL: [Self; 3] = [Self::Horizontal, Self::Vertical, Self::ZCharge];
}

/// By [`Kind`], pair of z-profiles, and distance.
#[derive(Clone, Debug)]
pub struct KernelTable {
    grid: Arc<RadialGrid>,
    pairs: usize,
    intervals_per_table: usize,
    samples: Vec<Lanes>,
    intervals: Vec<Interval>,
    pub(super) singles: Pages<f32>,
    pub(super) doubles: Pages<f64>,
    pub impedances: Arc<MetalImpedances>,
    pub of_box: Option<BoxTables>,
}

/// What a table in a box was made from.
#[derive(Clone, Debug)]
pub struct BoxTables {
    pub tables: Arc<[PairTable]>,
    pub frequency: f64,
    /// Of each potential.
    pub scales: [f64; 2],
}

/// What the field inside the metals adds to the kernels.
#[derive(Clone, Debug)]
pub struct MetalImpedances {
    /// Of each surface, per square.
    pub surfaces: Vec<Complex64>,
    /// Of each shape of section.
    pub sections: Vec<Matrix>,
    pub holds: Vec<Holds>,
}

impl MetalImpedances {
    /// The real parts of the metals' own, times `metals`, and those between charges, times `dielectrics`.
    pub fn resistances(&self, [dielectrics, metals]: [f64; 2]) -> Self {
        let of_section = |(ohms, &holds): (&Matrix, &Holds)| {
            let scale = if holds == Holds::Currents { metals } else { dielectrics };
            Matrix::from_fn(ohms.nrows(), ohms.ncols(), |i, j| (scale * ohms[(i, j)].re).into())
        };
        Self {
            surfaces: self.surfaces.iter().map(|ohms| (metals * ohms.re).into()).collect(),
            sections: self.sections.iter().zip(&self.holds).map(of_section).collect(),
            holds: self.holds.clone(),
        }
    }

    /// With the sections whose panels are `wanted` times `scale`.
    pub fn scaled(&self, wanted: impl Fn(Holds) -> bool, scale: f64) -> Self {
        let mut all = self.clone();
        all.sections
            .iter_mut()
            .zip(&self.holds)
            .filter(|own| wanted(*own.1))
            .for_each(|own| *own.0 *= scale);
        all
    }
}

#[inline(always)]
pub fn pair_number(a: &Cell, b: &Cell) -> usize {
    pair_of_profiles([a.z_profile, b.z_profile])
}

#[inline(always)]
pub fn pair_of_profiles([a, b]: [u32; 2]) -> usize {
    let (lower, upper) = (a.min(b) as usize, a.max(b) as usize);
    upper * (upper + 1) / 2 + lower
}

/// The line between the centres of two cells.
#[derive(Clone, Copy, Default)]
pub(super) struct Sight {
    distance: f64,
    inverse: f64,
    /// Of the pair's first table.
    interval: usize,
}

/// A kernel, its first derivative in ρ, and its second.
#[derive(Clone, Copy, Default)]
pub(super) struct Derivatives {
    value: Lanes,
    radial: Lanes,
    curvature: Lanes,
}

impl Interval {
    /// u = ρ·kernel, u′ and u″/2.
    #[inline(always)]
    fn polynomial(&self, distance: f64) -> [Lanes; 3] {
        let past = distance - self.start;
        let [mut u, mut du, mut half_ddu] = [self.coefficients[STENCIL - 1]; 3];
        for power in (0..STENCIL - 1).rev() {
            for lane in 0..4 {
                if power < STENCIL - 3 {
                    half_ddu[lane] = half_ddu[lane].mul_add(past, du[lane]);
                }
                if power < STENCIL - 2 {
                    du[lane] = du[lane].mul_add(past, u[lane]);
                }
                u[lane] = u[lane].mul_add(past, self.coefficients[power][lane]);
            }
        }
        [u, du, half_ddu]
    }

    #[inline(always)]
    fn differentiate(&self, distance: f64, inverse: f64) -> Derivatives {
        let [u, du, half_ddu] = self.polynomial(distance);
        let value: Lanes = from_fn(|lane| u[lane] * inverse);
        let radial: Lanes = from_fn(|lane| (du[lane] - value[lane]) * inverse);
        let curvature = from_fn(|lane| 2.0 * (half_ddu[lane] - radial[lane]) * inverse);
        Derivatives { value, radial, curvature }
    }
}

/// A cell as it is seen along a ray.
pub struct View {
    /// For each axis, the covariance of ξ with the position, in the cell's frame.
    pub arms: [Vector; 2],
    /// Their parts along the ray.
    pub radial_arms: [f64; 2],
    /// The variance of the position along the ray, and its sum over both directions.
    pub variances: [f64; 2],
}

impl View {
    #[inline(always)]
    pub fn new<const MANHATTAN: bool>(cell: &Cell, ray: Vector) -> Self {
        let ray = if MANHATTAN { ray } else { in_frame(cell.axis, ray) };
        let own = cell.size * (1.0 / 12.0);
        let (mut arms, mut radial_arms) = ([own.with_y(0.0), own.with_x(0.0)], own * ray);
        if !MANHATTAN && cell.skew != 0.0 {
            (arms[0].y, arms[1].x) = (cell.skew / cell.size.x, cell.skew / cell.size.y);
            radial_arms = Vector::new(arms[0].dot(ray), arms[1].dot(ray));
        }
        let variances = [radial_arms.dot(cell.size * ray), own.dot(cell.size)];
        Self { arms, radial_arms: radial_arms.to_array(), variances }
    }
}

impl Moments {
    /// From the means of the tables of [`Kind::Vertical`] and [`Kind::ZCharge`].
    #[inline(always)]
    pub(super) fn set_vertical(&mut self, vertical: Lanes, z_charge: Lanes, is_test_above: bool) {
        self.vertical = Complex64::new(vertical[0], vertical[1]);
        let [lower, upper] = [0, 2].map(|lane| Complex64::new(z_charge[lane], z_charge[lane + 1]));
        self.z_charge = if is_test_above { [upper, lower] } else { [lower, upper] };
    }
}

impl KernelTable {
    pub fn new(
        grid: Arc<RadialGrid>,
        frequency: f64,
        tables: &[PairTable],
        impedances: Arc<MetalImpedances>,
    ) -> Self {
        let samples = Self::sampled(grid.nodes().len(), frequency, tables);
        let of_box = (!tables[0].modal.is_empty()).then(|| BoxTables {
            tables: tables.into(),
            frequency,
            scales: [1.0; 2],
        });
        Self { of_box, ..Self::interpolating(grid, tables.len(), samples, impedances) }
    }

    /// As [`Self::samples`], for a grid of so many `nodes`.
    pub(crate) fn sampled(nodes: usize, frequency: f64, tables: &[PairTable]) -> Vec<Lanes> {
        let k0 = vacuum_wavenumber(frequency);
        let unit = Complex64::I * VACUUM_IMPEDANCE / (4.0 * PI);
        let lanes =
            |first: Complex64, second: Complex64| [first.re, first.im, second.re, second.im];
        let kinds = if tables.iter().all(|table| table.vertical.is_empty()) { 1 } else { 3 };

        let mut samples = filled(kinds * tables.len() * nodes);
        let of_table = |(number, samples): (usize, &mut [Lanes])| {
            let PairTable { horizontal, vertical, .. } = &tables[number % tables.len()];
            let vertical = vertical.iter().map(|kernels| kernels.map(|kernel| kernel * unit * k0));
            let samples = samples.iter_mut();
            match Kind::ALL[number / tables.len()] {
                Kind::Horizontal => samples
                    .zip(horizontal)
                    .for_each(|(own, [a, v])| *own = lanes(a * unit * k0, -v * unit / k0)),
                Kind::Vertical => samples
                    .zip(vertical)
                    .for_each(|(own, [z, ..])| *own = lanes(z, Complex64::ZERO)),
                Kind::ZCharge => samples
                    .zip(vertical)
                    .for_each(|(own, [_, lower, upper])| *own = lanes(-lower, -upper)),
            }
        };
        samples.par_chunks_mut(nodes).enumerate().with_min_len(64).for_each(of_table);
        samples
    }

    fn interpolating(
        grid: Arc<RadialGrid>,
        pairs: usize,
        samples: Vec<Lanes>,
        impedances: Arc<MetalImpedances>,
    ) -> Self {
        let nodes = grid.nodes().len();
        let interval = |place: usize| {
            vectorised!({
                let (table, index) = (place / (nodes - 1), place % (nodes - 1));
                let own = &samples[table * nodes + grid.stencil_start(index)..];
                let (start, mut scale) = (grid.nodes()[index], 1.0);
                let per_width = (grid.nodes()[index + 1] - start).recip();
                let mut coefficients = [[0.0; 4]; STENCIL];
                for (power, coefficient) in coefficients.iter_mut().enumerate() {
                    for (cardinal, sample) in grid.cardinals(index).iter().zip(own) {
                        *coefficient = from_fn(|i| coefficient[i] + cardinal[power] * sample[i]);
                    }
                    (*coefficient, scale) =
                        (coefficient.map(|lane| scale * lane), scale * per_width);
                }
                Interval { coefficients, start, padding: [0.0; 3] }
            })
        };
        let places = (0..samples.len() / nodes * (nodes - 1)).into_par_iter();
        let intervals = places.with_min_len(4096).map(interval).collect();
        Self {
            intervals_per_table: grid.nodes().len() - 1,
            singles: Pages::new(samples.len() / nodes),
            doubles: Pages::new(samples.len() / nodes),
            grid,
            pairs,
            samples,
            intervals,
            impedances,
            of_box: None,
        }
    }

    /// The same with every potential of a charge and the sections that `hold` some things times `scale`, and with no surface
    /// of less than `least_ohms`.
    pub fn stabilised(&self, hold: &[Holds], scale: f64, least_ohms: f64) -> Self {
        let mut impedances = self.impedances.scaled(|own| hold.contains(&own), scale);
        impedances
            .surfaces
            .iter_mut()
            .for_each(|ohms| *ohms += (least_ohms - ohms.norm()).max(0.0));
        let scaled = self.changed(impedances.into(), |kind, _, samples| {
            if kind == Kind::Horizontal {
                samples
                    .iter_mut()
                    .for_each(|[_, _, re, im]| (*re, *im) = (scale * *re, scale * *im));
            }
        });
        let of_box = self
            .of_box
            .clone()
            .map(|own| BoxTables { scales: [own.scales[0], scale * own.scales[1]], ..own });
        Self { of_box, ..scaled }
    }

    /// The same with other `impedances`, and with the samples of each table changed, given its kind and its pair.
    pub fn changed(
        &self,
        impedances: Arc<MetalImpedances>,
        change: impl Fn(Kind, usize, &mut [Lanes]),
    ) -> Self {
        let mut samples = self.samples.clone();
        for (number, own) in samples.chunks_mut(self.grid.nodes().len()).enumerate() {
            change(Kind::ALL[number / self.pairs], number % self.pairs, own);
        }
        Self::interpolating(self.grid.clone(), self.pairs, samples, impedances)
    }

    #[inline(always)]
    pub fn number(&self, kind: Kind, z_profiles: [u32; 2]) -> usize {
        kind as usize * self.pairs + pair_of_profiles(z_profiles)
    }

    /// The kernels of one table. Beyond the grid they keep their last values, and so they do near 0,
    /// where only those of separate z-profiles are finite.
    #[inline(always)]
    pub fn value(&self, table: usize, distance: f64) -> Lanes {
        let (nodes, [least, most]) = (self.grid.nodes(), self.distances());
        let distance = distance.max(least).min(most);
        self.intervals[table * (nodes.len() - 1) + self.grid.locate(distance).0]
            .differentiate(distance, 1.0 / distance)
            .value
    }

    pub fn grid(&self) -> &RadialGrid {
        &self.grid
    }

    /// Of z-profiles.
    pub fn pairs(&self) -> usize {
        self.pairs
    }

    /// Those between which [`Self::value`] changes.
    #[inline(always)]
    pub fn distances(&self) -> [f64; 2] {
        let nodes = self.grid.nodes();
        [1e-3 * nodes[1], nodes[nodes.len() - 1] * (1.0 - 1e-9)]
    }

    /// By table, the largest magnitude of ρ·kernel.
    pub fn largest_samples(&self) -> Vec<Lanes> {
        let largest = |most: Lanes, sample: &Lanes| from_fn(|i| most[i].max(sample[i].abs()));
        let tables = self.samples.chunks(self.grid.nodes().len());
        tables.map(|samples| samples.iter().fold([0.0; 4], largest)).collect()
    }

    /// ρ·kernel at each node.
    pub fn samples(&self) -> &[Lanes] {
        &self.samples
    }

    #[inline(always)]
    pub fn samples_of(&self, kind: Kind, pair: usize) -> &[Lanes] {
        &self.samples[(kind as usize * self.pairs + pair) * self.grid.nodes().len()..]
    }

    pub fn intervals(&self) -> &[Interval] {
        &self.intervals
    }

    #[inline(always)]
    pub(super) fn sight<const MANHATTAN: bool>(&self, test: &Cell, source: &Cell) -> Sight {
        let distance = (test.center - source.center).length();
        let table = if MANHATTAN { 0 } else { pair_number(test, source) };
        let interval = self.grid.locate(distance).0 + table * self.intervals_per_table;
        Sight { distance, inverse: 1.0 / distance, interval }
    }

    #[inline(always)]
    pub(super) fn horizontal(&self, sight: &Sight) -> Derivatives {
        self.intervals[sight.interval].differentiate(sight.distance, sight.inverse)
    }

    /// Of each of a table's two kernels: its value, and its first two derivatives.
    #[inline(always)]
    pub(super) fn derivatives(&self, kind: Kind, sight: &Sight) -> [[Complex64; 3]; 2] {
        let interval =
            &self.intervals[sight.interval + kind as usize * self.pairs * self.intervals_per_table];
        let Derivatives { value, radial, curvature } =
            interval.differentiate(sight.distance, sight.inverse);
        [0, 2].map(|lane| {
            [value, radial, curvature].map(|own| Complex64::new(own[lane], own[lane + 1]))
        })
    }

    /// By Taylor's series about the cells' centres, formulation.md (D5), with an error of fourth
    /// order in size/distance for rectangles and of third order otherwise.
    #[inline(always)]
    pub fn far_moments<const MANHATTAN: bool>(&self, test: &Cell, source: &Cell) -> Moments {
        let sight = self.sight::<MANHATTAN>(test, source);
        self.expanded::<MANHATTAN>([test, source], &sight, &self.horizontal(&sight))
    }

    /// The last step of [`Self::far_moments`].
    #[inline(always)]
    pub(super) fn expanded<const MANHATTAN: bool>(
        &self,
        [test, source]: [&Cell; 2],
        sight @ &Sight { distance, inverse, interval: first }: &Sight,
        horizontal: &Derivatives,
    ) -> Moments {
        if !MANHATTAN && test.kind.crosses(source.kind) {
            return self.far_crossed([test, source], sight).moments();
        }
        let ray = (test.center - source.center) * inverse;
        let (own, other) = (View::new::<MANHATTAN>(test, ray), View::new::<MANHATTAN>(source, ray));
        let lengthwise = (own.variances[0] + other.variances[0]) / 2.0;
        let sideways = ((own.variances[1] + other.variances[1]) / 2.0 - lengthwise) * inverse;
        let mean = |kernel: &Derivatives| -> Lanes {
            from_fn(|i| {
                kernel.value[i] + lengthwise * kernel.curvature[i] + sideways * kernel.radial[i]
            })
        };
        let [radial, curvature] = [horizontal.radial, horizontal.curvature]
            .map(|lanes| Complex64::new(lanes[0], lanes[1]));
        let across = radial * (inverse * -FIRST_MOMENT_WEIGHT);
        let excess = (radial * inverse - curvature) * FIRST_MOMENT_WEIGHT;
        let turn = if MANHATTAN { Vector::X } else { turn(test, source) };
        let both = |k: usize, l: usize| {
            let arms = match MANHATTAN {
                true => own.arms[k][k] * other.arms[l][l],
                false => in_frame(turn, own.arms[k]).dot(other.arms[l]),
            };
            excess * (own.radial_arms[k] * other.radial_arms[l]) + across * arms
        };
        let means = mean(horizontal);
        let mut moments = Moments {
            vector: Complex64::new(means[0], means[1]),
            scalar: Complex64::new(means[2], means[3]),
            test_first: own.radial_arms.map(|arm| radial * arm),
            source_first: other.radial_arms.map(|arm| radial * -arm),
            both_first: [both(0, 0), both(1, 1)],
            turn,
            ..Moments::default()
        };
        if !MANHATTAN {
            moments.crossed_first = [both(0, 1), both(1, 0)];
            if test.is_wall | source.is_wall != 0 {
                let step = self.pairs * self.intervals_per_table;
                // Through `map`, these would not be inlined, and would lose their vector instructions.
                let vertical = &self.intervals[first + Kind::Vertical as usize * step];
                let z_charge = &self.intervals[first + Kind::ZCharge as usize * step];
                let vertical = mean(&vertical.differentiate(distance, inverse));
                let z_charge = mean(&z_charge.differentiate(distance, inverse));
                moments.set_vertical(vertical, z_charge, test.z_profile > source.z_profile);
            }
        }
        moments
    }
}
