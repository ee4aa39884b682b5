//! Currents on cells, and the fields that react with them.

use super::Cell;
use bytemuck::{Pod, Zeroable};
use num_complex::Complex64;
use planarem_geometry::{Vector, in_frame};
use planarem_linalg::{Matrix, transposed_product};

/// The current on a cell: (zeroth + first·ξ)/area along each of its axes, formulation.md (D2).
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Current {
    /// The amperes that leave the cell. They are held apart from the first moments, so that a window
    /// can scale them and so that they keep their precision where those nearly cancel.
    pub divergence: Complex64,
    pub zeroth: [Complex64; 2],
    pub first: [Complex64; 2],
    /// The upward current on a wall, times its height.
    pub vertical: Complex64,
}

/// What multiplies each part of a test [`Current`] to give a reaction: the scalar potential, then
/// the moments of jω times the vector potential.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Field {
    pub potential: Complex64,
    pub zeroth: [Complex64; 2],
    pub first: [Complex64; 2],
    pub vertical: Complex64,
}

/// Some functions' currents on a few cells.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub cells: &'a [u32],
    /// By cell and function.
    pub currents: &'a [Current],
}

impl Sources<'_> {
    pub fn functions(&self) -> usize {
        self.currents.len() / self.cells.len()
    }

    /// The currents on each of the first so many cells. A feed's cells lie beyond the mesh's.
    pub fn on_all(&self, cells: usize) -> Vec<Current> {
        let count = self.functions();
        let mut currents: Vec<Current> = crate::parallel::filled(cells * count);
        for (&cell, own) in self.cells.iter().zip(self.currents.chunks(count)) {
            let sums = currents.iter_mut().skip(cell as usize * count);
            sums.zip(own).for_each(|(sum, current)| sum.add_scaled(Complex64::ONE, current));
        }
        currents
    }
}

macro_rules! vector_space {
    ($($name:ident)*) => {$(
        impl $name {
            #[inline(always)]
            pub fn add_scaled(&mut self, scale: Complex64, other: &Self) {
                let sums: &mut [Complex64; 6] = bytemuck::cast_mut(self);
                let terms: &[Complex64; 6] = bytemuck::cast_ref(other);
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += scale * term);
            }

            pub fn scaled(&self, scale: Complex64) -> Self {
                bytemuck::cast(bytemuck::cast::<_, [Complex64; 6]>(*self).map(|part| scale * part))
            }
        }
    )*};
}

vector_space!(Current Field);

impl Current {
    /// Charge alone.
    pub fn diverging(divergence: Complex64) -> Self {
        Self { divergence, ..Self::default() }
    }

    pub fn conjugate(&self) -> Self {
        bytemuck::cast(bytemuck::cast::<_, [Complex64; 6]>(*self).map(|part| part.conj()))
    }

    #[inline(always)]
    pub fn react(&self, field: &Field) -> Complex64 {
        let along = |axis: usize| {
            self.zeroth[axis] * field.zeroth[axis] + self.first[axis] * field.first[axis]
        };
        self.divergence * field.potential + self.vertical * field.vertical + along(0) + along(1)
    }

    /// From a frame along `direction` to that of a rectangle which lies along it.
    pub fn on_rectangle(mut self, direction: Vector, cell: &Cell) -> Self {
        let [cos, sin] = in_frame(cell.axis, direction).round().to_array();
        let [along, across] = self.zeroth;
        self.zeroth = [along * cos - across * sin, along * sin + across * cos];
        if sin != 0.0 {
            self.first.reverse();
        }
        self
    }
}

/// By function of some `currents` and function of the `fields` on the same cells. Each comes with its number of functions.
pub fn reactions(
    (currents, tests): (&[Current], usize),
    (fields, sources): (&[Field], usize),
) -> Matrix {
    let cells = currents.len() / tests;
    let columns = |parts: &[[Complex64; 6]], functions: usize| {
        Matrix::from_fn(6 * cells, functions, |row, own| parts[row / 6 * functions + own][row % 6])
    };
    transposed_product(
        &columns(bytemuck::cast_slice(currents), tests),
        &columns(bytemuck::cast_slice(fields), sources),
    )
}
