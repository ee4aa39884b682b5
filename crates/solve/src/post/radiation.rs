//! The far field of currents in a stack, and the power in it and in the stack's guided waves.
//!
//! With R the currents' reaction with a unit plane wave from the observer's direction,
//! r·exp(jkr)·E = −jωμ0·R/(4π).

use super::feeds::RadiatingFeed;
use super::losses::stages;
use super::spectrum::Spectrum;
use num_complex::Complex64;
use planarem_codes::Code;
use planarem_geometry::Vector;
use planarem_green::{
    GreenError, Incoming, MeanField, Merging, PlaneWaves, ZProfile, far_wavenumber,
};
use planarem_linalg::Matrix;
use planarem_media::{Stack, VACUUM_IMPEDANCE, vacuum_wavenumber};
use planarem_mom::integrals::{Cell, Current};
use planarem_mom::{Diagnostic, Model, gauss};
use rayon::prelude::*;
use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::Arc;

/// A lossy half-space absorbs all that enters it in the end. Its far field is what is left this many
/// wavelengths in, so that no result jumps between none and a trace of loss.
const FAR_WAVELENGTHS: f64 = 1000.0;
/// A far field that keeps less of its power is none.
const ABSORBED: f64 = 1e-9;
/// Between this fraction and the rest, that distance shows in the result.
const FADING: f64 = 0.01;
const PANEL_POINTS: usize = 8;
/// The fraction of the power by which a panel's two halves may differ from it.
const TOLERANCE: f64 = 1e-6;
const MOST_HALVINGS: usize = 12;
/// Round the horizon, for the narrow lobes along a feed.
const LEAST_AZIMUTHS: usize = 120;
const PEAK_RADIANS: f64 = 1e-5;

/// The stack with all its losses, without those of its dielectrics, and without any.
pub struct Media {
    stages: Vec<PlaneWaves>,
    merging: Merging,
    /// Below and above: the fraction of the power that reaches the far field.
    transmitted: [f64; 2],
    k0: f64,
    /// No wave that leaves is slower.
    far_wavenumber: f64,
    plate_couplings: Vec<f64>,
    /// By z-profile.
    is_magnetic: Vec<bool>,
    /// No field leaves a box for the far zone.
    is_boxed: bool,
}

impl Media {
    /// For the model's currents on some `z_profiles` of a `stack`.
    pub fn new(
        model: &Model,
        (stack, z_profiles): (&Stack, &[ZProfile]),
        frequency: f64,
    ) -> Result<Self, GreenError> {
        let (stacks, merging) = (stages(stack, frequency), Merging::new(stack, z_profiles));
        let transmitted = [model.stack.below, model.stack.above].map(|side| {
            let indices = side
                .medium()
                .map(|medium| medium.axes().map(|own| own.permittivity(frequency).sqrt()));
            let fraction = indices
                .map_or(0.0, |[a, b]| (TAU * FAR_WAVELENGTHS * (a.im / a.re + b.im / b.re)).exp());
            if fraction < ABSORBED || model.enclosure.is_some() { 0.0 } else { fraction }
        });
        let stages = stacks.iter().map(|stack| PlaneWaves::new(stack, frequency, &merging.parts));
        Ok(Self {
            stages: stages.collect::<Result<_, _>>()?,
            transmitted,
            k0: vacuum_wavenumber(frequency),
            far_wavenumber: far_wavenumber(&stacks[2], frequency),
            plate_couplings: model.plate_couplings.clone(),
            merging,
            is_magnetic: z_profiles.iter().map(|own| own.flow.is_magnetic()).collect(),
            is_boxed: model.enclosure.is_some(),
        })
    }

    pub fn warning(&self) -> Option<Diagnostic> {
        let fraction =
            self.transmitted.into_iter().find(|own| (FADING..1.0 - FADING).contains(own))?;
        let cause = format!(
            "a half-space has so little loss that {:.0} % of what enters it is left after \
             {FAR_WAVELENGTHS} wavelengths, and that counts as radiated",
            100.0 * fraction
        );
        let remedy =
            "remove its loss to count all of it, or raise its loss tangent to 0.001 to count none";
        Some(Diagnostic::new(Code::FadingHalfSpace, cause, remedy))
    }
}

/// In watts.
#[derive(Default)]
pub(super) struct Flux {
    pub radiated: f64,
    pub radiated_without_dielectric_loss: f64,
    pub radiated_without_loss: f64,
    /// In the lossless stack.
    pub guided: f64,
    pub peak: [f64; 2],
}

/// What lies between two values of θ.
#[derive(Clone, Copy, Default)]
struct Zone {
    /// For each stage of the stack.
    watts: [f64; 3],
    intensity: f64,
    peak: [f64; 2],
}

impl Zone {
    fn joined(self, other: Self) -> Self {
        let watts = std::array::from_fn(|stage| self.watts[stage] + other.watts[stage]);
        Self { watts, ..if other.intensity > self.intensity { other } else { self } }
    }
}

pub struct Radiator {
    media: Arc<Media>,
    mesh: Spectrum,
    feeds: Vec<RadiatingFeed>,
}

impl Radiator {
    pub(super) fn new(
        model: &Model,
        media: Arc<Media>,
        currents: &[(Cell, Current)],
        coefficients: &Matrix,
        feeds: Vec<RadiatingFeed>,
    ) -> Self {
        let bound = media.far_wavenumber.max(media.k0);
        Self {
            mesh: Spectrum::new(model, (currents, media.merging.count()), coefficients, bound),
            media,
            feeds,
        }
    }

    /// r·exp(jkr)·E along θ̂ and φ̂ in volts, and the watts per steradian. θ is from 0 to π.
    pub fn far_field(&self, theta: f64, phi: f64) -> ([Complex64; 2], f64) {
        let is_above =
            theta < FRAC_PI_2 || theta < FRAC_PI_2 + 1e-12 && self.media.transmitted[1] > 0.0;
        let end = usize::from(is_above);
        let waves = self.incoming(0, end, theta);
        let reactions = reactions(&waves, &self.moments_for(&waves, phi));
        let scale = -Complex64::I * self.media.k0 * VACUUM_IMPEDANCE / (4.0 * PI);
        (reactions.map(|reaction| reaction * scale), self.intensity(end, reactions))
    }

    fn incoming(&self, stage: usize, end: usize, theta: f64) -> Vec<Incoming> {
        let fraction = if stage == 0 { self.media.transmitted[end] } else { 1.0 };
        let mut waves = if fraction > 0.0 {
            self.media.stages[stage].from_space(end, theta)
        } else {
            Vec::new()
        };
        waves.iter_mut().for_each(|own| own.fields = self.media.merging.fields(&own.fields));
        for MeanField { te, tm, tm_vertical } in waves.iter_mut().flat_map(|wave| &mut wave.fields)
        {
            [te, tm, tm_vertical].into_iter().for_each(|field| *field *= fraction.sqrt());
        }
        waves
    }

    fn moments_for(&self, waves: &[Incoming], phi: f64) -> Vec<Vec<[Complex64; 3]>> {
        waves.iter().map(|wave| self.moments(wave.wavenumber, phi)).collect()
    }

    fn intensity(&self, end: usize, [tm, te]: [Complex64; 2]) -> f64 {
        let index = self.media.stages[2].index(end).unwrap_or(0.0);
        index * VACUUM_IMPEDANCE / 2.0
            * (self.media.k0 / (4.0 * PI)).powi(2)
            * (tm.norm_sqr() + te.norm_sqr())
    }

    /// By z-profile: along the direction `phi`, across it, and upward. An opening has ẑ × M.
    fn moments(&self, wavenumber: f64, phi: f64) -> Vec<[Complex64; 3]> {
        let (sin, cos) = phi.sin_cos();
        let wavevector = wavenumber * Vector::new(cos, sin);
        let mut moments = self.mesh.at(wavevector);
        self.feeds.iter().for_each(|radiating| radiating.add_spectrum(wavevector, &mut moments));
        for ([x, y, _], &is_magnetic) in moments.iter_mut().zip(&self.media.is_magnetic) {
            let [along, across] = [*x * cos + *y * sin, *y * cos - *x * sin];
            (*x, *y) = if is_magnetic { (-across, along) } else { (along, across) };
        }
        moments
    }

    /// Evenly round a circle, each with its weight. None lies along a feed of the usual directions.
    fn azimuths(&self, wavenumber: f64) -> impl Iterator<Item = (f64, f64)> {
        let least = if self.feeds.is_empty() { 24 } else { LEAST_AZIMUTHS };
        let count = least + 8 * (0.3 * wavenumber * self.mesh.radius).ceil() as usize;
        let step = TAU / count as f64;
        (0..count).map(move |index| ((index as f64 + 0.5) * step, step))
    }

    pub(super) fn flux(&self) -> Flux {
        if self.media.is_boxed {
            return Flux::default();
        }
        let of_guided = |mut wave: Incoming| -> f64 {
            wave.fields = self.media.merging.fields(&wave.fields);
            let watts = self.azimuths(wave.wavenumber).map(|(phi, weight)| {
                let [tm, te] = react(&wave, &self.moments(wave.wavenumber, phi));
                weight * (tm + te).norm_sqr()
            });
            watts.sum()
        };
        let panels: Vec<_> = (0..2).flat_map(|end| self.panels(end)).collect();
        let rough: Vec<_> = panels.par_iter().map(|&(end, span)| self.zone(end, span)).collect();
        let tolerance = TOLERANCE * rough.iter().map(|zone| zone.watts[2]).sum::<f64>();
        let refined = panels
            .par_iter()
            .zip(rough)
            .map(|(&(end, span), zone)| self.refined(end, span, zone, tolerance, MOST_HALVINGS));
        let whole = refined.collect::<Vec<_>>().into_iter().fold(Zone::default(), Zone::joined);
        Flux {
            radiated: whole.watts[0],
            radiated_without_dielectric_loss: whole.watts[1],
            radiated_without_loss: whole.watts[2],
            guided: self.media.stages[2].guided(&self.media.plate_couplings).map(of_guided).sum(),
            peak: self.climbed(whole.peak),
        }
    }

    /// Spans of θ that cover a half-space. They shrink toward the horizon and the critical angle,
    /// where a thin stack's pattern changes within a narrow range.
    fn panels(&self, end: usize) -> Vec<(usize, [f64; 2])> {
        let ideal = &self.media.stages[2];
        let Some(index) = ideal.index(end) else { return Vec::new() };
        let count = 2 + (self.media.k0 * index * self.mesh.radius / 2.0) as usize;
        let mut angles: Vec<_> = (0..=count).map(|i| FRAC_PI_2 * i as f64 / count as f64).collect();
        for edge in ideal.critical_angles(end).into_iter().chain([FRAC_PI_2]) {
            angles.extend([-0.1, -0.01, -0.001, 0.0, 0.001, 0.01, 0.1].map(|offset| edge + offset));
        }
        angles.retain(|angle| (0.0..=FRAC_PI_2).contains(angle));
        angles.iter_mut().filter(|_| end == 0).for_each(|angle| *angle = PI - *angle);
        angles.sort_by(f64::total_cmp);
        angles.dedup();
        angles.windows(2).map(|pair| (end, [pair[0], pair[1]])).collect()
    }

    fn zone(&self, end: usize, span: [f64; 2]) -> Zone {
        let mut zone = Zone::default();
        for (theta, height) in gauss::over(PANEL_POINTS, span) {
            let waves = [0, 1, 2].map(|stage| self.incoming(stage, end, theta));
            let wavenumber = waves[2].iter().map(|wave| wave.wavenumber).fold(0.0, f64::max);
            for (phi, width) in self.azimuths(wavenumber) {
                let moments = self.moments_for(&waves[2], phi);
                let intensities =
                    waves.each_ref().map(|waves| self.intensity(end, reactions(waves, &moments)));
                let watts = intensities.map(|intensity| intensity * theta.sin() * height * width);
                zone = zone.joined(Zone { watts, intensity: intensities[0], peak: [theta, phi] });
            }
        }
        zone
    }

    fn refined(
        &self,
        end: usize,
        [low, high]: [f64; 2],
        whole: Zone,
        tolerance: f64,
        halvings: usize,
    ) -> Zone {
        let spans = [[low, low.midpoint(high)], [low.midpoint(high), high]];
        let halves = spans.map(|span| self.zone(end, span));
        let both = halves[0].joined(halves[1]);
        let is_rough =
            (0..3).any(|stage| (both.watts[stage] - whole.watts[stage]).abs() > tolerance);
        if !is_rough || halvings == 0 {
            return both;
        }
        let [first, second] =
            [0, 1].map(|i| self.refined(end, spans[i], halves[i], tolerance, halvings - 1));
        first.joined(second)
    }

    /// The top of the lobe that holds a direction. Steps along the axes of space pass the poles.
    fn climbed(&self, start: [f64; 2]) -> [f64; 2] {
        let intensity = |[theta, phi]: [f64; 2]| self.far_field(theta, phi).1;
        let (mut best, mut greatest, mut step) = (start, intensity(start), 0.05);
        while step > PEAK_RADIANS {
            let [theta, phi] = best;
            let neighbours = (0..6).map(|index| {
                let mut ray = [theta.sin() * phi.cos(), theta.sin() * phi.sin(), theta.cos()];
                ray[index / 2] += if index % 2 == 0 { step } else { -step };
                let angles = [ray[0].hypot(ray[1]).atan2(ray[2]), ray[1].atan2(ray[0])];
                (angles, intensity(angles))
            });
            match neighbours.max_by(|a, b| a.1.total_cmp(&b.1)) {
                Some(next) if next.1 > greatest * (1.0 + 1e-9) => (best, greatest) = next,
                _ => step /= 2.0,
            }
        }
        best
    }
}

/// With all of some waves, each with its own moments.
fn reactions(waves: &[Incoming], moments: &[Vec<[Complex64; 3]>]) -> [Complex64; 2] {
    let each = waves.iter().zip(moments).map(|(wave, moments)| react(wave, moments));
    each.fold([Complex64::ZERO; 2], |sum, own| [sum[0] + own[0], sum[1] + own[1]])
}

/// With the wave's TM part, and with its TE part.
fn react(wave: &Incoming, moments: &[[Complex64; 3]]) -> [Complex64; 2] {
    let z_profiles = wave.fields.iter().zip(moments);
    z_profiles.fold([Complex64::ZERO; 2], |[tm, te], (field, [along, across, up])| {
        [tm + field.tm * along + field.tm_vertical * up, te + field.te * across]
    })
}
