//! One mesh on one device: solves the frequencies that the journal does not hold.

use super::device::Placement;
use super::gradient::Steps;
use super::journal::{Journal, MeshLevel, Pass, Record};
use super::observer::{Event, Observer};
use super::plan::Plan;
use crate::error::Error;
use crate::options::Sampling;
use crate::project::Project;
use planarem_mom::variation::BATCH;
use planarem_network::{self as network, Sample, Slope, Sweep, attach};
use planarem_solve::{Solution, Solver};
use std::time::{Duration, Instant};

/// Slopes wait to be taken together, for this long or until there are so many. A run that is killed loses those.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const MOST_WAITING: usize = 8 * BATCH;

pub struct Session<'a> {
    pub solver: Solver,
    project: &'a Project,
    pub pass: Pass,
    place: &'a Placement,
    answered: usize,
    steps: Option<&'a Steps<'a>>,
    /// The frequencies that are without their slopes, and since when.
    waiting: Vec<(f64, Solution)>,
    since: Instant,
    observer: Observer<'a>,
}

impl<'a> Session<'a> {
    pub fn new(
        plan: &Plan<'a>,
        place: &'a Placement,
        mesh: MeshLevel,
        observer: Observer<'a>,
    ) -> Result<Self, Error> {
        let (solver, project) = (place.solver(plan, observer)?, plan.project);
        let pass = Pass { mesh, is_second: place.has_fallen_back() };
        Ok(Self {
            solver,
            project,
            pass,
            place,
            answered: 0,
            steps: None,
            waiting: Vec::new(),
            since: Instant::now(),
            observer,
        })
    }

    /// Adds the slopes against the project's variations to all that is solved from now on.
    pub fn differentiate(&mut self, steps: &'a Steps<'a>) {
        self.steps = Some(steps);
        self.solver.keep_solved();
    }

    /// Of the layout alone.
    pub fn sweep(
        &mut self,
        plan: &Plan,
        strategy: network::Sampling,
        journal: &mut Journal,
    ) -> Result<Sweep, Error> {
        let (project, rows) = (self.project, &self.project.rows);
        if rows.are_searched(strategy) {
            self.observer.tell(Event::Preparing("setting up the search for resonances"))?;
            let started = self.solver.start_probing(project.band(), &project.bare_terminations());
            started.map_err(|error| project.failure(error))?;
        }
        let is_counted =
            plan.options.sampling == Some(Sampling::Every) && rows.open_range.is_none();
        self.observer.tell(Event::Stage { total: is_counted.then_some(rows.listed.len()) })?;
        let is_continuous = rows.are_searched(strategy) || plan.compares_with_finer();
        self.solver.expect(&rows.first_solved(strategy), is_continuous);
        let batch = self.solver.concurrency();
        let solve = |frequencies: &[f64]| self.samples(journal, frequencies);
        match plan.needs_close_fit() {
            false => network::sweep(rows, strategy, batch, solve),
            true => network::close_sweep(rows, strategy, batch, solve),
        }
    }

    /// Gives every record its slopes, and fits those beside the `bare` sweep, which gains any further samples. Later records get none.
    pub fn finish_slopes(
        &mut self,
        journal: &mut Journal,
        bare: &mut Sweep,
        rows: &[f64],
    ) -> Result<Vec<Slope>, Error> {
        self.add_slopes(journal, self.waiting.len())?;
        let (Sweep { curve, solved, .. }, batch) = (bare, self.solver.concurrency());
        let curve = curve.as_ref().filter(|_| self.steps.is_some());
        let mut solve = |frequencies: &[f64]| {
            self.samples(journal, frequencies)?;
            self.add_slopes(journal, self.waiting.len())?;
            solved.extend(Vec::from_iter(frequencies.iter().filter(|own| !solved.contains(own))));
            Ok(frequencies
                .iter()
                .filter_map(|&own| Some(journal.get(self.pass, own)?.slopes()))
                .collect())
        };
        let slopes = curve.map_or(Ok(Vec::new()), |own| own.slopes(rows, batch, &mut solve));
        self.steps = None;
        slopes
    }

    /// To the first so many records that wait for them.
    fn add_slopes(&mut self, journal: &mut Journal, count: usize) -> Result<(), Error> {
        let Some(gradient) = self.steps.map(Steps::gradient).transpose()?.filter(|_| count > 0)
        else {
            return Ok(());
        };
        let (all, terminations) =
            (Vec::from_iter(self.waiting.drain(..count)), self.project.bare_terminations());
        let solved = Vec::from_iter(all.iter().map(|(frequency, own)| {
            (*frequency, own.solved.as_deref().expect("the solver keeps it"))
        }));
        let slopes =
            self.solver.slopes(gradient, &solved).map_err(|error| self.project.failure(error))?;
        for ((frequency, solution), slopes) in all.iter().zip(slopes) {
            self.add(
                journal,
                Record::new(*frequency, solution, &terminations).with_slopes(
                    &solution.s,
                    &slopes,
                    &terminations,
                ),
            )?;
        }
        self.since = Instant::now();
        Ok(())
    }

    fn add(&self, journal: &mut Journal, record: Record) -> Result<(), Error> {
        match record.is_finite() {
            true => journal.add(self.pass, record),
            false => Err(Error::not_finite(record.frequency)),
        }
    }

    /// With the parts attached.
    pub fn loaded_samples(
        &mut self,
        journal: &mut Journal,
        frequencies: &[f64],
    ) -> Result<Vec<Sample>, Error> {
        let (bare, parts) = (self.samples(journal, frequencies)?, self.project.parts());
        let terminations = self.project.terminations();
        let loaded = |(sample, &frequency)| attach(sample, &parts, &terminations, frequency);
        Ok(if parts.is_empty() { bare } else { bare.iter().zip(frequencies).map(loaded).collect() })
    }

    /// Of the layout alone.
    pub fn samples(
        &mut self,
        journal: &mut Journal,
        frequencies: &[f64],
    ) -> Result<Vec<Sample>, Error> {
        let mut missing = frequencies.to_vec();
        missing.retain(|&frequency| {
            let lacks_slopes = |own: &Record| {
                self.steps.is_some()
                    && !own.has_slopes()
                    && self.waiting.iter().all(|own| own.0 != frequency)
            };
            journal.get(self.pass, frequency).is_none_or(lacks_slopes)
        });
        self.answered += frequencies.len() - missing.len();
        for batch in missing.chunks(self.solver.batch().max(1)) {
            self.observer.tell(Event::Solving { done: self.answered, frequency: batch[0] })?;
            let solutions =
                self.solver.solve(batch).map_err(|error| self.project.failure(error))?;
            for (&frequency, solution) in batch.iter().zip(solutions) {
                self.add(
                    journal,
                    Record::new(frequency, &solution, &self.project.bare_terminations()),
                )?;
                self.waiting.extend(self.steps.is_some().then_some((frequency, solution)));
            }
            if self.waiting.len() >= MOST_WAITING || self.since.elapsed() > LONGEST_WAIT {
                self.add_slopes(journal, self.waiting.len() / BATCH * BATCH)?;
            }
            self.answered += batch.len();
        }
        let records = frequencies.iter().filter_map(|&frequency| journal.get(self.pass, frequency));
        self.place.require_trust(records.flat_map(|record| &record.warnings))?;
        Ok(journal.samples(self.pass, frequencies))
    }
}
