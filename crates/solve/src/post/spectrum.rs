//! ∫J·exp(jk·r) over each z-profile of the mesh, for any horizontal k up to a bound.
//!
//! The currents are spread onto a regular grid, transformed by two matrix products onto a regular
//! grid of k, and interpolated there. So the cost is linear in the cells plus the directions.

use super::facets::turned;
use num_complex::Complex64;
use planarem_geometry::{Point, Rect, Vector};
use planarem_linalg::{Matrix, product};
use planarem_mom::Model;
use planarem_mom::integrals::{Cell, CellKind, Current, HalfRooftop};
use std::array::from_fn;

/// Lagrange interpolation on this many points, this many radians apart, is good to 4e-6.
const ORDER: usize = 8;
const STEP_RADIANS: f64 = 0.5;
/// ∏(i − j) over j ≠ i.
const DENOMINATORS: [f64; ORDER] = [-5040.0, 720.0, -240.0, 144.0, -144.0, 240.0, -720.0, 5040.0];
/// A function's ends lie apart by design if by more than this fraction of a cell.
const LEAST_LINK: f64 = 0.25;

/// Along x, y and z, in ampere-metres.
pub type Moment = [Complex64; 3];

/// Evenly spaced nodes about zero.
#[derive(Clone, Copy)]
struct Axis {
    step: f64,
    count: usize,
}

impl Axis {
    fn covering(reach: f64, step: f64) -> Self {
        Self { step, count: 2 * (reach / step).ceil() as usize + ORDER + 1 }
    }

    fn node(&self, index: usize) -> f64 {
        (index as f64 - (self.count / 2) as f64) * self.step
    }

    /// The first node that serves `position`, and the weights from there on.
    fn stencil(&self, position: f64) -> (usize, [f64; ORDER]) {
        let place = position / self.step + (self.count / 2) as f64;
        let first = (place as usize).saturating_sub(ORDER / 2 - 1).min(self.count - ORDER);
        let offsets: [f64; ORDER] = from_fn(|i| place - (first + i) as f64);
        let others = |own: usize| offsets[..own].iter().chain(&offsets[own + 1..]).product::<f64>();
        (first, from_fn(|own| others(own) / DENOMINATORS[own]))
    }
}

pub struct Spectrum {
    center: Point,
    /// The radius of the circle about the centre that holds the mesh.
    pub radius: f64,
    axes: [Axis; 2],
    /// By z-profile and component, where there is any current.
    samples: Vec<[Option<Matrix>; 3]>,
}

impl Spectrum {
    /// `coefficients` are those of the model's functions, and the `currents` lie on so many `z_profiles`.
    pub fn new(
        model: &Model,
        (currents, z_profiles): (&[(Cell, Current)], usize),
        coefficients: &Matrix,
        bound: f64,
    ) -> Self {
        let cells = currents.iter().map(|own| own.0.bounds());
        let bounds = cells.fold(model.bounds, Rect::union);
        let (center, reach) = (bounds.center(), bounds.size() / 2.0);
        // A small circuit radiates what is left when its currents nearly cancel, so its steps are
        // small too.
        let space = reach
            .to_array()
            .map(|own| Axis::covering(own, (STEP_RADIANS / bound).min(reach.length())));
        let axes =
            reach.to_array().map(|own| Axis::covering(bound, (STEP_RADIANS / own).min(bound)));

        let mut grids = vec![[const { None }; 3]; z_profiles];
        let mut spread = |z_profile: u32, point: Point, moment: Moment| {
            let offset = point - center;
            let [(row, down), (column, across)] = from_fn(|i| space[i].stencil(offset[i]));
            let parts = grids[z_profile as usize].iter_mut().zip(moment);
            for (grid, part) in parts.filter(|(_, part)| *part != Complex64::ZERO) {
                let grid =
                    grid.get_or_insert_with(|| Matrix::zeros(space[0].count, space[1].count));
                for (index, weight) in across.iter().enumerate() {
                    let nodes = grid.col_as_slice_mut(column + index)[row..].iter_mut();
                    nodes.zip(down).for_each(|(node, other)| *node += part * (weight * other));
                }
            }
        };
        for (cell, current) in currents {
            for (point, moment) in dipoles(cell, current) {
                spread(cell.z_profile, point, moment);
            }
        }
        for (function, &amperes) in coefficients.col_as_slice(0).iter().enumerate() {
            if let Some((z_profile, middle, Vector { x, y })) =
                link(model, model.basis.function(function))
            {
                spread(z_profile, middle, [amperes * x, amperes * y, Complex64::ZERO]);
            }
        }

        let phase = |i: usize, k, x| Complex64::cis(axes[i].node(k) * space[i].node(x));
        let left = Matrix::from_fn(axes[0].count, space[0].count, |k, x| phase(0, k, x));
        let right = Matrix::from_fn(space[1].count, axes[1].count, |y, k| phase(1, k, y));
        let transform = |grid: Option<Matrix>| Some(product(&product(&left, &grid?), &right));
        let samples = grids.into_iter().map(|z_profile| z_profile.map(transform)).collect();
        Self { center, radius: reach.length(), axes, samples }
    }

    /// One for each z-profile.
    pub fn at(&self, wavevector: Vector) -> Vec<Moment> {
        let [(row, down), (column, across)] = from_fn(|i| self.axes[i].stencil(wavevector[i]));
        let phase = Complex64::cis(wavevector.dot(self.center));
        let interpolate = |samples: &Matrix| -> Complex64 {
            let of_column = |(index, weight): (usize, &f64)| {
                let nodes = samples.col_as_slice(column + index)[row..].iter();
                nodes.zip(down).map(|(node, other)| node * other).sum::<Complex64>() * weight
            };
            across.iter().enumerate().map(of_column).sum::<Complex64>() * phase
        };
        let of_part = |part: &Option<Matrix>| part.as_ref().map_or(Complex64::ZERO, interpolate);
        self.samples.iter().map(|z_profile| z_profile.each_ref().map(of_part)).collect()
    }
}

/// Four with the moments of the cell's current, up to the second.
fn dipoles(cell: &Cell, current: &Current) -> [(Point, Moment); 4] {
    let deviations = cell.size / 12.0_f64.sqrt();
    let shear = cell.skew / deviations[0];
    let rest = (deviations[1].powi(2) - shear * shear).max(0.0).sqrt();
    [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[a, b]| {
        let local = Vector::new(a * deviations.x, a * shear + b * rest);
        let flat = from_fn(|i| current.zeroth[i] + current.first[i] * (local[i] / cell.size[i]));
        let [x, y] = turned(cell.axis, flat);
        let point = cell.center + cell.axis.rotate(local);
        (point, [x, y, current.vertical].map(|part| part / 4.0))
    })
}

/// The z-profile, the middle and the span of the ideal connection by which a function's current
/// crosses from some cells to others, if it has one. No cell holds that current, but it radiates.
fn link(model: &Model, halves: &[HalfRooftop]) -> Option<(u32, Point, Vector)> {
    let (mut exits, mut charge, mut least) = ([Point::ZERO; 2], 0.0, f64::INFINITY);
    for half in halves {
        let cell = &model.elements[half.cell as usize].cell;
        // The plane joins the two ends.
        if cell.kind != CellKind::ELECTRIC {
            return None;
        }
        let exit = &mut exits[usize::from(half.divergence < 0.0)];
        let moment = cell.axis.rotate(half.zeroth.into()) + half.divergence * cell.center;
        *exit += half.divergence.signum() * moment;
        (charge, least) = (charge + half.divergence, least.min(cell.size.max_element()));
    }
    let span = exits[1] - exits[0];
    let z_profile = model.elements[halves.first()?.cell as usize].cell.z_profile;
    let is_link = charge.abs() < 1e-6 && span.length() > LEAST_LINK * least;
    is_link.then(|| (z_profile, exits[0] + 0.5 * span, span))
}
