//! A board's solder mask and its outline, where they change the result.

use super::design::{Design, Origin};
use crate::diagnostic::Code;
use crate::project::enclosed;
use crate::units::figures;
use planarem_geometry::segment::{inward, length, point_along};
use planarem_geometry::{Point, Rect, Ring, SegmentIndex, area, edges, pieces};
use planarem_import::{Role, StackKind};
use std::ops::Range;

pub const MASK: &str = "solder mask";
/// The usual thickness, permittivity and loss tangent of a mask.
const USUAL_MASK: [f64; 3] = [15e-6, 3.6, 0.025];
/// A mask that leaves less of the circuit's edges open has only its pads' openings, and one that leaves more covers only the rest of the board.
const OPEN_SHARES: [f64; 2] = [0.2, 0.9];
/// A piece that fills this share of the layout is a ground, whose edges mostly carry no field.
const GROUND_SHARE: f64 = 0.25;
/// An outline counts if it is within so many of the board's thicknesses of metal with no other behind it, for so many along it.
const NEAR_OUTLINE: [f64; 2] = [4.0, 6.0];

/// What a layer of a file draws of a dielectric.
#[derive(Clone)]
pub struct Drawn<'a> {
    pub origin: Origin<'a>,
    pub label: String,
    /// Of a mask, whose shapes are its openings.
    pub crop: Option<Rect>,
}

/// Points just inside the edges of some `rings`, each with the length that it stands for, of at most `step`.
fn along<'a>(
    rings: impl Iterator<Item = &'a Ring>,
    step: f64,
) -> impl Iterator<Item = (Point, f64)> {
    rings.flat_map(|ring| edges(ring)).flat_map(move |edge| {
        let count = (length(edge) / step).ceil().min(100.0);
        (0..count as usize).map(move |own| {
            (
                point_along(edge, (own as f64 + 0.5) / count) + 1e-3 * step * inward(edge),
                length(edge) / count,
            )
        })
    })
}

/// The stack's entry for the top mask, if it covers the circuit. With `may_draw` it keeps its openings where they are many.
pub fn mask(design: &mut Design, metals: &Range<usize>, may_draw: bool) -> Option<String> {
    let stack = design.stack();
    let listed = stack
        .iter()
        .take_while(|own| own.kind != StackKind::Copper)
        .find(|own| own.kind == StackKind::SolderMask);
    let origin = design.origins().find(|own| own.role() == Role::Mask { is_top: true });
    let (bounds, rings) = (design.bounds()?, &design.metals[0].rings);
    if metals.start > 0 || rings.is_empty() || listed.is_none() && origin.is_none() {
        return None;
    }
    let openings = origin
        .and_then(|own| own.file.layout.region(&own.layer.name, design.crop).ok())
        .unwrap_or_default()
        .rings;
    let is_circuit = |piece: &&[Ring]| area(piece) < GROUND_SHARE * bounds.size().element_product();
    let has_circuit = pieces(rings).any(|own| is_circuit(&own));
    let (index, mut sums) = (SegmentIndex::of_rings(&openings), [0.0; 2]);
    for (point, share) in along(
        pieces(rings).filter(|own| !has_circuit || is_circuit(own)).flatten(),
        bounds.longer_side() / 100.0,
    ) {
        sums = [sums[0] + share * f64::from(index.encloses(point)), sums[1] + share];
    }
    let (open, percent) = (sums[0] / sums[1], figures(100.0 * sums[0] / sums[1], 2));
    let is_drawn = may_draw && (OPEN_SHARES[0]..OPEN_SHARES[1]).contains(&open);
    if !is_drawn && open > 0.5 {
        design.notes.tell(Code::LayerLeftOut, format!("the solder mask is left out, since it is open over {percent} % of the circuit's edges"));
        return None;
    } else if !is_drawn && open > 0.0 {
        design.notes.tell(
            Code::LayerLeftOut,
            format!(
                "the solder mask's openings, over {percent} % of the circuit's edges, are left out"
            ),
        );
    }
    let crop = Some(bounds.grown(bounds.longer_side()));
    design.drawn.extend(origin.filter(|_| is_drawn).map(|origin| Drawn {
        origin,
        label: MASK.into(),
        crop,
    }));
    let given = listed
        .map_or([None; 3], |own| [own.thickness, own.er.filter(|&er| er >= 1.0), own.loss_tangent])
        .map(|own| own.filter(|&value| value > 0.0));
    let [thickness, er, loss_tangent] = [0, 1, 2].map(|own| given[own].unwrap_or(USUAL_MASK[own]));
    if given.contains(&None) {
        design.notes.tell(
            Code::GuessedDielectrics,
            "GUESSED: the files do not give all of the solder mask's values",
        );
    }
    let [thickness, er, loss_tangent] =
        [thickness / design.unit.size, er, loss_tangent].map(|own| figures(own, 6));
    let (drawn, comment) = (
        if is_drawn { ", drawn = true" } else { "" },
        if given.contains(&None) { "  # GUESSED" } else { "" },
    );
    Some(format!(
        "  {{ coating = \"{MASK}\", thickness = {thickness}, er = {er}, loss_tangent = {loss_tangent}{drawn} }},{comment}\n"
    ))
}

/// The board's outline, if it has no plane and metal comes near that. `thickness` is the board's.
pub fn outline<'a>(
    design: &Design<'a>,
    metals: &Range<usize>,
    thickness: f64,
) -> Option<Origin<'a>> {
    let has_plane =
        *metals != (0..design.metals.len()) || design.metals.iter().any(|own| own.window.is_some());
    let origin = design.origins().find(|own| own.role() == Role::Outline).filter(|_| !has_plane)?;
    let board = enclosed(&origin.rings(None).ok()?);
    let (rim, all) = (
        SegmentIndex::of_rings(&board),
        Vec::from_iter(design.metals.iter().map(|own| SegmentIndex::of_rings(&own.rings))),
    );
    let is_bare = |point: Point| all.iter().filter(|own| own.encloses(point)).count() < 2;
    let points = Vec::from_iter(along(design.metals.iter().flat_map(|own| &own.rings), thickness));
    // An outline that is not closed encloses nothing.
    let is_closed = 2 * points.iter().filter(|own| rim.encloses(own.0)).count() > points.len();
    let near = points.iter().filter(|own| {
        is_closed && rim.distance(own.0) < NEAR_OUTLINE[0] * thickness && is_bare(own.0)
    });
    (near.map(|own| own.1).sum::<f64>() > NEAR_OUTLINE[1] * thickness).then_some(origin)
}
