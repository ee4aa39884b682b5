//! Parts a cluster's currents into those that others feel and those that they hardly do, and
//! eliminates the second kind: formulation.md (S8).
//!
//! Coupling is measured against each current's own impedance. So loops and charges count alike, at any
//! frequency and for any size of cell.

use num_complex::Complex64;
use planarem_linalg::{
    Matrix, MatrixView, RealMatrix, gram, inverse_factor, multiplied, multiply_add, noise,
    symmetric_eigen,
};

/// A cut function's pieces may depend on one another. This share of the diagonal keeps their pivots
/// from zero, and is far below the inductance of any loop.
const LEAST_PIVOT: f64 = 1e-14;

/// A current is eliminated if its coupling to all neighbours is below this. Half as much saves a fifth of
/// the iterations, and doubles the factors' time.
const WEAK: f64 = 0.07;

/// A cluster's currents, scaled to impedances of size 1 and with none between them.
pub struct Scaling {
    /// Upper triangular, by coordinate and current.
    currents: Matrix,
    impedances: Vec<Complex64>,
}

/// By inner coordinate. The outer ones, which are the functions that leave the cluster, stay as they are.
pub struct Elimination {
    /// The currents that are done with, scaled to 1 Ω with none between them.
    pub local: Matrix,
    /// The modes that others feel, and then what goes with each outer coordinate.
    pub kept: Matrix,
    pub modes: usize,
}

impl Scaling {
    pub fn new(z: MatrixView) -> Self {
        let mut z = z.to_owned();
        (0..z.nrows()).for_each(|i| z[(i, i)] *= 1.0 + LEAST_PIVOT);
        let (mut currents, pivots) = inverse_factor(z);
        for (column, pivot) in currents.col_iter_mut().zip(&pivots) {
            column.iter_mut().for_each(|entry| *entry /= pivot.norm().sqrt());
        }
        Self { currents, impedances: pivots.iter().map(|pivot| pivot / pivot.norm()).collect() }
    }

    /// So many random mixtures of the currents, whose outer products sum to about the identity.
    pub fn mixtures(&self, count: usize, seed: usize) -> Matrix {
        let size = self.currents.nrows();
        let weight = |i, j| (3.0_f64.sqrt() * noise((seed << 24) + i + j * size, 0)).into();
        multiplied(self.currents.as_ref(), Matrix::from_fn(size, count, weight).as_ref())
    }

    /// The currents at exactly 1 Ω.
    fn into_unit_currents(mut self) -> Matrix {
        for (column, impedance) in self.currents.col_iter_mut().zip(&self.impedances) {
            let scale = impedance.sqrt().inv();
            column.iter_mut().for_each(|entry| *entry *= scale);
        }
        self.currents
    }
}

impl Elimination {
    /// Of a cluster that holds every cell.
    pub fn whole(scaling: Scaling) -> Self {
        let local = scaling.into_unit_currents();
        Self { kept: Matrix::zeros(local.nrows(), 0), local, modes: 0 }
    }

    /// `voltages` are those that the neighbours' mixtures put on the inner coordinates.
    pub fn new(z: MatrixView, scaling: &Scaling, voltages: &Matrix) -> Self {
        let (inner, count) = voltages.shape();
        let currents = scaling.currents.submatrix(0, 0, inner, inner);
        let couplings = multiplied(currents.transpose(), voltages.as_ref());
        let [mut weak, mut strong] = [(); 2].map(|()| Matrix::zeros(inner, 0));
        // Mixtures of the two kinds might have no impedance, and would spoil the next level's pivots.
        for is_capacitive in [false, true] {
            let is_own = |&i: &usize| (scaling.impedances[i].im < 0.0) == is_capacitive;
            let own: Vec<_> = (0..inner).filter(is_own).collect();
            let parts = RealMatrix::from_fn(own.len(), 2 * count, |i, part| {
                let coupling = couplings[(own[i], part / 2)];
                if part % 2 == 0 { coupling.re } else { coupling.im }
            });
            let gram = gram(&parts);
            let finite = |i, j| if gram[(i, j)].is_finite() { gram[(i, j)] } else { 0.0 };
            let (squares, vectors) = symmetric_eigen(own.len(), finite);
            let mixed = multiplied(
                Matrix::from_fn(inner, own.len(), |row, i| currents[(row, own[i])]).as_ref(),
                Matrix::from_fn(own.len(), own.len(), |i, j| vectors[j][i].into()).as_ref(),
            );
            let limit = WEAK.powi(2) * count as f64;
            let (low, high) = mixed.split_at_col(squares.partition_point(|&own| own <= limit));
            weak = planarem_linalg::joined(&weak, &low.to_owned());
            strong = planarem_linalg::joined(&strong, &high.to_owned());
        }
        let of_weak = multiplied(z.subcols(0, inner), weak.as_ref());
        let (on_inner, on_outer) = of_weak.split_at_row(inner);
        let unit =
            Scaling::new(multiplied(weak.transpose(), on_inner).as_ref()).into_unit_currents();
        let local = multiplied(weak.as_ref(), unit.as_ref());
        let with_kept = planarem_linalg::stacked(
            &multiplied(strong.transpose(), on_inner),
            &on_outer.to_owned(),
        );
        let (modes, mut kept) = (strong.ncols(), strong);
        kept.resize_with(inner, with_kept.nrows(), |_, _| Complex64::ZERO);
        let induced = multiplied(unit.transpose(), with_kept.transpose());
        multiply_add(kept.as_mut(), -Complex64::ONE, local.as_ref(), induced.as_ref());
        Self { local, kept, modes }
    }

    /// From voltages on the cluster's coordinates, those on the kept currents.
    pub fn tested(&self, voltages: MatrixView) -> Matrix {
        let (inner, outer) = voltages.split_at_row(self.kept.nrows());
        let mut tested = multiplied(self.kept.transpose(), inner);
        let mut own = tested.subrows_mut(self.modes, outer.nrows());
        own += outer;
        tested
    }
}
