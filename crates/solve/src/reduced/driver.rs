//! Builds the reduced solver when it is first needed, and has the workers prepare its frequencies.

use super::band::{Band, Tabulated, expand};
use super::{ExactFields, Outcome, Reduced, Sample};
use crate::timings::{Phase, Timings};
use crate::worker::{Task, Worker};
use planarem_mom::{Diagnostic, Discretisation};
use rayon::prelude::*;
use std::sync::{Arc, Mutex, PoisonError};

/// Z is factored at the known frequency nearest to this share of the highest.
const FACTORED: f64 = 0.7;
/// The first terms come from at most so many of the frequencies that are expected.
pub const MOST_EXPECTED: usize = 12;
/// A frequency that single precision cannot solve takes the terms' memory. They are made again only once.
const MOST_BUILDS: usize = 2;

/// In a smaller layout, the rounding of the crossed terms would drive the loops.
const LEAST_CROSSED_RADIANS: f64 = 1e-2;
/// The same for that of the loops in a drawn dielectric.
const LEAST_POLARISED_RADIANS: f64 = 1e-3;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub most_terms: usize,
    /// Whether the mesh's mirrors are used.
    pub is_folded: bool,
    /// How many steps take as long as a factorisation.
    pub steps_per_factor: usize,
}

pub struct Driver {
    discretisation: Arc<Discretisation>,
    limits: Limits,
    /// Rising.
    expected: Vec<f64>,
    /// Whether frequencies between those will be solved too.
    is_continuous: bool,
    tabulated: Tabulated,
    reduced: Option<Reduced>,
    builds: usize,
}

impl Driver {
    pub fn new(discretisation: Arc<Discretisation>, limits: Limits, band: [f64; 2]) -> Self {
        let (expected, tabulated) = (Vec::new(), Vec::new());
        let mut driver = Self {
            discretisation,
            limits,
            expected,
            is_continuous: true,
            tabulated,
            reduced: None,
            builds: 0,
        };
        driver.expect(&band, true);
        driver
    }

    /// Of the frequencies that it solves.
    fn lowest(&self) -> f64 {
        let model = &self.discretisation.model;
        let radians = (LEAST_CROSSED_RADIANS * f64::from(model.is_crossed()))
            .max(LEAST_POLARISED_RADIANS * f64::from(model.dielectrics.unknowns > 0));
        model.band[0].max(radians / (model.densest_wavenumber(1.0) * model.bounds.longer_side()))
    }

    pub fn expect(&mut self, frequencies: &[f64], is_continuous: bool) {
        let mut all: Vec<_> = frequencies.iter().map(|own| own.max(self.lowest())).collect();
        all.sort_by(f64::total_cmp);
        all.dedup();
        let count = all.len().min(MOST_EXPECTED);
        self.expected = (0..count).map(|i| all[i * (all.len() - 1) / (count - 1).max(1)]).collect();
        self.is_continuous = is_continuous || count < all.len();
    }

    fn build(&mut self, worker: &dyn Worker, timings: &mut Timings) -> Result<(), Diagnostic> {
        let Self { discretisation, limits, expected, is_continuous, builds, .. } = self;
        let (expansions, tabulated) = timings.time(Phase::Green, || {
            expand(discretisation, expected, *is_continuous, limits.most_terms)
        })?;
        *builds += if expansions.is_some() { 1 } else { MOST_BUILDS };
        if let Some(expansions) = expansions {
            let band = timings.time(Phase::Fill, || {
                Band::new(discretisation, expansions, limits.is_folded, |own| worker.terms(own))
            })?;
            self.reduced =
                Some(Reduced::new(band, discretisation.model.clone(), limits.steps_per_factor));
            self.tabulated = tabulated;
        }
        Ok(())
    }

    /// Each task has an outcome, unless it is left to double precision.
    pub fn solve(
        &mut self,
        workers: &mut [Box<dyn Worker>],
        tasks: &[Task],
        wants_currents: bool,
        timings: &mut Timings,
    ) -> Result<Vec<Option<(Sample, Outcome)>>, Diagnostic> {
        let lowest = self.lowest();
        let high = Vec::from_iter(tasks.iter().copied().filter(|own| own.frequency >= lowest));
        let mut found = self.solve_all(workers, &high, wants_currents, timings)?.into_iter();
        Ok(tasks
            .iter()
            .map(|own| if own.frequency >= lowest { found.next().flatten() } else { None })
            .collect())
    }

    fn solve_all(
        &mut self,
        workers: &mut [Box<dyn Worker>],
        tasks: &[Task],
        wants_currents: bool,
        timings: &mut Timings,
    ) -> Result<Vec<Option<(Sample, Outcome)>>, Diagnostic> {
        if self.reduced.is_none() && self.builds < MOST_BUILDS && !tasks.is_empty() {
            workers[0].release();
            self.build(&*workers[0], timings)?;
        }
        let Some(reduced) = self.reduced.as_mut().filter(|_| !tasks.is_empty()) else {
            return Ok(tasks.iter().map(|_| None).collect());
        };
        let tables = |frequency: f64| {
            self.tabulated.iter().find(|own| own.0 == frequency).map(|own| &own.1[..])
        };
        let queue = Mutex::new(tasks.iter().enumerate());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let of_worker = |worker: &mut Box<dyn Worker>| {
            let sample = |(index, task): (usize, &Task)| {
                (index, worker.sample(&reduced.band, *task, tables(task.frequency)))
            };
            Vec::from_iter(std::iter::from_fn(&next).map(sample))
        };
        let mut samples: Vec<_> = workers.par_iter_mut().flat_map_iter(of_worker).collect();
        samples.sort_by_key(|own| own.0);
        let samples = samples.into_iter().map(|own| own.1).collect::<Result<Vec<_>, _>>()?;
        if !reduced.is_started() {
            let wanted = FACTORED * self.expected[self.expected.len() - 1];
            let nearest = self
                .tabulated
                .iter()
                .min_by(|a, b| (a.0 - wanted).abs().total_cmp(&(b.0 - wanted).abs()));
            let (frequency, tables) = nearest.expect("the terms were made from some");
            let impedances = self.discretisation.metal_impedances(*frequency);
            let at = reduced.band.at(&self.discretisation, tables, *frequency, &impedances);
            reduced.start(&at, timings)?;
        }
        let exact: Vec<_> = workers
            .iter()
            .map(|worker| |sample: &_, currents: &_| worker.exact_fields(sample, currents))
            .collect();
        let exact: Vec<_> = exact.iter().map(|own| own as ExactFields).collect();
        let outcomes = reduced.solve(&samples, &exact, wants_currents, timings)?;
        if outcomes.iter().any(Option::is_none) {
            self.reduced = None;
        }
        Ok(samples
            .into_iter()
            .zip(outcomes)
            .map(|(sample, outcome)| Some((sample, outcome?)))
            .collect())
    }
}
