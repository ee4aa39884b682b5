//! Estimates of how a stack guides a line, which size the feeds before any mode is known.

use crate::circuit::{Circuit, Edge, LinePort};
use planarem_geometry::Rect;
use planarem_geometry::segment::{direction, distance_to, length, middle};
use planarem_media::{Boundary, Region, SPEED_OF_LIGHT, Stack, vacuum_wavenumber};
use std::f64::consts::FRAC_PI_2;

/// The radians by which the line's wave gains on the stack's own across the window.
const PHASE_LEAD: f64 = 56.0;
/// At low frequencies no lead builds up, and the near field, which falls as 1/x³, sets the length.
const WINDOW_IN_HEIGHTS: [f64; 2] = [200.0, 700.0];
/// Between two planes the near field falls as exp(−πx/spacing).
const STRIPLINE_WINDOW_IN_SPACINGS: f64 = 28.0;
/// Between two planes, these are the fractions by which a line's β² may differ from that of their
/// own wave: below the first they count as stitched, and above the second not at all.
const STITCHED: [f64; 2] = [0.1, 0.3];
/// Each side of a strip has the capacitance of a plate that is this many heights wider.
const FRINGE_IN_HEIGHTS: f64 = 0.88;

#[derive(Clone, Copy, Debug)]
pub struct Substrate {
    /// From the middle of the strip to the nearest ground, drawn or endless.
    pub height: f64,
    /// The εr of the layers between the metal and that plane, in series.
    er: f64,
    /// The lowest εr on the metal's other side.
    cover_er: f64,
    /// Between two ground planes with one medium, where fields die away exponentially.
    stripline_spacing: Option<f64>,
}

impl Substrate {
    /// `None` if the line has no return.
    pub fn new(circuit: &Circuit, line: &LinePort) -> Option<Self> {
        let (stack, own) = (&circuit.stack, circuit.metals[line.edge.metal].heights);
        if !line.slots.is_empty() {
            // Its return is across the slots.
            let ends = line.slots.iter().flat_map(|own| own.0.ends);
            let height = Rect::around(ends)?.size().length() / line.slots.len() as f64;
            return Some(Self {
                height,
                er: stack.densest_er(),
                cover_er: 1.0,
                stripline_spacing: None,
            });
        }
        let Region { stack, bottom } = &stack.region(*stack.regions_at(own[0]).start());
        let to_drawn = |ground: &Edge| {
            let other = circuit.metals[ground.metal].heights;
            let rise = (other[0] - own[1]).max(own[0] - other[1]).max(0.0);
            distance_to(ground.ends, middle(line.edge.ends)).hypot(rise)
        };
        let er = stack.densest_er();
        let (place, across) = (middle(line.edge.ends), direction(line.edge.ends));
        let to_walls = circuit
            .walls
            .iter()
            .flat_map(|own| [own.low, own.high])
            .map(|corner| (corner - place).dot(across).abs());
        let drawn = line.grounds.iter().map(to_drawn).chain(to_walls).reduce(f64::min);
        let drawn = drawn.map(|height| Self { height, er, cover_er: 1.0, stripline_spacing: None });
        let endless = own.into_iter().filter_map(|face| Self::over_plane(stack, face - bottom, er));
        endless.chain(drawn).min_by(|a, b| a.height.total_cmp(&b.height))
    }

    fn over_plane(stack: &Stack, metal: f64, largest_er: f64) -> Option<Self> {
        let height = stack.distance_to_ground(metal).filter(|&height| height > 0.0)?;
        let is_below = stack.below.is_ground() && height == metal;
        let between = if is_below { [0.0, metal] } else { [metal, stack.thickness()] };
        let (mut bottom, mut elastance) = (0.0, 0.0);
        let mut cover_er = match if is_below { stack.above } else { stack.below } {
            Boundary::Ground | Boundary::LossyGround(..) | Boundary::Cover(_) => f64::INFINITY,
            Boundary::HalfSpace(medium) => medium.er,
        };
        let has_two_grounds = cover_er.is_infinite();
        for layer in &stack.layers {
            let inside =
                (between[1].min(bottom + layer.thickness) - between[0].max(bottom)).max(0.0);
            elastance += inside / layer.medium.vertical().er;
            if inside < 0.5 * layer.thickness {
                cover_er = cover_er.min(layer.medium.er);
            }
            bottom += layer.thickness;
        }

        Some(Self {
            height,
            er: height / elastance,
            cover_er: cover_er.min(largest_er),
            stripline_spacing: (has_two_grounds && is_homogeneous(stack))
                .then(|| stack.thickness()),
        })
    }

    /// Metal closer to a feed than this disturbs its mode.
    pub fn fringe(&self) -> f64 {
        2.0 * self.height
    }

    /// The cut-off of the first higher mode, where the strip and its fringe are half a wave wide.
    pub fn second_mode(&self, width: f64) -> f64 {
        let fringe =
            self.stripline_spacing.map_or(0.8 * self.height, |spacing| FRAC_PI_2 * spacing);
        SPEED_OF_LIGHT / (self.er.max(self.cover_er).sqrt() * (2.0 * width + fringe))
    }

    /// The length over which the waves of a strip fade. `far` is the wavenumber of the stack's own.
    pub fn window(&self, far: f64, width: f64, top_frequency: f64) -> f64 {
        if let Some(spacing) = self.stripline_spacing {
            return STRIPLINE_WINDOW_IN_SPACINGS * spacing;
        }
        // Schneider's filling factor.
        let filling = 0.5 + 0.5 / (1.0 + 10.0 * self.height / width).sqrt();
        let effective_er = self.cover_er + filling * (self.er - self.cover_er);
        let lead = vacuum_wavenumber(top_frequency) * effective_er.sqrt() - far;
        let [least, most] = WINDOW_IN_HEIGHTS.map(|heights| heights * self.height);
        (PHASE_LEAD / lead.abs()).clamp(least, most).max(28.0 * width)
    }
}

/// Whether every field meets the same permittivity, so that no line launches the plates' own wave.
fn is_homogeneous(stack: &Stack) -> bool {
    stack.axes().all(|own| own == stack.layers[0].medium.vertical())
}

/// The fraction of the plates' own wave that horizontal currents launch, in each region: formulation.md (G23).
///
/// A line that is nearly as fast as that wave would, between endless planes, take tens of wavelengths
/// to settle into a mode with much of its power far from the strip. No real feed is that long.
pub fn plate_couplings(circuit: &Circuit) -> Vec<f64> {
    circuit
        .stack
        .regions()
        .enumerate()
        .map(|(number, region)| plate_coupling(circuit, number, &region))
        .collect()
}

fn plate_coupling(
    circuit: &Circuit,
    number: usize,
    Region { stack, bottom: base }: &Region,
) -> f64 {
    if !stack.is_closed() || is_homogeneous(stack) || circuit.walls.is_some() {
        return 1.0;
    }
    let faces: Vec<_> = stack.faces().collect();
    let in_series = |[low, high]: [f64; 2]| {
        let layers = stack.layers.iter().zip(faces.windows(2));
        let parts = layers.map(|(layer, z)| {
            (z[1].min(high) - z[0].max(low)).max(0.0) / layer.medium.vertical().er
        });
        (high - low) / parts.sum::<f64>()
    };
    let of_line = |(_, line): (usize, &LinePort)| {
        let [bottom, top] = circuit.metals[line.edge.metal].heights.map(|own| own - base);
        let sides = [[0.0, bottom], [top, stack.thickness()]];
        let [below, above] =
            sides.map(|z| length(line.edge.ends) / (z[1] - z[0]) + FRINGE_IN_HEIGHTS);
        let er = (below * in_series(sides[0]) + above * in_series(sides[1])) / (below + above);
        let lead = (er / in_series([0.0, stack.thickness()]) - 1.0).abs();
        ((lead - STITCHED[0]) / (STITCHED[1] - STITCHED[0])).clamp(0.0, 1.0)
    };
    let is_within = |(_, line): &(usize, &LinePort)| {
        circuit.stack.regions_at(circuit.metals[line.edge.metal].heights[0]) == (number..=number)
    };
    circuit.line_ports().filter(is_within).map(of_line).fold(1.0, f64::min)
}
