//! Products and factorisations of large matrices, in place.

use crate::Matrix;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::factor;
use faer::linalg::triangular_solve::{
    solve_unit_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::perm::Perm;
use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par};
use num_complex::Complex64;
use num_traits::NumAssign;
use std::ops::Neg;

/// Below this many multiplications, waking other threads costs more than they save.
const PARALLEL_WORK: usize = 1 << 23;

pub(crate) fn threads_for(multiplications: usize) -> Par {
    if multiplications < PARALLEL_WORK { Par::Seq } else { Par::rayon(0) }
}

/// A real or complex number, in single or double precision.
pub trait Number: ComplexField + Copy + NumAssign + Neg<Output = Self> {}

impl<T: ComplexField + Copy + NumAssign + Neg<Output = Self>> Number for T {}

pub(crate) fn add_product<T: Number>(sum: MatMut<T>, scale: T, a: MatRef<T>, b: MatRef<T>) {
    let threads = threads_for(a.nrows() * a.ncols() * b.ncols() * size_of::<T>() / 16);
    faer::linalg::matmul::matmul(sum, Accum::Add, a, b, scale, threads);
}

/// `sum` += `scale`·A·B.
pub fn multiply_add(
    sum: MatMut<Complex64>,
    scale: Complex64,
    a: MatRef<Complex64>,
    b: MatRef<Complex64>,
) {
    add_product(sum, scale, a, b);
}

/// A·B, of parts of matrices.
pub fn multiplied(a: MatRef<Complex64>, b: MatRef<Complex64>) -> Matrix {
    let mut result = Matrix::zeros(a.nrows(), b.ncols());
    multiply_add(result.as_mut(), Complex64::ONE, a, b);
    result
}

/// P·A = L·U, in the memory of A.
pub struct PivotedLu {
    factors: Matrix,
    permutation: Perm<usize>,
}

impl PivotedLu {
    pub fn new(mut factors: Matrix) -> Self {
        let size = factors.nrows();
        let (threads, tuning) = (threads_for(size.pow(3)), <_>::default());
        let scratch = factor::lu_in_place_scratch::<usize, Complex64>(size, size, threads, tuning);
        let mut memory = MemBuffer::new(scratch);
        let (mut forward, mut backward) = (vec![0usize; size], vec![0; size]);
        let stack = MemStack::new(&mut memory);
        factor::lu_in_place(factors.as_mut(), &mut forward, &mut backward, threads, stack, tuning);
        Self { factors, permutation: Perm::new_checked(forward.into(), backward.into(), size) }
    }

    pub fn solve(&self, rhs: &Matrix) -> Matrix {
        let (factors, mut x) = (self.factors.as_ref(), self.permutation.as_ref() * rhs);
        let threads = threads_for(factors.nrows().pow(2) * rhs.ncols());
        solve_unit_lower_triangular_in_place(factors, x.as_mut(), threads);
        solve_upper_triangular_in_place(factors, x.as_mut(), threads);
        x
    }
}
