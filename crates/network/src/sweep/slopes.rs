//! The slopes of a sweep against parameters, between its samples.
//!
//! The tangent of the fit of S has few unknowns, so what it misses of the solved slopes tells its error. But a slope may
//! have what S has not, such as a resonance that the parameter lets in. Those are swept as S is, with further samples.

use super::band::{Band, sort_distinct};
use super::curve::{Curve, sum};
use super::sampler::Sampler;
use super::{FEW_POINTS, Sample, SampleCache};
use crate::rational::{Rational, largest_difference};
use num_complex::Complex64;
use planarem_linalg::Matrix;
use rayon::prelude::*;
use std::ops::RangeInclusive;

/// Of the largest slope.
const TOLERANCE: f64 = 0.02;
/// Between the samples, a tangent may miss by so many times as much as at them.
const UNSEEN: f64 = 5.0;
/// A slope that is swept is scaled to this size, so that the promised 0.002 is its tolerance.
const SIZE: f64 = 0.1;
/// A larger one lies between the points, and its noise would hide them.
const LARGEST_SAMPLE: f64 = 1.0;
/// It has each pole twice, and may take so many times the samples of S.
const MOST_SAMPLES: usize = 4;

type Fit = Vec<(f64, Rational)>;

/// Against one parameter.
#[derive(Clone, Debug)]
pub struct Slope {
    pub curve: Curve,
    /// The share of its largest by which it may be off, if that is beyond the tolerance.
    pub doubt: Option<f64>,
}

/// Some slopes side by side in one square matrix, so that one sweep serves them all.
struct Tiling {
    /// Each parameter, with its scale.
    parameters: Vec<(usize, f64)>,
    ports: usize,
}

impl Tiling {
    fn across(&self) -> usize {
        (self.parameters.len() - 1).isqrt() + 1
    }

    fn joined(&self, slopes: &[Sample]) -> Sample {
        let (ports, across) = (self.ports, self.across());
        Sample::of(Matrix::from_fn(across * ports, across * ports, |i, j| {
            let tile = self.parameters.get(i / ports * across + j / ports);
            tile.map_or(Complex64::ZERO, |&(own, scale)| {
                slopes[own].s[(i % ports, j % ports)] * scale
            })
        }))
    }

    fn part(&self, tile: usize, whole: &Rational) -> Fit {
        let (ports, across) = (self.ports, self.across());
        let place = |own: usize| {
            (tile / across * ports + own / ports) * across * ports
                + tile % across * ports
                + own % ports
        };
        vec![(
            self.parameters[tile].1.recip(),
            whole.of_entries(&Vec::from_iter((0..ports * ports).map(place))),
        )]
    }
}

fn size(entries: &[Complex64]) -> f64 {
    entries.iter().map(|own| own.norm()).fold(0.0, f64::max)
}

/// A parameter's tangents, before they are judged.
struct Draft {
    curve: Curve,
    /// Among the points. A resonance between two may have a far larger slope.
    largest: f64,
    /// In each subband, the share of that by which it may miss.
    errors: Vec<f64>,
}

impl Draft {
    fn new(of_s: &Curve, solved: Vec<(f64, Sample)>, points: &[f64]) -> Self {
        let entries = |(frequency, own): &(f64, Sample)| {
            (*frequency, Vec::from_iter(own.s.row_iter().flat_map(|row| row.iter().copied())))
        };
        let within = |span: RangeInclusive<f64>| {
            Vec::from_iter(solved.iter().filter(|own| span.contains(&own.0)).map(entries))
        };
        let samples = Vec::from_iter(of_s.spans().map(within));
        let tangent = |((top, fit), samples): (&(f64, Fit), &Vec<_>)| {
            (*top, fit.first().map_or(Fit::new(), |own| own.1.tangent(samples)))
        };
        let curve = Curve { fits: of_s.fits.iter().zip(&samples).map(tangent).collect(), solved };
        let largest =
            points.iter().map(|&own| curve.at(own).s.norm_max()).fold(f64::MIN_POSITIVE, f64::max);
        let error = |((_, fit), samples): (&(f64, Fit), &Vec<(f64, Vec<_>)>)| {
            let misses = samples
                .iter()
                .map(|(f, own)| largest_difference(&sum(fit, *f), own) / size(own).max(largest));
            UNSEEN * misses.fold(0.0, f64::max)
        };
        Self { errors: curve.fits.iter().zip(&samples).map(error).collect(), curve, largest }
    }
}

impl Curve {
    fn add(&mut self, frequency: f64, sample: &Sample) {
        if let Err(place) = self.solved.binary_search_by(|own| own.0.total_cmp(&frequency)) {
            self.solved.insert(place, (frequency, sample.clone()));
        }
    }

    /// Of each subband.
    fn spans(&self) -> impl Iterator<Item = RangeInclusive<f64>> {
        self.fits
            .iter()
            .scan(f64::MIN_POSITIVE, |bottom, own| Some(std::mem::replace(bottom, own.0)..=own.0))
    }

    /// Against each parameter. `solve` gives the slopes by frequency and parameter: first at the samples, and then at any
    /// of the `points` that are needed too.
    pub fn slopes<E>(
        &self,
        points: &[f64],
        batch: usize,
        mut solve: impl FnMut(&[f64]) -> Result<Vec<Vec<Sample>>, E>,
    ) -> Result<Vec<Slope>, E> {
        let frequencies = Vec::from_iter(self.solved.iter().map(|own| own.0));
        let known = solve(&frequencies)?;
        let draft = |number: usize| {
            Draft::new(
                self,
                frequencies.iter().zip(&known).map(|(&f, all)| (f, all[number].clone())).collect(),
                points,
            )
        };
        let drafts: Vec<_> = (0..known[0].len()).into_par_iter().map(draft).collect();
        let empty = |own: &Draft| Slope {
            curve: Self { fits: Vec::new(), solved: own.curve.solved.clone() },
            doubt: None,
        };
        let mut all = Vec::from_iter(drafts.iter().map(empty));
        for (subband, span) in self.spans().enumerate() {
            let doubtful =
                drafts.iter().enumerate().filter(|own| own.1.errors[subband] > TOLERANCE);
            let tiling = Tiling {
                parameters: doubtful.map(|(number, own)| (number, SIZE / own.largest)).collect(),
                ports: self.solved[0].1.s.nrows(),
            };
            let mut swept = None;
            if !tiling.parameters.is_empty() {
                let [points, samples] = [points, &frequencies].map(|all| {
                    Vec::from_iter(all.iter().copied().filter(|own| span.contains(own)))
                });
                let joined = |some: &[f64]| {
                    let found = solve(some)?;
                    for (&frequency, slopes) in some.iter().zip(&found) {
                        all.iter_mut()
                            .zip(slopes)
                            .for_each(|(own, slope)| own.curve.add(frequency, slope));
                    }
                    Ok(found.iter().map(|own| tiling.joined(own)).collect())
                };
                swept = sweep(points, &samples, SampleCache::new(joined, batch))?;
            }
            for (number, (own, draft)) in all.iter_mut().zip(&drafts).enumerate() {
                let Some((sampler, tile)) =
                    swept.as_ref().zip(tiling.parameters.iter().position(|own| own.0 == number))
                else {
                    own.curve.fits.push(draft.curve.fits[subband].clone());
                    own.doubt = Some(own.doubt.unwrap_or(0.0).max(draft.errors[subband]))
                        .filter(|&own| own > TOLERANCE);
                    continue;
                };
                let fits = sampler.subbands.iter().map(|own| {
                    (
                        own.stop,
                        own.model
                            .as_ref()
                            .map_or(Fit::new(), |model| tiling.part(tile, &model.best)),
                    )
                });
                own.curve.fits.extend(fits);
            }
        }
        Ok(all)
    }
}

/// From some `samples` on, and among the `points`. `None` if the fit does not converge.
fn sweep<E>(
    mut points: Vec<f64>,
    samples: &[f64],
    mut cache: SampleCache<impl FnMut(&[f64]) -> Result<Vec<Sample>, E>>,
) -> Result<Option<Sampler>, E> {
    let Some(mut solved) = cache.finite(samples)? else { return Ok(None) };
    let ends = [samples[0], samples[samples.len() - 1]];
    solved.retain(|own| size(&own.entries) <= LARGEST_SAMPLE || ends.contains(&own.frequency));
    points.extend(solved.iter().map(|own| own.frequency));
    sort_distinct(&mut points);
    let band = Band { points, open: None, can_sample_between: false };
    // Two are held back, so that the fit has something to predict before any further solve.
    let count = solved.len();
    let held = Vec::from_iter(
        [2 * count / 3, count / 3]
            .into_iter()
            .filter(|_| count > FEW_POINTS)
            .map(|own| solved.remove(own)),
    );
    let mut sampler = Sampler::new(&solved, &band);
    for sample in held {
        sampler.next_samples(&band, 1);
        sampler.add(sample);
    }
    Ok(cache.refine(&mut sampler, &band, MOST_SAMPLES * samples.len())?.then_some(sampler))
}
