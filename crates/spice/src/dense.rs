//! Real factorisations, on linalg's product: faer's own would compile again in this crate.

use planarem_linalg::{RealMatrix, real_product};

/// Columns that the Cholesky factorisation updates by one product.
const PANEL: usize = 48;

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn add_scaled(sum: &mut [f64], scale: f64, term: &[f64]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += scale * term);
}

/// A + scale·B.
pub fn plus(a: &RealMatrix, scale: f64, b: &RealMatrix) -> RealMatrix {
    let mut sum = a.clone();
    for column in 0..a.ncols() {
        add_scaled(sum.col_as_slice_mut(column), scale, b.col_as_slice(column));
    }
    sum
}

/// scale·I.
pub fn diagonal(size: usize, scale: f64) -> RealMatrix {
    RealMatrix::from_fn(size, size, |i, j| if i == j { scale } else { 0.0 })
}

/// (A + Aᵀ)/2.
pub fn symmetrised(a: &RealMatrix) -> RealMatrix {
    RealMatrix::from_fn(a.nrows(), a.ncols(), |i, j| 0.5 * (a[(i, j)] + a[(j, i)]))
}

/// The sum of the products of like entries.
pub fn inner(a: &RealMatrix, b: &RealMatrix) -> f64 {
    (0..a.ncols()).map(|column| dot(a.col_as_slice(column), b.col_as_slice(column))).sum()
}

/// A·B.
pub fn times(a: &RealMatrix, b: &RealMatrix) -> RealMatrix {
    real_product(a.as_ref(), b.as_ref())
}

/// Aᵀ·B.
pub fn transposed_times(a: &RealMatrix, b: &RealMatrix) -> RealMatrix {
    real_product(a.transpose(), b.as_ref())
}

/// Takes `scale` times the column `source` from a later one, from row `first` on.
fn eliminate(a: &mut RealMatrix, column: usize, scale: f64, source: usize, first: usize) {
    let (source, column) = a.two_cols_mut(source, column);
    let source = source.try_as_col_major_mut().expect("stored by columns").as_slice_mut();
    let column = column.try_as_col_major_mut().expect("stored by columns").as_slice_mut();
    add_scaled(&mut column[first..], -scale, &source[first..]);
}

/// L of L·Lᵀ, in the lower triangle.
pub struct Cholesky(RealMatrix);

impl Cholesky {
    /// Reads the lower triangle. `None` unless the matrix is positive definite.
    pub fn new(mut a: RealMatrix) -> Option<Self> {
        let size = a.nrows();
        for start in (0..size).step_by(PANEL) {
            let end = size.min(start + PANEL);
            if start > 0 {
                let known =
                    real_product(a.get(start.., ..start), a.get(start..end, ..start).transpose());
                for j in start..end {
                    let column = &mut a.col_as_slice_mut(j)[start..];
                    add_scaled(column, -1.0, known.col_as_slice(j - start));
                }
            }
            for j in start..end {
                for k in start..j {
                    let scale = a[(j, k)];
                    eliminate(&mut a, j, scale, k, j);
                }
                let scale = a[(j, j)].sqrt().recip();
                if !(scale.is_finite() && scale > 0.0) {
                    return None;
                }
                a.col_as_slice_mut(j)[j..].iter_mut().for_each(|entry| *entry *= scale);
            }
        }
        Some(Self(a))
    }

    pub fn solve(&self, x: &mut [f64]) {
        for j in 0..x.len() {
            let column = self.0.col_as_slice(j);
            x[j] /= column[j];
            let known = x[j];
            add_scaled(&mut x[j + 1..], -known, &column[j + 1..]);
        }
        for j in (0..x.len()).rev() {
            let column = self.0.col_as_slice(j);
            x[j] = (x[j] - dot(&column[j + 1..], &x[j + 1..])) / column[j];
        }
    }

    pub fn inverse(&self) -> RealMatrix {
        let mut inverse = diagonal(self.0.nrows(), 1.0);
        (0..inverse.ncols()).for_each(|column| self.solve(inverse.col_as_slice_mut(column)));
        inverse
    }
}

pub fn is_positive(a: RealMatrix) -> bool {
    Cholesky::new(a).is_some()
}

/// The T for which the columns of A·T over `ridge`·T are orthonormal, by Gram–Schmidt done twice.
pub fn whitening(a: &RealMatrix, ridge: f64) -> RealMatrix {
    let (rows, size) = a.shape();
    let mut q = RealMatrix::zeros(rows + size, size);
    for j in 0..size {
        let mut column = RealMatrix::zeros(rows + size, 1);
        column.col_as_slice_mut(0)[..rows].copy_from_slice(a.col_as_slice(j));
        column[(rows + j, 0)] = ridge;
        for _ in 0..2 {
            let shares = real_product(q.get(.., ..j).transpose(), column.as_ref());
            column = plus(&column, -1.0, &real_product(q.get(.., ..j), shares.as_ref()));
        }
        let scale = inner(&column, &column).sqrt().recip();
        add_scaled(q.col_as_slice_mut(j), scale, column.col_as_slice(0));
    }
    RealMatrix::from_fn(size, size, |i, j| q[(rows + i, j)] / ridge)
}
