//! Decides whether a thick metal that bears no signal may be solved as one sheet.

use super::allowances::Allowances;
use super::piecework::Piecework;
use crate::circuit::End;
use planarem_geometry::segment::{length, point_along};
use planarem_geometry::{Segment, SegmentIndex, edges};
use planarem_mesh::{Exposure, MetalLayer};
use std::collections::{BTreeSet, HashSet};

/// With fewer edges and walls of vias than this, the walls cost little.
const FEWEST_EDGES: usize = 64;
/// A wall changes the field over about this fraction of its height times the distance to the signal.
const WALL_REACH: f64 = 0.5;
/// A bystander's thickness, over its distance from the signals, is at most this many of the policy's
/// shares (0.1). Its neighbours screen its walls.
const THICKEST_BYSTANDER: f64 = 100.0;
const FLUSH: f64 = 0.1;
/// Along an edge the field is sampled at no more places than this.
const MOST_SAMPLES: f64 = 32.0;

pub fn is_cluttered(layers: &[MetalLayer]) -> bool {
    let thick = layers.iter().filter(|layer| layer.has_walls);
    thick.flat_map(|layer| layer.rings.iter().chain(&layer.junctions)).map(Vec::len).sum::<usize>()
        >= FEWEST_EDGES
}

/// The face that looks at the signals, if they all lie on one side and can afford the error.
/// The rings that are `gone` do not count.
pub fn face(
    work: &Piecework,
    metal: usize,
    bystanders: &BTreeSet<usize>,
    gone: &HashSet<usize>,
    exposure: &Exposure,
    allowances: &mut Allowances,
) -> Option<usize> {
    let layer = &work.layers[metal];
    let [below, above] = [0..metal, metal + 1..work.layers.len()]
        .map(|mut side| side.any(|own| exposure.has_signals(own)));
    // The thickness decides the capacitance of an antipad.
    let is_passed = work.circuit.vias.iter().enumerate().any(|(index, via)| {
        (via.ends[0]..=via.ends[1]).contains(&End::Metal(metal))
            && !via.joins.contains(&metal)
            && !work.is_grounding(index)
    });
    if !layer.has_walls
        || !is_cluttered(work.layers)
        || exposure.has_signals(metal)
        || below == above
        || is_passed
    {
        return None;
    }
    // A via from the far side takes the place of a wall that it is flush with.
    let behind =
        work.circuit.vias.iter().filter(|via| via.ends[usize::from(above)] == End::Metal(metal));
    let vias = SegmentIndex::new(behind.flat_map(|via| &via.rings).flat_map(|ring| edges(ring)));
    let (thickness, mut errors) = (layer.heights[1] - layer.heights[0], Vec::new());
    for (index, piece) in work.pieces.iter().enumerate().filter(|(_, piece)| piece.metal == metal) {
        let kept = (piece.first_ring..).zip(piece.rings).filter(|(ring, _)| !gone.contains(ring));
        let is_wall = |edge: &Segment| layer.ports.iter().all(|port| port.edge != *edge);
        for edge in kept.flat_map(|(_, ring)| edges(ring)).filter(is_wall) {
            let count = (length(edge) / layer.edge_scale.min(10.0 * thickness))
                .ceil()
                .clamp(1.0, MOST_SAMPLES);
            for step in 0..count as usize {
                let place = point_along(edge, (step as f64 + 0.5) / count);
                if vias.distance(place) < FLUSH * thickness {
                    continue;
                }
                let signal = exposure.at(metal, place)?;
                if !bystanders.contains(&index) {
                    let volume = WALL_REACH * length(edge) / count * thickness * signal.distance;
                    errors.push((volume * signal.density, signal));
                } else if thickness > THICKEST_BYSTANDER * allowances.share * signal.distance {
                    return None;
                }
            }
        }
    }
    allowances.afford(&errors).then_some(usize::from(above))
}
