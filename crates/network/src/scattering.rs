//! S-matrices: a change of reference impedance, and the measures that results are judged by.
//!
//! A port with reference Z has the travelling waves a = (V + Z·I)/(2√Z) and b = (V − Z·I)/(2√Z).
//! Nothing is conjugated, so a lossy line is matched by its own complex Z0, and a reciprocal
//! network has a symmetric S for any references. From a real reference R,
//!
//! S′ = K·(S − ρ)·(1 − ρ·S)⁻¹·K⁻¹,  ρ = diag((Z − R)/(Z + R)),  K = diag((Z + R)/√Z).
//!
//! For Re Z > 0, |ρ| < 1, so the inverse exists for every passive S, also where Z or Y does not.

use num_complex::Complex64;
use planarem_linalg::{Matrix, inverse, product, singular_values};
use planarem_media::REFERENCE_OHMS;

/// Refers `s` from [`REFERENCE_OHMS`] to one impedance a port, each with a positive real part.
pub fn renormalise(s: &Matrix, references: &[Complex64]) -> Matrix {
    let ports = references.len();
    assert_eq!((s.nrows(), s.ncols()), (ports, ports), "one reference for each port");
    if references.iter().all(|&z| z == REFERENCE_OHMS.into()) {
        return s.clone();
    }
    let mismatch = |i: usize| (references[i] - REFERENCE_OHMS) / (references[i] + REFERENCE_OHMS);
    let scale = |i: usize| (references[i] + REFERENCE_OHMS) / references[i].sqrt();
    let unit = |i, j| if i == j { 1.0 } else { 0.0 };
    let outgoing = Matrix::from_fn(ports, ports, |i, j| s[(i, j)] - mismatch(i) * unit(i, j));
    let incoming = Matrix::from_fn(ports, ports, |i, j| unit(i, j) - mismatch(i) * s[(i, j)]);
    let unscaled = product(&outgoing, &inverse(&incoming));
    Matrix::from_fn(ports, ports, |i, j| unscaled[(i, j)] * scale(i) / scale(j))
}

/// From travelling waves to Kurokawa's power waves, a = (V + Z·I)/(2√Re Z) and b = (V − Z*·I)/(2√Re Z),
/// with which a port is matched by the conjugate of its reference.
pub fn power_waves(s: &Matrix, references: &[Complex64]) -> Matrix {
    let turn = |port: usize| (references[port].re / references[port]).sqrt();
    Matrix::from_fn(s.nrows(), s.ncols(), |i, j| {
        turn(i) * turn(j) * s[(i, j)] + (1.0 - turn(i).powi(2)) * f64::from(i == j)
    })
}

/// The inverse of [`power_waves`].
pub fn travelling_waves(s: &Matrix, references: &[Complex64]) -> Matrix {
    let turn = |port: usize| (references[port].re / references[port]).sqrt();
    Matrix::from_fn(s.nrows(), s.ncols(), |i, j| {
        (s[(i, j)] - (1.0 - turn(i).powi(2)) * f64::from(i == j)) / (turn(i) * turn(j))
    })
}

/// The largest gain in amplitude: at most 1 for a passive network with real references.
/// Infinite if an entry is not finite.
pub fn largest_singular_value(s: &Matrix) -> f64 {
    if largest_entry(s, |i, j| s[(i, j)]).is_infinite() {
        return f64::INFINITY;
    }
    singular_values(s).map_or(f64::INFINITY, |values| values.first().copied().unwrap_or(0.0))
}

/// The largest entry of |S − Sᵀ|: 0 for a reciprocal network. Infinite if an entry is not finite.
pub fn asymmetry(s: &Matrix) -> f64 {
    largest_entry(s, |i, j| s[(i, j)] - s[(j, i)])
}

/// ΔS, the largest complex difference of any entry. Infinite if an entry is not finite.
pub fn delta_s(a: &Matrix, b: &Matrix) -> f64 {
    assert_eq!((a.nrows(), a.ncols()), (b.nrows(), b.ncols()), "the same number of ports");
    largest_entry(a, |i, j| a[(i, j)] - b[(i, j)])
}

/// `f64::max` skips NaN, which would let a broken matrix pass every bound.
fn largest_entry(shape: &Matrix, entry: impl Fn(usize, usize) -> Complex64) -> f64 {
    (0..shape.ncols())
        .flat_map(|j| (0..shape.nrows()).map(move |i| (i, j)))
        .map(|(i, j)| entry(i, j).norm())
        .map(|size| if size.is_nan() { f64::INFINITY } else { size })
        .fold(0.0, f64::max)
}
