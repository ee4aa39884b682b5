//! The block of a box's modes on the space. It has poles, so it is in no term and in no factor.

use super::band::Band;
use num_complex::Complex64;
use planarem_linalg::{Matrix, RealMatrix, RealView, append, mixed_product};
use planarem_mom::enclosure::ModalKernels;
use planarem_mom::integrals::{Current, Field, Potential, Sources};

/// Of one potential's vectors, by amplitude and vector.
pub struct Amplitudes(RealMatrix);

fn complex(x: RealView) -> Matrix {
    Matrix::from_fn(x.nrows(), x.ncols(), |i, j| x[(i, j)].into())
}

impl Amplitudes {
    pub fn new() -> Self {
        Self(RealMatrix::new())
    }
    pub fn extend(&mut self, band: &Band, potential: Potential, new: RealView) {
        let Some(modal) = band.modal.as_ref().filter(|_| new.ncols() > 0) else { return };
        let currents = match potential {
            Potential::Vector => band.basis.currents(&complex(new)),
            Potential::Scalar => new
                .row_iter()
                .flat_map(|row| row.iter())
                .map(|&own| Current::diverging(own.into()))
                .collect(),
        };
        let cells = Vec::from_iter(0..(currents.len() / new.ncols()) as u32);
        let all = modal.amplitudes(potential, Sources { cells: &cells, currents: &currents });
        self.0.resize_with(all.nrows(), self.0.ncols(), |_, _| 0.0);
        append(
            &mut self.0,
            RealMatrix::from_fn(all.nrows(), all.ncols(), |i, j| all[(i, j)].re).as_ref(),
        );
    }

    /// Extends the `reactions` between its first vectors to all of them.
    pub fn project(&self, kernels: &ModalKernels, reactions: &mut Matrix) {
        let count = self.0.ncols();
        while reactions.nrows() < count {
            // In strips, so that only one triangle is made.
            let (known, end) = (reactions.nrows(), count.min(reactions.nrows() + 64));
            let new = mixed_product(
                self.0.subcols(0, end).transpose(),
                kernels.times(&complex(self.0.subcols(known, end - known))).as_ref(),
            );
            reactions.resize_with(end, end, |i, j| new[(i.min(j), i.max(j) - known)]);
        }
    }

    /// Adds the fields of some `amounts` of its vectors, by function or by cell.
    pub fn add_fields(
        &self,
        band: &Band,
        kernels: &ModalKernels,
        amounts: &Matrix,
        sums: &mut Matrix,
    ) {
        let Some(modal) = band.modal.as_ref().filter(|_| self.0.ncols() > 0) else { return };
        let (count, cells) = (amounts.ncols(), band.orbits[Potential::Scalar as usize].items);
        let mut fields = vec![Field::default(); cells * count];
        modal.add_fields(kernels, &mixed_product(self.0.as_ref(), amounts.as_ref()), &mut fields);
        *sums += match kernels.potential {
            Potential::Vector => band.basis.tested(&fields, count),
            Potential::Scalar => Matrix::from_fn(cells, count, |cell, column| -> Complex64 {
                fields[cell * count + column].potential
            }),
        };
    }
}
