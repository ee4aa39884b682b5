//! Puts the static field of round wires in the place of that of their cells, between near pieces: formulation.md (W2).

use super::Conductors;
use super::wires::{Piece, apart, between};
use crate::diagnostic::Diagnostic;
use crate::gauss;
use crate::integrals::{Cell, HalfRooftop, KernelTable, MetalImpedances, NearPairs};
use crate::sections::{Section, Storage};
use num_complex::Complex64;
use planarem_geometry::{Rect, RectIndex};
use planarem_green::{RadialGrid, tabulate};
use planarem_linalg::RealMatrix;
use planarem_media::{
    Boundary, Dielectric, DielectricLayer, SPEED_OF_LIGHT, Stack, VACUUM_PERMITTIVITY,
};
use rayon::prelude::*;
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

/// Pieces are near within so many times the sum of their sizes. What is left out falls as the square of this.
const NEAR: f64 = 2.5;
/// The layout is so many radians across at the frequency that stands for none.
const STATIC_RADIANS: f64 = 1e-3;
/// So many chords stand for those between two points round a wire.
const CHORDS: usize = 6;

/// The mean of 1/(4πR) between two pieces. On one wire the current is on its surface, and on two it is on their axes.
fn exact(test: &Piece, source: &Piece) -> f64 {
    let ([from, to], length) = (source.ends, apart(source.ends[0], source.ends[1]));
    // Their geometric mean is the radius, as it is round the whole circle.
    let chord = |own: usize| {
        2.0 * (PI * (own as f64 + 0.5) / (2 * CHORDS) as f64).sin()
            / 2_f64.powf(0.5 / CHORDS as f64)
    };
    let offsets = match test.wire == source.wire {
        true => Vec::from_iter((0..CHORDS).map(|own| test.radius * chord(own))),
        false => vec![1e-3 * test.radius],
    };
    let potential = |fraction: f64| {
        let at = between(test.ends[0], test.ends[1], fraction);
        let along =
            (0..3).map(|own| (at[own] - from[own]) * (to[own] - from[own])).sum::<f64>() / length;
        let aside = apart(at, between(from, to, along / length));
        let of_offset = |offset: &f64| {
            ((length - along) / aside.hypot(*offset)).asinh()
                + (along / aside.hypot(*offset)).asinh()
        };
        offsets.iter().map(of_offset).sum::<f64>() / offsets.len() as f64
    };
    // The potential is steep within a radius of either end.
    let cuts = [0.0, 0.01, 0.1, 0.5, 0.9, 0.99, 1.0];
    let points = cuts.windows(2).flat_map(|ends| gauss::over(4, [ends[0], ends[1]]));
    points.map(|(fraction, weight)| weight * potential(fraction)).sum::<f64>() / (4.0 * PI * length)
}

impl Conductors<'_> {
    /// The wires' cells are those from `first` on.
    pub(super) fn correct_near_field(
        &mut self,
        pieces: &[Piece],
        first: usize,
    ) -> Result<(), Diagnostic> {
        if pieces.is_empty() {
            return Ok(());
        }
        let differences = self.near_differences(pieces, first)?;
        let crossed = || RealMatrix::from_fn(2, 2, |i, j| f64::from(i != j));
        let (magnetic, mut electric) =
            (self.add_reactance(crossed(), Storage::Magnetic), Vec::new());
        for (own, near) in pieces.iter().zip(differences) {
            let profile =
                self.z_profiles.all[self.elements[own.cells[0].0].cell.z_profile as usize];
            let storage = Storage::Electric(profile.low.midpoint(profile.high));
            if electric.iter().all(|known: &(Storage, usize)| known.0 != storage) {
                electric.push((storage.clone(), self.add_reactance(crossed(), storage.clone())));
            }
            let shape = electric.iter().find(|known| known.0 == storage).expect("it was added").1;
            let charge = |piece: &Piece, scale: f64| {
                Vec::from_iter(
                    piece.cells.iter().map(|own| HalfRooftop::rising(own.0, 0.0).times(scale)),
                )
            };
            let current = |piece: &Piece, scale: f64| {
                let weight = scale / apart(piece.ends[0], piece.ends[1]).powi(2);
                Vec::from_iter(self.along_piece(piece).into_iter().map(|own| own.times(weight)))
            };
            let aligned = |other: &Piece| {
                (0..3)
                    .map(|i| {
                        (own.ends[1][i] - own.ends[0][i]) * (other.ends[1][i] - other.ends[0][i])
                    })
                    .sum::<f64>()
            };
            let charges = near
                .iter()
                .flat_map(|&(other, difference)| charge(&pieces[other], difference / 2.0));
            let currents = near.iter().flat_map(|&(other, difference)| {
                current(&pieces[other], aligned(&pieces[other]) * difference / 2.0)
            });
            let both = [
                Section::new(shape, [charge(own, 1.0), charges.collect()]),
                Section::new(magnetic, [current(own, 1.0), currents.collect()]),
            ];
            self.sections.extend(both);
        }
        Ok(())
    }

    /// For each piece and each that is near it, the mean of 1/(4πR) less what the solver's integrals make of it in a vacuum.
    fn near_differences(
        &self,
        pieces: &[Piece],
        first: usize,
    ) -> Result<Vec<Vec<(usize, f64)>>, Diagnostic> {
        let mut elements = self.elements[first..].to_vec();
        let mut used = Vec::from_iter(elements.iter().map(|own| own.cell.z_profile));
        used.sort_unstable();
        used.dedup();
        elements.iter_mut().for_each(|own| {
            own.cell.z_profile = used.partition_point(|&other| other < own.cell.z_profile) as u32
        });
        let profiles = Vec::from_iter(used.iter().map(|&own| self.z_profiles.all[own as usize]));
        let cells = Vec::from_iter(elements.iter().map(|own| own.cell));
        let thickness = profiles[profiles.len() - 1].high;
        let vacuum = Stack::new(
            vec![DielectricLayer { thickness, medium: Dielectric::AIR }],
            [Boundary::HalfSpace(Dielectric::AIR); 2],
        );
        let reach = Cell::reach(&cells);
        let frequency = STATIC_RADIANS * SPEED_OF_LIGHT / (TAU * reach.max(thickness));
        let finest = pieces.iter().map(|own| own.radius).fold(f64::INFINITY, f64::min);
        let grid = Arc::new(RadialGrid::new(&vacuum, &profiles, finest, frequency, reach));
        let none = MetalImpedances {
            surfaces: vec![Complex64::ZERO],
            sections: Vec::new(),
            holds: Vec::new(),
        };
        elements.iter_mut().for_each(|own| own.surface = 0);
        let table = KernelTable::new(
            grid.clone(),
            frequency,
            &tabulate(&vacuum, frequency, &profiles, &grid)?,
            none.into(),
        );
        let near = NearPairs::new(&elements, &grid, |_, _| true);

        let size = |piece: &Piece| {
            let heights = piece
                .cells
                .iter()
                .map(|own| profiles[cells[own.0 - first].z_profile as usize].thickness());
            heights.sum::<f64>().max(apart(piece.ends[0], piece.ends[1]))
        };
        let around = |piece: &Piece| {
            Rect::at(cells[piece.cells[0].0 - first].center).grown(NEAR * size(piece))
        };
        let index = RectIndex::new(pieces.iter().map(around));
        let difference = |test: &Piece, source: &Piece| {
            let pairs = test.cells.iter().flat_map(|a| source.cells.iter().map(move |b| (a, b)));
            let ohms: Complex64 = pairs
                .map(|(a, b)| {
                    a.1 * b.1 * near.of_pair(&cells, [a.0 - first, b.0 - first], &table).scalar
                })
                .sum();
            exact(test, source) + ohms.im * TAU * frequency * VACUUM_PERMITTIVITY
        };
        let of_piece = |test: &Piece| {
            index
                .touching(around(test))
                .map(|other| (other, difference(test, &pieces[other])))
                .collect()
        };
        Ok(pieces.par_iter().map(of_piece).collect())
    }
}
