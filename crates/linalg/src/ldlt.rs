//! Complex symmetric (not Hermitian) matrices, factored as L·D·Lᵀ without pivoting.
//!
//! The matrix stays in the upper triangle and L goes below the diagonal, so one square holds both
//! and a residual needs no second copy. Without pivoting the caller must check that residual.

use crate::Matrix;
use crate::large::{Number, add_product, multiply_add, threads_for};

use faer::linalg::triangular_solve::{
    solve_unit_lower_triangular_in_place, solve_unit_upper_triangular_in_place,
};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Mat, MatMut, MatRef, Par};
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;

/// The panel widths of each level of blocking, outermost first.
const PANELS: [usize; 3] = [192, 48, 12];
const TILE: usize = 32;

/// Copies the upper triangle to the lower.
pub fn mirror_upper<T: Number>(mut matrix: MatMut<T>) {
    let size = matrix.nrows();
    if size <= TILE {
        for column in 0..size {
            (column + 1..size).for_each(|row| matrix[(row, column)] = matrix[(column, row)]);
        }
        return;
    }
    let half = (size / 2).next_multiple_of(TILE);
    let (top, above, below, bottom) = matrix.split_at_mut(half, half);
    let strips = below.par_col_chunks_mut(TILE).zip(above.rb().par_row_chunks(TILE));
    strips.with_min_len(1 + 4096 / half).for_each(|(mut to, from)| {
        for (row, own) in to.rb_mut().row_iter_mut().zip(from.col_iter()) {
            row.iter_mut().zip(own.iter()).for_each(|(to, from)| *to = *from);
        }
    });
    mirror_upper(top);
    mirror_upper(bottom);
}

/// L and D in place of the lower triangle, in single precision.
pub fn factor_single(matrix: MatMut<Complex32>) {
    factor_lower(matrix, &PANELS);
}

/// Overwrites X with L⁻¹·X or L⁻ᵀ·X, from what [`factor_single`] left.
pub fn substitute(factored: MatRef<Complex32>, is_transposed: bool, x: MatMut<Complex32>) {
    let threads = threads_for(factored.nrows().pow(2) * x.ncols().max(8) / 2);
    match is_transposed {
        false => solve_unit_lower_triangular_in_place(factored, x, threads),
        true => solve_unit_upper_triangular_in_place(factored.transpose(), x, threads),
    }
}

/// Writes L below the diagonal and returns D. The upper triangle is unchanged.
pub fn factor_symmetric(matrix: &mut Matrix) -> Vec<Complex64> {
    let mut diagonal: Vec<_> = (0..matrix.nrows()).map(|i| matrix[(i, i)]).collect();
    mirror_upper(matrix.as_mut());
    factor_lower(matrix.as_mut(), &PANELS);
    for (i, entry) in diagonal.iter_mut().enumerate() {
        std::mem::swap(entry, &mut matrix[(i, i)]);
    }
    diagonal
}

/// L⁻ᵀ and D, from the lower triangle.
pub fn inverse_factor(mut matrix: Matrix) -> (Matrix, Vec<Complex64>) {
    let size = matrix.nrows();
    factor_lower(matrix.as_mut(), &PANELS);
    let mut inverse = Matrix::identity(size, size);
    // A column of the inverse ends at the diagonal.
    for first in (0..size).step_by(4 * TILE) {
        let (width, end) = ((4 * TILE).min(size - first), size.min(first + 4 * TILE));
        let (upper, columns) = (
            matrix.submatrix(0, 0, end, end).transpose(),
            inverse.submatrix_mut(0, first, end, width),
        );
        solve_unit_upper_triangular_in_place(upper, columns, threads_for(end * end * width));
    }
    (inverse, (0..size).map(|i| matrix[(i, i)]).collect())
}

fn factor_lower<T: Number>(mut rest: MatMut<T>, panels: &[usize]) {
    let Some((&panel, inner_panels)) = panels.split_first() else {
        return factor_unblocked(rest);
    };
    let mut scratch = Mat::zeros(rest.nrows().saturating_sub(panel), panel);
    while rest.nrows() > panel {
        let (mut corner, _, mut below, mut trailing) = rest.split_at_mut(panel, panel);
        factor_lower(corner.rb_mut(), inner_panels);
        let height = below.nrows();
        let threads = threads_for(height * panel * panel);
        solve_unit_lower_triangular_in_place(corner.rb(), below.rb_mut().transpose_mut(), threads);
        for column in 0..panel {
            let reciprocal = T::recip_impl(&corner[(column, column)]);
            let entries = below.rb_mut().col_mut(column).iter_mut();
            for (entry, kept) in entries.zip(scratch.col_as_slice_mut(column)) {
                *kept = *entry;
                *entry *= reciprocal;
            }
        }
        subtract_lower(trailing.rb_mut(), below.rb(), scratch.subrows(0, height));
        rest = trailing;
    }
    factor_lower(rest, inner_panels);
}

/// The lower triangle of `sum` −= A·Bᵀ. faer's triangular product will not do: with AVX2 it also
/// writes above the diagonal, where the matrix is kept.
fn subtract_lower<T: Number>(mut sum: MatMut<T>, a: MatRef<T>, b: MatRef<T>) {
    let size = sum.nrows();
    if size <= TILE {
        let mut square = Mat::zeros(size, size);
        add_product(square.as_mut(), T::one(), a, b.transpose());
        for column in 0..size {
            (column..size).for_each(|row| sum[(row, column)] -= square[(row, column)]);
        }
        return;
    }
    let half = (size / 2).next_multiple_of(TILE);
    let ((a_top, a_bottom), (b_top, b_bottom)) = (a.split_at_row(half), b.split_at_row(half));
    let (top, _, below, bottom) = sum.split_at_mut(half, half);
    add_product(below, -T::one(), a_bottom, b_top.transpose());
    let top = || subtract_lower(top, a_top, b_top);
    let bottom = || subtract_lower(bottom, a_bottom, b_bottom);
    match threads_for(size * size * a.ncols()) {
        Par::Seq => (top(), bottom()),
        _ => rayon::join(top, bottom),
    };
}

fn factor_unblocked<T: Number>(mut matrix: MatMut<T>) {
    let size = matrix.nrows();
    for pivot in 0..size {
        let reciprocal = T::recip_impl(&matrix[(pivot, pivot)]);
        for column in pivot + 1..size {
            let multiplier = matrix[(column, pivot)] * reciprocal;
            for row in column..size {
                let update = matrix[(row, pivot)] * multiplier;
                matrix[(row, column)] -= update;
            }
            matrix[(column, pivot)] = multiplier;
        }
    }
}

/// Overwrites B with (L·D·Lᵀ)⁻¹·B, from what [`factor_symmetric`] left and returned.
pub fn solve_symmetric(factored: &Matrix, pivots: &[Complex64], b: &mut Matrix) {
    let threads = threads_for(factored.nrows().pow(2) * b.ncols() / 2);
    solve_unit_lower_triangular_in_place(factored.as_ref(), b.as_mut(), threads);
    for column in 0..b.ncols() {
        for (entry, pivot) in b.col_as_slice_mut(column).iter_mut().zip(pivots) {
            *entry /= pivot;
        }
    }
    solve_unit_upper_triangular_in_place(factored.transpose(), b.as_mut(), threads);
}

/// Z·X, for the symmetric Z in the upper triangle of `matrix`.
pub fn symmetric_product(matrix: &Matrix, x: &Matrix) -> Matrix {
    let size = matrix.nrows();
    let one = Complex64::ONE;
    let mut result = Matrix::zeros(size, x.ncols());
    for first in (0..size).step_by(TILE) {
        let width = TILE.min(size - first);
        let above = matrix.submatrix(0, first, first, width);
        let corner =
            Matrix::from_fn(width, width, |i, j| matrix[(first + i.min(j), first + i.max(j))]);
        let (earlier, own) = (x.subrows(0, first), x.subrows(first, width));
        multiply_add(result.subrows_mut(0, first), one, above, own);
        multiply_add(result.subrows_mut(first, width), one, above.transpose(), earlier);
        multiply_add(result.subrows_mut(first, width), one, corner.as_ref(), own);
    }
    result
}
