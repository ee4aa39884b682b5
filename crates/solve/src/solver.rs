//! Solves given frequencies by the chosen method, several at once where that is faster.

use crate::backend::Device;
use crate::forecast::Method;
use crate::hierarchical::{Hierarchy, Outline};
use crate::history::History;
use crate::post::{Loads, Response};
use crate::probes::{self, Probes};
use crate::sparse::SparsePattern;
use crate::thresholded::Thresholding;
use crate::timings::{Phase, Timings};
use crate::worker::{Solution, Strategy, Task, Worker, WorkerOn};
use num_complex::Complex64;
use planarem_codes::Code;
use planarem_linalg::Matrix;
use planarem_mom::{Diagnostic, Discretisation};
use rayon::prelude::*;
use std::sync::Arc;

/// How a device is to be used.
pub struct Schedule {
    pub method: Method,
    /// How many frequencies are solved at once.
    pub workers: usize,
    /// How many steps with an earlier factor take as long as a new factorisation.
    pub steps_per_factor: usize,
    pub thresholding: Thresholding,
    /// If the method is the hierarchical one.
    pub(crate) outline: Option<Outline>,
}

/// What a solver has done so far.
#[derive(Clone, Debug)]
pub struct Statistics {
    /// `Dense` in place of `Thresholded` where no threshold was found.
    pub method: Method,
    /// Unless the method is `Dense`.
    pub most_iterations: Option<usize>,
    /// The entries that thresholding keeps, and the ΔS that it causes before any correction.
    pub threshold: Option<(Arc<SparsePattern>, f64)>,
    /// By phase. Frequencies that are solved at once all count.
    pub seconds: Vec<(&'static str, f64)>,
}

pub struct Solver {
    discretisation: Arc<Discretisation>,
    strategy: Strategy,
    workers: Vec<Box<dyn Worker>>,
    history: History,
    probes: Option<Probes>,
    /// At the band's lowest frequency, which serves all below it, and at its highest.
    at_ends: [Option<Solution>; 2],
    most_iterations: usize,
    /// Goes out with the next solution.
    pending_warnings: Vec<Diagnostic>,
    timings: Timings,
}

/// S at `fraction` of a frequency so low that S is linear in jω.
fn extrapolate_to_dc(s: &Matrix, fraction: f64) -> Matrix {
    Matrix::from_fn(s.nrows(), s.ncols(), |i, j| {
        Complex64::new(s[(i, j)].re, fraction * s[(i, j)].im)
    })
}

impl Solver {
    pub fn new(
        discretisation: Arc<Discretisation>,
        device: &impl Device,
        schedule: &Schedule,
    ) -> Result<Self, Diagnostic> {
        let mut timings = Timings::default();
        timings.add(Phase::Setup, discretisation.seconds);
        let (hierarchy, backends) = timings.time(Phase::Setup, || {
            let hierarchy =
                schedule.outline.as_ref().map(|own| Hierarchy::new(&discretisation, own));
            (hierarchy.transpose(), device.backends(&discretisation, schedule.workers))
        });
        let workers = backends?.into_iter().map(|backend| -> Box<dyn Worker> {
            Box::new(WorkerOn::new(backend, discretisation.clone(), schedule.steps_per_factor))
        });
        let mut solver = Self {
            workers: workers.collect(),
            strategy: hierarchy?.map_or(Strategy::Dense, |own| Strategy::Hierarchical(own.into())),
            discretisation,
            history: History::default(),
            probes: None,
            at_ends: [None, None],
            most_iterations: 0,
            pending_warnings: Vec::new(),
            timings,
        };
        if schedule.method == Method::Thresholded {
            solver.calibrate(schedule.thresholding)?;
        }
        Ok(solver)
    }

    fn calibrate(&mut self, settings: Thresholding) -> Result<(), Diagnostic> {
        let frequency = self.discretisation.model.band[1];
        let (strategy, history) = (&Strategy::Dense, &self.history);
        let task = Task { frequency, strategy, history, probes: None };
        let (mut top, found) =
            self.timings.time(Phase::Trial, || self.workers[0].calibrate(task, settings))?;
        let fell_back = top.warnings.extract_if(.., |w| w.code == Code::SparseFellBack);
        self.pending_warnings = fell_back.collect();
        self.at_ends[1] = Some(top);
        if let Some(thresholded) = found {
            self.most_iterations = thresholded.iterations;
            self.strategy = Strategy::Thresholded(thresholded);
        }
        Ok(())
    }

    /// Adds the probes' responses to later solutions, for a search for the resonances in `band`.
    /// `references` are the ohms that the ports are ended in.
    pub fn start_probing(&mut self, band: [f64; 2], references: &[f64]) -> Result<(), Diagnostic> {
        let Self { discretisation, workers, .. } = self;
        let frequency = probes::centre(band).max(discretisation.model.band[0]);
        let voltages = self.timings.time(Phase::Setup, || workers[0].probes(frequency))?;
        self.probes = Some(Probes::new(voltages, band[1], references));
        // A calibration has solved the top frequency without them.
        self.at_ends[1] = None;
        Ok(())
    }

    /// How many frequencies are solved at once.
    pub fn batch(&self) -> usize {
        self.workers.len()
    }

    /// Frequencies are from zero to the model's top frequency.
    pub fn solve(&mut self, frequencies: &[f64]) -> Result<Vec<Solution>, Diagnostic> {
        let (mut solutions, model) = (Vec::new(), self.discretisation.model.clone());
        let lowest = model.band[0];
        for batch in frequencies.chunks(self.batch()) {
            let (strategy, history, probes) = (&self.strategy, &self.history, self.probes.as_ref());
            let one = |(worker, &frequency): (&mut Box<dyn Worker>, &f64)| {
                let frequency = frequency.max(lowest);
                let end = model.band.iter().position(|&end| end == frequency);
                match end.and_then(|end| self.at_ends[end].clone()) {
                    Some(solution) => Ok((solution, None)),
                    None => worker.solve(Task { frequency, strategy, history, probes }),
                }
            };
            let outcomes: Vec<_> = self.workers.par_iter_mut().zip(batch).map(one).collect();
            for (outcome, &frequency) in outcomes.into_iter().zip(batch) {
                let (mut solution, x) = outcome?;
                self.most_iterations = self.most_iterations.max(solution.iterations);
                x.into_iter().for_each(|x| self.history.add(frequency.max(lowest), x));
                if frequency <= lowest {
                    self.at_ends[0] = Some(solution.clone());
                    solution.s = extrapolate_to_dc(&solution.s, frequency / lowest);
                }
                if let Some((probes, s)) = self.probes.as_ref().zip(solution.with_probes.as_ref()) {
                    solution.probes = vec![probes.response(s)];
                }
                solution.warnings.append(&mut self.pending_warnings);
                solutions.push(solution);
            }
        }
        Ok(solutions)
    }

    /// The currents at one frequency of the model's band.
    pub fn response(&mut self, frequency: f64, loads: Loads) -> Result<Response, Diagnostic> {
        let (strategy, history) = (&self.strategy, &self.history);
        let task = Task { frequency, strategy, history, probes: None };
        self.workers[0].response(task, loads)
    }

    pub fn statistics(&self) -> Statistics {
        let mut timings = self.timings;
        self.workers.iter().for_each(|worker| timings.merge(worker.timings()));
        let (method, threshold) = match &self.strategy {
            Strategy::Dense => (Method::Dense, None),
            Strategy::Thresholded(t) => (Method::Thresholded, Some((t.pattern.clone(), t.error))),
            Strategy::Hierarchical(_) => (Method::Hierarchical, None),
        };
        let most_iterations = (method != Method::Dense).then_some(self.most_iterations);
        Statistics { method, most_iterations, threshold, seconds: timings.named() }
    }
}
