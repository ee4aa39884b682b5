//! The sweep of a layout with its parts, from that of the layout alone. It solves no fields.

use super::band::Band;
use super::{Aim, Curve, FrequencyPoints, Resonance, SampleCache, Sampling, Sweep};
use super::{open_range, resonances, run};
use crate::{Part, attach};
use std::convert::Infallible;

/// Below this loaded Q, a resonance of the layout shows at the usual samples.
const NARROW_Q: f64 = 50.0;
/// A resonance with a smaller loop in S is not in the fit, and no part can change it much.
const HIDDEN_HEIGHT: f64 = 2e-3;

impl Sweep {
    /// `self` is of every port at 50 Ω, and `terminations` are the ohms of those that stay.
    pub fn with_parts(
        &self,
        points: &FrequencyPoints,
        parts: &[Part],
        terminations: &[f64],
    ) -> Self {
        let loaded = |frequency: f64, bare: &_| attach(bare, parts, terminations, frequency);
        let at = |curve: &Curve, frequency: f64| loaded(frequency, &curve.at(frequency));
        let is_rational = parts.iter().all(|part| matches!(part, Part::Series { .. }));
        let (frequencies, searched) = match &self.curve {
            None => (self.frequencies.clone(), None),
            Some(curve) if is_rational => {
                let narrow = self.resonances.iter().filter(|own| own.loaded_q > NARROW_Q);
                let aim =
                    Aim { suspects: narrow.map(|own| own.frequency).collect(), is_close: false };
                let solve =
                    |all: &[f64]| Ok::<_, Infallible>(all.iter().map(|&f| at(curve, f)).collect());
                let Ok(fitted) = run(points, Sampling::Adaptive, SampleCache::new(solve, 1), aim);
                (fitted.frequencies.clone(), Some(fitted))
            }
            Some(curve) => {
                let entries = |f: f64| {
                    Some(at(curve, f).s.col_iter().flat_map(|c| c.iter().copied()).collect())
                };
                (open_range::resolving_points(&Band::new(points), &entries, &self.resonances), None)
            }
        };
        let samples: Vec<_> = match &self.curve {
            Some(curve) => frequencies.iter().map(|&frequency| at(curve, frequency)).collect(),
            None => {
                frequencies.iter().zip(&self.samples).map(|(&f, bare)| loaded(f, bare)).collect()
            }
        };
        let has_failed = |own: &Self| own.is_search_unfinished || own.curve.is_none();
        let is_search_unfinished =
            self.is_search_unfinished || searched.as_ref().is_some_and(has_failed);
        let mut found =
            searched.map_or_else(|| resonances(&frequencies, &samples), |fitted| fitted.resonances);
        let hidden: Vec<_> = self.resonances.iter().filter_map(|own| own.hidden(&found)).collect();
        found.extend(hidden);
        found.sort_by(|a, b| a.frequency.total_cmp(&b.frequency));
        let (solved, outcome) = (self.solved.clone(), self.outcome);
        Self {
            frequencies,
            samples,
            solved,
            resonances: found,
            outcome,
            is_search_unfinished,
            curve: None,
        }
    }
}

impl Resonance {
    /// If no port sees it, and it is not among those `found`.
    fn hidden(&self, found: &[Self]) -> Option<Self> {
        let is_seen = self.height() > HIDDEN_HEIGHT;
        let is_same =
            |other: &Self| (other.frequency / self.frequency - 1.0).abs() < 1.0 / self.loaded_q;
        (!is_seen && !found.iter().any(is_same)).then_some(Self { coupling_q: None, ..*self })
    }
}
