//! What the metals ask of the cells of a dielectric.

use super::constraint::own_constraints;
use super::pours::Pours;
use super::{SizeConstraint, SizeField, Source};
use crate::features::Metal;
use crate::numeric::equal_parts;
use crate::spacing::Grading;
use planarem_geometry::{Point, Rect};

/// The finest cells are so many times those of a metal at its edges and at its corners: where it lies beside the
/// dielectric, and where it covers it.
const COARSER: [[f64; 2]; 2] = [[2.0, 12.0], [1.0, 6.0]];
/// Beside metal that is over so many of its thicknesses wide, less of the field is in it, and they are up to twice that.
const THIN_BESIDE: f64 = 4.0;

/// One for each of the `volumes`. `grading` and `center` are the metals'.
pub fn fields(
    metals: &[Metal],
    volumes: &[Metal],
    grading: Grading,
    center: Point,
) -> Vec<SizeField> {
    let pours = Pours::new(metals, grading);
    let of_metal = |layer: usize| {
        let (mut all, size) =
            (own_constraints(metals, layer, pours.as_ref(), grading), 2.0 * grading.largest_cell);
        // The field follows the wave on the metal.
        for edge in &metals[layer].outline.edges {
            let wave = |part| SizeConstraint {
                source: Source::Wave,
                place: Rect::spanning(part),
                size,
                floor: 0.0,
                origin: (layer, edge.piece),
            };
            all.extend(equal_parts(edge.segment, size).map(wave));
        }
        all
    };
    let known = Vec::from_iter((0..metals.len()).map(of_metal));
    let field = |Metal { layer, .. }: &Metal| {
        let volume = layer.volume.expect("only volumes follow the metals");
        let [at_edges, at_corners] = COARSER[usize::from(volume.is_covered)];
        let seen = |own: &SizeConstraint| {
            let thinness = own.size / grading.edge_fraction / (layer.heights[1] - layer.heights[0]);
            let coarser = match own.source {
                Source::Edge(_) if volume.is_covered => at_edges,
                Source::Edge(_) => at_edges * (thinness / THIN_BESIDE).clamp(1.0, 2.0),
                Source::Corner => at_corners,
                Source::Junction | Source::Wave => 1.0,
            };
            SizeConstraint {
                floor: (coarser * own.size)
                    .max(volume.growth * layer.gap_to(metals[own.origin.0].layer)),
                ..*own
            }
        };
        // Matching cells are cut by one rule.
        let own = Grading { largest_cell: volume.largest_cell, growth: volume.growth, ..grading };
        let grading = if volume.is_covered { grading } else { own };
        SizeField {
            growth: volume.growth,
            ..SizeField::new(known.iter().flatten().map(seen).collect(), grading, center)
        }
    };
    volumes.iter().map(field).collect()
}
