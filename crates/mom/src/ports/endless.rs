//! The endless feed at given values of θ², and the polynomial through them: formulation.md (P3), (P4).

use super::cross_section::CrossSection;
use super::periodic::{LineMoments, OneSided};
use super::window::Window;
use num_complex::Complex64;
use planarem_linalg::{Matrix, Scale, eigen, inverse, product, solve, transposed_product};
use rayon::prelude::*;
use std::f64::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

/// Three points span up to this fraction of θ² to each side, and five the rest.
const NARROW: f64 = 0.01;
/// The polynomial holds a little beyond its points.
const REACH: f64 = 1.2;
/// Each gains over a digit.
const MOST_CORRECTIONS: usize = 12;
const SETTLED: f64 = 1e-9;

/// The endless feed, driven by a unit current on each strip in turn.
pub struct Response {
    /// For an outgoing wave, and for an incoming one.
    pub sides: [OneSided; 2],
    /// The columns' longitudinal coefficients, then the transverse ones in units of 2j·sin(θ/2).
    pub profiles: Matrix,
    pub voltages: Matrix,
}

pub struct Interpolant {
    center: Complex64,
    radius: Complex64,
    pub responses: Vec<Response>,
    /// By power of (θ² − center)/radius, each response's share.
    cardinals: Matrix,
    pub window: Arc<Window>,
    /// The values of θ² at which G is singular, from the largest down. Those beyond the points come
    /// from its tangent.
    pub roots: Vec<Complex64>,
    /// By strip and root.
    pub currents: Matrix,
}

/// The unit of transverse current. In it, no term of the system vanishes at low frequency.
pub fn transverse_unit(theta: Complex64) -> Complex64 {
    2.0 * Complex64::I * (theta / 2.0).sin()
}

/// The parts of one period that an unknown of the wave exp(−jθξ) gives, each with its size.
pub fn parts(section: &CrossSection, theta: Complex64) -> Vec<[(usize, Complex64); 2]> {
    let (columns, mean, unit) = (section.exits.len(), (theta / 2.0).cos(), transverse_unit(theta));
    let along = (0..columns).map(|column| [(column, mean), (columns + column, -unit)]);
    let of_link = |link: usize| if link < section.first_crossed { unit } else { mean };
    let across = (2 * columns..section.parts())
        .enumerate()
        .map(|(link, part)| [(part, of_link(link)), (part, Complex64::ZERO)]);
    along.chain(across).collect()
}

impl Response {
    pub fn all(line: &LineMoments, thetas: &[Complex64], window: &Window) -> Vec<Self> {
        let mut sides = line
            .one_sided(&Vec::from_iter(thetas.iter().flat_map(|&theta| [theta, -theta])), window)
            .into_iter();
        let sides = Vec::from_iter(std::iter::from_fn(|| Some([sides.next()?, sides.next()?])));
        let at = |(&theta, mut sides): (&Complex64, [OneSided; 2])| {
            if let Some(half) = line.on_modes(theta).map(|own| own * 0.5) {
                sides[0].reactions += half.transpose();
                sides[1].reactions += half;
            }
            Self::new(&line.periodic.section, theta, sides)
        };
        thetas.par_iter().zip(sides).map(at).collect()
    }
    fn new(section: &CrossSection, theta: Complex64, sides: [OneSided; 2]) -> Self {
        let (sources, tests) = (parts(section, theta), parts(section, -theta));
        let (unknowns, strips, held) = (sources.len(), section.ports(), &section.held);
        let size = unknowns + held.len();
        let endless = &sides[1].reactions + sides[0].reactions.transpose();
        let mut system = Matrix::from_fn(size, size, |row, column| {
            let (Some(test), Some(source)) = (tests.get(row), sources.get(column)) else {
                return Complex64::ZERO;
            };
            let of_test = |&(i, own): &(usize, Complex64)| {
                own * source.iter().map(|&(j, other)| endless[(i, j)] * other).sum::<Complex64>()
            };
            test.iter().map(of_test).sum()
        });
        // Borders of the size of the other entries keep the pivoting sound at any frequency.
        let scale =
            Complex64::from(system[(0, 0)].norm() + system[(unknowns - 1, unknowns - 1)].norm());
        let mut drive = Matrix::zeros(size, strips);
        for (index, (range, shares)) in held.iter().enumerate() {
            drive
                .row_mut(unknowns + index)
                .iter_mut()
                .zip(shares)
                .for_each(|(own, share)| *own = share * scale);
            for cell in range.clone() {
                system[(cell, unknowns + index)] = -scale;
                system[(unknowns + index, cell)] = scale;
            }
        }
        let solution = solve(&system, &drive);
        let voltages = transposed_product(&drive, &solution);
        Self {
            sides,
            profiles: solution.subrows(0, unknowns).to_owned(),
            voltages: (&voltages + voltages.transpose()) * 0.5,
        }
    }
}

impl Interpolant {
    /// `None` if G is not finite.
    pub fn new(
        line: &LineMoments,
        [center, radius]: [Complex64; 2],
        window: Arc<Window>,
    ) -> Option<Self> {
        let points: &[f64] = match radius.norm() <= NARROW * center.norm() {
            true => &[0.0, -1.0, 1.0],
            false => &[0.0, -1.0, 1.0, -FRAC_1_SQRT_2, FRAC_1_SQRT_2],
        };
        let thetas = Vec::from_iter(points.iter().map(|point| (center + point * radius).sqrt()));
        let responses = Response::all(line, &thetas, &window);
        let powers = |i: usize, power: usize| points[i].powi(power as i32).into();
        let cardinals = inverse(&Matrix::from_fn(points.len(), points.len(), powers));
        let count = responses[0].voltages.nrows();
        let of_power = |power: usize| {
            let terms = responses.iter().zip(cardinals.row(power).iter());
            terms.fold(Matrix::zeros(count, count), |sum, (own, &share)| {
                sum + &own.voltages * Scale(share)
            })
        };
        let slope = -inverse(&of_power(1));
        let terms: Vec<_> =
            (0..points.len()).map(|power| product(&slope, &of_power(power))).collect();
        let (mut solvent, mut found) = (terms[0].clone(), None);
        for _ in 0..MOST_CORRECTIONS {
            let (roots, vectors) = solvent.is_all_finite().then(|| eigen(&solvent))??;
            let raised = |power: usize| {
                Matrix::from_fn(count, count, |strip, mode| {
                    let is_held = roots[mode].norm() <= 2.0 * REACH;
                    vectors[(strip, mode)] * roots[mode].powi(power as i32) * f64::from(is_held)
                })
            };
            let higher = (2..points.len()).map(|power| product(&terms[power], &raised(power)));
            let higher = higher.fold(Matrix::zeros(count, count), |sum, term| sum + term);
            let next = &terms[0] + product(&higher, &inverse(&vectors));
            found = Some((roots, vectors));
            if (std::mem::replace(&mut solvent, next) - &solvent).norm_max() < SETTLED {
                break;
            }
        }
        let (roots, vectors) = found?;
        let mut order: Vec<_> = roots.iter().map(|root| center + root * radius).zip(0..).collect();
        order.sort_by(|a, b| b.0.norm().total_cmp(&a.0.norm()));
        let currents = Matrix::from_fn(count, count, |strip, mode| vectors[(strip, order[mode].1)]);
        let roots = order.into_iter().map(|(root, _)| root).collect();
        Some(Self { center, radius, responses, cardinals, window, roots, currents })
    }

    pub fn spans(&self, square: Complex64) -> bool {
        (square - self.center).norm() <= REACH * self.radius.norm()
    }

    /// One response's share of the value at θ².
    pub fn share(&self, response: usize, square: Complex64) -> Complex64 {
        let (x, terms) = ((square - self.center) / self.radius, self.cardinals.col(response));
        terms.iter().rev().fold(Complex64::ZERO, |sum, term| sum * x + term)
    }

    /// Its share of the divided difference between two values of θ², which may be equal.
    pub fn slope(&self, response: usize, squares: [Complex64; 2]) -> Complex64 {
        let [x, y] = squares.map(|square| (square - self.center) / self.radius);
        let step = |[value, slope]: [Complex64; 2], term| [value * x + term, slope * y + value];
        self.cardinals.col(response).iter().rev().fold([Complex64::ZERO; 2], step)[1] / self.radius
    }
}
