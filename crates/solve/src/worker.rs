//! Solves one frequency after another on one back end.

use crate::assembly::Assembly;
use crate::backend::Backend;
use crate::dense::DenseSolver;
use crate::hierarchical::{HierarchicalSolver, Hierarchy};
use crate::history::History;
use crate::post::{Loads, Response};
use crate::probes::{self, Probes};
use crate::system::{Currents, Kernels, System};
use crate::thresholded::{Thresholded, Thresholding};
use crate::timings::{Phase, Timings};
use planarem_codes::Code;
use planarem_linalg::{Block, Matrix};
use planarem_mom::ports::LineParameters;
use planarem_mom::{Diagnostic, Discretisation};
use std::sync::Arc;

/// A method, with what it has set up for all frequencies.
pub enum Strategy {
    Dense,
    Thresholded(Thresholded),
    Hierarchical(Box<Hierarchy>),
}

impl Strategy {
    fn hierarchy(&self) -> Option<&Hierarchy> {
        if let Self::Hierarchical(hierarchy) = self { Some(hierarchy) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Solution {
    /// Of every port of the circuit, referred to 50 Ω.
    pub s: Matrix,
    pub lines: Vec<LineParameters>,
    /// The probes' response, during a search for resonances.
    pub probes: Vec<Matrix>,
    /// S of the ports and of the probes, if those were solved.
    pub(crate) with_probes: Option<Matrix>,
    /// Against the whole Z, also where it was thresholded.
    pub relative_residual: f64,
    /// Of GMRES or BiCGstab.
    pub iterations: usize,
    pub warnings: Vec<Diagnostic>,
}

/// What every worker is given with a frequency.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub frequency: f64,
    pub strategy: &'a Strategy,
    pub history: &'a History,
    pub probes: Option<&'a Probes>,
}

/// Hides the type of the back end.
pub trait Worker: Send {
    /// Also gives X, if later frequencies may start from it.
    fn solve(&mut self, task: Task) -> Result<(Solution, Option<Matrix>), Diagnostic>;

    fn response(&mut self, task: Task, loads: Loads) -> Result<Response, Diagnostic>;

    /// Solves densely, and finds the threshold that keeps that solution unless the frequency is too
    /// low for one. If it finds none, the solution has a warning.
    fn calibrate(
        &mut self,
        task: Task,
        settings: Thresholding,
    ) -> Result<(Solution, Option<Thresholded>), Diagnostic>;

    /// The voltages of the mesh's probes, which favour the modes near `frequency`.
    fn probes(&self, frequency: f64) -> Result<Matrix, Diagnostic>;

    fn timings(&self) -> &Timings;
}

pub struct WorkerOn<B: Backend> {
    backend: B,
    discretisation: Arc<Discretisation>,
    dense: DenseSolver<B>,
    hierarchical: HierarchicalSolver,
    timings: Timings,
}

impl<B: Backend> WorkerOn<B> {
    pub fn new(backend: B, discretisation: Arc<Discretisation>, steps_per_factor: usize) -> Self {
        let dense = DenseSolver::new(steps_per_factor);
        Self {
            backend,
            discretisation,
            dense,
            hierarchical: <_>::default(),
            timings: Timings::default(),
        }
    }

    /// Solves the system, and lends it to `look` with its currents.
    fn with_currents<T>(
        &mut self,
        Task { frequency, strategy, history, probes }: Task,
        look: impl FnOnce(&System<B>, Currents<B::Block>, &mut DenseSolver<B>) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let Self { backend, discretisation, dense, hierarchical, timings } = self;
        let kernels = timings.time(Phase::Green, || Kernels::new(discretisation, frequency))?;
        let table = kernels.scaled_table.clone();
        let assembly =
            &timings.time(Phase::Fill, || Assembly::new(backend, discretisation, table))?;
        let probes = probes.and_then(|probes| probes.voltages(frequency));
        let system;
        let mut currents = if let Some(hierarchy) = strategy.hierarchy() {
            let z = timings.time(Phase::Fill, || hierarchy.matrix(assembly))?;
            system = timings.time(Phase::Ports, || System::new(&kernels, assembly, &z, probes))?;
            hierarchical.solve(&system, &z, history, timings)?
        } else {
            system =
                timings.time(Phase::Ports, || System::new(&kernels, assembly, assembly, probes))?;
            match strategy {
                Strategy::Thresholded(sparse) if !system.is_low_frequency() => {
                    dense.release();
                    sparse.solve(&system, timings).or_else(|error| {
                        let warning = fell_back(error)?;
                        let mut currents = dense.solve(&system, history, timings)?;
                        currents.warnings.push(warning);
                        Ok::<_, Diagnostic>(currents)
                    })?
                }
                _ => dense.solve(&system, history, timings)?,
            }
        };
        let doubts = system.port_waves(&currents.schur_complement).doubts;
        currents
            .warnings
            .splice(..0, discretisation.feed_warnings(&system.modes, &doubts, frequency));
        look(&system, currents, dense)
    }
}

/// The warning, if that is all that an error of the thresholded solver is.
fn fell_back(error: Diagnostic) -> Result<Diagnostic, Diagnostic> {
    if error.code == Code::SparseFellBack { Ok(error) } else { Err(error) }
}

fn solution<B: Backend>(system: &System<B>, currents: Currents<B::Block>) -> Solution {
    let Currents { schur_complement, relative_residual, iterations, warnings, .. } = currents;
    let waves = system.port_waves(&schur_complement);
    let with_probes = (system.probes() > 0).then(|| system.deembed(&schur_complement).scattering());
    let (s, lines, probes) = (waves.scattering(), waves.lines, Vec::new());
    Solution { s, lines, probes, with_probes, relative_residual, iterations, warnings }
}

impl<B: Backend> Worker for WorkerOn<B> {
    fn solve(&mut self, task: Task) -> Result<(Solution, Option<Matrix>), Diagnostic> {
        self.with_currents(task, |system, currents, dense| {
            let is_iterative = task.strategy.hierarchy().is_some() && !system.is_low_frequency();
            let x =
                (is_iterative || dense.will_reuse()).then(|| currents.x.download()).transpose()?;
            Ok((solution(system, currents), x))
        })
    }

    fn response(&mut self, task: Task, loads: Loads) -> Result<Response, Diagnostic> {
        self.with_currents(task, |system, currents, dense| {
            dense.release();
            Response::new(system, currents, task.strategy.hierarchy(), loads)
        })
    }

    fn calibrate(
        &mut self,
        task: Task,
        settings: Thresholding,
    ) -> Result<(Solution, Option<Thresholded>), Diagnostic> {
        self.with_currents(task, |system, currents, dense| {
            dense.release();
            let mut solution = solution(system, currents);
            if system.is_low_frequency() {
                return Ok((solution, None));
            }
            let found = Thresholded::calibrate(system, &solution.s, settings);
            solution.warnings.extend(found.as_ref().err().cloned().map(fell_back).transpose()?);
            Ok((solution, found.ok()))
        })
    }

    fn probes(&self, frequency: f64) -> Result<Matrix, Diagnostic> {
        let table = Kernels::new(&self.discretisation, frequency)?.scaled_table;
        let assembly = Assembly::new(&self.backend, &self.discretisation, table)?;
        Ok(probes::filtered_noise(&assembly)?)
    }

    fn timings(&self) -> &Timings {
        &self.timings
    }
}
