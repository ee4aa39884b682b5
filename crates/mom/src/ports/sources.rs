//! The ports that are voltage sources in the mesh, and what circuit theory adds to them.

use crate::basis::Basis;
use crate::circuit::{Circuit, LumpedPort, Port, Return, Terminal};
use crate::diagnostic::{Diagnostic, Place};
use crate::gauss;
use planarem_codes::Code;
use planarem_media::VACUUM_PERMEABILITY;
use std::f64::consts::PI;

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
    /// In series with the pins, each with its port: formulation.md (P13).
    pub(super) end_inductances: Vec<(usize, f64)>,
}

impl SourcePorts {
    /// Each must be crossed by a basis function, or close a loop.
    pub(crate) fn new(
        circuit: &Circuit,
        basis: &Basis,
        loops: Vec<ClosedLoop>,
    ) -> Result<Self, Diagnostic> {
        let is_solved = |&port: &usize| {
            !matches!(circuit.ports[port], Port::Line(_))
                && loops.iter().all(|own| own.port != port)
        };
        let solved: Vec<_> = (0..circuit.ports.len()).filter(is_solved).collect();
        let is_loose = |&&port: &&usize| basis.crossings.iter().all(|own| own.port != port);
        if let Some(&port) = solved.iter().find(is_loose) {
            return Err(Self::no_contact(port));
        }
        let pins: Vec<_> = circuit.lumped_ports().filter(|(_, port)| port.is_pin).collect();
        let of_pin = |&(port, pin): &(usize, &LumpedPort)| {
            let distances = pins
                .iter()
                .map(|(_, other)| other.terminal.center().distance(pin.terminal.center()));
            let others = distances.zip(&pins).filter(|(_, (other, _))| *other != port);
            let nearest = others.map(|(distance, _)| distance).fold(f64::INFINITY, f64::min);
            Some((port, end_inductance(circuit, pin, nearest)?))
        };
        let end_inductances = pins.iter().filter_map(of_pin).collect();
        Ok(Self { solved, loops, end_inductances })
    }

    pub(crate) fn no_contact(port: usize) -> Diagnostic {
        let cause = "this source makes no contact with the metal";
        Diagnostic::new(Code::MisplacedPort, cause, "move it, or make its radius smaller")
            .at(Place::Port(port))
    }

    pub fn count(&self) -> usize {
        self.solved.len() + self.loops.len()
    }
}

/// What a line that ends in `pin` lacks: its mutual inductance with what would continue it. The current
/// of a pin that is `nearest` away may do that itself. `None` if a return lies on the pin's own metal.
fn end_inductance(circuit: &Circuit, pin: &LumpedPort, nearest: f64) -> Option<f64> {
    let (stack, heights) = (&circuit.stack, |own: Terminal| circuit.metals[own.metal()].heights);
    let planes = [(stack.below, 0.0), (stack.above, stack.thickness())].into_iter();
    let planes =
        planes.filter(|(side, _)| side.is_ground() && matches!(pin.back, Return::Facing(_)));
    let [bottom, top] = heights(pin.terminal);
    let (mut below, mut above) = (f64::INFINITY, f64::INFINITY);
    for [low, high] in planes.map(|(_, z)| [z; 2]).chain(pin.returns().map(heights)) {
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
    let of_offset =
        |(t, weight): (f64, f64)| 2.0 * (1.0 - t) * weight * (depth.hypot(t * width) - t * width);
    let reach: f64 = gauss::over(gauss::MOST_POINTS, [0.0, 1.0]).map(of_offset).sum();
    let isolation = -(-(nearest / (2.0 * depth)).powi(2)).exp_m1();
    Some(VACUUM_PERMEABILITY / (4.0 * PI) * reach * isolation)
}
