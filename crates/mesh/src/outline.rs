//! The outline of one layer: its pieces, and how wide the metal and the gaps are at each edge.

use crate::layer::PortEdge;
use crate::numeric::{greatest, least};
use planarem_geometry::segment::{
    direction, distance_between, inward, is_slanted, length, middle, outward, point_along, vector,
};
use planarem_geometry::{
    Point, Rect, Ring, Segment, SegmentIndex, edges, perimeter, ring_area, turn_angle,
};
use std::ops::Range;

/// Edges face each other if the cosine between their directions is below this: they are within
/// about 32° of running opposite ways.
const FACING: f64 = -0.85;
/// A wedge is as wide as it is at this fraction of its length, since its tip has no width at all.
const WEDGE_FRACTION: f64 = 0.25;
/// Beyond this many of its lengths, a ray stands for all that a slanted edge faces. A search by
/// boxes would have each short side of a circle look at all the others.
const SEARCH_LENGTHS: f64 = 4.0;
/// An outline has a corner where it turns by more than this, in radians: a right angle does, but a
/// mitre of 45° or a hexagon does not.
const CORNER_TURN: f64 = 1.1;
/// An edge this many times longer than its neighbours is a straight line that meets a curve.
pub const STRAIGHT_RATIO: f64 = 3.1;

pub struct Edge {
    pub segment: Segment,
    pub piece: usize,
    /// The edges before and after it in its ring.
    pub neighbours: [usize; 2],
    /// The index into the layer's `ports`, if a feed runs on here.
    pub port: Option<usize>,
}

/// Connected metal.
pub struct Piece {
    /// The edges of the outer ring come first.
    pub edges: Range<usize>,
    pub bounds: Rect,
    pub area: f64,
    pub perimeter: f64,
}

impl Piece {
    pub fn mean_width(&self) -> f64 {
        2.0 * self.area / self.perimeter
    }
}

pub struct Outline {
    pub edges: Vec<Edge>,
    pub rings: Vec<Range<usize>>,
    pub pieces: Vec<Piece>,
    pub index: SegmentIndex,
    /// The length of all the edges before each.
    places: Vec<f64>,
}

impl Outline {
    pub fn new(rings: &[Ring], ports: &[PortEdge]) -> Self {
        let (mut all, mut spans, mut pieces) = (Vec::new(), Vec::new(), Vec::<Piece>::new());
        for ring in rings.iter().filter(|ring| ring.len() > 2) {
            let (first, count, area) = (all.len(), ring.len(), ring_area(ring));
            if area > 0.0 || pieces.is_empty() {
                let bounds = Rect::around(ring.iter().copied()).unwrap_or_default();
                pieces.push(Piece { edges: first..first, bounds, area: 0.0, perimeter: 0.0 });
            }
            let piece = pieces.len() - 1;
            pieces[piece].edges.end += count;
            pieces[piece].area += area;
            pieces[piece].perimeter += perimeter(ring);
            spans.push(first..first + count);
            all.extend(edges(ring).enumerate().map(|(i, segment)| {
                let neighbours = [count - 1, 1].map(|step| first + (i + step) % count);
                Edge { segment, piece, neighbours, port: None }
            }));
        }
        let index = SegmentIndex::new(all.iter().map(|edge| edge.segment));
        for (port, open) in ports.iter().enumerate() {
            let near = index.touching(Rect::spanning(open.edge).grown(1e-3 * length(open.edge)));
            let away = |edge: usize| middle(all[edge].segment).distance(middle(open.edge));
            if let Some(edge) = near.min_by(|&a, &b| away(a).total_cmp(&away(b))) {
                all[edge].port = Some(port);
            }
        }
        let mut places = vec![0.0];
        all.iter().for_each(|edge| places.push(places[places.len() - 1] + length(edge.segment)));
        Self { edges: all, rings: spans, pieces, index, places }
    }

    /// The shorter way along their ring between the middles of two edges. Infinite on different rings.
    pub fn way_round(&self, edge: usize, other: usize) -> f64 {
        let ring = &self.rings[self.rings.partition_point(|ring| ring.end <= edge)];
        let [own, theirs] = [edge, other].map(|at| self.places[at].midpoint(self.places[at + 1]));
        let (way, round) = ((own - theirs).abs(), self.places[ring.end] - self.places[ring.start]);
        if ring.contains(&other) { way.min(round - way) } else { f64::INFINITY }
    }

    pub fn segments(&self, edges: Range<usize>) -> impl Iterator<Item = Segment> + Clone + '_ {
        self.edges[edges].iter().map(|edge| edge.segment)
    }

    /// The piece that holds `point`.
    pub fn piece_at(&self, point: Point) -> Option<usize> {
        // Any direction serves. One that drawings rarely have keeps the ray off their vertices.
        let toward = direction([Point::ZERO, Point::new(0.8317, 0.4129)]);
        let hit = self.index.first_hit(point, toward, f64::INFINITY)?;
        (hit.incidence > 0.0).then_some(self.edges[hit.segment].piece)
    }

    /// The piece that holds `point`, or else the nearest one.
    pub fn piece_near(&self, point: Point) -> Option<usize> {
        // Even for a point inside, no other piece's edge can be nearer than one of its own.
        self.index.nearest(point).map(|edge| self.edges[edge].piece)
    }

    /// The edge that a side of a cell stands for.
    pub fn edge_under(&self, side: Segment) -> usize {
        // Not at the middle, which is where a drawing would have another corner touch it.
        self.index.nearest(point_along(side, 0.4137)).expect("an outline with cells has edges")
    }

    /// The turn from the edge before into `edge`, if that makes a corner.
    pub fn corner_before(&self, edge: usize) -> Option<f64> {
        let edge = &self.edges[edge];
        let angle =
            turn_angle(vector(self.edges[edge.neighbours[0]].segment), vector(edge.segment));
        (angle.abs() > CORNER_TURN).then_some(angle)
    }

    /// Whether `edge` is drawn as a straight line, and not as a part of a curve.
    pub fn is_straight(&self, edge: usize) -> bool {
        let Edge { segment, neighbours, .. } = self.edges[edge];
        let beside = greatest(neighbours.map(|other| length(self.edges[other].segment)));
        [edge, neighbours[1]].iter().all(|&edge| self.corner_before(edge).is_some())
            || length(segment) > STRAIGHT_RATIO * beside
    }

    /// How wide the metal is behind `edge`. At a strip's end that is the strip's width.
    pub fn width_behind(&self, edge: usize) -> f64 {
        let Edge { segment, piece, neighbours, .. } = self.edges[edge];
        let hit = self.index.first_hit(middle(segment), inward(segment), f64::INFINITY);
        let depth = hit.map_or(self.pieces[piece].bounds.longer_side(), |hit| hit.distance);
        let is_convex = |edge| self.corner_before(edge).is_some_and(|turn| turn > 0.0);
        if is_convex(edge) && is_convex(neighbours[1]) { depth.min(length(segment)) } else { depth }
    }

    /// The least of the metal's width behind `edge`, `gap_weight` times the gap before it, and
    /// `bound`. Edges that are idle do not count.
    pub fn clearance(
        &self,
        edge: usize,
        gap_weight: f64,
        bound: f64,
        is_idle: impl Fn(usize) -> bool,
    ) -> f64 {
        let Edge { segment, piece, .. } = self.edges[edge];
        let mut bound = bound.min(self.pieces[piece].bounds.longer_side());
        let size_with = |other: usize| {
            let (distance, is_gap) = facing(segment, self.edges[other].segment)?;
            (self.edges[other].port.is_none() && !is_idle(other)).then_some(if is_gap {
                gap_weight * distance
            } else {
                distance
            })
        };
        let mut farthest = bound;
        if is_slanted(segment) {
            let rays = [inward(segment), outward(segment)];
            let hits = rays.map(|toward| self.index.first_hit(middle(segment), toward, bound));
            bound =
                bound.min(least(hits.iter().flatten().filter_map(|hit| size_with(hit.segment))));
            farthest = bound.min(SEARCH_LENGTHS * length(segment));
        }
        // Widening the search step by step keeps it local where features are fine and many.
        let mut radius = farthest.min(length(segment));
        loop {
            let near = self.index.touching(Rect::spanning(segment).grown(radius));
            let found = near.filter_map(size_with).fold(bound, f64::min);
            if found <= radius || radius >= farthest || radius == 0.0 {
                return found;
            }
            radius = farthest.min(4.0 * radius);
        }
    }
}

/// How far `other` is from `edge` if they face each other, and whether air lies between them.
fn facing(edge: Segment, other: Segment) -> Option<(f64, bool)> {
    let (along, theirs) = (direction(edge), direction(other));
    if along.dot(theirs) > FACING {
        return None;
    }
    let behind = (middle(other) - edge[0]).dot(along.perp());
    let [[start, end], [their_end, their_start]] =
        [edge, other].map(|ends| ends.map(|point| point.dot(along)));
    let aside = start.max(their_start) - end.min(their_end);
    let shorter = length(edge).min(length(other));
    let spread = WEDGE_FRACTION * along.perp_dot(theirs).abs() * shorter;
    (aside < behind.abs() && behind.abs() > 1e-9 * shorter)
        .then(|| (distance_between(edge, other) + spread, behind < 0.0))
}

/// The least width of the metal or of a gap in it.
pub fn narrowest_feature(rings: &[Ring]) -> f64 {
    let outline = Outline::new(rings, &[]);
    (0..outline.edges.len())
        .fold(f64::INFINITY, |bound, edge| outline.clearance(edge, 1.0, bound, |_| false))
}
