//! Ends the sums along a semi-infinite feed: formulation.md (P7).
//!
//! A wave is faded out smoothly. What that cuts off has a smooth field near the mesh, so a few smooth
//! humps of current within the fade give it back. They are fitted to kernels whose sums to infinity
//! are known. That holds too where the wave grows along the feed, or keeps pace with the stack's own.

use crate::gauss;
use num_complex::Complex64;
use planarem_linalg::{Matrix, least_squares, product, stacked};
use std::array::from_fn;
use std::f64::consts::FRAC_PI_2;

const HUMPS: usize = 6;
/// A wave is whole over this fraction of its window.
const WHOLE: f64 = 0.036;
/// On a lossy line the incoming wave grows outward, by at most these nepers over the window.
const MOST_NEPERS: f64 = 4.0;
pub const LEAST_PERIODS: f64 = 14.0;
/// The fade alone cuts off nothing of a wave that gains so many radians on the stack's own.
const AVERAGED_RADIANS: [f64; 2] = [40.0, 60.0];
/// The fitted kernels' observers, inward of the port plane and aside, as fractions of the window.
const OBSERVERS: [[f64; 2]; 7] =
    [[0.0, 0.0], [0.0, 0.15], [0.0, 0.4], [0.15, 0.0], [0.5, 0.3], [1.5, 0.0], [5.0, 0.0]];
/// A hump also sums the kernels' errors: their misfit, and the floor of formulation.md (G20).
const MISFIT: f64 = 1e-4;
const TABLE_FLOOR: f64 = 1e-7;
/// Of the double-exponential rule along a ray, which reaches ten thousand windows.
const RAY_STEP: f64 = 0.35;
const RAY_POINTS: std::ops::Range<i32> = -7..27;

/// What a feed's field is like far along it. Lengths are in periods.
#[derive(Clone, Copy, Debug)]
pub struct FarField {
    pub wavenumber: Complex64,
    /// Of a guided wave's K0(jkρ), beside the 1/ρ of a point source.
    pub guided: f64,
    /// To the line's return. With zero, the guided wave is all that there is.
    pub height: f64,
    /// A slot line has no return, and its source no image.
    pub has_image: bool,
    /// It is on a plane that vias or terminals stand on.
    pub has_feet: bool,
}

/// A point of a quadrature, with what a unit wave there adds to each hump.
type Point = (Complex64, [Complex64; HUMPS]);

/// Positions are in periods from the port plane.
pub struct Window {
    pub length: f64,
    pub wavenumber: Complex64,
    /// At each half period.
    fade: Vec<f64>,
    within: Vec<Point>,
    /// From the window's end downward in the complex plane, and upward.
    rays: [Vec<Point>; 2],
}

/// The length of the window for a wave that loses `nepers` in each period.
pub fn shortened(length: f64, nepers: f64) -> f64 {
    length.min(MOST_NEPERS / nepers.abs()).max(LEAST_PERIODS)
}

/// ½·erfc(5(t − ½)), stretched a little so as to reach 1 and 0 without a step.
fn fall(t: f64) -> f64 {
    const ERF_AT_END: f64 = 0.999_593_047_982_555;
    match t {
        ..=0.0 => 1.0,
        1.0.. => 0.0,
        _ => 0.5 - 0.5 * libm::erf(5.0 * (t - 0.5)) / ERF_AT_END,
    }
}

/// From 0 to 1 across the fade.
fn progress(position: f64, length: f64) -> f64 {
    ((position / length - WHOLE) / (1.0 - WHOLE)).clamp(0.0, 1.0)
}

/// Chebyshev's polynomials under a bell.
fn humps(t: f64) -> [f64; HUMPS] {
    let (x, bell) = (2.0 * t - 1.0, (4.0 * t * (1.0 - t)).powi(3));
    let mut pair = [bell * x, bell];
    from_fn(|_| {
        pair = [pair[1], 2.0 * x * pair[1] - pair[0]];
        pair[0]
    })
}

impl FarField {
    /// Over exp(−jkξ): a source with its image at two depths, and a guided wave, for each observer.
    fn kernels(&self, position: Complex64, length: f64) -> Vec<Complex64> {
        let (gamma, mut all) = (Complex64::I * self.wavenumber, Vec::new());
        for [inward, aside] in OBSERVERS {
            // Further aside, the phase across the window is no longer smooth.
            let aside = (aside * length).min((length / self.wavenumber.re).sqrt());
            let along = position + inward * length;
            let [direct, near, deep] = [0.0, 2.0, 8.0].map(|heights| {
                let square = aside * aside + (heights * self.height).powi(2);
                let slant = (along * along + square).sqrt();
                (slant, (-gamma * square / (slant + along)).exp() / slant)
            });
            all.extend([
                direct.1 - near.1,
                if self.has_image { (direct.1 - deep.1) / 4.0 } else { direct.1 },
            ]);
            // A via's foot sees the slope of a guided wave, which is static nearby.
            all.extend(
                self.has_feet
                    .then(|| direct.1 / direct.0 * (1.0 + FRAC_PI_2 * gamma * direct.0).sqrt()),
            );
            all.push(self.guided * direct.1 * direct.0 / (gamma * direct.0 + 0.25).sqrt());
        }
        all
    }
}

impl Window {
    /// The fade alone.
    pub fn plain(length: f64, wavenumber: Complex64) -> Self {
        let halves = 0..2 * length.ceil() as usize;
        let fade = halves.map(|half| fall(progress(half as f64 / 2.0, length))).collect();
        Self { length, wavenumber, fade, within: Vec::new(), rays: Default::default() }
    }

    /// For kernels that end by themselves.
    pub fn whole(length: f64, wavenumber: Complex64) -> Self {
        Self { fade: vec![1.0; 2 * length.ceil() as usize], ..Self::plain(length, wavenumber) }
    }

    pub fn new(length: f64, far: &FarField) -> Self {
        let spans = [[WHOLE, 0.3], [0.3, 1.0]].map(|span| span.map(|end| end * length));
        let within: Vec<_> =
            spans.into_iter().flat_map(|span| gauss::over(gauss::MOST_POINTS, span)).collect();
        let mut points: Vec<(Complex64, Complex64)> = (within.iter())
            .map(|&(at, weight)| (at.into(), (weight * (1.0 - fall(progress(at, length)))).into()))
            .collect();
        points.extend(RAY_POINTS.map(|step| {
            let v = RAY_STEP * f64::from(step);
            let rise = -Complex64::I * length * (v - (-v).exp()).exp();
            (length + rise, rise * RAY_STEP * (1.0 + (-v).exp()))
        }));
        points.extend_from_within(within.len()..);
        let upward = points.len() - RAY_POINTS.len();
        points[upward..].iter_mut().for_each(|point| *point = (point.0.conj(), point.1.conj()));

        let columns: Vec<_> = points.iter().map(|&(at, _)| far.kernels(at, length)).collect();
        let kernels = Matrix::from_fn(columns[0].len(), points.len(), |i, j| columns[j][i]);
        let shapes = Matrix::from_fn(points.len(), HUMPS, |point, hump| {
            let Some(&(at, weight)) = within.get(point) else { return Complex64::ZERO };
            (weight * (far.wavenumber.im * at).exp() * humps(progress(at, length))[hump]).into()
        });
        let sums = product(&kernels, &shapes);
        let ridge = Matrix::identity(HUMPS, HUMPS) * (MISFIT * sums.norm_max()).hypot(TABLE_FLOOR);
        let fitted = least_squares(
            &stacked(&sums, &ridge),
            &stacked(&kernels, &Matrix::zeros(HUMPS, points.len())),
        );
        let mut points = (points.into_iter().enumerate())
            .map(|(point, (at, weight))| (at, from_fn(|hump| weight * fitted[(hump, point)])));
        let within = points.by_ref().take(within.len()).collect();
        let rays = from_fn(|_| points.by_ref().take(RAY_POINTS.len()).collect());
        Self { within, rays, ..Self::plain(length, far.wavenumber) }
    }

    pub fn has_tail(&self) -> bool {
        !self.within.is_empty()
    }

    /// The humps' amplitudes for the wave exp(−jθξ).
    fn tail(&self, theta: Complex64) -> [Complex64; HUMPS] {
        let lead = theta + self.wavenumber;
        let [some, all] = AVERAGED_RADIANS;
        let share = fall((lead.re.abs() * self.length - some) / (all - some));
        let mut sums = [Complex64::ZERO; HUMPS];
        if share == 0.0 {
            return sums;
        }
        // With loss but no lead the sum has a branch cut. This stays clear of it.
        let turning = lead.re.abs().max(lead.im.abs() / 2.0).copysign(lead.re);
        let on_ray = self.rays[usize::from(turning < 0.0)].iter().map(|point| {
            (point, lead * self.length + Complex64::new(turning, lead.im) * (point.0 - self.length))
        });
        for ((_, humps), phase) in self.within.iter().map(|own| (own, lead * own.0)).chain(on_ray) {
            let wave = share * (-Complex64::I * phase).exp();
            sums.iter_mut().zip(humps).for_each(|(sum, hump)| *sum += wave * hump);
        }
        sums
    }

    /// What stands for exp(−jθξ) at ξ = 0, 1, 2, …, or else at the middles of the periods.
    pub fn weights(&self, theta: Complex64, at_middles: bool) -> Vec<Complex64> {
        let (tail, start) = (self.tail(theta), f64::from(at_middles) / 2.0);
        let rates = [-Complex64::I * theta, Complex64::I * self.wavenumber.re];
        let (mut waves, steps) =
            (rates.map(|rate| (rate * start).exp()), rates.map(Complex64::exp));
        let weight = |(period, fade): (usize, &f64)| {
            let shapes = humps(progress(period as f64 + start, self.length));
            let hump: Complex64 = tail.iter().zip(shapes).map(|(size, shape)| size * shape).sum();
            let weight = fade * waves[0] + hump * waves[1];
            waves = [waves[0] * steps[0], waves[1] * steps[1]];
            weight
        };
        self.fade[usize::from(at_middles)..].iter().step_by(2).enumerate().map(weight).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// ∫ g·exp(+jβξ) dξ from 0 on, for a g that is a Laplace transform: g = 1/(ξ + s)³ is that of
    /// t²·exp(−st)/2, so the sum over the periods is an integral of geometric series.
    fn exact(theta: Complex64, wavenumber: f64, inward: f64) -> Complex64 {
        let of_rate = |t: f64| {
            let half = (t + Complex64::I * (theta + wavenumber)) / 2.0;
            t.powi(3) / 2.0 * (-inward * t).exp() / (2.0 * half.sinh())
        };
        (-600..100).map(|step| 0.03 * of_rate((0.03 * f64::from(step)).exp())).sum()
    }

    #[test]
    fn waves_that_grow_or_keep_pace_are_summed_to_infinity() {
        for (beta, nepers, wavenumber) in [
            (0.2, 0.2, 0.01),
            (0.3, 0.1, 0.1),
            (0.03, 0.03, 0.0),
            (0.1, 1e-4, 0.0999),
            (1e-7, 0.0, 0.0),
        ] {
            let theta = -Complex64::new(beta, -nepers);
            let far = FarField {
                wavenumber: wavenumber.into(),
                guided: 0.0,
                height: 1.0,
                has_image: true,
                has_feet: false,
            };
            let length = shortened(100.0, nepers);
            let [fitted, plain] =
                [Window::new(length, &far), Window::plain(length, far.wavenumber)].map(|window| {
                    let terms =
                        window.weights(theta, true).into_iter().zip(0..).map(|(weight, n)| {
                            let at = f64::from(n) + 0.5;
                            weight * Complex64::cis(-wavenumber * at) / (at + 2.0).powi(3)
                        });
                    (terms.sum::<Complex64>() - exact(theta, wavenumber, 2.0)).norm()
                });
            // The sum is about 0.12.
            assert!(fitted < 1e-4 && fitted < plain / 5.0, "{beta}: {fitted:e}, {plain:e}");
        }
    }
}
