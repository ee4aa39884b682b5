//! The dense solver: L·D·Lᵀ without pivoting, checked by its residual, with pivoted LU behind it.
//!
//! Where a factorisation costs many products, later frequencies reuse it as a preconditioner.

use crate::assembly::{Assembly, ImpedanceMatrix};
use crate::backend::{Backend, DenseMatrix};
use crate::history::History;
use crate::low_frequency::{self, too_low};
use crate::subspace::Subspace;
use crate::system::{Currents, System};
use crate::timings::{Phase, Timings};
use planarem_codes::Code;
use planarem_linalg::{Block, DeviceResult, Matrix, Operator};
use planarem_media::REFERENCE_OHMS;
use planarem_mom::Diagnostic;

/// A factorisation that was stable leaves a far smaller relative residual than this.
const STABLE_RESIDUAL: f64 = 1e-10;
/// Beyond this a solution is no result.
const SINGULAR_RESIDUAL: f64 = 1e-6;
/// Iterative refinement that has not converged by then is not going to.
const REFINEMENTS: usize = 2;
/// The residual shows only the solve's rounding. That of Z's entries is of the same order.
const ROUNDING_MARGIN: f64 = 10.0;
/// Errors in S from rounding: a tenth of the default mesh's error warns, and ten times it is no
/// result.
const ROUNDING_WARNS: f64 = 1e-3;
const ROUNDING_FAILS: f64 = 0.1;

/// Reuse usually takes about this many steps, so it is not tried where factoring costs less.
const USUAL_REUSE_STEPS: usize = 10;
/// A factor is not tried further than this ratio from its own frequency, where it takes too many.
const FACTOR_REACH: f64 = 4.0;
/// Reuse ends at this relative residual, since the error in S is of second order in it,
const REUSE_RESIDUAL: f64 = 1e-5;
/// and when its last step has changed the Schur complement by this little, which is 1e-7 in S.
const LAST_CHANGE_OHMS: f64 = 1e-5;

type Pivots<B> = <<B as Backend>::Dense as DenseMatrix<<B as Backend>::Block>>::Pivots;

pub struct DenseSolver<B: Backend> {
    /// How many steps of reuse take as long as a factorisation.
    steps_per_factor: usize,
    /// The last frequency's Z, whose memory the next one takes over.
    matrix: Option<B::Dense>,
    /// The frequency and the pivots of the factor in it, if that may be reused.
    factor: Option<(f64, Pivots<B>)>,
}

impl<B: Backend> DenseSolver<B> {
    pub fn new(steps_per_factor: usize) -> Self {
        Self { steps_per_factor, matrix: None, factor: None }
    }

    /// Frees the matrix.
    pub fn release(&mut self) {
        (self.matrix, self.factor) = (None, None);
    }

    /// Whether the next frequency may start from the last one's factor and solution.
    pub fn will_reuse(&self) -> bool {
        self.factor.is_some()
    }

    pub fn solve(
        &mut self,
        system: &System<B>,
        history: &History,
        timings: &mut Timings,
    ) -> Result<Currents<B::Block>, Diagnostic> {
        let frequency = system.frequency;
        let (earlier, factor) = (self.matrix.take(), self.factor.take());
        let z = timings.time(Phase::Fill, || system.assembly.dense(earlier))?;
        timings.time(Phase::Solve, || {
            if let Some((factored, pivots)) = &factor
                && (factored / frequency).max(frequency / factored) < FACTOR_REACH
                && !system.is_low_frequency()
                && let Some(currents) = reuse(system, &z, pivots, history, self.steps_per_factor)?
            {
                (self.matrix, self.factor) = (Some(z), factor);
                return Ok(currents);
            }
            checked(self.factor_and_solve(system, z)?, frequency)
        })
    }

    fn factor_and_solve(
        &mut self,
        system: &System<B>,
        mut z: B::Dense,
    ) -> Result<Currents<B::Block>, Diagnostic> {
        let pivots = z.factor()?;
        let currents = match by_inverse(system, &z, &|rhs: &B::Block| z.solve(&pivots, rhs)) {
            Ok(currents) if currents.relative_residual <= STABLE_RESIDUAL => currents,
            Err(error) if error.code != Code::FrequencyOutOfRange => return Err(error),
            _ => return by_inverse(system, system.assembly, &z.into_pivoted_lu()?),
        };
        // Only a factorisation shows what rounding costs, so reuse keeps well clear of that.
        let is_reusable = self.steps_per_factor >= USUAL_REUSE_STEPS
            && !system.is_low_frequency()
            && rounding_error(&currents) < 1e-3 * ROUNDING_WARNS;
        (self.matrix, self.factor) = (Some(z), is_reusable.then_some((system.frequency, pivots)));
        Ok(currents)
    }
}

/// Solves by an inverse, with iterative refinement.
fn by_inverse<B: Backend>(
    system: &System<B>,
    z: &impl Operator<B::Block>,
    inverse: &impl Operator<B::Block>,
) -> Result<Currents<B::Block>, Diagnostic> {
    if system.is_low_frequency() {
        let refined = |rhs: &B::Block, _| {
            let mut x = inverse.apply(rhs)?;
            x.add_scaled(1.0, &inverse.apply(&z.residual(rhs, &x)?)?)?;
            Ok(x)
        };
        return low_frequency::solve(
            system,
            z,
            |y| system.assembly.potentials(y),
            refined,
            low_frequency::Aims::DIRECT,
        );
    }
    let rhs = &system.blocks.rhs;
    let (mut x, mut refinements) = (inverse.apply(rhs)?, 0);
    loop {
        let residual = z.residual(rhs, &x)?;
        let currents = system.currents(x, &residual)?;
        if currents.relative_residual <= STABLE_RESIDUAL || refinements == REFINEMENTS {
            return Ok(currents);
        }
        (x, refinements) = (currents.x, refinements + 1);
        x.add_scaled(1.0, &inverse.apply(&residual)?)?;
    }
}

/// Galerkin's method on the earlier solutions, and on what an earlier factor makes of the residual.
/// `None` if it has not converged within `most_steps`.
fn reuse<B: Backend>(
    system: &System<B>,
    z: &B::Dense,
    pivots: &Pivots<B>,
    history: &History,
    most_steps: usize,
) -> DeviceResult<Option<Currents<B::Block>>> {
    let Assembly { backend, discretisation, .. } = system.assembly;
    let mut directions =
        backend.upload(history.nearest(system.frequency, discretisation.model.unknowns()))?;
    let (mut subspace, mut earlier) = (Subspace::new(), None::<Matrix>);
    for _ in 0..=most_steps {
        subspace.extend(z, directions)?;
        let (x, residual) = subspace.solve(&system.blocks.rhs)?;
        let currents = system.currents(x, &residual)?;
        let [ports_done, probes_done] = earlier.map_or([false; 2], |earlier| {
            let change = system.of_ports(&(&earlier - &currents.schur_complement)).norm_max();
            [
                change <= LAST_CHANGE_OHMS && currents.relative_residual <= REUSE_RESIDUAL,
                system.probes() == 0 || system.have_probes_settled(&earlier, &currents),
            ]
        });
        if !currents.relative_residual.is_finite() {
            break;
        } else if ports_done && probes_done {
            return Ok(Some(currents));
        }
        let (first, width) = (system.port_columns(), residual.width());
        let open = if ports_done { first } else { 0 }..if probes_done { first } else { width };
        let chosen = Matrix::identity(width, width).subcols(open.start, open.len()).to_owned();
        directions = z.solve(pivots, &residual.times(&chosen)?)?;
        earlier = Some(currents.schur_complement);
    }
    Ok(None)
}

/// The error that rounding may put into S.
fn rounding_error<V>(currents: &Currents<V>) -> f64 {
    ROUNDING_MARGIN * currents.correction_ohms / REFERENCE_OHMS
}

/// Refuses the solution of a factorisation that rounding has destroyed, and warns short of that.
fn checked<V>(mut currents: Currents<V>, frequency: f64) -> Result<Currents<V>, Diagnostic> {
    let (error, residual) = (rounding_error(&currents), currents.relative_residual);
    if error > ROUNDING_FAILS && residual.is_finite() {
        return Err(too_low(frequency));
    } else if residual > SINGULAR_RESIDUAL {
        let cause = format!(
            "at {frequency:e} Hz the system is singular: a residual of {residual:.1e} remains after \
             pivoting"
        );
        return Err(Diagnostic::new(Code::SolverFailed, cause, ""));
    } else if error > ROUNDING_WARNS {
        let cause = format!(
            "the cells are so much smaller than the wavelength that rounding may put an error of \
             {error:.0e} into S"
        );
        let warning = Diagnostic::new(Code::LostPrecision, cause, "start the sweep higher");
        currents.warnings.push(warning);
    }
    Ok(currents)
}
