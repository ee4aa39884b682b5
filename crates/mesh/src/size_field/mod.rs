//! How large a cell may be, given the edges, corners and junctions near it.
//!
//! Each size constraint allows `size + growth·distance`. Constraints act through air too, since
//! their sources draw charge onto the metal that faces them: on another layer (interlayer
//! refinement), down to a floor that the gap between the two sets.

mod constraint;
mod pours;
mod volumes;

use crate::features::Metal;
use crate::numeric::{equal_parts, least};
use crate::spacing::{Grading, SLACK, Spacing};
use constraint::own_constraints;
pub use constraint::{SizeConstraint, Source};
use planarem_geometry::segment::middle;
use planarem_geometry::{Point, Rect, RectIndex};
use pours::Pours;

/// A blurred bystander's cells do not follow the edges that it faces. Under those they are this many
/// interlayer floors long instead.
const SHADOW_CELL: f64 = 2.0;
/// A plane's kernels hold the charge that metal draws onto it. So the interlayer floor is this much larger in its
/// openings, and on the bridges over them.
const OPENING_FLOORS: [f64; 2] = [1.5, 3.0];
/// Constraints that differ by this fraction give nearly the same cells.
const SAME_SIZE: f64 = 0.05;

pub struct SizeField {
    constraints: Vec<SizeConstraint>,
    index: RectIndex,
    pub grading: Grading,
    /// How fast the allowed size rises with the distance from a constraint.
    growth: f64,
    /// Of all the layers' metal.
    pub center: Point,
}

impl SizeField {
    fn new(constraints: Vec<SizeConstraint>, grading: Grading, center: Point) -> Self {
        let index = RectIndex::new(constraints.iter().map(|constraint| constraint.place));
        Self { constraints, index, grading, growth: grading.growth, center }
    }

    /// One field for each layer.
    pub fn of_layers(layers: &[Metal], spacing: Spacing) -> Vec<Self> {
        let (metals, volumes) =
            layers.split_at(layers.partition_point(|own| own.layer.volume.is_none()));
        let mut all = Self::of_metals(metals, spacing);
        if let Some(first) = all.first().filter(|_| !volumes.is_empty()) {
            all.extend(volumes::fields(metals, volumes, first.grading, first.center));
        }
        all
    }

    fn of_metals(metals: &[Metal], spacing: Spacing) -> Vec<Self> {
        let vertices = metals.iter().flat_map(|metal| metal.layer.rings.iter().flatten());
        let center = Rect::around(vertices.copied()).unwrap_or_default().center();
        let Spacing::Graded(grading) = spacing else {
            // A uniform mesh follows curves and groups its layers as the normal accuracy does.
            let largest_cell = spacing.largest_cell();
            let grading = Grading {
                largest_cell,
                edge_fraction: 0.025,
                far_fraction: 0.025,
                junction_scale: 1.0,
                growth: 1.0,
            };
            return metals.iter().map(|_| Self::new(Vec::new(), grading, center)).collect();
        };
        let pours = Pours::new(metals, grading);
        let layers = 0..metals.len();
        let own = |layer| own_constraints(metals, layer, pours.as_ref(), grading);
        let own: Vec<_> = layers.clone().map(own).collect();
        let field = |layer: usize| {
            let (drawn, mut constraints) = (metals[layer].layer, own[layer].clone());

            for other in layers.clone().filter(|&other| other != layer) {
                let gap = drawn.gap_to(metals[other].layer);
                let pieces = &metals[layer].outline.pieces;
                let finest = (0..pieces.len()).map(|own| metals[layer].blurred(own, gap));
                let coarser = match (drawn.is_opening, metals[other].layer.is_opening) {
                    (true, _) => OPENING_FLOORS[0],
                    (_, true) if drawn.has_only_bridges => OPENING_FLOORS[1],
                    _ => 1.0,
                };
                let floor = coarser * grading.interlayer_floor(least(finest));
                if SLACK * floor < grading.largest_cell && !drawn.rings.is_empty() {
                    let between = &metals[layer.min(other) + 1..layer.max(other)];
                    let exposed = own[other].iter().filter(|c| {
                        !metals[other].is_blurred(c.origin.1, gap) && !is_shielded(c, between)
                    });
                    let size = SHADOW_CELL * floor;
                    let is_long = |piece: usize| pieces[piece].bounds.longer_side() > SLACK * size;
                    if (0..pieces.len())
                        .any(|own| metals[layer].is_blurred(own, gap) && is_long(own))
                    {
                        constraints.extend(exposed.clone().flat_map(|c| shadows(*c, size)));
                    }
                    constraints.extend(exposed.map(|&c| SizeConstraint { floor, ..c }));
                }
            }
            Self::new(constraints, grading, center)
        };
        layers.clone().map(field).collect()
    }

    /// Whether `image` maps each constraint onto one like it, to within `slack`.
    pub fn is_kept_by(&self, image: impl Fn(Point) -> Point, slack: f64) -> bool {
        self.constraints.iter().all(|own| {
            let place = Rect::spanning([own.place.low, own.place.high].map(&image));
            self.index
                .touching(Rect::at(place.center()).grown(slack))
                .map(|i| &self.constraints[i])
                .any(|other| {
                    other.place.low.distance(place.low).max(other.place.high.distance(place.high))
                        <= slack
                        && (other.size - own.size).abs() <= SAME_SIZE * own.size
                })
        })
    }

    pub fn is_graded(&self) -> bool {
        !self.constraints.is_empty()
    }

    /// The constraints that can bind anywhere in `region`.
    pub fn near(&self, region: Rect) -> Vec<SizeConstraint> {
        self.finer_than(self.grading.largest_cell.min(region.longer_side()), region).collect()
    }

    /// The constraints that can ask for less than `size` in `region`.
    pub fn finer_than(&self, size: f64, region: Rect) -> impl Iterator<Item = SizeConstraint> {
        self.index.touching(region.grown(size / self.growth)).map(|i| self.constraints[i])
    }

    /// The extent that `constraint` allows at `distance` from its place.
    pub fn allowed(&self, constraint: &SizeConstraint, distance: f64) -> f64 {
        (constraint.size + self.growth * distance).max(constraint.floor)
    }
}

/// Constraints on both extents of the cells along an edge.
fn shadows(edge: SizeConstraint, size: f64) -> impl Iterator<Item = SizeConstraint> {
    let segment = if let Source::Edge(segment) = edge.source { Some(segment) } else { None };
    let parts = segment.into_iter().flat_map(move |segment| equal_parts(segment, size));
    parts.map(move |part| SizeConstraint {
        source: Source::Junction,
        place: Rect::spanning(part),
        size,
        ..edge
    })
}

fn is_shielded(constraint: &SizeConstraint, between: &[Metal]) -> bool {
    let ends = match constraint.source {
        Source::Edge(segment) => segment,
        Source::Corner | Source::Junction | Source::Wave => {
            [constraint.place.low, constraint.place.high]
        }
    };
    let is_covered = |point| {
        between
            .iter()
            .any(|metal| metal.outline.piece_at(point).is_some() != metal.layer.is_opening)
    };
    [middle(ends), ends[0], ends[1]].into_iter().all(is_covered)
}
