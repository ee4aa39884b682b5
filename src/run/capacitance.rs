//! The Maxwell capacitance matrix, from one solve at a frequency so low that only charges count.

use super::device::{self, FINER_MESH, MESH, Placement};
use super::estimate::GRADED_SHARE;
use super::observer::{Event, Observer};
use super::plan::Plan;
use super::threads::with_options;
use crate::diagnostic::{Code, Diagnostic, Warnings};
use crate::error::Error;
use crate::options::{Options, Precision};
use crate::project::{Project, Purpose};
use crate::summary::Simplified;
use crate::units::figures;
use planarem_linalg::{Matrix, solve};
use planarem_media::REFERENCE_OHMS;
use planarem_mom::{Accuracy, Aspect, Change};
use serde::Serialize;
use std::f64::consts::TAU;
use std::path::Path;
use std::time::Instant;

/// A tolerance refines no further than this.
const MOST_RUNGS: usize = 4;
/// A tolerance holds a mutual capacitance as if it were at least this share of its conductors' own.
const WEAK_COUPLING: f64 = 0.01;

/// Simplification spares a conductor's own capacitance, and a mutual one is less. So where it leaves metal out, it is done this many rungs finer.
const STRICTER_RUNGS: i32 = 2;
/// What is still left out may change an entry by so many times the policy's share of its conductors' own.
const OMITTED_SHARES: f64 = 14.0;

/// A project file that has been read for its conductors. It needs no sweep and no port.
#[derive(Clone, Debug)]
pub struct Electrostatics(pub(crate) Project);

/// The capacitances between conductors.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Capacitance {
    /// Their names, in the matrix's order.
    pub conductors: Vec<String>,
    /// The Maxwell matrix: the charge on each conductor for a volt on each, with the others at 0 V. Mutual entries are negative.
    pub farads: Vec<Vec<f64>>,
    /// How far each entry is likely to be from converged.
    pub estimated_error_farads: Vec<Vec<f64>>,
    /// Metal without a name that is larger than every conductor, and so is taken as ground.
    pub grounded: Vec<String>,
    /// The other metal without a name, which carries no net charge.
    pub floating: Vec<String>,
    /// The size of the linear system.
    pub unknowns: usize,
    device: &'static str,
    solver: &'static str,
    pub(crate) seconds: f64,
    pub(crate) simplified: Vec<Simplified>,
    /// The share of its conductors' own capacitances by which what was left out may change an entry.
    #[serde(skip)]
    omitted: f64,
    #[serde(flatten)]
    warnings: Warnings,
}

impl Capacitance {
    /// Reasons to doubt the input or the results.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.warnings.diagnostics()
    }

    /// What `planarem capacitance --json` prints.
    pub fn json(&self) -> String {
        crate::summary::json(self)
    }

    /// From the matrix of another mesh, whose difference from this one is the error over `gain`.
    fn compare(&mut self, other: &Self, gain: f64) {
        let (all, own) = (0..self.farads.len(), &self.farads);
        let error = |i: usize, j: usize| {
            gain * (own[i][j] - other.farads[i][j]).abs() + self.omitted * own[i][i].min(own[j][j])
        };
        self.estimated_error_farads =
            all.clone().map(|i| all.clone().map(|j| error(i, j)).collect()).collect();
    }

    /// The largest estimated error, as a fraction.
    fn error(&self) -> f64 {
        let (all, own) = (0..self.farads.len(), |i: usize| self.farads[i][i]);
        let share = |(i, j): (usize, usize)| {
            self.estimated_error_farads[i][j]
                / self.farads[i][j].abs().max(WEAK_COUPLING * own(i).min(own(j)))
        };
        all.clone().flat_map(|i| all.clone().map(move |j| (i, j))).map(share).fold(0.0, f64::max)
    }
}

impl Electrostatics {
    /// Reads the project file at `path`, and sets parameters as [`Project::load_with`] does.
    pub fn load_with(path: impl AsRef<Path>, parameters: &[(&str, &str)]) -> Result<Self, Error> {
        Project::load_for(Purpose::Charges, path.as_ref(), parameters).map(Self)
    }

    /// Reads the text of a project file, as [`Project::from_str_with`] does.
    pub fn from_str_with(text: &str, parameters: &[(&str, &str)]) -> Result<Self, Error> {
        Project::read(
            Purpose::Charges,
            ("<project>", Path::new("")),
            text,
            <_>::default(),
            parameters,
        )
        .map(Self)
    }

    /// Meshes and solves. The error is estimated from a coarser mesh, or from a finer one if the options ask for an
    /// estimate. A tolerance holds each capacitance to twice itself, as a fraction.
    pub fn capacitance(&self, options: &Options) -> Result<Capacitance, Error> {
        self.solve(options, Observer::SILENT)
    }

    pub(crate) fn solve(
        &self,
        options: &Options,
        observer: Observer,
    ) -> Result<Capacitance, Error> {
        let (project, started) = (&self.0, Instant::now());
        let mut found = with_options(options, || {
            observer.tell(Event::Preparing("meshing"))?;
            converged(Plan::new(project, &options.precision(Precision::Double))?, observer)
        })?;
        let all = project.warnings.iter().chain(found.diagnostics());
        (found.warnings, found.seconds) = (
            all.map(|own| project.source.locate(own.clone())).collect(),
            started.elapsed().as_secs_f64(),
        );
        Ok(found)
    }
}

fn omits_metal(plan: &Plan) -> bool {
    plan.model().simplified.iter().any(|own| {
        matches!(own.change, Change::FloatingLeftOut | Change::HoleFilled | Change::PadLeftOut)
    })
}

fn converged(mut plan: Plan, observer: Observer) -> Result<Capacitance, Error> {
    if omits_metal(&plan) {
        let stricter = plan.accuracy().with(
            Aspect::Surroundings,
            plan.accuracy().rung(Aspect::Surroundings) + STRICTER_RUNGS,
        );
        plan = plan
            .refined(stricter)
            .and_then(|own| device::require_room(&own, MESH).map(|()| own))
            .unwrap_or(plan);
    }
    let mut found = on_mesh(&plan, MESH, observer)?;
    // A mesh of equal cells has no coarser kin.
    let (other, gain) = match plan.compares_with_finer()
        || plan.project.mesh.cell.is_some()
        || plan.accuracy().0.iter().any(|&rung| rung < 0)
    {
        true => (plan.accuracy().finer(), 1.0 / (1.0 - GRADED_SHARE)),
        false => {
            (Accuracy(plan.accuracy().0.map(|rung| rung - 1)), GRADED_SHARE / (1.0 - GRADED_SHARE))
        }
    };
    found.compare(&on_mesh(&plan.refined(other)?, FINER_MESH, observer)?, gain);
    let Some(tolerance) = plan.options.tolerance else { return Ok(found) };
    for _ in 0..MOST_RUNGS {
        if found.error() <= 2.0 * tolerance {
            break;
        }
        let finer = plan
            .refined(plan.accuracy().finer())
            .and_then(|own| Ok((on_mesh(&own, FINER_MESH, observer)?, own)));
        let (mut next, finer) = match finer {
            Err(error) if error.code == Code::TooLarge => break,
            other => other?,
        };
        next.compare(&found, GRADED_SHARE / (1.0 - GRADED_SHARE));
        (found, plan) = (next, finer);
    }
    if found.error() > 2.0 * tolerance {
        let cause = format!(
            "the tolerance of {tolerance} is not met: a capacitance is likely {} % off",
            figures(100.0 * found.error(), 2)
        );
        found.warnings.push(Diagnostic::new(
            Code::ToleranceNotMet,
            cause,
            "accept that error, or solve a smaller part of the layout",
        ));
    }
    Ok(found)
}

/// `subject` names the mesh.
fn on_mesh(plan: &Plan, subject: &str, observer: Observer) -> Result<Capacitance, Error> {
    let (project, frequency) = (plan.project, plan.project.band()[1]);
    let conductors = project.conductors.as_ref().expect("it was read for its charges");
    device::require_room(plan, subject)?;
    Placement::new(plan, subject, plan.request(1), observer)?.run(plan, observer, |place| {
        let mut solver = place.solver(plan, observer)?;
        observer.tell(Event::Preparing("solving for the charges"))?;
        let solution =
            solver.solve(&[frequency]).map_err(|error| project.failure(error))?.remove(0);
        place.require_trust(solution.warnings.iter())?;
        let (count, s) = (conductors.names.len(), &solution.s);
        let unit = Matrix::identity(count, count);
        let admittances = solve(&(&unit + s), &(&unit - s)) / REFERENCE_OHMS;
        if !admittances.is_all_finite() {
            return Err(Error::not_finite(frequency));
        }
        let row = |i| {
            (0..count)
                .map(|j| {
                    admittances[(i, j)].im.midpoint(admittances[(j, i)].im) / (TAU * frequency)
                })
                .collect()
        };
        let [grounded, floating] = conductors.others.clone();
        Ok(Capacitance {
            conductors: conductors.names.clone(),
            farads: (0..count).map(row).collect(),
            estimated_error_farads: Vec::new(),
            grounded,
            floating,
            unknowns: plan.model().unknowns(),
            device: place.device().into(),
            solver: device::name(solver.statistics().method),
            seconds: 0.0,
            simplified: plan.simplified(),
            omitted: OMITTED_SHARES
                * plan.model().policy.omitted_share
                * f64::from(omits_metal(plan)),
            warnings: plan
                .warnings()
                .into_iter()
                .chain(solution.warnings.into_iter().map(|own| project.placed(own)))
                .collect(),
        })
    })
}
