//! Finds a mesh that meets an aim, by comparing meshes at a few frequencies.
//!
//! A trial of each aspect alone tells where the error is. After that they are refined together, since
//! the change of one alone is soon lost in what the mesher's rounding does to the others.

use super::checks::{Checks, Reading};
use super::difference::Difference;
use super::ladder::{End, Ladder, climb, next_step};
use super::{level, name};
use crate::diagnostic::Code;
use crate::error::Error;
use crate::run::device::{self, FINER_MESH};
use crate::run::journal::Journal;
use crate::run::plan::Plan;
use crate::run::{Run, Solved};
use planarem_mom::{Accuracy, Aspect};

/// No aspect goes further than this many rungs. No mesh has over this many times the first one's unknowns,
/// unless it is small enough for a laptop to solve in minutes.
const MOST_RUNGS: i32 = 6;
const MOST_GROWTH: usize = 12;
const ALWAYS_ALLOWED: usize = 40_000;
/// An aspect has no error left if this many rungs give the same mesh.
const SETTLING_RUNGS: usize = 3;
/// The search ends if the error is no less than this many steps earlier.
const PATIENCE: usize = 3;

pub struct Search<'a> {
    first: &'a Plan<'a>,
    pub checks: Checks<'a>,
    /// Of the aspects whose finer rungs give another mesh.
    pub ladders: Vec<Ladder>,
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
            ladders: Vec::new(),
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
        self.ladders.iter().map(|own| own.error.size).sum()
    }

    pub fn run(&mut self, run: &mut Run, journal: &mut Journal, aim: f64) -> Result<(), Error> {
        for aspect in Aspect::ALL {
            let ladder = match self.finer(self.first, aspect) {
                Ok(None) => continue,
                Ok(Some(finer)) => {
                    let growth =
                        finer.model().unknowns() as f64 / self.first.model().unknowns() as f64;
                    Ladder::new(aspect, self.change(&finer, &[aspect], run, journal)?, growth)
                }
                Err(end) => Ladder::untried(aspect, self.checks.resonances.len(), end),
            };
            self.ladders.push(ladder);
        }
        let mut errors = vec![self.error()];
        while let wanted @ [_, ..] = &next_step(&self.ladders, aim)[..] {
            let (Some(finer), step) = self.step(wanted) else { continue };
            let aspects: Vec<_> = step.iter().map(|&own| self.ladders[own].aspect).collect();
            let change = match self.change(&finer, &aspects, run, journal) {
                // The first mesh was solved at these frequencies, so this one is too large for the lowest.
                Err(error) if error.code == Code::FrequencyOutOfRange => {
                    step.iter().for_each(|&own| self.ladders[own].end = Some(End::TooLarge));
                    continue;
                }
                change => change?,
            };
            climb(&mut self.ladders, &step, &change);
            self.refined = Some(finer);
            errors.push(self.error());
            if errors.iter().rev().nth(PATIENCE).is_some_and(|&earlier| earlier <= self.error()) {
                step.iter().for_each(|&own| self.ladders[own].end = Some(End::Erratic));
            }
        }
        Ok(())
    }

    /// The next rung of an aspect that gives another mesh, if there is any.
    fn finer(&self, plan: &Plan, aspect: Aspect) -> Result<Option<Plan<'a>>, End> {
        let rungs =
            plan.accuracy().rung(aspect) + 1..=self.first.accuracy().rung(aspect) + MOST_RUNGS;
        let is_settled = rungs.clone().count() >= SETTLING_RUNGS;
        let most = ALWAYS_ALLOWED.max(MOST_GROWTH * self.first.model().unknowns());
        for rung in rungs {
            let finer =
                self.first.refined(plan.accuracy().with(aspect, rung)).or(Err(End::TooLarge))?;
            if finer.model().unknowns() > most || device::require_room(&finer, FINER_MESH).is_err()
            {
                return Err(End::TooLarge);
            } else if !finer.model().is_like(plan.model()) {
                return Ok(Some(finer));
            }
        }
        is_settled.then_some(None).ok_or(End::Highest)
    }

    /// The mesh after a rung of each ladder that has one, and those ladders.
    fn step(&mut self, wanted: &[usize]) -> (Option<Plan<'a>>, Vec<usize>) {
        let (mut plan, mut step) = (None, Vec::new());
        for &own in wanted {
            match self.finer(plan.as_ref().unwrap_or(self.plan()), self.ladders[own].aspect) {
                Ok(None) => self.ladders[own].error.parts_mut().for_each(|part| *part = 0.0),
                Ok(finer) => {
                    plan = finer;
                    step.push(own);
                }
                Err(end) => self.ladders[own].end = Some(end),
            }
        }
        (plan, step)
    }

    /// From the mesh so far to one that is `finer` in some aspects.
    fn change(
        &mut self,
        finer: &Plan,
        aspects: &[Aspect],
        run: &mut Run,
        journal: &mut Journal,
    ) -> Result<Difference, Error> {
        let (unknowns, names) =
            (finer.model().unknowns(), Vec::from_iter(aspects.iter().copied().map(name)));
        run.observer.say(format!("with {unknowns} unknowns, refining {}", names.join("; ")))?;

        let coarser = self.known(self.plan()).expect("a step reads its mesh");
        let finer = self.read(finer, run, journal)?;
        self.most_unknowns = self.most_unknowns.max(unknowns);
        Ok(Difference::new(&self.checks, &self.readings[coarser].1, &self.readings[finer].1))
    }

    fn known(&self, plan: &Plan) -> Option<usize> {
        self.readings.iter().position(|own| own.0 == plan.accuracy())
    }

    /// The number of a mesh's reading.
    fn read(&mut self, plan: &Plan, run: &mut Run, journal: &mut Journal) -> Result<usize, Error> {
        if let Some(known) = self.known(plan) {
            return Ok(known);
        }
        let reading = if self.checks.needs_sweeps {
            let solved = run.solve_mesh(plan, level(plan), journal)?;
            let reading = self.checks.of_sweep(&solved);
            self.sweeps.push((plan.accuracy(), solved));
            reading
        } else {
            self.checks.of_samples(&run.check(
                plan,
                level(plan),
                journal,
                &self.checks.frequencies,
            )?)
        };
        self.readings.push((plan.accuracy(), reading));
        Ok(self.readings.len() - 1)
    }
}
