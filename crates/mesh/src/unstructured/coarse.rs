//! The coarse mesh: a constrained Delaunay triangulation, paired into quadrilaterals.

use super::graph::{Members, unordered};
use super::nodes::BoundaryNodes;
use crate::numeric::{greatest, rank};
use planarem_geometry::segment::direction;
use planarem_geometry::{Point, PointIndex, Quad, Rect, Segment, edges, is_convex};
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation, mitigate_underflow};
use std::collections::HashMap;

/// The corners of a rectangle lie on one circle. A shear decides its diagonal, or rounding would.
const SHEAR: [f64; 2] = [1.37e-6, 0.71e-6];
/// No angle of a quadrilateral has a cosine beyond this: all are within 38° to 142°.
const MOST_SKEW: f64 = 0.79;
/// A quadrilateral along an edge is worth this much more skew, since its rows cost least.
const BOUNDARY_BONUS: f64 = 0.3;

/// A triangle or a convex quadrilateral, as the numbers of its corners, anticlockwise.
#[derive(Clone, Copy)]
pub struct IndexedCell {
    corners: [usize; 4],
    count: usize,
    /// The members that have metal here.
    pub members: Members,
}

impl IndexedCell {
    pub fn new(corners: &[usize], members: Members) -> Self {
        let count = corners.len();
        Self { corners: std::array::from_fn(|i| corners[i % count]), count, members }
    }

    pub fn with(self, members: Members) -> Self {
        Self { members, ..self }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// `corner` counts on round the cell.
    pub fn corner(&self, corner: usize) -> usize {
        self.corners[corner % self.count]
    }

    pub fn side(&self, side: usize) -> [usize; 2] {
        [self.corner(side), self.corner(side + 1)]
    }

    pub fn quad(&self, points: &[Point]) -> Quad {
        Quad::new(&self.corners.map(|corner| points[corner])[..self.count])
    }
}

/// A side that follows a chain, from one boundary node to the next.
#[derive(Clone, Copy)]
pub struct Chord {
    pub ends: [usize; 2],
    toggles: Members,
    /// A point of the chain as drawn, half way along.
    pub probe: Point,
}

pub struct CoarseMesh {
    pub points: Vec<Point>,
    pub cells: Vec<IndexedCell>,
    pub chords: Vec<Chord>,
    /// The chords by their unordered ends.
    pub chord_at: HashMap<[usize; 2], usize>,
}

impl CoarseMesh {
    /// `None` if chords cross or coincide.
    pub fn new(nodes: &BoundaryNodes, inner: &PointIndex) -> Option<Self> {
        let mut points = nodes.boundary.corners.clone();
        let mut chords = Vec::new();
        for (chain, places) in nodes.boundary.chains.iter().zip(&nodes.places) {
            let placed = chain.coarsened(places);
            for (end, point) in [placed[0], placed[placed.len() - 1]].into_iter().enumerate() {
                if chain.is_loop || chain.slides[end].is_some() {
                    points[chain.corners[end]] = point;
                }
            }
            let between = points.len()..points.len() + placed.len() - 2;
            points.extend(&placed[1..placed.len() - 1]);
            let way: Vec<_> =
                [chain.corners[0]].into_iter().chain(between).chain([chain.corners[1]]).collect();
            chords.extend(way.windows(2).zip(places.windows(2)).map(|(ends, span)| Chord {
                ends: [ends[0], ends[1]],
                toggles: chain.toggles,
                probe: chain.point((span[0] + span[1]) / 2.0),
            }));
        }
        points.extend(inner.points());
        let chord_at: HashMap<_, _> = chords.iter().map(|b| unordered(b.ends)).zip(0..).collect();
        let mut coarse = Self { points, cells: Vec::new(), chords, chord_at };
        (coarse.chord_at.len() == coarse.chords.len()).then_some(())?;
        coarse.cells = coarse.paired(&coarse.triangles()?);
        Some(coarse)
    }

    pub fn is_chord(&self, side: [usize; 2]) -> bool {
        self.chord_at.contains_key(&unordered(side))
    }

    pub fn segment(&self, side: [usize; 2]) -> Segment {
        side.map(|end| self.points[end])
    }

    /// The triangles in the metal, in an order that depends only on their corners' numbers.
    fn triangles(&self) -> Option<Vec<IndexedCell>> {
        let all = Rect::around(self.points.iter().copied()).unwrap_or_default();
        let mut delaunay = ConstrainedDelaunayTriangulation::<Point2<f64>>::new();
        let mut handles = Vec::new();
        for &point in &self.points {
            let Point { x, y } = (point - all.center()) / all.longer_side();
            let sheared = Point2::new(x + SHEAR[0] * y, y + SHEAR[1] * y);
            handles.push(delaunay.insert(mitigate_underflow(sheared)).ok()?);
        }
        (delaunay.num_vertices() == self.points.len()).then_some(())?;
        for chord in &self.chords {
            let [from, to] = chord.ends.map(|end| handles[end]);
            (delaunay.try_add_constraint(from, to).len() == 1).then_some(())?;
        }

        let mut members = vec![None; delaunay.num_all_faces()];
        let mut pending: Vec<_> = delaunay.convex_hull().map(|edge| (edge.rev(), 0)).collect();
        let mut triangles = Vec::new();
        while let Some((edge, behind)) = pending.pop() {
            let Some(face) = edge.face().as_inner() else { continue };
            let chord = self.chord_at.get(&unordered(edge.vertices().map(|v| v.index())));
            let here = behind ^ chord.map_or(0, |&chord| self.chords[chord].toggles);
            if members[face.index()].replace(here).is_none() {
                pending.extend([edge.next(), edge.prev()].map(|side| (side.rev(), here)));
                let mut corners = face.vertices().map(|vertex| vertex.index());
                let lowest = (0..3).min_by_key(|&i| corners[i])?;
                corners.rotate_left(lowest);
                triangles.extend((here != 0).then(|| IndexedCell::new(&corners, here)));
            }
        }
        triangles.sort_by_key(|triangle| triangle.corners);
        Some(triangles)
    }

    /// Joins triangles in pairs, the squarest first.
    fn paired(&self, triangles: &[IndexedCell]) -> Vec<IndexedCell> {
        let mut beside = HashMap::new();
        let mut pairs = Vec::new();
        for (own, triangle) in triangles.iter().enumerate() {
            for side in (0..3).filter(|&side| !self.is_chord(triangle.side(side))) {
                let ([from, to], apex) = (triangle.side(side), triangle.corner(side + 2));
                if let Some((other, opposite)) = beside.insert(unordered([from, to]), (own, apex)) {
                    let quad = IndexedCell::new(&[from, opposite, to, apex], triangle.members);
                    pairs.extend(self.skew(&quad).map(|skew| (rank(skew), [own, other], quad)));
                }
            }
        }
        pairs.sort_by_key(|pair| pair.0);
        let mut is_single = vec![true; triangles.len()];
        let mut cells = Vec::new();
        for (_, halves, quad) in pairs {
            if halves.iter().all(|&half| is_single[half]) {
                halves.iter().for_each(|&half| is_single[half] = false);
                cells.push(quad);
            }
        }
        cells.extend(triangles.iter().zip(is_single).filter(|pair| pair.1).map(|pair| pair.0));
        cells
    }

    /// How poor a quadrilateral is, if it will do at all.
    fn skew(&self, quad: &IndexedCell) -> Option<f64> {
        let shape = quad.quad(&self.points);
        let sides: Vec<_> = edges(shape.corners()).map(direction).collect();
        let skew = greatest(edges(&sides).map(|[a, b]| a.dot(b).abs()));
        let is_on_edge = (0..4).any(|side| self.is_chord(quad.side(side)));
        let bonus = if is_on_edge { BOUNDARY_BONUS } else { 0.0 };
        (skew < MOST_SKEW && is_convex(shape.corners())).then_some(skew - bonus)
    }
}
