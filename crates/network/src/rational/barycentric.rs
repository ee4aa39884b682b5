//! Rational functions of frequency with one denominator for all entries, in barycentric form.
//!
//! A response to a real signal has S(−f) = S(f)*, so numerators and denominator are polynomials
//! P(x) = E(x²) + j·x·O(x²) with real E and O. With nodes xₖ and ℓ(x) = Π(x² − xₖ²), each is
//!
//! P(x) = ℓ(x) · Σ (Re pₖ + j·(x/xₖ)·Im pₖ) / (x² − xₖ²),
//!
//! and ℓ cancels in the quotient. Each term pays for one pole and gets its mirror image free:
//! formulation.md (A1).

use num_complex::Complex64;

#[derive(Clone, Debug)]
pub struct Rational {
    /// The frequency at which x = 1.
    pub(super) unit: f64,
    pub(super) nodes: Vec<f64>,
    pub(super) denominator: Vec<Complex64>,
    /// For each node, a coefficient for each entry.
    pub(super) numerators: Vec<Vec<Complex64>>,
}

/// x² − y², without cancellation.
pub(super) fn separation(x: f64, y: f64) -> f64 {
    (x - y) * (x + y)
}

impl Rational {
    /// With only these of its entries.
    pub fn of_entries(&self, entries: &[usize]) -> Self {
        let numerators =
            self.numerators.iter().map(|all| entries.iter().map(|&own| all[own]).collect());
        Self {
            numerators: numerators.collect(),
            nodes: self.nodes.clone(),
            denominator: self.denominator.clone(),
            ..*self
        }
    }
    /// Every entry at `frequency`.
    pub fn at(&self, frequency: f64) -> Vec<Complex64> {
        let x = frequency / self.unit;
        if let Some(k) = self.nodes.iter().position(|&node| node == x) {
            return self.numerators[k].iter().map(|value| value / self.denominator[k]).collect();
        }
        let mut entries = vec![Complex64::ZERO; self.numerators[0].len()];
        let mut denominator = Complex64::ZERO;
        for ((&node, d), numerators) in
            self.nodes.iter().zip(&self.denominator).zip(&self.numerators)
        {
            let even = 1.0 / separation(x, node);
            let odd = even * x / node;
            denominator += Complex64::new(even * d.re, odd * d.im);
            for (entry, n) in entries.iter_mut().zip(numerators) {
                *entry += Complex64::new(even * n.re, odd * n.im);
            }
        }
        let scale = denominator.inv();
        entries.iter_mut().for_each(|entry| *entry *= scale);
        entries
    }
}

/// The largest difference of any entry. Infinite if an entry is not finite.
pub fn largest_difference(a: &[Complex64], b: &[Complex64]) -> f64 {
    let squares = a.iter().zip(b).map(|(a, b)| (a - b).norm_sqr());
    squares.map(|size| if size.is_nan() { f64::INFINITY } else { size }).fold(0.0, f64::max).sqrt()
}
