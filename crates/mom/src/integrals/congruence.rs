//! Finds the near pairs that are congruent, and integrates one of each kind.

use super::cell::{PARALLEL, turn};
use super::crossed::mirror_signs;
use super::weights::{NodeWeights, WeightSpan};
use super::{Cell, CellKind, Element, polygons, rectangles};
use crate::parallel::concatenated;
use planarem_geometry::Point;
use planarem_green::RadialGrid;
use rayon::prelude::*;

pub const SWAPPED: u32 = 4;
const PAIRS_PER_TASK: usize = 512;

/// Equal for congruent pairs.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Parallel([[u32; 2]; 3]),
    /// With the exponent of its unit, and whether it is a crossed pair.
    Polygons(Box<[[i64; 2]; 9]>, i32, bool),
    Idle,
}

/// Whether the two have no reaction.
pub fn is_idle(a: &Element, b: &Element) -> bool {
    a.cell.kind.max(b.cell.kind) == CellKind::STRING && !a.cell.kind.crosses(b.cell.kind)
}

/// Of two polygons, the narrower is integrated as the test cell.
pub fn is_wider(a: &Element, b: &Element) -> bool {
    a.cell.size.min_element() > 1.001 * b.cell.size.min_element()
}

impl Key {
    /// Also the flags that lead from the pair that is integrated to this one.
    pub fn of(test: &Element, source: &Element) -> (Self, u32) {
        if is_idle(test, source) {
            return (Self::Idle, 0);
        } else if are_parallel(test, source) {
            let (pair, flags) = canonical(&test.cell, &source.cell);
            let bits = |p: Point| p.to_array().map(|v| (v as f32).to_bits());
            return (Self::Parallel([pair[0].center, pair[0].size, pair[1].size].map(bits)), flags);
        }

        let swap = is_wider(test, source);
        let (first, second) = if swap { (source, test) } else { (test, source) };
        let exponent = (1e-4 * first.cell.size.min_element()).log2().floor() as i32;
        let (quads, per_step) = ([first.quad(), second.quad()], 0.5_f64.powi(exponent));
        let (flips, signs) = flips(&first.cell, &second.cell);
        let turn = turn(&first.cell, &second.cell) * Point::new(1.0, signs.x * signs.y);
        let mut key = [turn.to_array().map(|part| (1e6 * part).round() as i64); 9];
        for (slots, quad) in key.chunks_mut(4).zip(&quads) {
            for (slot, &corner) in slots.iter_mut().zip(quad.corners()) {
                *slot = (signs * first.cell.local(corner))
                    .to_array()
                    .map(|v| (v * per_step).round() as i64);
            }
            slots[..quad.corners().len()].sort_unstable();
        }
        (
            Self::Polygons(Box::new(key), exponent, first.cell.kind.crosses(second.cell.kind)),
            flips + if swap { SWAPPED } else { 0 },
        )
    }
}

/// The mirrors that bring `second` into the first quadrant of `first`: as flags, and as signs.
fn flips(first: &Cell, second: &Cell) -> (u32, Point) {
    let is_behind = first.local(second.center).cmplt(-1e-6 * first.size);
    (is_behind.bitmask(), Point::select(is_behind, Point::NEG_ONE, Point::ONE))
}

/// Whether the rule for parallel rectangles serves.
pub fn are_parallel(a: &Element, b: &Element) -> bool {
    !a.cell.kind.crosses(b.cell.kind)
        && a.outline.is_none()
        && b.outline.is_none()
        && turn(&a.cell, &b.cell)[1].abs() < PARALLEL
}

/// Turns the weights of a pair into those of its image, for the signs of x and y.
pub fn mirror(weights: &mut [NodeWeights], [x, y]: [f64; 2], is_crossed: bool) {
    let signs = match is_crossed {
        true => std::array::from_fn(|own| mirror_signs([x, y])[own % 4]),
        false => [1.0, x, y, x, y, 1.0, 1.0, x * y, x * y],
    };
    for node in weights {
        node.iter_mut().zip(signs).for_each(|(own, sign)| *own *= sign as f32);
    }
}

/// The weights of pairs that are each in the order that their flags gave.
pub fn integrate(
    pairs: &[[u32; 2]],
    elements: &[Element],
    grid: &RadialGrid,
) -> (Vec<WeightSpan>, Vec<NodeWeights>) {
    let of_chunk = |chunk: &[[u32; 2]]| {
        let mut parallel = rectangles::Integrator::new(grid);
        let (mut general, mut weights) = (polygons::Integrator::new(grid), Vec::new());
        let span = |pair: &[u32; 2]| match pair.map(|cell| &elements[cell as usize]) {
            [a, b] if is_idle(a, b) => WeightSpan { start: 0, count: 0, first_node: 0 },
            [a, b] if are_parallel(a, b) => {
                let ([a, b], _) = canonical(&a.cell, &b.cell);
                parallel.append(&a, &b, &mut weights)
            }
            [a, b] => {
                let (span, Point { x, y }) =
                    (general.append(a, b, &mut weights), flips(&a.cell, &b.cell).1);
                mirror(
                    &mut weights[span.start as usize..],
                    [x, y],
                    a.cell.kind.crosses(b.cell.kind),
                );
                span
            }
        };
        (chunk.iter().map(span).collect::<Vec<_>>(), weights)
    };
    let (of_chunks, weights): (Vec<_>, Vec<_>) =
        pairs.par_chunks(PAIRS_PER_TASK).map(of_chunk).unzip();
    let (mut spans, mut base) = (Vec::with_capacity(pairs.len()), 0);
    for (own, weights) in of_chunks.iter().zip(&weights) {
        spans.extend(own.iter().map(|span| WeightSpan { start: base + span.start, ..*span }));
        base += weights.len() as u32;
    }
    (spans, concatenated(weights))
}

/// The congruent pair whose source is at the origin and whose test cell is in the first quadrant,
/// and the flags that lead back from it.
fn canonical(test: &Cell, source: &Cell) -> ([Cell; 2], u32) {
    let rounded = |cell: &Cell| cell.size.to_array().map(|length| length as f32);
    let swap = rounded(test) < rounded(source);
    let (first, second) = if swap { (source, test) } else { (test, source) };
    let mut flags = if swap { SWAPPED } else { 0 };
    let center = [0, 1].map(|axis| {
        let offset = second.local(first.center)[axis];
        flags |= u32::from(offset < 0.0) << axis;
        if offset.abs() < 1e-9 * first.size[axis] { 0.0 } else { offset.abs() }
    });
    ([Cell { center: center.into(), ..*first }, Cell { center: Point::ZERO, ..*second }], flags)
}
