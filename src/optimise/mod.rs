//! Tunes parameters until the goals are met: a trust-region search, in which each design gets a mesh of its own.

mod measure;
mod step;
mod text;

pub use measure::Verdict;

use crate::diagnostic::Code;
use crate::error::Error;
use crate::options::Options;
use crate::project::Project;
use crate::project::goals::Quantity;
use crate::results::Results;
use crate::run::{self, Layouts, Observer, Stores};
use crate::units::{figures, rounded};
use measure::Design;
use planarem_network::{FrequencyPoints, OpenRange, sort_distinct};
use std::iter::zip;

use std::path::Path;
use step::{Merit, Term, worst};

/// As fractions of each range: the first step's bound, the largest and the least.
const FIRST_RADIUS: f64 = 0.1;
const RADII: [f64; 2] = [3e-4, 0.5];
/// Values are rounded to less than this fraction of their range.
const GRAIN: f64 = 1e-4;
/// A step that promises less than this share of the merit is not worth a solve.
const LEAST_GAIN: f64 = 3e-3;
/// A goal is held at so many steps across its band.
const BAND_STEPS: u32 = 100;
/// A design that has no gradient is moved by these fractions of each range.
const NUDGES: [f64; 3] = [0.0, 2e-3, 1e-2];

/// If a goal has no value at the start, as where a resonance lies outside its band, designs at these fractions of the ranges are tried.
const OTHER_STARTS: [f64; 5] = [0.5, 0.25, 0.75, 0.05, 0.95];

/// The best design that a search has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuned {
    /// Each varied parameter with its value, in the unit that it is written in.
    pub parameters: Vec<(String, f64)>,
    /// One for each goal, from `results`.
    pub verdicts: Vec<Verdict>,
    /// How many designs were solved, with the last check.
    pub solves: usize,
    /// Of the tuned project, on its own mesh, across its sweep and the goals' bands.
    pub results: Results,
    project: Project,
}

impl Tuned {
    /// Whether every goal is met.
    pub fn is_met(&self) -> bool {
        self.verdicts.iter().all(|own| own.is_met)
    }

    /// The project file with the new values, and with its comments and its layout.
    pub fn text(&self) -> String {
        self.text_beside(None)
    }

    /// `way` leads from the folder that it is for to the project's.
    pub(crate) fn text_beside(&self, way: Option<&Path>) -> String {
        text::tuned(&self.project, way)
    }

    /// What `planarem optimise --json` prints.
    pub fn json(&self) -> String {
        let (parameters, summary) =
            (std::collections::BTreeMap::from_iter(self.parameters.clone()), &self.results.summary);
        crate::summary::json(&serde_json::json!({
            "is_met": self.is_met(), "parameters": parameters, "goals": self.verdicts, "solves": self.solves,
            "error_estimate": summary.error_estimate, "diagnostics": summary.warnings.diagnostics(),
        }))
    }
}

impl Project {
    /// Changes the parameters of `[optimise]` until each `[[goal]]` is met, or no step does better. Goals that are missed are
    /// no error: see [`Tuned::is_met`].
    pub fn optimise(&self, options: &Options) -> Result<Tuned, Error> {
        optimise(self, options, None, Observer::SILENT)
    }
}

/// The search is a function of what is solved, so with the `journal` of an interrupted one it takes the same way.
pub(crate) fn optimise(
    project: &Project,
    options: &Options,
    journal: Option<&Path>,
    observer: Observer,
) -> Result<Tuned, Error> {
    project.require_goals().map_err(|error| Error::in_source(&project.source, error))?;
    let (layouts, vary) = (Layouts::new(), &project.tuning.vary);
    let stores = Stores { journal, layouts: Some(&layouts) };
    let mut search = Search {
        project,
        options: options.over(project.options),
        stores,
        observer,
        solves: 0,
        is_whole: false,
    };
    let mut values = Vec::from_iter(
        vary.iter()
            .map(|(name, [least, most])| project.parameters[name].value.clamp(*least, *most)),
    );
    for ((name, _), value) in
        zip(vary, &values).filter(|(own, value)| project.parameters[&own.0].value != **value)
    {
        observer.say(format!(
            "`{name}` lies outside its range, so it starts at {}",
            project.parameters[name].text(*value)
        ))?;
    }
    loop {
        let best = search.run(&values)?;
        observer.say("checking it on a fresh mesh, across the whole sweep".into())?;
        let (tuned, was_whole) =
            (search.design(&best.values)?, std::mem::replace(&mut search.is_whole, true));
        let results = search.solve(tuned.clone(), &search.options.clone())?;
        let parameters =
            zip(vary, &best.values).map(|(own, value)| (own.0.clone(), *value)).collect();
        let tuned = Tuned {
            verdicts: measured(&tuned, &results).0,
            parameters,
            solves: search.solves,
            results,
            project: tuned,
        };
        // A finer mesh or a row between those of the search may show a miss.
        if tuned.is_met() || !best.is_met() || was_whole || !search.has_solves() {
            return Ok(tuned);
        }
        values = best.values;
    }
}

fn measured(project: &Project, results: &Results) -> (Vec<Verdict>, Vec<Term>) {
    let design =
        Design { results, pairs: &project.pairs, is_passive: project.require_passive().is_ok() };
    let (verdicts, terms): (_, Vec<_>) =
        project.tuning.goals.iter().map(|own| design.measure(own)).unzip();
    (verdicts, terms.concat())
}

#[derive(Clone)]
struct Trial {
    values: Vec<f64>,
    verdicts: Vec<Verdict>,
    /// Their slopes are for the whole range of each parameter.
    terms: Vec<Term>,
}

impl Trial {
    /// Whether a goal has no value, or no slope.
    fn is_blind(&self) -> bool {
        let is_finite =
            |own: &Term| own.value.is_finite() && own.slopes.iter().all(|own| own.is_finite());
        !(self.verdicts.iter().all(|own| own.value.is_finite()) && self.terms.iter().all(is_finite))
    }
    fn is_met(&self) -> bool {
        self.verdicts.iter().all(|own| own.is_met)
    }
}

struct Search<'a> {
    project: &'a Project,
    options: Options,
    stores: Stores<'a>,
    observer: Observer<'a>,
    solves: usize,
    /// Whether a design is solved across its whole sweep and to its tolerance, and not only for the goals.
    is_whole: bool,
}

impl Search<'_> {
    fn has_solves(&self) -> bool {
        self.solves + 1 < self.project.tuning.most_solves
    }

    fn ranges(&self) -> impl Iterator<Item = [f64; 2]> {
        self.project.tuning.vary.iter().map(|own| own.1)
    }

    /// `step` is in fractions of each range.
    fn moved(&self, values: &[f64], step: &[f64]) -> Vec<f64> {
        let moved = |((value, step), [least, most]): ((&f64, &f64), [f64; 2])| {
            let grain = 10_f64.powf((GRAIN * (most - least)).log10().floor());
            if *step == 0.0 {
                *value
            } else {
                rounded(((value + step * (most - least)) / grain).round() * grain, 14)
                    .clamp(least, most)
            }
        };
        zip(zip(values, step), self.ranges()).map(moved).collect()
    }

    /// The `start`, or else the first other design at which every goal has a value.
    fn first(&mut self, start: &[f64]) -> Result<Trial, Error> {
        let first = self.trial(start)?;
        for share in OTHER_STARTS.into_iter().filter(|_| first.is_blind()) {
            let least = Vec::from_iter(self.ranges().map(|own| own[0]));
            match self
                .has_solves()
                .then(|| self.trial(&self.moved(&least, &vec![share; least.len()])))
            {
                Some(Ok(other)) if !other.is_blind() => return Ok(other),
                Some(Err(error)) if !error.is_bad_input() => return Err(error),
                _ => {}
            }
        }
        Ok(first)
    }

    fn run(&mut self, start: &[f64]) -> Result<Trial, Error> {
        let mut here = self.first(start)?;
        let (mut best, mut radius, mut is_sharp) = (here.clone(), FIRST_RADIUS, false);
        while !best.is_met() && !best.is_blind() && self.has_solves() {
            let shares = zip(&here.values, self.ranges())
                .map(|(own, range)| range.map(|end| (end - own) / (range[1] - range[0])));
            let (bounds, merit) = (
                Vec::from_iter(shares.map(|own| own.map(|own| own.clamp(-radius, radius)))),
                Merit::new(&here.terms, is_sharp),
            );
            let (step, before) =
                (merit.best_step(&here.terms, &bounds, radius), merit.of(&here.terms));
            let (promised, length) = (
                before - merit.after(&here.terms, &step).0,
                step.iter().fold(0.0, |most, own| own.abs().max(most)),
            );
            if radius < RADII[0] || promised < LEAST_GAIN * before * (radius / RADII[1]).max(0.2) {
                if std::mem::replace(&mut is_sharp, true) {
                    break;
                }
                (here, radius) = (best.clone(), radius.max(10.0 * RADII[0]));
                continue;
            }
            let trial = match self.trial(&self.moved(&here.values, &step)) {
                Err(error) if error.is_bad_input() || error.code == Code::MeshFailed => {
                    self.observer.say(format!("shortening the step: {}", error.cause()))?;
                    radius = length / 2.0;
                    continue;
                }
                Ok(trial) if trial.is_blind() => {
                    radius = length / 2.0;
                    continue;
                }
                other => other?,
            };
            let kept = (before - merit.of(&trial.terms)) / promised;
            radius = if kept > 0.7 {
                (2.0 * radius).min(RADII[1])
            } else if kept > 0.25 {
                radius
            } else {
                (length / 2.0).max(radius / 4.0)
            };
            if trial.is_met() || worst(&trial.terms) < worst(&best.terms) {
                best = trial.clone();
            }
            here = if kept > 0.0 { trial } else { here };
        }
        Ok(best)
    }

    fn design(&self, values: &[f64]) -> Result<Project, Error> {
        self.project.with_values(&Vec::from_iter(
            zip(&self.project.tuning.vary, values).map(|(own, value)| (&*own.0, *value)),
        ))
    }

    /// Two edges that line up have no gradient, so such a design is moved a little.
    fn trial(&mut self, values: &[f64]) -> Result<Trial, Error> {
        let mut first = None;
        for size in NUDGES {
            let inward = zip(values, self.ranges())
                .map(|(own, [least, most])| (least.midpoint(most) - own).signum());
            let step = Vec::from_iter(
                inward
                    .enumerate()
                    .map(|(i, sign)| sign * size * (1.0 + 0.9 * planarem_linalg::noise(i, 0))),
            );
            match self.exactly(self.moved(values, &step)) {
                Err(error) if error.code == Code::NoGradient => first = first.or(Some(error)),
                other => return other,
            }
        }
        Err(first.expect("each has failed"))
    }

    fn exactly(&mut self, values: Vec<f64>) -> Result<Trial, Error> {
        let names = Vec::from_iter(self.project.tuning.vary.iter().map(|own| &*own.0));
        let mut project = self.design(&values)?.with_gradient(&names)?;
        project.options.tolerance = None;
        let options = Options {
            tolerance: self.options.tolerance.filter(|_| self.is_whole),
            estimate_error: false,
            is_brief: true,
            ..self.options
        };
        let results = self.solve(project.clone(), &options)?;
        let (verdicts, mut terms) = measured(&project, &results);

        for term in &mut terms {
            zip(&mut term.slopes, self.ranges())
                .for_each(|(own, [least, most])| *own *= most - least);
        }
        let shown =
            zip(&names, &values).map(|(name, value)| format!("{name}={}", figures(*value, 6)));
        let told = Vec::from_iter(verdicts.iter().map(Verdict::to_string)).join("; ");
        let resumed = if self.stores.journal.is_some()
            && results.solves() == 0
            && project.connections.parts.is_empty()
        {
            ", resumed"
        } else {
            ""
        };
        self.observer.say(format!(
            "[{}{resumed}] {}: {told}",
            self.solves,
            Vec::from_iter(shown).join(" ")
        ))?;
        Ok(Trial { values, verdicts, terms })
    }

    fn solve(&mut self, mut project: Project, options: &Options) -> Result<Results, Error> {
        project.require_goals().map_err(|error| Error::in_source(&project.source, error))?;
        project.rows = rows(&project, self.is_whole);

        // The designs to come share one start of a GPU.
        let options = Options { variants: 10, ..*options };
        let results =
            self.observer.quietly(|quiet| run::solve(&project, &options, self.stores, quiet))?;
        self.solves += 1;
        Ok(results)
    }
}

/// Those that the goals need, and the project's own too if it is solved whole.
fn rows(project: &Project, is_whole: bool) -> FrequencyPoints {
    let mut rows = if is_whole { project.rows.clone() } else { FrequencyPoints::default() };
    for goal in &project.tuning.goals {
        let [low, high] = goal.band;
        let at = |step| {
            if low > 0.0 {
                low * (high / low).powf(f64::from(step) / f64::from(BAND_STEPS))
            } else {
                high * f64::from(step) / f64::from(BAND_STEPS)
            }
        };
        rows.listed.extend(
            (1..BAND_STEPS).map(|step| rounded(at(step), 9).clamp(low, high)).chain(goal.band),
        );
        if goal.quantity == Quantity::Resonance && low < high {
            let [start, stop] =
                rows.open_range.map_or(goal.band, |own| [own.start.min(low), own.stop.max(high)]);
            rows.open_range = Some(OpenRange {
                start,
                stop,
                logarithmic: rows.open_range.is_some_and(|own| own.logarithmic) && start > 0.0,
            });
        }
    }
    sort_distinct(&mut rows.listed);
    rows
}
