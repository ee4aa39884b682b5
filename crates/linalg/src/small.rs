//! Products and decompositions of small matrices on the host.

use crate::Matrix;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::solvers::{Solve, SolveLstsq};
use faer::{Accum, Par};
use num_complex::Complex64;

/// A·B.
pub fn product(a: &Matrix, b: &Matrix) -> Matrix {
    let mut result = Matrix::zeros(a.nrows(), b.ncols());
    let one = Complex64::ONE;
    faer::linalg::matmul::matmul(&mut result, Accum::Replace, a, b, one, Par::Seq);
    result
}

/// Aᵀ·B, with no conjugate.
pub fn transposed_product(a: &Matrix, b: &Matrix) -> Matrix {
    let mut result = Matrix::zeros(a.ncols(), b.ncols());
    crate::multiply_add(result.as_mut(), Complex64::ONE, a.transpose(), b.as_ref());
    result
}

/// The columns of A, then those of B.
pub fn joined(a: &Matrix, b: &Matrix) -> Matrix {
    faer::concat![[a, b]]
}

/// The rows of A, then those of B.
pub fn stacked(a: &Matrix, b: &Matrix) -> Matrix {
    faer::concat![[a], [b]]
}

/// An entry of a fixed random matrix, from −1 to 1, by SplitMix64.
pub fn noise(row: usize, column: usize) -> f64 {
    let z = ((row as u64) << 8 | column as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    (z ^ (z >> 31)) as i64 as f64 / i64::MAX as f64
}

/// L of the Hermitian L·Lᴴ, with no pivot below `least_pivot`. NaN unless the matrix is finite.
pub(crate) fn cholesky(mut matrix: Matrix, least_pivot: f64) -> Matrix {
    let size = matrix.nrows();
    let floor = llt::LltRegularization {
        dynamic_regularization_delta: least_pivot,
        dynamic_regularization_epsilon: least_pivot,
    };
    let scratch = llt::cholesky_in_place_scratch::<Complex64>(size, Par::Seq, <_>::default());
    let mut memory = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut memory);
    match llt::cholesky_in_place(matrix.as_mut(), floor, Par::Seq, stack, <_>::default()) {
        Ok(_) => {
            Matrix::from_fn(size, size, |i, j| if i >= j { matrix[(i, j)] } else { 0.0.into() })
        }
        Err(_) => matrix * f64::NAN,
    }
}

/// A⁻¹·B by pivoted LU. A singular A gives entries that are not finite.
pub fn solve(a: &Matrix, b: &Matrix) -> Matrix {
    a.partial_piv_lu().solve(b)
}

/// A⁻¹. A singular A gives entries that are not finite.
pub fn inverse(a: &Matrix) -> Matrix {
    solve(a, &Matrix::identity(a.nrows(), a.nrows()))
}

/// The X that minimises ‖A·X − B‖, for an A with at least as many rows as columns.
pub fn least_squares(a: &Matrix, b: &Matrix) -> Matrix {
    a.col_piv_qr().solve_lstsq(b)
}

/// U and the singular values of the thin A = U·diag(values)·Vᴴ, with the largest value first.
/// `None` if the iteration fails, as it does on entries that are not finite.
pub(crate) fn left_singular_vectors(a: &Matrix) -> Option<(Matrix, Vec<f64>)> {
    let parts = a.thin_svd().ok()?;
    Some((parts.U().to_owned(), parts.S().column_vector().iter().map(|s| s.re).collect()))
}

/// Singular values, largest first.
pub fn singular_values(a: &Matrix) -> Option<Vec<f64>> {
    a.singular_values().ok()
}

/// Eigenvalues, and the right eigenvectors as columns.
pub fn eigen(a: &Matrix) -> Option<(Vec<Complex64>, Matrix)> {
    let parts = a.eigen().ok()?;
    let values = parts.S().column_vector().iter().copied().collect();
    Some((values, parts.U().to_owned()))
}

/// The eigenvalues of a real symmetric matrix with finite entries, each with its unit eigenvector.
pub fn symmetric_eigen(
    size: usize,
    entry: impl Fn(usize, usize) -> f64,
) -> (Vec<f64>, Vec<Vec<f64>>) {
    fn decomposed(matrix: faer::Mat<f64>) -> (Vec<f64>, Vec<Vec<f64>>) {
        let parts = matrix.self_adjoint_eigen(faer::Side::Lower).expect("the entries are finite");
        let vectors = parts.U().col_iter().map(|vector| vector.iter().copied().collect());
        (parts.S().column_vector().iter().copied().collect(), vectors.collect())
    }
    decomposed(faer::Mat::from_fn(size, size, entry))
}
