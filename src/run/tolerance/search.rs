//! Finds a mesh that meets an aim, by refining one aspect at a time and comparing a few frequencies.

use super::checks::{Checks, Reading};
use super::difference::Difference;
use super::ladder::{End, Ladder};
use super::{level, name};
use crate::error::Error;
use crate::run::device::{self, FINER_MESH, Placement};
use crate::run::journal::Journal;
use crate::run::observer::Event;
use crate::run::plan::Plan;
use crate::run::session::Session;
use crate::run::{Run, Solved};
use planarem_mom::{Accuracy, Aspect};

/// No aspect goes further than this many rungs. No mesh has over this many times the first one's unknowns,
/// unless it is small enough for a laptop to solve in minutes.
const MOST_RUNGS: i32 = 6;
const MOST_GROWTH: usize = 12;
const ALWAYS_ALLOWED: usize = 40_000;
/// An aspect with less than this share of the error is left as it is.
const WORTH_A_STEP: f64 = 0.1;

pub struct Search<'a> {
    first: &'a Plan<'a>,
    pub checks: Checks<'a>,
    pub ladders: [Ladder; 4],
    /// The mesh so far, unless that is the first.
    pub refined: Option<Plan<'a>>,
    readings: Vec<(Accuracy, Reading)>,
    /// The sweeps that readings have needed, since one may be the result.
    pub sweeps: Vec<(Accuracy, Solved)>,
    pub most_unknowns: usize,
}

impl<'a> Search<'a> {
    pub fn new(first: &'a Plan<'a>, checks: Checks<'a>) -> Self {
        Self {
            first,
            ladders: Aspect::ALL.map(Ladder::new),
            refined: None,
            readings: vec![(first.accuracy(), checks.of_first_mesh())],
            checks,
            sweeps: Vec::new(),
            most_unknowns: first.model().unknowns(),
        }
    }

    pub fn plan(&self) -> &Plan<'a> {
        self.refined.as_ref().unwrap_or(self.first)
    }

    pub fn error(&self) -> f64 {
        self.ladders.iter().map(Ladder::error).sum()
    }

    /// The number of the ladder with the largest `score`.
    fn best(&self, score: impl Fn(&Ladder) -> Option<f64>) -> Option<usize> {
        let scored = self.ladders.iter().enumerate().filter_map(|(i, own)| Some((i, score(own)?)));
        scored.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }

    pub fn run(&mut self, run: &mut Run, journal: &mut Journal, aim: f64) -> Result<(), Error> {
        while let Some(untried) =
            self.best(|own| (own.changes.is_empty() && own.end.is_none()).then_some(0.0))
        {
            self.try_step(untried, run, journal)?;
        }
        while self.error() > aim {
            let least = WORTH_A_STEP * self.error().min(2.0);
            // An aspect that is far too coarse would disturb the others' changes.
            let is_due = |own: &Ladder| own.pending.is_some() && own.error() > aim / 2.0;
            let due = self.best(|own| own.worth().filter(|_| is_due(own)));
            match due.or_else(|| self.best(|own| own.worth().filter(|_| own.error() > least))) {
                Some(best) if self.ladders[best].pending.is_some() => self.take_step(best),
                Some(best) => self.try_step(best, run, journal)?,
                None => break,
            }
        }
        Ok(())
    }

    /// `None` if it is too large.
    fn mesh(&self, aspect: Aspect, rung: i32) -> Option<Plan<'a>> {
        let plan = self.first.refined(self.plan().accuracy().with(aspect, rung)).ok()?;
        let most = ALWAYS_ALLOWED.max(MOST_GROWTH * self.first.model().unknowns());
        (plan.model().unknowns() <= most && device::require_room(&plan, FINER_MESH).is_ok())
            .then_some(plan)
    }

    fn take_step(&mut self, ladder: usize) {
        let Ladder { aspect, pending, .. } = self.ladders[ladder];
        match pending.and_then(|rung| self.mesh(aspect, rung)) {
            Some(plan) => (self.refined, self.ladders[ladder].pending) = (Some(plan), None),
            None => self.ladders[ladder].end = Some(End::TooLarge),
        }
    }

    /// Compares the next rung that gives another mesh, or finds the ladder's end.
    fn try_step(
        &mut self,
        ladder: usize,
        run: &mut Run,
        journal: &mut Journal,
    ) -> Result<(), Error> {
        let (aspect, own) = (self.ladders[ladder].aspect, self.plan());
        let rungs =
            own.accuracy().rung(aspect) + 1..=self.first.accuracy().rung(aspect) + MOST_RUNGS;
        let mut end = if rungs.is_empty() { End::Highest } else { End::Settled };
        let is_new = |plan: &Option<Plan>| {
            !plan.as_ref().is_some_and(|plan| plan.model().is_like(own.model()))
        };
        let found =
            rungs.map(|rung| self.mesh(aspect, rung)).find(is_new).inspect(|_| end = End::TooLarge);
        let Some(Some(finer)) = found else {
            self.ladders[ladder].end = Some(end);
            return Ok(());
        };
        let (unknowns, growth) = (
            finer.model().unknowns(),
            finer.model().unknowns() as f64 / own.model().unknowns() as f64,
        );
        run.observer.say(format!("refining {}, with {unknowns} unknowns", name(aspect)))?;
        let kept = self.refined.take();
        let coarser = self.read(kept.as_ref().unwrap_or(self.first), run, journal)?;
        let reading = self.read(&finer, run, journal)?;
        let change =
            Difference::new(&self.checks, &self.readings[coarser].1, &self.readings[reading].1);
        self.ladders[ladder].add(change, finer.accuracy().rung(aspect), growth);
        (self.refined, self.most_unknowns) = (kept, self.most_unknowns.max(unknowns));
        Ok(())
    }

    /// The number of a mesh's reading.
    fn read(&mut self, plan: &Plan, run: &mut Run, journal: &mut Journal) -> Result<usize, Error> {
        if let Some(known) = self.readings.iter().position(|own| own.0 == plan.accuracy()) {
            return Ok(known);
        }
        let reading = if self.checks.needs_sweeps {
            let solved = run.solve_mesh(plan, level(plan), journal)?;
            let reading = self.checks.of_sweep(&solved);
            self.sweeps.push((plan.accuracy(), solved));
            reading
        } else {
            let (frequencies, observer) = (&self.checks.frequencies, run.observer);
            let place =
                Placement::new(plan, FINER_MESH, plan.request(frequencies.len()), observer)?;
            self.checks.of_samples(&place.run(plan, observer, |place| {
                let mut session = Session::new(plan, place, level(plan), observer)?;
                observer.tell(Event::Stage { total: Some(frequencies.len()) })?;
                session.loaded_samples(journal, frequencies)
            })?)
        };
        self.readings.push((plan.accuracy(), reading));
        Ok(self.readings.len() - 1)
    }
}
