//! The part of Z that the field inside the metals adds. It is sparse, and stays in double precision.

use num_complex::Complex64;
use planarem_linalg::{Matrix, RealMatrix, RealView, real_product};
use planarem_media::SurfaceImpedance;
use planarem_mom::integrals::{FIRST_MOMENT_WEIGHT, HalfRooftop, MetalImpedances};
use planarem_mom::sections::SectionMatrix;
use planarem_mom::{Basis, Discretisation, vectorised};
use rayon::prelude::*;

pub struct Surfaces {
    /// For each function: another, the impedance between them, and its share.
    squares: Vec<Vec<(u32, u32, f64)>>,
    sections: SectionMatrix,
}

/// At one frequency, in compressed rows. An entry may come in several parts.
pub struct SurfaceMatrix {
    starts: Vec<usize>,
    entries: Vec<(u32, Complex64)>,
}

/// Formulation.md (D7), but for the impedance and the area.
fn overlap(a: &HalfRooftop, b: &HalfRooftop) -> f64 {
    let along =
        |i: usize| a.zeroth[i] * b.zeroth[i] + FIRST_MOMENT_WEIGHT / 12.0 * a.first[i] * b.first[i];
    along(0) + along(1) + a.vertical * b.vertical
}

impl Surfaces {
    pub fn new(Discretisation { model, near, .. }: &Discretisation, basis: &Basis) -> Self {
        let mut squares = vec![Vec::new(); basis.len()];
        if model.surfaces.iter().any(|own| *own != SurfaceImpedance::Perfect) {
            let mut on_cell = vec![Vec::new(); model.cells()];
            for function in 0..basis.len() {
                basis
                    .function(function)
                    .iter()
                    .for_each(|own| on_cell[own.cell as usize].push((function, own)));
            }
            let joined = |cell: usize| -> Vec<_> {
                let all =
                    near.of(cell).iter().map(|own| (own.cell as usize, &near.classes[own.class()]));
                all.filter(|(other, class)| *other < model.cells() && class.surface != 0).collect()
            };
            let joined: Vec<_> =
                (0..model.cells()).into_par_iter().with_min_len(256).map(joined).collect();
            for (function, row) in squares.iter_mut().enumerate() {
                for half in basis.function(function) {
                    for &(cell, class) in &joined[half.cell as usize] {
                        row.extend(on_cell[cell].iter().map(|&(column, other)| {
                            (
                                column as u32,
                                class.surface,
                                class.inverse_area * overlap(half, other),
                            )
                        }));
                    }
                }
                row.retain(|own| own.2 != 0.0);
            }
        }
        Self { squares, sections: SectionMatrix::new(&model.sections, basis) }
    }

    pub fn at(&self, impedances: &MetalImpedances) -> SurfaceMatrix {
        let mut of_sections = self.sections.values(&impedances.sections).into_iter();
        let mut matrix = SurfaceMatrix { starts: vec![0], entries: Vec::new() };
        for (row, squares) in self.squares.iter().enumerate() {
            let ohms = |&(column, surface, share): &(u32, u32, f64)| {
                (column, share * impedances.surfaces[surface as usize])
            };
            matrix.entries.extend(squares.iter().map(ohms));
            matrix.entries.extend(self.sections.columns(row).iter().copied().zip(&mut of_sections));
            matrix.starts.push(matrix.entries.len());
        }
        matrix
    }
}

impl SurfaceMatrix {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn row(&self, row: usize) -> &[(u32, Complex64)] {
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }

    pub fn diagonal(&self, row: usize) -> Complex64 {
        self.row(row).iter().filter(|own| own.0 as usize == row).map(|own| own.1).sum()
    }

    /// The transposes of the real and the imaginary part of S·X, one over the other.
    fn transposed_product(&self, x: RealView) -> RealMatrix {
        let (width, by_row) = (x.ncols(), x.transpose().to_owned());
        let mut sums = RealMatrix::zeros(2 * width, x.nrows());
        sums.par_col_iter_mut().enumerate().with_min_len(256).for_each(|(row, sums)| {
            let sums = sums.try_as_col_major_mut().expect("stored by columns").as_slice_mut();
            let (real, imaginary) = sums.split_at_mut(width);
            vectorised!(for (column, ohms) in self.row(row) {
                let terms = real
                    .iter_mut()
                    .zip(imaginary.iter_mut())
                    .zip(by_row.col_as_slice(*column as usize));
                terms.for_each(|((re, im), x)| {
                    (*re, *im) = (x.mul_add(ohms.re, *re), x.mul_add(ohms.im, *im))
                });
            })
        });
        sums
    }

    /// Uᵀ·S·X.
    pub fn projected(&self, u: RealView, x: RealView) -> Matrix {
        let (parts, width) = (real_product(self.transposed_product(x).as_ref(), u), x.ncols());
        Matrix::from_fn(u.ncols(), width, |i, j| {
            Complex64::new(parts[(j, i)], parts[(width + j, i)])
        })
    }

    /// S·X, for an X that is given by its parts.
    pub fn product(&self, x: RealView) -> Matrix {
        let (parts, width) = (self.transposed_product(x), x.ncols());
        Matrix::from_fn(x.nrows(), width / 2, |row, column| {
            let of = |j: usize| Complex64::new(parts[(j, row)], parts[(width + j, row)]);
            of(2 * column) + Complex64::I * of(2 * column + 1)
        })
    }
}
