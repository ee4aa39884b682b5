//! Rectangles along the axes. A point or an edge is a rectangle without extent.

use crate::point::{Point, Vector};
use crate::transform::Transform;
use rayon::prelude::*;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub low: Point,
    pub high: Point,
}

impl Rect {
    #[inline]
    pub fn at(point: Point) -> Self {
        Self { low: point, high: point }
    }

    #[inline]
    pub fn spanning([a, b]: [Point; 2]) -> Self {
        Self::at(a).union(Self::at(b))
    }

    /// The least rectangle that holds `points`, if there are any.
    pub fn around(points: impl IntoIterator<Item = Point>) -> Option<Self> {
        points.into_iter().map(Self::at).reduce(Self::union)
    }

    /// The rectangle with the interval `along` on `axis` and `across` on the other.
    pub fn from_intervals(axis: usize, along: [f64; 2], across: [f64; 2]) -> Self {
        let [x, y] = if axis == 0 { [along, across] } else { [across, along] };
        Self::spanning([Point::new(x[0], y[0]), Point::new(x[1], y[1])])
    }

    #[inline]
    pub fn interval(&self, axis: usize) -> [f64; 2] {
        [self.low[axis], self.high[axis]]
    }

    #[inline]
    pub fn size(&self) -> Vector {
        self.high - self.low
    }

    #[inline]
    pub fn center(&self) -> Point {
        self.low.midpoint(self.high)
    }

    #[inline]
    pub fn longer_side(&self) -> f64 {
        self.size().max_element()
    }

    /// x and y of the low corner, then of the high one.
    pub fn to_array(self) -> [f64; 4] {
        [self.low.x, self.low.y, self.high.x, self.high.y]
    }

    /// The corners, anticlockwise from `low`.
    pub fn corners(&self) -> [Point; 4] {
        let Self { low, high } = *self;
        [low, Point::new(high.x, low.y), high, Point::new(low.x, high.y)]
    }

    /// The low and the high side across `axis`.
    pub fn borders(&self, axis: usize) -> [Self; 2] {
        self.interval(axis).map(|at| Self::from_intervals(axis, [at; 2], self.interval(1 - axis)))
    }

    #[inline]
    pub fn grown(self, distance: f64) -> Self {
        Self { low: self.low - distance, high: self.high + distance }
    }

    pub fn moved(self, by: Vector) -> Self {
        Self { low: self.low + by, high: self.high + by }
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The bounds of the rectangle's image.
    pub fn transformed(self, transform: Transform) -> Self {
        Self::around(self.corners().map(|corner| transform.transform_point2(corner)))
            .unwrap_or(self)
    }

    pub fn contains(&self, point: Point) -> bool {
        self.meets(&Self::at(point))
    }

    pub fn encloses(&self, other: &Self) -> bool {
        self.contains(other.low) && self.contains(other.high)
    }

    /// Whether the two overlap or touch.
    pub fn meets(&self, other: &Self) -> bool {
        self.low.cmple(other.high).all() && other.low.cmple(self.high).all()
    }

    /// The clear distance along `axis`; negative where the projections overlap.
    #[inline]
    pub fn gap(&self, other: &Self, axis: usize) -> f64 {
        self.low[axis].max(other.low[axis]) - self.high[axis].min(other.high[axis])
    }

    #[inline]
    pub fn distance(&self, other: &Self) -> f64 {
        (self.low.max(other.low) - self.high.min(other.high)).max(Point::ZERO).length()
    }

    pub(crate) fn envelope(&self) -> AABB<[f64; 2]> {
        AABB::from_corners(self.low.into(), self.high.into())
    }
}

/// Finds rectangles by place.
pub struct RectIndex(Vec<RTree<GeomWithData<Rectangle<[f64; 2]>, usize>>>);

/// Each tree is built by one thread.
const RECTS_IN_TREE: usize = 1 << 16;

impl RectIndex {
    pub fn new(rects: impl IntoIterator<Item = Rect>) -> Self {
        let entry =
            |(i, r): (usize, Rect)| GeomWithData::new(Rectangle::from_aabb(r.envelope()), i);
        let all: Vec<_> = rects.into_iter().enumerate().map(entry).collect();
        Self(all.par_chunks(RECTS_IN_TREE).map(|own| RTree::bulk_load(own.to_vec())).collect())
    }

    /// The numbers of the rectangles that touch or overlap `window`.
    pub fn touching(&self, window: Rect) -> impl Iterator<Item = usize> + '_ {
        let found = self
            .0
            .iter()
            .flat_map(move |tree| tree.locate_in_envelope_intersecting(&window.envelope()));
        found.map(|entry| entry.data)
    }
}
