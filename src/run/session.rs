//! One mesh on one device: solves the frequencies that the journal does not hold.

use super::device::Placement;
use super::journal::{Journal, MeshLevel, Pass, Record};
use super::observer::{Event, Observer};
use super::plan::Plan;
use crate::error::Error;
use crate::project::Project;
use planarem_network::{Sample, attach};
use planarem_solve::Solver;

pub struct Session<'a> {
    pub solver: Solver,
    project: &'a Project,
    pub pass: Pass,
    place: &'a Placement,
    answered: usize,
    wants_slopes: bool,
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
        Ok(Self { solver, project, pass, place, answered: 0, wants_slopes: false, observer })
    }

    /// Adds the slopes against the project's variations to all that is solved from now on.
    pub fn differentiate(&mut self) -> Result<(), Error> {
        if let Some(gradient) = super::gradient::prepare(self.project, &self.place.discretisation)?
        {
            self.solver.differentiate(gradient.into());
            self.wants_slopes = true;
        }
        Ok(())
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
            journal
                .get(self.pass, frequency)
                .is_none_or(|own| self.wants_slopes && !own.has_slopes())
        });
        self.answered += frequencies.len() - missing.len();
        for batch in missing.chunks(self.solver.batch().max(1)) {
            self.observer.tell(Event::Solving { done: self.answered, frequency: batch[0] })?;
            let solutions =
                self.solver.solve(batch).map_err(|error| self.project.failure(error))?;
            for (&frequency, solution) in batch.iter().zip(&solutions) {
                let record = Record::new(frequency, solution, &self.project.bare_terminations());
                if !record.is_finite() {
                    return Err(Error::not_finite(frequency));
                }
                journal.add(self.pass, record)?;
            }
            self.answered += batch.len();
        }
        let records = frequencies.iter().filter_map(|&frequency| journal.get(self.pass, frequency));
        self.place.require_trust(records.flat_map(|record| &record.warnings))?;
        Ok(journal.samples(self.pass, frequencies))
    }
}
