//! Sommerfeld integrals, 4πρ·g = 2ρ·∫ g̃(kρ)·J0(kρ·ρ)·kρ dkρ, of any functions g̃: formulation.md (G3).
//!
//! [`at_distance`] is slow and exact, and is the referee. [`over_band`] shares one contour, and so
//! the spectral samples, among equally spaced distances.

mod band;
mod band_sum;
mod contour;
mod lanes;

pub(crate) use band::Band;
use band_sum::BandSum;
pub(crate) use contour::Singularities;
use contour::{Point, Rule, Wave, contour};
use lanes::LANES;
use num_complex::Complex64;
use planarem_linalg::{Matrix, MatrixView, multiply_add};
use std::array::from_fn;

const ZERO: Complex64 = Complex64::ZERO;
const POINTS_AT_ONCE: usize = 48;

/// 4πρ·g at one distance; `spectral` takes kρ². Not finite if a Bessel function fails.
pub(crate) fn at_distance<const N: usize>(
    spectral: impl Fn(Complex64) -> [Complex64; N],
    singularities: Singularities,
    distance: f64,
) -> [Complex64; N] {
    let mut sums = [ZERO; N];
    for Point { wavenumber, weight, wave } in contour(singularities, Rule::REFEREE, [distance; 2]) {
        let argument = wavenumber * distance;
        let bessel = match wave {
            Wave::Standing => complex_bessel::besselj(0.0, argument),
            Wave::Incoming => complex_bessel::hankel1(0.0, argument).map(|h| 0.5 * h),
            Wave::Outgoing => complex_bessel::hankel2(0.0, argument).map(|h| 0.5 * h),
        };
        let factor = 2.0 * distance * weight * bessel.unwrap_or(f64::NAN.into());
        for (sum, value) in sums.iter_mut().zip(spectral(wavenumber * wavenumber)) {
            *sum += factor * value;
        }
    }
    sums
}

/// 4πρ·g at each distance of `band`; `spectral` takes kρ².
pub(crate) fn over_band<const N: usize>(
    spectral: impl Fn(Complex64) -> [Complex64; N],
    singularities: Singularities,
    band: Band,
) -> Vec<[Complex64; N]> {
    let mut sum = BandSum::new(band);
    for point in contour(singularities, Rule::TABLE, [band.first, band.last()]) {
        let values = spectral(point.wavenumber * point.wavenumber);
        sum.add(point.wave, point.wavenumber, values.map(|value| value * point.weight));
    }
    sum.finish()
}

/// [`over_band`] for many functions, which `spectral` appends to a list; by function and distance.
/// The waves are evaluated once, and the sums are products of matrices.
pub(crate) fn many_over_band(
    spectral: impl Fn(Complex64, &mut Vec<Complex64>),
    singularities: Singularities,
    band: Band,
) -> Matrix {
    let points = contour(singularities, Rule::TABLE, [band.first, band.last()]);
    let mut waves = Matrix::zeros(band.count, points.len());
    for (first, points) in (0..).step_by(LANES).zip(points.chunks(LANES)) {
        let mut sum = BandSum::<LANES>::new(band);
        for (own, point) in points.iter().enumerate() {
            sum.add(
                point.wave,
                point.wavenumber,
                from_fn(|i| if i == own { point.weight } else { ZERO }),
            );
        }
        for (row, sums) in sum.finish().into_iter().enumerate() {
            (0..points.len()).for_each(|own| waves[(row, first + own)] = sums[own]);
        }
    }
    // A few points at a time stay in the cache.
    let (mut sums, mut values) = (Matrix::new(), Vec::new());
    for (first, points) in (0..).step_by(POINTS_AT_ONCE).zip(points.chunks(POINTS_AT_ONCE)) {
        values.clear();
        points.iter().for_each(|point| spectral(point.wavenumber.powi(2), &mut values));
        let values =
            MatrixView::from_column_major_slice(&values, values.len() / points.len(), points.len());
        sums.resize_with(values.nrows(), band.count, |_, _| ZERO);
        multiply_add(
            sums.as_mut(),
            Complex64::ONE,
            values,
            waves.subcols(first, points.len()).transpose(),
        );
    }
    sums
}
