//! The outlines that stand for drawn vias: polygons of few sides for round ones, and one block for
//! an array. Neither may touch what the drawn vias do not.

use crate::circuit::{Circuit, End, Via};
use planarem_geometry::segment::distance_to;
use planarem_geometry::{
    DisjointSets, Meeting, Pieces, Point, Rect, RectIndex, Ring, Segment, area, convex_hull, edges,
    meeting, ring_area, union,
};
use planarem_media::vacuum_wavenumber;
use std::f64::consts::{PI, TAU};

/// Vias form an array if the gaps between them are at most this many times their size.
const WIDEST_GAP: f64 = 1.6;
const FEWEST_IN_ARRAY: usize = 4;
/// An outline is round if it has this many vertices or more, all within this fraction of one radius.
const FEWEST_ROUND_VERTICES: usize = 10;
const ROUNDNESS: f64 = 0.02;
/// The geometric mean distance of an even current round a square, over its side.
const SQUARE_MEAN_DISTANCE: f64 = 0.5817;
/// A polygon's corners may take this fraction of the gap to another conductor. It is under a half,
/// since that may be a via with corners of its own.
const FRACTION_OF_GAP: f64 = 0.4;
/// A polygon serves as a pad if it overlaps the metal by this fraction of the via's radius.
const FIRM_OVERLAP: f64 = 0.05;
/// Four walls with no current round them err by about 0.005 in S on a via of this length.
const LONG_RADIANS: f64 = 0.52;

/// Smaller fractions of a length are rounding.
const ROUNDING: f64 = 1e-6;

/// A drawn via that is round.
pub struct RoundVia<'a> {
    drawn: &'a [Ring],
    center: Point,
    /// Of the circle with its area, and of the largest one within it.
    radius: f64,
    inner_radius: f64,
    tolerance: f64,
}

impl<'a> RoundVia<'a> {
    pub fn new(drawn: &'a [Ring], tolerance: f64) -> Option<Self> {
        let [ring] = drawn else { return None };
        let (center, radius) =
            (Rect::around(ring.iter().copied())?.center(), (area(drawn) / PI).sqrt());
        let is_on_circle = |p: &Point| (p.distance(center) / radius - 1.0).abs() < ROUNDNESS;
        let inner_radius = edges(ring).map(|side| distance_to(side, center)).fold(radius, f64::min);
        (ring.len() >= FEWEST_ROUND_VERTICES && ring.iter().all(is_on_circle)).then_some(Self {
            drawn,
            center,
            radius,
            inner_radius,
            tolerance,
        })
    }

    /// The polygon of fewest sides that keeps clear of what the via does not touch `around` it.
    /// Nothing smaller than `fine` carries a wave of its own.
    pub fn polygon(&self, height: f64, fine: f64, around: &[&Pieces]) -> Ring {
        let least = if self.radius > 2.0 * height { 8.0 } else { 4.0 };
        let sides = (4.0 * (TAU * self.radius / fine / 4.0).ceil()).clamp(least, 128.0) as usize;
        let is_clear = |polygon: &Ring| {
            let overshoot = polygon[0].distance(self.center) - self.inner_radius;
            let reach = self.inner_radius + overshoot / FRACTION_OF_GAP;
            around
                .iter()
                .flat_map(|pieces| pieces.facing(self.center, reach))
                .all(|run| self.joins(&run))
        };
        let most = sides.max(16);
        let mut polygons = [sides, sides.max(8), most]
            .into_iter()
            .map(|sides| round_via(self.center, self.radius, sides));
        polygons.find(is_clear).unwrap_or_else(|| regular(self.center, self.inner_radius, most))
    }

    /// Its centre and radius, if `polygon` has the via's inductance and was not shrunk to fit.
    pub fn circle(&self, polygon: &Ring) -> Option<(Point, f64)> {
        (*polygon == round_via(self.center, self.radius, polygon.len()))
            .then_some((self.center, self.radius))
    }

    /// Whether `polygon` overlaps the metal wherever the drawn via does.
    pub fn keeps_contacts(&self, polygon: &[Ring], metal: &Pieces) -> bool {
        let overlaps = |&edge: &Segment| {
            meeting(edge, polygon, FIRM_OVERLAP * self.radius) == Some(Meeting::Entering)
        };
        let runs = metal.facing(self.center, (1.0 + ROUNDNESS) * self.radius + self.tolerance);
        runs.iter().all(|run| !self.joins(run) || run.iter().any(overlaps))
    }

    fn joins(&self, run: &[Segment]) -> bool {
        run.iter().any(|&edge| meeting(edge, self.drawn, self.tolerance) > Some(Meeting::AtPoint))
    }
}

impl Via {
    /// Whether it is a line of its own between two drawn metals, whose current crowds to one side.
    pub(crate) fn is_long(&self, circuit: &Circuit, frequency: f64) -> bool {
        let [End::Metal(low), End::Metal(high)] = self.ends else { return false };
        let height = circuit.metals[high].heights[0] - circuit.metals[low].heights[1];
        height * vacuum_wavenumber(frequency) * circuit.stack.densest_er().sqrt() > LONG_RADIANS
    }

    /// More sides reach less far, so they keep clear of all that fewer did.
    pub(crate) fn with_sides(&self, least: usize) -> Self {
        match self.circle.filter(|_| self.rings[0].len() < least) {
            Some((center, radius)) => {
                Self { rings: vec![round_via(center, radius, least)], ..self.clone() }
            }
            None => self.clone(),
        }
    }
}

/// A regular polygon with sides along the axes, and the inductance of a round via. With more than
/// four sides, the mean of the two radii that match the area and the perimeter serves.
pub fn round_via(center: Point, radius: f64, sides: usize) -> Ring {
    if sides == 4 {
        return Rect::at(center).grown(radius / SQUARE_MEAN_DISTANCE / 2.0).corners().into();
    }
    let step = TAU / sides as f64;
    regular(
        center,
        radius * ((step / step.sin()).sqrt() + step / 2.0 / (step / 2.0).sin()) / 2.0,
        sides,
    )
}

fn regular(center: Point, reach: f64, sides: usize) -> Ring {
    let corner = |side: usize| Point::from_angle(TAU / sides as f64 * (side as f64 + 0.5));
    (0..sides).map(|side| center + reach * corner(side)).collect()
}

/// Makes one block of each array among `vias`, which are of one span and one material, and are each
/// given with the box round its drawn outline. `metals` have their pads, and `others` are the other
/// vias at these heights. No via larger than `largest` is in an array.
pub fn with_blocks(
    vias: Vec<(Via, Rect)>,
    largest: f64,
    metals: &[Pieces],
    others: &[&Pieces],
) -> Vec<Via> {
    let (vias, boxes): (Vec<_>, Vec<_>) = vias.into_iter().unzip();
    let index = RectIndex::new(boxes.iter().copied());
    let is_small = |via: usize| boxes[via].longer_side() <= largest;
    // A block may grow over `outline` from a via if it stays on the via's metals and off all else.
    let is_free = |via: &Via, outline: Ring| {
        let (bounds, shape) =
            (Rect::around(outline.iter().copied()).unwrap_or_default(), [outline]);
        let stays = |(metal, pieces): (usize, &Pieces)| {
            let allowed = via.joins.contains(&metal).then_some(Meeting::Flush);
            !(via.ends[0]..=via.ends[1]).contains(&End::Metal(metal))
                || pieces.meetings(&shape).all(|(_, how)| Some(how) <= allowed)
        };
        let large = index.touching(bounds).filter(|&other| !is_small(other));
        let is_met = |side| meeting(side, &shape, ROUNDING * bounds.longer_side()).is_some();
        metals.iter().enumerate().all(stays)
            && others.iter().all(|other| other.meetings(&shape).next().is_none())
            && !large.flat_map(|other| edges(&vias[other].rings[0])).any(is_met)
    };
    let (mut arrays, mut hulls) = (DisjointSets::new(vias.len()), vec![Vec::new(); vias.len()]);
    for own in (0..vias.len()).filter(|&via| is_small(via)) {
        let window = boxes[own].grown(WIDEST_GAP * boxes[own].longer_side());
        for other in index.touching(window).filter(|&other| other > own && is_small(other)) {
            let hull = convex_hull([own, other].map(|via| boxes[via].corners()).concat());
            if vias[own].joins == vias[other].joins && is_free(&vias[own], hull.clone()) {
                arrays.join(own, other);
                hulls[own].push(hull);
            }
        }
    }
    let merged = |members: Vec<usize>| {
        if members.len() < FEWEST_IN_ARRAY {
            return members.iter().map(|&via| vias[via].clone()).collect();
        }
        let first = &vias[members[0]];
        let mut rings = union(members.iter().flat_map(|&via| hulls[via].clone()));
        // The gaps between four vias that no pair's hull covers are no holes in the array.
        let smallest = 4.0 * (WIDEST_GAP * boxes[members[0]].longer_side()).powi(2);
        let is_gap = |ring: &Ring| {
            (-smallest..0.0).contains(&ring_area(ring))
                && is_free(first, ring.iter().rev().copied().collect())
        };
        rings.retain(|ring| !is_gap(ring));
        let metal_area = members.iter().map(|&via| vias[via].metal_area).sum();
        vec![Via { rings, metal_area, is_array: true, circle: None, ..first.clone() }]
    };
    arrays.sets().into_iter().flat_map(merged).collect()
}
