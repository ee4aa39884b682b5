//! The interpolative decomposition: a few rows of a matrix stand for all of them.

use crate::RealMatrix;
use crate::large::threads_for;
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{Accum, Par};

/// A·Aᵀ.
fn gram(a: &RealMatrix) -> RealMatrix {
    let mut gram = RealMatrix::zeros(a.nrows(), a.nrows());
    let threads = threads_for(a.nrows() * a.nrows() * a.ncols() / 4);
    matmul(&mut gram, Accum::Replace, a, a.transpose(), 1.0, threads);
    gram
}

/// The skeleton's rows, and T such that Tᵀ times them gives every row of `a` to a length of `tolerance`
/// (Cheng, Gimbutas, Martinsson and Rokhlin, 2005). It is a pivoted Cholesky factorisation of A·Aᵀ, whose
/// rounding allows no less than 1e-7 of the longest row. Only rows of one kind give each other.
pub fn skeleton(a: &RealMatrix, tolerance: f64, kinds: &[i8]) -> (Vec<usize>, RealMatrix) {
    let (size, most) = (a.nrows(), a.nrows().min(2 * a.ncols()));
    let gram = gram(a);
    let mut left: Vec<_> = (0..size).map(|i| gram[(i, i)]).collect();
    let least = left.iter().fold(tolerance * tolerance, |least, square| least.max(1e-14 * square));
    let (mut chosen, mut lower) = (Vec::new(), RealMatrix::zeros(size, most));
    while let Some(pivot) = (0..size).max_by(|&i, &j| left[i].total_cmp(&left[j]))
        && left[pivot] > least
        && chosen.len() < most
    {
        let (known, rest) = lower.split_at_col_mut(chosen.len());
        let (known, mut column) = (known.as_ref(), rest.subcols_mut(0, 1));
        let scale = left[pivot].sqrt().recip();
        for (row, entry) in gram.col_as_slice(pivot).iter().enumerate() {
            column[(row, 0)] = if kinds[row] == kinds[pivot] { entry * scale } else { 0.0 };
        }
        let own = known.subrows(pivot, 1).transpose().to_owned();
        matmul(&mut column, Accum::Add, known, own, -scale, Par::Seq);
        let column = lower.col_as_slice(chosen.len());
        left.iter_mut().zip(column).for_each(|(left, entry)| *left -= entry * entry);
        left[pivot] = 0.0;
        chosen.push(pivot);
    }
    let upper = RealMatrix::from_fn(chosen.len(), chosen.len(), |i, j| lower[(chosen[j], i)]);
    let mut weights = lower.subcols(0, chosen.len()).transpose().to_owned();
    solve_upper_triangular_in_place(
        upper.as_ref(),
        weights.as_mut(),
        threads_for(most * most * size / 4),
    );
    (chosen, weights)
}
