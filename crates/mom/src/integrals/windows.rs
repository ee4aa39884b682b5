//! Reads the kernels in each lane of a register. Observers that lie together see a source within a few
//! intervals of the grid, so each coefficient of all lanes is one permutation of a window on the table.

use super::table::KernelTable;
use super::wide::{MOST_LANES, Phasor, Real, Wide};
use planarem_green::{RadialGrid, STENCIL};
use std::sync::OnceLock;

/// A run of intervals, and as many again for the windows that start in it: by kernel, real or imaginary part,
/// power of the position in an interval, and interval.
pub type Page<T> = [[[[T; 2 * MOST_LANES]; STENCIL]; 2]; 2];

/// Of each table. They are laid out when it is first read.
#[derive(Clone, Debug)]
pub struct Pages<T>(Vec<OnceLock<Vec<Page<T>>>>);

impl<T: Real> Pages<T> {
    pub fn new(tables: usize) -> Self {
        Self(vec![OnceLock::new(); tables])
    }

    #[inline(always)]
    pub fn of(&self, table: &KernelTable, number: usize) -> &[Page<T>] {
        self.0[number].get_or_init(|| laid_out(table, number))
    }
}

fn laid_out<T: Real>(table: &KernelTable, number: usize) -> Vec<Page<T>> {
    let (nodes, count) = (table.grid().nodes(), table.grid().nodes().len() - 1);
    let mut pages: Vec<Page<T>> = bytemuck::zeroed_vec(count.div_ceil(MOST_LANES));
    for (index, interval) in table.intervals()[number * count..][..count].iter().enumerate() {
        let (page, place, mut scale) = (index / MOST_LANES, index % MOST_LANES, 1.0);
        for (power, lanes) in interval.coefficients.iter().enumerate() {
            for (rows, own) in pages[page].as_flattened_mut().iter_mut().zip(lanes) {
                rows[power][place] = T::of(own * scale);
            }
            scale *= nodes[index + 1] - nodes[index];
        }
    }
    for next in 1..pages.len() {
        let [page, next] = pages.get_disjoint_mut([next - 1, next]).expect("they differ");
        let rows = page.as_flattened_mut().as_flattened_mut().iter_mut();
        for (row, next) in rows.zip(next.as_flattened().as_flattened()) {
            row[MOST_LANES..].copy_from_slice(&next[..MOST_LANES]);
        }
    }
    pages
}

/// Some intervals from one on, in up to two octaves.
pub struct Window<T> {
    first: usize,
    /// In each octave the position past the first interval's start is ρ·scale + offset.
    scales: [T; 2],
    offsets: [T; 2],
    /// The distances at which the first octave ends, and the window.
    border: T,
    pub limit: T,
}

impl<T: Real> Window<T> {
    /// For each interval of the grid, the window of at most `width` intervals that it starts.
    pub fn all(grid: &RadialGrid, width: usize) -> Vec<Self> {
        let (nodes, octaves) = (grid.nodes(), grid.octaves());
        let end = |octave: usize| ((2_u64 << octave) - 1) as f64 / grid.inverse_unit();
        let window = |first: usize| {
            let octave = grid.octave(nodes[first].midpoint(nodes[first + 1]));
            let both = [octave, octave + 1].map(|own| octaves[own.min(octaves.len() - 1)]);
            let limit = nodes.get(first + width).map_or(f64::INFINITY, |&own| own);
            Self {
                first,
                scales: both.map(|own| T::of(own.scale)),
                offsets: both.map(|own| T::of(own.offset - first as f64)),
                border: T::of(end(octave)),
                limit: T::of(limit.min(end(octave + 1))),
            }
        };
        (0..nodes.len() - 1).map(window).collect()
    }

    /// Of distances that are all within it.
    #[inline(always)]
    pub fn places<W: Wide<Real = T>>(&self, distance: W) -> Places<W> {
        let (any, border) = (distance, distance.all(self.border));
        let scale =
            distance.where_below(border, [any.all(self.scales[0]), any.all(self.scales[1])]);
        let offset =
            distance.where_below(border, [any.all(self.offsets[0]), any.all(self.offsets[1])]);
        let position = offset.plus(distance, scale);
        let (ends, rounder) =
            ([any.constant(0.0), any.constant(W::WINDOW as f64 - 1.0)], any.constant(T::ROUNDER));
        let intervals = (position - any.constant(0.5)).clamped(ends) + rounder;
        Places { first: self.first, intervals, position: position - (intervals - rounder), scale }
    }
}

/// Where each lane's distance lies in a window.
#[derive(Clone, Copy)]
pub struct Places<W> {
    first: usize,
    /// In the lowest bits.
    intervals: W,
    /// From 0 to 1 in the interval, and its slope in ρ.
    position: W,
    pub scale: W,
}

impl<W: Wide> Places<W> {
    /// u = ρ·kernel of a table's first or second kernel, with u′ and u″/2 in the position.
    #[inline(always)]
    pub fn polynomial(&self, pages: &[Page<W::Real>], kernel: usize) -> [Phasor<W>; 3] {
        let (page, t) = (&pages[self.first / MOST_LANES][kernel], self.position);
        let mut parts = [[t; 3]; 2];
        for (part, rows) in parts.iter_mut().zip(page) {
            let mut coefficients = [t; STENCIL];
            for (own, row) in coefficients.iter_mut().zip(rows) {
                *own = self.intervals.picked(&row[self.first % MOST_LANES..][..W::WINDOW]);
            }
            let [mut u, mut du, mut half_ddu] = [coefficients[STENCIL - 1]; 3];
            for power in (0..STENCIL - 1).rev() {
                if power < STENCIL - 3 {
                    half_ddu = du.plus(half_ddu, t);
                }
                if power < STENCIL - 2 {
                    du = u.plus(du, t);
                }
                u = coefficients[power].plus(u, t);
            }
            *part = [u, du, half_ddu];
        }
        let [re, im] = parts;
        [Phasor(re[0], im[0]), Phasor(re[1], im[1]), Phasor(re[2], im[2])]
    }
}
