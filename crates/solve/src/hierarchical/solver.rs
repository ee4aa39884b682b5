//! Solves one frequency after another, with new factors only where the last ones no longer serve.

use super::factors::Factors;
use super::{HierarchicalMatrix, Hierarchy, guard, iteration};
use crate::backend::{Backend, PanelOf};
use crate::history::History;
use crate::system::{Currents, System};
use crate::timings::{Phase, Timings};
use planarem_codes::Code;
use planarem_mom::Diagnostic;
use std::sync::Arc;

/// Factors are tried up to this ratio from their own frequency, for as many steps as new ones cost.
const FACTOR_REACH: f64 = 2.0;
const MOST_STEPS_OF_REUSE: usize = 16;
/// New factors take about five.
const MOST_STEPS: usize = 400;

pub struct HierarchicalSolver<B: Backend> {
    pub hierarchy: Arc<Hierarchy<B>>,
    /// With their frequency.
    factors: Option<(f64, Factors<PanelOf<B>>)>,
}

impl<B: Backend> HierarchicalSolver<B> {
    pub fn new(hierarchy: Arc<Hierarchy<B>>) -> Self {
        Self { hierarchy, factors: None }
    }

    pub fn solve(
        &mut self,
        system: &System<B>,
        z: &HierarchicalMatrix<B>,
        history: &History,
        timings: &mut Timings,
    ) -> Result<Currents<B::Block>, Diagnostic> {
        let frequency = system.frequency;
        let earlier = &history.nearest(frequency, system.assembly.discretisation.model.unknowns());
        let iterate = |factors: &Factors<_>, most_steps, timings: &mut Timings| {
            let inverse = |rhs: &B::Block| factors.solve(z.far.device, &z.far.expansions.tree, rhs);
            timings
                .time(Phase::Solve, || iteration::solve(system, z, &inverse, earlier, most_steps))
        };
        // A low frequency takes several solves, which repay new factors.
        self.factors.take_if(|(own, _)| {
            system.is_low_frequency() || (*own / frequency).max(frequency / *own) > FACTOR_REACH
        });
        let reused = self.factors.as_ref().map(|own| iterate(&own.1, MOST_STEPS_OF_REUSE, timings));
        let mut currents = match reused {
            Some(Err(error)) if error.code != Code::SolverFailed => return Err(error),
            Some(Ok(currents)) => currents,
            _ => {
                let wasted = self.factors.take().map_or(0, |_| MOST_STEPS_OF_REUSE);
                let factors = timings.time(Phase::Preconditioner, || {
                    Factors::new(&z.hierarchy.pieces, &z.near, &z.far)
                })?;
                let currents = iterate(&factors, MOST_STEPS, timings)?;
                self.factors = (!system.is_low_frequency()).then_some((frequency, factors));
                Currents { iterations: wasted + currents.iterations, ..currents }
            }
        };
        let doubt = timings.time(Phase::Check, || guard::review(system, z, &currents))?;
        currents.warnings.extend(doubt);
        Ok(currents)
    }
}
