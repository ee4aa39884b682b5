//! How far a sweep is likely to be from converged, from a finer mesh at a few frequencies.
//!
//! If refining leaves a share r of the error, the error is 1/(1 − r) times the change that
//! refining makes. Mesh errors mostly slide the response along the frequency axis, so the change
//! is largest where S is steepest, and at the top of the band.

use super::layouts::Layout;
use super::plan::Plan;
use super::review::at_references;
use crate::diagnostic::{Code, Diagnostic};
use crate::summary::ErrorEstimate;
use num_complex::Complex64;
use planarem_network::{Outcome, Resonance, Sample, Sweep, delta_s};
use std::collections::BTreeSet;

/// The share of the error that the next accuracy level leaves.
pub const GRADED_SHARE: f64 = 0.4;
/// The share of a uniform mesh's error that a graded mesh leaves.
const UNIFORM_SHARE: f64 = 0.1;

/// The usual errors of a sweep's fit and of a close one, and that of an iterative solver.
const FIT_ERRORS: [f64; 2] = [5e-4, 5e-5];
const ITERATION_ERROR: f64 = 1e-4;

const MOST_RESONANCES: usize = 12;
/// A loop in S that is smaller than this cannot matter to the estimate.
const LEAST_HEIGHT: f64 = 1e-3;
const MOST_SLOPES: usize = 3;
/// A slope is not checked within this share of the band from another check.
const SEPARATION: f64 = 0.08;
/// The steepest is checked unless it is within this share of the top of one, as a resonance's own row is.
const COINCIDENT: f64 = 1e-8;
/// The step of the difference quotient at a resonance, in half widths. It goes down, since nothing
/// above the band can be solved.
pub const STEP: f64 = -0.02;

/// Where the two meshes are compared.
pub struct Checks {
    /// Indices into the sweep's resonances. They are the first checks, in this order.
    resonances: Vec<usize>,
    pub frequencies: Vec<f64>,
}

/// A few frequencies where S is steepest, apart from each other and from those `taken`.
pub fn steepest_rows(sweep: &Sweep, taken: &[f64]) -> Vec<f64> {
    let rows = &sweep.frequencies;
    let (bottom, top) = (rows[0], rows[rows.len() - 1]);
    let slope = |row: usize| {
        let change = delta_s(&sweep.samples[row].s, &sweep.samples[row + 1].s);
        change * rows[row] / (rows[row + 1] - rows[row])
    };
    let mut steepest: Vec<_> = (0..rows.len() - 1).map(|row| (slope(row), rows[row])).collect();
    steepest.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut found = Vec::new();
    for (rank, (_, candidate)) in steepest.into_iter().enumerate() {
        let least = if rank == 0 { COINCIDENT * top } else { SEPARATION * (top - bottom) };
        if found.len() < MOST_SLOPES
            && taken.iter().chain(&found).all(|f| (f - candidate).abs() > least)
        {
            found.push(candidate);
        }
    }
    found
}

/// The error in S of the sweep's fit, of the solver and of the ports, which no finer mesh shows. `sweep`
/// has the parts attached.
pub fn beyond_the_mesh(
    plan: &Plan,
    Layout { records, summary, .. }: &Layout,
    sweep: &Sweep,
) -> f64 {
    let of_fit = match sweep.outcome {
        // No two passive circuits differ by more than 2, which a missed resonance may reach.
        _ if sweep.is_search_unfinished => 2.0,
        Outcome::SolvedAfterFitFailed => 2.0,
        Outcome::Fitted => FIT_ERRORS[usize::from(plan.needs_close_fit())],
        Outcome::Solved => 0.0,
    };
    let of_solver = if summary.most_iterations.is_some() { ITERATION_ERROR } else { 0.0 };
    let warnings = records.iter().flat_map(|record| &record.warnings);
    let doubts = warnings.filter(|own| own.code == Code::LeakyFeed).map(|own| own.severity);
    of_fit + of_solver + doubts.fold(0.0, f64::max)
}

/// The codes of the warnings about errors that neither a finer mesh nor [`beyond_the_mesh`] sizes.
pub fn not_covered(warnings: &[Diagnostic]) -> Vec<&'static str> {
    let is_unsized = |code: &Code| match code {
        Code::LeakyFeed | Code::CoarseMesh | Code::SparseFellBack | Code::GpuFellBack => false,
        Code::LongSource | Code::WideTerminal | Code::LongProbe | Code::CoarsePart => true,
        code => (Code::FeedMeetsMetal..=Code::NotReciprocal).contains(code),
    };
    let codes: BTreeSet<_> =
        warnings.iter().map(|warning| warning.code).filter(is_unsized).collect();
    codes.into_iter().map(Into::into).collect()
}

impl Checks {
    pub fn choose(sweep: &Sweep) -> Self {
        let mut resonances: Vec<_> = (0..sweep.resonances.len()).collect();
        // The move of a resonance is read from S, so it must show there.
        resonances.retain(|&index| sweep.resonances[index].height() > LEAST_HEIGHT);
        let q = |index: usize| sweep.resonances[index].loaded_q;
        resonances.sort_by(|&a, &b| q(b).total_cmp(&q(a)));
        resonances.truncate(MOST_RESONANCES);
        let mut frequencies: Vec<_> =
            resonances.iter().map(|&i| sweep.resonances[i].frequency).collect();

        frequencies.push(sweep.frequencies[sweep.frequencies.len() - 1]);
        frequencies.extend(steepest_rows(sweep, &frequencies));
        Self { resonances, frequencies }
    }

    /// The checks, then a step from each resonance.
    pub fn on_main_mesh(&self, sweep: &Sweep) -> Vec<f64> {
        let resonances = self.resonances.iter().map(|&index| &sweep.resonances[index]);
        let steps = resonances.map(|r| r.frequency + STEP * r.half_width());
        self.frequencies.iter().copied().chain(steps).collect()
    }

    /// The estimate of the mesh's error in S, and one in hertz for each of the sweep's resonances that was checked.
    /// `main` answers [`Self::on_main_mesh`], and `finer` the checks.
    pub fn compare(
        &self,
        finer_plan: &Plan,
        sweep: &Sweep,
        main: &[Sample],
        finer: &[Sample],
    ) -> (ErrorEstimate, Vec<Option<f64>>) {
        let project = finer_plan.project;
        let gain = 1.0 / (1.0 - project.mesh.cell.map_or(GRADED_SHARE, |_| UNIFORM_SHARE));
        let referred = |sample: &Sample| at_references(project, sample);
        let changes = main.iter().zip(finer).map(|(a, b)| delta_s(&referred(a), &referred(b)));
        let worst = changes.zip(&self.frequencies).max_by(|a, b| a.0.total_cmp(&b.0));
        let (change, &worst_frequency) = worst.expect("the top of the band is a check");

        let mut shifts = vec![None; sweep.resonances.len()];
        for (check, &index) in self.resonances.iter().enumerate() {
            let samples = [&main[check], &main[finer.len() + check], &finer[check]];
            let shift = gain * pole_shift(&sweep.resonances[index], samples).norm();
            shifts[index] = shift.is_finite().then_some(shift);
        }
        let estimate = ErrorEstimate {
            delta_s: gain * change,
            worst_frequency,
            finer_unknowns: finer_plan.model().unknowns(),
            frequencies: self.frequencies.clone(),
            not_covered: Vec::new(),
        };
        (estimate, shifts)
    }
}

/// How far the pole p moves, in hertz, if S = A + R/(f − p) near it and nothing else changes.
/// With u = f − p, a move δ changes S by t·dS/df, where t = −uδ/(u − δ).
pub fn pole_shift(resonance: &Resonance, [at, beside, finer]: [&Sample; 3]) -> Complex64 {
    let ports = at.s.nrows();
    let (mut overlap, mut norm) = (Complex64::ZERO, 0.0);
    for entry in (0..ports).flat_map(|i| (0..ports).map(move |j| (i, j))) {
        let slope = (beside.s[entry] - at.s[entry]) / (STEP * resonance.half_width());
        overlap += slope.conj() * (finer.s[entry] - at.s[entry]);
        norm += slope.norm_sqr();
    }
    let (t, u) = (overlap / norm, Complex64::new(0.0, -resonance.half_width()));
    t * u / (t - u)
}

#[cfg(test)]
mod tests {
    use super::*;
    use planarem_linalg::Matrix;

    /// The one-sided difference quotient is off by `STEP`, times the move in half widths.
    #[test]
    fn the_move_of_a_pole_is_recovered_even_beyond_its_width() {
        let resonance =
            Resonance { frequency: 1e9, loaded_q: 500.0, coupling_q: None, internal_q: None };
        let reflection = |frequency: f64, centre: f64| {
            let s = 1.0 - 1.6 / Complex64::new(1.0, (frequency - centre) / 1e6);
            Sample::of(Matrix::from_fn(1, 1, |_, _| s))
        };
        for moved in [-1e4, 3e5, 3e6] {
            let samples = [
                reflection(1e9, 1e9),
                reflection(1e9 + STEP * 1e6, 1e9),
                reflection(1e9, 1e9 + moved),
            ];
            let shift = pole_shift(&resonance, samples.each_ref());
            assert!((shift / moved - 1.0).norm() < 4.0 * STEP.abs(), "{moved}: {shift}");
        }
    }
}
