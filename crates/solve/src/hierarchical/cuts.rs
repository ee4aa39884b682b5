//! Cuts sets of cells in two, where that leaves small sides and severs few basis functions.

use super::tree::Bounds;
use planarem_mom::Basis;
use planarem_mom::parallel::starts;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A cut leaves at least this share of the cells on each side.
const LEAST_SHARE: f64 = 0.3;
/// A cut is chosen by the mean size of its sides, over that of the whole, and by this many times the
/// functions that it severs, over the cells.
const SEVERING_COST: f64 = 0.7;
/// The axes of fewer cells stay on one thread.
const FEWEST_SHARED: usize = 2048;

/// The same cells, sorted along each axis.
type Runs<'a> = [&'a mut [u32]; 3];

pub struct Cutter<'a> {
    bounds: &'a [Bounds],
    /// The two end cells of each basis function, rising, and where those of each cell start.
    joined: Vec<[u32; 2]>,
    starts: Vec<usize>,
    /// By axis and cell, its place in that axis's order. Only the task that has a cell moves it.
    places: [Vec<AtomicU32>; 3],
}

impl<'a> Cutter<'a> {
    /// Also gives all cells, sorted along each axis.
    pub fn new(bounds: &'a [Bounds], basis: &Basis) -> (Self, [Vec<u32>; 3]) {
        let ends = |function: usize| {
            let halves = basis.function(function);
            [halves[0].cell, halves[halves.len() - 1].cell]
        };
        let mut joined: Vec<_> =
            (0..basis.len()).into_par_iter().with_min_len(FEWEST_SHARED).map(ends).collect();
        joined.par_sort_unstable();
        let mut counts = vec![0; bounds.len()];
        joined.iter().for_each(|ends| counts[ends[0] as usize] += 1);
        let orders = [0, 1, 2].map(|axis| {
            let mut keyed = Vec::from_iter(bounds.iter().map(|own| own.middle(axis)).zip(0..));
            keyed.par_sort_by(|a, b| a.0.total_cmp(&b.0));
            Vec::from_iter(keyed.into_iter().map(|own| own.1))
        });
        let places = [(); 3].map(|()| bounds.iter().map(|_| AtomicU32::default()).collect());
        let cutter = Self { bounds, joined, starts: starts(counts.into_iter()), places };
        orders.par_iter().enumerate().for_each(|(axis, order)| cutter.number(axis, order, 0));
        (cutter, orders)
    }

    fn number(&self, axis: usize, cells: &[u32], first: u32) {
        (first..)
            .zip(cells)
            .for_each(|(place, &cell)| self.places[axis][cell as usize].store(place, Relaxed));
    }

    fn place(&self, axis: usize, cell: u32) -> u32 {
        self.places[axis][cell as usize].load(Relaxed)
    }

    /// Sorts the cells into runs of at most `most`, and gives their lengths and bounds.
    pub fn cut(&self, mut runs: Runs, most: usize) -> Vec<(usize, Bounds)> {
        let (all, first) = (runs[0].len(), self.place(0, runs[0][0]));
        if all <= most {
            let bounds =
                runs[0].iter().map(|&cell| self.bounds[cell as usize]).reduce(Bounds::union);
            return vec![(all, bounds.expect("a cut leaves cells on each side"))];
        }
        let least = if all < FEWEST_SHARED { 3 } else { 1 };
        let middle =
            |axis: usize, place: usize| self.bounds[runs[axis][place] as usize].middle(axis);
        let axes = (0..3)
            .into_par_iter()
            .with_min_len(least)
            .filter(|&axis| axis == 0 || middle(axis, 0) < middle(axis, all - 1));
        let cuts = axes.map(|axis| (self.cheapest(runs[axis], axis, first), axis));
        let ((_, count), best) =
            cuts.min_by(|a, b| a.0.0.total_cmp(&b.0.0)).expect("there are axes");
        runs.par_iter_mut().enumerate().with_min_len(least).filter(|own| own.0 != best).for_each(
            |(axis, run)| {
                let (low, high): (Vec<_>, Vec<_>) =
                    run.iter().partition(|&&cell| self.place(best, cell) < first + count as u32);
                run.copy_from_slice(&[low, high].concat());
                self.number(axis, run, first);
            },
        );
        let [x, y, z] = runs.map(|run| run.split_at_mut(count));
        <[_; 2]>::from(rayon::join(
            || self.cut([x.0, y.0, z.0], most),
            || self.cut([x.1, y.1, z.1], most),
        ))
        .concat()
    }

    /// The best cut across an axis: its cost, and the number of cells before it.
    fn cheapest(&self, sorted: &[u32], axis: usize, first: u32) -> (f64, usize) {
        let (all, mut steps) = (sorted.len(), vec![0_i32; sorted.len() + 1]);
        for (place, &cell) in sorted.iter().enumerate() {
            for ends in &self.joined[self.starts[cell as usize]..self.starts[cell as usize + 1]] {
                let other = self.place(axis, ends[1]).wrapping_sub(first) as usize;
                if other < all {
                    steps[place.min(other) + 1] += 1;
                    steps[place.max(other) + 1] -= 1;
                }
            }
        }
        let own = Vec::from_iter(sorted.iter().map(|&cell| self.bounds[cell as usize]));
        let grown = |all: &mut Bounds, own: &Bounds| {
            *all = all.union(*own);
            Some(all.plan.size().extend(all.heights[1] - all.heights[0]).length())
        };
        let before = Vec::from_iter(own.iter().scan(own[0], grown));
        let after = Vec::from_iter(own.iter().rev().scan(own[all - 1], grown));
        let (mut severed, mut best) = (0, (f64::INFINITY, all / 2));
        for (count, step) in steps[..all].iter().enumerate().skip(1) {
            severed += step;
            let share = count as f64 / all as f64;
            let size = (share * before[count - 1] + (1.0 - share) * after[all - count - 1])
                / before[all - 1];
            let cost = size + SEVERING_COST * f64::from(severed) / all as f64;
            if share.min(1.0 - share) >= LEAST_SHARE && cost < best.0 {
                best = (cost, count);
            }
        }
        best
    }
}
