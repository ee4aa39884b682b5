//! Makes a fit passive: imposed on a grid, proved everywhere, and the grid refined where that fails.

mod grid;
mod interior;
mod newton;
mod proof;

use crate::rational::Rational;
use crate::residues::LeastSquares;
use crate::samples::Samples;
use interior::Interior;
use proof::violations;

/// The fit itself, if it is passive.
pub fn as_it_is(samples: &Samples, fit: &LeastSquares) -> Option<Rational> {
    let rational = fit.rational(samples, &fit.coordinates);
    violations(&rational, &samples.entries).is_empty().then_some(rational)
}

/// A passive function with the fit's poles, and nearly the least error.
pub fn enforced(samples: &Samples, fit: &LeastSquares) -> Option<Rational> {
    let mut interior = Interior::new(samples, fit, grid::initial(&fit.poles));
    let most = 10 * interior.grid.len();
    while interior.grid.len() < most {
        interior.centre()?;
        let rational = fit.rational(samples, &interior.coordinates);
        let violations = violations(&rational, &samples.entries);
        if violations.is_empty() {
            return Some(rational);
        }
        interior.refine(&grid::additions(&interior.grid, &violations))?;
    }
    None
}
