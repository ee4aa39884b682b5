//! The near pairs that a small motion changes, and what it adds to their weights. Congruent pairs that move alike share those.

use super::cell::turn;
use super::congruence::{are_parallel, is_idle, is_wider, mirror};
use super::weights::{MOMENTS, NodeWeights, WeightSpan};
use super::{Cell, Class, Element, NearPairs, Neighbour, polygons, rectangles};
use crate::parallel::{firsts, starts};
use planarem_geometry::{Point, Vector};
use planarem_green::RadialGrid;
use rayon::prelude::*;
use std::iter::zip;

const PAIRS_PER_TASK: usize = 256;
/// Where each weight of a pair lies among those of the same cells in the other order.
const SWAPPED_MOMENTS: [usize; MOMENTS] = [0, 3, 4, 1, 2, 5, 6, 8, 7];

/// The cells of a model before a small motion, and after it.
pub struct Displacement<'a> {
    pub elements: [&'a [Element]; 2],
    /// Of each cell: what is too short a shift to count, and whether its metal's impedance changes.
    pub least: &'a [f64],
    pub has_other_metal: &'a [bool],
}

#[derive(Clone, Copy)]
pub struct MovedPair {
    /// Among the near pairs as they were.
    pub neighbour: Neighbour,
    /// The number of what its weights gain.
    change: u32,
    /// If that changes: its surface after the motion, and what its inverse area gains.
    pub metal: Option<(u32, f32)>,
}

pub struct MovedPairs {
    /// Of those with each cell as their earlier one.
    starts: Vec<usize>,
    pairs: Vec<MovedPair>,
    /// Each holds some changes in weights.
    tasks: Vec<(Vec<WeightSpan>, Vec<NodeWeights>)>,
}

/// The cells of a pair in the order of its class.
fn in_order(test: usize, pair: Neighbour) -> [usize; 2] {
    if pair.is_swapped() { [pair.cell as usize, test] } else { [test, pair.cell as usize] }
}

/// Equal for lengths that agree to about a thousandth, and zero for those up to the `least`.
fn rounded(length: f64, least: f64) -> u32 {
    if length.abs() <= least { 0 } else { ((length as f32).to_bits() + (1 << 12)) >> 13 }
}

impl Displacement<'_> {
    /// Within its own frame, and in each of its four mirror images: the shifts of its corners, times 1, ξ, η and ξ·η.
    fn deformations(&self, number: usize) -> [[[u32; 2]; 4]; 4] {
        let ([before, after], mut sums) =
            (self.elements.map(|all| &all[number]), [Vector::ZERO; 4]);
        for (&from, &to) in zip(before.quad().corners(), after.quad_like(before).corners()) {
            let (from, to) = (before.cell.local(from), after.cell.local(to));
            let Vector { x, y } = from / before.cell.size;
            zip(&mut sums, [0.25, x, y, x * y]).for_each(|(sum, own)| *sum += own * (to - from));
        }
        [0, 1, 2, 3].map(|code| {
            let [x, y] = Neighbour { cell: 0, code }.mirror_signs();
            std::array::from_fn(|own| {
                let image = sums[own] * Vector::new(x, y) * [1.0, x, y, x * y][own];
                image.to_array().map(|length| rounded(length, self.least[number]))
            })
        })
    }

    /// How the second cell shifts and turns in the frame of the first, in a mirror image.
    fn within(&self, [a, b]: [usize; 2], [x, y]: [f64; 2]) -> [u32; 3] {
        let [before, after] = self
            .elements
            .map(|all| (all[a].cell.local(all[b].cell.center), turn(&all[a].cell, &all[b].cell)));
        let (shift, arm) = (after.0 - before.0, self.elements[0][b].cell.size.max_element());
        [x * shift.x, y * shift.y, x * y * arm * before.1.perp_dot(after.1)]
            .map(|own| rounded(own, self.least[a].min(self.least[b])))
    }

    /// If the impedance that joins two cells changes, as [`MovedPair::metal`].
    fn metal(&self, [a, b]: [usize; 2]) -> Option<(u32, f32)> {
        let [before, after] = self.elements.map(|all| Class::new(&all[a], &all[b]));
        let gain = after.inverse_area - before.inverse_area;
        (self.has_other_metal[a] || after.surface > 0 && gain.abs() > 1e-10 * before.inverse_area)
            .then_some((after.surface, gain as f32))
    }

    /// As the classes of these pairs hold their weights.
    fn integrated(
        &self,
        grid: &RadialGrid,
        pairs: &[(usize, Neighbour)],
    ) -> (Vec<WeightSpan>, Vec<NodeWeights>) {
        let (mut parallel, mut general) =
            (rectangles::Integrator::new(grid), polygons::Integrator::new(grid));
        let mut weights = Vec::new();
        let of_pair = |&(test, pair): &(usize, Neighbour)| {
            let ends @ [[a, b], _] =
                self.elements.map(|all| in_order(test, pair).map(|own| &all[own]));
            let in_frame = |[a, b]: [&Element; 2]| {
                [
                    Cell { center: b.cell.local(a.cell.center), ..a.cell },
                    Cell { center: Point::ZERO, ..b.cell },
                ]
            };
            let first = weights.len();
            let span = if is_idle(a, b) {
                WeightSpan { start: 0, count: 0, first_node: 0 }
            } else if ends.iter().all(|[a, b]| are_parallel(a, b)) {
                parallel.append_change(&ends.map(in_frame), &mut weights)
            } else if is_wider(a, b) {
                // Rectangles that the motion shears or turns, whose class has them in either order.
                let span = general.append_change(ends.map(|[a, b]| [b, a]), &mut weights);
                weights[first..]
                    .iter_mut()
                    .for_each(|own| *own = SWAPPED_MOMENTS.map(|moment| own[moment]));
                span
            } else {
                general.append_change(ends, &mut weights)
            };
            mirror(&mut weights[first..], pair.mirror_signs(), a.cell.kind.crosses(b.cell.kind));
            span
        };
        (pairs.iter().map(of_pair).collect(), weights)
    }
}

impl MovedPairs {
    /// Of the `near` pairs that are `wanted`, which is given the earlier cell first.
    pub fn new(
        near: &NearPairs,
        motion: &Displacement,
        grid: &RadialGrid,
        wanted: impl Fn([usize; 2]) -> bool + Sync,
    ) -> Self {
        let cells = || (0..motion.least.len()).into_par_iter().with_min_len(64);
        let shapes: Vec<_> = cells().map(|own| motion.deformations(own)).collect();
        let kinds = firsts(4 * shapes.len(), |own| shapes[own / 4][own % 4]);
        let is_deformed = Vec::from_iter(shapes.iter().map(|own| own[0] != [[0; 2]; 4]));
        let of_pair = |test: usize, neighbour: Neighbour| {
            let (cells @ [a, b], class) =
                (in_order(test, neighbour), &near.classes[neighbour.class()]);
            let within = motion.within(cells, neighbour.mirror_signs());
            let metal = (class.inverse_area != 0.0).then(|| motion.metal(cells)).flatten();
            // The pairs of other z-profiles that have the same span are congruent too.
            let key = (
                [class.span.start, class.span.count],
                within,
                cells.map(|own| kinds[4 * own + neighbour.code as usize % 4] as u32),
            );
            (is_deformed[a] || is_deformed[b] || within != [0; 3] || metal.is_some())
                .then_some((MovedPair { neighbour, change: 0, metal }, key))
        };
        let of_cell = |test: usize| {
            let later = near
                .of(test)
                .iter()
                .filter(|own| own.cell as usize >= test && wanted([test, own.cell as usize]));
            later.filter_map(|&own| of_pair(test, own)).unzip()
        };
        let (rows, keys): (Vec<Vec<_>>, Vec<Vec<_>>) = cells().map(of_cell).unzip();
        let (keys, mut pairs, mut integrated) = (keys.concat(), rows.concat(), Vec::new());
        let tests =
            rows.iter().enumerate().flat_map(|(test, row)| std::iter::repeat_n(test, row.len()));
        for (own, (first, test)) in zip(firsts(keys.len(), |own| &keys[own]), tests).enumerate() {
            pairs[own].change =
                if first == own { integrated.len() as u32 } else { pairs[first].change };
            integrated.extend((first == own).then_some((test, pairs[own].neighbour)));
        }
        let tasks =
            integrated.par_chunks(PAIRS_PER_TASK).map(|own| motion.integrated(grid, own)).collect();
        Self { starts: starts(rows.iter().map(Vec::len)), pairs, tasks }
    }

    /// Those with no earlier cell.
    #[inline(always)]
    pub fn of(&self, cell: usize) -> &[MovedPair] {
        &self.pairs[self.starts[cell]..self.starts[cell + 1]]
    }

    /// What its weights gain, and the list that holds that.
    #[inline(always)]
    pub fn change(&self, pair: &MovedPair) -> (WeightSpan, &[NodeWeights]) {
        let (spans, weights) = &self.tasks[pair.change as usize / PAIRS_PER_TASK];
        (spans[pair.change as usize % PAIRS_PER_TASK], weights)
    }
}
