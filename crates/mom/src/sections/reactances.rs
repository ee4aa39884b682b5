//! Sections that only store energy: in the cap of a coating, in a drawn dielectric, and round a wire.

use num_complex::Complex64;
use planarem_linalg::{Matrix, RealMatrix};
use planarem_media::{Dielectric, Stack, VACUUM_PERMEABILITY, VACUUM_PERMITTIVITY};
use std::f64::consts::TAU;

/// A uniaxial medium may be like air along one axis.
const LEAST_SUSCEPTIBILITY: f64 = 1e-9;

/// A real matrix between panels, times what the media and the frequency give.
#[derive(Clone, Debug, PartialEq)]
pub struct Reactance {
    pub geometry: RealMatrix,
    pub storage: Storage,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Storage {
    Magnetic,
    /// In the medium at this height.
    Electric(f64),
    Cap(Crossing),
    /// What a prism has beyond the stack: the media at some heights, each with its share, less air. A negative
    /// share is for air in the place of that medium.
    Contrast {
        shares: Vec<[f64; 2]>,
        is_vertical: bool,
    },
}

/// The way through a cap, as lengths of the media that the stack has at some heights.
#[derive(Clone, Debug, PartialEq)]
pub struct Crossing {
    /// Each is a height and a length.
    pub real: Vec<[f64; 2]>,
    /// What the flat stack has in their place.
    pub flat: Vec<[f64; 2]>,
    pub is_vertical: bool,
}

/// What the panels of a section hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holds {
    Currents,
    /// Currents in a dielectric.
    Polarisation,
    /// Charges that no loop of current passes.
    BoundCharges,
    Charges,
}

impl Holds {
    pub const ALL_CHARGES: &[Self] = &[Self::BoundCharges, Self::Charges];
}

impl Crossing {
    fn medium(&self, stack: &Stack, height: f64) -> Dielectric {
        stack.medium_at(height).axes()[usize::from(self.is_vertical)]
    }

    /// Whether the cap is just what the flat stack has there.
    pub fn is_idle(&self, stack: &Stack) -> bool {
        let mut all = self.real.iter().chain(&self.flat).map(|own| self.medium(stack, own[0]));
        all.next().is_none_or(|first| all.all(|own| own == first))
    }

    /// 1/χ, such that a coated plate is exact: formulation.md (K1).
    fn inverse_susceptibility(&self, stack: &Stack, frequency: f64) -> Complex64 {
        let [real, flat]: [Complex64; 2] = [&self.real, &self.flat].map(|all| {
            all.iter()
                .map(|&[height, length]| {
                    length / self.medium(stack, height).permittivity(frequency)
                })
                .sum()
        });
        let contrast = if flat == real { f64::EPSILON * flat } else { flat - real };
        flat * real / contrast / self.real.iter().map(|own| own[1]).sum::<f64>()
    }
}

impl Reactance {
    pub fn holds(&self) -> Holds {
        match self.storage {
            Storage::Magnetic => Holds::Currents,
            Storage::Electric(_) => Holds::Charges,
            Storage::Cap(_) => Holds::BoundCharges,
            Storage::Contrast { .. } => Holds::Polarisation,
        }
    }

    /// What stands in the place of gA or gV. The `stack` is the kernels', and `media` has every drawn dielectric.
    pub fn kernel(&self, [stack, media]: [&Stack; 2], frequency: f64) -> Complex64 {
        match &self.storage {
            Storage::Magnetic => Complex64::ONE,
            Storage::Electric(height) => stack.medium_at(*height).permittivity(frequency).inv(),
            Storage::Cap(crossing) => crossing.inverse_susceptibility(media, frequency),
            Storage::Contrast { shares, is_vertical } => {
                let susceptibility = |height| {
                    media.medium_at(height).axes()[usize::from(*is_vertical)]
                        .permittivity(frequency)
                        - 1.0
                };
                shares
                    .iter()
                    .map(|&[height, share]| share / (susceptibility(height) + LEAST_SUSCEPTIBILITY))
                    .sum()
            }
        }
    }

    pub fn impedance(&self, kernel: Complex64, frequency: f64) -> Matrix {
        let rate = Complex64::I * TAU * frequency;
        let ohms = match self.storage {
            Storage::Magnetic => kernel * rate * VACUUM_PERMEABILITY,
            _ => kernel / (rate * VACUUM_PERMITTIVITY),
        };
        Matrix::from_fn(self.geometry.nrows(), self.geometry.ncols(), |i, j| {
            ohms * self.geometry[(i, j)]
        })
    }
}
