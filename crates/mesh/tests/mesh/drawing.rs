//! Draws layers, and measures cells.

pub use planarem_geometry::segment::{length, middle};
use planarem_geometry::*;
use planarem_mesh::*;

pub fn graded(largest_cell: f64) -> Spacing {
    Spacing::Graded(Grading {
        largest_cell,
        edge_fraction: 0.025,
        far_fraction: 0.025,
        junction_scale: 1.0,
        growth: 4.5,
    })
}

/// Thin metal at height 0, with an edge scale of 1.
pub fn layer(shapes: &[Shape]) -> MetalLayer {
    MetalLayer {
        rings: merge(shapes, 1e-4).unwrap().rings,
        edge_scale: 1.0,
        ..MetalLayer::default()
    }
}

pub fn mesh(layer: &MetalLayer, spacing: Spacing) -> Mesh {
    mesh_layers(std::slice::from_ref(layer), spacing).unwrap().layers.remove(0)
}

pub fn cut(shape: Shape) -> Shape {
    Shape { cut: true, ..shape }
}

pub fn turned(degrees: f64) -> impl Fn(Point) -> Point + Copy {
    move |point| Point::from_angle(degrees.to_radians()).rotate(point)
}

pub fn arc(radius: f64, [from, to]: [f64; 2]) -> Vec<Point> {
    (0..=40)
        .map(|i| turned(from + (to - from) * f64::from(i) / 40.0)(Point::new(radius, 0.0)))
        .collect()
}

/// The edge whose middle is nearest to `at`.
pub fn port(layer: &MetalLayer, at: Point, period: f64) -> PortEdge {
    let away = |edge: &Segment| middle(*edge).distance(at);
    let all = layer.rings.iter().flat_map(|ring| edges(ring));
    PortEdge { port: None, edge: all.min_by(|a, b| away(a).total_cmp(&away(b))).unwrap(), period }
}

/// How far `point` is to the left of the line.
pub fn height([a, b]: Segment, point: Point) -> f64 {
    (b - a).perp_dot(point - a) / a.distance(b)
}

pub fn holds(cell: &Quad, point: Point) -> bool {
    edges(cell.corners()).all(|side| height(side, point) >= 0.0)
}

pub fn cell_at(mesh: &Mesh, point: Point) -> &Quad {
    mesh.cells.iter().find(|cell| holds(cell, point)).expect("there is metal")
}

/// The shortest and the longest side.
pub fn sizes(cell: &Quad) -> [f64; 2] {
    let lengths = || edges(cell.corners()).map(length);
    [lengths().fold(f64::MAX, f64::min), lengths().fold(0.0, f64::max)]
}

pub fn is_rectangle(cell: &Quad) -> bool {
    let [a, b, c, d] = cell.corners()[..] else { return false };
    (ring_area(cell.corners()) / (length([a, b]) * length([b, c])) - 1.0).abs() < 1e-4
        && (length([a, c]) / length([b, d]) - 1.0).abs() < 1e-4
}
