//! The entries of Z that are left when weak interactions are dropped.
//!
//! The kernels depend on distance alone, so a threshold on them is a range. It is applied to pairs
//! of cells, before they are combined into entries: a loop of current then still has no charge.

use planarem_geometry::RectIndex;
use planarem_linalg::Rows;
use planarem_mom::Discretisation;
use planarem_mom::integrals::Cell;
use planarem_mom::parallel::{concatenated, starts};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

const ROWS_PER_TASK: usize = 512;

/// Compressed rows, with ascending columns. It is symmetric.
#[derive(Debug)]
pub struct SparsePattern {
    pub range: f64,
    pub starts: Vec<usize>,
    pub columns: Vec<u32>,
}

/// The squared distance between the boxes round two cells.
#[inline(always)]
pub fn squared_gap(a: &Cell, b: &Cell) -> f64 {
    let gap = |axis: usize| {
        ((a.center[axis] - b.center[axis]).abs() - (a.extent()[axis] + b.extent()[axis]) / 2.0)
            .max(0.0)
    };
    gap(0) * gap(0) + gap(1) * gap(1)
}

#[inline(always)]
pub fn is_within(a: &Cell, b: &Cell, range: f64) -> bool {
    squared_gap(a, b) < range * range
}

/// Finds the cells within a range of another.
struct Neighbours<'a> {
    cells: &'a [Cell],
    index: RectIndex,
    range: f64,
}

impl<'a> Neighbours<'a> {
    fn new(cells: &'a [Cell], range: f64) -> Self {
        Self { cells, index: RectIndex::new(cells.iter().map(Cell::bounds)), range }
    }

    fn of(&self, own: &'a Cell) -> impl Iterator<Item = usize> {
        let found = self.index.touching(own.bounds().grown(1.001 * self.range));
        found.filter(move |&other| is_within(own, &self.cells[other], self.range))
    }
}

impl SparsePattern {
    pub fn within(discretisation: &Discretisation, range: f64) -> Self {
        let (cells, basis) = (discretisation.mesh_cells(), &discretisation.model.basis);
        // A little further, so that rounding cannot keep a pair that has no entry.
        let neighbours = Neighbours::new(cells, range * (1.0 + 1e-9));
        let mut on_cell = vec![Vec::new(); cells.len()];
        for function in 0..basis.len() {
            for half in basis.function(function) {
                on_cell[half.cell as usize].push(function as u32);
            }
        }
        let of_task = |task: usize| {
            // Neighbouring functions share their cells, so each cell's reach is found once.
            let mut reaches = FxHashMap::default();
            let (mut lengths, mut columns, mut row) = (Vec::new(), Vec::new(), Vec::new());
            for function in task * ROWS_PER_TASK..basis.len().min((task + 1) * ROWS_PER_TASK) {
                for half in basis.function(function) {
                    row.extend_from_slice(reaches.entry(half.cell).or_insert_with(|| {
                        let near = neighbours.of(&cells[half.cell as usize]);
                        let mut reach: Vec<u32> = near.flat_map(|i| &on_cell[i]).copied().collect();
                        reach.sort_unstable();
                        reach.dedup();
                        reach
                    }));
                }
                row.extend_from_slice(discretisation.section_matrix.columns(function));
                row.sort();
                row.dedup();
                lengths.push(row.len());
                columns.append(&mut row);
            }
            (lengths, columns)
        };
        let tasks = (0..basis.len().div_ceil(ROWS_PER_TASK)).into_par_iter();
        let (lengths, columns): (Vec<_>, Vec<_>) = tasks.map(of_task).unzip();
        Self {
            range,
            starts: starts(lengths.into_iter().flatten()),
            columns: concatenated(columns),
        }
    }

    /// Where an entry is stored, if it is.
    pub fn place(&self, [row, column]: [usize; 2]) -> Option<usize> {
        let columns = &self.columns[self.starts[row]..self.starts[row + 1]];
        Some(self.starts[row] + columns.binary_search(&(column as u32)).ok()?)
    }

    pub fn rows(&self) -> Rows<'_> {
        Rows { starts: &self.starts, columns: &self.columns }
    }

    pub fn diagonal(size: usize) -> Self {
        Self { range: f64::MAX, starts: (0..=size).collect(), columns: (0..size as u32).collect() }
    }

    pub fn size(&self) -> usize {
        self.starts.len() - 1
    }

    /// The fraction of entries that are not stored.
    pub fn zeros(&self) -> f64 {
        1.0 - self.columns.len() as f64 / (self.size() as f64).powi(2)
    }
}
