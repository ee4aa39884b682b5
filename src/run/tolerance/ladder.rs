//! What is known of one aspect's error, from the changes that its rungs have made.

use super::difference::Difference;
use planarem_mom::Aspect;

/// The share of the error that a rung leaves, at the least and at the most that changes may show. A
/// change that falls faster than the least is taken for luck.
const SHARES: [f64; 2] = [0.45, 0.7];
/// A step that adds few unknowns still takes a trial.
const LEAST_COST: f64 = 0.15;

pub struct Ladder {
    pub aspect: Aspect,
    /// From each mesh that was compared to the next.
    pub changes: Vec<Difference>,
    /// The rung that the last of those steps leads to, while the mesh has not taken it.
    pub pending: Option<i32>,
    /// Of the unknowns, in that step.
    growth: f64,
    /// Why no further step can be tried.
    pub end: Option<End>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    /// Finer rungs give the same mesh.
    Settled,
    /// Its changes no longer fall.
    Erratic,
    Highest,
    TooLarge,
}

impl Ladder {
    pub fn new(aspect: Aspect) -> Self {
        Self { aspect, changes: Vec::new(), pending: None, growth: 1.0, end: None }
    }

    pub fn add(&mut self, change: Difference, rung: i32, growth: f64) {
        let earlier = self.changes.iter().rev().nth(1);
        self.end = earlier.filter(|earlier| earlier.size <= change.size).map(|_| End::Erratic);
        self.changes.push(change);
        (self.pending, self.growth) = (Some(rung), growth);
    }

    /// The error that is left after the last step, in some `part` of the changes.
    fn beyond(&self, part: impl Fn(&Difference) -> f64) -> f64 {
        if self.end == Some(End::Settled) {
            return 0.0;
        }
        let next = |(before, _): (f64, f64), own: f64| {
            let share = (own / (before + f64::MIN_POSITIVE)).clamp(SHARES[0], SHARES[1]);
            (own.max(SHARES[0] * before), share)
        };
        let mut changes = self.changes.iter().map(part);
        let Some(first) = changes.next() else { return f64::INFINITY };
        let (last, share) = changes.fold((first, SHARES[0]), next);
        last * share / (1.0 - share)
    }

    /// The same for the mesh as it is.
    pub fn error_in(&self, part: impl Fn(&Difference) -> f64) -> f64 {
        self.pending.and(self.changes.last()).map_or(0.0, &part) + self.beyond(part)
    }

    pub fn error(&self) -> f64 {
        self.error_in(|change| change.size)
    }

    /// What its next step gains, or is likely to, for the unknowns that it costs. `None` if it has none.
    pub fn worth(&self) -> Option<f64> {
        let gain = match (self.pending, self.end) {
            (_, Some(End::TooLarge)) | (None, Some(_)) => return None,
            (Some(_), _) => self.changes.last()?.size,
            (None, None) => (1.0 - SHARES[0]) * self.error(),
        };
        Some(gain / self.growth.ln().max(LEAST_COST))
    }
}
