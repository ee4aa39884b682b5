//! Restarted block GMRES, preconditioned on the left, and when to end it.

use crate::assembly::ImpedanceMatrix;
use crate::backend::Backend;
use crate::low_frequency::{self, Aims};
use crate::system::{Currents, System};
use planarem_codes::Code;
use planarem_linalg::Product::Bilinear;
use planarem_linalg::{Block, DeviceResult, Matrix, Operator, gmres, least_squares};
use planarem_mom::Diagnostic;

/// The Krylov space holds at most this many vectors, or ten steps of them.
const MOST_VECTORS: usize = 400;
/// A restart that leaves more than this fraction of the residual has stalled.
const STALLED: f64 = 0.7;
/// Iterations end when what they leave can change the Schur complement by this much: 1e-4 in S.
const SETTLED_OHMS: f64 = 5e-3;
/// The first relative tolerance, which is usually enough for that.
const USUAL_TOLERANCE: f64 = 1e-4;
/// At a low frequency the true currents are what is left of solutions 1/α times as large. This is their
/// relative error, as far as the tolerance stays within these bounds.
const LOW_FREQUENCY_ERROR: f64 = 1e-5;
const LEAST_TOLERANCE: f64 = 1e-10;
const LOOSEST_TOLERANCE: f64 = 1e-2;
/// A solve is repeated if its tolerance turns out so many times too loose.
const MOST_INFLATION: f64 = 10.0;

/// `earlier` are solutions of other frequencies. Each solve fails after `most_steps`.
pub fn solve<B: Backend>(
    system: &System<B>,
    z: &impl ImpedanceMatrix<B::Block>,
    preconditioner: &dyn Operator<B::Block>,
    earlier: &Matrix,
    most_steps: usize,
) -> Result<Currents<B::Block>, Diagnostic> {
    let columns = system.blocks.rhs.width();
    let restart = (MOST_VECTORS / columns).max(10).min(earlier.nrows() / columns).max(1);
    let mut iteration =
        Iteration { system, z, preconditioner, restart, steps: 0, last_step: most_steps };
    let currents = if system.is_low_frequency() {
        let tolerance = (LOW_FREQUENCY_ERROR * system.potential_scale).max(LEAST_TOLERANCE);
        // A poor preconditioner makes its first guess far too large, and with that any tolerance relative to it.
        let mut inflation = 1.0;
        let inverse = |rhs: &B::Block, share: f64| loop {
            let residual = iteration.preconditioner.apply(rhs)?;
            let relative_tolerance =
                ((tolerance / share).min(LOOSEST_TOLERANCE) / inflation).max(LEAST_TOLERANCE);
            let (guessed, tolerances) =
                (residual.norms()?, relative(relative_tolerance, &residual)?);
            iteration.last_step = iteration.steps + most_steps;
            let x = iteration.reduce(residual, &tolerances, inflation)?;
            let found =
                guessed.iter().zip(x.norms()?).map(|(guess, own)| guess / own).fold(0.0, f64::max);
            if found <= MOST_INFLATION * inflation || relative_tolerance == LEAST_TOLERANCE {
                break Ok(x);
            }
            inflation = found;
        };
        low_frequency::solve(
            system,
            z,
            |y| z.potentials(y),
            inverse,
            Aims { residual: tolerance, charge: LOW_FREQUENCY_ERROR },
        )
    } else {
        iteration.settle(earlier)
    }?;
    Ok(Currents { iterations: iteration.steps, ..currents })
}

fn relative(tolerance: f64, rhs: &impl Block) -> DeviceResult<Vec<f64>> {
    Ok(rhs.norms()?.iter().map(|norm| tolerance * norm).collect())
}

struct Iteration<'a, B: Backend> {
    system: &'a System<'a, B>,
    z: &'a dyn Operator<B::Block>,
    preconditioner: &'a dyn Operator<B::Block>,
    restart: usize,
    steps: usize,
    last_step: usize,
}

/// M⁻¹·Z, for the preconditioner M.
impl<B: Backend> Operator<B::Block> for Iteration<'_, B> {
    fn apply(&self, x: &B::Block) -> DeviceResult<B::Block> {
        self.preconditioner.apply(&self.z.apply(x)?)
    }
}

impl<B: Backend> Iteration<'_, B> {
    /// Iterates until the error in the Schur complement, which is of second order, is small enough.
    fn settle(&mut self, earlier: &Matrix) -> Result<Currents<B::Block>, Diagnostic> {
        let (system, rhs) = (self.system, &self.system.blocks.rhs);
        let (mut x, mut preconditioned) =
            (rhs.zeros(rhs.width())?, self.preconditioner.apply(rhs)?);
        let tolerance = USUAL_TOLERANCE.min((SETTLED_OHMS / system.largest_ohms()).sqrt());
        let mut tolerances = relative(tolerance, &preconditioned)?;
        if earlier.ncols() > 0 {
            let earlier = system.assembly.backend.upload(earlier.clone())?;
            let products = self.apply(&earlier)?;
            let weights = least_squares(&products.download()?, &preconditioned.download()?);
            if weights.is_all_finite() {
                x = earlier.times(&weights)?;
                preconditioned.add_combination(&[products], &-weights)?;
            }
        }
        let mut error = f64::INFINITY;
        loop {
            x.add_scaled(1.0, &self.reduce(preconditioned, &tolerances, 1.0)?)?;
            let residual = self.z.residual(rhs, &x)?;
            preconditioned = self.preconditioner.apply(&residual)?;
            let currents = system.currents(x, &residual)?;
            // rᵀ·Z⁻¹·r is the error of formulation.md (S2), and M⁻¹ stands in for Z⁻¹.
            let left_out = residual.inner(&preconditioned, Bilinear)?;
            let before = error;
            error = system.at_one_ampere(&left_out, &currents.schur_complement);
            if error <= SETTLED_OHMS {
                return Ok(currents);
            } else if error.is_nan() || error > STALLED * before {
                return Err(self.stalled(error / SETTLED_OHMS));
            }
            let factor = (SETTLED_OHMS / error).sqrt() / 3.0;
            for (tolerance, norm) in tolerances.iter_mut().zip(preconditioned.norms()?) {
                *tolerance = factor * tolerance.min(norm);
            }
            x = currents.x;
        }
    }

    /// The change of X that brings a preconditioned `residual` within `tolerances`, or `enough` times those
    /// if it stalls.
    fn reduce(
        &mut self,
        mut residual: B::Block,
        tolerances: &[f64],
        enough: f64,
    ) -> Result<B::Block, Diagnostic> {
        let mut change = residual.zeros(residual.width())?;
        let mut excess = f64::INFINITY;
        loop {
            let cycle =
                gmres(self, &residual, tolerances, self.restart.min(self.last_step - self.steps))?;
            change.add_scaled(1.0, &cycle.solution)?;
            self.steps += cycle.steps;
            let before = std::mem::replace(&mut excess, cycle.excess);
            if excess <= 1.0 {
                return Ok(change);
            } else if excess.is_nan() || excess > STALLED * before || self.steps == self.last_step {
                return if excess <= enough { Ok(change) } else { Err(self.stalled(excess)) };
            }
            residual = self.residual(&residual, &cycle.solution)?;
        }
    }

    fn stalled(&self, excess: f64) -> Diagnostic {
        let cause = format!(
            "at {:e} Hz the fast solver stalled after {} iterations, {excess:.0e} times above \
             its tolerance",
            self.system.frequency, self.steps
        );
        let remedy = "use the dense solver if it fits, or give the materials some loss";
        Diagnostic::new(Code::SolverFailed, cause, remedy)
    }
}
