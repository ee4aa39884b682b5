//! Recognises a patterned shield by its outline.

use crate::outline::Outline;
use planarem_geometry::segment::{inward, length, middle, outward};
use planarem_geometry::{Ring, Segment, Vector};

const FEWEST_EDGES: usize = 40;
/// This share of a comb's outline bounds its teeth.
const TOOTH_SHARE: f64 = 0.8;
/// The slot beside a tooth is at most this many times as wide as the tooth.
const WIDEST_SLOT: f64 = 3.1;
/// The way round a tooth's tip, or its slot's end, is at most this many times the piece's size.
const LONGEST_WAY: f64 = 2.1;

/// Whether a piece is mostly dead ends side by side. A meander's two sides, and the two plates of an
/// interdigital capacitor, are much further apart along the outline.
pub fn is_comb(piece: &[Ring]) -> bool {
    if piece.iter().map(Vec::len).sum::<usize>() < FEWEST_EDGES {
        return false;
    }
    let outline = Outline::new(piece, &[]);
    let longest = LONGEST_WAY * outline.pieces[0].bounds.longer_side();
    let of_tooth = |(edge, segment): (usize, Segment)| {
        let across = |toward: Vector| {
            let hit = outline.index.first_hit(middle(segment), toward, f64::INFINITY)?;
            (outline.way_round(edge, hit.segment) < longest).then_some(hit.distance)
        };
        let (width, slot) = (across(inward(segment))?, across(outward(segment))?);
        (slot < WIDEST_SLOT * width).then_some(length(segment))
    };
    let of_teeth: f64 =
        outline.segments(0..outline.edges.len()).enumerate().filter_map(of_tooth).sum();
    of_teeth > TOOTH_SHARE * outline.pieces[0].perimeter
}
