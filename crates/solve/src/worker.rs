//! Solves one frequency after another on one back end.

use crate::assembly::Assembly;
use crate::backend::{Backend, TermMatrices, TermsToFill};
use crate::dense::DenseSolver;
use crate::hierarchical::{HierarchicalSolver, Hierarchy};
use crate::history::History;
use crate::post::{Driven, Loads, Participation, Response, participation};
use crate::probes::{self, Probes};
use crate::reduced::{Band, Outcome, Sample};
use crate::separated;
use crate::system::{Currents, Drives, Kernels, System};
use crate::thresholded::{Thresholded, Thresholding};
use crate::timings::{Phase, Timings};
use planarem_codes::Code;
use planarem_green::PairTable;
use planarem_linalg::{Block, DeviceResult, Matrix};
use planarem_mom::integrals::{Current, Field, Reach};
use planarem_mom::ports::{LineParameters, Modes};
use planarem_mom::variation::Solved;
use planarem_mom::{Diagnostic, Discretisation};
use std::sync::Arc;

/// In single precision a feed's potential errs by some microvolts for each ampere, which would show in the
/// reactance of a layout that is smaller than this.
const LEAST_RADIANS_FOR_SINGLE: f64 = 0.05;

/// A method, with what it has set up for all frequencies.
pub enum Strategy {
    Dense,
    Thresholded(Thresholded),
    /// The workers hold its set-up, since that is on their device.
    Hierarchical,
}

#[derive(Clone)]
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
    /// What a gradient needs, if the solver keeps that.
    pub solved: Option<Arc<Solved>>,
}

pub struct Found {
    pub solution: Solution,
    /// X, if later frequencies may start from it.
    pub start: Option<Matrix>,
}

impl Solution {
    /// De-embeds, and warns of the feeds.
    pub(crate) fn new(
        discretisation: &Discretisation,
        modes: &[Modes],
        frequency: f64,
        schur_complement: &Matrix,
    ) -> Self {
        let ports = discretisation.model.columns();
        let deembed = |part: &Matrix| discretisation.deembed(modes, part, frequency);
        let waves = deembed(&schur_complement.submatrix(0, 0, ports, ports).to_owned());
        Self {
            s: waves.scattering(),
            warnings: discretisation.feed_warnings(modes, &waves.doubts, frequency),
            lines: waves.lines,
            probes: Vec::new(),
            with_probes: (schur_complement.ncols() > ports)
                .then(|| deembed(schur_complement).scattering()),
            relative_residual: 0.0,
            iterations: 0,
            solved: None,
        }
    }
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
pub trait Worker: Send + Sync {
    /// For a gradient it `keeps` what it has solved.
    fn solve(&mut self, task: Task, keeps: bool) -> Result<Found, Diagnostic>;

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

    /// Frees the dense solver's matrix.
    fn release(&mut self);

    fn terms(&self, potentials: [TermsToFill; 2]) -> DeviceResult<Vec<Box<dyn TermMatrices>>>;

    /// All that the reduced solver needs of a frequency, whose `tables` may be known.
    fn sample(
        &mut self,
        band: &Band,
        task: Task,
        tables: Option<&[PairTable]>,
    ) -> Result<Sample, Diagnostic>;

    /// Of `currents` on every cell of the mesh, by cell and column.
    fn exact_fields(&self, sample: &Sample, currents: &[Current]) -> DeviceResult<Vec<Field>>;

    /// From the currents that the reduced solver has found.
    fn response_to(
        &self,
        frequency: f64,
        found: Outcome,
        loads: Loads,
    ) -> Result<Response, Diagnostic>;

    /// At a resonance, which the reduced solver may have `found` already.
    fn participation(
        &mut self,
        task: Task,
        found: Option<(Sample, Outcome)>,
        loads: Loads,
        groups: &[usize],
    ) -> Result<Participation, Diagnostic>;

    fn timings(&self) -> &Timings;
}

pub struct WorkerOn<B: Backend> {
    backend: B,
    discretisation: Arc<Discretisation>,
    dense: DenseSolver<B>,
    hierarchical: Option<HierarchicalSolver<B>>,
    timings: Timings,
}

impl<B: Backend> WorkerOn<B> {
    pub fn new(
        backend: B,
        discretisation: Arc<Discretisation>,
        steps_per_factor: usize,
        hierarchy: Option<Arc<Hierarchy<B>>>,
    ) -> Self {
        let dense = DenseSolver::new(steps_per_factor);
        Self {
            backend,
            discretisation,
            dense,
            hierarchical: hierarchy.map(HierarchicalSolver::new),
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
        let currents = if kernels.potential_scale == 0.0 {
            dense.release();
            system =
                timings.time(Phase::Ports, || System::new(&kernels, assembly, assembly, probes))?;
            timings.time(Phase::Solve, || separated::solve(&system, &kernels.table))?
        } else if let Some(hierarchical) = hierarchical {
            let hierarchy = hierarchical.hierarchy.clone();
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
        look(&system, currents, dense)
    }
}

/// The warning, if that is all that an error of the thresholded solver is.
fn fell_back(error: Diagnostic) -> Result<Diagnostic, Diagnostic> {
    if error.code == Code::SparseFellBack { Ok(error) } else { Err(error) }
}

fn solution<B: Backend>(system: &System<B>, currents: Currents<B::Block>) -> Solution {
    let Currents { schur_complement, relative_residual, iterations, warnings, .. } = currents;
    let own = Solution::new(
        system.assembly.discretisation,
        &system.modes,
        system.frequency,
        &schur_complement,
    );
    Solution {
        relative_residual,
        iterations,
        warnings: [own.warnings.clone(), warnings].concat(),
        ..own
    }
}

impl<B: Backend> Worker for WorkerOn<B> {
    fn solve(&mut self, task: Task, keeps: bool) -> Result<Found, Diagnostic> {
        self.with_currents(task, |system, currents, dense| {
            let is_iterative =
                matches!(task.strategy, Strategy::Hierarchical) && !system.is_low_frequency();
            let start =
                (is_iterative || dense.will_reuse()).then(|| currents.x.download()).transpose()?;
            let solved = keeps.then(|| currents.x.download()).transpose()?.map(|x| Solved {
                frequency: task.frequency,
                tables: system.tables.to_vec(),
                modes: system.modes.clone(),
                schur_complement: currents.schur_complement.clone(),
                x,
            });
            Ok(Found {
                solution: Solution { solved: solved.map(Arc::new), ..solution(system, currents) },
                start,
            })
        })
    }

    fn response(&mut self, task: Task, loads: Loads) -> Result<Response, Diagnostic> {
        let hierarchy = self.hierarchical.as_ref().map(|own| own.hierarchy.clone());
        self.with_currents(task, |system, currents, dense| {
            dense.release();
            Response::new(system, currents, hierarchy.as_deref(), loads)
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

    fn release(&mut self) {
        self.dense.release();
    }

    fn terms(&self, potentials: [TermsToFill; 2]) -> DeviceResult<Vec<Box<dyn TermMatrices>>> {
        self.backend.terms(potentials)
    }

    fn sample(
        &mut self,
        band: &Band,
        Task { frequency, probes, .. }: Task,
        tables: Option<&[PairTable]>,
    ) -> Result<Sample, Diagnostic> {
        let Self { backend, discretisation, timings, .. } = self;
        let tabulate = || discretisation.tables(&discretisation.model.stack, frequency);
        let made = timings.time(Phase::Green, || tables.is_none().then(tabulate).transpose())?;
        let tables = made.unwrap_or_else(|| tables.unwrap_or_default().to_vec());
        let table = Arc::new(
            timings.time(Phase::Green, || discretisation.interpolated(&tables, frequency)),
        );
        let drives = timings.time(Phase::Ports, || {
            let model = &discretisation.model;
            let radians = model.densest_wavenumber(frequency) * model.bounds.longer_side();
            let has_feeds = !discretisation.feeds.is_empty();
            let reactions =
                has_feeds.then(|| backend.reactions(&table, Reach::Feeds)).transpose()?;
            Drives::new(
                discretisation,
                (frequency, &table),
                probes.and_then(|probes| probes.voltages(frequency)),
                |sources, observers| {
                    let reactions = reactions.as_ref().expect("a feed asks");
                    // Between two planes, the tails of a slot's waves are large and cancel.
                    let is_enclosed =
                        discretisation.feeds.iter().map(|own| &own.placement).any(|own| {
                            own.is_magnetic()
                                && own.regions.clone().any(|region| {
                                    discretisation.model.stack.region(region).stack.is_closed()
                                })
                        });
                    match radians > LEAST_RADIANS_FOR_SINGLE && !is_enclosed {
                        true => backend.single_fields(reactions, sources, observers),
                        false => backend.fields(reactions, sources, observers),
                    }
                },
                |sources| {
                    Ok(vec![Field::default(); discretisation.model.cells() * sources.functions()])
                },
            )
        })?;
        Ok(timings.time(Phase::Fill, || Sample::new(band, discretisation, tables, &table, drives)))
    }

    fn exact_fields(&self, sample: &Sample, currents: &[Current]) -> DeviceResult<Vec<Field>> {
        let table = self.discretisation.interpolated(&sample.tables, sample.z.frequency);
        Assembly::new(&self.backend, &self.discretisation, table.into())?.mesh_fields(currents)
    }

    fn response_to(
        &self,
        frequency: f64,
        found: Outcome,
        loads: Loads,
    ) -> Result<Response, Diagnostic> {
        let Outcome { schur_complement, x, relative_residual } = found;
        let kernels = Kernels::new(&self.discretisation, frequency)?;
        let assembly =
            &Assembly::new(&self.backend, &self.discretisation, kernels.scaled_table.clone())?;
        let system = System::new(&kernels, assembly, assembly, None)?;

        let currents = Currents {
            x: self.backend.upload(x)?,
            schur_complement,
            relative_residual,
            probe_residual: 0.0,
            correction_ohms: 0.0,
            iterations: 0,
            warnings: Vec::new(),
        };
        Response::new(&system, currents, None, loads)
    }

    fn participation(
        &mut self,
        task: Task,
        found: Option<(Sample, Outcome)>,
        loads: Loads,
        groups: &[usize],
    ) -> Result<Participation, Diagnostic> {
        let (modes, schur_complement, x) = match found {
            Some((sample, Outcome { schur_complement, x, .. })) => {
                (sample.drives.modes, schur_complement, x)
            }
            None => self.with_currents(task, |system, currents, _| {
                Ok((system.modes.clone(), currents.schur_complement, currents.x.download()?))
            })?,
        };
        let driven = Driven {
            frequency: task.frequency,
            modes: &modes,
            schur_complement: &schur_complement,
            x: &x,
        };
        let hierarchy = self.hierarchical.as_ref().map(|own| &*own.hierarchy);
        participation((&self.backend, &self.discretisation), hierarchy, &driven, loads, groups)
    }

    fn timings(&self) -> &Timings {
        &self.timings
    }
}
