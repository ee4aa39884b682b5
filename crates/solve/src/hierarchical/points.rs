//! Point sources, which stand for the cells of a cluster as it is seen from afar: formulation.md (S6).

use bytemuck::NoUninit;
use planarem_geometry::Point;
use planarem_mom::gauss;
use planarem_mom::integrals::{Cell, Element, KernelTable, Kind};

/// What a point carries.
#[derive(Clone, Copy, PartialEq, NoUninit)]
#[repr(u32)]
pub enum Carrier {
    Charge,
    /// The current along x or that along y, which have one kernel.
    Horizontal,
    Vertical,
}

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct PointSource {
    pub at: Point,
    pub z_profile: u32,
    pub carrier: Carrier,
}

/// How one point's reactions with many are sampled.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Sampling {
    /// A factor on their distances.
    pub shrink: f64,
    /// They are divided by their length, or by the root of this if that is more.
    pub least_square: f64,
    /// A factor on their real parts after that.
    pub real_scale: f64,
}

/// A cell's current has three moments for each of these. Charges and vertical currents share the first,
/// since they are coupled. The others are the currents along x and along y.
pub const CHANNELS: usize = 3;
pub const MOMENTS: usize = 3;
/// The fewest and the most along a side. One point would have no first moment.
const POINTS_ALONG: [usize; 2] = [2, 5];

/// What one part of a cell's current gives to one of its moments.
#[derive(Clone, Copy)]
pub struct Term {
    pub input: usize,
    pub channel: usize,
    pub moment: usize,
    pub weight: f64,
}

/// For the cell at `place` among some. The inputs are the six parts of a `Current`, or of a `Field`.
pub fn terms(cell: &Cell, place: usize) -> impl Iterator<Item = Term> {
    let term = move |input, channel, moment: usize, weight| Term {
        input,
        channel,
        moment: MOMENTS * place + moment,
        weight,
    };
    let along = [(0, cell.axis), (1, cell.axis.perp())].into_iter().flat_map(move |(own, axis)| {
        [(1, axis.x), (2, axis.y)].into_iter().flat_map(move |(channel, weight)| {
            [term(1 + own, channel, 0, weight), term(3 + own, channel, 1 + own, weight)]
        })
    });
    [term(0, 0, 0, 1.0), term(5, 0, 1, 1.0)]
        .into_iter()
        .chain(along)
        .filter(|own| own.weight != 0.0)
}

/// Gauss's points on a cell, each with its share of every moment. They err by `tolerance` at `distance`.
pub fn quadrature(
    element: &Element,
    carrier: Carrier,
    distance: f64,
    tolerance: f64,
) -> Vec<(PointSource, [f64; MOMENTS])> {
    let (cell, quad) = (&element.cell, element.quad());
    let [a, b, c, d] = [0, 1, 2, 3].map(|i| quad.corners()[i.min(quad.corners().len() - 1)]);
    let rule = |length: f64| {
        // The error falls as the square of this with each point.
        let ratio = length / (4.0 * distance + 2.0 * length);
        let count = (tolerance.ln() / (2.0 * ratio.ln())).ceil() as usize;
        gauss::over(count.clamp(POINTS_ALONG[0], POINTS_ALONG[1]), [0.0, 1.0])
    };
    let [along, across] =
        [[a, b, c, d], [b, c, d, a]].map(|[a, b, c, d]| rule(a.distance(b).max(c.distance(d))));
    let grid = along.flat_map(|u| across.clone().map(move |v| (u, v)));
    let weighted = |((u, du), (v, dv)): ((f64, f64), (f64, f64))| {
        let area = (b - a).lerp(c - d, v).perp_dot((d - a).lerp(c - b, u));
        (a.lerp(b, u).lerp(d.lerp(c, u), v), du * dv * area)
    };
    let points: Vec<_> = grid.map(weighted).collect();
    let area: f64 = points.iter().map(|point| point.1).sum();
    let source = |&(at, weight): &(Point, f64)| {
        let own = cell.local(at) / cell.size;
        let shares = match carrier {
            Carrier::Charge => [1.0, 0.0, 0.0],
            Carrier::Vertical => [0.0, 1.0, 0.0],
            Carrier::Horizontal => [1.0, own.x, own.y],
        };
        let source = PointSource { at, z_profile: cell.z_profile, carrier };
        (source, shares.map(|share| share * weight / area))
    };
    points.iter().map(source).collect()
}

impl PointSource {
    /// The table that couples two points, and the first of its lanes that does.
    #[inline(always)]
    pub fn kernel(&self, other: &Self, table: &KernelTable) -> (usize, usize) {
        let (kind, is_second) = match (self.carrier, other.carrier) {
            (Carrier::Charge, Carrier::Vertical) => {
                (Kind::ZCharge, other.z_profile > self.z_profile)
            }
            (Carrier::Vertical, Carrier::Charge) => {
                (Kind::ZCharge, self.z_profile > other.z_profile)
            }
            (Carrier::Vertical, _) => (Kind::Vertical, false),
            (own, _) => (Kind::Horizontal, own == Carrier::Charge),
        };
        (table.number(kind, [self.z_profile, other.z_profile]), 2 * usize::from(is_second))
    }
}
