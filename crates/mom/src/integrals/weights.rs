//! The integrals of a near pair as weights on the table's nodes, formulation.md (D8).
//!
//! They do not depend on frequency, so they are taken once, against the table's interpolating
//! polynomials.

use crate::vectorised;
use planarem_green::{RadialGrid, STENCIL};
use std::array::from_fn;

/// Single precision halves their memory, and is finer than the quadrature. For the mean, then for `test_first`, `source_first`, `both_first` and `crossed_first`.
pub type NodeWeights = [f32; MOMENTS];
pub const MOMENTS: usize = 9;

/// Where one pair's weights lie in a list, and the table node of the first.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct WeightSpan {
    pub start: u32,
    pub count: u32,
    pub first_node: u32,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Powers<const N: usize>([[f64; N]; STENCIL]);

/// Gathers the first `N` moments of one pair after another.
pub struct Sums<'a, const N: usize> {
    pub grid: &'a RadialGrid,
    /// For each interval of the grid, the integrals against each power of the position in it.
    powers: Vec<Powers<N>>,
    /// Room for a pair's weights.
    nodes: Vec<[f64; N]>,
    /// For each interval, the factor on ∫ρ·g dρ over all the intervals before it.
    beyond: Vec<[f64; N]>,
    touched: [usize; 2],
}

impl<'a, const N: usize> Sums<'a, N> {
    pub fn new(grid: &'a RadialGrid) -> Self {
        let count = grid.nodes().len();
        let (powers, beyond) = (vec![Powers([[0.0; N]; STENCIL]); count], vec![[0.0; N]; count]);
        Self { grid, powers, nodes: Vec::new(), beyond, touched: [usize::MAX, 0] }
    }

    /// Adds `values` times the kernel at `distance`.
    #[inline(always)]
    pub fn add(&mut self, distance: f64, values: [f64; N]) {
        let (interval, position) = self.grid.locate(distance);
        self.touched = [self.touched[0].min(interval), self.touched[1].max(interval)];
        let mut power = 1.0 / distance;
        for sums in &mut self.powers[interval].0 {
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += power * value);
            power *= position;
        }
    }

    /// Adds `values` times the integral of ρ·g from zero to `distance`.
    #[inline(always)]
    pub fn add_integral(&mut self, distance: f64, values: [f64; N]) {
        let (interval, position) = self.grid.locate(distance);
        self.touched = [0, self.touched[1].max(interval)];
        self.beyond[interval].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        let mut power = distance - self.grid.nodes()[interval];
        for (order, sums) in self.powers[interval].0.iter_mut().enumerate() {
            let integral = power * (1.0 / (order + 1) as f64);
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += integral * value);
            power *= position;
        }
    }

    /// Appends the weights gathered so far to `list`, and starts again.
    pub fn finish(&mut self, list: &mut Vec<NodeWeights>) -> WeightSpan {
        vectorised!(self.at_nodes(list))
    }

    #[inline(always)]
    fn at_nodes(&mut self, list: &mut Vec<NodeWeights>) -> WeightSpan {
        let [first, last] = std::mem::replace(&mut self.touched, [usize::MAX, 0]);
        let first_node = self.grid.stencil_start(first);
        let nodes = &mut self.nodes;
        nodes.clear();
        nodes.resize(self.grid.stencil_start(last) + STENCIL - first_node, [0.0; N]);
        let mut whole = [0.0; N];
        for interval in (first..=last).rev() {
            let mut powers = std::mem::replace(&mut self.powers[interval].0, [[0.0; N]; STENCIL]);
            if first == 0 {
                let width = self.grid.nodes()[interval + 1] - self.grid.nodes()[interval];
                for (order, sums) in powers.iter_mut().enumerate() {
                    *sums = from_fn(|i| sums[i] + whole[i] * (width / (order + 1) as f64));
                }
                let beyond = std::mem::replace(&mut self.beyond[interval], [0.0; N]);
                whole = from_fn(|i| whole[i] + beyond[i]);
            }
            let stencil = &mut nodes[self.grid.stencil_start(interval) - first_node..];
            for (node, cardinal) in stencil.iter_mut().zip(self.grid.cardinals(interval)) {
                let mut held = *node;
                for (coefficient, sums) in cardinal.iter().zip(&powers) {
                    held.iter_mut().zip(sums).for_each(|(own, sum)| *own += coefficient * sum);
                }
                *node = held;
            }
        }
        let (start, count) = (list.len() as u32, nodes.len() as u32);
        list.extend(nodes.iter().map(|node| from_fn(|i| node.get(i).map_or(0.0, |&w| w as f32))));
        WeightSpan { start, count, first_node: first_node as u32 }
    }
}
