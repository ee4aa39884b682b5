//! Tells the poles of a network from those that a fit spends on delay or noise, and splits their Q.

use super::band::Band;
use super::model::RationalModel;
use super::search::{Mode, length};
use super::subband::Subband;
use crate::rational::{FitData, Measure, Pole, Rational};
use num_complex::Complex64;
use planarem_linalg::{Matrix, solve};

/// Below this a pole's bandwidth exceeds its frequency.
const LOWEST_Q: f64 = 1.0;
/// A loop smaller than the sweep's tolerance cannot be told from noise.
const SMALLEST_HEIGHT: f64 = 2e-3;
/// A lone passive resonance reaches 2, and overlapping ones somewhat more. The poles that make up
/// a delay or a faint ripple are higher, and cancel each other. So a higher one must stay in its place ever more closely.
const USUAL_OVERLAPPING_HEIGHT: f64 = 2.5;
/// Behind long feeds a broad resonance is higher too, but stands apart.
const LARGEST_HEIGHT: f64 = 8.0;
/// How far a true pole may move in the second fit, in half-widths.
const DRIFT: f64 = 0.05;
/// The phase that the second fit adds across the subband, in radians.
const SHIFT: f64 = 2.0;

/// A smaller loss is below the noise of the solver. A mode without any is listed with this Q.
const HIGHEST_Q: f64 = 1e9;
/// An error of 0.002 in S moves this share of a half-width between the ports and the losses.
const LEAST_INTERNAL_SHARE: f64 = 5e-3;
/// Newton's method takes three or four, unless there is no zero near the pole.
const MOST_STEPS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resonance {
    pub frequency: f64,
    pub loaded_q: f64,
    /// Each is `None` if its share of the loss is below its noise.
    pub coupling_q: Option<f64>,
    pub internal_q: Option<f64>,
}

impl Resonance {
    pub fn half_width(&self) -> f64 {
        0.5 * self.frequency / self.loaded_q
    }

    /// The diameter of its loop in S.
    pub fn height(&self) -> f64 {
        self.coupling_q.map_or(0.0, |coupling_q| 2.0 * self.loaded_q / coupling_q)
    }

    fn new(Mode { pole: Pole { frequency, half_width, .. }, coupling }: Mode) -> Self {
        let least = 0.5 * frequency / HIGHEST_Q;
        let whole = half_width.max(least);
        let (coupling, q) = (coupling.min(whole), |width: f64| 0.5 * frequency / width);
        let internal = whole - coupling;
        Self {
            frequency,
            loaded_q: q(whole),
            coupling_q: (coupling > LEAST_INTERNAL_SHARE * least).then(|| q(coupling)),
            internal_q: (internal > least.max(LEAST_INTERNAL_SHARE * whole)).then(|| q(internal)),
        }
    }
}

pub fn list(subbands: &[Subband], band: &Band) -> Vec<Resonance> {
    let mut found: Vec<Mode> = Vec::new();
    for subband in subbands {
        // A resonance where two subbands meet shows in both.
        let earlier = found.len();
        for mode in modes(subband) {
            let is_other =
                |other: &Mode| other.pole.distance(&mode.pole) > 0.5 * mode.pole.half_width;
            if found[..earlier].iter().all(is_other) && band.covers(mode.pole.frequency) {
                found.push(mode);
            }
        }
    }
    found.sort_by(|a, b| a.pole.frequency.total_cmp(&b.pole.frequency));
    found.into_iter().map(Resonance::new).collect()
}

/// The poles of S, and those that only the probes have resolved.
fn modes(subband: &Subband) -> Vec<Mode> {
    let mut in_s = true_poles(subband);
    let mut hidden = subband.search.modes.clone();
    hidden.retain(|mode| !in_s.iter().any(|pole| mode.is(pole)));
    for mode in &hidden {
        // The fit of S has only a rough idea of a pole that hardly shows in it.
        let is_rough = |pole: &Pole| {
            mode.pole.distance(pole) < mode.pole.half_width.min(pole.half_width)
                && !subband.search.modes.iter().any(|other| other.is(pole))
        };
        in_s.retain(|pole| !is_rough(pole));
    }
    let fit = subband.model.as_ref().map(|model| &model.best);
    let with_coupling = |pole| Some(Mode { pole, coupling: coupling(fit?, &pole) });
    in_s.into_iter().filter_map(with_coupling).chain(hidden).collect()
}

/// The part of a pole's half-width that the ports cause: formulation.md (A9). The residue gives it
/// only behind short feeds without loss, so it starts the search for the zero of det S.
fn coupling(s: &Rational, pole: &Pole) -> f64 {
    let (place, width) = (Complex64::new(pole.frequency, pole.half_width), pole.half_width);
    let residues = s.residues(pole);
    let (ports, first) = (residues.len().isqrt(), length(&residues).min(2.0 * width));
    // Without the pole, det S is nearly linear in the frequency.
    let at = |z: Complex64| {
        let entries = s.continued(z);
        Matrix::from_fn(ports, ports, |i, j| entries[i * ports + j])
    };
    let (mut zero, nudge) = (place - Complex64::I * first * 0.99, 1e-4 * first);
    for _ in 0..MOST_STEPS {
        let growth = solve(&at(zero), &(at(zero + nudge) - at(zero - nudge)));
        let trace: Complex64 = (0..ports).map(|port| growth[(port, port)]).sum();
        let step = (trace / (2.0 * nudge) + (zero - place).inv()).inv();
        if !step.is_finite() || step.norm() < nudge {
            let is_near = (zero.re - place.re).abs() < width && zero.im < width;
            return 0.5 * if is_near { width - zero.im } else { first };
        }
        zero -= step;
    }
    0.5 * first
}

/// formulation.md (A5).
fn loaded_q(pole: &Pole) -> f64 {
    pole.frequency / (2.0 * pole.half_width)
}

/// Moving the reference planes leaves a network's poles where they are, and moves the others.
fn true_poles(subband: &Subband) -> Vec<Pole> {
    let Some(model) = subband.model.as_ref().filter(|model| model.explains_samples) else {
        return Vec::new();
    };
    let is_plausible = |pole: &&Pole| {
        let margin = DRIFT * pole.half_width;
        (subband.start - margin..=subband.stop + margin).contains(&pole.frequency)
            && loaded_q(pole) >= LOWEST_Q
            && (SMALLEST_HEIGHT..=LARGEST_HEIGHT).contains(&pole.height())
    };
    let mut poles: Vec<Pole> = model.poles.iter().filter(is_plausible).copied().collect();
    if !poles.is_empty() {
        let radians_per_hertz = SHIFT / (subband.stop - subband.start);
        let shifted = poles_with_planes_shifted(subband, radians_per_hertz);
        poles.retain(|pole| {
            let residue = pole.residue * (-radians_per_hertz * pole.half_width).exp();
            let overlapping =
                model.poles.iter().filter(|other| other.distance(pole) < 2.0 * pole.half_width);
            let excess = if overlapping.count() > 1 {
                pole.height() / USUAL_OVERLAPPING_HEIGHT
            } else {
                0.0
            };
            let drift = DRIFT / excess.max(1.0).powi(4);
            shifted.iter().any(|other| {
                other.distance(pole) <= drift * pole.half_width
                    && (other.residue / residue - 1.0).abs() <= 4.0 * drift
            })
        });
    }
    poles
}

fn poles_with_planes_shifted(subband: &Subband, radians_per_hertz: f64) -> Vec<Pole> {
    let samples = subband.samples.iter().map(|sample| {
        let turn = Complex64::cis(radians_per_hertz * sample.frequency);
        (sample.frequency, sample.entries.iter().map(|entry| entry * turn).collect())
    });
    let measure = Measure::absolute(subband.measure.origin.len());
    RationalModel::new(FitData::new(samples, &measure)).map_or(Vec::new(), |model| model.poles)
}
