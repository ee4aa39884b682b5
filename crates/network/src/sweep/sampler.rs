//! Adaptive sampling: the frequencies to solve next, until every subband has converged.

use super::band::{Band, sort_distinct};
use super::sample::Solved;
use super::subband::Subband;
use crate::rational::Measure;
use num_complex::Complex64;

/// A fit's cost grows with the fourth power of its samples, so a subband with more is halved.
const MOST_SAMPLES_IN_A_SUBBAND: usize = 56;
/// The largest ratio of two neighbouring samples, in the top decade and below it.
const TOP_DECADE_RATIO: f64 = 1.35;
const LOWER_RATIO: f64 = 4.5;

/// A band wider than this ratio has points where S has hardly begun to change, and an L or a C is
/// read from that change. So its errors count relative to it.
const WIDE_BAND: f64 = 200.0;
/// Its top subband spans at least the first ratio, and each lower one the second. Wider ones would
/// lose their lowest samples to rounding.
const SUBBAND_RATIOS: [f64; 2] = [50.0, 500.0];
/// The promised 0.002 then becomes 1 % of the change in S.
const UNITS_PER_CHANGE: f64 = 5.0;
/// A change in S counts as at least this share of the subband's largest, and as at least what
/// rounding leaves five figures of.
const LEAST_SHARE: f64 = 1e-4;
const LEAST_CHANGE: f64 = 1e-10;

pub struct Sampler {
    /// Rising, each starting at the sample where the last one stops.
    pub subbands: Vec<Subband>,
    /// Whether a subband has had to be halved.
    pub has_halved: bool,
    /// The points that no fit gives closely enough, in relative terms.
    pub unfitted_points: Vec<f64>,
}

/// The frequencies to solve first. A narrow resonance is noticed by its skirts, which fall with
/// the relative distance from it, so the top decade is covered in steps of a fixed ratio.
pub fn initial_samples(band: &Band) -> Vec<f64> {
    let points = band.fitted_points();
    let (start, stop) = (points[0], points[points.len() - 1]);
    let widest = (stop - start) / 5.0;
    // A fit is weakest near its ends.
    let mut frequency = stop - 0.25 * widest;
    let mut frequencies = vec![start, stop];
    frequencies.extend(band.place(frequency, start, stop));
    for count in 0.. {
        let ratio = if frequency > 0.1 * stop { TOP_DECADE_RATIO } else { LOWER_RATIO };
        // Equal steps could alias a long line to a short one. The golden ratio never repeats a step.
        let uneven = 1.0 - 0.2 * (f64::from(count) * 0.618_034).fract();
        let step = uneven * widest.min(frequency * (1.0 - 1.0 / ratio));
        frequency -= step.max(frequency * f64::EPSILON);
        if frequency <= start + 0.1 * step.min(start) {
            break;
        }
        frequencies.extend(band.place(frequency, start, stop));
    }
    sort_distinct(&mut frequencies);
    frequencies
}

/// Errors relative to how far S is from the real part of the first sample, as long as that is strict.
fn relative_to_change(samples: &[Solved]) -> Measure {
    let origin = samples[0].entries.iter().map(|entry| entry.re.into()).collect();
    let measure = Measure { origin, per_size: UNITS_PER_CHANGE, limits: [0.0, 1.0] };
    let largest = samples.iter().map(|sample| measure.size(&sample.entries)).fold(0.0, f64::max);
    let least = UNITS_PER_CHANGE * (LEAST_SHARE * largest).max(LEAST_CHANGE);
    Measure { limits: [least, 1.0], ..measure }
}

impl Sampler {
    pub fn new(samples: &[Solved], band: &Band) -> Self {
        let subband = |samples: &[Solved]| {
            Subband::new(
                samples[0].frequency,
                samples[samples.len() - 1].frequency,
                samples.to_vec(),
            )
        };
        let (start, mut last) = (samples[0].frequency, samples.len() - 1);
        let mut subbands = Vec::new();
        if samples[last].frequency <= WIDE_BAND * start || !band.can_sample_between {
            (subbands, last) = (vec![subband(samples)], 0);
        }
        while last > 0 {
            let low = samples[last].frequency / SUBBAND_RATIOS[subbands.len().min(1)];
            let first = (samples.iter())
                .rposition(|sample| (LOWER_RATIO * start..=low).contains(&sample.frequency))
                .unwrap_or(0);
            let mut own = subband(&samples[first..=last]);
            own.measure = relative_to_change(&own.samples);
            subbands.insert(0, own);
            last = first;
        }
        Self { subbands, has_halved: false, unfitted_points: Vec::new() }
    }

    /// Up to `batch` frequencies that have not been added. None once the sweep has converged.
    pub fn next_samples(&mut self, band: &Band, batch: usize) -> Vec<f64> {
        let mut index = 0;
        while let Some(subband) = self.subbands.get_mut(index) {
            subband.refit(band);
            if subband.samples.len() > MOST_SAMPLES_IN_A_SUBBAND && !subband.next_samples.is_empty()
            {
                self.unfitted_points.extend(subband.delicate_points(band));
                self.has_halved = true;
                let halves = subband.halves();
                self.subbands.splice(index..=index, halves);
            } else {
                index += 1;
            }
        }
        self.subbands
            .iter()
            .flat_map(|subband| &subband.next_samples)
            .take(batch)
            .copied()
            .collect()
    }

    /// Multiplies the error that is allowed.
    pub fn scale_errors(&mut self, factor: f64) {
        self.subbands.iter_mut().for_each(|subband| subband.scale_errors(factor));
    }

    pub fn add(&mut self, sample: Solved) {
        let index = self.subband_of(sample.frequency);
        self.subbands[index].add(sample);
    }

    /// The fitted entries of S, if there is a fit.
    pub fn at(&self, frequency: f64) -> Option<Vec<Complex64>> {
        Some(self.subbands[self.subband_of(frequency)].model.as_ref()?.best.at(frequency))
    }

    fn subband_of(&self, frequency: f64) -> usize {
        self.subbands
            .partition_point(|subband| subband.stop < frequency)
            .min(self.subbands.len() - 1)
    }
}
