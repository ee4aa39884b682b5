//! Where the meshes are compared, and what is read off each.

use crate::project::Project;
use crate::run::Solved;
use crate::run::estimate::{STEP, pole_shift, steepest_rows};
use crate::run::plan::Plan;
use crate::run::review::at_references;
use planarem_linalg::Matrix;
use planarem_network::{Resonance, Sample, Sweep, attach, sort_distinct};

/// A resonance with a higher Q may move by more than its width, so only a sweep finds it again.
const SHARP_Q: f64 = 100.0;
/// S shows the move of a resonance if its loop's height times its Q is this much. Otherwise ΔS holds it.
const DISTINCT: f64 = 5.0;
/// So few solved frequencies are all checked.
const FEW: usize = 6;
/// A gap between checks is halved if it is more than this share of the band.
const WIDEST_GAP: f64 = 0.35;
/// The layout is electrically small up to a tenth of a wavelength across.
const SMALL_RADIANS: f64 = 0.63;
/// Feeds leave this much noise in S there, and less in proportion below.
const FEED_NOISE: f64 = 1e-5;
/// Of the difference quotient in ln f.
const SLOPE_STEP: f64 = 1e-7;

pub struct Checks<'a> {
    project: &'a Project,
    /// The first mesh's, without the parts.
    first: &'a Sweep,
    /// Those whose frequency is held to the tolerance.
    pub resonances: Vec<Resonance>,
    /// The resonances' come first.
    pub frequencies: Vec<f64>,
    /// Up to this frequency the layout is electrically small.
    small: f64,
    has_feeds: bool,
    pub needs_sweeps: bool,
}

pub struct Reading {
    /// At each check that is in the band, and at the ports' references.
    pub s: Vec<Option<Matrix>>,
    /// How far each resonance is from the first mesh's, as a fraction.
    pub moves: Vec<f64>,
}

fn nearest(frequencies: impl Iterator<Item = f64>, wanted: f64) -> f64 {
    frequencies.min_by(|a, b| (a - wanted).abs().total_cmp(&(b - wanted).abs())).unwrap_or(wanted)
}

/// With the parts attached. Without a fit, `frequency` is that of a row.
fn sample(project: &Project, bare: &Sweep, frequency: f64) -> Sample {
    let row = || bare.frequencies.partition_point(|&f| f < frequency).min(bare.samples.len() - 1);
    let own = bare.curve.as_ref().map_or_else(|| bare.samples[row()].clone(), |c| c.at(frequency));
    match &project.parts()[..] {
        [] => own,
        parts => attach(&own, parts, &project.terminations(), frequency),
    }
}

/// Beside those `taken`: the band's ends, where the layout is `small`, where S is steepest, and in the gaps.
fn telling_frequencies(
    Solved { layout, sweep, .. }: &Solved,
    taken: &[f64],
    small: f64,
) -> Vec<f64> {
    let all = &layout.sweep.solved;
    if all.len() <= FEW {
        return all.clone();
    }
    // What the first mesh has solved has no error of the fit.
    let solved = |wanted: f64| nearest(all.iter().copied(), wanted);
    let (bottom, top) = (sweep.frequencies[0], sweep.frequencies[sweep.frequencies.len() - 1]);
    let mut found = [bottom, 0.1 * small.min(top), small, top].map(solved).to_vec();
    found.extend(steepest_rows(sweep, &[taken, &found].concat()));
    let mut known = [taken, &found].concat();
    sort_distinct(&mut known);
    let gaps = known.windows(2).filter(|ends| ends[1] - ends[0] > WIDEST_GAP * (top - bottom));
    found.extend(gaps.map(|ends| solved(ends[0].midpoint(ends[1]))));
    sort_distinct(&mut found);
    found
}

impl<'a> Checks<'a> {
    pub fn new(plan: &Plan<'a>, solved: &'a Solved, tolerance: f64) -> Self {
        let (first, model, project) = (&solved.layout.sweep, plan.model(), plan.project);
        let is_sharp = |own: &Resonance| own.loaded_q > SHARP_Q;
        let is_held = |own: &Resonance| {
            let least = if is_sharp(own) { tolerance } else { f64::INFINITY };
            first.curve.is_some() && own.height() > least.min(DISTINCT / own.loaded_q)
        };
        let resonances: Vec<_> = solved.sweep.resonances.iter().copied().filter(is_held).collect();
        let needs_sweeps = resonances.iter().any(is_sharp);
        let small = SMALL_RADIANS * model.band[1]
            / (model.densest_wavenumber(model.band[1]) * model.bounds.longer_side());
        let mut frequencies: Vec<_> = resonances.iter().map(|own| own.frequency).collect();
        if needs_sweeps {
            let flanks =
                |own: &Resonance| [-1.0, 1.0].map(|side| own.frequency + side * own.half_width());
            frequencies.extend(resonances.iter().flat_map(flanks));
            frequencies.extend(&solved.sweep.frequencies);
        } else {
            frequencies.extend(telling_frequencies(solved, &frequencies, small));
        }
        let has_feeds = model.line_ports() > 0;
        Self { project, first, resonances, frequencies, small, has_feeds, needs_sweeps }
    }

    /// `None` outside the band.
    fn read(&self, bare: &Sweep, frequency: f64) -> Option<Matrix> {
        let [bottom, top] = self.project.band();
        let s = || at_references(self.project, &sample(self.project, bare, frequency));
        (bottom..=top).contains(&frequency).then(s)
    }

    /// The first mesh's dS/d(ln f), if it has a fit.
    pub fn slope(&self, frequency: f64) -> Option<Matrix> {
        // Both to one side, since a solved frequency differs a little from the fit.
        let toward = |step: f64| {
            let [near, far] =
                [1.0, 2.0].map(|n| self.read(self.first, frequency * (1.0 + n * step)));
            Some((far? - near?) / step)
        };
        self.first.curve.as_ref().and_then(|_| toward(SLOPE_STEP).or_else(|| toward(-SLOPE_STEP)))
    }

    /// The noise in S, if the layout is electrically small at this frequency.
    pub fn noise_if_small(&self, frequency: f64) -> Option<f64> {
        let noise = if self.has_feeds { FEED_NOISE * frequency / self.small } else { 0.0 };
        (frequency <= self.small).then_some(noise)
    }

    pub fn of_first_mesh(&self) -> Reading {
        let s = self.frequencies.iter().map(|&frequency| self.read(self.first, frequency));
        Reading { s: s.collect(), moves: vec![0.0; self.resonances.len()] }
    }

    /// From a mesh's samples at the checks.
    pub fn of_samples(&self, samples: &[Sample]) -> Reading {
        let moved = |(own, found): (&Resonance, &Sample)| {
            let first = |step: f64| {
                sample(self.project, self.first, own.frequency + step * own.half_width())
            };
            pole_shift(own, [&first(0.0), &first(STEP), found]).re / own.frequency
        };
        Reading {
            s: samples.iter().map(|sample| Some(at_references(self.project, sample))).collect(),
            moves: self.resonances.iter().zip(samples).map(moved).collect(),
        }
    }

    /// From a mesh's sweep, whose frequency axis is stretched so that its resonances lie on the first
    /// mesh's.
    pub fn of_sweep(&self, Solved { layout, sweep, .. }: &Solved) -> Reading {
        let moved = |own: &Resonance| {
            let is_alike =
                |other: &&Resonance| (0.1..10.0).contains(&(other.height() / own.height()));
            let others = sweep.resonances.iter().filter(is_alike).map(|other| other.frequency);
            // One that is not found has left the band, by its nearer end.
            nearest(others.chain(self.project.band()), own.frequency) / own.frequency - 1.0
        };
        let moves: Vec<_> = self.resonances.iter().map(moved).collect();
        let read = |&frequency: &f64| {
            // Each resonance counts by the inverse square of its distance, and so does 0 Hz, which stays.
            let weight = |own: &Resonance| {
                (frequency / ((frequency - own.frequency).abs() + 1e-3 * own.half_width())).powi(2)
            };
            let weights = self.resonances.iter().map(weight);
            let weighted: f64 = weights.clone().zip(&moves).map(|(weight, own)| weight * own).sum();
            self.read(&layout.sweep, frequency * (1.0 + weighted / (1.0 + weights.sum::<f64>())))
        };
        Reading { s: self.frequencies.iter().map(read).collect(), moves }
    }
}
