//! The poles of the spectral kernels: the waves that a stack guides by itself.
//!
//! Without loss each line is a Sturm–Liouville problem (p·f′)′ = p·u²·f, with f = E and p = 1 for TE,
//! and f = H and p = 1/εr for TM. The phase of f across the stack falls steadily with kρ and passes a
//! multiple of π at each mode, so that none is missed, however close two of them lie:
//! formulation.md (G16).

use crate::error::GreenError;
use crate::kernels;
use crate::sommerfeld::Singularities;
use crate::tlgf::{POLARISATIONS, Polarisation, Span, TransmissionLines};
use num_complex::Complex64;
use planarem_media::{Boundary, Dielectric, Stack, vacuum_wavenumber};
use std::f64::consts::{FRAC_PI_2, PI, TAU};

/// A limit on the work, which grows with the square of the distance in wavelengths.
const MOST_WAVELENGTHS: f64 = 20_000.0;
/// The largest g̃A(0) between two plates, over their spacing; it is reached about 1e-5 from a cut-off.
/// The rounding error of gV grows with its square.
const MOST_RESONANCE: f64 = 1e4;

/// Where the kernels' poles and branch points can lie, if they can be integrated out to `distance`.
pub(crate) fn singularities(
    lines: &TransmissionLines,
    distance: f64,
) -> Result<Singularities, GreenError> {
    let TransmissionLines { frequency, k0, .. } = *lines;
    let regions = Vec::from_iter((0..=lines.planes.len()).map(|own| lines.region(own)));
    let closed = || regions.iter().filter(|own| own.is_closed()).map(|own| (own, own.thickness()));
    // The field inside lossy plates slows the wave between them, the more so if they share it with the next.
    let shunts: f64 = lines.planes.iter().map(|own| own.tee.shunt.norm()).sum();
    let slowing = closed()
        .map(|(own, spacing)| {
            1.0 + (own.ends[0].depth(k0) + own.ends[1].depth(k0) + 2.0 * shunts) / spacing
        })
        .fold(1.0, f64::max);
    let largest = lines.permittivities().map(|eps| eps.norm()).fold(1.0, f64::max);
    let loss_angle = lines.permittivities().map(|eps| -eps.arg()).fold(0.0, f64::max);
    // formulation.md (G13).
    let bound = k0 * (slowing * largest / (loss_angle / 2.0).cos()).sqrt();
    // An inductive plane guides a wave by itself.
    let bound = bound.hypot(2.0 * largest * k0 * k0 * shunts);
    let wavelengths = bound * distance / TAU;
    if wavelengths > MOST_WAVELENGTHS {
        let limit = MOST_WAVELENGTHS;
        return Err(GreenError::TooManyWavelengths { frequency, distance, wavelengths, limit });
    }
    // Between two plates, a pole passes through the origin at its cut-off, where they are over a radian apart.
    let resonates =
        |(number, own): (usize, &TransmissionLines)| {
            let (sections, mut alone) = (lines.sections_of(number), own.clone());
            let within = lines
                .spans
                .iter()
                .filter(|span| sections.start <= span.low && span.high <= sections.end);
            alone.spans.extend(within.map(|span| Span {
                low: span.low - sections.start,
                high: span.high - sections.start,
            }));
            own.is_closed()
                && own.thickness() * k0 * largest.sqrt() > 1.0
                && !alone.spans.is_empty()
                && kernels::of_sheets(&alone, Complex64::ZERO)[0].norm()
                    > MOST_RESONANCE * own.thickness()
        };
    if regions.iter().enumerate().any(resonates) {
        return Err(GreenError::AtCutOff(frequency));
    }
    let nearest = k0 * if closed().next().is_some() { 1e-5 } else { 0.2 };
    Ok(Singularities { nearest: nearest / (10.0 * shunts * nearest).max(1.0), bound })
}

/// The largest real wavenumber of any wave that the stack alone carries far: its slowest surface or
/// parallel-plate wave, or that of a half-space. Losses are left out.
pub fn far_wavenumber(stack: &Stack, frequency: f64) -> f64 {
    if !stack.planes.is_empty() {
        return stack
            .regions()
            .map(|own| far_wavenumber(&own.stack, frequency))
            .fold(0.0, f64::max);
    }
    let stack = &stack.without_dielectric_loss(frequency);
    let slowest = POLARISATIONS
        .into_iter()
        .filter_map(|polarisation| guided_waves(stack, frequency, polarisation).next());
    slowest.fold(vacuum_wavenumber(frequency) * densest_half_space(stack).sqrt(), f64::max)
}

/// The wavenumbers of the guided waves of a stack with no plane, without its losses and largest first.
pub fn guided_waves(
    stack: &Stack,
    frequency: f64,
    polarisation: Polarisation,
) -> impl Iterator<Item = f64> {
    let k0 = vacuum_wavenumber(frequency);
    let phase = move |effective_er: f64| excess_phase(stack, k0, polarisation, effective_er);
    let cut_off = |own: Dielectric| own.axes()[polarisation as usize].er;
    let least = stack.media().skip(stack.layers.len()).map(cut_off).fold(0.0, f64::max);
    let most = stack.densest_er();
    let total = if most > least { phase(least) } else { 0.0 };
    let targets = (0..).map(|order| f64::from(order) * PI);
    targets.take_while(move |&target| target < total).map(move |target| {
        let (mut low, mut high) = (least, most);
        while high - low > f64::EPSILON * high {
            let middle = 0.5 * (low + high);
            *(if phase(middle) > target { &mut low } else { &mut high }) = middle;
        }
        k0 * high.sqrt()
    })
}

/// The frequencies within `band` at which a stack with no plane guides a wave of one `wavenumber`, rising and
/// without its losses. Each comes with its order along z, from 0.
pub fn standing_waves(
    stack: &Stack,
    wavenumber: f64,
    polarisation: Polarisation,
    [low, high]: [f64; 2],
) -> Vec<(usize, f64)> {
    let in_vacuum = wavenumber / vacuum_wavenumber(1.0);
    // Causal media are denser at low frequencies.
    let (low, high) = (
        low.max(0.5 * in_vacuum / stack.densest_er().sqrt()),
        high.min(in_vacuum / densest_half_space(stack).sqrt() * (1.0 - 1e-9)),
    );
    let phase = |frequency: f64| {
        let stack = stack.without_dielectric_loss(frequency);
        excess_phase(
            &stack,
            vacuum_wavenumber(frequency),
            polarisation,
            (in_vacuum / frequency).powi(2),
        )
    };
    if low >= high {
        return Vec::new();
    }
    let [first, end] = [low, high].map(|own| (phase(own) / PI).ceil() as usize);
    let of_order = |order: usize| {
        let (mut low, mut high) = (low, high);
        while high - low > 1e-10 * high {
            let middle = low.midpoint(high);
            *(if phase(middle) < order as f64 * PI { &mut low } else { &mut high }) = middle;
        }
        (order, high)
    };
    (first..end).map(of_order).collect()
}

/// The larger εr of the half-spaces. Zero between two ground planes.
pub(crate) fn densest_half_space(stack: &Stack) -> f64 {
    stack.axes().skip(2 * stack.layers.len()).map(|medium| medium.er).fold(0.0, f64::max)
}

/// The angle of (f, p·f′/k0) at the top, less the one that the upper boundary asks for.
fn excess_phase(stack: &Stack, k0: f64, polarisation: Polarisation, effective_er: f64) -> f64 {
    let weight = |medium: Dielectric| match polarisation {
        Polarisation::Te => 1.0,
        Polarisation::Tm => 1.0 / medium.er,
    };
    // −u²/k0².
    let excess = |medium: Dielectric| {
        let own = medium.axes()[polarisation as usize].er;
        (own - effective_er) * (medium.er / own)
    };
    let boundary = |side: Boundary| match (side.medium(), polarisation) {
        (None, Polarisation::Te) => -FRAC_PI_2,
        (None, Polarisation::Tm) => 0.0,
        (Some(medium), _) => -(weight(medium) * (-excess(medium)).sqrt()).atan(),
    };
    // The angle is zero where f′ = 0, which keeps its digits in electrically thin stacks.
    let mut angle = boundary(stack.below);
    for layer in &stack.layers {
        let (p, depth) = (weight(layer.medium), k0 * layer.thickness);
        let excess = excess(layer.medium);
        let q = excess.abs().sqrt();
        let turns = (angle / PI).round();
        let (sin, cos) = (angle - turns * PI).sin_cos();
        angle = turns * PI;
        if excess > 0.0 {
            let inner = sin.atan2(p * q * cos) + q * depth;
            let turns = (inner / PI).round();
            angle += turns * PI + (p * q * (inner - turns * PI).tan()).atan();
        } else {
            let reach = if q == 0.0 { depth } else { (q * depth).tanh() / q };
            let end = (sin + p * excess * reach * cos).atan2(cos - reach / p * sin);
            // A decaying field turns the angle by less than π, and never back through a zero of f.
            angle += if end < -FRAC_PI_2 - 1e-9 { end + 2.0 * PI } else { end };
        }
    }
    angle + boundary(stack.above)
}

/// Stops when u² has settled to rounding error in u² + k0².
pub(crate) fn secant_root(
    function: impl Fn(Complex64) -> Complex64,
    start: Complex64,
    k0_squared: f64,
) -> Option<Complex64> {
    let (mut previous, mut u) = (1.0001 * start, start);
    let mut previous_value = function(previous);
    for _ in 0..30 {
        let value = function(u);
        let step = value * (u - previous) / (value - previous_value);
        (previous, previous_value, u) = (u, value, u - step);
        if (step * u).norm() < 1e-13 * (u.norm_sqr() + k0_squared) {
            return Some(u);
        }
    }
    None
}

/// Of spectral functions of kρ², by Cauchy's integral round a circle. Its error is the radius over the
/// distance to any other singularity, to the power of its points.
pub(crate) fn residues(
    spectral: impl Fn(Complex64) -> Vec<Complex64>,
    pole: Complex64,
    radius: f64,
) -> Vec<Complex64> {
    const POINTS: u8 = 6;
    let mut sums = Vec::new();
    for point in 0..POINTS {
        let offset =
            Complex64::from_polar(radius, TAU * (f64::from(point) + 0.5) / f64::from(POINTS));
        let values = spectral(pole + offset);
        sums.resize(values.len(), Complex64::ZERO);
        sums.iter_mut().zip(values).for_each(|(sum, own)| *sum += own * offset / f64::from(POINTS));
    }
    sums
}
