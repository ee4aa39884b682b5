//! The terms of one potential as stored, and their products with a few columns.
//!
//! A product reads each entry once, for both triangles and for as many columns as a register has lanes.

use crate::backend::{Combination, SingleFactor, TermMatrices};
use num_complex::Complex32;
use planarem_linalg::{DeviceResult, Singles};
use planarem_mom::integrals::Potential;
use pulp::Simd;
use rayon::prelude::*;
use std::ops::Range;

pub const STRIP: usize = 128;
pub const ROWS: usize = 8;
/// A term's product is cut into tasks of about this many entries, and into no more than so many. They do not
/// depend on the threads, and so neither do the sums.
const TASK_ENTRIES: usize = 1 << 19;
const MOST_TASKS: usize = 16;

/// [`STRIP`] columns of the upper triangles, with half of the diagonal and zeros below it.
pub struct Strip {
    pub columns: Range<usize>,
    /// By term, group of [`ROWS`] rows, and column.
    pub entries: Vec<[f32; ROWS]>,
}

impl Strip {
    pub fn zeros(columns: Range<usize>, terms: usize) -> Self {
        let entries = bytemuck::zeroed_vec(terms * columns.end.div_ceil(ROWS) * columns.len());
        Self { columns, entries }
    }

    pub fn per_term(&self) -> usize {
        self.columns.end.div_ceil(ROWS) * self.columns.len()
    }

    pub fn term(&self, term: usize) -> &[[f32; ROWS]] {
        &self.entries[term * self.per_term()..][..self.per_term()]
    }
}

/// By potential.
pub struct Stored(pub [Vec<Strip>; 2]);

pub fn shape(strips: &[Strip]) -> (usize, usize) {
    (strips[strips.len() - 1].columns.end, strips[0].entries.len() / strips[0].per_term())
}

impl TermMatrices for Stored {
    fn diagonal(&self, potential: Potential) -> DeviceResult<Singles> {
        let strips = &self.0[potential as usize];
        let (size, terms) = shape(strips);
        Ok(Singles::from_fn(size, terms, |row, term| {
            let strip = &strips[row / STRIP];
            2.0 * strip.term(term)[row / ROWS * strip.columns.len() + row % STRIP][row % ROWS]
        }))
    }

    fn products(&self, potential: Potential, x: &Singles) -> DeviceResult<Singles> {
        Ok(pulp::Arch::new().dispatch(Products { strips: &self.0[potential as usize], x }))
    }

    fn factor(&self, sum: Combination) -> DeviceResult<(Box<dyn SingleFactor>, Vec<Complex32>)> {
        let factor = super::term_factor::factor(&self.0, sum);
        let pivots = factor.pivots();
        Ok((Box::new(factor), pivots))
    }
}

struct Products<'a> {
    strips: &'a [Strip],
    x: &'a Singles,
}

impl pulp::WithSimd for Products<'_> {
    type Output = Singles;

    fn with_simd<S: Simd>(self, simd: S) -> Singles {
        let ((size, terms), Self { strips, x }) = (shape(self.strips), self);
        let (lanes, tasks) = (S::F32_LANES, (size * size / TASK_ENTRIES).clamp(1, MOST_TASKS));
        let mut all = Singles::zeros(size, terms * x.ncols());
        for first in (0..x.ncols()).step_by(lanes) {
            let width = lanes.min(x.ncols() - first);
            let mut packed: Vec<S::f32s> = bytemuck::zeroed_vec(size.next_multiple_of(ROWS));
            for lane in 0..width {
                let places = bytemuck::cast_slice_mut::<_, f32>(&mut packed)[lane..]
                    .iter_mut()
                    .step_by(lanes);
                places.zip(x.col_as_slice(first + lane)).for_each(|(place, own)| *place = *own);
            }
            let is_live = |rows: &[S::f32s]| {
                bytemuck::cast_slice::<_, f32>(rows).iter().any(|&own| own != 0.0)
            };
            let live: Vec<_> = packed.chunks(ROWS).map(is_live).collect();
            let of_term = |term: usize| {
                let part = |task: usize| {
                    let mut sums = bytemuck::zeroed_vec(packed.len());
                    for strip in strips.iter().rev().skip(task).step_by(tasks) {
                        simd.vectorize(StripProduct::<S> {
                            simd,
                            strip,
                            term,
                            x: &packed,
                            live: &live,
                            sums: &mut sums,
                        });
                    }
                    sums
                };
                let mut parts: Vec<Vec<S::f32s>> = (0..tasks).into_par_iter().map(part).collect();
                let mut sums = parts.remove(0);
                for part in &parts {
                    let terms = bytemuck::cast_slice_mut::<_, f32>(&mut sums)
                        .iter_mut()
                        .zip(bytemuck::cast_slice::<_, f32>(part));
                    terms.for_each(|(sum, own)| *sum += own);
                }
                sums
            };
            let sums: Vec<_> = (0..terms).into_par_iter().map(of_term).collect();
            let columns = all.subcols_mut(first * terms, width * terms).par_col_iter_mut();
            columns.enumerate().with_min_len(1 + (1 << 15) / size).for_each(|(column, own)| {
                let found =
                    bytemuck::cast_slice::<_, f32>(&sums[column % terms])[column / terms..].iter();
                own.iter_mut().zip(found.step_by(lanes)).for_each(|(own, found)| *own = *found);
            });
        }
        all
    }
}

struct StripProduct<'a, S: Simd> {
    simd: S,
    strip: &'a Strip,
    term: usize,
    /// By row, and whether each group of rows has anything but zeros.
    x: &'a [S::f32s],
    live: &'a [bool],
    sums: &'a mut [S::f32s],
}

impl<S: Simd> pulp::WithSimd for StripProduct<'_, S> {
    type Output = ();

    #[inline(always)]
    fn with_simd<T: Simd>(self, _: T) {
        // Each row in hand takes two registers.
        if S::REGISTER_COUNT >= 32 { self.add::<ROWS>() } else { self.add::<{ ROWS / 2 }>() }
    }
}

impl<S: Simd> StripProduct<'_, S> {
    #[inline(always)]
    fn add<const HELD: usize>(self) {
        let Self { simd, strip: strip @ Strip { columns, .. }, term, x, live, sums } = self;
        let (zero, own) = (simd.splat_f32s(0.0), &x[columns.clone()]);
        let is_live = live[columns.start / ROWS..columns.end.div_ceil(ROWS)].contains(&true);
        let mut of_columns = [zero; STRIP];
        for (group, entries) in strip.term(term).chunks(columns.len()).enumerate() {
            if !(is_live || live[group]) {
                continue;
            }
            for half in 0..ROWS / HELD {
                let first = group * ROWS + half * HELD;
                let (mut rows, mut of_rows) = ([zero; HELD], [zero; HELD]);
                rows.copy_from_slice(&x[first..first + HELD]);
                for ((entries, &column), sum) in entries.iter().zip(own).zip(&mut of_columns) {
                    let mut chains = [*sum, zero];
                    for row in 0..HELD {
                        let entry = simd.splat_f32s(entries[half * HELD + row]);
                        of_rows[row] = simd.mul_add_e_f32s(entry, column, of_rows[row]);
                        chains[row % 2] = simd.mul_add_e_f32s(entry, rows[row], chains[row % 2]);
                    }
                    *sum = simd.add_f32s(chains[0], chains[1]);
                }
                for row in 0..HELD {
                    sums[first + row] = simd.add_f32s(sums[first + row], of_rows[row]);
                }
            }
        }
        for (sum, own) in sums[columns.clone()].iter_mut().zip(of_columns) {
            *sum = simd.add_f32s(*sum, own);
        }
    }
}
