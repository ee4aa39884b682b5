//! Fills all terms of a potential at once, tile by tile.

use super::fill::{Tile, TileHalf, tiles};
use super::terms::{ROWS, STRIP, Stored, Strip};
use crate::backend::TermsToFill;
use planarem_mom::integrals::{Pair, Potential, TermField, TermPairs, Terms};
use planarem_mom::{Discretisation, vectorised};
use pulp::Simd;
use rayon::prelude::*;

/// By class of symmetry.
pub fn fill<const MANHATTAN: bool>(
    discretisation: &Discretisation,
    potentials: [TermsToFill; 2],
) -> Vec<Stored> {
    let of = |own: Potential| strips::<MANHATTAN>(discretisation, own, potentials[own as usize]);
    let (currents, charges) = rayon::join(|| of(Potential::Vector), || of(Potential::Scalar));
    currents.into_iter().zip(charges).map(|both| Stored(both.into())).collect()
}

fn strips<const MANHATTAN: bool>(
    discretisation @ Discretisation { cells, near, .. }: &Discretisation,
    potential: Potential,
    TermsToFill { tables, tests, images }: TermsToFill,
) -> Vec<Vec<Strip>> {
    let tests = tiles(tests, STRIP, discretisation);
    let tiles: Vec<_> = images.iter().map(|basis| tiles(basis, STRIP, discretisation)).collect();
    let terms = tables.iter().map(|table| table.count).sum();
    let of_strip = |blocks: &mut Vec<Block>, index: usize| {
        let mut strips: Vec<_> =
            images.iter().map(|_| Strip::zeros(tiles[0][index].functions.clone(), terms)).collect();
        let sources: Vec<_> = tiles.iter().map(|own| &own[index]).collect();
        for (group, table) in tables.iter().enumerate() {
            for tests in &tests[..=index] {
                let pairs = TermPairs { cells, near, table };
                pulp::Arch::new().dispatch(Filling::<MANHATTAN> {
                    potential,
                    pairs,
                    tests,
                    sources: &sources,
                    blocks,
                });
                for (block, strip) in blocks.iter().zip(&mut strips) {
                    vectorised!(block.store(tests, strip, group * Terms::MOST, table.count));
                }
            }
        }
        (index, strips)
    };
    // Longest first, and taken in turn, so that the threads end together.
    let indices = (0..tiles[0].len()).rev().par_bridge();
    let mut all: Vec<_> =
        indices.map_init(|| vec![Block::default(); images.len()], of_strip).collect();
    all.sort_by_key(|own| own.0);
    images.iter().map(|_| all.iter_mut().map(|own| own.1.remove(0)).collect()).collect()
}

/// A block for each class, from a tile of `sources` for each reflection.
struct Filling<'a, const MANHATTAN: bool> {
    potential: Potential,
    pairs: TermPairs<'a>,
    tests: &'a Tile,
    sources: &'a [&'a Tile],
    blocks: &'a mut [Block],
}

impl<const MANHATTAN: bool> pulp::WithSimd for Filling<'_, MANHATTAN> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { potential, pairs, tests, sources, blocks } = self;
        for (block, &sources) in blocks.iter_mut().zip(sources) {
            block.entries.clear();
            block.entries.resize(STRIP * sources.functions.len(), Terms::default());
            match potential {
                Potential::Vector => block.add_currents::<MANHATTAN>(simd, [tests, sources], pairs),
                Potential::Scalar => block.add_charges::<MANHATTAN>(simd, [tests, sources], pairs),
            }
            if tests.functions == sources.functions {
                for (index, column) in block.entries.chunks_mut(STRIP).enumerate() {
                    column[index] = column[index].times(simd, 0.5);
                    column[index + 1..].fill(Terms::default());
                }
            }
        }
        into_classes(simd, blocks);
    }
}

/// From a block for each reflection to one for each class, by Hadamard's transform.
#[inline(always)]
fn into_classes(simd: impl Simd, blocks: &mut [Block]) {
    for step in [1, 2] {
        for pair in blocks.chunks_exact_mut(2 * step) {
            let (even, odd) = pair.split_at_mut(step);
            for (even, odd) in even.iter_mut().zip(odd) {
                for (even, odd) in even.entries.iter_mut().zip(&mut odd.entries) {
                    (*even, *odd) = (even.plus(simd, 1.0, odd), even.plus(simd, -1.0, odd));
                }
            }
        }
    }
}

/// The entries between two tiles.
#[derive(Clone, Default)]
struct Block {
    /// By column, each of [`STRIP`] rows.
    entries: Vec<Terms>,
    /// Each test function's reactions with the current of one source cell,
    fields: Vec<TermField>,
    /// and with its charge and its vertical current.
    of_walls: Vec<[Terms; 2]>,
}

impl Block {
    #[inline(always)]
    fn add_charges<const MANHATTAN: bool>(
        &mut self,
        simd: impl Simd,
        [tests, sources]: [&Tile; 2],
        pairs: TermPairs,
    ) {
        let mut sights = Vec::new();
        for (source, parts) in sources.cells.iter().filter(|own| tests.sees(&pairs.cells[own.0])) {
            let TileHalf { function, half } = sources.parts[parts.start];
            let cells = tests.above(sources, parts);
            sights.resize(cells.len(), <_>::default());
            for (sight, (test, _)) in sights.iter_mut().zip(cells) {
                *sight = pairs.sight::<MANHATTAN>([*test, *source]);
            }
            for (((test, _), sight), entry) in
                cells.iter().zip(&sights).zip(&mut self.entries[function * STRIP..])
            {
                // The image of a charge may have the opposite sign.
                entry.add(
                    simd,
                    half.divergence as f32,
                    &pairs.mean(simd, &pairs.pair::<MANHATTAN>([*test, *source], sight), 0),
                );
            }
        }
    }

    #[inline(always)]
    fn add_currents<const MANHATTAN: bool>(
        &mut self,
        simd: impl Simd,
        [tests, sources]: [&Tile; 2],
        pairs: TermPairs,
    ) {
        let (rows, mut sights) = (tests.functions.len(), Vec::new());
        let is_wall =
            |cell: usize| !MANHATTAN && pairs.table.kernels > 1 && pairs.cells[cell].is_wall == 1;
        let has_walls = tests.cells.iter().any(|own| is_wall(own.0));
        for (source, parts) in sources.cells.iter().filter(|own| tests.sees(&pairs.cells[own.0])) {
            let is_crossed = |test: usize| {
                !MANHATTAN && pairs.cells[test].kind.crosses(pairs.cells[*source].kind)
            };
            let cells = tests.above(sources, parts);
            let has_crossed = pairs.table.kernels > 1 && cells.iter().any(|own| is_crossed(own.0));
            let walls = if has_walls || has_crossed || is_wall(*source) { rows } else { 0 };
            self.fields.clear();
            self.fields.resize(rows, TermField::default());
            self.of_walls.clear();
            self.of_walls.resize(walls, <_>::default());
            sights.resize(cells.len(), <_>::default());
            for (sight, (test, _)) in sights.iter_mut().zip(cells) {
                *sight = pairs.sight::<MANHATTAN>([*test, *source]);
            }
            for ((test, parts), sight) in cells.iter().zip(&sights) {
                let (pair, parts) =
                    (pairs.pair::<MANHATTAN>([*test, *source], sight), &tests.parts[parts.clone()]);
                if is_crossed(*test) {
                    self.add_crossed(simd, pairs, ([*test, *source], &pair), parts);
                    continue;
                }
                let moments = pairs.moments::<MANHATTAN>(simd, [*test, *source], &pair);
                for TileHalf { function, half } in parts {
                    moments.add_seen_by::<MANHATTAN>(simd, half, &mut self.fields[*function]);
                }
                let is_above =
                    usize::from(pairs.cells[*test].z_profile > pairs.cells[*source].z_profile);
                if is_wall(*test) {
                    let of_charge = pairs.mean(simd, &pair, 2 + is_above);
                    let of_current = if is_wall(*source) {
                        pairs.mean(simd, &pair, 1)
                    } else {
                        Terms::default()
                    };
                    for TileHalf { function, half } in parts {
                        self.of_walls[*function][0].add(simd, half.vertical as f32, &of_charge);
                        self.of_walls[*function][1].add(simd, half.vertical as f32, &of_current);
                    }
                }
                if is_wall(*source) {
                    let on_charge = pairs.mean(simd, &pair, 3 - is_above);
                    for TileHalf { function, half } in parts {
                        self.of_walls[*function][1].add(simd, half.divergence as f32, &on_charge);
                    }
                }
            }
            for TileHalf { function, half } in &sources.parts[parts.clone()] {
                let column = &mut self.entries[function * STRIP..][..rows];
                for axis in
                    (0..2).filter(|&axis| half.zeroth[axis] != 0.0 || half.first[axis] != 0.0)
                {
                    let (zeroth, first) = (half.zeroth[axis] as f32, half.first[axis] as f32);
                    for (entry, field) in column.iter_mut().zip(&self.fields) {
                        *entry = entry.plus(simd, zeroth, &field.zeroth[axis]).plus(
                            simd,
                            first,
                            &field.first[axis],
                        );
                    }
                }
                for (entry, [of_charge, of_current]) in column.iter_mut().zip(&self.of_walls) {
                    *entry = entry.plus(simd, half.divergence as f32, of_charge).plus(
                        simd,
                        half.vertical as f32,
                        of_current,
                    );
                }
            }
        }
    }

    /// For the `parts` on a test cell, of which either that or the source is magnetic.
    #[inline(always)]
    fn add_crossed(
        &mut self,
        simd: impl Simd,
        pairs: TermPairs,
        (cells, pair): ([usize; 2], &Pair),
        parts: &[TileHalf],
    ) {
        let [test, source] = cells.map(|own| &pairs.cells[own]);
        let is_above = usize::from(test.z_profile > source.z_profile);
        // By charge and vertical current: those of the source on the test's flow, and the other way round.
        for (slot, on, kernel) in [(0, 0, 3 - is_above), (0, 1, 2 + is_above), (1, 0, 1), (1, 1, 1)]
        {
            if slot == 1 && [source, test][on].is_wall == 0 {
                continue;
            }
            let moments = pairs.crossed(simd, cells, pair, [on, kernel]);
            for TileHalf { function, half } in parts {
                let (field, own) =
                    (&mut self.fields[*function], [half.divergence, half.vertical][slot] as f32);
                for axis in 0..2 {
                    if on == 0 {
                        self.of_walls[*function][slot].add(
                            simd,
                            half.zeroth[axis] as f32,
                            &moments[axis],
                        );
                        self.of_walls[*function][slot].add(
                            simd,
                            half.first[axis] as f32,
                            &moments[2 + axis],
                        );
                    } else {
                        field.zeroth[axis].add(simd, own, &moments[axis]);
                        field.first[axis].add(simd, own, &moments[2 + axis]);
                    }
                }
            }
        }
    }

    /// Into so many of the strip's terms, from the `first` on.
    #[inline(always)]
    fn store(&self, tests: &Tile, strip: &mut Strip, first: usize, count: usize) {
        let (width, per_term) = (strip.columns.len(), strip.per_term());
        for group in 0..tests.functions.len().div_ceil(ROWS) {
            let start = first * per_term + (tests.functions.start / ROWS + group) * width;
            for (index, column) in self.entries.chunks_exact(STRIP).enumerate() {
                let rows = &column[group * ROWS..][..ROWS];
                for term in 0..count.min(Terms::MOST) {
                    let stored = &mut strip.entries[start + term * per_term + index];
                    for row in 0..ROWS {
                        stored[row] = rows[row].0[term];
                    }
                }
            }
        }
    }
}
