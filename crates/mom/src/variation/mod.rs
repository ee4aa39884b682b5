//! The slope of S against parameters, by the adjoint method: formulation.md, "Gradients".
//!
//! The block system is symmetric, so the solved currents are their own adjoints. S then changes as their reactions do
//! with their coefficients held. Each parameter moves the mesh by a small step. The near pairs that it changes are
//! integrated again, and one pass over the far pairs serves all parameters.

mod difference;
mod halving;
mod morph;
mod motion;
mod passes;
mod state;
mod truss;

pub use difference::Difference;
pub(crate) use morph::other_mesh;
pub use morph::{Morph, Moved, other_drawing};
pub use state::Solved;

use crate::diagnostic::Diagnostic;
use crate::discretisation::Discretisation;
use crate::integrals::{
    Current, Field, KernelTable, MetalImpedances, Moments, PairMoments, Potential, Reach, Sources,
    reactions,
};
use crate::ports::{LineParameters, PortWaves};
use crate::vectorised;
use halving::Halving;
use num_complex::Complex64;
use passes::{Pass, summed, weight};
use planarem_green::PairTable;
use planarem_linalg::{Matrix, product, transposed_product};
use planarem_media::REFERENCE_OHMS;
use rayon::prelude::*;
use state::{Side, State};
use std::borrow::Cow;
use std::iter::zip;
use std::sync::Arc;

/// De-embedding is differentiated with at most this share of a step, and with a change in S of at most the second figure.
const NUDGE: [f64; 2] = [1e-2, 1e-4];

pub struct Gradient {
    base: Arc<Discretisation>,
    /// `None` for a parameter that changes no field.
    differences: Vec<Option<Difference>>,

    /// From the images in each wall that moves, with its axis and its side.
    walls: Vec<([usize; 2], Vec<Pass>)>,
}

/// For a unit of one parameter.
#[derive(Clone, Debug)]
pub struct Slope {
    /// Of every port, at 50 Ω.
    pub s: Matrix,
    pub lines: Vec<LineParameters>,
}

/// What the parameters share at one frequency. All but the moments are by cell and drive.
struct Shared<'a> {
    halving: Halving<'a>,
    state: State<'a>,
    currents: Vec<Current>,
    near_moments: Vec<Moments>,
    fields: Vec<Field>,
    /// Three for each, as [`PairMoments::pulls`] gives them.
    pulls: Vec<Field>,
    from_walls: Vec<Vec<Field>>,
}

fn add(sums: &mut [Field], scale: f64, fields: &[Field]) {
    zip(sums, fields).for_each(|(sum, own)| sum.add_scaled(scale.into(), own));
}

/// Adds what some sections and a box's modes give for `currents` on the mesh.
fn add_blocks(
    (own, sections): (&Discretisation, impl Iterator<Item = usize>),
    (frequency, tables, impedances): (f64, &[PairTable], &MetalImpedances),
    currents: &[Current],
    fields: &mut [Field],
) {
    let (cells, drives) =
        (Vec::from_iter(0..own.model.cells() as u32), currents.len() / own.cells.len());
    sections.for_each(|number| {
        own.model.sections[number].add_fields(&impedances.sections, currents, drives, fields)
    });
    for (modal, potential) in
        own.modal.iter().flat_map(|own| Potential::BOTH.map(|potential| (own, potential)))
    {
        let amplitudes = modal.amplitudes(
            potential,
            Sources { cells: &cells, currents: &currents[..cells.len() * drives] },
        );
        modal.add_fields(&modal.kernels(potential, tables, frequency, 1.0), &amplitudes, fields);
    }
}

impl Difference {
    /// How far a wall moves.
    fn of_wall(&self, [axis, side]: [usize; 2]) -> f64 {
        let [before, after] = self.ends.each_ref().map(|own| {
            own.discretisation
                .model
                .enclosure
                .as_ref()
                .map_or(0.0, |own| own.walls.interval(axis)[side])
        });
        after - before
    }
}

impl Gradient {
    pub fn new(base: Arc<Discretisation>, differences: Vec<Option<Difference>>) -> Self {
        let all = || differences.iter().flatten();

        let from_images = |wall @ [axis, side]: [usize; 2]| {
            let (mesh, sides) = (base.model.cells(), &base.model.enclosure.as_ref()?.images.sides);
            let images = (0..sides.len())
                .filter(|&own| sides[own][axis] == Some(side))
                .map(|own| mesh + own);
            Some((wall, vec![Pass::new(&base, images, (0..mesh).collect(), None)?]))
        };
        let walls = [[0, 0], [0, 1], [1, 0], [1, 1]]
            .into_iter()
            .filter(|&wall| all().any(|own| own.of_wall(wall) != 0.0));
        let walls = walls.filter_map(from_images).collect();
        Self { base, differences, walls }
    }

    /// For each parameter.
    pub fn slopes(&self, solved: &Solved) -> Result<Vec<Slope>, Diagnostic> {
        let (base, state) = (&*self.base, State::new(&self.base, solved));
        let (currents, near_moments, drives) =
            (state.currents(), base.near.evaluate(&state.table, Reach::All), state.drives());
        let pairs = PairMoments {
            cells: &base.cells,
            near: &base.near,
            near_moments: &near_moments,
            table: &state.table,
        };
        let halving = Halving::new(base, &state.coefficients);
        let to_any = |wants: fn(&Difference, usize) -> bool| {
            let needed = halving
                .needed(|cell| self.differences.iter().flatten().any(|own| wants(own, cell)));
            Pass::all(base, |cell| needed[cell])
        };
        let mut fields = halving.complete(
            summed(
                (base, &to_any(|own, cell| own.is_reshaped[cell])),
                &currents,
                drives,
                |sources, on, count| pairs.single_fields(sources, on, count),
            ),
            1,
        );
        add_blocks(
            (base, 0..base.model.sections.len()),
            (solved.frequency, &solved.tables, &state.table.impedances),
            &currents,
            &mut fields,
        );
        let pulls = |passes: &[Pass]| {
            summed((base, passes), &currents, 3 * drives, |sources, on, count| {
                pairs.pulls(sources, on, count)
            })
        };
        let (pulls, from_walls) = (
            halving.complete(pulls(&to_any(|own, cell| own.motions[cell] != [0.0; 3])), 3),
            self.walls.iter().map(|own| pulls(&own.1)).collect(),
        );
        let shared = &Shared { halving, state, currents, near_moments, fields, pulls, from_walls };
        let ports = base.model.line_ports() + base.model.sources.count();
        let none =
            Slope { s: Matrix::zeros(ports, ports), lines: vec![LineParameters::default(); ports] };
        self.differences
            .par_iter()
            .map(|own| own.as_ref().map_or(Ok(none.clone()), |own| self.slope(shared, own)))
            .collect()
    }

    fn slope(
        &self,
        shared @ Shared { state, currents, fields, .. }: &Shared,
        difference: &Difference,
    ) -> Result<Slope, Diagnostic> {
        let (drives, [low, high]) = (state.drives(), &difference.ends);
        let sides = &[state.side(low)?, state.side(high)?];
        // Formulation.md (N1). Each pair is in this half in one of its two orders.
        let half = reactions(
            (currents, drives),
            (&self.change_of_fields(shared, difference, sides), drives),
        ) + reactions((&state.change_of_currents(sides), drives), (fields, drives));
        let ended = &half + half.transpose() + state.beyond_the_cells(&sides[1])
            - state.beyond_the_cells(&sides[0]);
        let nudge = NUDGE[0].min(NUDGE[1] * REFERENCE_OHMS / ended.norm_max());
        let change = transposed_product(&state.unended, &product(&ended, &state.unended)) * nudge;
        let [less, more] = [-1.0, 1.0]
            .map(|sign| state.deembedded(None, &(&state.reactions + &change * sign)).scattering());
        let [before, after] =
            sides.each_ref().map(|own| state.deembedded(Some(own), &state.reactions));
        let line = |(a, b): (&LineParameters, &LineParameters)| LineParameters {
            impedance: (b.impedance - a.impedance) / difference.step,
            effective_permittivity: (b.effective_permittivity - a.effective_permittivity)
                / difference.step,
        };
        let s = (more - less) / (2.0 * nudge) + PortWaves::scattering(&after) - before.scattering();
        Ok(Slope {
            s: s / difference.step,
            lines: zip(&before.lines, &after.lines).map(line).collect(),
        })
    }

    /// Half of what the step does to the field of the solved currents.
    fn change_of_fields(
        &self,
        shared @ Shared { state, currents, pulls, .. }: &Shared,
        difference: &Difference,
        sides: &[Side; 2],
    ) -> Vec<Field> {
        let (base, drives, frequency) = (&*self.base, state.drives(), state.solved.frequency);
        let mut sums = vec![Field::default(); currents.len()];
        for (side, sign) in zip(sides, [-1.0, 1.0]) {
            add(&mut sums, sign, &near_fields(shared, &difference.pairs, side));
            let (mut own, end) = (vec![Field::default(); currents.len()], side.end);
            add_blocks(
                (&end.discretisation, end.sections.iter().copied()),
                (frequency, &side.tables, &side.impedances),
                currents,
                &mut own,
            );
            add(&mut sums, sign / 2.0, &own);
        }
        for (index, (sum, pulls)) in sums.iter_mut().zip(pulls.chunks(3)).enumerate() {
            zip(difference.motions[index / drives], pulls)
                .for_each(|(motion, pull)| sum.add_scaled(motion.into(), pull));
        }
        // A wall's images move twice as far as it does.
        for ((wall, _), pulls) in zip(&self.walls, &shared.from_walls) {
            zip(&mut sums, pulls.chunks(3)).for_each(|(sum, own)| {
                sum.add_scaled((-difference.of_wall(*wall)).into(), &own[wall[0]])
            });
        }
        if sides.iter().any(|own| !own.end.keeps_kernels) {
            let tables = Vec::from_iter(
                zip(&*sides[1].tables, &*sides[0].tables)
                    .map(|(after, before)| after.combined(before, |a, b| a - b)),
            );
            let surfaces = vec![Complex64::ZERO; base.model.surfaces.len()];
            let table = &KernelTable::new(
                base.grid.clone(),
                frequency,
                &tables,
                MetalImpedances { surfaces, sections: Vec::new(), holds: Vec::new() }.into(),
            );
            let pairs = PairMoments {
                cells: &base.cells,
                near: &base.near,
                near_moments: &base.near.evaluate(table, Reach::All),
                table,
            };
            let needed = shared.halving.needed(|_| true);
            let own = summed(
                (base, &Pass::all(base, |cell| needed[cell])),
                currents,
                drives,
                |sources, on, count| pairs.single_fields(sources, on, count),
            );
            add(&mut sums, 0.5, &shared.halving.complete(own, 1));
        }
        sums
    }
}

/// On the first cell of each of some `pairs`, as one side has them. The kernels are the solved ones.
fn near_fields(
    Shared { state, currents, near_moments, .. }: &Shared,
    pairs: &[[u32; 2]],
    side: &Side,
) -> Vec<Field> {
    let (own, drives) = (&*side.end.discretisation, state.drives());
    let moments = match std::ptr::eq(own, state.base) {
        true => Cow::from(near_moments),
        false => own.near.evaluate_with(&state.table, &side.impedances.surfaces, Reach::All).into(),
    };
    let mut fields = vec![Field::default(); currents.len()];
    vectorised!(for (pair, neighbour) in zip(pairs, &side.end.neighbours) {
        let pair @ [test, source] = [pair[0] as usize, pair[1] as usize];
        let moments = neighbour
            .oriented(moments[neighbour.class()])
            .between(&own.cells[test], &own.cells[source]);
        let share = if test < source && source < own.model.cells() {
            1.0
        } else {
            weight(state.base, pair)
        };
        for (field, current) in
            zip(&mut fields[test * drives..][..drives], &currents[source * drives..])
        {
            match share == 1.0 {
                true => moments.add_field(current, field),
                false => moments.add_field(&current.scaled(share.into()), field),
            }
        }
    });
    fields
}
