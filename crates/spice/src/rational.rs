//! S(s) = S(0) + Σ Cₖ·φₖ(s), with real symmetric Cₖ and φₖ(0) = 0.
//!
//! No choice of the Cₖ can then move the DC value or break reciprocity. A pole p gives
//! ζ·s/(s − p), where its damping ratio ζ keeps the peak near 1 whatever the Q. A conjugate pair
//! gives the two real combinations of its two terms.

use crate::symmetric::stacked;
use num_complex::Complex64;
use planarem_linalg::RealMatrix;

/// Stable poles in units of the top frequency. One above the real axis stands for its pair.
#[derive(Clone, Default)]
pub struct Poles(pub Vec<Complex64>);

pub fn damping(pole: Complex64) -> f64 {
    -pole.re / pole.norm()
}

/// How many functions a pole gives.
pub fn width(pole: Complex64) -> usize {
    if pole.im == 0.0 { 1 } else { 2 }
}

impl Poles {
    pub fn order(&self) -> usize {
        self.0.iter().map(|&pole| width(pole)).sum()
    }

    /// Each pole, with the index of its first function.
    pub fn indexed(&self) -> impl Iterator<Item = (usize, Complex64)> {
        self.0.iter().scan(0, |next, &pole| {
            *next += width(pole);
            Some((*next - width(pole), pole))
        })
    }

    /// The φₖ, or anything linear in them, from the same of s/(s − p).
    pub fn combined(&self, term: impl Fn(Complex64) -> Complex64) -> Vec<Complex64> {
        let mut values = Vec::with_capacity(2 * self.0.len());
        for &pole in &self.0 {
            let (own, other, half) = (term(pole), term(pole.conj()), 0.5 * damping(pole));
            let both = [half * (own + other), half * (other - own) * Complex64::I];
            values.extend(&both[..width(pole)]);
        }
        values
    }

    pub fn functions(&self, frequency: f64) -> Vec<Complex64> {
        let s = Complex64::new(0.0, frequency);
        self.combined(|pole| if frequency.is_finite() { s / (s - pole) } else { Complex64::ONE })
    }

    /// The functions as stacked columns.
    pub fn sampled(&self, frequencies: &[f64]) -> RealMatrix {
        stacked(&frequencies.iter().map(|&f| self.functions(f)).collect::<Vec<_>>())
    }

    /// From a frequency to the nearest pole.
    pub fn distance(&self, frequency: f64) -> f64 {
        let s = Complex64::new(0.0, frequency);
        self.0.iter().map(|pole| (s - pole).norm_sqr()).fold(f64::INFINITY, f64::min).sqrt()
    }

    /// The largest magnitude.
    pub fn reach(&self) -> f64 {
        self.0.iter().map(|pole| pole.norm()).fold(0.0, f64::max)
    }
}

pub struct Rational {
    pub poles: Poles,
    /// The distinct entries of S(0).
    pub dc: Vec<f64>,
    /// A row for each function, and a column for each entry.
    pub coefficients: RealMatrix,
}

impl Rational {
    /// Σ Cₖ·functions[k], for one entry.
    pub fn change(&self, functions: &[Complex64], entry: usize) -> Complex64 {
        functions.iter().zip(self.coefficients.col_as_slice(entry)).map(|(f, c)| f * c).sum()
    }

    pub fn at(&self, frequency: f64) -> Vec<Complex64> {
        let functions = self.poles.functions(frequency);
        self.dc.iter().enumerate().map(|(entry, dc)| dc + self.change(&functions, entry)).collect()
    }
}
