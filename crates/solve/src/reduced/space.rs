//! The real currents and charges that a band's solutions are combined from, with each term of Z on them:
//! formulation.md (R2).
//!
//! Currents are loops, or have orthonormal charges. The terms are applied to orthonormal bases of the currents
//! and of the charges, so whatever cancels between them does so in double precision.

use super::band::{Band, Impedance};
use super::loop_tree::LoopTree;
use super::modal::Amplitudes;
use num_complex::Complex64;
use planarem_linalg::{
    DeviceResult, Matrix, RealMatrix, RealView, Singles, append, from_parts, mirror_upper,
    mixed_product, parts_of, real_product, single_product,
};
use planarem_mom::integrals::Potential;
use planarem_mom::vectorised;
use rayon::prelude::*;

/// A unit vector with less than this outside a basis adds only rounding to it.
const DEPENDENT: f64 = 1e-12;
/// The same for a direction that has come through single precision.
const LEAST_NEW: f64 = 1e-8;
/// Directions are taken down to this share of the most urgent one, and down to this share of the tolerance,
/// both as amplitudes.
const LEAST_SHARE: f64 = 0.003;
const LEAST_URGENCY: f64 = 0.2;

/// Of one potential.
pub struct Vectors {
    potential: Potential,
    /// The diagonal of the inner product.
    metric: Vec<f64>,
    pub columns: RealMatrix,
    /// An orthonormal basis of those, and their coordinates in it.
    units: RealMatrix,
    coordinates: RealMatrix,
    /// By row, and by unit and term.
    products: Singles,
    /// By term: between the units, and between the columns.
    projected: Vec<[RealMatrix; 2]>,
    pub amplitudes: Amplitudes,
}

pub struct Space {
    /// The half-rooftops that lead into the feeds come first.
    pub currents: Vectors,
    pub charges: Vectors,
    pub exits: usize,
    /// Which currents have a charge.
    pub charged: Vec<usize>,
    /// In the charges' basis: the divergence of each exit, and of each current that has one.
    pub of_exits: RealMatrix,
    pub of_charged: RealMatrix,
    /// The loops, and the others, each with its divergence below it.
    known: [RealMatrix; 2],
    /// Of the whole mesh.
    tree: LoopTree,
}

fn weighted(metric: &[f64], x: RealView) -> RealMatrix {
    RealMatrix::from_fn(x.nrows(), x.ncols(), |i, j| metric[i] * x[(i, j)])
}

#[inline(always)]
fn dot(metric: &[f64], a: &[f64], b: &[f64]) -> f64 {
    let [(metric, last), (a, of_a), (b, of_b)] = [metric, a, b].map(<[_]>::as_chunks::<16>);
    let mut sums = [0.0; 16];
    for ((metric, a), b) in metric.iter().zip(a).zip(b) {
        sums = std::array::from_fn(|i| sums[i] + metric[i] * a[i] * b[i]);
    }
    last.iter().zip(of_a).zip(of_b).map(|((m, a), b)| m * a * b).chain(sums).sum()
}

/// Takes the orthonormal `known` out of `x`. The `metric` is that of their last rows.
fn project_out(known: &RealMatrix, metric: &[f64], x: &mut RealMatrix) {
    let first = x.nrows() - metric.len();
    let tests = weighted(metric, x.subrows(first, metric.len()));
    let shares = real_product(known.subrows(first, metric.len()).transpose(), tests.as_ref());
    *x -= real_product(known.as_ref(), shares.as_ref());
}

/// Gram and Schmidt's method, with the longest column first. Gives each unit column with the length that it had.
fn orthonormalise(metric: &[f64], x: &RealMatrix, least: f64) -> Vec<(f64, Vec<f64>)> {
    let first = x.nrows() - metric.len();
    let mut left: Vec<_> = (0..x.ncols())
        .map(|j| x.col_as_slice(j))
        .map(|own| (dot(metric, &own[first..], &own[first..]), own.to_vec()))
        .collect();
    let mut found = Vec::new();
    while let Some(longest) = (0..left.len()).max_by(|&a, &b| left[a].0.total_cmp(&left[b].0))
        && left[longest].0 > least * least
    {
        let (square, mut unit) = left.swap_remove(longest);
        let scale = square.sqrt().recip();
        unit.iter_mut().for_each(|own| *own *= scale);
        for (square, other) in left.iter_mut().filter(|own| own.0 > least * least) {
            vectorised!({
                let share = dot(metric, &unit[first..], &other[first..]);
                other.iter_mut().zip(&unit).for_each(|(other, own)| *other -= share * own);
                *square = dot(metric, &other[first..], &other[first..]);
            });
        }
        found.push((square.sqrt(), unit));
    }
    found
}

fn side_by_side(rows: usize, columns: &[(f64, Vec<f64>)]) -> RealMatrix {
    RealMatrix::from_fn(rows, columns.len(), |i, j| columns[j].1[i])
}

/// Orthonormal columns, from some that are nearly so and nearly outside `known`.
fn polished(known: &RealMatrix, metric: &[f64], columns: &[(f64, Vec<f64>)]) -> RealMatrix {
    let mut x = side_by_side(known.nrows(), columns);
    project_out(known, metric, &mut x);
    side_by_side(known.nrows(), &orthonormalise(metric, &x, 0.1))
}

impl Vectors {
    fn new(band: &Band, potential: Potential, sizes: &[f64]) -> Self {
        let (rows, mean) = (sizes.len(), sizes.iter().sum::<f64>() / sizes.len() as f64);
        Self {
            potential,
            metric: sizes.iter().map(|own| own / mean).collect(),
            columns: RealMatrix::zeros(rows, 0),
            units: RealMatrix::zeros(rows, 0),
            coordinates: RealMatrix::new(),
            products: Singles::zeros(rows, 0),
            projected: vec![[RealMatrix::new(), RealMatrix::new()]; band.terms(potential)],
            amplitudes: Amplitudes::new(),
        }
    }

    pub fn count(&self) -> usize {
        self.columns.ncols()
    }

    /// Orthonormal columns that extend the units until they span `x` too.
    fn outside(&self, x: RealView) -> RealMatrix {
        let mut x = x.to_owned();
        for column in 0..x.ncols() {
            let own = x.col_as_slice_mut(column);
            let scale = dot(&self.metric, own, own).sqrt().recip();
            own.iter_mut().for_each(|own| *own *= scale);
        }
        project_out(&self.units, &self.metric, &mut x);
        polished(&self.units, &self.metric, &orthonormalise(&self.metric, &x, DEPENDENT))
    }

    /// `units` extend its own until they span the `new` columns.
    fn extend(&mut self, band: &Band, new: RealView, units: RealView) -> DeviceResult<()> {
        let (known, terms) = ([self.units.ncols(), self.count()], self.projected.len());
        let products = match units.ncols() {
            0 => Singles::zeros(units.nrows(), 0),
            _ => band.products(self.potential, units)?,
        };
        append(&mut self.columns, new);
        self.amplitudes.extend(band, self.potential, new);
        append(&mut self.units, units);
        append(&mut self.products, products.as_ref());
        let (counts, coordinates) = ([self.units.ncols(), self.count()], self.in_units(new));
        self.coordinates.resize_with(counts[0], known[1], |_, _| 0.0);
        append(&mut self.coordinates, coordinates.as_ref());
        let of_term = |(term, [of_units, of_columns]): (usize, &mut [RealMatrix; 2])| {
            let mut own = RealMatrix::zeros(units.nrows(), units.ncols());
            for column in 0..units.ncols() {
                let entries = own
                    .col_as_slice_mut(column)
                    .iter_mut()
                    .zip(products.col_as_slice(column * terms + term));
                entries.for_each(|(own, &single)| *own = single.into());
            }
            let tested = real_product(self.units.transpose(), own.as_ref());
            of_units
                .resize_with(counts[0], counts[0], |i, j| tested[(i.min(j), i.max(j) - known[0])]);
            let tested = real_product(
                self.coordinates.transpose(),
                real_product(of_units.as_ref(), coordinates.as_ref()).as_ref(),
            );
            of_columns
                .resize_with(counts[1], counts[1], |i, j| tested[(i.min(j), i.max(j) - known[1])]);
        };
        self.projected.par_iter_mut().enumerate().for_each(of_term);
        Ok(())
    }

    /// In the basis, this potential's part of Z.
    pub fn matrix(&self, coefficients: &[Complex64]) -> Matrix {
        let mut sum = Matrix::zeros(self.count(), self.count());
        // Each is symmetric.
        vectorised!(for column in 0..self.count() {
            let sums = &mut sum.col_as_slice_mut(column)[..=column];
            for ([_, term], share) in self.projected.iter().zip(coefficients) {
                sums.iter_mut()
                    .zip(term.col_as_slice(column))
                    .for_each(|(sum, own)| *sum += share * own);
            }
        });
        mirror_upper(sum.as_mut());
        sum
    }

    /// That part times some `amounts` of the basis, on every row.
    pub fn fields(&self, coefficients: &[Complex64], amounts: &Matrix) -> Matrix {
        let (terms, amounts) =
            (coefficients.len(), mixed_product(self.coordinates.as_ref(), amounts.as_ref()));
        let largest = coefficients.iter().map(Complex64::l1_norm).fold(0.0, f64::max);
        let scale = largest * amounts.norm_max() + f64::MIN_POSITIVE;
        let mut parts = Singles::zeros(terms * amounts.nrows(), 2 * amounts.ncols());
        for (column, amounts) in amounts.col_iter().enumerate() {
            for (unit, amount) in amounts.iter().map(|own| own / scale).enumerate() {
                for (row, share) in
                    (unit * terms..).zip(coefficients.iter().map(|own| own * amount))
                {
                    (parts[(row, 2 * column)], parts[(row, 2 * column + 1)]) =
                        (share.re as f32, share.im as f32);
                }
            }
        }
        from_parts(&single_product(self.products.as_ref(), parts.as_ref())) * scale
    }

    fn in_units(&self, x: RealView) -> RealMatrix {
        real_product(self.units.transpose(), weighted(&self.metric, x).as_ref())
    }
}

impl Space {
    /// With no current on the mesh's own functions, of which there are so many `unknowns`.
    pub fn new(band: &Band, z: &Impedance, unknowns: usize) -> DeviceResult<Self> {
        let [mut currents, mut charges] =
            Potential::BOTH.map(|own| Vectors::new(band, own, &z.diagonals[own as usize]));
        let (functions, cells, exits) =
            (band.basis.len(), charges.metric.len(), band.basis.len() - unknowns);
        let exit = |own: usize| band.basis.function(unknowns + own)[0];
        let mut port_cells: Vec<_> = (0..exits).map(|own| exit(own).cell as usize).collect();
        port_cells.sort_unstable();
        port_cells.dedup();
        for (all, rows) in
            [(&mut currents, &Vec::from_iter(unknowns..functions)), (&mut charges, &port_cells)]
        {
            let one =
                RealMatrix::from_fn(all.metric.len(), rows.len(), |i, j| f64::from(i == rows[j]));
            let unit = RealMatrix::from_fn(one.nrows(), rows.len(), |i, j| {
                one[(i, j)] / all.metric[i].sqrt()
            });
            let columns = if all.potential == Potential::Vector { &one } else { &unit };
            all.extend(band, columns.as_ref(), unit.as_ref())?;
        }
        let divergence = |i, j| exit(j).divergence * f64::from(i == exit(j).cell as usize);
        let with_divergence = |own: usize| {
            (
                own,
                band.basis
                    .function(own)
                    .iter()
                    .map(|half| (half.cell as usize, half.divergence))
                    .collect(),
            )
        };
        Ok(Self {
            tree: LoopTree::new((0..unknowns).map(with_divergence).collect(), vec![1.0; cells]),
            of_exits: charges.in_units(RealMatrix::from_fn(cells, exits, divergence).as_ref()),
            of_charged: RealMatrix::zeros(port_cells.len(), 0),
            known: [RealMatrix::zeros(functions, 0), RealMatrix::zeros(functions + cells, 0)],
            currents,
            charges,
            exits,
            charged: Vec::new(),
        })
    }

    /// Makes each column's currents have the divergence that is below them, or none. Orthogonalisation magnifies
    /// the rounding between the two, and at a low frequency a loop with a trace of charge shorts a capacitor.
    fn with_continuity(&self, band: &Band, mut x: RealMatrix) -> RealMatrix {
        for column in 0..x.ncols() {
            let (currents, divergence) = x.col_as_slice_mut(column).split_at_mut(band.basis.len());
            let mut missing = divergence.to_vec();
            missing.resize(self.charges.metric.len(), 0.0);
            for (function, amount) in currents.iter().enumerate() {
                let halves = band.basis.function(function).iter();
                halves.for_each(|half| missing[half.cell as usize] -= half.divergence * amount);
            }
            let amounts = self.tree.carrying(&mut missing);
            self.tree.expand(amounts, |function, amount| currents[function] += amount, |_, _| {});
            divergence.iter_mut().zip(missing).for_each(|(own, left)| *own -= left);
        }
        x
    }

    /// Adds what is new in some `directions`, up to `most` currents, and tells how many. Each direction comes
    /// with its part, 0 for a loop, and with its error over the tolerance.
    pub fn extend(
        &mut self,
        band: &Band,
        directions: &Matrix,
        errors: &[(usize, f64)],
        most: usize,
    ) -> DeviceResult<usize> {
        let (functions, cells) = (self.currents.metric.len(), self.charges.metric.len());
        let metrics = [&self.currents.metric, &self.charges.metric];
        let least =
            errors.iter().map(|own| LEAST_SHARE * own.1.sqrt()).fold(LEAST_URGENCY, f64::max);
        let candidates = |part: usize| {
            let (known, metric) = (&self.known[part], metrics[part]);
            let chosen: Vec<_> = (0..errors.len()).filter(|&own| errors[own].0 == part).collect();
            let own =
                Matrix::from_fn(known.nrows(), chosen.len(), |i, j| directions[(i, chosen[j])]);
            let mut x = parts_of(own.as_ref());
            let lengths = |x: &RealMatrix| -> Vec<f64> {
                let own = |j| &x.col_as_slice(j)[x.nrows() - metric.len()..];
                let square = |j| dot(metric, own(j), own(j));
                (0..chosen.len()).map(|j| (square(2 * j) + square(2 * j + 1)).sqrt()).collect()
            };
            let before = lengths(&x);
            project_out(known, metric, &mut x);
            for (column, after) in lengths(&x).into_iter().enumerate() {
                let scale = if after > LEAST_NEW * before[column] {
                    errors[chosen[column]].1.sqrt() / after
                } else {
                    0.0
                };
                let mut both = x.subcols_mut(2 * column, 2);
                both *= scale;
            }
            orthonormalise(metric, &x, least)
        };
        let mut found = <[_; 2]>::from(rayon::join(|| candidates(0), || candidates(1)));
        while found[0].len() + found[1].len() > most {
            let [loops, others] =
                found.each_ref().map(|own| own.last().map_or(f64::INFINITY, |own| own.0));
            found[usize::from(others < loops)].pop();
        }
        let [mut new, charged] = [0, 1].map(|part| {
            self.with_continuity(band, polished(&self.known[part], metrics[part], &found[part]))
        });
        append(&mut self.known[0], new.as_ref());
        append(&mut self.known[1], charged.as_ref());
        self.charged.extend((self.currents.count() + new.ncols()..).take(charged.ncols()));
        append(&mut new, charged.subrows(0, functions));
        let Self { currents, charges, .. } = self;
        let (of_currents, of_charges) = rayon::join(
            || currents.extend(band, new.as_ref(), currents.outside(new.as_ref()).as_ref()),
            || {
                let units = charges.outside(charged.subrows(functions, cells));
                charges.extend(band, units.as_ref(), units.as_ref())
            },
        );
        of_currents.and(of_charges)?;
        for own in [&mut self.of_exits, &mut self.of_charged] {
            own.resize_with(self.charges.count(), own.ncols(), |_, _| 0.0);
        }
        append(
            &mut self.of_charged,
            self.charges.in_units(charged.subrows(functions, cells)).as_ref(),
        );
        Ok(new.ncols())
    }
}
