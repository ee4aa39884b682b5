//! One step of vector fitting: the poles move to the zeros of a σ for which σ·S has the old poles.
//!
//! Gustavsen and Semlyen, IEEE Trans. Power Delivery 14(3), 1999; with the relaxed scale of σ from
//! Gustavsen, ibid. 21(3), 2006; and each entry's own unknowns eliminated as in Deschrijver,
//! Mrozowski, Dhaene and De Zutter, IEEE Microwave Wireless Compon. Lett. 18(6), 2008.

use crate::dense::{Cholesky, diagonal, dot, plus, times, transposed_times, whitening};
use crate::rational::{Poles, damping};
use crate::residues::{LeastSquares, RIDGE};
use crate::samples::Samples;
use crate::symmetric::unstacked;
use num_complex::Complex64;
use planarem_linalg::{Matrix, RealMatrix, eigen};

/// The farthest pole, in units of the top frequency.
const FARTHEST: f64 = 1e3;

pub fn relocated(samples: &Samples, fit: &LeastSquares) -> Option<Poles> {
    let zeros = zeros(&fit.poles, &denominator(samples, fit)?)?;
    // The complex eigensolver leaves real zeros a little off the axis.
    let is_real = |zero: &Complex64| zero.im.abs() <= 1e-6 * zero.norm();
    let upper = zeros.iter().filter(|zero| is_real(zero) || zero.im > 0.0);
    let poles =
        upper.map(|zero| tamed(samples, if is_real(zero) { zero.re.into() } else { *zero }));
    Some(Poles(poles.collect())).filter(|poles| poles.0.iter().all(|pole| pole.is_finite()))
}

/// The coefficients of σ on the poles' functions, and then its constant.
fn denominator(samples: &Samples, fit: &LeastSquares) -> Option<Vec<f64>> {
    let (rows, order) = (samples.rows(), fit.poles.order());
    let functions = fit.poles.sampled(&samples.frequencies);
    let plain = RealMatrix::from_fn(2 * rows, order + 1, |i, k| {
        if k < order { functions[(i, k)] } else { f64::from(i < rows) }
    });
    // Both bases are orthonormal, so the normal equations lose no digit that the fit needs.
    let whitening = whitening(&plain, RIDGE);
    let basis = times(&plain, &whitening);
    let mut normal = RealMatrix::zeros(order + 1, order + 1);
    let mut scaled = basis.clone();
    for entry in 0..samples.entries.count() {
        for k in 0..=order {
            for row in 0..rows {
                let value = unstacked(&samples.changes, row, entry) * unstacked(&basis, row, k);
                (scaled[(row, k)], scaled[(rows + row, k)]) = (value.re, value.im);
            }
        }
        let fitted = transposed_times(&fit.basis, &scaled);
        let left =
            plus(&transposed_times(&scaled, &scaled), -1.0, &transposed_times(&fitted, &fitted));
        normal = plus(&normal, samples.entries.multiplicity(entry), &left);
    }
    // Where the data leave σ open, it stays constant and the poles stay put.
    let normal = plus(&normal, RIDGE * RIDGE, &transposed_times(&whitening, &whitening));
    let rounding = diagonal(order + 1, 1e-13 * samples.entries.count() as f64);
    let mut sigma: Vec<f64> =
        (0..=order).map(|k| basis.col_as_slice(k)[..rows].iter().sum()).collect();
    Cholesky::new(plus(&normal, 1.0, &rounding))?.solve(&mut sigma);
    Some((0..=order).map(|i| (0..=order).map(|k| whitening[(i, k)] * sigma[k]).sum()).collect())
}

/// With φ(s) = s·(s − A)⁻¹·b and σ = d + c·φ, they are the eigenvalues of A − b·c·A/σ(∞).
fn zeros(poles: &Poles, sigma: &[f64]) -> Option<Vec<Complex64>> {
    let order = poles.order();
    let (mut a, mut b) = (RealMatrix::zeros(order, order), vec![0.0; order]);
    for (k, pole) in poles.indexed() {
        (a[(k, k)], b[k]) = (pole.re, damping(pole));
        if pole.im != 0.0 {
            (a[(k, k + 1)], a[(k + 1, k)], a[(k + 1, k + 1)]) = (-pole.im, pole.im, pole.re);
        }
    }
    let at_infinity = sigma[order] + dot(sigma, &b);
    let at_infinity = at_infinity.abs().max(1e-8 * sigma[order].abs()).copysign(at_infinity);
    let row: Vec<_> = (0..order).map(|k| dot(sigma, a.col_as_slice(k)) / at_infinity).collect();
    Some(eigen(&Matrix::from_fn(order, order, |i, k| (a[(i, k)] - b[i] * row[k]).into()))?.0)
}

/// Stable, within reach, and not far sharper than the rows could show.
fn tamed(samples: &Samples, pole: Complex64) -> Complex64 {
    let pole = pole / (pole.norm() / FARTHEST).max(1.0);
    let least = if pole.im == 0.0 {
        1e-4 * samples.spacing(0.0)
    } else {
        0.01 * samples.spacing(pole.im).max(pole.im - 1.0)
    };
    Complex64::new(-pole.re.abs().max(least).max(1e-12 * pole.im), pole.im)
}
