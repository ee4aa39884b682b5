//! How much error each piece of signal may take.

use super::Waves;
use planarem_mesh::Exposed;
use std::collections::HashMap;
use std::f64::consts::TAU;

/// A signal's allowance is a share of the wavelength, or of this many times its length if that is less.
const ALLOWANCE_IN_LENGTHS: f64 = 7.0;

/// The error that each piece of signal has been charged with, as a share of what it may have.
pub struct Allowances<'a> {
    pub waves: &'a Waves,
    pub share: f64,
    /// By metal and piece.
    pub lengths: Vec<Vec<f64>>,
    /// Likewise, about its impedance from end to end, without the field's.
    pub ohms: Vec<Vec<f64>>,
    pub spent: HashMap<(usize, usize), f64>,
}

impl Allowances<'_> {
    /// `length` of the signal's line holds as much energy as the change does.
    pub fn cost(&self, length: f64, signal: &Exposed) -> f64 {
        let wavelength = TAU / self.waves.wavenumber(signal.layer, signal.feature_size);
        let own = ALLOWANCE_IN_LENGTHS * self.lengths[signal.layer][signal.piece];
        length / (self.share * wavelength.min(own))
    }

    /// The length of a signal that is the same share of it as so many `squares` of a metal add to its
    /// resistance. Its return has at least one such square.
    pub fn of_squares(&self, squares: f64, per_square: f64, signal: &Exposed) -> f64 {
        let [length, ohms] = [&self.lengths, &self.ohms].map(|all| all[signal.layer][signal.piece]);
        length * squares * per_square / (ohms + per_square + f64::MIN_POSITIVE)
    }

    /// Charges all of `errors`, or none if any signal cannot afford them.
    pub fn afford(&mut self, errors: &[(f64, Exposed)]) -> bool {
        let mut totals = HashMap::new();
        for (length, signal) in errors {
            let key = (signal.layer, signal.piece);
            *totals.entry(key).or_insert(*self.spent.get(&key).unwrap_or(&0.0)) +=
                self.cost(*length, signal);
        }
        let is_within = totals.values().all(|&total| total <= 1.0);
        self.spent.extend(totals.into_iter().filter(|_| is_within));
        is_within
    }
}
