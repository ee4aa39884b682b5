//! The result at any frequency of a band, once its fit has converged.

use super::auxiliary;
use super::sample::Sample;
use super::sampler::Sampler;
use crate::rational::Rational;
use num_complex::Complex64;
use planarem_linalg::Matrix;
use std::collections::BTreeMap;

pub(super) fn sum(fit: &[(f64, Rational)], frequency: f64) -> Vec<Complex64> {
    let terms = fit.iter().map(|(factor, own)| {
        Vec::from_iter(own.at(frequency).into_iter().map(|entry| entry * factor))
    });
    terms.reduce(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect()).unwrap_or_default()
}

#[derive(Clone, Debug)]
pub struct Curve {
    /// Rising, each with the top of its subband. A fit is a sum of rational functions, each with its factor.
    pub(super) fits: Vec<(f64, Vec<(f64, Rational)>)>,
    pub(super) solved: Vec<(f64, Sample)>,
}

impl Curve {
    /// `solved` is by the frequency's bits.
    pub(super) fn new(sampler: &Sampler, solved: BTreeMap<u64, Sample>) -> Self {
        let fits = sampler
            .subbands
            .iter()
            .map(|own| (own.stop, own.model.iter().map(|m| (1.0, m.best.clone())).collect()));
        let solved = solved.into_iter().map(|(bits, sample)| (f64::from_bits(bits), sample));
        Self { fits: fits.collect(), solved: solved.collect() }
    }

    /// What was solved there, or else the fit.
    pub fn at(&self, frequency: f64) -> Sample {
        let next = self.solved.partition_point(|(solved, _)| *solved < frequency);
        let (above, nearest) = &self.solved[next.min(self.solved.len() - 1)];
        let subband = self.fits.partition_point(|(top, _)| *top < frequency);
        // A subband without a fit has solved all of its points.
        let fit = self.fits.get(subband).map(|own| &own.1).filter(|own| !own.is_empty());
        let Some(fit) = fit.filter(|_| *above > frequency && next > 0) else {
            return nearest.clone();
        };
        let (entries, ports) = (sum(fit, frequency), nearest.s.nrows());
        let above_dc = &self.solved[usize::from(self.solved[0].0 == 0.0)..];
        let s = Matrix::from_fn(ports, ports, |i, j| entries[i * ports + j]);
        Sample { auxiliary: auxiliary::interpolate(above_dc, frequency), ..Sample::of(s) }
    }

    /// Whether a fit gives it between the samples there.
    pub fn is_fitted_at(&self, frequency: f64) -> bool {
        self.fits.iter().find(|own| own.0 >= frequency).is_some_and(|own| !own.1.is_empty())
    }
}
