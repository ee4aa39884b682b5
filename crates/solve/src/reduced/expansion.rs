//! One potential's tables over a band, as a few real terms with complex coefficients: formulation.md (R1).

use num_complex::Complex64;
use planarem_green::{PairTable, STENCIL, profile_pairs};
use planarem_mom::Discretisation;
use planarem_mom::integrals::{Cell, Potential, TermTable, Terms};
use std::iter::zip;

/// Relative to the kernel at each distance.
const TOLERANCE: f64 = 3e-6;
/// A kernel is held to that down to this share of its largest value, as in formulation.md (G20).
const FLOOR: f64 = 1e-2;
/// Its imaginary part is loss, and is held to the tolerance by itself, down to this share of the whole.
const LEAST_LOSS: f64 = 0.03;
const SINGLE_ROUNDING: f64 = 6e-8;

pub struct Expansion {
    potential: Potential,
    /// Kernels for each pair of z-profiles, and nodes for each kernel.
    shape: [usize; 2],
    /// The weights under which the terms are orthonormal.
    metric: Vec<f64>,
    /// Times those weights.
    terms: Vec<Vec<f64>>,
}

/// The terms' share in the kernels of one frequency.
pub struct Coefficients {
    /// With the factors of (G2).
    pub values: Vec<Complex64>,
    /// What they miss, relative to the kernels.
    pub misfit: f64,
}

/// The real or imaginary part of one frequency's tables, less what the terms hold.
struct Remainder {
    values: Vec<f64>,
    /// The inverse of what each may be.
    strictness: Vec<f64>,
}

impl Remainder {
    fn excess(&self) -> f64 {
        zip(&self.values, &self.strictness).map(|(a, b)| (a * b).abs()).fold(0.0, f64::max)
    }

    /// Returns how much of `term` it had.
    fn remove(&mut self, term: &[f64]) -> f64 {
        let share: f64 = zip(&self.values, term).map(|(a, b)| a * b).sum();
        zip(&mut self.values, term).for_each(|(value, own)| *value -= share * own);
        share
    }
}

impl Expansion {
    /// With no terms yet. `known` are the tables of some frequencies of the band.
    pub fn new(
        potential: Potential,
        discretisation: &Discretisation,
        known: &[&[PairTable]],
    ) -> Self {
        let (grid, model) = (&discretisation.grid, &discretisation.model);
        let cells = discretisation.mesh_cells().iter().map(Cell::bounds);
        let bounds = cells.fold(model.bounds, |all, own| all.union(own));
        let images = model
            .enclosure
            .iter()
            .flat_map(|own| &own.images.elements)
            .map(|own| own.cell.bounds());
        let reach = 1.001 * images.fold(bounds, |all, own| all.union(own)).size().length();
        let last =
            grid.nodes().partition_point(|&node| node <= reach).min(grid.nodes().len() - 1) - 1;
        let shape = [potential.kernels(known[0]), grid.stencil_start(last) + STENCIL];
        let mut empty = Self { potential, shape, metric: Vec::new(), terms: Vec::new() };
        for tables in known {
            let weights = empty.weighed(discretisation, tables).1;
            let least = weights.iter().copied().fold(f64::INFINITY, f64::min);
            empty.metric.resize(weights.len(), 0.0);
            zip(&mut empty.metric, weights).for_each(|(most, own)| *most = most.max(own / least));
        }
        empty
    }

    pub fn count(&self) -> usize {
        self.terms.len()
    }

    /// The samples, and the inverse of the size that each one's error is taken against.
    fn weighed(
        &self,
        discretisation: &Discretisation,
        tables: &[PairTable],
    ) -> (Vec<Complex64>, Vec<f64>) {
        let [kernels, nodes] = self.shape;
        let samples = self.potential.samples(tables, nodes);
        let mut sizes: Vec<_> = samples.iter().map(Complex64::l1_norm).collect();
        let largest = |sizes: &[f64]| sizes.iter().copied().fold(0.0, f64::max);
        let pairs: Vec<_> = profile_pairs(discretisation.model.z_profiles.len()).collect();
        let with_themselves =
            zip(&pairs, sizes.chunks(kernels * nodes)).filter(|([a, b], _)| a == b);
        let own: Vec<_> = with_themselves.map(|(_, sizes)| largest(&sizes[..nodes])).collect();
        // A string and a foot have no such kernel.
        let own = Vec::from_iter(
            own.iter().map(|&size| if size > 0.0 { size } else { FLOOR * largest(&own) }),
        );
        for (table, sizes) in sizes.chunks_mut(nodes).enumerate() {
            let [lower, upper] = pairs[table / kernels];
            // gC has a length more than the others. A kernel that is zero but for rounding sets no scale.
            let unit =
                if table % kernels < 2 { 1.0 } else { discretisation.grid.inverse_unit().recip() };
            let floor = FLOOR * largest(sizes).max(FLOOR * unit * (own[lower] * own[upper]).sqrt());
            sizes.iter_mut().for_each(|size| *size = (*size + floor).recip());
        }
        (samples, sizes)
    }

    fn remainders(&self, discretisation: &Discretisation, tables: &[PairTable]) -> [Remainder; 2] {
        let (samples, weights) = self.weighed(discretisation, tables);
        [|z: &Complex64| z.re, |z: &Complex64| z.im].map(|part: fn(&Complex64) -> f64| {
            let size =
                zip(&samples, &weights).map(|(z, w)| part(z).abs() * w).fold(LEAST_LOSS, f64::max);

            Remainder {
                values: zip(&samples, &self.metric).map(|(z, weight)| part(z) * weight).collect(),
                strictness: zip(&weights, &self.metric)
                    .map(|(a, b)| a / (b * size * TOLERANCE))
                    .collect(),
            }
        })
    }

    /// Adds terms until they hold each of the `known` tables, the worst first. Tells whether it has added any.
    pub fn extend(&mut self, discretisation: &Discretisation, known: &[&[PairTable]]) -> bool {
        let mut left: Vec<_> =
            known.iter().flat_map(|own| self.remainders(discretisation, own)).collect();
        let (before, mut removed) = (self.count(), 0);
        loop {
            for own in &mut left {
                self.terms[removed..].iter().for_each(|term| _ = own.remove(term));
            }
            removed = self.count();
            let excesses = left.iter().map(Remainder::excess).zip(0..);
            let worst = excesses.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|own| own.0 > 1.0);
            let Some((_, worst)) = worst else { return self.count() > before };
            let mut worst = left.swap_remove(worst);
            self.terms.iter().for_each(|term| _ = worst.remove(term));
            let length = worst.values.iter().map(|value| value * value).sum::<f64>().sqrt();
            self.terms.push(worst.values.iter().map(|value| value / length).collect());
        }
    }

    pub fn coefficients(
        &self,
        discretisation: &Discretisation,
        tables: &[PairTable],
        frequency: f64,
    ) -> Coefficients {
        let mut parts = self.remainders(discretisation, tables);
        let mut rounding = vec![0.0; self.metric.len()];
        let share = |term: &Vec<f64>| {
            let share = Complex64::new(parts[0].remove(term), parts[1].remove(term));
            zip(&mut rounding, term).for_each(|(sum, own)| *sum += (share.l1_norm() * own).abs());
            share * self.potential.factor(frequency)
        };
        let values = self.terms.iter().map(share).collect();
        let missed = |(i, weight): (usize, f64)| {
            let error = parts[0].values[i].abs() + parts[1].values[i].abs();
            (error + SINGLE_ROUNDING * rounding[i]) * weight / self.metric[i]
        };
        let weights = self.weighed(discretisation, tables).1;
        Coefficients {
            values,
            misfit: weights.into_iter().enumerate().map(missed).fold(0.0, f64::max),
        }
    }

    pub fn tables(&self, discretisation: &Discretisation) -> Vec<TermTable> {
        let plain = |term: &Vec<f64>| zip(term, &self.metric).map(|(a, b)| a / b).collect();
        let terms: Vec<_> = self.terms.iter().map(plain).collect();
        let of_group = |terms| TermTable::new(discretisation.grid.clone(), terms, self.shape);
        terms.chunks(Terms::MOST).map(of_group).collect()
    }
}
