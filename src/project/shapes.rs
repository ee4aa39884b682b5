//! `[[shape]]` and `[[via]]`: the drawing as the file gives it.

use super::field::{Field, Read, Table};
use super::keys::{CIRCLE, PATH, RECTANGLE, REPEAT, SHAPE, VIA};
use super::stack::Stackup;
use super::{limits, materials};
use crate::diagnostic::Code;
use planarem_geometry::{Point, Rect, Shape, Vector};
use planarem_mom::End;

pub const EXAMPLE: &str = "rectangle = { x = [0, 10], y = [0, 2] }";
const POINTS: &str = "[[x, y], [x, y], ...]";

/// Shapes that are merged in order, each with the field that drew it.
#[derive(Clone, Default)]
pub struct DrawnShapes<'a> {
    pub shapes: Vec<Shape>,
    pub fields: Vec<Field<'a>>,
    /// They are drawn on endless metal.
    pub is_plane: bool,
}

impl<'a> DrawnShapes<'a> {
    pub fn push(&mut self, field: Field<'a>, shape: Shape) {
        if shape.cut && !self.is_plane && self.shapes.iter().all(|earlier| earlier.cut) {
            let remedy = "shapes act in file order: put it after the metal";
            field.warn(Code::EmptyCut, "this cut removes nothing", remedy);
        }
        self.shapes.push(shape);
        self.fields.push(field);
    }

    /// The field of the last shape with an edge within `reach` of `place`, or else the first.
    pub fn field_near(&self, place: Point, reach: f64) -> Field<'a> {
        self.fields
            [self.shapes.iter().rposition(|shape| shape.passes_near(place, reach)).unwrap_or(0)]
    }
}

/// Where a via runs, and what it is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ViaKind {
    /// The lower end first.
    pub ends: [End; 2],
    pub conductivity: Option<f64>,
}

impl ViaKind {
    pub fn read(table: Table, stackup: &Stackup) -> Read<Self> {
        let (from, to) = (table.required("from", "\"top\"")?, table.required("to", "\"below\"")?);
        let mut ends = [stackup.end(from)?, stackup.end(to)?];
        let remedy = "a via joins two metals, or a metal and a ground plane";
        to.require(ends[0] != ends[1], "other than `from`", remedy)?;
        ends.sort();
        Ok(Self { ends, conductivity: materials::conductivity(table)? })
    }
}

pub struct Drawing<'a> {
    /// The shapes of each metal.
    pub metals: Vec<DrawnShapes<'a>>,
    /// Those of each drawn dielectric.
    pub dielectrics: Vec<DrawnShapes<'a>>,
    pub vias: Vec<(ViaKind, DrawnShapes<'a>)>,
    /// Where an import has opened a plane.
    pub crops: Vec<(usize, Rect, Field<'a>)>,
    pub allowance: Allowance,
}

impl<'a> Drawing<'a> {
    pub fn new(stackup: &Stackup) -> Self {
        Self {
            metals: (0..stackup.metals().count())
                .map(|own| DrawnShapes { is_plane: stackup.is_plane(own), ..<_>::default() })
                .collect(),
            dielectrics: stackup.drawn().map(|_| DrawnShapes::default()).collect(),
            crops: Vec::new(),
            vias: Vec::new(),
            allowance: Allowance { shapes: limits::SHAPES, vertices: limits::VERTICES },
        }
    }

    pub fn vias_of(&mut self, kind: ViaKind) -> &mut DrawnShapes<'a> {
        let index = self.vias.iter().position(|(known, _)| *known == kind).unwrap_or_else(|| {
            self.vias.push((kind, DrawnShapes::default()));
            self.vias.len() - 1
        });
        &mut self.vias[index].1
    }

    /// Adds the file's own shapes and vias.
    pub fn read(&mut self, root: Table<'a>, stackup: &Stackup) -> Read<()> {
        for entry in root.entries("shape", limits::SHAPES)? {
            let table = entry.table(&SHAPE)?;
            let shapes = match table.optional("layer", |own| stackup.drawn_named(own))?.flatten() {
                Some(own) => &mut self.dielectrics[own],
                None => &mut self.metals[stackup.layer(table)?],
            };
            if let Some((field, shape)) = shape_with_copies(table, &mut self.allowance)? {
                shapes.push(field, shape);
            }
        }
        for entry in root.entries("via", limits::SHAPES)? {
            let table = entry.table(&VIA)?;
            let kind = ViaKind::read(table, stackup)?;
            if let Some((field, shape)) = shape_with_copies(table, &mut self.allowance)? {
                self.vias_of(kind).push(field, shape);
            }
        }
        Ok(())
    }
}

/// How many more shapes and vertices the limits allow.
pub struct Allowance {
    shapes: usize,
    vertices: usize,
}

impl Allowance {
    pub fn claim(&mut self, field: Field, shapes: usize, vertices: usize) -> Read<()> {
        let claims = [
            (&mut self.shapes, shapes, limits::SHAPES, "shapes"),
            (&mut self.vertices, vertices, limits::VERTICES, "vertices"),
        ];
        for (left, wanted, limit, what) in claims {
            *left = left.checked_sub(wanted).ok_or_else(|| {
                let cause = format!("the layout has more {what} than the limit of {limit}");
                let remedy = "simulate a smaller part of it; an import takes a `crop`";
                field.diagnostic(Code::TooLarge, cause, remedy)
            })?;
        }
        Ok(())
    }
}

fn outline(table: Table<'_>) -> Read<(Field<'_>, Shape)> {
    let (kinds, if_none) =
        (["rectangle", "polygon", "circle", "path"], format!("add one, like {EXAMPLE}"));
    let field = table.one_of(&kinds, &if_none, "give each its own [[shape]]")?;
    let shape = match field.key {
        "rectangle" => {
            let [x, y] = ranges(field.table(&RECTANGLE)?)?;
            Shape::rectangle(x, y)
        }
        "polygon" => Shape::polygon(points(field, 3)?),
        "circle" => {
            let table = field.table(&CIRCLE)?;
            Shape::circle(
                table.required("center", "[0, 0]")?.point()?,
                table.required("radius", "0.5")?.positive_length()?,
            )
        }
        _ => {
            let table = field.table(&PATH)?;
            let list = table.required("points", "[[0, 0], [10, 0]]")?;
            let width = table.required("width", "0.5")?.positive_length()?;
            Shape::path(&points(list, 2)?, width).map_err(|turn| {
                let cause =
                    format!("the path turns straight back at {}", list.context.unit().point(turn));
                let remedy = "remove the point, or turn by two right angles";
                list.diagnostic(Code::InvalidGeometry, cause, remedy)
            })?
        }
    };
    Ok((field, shape))
}

fn points(field: Field, least: usize) -> Read<Vec<Point>> {
    let list = field.list(POINTS)?;
    let rule = format!("a list of at least {least} points");
    field.require(list.len() >= least, &rule, format!("write it as {POINTS}"))?;
    list.into_iter().map(Field::point).collect()
}

/// The `x` and `y` of a rectangle, each pair in either order.
pub fn ranges(table: Table) -> Read<[[f64; 2]; 2]> {
    let range = |key| table.required(key, "[0, 10]")?.pair("[from, to]", Field::length);
    Ok([range("x")?, range("y")?])
}

/// A shape with all its copies: `None` if a count of 0 leaves it out.
fn shape_with_copies<'a>(
    table: Table<'a>,
    allowance: &mut Allowance,
) -> Read<Option<(Field<'a>, Shape)>> {
    let (field, outline) = outline(table)?;
    let cut = table.optional("cut", Field::flag)?.unwrap_or(false);
    let (count, pitch) = table.optional("repeat", repeat)?.unwrap_or(([1, 1], Vector::ZERO));
    let copies = count[0] * count[1];
    let vertices = copies.saturating_mul(outline.vertex_count());
    allowance.claim(table.get("repeat").unwrap_or(table.whole), copies, vertices)?;
    Ok((copies > 0).then(|| (field, Shape { cut, ..outline }.repeated(count, pitch))))
}

fn repeat(field: Field) -> Read<([usize; 2], Vector)> {
    let table = field.table(&REPEAT)?;
    let count = table.required("count", "[4, 1]")?;
    let count = count.pair("[nx, ny]", |n| n.count(0, limits::SHAPES))?;
    let field = table.required("pitch", "[2.5, 0]")?;
    let pitch = field.pair("[dx, dy]", Field::length)?;
    let apart = (0..2).all(|axis| count[axis] <= 1 || pitch[axis] != 0.0);
    field.require(apart, "other than 0 along an axis with copies", "they would coincide")?;
    Ok((count, pitch.into()))
}
