//! The integrals of a near pair as weights on the table's nodes, formulation.md (D8).
//!
//! They do not depend on frequency, so they are taken once, against the table's interpolating
//! polynomials.

use crate::vectorised;
use planarem_green::{RadialGrid, STENCIL};
use std::array::from_fn;

/// For the mean, then for `test_first`, `source_first`, `both_first` and `crossed_first`. A crossed pair has
/// four on its test cell and four on its source. Single precision halves their memory, and is finer than the quadrature.
pub type NodeWeights = [f32; MOMENTS];
pub const MOMENTS: usize = 9;

/// A change in weights is taken across this share of a motion. The changes of pairs on close layers nearly cancel, and terms
/// of second order would not.
pub const NUDGE: f64 = 1e-4;

/// Where one pair's weights lie in a list, and the table node of the first.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct WeightSpan {
    pub start: u32,
    pub count: u32,
    pub first_node: u32,
}

/// `N` vector registers' worth of moments, in the order that suits whoever gathers them.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Values<const N: usize>(pub [[f64; 4]; N]);

impl<const N: usize> Values<N> {
    const ZERO: Self = Self([[0.0; 4]; N]);

    #[inline(always)]
    fn add(&mut self, scale: f64, other: &Self) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            *own = from_fn(|lane| own[lane] + scale * other[lane]);
        }
    }
}

/// Adds `values` times the integrals of ρ times each power of the position, which is `position` at `end`.
#[inline(always)]
fn add_moments<const N: usize>(
    powers: &mut [Values<N>; STENCIL],
    [start, end]: [f64; 2],
    position: f64,
    values: &Values<N>,
) {
    let mut power = end - start;
    for (order, sums) in powers.iter_mut().enumerate() {
        sums.add(power * (start / (order + 1) as f64 + (end - start) / (order + 2) as f64), values);
        power *= position;
    }
}

/// Gathers the moments of one pair after another.
pub struct Sums<'a, const N: usize> {
    pub grid: &'a RadialGrid,
    /// For each interval of the grid, the integrals against each power of the position in it.
    powers: Vec<[Values<N>; STENCIL]>,
    /// For each interval, the factor on ∫ρ·g dρ over all the intervals before it.
    beyond: Vec<Values<N>>,
    /// The same for ∫ρ²·g dρ. Empty until a pair needs it.
    further: Vec<Values<N>>,
    touched: [usize; 2],
    /// Room for a pair's weights.
    nodes: Vec<Values<N>>,
}

impl<'a, const N: usize> Sums<'a, N> {
    pub fn new(grid: &'a RadialGrid) -> Self {
        let count = grid.nodes().len();
        let (powers, beyond) = (vec![[Values::ZERO; STENCIL]; count], vec![Values::ZERO; count]);
        Self {
            grid,
            powers,
            beyond,
            further: Vec::new(),
            touched: [usize::MAX, 0],
            nodes: Vec::new(),
        }
    }

    /// Adds `values` times the kernel at `distance`.
    #[inline(always)]
    pub fn add(&mut self, distance: f64, values: Values<N>) {
        let (interval, position) = self.grid.locate(distance);
        self.touched = [self.touched[0].min(interval), self.touched[1].max(interval)];
        let mut power = 1.0 / distance;
        for sums in &mut self.powers[interval] {
            sums.add(power, &values);
            power *= position;
        }
    }

    /// Adds `values` times the integral of ρ·g from zero to `distance`.
    #[inline(always)]
    pub fn add_integral(&mut self, distance: f64, values: Values<N>) {
        let (interval, position) = self.grid.locate(distance);
        self.touched = [0, self.touched[1].max(interval)];
        self.beyond[interval].add(1.0, &values);
        let mut power = distance - self.grid.nodes()[interval];
        for (order, sums) in self.powers[interval].iter_mut().enumerate() {
            sums.add(power * (1.0 / (order + 1) as f64), &values);
            power *= position;
        }
    }

    /// Adds `values` times the integral of ρ²·g from zero to `distance`.
    #[inline(always)]
    pub fn add_moment(&mut self, distance: f64, values: Values<N>) {
        let (interval, position) = self.grid.locate(distance);
        self.touched = [0, self.touched[1].max(interval)];
        self.further.resize(self.beyond.len(), Values::ZERO);
        self.further[interval].add(1.0, &values);
        add_moments(
            &mut self.powers[interval],
            [self.grid.nodes()[interval], distance],
            position,
            &values,
        );
    }

    /// Appends the weights gathered so far to `list`, each `in_order`, and starts again.
    pub fn finish(
        &mut self,
        list: &mut Vec<NodeWeights>,
        in_order: impl Fn([[f64; 4]; N]) -> [f64; MOMENTS],
    ) -> WeightSpan {
        let [first, last] = std::mem::replace(&mut self.touched, [usize::MAX, 0]);
        let first_node = self.grid.stencil_start(first);
        self.nodes.clear();
        self.nodes.resize(self.grid.stencil_start(last) + STENCIL - first_node, Values::ZERO);
        let [mut whole, mut of_moments] = [Values::ZERO; 2];
        vectorised!(for interval in (first..last + 1).rev() {
            let mut powers = std::mem::replace(&mut self.powers[interval], [Values::ZERO; STENCIL]);
            if first == 0 {
                let width = self.grid.nodes()[interval + 1] - self.grid.nodes()[interval];
                for (order, sums) in powers.iter_mut().enumerate() {
                    sums.add(width * (1.0 / (order + 1) as f64), &whole);
                }
                whole.add(1.0, &std::mem::replace(&mut self.beyond[interval], Values::ZERO));
                if let Some(own) = self.further.get_mut(interval) {
                    let start = self.grid.nodes()[interval];
                    add_moments(&mut powers, [start, start + width], 1.0, &of_moments);
                    of_moments.add(1.0, &std::mem::replace(own, Values::ZERO));
                }
            }
            let stencil = &mut self.nodes[self.grid.stencil_start(interval) - first_node..];
            for (node, cardinal) in stencil.iter_mut().zip(self.grid.cardinals(interval)) {
                let mut held = *node;
                for (coefficient, sums) in cardinal.iter().zip(&powers) {
                    held.add(*coefficient, sums);
                }
                *node = held;
            }
        });
        let (start, count) = (list.len() as u32, self.nodes.len() as u32);
        list.extend(self.nodes.iter().map(|node| in_order(node.0).map(|own| own as f32)));
        WeightSpan { start, count, first_node: first_node as u32 }
    }
}
