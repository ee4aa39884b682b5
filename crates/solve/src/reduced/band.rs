//! Z over a whole band: the terms of both potentials on a device, in blocks by symmetry.

use super::elastances::Elastances;
use super::expansion::{Coefficients, Expansion};
use super::surfaces::{SurfaceMatrix, Surfaces};
use crate::backend::{TermMatrices, TermsToFill};
use num_complex::Complex64;
use planarem_green::PairTable;
use planarem_linalg::{DeviceResult, RealView, Singles};
use planarem_mom::enclosure::{ModalBlock, ModalKernels};
use planarem_mom::integrals::{MetalImpedances, Potential};
use planarem_mom::sections::Holds;
use planarem_mom::symmetry::Orbits;
use planarem_mom::{Basis, Diagnostic, Discretisation};
use rayon::prelude::*;
use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

/// Between known frequencies so many are tried at a time, until they need no new term.
const TRIALS: usize = 2;

/// Tables that were made for the terms, and are kept for their own frequencies' solves.
pub type Tabulated = Vec<(f64, Vec<PairTable>)>;

pub struct Band {
    /// The mesh's functions, and then the half-rooftops that lead into each feed.
    pub basis: Basis,
    surfaces: Arc<Surfaces>,
    /// These three are by potential.
    expansions: [Expansion; 2],
    pub orbits: [Orbits; 2],
    /// By orbit and term.
    diagonals: [Singles; 2],
    /// By class of symmetry.
    pub blocks: Vec<Box<dyn TermMatrices>>,
    pub modal: Option<Arc<ModalBlock>>,
}

/// Z at one frequency.
pub struct Impedance {
    pub frequency: f64,
    pub surfaces: SurfaceMatrix,
    pub elastances: Elastances,
    /// In a box, by potential.
    pub modal: Option<[ModalKernels; 2]>,
    /// These two are by potential.
    pub coefficients: [Coefficients; 2],
    /// The sizes of its diagonal, by function and by cell.
    pub diagonals: [Vec<f64>; 2],
}

/// The terms for some rising `frequencies`, and for all between them if the band `is_continuous`. `None` if
/// there would be more than `most` of either potential.
pub fn expand(
    discretisation: &Discretisation,
    frequencies: &[f64],
    is_continuous: bool,
    most: usize,
) -> Result<(Option<[Expansion; 2]>, Tabulated), Diagnostic> {
    let tabulated = |frequencies: &[f64]| -> Result<Tabulated, Diagnostic> {
        let one = |&f: &f64| Ok((f, discretisation.tables(&discretisation.model.stack, f)?));
        frequencies.par_iter().map(one).collect()
    };
    fn tables(all: &Tabulated) -> Vec<&[PairTable]> {
        all.iter().map(|own| &own.1[..]).collect()
    }
    let (mut known, mut new) = (Vec::new(), tabulated(frequencies)?);
    let mut expansions =
        Potential::BOTH.map(|own| Expansion::new(own, discretisation, &tables(&new)));
    loop {
        let grown = expansions.par_iter_mut().map(|own| own.extend(discretisation, &tables(&new)));
        let has_grown = grown.reduce(|| false, |a, b| a | b);
        known.append(&mut new);
        known.sort_by(|a, b| a.0.total_cmp(&b.0));
        let count = expansions[0].count().max(expansions[1].count());
        let mut gaps: Vec<_> = known.windows(2).map(|own| [own[0].0, own[1].0]).collect();
        let top = known[known.len() - 1].0;
        // Those that crowd, as at the bottom of a logarithmic sweep, say nothing of the rest of the band.
        // So they count as the number of Chebyshev's points that leave as wide a gap.
        let widest = gaps.iter().map(|[low, high]| high - low).fold(0.0, f64::max);
        let spread = (known.len() as f64).min(1.0 + FRAC_PI_2 * (top - known[0].0) / widest);
        // Each frequency gives two terms at most, and has checked them if it gave fewer.
        let is_checked = !has_grown || (3 * count + 6) as f64 <= 4.0 * spread;
        if count > most || is_checked || !is_continuous || known.len() == 1 {
            return Ok(((count <= most).then_some(expansions), known));
        }
        // As Chebyshev's points, which crowd toward the top. Losses change with ln f.
        let width = |[low, high]: &[f64; 2]| {
            (high / top).asin() - (low / top).asin() + 0.05 * (high / low).ln()
        };
        gaps.sort_by(|a, b| width(b).total_cmp(&width(a)));
        new = tabulated(&Vec::from_iter(
            gaps.iter().take(TRIALS).map(|[low, high]| (low * high).sqrt()),
        ))?;
    }
}

impl Band {
    pub fn new(
        discretisation: &Discretisation,
        expansions: [Expansion; 2],
        is_folded: bool,
        fill: impl FnOnce([TermsToFill; 2]) -> DeviceResult<Vec<Box<dyn TermMatrices>>>,
    ) -> DeviceResult<Self> {
        let model = &discretisation.model;
        let exits =
            discretisation.feeds.iter().flat_map(|feed| feed.exits()).map(std::slice::from_ref);
        let functions = (0..model.unknowns()).map(|own| model.basis.function(own)).chain(exits);
        let basis = Basis::in_order(model.cells(), functions.map(|own| own.iter().copied()));
        let mirrors = if is_folded { &model.mirrors[..] } else { &[] };
        let orbits =
            [Orbits::of_functions(mirrors, &basis), Orbits::of_cells(mirrors, model.cells())];
        let tables = expansions.each_ref().map(|own| own.tables(discretisation));
        let images = orbits
            .each_ref()
            .map(|own| Vec::from_iter(own.bases.iter().map(|own| discretisation.as_sources(own))));
        let blocks = fill([0, 1].map(|i| TermsToFill {
            tables: &tables[i],
            tests: &orbits[i].bases[0],
            images: &images[i],
        }))?;
        drop(images);
        let diagonal = |potential: Potential| -> DeviceResult<_> {
            let mut sum = blocks[0].diagonal(potential)?;
            for block in &blocks[1..] {
                sum += block.diagonal(potential)?;
            }
            // The mean of the classes is each function's own, on a mirror too.
            Ok(sum / blocks.len() as f64)
        };
        let diagonals = [diagonal(Potential::Vector)?, diagonal(Potential::Scalar)?];
        Ok(Self {
            surfaces: Surfaces::new(discretisation, &basis).into(),
            basis,
            expansions,
            orbits,
            diagonals,
            blocks,
            modal: discretisation.modal.clone(),
        })
    }

    pub fn at(
        &self,
        discretisation: &Discretisation,
        tables: &[PairTable],
        frequency: f64,
        impedances: &MetalImpedances,
    ) -> Impedance {
        let coefficients = self
            .expansions
            .each_ref()
            .map(|own| own.coefficients(discretisation, tables, frequency));
        let [currents, charges] =
            Potential::BOTH.map(|own| self.diagonal(own, &coefficients[own as usize].values));
        let elastances = Elastances::new(discretisation, impedances);
        let impedances = impedances.scaled(|own| own == Holds::Charges, 0.0);
        let surfaces = SurfaceMatrix { surfaces: self.surfaces.clone(), impedances };
        let size = |(own, ohms): (&Complex64, Complex64)| own.l1_norm() + ohms.l1_norm();
        let currents = currents.iter().zip(surfaces.diagonal()).map(size).collect();
        let diagonals = [currents, charges.iter().map(|own| own.l1_norm()).collect()].map(
            |mut sizes: Vec<f64>| {
                let least =
                    sizes.iter().copied().filter(|&own| own > 0.0).fold(f64::INFINITY, f64::min);
                // An ideal link has no impedance, and a string no charge.
                sizes.iter_mut().for_each(|own| *own = own.max(least));
                sizes
            },
        );
        let modal = self
            .modal
            .as_ref()
            .map(|modal| Potential::BOTH.map(|own| modal.kernels(own, tables, frequency, 1.0)));
        Impedance { frequency, surfaces, elastances, modal, coefficients, diagonals }
    }

    pub fn terms(&self, potential: Potential) -> usize {
        self.expansions[potential as usize].count()
    }

    /// Of each function, or of each cell.
    fn diagonal(&self, potential: Potential, coefficients: &[Complex64]) -> Vec<Complex64> {
        let (orbits, terms) =
            (&self.orbits[potential as usize], &self.diagonals[potential as usize]);
        let of_orbit = |orbit| {
            terms
                .row(orbit)
                .iter()
                .zip(coefficients)
                .map(|(&own, share)| share * f64::from(own))
                .sum()
        };
        let sums: Vec<Complex64> = (0..orbits.count()).map(of_orbit).collect();
        orbits.coefficients[0].iter().map(|own| sums[own.0 as usize]).collect()
    }

    /// Each term times `x`: by row, and by column of `x` and term.
    pub fn products(&self, potential: Potential, x: RealView) -> DeviceResult<Singles> {
        let orbits = &self.orbits[potential as usize];
        let of_class = |class: usize| {
            let share =
                |orbit| (orbits.classes() as f64 * orbits.weight(class, orbit).max(1.0)).recip();
            let shares: Vec<_> = (0..orbits.count()).map(share).collect();
            let mut folded = Singles::zeros(orbits.count(), x.ncols());
            for (column, own) in x.col_iter().enumerate() {
                let sums = orbits.folded(class, own.iter().copied()).into_iter().zip(&shares);
                folded
                    .col_as_slice_mut(column)
                    .iter_mut()
                    .zip(sums)
                    .for_each(|(own, (sum, share))| *own = (share * sum) as f32);
            }
            self.blocks[class].products(potential, &folded)
        };
        let mut parts = (0..self.blocks.len()).map(of_class).collect::<DeviceResult<Vec<_>>>()?;
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        let mut whole = Singles::zeros(orbits.items, parts[0].ncols());
        for (class, part) in parts.iter().enumerate() {
            let shares = orbits.shares(class);
            for column in 0..part.ncols() {
                let (sums, own) = (whole.col_as_slice_mut(column), part.col_as_slice(column));
                sums.iter_mut()
                    .zip(&shares)
                    .for_each(|(sum, &(orbit, share))| *sum += share as f32 * own[orbit]);
            }
        }
        Ok(whole)
    }
}
