//! The block of Z that a box's modes hold: formulation.md (B3).

use super::modal_kernels::{ModalKernels, Part, Slot, Slots};
use super::{Enclosure, wavevector};
use crate::basis::Basis;
use crate::gauss;
use crate::integrals::{Element, Field, HalfRooftop, Potential, Sources};
use num_complex::Complex64;
use planarem_geometry::{Point, Vector};
use planarem_green::{GreenError, Merging, PairTable, RadialGrid, Split};
use planarem_linalg::{Matrix, RealMatrix, mixed_product};
use planarem_media::Stack;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// A cell has two points along each side, and one more for so many radians of the last mode.
const RADIANS_PER_POINT: f64 = 2.5;
const POINTS_IN_A_PANEL: usize = 8;
const STRIP: usize = 256;

pub struct ModalBlock {
    pub split: Arc<Split>,
    /// Each with its wavevector and its weight.
    modes: Vec<(Vector, f64)>,
    /// By potential.
    slots: [(Slots, Vec<Arc<Projection>>); 2],
    cells: usize,
}

/// How the currents on the cells give one slot's amplitudes.
struct Projection {
    /// Each picks one number from its cell's current. They rise with their cells.
    picks: Vec<HalfRooftop>,
    /// By mode and pick.
    means: RealMatrix,
}

/// The points of a rule for means over a cell, each with its weight.
fn points(element: &Element, cutoff: f64) -> Vec<(Point, f64)> {
    let quad = element.quad();
    let [a, b, c, d] =
        [0, 1, 2, 3].map(|own: usize| quad.corners()[own.min(quad.corners().len() - 1)]);
    let rule = |length: f64| {
        let count = 2 + (cutoff * length / RADIANS_PER_POINT) as usize;
        let panels = count.div_ceil(POINTS_IN_A_PANEL);
        let of_panel = move |own: usize| {
            gauss::over(
                count.min(POINTS_IN_A_PANEL),
                [own, own + 1].map(|end| end as f64 / panels as f64),
            )
        };
        Vec::from_iter((0..panels).flat_map(of_panel))
    };
    let [along, across] =
        [a.distance(b).max(d.distance(c)), a.distance(d).max(b.distance(c))].map(rule);
    let point = |(&(s, first), &(t, second)): (&(f64, f64), &(f64, f64))| {
        let area = (b - a).lerp(c - d, t).perp_dot((d - a).lerp(c - b, s));
        (a.lerp(b, s).lerp(d.lerp(c, s), t), first * second * area)
    };
    let mut all =
        Vec::from_iter(along.iter().flat_map(|s| across.iter().map(move |t| (s, t))).map(point));
    let area: f64 = all.iter().map(|own| own.1).sum();
    all.iter_mut().for_each(|own| own.1 /= area);
    all
}

impl Projection {
    fn new(
        Slot { z_profile, part, is_magnetic }: Slot,
        elements: &[Element],
        enclosure @ Enclosure { walls, modes, .. }: &Enclosure,
    ) -> Self {
        let direction = [Part::AlongX, Part::AlongY].iter().position(|&own| own == part);
        let mut picks = Vec::new();
        for (number, Element { cell, .. }) in
            elements.iter().enumerate().filter(|own| own.1.cell.z_profile == z_profile)
        {
            let none = HalfRooftop { cell: number as u32, ..HalfRooftop::default() };
            match direction.map(|own| [cell.axis[own], cell.axis.perp()[own]]) {
                Some(zeroth @ [a, b]) => {
                    picks.push(HalfRooftop { zeroth, ..none });
                    picks.extend(
                        [[a, 0.0], [0.0, b]]
                            .into_iter()
                            .filter(|own| *own != [0.0; 2])
                            .map(|first| HalfRooftop { first, ..none }),
                    );
                }
                None if part == Part::Charge => picks.push(HalfRooftop { divergence: 1.0, ..none }),
                None => picks
                    .extend((cell.is_wall == 1).then_some(HalfRooftop { vertical: 1.0, ..none })),
            }
        }
        let most = [0, 1].map(|axis| modes.iter().map(|own| own[axis]).max().unwrap_or(0));
        let mut means = RealMatrix::zeros(modes.len(), picks.len());
        means.par_col_iter_mut().zip(&picks).with_min_len(64).for_each(|(sums, pick)| {
            let (element, sums) = (
                &elements[pick.cell as usize],
                sums.try_as_col_major_mut().expect("stored by columns").as_slice_mut(),
            );
            for (point, weight) in points(element, enclosure.cutoff) {
                let weight = weight
                    * pick.first.iter().position(|&own| own != 0.0).map_or(1.0, |axis| {
                        element.cell.local(point)[axis] / element.cell.size[axis]
                    });
                let radians = wavevector(*walls, [1, 1]) * (point - walls.low);
                let [across, along] = [0, 1].map(|axis| {
                    let (step, is_even) =
                        (Complex64::cis(radians[axis]), (direction == Some(axis)) != is_magnetic);
                    let waves = std::iter::successors(Some(Complex64::ONE), |own| Some(own * step))
                        .take(most[axis] + 1);
                    Vec::from_iter(waves.map(|own| if is_even { own.re } else { own.im }))
                });
                sums.iter_mut()
                    .zip(modes)
                    .for_each(|(sum, &[m, n])| *sum += weight * across[m] * along[n]);
            }
        });
        Self { picks, means }
    }

    /// Those of the functions that have any, and their amplitudes by mode.
    fn of_functions(&self, basis: &Basis) -> (Vec<usize>, RealMatrix) {
        let shares = |function: usize| {
            let halves = basis.function(function).iter();
            let picked = halves.flat_map(|half| {
                self.on(half.cell).map(move |pick| (pick, self.picks[pick].dot(half)))
            });
            picked.filter(|own| own.1 != 0.0)
        };
        let functions =
            Vec::from_iter((0..basis.len()).filter(|&own| shares(own).next().is_some()));
        let mut means = RealMatrix::zeros(self.means.nrows(), functions.len());
        for (column, &function) in functions.iter().enumerate() {
            for (pick, share) in shares(function) {
                means
                    .col_as_slice_mut(column)
                    .iter_mut()
                    .zip(self.means.col_as_slice(pick))
                    .for_each(|(sum, own)| *sum += share * own);
            }
        }
        (functions, means)
    }

    /// The picks of a cell.
    fn on(&self, cell: u32) -> Range<usize> {
        let [first, end] =
            [cell, cell + 1].map(|cell| self.picks.partition_point(|own| own.cell < cell));
        first..end
    }

    /// By mode and function.
    fn amplitudes(&self, sources: Sources, cells: usize) -> Matrix {
        let count = sources.functions();
        let picked = |pick: usize, source: usize, function: usize| {
            self.picks[pick].react(bytemuck::cast_ref(&sources.currents[source * count + function]))
        };
        if sources.cells.iter().copied().eq(0..cells as u32) {
            let all = Matrix::from_fn(self.picks.len(), count, |pick, function| {
                picked(pick, self.picks[pick].cell as usize, function)
            });
            return mixed_product(self.means.as_ref(), all.as_ref());
        }
        let of_source =
            |(source, &cell): (usize, &u32)| self.on(cell).map(move |pick| (pick, source));
        let own = Vec::from_iter(sources.cells.iter().enumerate().flat_map(of_source));
        let means = RealMatrix::from_fn(self.means.nrows(), own.len(), |mode, index| {
            self.means[(mode, own[index].0)]
        });
        mixed_product(
            means.as_ref(),
            Matrix::from_fn(own.len(), count, |index, function| {
                picked(own[index].0, own[index].1, function)
            })
            .as_ref(),
        )
    }
}

impl ModalBlock {
    pub(crate) fn new(
        enclosure @ Enclosure { walls, reach, cutoff, .. }: &Enclosure,
        elements: &[Element],
        grid: &RadialGrid,
    ) -> Self {
        let weighed = |&half_waves: &[usize; 2]| {
            let signs: f64 =
                half_waves.iter().map(|&own| if own > 0 { 2.0 } else { 1.0 }).product();
            (wavevector(*walls, half_waves), signs / walls.size().element_product())
        };
        let mut known = Vec::<(Slot, Arc<Projection>)>::new();
        let slots = Potential::BOTH.map(|potential| {
            let slots = Slots::new(potential, elements.iter().map(|own| &own.cell));
            let of_slot = |&slot: &Slot| {
                let own = known.iter().find(|own| own.0 == slot).map_or_else(
                    || Projection::new(slot, elements, enclosure).into(),
                    |own| own.1.clone(),
                );
                known.push((slot, own.clone()));
                own
            };
            let projections = slots.all.iter().map(of_slot).collect();
            (slots, projections)
        });
        Self {
            split: Split::new(grid, *reach, *cutoff).into(),
            modes: enclosure.modes.iter().map(weighed).collect(),
            slots,
            cells: elements.len(),
        }
    }

    /// Turns the open `tables` of a sum of `stacks`, on the split's grid, into the box's.
    pub fn enclose(
        &self,
        stacks: &[(&Stack, f64)],
        frequency: f64,
        merging: &Merging,
        tables: &mut [PairTable],
    ) -> Result<(), GreenError> {
        self.split.shorten(tables);
        // What a lossless stack radiates is smooth. Left to the modes alone, none of it stays as a false loss.
        if matches!(stacks, [(stack, _)] if stack.is_lossless(frequency)) {
            tables.iter_mut().for_each(|own| *own = own.combined(own, |own, _| own.re.into()));
        }
        let remainder = self.split.remainder(stacks, frequency, merging, tables)?;
        let of_mode = |own: &(Vector, f64)| remainder.at(own.0.length_squared().into());
        let all: Vec<_> =
            self.modes.par_iter().with_min_len(1 + 512 / tables.len()).map(of_mode).collect();
        if !all.iter().flatten().flatten().all(|own| own.is_finite()) {
            return Err(GreenError::AtCutOff(frequency));
        }
        tables
            .iter_mut()
            .enumerate()
            .for_each(|(pair, table)| table.modal = all.iter().map(|own| own[pair]).collect());
        Ok(())
    }

    /// How many amplitudes a current has.
    pub fn rank(&self, potential: Potential) -> usize {
        self.modes.len() * self.slots[potential as usize].1.len()
    }

    /// Times `scale`.
    pub fn kernels(
        &self,
        potential: Potential,
        tables: &[PairTable],
        frequency: f64,
        scale: f64,
    ) -> ModalKernels {
        self.slots[potential as usize].0.kernels(&self.modes, frequency, |pair, mode| {
            tables[pair].modal[mode].map(|own| scale * own)
        })
    }

    /// By amplitude and function.
    pub fn amplitudes(&self, potential: Potential, sources: Sources) -> Matrix {
        let mut all = Matrix::zeros(self.rank(potential), sources.functions());
        all.par_row_chunks_mut(self.modes.len())
            .zip(&self.slots[potential as usize].1)
            .for_each(|(mut rows, own)| rows.copy_from(own.amplitudes(sources, self.cells)));
        all
    }

    /// Hands the reactions between the functions of a `basis` to `add`, in strips: each with its first column, and with the rows down to its last.
    pub fn upper_strips<E>(
        &self,
        kernels: &ModalKernels,
        basis: &Basis,
        mut add: impl FnMut(usize, Matrix) -> Result<(), E>,
    ) -> Result<(), E> {
        let modes = self.modes.len();
        let slots: Vec<_> = self.slots[kernels.potential as usize]
            .1
            .par_iter()
            .map(|own| own.of_functions(basis))
            .collect();
        for first in (0..basis.len()).step_by(STRIP) {
            let end = basis.len().min(first + STRIP);
            let within = |functions: &[usize]| {
                [first, end].map(|edge| functions.partition_point(|&own| own < edge))
            };
            let mut amplitudes = Matrix::zeros(self.rank(kernels.potential), end - first);
            for (slot, (functions, means)) in slots.iter().enumerate() {
                let [from, to] = within(functions);
                for (function, means) in functions.iter().zip(means.col_iter()).take(to).skip(from)
                {
                    amplitudes.col_as_slice_mut(function - first)[slot * modes..]
                        .iter_mut()
                        .zip(means.iter())
                        .for_each(|(own, &mean)| *own = mean.into());
                }
            }
            let (fields, mut strip) = (kernels.times(&amplitudes), Matrix::zeros(end, end - first));
            for (slot, (functions, means)) in slots.iter().enumerate() {
                let tested = mixed_product(
                    means.subcols(0, within(functions)[1]).transpose(),
                    fields.subrows(slot * modes, modes),
                );
                for column in 0..strip.ncols() {
                    functions
                        .iter()
                        .zip(tested.col_as_slice(column))
                        .for_each(|(&row, own)| strip[(row, column)] += own);
                }
            }
            add(first, strip)?;
        }
        Ok(())
    }

    /// Adds to `fields`, by cell and function, those of currents with some `amplitudes`.
    pub fn add_fields(&self, kernels: &ModalKernels, amplitudes: &Matrix, fields: &mut [Field]) {
        let amplitudes = kernels.times(amplitudes);
        let (projections, count) = (&self.slots[kernels.potential as usize].1, amplitudes.ncols());
        let tested: Vec<_> = amplitudes
            .par_row_chunks(self.modes.len())
            .zip(projections)
            .map(|(rows, own)| mixed_product(own.means.transpose(), rows))
            .collect();
        for (tested, own) in tested.iter().zip(projections) {
            for (pick, volts) in own.picks.iter().zip(tested.row_iter()) {
                for (field, &volts) in
                    fields[pick.cell as usize * count..].iter_mut().zip(volts.iter())
                {
                    field.add_scaled(Complex64::ONE, &bytemuck::cast(pick.current(volts)));
                }
            }
        }
    }
}
