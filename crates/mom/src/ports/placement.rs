//! Where a feed leaves the mesh, and what lies in its way.
//!
//! A feed's own frame has x outward from its plane, and y across it.

use super::substrate::Substrate;
use crate::circuit::Edge;
use crate::integrals::Cell;
use planarem_geometry::segment::clipped;
use planarem_geometry::{Point, Quad, Rect, Segment, Vector, edges, in_frame};
use planarem_green::far_wavenumber;
use planarem_media::Stack;
use std::ops::RangeInclusive;

/// Strips further apart than this many fringes count as uncoupled.
pub const COUPLED_FRINGES: f64 = 2.0;
/// Feeds whose directions differ by less than this, in radians, are parallel.
pub const ALIGNED: f64 = 1e-4;
/// Stands for no end, in metres.
pub const ENDLESS: f64 = 1e5;

/// A wide ground's own near field needs about this length to die away.
const WINDOW_IN_GROUND_WIDTHS: f64 = 8.4;

/// One conductor of a feed.
#[derive(Clone, Copy, Debug)]
pub struct FeedConductor {
    /// The port that it belongs to, or that lists it as a ground.
    pub port: usize,
    /// The edge as it was drawn.
    pub edge: Edge,
    pub across: [f64; 2],
    /// From the feed's plane inward to the port's reference plane.
    pub depth: f64,
}

impl FeedConductor {
    pub fn width(&self) -> f64 {
        self.across[1] - self.across[0]
    }
}

#[derive(Clone, Debug)]
pub struct Placement {
    pub outward: Vector,
    /// How far along that the mesh ends and the semi-infinite line begins.
    pub plane: f64,
    /// In ascending position.
    pub strips: Vec<FeedConductor>,
    pub grounds: Vec<FeedConductor>,
    /// On a plane, the openings that it continues, ascending. Its strips are then the metal between two of those, or
    /// are slots themselves.
    pub slots: Vec<FeedConductor>,
    /// Each port on a plane with each of its slots, and the slot's share of its voltage.
    pub(super) voltages: Vec<(usize, Edge, f64)>,
    /// Of the stack: those that its field is in.
    pub regions: RangeInclusive<usize>,
    pub substrate: Substrate,
    /// If metal lies in or beside the feed, the length over which it is faded from the feed's view.
    pub fade: Option<f64>,
    /// From a wall to the nearest corner of any metal.
    pub room: f64,
}

impl Placement {
    pub fn local(&self, point: Point) -> Point {
        in_frame(self.outward, point) - Vector::new(self.plane, 0.0)
    }

    pub fn global(&self, x: f64, y: f64) -> Point {
        self.outward.rotate(Point::new(x + self.plane, y))
    }

    /// The box round a cell, in the feed's frame.
    pub fn bounds_of(&self, cell: &Cell) -> Rect {
        Cell { center: self.local(cell.center), axis: in_frame(self.outward, cell.axis), ..*cell }
            .bounds()
    }

    /// What has cells: the strips or the slots, then the grounds.
    pub fn conductors(&self) -> impl Iterator<Item = &FeedConductor> + Clone {
        if self.is_magnetic() { &self.slots } else { &self.strips }.iter().chain(&self.grounds)
    }

    pub fn is_magnetic(&self) -> bool {
        !self.slots.is_empty()
    }

    /// Whether it is on a plane that has one potential on both sides of it.
    pub fn is_coplanar(&self) -> bool {
        self.is_magnetic()
            && self.voltages.iter().map(|own| own.2).sum::<f64>() == 0.0
            && self.slots.len() > self.strips.len()
    }

    /// Whether no plane hides from it what lies in some `regions`.
    pub fn sees(&self, regions: &RangeInclusive<usize>) -> bool {
        self.regions.start() <= regions.end() && regions.start() <= self.regions.end()
    }

    pub fn far_wavenumber(&self, stack: &Stack, frequency: f64) -> f64 {
        self.regions
            .clone()
            .map(|own| far_wavenumber(&stack.region(own).stack, frequency))
            .fold(0.0, f64::max)
    }

    /// Where a conductor meets the plane, in its ring's direction.
    pub fn port_edge(&self, strip: &FeedConductor) -> Segment {
        let is_moved = self.local(strip.edge.ends[0])[0].abs() > self.rounding();
        if is_moved { strip.across.map(|y| self.global(0.0, y)) } else { strip.edge.ends }
    }

    /// A conductor between two distances outward from the plane.
    pub fn corridor(&self, strip: &FeedConductor, [near, far]: [f64; 2]) -> Quad {
        let [low, high] = strip.across;
        Quad::new(
            &[[near, low], [far, low], [far, high], [near, high]].map(|[x, y]| self.global(x, y)),
        )
    }

    /// The outlines of all conductors, out to `length`.
    pub fn outlines(&self, length: f64) -> Vec<Segment> {
        let outline =
            |strip| edges(self.corridor(strip, [0.0, length]).corners()).collect::<Vec<_>>();
        self.conductors().flat_map(outline).collect()
    }

    /// The clear distance across the feed from `y` to the nearest conductor.
    pub fn gap_to(&self, y: f64) -> f64 {
        let gaps = self.conductors().map(|strip| (strip.across[0] - y).max(y - strip.across[1]));
        gaps.fold(f64::INFINITY, f64::min)
    }

    /// The least width of a strip or a slot.
    pub fn narrowest(&self) -> f64 {
        self.strips
            .iter()
            .chain(&self.slots)
            .map(FeedConductor::width)
            .fold(f64::INFINITY, f64::min)
    }

    /// The greatest width of a conductor.
    pub fn widest(&self) -> f64 {
        self.conductors().map(FeedConductor::width).fold(0.0, f64::max)
    }

    /// The length of the line's cells: no longer than the near field varies over, but no slivers.
    pub fn period(&self, largest_cell: f64) -> f64 {
        largest_cell
            .min(self.room / 2.0)
            .min((2.0 * self.narrowest().max(self.substrate.height)).max(self.widest() / 8.0))
    }

    /// The length over which the feed's waves fade.
    pub fn window(&self, stack: &Stack, top_frequency: f64) -> f64 {
        let width = self.strips.iter().map(FeedConductor::width).fold(0.0, f64::max);
        self.substrate
            .window(self.far_wavenumber(stack, top_frequency), width, top_frequency)
            .max(WINDOW_IN_GROUND_WIDTHS * self.widest())
    }

    /// Lengths below this are errors of rounding.
    pub fn rounding(&self) -> f64 {
        1e-3 * self.narrowest().min(self.substrate.fringe())
    }

    /// Whether the two feeds cross, or run side by side so closely that their modes would change.
    pub fn meets(&self, other: &Self) -> bool {
        let is_parallel = self.outward.perp_dot(other.outward).abs() < ALIGNED;
        let margin = if is_parallel { COUPLED_FRINGES * self.substrate.fringe() } else { 0.0 };
        self.sees(&other.regions) && self.clearance(&other.outlines(ENDLESS), margin).is_finite()
    }

    /// How far the feed can run before any of `obstacles` comes within `margin` of a conductor.
    pub fn clearance(&self, obstacles: &[Segment], margin: f64) -> f64 {
        self.conductors()
            .map(|strip| self.clearance_of(strip, obstacles, margin))
            .fold(f64::INFINITY, f64::min)
    }

    pub fn clearance_of(&self, strip: &FeedConductor, obstacles: &[Segment], margin: f64) -> f64 {
        let rounding = self.rounding();
        let ahead = obstacles.iter().filter_map(|obstacle| {
            let ends = obstacle.map(|end| self.local(end));
            let insides = [
                ends.map(|end| end.y - strip.across[0] + margin),
                ends.map(|end| strip.across[1] + margin - end.y),
            ];
            let [a, b] = clipped(ends, insides)?.map(|end| end.x);
            (a.max(b) > rounding).then(|| a.min(b).max(0.0))
        });
        ahead.fold(f64::INFINITY, f64::min)
    }

    pub fn move_plane(&mut self, plane: f64) {
        self.strips.iter_mut().for_each(|strip| strip.depth += plane - self.plane);
        self.plane = plane;
    }
}
