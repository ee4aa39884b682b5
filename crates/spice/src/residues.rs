//! The least-squares fit for given poles.

use crate::dense::{inner, plus, times, transposed_times, whitening};
use crate::rational::{Poles, Rational};
use crate::samples::Samples;
use crate::symmetric::unstacked;
use planarem_linalg::RealMatrix;

/// What a coefficient costs, as an error in S. It keeps the terms from cancelling by many digits.
pub const RIDGE: f64 = 1e-6;

/// In the coordinates of an orthonormal basis, where the squared error of any other choice is
/// this one's and the squared distance from it.
pub struct LeastSquares {
    pub poles: Poles,
    /// Turns coordinates into coefficients.
    pub whitening: RealMatrix,
    /// At the rows, weighted.
    pub basis: RealMatrix,
    /// A column for each entry.
    pub coordinates: RealMatrix,
    /// The largest weighted error in each row.
    pub errors: Vec<f64>,
    /// The root mean square of the weighted errors.
    pub rms: f64,
}

impl LeastSquares {
    pub fn new(samples: &Samples, poles: Poles) -> Self {
        let (rows, plain) = (samples.rows(), poles.sampled(&samples.frequencies));
        let weighted = RealMatrix::from_fn(2 * rows, poles.order(), |i, k| {
            plain[(i, k)] * samples.weights[i % rows]
        });
        let whitening = whitening(&weighted, RIDGE);
        let basis = times(&weighted, &whitening);
        let coordinates = transposed_times(&basis, &samples.changes);
        let left = plus(&samples.changes, -1.0, &times(&basis, &coordinates));
        let largest = |row| {
            (0..left.ncols()).map(|e| unstacked(&left, row, e).norm_sqr()).fold(0.0, f64::max)
        };
        let errors = (0..rows).map(|row| largest(row).sqrt()).collect();
        let rms = (inner(&left, &left) / (rows.max(1) * left.ncols()) as f64).sqrt();
        Self { poles, whitening, basis, coordinates, errors, rms }
    }

    pub fn weighted_error(&self) -> f64 {
        self.errors.iter().copied().fold(0.0, f64::max)
    }

    /// The largest |ΔS|.
    pub fn error(&self, samples: &Samples) -> f64 {
        self.errors.iter().zip(&samples.weights).map(|(e, weight)| e / weight).fold(0.0, f64::max)
    }

    pub fn rational(&self, samples: &Samples, coordinates: &RealMatrix) -> Rational {
        let coefficients = times(&self.whitening, coordinates);
        Rational { poles: self.poles.clone(), dc: samples.dc.clone(), coefficients }
    }
}
