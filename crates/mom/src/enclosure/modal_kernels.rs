//! What joins the amplitudes that currents have on a box's modes: formulation.md (B3).

use crate::integrals::{Cell, Potential};
use crate::vectorised;
use num_complex::Complex64;
use planarem_geometry::Vector;
use planarem_green::Spectral;
use planarem_linalg::Matrix;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::f64::consts::PI;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    AlongX,
    AlongY,
    Charge,
    Vertical,
}

/// A part of the current on one z-profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub z_profile: u32,
    pub part: Part,
    pub is_magnetic: bool,
}

/// Those that one potential feels. Amplitudes are listed by slot, and then by mode.
#[derive(Clone, Debug)]
pub struct Slots {
    potential: Potential,
    pub all: Vec<Slot>,
}

/// One potential's, at one frequency.
pub struct ModalKernels {
    pub potential: Potential,
    modes: usize,
    /// Two slots, and their reaction on each mode.
    entries: Vec<([usize; 2], Vec<Complex64>)>,
}

impl Slots {
    pub fn new<'a>(potential: Potential, cells: impl Iterator<Item = &'a Cell> + Clone) -> Self {
        let kinds = BTreeSet::from_iter(cells.clone().map(Cell::is_magnetic));
        let feels_charge = kinds.len() > 1 || cells.clone().any(|own| own.is_wall == 1);
        let of_cell = |cell: &'a Cell| {
            let is_felt = move |part: &Part| match (potential, part) {
                (Potential::Scalar, part) => *part == Part::Charge,
                (_, Part::Charge) => feels_charge,
                (_, Part::Vertical) => cell.is_wall == 1,
                _ => true,
            };
            let parts = [Part::AlongX, Part::AlongY, Part::Charge, Part::Vertical]
                .into_iter()
                .filter(is_felt);
            parts.map(|part| Slot {
                z_profile: cell.z_profile,
                part,
                is_magnetic: cell.is_magnetic(),
            })
        };
        Self { potential, all: BTreeSet::from_iter(cells.flat_map(of_cell)).into_iter().collect() }
    }

    /// The kernel of two slots, of which `a` has the earlier part. It has a factor, and one for each component of the wavevector.
    fn kernel(&self, a: Slot, b: Slot) -> Option<(usize, f64, Vector)> {
        use Part::*;
        let of_second = 3 + usize::from(b.z_profile > a.z_profile);
        if a.is_magnetic == b.is_magnetic {
            let (kernel, sign) = match (self.potential, a.part, b.part) {
                (Potential::Scalar, ..) => (1, 1.0),
                (_, AlongX, AlongX) | (_, AlongY, AlongY) => (0, 1.0),
                (_, Vertical, Vertical) => (2, 1.0),
                (_, Charge, Vertical) => (of_second, -1.0),
                _ => return None,
            };
            return Some((kernel, sign, Vector::ZERO));
        }
        // The current reacts with ẑ × ∇g: formulation.md (O5).
        let slope = if a.is_magnetic { 1.0 } else { -1.0 }
            * match a.part {
                AlongX => Vector::Y,
                AlongY => -Vector::X,
                _ => return None,
            };
        match b.part {
            Charge => Some((of_second, 0.0, -slope)),
            Vertical => Some((2, 0.0, slope)),
            _ => None,
        }
    }

    /// Each of the `modes` has its wavevector and its weight. `spectral` takes a pair of z-profiles and a mode.
    pub fn kernels(
        &self,
        modes: &[(Vector, f64)],
        frequency: f64,
        spectral: impl Fn(usize, usize) -> Spectral,
    ) -> ModalKernels {
        let (ohms, mut entries) = (4.0 * PI * self.potential.factor(frequency), Vec::new());
        for slots in (0..self.all.len()).flat_map(|b| (0..=b).map(move |a| [a, b])) {
            let mut both = slots.map(|own| self.all[own]);
            both.sort_by_key(|own| own.part);
            let Some((kernel, sign, slope)) = self.kernel(both[0], both[1]) else { continue };
            let pair = crate::integrals::pair_of_profiles(both.map(|own| own.z_profile));
            let of_mode = |(mode, (wavevector, weight)): (usize, &(Vector, f64))| {
                ohms * weight * (sign + slope.dot(*wavevector)) * spectral(pair, mode)[kernel]
            };
            let reactions = Vec::from_iter(modes.iter().enumerate().map(of_mode));
            entries.extend(
                reactions.iter().any(|&own| own != Complex64::ZERO).then_some((slots, reactions)),
            );
        }
        ModalKernels { potential: self.potential, modes: modes.len(), entries }
    }
}

impl ModalKernels {
    /// The fields of the columns of `amplitudes`.
    pub fn times(&self, amplitudes: &Matrix) -> Matrix {
        let mut fields = Matrix::zeros(amplitudes.nrows(), amplitudes.ncols());
        let work = 1 + self.modes * self.entries.len();
        fields.par_col_iter_mut().enumerate().with_min_len(1 + 20_000 / work).for_each(
            |(column, sums)| {
                let (sums, own) = (
                    sums.try_as_col_major_mut().expect("stored by columns").as_slice_mut(),
                    amplitudes.col_as_slice(column),
                );
                vectorised!(for &([a, b], ref reactions) in &self.entries {
                    for [test, source] in [[a, b], [b, a]].into_iter().take(1 + usize::from(a != b))
                    {
                        let terms = reactions.iter().zip(&own[source * self.modes..]);
                        sums[test * self.modes..]
                            .iter_mut()
                            .zip(terms)
                            .for_each(|(sum, (ohms, own))| *sum += ohms * own);
                    }
                })
            },
        );
        fields
    }
}
