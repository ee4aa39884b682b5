//! A part of the band with one rational model, its error indicator, and the choice of next samples.

use super::band::{Band, sort_distinct};
use super::model::RationalModel;
use super::sample::Solved;
use super::search::Search;
use crate::rational::{FitData, Measure, Pole, Rational};
use std::f64::consts::FRAC_PI_2;

/// The error indicator's limit in formulation.md (A4): a third of the promised 0.002.
const TOLERANCE: f64 = 7e-4;
/// How many samples in a row must be predicted, since one can be right by luck.
const PREDICTIONS: usize = 2;
/// The error that a prediction may have: half the promised 0.002.
const PREDICTION_TOLERANCE: f64 = 1e-3;
/// Where the error indicator is evaluated, as fractions of the gap between two samples.
const CHECKS: [f64; 5] = [0.1, 0.3, 0.5, 0.7, 0.9];
/// An error this large is not removed by a sample elsewhere, so its own may join the same batch.
const GROSS_ERROR: f64 = 0.02;
/// The samples that a subband keeps beyond the end that it shares with another.
const OVERLAP: usize = 3;
/// A pole is sampled if it would show in S by half the promised 0.002,
const VISIBLE_HEIGHT: f64 = 1e-3;
/// or if its residue over its frequency is that of a full resonance with a Q of 25,000.
const VISIBLE_RESIDUE: f64 = 2e-5;
/// The closest that two samples come, relative to their frequency.
const RESOLUTION: f64 = 1e-9;

/// The samples that a search may spend without a fit to go by. They resolve some tens of poles.
const MOST_BLIND_SAMPLES: usize = 90;

/// A frequency worth solving.
#[derive(Clone, Copy, Debug)]
struct Candidate {
    frequency: f64,
    /// The error in S that the fit may have there.
    error_indicator: f64,
    /// The distance to the nearest sample, from 0 to 1.
    spacing: f64,
}

pub struct Subband {
    /// The two ends, which are both samples.
    pub start: f64,
    pub stop: f64,
    /// Rising. A few may lie beyond the ends.
    pub samples: Vec<Solved>,
    pub measure: Measure,
    pub model: Option<RationalModel>,
    /// It starts when the fit of S has converged.
    pub search: Search,
    blind_samples: usize,
    /// The frequencies to solve, most urgent first. Empty once the subband has converged.
    pub next_samples: Vec<f64>,
    /// The fit before the last samples came.
    previous: Option<Rational>,
    /// How many samples in a point the fit has predicted.
    predicted: usize,
    /// Whether the fit explains the samples and its error indicator is within `TOLERANCE`.
    meets_tolerance: bool,
    is_stale: bool,
}

impl Subband {
    pub fn new(start: f64, stop: f64, samples: Vec<Solved>) -> Self {
        Self {
            start,
            stop,
            measure: Measure::absolute(samples[0].entries.len()),
            samples,
            model: None,
            search: Search::default(),
            blind_samples: 0,
            next_samples: Vec::new(),
            previous: None,
            predicted: 0,
            meets_tolerance: false,
            is_stale: true,
        }
    }

    pub fn add(&mut self, sample: Solved) {
        let is_predicted = |model: &RationalModel| {
            self.measure.error(&sample.entries, &model.best.at(sample.frequency))
                <= PREDICTION_TOLERANCE
        };
        self.predicted =
            if self.model.as_ref().is_some_and(is_predicted) { self.predicted + 1 } else { 0 };
        self.samples.insert(self.gap_of(sample.frequency), sample);
        self.is_stale = true;
    }

    pub fn scale_errors(&mut self, factor: f64) {
        self.measure.per_size *= factor;
        self.measure.limits = self.measure.limits.map(|limit| limit * factor);
        self.is_stale = true;
    }

    /// Two subbands that meet at the middle sample. A fit is weakest at its ends, so they overlap.
    pub fn halves(&self) -> [Self; 2] {
        let middle = self.samples.len() / 2;
        let shared = self.samples[middle].frequency;
        [
            Self::new(self.start, shared, self.samples[..=middle + OVERLAP].to_vec()),
            Self::new(shared, self.stop, self.samples[middle - OVERLAP..].to_vec()),
        ]
        .map(|half| Self {
            blind_samples: self.blind_samples,
            measure: Measure { limits: [self.measure.limits[1]; 2], ..half.measure },
            ..half
        })
    }

    /// Brings the model and the next samples up to date with the samples.
    pub fn refit(&mut self, band: &Band) {
        if std::mem::take(&mut self.is_stale) {
            self.previous = self.model.take().map(|model| model.best);
            let samples = self.samples.iter().map(|s| (s.frequency, s.entries.clone()));
            self.model = RationalModel::new(FitData::new(samples, &self.measure));
            self.next_samples = self.choose_next_samples(band);
            // Near a narrow pole, the probes' fit knows sooner where it is than that of S.
            let is_due = self.next_samples.is_empty() || !self.search.at_poles.is_empty();
            if is_due && band.can_sample_between {
                self.continue_search(band);
            }
        }
    }

    fn continue_search(&mut self, band: &Band) {
        let in_s = self.model.as_ref().map_or(&[][..], |model| &model.poles);
        self.search = Search::new(&self.samples, [self.start, self.stop], band, in_s);
        if !self.search.at_poles.is_empty() {
            self.next_samples = self.search.at_poles.clone();
            sort_distinct(&mut self.next_samples);
        } else if self.next_samples.is_empty() && self.blind_samples < MOST_BLIND_SAMPLES {
            self.next_samples.extend(self.search.in_gap);
            self.blind_samples += self.next_samples.len();
        }
    }

    /// The points where a relative measure is stricter than the absolute one.
    pub fn delicate_points(&self, band: &Band) -> Vec<f64> {
        let is_delicate = |&f: &f64| {
            self.samples_around(f).is_some()
                && self.measure.unit(&self.samples[self.gap_of(f) - 1].entries)
                    < self.measure.limits[1]
        };
        band.points.iter().copied().filter(is_delicate).collect()
    }

    fn choose_next_samples(&mut self, band: &Band) -> Vec<f64> {
        let mut candidates: Vec<Candidate> =
            self.checks(band).into_iter().map(|f| self.candidate(f)).collect();
        // A sample beside another says little.
        candidates.sort_by(|a, b| {
            (b.error_indicator * b.spacing).total_cmp(&(a.error_indicator * a.spacing))
        });
        let is_large = |candidate: &Candidate| candidate.error_indicator > TOLERANCE;
        let has_large_errors = candidates.iter().any(is_large);
        if has_large_errors {
            candidates.retain(is_large);
        }
        let model = self.model.as_ref().filter(|model| model.explains_samples);
        let meets_tolerance = model.is_some() && !has_large_errors;
        let met_tolerance = std::mem::replace(&mut self.meets_tolerance, meets_tolerance);
        let trusted = model.filter(|_| meets_tolerance || self.predicted > 0);
        if let Some(frequency) = trusted.and_then(|model| self.unseen_pole(model, band)) {
            vec![frequency]
        } else if meets_tolerance && met_tolerance && self.predicted >= PREDICTIONS {
            Vec::new()
        } else {
            self.separate_places(&candidates)
        }
    }

    /// The first candidate, and others whose error its sample will not remove. They add at most a
    /// quarter to the samples, which bounds what a batch can waste.
    fn separate_places(&self, candidates: &[Candidate]) -> Vec<f64> {
        let mut places: Vec<f64> =
            candidates.iter().take(1).map(|candidate| candidate.frequency).collect();
        for candidate in
            candidates.iter().filter(|candidate| candidate.error_indicator > GROSS_ERROR)
        {
            let gap = self.gap_of(candidate.frequency);
            let is_separate = places.iter().all(|&other| self.gap_of(other).abs_diff(gap) > 1);
            if is_separate && places.len() < self.samples.len() / 4 {
                places.push(candidate.frequency);
            }
        }
        places
    }

    /// The frequencies at which to judge the fit: in every gap, and across every narrow pole.
    fn checks(&self, band: &Band) -> Vec<f64> {
        let mut checks = Vec::new();
        let own = &self.samples[self.gap_of(self.start)..=self.gap_of(self.stop)];
        for pair in own.windows(2) {
            let (low, high) = (pair[0].frequency, pair[1].frequency);
            let places = CHECKS.iter().map(|&t| band.place(low * (high / low).powf(t), low, high));
            checks.extend(places.flatten());
        }
        for pole in self.model.iter().flat_map(|model| &model.poles) {
            for offset in [-1.0, 0.0, 1.0] {
                let frequency = pole.frequency + offset * pole.half_width;
                let Some((low, high)) = self.samples_around(frequency) else { continue };
                if pole.half_width.abs() < 0.25 * (high - low) {
                    checks.extend(band.place(frequency, low, high));
                }
            }
        }
        checks
    }

    /// The error indicator is formulation.md (A3).
    fn candidate(&self, frequency: f64) -> Candidate {
        // Where the fit knows nothing, the widest gap comes first.
        let spacing = self.spacing(frequency);
        let mut error_indicator = 0.3 + 3.0 * spacing;
        if let (Some(model), Some(previous)) = (&self.model, &self.previous) {
            let value = model.best.at(frequency);
            let change = self.measure.error(&value, &previous.at(frequency));
            let noise = model.error_from_noise(frequency, &value) / self.measure.unit(&value);
            error_indicator = error_indicator.min(change.max(noise));
        }
        Candidate { frequency, error_indicator, spacing }
    }

    /// Where to solve for a pole so narrow that the samples have seen only its skirts.
    fn unseen_pole(&self, model: &RationalModel, band: &Band) -> Option<f64> {
        let is_strong = |pole: &&Pole| pole.residue > VISIBLE_RESIDUE * pole.frequency;
        let place = |pole: &Pole| {
            let (frequency, width) = (pole.frequency, pole.half_width.abs());
            let (low, high) = self.samples_around(frequency).filter(|_| band.covers(frequency))?;
            if (frequency - low).min(high - frequency) <= width.max(RESOLUTION * frequency) {
                None
            } else if band.can_sample_between {
                let point = band.place(frequency, frequency - 0.5 * width, frequency + 0.5 * width);
                point.or(Some(frequency))
            } else {
                band.place(frequency, low, high)
            }
        };
        let is_visible = |pole: &&Pole| is_strong(pole) || pole.height() > VISIBLE_HEIGHT;
        (model.poles.iter().filter(is_visible).find_map(place))
            .or_else(|| model.richer.as_ref()?.poles().iter().filter(is_strong).find_map(place))
    }

    /// The distance to the nearest sample, on a scale where Chebyshev points in f² are evenly spaced.
    /// Near an end a fit can pass a resonance off as poles beyond that end, so samples crowd there.
    fn spacing(&self, frequency: f64) -> f64 {
        let rise = |f: f64| (f - self.start) * (f + self.start);
        let angle = |f: f64| (rise(f) / rise(self.stop)).sqrt().asin() / FRAC_PI_2;
        let here = angle(frequency);
        let around = self.samples_around(frequency);
        around.map_or(0.0, |(low, high)| (here - angle(low)).min(angle(high) - here))
    }

    /// The number of samples below `frequency`.
    fn gap_of(&self, frequency: f64) -> usize {
        self.samples.partition_point(|sample| sample.frequency < frequency)
    }

    fn samples_around(&self, frequency: f64) -> Option<(f64, f64)> {
        let gap = self.gap_of(frequency);
        let is_inside = self.start < frequency && frequency < self.stop;
        is_inside.then(|| (self.samples[gap - 1].frequency, self.samples[gap].frequency))
    }
}
