//! Internal to planarem: a stable, passive and reciprocal circuit model of S-parameters.

mod dense;
mod netlist;
mod order;
mod passivity;
mod rational;
mod relocation;
mod residues;
mod samples;
mod symmetric;

use planarem_linalg::Matrix;
use rational::Rational;
use residues::LeastSquares;
use samples::Samples;
use symmetric::Entries;

/// With more, even a model of two poles takes over a minute.
pub const MOST_PORTS: usize = 32;
const MOST_POLES: usize = 200;
/// Poles times distinct entries of S. Enforcing passivity takes the cube of this in time.
const MOST_UNKNOWNS: usize = 4200;
/// With more, a first try without spare poles costs too much.
const FEW_UNKNOWNS: usize = 500;
/// The misfit that is good enough.
const AIM: f64 = 1e-3;
/// A fit that the number of ports holds to a larger error is not worth its long enforcement.
const HOPELESS: f64 = 0.02;

/// A rational S that is passive at all frequencies, and has the data's value at DC.
pub struct Model {
    rational: Rational,
    ports: usize,
    /// The unit of the poles, in hertz.
    top: f64,
    misfit: (f64, f64),
}

impl Model {
    /// Fits S at 50 Ω, given at rising frequencies from 0 Hz.
    ///
    /// `None` if no passive model was found, as with over 32 ports, or many that need many poles.
    pub fn fit(frequencies: &[f64], matrices: &[Matrix]) -> Option<Self> {
        if matrices.first()?.nrows() > MOST_PORTS {
            return None;
        }
        let samples = Samples::new(frequencies, matrices)?;
        let entries = samples.entries.count();
        let room = MOST_UNKNOWNS / entries;
        let most = room - 2 * (room / 7).min(2);
        let fit = order::search(&samples, most.min(MOST_POLES).min(samples.rows()));
        if most < MOST_POLES && fit.error(&samples) > HOPELESS {
            return None;
        }
        let measured = |rational| Self::measured(rational, &samples, frequencies, matrices);
        if let Some(rational) = passivity::as_it_is(&samples, &fit) {
            return Some(measured(rational));
        }

        let order = fit.poles.order();
        let tries = &[0, 2, 4, 8][usize::from(order * entries > FEW_UNKNOWNS)..];
        let mut tries: Vec<_> =
            tries.iter().map(|&n| n.min(room.saturating_sub(order) / 2)).collect();
        tries.dedup();
        let enough = AIM.max(1.3 * measured(fit.rational(&samples, &fit.coordinates)).misfit.0);
        let mut best: Option<Self> = None;
        for pairs in tries {
            let padded = LeastSquares::new(&samples, order::padded(&fit.poles, pairs));
            let Some(model) = passivity::enforced(&samples, &padded).map(measured) else {
                continue;
            };
            if model.misfit.0 <= enough {
                return Some(model);
            }
            if best.as_ref().is_none_or(|best| model.misfit.0 < 0.9 * best.misfit.0) {
                best = Some(model);
            } else if pairs > 2 {
                break;
            }
        }
        best
    }

    fn measured(
        rational: Rational,
        samples: &Samples,
        frequencies: &[f64],
        data: &[Matrix],
    ) -> Self {
        let (ports, top) = (samples.entries.ports, samples.top);
        let mut model = Self { rational, ports, top, misfit: (0.0, 0.0) };
        for (&frequency, given) in frequencies.iter().zip(data) {
            let own = model.at(frequency);
            for at in (0..ports).flat_map(|i| (0..ports).map(move |j| (i, j))) {
                let error = (own[at] - given[at]).norm();
                if error > model.misfit.0 {
                    model.misfit = (error, frequency);
                }
            }
        }
        model
    }

    /// S at 50 Ω.
    pub fn at(&self, frequency: f64) -> Matrix {
        let values = self.rational.at(frequency / self.top);
        Matrix::from_fn(self.ports, self.ports, |i, j| values[Entries::index(i, j)])
    }

    /// The number of poles, which all entries share.
    pub fn order(&self) -> usize {
        self.rational.poles.order()
    }

    /// The largest |ΔS| from the data, and its frequency.
    pub fn misfit(&self) -> (f64, f64) {
        self.misfit
    }

    /// The text of `.subckt NAME p1 ... pN ref`. Port names and notes go into comments.
    pub fn subcircuit(
        &self,
        name: &str,
        port_names: &[Option<String>],
        notes: &[String],
    ) -> String {
        netlist::subcircuit(&self.rational, self.ports, self.top, name, port_names, notes)
    }
}
