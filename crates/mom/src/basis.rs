//! Basis functions, as sparse sums of half-rooftops, and the divergence D: formulation.md (D2),
//! (D3).

use crate::integrals::{Cell, Current, Field, HalfRooftop};
use num_complex::Complex64;
use planarem_geometry::spatial_order;
use planarem_linalg::Matrix;
use rayon::prelude::*;

const FUNCTIONS_PER_TASK: usize = 4096;

/// A current of 1 A from some cells to others, or to a ground plane.
#[derive(Clone, Debug, Default)]
pub struct BasisFunction {
    pub halves: Vec<HalfRooftop>,
    /// Each source that it passes through: its port, and the fraction of its voltage.
    pub sources: Vec<(usize, f64)>,
}

impl BasisFunction {
    /// Each of the two carries 1 A out of its cells.
    pub fn joining(from: &[HalfRooftop], to: &[HalfRooftop]) -> Self {
        let halves = from.iter().copied().chain(to.iter().map(|half| half.times(-1.0)));
        Self { halves: halves.collect(), sources: Vec::new() }
    }

    /// An ideal link, which holds two cells at one potential.
    pub fn link(from: usize, to: usize) -> Self {
        Self::joining(&[HalfRooftop::rising(from, 0.0)], &[HalfRooftop::rising(to, 0.0)])
    }
}

/// Functions that are neighbours here are mostly neighbours in space.
#[derive(Clone, Debug)]
pub struct Basis {
    starts: Vec<u32>,
    halves: Vec<HalfRooftop>,
    pub(crate) crossings: Vec<Crossing>,
    pub(crate) cells: usize,
    /// The place that each function had before they were sorted.
    origins: Vec<u32>,
}

/// A basis function that passes through a port's voltage source.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Crossing {
    pub function: usize,
    pub port: usize,
    /// The fraction of the voltage, which is negative against the way that the source drives.
    pub fraction: f64,
}

impl Basis {
    pub fn new(cells: &[Cell], functions: Vec<BasisFunction>) -> Self {
        let order = spatial_order(cells.iter().map(|cell| cell.center));
        let mut ranks = vec![0; cells.len()];
        order.iter().enumerate().for_each(|(rank, &cell)| ranks[cell] = rank);
        let mut origins = Vec::from_iter(0..functions.len() as u32);
        origins.par_sort_by_cached_key(|&own| {
            // An island's capacitance must be eliminated before the loop of a via that shorts it.
            let rank = |cell: usize| (!cells[cell].is_magnetic(), ranks[cell]);
            functions[own as usize].halves.iter().map(|half| rank(half.cell as usize)).min()
        });

        Self::sorted(cells.len(), functions, origins)
    }

    /// Those of the same mesh after it has been moved, in this one's order. `None` if they are not as many.
    pub(crate) fn moved(&self, cells: usize, functions: Vec<BasisFunction>) -> Option<Self> {
        ((cells, functions.len()) == (self.cells, self.len()))
            .then(|| Self::sorted(cells, functions, self.origins.clone()))
    }

    fn sorted(cells: usize, mut functions: Vec<BasisFunction>, origins: Vec<u32>) -> Self {
        let mut basis = Self::in_order(cells, std::iter::empty::<Vec<_>>());
        for (index, &origin) in origins.iter().enumerate() {
            let function = std::mem::take(&mut functions[origin as usize]);
            let crossing = |&(port, fraction): &_| Crossing { function: index, port, fraction };
            basis.crossings.extend(function.sources.iter().map(crossing));
            basis.push(function.halves);
        }
        Self { origins, ..basis }
    }

    /// Functions that pass through no source, on so many cells.
    pub fn in_order(
        cells: usize,
        functions: impl Iterator<Item: IntoIterator<Item = HalfRooftop>>,
    ) -> Self {
        let mut basis = Self {
            starts: vec![0],
            halves: Vec::new(),
            crossings: Vec::new(),
            cells,
            origins: Vec::new(),
        };
        functions.for_each(|halves| basis.push(halves));
        basis
    }

    /// The functions of some bases on so many cells, one after another.
    pub fn joined<'a>(cells: usize, bases: impl IntoIterator<Item = &'a Self>) -> Self {
        Self::in_order(
            cells,
            bases
                .into_iter()
                .flat_map(|own| (0..own.len()).map(|i| own.function(i).iter().copied())),
        )
    }

    /// A unit charge on each of so many cells.
    pub fn of_charges(cells: usize) -> Self {
        Self::in_order(cells, (0..cells).map(|cell| [HalfRooftop::rising(cell, 0.0)]))
    }

    fn push(&mut self, halves: impl IntoIterator<Item = HalfRooftop>) {
        self.halves.extend(halves);
        self.starts.push(self.halves.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn function(&self, index: usize) -> &[HalfRooftop] {
        &self.halves[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    /// All functions in compressed rows: where each starts, and the half-rooftops.
    pub fn compressed(&self) -> (&[u32], &[HalfRooftop]) {
        (&self.starts, &self.halves)
    }

    /// By cell and column, the currents of the functions with these coefficients.
    pub fn currents(&self, coefficients: &Matrix) -> Vec<Current> {
        let count = coefficients.ncols();
        let mut currents: Vec<Current> = crate::parallel::filled(self.cells * count);
        for function in 0..self.len() {
            for half in self.function(function) {
                let unit = half.current(Complex64::ONE);
                let on_cell = &mut currents[half.cell as usize * count..][..count];
                for (column, current) in on_cell.iter_mut().enumerate() {
                    current.add_scaled(coefficients[(function, column)], &unit);
                }
            }
        }
        currents
    }

    /// By function and column, the reactions with `count` fields, given by cell and column.
    pub fn tested(&self, fields: &[Field], count: usize) -> Matrix {
        let mut reactions = Matrix::zeros(self.len(), count);
        reactions.par_row_chunks_mut(FUNCTIONS_PER_TASK).enumerate().for_each(|(chunk, rows)| {
            for (row, function) in rows.row_iter_mut().zip(chunk * FUNCTIONS_PER_TASK..) {
                for (column, reaction) in row.iter_mut().enumerate() {
                    let halves = self.function(function).iter();
                    *reaction = halves
                        .map(|half| half.react(&fields[half.cell as usize * count + column]))
                        .sum();
                }
            }
        });
        reactions
    }

    /// D·x: by cell and column, the current that leaves each cell.
    pub fn divergence(&self, coefficients: &Matrix) -> Matrix {
        let (currents, count) = (self.currents(coefficients), coefficients.ncols());
        Matrix::from_fn(self.cells, count, |cell, column| {
            currents[cell * count + column].divergence
        })
    }

    /// Dᵀ·φ: by function and column, the voltage that potentials on the cells put across it.
    pub fn gradient(&self, potentials: &Matrix) -> Matrix {
        Matrix::from_fn(self.len(), potentials.ncols(), |row, column| {
            let halves = self.function(row).iter();
            halves.map(|half| potentials[(half.cell as usize, column)] * half.divergence).sum()
        })
    }
}
