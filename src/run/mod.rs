//! The run from a project to its results.

mod capacitance;
mod device;
mod estimate;
mod field_session;
mod gradient;
mod journal;
mod layouts;
mod memory;
mod observer;
mod participation;
mod plan;
mod review;
mod session;
mod threads;
mod tolerance;

pub use capacitance::{Capacitance, Electrostatics};
pub use device::before_starting_gpu;
pub(crate) use device::{MESH, too_large};
#[cfg(feature = "cli")]
pub(crate) use field_session::{FieldSession, require_fields_at, require_parts_at};
pub(crate) use gradient::along;
#[cfg(feature = "cli")]
pub(crate) use journal::HEADING as JOURNAL_HEADING;
pub(crate) use layouts::Layouts;
#[cfg(feature = "cli")]
pub(crate) use memory::free_host_memory;
pub(crate) use observer::{Event, Observer};
pub(crate) use plan::Plan;
pub(crate) use threads::with_options;

use crate::diagnostic::{Code, Diagnostic, Warnings};
use crate::error::Error;
use crate::options::{Device, Options, Precision, Sampling, Solver};
use crate::project::{Port, Project};
use crate::results::{Results, Slopes};
use crate::summary::{Participation, PortEntry, ResonanceEntry, Summary};
use crate::units::counted;
use device::{FINER_MESH, Placement};
use estimate::{Checks, beyond_the_mesh};
use journal::{Journal, MeshLevel};
use layouts::Layout;
use planarem_network::{self as network, Sample, Sweep};
use planarem_solve::Method;
use planarem_solve::{Cpu, backend::Device as _};
use session::Session;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::PoisonError;
use std::time::Instant;

impl Project {
    /// Meshes and solves the project. Reads and writes no file, and prints nothing.
    pub fn solve(&self, options: &Options) -> Result<Results, Error> {
        solve(self, options, Stores::default(), Observer::SILENT)
    }
}

/// Where a run finds earlier work, and keeps its own.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stores<'a> {
    pub journal: Option<&'a Path>,
    pub layouts: Option<&'a Layouts>,
}

pub(crate) fn solve(
    project: &Project,
    options: &Options,
    Stores { journal, layouts }: Stores,
    observer: Observer,
) -> Result<Results, Error> {
    let solves_with_parts = options.estimate_error
        || options.over(project.options).tolerance.is_some()
        || solves_chosen_rows(project, options);
    let layouts = layouts.filter(|_| !project.connections.parts.is_empty() && !solves_with_parts);
    let slot = layouts.map(|all| all.slot(project, options)).unwrap_or_default();
    // Outside the pool, whose threads take up other variants' work while they wait.
    let layout = &mut *slot.lock().unwrap_or_else(PoisonError::into_inner);
    with_options(options, || {
        let (started, warnings, seconds) = (Instant::now(), Warnings::default(), BTreeMap::new());
        Run {
            project,
            observer,
            warnings,
            seconds,
            started,
            phase_started: started,
            is_variant: options.variants > 1 && project.variations.is_empty(),
        }
        .finish(options, journal, layout)
    })
}

/// Whether every row is to be solved, and the parts have a say in which rows there are.
fn solves_chosen_rows(project: &Project, options: &Options) -> bool {
    options.over(project.options).sampling == Some(Sampling::Every)
        && project.rows.open_range.is_some()
        && !project.connections.parts.is_empty()
}

/// The sweep with the parts attached.
fn loaded(project: &Project, bare: &Sweep) -> Sweep {
    match &project.parts()[..] {
        [] => bare.clone(),
        parts => bare.with_parts(&project.rows, parts, &project.terminations()),
    }
}

/// The sweep of one mesh.
struct Solved {
    layout: Layout,
    /// With the parts attached.
    sweep: Sweep,
    /// What an error estimate needs of this mesh.
    for_estimate: Vec<Sample>,
    /// Of each of its resonances, if they are wanted.
    participations: Vec<Option<Participation>>,
}

/// What a run gathers on its way.
struct Run<'a> {
    project: &'a Project,
    observer: Observer<'a>,
    warnings: Warnings,
    seconds: BTreeMap<&'static str, f64>,
    started: Instant,
    phase_started: Instant,
    is_variant: bool,
}

impl Run<'_> {
    fn warn(&mut self, warnings: Vec<Diagnostic>) -> Result<(), Error> {
        for warning in warnings {
            self.observer.tell(Event::Warning(&warning))?;
            self.warnings.push(self.project.source.locate(warning));
        }
        Ok(())
    }

    fn end_phase(&mut self, name: &'static str) {
        let started = std::mem::replace(&mut self.phase_started, Instant::now());
        *self.seconds.entry(name).or_default() += started.elapsed().as_secs_f64();
    }

    fn finish(
        mut self,
        options: &Options,
        journal: Option<&Path>,
        kept: &mut Option<Layout>,
    ) -> Result<Results, Error> {
        // These may explain why meshing fails.
        self.warn(self.project.warnings.clone())?;
        self.observer.tell(Event::Preparing("meshing"))?;
        let plan = Plan::new(self.project, options)?;
        if plan.options.tolerance.is_none() {
            self.warn(plan.warnings())?;
        }
        let mut results = match kept {
            Some(layout) => {
                self.end_phase("mesh");
                (layout.summary.solves, layout.summary.resumed) = (0, layout.records.len());
                let sweep = loaded(self.project, &layout.sweep);
                self.end_phase("sweep");
                self.results(layout, &sweep, &[])?
            }
            None => self.solve(&plan, journal, kept)?,
        };
        self.seconds.insert("total", self.started.elapsed().as_secs_f64());
        results.summary.seconds = self.seconds;
        if let Some(estimate) = &mut results.summary.error_estimate {
            estimate.not_covered = estimate::not_covered(self.warnings.diagnostics());
            let mut kinds = results.summary.simplified.iter().map(|own| own.what);
            estimate.not_covered.extend(kinds.find(|&what| what == plan::STACKED));
            network::sort_distinct(&mut estimate.frequencies);
        }
        results.summary.warnings = self.warnings;
        Ok(results)
    }

    fn solve(
        &mut self,
        plan: &Plan,
        journal: Option<&Path>,
        kept: &mut Option<Layout>,
    ) -> Result<Results, Error> {
        device::require_room(plan, MESH)?;
        let finer = plan
            .compares_with_finer()
            .then(|| plan.refined(plan.accuracy().finer()))
            .transpose()?;
        finer.iter().try_for_each(|finer| device::require_room(finer, FINER_MESH))?;
        let mut journal = Journal::open(journal, self.project, &plan.options)?;
        self.end_phase("mesh");

        let solved = self.solve_mesh(plan, MeshLevel::Main, &mut journal)?;
        if let Some(tolerance) = plan.options.tolerance {
            return self.refine(plan, &solved, &mut journal, tolerance);
        }
        let mut results = self.results(&solved.layout, &solved.sweep, &solved.participations)?;
        if let Some(finer) = finer {
            self.estimate(&finer, &mut journal, &solved, &mut results.summary)?;
        }
        *kept = Some(solved.layout);
        Ok(results)
    }

    fn solve_mesh(
        &mut self,
        plan: &Plan,
        level: MeshLevel,
        journal: &mut Journal,
    ) -> Result<Solved, Error> {
        let place =
            Placement::new(plan, MESH, plan.request(plan.expected_solves()), self.observer)?;
        place.run(plan, self.observer, |place| self.sweep(plan, place, level, journal))
    }

    /// `sweep` is the layout's, with the parts attached.
    fn results(
        &mut self,
        layout: &Layout,
        sweep: &Sweep,
        participations: &[Option<Participation>],
    ) -> Result<Results, Error> {
        let entry = |(index, pole)| ResonanceEntry {
            participation: participations.get(index).cloned().flatten(),
            ..ResonanceEntry::of(pole)
        };
        let (matrices, references) = review::referred(self.project, sweep)?;
        self.warn(review::solver_warnings(self.project, layout.records.iter().collect()))?;
        self.warn(review::sweep_warnings(&layout.sweep, sweep))?;
        let (slopes, doubts) = gradient::at_rows(self.project, layout, &sweep.frequencies);
        self.warn(doubts)?;
        // A variant of a parameter sweep may take less time than this would.
        let frequency_slopes = (!self.is_variant)
            .then(|| gradient::against_frequency(self.project, &layout.sweep, &sweep.frequencies))
            .flatten();
        let gradient = self
            .project
            .variations
            .iter()
            .zip(slopes)
            .map(|(own, slopes)| Slopes {
                parameter: own.name.clone(),
                deviation: own.deviation,
                slopes,
            })
            .collect();
        let summary = Summary {
            threads: rayon::current_num_threads(),
            resonances: sweep.resonances.iter().enumerate().map(entry).collect(),
            frequencies_hz: sweep.frequencies.clone(),
            waves: if review::has_power_waves(self.project) { "power" } else { "travelling" },
            ports: port_entries(self.project, sweep),
            ..layout.summary.clone()
        };
        Ok(Results { matrices, references, summary, gradient, frequency_slopes })
    }

    fn sweep(
        &mut self,
        plan: &Plan,
        place: &Placement,
        level: MeshLevel,
        journal: &mut Journal,
    ) -> Result<Solved, Error> {
        let (project, observer) = (self.project, self.observer);
        let (unknowns, device_name, device_reason) =
            (plan.model().unknowns(), place.selection.device_name(), place.device_reason());
        observer.say(format!("{unknowns} unknowns on {device_name} ({device_reason})"))?;
        if let (Method::Hierarchical, Some(why)) =
            (place.selection.schedule.method, place.solver_reason())
        {
            observer.say(format!("using the fast solver: {why}"))?;
        }
        if level == MeshLevel::Main && journal.count() > 0 {
            let finished = counted(journal.count(), "finished frequency");
            observer.say(format!("resuming with {finished} from the journal"))?;
        }
        let sampling = plan.options.sampling.unwrap_or_default();

        self.end_phase("prepare");

        let steps = gradient::Steps::new(project, &place.discretisation);
        let solves_rows_later = solves_chosen_rows(project, &plan.options);
        let strategy = match sampling {
            Sampling::Every if !solves_rows_later => network::Sampling::Every,
            _ => network::Sampling::Adaptive,
        };
        let (mut session, mut bare) = rayon::in_place_scope(|scope| {
            // Beside a GPU, most threads have little else to do.
            steps.iter().for_each(|own| scope.spawn(|_| own.take_ahead()));
            let mut session = Session::new(plan, place, level, observer)?;
            steps.iter().for_each(|own| session.differentiate(own));
            session.sweep(plan, strategy, journal).map(|bare| (session, bare))
        })?;
        let mut sweep = loaded(project, &bare);
        if solves_rows_later {
            sweep.samples = session.loaded_samples(journal, &sweep.frequencies)?;
            bare.solved.extend(sweep.frequencies.iter().filter(|f| !sweep.solved.contains(f)));
        }
        let slopes = session.finish_slopes(journal, &mut bare, &sweep.frequencies)?;
        let mut for_estimate = Vec::new();
        let statistics = session.solver.statistics();
        self.end_phase("sweep");
        let mut participations = Vec::new();
        if !plan.options.is_brief && !sweep.resonances.is_empty() {
            participations =
                participation::at_each(project, &mut session.solver, &sweep.resonances)?;
            self.end_phase("participation");
        }
        if plan.compares_with_finer() {
            observer.tell(Event::Stage { total: None })?;
            for_estimate =
                session.loaded_samples(journal, &Checks::choose(&sweep).on_main_mesh(&sweep))?;
        }
        let solved = bare.solved.iter().filter_map(|&f| journal.get(session.pass, f));
        let records: Vec<_> = solved.cloned().collect();
        let resumed =
            records.iter().filter(|own| journal.has_resumed(session.pass, own.frequency)).count();
        for (phase, seconds) in statistics.seconds {
            *self.seconds.entry(phase).or_default() += seconds;
        }

        let solver_reason = place.solver_reason().unwrap_or_else(|| {
            match plan.options.solver.unwrap_or_default() {
                Solver::Auto => "the problem is small",
                Solver::Sparse if statistics.method == Method::Dense => {
                    "the sparse solver found no threshold"
                }
                _ => "it was asked for",
            }
            .into()
        });
        let (device, device_name, device_reason) = match statistics.has_left_gpu {
            true => (Device::Cpu, Cpu.name(), format!("it took over from {device_name}")),
            false => (place.device(), device_name, device_reason),
        };
        let summary = Summary {
            version: env!("CARGO_PKG_VERSION"),
            unknowns,
            solves: records.len() - resumed,
            resumed,
            accuracy: plan.options.accuracy.unwrap_or_default().into(),
            sampling: sampling.into(),
            device: device.into(),
            device_name,
            device_reason,
            solver: device::name(statistics.method),
            solver_reason,
            precision: match statistics.precision {
                planarem_solve::Precision::Double => Precision::Double.into(),
                planarem_solve::Precision::Mixed => Precision::Mixed.into(),
            },
            symmetry: statistics.mirrors.iter().map(|&axis| ["x", "y"][axis]).collect(),
            simplified: plan.simplified(),
            zero_share: statistics.threshold.map(|(pattern, _)| pattern.zeros()),
            most_iterations: statistics.most_iterations,
            largest_residual: records.iter().map(|record| record.residual).fold(0.0, f64::max),
            ..Summary::default()
        };
        Ok(Solved {
            layout: Layout { sweep: bare, records, slopes, summary },
            sweep,
            for_estimate,
            participations,
        })
    }

    /// Solves a finer mesh at a few frequencies, with the parts attached.
    fn check(
        &mut self,
        finer: &Plan,
        level: MeshLevel,
        journal: &mut Journal,
        frequencies: &[f64],
    ) -> Result<Vec<Sample>, Error> {
        let observer = self.observer;
        let place = Placement::new(finer, FINER_MESH, finer.request(frequencies.len()), observer)?;
        let (samples, doubts) = place.run(finer, observer, |place| {
            let mut session = Session::new(finer, place, level, observer)?;
            session.solver.expect(frequencies, false);
            observer.tell(Event::Stage { total: Some(frequencies.len()) })?;
            let samples = session.loaded_samples(journal, frequencies)?;
            let solved = frequencies.iter().filter_map(|&f| journal.get(session.pass, f));
            Ok((samples, review::solver_warnings(finer.project, solved.collect())))
        })?;
        let doubts = doubts.into_iter().filter(|doubt| doubt.code == Code::FastInexact);
        let on_finer =
            |d: Diagnostic| Diagnostic { cause: format!("on {FINER_MESH}, {}", d.cause), ..d };
        self.warn(doubts.map(on_finer).collect())?;
        Ok(samples)
    }

    fn estimate(
        &mut self,
        finer: &Plan,
        journal: &mut Journal,
        Solved { layout, sweep, for_estimate: main, .. }: &Solved,
        summary: &mut Summary,
    ) -> Result<(), Error> {
        let (checks, observer) = (Checks::choose(sweep), self.observer);
        let (count, unknowns) = (checks.frequencies.len(), finer.model().unknowns());
        let at = counted(count, "frequency");
        observer.say(format!("estimating the error with {unknowns} unknowns at {at}"))?;
        let samples = self.check(finer, MeshLevel::Finer, journal, &checks.frequencies)?;

        let (mut estimate, shifts) = checks.compare(finer, sweep, main, &samples);
        estimate.delta_s = (estimate.delta_s + beyond_the_mesh(finer, layout, sweep)).min(2.0);
        summary.error_estimate = Some(estimate);
        for (entry, shift) in summary.resonances.iter_mut().zip(shifts) {
            entry.resonance.estimated_error = shift;
        }
        self.end_phase("error_estimate");
        Ok(())
    }
}

fn port_entries(project: &Project, sweep: &Sweep) -> Vec<PortEntry> {
    let entry = |(index, port): (usize, &Port)| {
        let rows = sweep.samples.iter().map(|sample| review::line(sample, index));
        let (z0_ohm, effective_permittivity) =
            rows.map(|[z0, er]| ([z0.re, z0.im], [er.re, er.im])).unzip();
        let is_line = matches!(project.connections.places[index], planarem_mom::Port::Line(_));
        PortEntry {
            name: port.name.clone(),
            z0_ohm: is_line.then_some(z0_ohm),
            effective_permittivity: is_line.then_some(effective_permittivity),
        }
    };
    project.ports().iter().enumerate().map(entry).collect()
}
