//! The ports that are voltage sources in the mesh, and what circuit theory adds to them.

use crate::basis::Basis;
use crate::circuit::{Circuit, LumpedPort, Port, Return, Terminal};
use crate::diagnostic::{Diagnostic, Place};
use crate::gauss;
use planarem_codes::Code;
use planarem_geometry::Point;
use planarem_media::VACUUM_PERMEABILITY;
use std::f64::consts::PI;

/// The share of its lost inductance that a line's end is given back. All of it would make a lone pin a
/// line port, but the two pins of a part do continue some of each other's current.
const GIVEN_BACK: f64 = 0.45;

/// An ideal connection between terminals that other ones join already.
#[derive(Clone, Debug)]
pub struct ClosedLoop {
    pub port: usize,
    /// Its voltage is the sum of these ports', each with a sign.
    pub terms: Vec<(usize, f64)>,
}

#[derive(Clone, Debug)]
pub struct SourcePorts {
    /// Those that have a column of the system, rising.
    pub solved: Vec<usize>,
    pub(super) loops: Vec<ClosedLoop>,
    /// Those that drive magnetic current, of every kind.
    pub(super) magnetic: Vec<usize>,
    /// In series with the pins, by pair of ports: formulation.md (P13).
    pub(super) end_inductances: Vec<([usize; 2], f64)>,
}

/// A pin as the end of a line over its return.
struct LineEnd {
    port: usize,
    place: Point,
    /// To its image.
    depth: f64,
    /// The root of its inductance, which is negative if the return is above.
    root: f64,
}

impl SourcePorts {
    /// Each must be crossed by a basis function, or close a loop. `added` are inductances that Z has in some.
    pub(crate) fn new(
        circuit: &Circuit,
        basis: &Basis,
        loops: Vec<ClosedLoop>,
        added: &[(usize, f64)],
    ) -> Result<Self, Diagnostic> {
        let is_solved = |&port: &usize| {
            (circuit.walls.is_some() || !matches!(circuit.ports[port], Port::Line(_)))
                && loops.iter().all(|own| own.port != port)
        };
        let solved: Vec<_> = (0..circuit.ports.len()).filter(is_solved).collect();
        let is_loose = |&&port: &&usize| basis.crossings.iter().all(|own| own.port != port);
        if let Some(&port) = solved.iter().find(is_loose) {
            return Err(Self::no_contact(port));
        }
        let pins = circuit.lumped_ports().filter(|(_, port)| port.is_pin);
        let ends: Vec<_> =
            pins.filter_map(|(index, pin)| LineEnd::new(circuit, index, pin)).collect();
        let pairs = ends.iter().flat_map(|a| ends.iter().map(move |b| (a, b)));
        let mutual = pairs.map(|(a, b)| ([a.port, b.port], a.mutual(b)));
        let end_inductances =
            mutual.chain(added.iter().map(|&(port, henries)| ([port; 2], -henries))).collect();
        let is_magnetic = |&port: &usize| match &circuit.ports[port] {
            Port::Line(line) => !line.slots.is_empty(),
            Port::Gap { metal, .. } => circuit.is_plane(*metal),
            Port::Lumped(_) => false,
        };
        Ok(Self {
            solved,
            loops,
            magnetic: (0..circuit.ports.len()).filter(is_magnetic).collect(),
            end_inductances,
        })
    }

    /// One for each conductor whose charge is wanted.
    pub(crate) fn of_electrodes(count: usize) -> Self {
        Self {
            solved: (0..count).collect(),
            loops: Vec::new(),
            magnetic: Vec::new(),
            end_inductances: Vec::new(),
        }
    }

    pub(crate) fn no_contact(port: usize) -> Diagnostic {
        let cause = "this source makes no contact with the metal";
        Diagnostic::new(Code::MisplacedPort, cause, "move it, or make its radius smaller")
            .at(Place::Port(port))
    }

    /// Those whose two terminals other ideal connections join.
    pub(crate) fn shorted(&self) -> impl Iterator<Item = Diagnostic> {
        self.loops.iter().filter(|own| own.terms.is_empty()).map(|own| {
            let cause = "this source is shorted: another's list of returns joins its two terminals";
            Diagnostic::new(Code::ShortedSource, cause, "take one of them off that list")
                .at(Place::Port(own.port))
        })
    }

    pub fn count(&self) -> usize {
        self.solved.len() + self.loops.len()
    }
}

impl LineEnd {
    /// `None` if a return lies on the pin's own metal.
    fn new(circuit: &Circuit, port: usize, pin: &LumpedPort) -> Option<Self> {
        let (stack, heights) =
            (&circuit.stack, |own: Terminal| circuit.metals[own.metal()].heights);
        let planes = stack.endless().filter(|_| matches!(pin.back, Return::Facing(_)));
        let [bottom, top] = heights(pin.terminal);
        let (mut below, mut above) = (f64::INFINITY, f64::INFINITY);
        for [low, high] in planes.chain(pin.returns().map(heights)) {
            match (bottom - high, low - top) {
                (gap, _) if gap > 0.0 => below = below.min(gap),
                (_, gap) if gap > 0.0 => above = above.min(gap),
                _ => return None,
            }
        }
        let depth = 2.0 / (below.recip() + above.recip());
        // A wire is like a strip that is twice as wide.
        let is_round = matches!(pin.terminal, Terminal::Disc { .. });
        let width = pin.terminal.width() * if is_round { 2.0 } else { 1.0 };
        let of_offset = |(t, weight): (f64, f64)| {
            2.0 * (1.0 - t) * weight * (depth.hypot(t * width) - t * width)
        };
        let reach: f64 = gauss::over(gauss::MOST_POINTS, [0.0, 1.0]).map(of_offset).sum();
        let root = (GIVEN_BACK * VACUUM_PERMEABILITY / (4.0 * PI) * reach).sqrt();
        let root = if below.is_finite() { root } else { -root };
        Some(Self { port, place: pin.terminal.center(), depth, root })
    }

    fn mutual(&self, other: &Self) -> f64 {
        let product = self.depth * other.depth;
        let overlap = (-(self.place.distance_squared(other.place) / product).powi(2)).exp();
        self.root * other.root * overlap * 2.0 * product
            / (self.depth.powi(2) + other.depth.powi(2))
    }
}
