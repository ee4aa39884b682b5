//! The choices of a quadrature rule for one pair of cells, which can be made again for that pair once it has moved.
//!
//! The errors of the two then cancel, so that a coarse rule gives their difference however small the motion is.

use crate::gauss::{self, MOST_POINTS};
use planarem_geometry::segment::{length, nearest_fraction, point_along};
use planarem_geometry::{Point, Segment};

/// Gauss's rule serves a stretch up to this many times as long as its distance from a singularity.
pub const LONGEST_RATIO: f64 = 2.0;

/// How many points a rule takes.
#[derive(Clone, Copy)]
struct Density {
    /// A stretch takes one point, and one more for each of these that its length over its distance exceeds.
    ratios: [f64; 3],
    touching: usize,
    /// Along a line that is close by: the fewest, and so many more for each factor of e in the distance.
    close: (usize, f64),
}

/// For about 1e-4 of an integral, and for about 1e-2 of its change.
const FINE: Density = Density { ratios: [-1.0, 0.2, 0.8], touching: 5, close: (3, 1.2) };
const COARSE: Density =
    Density { ratios: [0.04, 0.9, f64::INFINITY], touching: 4, close: (3, 0.7) };

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Manner {
    #[default]
    Fine,
    /// Coarse, and noted.
    Before,
    /// As they were noted.
    After,
}

#[derive(Default)]
pub struct Choices {
    manner: Manner,
    noted: Vec<u8>,
    next: usize,
}

impl Choices {
    pub fn start(&mut self, manner: Manner) {
        (self.manner, self.next) = (manner, 0);
        if manner != Manner::After {
            self.noted.clear();
        }
    }

    /// Whether they depend on what they are given.
    #[inline(always)]
    pub fn is_open(&self) -> bool {
        self.manner != Manner::After
    }

    #[inline(always)]
    fn made(&mut self, choose: impl FnOnce(Density) -> usize) -> usize {
        if self.manner == Manner::After {
            self.next += 1;
            return self.noted[self.next - 1].into();
        }
        let own = choose(if self.manner == Manner::Fine { FINE } else { COARSE });
        if self.manner == Manner::Before {
            self.noted.push(own as u8);
        }
        own
    }

    #[inline(always)]
    pub fn number(&mut self, own: usize) -> usize {
        self.made(|_| own)
    }

    #[inline(always)]
    pub fn whether(&mut self, holds: bool) -> bool {
        self.number(holds.into()) == 1
    }

    /// Points enough for a stretch whose length is `ratio` times its distance.
    #[inline(always)]
    pub fn order(&mut self, ratio: f64) -> usize {
        self.made(|own| {
            1 + own.ratios.into_iter().filter(|&least| least < 0.0 || ratio > least).count()
        })
    }

    /// Where the other cell is too near for Gauss's rule, its points are drawn toward both ends.
    #[inline(always)]
    pub fn samples(
        &mut self,
        ratio: f64,
        [low, high]: [f64; 2],
    ) -> impl Iterator<Item = (f64, f64)> + use<> {
        let is_touching = self.whether(ratio > LONGEST_RATIO);
        let points = if is_touching { self.made(|own| own.touching) } else { self.order(ratio) };
        gauss::over(points, [0.0, 1.0]).map(move |(t, weight)| {
            let (fraction, rate) =
                if is_touching { (t * t * (3.0 - 2.0 * t), 6.0 * t * (1.0 - t)) } else { (t, 1.0) };
            (low + (high - low) * fraction, (high - low) * rate * weight)
        })
    }

    /// A rule from 0 to 1 along `line`, for an integrand that changes with the distance from `point`.
    #[inline(always)]
    pub fn seen_from(
        &mut self,
        point: Point,
        line: Segment,
    ) -> impl Iterator<Item = (f64, f64)> + use<> {
        let junction = nearest_fraction(line, point);
        let scale = (length([point, point_along(line, junction)]) / length(line)).max(1e-7);
        let is_close = self.whether(scale * LONGEST_RATIO < 1.0);
        let span = if is_close {
            [-junction, 1.0 - junction].map(|end| (end / scale).asinh())
        } else {
            [0.0, 1.0]
        };
        let points = match is_close {
            true => self.made(|Density { close, .. }| {
                (close.0 + (close.1 * (span[1] - span[0])) as usize).min(MOST_POINTS)
            }),
            false => self.order(1.0 / scale),
        };
        gauss::over(points, span).map(move |(t, weight)| {
            if !is_close {
                return (t, weight);
            }
            let (up, down) = (t.exp(), 1.0 / t.exp());
            (junction + scale * (up - down) / 2.0, weight * scale * (up + down) / 2.0)
        })
    }
}
