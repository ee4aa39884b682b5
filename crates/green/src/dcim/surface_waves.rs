//! The poles of the spectral kernels and their residues.
//!
//! Each pole starts from a guided wave of the stack without its losses. A pole that the losses carry too
//! far to be found again is left to the complex images, and failing those to integration.

use super::terms::scaled;
use crate::kernels;
use crate::poles::{guided_waves, residues, secant_root};
use crate::square_root::square_root;
use crate::tlgf::{POLARISATIONS, SolvedLines, TransmissionLines};
use num_complex::Complex64;
use planarem_media::Stack;

/// A stack that guides more than this per polarisation is left to integration.
const MOST_WAVES: usize = 32;
/// Rounding hides a pole whose u²/k0² is smaller, and its residue goes as the square of that.
const LEAST_SEPARATION: f64 = 1e-8;

#[derive(Clone, Copy, Debug)]
pub(super) struct SurfaceWave {
    /// kp².
    pub pole: Complex64,
    /// The residues of g̃A and g̃V, as functions of kρ².
    pub residues: [Complex64; 2],
}

impl SurfaceWave {
    /// Its term in g̃.
    pub fn spectral(&self, radial_squared: Complex64) -> [Complex64; 2] {
        scaled(self.residues, (radial_squared - self.pole).inv())
    }

    /// j·kp.
    pub fn gamma(&self) -> Complex64 {
        Complex64::I * square_root(self.pole)
    }

    /// Its term in 4πρ·g·exp(+γρ).
    pub fn envelope(&self, distance: f64) -> [Complex64; 2] {
        let bessel = complex_bessel::besselk_scaled(0.0, self.gamma() * distance);
        scaled(self.residues, 2.0 * distance * bessel.unwrap_or(f64::NAN.into()))
    }
}

/// `reference` is the permittivity of the medium whose u the images use.
pub(super) fn find(
    stack: &Stack,

    lines: &TransmissionLines,
    reference: Complex64,
) -> Vec<SurfaceWave> {
    let k0_squared = lines.k0 * lines.k0;
    let branch_point = k0_squared * reference;
    let mut poles: Vec<Complex64> = Vec::new();
    for polarisation in POLARISATIONS {
        for lossless in guided_waves(stack, lines.frequency, polarisation).take(MOST_WAVES) {
            // In u, unlike kρ, the dispersion relation is smooth at the branch point.
            let start = square_root((lossless * lossless - branch_point.re).into());
            let dispersion =
                |u| SolvedLines::new(lines, branch_point + u * u).line(polarisation).dispersion();
            let pole = secant_root(dispersion, start, k0_squared).map(|u| branch_point + u * u);
            let apart = |pole: &Complex64| {
                let mut others = poles.iter().chain([&branch_point]);
                others.all(|other| (pole - other).norm() > LEAST_SEPARATION * k0_squared)
            };
            poles.extend(pole.filter(apart));
        }
    }
    let wave = |&pole: &Complex64| {
        let others = poles.iter().chain([&branch_point]).filter(|&&other| other != pole);
        let clearance = others.map(|other| (pole - other).norm()).fold(pole.norm(), f64::min);
        let found = residues(|at| kernels::of_sheets(lines, at).into(), pole, 0.01 * clearance);
        SurfaceWave { pole, residues: [found[0], found[1]] }
    };
    poles.iter().map(wave).collect()
}
