//! What the modes between two side walls add to the reactions of an endless line: formulation.md (B3).

use super::cross_section::CrossSection;
use crate::enclosure::{Part, Slots};
use crate::integrals::{HalfRooftop, Potential};
use num_complex::Complex64;
use planarem_geometry::Vector;
use planarem_green::Remainder;
use planarem_linalg::{Matrix, transposed_product};
use std::f64::consts::{PI, TAU};

pub struct Waveguide<'a> {
    /// Across the feed.
    pub sides: [f64; 2],
    pub cutoff: f64,
    pub frequency: f64,
    pub remainder: Remainder<'a>,
}

/// The means of exp(j·radians·ξ) and of ξ times that, for ξ from −½ to ½.
fn means(radians: Complex64) -> [Complex64; 2] {
    let half = radians / 2.0;
    let [mean, slope] = match half.norm() {
        ..1e-2 => {
            [1.0 - half * half / 6.0 + half.powi(4) / 120.0, half / 6.0 - half.powi(3) / 60.0]
        }
        _ => [half.sin() / half, (half.sin() - half * half.cos()) / (2.0 * half * half)],
    };
    [mean, Complex64::I * slope]
}

impl Waveguide<'_> {
    /// By test part and source part of one period, for the wave exp(−jθξ).
    pub fn reactions(&self, section: &CrossSection, theta: Complex64) -> Matrix {
        let (width, period) = (self.sides[1] - self.sides[0], section.period);
        let aliases = (self.cutoff * period / TAU).ceil() as i32;
        let mut waves = Vec::new();
        for along in (-aliases..=aliases).map(|own| (theta + TAU * f64::from(own)) / period) {
            let across = (0..).map(|order| PI * f64::from(order) / width);
            waves.extend(
                across.take_while(|own| own.hypot(along.re) <= self.cutoff).map(|own| (along, own)),
            );
        }
        let of_wave = |&(along, across): &(Complex64, f64)| {
            let mut all = self.remainder.at(along * along + across * across);
            // No charge drives a wave that is even across, and in one medium the line's own wave is at its pole.
            all.iter_mut().filter(|_| across == 0.0).for_each(|own| own[1..].fill(Complex64::ZERO));
            all
        };
        let kernels = Vec::from_iter(waves.iter().map(of_wave));
        let modes = Vec::from_iter(
            waves
                .iter()
                .map(|own| (Vector::ZERO, if own.1 > 0.0 { 2.0 } else { 1.0 } / (width * period))),
        );
        let (parts, mut all) =
            (section.parts_by_column(), Matrix::zeros(section.parts(), section.parts()));
        for potential in Potential::BOTH {
            let slots = Slots::new(potential, section.columns.iter().map(|own| &own.cell));
            let [mut tests, mut sources] =
                [(); 2].map(|()| Matrix::zeros(slots.all.len() * waves.len(), section.parts()));
            for (mode, &(along, across)) in waves.iter().enumerate() {
                let [mean, slope] = means(along * period);
                for (cell, parts) in section.columns.iter().map(|own| &own.cell).zip(&parts) {
                    let [level, tilted] = means((across * cell.size.y).into())
                        .map(|own| own * Complex64::cis(across * (cell.center.y - self.sides[0])));
                    for (slot, own) in
                        slots.all.iter().enumerate().filter(|own| own.1.z_profile == cell.z_profile)
                    {
                        for &(part, HalfRooftop { divergence, zeroth, first, vertical, .. }) in
                            parts
                        {
                            // What is even along the line, and what is odd.
                            let [even, odd] = match own.part {
                                Part::AlongX => [zeroth[0] * level.im, first[0] * level.im],
                                Part::AlongY => [zeroth[1] * level.re + first[1] * tilted.re, 0.0],
                                Part::Charge => [divergence * level.im, 0.0],
                                Part::Vertical => [vertical * level.im, 0.0],
                            };
                            tests[(slot * waves.len() + mode, part)] += even * mean - odd * slope;
                            sources[(slot * waves.len() + mode, part)] += even * mean + odd * slope;
                        }
                    }
                }
            }
            all += transposed_product(
                &tests,
                &slots
                    .kernels(&modes, self.frequency, |pair, mode| kernels[mode][pair])
                    .times(&sources),
            );
        }
        all
    }
}
