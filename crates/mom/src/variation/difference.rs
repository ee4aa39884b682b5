//! What differs between the two models of one parameter's step, for any frequency.

use super::morph::Moved;
use super::near::LEAST_TURN;
use super::visibility::{cells_of_feed, share};
use crate::discretisation::Discretisation;
use crate::integrals::{Displacement, Element, HalfRooftop, MovedPairs};
use crate::model::Model;
use crate::sections::{Fixed, Section};
use planarem_geometry::{Vector, in_frame};
use std::iter::zip;

/// Of the largest motion: less is rounding.
const ROUNDING: f64 = 1e-6;
/// A near pair is left as it is where both its motion and its strain are within this share of the largest.
const FAINT: f64 = 1e-4;

pub struct Difference {
    pub(super) moved: Discretisation,
    /// In the parameter's unit.
    pub(super) step: f64,
    /// The near pairs that change.
    pub(super) near: MovedPairs,
    /// Those that change: of the solved model, and of the moved one.
    pub(super) sections: [Vec<usize>; 2],
    /// Of each feed or wall, whether it has the solved model's modes.
    pub(super) keeps_modes: Vec<bool>,
    pub(super) keeps_kernels: bool,
    /// Of each cell: its shift along x and y, and its turn.
    pub(super) motions: Vec<[f64; 3]>,
    /// Each function that changes, with what one of its halves gains.
    pub(super) halves: Vec<(usize, HalfRooftop)>,
    /// Of each cell, whether the same coefficients give it another current.
    pub(super) is_reshaped: Vec<bool>,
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

/// Each function that changes, with what it gains on each of its cells.
fn changed_halves(models: [&Model; 2]) -> Vec<(usize, HalfRooftop)> {
    let mut all = Vec::new();
    for function in 0..models[0].unknowns() {
        let [before, after] = models.map(|own| own.basis.function(function));
        if before.len() == after.len() && zip(before, after).all(|(a, b)| is_close(a, b)) {
            continue;
        }
        let mut halves =
            Vec::from_iter(before.iter().map(|own| own.times(-1.0)).chain(after.iter().copied()));
        halves.sort_by_key(|own| own.cell);
        let sum = |a: HalfRooftop, b: &HalfRooftop| HalfRooftop {
            divergence: a.divergence + b.divergence,
            zeroth: [0, 1].map(|axis| a.zeroth[axis] + b.zeroth[axis]),
            first: [0, 1].map(|axis| a.first[axis] + b.first[axis]),
            vertical: a.vertical + b.vertical,
            ..a
        };
        all.extend(
            halves
                .chunk_by(|a, b| a.cell == b.cell)
                .map(|own| (function, own[1..].iter().fold(own[0], sum))),
        );
    }
    all
}

/// Those of each model that the other does not have.
fn changed_sections(models @ [low, high]: [&Model; 2]) -> [Vec<usize>; 2] {
    let is_comparable = low.sections.len() == high.sections.len()
        && low.reactances.len() == high.reactances.len()
        && low.media == high.media;
    // Each model numbers its new shapes on its own.
    let known = Fixed::ALL.len() + low.reactances.len() + low.section_shapes.len();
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
    pub fn new(base: &Discretisation, Moved { model, strain }: Moved, step: f64) -> Self {
        let models @ [low, high] = [&*base.model, &model];
        let [before, after] = &models.map(Model::all_elements);
        let shift = |cell: usize| after[cell].cell.center - before[cell].cell.center;
        let size = |(a, b): (&Element, &Element)| {
            (a.cell.size - b.cell.size).length().max(a.cell.center.distance(b.cell.center))
        };
        let largest = zip(before, after).map(size).fold(0.0, f64::max);
        let rounding = (ROUNDING * largest).max(1e-13 * low.bounds.longer_side());
        let least = |own: &Element| {
            (FAINT * largest.min(strain * own.cell.size.min_element())).max(rounding)
        };
        let surfaces = |own: &Element, model: &Model| {
            [own.surface, own.mutual_surface].map(|own| model.surfaces[own as usize])
        };
        let displacement = Displacement {
            elements: [before, after],
            least: &Vec::from_iter(before.iter().map(least)),
            has_other_metal: &Vec::from_iter(
                zip(before, after).map(|(a, b)| surfaces(a, low) != surfaces(b, high)),
            ),
        };
        let near =
            MovedPairs::new(&base.near, &displacement, &base.grid, |pair| share(base, pair) > 0.0);
        let motion = |cell: usize| {
            let (shift, turn) =
                (shift(cell), in_frame(before[cell].cell.axis, after[cell].cell.axis).y);
            let shift = if shift.length() > rounding { shift } else { Vector::ZERO };
            [shift.x, shift.y, turn * f64::from(turn.abs() > LEAST_TURN)]
        };
        let (motions, halves) = ((0..before.len()).map(motion).collect(), changed_halves(models));
        let mut is_reshaped = vec![false; before.len()];
        halves.iter().for_each(|own| is_reshaped[own.1.cell as usize] = true);
        let kernels = |own: &Model| {
            (
                own.z_profiles.clone(),
                own.plate_couplings.clone(),
                own.enclosure.as_ref().map(|own| own.walls),
            )
        };
        let keeps_kernels =
            high.media == low.media && high.stack == low.stack && kernels(high) == kernels(low);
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
                && base.has_line_of(high, line)
                && surfaces.all(|number| high.surfaces.get(number) == low.surfaces.get(number))
        };
        let keeps_modes = Vec::from_iter((0..base.feeds.len() + base.walls.len()).map(keeps));
        let (sections, moved) = (changed_sections(models), base.moved(model, after));
        for (number, feed) in base.feeds.iter().enumerate() {
            let is_moved =
                zip(feed.exits(), moved.feeds[number].exits()).any(|(a, b)| !is_close(a, b));
            feed.exits()
                .iter()
                .for_each(|own| is_reshaped[own.cell as usize] |= is_moved || !keeps_modes[number]);
            cells_of_feed(base, number).for_each(|own| is_reshaped[own] |= !keeps_modes[number]);
        }
        Self {
            moved,
            step,
            near,
            sections,
            keeps_modes,
            keeps_kernels,
            motions,
            halves,
            is_reshaped,
        }
    }

    /// How far a wall moves.
    pub(super) fn of_wall(&self, base: &Discretisation, [axis, side]: [usize; 2]) -> f64 {
        let [before, after] = [base, &self.moved].map(|own| {
            own.model.enclosure.as_ref().map_or(0.0, |own| own.walls.interval(axis)[side])
        });
        after - before
    }
}
