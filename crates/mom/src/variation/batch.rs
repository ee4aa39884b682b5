//! What a step does to the reactions of the solved currents, for a batch of frequencies: formulation.md (N1).

use super::difference::Difference;
use super::far::{Far, Pulled};
use super::halving::Halving;
use super::kernels::{Kernels, surfaces};
use super::near::Near;
use super::phasors::{FIRST, Parts, Phasors, ZEROTH, add, add_reactions, for_each, packed};
use super::state::{Side, Solved, State};
use super::{Gradient, Slope};
use crate::diagnostic::Diagnostic;
use crate::discretisation::Discretisation;
use crate::integrals::{Current, Field, KernelTable, Potential, Sources, reactions};
use crate::parallel::filled;
use num_complex::Complex64;
use planarem_linalg::Matrix;
use rayon::prelude::*;
use std::iter::zip;

/// What the parameters share. Currents and fields are by cell and drive.
pub struct Batch<'a> {
    base: &'a Discretisation,
    states: Vec<State<'a>>,
    /// Of each frequency in double precision, and of all together.
    own_currents: Vec<Vec<Current>>,
    currents: Vec<Parts>,
    kernels: Kernels,
    surfaces: Vec<Phasors>,
    halving: Halving<'a>,
    far: Far<'a>,
    fields: Vec<Pulled>,
    /// From the images in each wall that moves, with its axis and its side.
    from_walls: Vec<([usize; 2], Vec<Pulled>)>,
}

/// What some sections and a box's modes give for `currents`, on the mesh. `None` if there are none.
fn block_fields(
    side: &Side,
    sections: &[usize],
    state: &State,
    currents: &[Current],
) -> Option<Vec<Field>> {
    let (own, drives) = (side.discretisation, state.drives());
    if sections.is_empty() && own.modal.is_none() {
        return None;
    }
    let cells = Vec::from_iter(0..own.model.cells() as u32);
    let (currents, mut fields) = (&currents[..cells.len() * drives], filled(cells.len() * drives));
    for &number in sections {
        own.model.sections[number].add_fields(
            &side.impedances.sections,
            currents,
            drives,
            &mut fields,
        );
    }
    for (modal, potential) in
        own.modal.iter().flat_map(|own| Potential::BOTH.map(|potential| (own, potential)))
    {
        let amplitudes = modal.amplitudes(potential, Sources { cells: &cells, currents });
        let kernels = modal.kernels(potential, &side.tables, state.solved.frequency, 1.0);
        modal.add_fields(&kernels, &amplitudes, &mut fields);
    }
    Some(fields)
}

/// Of each cell, whether it is no image.
fn observers(base: &Discretisation) -> Vec<bool> {
    (0..base.cells.len())
        .map(|own| base.model.enclosure.is_none() || own < base.model.cells())
        .collect()
}

/// Of the far pairs on the cells that are `pulled`, and of all pairs on those that are `whole`.
fn fields<const MEAN: bool>(
    far: &Far,
    near: Near,
    halving: &Halving,
    [pulled, whole]: [&dyn Fn(usize) -> bool; 2],
) -> Vec<Pulled> {
    let (pulled, whole) =
        (halving.needed(|cell| pulled(cell) || whole(cell)), halving.needed(whole));
    let mut of_near = filled(near.currents.len());
    let (mut all, ()) = rayon::join(
        || far.fields::<MEAN>(near.kernels, &pulled),
        || near.add_fields(&whole, &mut of_near),
    );
    for_each(
        &mut all,
        #[inline(always)]
        |index, sum| add(&mut sum[0], 1.0, &of_near[index]),
    );
    halving.complete(&mut all);
    all
}

impl<'a> Batch<'a> {
    pub fn new(
        Gradient { base, differences, clusters, walls }: &'a Gradient,
        solved: &[&'a Solved],
    ) -> Self {
        let (base, differences) = (&**base, || differences.iter().flatten());
        let nodes = base.grid.nodes().len();
        let states: Vec<_> = solved.par_iter().map(|own| State::new(base, own)).collect();
        let of_state = |own: &State| {
            (own.currents(), KernelTable::sampled(nodes, own.solved.frequency, &own.solved.tables))
        };
        let (own_currents, samples): (Vec<_>, Vec<_>) = states.par_iter().map(of_state).unzip();
        let (currents, kernels) =
            rayon::join(|| packed(&own_currents), || Kernels::new(base, &samples));
        let surfaces = surfaces(states.iter().map(|own| &*own.impedances));
        let halving =
            Halving::new(base, &Vec::from_iter(states.iter().map(|own| &own.coefficients)));
        let far = Far::new(base, clusters, &currents);
        let observers = observers(base);
        let mut fields = fields::<false>(
            &far,
            Near { base, kernels: &kernels, surfaces: &surfaces, currents: &currents },
            &halving,
            [
                &|cell| observers[cell] && differences().any(|own| own.motions[cell] != [0.0; 3]),
                &|cell| differences().any(|own| own.is_reshaped[cell]),
            ],
        );
        let sections = Vec::from_iter(0..base.model.sections.len());
        let of_blocks = states
            .par_iter()
            .zip(&own_currents)
            .map(|(own, currents)| block_fields(&own.before(), &sections, own, currents));
        if let Some(all) = of_blocks.collect::<Option<Vec<_>>>() {
            let all: Vec<Parts> = packed(&all);
            for_each(
                &mut fields[..all.len()],
                #[inline(always)]
                |index, sum| add(&mut sum[0], 1.0, &all[index]),
            );
        }

        let from_images = |(wall, images): &(_, _)| {
            (*wall, Far::new(base, images, &currents).fields::<false>(&kernels, &observers))
        };
        let from_walls = walls.iter().map(from_images).collect();
        Self {
            base,
            states,
            own_currents,
            currents,
            kernels,
            surfaces,
            halving,
            far,
            fields,
            from_walls,
        }
    }

    /// At each frequency.
    pub fn slopes(&self, difference: &'a Difference) -> Result<Vec<Slope>, Diagnostic> {
        let sides: Vec<_> = self.states.par_iter().map(|own| own.after(difference)).collect();
        let sides: Vec<_> = sides.into_iter().collect::<Result<_, _>>()?;
        let (mut halves, of_fields) = rayon::join(
            || {
                let of_lane = |(lane, side)| self.of_one(difference, lane, side);
                sides.par_iter().enumerate().map(of_lane).collect::<Vec<_>>()
            },
            || self.change_of_fields(difference, &sides),
        );
        add_reactions(&mut halves, &self.currents, &of_fields);
        let all = self.states.par_iter().zip(&sides).zip(halves);
        Ok(all
            .map(|((state, side), half)| {
                state.slope(side, &half + half.transpose(), difference.step)
            })
            .collect())
    }

    /// What is found for one frequency at a time: the change in its currents, in its sections and in a box's modes.
    fn of_one(&self, difference: &Difference, lane: usize, side: &Side) -> Matrix {
        let (state, currents) = (&self.states[lane], &self.own_currents[lane]);
        let (drives, before) = (state.drives(), state.before());
        let mut changes: Vec<Current> = filled(currents.len());
        for (function, half) in &difference.halves {
            for (change, &amperes) in zip(
                &mut changes[half.cell as usize * drives..],
                state.coefficients.row(*function).iter(),
            ) {
                change.add_scaled(Complex64::ONE, &half.current(amperes));
            }
        }
        for (sign, own) in [(-1.0, &before), (1.0, side)] {
            state.add_waves(&mut changes, sign, own, |feed| !difference.keeps_modes[feed]);
        }
        let mut half = Matrix::zeros(drives, drives);
        let cells = zip(changes.chunks(drives), self.fields.chunks(drives));
        for ((changes, fields), _) in zip(cells, &difference.is_reshaped).filter(|own| *own.1) {
            for (source, own) in fields.iter().enumerate() {
                let field = bytemuck::cast(own[0].each_ref().map(|own| own.lane(lane)));
                zip(half.col_as_slice_mut(source), changes)
                    .for_each(|(sum, own)| *sum += own.react(&field));
            }
        }
        for ((sign, own), sections) in zip([(-0.5, &before), (0.5, side)], &difference.sections) {
            if let Some(fields) = block_fields(own, sections, state, currents) {
                half += reactions((&currents[..fields.len()], drives), (&fields, drives)) * sign;
            }
        }
        half
    }

    /// Half of what the step does to the field of the pairs of cells.
    fn change_of_fields(&self, difference: &Difference, sides: &[Side]) -> Vec<Parts> {
        let (base, drives) = (self.base, self.states[0].drives());
        let near = Near {
            base,
            kernels: &self.kernels,
            surfaces: &self.surfaces,
            currents: &self.currents,
        };
        let mut sums = filled(self.currents.len());
        near.add_change(difference, &surfaces(sides.iter().map(|own| &*own.impedances)), &mut sums);
        let walls = Vec::from_iter(
            self.from_walls
                .iter()
                .map(|(wall, fields)| (wall[0], difference.of_wall(base, *wall), fields)),
        );
        for_each(
            &mut sums,
            #[inline(always)]
            |index, sum| {
                for (motion, pull) in
                    zip(difference.motions[index / drives], &self.fields[index][1..])
                {
                    if motion != 0.0 {
                        add(sum, motion as f32, pull);
                    }
                }
                // A wall's images move twice as far as it does.
                for (axis, motion, fields) in &walls {
                    add(sum, -motion as f32, &fields[index][1 + axis]);
                }
            },
        );
        if !difference.keeps_kernels {
            self.add_change_of_kernels(sides, &mut sums);
        }
        sums
    }

    fn add_change_of_kernels(&self, sides: &[Side], sums: &mut [Parts]) {
        let (base, drives, observers) = (self.base, self.states[0].drives(), observers(self.base));
        let of_side = |(State { solved, .. }, side): (&State, &Side)| {
            let tables = zip(&*side.tables, &solved.tables)
                .map(|(after, before)| after.combined(before, |a, b| a - b));
            KernelTable::sampled(base.grid.nodes().len(), solved.frequency, &Vec::from_iter(tables))
        };
        let kernels = &Kernels::new(
            base,
            &self.states.par_iter().zip(sides).map(of_side).collect::<Vec<_>>(),
        );

        let own = fields::<true>(
            &self.far,
            Near { base, kernels, surfaces: &[], currents: &self.currents },
            &self.halving,
            [&|cell| observers[cell]; 2],
        );
        for_each(
            sums,
            #[inline(always)]
            |index, sum| {
                let own = &own[index];
                add(sum, 0.5, &own[0]);
                // The far sources' first moments react as the observers' do, in the other half.
                for (axis, [_, arm]) in base.cells[index / drives].axes().into_iter().enumerate() {
                    for (slope, arm) in zip(&own[1..], arm.to_array()) {
                        sum[FIRST + axis] =
                            sum[FIRST + axis].plus_real(slope[ZEROTH + axis], arm as f32);
                    }
                }
            },
        );
    }
}
