//! A basis of loops, which have no charge, and of a tree of currents that each move one: formulation.md (R4).
//!
//! It is Gaussian elimination on the divergence. Where each function joins two cells that is Kruskal's
//! algorithm, and the functions of least impedance form the tree.

use num_complex::Complex64;
use std::collections::BTreeMap;
use std::ops::{AddAssign, Mul, Range};

/// A function joins the tree in the first round whose limit its charge reaches, so that a small one is a
/// pivot only where no large one is left. Below the last it is rounding.
const ROUNDS: [f64; 4] = [0.3, 1e-2, 1e-5, 1e-11];

/// Sparse rows, of places and weights.
#[derive(Default)]
pub struct Rows {
    pub starts: Vec<u32>,
    pub places: Vec<u32>,
    pub weights: Vec<f64>,
    /// The row of each entry.
    owners: Vec<u32>,
}

impl Rows {
    fn new(rows: impl Iterator<Item: IntoIterator<Item = (usize, f64)>>) -> Self {
        let mut all = Self { starts: vec![0], ..Self::default() };
        for row in rows {
            for (place, weight) in row {
                all.places.push(place as u32);
                all.weights.push(weight);
                all.owners.push(all.starts.len() as u32 - 1);
            }
            all.starts.push(all.places.len() as u32);
        }
        all
    }

    /// Row, place and weight. Rows are short, so one loop over many is quicker than one for each.
    fn entries(&self, rows: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, usize, f64)> {
        let range = self.starts[rows.start] as usize..self.starts[rows.end] as usize;
        let places = self.owners[range.clone()].iter().zip(&self.places[range.clone()]);
        places
            .zip(&self.weights[range])
            .map(|((&row, &place), &weight)| (row as usize, place as usize, weight))
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> impl DoubleEndedIterator<Item = (usize, f64)> {
        let range = self.starts[row] as usize..self.starts[row + 1] as usize;
        self.places[range.clone()]
            .iter()
            .map(|&own| own as usize)
            .zip(self.weights[range].iter().copied())
    }
}

pub struct LoopTree {
    /// The function that each place starts from. The loops come first.
    pub functions: Vec<u32>,
    pub loops: usize,
    /// For each place, the earlier places of the tree that are added to its function.
    pub sums: Rows,
    /// For each place of the tree, its divergence by cell. The first cell is its pivot.
    pub charges: Rows,
}

/// A function less some of the tree.
struct Remainder {
    function: usize,
    added: Vec<(usize, f64)>,
    charges: Vec<(usize, f64)>,
}

impl LoopTree {
    /// `functions` come with their divergences, by rising impedance. `sizes` are the cells' capacitances.
    pub fn new(functions: Vec<(usize, Vec<(usize, f64)>)>, mut sizes: Vec<f64>) -> Self {
        let (mut tree, mut loops) = (Vec::<Remainder>::new(), Vec::new());
        let mut pivots = vec![usize::MAX; sizes.len()];
        let start = |(function, charges)| Remainder { function, added: Vec::new(), charges };
        let mut waiting: Vec<_> = functions.into_iter().map(start).collect();
        for least in ROUNDS {
            for mut own in std::mem::take(&mut waiting) {
                own.reduce(&tree, &pivots);
                let largest = own.charges.iter().map(|own| own.1.abs()).fold(0.0, f64::max);
                if largest < least {
                    if own.charges.is_empty() { &mut loops } else { &mut waiting }.push(own);
                    continue;
                }
                // The lesser set of cells hands its charge to the greater, which keeps the sums short.
                let cost =
                    |(cell, charge): &(usize, f64)| (charge.abs() < 0.5 * largest, sizes[*cell]);
                own.charges.sort_by(|a, b| {
                    cost(a).partial_cmp(&cost(b)).unwrap_or(std::cmp::Ordering::Equal)
                });
                let (pivot, charge) = own.charges[0];
                own.charges[1..].iter().for_each(|&(cell, share)| {
                    sizes[cell] += sizes[pivot] * (share / charge).abs()
                });
                pivots[pivot] = tree.len();
                tree.push(own);
            }
        }
        loops.sort_by_key(|own| own.function);
        let all = || loops.iter().chain(&tree);
        let place = |&(step, weight): &(usize, f64)| (loops.len() + step, weight);
        Self {
            functions: all().map(|own| own.function as u32).collect(),
            loops: loops.len(),
            sums: Rows::new(all().map(|own| own.added.iter().map(place))),
            charges: Rows::new(tree.iter().map(|own| own.charges.iter().copied())),
        }
    }

    pub fn size(&self) -> usize {
        self.functions.len()
    }

    /// Each place after those that it adds.
    pub fn in_order(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        (self.loops..self.size()).chain(0..self.loops)
    }

    /// By place, the reactions with `voltages` on the functions and with `potentials` on the cells.
    pub fn tested(&self, voltages: &[Complex64], potentials: &[Complex64]) -> Vec<Complex64> {
        let mut all: Vec<_> = self.functions.iter().map(|&own| voltages[own as usize]).collect();
        self.additions().for_each(|(place, other, weight)| {
            let added = weight * all[other];
            all[place] += added;
        });
        self.divergences()
            .for_each(|(step, cell, charge)| all[self.loops + step] += charge * potentials[cell]);
        all
    }

    /// The entries of the sums, [`Self::in_order`].
    fn additions(&self) -> impl DoubleEndedIterator<Item = (usize, usize, f64)> {
        self.sums.entries(self.loops..self.size()).chain(self.sums.entries(0..self.loops))
    }

    fn divergences(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        self.charges.entries(0..self.size() - self.loops)
    }

    /// Tells each function's share in some `amounts` by place, and each cell's divergence in parts.
    pub fn expand<T: Copy + Mul<f64, Output = T> + AddAssign>(
        &self,
        mut amounts: Vec<T>,
        mut on_function: impl FnMut(usize, T),
        mut on_cell: impl FnMut(usize, T),
    ) {
        self.divergences()
            .for_each(|(step, cell, charge)| on_cell(cell, amounts[self.loops + step] * charge));
        self.additions().rev().for_each(|(place, other, weight)| {
            let added = amounts[place] * weight;
            amounts[other] += added;
        });
        self.functions
            .iter()
            .zip(amounts)
            .for_each(|(&own, amount)| on_function(own as usize, amount));
    }

    /// The amounts by place that have the divergence `wanted`. That keeps what no current can have.
    pub fn carrying(&self, wanted: &mut [f64]) -> Vec<f64> {
        let mut amounts = vec![0.0; self.size()];
        for (step, amount) in amounts[self.loops..].iter_mut().enumerate() {
            *amount =
                self.charges.row(step).next().map_or(0.0, |(pivot, charge)| wanted[pivot] / charge);
            self.charges.row(step).for_each(|(cell, charge)| wanted[cell] -= *amount * charge);
        }
        amounts
    }
}

impl Remainder {
    /// Takes its charge off every pivot of the tree, the earliest first.
    fn reduce(&mut self, tree: &[Self], pivots: &[usize]) {
        let mut left = BTreeMap::<_, f64>::new();
        self.charges
            .drain(..)
            .for_each(|(cell, charge)| *left.entry((pivots[cell], cell)).or_default() += charge);
        while let Some(((step, cell), charge)) = left.pop_first() {
            match tree.get(step) {
                _ if charge.abs() < ROUNDS[ROUNDS.len() - 1] => {}
                None => self.charges.push((cell, charge)),
                Some(other) => {
                    let weight = -charge / other.charges[0].1;
                    self.added.push((step, weight));
                    for &(cell, charge) in &other.charges[1..] {
                        *left.entry((pivots[cell], cell)).or_default() += weight * charge;
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use planarem_linalg::noise;

    /// Functions from one cell to one or two others, or to the ground.
    #[test]
    fn loops_have_no_charge_and_the_tree_has_what_it_lists() {
        for seed in 0..40 {
            let cell = |function: usize, draw: usize| {
                (noise(100 * seed + function, draw).abs() * 12.0) as usize
            };
            let divergence = |f: usize| match f % 4 {
                0 => vec![(cell(f, 0), 1.0), (cell(f, 1), -0.3), (cell(f, 2), -0.7)],
                1 if seed % 2 == 0 && f == 1 => vec![(cell(f, 0), 1.0)],
                _ => vec![(cell(f, 0), 1.0), (cell(f, 1), -1.0)],
            };
            let tree = LoopTree::new((0..30).map(|f| (f, divergence(f))).collect(), vec![1.0; 12]);
            assert!(tree.size() == 30 && tree.loops >= 18 + seed % 2);
            for place in 0..30 {
                let (mut found, mut listed) = ([Complex64::ZERO; 12], [Complex64::ZERO; 12]);
                tree.expand(
                    (0..30).map(|own| Complex64::from(f64::from(own == place))).collect(),
                    |f, amount| {
                        divergence(f).iter().for_each(|&(cell, own)| found[cell] += own * amount)
                    },
                    |cell, charge| listed[cell] += charge,
                );
                assert!((0..12).all(|cell| (found[cell] - listed[cell]).norm() < 1e-12), "{seed}");
            }
        }
    }
}
