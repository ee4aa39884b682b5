//! The drawn dielectrics, each with all that lies only where it does.

use super::field::Read;
use super::geometry::Geometry;
use super::shapes::Drawing;
use super::stack::{StackEntry, Stackup, Substance};
use crate::diagnostic::{Code, Diagnostic};
use planarem_geometry::{Point, Ring, area, edges, even_odd, perimeter, pieces, ring_area};
use planarem_mom::DrawnDielectric;

/// A coating that polarises less than this fraction as much as its board is left without end.
const FAINT_COATING: f64 = 0.05;

/// Gives `geometry` the outline of each.
pub fn read(geometry: &mut Geometry, drawing: &Drawing, stackup: &Stackup) -> Read<()> {
    for (shapes, entry) in drawing.dielectrics.iter().zip(stackup.drawn()) {
        let region =
            if shapes.shapes.is_empty() { <_>::default() } else { geometry.healed(shapes)? };
        if region.rings.is_empty() {
            let cause = format!("the drawn dielectric {:?} lies nowhere", entry.name);
            let remedy =
                format!("add a [[shape]] with layer = {:?}, or leave out `drawn`", entry.name);
            return Err(
                Diagnostic::new(Code::InvalidGeometry, cause, remedy).at(entry.span.clone())
            );
        }
        geometry.dielectrics.push(region.rings);
    }
    Ok(())
}

/// Its own heights, with those of the metals that it lies beside and of a coating on it.
fn heights(stackup: &Stackup, entry: &StackEntry) -> [f64; 2] {
    let (Substance::Dielectric(medium), [mut low, mut high]) = (entry.substance, entry.heights)
    else {
        return entry.heights;
    };
    let strength = |own: &StackEntry| match own.substance {
        Substance::Dielectric(medium) | Substance::Coating(medium, _) => {
            (own.heights[1] - own.heights[0]) * (medium.er - 1.0)
        }
        Substance::Metal(_) => 0.0,
    };
    let place =
        stackup.entries.iter().position(|own| std::ptr::eq(own, entry)).expect("it is listed");
    let is_beside = |own: &&StackEntry| {
        matches!(own.substance, Substance::Metal(_))
            && stackup.stack.medium_at(own.heights[0].midpoint(own.heights[1])) == medium
    };
    if let Some(metal) = stackup.entries[..place]
        .iter()
        .rfind(|own| !matches!(own.substance, Substance::Coating(..)))
        .filter(is_beside)
        .filter(|own| !own.lies_below)
    {
        low = metal.heights[0];
    }
    if let Some(metal) =
        stackup.entries.get(place + 1).filter(is_beside).filter(|own| own.lies_below)
    {
        high = metal.heights[1];
    }
    let coatings = stackup
        .entries
        .iter()
        .skip(place + 2)
        .take_while(|own| matches!(own.substance, Substance::Coating(..)) && !own.is_drawn);
    if coatings.clone().map(strength).sum::<f64>() > FAINT_COATING * strength(entry) {
        high = coatings
            .fold(high, |high, own| if own.heights[0] == high { own.heights[1] } else { high });
    }
    [low, high]
}

/// Those that lie on each other with one outline are one.
pub fn solved(stackup: &Stackup, geometry: &Geometry) -> Vec<DrawnDielectric> {
    let mut all = Vec::<DrawnDielectric>::new();
    for (entry, rings) in stackup.drawn().zip(&geometry.dielectrics) {
        let [low, high] = heights(stackup, entry);
        match all.last_mut() {
            Some(last) if last.heights[1] >= low && last.rings == *rings => last.heights[1] = high,
            last => {
                let low = last.map_or(low, |own| own.heights[1].max(low));
                all.push(DrawnDielectric { heights: [low, high], rings: rings.clone() });
            }
        }
    }
    all
}

/// What the closed strokes of a board's outline enclose, up to their centre lines. Outlines in outlines are holes. Filled shapes stay.
pub fn enclosed(strokes: &[Ring]) -> Vec<Ring> {
    let centre_line = |piece: &[Ring]| {
        let half = area(piece) / piece.iter().map(|ring| perimeter(ring)).sum::<f64>();
        let inner = piece[1..]
            .iter()
            .min_by(|a, b| ring_area(a).total_cmp(&ring_area(b)))
            .filter(|_| area(piece) < 0.5 * ring_area(&piece[0]))?;
        // The inside of a stroke is round where the outline turns inward.
        let mut corners: Vec<Point> = inner.iter().rev().copied().collect();
        corners.dedup_by(|a, b| a.distance(*b) < 0.5 * half);
        let sides = Vec::from_iter(edges(&corners).map(planarem_geometry::segment::outward));
        let moved = |own: usize| {
            let [before, after] = [sides[(own + sides.len() - 1) % sides.len()], sides[own]];
            corners[own] + half * (before + after) / (1.0 + before.dot(after)).max(0.5)
        };
        Some(Ring::from_iter((0..corners.len()).map(moved)))
    };
    let loops = Vec::from_iter(pieces(strokes).filter_map(centre_line));
    even_odd(&loops)
        .ok()
        .filter(|_| !loops.is_empty())
        .map_or_else(|| strokes.to_vec(), |own| own.outlines)
}
