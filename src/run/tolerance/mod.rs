//! Refines the aspects of the mesh that matter, until the estimated error meets a tolerance.

mod checks;
mod difference;
mod ladder;
mod search;
mod small_parts;

use super::estimate::beyond_the_mesh;
use super::journal::{Journal, MeshLevel};
use super::layouts::Layout;
use super::plan::Plan;
use super::{Run, Solved};
use crate::diagnostic::{Code, Diagnostic};
use crate::error::Error;
use crate::results::Results;
use crate::summary::{ErrorEstimate, Resonance, ResonanceEntry};
use crate::units::{figures, hertz};
use checks::Checks;
use ladder::{End, Ladder};
use planarem_mom::Aspect;
use search::Search;

fn name(aspect: Aspect) -> &'static str {
    match aspect {
        Aspect::Waves => "the length of cells",
        Aspect::Edges => "the rows along edges",
        Aspect::Bodies => "thick metal, vias and terminals",
        Aspect::Surroundings => "far ground and clutter",
    }
}

fn level(plan: &Plan) -> MeshLevel {
    MeshLevel::Refined(plan.accuracy().0)
}

impl Run<'_> {
    /// `solved` is the `first` mesh's sweep.
    pub(super) fn refine(
        &mut self,
        first: &Plan,
        solved: &Solved,
        journal: &mut Journal,
        tolerance: f64,
    ) -> Result<Results, Error> {
        let mut search = Search::new(first, Checks::new(first, solved, tolerance));
        let aim = (tolerance - beyond_the_mesh(first, &solved.layout, &solved.sweep))
            .max(tolerance / 2.0);
        search.run(self, journal, aim)?;
        self.end_phase("error_estimate");

        let (mut sweeps, plan) = (std::mem::take(&mut search.sweeps), search.plan());
        sweeps.retain(|own| own.0 == plan.accuracy());
        let last = match sweeps.pop() {
            None if search.refined.is_some() => {
                Some(self.solve_mesh(plan, level(plan), journal)?)
            }
            known => known.map(|own| own.1),
        };
        let Solved { layout, sweep, participations, .. } = last.as_ref().unwrap_or(solved);
        self.warn(plan.warnings())?;
        let mut results = self.results(layout, sweep, participations)?;
        add_errors(&search, &mut results.summary.resonances);

        let worst = search.ladders.iter().max_by(|a, b| a.error.size.total_cmp(&b.error.size));
        let other = beyond_the_mesh(plan, layout, sweep);
        let estimate = ErrorEstimate {
            delta_s: (search.error() + other).min(2.0),
            worst_frequency: (worst.filter(|own| own.error.size.is_finite()))
                .map_or(self.project.band()[1], |own| own.error.frequency),
            finer_unknowns: search.most_unknowns.max(plan.model().unknowns()),
            frequencies: search.checks.frequencies.clone(),
            not_covered: Vec::new(),
        };
        if estimate.delta_s > tolerance {
            let worst = worst.filter(|_| search.error() > other);
            self.warn(vec![not_met(tolerance, &estimate, worst, layout)])?;
        }
        results.summary.error_estimate = Some(estimate);
        results.summary.refined = search.refined.as_ref().map(Plan::accuracy);
        Ok(results)
    }
}

/// Gives each resonance the error of the nearest one that was held to the tolerance.
fn add_errors(search: &Search, entries: &mut [ResonanceEntry]) {
    for (index, held) in search.checks.resonances.iter().enumerate() {
        let error: f64 = search.ladders.iter().map(|own| own.error.moves[index]).sum();
        let distance = |own: &Resonance| (own.frequency - held.frequency).abs();
        let resonances = entries.iter_mut().map(|own| &mut own.resonance);
        if let Some(same) = resonances.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            same.estimated_error = error.is_finite().then_some(error * same.frequency);
        }
    }
}

/// `worst` is the ladder with the most error, if the mesh has most of it.
fn not_met(
    tolerance: f64,
    estimate: &ErrorEstimate,
    worst: Option<&Ladder>,
    layout: &Layout,
) -> Diagnostic {
    let mut warnings = layout.records.iter().flat_map(|record| &record.warnings);
    let (source, remedy) = match worst {
        Some(ladder) => {
            let limit = match ladder.end {
                Some(End::Erratic) => "finer meshes no longer bring it down",
                Some(End::Highest) => "the mesh gets no finer",
                _ => "a finer mesh would be too large",
            };
            let source = format!(
                "{} near {}, and {limit}",
                name(ladder.aspect),
                hertz(estimate.worst_frequency)
            );
            (source, "accept that error, or solve a narrower band or a smaller part of the layout")
        }
        None if warnings.any(|own| own.code == Code::LeakyFeed) => {
            ("a port with no clean mode".into(), "heed the warning about that port")
        }
        None => (
            "the sweep's fit and the solver".into(),
            "list a few frequencies, and use --solver dense",
        ),
    };
    let error = figures(estimate.delta_s, 2);
    let cause = format!(
        "the tolerance of {tolerance} is not met: the error is likely {error}, mostly from {source}"
    );
    Diagnostic::new(Code::ToleranceNotMet, cause, remedy)
}
