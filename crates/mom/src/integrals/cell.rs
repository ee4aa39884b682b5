//! Cells of any shape, as their first two moments, and the currents that cross them.

use super::{Current, Field};
use bytemuck::{Pod, Zeroable};
use num_complex::Complex64;
use planarem_geometry::segment::{middle, vector};
use planarem_geometry::{Point, Quad, Rect, Segment, Vector, edges, in_frame};
use planarem_green::Flow;
use std::array::from_fn;

/// Directions that differ by less than this, in radians, differ by rounding.
pub const PARALLEL: f64 = 1e-7;
/// Axes are turned by right angles until their slope is at most this. It only names the axes, and
/// is under 1 so that rounding cannot name those of two parallel cells at 45° differently.
const STEEPEST: f64 = 0.9847;

/// A piece of a sheet, or of a wall: a thin rectangle that fills the height of a z-segment.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Cell {
    pub center: Point,
    /// Along its own axes, that of the rectangle with the same second moments.
    pub size: Vector,
    /// Its first axis, within 45° of +x.
    pub axis: Vector,
    /// ⟨x·y⟩ in its own frame.
    pub skew: f64,
    pub z_profile: u32,
    /// 1 or 0.
    pub is_wall: u16,
    pub kind: CellKind,
}

/// What flows on a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct CellKind(u16);

impl CellKind {
    pub const ELECTRIC: Self = Self(0);
    pub const MAGNETIC: Self = Self(1);
    /// An electric current that only magnetic ones feel.
    pub const STRING: Self = Self(2);

    pub fn of(flow: Flow) -> Self {
        match flow {
            Flow::Electric | Flow::Foot => Self::ELECTRIC,
            Flow::Opening | Flow::Rim => Self::MAGNETIC,
            Flow::String => Self::STRING,
        }
    }

    /// Whether just one of the two is magnetic.
    #[inline(always)]
    pub fn crosses(self, other: Self) -> bool {
        (self.0 ^ other.0) & 1 == 1
    }
}

/// A cell with what only the near integrals need.
#[derive(Clone, Copy, Debug)]
pub struct Element {
    pub cell: Cell,
    /// `None` for a rectangle.
    pub outline: Option<Quad>,
    /// Its place among the surface impedances, of which the first is zero.
    pub surface: u32,
    /// The surface impedance that couples it to the same cell on its metal's other face.
    pub mutual_surface: u32,
    /// The area that its current spreads over.
    pub area: f64,
}

/// The part of a basis function on one cell: a real [`Current`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct HalfRooftop {
    pub cell: u32,
    /// The axis along which it flows, or [`Self::BOTH_AXES`].
    pub axis: u32,
    pub divergence: f64,
    pub zeroth: [f64; 2],
    pub first: [f64; 2],
    pub vertical: f64,
}

/// The axis for a cell that lies along `direction`, and whether that is its second axis.
fn canonical(direction: Vector) -> (Vector, bool) {
    let unit = direction / direction.length();
    let turns = [unit, -unit.perp(), -unit, unit.perp()];
    let fits = |&Vector { x, y }: &Vector| x > 0.0 && -x / STEEPEST < y && y <= STEEPEST * x;
    let turn = turns.iter().position(fits).unwrap_or(0);
    (if turns[turn].y.abs() < PARALLEL { Vector::X } else { turns[turn] }, turn % 2 == 1)
}

impl Cell {
    /// How far a table must go for all pairs of some `cells`.
    pub fn reach(cells: &[Self]) -> f64 {
        1.001
            * cells.iter().map(Self::bounds).reduce(Rect::union).unwrap_or_default().size().length()
    }

    /// Of `size` along the unit vector `direction` and across it, on the lowest sheet.
    pub fn rectangle(center: Point, direction: Vector, size: Vector) -> Self {
        let (axis, is_turned) = canonical(direction);
        let size = if is_turned { Vector::new(size.y, size.x) } else { size };
        Self { center, size, axis, skew: 0.0, z_profile: 0, is_wall: 0, kind: CellKind::ELECTRIC }
    }

    pub fn on_profile_of(self, other: &Self) -> Self {
        Self { z_profile: other.z_profile, is_wall: other.is_wall, kind: other.kind, ..self }
    }

    #[inline(always)]
    pub fn is_magnetic(&self) -> bool {
        self.kind == CellKind::MAGNETIC
    }

    /// Of the box round it along x and y.
    #[inline(always)]
    pub fn extent(&self) -> Vector {
        let (Vector { x: cos, y: sin }, size) = (self.axis.abs(), self.size);
        Vector::new(cos * size.x + sin * size.y, sin * size.x + cos * size.y)
    }

    /// For each of its axes: its direction, and the covariance of its ξ with the position.
    pub(crate) fn axes(&self) -> [[Vector; 2]; 2] {
        let (own, skew) = (self.size / 12.0, self.skew / self.size);
        let arms = [Vector::new(own.x, skew.x), Vector::new(skew.y, own.y)];
        [[self.axis, self.axis.rotate(arms[0])], [self.axis.perp(), self.axis.rotate(arms[1])]]
    }

    pub fn bounds(&self) -> Rect {
        Rect::spanning([-0.5, 0.5].map(|side| self.center + side * self.extent()))
    }

    pub fn local(&self, point: Point) -> Point {
        in_frame(self.axis, point - self.center)
    }
}

impl Element {
    pub fn perfect(cell: Cell) -> Self {
        let area = cell.size.element_product();
        Self { cell, outline: None, surface: 0, mutual_surface: 0, area }
    }

    /// A perfect one on the lowest sheet.
    pub fn of_quad(quad: &Quad) -> Self {
        Self::keeping_axis(quad, None)
    }

    /// The same for a cell that has been moved a little, whose axis must not jump from the `earlier` one.
    pub fn keeping_axis(quad: &Quad, earlier: Option<&Vector>) -> Self {
        let corners = quad.corners();
        let sides: Vec<_> = edges(corners).map(vector).collect();
        let mut directions = match sides[..] {
            [a, b, c, d] => vec![a - c, b - d],
            _ => sides.clone(),
        };
        directions.sort_by(|a, b| b.length().total_cmp(&a.length()));
        // Between two that are as long, rounding would choose, and a mirror image would choose otherwise.
        let (longest, next) = (directions[0], directions[1]);
        let cosine = longest.dot(next) / longest.length_squared();
        let is_tie = next.length() > (1.0 - 1e-7) * longest.length() && cosine.abs() > 1e-5;
        let (axis, _) = canonical(if is_tie { longest + cosine.signum() * next } else { longest });

        let axis = earlier.copied().filter(|own| own.dot(axis) < 0.9995).unwrap_or(axis);
        let local: Vec<_> = corners.iter().map(|&c| in_frame(axis, c - corners[0])).collect();
        let integral = |over_triangle: &dyn Fn(Point, Point) -> f64| -> f64 {
            edges(&local).map(|[a, b]| a.perp_dot(b) / 2.0 * over_triangle(a, b)).sum()
        };
        let area = integral(&|_, _| 1.0);
        let middle = Point::from(from_fn(|i| integral(&|a, b| (a[i] + b[i]) / 3.0) / area));
        let covariance = |i: usize, j: usize| {
            let product =
                |a: Point, b: Point| a[i] * a[j] + b[i] * b[j] + (a[i] + b[i]) * (a[j] + b[j]);
            integral(&product) / (12.0 * area) - middle[i] * middle[j]
        };
        let size = Vector::from(from_fn(|i| (12.0 * covariance(i, i)).sqrt()));
        let is_corner = |point: &Point| {
            (0..2).all(|i| ((point[i] - middle[i]).abs() / size[i] - 0.5).abs() < 1e-5)
        };
        let is_rectangle = local.iter().all(is_corner);
        let center = corners[0] + axis.rotate(middle);
        let skew = if is_rectangle { 0.0 } else { covariance(0, 1) };
        let cell =
            Cell { center, size, axis, skew, z_profile: 0, is_wall: 0, kind: CellKind::ELECTRIC };
        Self { cell, outline: (!is_rectangle).then_some(*quad), area, ..Self::perfect(cell) }
    }

    pub fn quad(&self) -> Quad {
        let Cell { center, size, axis, .. } = self.cell;
        let corners = || Rect::spanning([-size / 2.0, size / 2.0]).corners();
        self.outline
            .unwrap_or_else(|| Quad::new(&corners().map(|corner| center + axis.rotate(corner))))
    }

    /// With its corners in the order that they had `before` a small motion. A rectangle's start elsewhere than its outline's.
    pub fn quad_like(&self, before: &Self) -> Quad {
        let (quad, first) = (self.quad(), before.cell.local(before.quad().corners()[0]));
        let corners = quad.corners();
        let apart = |corner: &usize| self.cell.local(corners[*corner]).distance_squared(first);
        let start = (0..corners.len()).min_by(|a, b| apart(a).total_cmp(&apart(b))).unwrap_or(0);
        let turned: [Point; 4] = from_fn(|own| corners[(start + own) % corners.len()]);
        Quad::new(&turned[..corners.len()])
    }
}

impl HalfRooftop {
    pub const BOTH_AXES: u32 = 2;

    /// 1 A that arises evenly over a cell and leaves it evenly through `exit`. Its moments follow
    /// from the divergence theorem: on a rectangle it is half a rooftop, and on a triangle half a
    /// Rao–Wilton–Glisson (RWG) function: formulation.md (D3).
    pub fn leaving(index: usize, cell: &Cell, exit: Segment) -> Self {
        let exit = exit.map(|end| cell.local(end));
        let (mut zeroth, span) = (middle(exit).to_array(), vector(exit));
        let mut first: [f64; 2] = from_fn(|i| {
            (6.0 * zeroth[i].powi(2) + (span[i].powi(2) - cell.size[i].powi(2)) / 2.0)
                / cell.size[i]
        });
        let is_idle = |i: &usize| zeroth[*i].abs() + first[*i].abs() < 1e-5 * cell.size[*i];
        let idle = (0..2).find(is_idle);
        if let Some(idle) = idle {
            (zeroth[idle], first[idle]) = (0.0, 0.0);
        }
        let axis = idle.map_or(Self::BOTH_AXES, |idle| 1 - idle as u32);
        Self { cell: index as u32, axis, divergence: 1.0, zeroth, first, vertical: 0.0 }
    }

    /// 1 A that leaves a wall `vertical` above its middle.
    pub fn rising(index: usize, vertical: f64) -> Self {
        Self { cell: index as u32, divergence: 1.0, vertical, ..Self::default() }
    }

    pub fn times(self, scale: f64) -> Self {
        Self {
            divergence: self.divergence * scale,
            zeroth: self.zeroth.map(|part| part * scale),
            first: self.first.map(|part| part * scale),
            vertical: self.vertical * scale,
            ..self
        }
    }

    /// The sum of the products of their parts.
    pub fn dot(&self, other: &Self) -> f64 {
        let along = |axis: usize| {
            self.zeroth[axis] * other.zeroth[axis] + self.first[axis] * other.first[axis]
        };
        self.divergence * other.divergence + self.vertical * other.vertical + along(0) + along(1)
    }

    #[inline(always)]
    pub fn current(&self, amperes: Complex64) -> Current {
        Current {
            divergence: amperes * self.divergence,
            zeroth: self.zeroth.map(|part| amperes * part),
            first: self.first.map(|part| amperes * part),
            vertical: amperes * self.vertical,
        }
    }

    #[inline(always)]
    pub fn react(&self, field: &Field) -> Complex64 {
        let along = |axis: usize| {
            field.zeroth[axis] * self.zeroth[axis] + field.first[axis] * self.first[axis]
        };
        field.potential * self.divergence + field.vertical * self.vertical + along(0) + along(1)
    }
}

/// The cosine and sine of the angle from the test cell's axes to the source's.
#[inline(always)]
pub fn turn(test: &Cell, source: &Cell) -> Vector {
    in_frame(test.axis, source.axis)
}
