//! The distances at which the kernels are tabulated, and the interpolation between them.
//!
//! The grid serves a whole sweep, so that near-pair weights are integrated once. With
//! x = 1 + ρ/ρ0, each octave of x is cut into equal intervals: the exponent of x then finds an
//! interval with no logarithm or search. On each interval a kernel is the polynomial through the
//! nearest `STENCIL` nodes: formulation.md (G19).

use crate::openings::FILLING_REACH;
use crate::profile::ZProfile;
use planarem_media::{Stack, vacuum_wavenumber};
use std::f64::consts::PI;

/// Nodes per interpolating polynomial.
pub const STENCIL: usize = 6;
/// The quasi-static kernels change on the scale of ρ itself, so the steps are a fraction of it.
const LEAST_INTERVALS_PER_OCTAVE: f64 = 8.0;
/// The phase across one interval, in radians; six points then interpolate a wave to 2e-5.
const PHASE_STEP: f64 = 0.4;
/// After this many decay lengths an evanescent wave is 2e-8, below the floor of the table's bound.
const EVANESCENT_REACH: f64 = 18.0;

/// With so many across it, a box's window is interpolated to 2e-5.
const WINDOW_STEPS: f64 = 40.0;

/// Not a round number, so that a regular mesh puts no pair on a node. The slopes jump there, and rounding
/// would choose the side.
const UNIT_SHARE: f64 = 0.999_371_3;

/// Within one octave, the position among the nodes is `ρ·scale + offset`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Octave {
    pub scale: f64,
    pub offset: f64,
}

#[derive(Clone, Debug)]
pub struct RadialGrid {
    inverse_unit: f64,
    octaves: Vec<Octave>,
    nodes: Vec<f64>,
    cardinals: Vec<[[f64; STENCIL]; STENCIL]>,
}

impl RadialGrid {
    /// A grid from 0 to at least `reach`, up to `top_frequency`. The kernels of a z-segment are
    /// logarithmic at small distances, and are resolved down to `finest`.
    pub fn new(
        stack: &Stack,
        profiles: &[ZProfile],
        finest: f64,
        top_frequency: f64,
        reach: f64,
    ) -> Self {
        Self::with_window(stack, profiles, finest, top_frequency, [reach, f64::INFINITY])
    }

    /// For kernels that a `window` of that length ends.
    pub fn with_window(
        stack: &Stack,
        profiles: &[ZProfile],
        finest: f64,
        top_frequency: f64,
        [reach, window]: [f64; 2],
    ) -> Self {
        let widest = PHASE_STEP / (vacuum_wavenumber(top_frequency) * stack.densest_er().sqrt());
        let (widest, finest) = (widest.min(window / WINDOW_STEPS), finest.min(window / 4.0));
        let finest = finest.min(finest_in_planes(stack, profiles, top_frequency));
        let unit = UNIT_SHARE
            * (stretches(stack)[0] * finest_feature(stack, profiles)).min(finest).min(reach);
        let (mut octaves, regions) = (Vec::new(), Vec::from_iter(stack.regions()));
        let mut nodes = vec![0.0];
        let mut span = unit;
        while nodes[nodes.len() - 1] <= reach {
            let start = span - unit;
            let widest =
                regions.iter().map(|own| evanescent_step(&own.stack, start)).fold(widest, f64::min);
            let count =
                (f64::from(start < window) * span / widest).max(LEAST_INTERVALS_PER_OCTAVE).ceil();
            let scale = count / span;
            octaves.push(Octave { scale, offset: (nodes.len() - 1) as f64 - start * scale });
            let margin = (STENCIL / 2) as f64 / scale;
            let ends = (1..=count as usize).map(|i| start + i as f64 / scale);
            nodes.extend(ends.take_while(|&end| end <= reach + margin));
            span *= 2.0;
        }
        let cardinals = (0..nodes.len() - 1).map(|i| cardinal_polynomials(&nodes, i)).collect();
        Self { inverse_unit: 1.0 / unit, octaves, nodes, cardinals }
    }

    /// Its first nodes, up to a stencil past `reach`.
    pub(crate) fn up_to(&self, reach: f64) -> Self {
        let count =
            (self.nodes.partition_point(|&node| node < reach) + STENCIL).min(self.nodes.len());
        let nodes = self.nodes[..count].to_vec();
        let cardinals = (0..count - 1).map(|i| cardinal_polynomials(&nodes, i)).collect();
        Self { nodes, cardinals, ..self.clone() }
    }

    /// The distances, ascending from zero.
    pub fn nodes(&self) -> &[f64] {
        &self.nodes
    }

    /// 1/ρ0.
    pub fn inverse_unit(&self) -> f64 {
        self.inverse_unit
    }

    pub fn octaves(&self) -> &[Octave] {
        &self.octaves
    }

    #[inline(always)]
    pub fn octave(&self, distance: f64) -> usize {
        ((1.0 + distance * self.inverse_unit).to_bits() >> 52) as usize - 1023
    }

    /// The interval that holds `distance`, and the position in it from 0 to 1.
    #[inline(always)]
    pub fn locate(&self, distance: f64) -> (usize, f64) {
        let (interval, position, _) = self.locate_with_scale(distance);
        (interval, position)
    }

    /// Also the inverse of the interval's width.
    #[inline(always)]
    pub fn locate_with_scale(&self, distance: f64) -> (usize, f64, f64) {
        let octave = self.octaves[self.octave(distance)];
        let position = distance * octave.scale + octave.offset;
        let interval = position as i32;
        (interval as usize, position - f64::from(interval), octave.scale)
    }

    /// The first of the nodes that `interval` interpolates.
    pub fn stencil_start(&self, interval: usize) -> usize {
        stencil_start(self.nodes.len(), interval)
    }

    /// For each node of the stencil, its Lagrange polynomial in the position, constant term first.
    pub fn cardinals(&self, interval: usize) -> &[[f64; STENCIL]; STENCIL] {
        &self.cardinals[interval]
    }

    /// The integrals of those over the interval.
    pub fn integrals(&self, interval: usize) -> [f64; STENCIL] {
        let width = self.nodes[interval + 1] - self.nodes[interval];
        self.cardinals[interval].map(|own| {
            own.iter().zip(1..).map(|(term, order)| width * term / f64::from(order)).sum()
        })
    }
}

/// The least and the most by which any medium stretches heights, for either polarisation.
fn stretches(stack: &Stack) -> [f64; 2] {
    stack
        .media()
        .map(|own| own.stretch())
        .fold([1.0; 2], |[least, most], own| [least.min(own), most.max(own)])
}

/// The shortest vertical distance that shapes the kernels: to an interface, or between z-profiles.
fn finest_feature(stack: &Stack, profiles: &[ZProfile]) -> f64 {
    let heights: Vec<_> = profiles.iter().flat_map(|z| [z.low, z.high]).collect();
    stack
        .faces()
        .flat_map(|face| heights.iter().map(move |height| (face - height).abs()))
        .chain(heights.windows(2).map(|pair| (pair[0] - pair[1]).abs() / 2.0))
        .filter(|&distance| distance > stack.coincident())
        .fold(f64::INFINITY, f64::min)
}

/// The same within the planes that have openings: their thickness, and how far a field enters their metal.
fn finest_in_planes(stack: &Stack, profiles: &[ZProfile], frequency: f64) -> f64 {
    let opened = profiles
        .iter()
        .filter(|own| own.flow.is_magnetic())
        .filter_map(|own| stack.plane_at(own.low));
    let lengths = opened.map(|own| stack.planes[own]).flat_map(|plane| {
        let tee = plane.tee(frequency);
        [FILLING_REACH * plane.thickness(), (tee.arms[0] + tee.shunt).norm() / 2.0]
    });
    lengths.filter(|&own| own > 0.0).fold(f64::INFINITY, f64::min)
}

/// Between two ground planes the kernels fall as exp(−πρ/spacing), which needs steps like those of
/// a wave until nothing is left.
fn evanescent_step(stack: &Stack, distance: f64) -> f64 {
    let [shortest, longest] = stretches(stack).map(|own| own * stack.thickness() / PI);
    if stack.is_closed() && distance < EVANESCENT_REACH * longest {
        PHASE_STEP * shortest
    } else {
        f64::INFINITY
    }
}

fn stencil_start(node_count: usize, interval: usize) -> usize {
    interval.saturating_sub(STENCIL / 2 - 1).min(node_count - STENCIL)
}

fn cardinal_polynomials(nodes: &[f64], interval: usize) -> [[f64; STENCIL]; STENCIL] {
    let first = stencil_start(nodes.len(), interval);
    let width = nodes[interval + 1] - nodes[interval];
    let position = |i: usize| (nodes[first + i] - nodes[interval]) / width;
    std::array::from_fn(|own| {
        let mut polynomial = [0.0; STENCIL];
        polynomial[0] = 1.0;
        for other in (0..STENCIL).filter(|&other| other != own) {
            let scale = 1.0 / (position(own) - position(other));
            for power in (0..STENCIL).rev() {
                let lower = if power == 0 { 0.0 } else { polynomial[power - 1] };
                polynomial[power] = (lower - position(other) * polynomial[power]) * scale;
            }
        }
        polynomial
    })
}
