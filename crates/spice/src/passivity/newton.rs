//! The matrix of the interior-point method's steps.

use crate::dense::{Cholesky, transposed_times};
use crate::symmetric::{Entries, Place};
use planarem_linalg::RealMatrix;
use rayon::prelude::*;

/// The factors of the objective's Hessian plus Σ tr(Aᵢ·Z·Aⱼ·T⁻¹), summed over the grid. Aᵢ is one
/// of the stacked `basis` functions in the places of one entry. The functions count fastest.
pub fn factored(
    entries: &Entries,
    basis: &RealMatrix,
    duals: &[RealMatrix],
    inverses: &[RealMatrix],
) -> Option<Cholesky> {
    let (points, order, side) = (duals.len(), basis.ncols(), 2 * entries.ports);
    // With the grid innermost, the sums below run over slices.
    let across = |all: &[RealMatrix]| {
        RealMatrix::from_fn(points, side * side, |m, place| all[m][(place % side, place / side)])
    };
    let (duals, inverses) = (across(duals), across(inverses));
    let traces = |first: &[Place], second: &[Place]| {
        let mut sums = vec![0.0; points];
        for &(i, j, sign) in first {
            for &(k, l, other) in second {
                let (z, t) =
                    (duals.col_as_slice(j + side * k), inverses.col_as_slice(l + side * i));
                for ((sum, z), t) in sums.iter_mut().zip(z).zip(t) {
                    *sum += sign * other * z * t;
                }
            }
        }
        sums
    };

    let size = order * entries.count();
    let mut matrix = RealMatrix::zeros(size, size);
    matrix.par_col_chunks_mut(order).enumerate().for_each(|(column, mut strip)| {
        let mut scaled = basis.clone();
        for row in column..entries.count() {
            for (part, places) in entries.places[row].iter().enumerate() {
                let [by_real, by_imaginary] =
                    entries.places[column].each_ref().map(|others| traces(places, others));
                for k in 0..order {
                    let (real, imaginary) = basis.col_as_slice(k).split_at(points);
                    let terms = real.iter().zip(&by_real).zip(imaginary.iter().zip(&by_imaginary));
                    let values = scaled.col_as_slice_mut(k)[part * points..].iter_mut();
                    values.zip(terms).for_each(|(value, ((a, b), (c, d)))| *value = a * b + c * d);
                }
            }
            strip
                .as_mut()
                .subrows_mut(row * order, order)
                .copy_from(transposed_times(basis, &scaled));
        }
        for k in 0..order {
            // The slight excess outweighs rounding, which could make a pivot negative.
            let pivot = &mut strip[(column * order + k, k)];
            *pivot = (1.0 + 1e-13) * (*pivot + entries.multiplicity(column));
        }
    });
    Cholesky::new(matrix)
}
