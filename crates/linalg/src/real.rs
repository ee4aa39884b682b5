//! Real matrices, and their products with complex ones.

use crate::large::{Number, add_product};
use crate::{Matrix, MatrixView};
use faer::{Mat, MatRef};
use num_complex::Complex64;

pub type RealMatrix = Mat<f64>;
pub type RealView<'a> = MatRef<'a, f64>;
/// In single precision.
pub type Singles = Mat<f32>;

fn of<T: Number>(a: MatRef<T>, b: MatRef<T>) -> Mat<T> {
    let mut result = Mat::zeros(a.nrows(), b.ncols());
    add_product(result.as_mut(), T::one(), a, b);
    result
}

/// A·B.
pub fn real_product(a: RealView, b: RealView) -> RealMatrix {
    of(a, b)
}

/// A·B.
pub fn single_product(a: MatRef<f32>, b: MatRef<f32>) -> Singles {
    of(a, b)
}

/// The real and the imaginary part of each column in turn.
pub fn parts_of(matrix: MatrixView) -> RealMatrix {
    let mut parts = RealMatrix::zeros(matrix.nrows(), 2 * matrix.ncols());
    for (column, own) in matrix.col_iter().enumerate() {
        let (real, imaginary) = parts.two_cols_mut(2 * column, 2 * column + 1);
        faer::zip!(real, imaginary, own)
            .for_each(|faer::unzip!(re, im, z)| (*re, *im) = (z.re, z.im));
    }
    parts
}

/// The inverse of [`parts_of`].
pub fn from_parts<T: Copy + Into<f64>>(parts: &Mat<T>) -> Matrix {
    let mut matrix = Matrix::zeros(parts.nrows(), parts.ncols() / 2);
    for (column, own) in matrix.col_iter_mut().enumerate() {
        faer::zip!(own, parts.col(2 * column), parts.col(2 * column + 1))
            .for_each(|faer::unzip!(z, re, im)| *z = Complex64::new((*re).into(), (*im).into()));
    }
    matrix
}

/// A·B.
pub fn mixed_product(a: RealView, b: MatrixView) -> Matrix {
    from_parts(&of(a, parts_of(b).as_ref()))
}

/// Adds columns, with room for as many more as it then has.
pub fn append<T: Number>(matrix: &mut Mat<T>, columns: MatRef<T>) {
    let (rows, known) = matrix.shape();
    matrix.reserve(rows, (known + columns.ncols()).next_power_of_two());
    matrix.resize_with(rows, known + columns.ncols(), |_, _| T::zero());
    matrix.subcols_mut(known, columns.ncols()).copy_from(columns);
}
