//! Tells true corners from the vertices of polygonised curves, and joins the links between the
//! corners into chains that know how finely they must be divided.

use super::chain::Chain;
use super::graph::Graph;
use crate::features::{GAP_REACH, Metal};
use crate::groups::Group;
use crate::outline::STRAIGHT_RATIO;
use crate::spacing::{Grading, SLACK};
use planarem_geometry::segment::{
    direction, distance_to, inward, length, middle, nearest_fraction, outward,
};
use planarem_geometry::{Point, Segment, SegmentIndex, Vector, turn_angle};

/// A vertex that turns by more than this, in radians, is a corner. So a polygon of 16 sides is a
/// curve, and one of 12 is not.
const SMOOTH_TURN: f64 = 0.43;

/// A chord's sag from its curve may be this many edge fractions of the largest cell...
const SAG_OF_CELL: f64 = 0.25;
/// ...of the distance to a curve beside it, along which the errors average out...
const SAG_TO_CURVE: f64 = 6.0;
/// ...and of the distance to a straight edge, which it passes in one place.
const SAG_TO_LINE: f64 = 1.0;
/// A gap that sets no feature size allows this many times as much, which just keeps the chords apart.
const IDLE_SAG: f64 = 3.1;
/// The square of the angle that a chord may span, in edge fractions: an octagon at 0.025.
const SQUARED_ANGLE: f64 = 26.0;
/// Lines face each other if a ray from one meets the other with a sine above this: within 36° of
/// square, which leaves out a mitre of 45°.
pub const FACING: f64 = 0.81;

/// A curve has room for a lattice of its own if its radius is above this many largest cells.
const LARGE_RADIUS: f64 = 2.1;

/// Within a large curve the lattice is as fine as its chords. That saves a belt of triangles, and holds the
/// resonances of a disc as closely as its outline.
pub fn pitch_within(radius: f64, chord: f64, largest: f64) -> f64 {
    if radius.is_finite() && radius > LARGE_RADIUS * largest {
        chord.max(largest / 2.0)
    } else {
        largest
    }
}

/// A seam lies within the metal, so it is divided as the lattice will be, where that is much finer than usual.
fn divide_seams(chains: &mut [Chain], group: &Group) {
    let largest = group.largest_cell();
    let is_seam =
        |own: &Chain| !own.is_curved() && group.fold.is_seam([own.points[0], own.points[1]]);
    let (mut length, mut weighted) = (0.0, 0.0);
    for chain in chains.iter().filter(|own| !is_seam(own)) {
        let radius = chain.radius([0.0, 0.5 * chain.length()]);
        length += chain.length();
        weighted += chain.length() * pitch_within(radius, chain.length() / chain.steps(), largest);
    }
    for seam in chains.iter_mut().filter(|own| is_seam(own) && SLACK * weighted < length * largest)
    {
        seam.steps[1] = seam.length() * length / weighted;
    }
}

/// The outlines and cuts of a group, as chains between corners.
pub struct Boundary {
    pub corners: Vec<Point>,
    pub chains: Vec<Chain>,
    pub largest_cell: f64,
    index: SegmentIndex,
    /// For each link of the graph, its chain and its number in that.
    owners: Vec<(usize, usize)>,
}

/// A place on a chain, and its distance from the point that a search began at.
#[derive(Clone, Copy)]
pub struct Hit {
    pub chain: usize,
    pub place: f64,
    pub distance: f64,
}

impl Boundary {
    pub fn new(graph: &Graph, group: &Group, coarsens: bool) -> Self {
        let index = SegmentIndex::new((0..graph.links.len()).map(|link| graph.segment(link)));
        let walk = Walk::new(graph, group);
        let mut is_corner: Vec<_> =
            (0..graph.vertices.len()).map(|vertex| !coarsens || walk.is_corner(vertex)).collect();
        let mut owners = vec![None; graph.links.len()];
        let mut chains = Vec::new();
        // What is left after the chains between corners is closed curves.
        for is_loop in [false, true] {
            for start in 0..graph.vertices.len() {
                for &first in &walk.links_at[start] {
                    if owners[first].is_some() || is_corner[start] == is_loop {
                        continue;
                    }
                    is_corner[start] = true;
                    let (mut vertices, mut links) =
                        (vec![start, walk.across(first, start)], vec![first]);
                    while let Some(&vertex) = vertices.last().filter(|&&last| !is_corner[last]) {
                        links.push(walk.other_link(vertex, links[links.len() - 1]));
                        vertices.push(walk.across(links[links.len() - 1], vertex));
                    }
                    links.iter().zip(0..).for_each(|(&l, i)| owners[l] = Some((chains.len(), i)));
                    chains.push(walk.chain(&vertices, &links, is_loop));
                }
            }
        }
        divide_seams(&mut chains, group);
        let mut corners = Vec::new();
        let mut numbers = vec![None; graph.vertices.len()];
        for end in chains.iter_mut().flat_map(|chain| &mut chain.corners) {
            *end = *numbers[*end].get_or_insert_with(|| {
                corners.push(graph.vertices[*end]);
                corners.len() - 1
            });
        }
        let owners = owners.into_iter().flatten().collect();
        Self { corners, chains, largest_cell: group.largest_cell(), index, owners }
    }

    /// What a ray meets first.
    pub fn cast(&self, from: Point, toward: Vector, reach: f64) -> Option<Hit> {
        let hit = self.index.first_hit(from, toward, reach)?;
        let on_link = self.on_link(hit.segment, from + hit.distance * toward);
        Some(Hit { distance: hit.distance, ..on_link })
    }

    pub fn nearest(&self, point: Point) -> Option<Hit> {
        self.index.nearest(point).map(|link| self.on_link(link, point))
    }

    pub fn clearance(&self, point: Point) -> f64 {
        self.index.distance(point)
    }

    fn on_link(&self, link: usize, point: Point) -> Hit {
        let (chain, edge) = self.owners[link];
        let Chain { points, places, .. } = &self.chains[chain];
        let segment = [points[edge], points[edge + 1]];
        let place = places[edge] + nearest_fraction(segment, point) * length(segment);
        Hit { chain, place, distance: distance_to(segment, point) }
    }
}

/// Follows the graph from link to link.
struct Walk<'a> {
    graph: &'a Graph,
    group: &'a Group<'a>,
    grading: Grading,
    links_at: Vec<Vec<usize>>,
    /// The sag that each link allows.
    sags: Vec<f64>,
}

impl<'a> Walk<'a> {
    fn new(graph: &'a Graph, group: &'a Group) -> Self {
        let mut links_at = vec![Vec::new(); graph.vertices.len()];
        for (number, link) in graph.links.iter().enumerate() {
            link.ends.iter().for_each(|&end| links_at[end].push(number));
        }
        let grading = group.members[0].field.grading;
        let mut walk = Self { graph, group, grading, links_at, sags: Vec::new() };
        walk.sags = (0..graph.links.len()).map(|link| walk.sag(link)).collect();
        walk
    }

    fn across(&self, link: usize, vertex: usize) -> usize {
        let [a, b] = self.graph.links[link].ends;
        if a == vertex { b } else { a }
    }

    fn other_link(&self, vertex: usize, link: usize) -> usize {
        self.links_at[vertex].iter().copied().find(|&other| other != link).unwrap_or(link)
    }

    /// By how much the way through a vertex with two links turns.
    fn turn_at(&self, vertex: usize) -> f64 {
        let [before, after] = [0, 1].map(|i| self.across(self.links_at[vertex][i], vertex));
        let [before, at, after] = [before, vertex, after].map(|vertex| self.graph.vertices[vertex]);
        turn_angle(at - before, after - at).abs()
    }

    fn is_corner(&self, vertex: usize) -> bool {
        let [a, b] = self.links_at[vertex][..] else { return true };
        let (links, span) = (&self.graph.links, |link| length(self.graph.segment(link)));
        let is_straight = |long: usize, short: usize| {
            let beyond = self.other_link(self.across(short, vertex), short);
            span(long) > STRAIGHT_RATIO * span(short).max(span(beyond))
        };
        let turn = self.turn_at(vertex);
        links[a].is_fixed
            || links[b].is_fixed
            || links[a].toggles != links[b].toggles
            || turn > SMOOTH_TURN
            || is_straight(a, b)
            || is_straight(b, a)
            || span(a).min(span(b)) > self.grading.largest_cell
            || span(a).min(span(b)) * turn / 8.0 > self.sags[a].max(self.sags[b])
    }

    /// How far a chord may stray from the curve at `link`.
    fn sag(&self, link: usize) -> f64 {
        let segment = self.graph.segment(link);
        let mut sag = SAG_OF_CELL * self.grading.largest_cell;
        for Metal { outline, feature_sizes, .. } in self.group.members.iter().map(|own| own.metal) {
            for normal in [inward(segment), outward(segment)] {
                let from = middle(segment) + 2.0 * self.graph.tolerance * normal;
                let hit = outline.index.first_hit(from, normal, sag / SAG_TO_LINE);
                if let Some(hit) = hit.filter(|hit| hit.incidence.abs() > FACING) {
                    let fraction =
                        if outline.is_straight(hit.segment) { SAG_TO_LINE } else { SAG_TO_CURVE };
                    let idle =
                        (feature_sizes[hit.segment] / GAP_REACH).min(IDLE_SAG * hit.distance);
                    sag = sag.min(fraction * hit.distance.max(idle));
                }
            }
        }
        self.grading.edge_fraction * sag
    }

    fn chain(&self, vertices: &[usize], links: &[usize], is_loop: bool) -> Chain {
        let points: Vec<_> = vertices.iter().map(|&vertex| self.graph.vertices[vertex]).collect();
        let edge = |i: usize| -> Segment { [points[i], points[i + 1]] };
        let (mut places, mut steps) = (vec![0.0], vec![0.0]);
        for (i, &link) in links.iter().enumerate() {
            let span = length(edge(i));
            let mut needed = span / self.grading.largest_cell;
            if links.len() > 1 {
                let ends =
                    [i, i + 1].map(|end| if is_loop { end } else { end.clamp(1, links.len() - 1) });
                let bend =
                    ends.map(|end| self.curvature(vertices[end]) * span / 2.0).iter().sum::<f64>();
                // A chord of length c on a curve of radius r sags by c²/8r.
                let for_sag = (span * bend / (8.0 * self.sags[link])).sqrt();
                let for_angle = bend / (SQUARED_ANGLE * self.grading.edge_fraction).sqrt();
                needed = needed.max(for_sag).max(for_angle);
            }
            places.push(places[i] + span);
            steps.push(steps[i] + needed);
        }
        let probe = edge(links.len() / 2);
        let beside = |side: f64| middle(probe) + side * self.graph.tolerance * inward(probe);
        let has_metal = [2.0, -2.0].map(|side| self.group.holds(beside(side)));
        let corners = [vertices[0], vertices[links.len()]];
        let toggles = self.graph.links[links[0]].toggles;
        let slides = [[0, 0], [links.len(), links.len() - 1]].map(|[end, link]| {
            let (vertex, link) = (vertices[end], links[link]);
            let [seam, own] =
                [self.other_link(vertex, link), link].map(|link| self.graph.segment(link));
            let is_smooth = 2.0 * direction(seam).dot(direction(own)).abs() < SMOOTH_TURN;
            let meets_seam = self.links_at[vertex].len() == 2 && self.group.fold.is_seam(seam);
            let is_cut = self
                .group
                .cuts()
                .flatten()
                .any(|end| end.distance(self.graph.vertices[vertex]) < self.graph.tolerance);
            (links.len() > 1 && meets_seam && is_smooth && !is_cut).then(|| direction(seam))
        });
        Chain { corners, toggles, has_metal, is_loop, slides, points, places, steps }
    }

    fn curvature(&self, vertex: usize) -> f64 {
        let spans = self.links_at[vertex].iter().map(|&link| length(self.graph.segment(link)));
        2.0 * self.turn_at(vertex) / spans.sum::<f64>()
    }
}
