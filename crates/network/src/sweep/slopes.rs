//! The slopes of a sweep against parameters, between its samples.
//!
//! The tangent of the fit of S has few unknowns, so what it misses of the solved slopes tells its error. But a slope may
//! have what S has not, such as the echoes of a matched line. Those are swept as S is, with further samples.

use super::band::{Band, sort_distinct};
use super::curve::{Curve, sum};
use super::sampler::Sampler;
use super::{Sample, SampleCache};
use crate::rational::{Rational, largest_difference};
use num_complex::Complex64;
use planarem_linalg::Matrix;
use rayon::prelude::*;

/// A tangent serves if it misses by at most this share of the largest slope.
const GOOD_TANGENT: f64 = 0.015;
/// A slope that is swept is scaled to this size, so that the promised 0.002 is 2 % of it.
const SIZE: f64 = 0.1;
const MOST_FURTHER_SOLVES: usize = 40;

type Fit = Vec<(f64, Rational)>;

/// Against one parameter.
#[derive(Clone, Debug)]
pub struct Slope {
    pub curve: Curve,
    /// Where no sweep has mended it: the share of its largest by which it misses the solved slopes.
    pub misfit: f64,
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

/// With the most by which it misses.
fn tangent(fit: &Rational, slopes: &[(f64, Sample)]) -> (Fit, f64) {
    let entries = |(frequency, own): &(f64, Sample)| {
        (*frequency, Vec::from_iter(own.s.row_iter().flat_map(|row| row.iter().copied())))
    };
    let slopes = Vec::from_iter(slopes.iter().map(entries));
    let tangent = fit.tangent(&slopes);
    let misses = slopes.iter().map(|own| largest_difference(&sum(&tangent, own.0), &own.1));
    let misfit = misses.fold(0.0, f64::max);
    (tangent, misfit)
}

impl Curve {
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
        let of_parameter = |number: usize| {
            let solved = Vec::from_iter(
                frequencies.iter().zip(&known).map(|(&f, all)| (f, all[number].clone())),
            );
            let largest =
                solved.iter().map(|own| own.1.s.norm_max()).fold(f64::MIN_POSITIVE, f64::max);
            (Slope { curve: Self { fits: Vec::new(), solved }, misfit: 0.0 }, largest)
        };
        let (mut all, largest): (Vec<_>, Vec<_>) = (0..known[0].len()).map(of_parameter).unzip();
        let mut bottom = f64::MIN_POSITIVE;
        for (top, fit) in &self.fits {
            let span = std::mem::replace(&mut bottom, *top)..=*top;
            let within = frequencies.partition_point(|f| f < span.start())
                ..frequencies.partition_point(|f| f <= top);
            let of = |own: &Slope| {
                fit.first().map_or((Fit::new(), 0.0), |fit| {
                    tangent(&fit.1, &own.curve.solved[within.clone()])
                })
            };
            let tangents: Vec<_> = all.par_iter().map(of).collect();
            let doubtful =
                (0..all.len()).filter(|&own| tangents[own].1 > GOOD_TANGENT * largest[own]);
            let tiling = Tiling {
                parameters: doubtful.map(|own| (own, SIZE / largest[own])).collect(),
                ports: self.solved[0].1.s.nrows(),
            };
            let mut swept = None;
            if !tiling.parameters.is_empty() {
                let points =
                    points.iter().chain(&frequencies).copied().filter(|own| span.contains(own));
                let joined =
                    |some: &[f64]| Ok(solve(some)?.iter().map(|own| tiling.joined(own)).collect());
                swept =
                    sweep(points.collect(), &frequencies[within], SampleCache::new(joined, batch))?;
            }
            for (number, (own, (tangent, misfit))) in all.iter_mut().zip(tangents).enumerate() {
                let Some((sampler, tile)) =
                    swept.as_ref().zip(tiling.parameters.iter().position(|own| own.0 == number))
                else {
                    own.curve.fits.push((*top, tangent));
                    own.misfit = own.misfit.max(misfit / largest[number]);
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
    sort_distinct(&mut points);
    let band = Band { points, open: None, can_sample_between: false };
    let Some(solved) = cache.finite(samples)? else { return Ok(None) };
    let mut sampler = Sampler::new(&solved, &band);
    Ok(cache.refine(&mut sampler, &band, samples.len() + MOST_FURTHER_SOLVES)?.then_some(sampler))
}
