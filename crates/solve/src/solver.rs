//! Solves given frequencies by the chosen method, several at once where that is faster.

use crate::backend::Device;
use crate::cpu::Cpu;
use crate::forecast::{Method, Precision};
use crate::hierarchical::{Hierarchy, Outline};
use crate::history::History;
use crate::post::{Loads, Participation, Response};
use crate::probes::{self, Probes};
use crate::reduced::{Driver, Limits, MOST_EXPECTED, Outcome, Sample};
use crate::sparse::SparsePattern;
use crate::thresholded::Thresholding;
use crate::timings::{Phase, Timings};
use crate::worker::{Found, Solution, Strategy, Task, Worker, WorkerOn};
use num_complex::Complex64;
use planarem_codes::Code;
use planarem_linalg::Matrix;
use planarem_mom::variation::{Gradient, Slope, Solved};
use planarem_mom::{Diagnostic, Discretisation};
use rayon::prelude::*;
use std::sync::Arc;

/// How a device is to be used.
#[derive(Clone)]
pub struct Schedule {
    pub method: Method,
    /// How many frequencies are solved at once.
    pub workers: usize,
    /// How many steps with an earlier factor take as long as a new factorisation.
    pub steps_per_factor: usize,
    pub thresholding: Thresholding,
    /// If the method is the hierarchical one.
    pub(crate) outline: Option<Outline>,
    /// If it is the reduced one, with the band.
    pub(crate) reduced: Option<(Limits, [f64; 2])>,
}

/// What a solver has done so far.
#[derive(Clone, Debug)]
pub struct Statistics {
    /// `Dense` in place of `Thresholded` where no threshold was found.
    pub method: Method,
    /// `Mixed` if any frequency was solved so.
    pub precision: Precision,
    /// The axes along which mirrors have split Z.
    pub mirrors: Vec<usize>,
    /// Whether the CPU has taken over from a GPU.
    pub has_left_gpu: bool,
    /// Of the iterative methods.
    pub most_iterations: Option<usize>,
    /// The entries that thresholding keeps, and the ΔS that it causes before any correction.
    pub threshold: Option<(Arc<SparsePattern>, f64)>,
    /// By phase. Frequencies that are solved at once all count.
    pub seconds: Vec<(&'static str, f64)>,
}

pub struct Solver {
    discretisation: Arc<Discretisation>,
    strategy: Strategy,
    /// It leaves to the strategy what it cannot solve. It goes before the workers, which give its memory back.
    reduced: Option<Driver>,
    workers: Vec<Box<dyn Worker>>,
    is_folded: bool,
    has_reduced: bool,
    /// For the CPU, while that may take over.
    spare: Option<Schedule>,
    has_left_gpu: bool,
    history: History,
    probes: Option<Probes>,
    keeps_solved: bool,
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
        let backends =
            timings.time(Phase::Setup, || device.backends(&discretisation, schedule.workers))?;
        let set_up = |own| Hierarchy::new(&backends[0], &discretisation, own).map(Arc::new);
        let hierarchy =
            timings.time(Phase::Setup, || schedule.outline.as_ref().map(set_up).transpose())?;
        let workers = backends.into_iter().map(|backend| -> Box<dyn Worker> {
            Box::new(WorkerOn::new(
                backend,
                discretisation.clone(),
                schedule.steps_per_factor,
                hierarchy.clone(),
            ))
        });
        let mut solver = Self {
            workers: workers.collect(),
            strategy: hierarchy.map_or(Strategy::Dense, |_| Strategy::Hierarchical),
            reduced: schedule
                .reduced
                .map(|(limits, band)| Driver::new(discretisation.clone(), limits, band)),
            is_folded: schedule.reduced.is_some_and(|own| own.0.is_folded),
            has_reduced: false,
            spare: None,
            has_left_gpu: false,
            discretisation,
            history: History::default(),
            probes: None,
            keeps_solved: false,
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

    /// If the device fails, now or later, the CPU goes on with the `spare` schedule.
    pub(crate) fn with_spare(
        discretisation: Arc<Discretisation>,
        device: &impl Device,
        schedule: &Schedule,
        spare: Option<Schedule>,
    ) -> Result<Self, Diagnostic> {
        match Self::new(discretisation.clone(), device, schedule) {
            Ok(solver) => Ok(Self { spare, ..solver }),
            Err(error) => Self::after(error, discretisation, spare),
        }
    }

    /// The CPU's solver, if `error` is a device's and there is a `spare`.
    fn after(
        error: Diagnostic,
        discretisation: Arc<Discretisation>,
        spare: Option<Schedule>,
    ) -> Result<Self, Diagnostic> {
        let is_of_device = matches!(error.code, Code::DeviceFailed | Code::GpuOutOfMemory);
        let Some(spare) = spare.filter(|_| is_of_device) else { return Err(error) };
        let mut solver = Self::new(discretisation, &Cpu, &spare)?;
        let cause = format!("the CPU took over from the GPU: {}", error.cause);
        let remedy =
            "the result is as good; to save the time, free the GPU's memory or use --device cpu";
        solver.pending_warnings.push(Diagnostic::new(Code::GpuFellBack, cause, remedy));
        Ok(Self { has_left_gpu: true, ..solver })
    }

    /// Does `work`, and again on the CPU if that is to take over.
    fn surviving<T>(
        &mut self,
        work: impl Fn(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        work(self).or_else(|error| {
            let solver = Self::after(error, self.discretisation.clone(), self.spare.clone())?;
            let failed = std::mem::replace(self, solver);
            self.timings.merge(&failed.timings);
            if failed.probes.is_some() || failed.keeps_solved {
                (self.probes, self.keeps_solved, self.at_ends) =
                    (failed.probes, failed.keeps_solved, failed.at_ends);
            }
            work(self)
        })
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
        let frequency = probes::centre(band).max(self.discretisation.model.band[0]);
        let voltages = self
            .surviving(|own| own.timings.time(Phase::Setup, || own.workers[0].probes(frequency)))?;
        self.probes = Some(Probes::new(voltages, band[1], references));
        // A calibration has solved the top frequency without them.
        self.at_ends[1] = None;
        Ok(())
    }

    /// Adds to later solutions what [`Self::slopes`] needs.
    pub fn keep_solved(&mut self) {
        (self.keeps_solved, self.at_ends) = (true, [None, None]);
    }

    /// By frequency and parameter, from what was solved for each frequency.
    pub fn slopes(
        &mut self,
        gradient: &Gradient,
        all: &[(f64, &Solved)],
    ) -> Result<Vec<Vec<Slope>>, Diagnostic> {
        let solved = Vec::from_iter(all.iter().map(|own| own.1));
        let mut slopes = self.timings.time(Phase::Gradient, || gradient.slopes(&solved))?;
        let lowest = self.discretisation.model.band[0];
        for (slopes, (frequency, _)) in slopes.iter_mut().zip(all).filter(|own| own.1.0 <= lowest) {
            slopes.iter_mut().for_each(|own| own.s = extrapolate_to_dc(&own.s, frequency / lowest));
        }
        Ok(slopes)
    }

    /// Tells, before any solve, the frequencies that will come first, and whether others will come between them.
    pub fn expect(&mut self, frequencies: &[f64], is_continuous: bool) {
        if let Some(reduced) = self.reduced.as_mut().filter(|_| !frequencies.is_empty()) {
            reduced.expect(frequencies, is_continuous);
        }
    }

    /// How many frequencies take little longer than one.
    pub fn concurrency(&self) -> usize {
        self.workers.len()
    }

    /// How many frequencies are best asked for at once.
    pub fn batch(&self) -> usize {
        self.workers.len().max(self.reduced.as_ref().map_or(0, |_| MOST_EXPECTED))
    }

    /// Frequencies are from zero to the model's top frequency.
    pub fn solve(&mut self, frequencies: &[f64]) -> Result<Vec<Solution>, Diagnostic> {
        let (mut solutions, model) = (Vec::new(), self.discretisation.model.clone());
        let lowest = model.band[0];
        for batch in frequencies.chunks(self.batch()) {
            let end =
                |frequency: f64| model.band.iter().position(|&end| end == frequency.max(lowest));
            let known: Vec<_> = batch.iter().map(|&own| self.at_ends[end(own)?].clone()).collect();
            let missing = batch.iter().zip(&known).filter(|own| own.1.is_none());
            let missing: Vec<_> = missing.map(|own| own.0.max(lowest)).collect();
            let mut found = self.surviving(|own| own.solve_batch(&missing))?.into_iter();
            for (known, &frequency) in known.into_iter().zip(batch) {
                let mut solution = known.or_else(|| found.next()).expect("one for each frequency");
                self.most_iterations = self.most_iterations.max(solution.iterations);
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

    fn solve_batch(&mut self, frequencies: &[f64]) -> Result<Vec<Solution>, Diagnostic> {
        let Self {
            strategy, history, probes, workers, discretisation, timings, keeps_solved, ..
        } = self;
        let task =
            |&frequency: &f64| Task { frequency, strategy, history, probes: probes.as_ref() };
        let tasks: Vec<_> = frequencies.iter().map(task).collect();
        let outcomes: Vec<_> = if let Some(reduced) = &mut self.reduced {
            let found = reduced.solve(workers, &tasks, false, timings)?;
            self.has_reduced |= found.iter().any(Option::is_some);
            // Only one worker has room for a matrix in double precision.
            let finish = |(found, task): (Option<_>, Task)| {
                let Some((
                    Sample { drives, tables, .. },
                    Outcome { schur_complement, relative_residual, x },
                )) = found
                else {
                    return workers[0].solve(task, *keeps_solved);
                };
                let own =
                    Solution::new(discretisation, &drives.modes, task.frequency, &schur_complement);
                let solved = keeps_solved.then(|| {
                    Arc::new(Solved {
                        frequency: task.frequency,
                        tables,
                        modes: drives.modes,
                        schur_complement,
                        x,
                    })
                });
                Ok(Found { solution: Solution { relative_residual, solved, ..own }, start: None })
            };
            found.into_iter().zip(tasks).map(finish).collect()
        } else {
            workers
                .par_iter_mut()
                .zip(tasks)
                .map(|(worker, task)| worker.solve(task, *keeps_solved))
                .collect()
        };
        let found = outcomes.into_iter().collect::<Result<Vec<_>, _>>()?;
        let kept = |(Found { solution, start }, &frequency): (Found, &f64)| {
            start.into_iter().for_each(|x| history.add(frequency, x));
            solution
        };
        Ok(found.into_iter().zip(frequencies).map(kept).collect())
    }

    /// The currents at one frequency of the model's band.
    pub fn response(&mut self, frequency: f64, loads: Loads) -> Result<Response, Diagnostic> {
        let mut response = self.surviving(|own| own.respond(frequency, loads))?;
        response
            .warnings
            .extend(self.pending_warnings.extract_if(.., |own| own.code == Code::GpuFellBack));
        Ok(response)
    }

    fn respond(&mut self, frequency: f64, loads: Loads) -> Result<Response, Diagnostic> {
        let (strategy, history) = (&self.strategy, &self.history);
        let task = Task { frequency, strategy, history, probes: None };
        if let Some(reduced) = &mut self.reduced
            && let Some((_, found)) =
                reduced.solve(&mut self.workers, &[task], true, &mut self.timings)?.remove(0)
        {
            return self.workers[0].response_to(frequency, found, loads);
        }
        self.workers[0].response(task, loads)
    }

    /// At each of some resonances. `groups` has the number of each of the stack's media.
    pub fn participations(
        &mut self,
        frequencies: &[f64],
        loads: Loads,
        groups: &[usize],
    ) -> Result<Vec<Participation>, Diagnostic> {
        let of_batch = |own: &mut Self, batch: &[f64]| -> Result<Vec<_>, _> {
            let Self { strategy, history, probes, workers, reduced, timings, .. } = own;
            let task =
                |&frequency: &f64| Task { frequency, strategy, history, probes: probes.as_ref() };
            let tasks: Vec<_> = batch.iter().map(task).collect();
            let found = reduced
                .as_mut()
                .map(|own| own.solve(workers, &tasks, false, timings))
                .transpose()?;
            let mut found = found.into_iter().flatten();
            tasks
                .iter()
                .map(|&task| workers[0].participation(task, found.next().flatten(), loads, groups))
                .collect()
        };
        let mut all = Vec::new();
        for batch in frequencies.chunks(self.batch()) {
            all.extend(self.surviving(|own| of_batch(own, batch))?);
        }
        Ok(all)
    }

    pub fn statistics(&self) -> Statistics {
        let mut timings = self.timings;
        self.workers.iter().for_each(|worker| timings.merge(worker.timings()));
        let (method, threshold) = match &self.strategy {
            Strategy::Dense => (Method::Dense, None),
            Strategy::Thresholded(t) => (Method::Thresholded, Some((t.pattern.clone(), t.error))),
            Strategy::Hierarchical => (Method::Hierarchical, None),
        };
        let most_iterations = (method != Method::Dense).then_some(self.most_iterations);
        let precision = if self.has_reduced { Precision::Mixed } else { Precision::Double };
        let mirrors =
            self.discretisation.model.mirrors.iter().filter(|_| self.has_reduced && self.is_folded);
        let mirrors = mirrors.map(|mirror| mirror.axis).collect();
        Statistics {
            method,
            precision,
            mirrors,
            has_left_gpu: self.has_left_gpu,
            most_iterations,
            threshold,
            seconds: timings.named(),
        }
    }
}
