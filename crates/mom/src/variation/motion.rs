//! How an outline moves when a parameter changes a little. Its vertices need not correspond.

use planarem_geometry::segment::{
    direction, distance_to, length, middle, nearest_fraction, outward, point_along,
};
use planarem_geometry::{Point, Rect, Ring, Segment, SegmentIndex, Vector, edges};

/// An edge turns by less than the angle with this cosine.
const LEAST_COSINE: f64 = 0.999;
/// Two edges that meet at a smaller sine do not fix their vertex along them.
const LEAST_SINE: f64 = 0.02;
/// The moved outline may miss the other by this share of the largest motion.
const MISFIT: f64 = 0.1;

pub struct Motion {
    edges: Vec<Segment>,
    index: SegmentIndex,
    /// Of the two ends of each edge.
    shifts: Vec<[Vector; 2]>,
    pub largest: f64,
}

fn all_edges(rings: &[Ring]) -> Vec<Segment> {
    rings.iter().flat_map(|ring| edges(ring)).collect()
}

/// Of a `vertex`, from what the edges before and after it have become.
fn shift(vertex: Point, images: [Option<Segment>; 2]) -> Vector {
    let onto = |image: Segment| (outward(image), (image[0] - vertex).dot(outward(image)));
    match images {
        [Some(before), Some(after)] if before[1] == after[0] => after[0] - vertex,
        [Some(before), Some(after)]
            if direction(before).perp_dot(direction(after)).abs() > LEAST_SINE =>
        {
            let [(a, first), (b, second)] = [before, after].map(onto);
            (second * a.perp() - first * b.perp()) / a.perp_dot(b)
        }
        [Some(only), _] | [_, Some(only)] => onto(only).0 * onto(only).1,
        [None, None] => Vector::ZERO,
    }
}

impl Motion {
    /// `None` if the second outline is not the first one moved: a piece, a hole or a step has come or gone.
    pub fn between(from: &[Ring], to: &[Ring]) -> Option<Self> {
        let (edges_before, edges_after) = (all_edges(from), all_edges(to));
        let (index, after) = (SegmentIndex::of_rings(from), SegmentIndex::of_rings(to));
        let rounding =
            1e-12 * Rect::around(from.iter().flatten().copied()).unwrap_or_default().longer_side();
        let image = |edge: Segment| {
            let near = after.touching(
                Rect::at(middle(edge)).grown(4.0 * after.distance(middle(edge)) + rounding),
            );
            let misfit = |own: &Segment| {
                distance_to(*own, middle(edge))
                    + length(edge) * direction(*own).perp_dot(direction(edge)).abs()
            };
            let alike = near
                .map(|own| edges_after[own])
                .filter(|&own| direction(own).dot(direction(edge)) > LEAST_COSINE);
            alike.min_by(|a, b| misfit(a).total_cmp(&misfit(b)))
        };
        if from.len() != to.len() {
            return None;
        }
        let mut shifts = Vec::new();
        for ring in from {
            let (images, count) = (Vec::from_iter(edges(ring).map(image)), ring.len());
            let starts = Vec::from_iter(edges(ring).enumerate().map(|(own, edge)| {
                shift(edge[0], [images[(own + count - 1) % count], images[own]])
            }));
            shifts.extend((0..count).map(|own| [starts[own], starts[(own + 1) % count]]));
        }
        let largest = shifts.iter().map(|own| own[0].length()).fold(0.0, f64::max);
        let moved = Vec::from_iter(
            edges_before
                .iter()
                .zip(&shifts)
                .map(|(edge, own)| [edge[0] + own[0], edge[1] + own[1]]),
        );
        let lies_on = |edges: &[Segment], other: &SegmentIndex| {
            edges.iter().all(|&edge| {
                [0.2, 0.8]
                    .iter()
                    .all(|&at| other.distance(point_along(edge, at)) <= MISFIT * largest + rounding)
            })
        };
        (lies_on(&moved, &after)
            && lies_on(&edges_after, &SegmentIndex::new(moved.iter().copied())))
        .then_some(Self { edges: edges_before, index, shifts, largest })
    }

    /// Of the outline, where it is nearest to a point.
    pub fn at(&self, point: Point) -> Vector {
        self.index.nearest(point).map_or(Vector::ZERO, |own| {
            self.shifts[own][0].lerp(self.shifts[own][1], nearest_fraction(self.edges[own], point))
        })
    }
}
