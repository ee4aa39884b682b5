//! Where a mirror takes each solved current to another, the fields on half of the mesh give those on the rest.

use super::far::Pulled;
use super::phasors::{FIRST, Parts, Phasors, ZEROTH};
use crate::discretisation::Discretisation;
use crate::symmetry::Mirror;
use crate::vectorised;
use num_complex::Complex64;
use planarem_linalg::Matrix;
use std::iter::zip;

/// The image of a current misses its twin by less than this share of its energy, and every other by so many times more.
const MISFIT: f64 = 1e-6;
const CLEARLY: f64 = 1e3;

pub struct Halving<'a> {
    base: &'a Discretisation,
    /// Each mirror that serves, and for each drive the drive and the factor that give its image.
    mirrors: Vec<(&'a Mirror, Vec<(usize, Phasors)>)>,
}

/// `coefficients` are by function and drive.
fn twins(mirror: &Mirror, coefficients: &Matrix) -> Option<Vec<(usize, Complex64)>> {
    let of_drive = |drive: usize| {
        let image = Vec::from_iter(
            mirror
                .functions
                .iter()
                .map(|own| coefficients[(own.item as usize, drive)] * f64::from(own.sign)),
        );
        let energy: f64 = image.iter().map(Complex64::norm_sqr).sum();
        let fit = |other: usize| {
            let column = coefficients.col(other);
            let factor = zip(column.iter(), &image).map(|(a, b)| a.conj() * b).sum::<Complex64>()
                / column.squared_norm_l2();
            (
                zip(column.iter(), &image).map(|(a, b)| (factor * a - b).norm_sqr()).sum::<f64>()
                    / energy,
                other,
                factor,
            )
        };
        let mut fits = Vec::from_iter((0..coefficients.ncols()).map(fit));
        fits.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (misfit, other, factor) = fits[0];
        (misfit < MISFIT && fits.get(1).is_none_or(|next| next.0 > CLEARLY * misfit.max(1e-14)))
            .then_some((other, factor))
    };
    (0..coefficients.ncols()).map(of_drive).collect()
}

impl<'a> Halving<'a> {
    /// With the `coefficients` of each frequency of a batch.
    pub fn new(base: &'a Discretisation, coefficients: &[&Matrix]) -> Self {
        let of_mirror = |mirror: &'a Mirror| {
            let all: Vec<_> =
                coefficients.iter().map(|own| twins(mirror, own)).collect::<Option<_>>()?;
            let of_drive = |(drive, &(twin, _)): (usize, &(usize, Complex64))| {
                let factors = all.iter().map(|own| own[drive].1);
                all.iter()
                    .all(|own| own[drive].0 == twin)
                    .then(|| (twin, Phasors::gathered(factors)))
            };
            Some((mirror, all[0].iter().enumerate().map(of_drive).collect::<Option<_>>()?))
        };
        Self { base, mirrors: base.model.mirrors.iter().filter_map(of_mirror).collect() }
    }

    /// The image of a cell that lies on the far side of a mirror.
    fn original(&self, mirror: &Mirror, cell: usize) -> Option<usize> {
        let place = |own: usize| self.base.cells[own].center[mirror.axis];
        mirror.cells.get(cell).map(|own| own.0 as usize).filter(|&image| place(image) < place(cell))
    }

    /// Of each cell, whether its fields must be found so that [`Self::complete`] gives those that are `wanted`.
    pub fn needed(&self, wanted: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut needed = vec![false; self.base.cells.len()];
        for cell in (0..needed.len()).filter(|&own| wanted(own)) {
            needed[self
                .mirrors
                .iter()
                .rev()
                .fold(cell, |cell, own| self.original(own.0, cell).unwrap_or(cell))] = true;
        }
        needed
    }

    /// `fields` are by cell and drive.
    pub fn complete(&self, fields: &mut [Pulled]) {
        for (mirror, twins) in &self.mirrors {
            vectorised!(for cell in 0..mirror.cells.len() {
                let Some(original) = self.original(mirror, cell) else { continue };
                let axes = mirror.cells[original].1.map(|own| own.to_array().map(|own| own as f32));
                // The pull across the mirror changes its sign, and so does that of a turn.
                let mut signs = [1.0, 1.0, 1.0, -1.0].map(|own| own * mirror.signs[cell]);
                signs[1 + mirror.axis] *= -1.0;
                for (drive, &(twin, factor)) in twins.iter().enumerate() {
                    for (part, sign) in signs.into_iter().enumerate() {
                        let own = &fields[original * twins.len() + twin][part];
                        fields[cell * twins.len() + drive][part] =
                            image(own, axes, factor.times(sign));
                    }
                }
            });
        }
    }
}

/// From the images of its cell's two axes.
#[inline(always)]
fn image(field: &Parts, [first, second]: [[f32; 2]; 2], factor: Phasors) -> Parts {
    let mut image = *field;
    for axis in 0..2 {
        image[ZEROTH + axis] =
            field[ZEROTH].times(first[axis]).plus_real(field[ZEROTH + 1], second[axis]);
        image[FIRST + axis] =
            field[FIRST].times(first[axis].abs()).plus_real(field[FIRST + 1], second[axis].abs());
    }
    for own in &mut image {
        *own = Phasors::ZERO.plus(*own, factor);
    }
    image
}
