//! Where metal touches the walls.

use crate::circuit::{Circuit, Edge, Port, Via};
use planarem_geometry::segment::{length, outward};
use planarem_geometry::{Rect, Ring, Segment, edges, perimeter, pieces};

/// As a fraction of the box.
const ROUNDING: f64 = 1e-10;
/// A piece is a pour if this fraction of its outline lies on the walls. With less, it may be a resonator.
const POUR_FRACTION: f64 = 0.125;
/// A via's own wall would meet its image, so it stays this fraction of its width away.
const VIA_CLEARANCE: f64 = 0.02;

pub fn is_on_wall(walls: Rect, edge: Segment) -> bool {
    let lies_at = |axis: usize, line: f64| {
        edge.iter().all(|end| (end[axis] - line).abs() <= ROUNDING * walls.longer_side())
    };
    (0..2).any(|axis| walls.interval(axis).into_iter().any(|line| lies_at(axis, line)))
}

/// The edges of some `rings` that lie on a wall.
pub fn on_walls(walls: Option<Rect>, rings: &[Ring]) -> impl Iterator<Item = Segment> + '_ {
    walls.into_iter().flat_map(move |walls| {
        rings.iter().flat_map(|ring| edges(ring)).filter(move |&edge| is_on_wall(walls, edge))
    })
}

/// Those edges of the pours, which no line port is on.
pub fn pours_on_walls(circuit: &Circuit) -> Vec<Edge> {
    let mut all = Vec::new();
    for (metal, own) in circuit.metals.iter().enumerate().filter(|own| !circuit.is_plane(own.0)) {
        for piece in pieces(&own.rings) {
            let touching = Vec::from_iter(
                on_walls(circuit.walls, &piece[..1]).map(|ends| Edge { metal, ends }),
            );
            let is_driven = circuit.line_ports().any(|(_, line)| touching.contains(&line.edge));
            if !is_driven
                && touching.iter().map(|own| length(own.ends)).sum::<f64>()
                    >= POUR_FRACTION * perimeter(&piece[0])
            {
                all.extend(touching);
            }
        }
    }
    all
}

/// Its ports, of which each on a wall has the pours on that wall among its grounds.
pub fn with_wall_grounds(circuit: &Circuit) -> Vec<Port> {
    let (mut ports, pours) = (circuit.ports.clone(), pours_on_walls(circuit));
    for port in &mut ports {
        if let Port::Line(line) = port
            && circuit.walls.is_some_and(|walls| is_on_wall(walls, line.edge.ends))
        {
            let regions =
                |edge: &Edge| circuit.stack.regions_at(circuit.metals[edge.metal].heights[0]);
            let is_beside = |own: &&Edge| {
                outward(own.ends).dot(outward(line.edge.ends)) > 0.5
                    && regions(own) == regions(&line.edge)
            };
            let new = Vec::from_iter(
                pours.iter().filter(is_beside).filter(|own| !line.grounds.contains(own)).copied(),
            );
            line.grounds.extend(new);
        }
    }
    ports
}

pub fn clear_of_walls(mut via: Via, walls: Option<Rect>) -> Via {
    if let Some((walls, bounds)) = walls.zip(Rect::around(via.rings[0].iter().copied())) {
        let room = walls.grown(-VIA_CLEARANCE * bounds.size().min_element());
        let within = Rect::spanning([bounds.low.max(room.low), bounds.high.min(room.high)]);
        if within != bounds {
            let shrunk = |point| within.low + (point - bounds.low) * within.size() / bounds.size();
            via.rings.iter_mut().flatten().for_each(|point| *point = shrunk(*point));
        }
    }
    via
}
