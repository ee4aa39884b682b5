//! The slopes of S: the steps that the solver differentiates across, and its answers at the rows.

use super::journal::Record;
use super::layouts::Layout;
use super::review::at_references;
use crate::diagnostic::{Code, Diagnostic};
use crate::error::Error;
use crate::project::{Project, Variation};
use crate::units::{figures, rounded};
use planarem_linalg::Matrix;
use planarem_media::REFERENCE_OHMS;
use planarem_mom::Discretisation;
use planarem_mom::variation::{Difference, Gradient, Morph, Moved, other_mesh};
use planarem_network::{Curve, Sample, Sweep, attach, renormalise};
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

/// A step changes a cell's size by at most about this fraction.
const MOST_STRAIN: f64 = 0.004;
const JUMP: f64 = 3.0;
/// A step that moves nothing is this fraction of its parameter, but within the second figure of the longest allowed.
const STILL_STEP: [f64; 2] = [3e-3, 1.0 / 30.0];
/// Where a step would need another mesh, these multiples of it are tried.
const RETRIES: [f64; 5] = [-1.0, 0.25, -0.25, 0.05, -0.05];
/// The change in S by which a function of it is differentiated.
const NUDGE: f64 = 1e-7;
/// The share of a frequency by which the fit is differentiated.
const BESIDE: f64 = 1e-9;

/// The steps of a project's parameters. They are taken when they are first asked for, so that a sweep need not wait.
pub struct Steps<'a> {
    project: &'a Project,
    base: &'a Arc<Discretisation>,
    is_begun: AtomicBool,
    taken: OnceLock<Result<Gradient, Error>>,
}

impl<'a> Steps<'a> {
    /// `None` if no parameter changes a field.
    pub fn new(project: &'a Project, base: &'a Arc<Discretisation>) -> Option<Self> {
        let changes = project.variations.iter().any(|own| !own.probes.is_empty());
        changes.then_some(Self { project, base, is_begun: false.into(), taken: OnceLock::new() })
    }

    /// This never waits, so it may run on a thread that is in the midst of taking them.
    pub fn take_ahead(&self) {
        if !self.is_begun.swap(true, Ordering::SeqCst) {
            self.gradient().ok();
        }
    }

    pub fn gradient(&self) -> Result<&Gradient, Error> {
        let Self { project, base, is_begun, taken } = self;
        is_begun.store(true, Ordering::SeqCst);
        let take = || {
            let morph = Morph::new(&base.model);
            let of = |own: &Variation| {
                (!own.probes.is_empty()).then(|| difference(project, own, &morph, base)).transpose()
            };
            let all: Vec<_> = project.variations.par_iter().map(of).collect();
            Ok(Gradient::new(Arc::clone(base), all.into_iter().collect::<Result<_, _>>()?))
        };
        taken.get_or_init(take).as_ref().map_err(Error::clone)
    }
}

fn difference(
    project: &Project,
    variation: &Variation,
    morph: &Morph,
    base: &Discretisation,
) -> Result<Difference, Error> {
    let (Variation { name, probes, .. }, circuit) = (variation, project.circuit());
    let value = project.parameters[name].value;
    let refusal =
        |error: planarem_mom::Diagnostic| project.no_gradient(name, &error.cause, &error.remedy);
    let [mut of_places, mut of_values] = [0.0_f64; 2];
    for (offset, probe) in probes {
        let [places, values] =
            morph.steps([&circuit, probe]).map_err(refusal)?.map(|own| own / offset.abs());
        (of_places, of_values) = (of_places.max(places), of_values.max(values));
    }
    let longest = of_places.max(of_values).recip();
    let still = (STILL_STEP[0] * value.abs()).max(probes[0].0.abs());
    let step = match of_places > 0.0 {
        true => longest,
        false if longest.is_finite() => still.clamp(STILL_STEP[1] * longest, longest),
        false => still,
    };
    let moved = |step: f64| -> Result<(f64, Moved), Error> {
        // A round step keeps the drawing on its grid.
        let step = rounded(step, 1);
        let other = project.with_values(&[(name, value + step)]);
        let other = other
            .map_err(|error| {
                project.no_gradient(name, &error.cause(), "take it a little to one side")
            })?
            .circuit();
        morph
            .steps([&circuit, &other])
            .and_then(|_| morph.moved(&other))
            .map(|own| (step, own))
            .map_err(refusal)
    };
    let tried = |factor: f64| {
        let mut ahead = moved(factor * step)?;
        let length = (MOST_STRAIN / ahead.1.strain * ahead.0.abs()).min(factor.abs() * step);
        if length < 0.5 * ahead.0.abs() {
            ahead = moved(length.copysign(factor))?;
        }
        // A strain that does not fall with the step is a jump: some cell has come under another rule.
        if ahead.1.strain > JUMP * MOST_STRAIN {
            return Err(refusal(other_mesh()));
        }
        Ok(Difference::new(base, ahead.1, ahead.0))
    };
    RETRIES.into_iter().fold(tried(1.0), |found: Result<_, Error>, factor| {
        found.or_else(|first| tried(factor).or(Err(first)))
    })
}

/// The slope of a function of a sample, as the sample moves along `slope`.
pub fn along(function: impl Fn(&Sample) -> Matrix, sample: &Sample, slope: &Sample) -> Matrix {
    let of_lines =
        sample.auxiliary.iter().zip(&slope.auxiliary).map(|(own, slope)| slope.norm() / own.norm());
    let step = NUDGE / of_lines.fold(slope.s.norm_max(), f64::max).max(1e-200);
    let [less, more] = [-step, step].map(|step| {
        let auxiliary = sample
            .auxiliary
            .iter()
            .zip(&slope.auxiliary)
            .map(|(own, slope)| own + step * slope)
            .collect();
        function(&Sample { auxiliary, ..Sample::of(&sample.s + &slope.s * step) })
    });
    (more - less) / (2.0 * step)
}

/// S at a project's references, from that of its layout.
fn referred(project: &Project, frequency: f64) -> impl Fn(&Sample) -> Matrix {
    let (parts, terminations) = (project.parts(), project.terminations());
    move |bare| match parts.is_empty() {
        true => at_references(project, bare),
        false => at_references(project, &attach(bare, &parts, &terminations, frequency)),
    }
}

/// For each of the project's variations, the slope of S at each frequency. Also gives the warnings.
pub fn at_rows(
    project: &Project,
    layout: &Layout,
    frequencies: &[f64],
) -> (Vec<Vec<Matrix>>, Vec<Diagnostic>) {
    let records: HashMap<u64, &Record> =
        layout.records.iter().map(|own| (own.frequency.to_bits(), own)).collect();
    let at = |frequency: f64, solved: &dyn Fn(&Record) -> Sample, fit: Option<&Curve>| {
        let known = records.get(&frequency.to_bits()).map(|own| solved(own));
        known.or_else(|| Some(fit?.at(frequency))).expect("a row is solved or fitted")
    };
    let curve = layout.sweep.curve.as_ref();
    let of_variation = |(number, variation): (usize, &Variation)| {
        let solved = |own: &Record| own.slope(number);
        let fitted = layout.slopes.get(number);
        let of_row = |&frequency: &f64| {
            let (bare, function) =
                (at(frequency, &Record::sample, curve), referred(project, frequency));
            let mut slope = Matrix::zeros(project.ports().len(), project.ports().len());
            if !variation.probes.is_empty() {
                slope +=
                    along(&function, &bare, &at(frequency, &solved, fitted.map(|own| &own.curve)));
            }
            if let Some((offset, nudged)) = &variation.nudged {
                // S depends only on the ratios of its references.
                let ratios = nudged
                    .bare_terminations()
                    .into_iter()
                    .zip(project.bare_terminations())
                    .map(|(to, from)| (REFERENCE_OHMS * (to / from)).into());
                let s = renormalise(&bare.s, &Vec::from_iter(ratios));
                slope += (referred(nudged, frequency)(&Sample { s, ..bare.clone() })
                    - function(&bare))
                    / *offset;
            }
            slope
        };
        let doubt = fitted.and_then(|own| own.doubt).map(|own| {
            let cause = format!("between the solved frequencies, the slope against `{}` may be off by {} % of its largest", variation.name, figures(100.0 * own, 1));
            Diagnostic::new(Code::InexactGradient, cause, "use --sampling every")
        });
        (frequencies.iter().map(of_row).collect(), doubt)
    };
    let (slopes, doubts): (_, Vec<_>) =
        project.variations.par_iter().enumerate().map(of_variation).unzip();
    (slopes, doubts.into_iter().flatten().collect())
}

/// The slope of S against frequency at each row, if the `bare` sweep has a fit. NaN where that does not reach.
pub fn against_frequency(
    project: &Project,
    bare: &Sweep,
    frequencies: &[f64],
) -> Option<Vec<Matrix>> {
    let (curve, ports) = (bare.curve.as_ref()?, project.ports().len());
    let of_row = |&frequency: &f64| {
        // At a row itself, the curve gives what was solved and not its fit.
        let step = BESIDE * frequency * if frequency < project.band()[1] { 1.0 } else { -1.0 };
        let [near, far] = [1.0, 2.0].map(|count| frequency + count * step);
        if frequency == 0.0 || !curve.is_fitted_at(near) {
            return Matrix::full(ports, ports, f64::NAN.into());
        }
        (referred(project, far)(&curve.at(far)) - referred(project, near)(&curve.at(near)))
            / (far - near)
    };
    Some(frequencies.par_iter().map(of_row).collect())
}
