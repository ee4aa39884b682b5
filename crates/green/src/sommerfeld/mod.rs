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
use rayon::prelude::*;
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

/// [`over_band`] for many functions, which `spectral` appends to a list. The waves are evaluated once, and the
/// sums are products of matrices: one for each of the rising `bands`, by function and distance.
pub(crate) fn many_over_bands(
    spectral: impl Fn(Complex64, &mut Vec<Complex64>) + Sync,
    singularities: Singularities,
    bands: &[Band],
) -> Vec<Matrix> {
    let of_band = |band: &Band| contour(singularities, Rule::TABLE, [band.first, band.last()]);
    let contours: Vec<_> = bands.iter().map(of_band).collect();
    // The contours of short distances all start along the first one.
    let along = |own: &Vec<Point>| own.iter().zip(&contours[0]).take_while(|(a, b)| a == b).count();
    let trunk = &contours[0][..contours.get(1).map_or(0, along)];
    let values = |points: &[Point], all: &mut Vec<_>| {
        all.clear();
        points.iter().for_each(|point| spectral(point.wavenumber.powi(2), all));
    };
    let of_chunk = |points| {
        let mut all = Vec::new();
        values(points, &mut all);
        all
    };
    let on_trunk: Vec<_> = trunk.par_chunks(POINTS_AT_ONCE).map(of_chunk).collect();
    let sum = |(&band, points): (&Band, &Vec<Point>)| {
        let (waves, shared) = (waves(band, points), along(points).min(trunk.len()));
        let mut sums = Matrix::new();
        let mut add = |first: usize, count: usize, (values, points): (&[Complex64], usize)| {
            let values = MatrixView::from_column_major_slice(values, values.len() / points, points);
            sums.resize_with(values.nrows(), band.count, |_, _| ZERO);
            multiply_add(
                sums.as_mut(),
                Complex64::ONE,
                values.subcols(0, count),
                waves.subcols(first, count).transpose(),
            );
        };
        let known = on_trunk.iter().zip(trunk.chunks(POINTS_AT_ONCE));
        for (first, (values, points)) in (0..shared).step_by(POINTS_AT_ONCE).zip(known) {
            add(first, points.len().min(shared - first), (values, points.len()));
        }
        // A few points at a time stay in the cache.
        let mut own = Vec::new();
        for (first, points) in
            (shared..).step_by(POINTS_AT_ONCE).zip(points[shared..].chunks(POINTS_AT_ONCE))
        {
            values(points, &mut own);
            add(first, points.len(), (&own, points.len()));
        }
        sums
    };
    bands.par_iter().zip(&contours).with_max_len(1).map(sum).collect()
}

/// By distance and point, with the points' weights.
fn waves(band: Band, points: &[Point]) -> Matrix {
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
    waves
}
