//! The result at any frequency of a band, once its fit has converged.

use super::auxiliary;
use super::model::RationalModel;
use super::sample::Sample;
use super::sampler::Sampler;
use crate::rational::{FitData, Measure, Rational, largest_difference};
use num_complex::Complex64;
use planarem_linalg::Matrix;
use std::collections::BTreeMap;

/// A slope that its tangent misses by more than this share gets a fit of its own, for which it is scaled to the second figure.
const GOOD_SLOPE: f64 = 3e-3;
const SLOPE_SIZE: f64 = 0.05;

fn sum(fit: &[(f64, Rational)], frequency: f64) -> Vec<Complex64> {
    let terms = fit.iter().map(|(factor, own)| {
        Vec::from_iter(own.at(frequency).into_iter().map(|entry| entry * factor))
    });
    terms.reduce(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect()).unwrap_or_default()
}

#[derive(Clone, Debug)]
pub struct Curve {
    /// Rising, each with the top of its subband. A fit is a sum of rational functions, each with its factor.
    fits: Vec<(f64, Vec<(f64, Rational)>)>,
    solved: Vec<(f64, Sample)>,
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

    /// Its slope against a parameter, from that at each solved frequency. Also gives how far the fit misses those, as a share of the largest.
    pub fn slope(&self, at: impl Fn(f64) -> Sample) -> (Self, f64) {
        let solved = Vec::from_iter(self.solved.iter().map(|own| (own.0, at(own.0))));
        let largest = solved.iter().map(|own| own.1.s.norm_max()).fold(f64::MIN_POSITIVE, f64::max);
        let (mut fits, mut bottom, mut worst) = (Vec::new(), f64::MIN_POSITIVE, 0.0_f64);
        for (top, fit) in &self.fits {
            let within = solved.iter().filter(|own| (bottom..=*top).contains(&own.0));
            let slopes = Vec::from_iter(within.map(|(f, own)| {
                (*f, Vec::from_iter(own.s.row_iter().flat_map(|row| row.iter().copied())))
            }));
            let misfit = |fit: &[(f64, Rational)]| {
                slopes
                    .iter()
                    .map(|own| largest_difference(&sum(fit, own.0), &own.1))
                    .fold(0.0, f64::max)
                    / largest
            };
            let mut best = fit.first().map_or(Vec::new(), |own| own.1.tangent(&slopes));
            // The slope may have what S has not, such as the echoes of a matched line.
            if !best.is_empty() && misfit(&best) > GOOD_SLOPE {
                let scale = SLOPE_SIZE / largest;
                let scaled =
                    slopes.iter().map(|(f, own)| (*f, own.iter().map(|own| own * scale).collect()));
                let own =
                    RationalModel::new(FitData::new(scaled, &Measure::absolute(slopes[0].1.len())))
                        .filter(|own| own.explains_samples);
                best = own
                    .map(|own| vec![(scale.recip(), own.best)])
                    .filter(|own| misfit(own) < misfit(&best))
                    .unwrap_or(best);
            }
            worst = worst.max(if best.is_empty() { 0.0 } else { misfit(&best) });
            fits.push((*top, best));
            bottom = *top;
        }
        (Self { fits, solved }, worst)
    }
}
