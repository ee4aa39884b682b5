//! The fields of near pairs, and what a step does to them: formulation.md (D4) and (O5), for a batch of frequencies.

use super::difference::Difference;
use super::kernels::Kernels;
use super::phasors::{CHARGE, FIRST, Parts, Phasors, VERTICAL, ZEROTH};
use super::visibility::{seen, share};
use crate::discretisation::Discretisation;
use crate::integrals::{
    Class, FIRST_MOMENT_WEIGHT, Kind, Neighbour, NodeWeights, mirror_signs, turn,
};
use crate::vectorised;
use planarem_geometry::Vector;
use rayon::prelude::*;

const CELLS_PER_TASK: usize = 16;
/// In radians. Less is rounding.
pub const LEAST_TURN: f64 = 1e-12;

/// The reactions of two cells, by part of the field on the first and part of the current on the second.
struct Block {
    entries: [Phasors; 36],
    /// A bit for each entry that is not zero.
    filled: u64,
}

/// A pair, with its class and the list that holds its weights.
#[derive(Clone, Copy)]
struct Weighed<'a>(Neighbour, &'a Class, &'a [NodeWeights]);

/// Of one of a table's kernels, with `N` of the weights from the `first` on: formulation.md (D8).
#[inline(always)]
fn moments<const N: usize>(
    (weights, first): (&[NodeWeights], usize),
    (samples, kernel): (&[[Phasors; 2]], usize),
) -> [Phasors; N] {
    let mut sums = [Phasors::ZERO; N];
    for (weights, sample) in weights.iter().zip(samples) {
        for (sum, &weight) in sums.iter_mut().zip(&weights[first..first + N]) {
            *sum = sum.plus_real(sample[kernel], weight);
        }
    }
    sums
}

impl Block {
    const EMPTY: Self = Self { entries: [Phasors::ZERO; 36], filled: 0 };

    #[inline(always)]
    fn add(&mut self, is_swapped: bool, [test, source]: [usize; 2], scale: f32, moment: Phasors) {
        let place = if is_swapped { 6 * source + test } else { 6 * test + source };
        self.entries[place] = self.entries[place].plus_real(moment, scale);
        self.filled |= 1 << place;
    }

    /// The `ohms` of a surface over its area: formulation.md (D7).
    #[inline(always)]
    fn add_surface(&mut self, class: &Class, inverse_area: f64, ohms: Phasors) {
        for part in ZEROTH..VERTICAL + usize::from(class.has_wall) {
            let mean =
                if (FIRST..VERTICAL).contains(&part) { FIRST_MOMENT_WEIGHT / 12.0 } else { 1.0 };
            self.add(false, [part; 2], (mean * inverse_area) as f32, ohms);
        }
    }

    /// Adds the fields of `currents`, drive by drive, and is then empty.
    #[inline(always)]
    fn apply(&mut self, scale: f32, currents: &[Parts], fields: &mut [Parts]) {
        while self.filled != 0 {
            let place = self.filled.trailing_zeros() as usize;
            self.filled &= self.filled - 1;
            let entry = std::mem::take(&mut self.entries[place]).times(scale);
            for (field, current) in fields.iter_mut().zip(currents) {
                field[place / 6] = field[place / 6].plus(entry, current[place % 6]);
            }
        }
    }
}

impl Weighed<'_> {
    /// With this cosine and sine of the `turn` from its observer's axes to its source's. Unless it `is_whole`, only what depends on those.
    #[inline(always)]
    fn add(self, block: &mut Block, kernels: &Kernels, turn: Vector, is_whole: bool) {
        let (Self(pair, class, weights), is_swapped) = (self, self.0.is_swapped());
        let weights = &weights[class.span.start as usize..][..class.span.count as usize];
        let samples =
            |kind| &kernels.of(kind, class.pair as usize)[class.span.first_node as usize..];
        let (mirrors, is_above) =
            (pair.mirror_signs().map(|own| own as f32), usize::from(class.is_test_above));
        if class.crossed > 0 {
            let signs = mirror_signs(pair.mirror_signs());
            // Each is a table and its kernel, the cell whose flow reacts, and the part of the other cell.
            let terms = [
                (Kind::ZCharge, 1 - is_above, 0, CHARGE),
                (Kind::ZCharge, is_above, 1, CHARGE),
                (Kind::Vertical, 0, usize::from(class.crossed == 1), VERTICAL),
            ];
            for &(kind, kernel, on, part) in
                &terms[..usize::from(is_whole) * (2 + usize::from(class.has_wall))]
            {
                let sums = moments::<4>((weights, 4 * on), (samples(kind), kernel));
                for flow in 0..4 {
                    block.add(
                        is_swapped != (on == 1),
                        [ZEROTH + flow, part],
                        signs[flow] as f32,
                        sums[flow],
                    );
                }
            }
            return;
        }
        let horizontal = samples(Kind::Horizontal);
        let ([vector, test_x, test_y, source_x, source_y], [both_x, both_y], [scalar]) = (
            moments((weights, 0), (horizontal, 0)),
            moments((weights, 5), (horizontal, 0)),
            moments((weights, 0), (horizontal, 1)),
        );
        block.add(false, [CHARGE; 2], f32::from(is_whole), scalar);
        let (cos, sin) = (turn.x as f32, if is_swapped { -turn.y } else { turn.y } as f32);
        let (tests, sources) = ([test_x, test_y], [source_x, source_y]);
        macro_rules! induce {
            ($own:literal, $other:literal, $cosine:expr, $both:expr) => {
                let [own, other] = [$cosine * mirrors[$own], $cosine * mirrors[$other]];
                block.add(is_swapped, [ZEROTH + $own, ZEROTH + $other], $cosine, vector);
                block.add(is_swapped, [ZEROTH + $own, FIRST + $other], other, sources[$other]);
                block.add(is_swapped, [FIRST + $own, ZEROTH + $other], own, tests[$own]);
                block.add(is_swapped, [FIRST + $own, FIRST + $other], own * mirrors[$other], $both);
            };
        }
        induce!(0, 0, cos, both_x);
        induce!(1, 1, cos, both_y);
        if sin != 0.0 {
            let [of_x, of_y] = moments((weights, 7), (horizontal, 0));
            induce!(0, 1, -sin, of_x);
            induce!(1, 0, sin, of_y);
        }
        if is_whole && class.has_wall == 1 {
            let terms = [
                (Kind::Vertical, 0, [VERTICAL; 2]),
                (Kind::ZCharge, is_above, [VERTICAL, CHARGE]),
                (Kind::ZCharge, 1 - is_above, [CHARGE, VERTICAL]),
            ];
            for (kind, kernel, parts) in terms {
                block.add(
                    is_swapped,
                    parts,
                    1.0,
                    moments::<1>((weights, 0), (samples(kind), kernel))[0],
                );
            }
        }
    }
}

/// Calls `add` for each cell with its fields, which are by drive.
fn by_cell(
    fields: &mut [Parts],
    drives: usize,
    add: impl Fn(usize, &mut Block, &mut [Parts]) + Sync,
) {
    fields
        .par_chunks_mut(drives)
        .enumerate()
        .with_min_len(CELLS_PER_TASK)
        .for_each_init(|| Block::EMPTY, |block, (cell, fields)| add(cell, block, fields));
}

/// What the near pairs of the solved model need. Currents and fields are by cell and drive.
#[derive(Clone, Copy)]
pub struct Near<'a> {
    pub base: &'a Discretisation,
    pub kernels: &'a Kernels,
    /// Empty if the metal is not to count.
    pub surfaces: &'a [Phasors],
    pub currents: &'a [Parts],
}

impl<'a> Near<'a> {
    #[inline(always)]
    fn solved(self, pair: Neighbour) -> Weighed<'a> {
        Weighed(pair, &self.base.near.classes[pair.class()], &self.base.near.weights)
    }

    /// On the cells that are `wanted`.
    pub fn add_fields(self, wanted: &[bool], fields: &mut [Parts]) {
        let (cells, drives) = (&self.base.cells, fields.len() / wanted.len());
        by_cell(fields, drives, |cell, block, fields| {
            vectorised!(for &pair in self.base.near.of(cell).iter().filter(|_| wanted[cell]) {
                let (source, own @ Weighed(_, class, _)) = (pair.cell as usize, self.solved(pair));
                own.add(block, self.kernels, turn(&cells[cell], &cells[source]), true);
                if class.surface > 0 && !self.surfaces.is_empty() {
                    block.add_surface(
                        class,
                        class.inverse_area,
                        self.surfaces[class.surface as usize],
                    );
                }
                block.apply(
                    seen(self.base, [cell, source]) as f32,
                    &self.currents[source * drives..],
                    fields,
                );
            })
        });
    }

    /// Each pair's change, on its first cell. `surfaces` are those after the step.
    pub fn add_change(
        self,
        Difference { near, moved, .. }: &Difference,
        surfaces: &[Phasors],
        fields: &mut [Parts],
    ) {
        let drives = fields.len() / self.base.cells.len();
        by_cell(fields, drives, |cell, block, fields| {
            vectorised!(for pair in near.of(cell) {
                let (source, (span, weights)) = (pair.neighbour.cell as usize, near.change(pair));
                let solved @ Weighed(_, class, _) = self.solved(pair.neighbour);
                let (before, after) = (
                    turn(&self.base.cells[cell], &self.base.cells[source]),
                    turn(&moved.cells[cell], &moved.cells[source]),
                );
                Weighed(pair.neighbour, &Class { span, ..*class }, weights).add(
                    block,
                    self.kernels,
                    after,
                    true,
                );
                if after.distance_squared(before) > LEAST_TURN * LEAST_TURN {
                    solved.add(block, self.kernels, after - before, false);
                }
                if let Some((surface, gain)) = pair.metal {
                    let (ohms, earlier) =
                        (surfaces[surface as usize], self.surfaces[class.surface as usize]);
                    block.add_surface(class, gain.into(), ohms);
                    block.add_surface(class, class.inverse_area, ohms.plus_real(earlier, -1.0));
                }
                block.apply(
                    share(self.base, [cell, source]) as f32,
                    &self.currents[source * drives..],
                    fields,
                );
            })
        });
    }
}
