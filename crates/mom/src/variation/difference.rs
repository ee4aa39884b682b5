//! What differs between the two models of one parameter's step, for any frequency.

use super::morph::Moved;
use super::passes::{cells_of_feed, weight};
use crate::discretisation::Discretisation;
use crate::integrals::{Element, HalfRooftop, Neighbour};
use crate::model::Model;
use crate::sections::{Fixed, Section};
use planarem_geometry::{Vector, in_frame};
use std::iter::zip;
use std::sync::Arc;

/// Of the largest motion: less is rounding.
const ROUNDING: f64 = 1e-6;

/// The model at one end of a step.
pub struct End {
    pub discretisation: Arc<Discretisation>,
    /// Of each pair that changes.
    pub neighbours: Vec<Neighbour>,
    /// Those that change.
    pub sections: Vec<usize>,
    /// Of each feed or wall, whether it has the solved model's modes.
    pub keeps_modes: Vec<bool>,
    pub keeps_kernels: bool,
}

pub struct Difference {
    pub ends: [End; 2],
    /// From the first end to the second, in the parameter's unit.
    pub step: f64,
    /// The near pairs that change, by their first cell.
    pub pairs: Vec<[u32; 2]>,
    /// Of each cell: its shift along x and y, and its turn.
    pub motions: Vec<[f64; 3]>,
    /// Of each cell, whether the same coefficients give it another current.
    pub is_reshaped: Vec<bool>,
}

fn is_close(a: &HalfRooftop, b: &HalfRooftop) -> bool {
    let parts = |own: &HalfRooftop| {
        [own.zeroth[0], own.zeroth[1], own.first[0], own.first[1], own.vertical]
    };
    let size = parts(a).into_iter().map(f64::abs).fold(0.0, f64::max);
    a.cell == b.cell
        && (a.divergence - b.divergence).abs() <= 1e-10 * a.divergence.abs()
        && zip(parts(a), parts(b)).all(|(a, b)| (a - b).abs() <= 1e-10 * size)
}

/// Those of each model that the other does not have.
fn changed_sections(base: &Model, models @ [low, high]: [&Model; 2]) -> [Vec<usize>; 2] {
    let is_comparable = low.sections.len() == high.sections.len()
        && low.reactances.len() == high.reactances.len()
        && low.media == high.media;
    // Each model numbers its new shapes on its own.
    let known = Fixed::ALL.len() + low.reactances.len() + base.section_shapes.len();
    let is_kept = |(a, b): (&Section, &Section)| {
        let reactance = a.shape.wrapping_sub(Fixed::ALL.len());
        a.shape == b.shape
            && a.shape < known
            && low.reactances.get(reactance) == high.reactances.get(reactance)
            && a.shares.len() == b.shares.len()
            && zip(&a.shares, &b.shares).all(|(a, b)| {
                a.panel == b.panel && zip(&a.weights, &b.weights).all(|(a, b)| is_close(a, b))
            })
    };
    models.map(|own| {
        (0..own.sections.len())
            .filter(|&own| !is_comparable || !is_kept((&low.sections[own], &high.sections[own])))
            .collect()
    })
}

impl Difference {
    /// An end that is `None` is the `base` itself.
    pub fn new(base: &Arc<Discretisation>, ends: [Option<Moved>; 2], step: f64) -> Self {
        let models @ [low, high] =
            ends.each_ref().map(|own| own.as_ref().map_or(&*base.model, |own| &own.model));
        let elements @ [before, after] = &models.map(Model::all_elements);
        let shift = |cell: usize| after[cell].cell.center - before[cell].cell.center;
        let size = |(a, b): (&Element, &Element)| {
            (a.cell.size - b.cell.size).length().max(a.cell.center.distance(b.cell.center))
        };
        let rounding = (ROUNDING * zip(before, after).map(size).fold(0.0, f64::max))
            .max(1e-13 * low.bounds.longer_side());
        let is_deformed = |(a, b): (&Element, &Element)| {
            let surfaces = |own: &Element, model: &Model| {
                [own.surface, own.mutual_surface].map(|own| model.surfaces[own as usize])
            };
            zip(a.quad().corners(), b.quad().corners())
                .any(|(from, to)| (to - b.cell.center).distance(from - a.cell.center) > rounding)
                || (a.area - b.area).abs() > 1e-8 * a.area
                || surfaces(a, low) != surfaces(b, high)
        };
        let is_deformed = Vec::from_iter(zip(before, after).map(is_deformed));
        let near = (0..before.len())
            .flat_map(|test| base.near.of(test).iter().map(move |own| [test, own.cell as usize]));
        let changes = |&pair @ [a, b]: &[usize; 2]| {
            a <= b
                && (is_deformed[a] || is_deformed[b] || shift(a).distance(shift(b)) > rounding)
                && weight(base, pair) > 0.0
        };
        let pairs = Vec::from_iter(near.filter(changes).map(|pair| pair.map(|own| own as u32)));
        let motion = |cell: usize| {
            let (shift, turn) =
                (shift(cell), in_frame(before[cell].cell.axis, after[cell].cell.axis).y);
            let shift = if shift.length() > rounding { shift } else { Vector::ZERO };
            [shift.x, shift.y, turn * f64::from(turn.abs() > 1e-12)]
        };
        let (motions, mut is_reshaped) =
            ((0..before.len()).map(motion).collect(), vec![false; before.len()]);
        for [a, b] in (0..low.unknowns()).map(|own| models.map(|model| model.basis.function(own))) {
            if a.len() != b.len() || zip(a, b).any(|(a, b)| !is_close(a, b)) {
                a.iter().chain(b).for_each(|own| is_reshaped[own.cell as usize] = true);
            }
        }
        let (sections, own) = (changed_sections(&base.model, models), &*base.model);
        let mut inputs = zip(elements, sections);
        let ends = ends.map(|moved| {
            let (elements, sections) = inputs.next().expect("each end has them");
            let discretisation = moved
                .map_or_else(|| base.clone(), |own| base.moved(own.model, elements, &pairs).into());
            let model = &*discretisation.model;
            let kernels = |own: &Model| {
                (
                    own.z_profiles.clone(),
                    own.plate_couplings.clone(),
                    own.enclosure.as_ref().map(|own| own.walls),
                )
            };
            let keeps_kernels = model.media == own.media
                && model.stack == own.stack
                && kernels(model) == kernels(own);
            let keeps = |line: usize| {
                let section = base
                    .feeds
                    .get(line)
                    .map_or_else(|| &base.walls[line].periodic, |own| &own.periodic);
                let mut surfaces = section
                    .section
                    .columns
                    .iter()
                    .flat_map(|own| [own.surface as usize, own.mutual_surface as usize]);
                keeps_kernels
                    && base.has_line_of(model, line)
                    && surfaces.all(|number| model.surfaces.get(number) == own.surfaces.get(number))
            };
            let keeps_modes = Vec::from_iter((0..base.feeds.len() + base.walls.len()).map(keeps));
            for (number, feed) in base.feeds.iter().enumerate() {
                let is_moved = zip(feed.exits(), discretisation.feeds[number].exits())
                    .any(|(a, b)| !is_close(a, b));
                feed.exits().iter().for_each(|own| {
                    is_reshaped[own.cell as usize] |= is_moved || !keeps_modes[number]
                });
                cells_of_feed(base, number)
                    .for_each(|own| is_reshaped[own] |= !keeps_modes[number]);
            }
            let neighbours = pairs
                .iter()
                .map(|&[a, b]| discretisation.near.find(a as usize, b as usize))
                .collect();
            End { discretisation, neighbours, sections, keeps_modes, keeps_kernels }
        });
        Self { ends, step, pairs, motions, is_reshaped }
    }
}
