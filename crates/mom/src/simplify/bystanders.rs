//! Finds the metal that holds only the charge that signals draw onto it: fill, pads and shields.

use super::piecework::Piecework;
use super::{FEWEST, Waves};
use crate::scales::clearance;
use planarem_geometry::{DisjointSets, Rect, area, is_convex, perimeter};
use planarem_mesh::is_comb;
use std::collections::BTreeSet;

/// ω²LC of a bystander is below this, so it resonates at no less than twice the top frequency.
const MOST_DETUNING: f64 = 0.25;
/// A length of metal has at most about this many times μ0 of inductance.
const INDUCTANCE: f64 = 0.5;
/// A convex plate resonates first where half its outline is π radians long, or more.
const LONGEST_PLATE: f64 = 1.4;
/// Plates with more than this many times their fringe's capacitance to the next metal may pass a signal on.
const MOST_RELAYING: f64 = 6.1;
/// A shield is at most this many radians across its diagonal.
const WIDEST_SHIELD: f64 = 1.6;

/// Their numbers among the pieces, rising.
pub fn find(work: &Piecework, waves: &Waves) -> BTreeSet<usize> {
    let mut joined = DisjointSets::new(work.pieces.len());
    for (via, landed) in work.landings.iter().enumerate() {
        if !work.is_grounding(via) {
            landed.windows(2).for_each(|pair| joined.join(pair[0], pair[1]));
        }
    }
    let (mut small, mut shields) = (Vec::new(), Vec::new());
    for group in joined.sets() {
        if group.iter().any(|&piece| work.pieces[piece].is_driven) {
            continue;
        }
        if is_small(work, &group, waves) {
            small.extend(group);
        } else {
            shields.extend(group.into_iter().filter(|&piece| is_shield(work, piece, waves)));
        }
    }
    small.drain(..if small.len() < FEWEST { small.len() } else { 0 });
    small.into_iter().chain(shields).collect()
}

/// Whether some pieces that vias join close no loop, and are far from their lowest resonance.
fn is_small(work: &Piecework, group: &[usize], waves: &Waves) -> bool {
    let (circuit, pieces) = (work.circuit, || group.iter().map(|&piece| &work.pieces[piece]));
    let vias = BTreeSet::from_iter(pieces().flat_map(|piece| piece.vias.iter().copied()));
    let grounding = vias.iter().filter(|&&via| work.is_grounding(via)).count();
    let landings: usize = pieces().map(|piece| piece.vias.len()).sum();
    let is_tree = landings + 1 == group.len() + vias.len() && grounding <= 1;
    if !is_tree || pieces().any(|piece| piece.is_grounded || piece.rings.len() > 1) {
        return false;
    }
    let spans = vias.iter().map(|&via| circuit.span(circuit.vias[via].ends));
    // L over μ0 and C over ε are both lengths.
    let (mut path, mut capacitance, mut wavenumber) =
        (spans.map(|[low, high]| high - low).sum::<f64>(), 0.0, 0.0_f64);
    for piece in pieces() {
        let (length, area) = (perimeter(&piece.rings[0]) / 2.0, area(piece.rings));
        let plates = area / clearance(circuit, &circuit.metals[piece.metal], |_| false);
        if plates > MOST_RELAYING * length {
            return false;
        }
        (path, capacitance) = (path + length, capacitance + length + plates);
        wavenumber = wavenumber.max(waves.wavenumber(piece.metal, area / length));
    }
    let is_plate = vias.is_empty() && pieces().all(|piece| is_convex(&piece.rings[0]));
    wavenumber.powi(2) * INDUCTANCE * path * capacitance < MOST_DETUNING
        || is_plate && wavenumber * path < LONGEST_PLATE
}

fn is_shield(work: &Piecework, piece: usize, waves: &Waves) -> bool {
    let own = &work.pieces[piece];
    let bounds = Rect::around(own.rings[0].iter().copied()).unwrap_or_default();
    let width = 2.0 * area(own.rings) / own.rings.iter().map(|ring| perimeter(ring)).sum::<f64>();
    bounds.size().length() * waves.wavenumber(own.metal, width) < WIDEST_SHIELD
        && is_comb(own.rings)
}
