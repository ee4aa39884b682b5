//! The outlines and cuts of a group as one planar graph, split wherever they cross or touch.

use crate::error::{MeshError, check_cell_count};
use crate::groups::Group;
use crate::numeric::least;
use planarem_geometry::segment::{crossing, distance_to, length, nearest_fraction};
use planarem_geometry::{Point, PointIndex, Rect, Segment, SegmentIndex};

use std::collections::BTreeMap;

/// Points closer than this fraction of the group's extent are one, which spares the triangulation
/// the slivers between outlines that differ by rounding...
const WELD_FRACTION: f64 = 1.3e-6;
/// ...or, where that is too strict, than this fraction of the gap between its layers and of their features, since healing leaves
/// the same round pad with other vertices on each...
const WELD_FRACTION_OF_GAP: f64 = 3.1e-3;
/// ...unless that is more than this fraction of the shortest edge, which must not collapse.
const WELD_FRACTION_OF_EDGE: f64 = 0.13;

/// A set of a group's members, one bit each.
pub type Members = u64;

/// A pair of vertices, as a key that is the same in either order.
pub fn unordered([a, b]: [usize; 2]) -> [usize; 2] {
    [a.min(b), a.max(b)]
}

pub struct Graph {
    pub vertices: Vec<Point>,
    pub links: Vec<Link>,
    /// Points closer than this are one vertex.
    pub tolerance: f64,
}

#[derive(Clone, Copy)]
pub struct Link {
    pub ends: [usize; 2],
    /// The members whose metal starts or stops here.
    pub toggles: Members,
    /// The link is a port or a cut, and must stay where it is.
    pub is_fixed: bool,
}

impl Graph {
    pub fn new(group: &Group, is_loose: bool) -> Result<Self, MeshError> {
        let mut drawn: Vec<(Segment, Members, bool)> = Vec::new();
        for (bit, member) in group.members.iter().enumerate() {
            let outline = &member.metal.outline;
            let edges = member.pieces.iter().flat_map(|&piece| outline.pieces[piece].edges.clone());
            let edges = edges.map(|edge| &outline.edges[edge]);
            drawn.extend(edges.map(|edge| (edge.segment, 1 << bit, edge.port.is_some())));
            drawn.extend(group.fold.seams(member).into_iter().map(|seam| (seam, 1 << bit, true)));
        }
        drawn.extend(group.cuts().map(|cut| (cut, 0, true)));
        drawn.retain_mut(|own| group.fold.clipped(own.0).map(|part| own.0 = part).is_some());
        let gaps =
            group.members.windows(2).map(|own| own[0].metal.layer.gap_to(own[1].metal.layer));
        let features = group.members.iter().flat_map(|own| own.metal.feature_sizes.iter().copied());
        let across =
            if is_loose { WELD_FRACTION_OF_GAP * least(gaps.chain(features)) } else { 0.0 };
        let tolerance = (WELD_FRACTION * group.bounds().longer_side())
            .max(across)
            .min(WELD_FRACTION_OF_EDGE * least(group.edges().map(length)));

        let mut vertices = PointIndex::default();
        let weld = |vertices: &mut PointIndex, point| {
            vertices.insert(point, tolerance).unwrap_or_else(|old| old)
        };
        let ends: Vec<_> =
            drawn.iter().map(|line| line.0.map(|end| weld(&mut vertices, end))).collect();
        let segments: Vec<_> =
            ends.iter().map(|ends| ends.map(|end| vertices.points()[end])).collect();
        let index = SegmentIndex::new(segments.iter().copied());
        for (own, &segment) in segments.iter().enumerate() {
            let mut others: Vec<_> = index.touching(Rect::spanning(segment)).collect();
            others.retain(|&other| other < own && !touch(segment, segments[other], tolerance));
            others.sort_unstable();
            for point in others.into_iter().filter_map(|other| crossing(segment, segments[other])) {
                weld(&mut vertices, point);
            }
            check_cell_count(vertices.points().len() as f64 / 4.0)?;
        }

        let mut links = BTreeMap::new();
        for (&ends, &(_, toggles, is_fixed)) in ends.iter().zip(&drawn) {
            let way = along(&vertices, ends, tolerance);
            for pair in way.windows(2).filter(|pair| pair[0] != pair[1]) {
                let ends = unordered([pair[0], pair[1]]);
                let link = links.entry(ends).or_insert(Link { ends, toggles: 0, is_fixed });
                link.toggles ^= toggles;
                link.is_fixed |= is_fixed;
            }
        }
        let (vertices, links) = (vertices.points().into(), links.into_values().collect());
        Ok(Self { vertices, links, tolerance })
    }

    pub fn segment(&self, link: usize) -> Segment {
        self.links[link].ends.map(|end| self.vertices[end])
    }
}

/// Whether an end of one segment lies on the other, which then needs no further vertex.
fn touch(a: Segment, b: Segment, tolerance: f64) -> bool {
    let ends_on = |line, ends: Segment| ends.iter().any(|&p| distance_to(line, p) < tolerance);
    ends_on(a, b) || ends_on(b, a)
}

/// The vertices that lie on the way between two `ends`, in order and with those.
fn along(vertices: &PointIndex, ends: [usize; 2], tolerance: f64) -> Vec<usize> {
    let points = vertices.points();
    let segment = ends.map(|end| points[end]);
    let near = vertices.within(Rect::spanning(segment).grown(tolerance));
    let on = near.filter(|&vertex| distance_to(segment, points[vertex]) < tolerance);
    let mut between: Vec<_> = on.filter(|vertex| !ends.contains(vertex)).collect();
    let fraction = |vertex: usize| nearest_fraction(segment, points[vertex]);
    between.sort_by(|&a, &b| fraction(a).total_cmp(&fraction(b)).then(a.cmp(&b)));
    [&ends[..1], &between, &ends[1..]].concat()
}
