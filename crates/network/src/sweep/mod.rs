//! The frequency sweep: which frequencies to solve (the samples), and the frequency points that a
//! rational model of them gives. The method is in formulation.md, (A1) to (A9).

mod auxiliary;
mod band;
mod curve;
mod loaded;
mod model;
mod open_range;
mod resonance;
mod sample;
mod sampler;
mod search;
mod slopes;
mod subband;

pub use band::{FrequencyPoints, OpenRange, sort_distinct};
pub use curve::Curve;
pub use resonance::Resonance;
pub use sample::Sample;
pub use slopes::Slope;

use crate::rational::largest_difference;
use band::Band;
use sample::Solved;
use sampler::Sampler;
use std::collections::BTreeMap;

/// No fit is trusted on fewer samples, so this many points are simply solved.
const FEW_POINTS: usize = 10;
/// A fit that has not converged after this many solves has failed. It only bounds the work.
const MOST_SOLVES: usize = 1000;
/// A close fit has this fraction of the usual error, unless the solver's noise keeps it from that
/// within so many further solves.
const CLOSENESS: f64 = 0.03;
const MOST_CLOSER_SOLVES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampling {
    /// Solve few frequencies and take the points from a rational fit.
    Adaptive,
    /// Solve every point. An open range is first swept adaptively, to choose its points.
    Every,
}

/// Where the points of a sweep come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// From a fit that converged.
    Fitted,
    /// Each point was solved, because that was asked for or was as cheap.
    Solved,
    /// Each point was solved, because the fit did not converge. A resonance between two may be missed.
    SolvedAfterFitFailed,
}

#[derive(Clone, Debug)]
pub struct Sweep {
    /// The points' frequencies, rising.
    pub frequencies: Vec<f64>,
    /// The result at each point.
    pub samples: Vec<Sample>,
    /// The frequencies that were solved, in the order of asking. None comes twice.
    pub solved: Vec<f64>,
    /// By rising frequency.
    pub resonances: Vec<Resonance>,
    pub outcome: Outcome,
    /// Whether the probes' response could not be fitted, so that a resonance may be missing.
    pub is_search_unfinished: bool,
    /// If a fit converged.
    pub curve: Option<Curve>,
}

impl FrequencyPoints {
    /// Whether a sweep solves between the points to find resonances, for which it needs probes.
    pub fn are_searched(&self, sampling: Sampling) -> bool {
        let band = Band::new(self);
        band.fitted_points().len() > FEW_POINTS
            && (sampling == Sampling::Adaptive || band.open.is_some())
    }

    /// The frequencies that a sweep solves whatever it finds.
    pub fn first_solved(&self, sampling: Sampling) -> Vec<f64> {
        let band = Band::new(self);
        if self.are_searched(sampling) { band.first_solved(&[]) } else { band.points }
    }
}

impl Band {
    /// Rising.
    fn first_solved(&self, suspects: &[f64]) -> Vec<f64> {
        let dc = self.points.iter().take_while(|&&f| f == 0.0).chain(suspects).copied();
        let mut all: Vec<_> = dc.chain(sampler::initial_samples(self)).collect();
        sort_distinct(&mut all);
        all
    }
}

/// Sweeps `points`. `solve` returns a sample for each frequency. After the first ones, at most `batch` are chosen at once.
///
/// Its first error ends the sweep. The choice of frequencies depends on earlier samples alone, so
/// an interrupted sweep can be replayed.
pub fn sweep<E>(
    points: &FrequencyPoints,
    sampling: Sampling,
    batch: usize,
    solve: impl FnMut(&[f64]) -> Result<Vec<Sample>, E>,
) -> Result<Sweep, E> {
    run(points, sampling, SampleCache::new(solve, batch), Aim::default())
}

/// The same with a closer fit, for an S whose errors will be magnified.
pub fn close_sweep<E>(
    points: &FrequencyPoints,
    sampling: Sampling,
    batch: usize,
    solve: impl FnMut(&[f64]) -> Result<Vec<Sample>, E>,
) -> Result<Sweep, E> {
    run(points, sampling, SampleCache::new(solve, batch), Aim { is_close: true, ..Aim::default() })
}

#[derive(Default)]
struct Aim {
    is_close: bool,
    /// Frequencies to solve first, at which resonances are expected.
    suspects: Vec<f64>,
}

fn run<E>(
    points: &FrequencyPoints,
    sampling: Sampling,
    mut cache: SampleCache<impl FnMut(&[f64]) -> Result<Vec<Sample>, E>>,
    aim: Aim,
) -> Result<Sweep, E> {
    let band = Band::new(points);
    let is_adaptive = sampling == Sampling::Adaptive;
    if !points.are_searched(sampling) {
        return cache.solve_every(band.points, Outcome::Solved);
    }
    let Some(sampler) = cache.converge(&band, aim)? else {
        let mut points = band.points.clone();
        points.extend(cache.order.iter().filter(|&&f| band.is_open_at(f)));
        sort_distinct(&mut points);
        return cache.solve_every(points, Outcome::SolvedAfterFitFailed);
    };
    let resonances = resonance::list(&sampler.subbands, &band);
    let frequencies = open_range::resolving_points(&band, &|f| sampler.at(f), &resonances);
    cache.solve(if is_adaptive { &sampler.unfitted_points } else { &frequencies })?;
    let outcome = if !frequencies.iter().all(|&f| cache.get(f).is_some()) {
        Outcome::Fitted
    } else if is_adaptive && sampler.has_halved {
        Outcome::SolvedAfterFitFailed
    } else {
        Outcome::Solved
    };
    let curve = Curve::new(&sampler, cache.known);
    let samples = frequencies.iter().map(|&frequency| curve.at(frequency)).collect();
    let is_search_unfinished = sampler.subbands.iter().any(|own| own.search.in_gap.is_some());
    Ok(Sweep {
        frequencies,
        samples,
        solved: cache.order,
        resonances,
        outcome,
        is_search_unfinished,
        curve: Some(curve),
    })
}

/// The resonances that a fit of these points shows. The frequencies rise.
pub fn resonances(frequencies: &[f64], samples: &[Sample]) -> Vec<Resonance> {
    // The sampler picks the few points that matter, and the others then check its fit.
    const CHECK: f64 = 1e-3;
    let band = Band { points: frequencies.to_vec(), open: None, can_sample_between: false };
    let all = frequencies.iter().zip(samples).map(|(&f, sample)| Solved::new(f, sample));
    let Some(all) = all.collect::<Option<Vec<_>>>().filter(|_| band.fitted_points().len() >= 2)
    else {
        return Vec::new();
    };
    let at = |frequency: f64| &all[frequencies.partition_point(|&f| f < frequency)];
    let mut used = sampler::initial_samples(&band);
    let mut sampler = Sampler::new(&Vec::from_iter(used.iter().map(|&f| at(f).clone())), &band);
    while used.len() < MOST_SOLVES {
        let worst_point = |sampler: &Sampler| {
            let misses = (band.fitted_points().iter())
                .filter_map(|&f| Some((f, largest_difference(&sampler.at(f)?, &at(f).entries))))
                .filter(|(f, miss)| *miss > CHECK && !used.contains(f));
            misses.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(f, _)| f)
        };
        let next = sampler.next_samples(&band, 1).pop();
        let Some(frequency) = next.or_else(|| worst_point(&sampler)) else { break };
        sampler.add(at(frequency).clone());
        used.push(frequency);
    }
    resonance::list(&sampler.subbands, &band)
}

/// Never calls `solve` twice for one frequency.
struct SampleCache<F> {
    solve: F,
    batch: usize,
    order: Vec<f64>,
    /// By the frequency's bits, which sort as the frequency does.
    known: BTreeMap<u64, Sample>,
}

impl<E, F: FnMut(&[f64]) -> Result<Vec<Sample>, E>> SampleCache<F> {
    fn new(solve: F, batch: usize) -> Self {
        Self { solve, batch: batch.max(1), order: Vec::new(), known: BTreeMap::new() }
    }

    fn get(&self, frequency: f64) -> Option<&Sample> {
        self.known.get(&frequency.to_bits())
    }

    fn solve(&mut self, frequencies: &[f64]) -> Result<(), E> {
        let new: Vec<f64> =
            frequencies.iter().copied().filter(|&f| self.get(f).is_none()).collect();
        if let batch @ [_, ..] = &new[..] {
            let samples = (self.solve)(batch)?;
            assert_eq!(samples.len(), batch.len(), "one sample for each frequency");
            self.known.extend(batch.iter().map(|f| f.to_bits()).zip(samples));
            self.order.extend(batch);
        }
        Ok(())
    }

    fn solve_every(mut self, frequencies: Vec<f64>, outcome: Outcome) -> Result<Sweep, E> {
        self.solve(&frequencies)?;
        let samples: Vec<Sample> =
            frequencies.iter().filter_map(|f| self.known.remove(&f.to_bits())).collect();
        let resonances = resonances(&frequencies, &samples);
        let (solved, is_search_unfinished) = (self.order, false);
        Ok(Sweep {
            frequencies,
            samples,
            solved,
            resonances,
            outcome,
            is_search_unfinished,
            curve: None,
        })
    }

    /// The sample at each of `frequencies`, or `None` if one is not finite.
    fn finite(&mut self, frequencies: &[f64]) -> Result<Option<Vec<Solved>>, E> {
        self.solve(frequencies)?;
        Ok(frequencies.iter().map(|&f| Solved::new(f, self.get(f)?)).collect())
    }

    /// Samples until the fit has converged. `None` if it does not.
    fn converge(&mut self, band: &Band, aim: Aim) -> Result<Option<Sampler>, E> {
        let first = band.first_solved(&aim.suspects);
        self.solve(&first)?;
        let Some(solved) = self.finite(&first[usize::from(first[0] == 0.0)..])? else {
            return Ok(None);
        };
        let mut sampler = Sampler::new(&solved, band);
        let mut has_converged = self.refine(&mut sampler, band, MOST_SOLVES)?;
        if has_converged && aim.is_close {
            sampler.scale_errors(CLOSENESS);
            if !self.refine(&mut sampler, band, self.order.len() + MOST_CLOSER_SOLVES)? {
                sampler.scale_errors(CLOSENESS.recip());
                has_converged = self.refine(&mut sampler, band, MOST_SOLVES)?;
            }
        }
        Ok(has_converged.then_some(sampler))
    }

    /// Whether the fit converges before there have been `most` solves.
    fn refine(&mut self, sampler: &mut Sampler, band: &Band, most: usize) -> Result<bool, E> {
        while self.order.len() < most {
            let next_samples = sampler.next_samples(band, self.batch);
            if next_samples.is_empty() {
                return Ok(true);
            }
            let Some(solved) = self.finite(&next_samples)? else { break };
            solved.into_iter().for_each(|sample| sampler.add(sample));
        }
        Ok(false)
    }
}
