//! Fills Z tile by tile, integrating each pair of cells once for all the rooftops on it.

use crate::backend::BlockPattern;
use num_complex::Complex64;
use planarem_geometry::Rect;
use planarem_linalg::{DeviceResult, Host, Matrix, SymmetricBlocks};
use planarem_mom::integrals::{Batch, Cell, Field, HalfRooftop, Moments, PairMoments};
use planarem_mom::vectorised;
use planarem_mom::{Basis, Discretisation};
use rayon::prelude::*;
use std::ops::Range;

/// Cells on a tile's border are integrated for both sides, which favours large tiles; a tile of Z
/// should stay in the second-level cache, which favours small ones.
pub const TILE: usize = 256;

#[derive(Clone, Copy)]
pub struct TileHalf {
    /// Among the tile's functions.
    pub function: usize,
    pub half: HalfRooftop,
}

/// A run of functions.
pub struct Tile {
    pub functions: Range<usize>,
    /// Ordered by cell, and then by function.
    pub parts: Vec<TileHalf>,
    /// The cells that they lie on, each with the range of its parts, ordered by the first of those.
    pub cells: Vec<(usize, Range<usize>)>,
    /// Where kernels end: the box round its cells, and how far they reach from there.
    view: Option<(Rect, f64)>,
}

impl Tile {
    fn new(basis: &Basis, functions: Range<usize>) -> Self {
        let first = functions.start;
        let of_function = |f: usize| {
            basis.function(f).iter().map(move |&half| TileHalf { function: f - first, half })
        };
        let mut parts: Vec<_> = functions.clone().flat_map(of_function).collect();
        parts.sort_by_key(|part| part.half.cell);
        let on_cell = |end: &mut usize, run: &[TileHalf]| {
            Some((run[0].half.cell as usize, std::mem::replace(end, *end + run.len())..*end))
        };
        let mut cells: Vec<(usize, Range<usize>)> =
            parts.chunk_by(|a, b| a.half.cell == b.half.cell).scan(0, on_cell).collect();
        cells.sort_by_key(|(_, own)| parts[own.start].function);
        Self { functions, cells, parts, view: None }
    }

    #[inline(always)]
    pub fn sees(&self, source: &Cell) -> bool {
        self.view.is_none_or(|(bounds, reach)| bounds.distance(&source.bounds()) < reach)
    }

    /// Those of its cells that give entries in the upper triangle, with some `parts` of `sources`.
    pub fn above(&self, sources: &Self, parts: &Range<usize>) -> &[(usize, Range<usize>)] {
        let last = sources.functions.start + sources.parts[parts.end - 1].function;
        let is_wanted = |(_, own): &(_, Range<usize>)| {
            self.functions.start + self.parts[own.start].function <= last
        };
        &self.cells[..self.cells.partition_point(is_wanted)]
    }
}

pub fn tiles(basis: &Basis, size: usize, discretisation: &Discretisation) -> Vec<Tile> {
    let tile = |first: usize| {
        let (tile, reach) =
            (Tile::new(basis, first..basis.len().min(first + size)), discretisation.reach());
        let bounds = || {
            tile.cells.iter().map(|own| discretisation.cells[own.0].bounds()).reduce(Rect::union)
        };
        Tile { view: reach.is_finite().then(bounds).flatten().map(|own| (own, reach)), ..tile }
    };
    (0..basis.len()).step_by(size).map(tile).collect()
}

pub fn blocks<const MANHATTAN: bool>(
    BlockPattern { basis, layout }: &BlockPattern,
    reactions: PairMoments,
) -> DeviceResult<SymmetricBlocks<Matrix>> {
    let tile = |group: usize| Tile::new(basis, layout.range(group));
    let tiles: Vec<_> = (0..layout.groups()).into_par_iter().map(tile).collect();
    SymmetricBlocks::new(&Host, layout.clone(), |[tests, sources], entries, _| {
        let mut block = Block::default();
        block.fill::<MANHATTAN>(&tiles[tests], &tiles[sources], reactions);
        for (column, entries) in entries.view().col_iter_mut().enumerate() {
            for (row, entry) in entries.iter_mut().enumerate() {
                let is_mirrored = tests == sources && row > column;
                let [row, column] = if is_mirrored { [column, row] } else { [row, column] };
                *entry = block.entries[row + column * block.rows];
            }
        }
    })
}

/// Leaves what lies below the diagonal as it is.
pub fn upper_triangle<const MANHATTAN: bool>(
    matrix: &mut Matrix,
    [tiles, sources]: &[Vec<Tile>; 2],
    reactions: PairMoments,
) {
    let mut strips = Vec::new();
    let mut rest = matrix.as_mut();
    for tile in tiles {
        let (strip, later) = rest.split_at_col_mut(tile.functions.len());
        strips.push(strip);
        rest = later;
    }
    // Longest first, and taken in turn, so that the threads end together.
    strips.into_iter().enumerate().rev().par_bridge().for_each(|(index, strip)| {
        let mut columns: Vec<_> = strip
            .col_iter_mut()
            .map(|column| column.try_as_col_major_mut().expect("stored by columns").as_slice_mut())
            .collect();
        let mut block = Block::default();
        for tests in &tiles[..=index] {
            block.fill::<MANHATTAN>(tests, &sources[index], reactions);
            let numbered = columns.iter_mut().zip(tiles[index].functions.clone());
            for ((column, number), entries) in numbered.zip(block.columns()) {
                let rows = tests.functions.start..tests.functions.end.min(number + 1);
                column[rows.clone()].copy_from_slice(&entries[..rows.len()]);
            }
        }
    });
}

/// The entries of Z between two tiles.
#[derive(Default)]
struct Block {
    rows: usize,
    entries: Vec<Complex64>,
    /// Each test function's reaction with a source cell's charge.
    potentials: Vec<Complex64>,
    /// The same with its zeroth and first moment, along each axis.
    inductions: [[Vec<Complex64>; 2]; 2],
    /// The same with its vertical current.
    z_charges: Vec<Complex64>,
}

impl Block {
    fn columns(&self) -> impl Iterator<Item = &[Complex64]> {
        self.entries.chunks_exact(self.rows)
    }

    fn fill<const MANHATTAN: bool>(
        &mut self,
        tests: &Tile,
        sources: &Tile,
        reactions: PairMoments,
    ) {
        self.rows = tests.functions.len();
        let mut batch = Batch::default();
        self.entries.clear();
        self.entries.resize(self.rows * sources.functions.len(), Complex64::ZERO);
        vectorised!({
            for (source, parts) in
                sources.cells.iter().filter(|own| tests.sees(&reactions.cells[own.0]))
            {
                let sums = self.inductions.as_flattened_mut().iter_mut();
                for sums in sums
                    .chain([&mut self.potentials])
                    .chain((!MANHATTAN).then_some(&mut self.z_charges))
                {
                    sums.clear();
                    sums.resize(self.rows, Complex64::ZERO);
                }
                for cells in tests.above(sources, parts).chunks(Batch::PAIRS) {
                    let pairs = cells.iter().map(|(test, _)| [*test, *source]);
                    let all = reactions.batch::<MANHATTAN>(pairs, &mut batch);
                    for ((_, parts), moments) in cells.iter().zip(all) {
                        for part in &tests.parts[parts.clone()] {
                            if MANHATTAN {
                                self.add_manhattan_test(part, moments)
                            } else {
                                self.add_test(part, moments)
                            }
                        }
                    }
                }
                for part in &sources.parts[parts.clone()] {
                    self.add_source::<MANHATTAN>(part);
                }
            }
        });
    }

    #[inline(always)]
    fn add_manhattan_test(&mut self, &TileHalf { function, half }: &TileHalf, moments: &Moments) {
        let axis = half.axis as usize % 2;
        let (zeroth, first) = (half.zeroth[axis], half.first[axis]);
        let [of_zeroth, of_first] = &mut self.inductions[axis];
        self.potentials[function] += moments.scalar * half.divergence;
        of_zeroth[function] += moments.vector * zeroth + moments.test_first[axis] * first;
        of_first[function] +=
            moments.source_first[axis] * zeroth + moments.both_first[axis] * first;
    }

    #[inline(always)]
    fn add_test(&mut self, part: &TileHalf, moments: &Moments) {
        let mut field = Field::default();
        moments.add_seen_by(&part.half, &mut field);
        self.potentials[part.function] += field.potential;
        self.z_charges[part.function] += field.vertical;
        for (axis, [of_zeroth, of_first]) in self.inductions.iter_mut().enumerate() {
            of_zeroth[part.function] += field.zeroth[axis];
            of_first[part.function] += field.first[axis];
        }
    }

    #[inline(always)]
    fn add_source<const MANHATTAN: bool>(&mut self, &TileHalf { function, half }: &TileHalf) {
        let column = &mut self.entries[function * self.rows..][..self.rows];
        let axis = half.axis as usize % 2;
        let [of_zeroth, of_first] = &self.inductions[axis];
        for (((entry, potential), zeroth), first) in
            column.iter_mut().zip(&self.potentials).zip(of_zeroth).zip(of_first)
        {
            *entry += potential * half.divergence
                + (zeroth * half.zeroth[axis] + first * half.first[axis]);
        }
        if !MANHATTAN && (half.axis == HalfRooftop::BOTH_AXES || half.vertical != 0.0) {
            let [of_zeroth, of_first] = &self.inductions[1];
            for (((entry, z_charge), zeroth), first) in
                column.iter_mut().zip(&self.z_charges).zip(of_zeroth).zip(of_first)
            {
                *entry +=
                    z_charge * half.vertical + (zeroth * half.zeroth[1] + first * half.first[1]);
            }
        }
    }
}
