//! Merges what was drawn into the metal of each layer, and heals it.

use super::field::{Context, Field, Read};
use super::shapes::{Drawing, DrawnShapes, EXAMPLE};
use super::stack::Stackup;
use planarem_geometry::{
    Defect, DefectKind, Frame, MergeError, Point, Rect, Region, Ring, Shape, complement,
};

use crate::diagnostic::{Code, Diagnostic};
use crate::units::{abridged, metres};
use planarem_mom::{End, NetLabel, Via};

/// Features are healed if they are below both these fractions, of the layout's size and of the
/// distance to ground. The second keeps the fine lines of a large chip.
const FRACTION_OF_LAYOUT: f64 = 1e-5;
const FRACTION_OF_CLEARANCE: f64 = 1e-4;

/// A plane is drawn so many sizes of the layout past it.
const PLANE_MARGIN: f64 = 2.0;

/// The solver works in `frame`, along whose axes most edges run.
#[derive(Clone, Debug)]
pub struct Geometry {
    pub frame: Frame,
    pub tolerance: f64,
    /// Those of a box, which keeps the frame from turning.
    pub walls: Option<Rect>,
    /// Each metal in the file's coordinates. Of a plane, its openings.
    pub drawn: Vec<Region>,
    /// Each metal in the frame's coordinates, with a pad for any via that reaches past its edge. A plane
    /// ends far outside all that is drawn.
    pub metals: Vec<Vec<Ring>>,
    /// The outline of each drawn dielectric, in the frame's coordinates.
    pub dielectrics: Vec<Vec<Ring>>,
    pub vias: Vec<Via>,
    pub nets: Vec<NetLabel>,
    /// How many vias were drawn, before arrays were merged.
    pub drawn_vias: usize,
    /// How many of them became blocks, between each pair of ends.
    pub merged_vias: Vec<([End; 2], usize)>,
}

impl Geometry {
    /// The metal layers alone. `vias::add` puts in the vias and the nets.
    pub fn new(
        root: Field,
        drawing: &Drawing,
        stackup: &Stackup,
        walls: Option<Rect>,
    ) -> Read<Self> {
        let shapes = || drawing.metals.iter().flat_map(|drawn| &drawn.shapes);
        let of_metal = |drawn: &DrawnShapes| match drawn.is_plane {
            true => drawn.shapes.iter().filter_map(Shape::bounds).reduce(Rect::union),
            false => Shape::metal_bounds(&drawn.shapes),
        };
        // Planes may have nothing but vias between them.
        let vias =
            drawing.vias.iter().map(|own| &own.1).filter(|_| !stackup.stack.planes.is_empty());
        let all = drawing.metals.iter().chain(vias);
        let (bounds, first) =
            (all.clone().filter_map(of_metal), all.clone().find_map(|drawn| drawn.fields.first()));
        let (Some(bounds), Some(first)) = (bounds.reduce(Rect::union), first) else {
            let cause = format!("the metal {:?} is empty", stackup.metal(0).name);
            let remedy = format!("add an [[import]], or a [[shape]] with {EXAMPLE}");
            return Err(root.diagnostic(Code::InvalidGeometry, cause, remedy));
        };
        let size = bounds.longer_side();
        if size == 0.0 {
            return Err(explain(MergeError::NoArea { shape: 0 }, &[*first]));
        }
        let mut geometry = Self {
            frame: Frame::of(shapes().filter(|_| walls.is_none())),
            walls,
            tolerance: (FRACTION_OF_LAYOUT * size).min(FRACTION_OF_CLEARANCE * stackup.clearance()),
            drawn: Vec::new(),
            metals: Vec::new(),
            dielectrics: Vec::new(),
            vias: Vec::new(),
            nets: Vec::new(),
            drawn_vias: 0,
            merged_vias: Vec::new(),
        };
        for (drawn, (metal, _)) in drawing.metals.iter().zip(stackup.metals()) {
            if drawn.is_plane {
                let inward = Rect::around(bounds.corners().map(|own| geometry.frame.inward(own)))
                    .unwrap_or_default();
                let far = walls
                    .map_or(inward, |own| own.union(inward))
                    .grown(PLANE_MARGIN * size)
                    .corners()
                    .map(|own| geometry.frame.outward(own));
                let mut whole = drawn.clone();
                whole.shapes.insert(0, Shape::merged(&[far.into()]));
                whole.fields.insert(0, *drawn.fields.first().unwrap_or(first));
                if let Some(walls) = walls {
                    let hole = walls.corners().into_iter().rev().collect();
                    whole.push(*first, Shape::merged(&[far.into(), hole]));
                }
                let region = geometry.merge(&whole)?;
                let openings =
                    Region { rings: complement(&region.rings, None), ..Region::default() };
                geometry.drawn.push(openings.mapped(|point| geometry.frame.outward(point)));
                geometry.metals.push(region.rings);
                continue;
            }
            let region = geometry.merge(drawn)?;
            match drawn.fields.first() {
                _ if !region.rings.is_empty() => {}
                Some(first) => {
                    let (cause, remedy) =
                        ("no metal is left after merging", "check the shapes with cut = true");
                    return Err(first.diagnostic(Code::InvalidGeometry, cause, remedy));
                }
                None if stackup.is_shared => {}
                None => {
                    let cause = format!("the metal {:?} is empty", metal.name);
                    let remedy = "a metal with no shapes conducts nowhere: a solid plane has \
                                  `plane = true`, or is `below` or `above`";
                    let warning = Diagnostic::new(Code::EmptyMetal, cause, remedy);
                    root.context.warn(warning.at(metal.span.clone()));
                }
            }
            geometry.drawn.push(region.mapped(|point| geometry.frame.outward(point)));
            geometry.metals.push(region.rings);
        }
        if !(1e-6..=2.0).contains(&size) {
            let remedy = format!("a bare number is in {}", root.context.unit().name);
            let cause = format!("a layout {} across is implausible", metres(size));
            first.warn(Code::ImplausibleValue, cause, remedy);
        }

        Ok(geometry)
    }

    /// The union of some shapes of metal in the frame's coordinates.
    pub fn merge(&self, drawn: &DrawnShapes) -> Read<Region> {
        self.within_walls(self.healed(drawn)?, drawn)
    }

    /// The same for any shapes. It warns of what was healed.
    pub fn healed(&self, drawn: &DrawnShapes) -> Read<Region> {
        let inward = |shape: &Shape| shape.mapped(|point| self.frame.inward(point));
        let shapes: Vec<_> = drawn.shapes.iter().map(inward).collect();
        let region = planarem_geometry::merge(&shapes, self.tolerance)
            .map_err(|error| explain(error, &drawn.fields))?;
        // A layout file's grid leaves its edges a little off, which nobody can mend.
        let is_imported = drawn.shapes.iter().all(|shape| shape.is_oriented);
        let matters = |defect: &&Defect| {
            !(is_imported && matches!(defect.kind, DefectKind::Lean | DefectKind::Step))
        };
        self.warn_of(region.defects.iter().filter(matters), drawn);
        Ok(region)
    }

    /// `defects` are in the frame's coordinates.
    pub fn warn_of<'a>(&self, defects: impl IntoIterator<Item = &'a Defect>, drawn: &DrawnShapes) {
        let outward = |d: &Defect| Defect { place: self.frame.outward(d.place), ..*d };
        let defects = defects.into_iter().map(outward).collect();
        warn_of_defects(defects, |place| drawn.field_near(place, 2.0 * self.tolerance));
    }

    /// The longer side of some metals, or of the openings of those that are planes.
    pub fn size_of(&self, stackup: &Stackup, metals: impl Iterator<Item = usize>) -> f64 {
        let rings = metals.flat_map(|metal| {
            let far = Rect::around(self.metals[metal].iter().flatten().copied())
                .filter(|_| stackup.is_plane(metal));
            self.metals[metal].iter().filter(move |ring| far != Rect::around(ring.iter().copied()))
        });
        Rect::around(rings.flatten().copied()).map_or(0.0, |bounds| bounds.longer_side())
    }

    /// A point of the frame in the file's coordinates.
    pub fn outward(&self, point: Point) -> Point {
        let denoised = |value: f64| if value.abs() < 1e-2 * self.tolerance { 0.0 } else { value };
        self.frame.outward(point).map(denoised)
    }

    /// A point of the frame as the file would write it.
    pub fn show(&self, context: &Context, point: Point) -> String {
        context.unit().point(self.outward(point))
    }
}

/// A warning lists no more places than this.
pub const MOST_PLACES: usize = 4;

pub fn explain(error: MergeError, fields: &[Field]) -> Diagnostic {
    let (shape, remedy) = match error {
        MergeError::SelfCrossing { shape } => {
            (shape, "list the vertices in order round the outline, or draw two shapes")
        }
        MergeError::NoArea { shape } => (shape, "give it a width and a height, or remove it"),
        MergeError::OffGrid => {
            (0, "draw it near [0, 0], and check the units of the shapes and the stack")
        }
        MergeError::TooManyCrossings => (0, "simulate a smaller part of the layout"),
    };
    fields[shape].diagnostic(Code::InvalidGeometry, error.to_string(), remedy)
}

/// One warning for each kind of defect, at a shape that `shape_at` finds.
fn warn_of_defects<'a>(mut defects: Vec<Defect>, shape_at: impl Fn(Point) -> Field<'a>) {
    defects.sort_by_key(|defect| defect.kind);
    for group in defects.chunk_by(|a, b| a.kind == b.kind) {
        let field = shape_at(group[0].place);
        let places = group.iter().map(|defect| field.context.unit().point(defect.place));
        let places = abridged(places.collect(), MOST_PLACES);
        let size = metres(group.iter().map(|defect| defect.size).fold(0.0, f64::max));
        let (code, cause, remedy) = match group[0].kind {
            DefectKind::Gap => (
                Code::GapClosed,
                format!("a gap of {size} was closed at {places}"),
                "the metal is joined there; if it should not be, widen the gap",
            ),
            DefectKind::Sliver => (
                Code::SliverRemoved,
                format!("metal {size} wide was removed at {places}"),
                "no current flows there; if it should, widen the metal",
            ),
            DefectKind::Step => (
                Code::StepLevelled,
                format!("a step of {size} was levelled at {places}"),
                "give the edges one coordinate",
            ),
            DefectKind::Lean => (
                Code::EdgeStraightened,
                format!("an edge that leans by {size} was straightened at {places}"),
                "give its ends one coordinate",
            ),
            DefectKind::Misfit => (
                Code::VertexJoined,
                format!("a vertex was joined to an edge {size} away at {places}"),
                "the metal is joined there; if it should not be, widen the gap",
            ),
            DefectKind::CornerContact => (
                Code::CornerContact,
                format!("metal touches only at a corner, at {places}"),
                "no current crosses there: overlap the shapes to join them, or leave a gap",
            ),
        };
        field.warn(code, cause, remedy);
    }
}
