//! The result at any frequency of a band, once its fit has converged.

use super::auxiliary;
use super::sample::Sample;
use super::sampler::Sampler;
use crate::rational::Rational;
use planarem_linalg::Matrix;
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub struct Curve {
    /// Rising, each with the top of its subband.
    fits: Vec<(f64, Option<Rational>)>,
    solved: Vec<(f64, Sample)>,
}

impl Curve {
    /// `solved` is by the frequency's bits.
    pub(super) fn new(sampler: &Sampler, solved: BTreeMap<u64, Sample>) -> Self {
        let fits = sampler
            .subbands
            .iter()
            .map(|own| (own.stop, own.model.as_ref().map(|m| m.best.clone())));
        let solved = solved.into_iter().map(|(bits, sample)| (f64::from_bits(bits), sample));
        Self { fits: fits.collect(), solved: solved.collect() }
    }

    /// What was solved there, or else the fit.
    pub fn at(&self, frequency: f64) -> Sample {
        let next = self.solved.partition_point(|(solved, _)| *solved < frequency);
        let (above, nearest) = &self.solved[next.min(self.solved.len() - 1)];
        let subband = self.fits.partition_point(|(top, _)| *top < frequency);
        // A subband without a fit has solved all of its points.
        let fit = self.fits.get(subband).and_then(|(_, fit)| fit.as_ref());
        let Some(fit) = fit.filter(|_| *above > frequency && next > 0) else {
            return nearest.clone();
        };
        let (entries, ports) = (fit.at(frequency), nearest.s.nrows());
        let above_dc = &self.solved[usize::from(self.solved[0].0 == 0.0)..];
        let s = Matrix::from_fn(ports, ports, |i, j| entries[i * ports + j]);
        Sample { auxiliary: auxiliary::interpolate(above_dc, frequency), ..Sample::of(s) }
    }
}
