//! The quasi-1-D integral of two parallel rectangles, ∫ W(ρ)·g(ρ)·ρ dρ.
//!
//! W is the correlation of the two cells' functions, taken round a circle. The correlation along
//! each axis is a piecewise cubic in closed form; the integral runs over the plane of offsets, in
//! patches that shrink toward the singularity at its origin. Far enough from that, one rule spans all the pieces.

use super::weights::{NodeWeights, Sums, Values, WeightSpan};
use super::{Cell, FIRST_MOMENT_WEIGHT};
use crate::{gauss, vectorised};
use planarem_green::RadialGrid;
use std::array::from_fn;

/// Offsets below this fraction of the cells' size are rounding errors.
const ROUNDING: f64 = 1e-9;

/// The whole span takes one rule up to this many times its distance from the singularity.
const LONGEST_WHOLE: f64 = 1.7;
/// The means of ξ⁰, ξ¹, … from −½ to ½.
const MEAN_POWERS: [f64; 8] = [1.0, 0.0, 1.0 / 12.0, 0.0, 1.0 / 80.0, 0.0, 1.0 / 448.0, 0.0];

/// Of separations along one axis: all that there are, or some on which the correlation is one polynomial.
#[derive(Clone, Copy)]
struct Range {
    ends: [f64; 2],
    is_whole: bool,
}

/// Separations, each with its share of the four correlations.
struct Rule {
    count: usize,
    points: [(f64, [f64; 4]); 7],
}

/// Two cells seen along one axis.
#[derive(Clone, Copy)]
struct Overlap {
    offset: f64,
    test: f64,
    source: f64,
}

impl Overlap {
    /// The density of pairs of points `separation` apart, times 1, ξₜ, ξₛ and ξₜ·ξₛ.
    #[inline(always)]
    fn correlation(&self, separation: f64) -> [f64; 4] {
        let shift = separation - self.offset;
        let low = (-self.test / 2.0).max(shift - self.source / 2.0);
        let high = (self.test / 2.0).min(shift + self.source / 2.0);
        let (length, middle) = (high - low, (low + high) / 2.0);
        let density = length / (self.test * self.source);
        let (test, source) = (middle / self.test, (middle - shift) / self.source);
        [1.0, test, source, FIRST_MOMENT_WEIGHT * (test * source + length * density / 12.0)]
            .map(|v| v * density)
    }

    /// The whole range of separation.
    fn span(&self) -> [f64; 2] {
        let outer = (self.test + self.source) / 2.0;
        [self.offset - outer, self.offset + outer]
    }

    /// A rule over the whole span, which is exact for polynomials of a degree below `N`.
    #[inline(always)]
    fn whole_rule<const N: usize>(&self) -> Rule {
        // In half spans, the separation is a·ξₜ + b·ξₛ past the offset.
        let outer = (self.test + self.source) / 2.0;
        let [a, b] = [self.test / outer, -self.source / outer];
        let (mut powers, mut moments) = ([0.0; N], [[0.0; 4]; N]);
        powers[0] = 1.0;
        for (degree, sums) in moments.iter_mut().enumerate() {
            // `powers` has the terms of the binomial, by the power of ξₛ.
            for (of_source, term) in powers[..=degree].iter().enumerate() {
                let ([t, s], of) = ([degree - of_source, of_source], MEAN_POWERS);
                let means = [
                    of[t] * of[s],
                    of[t + 1] * of[s],
                    of[t] * of[s + 1],
                    FIRST_MOMENT_WEIGHT * of[t + 1] * of[s + 1],
                ];
                *sums = from_fn(|i| sums[i] + term * means[i]);
            }
            powers = from_fn(|k| a * powers[k] + if k > 0 { b * powers[k - 1] } else { 0.0 });
        }
        let mut rule = Rule { count: N, points: Default::default() };
        for (point, (node, cardinal)) in rule.points.iter_mut().zip(gauss::cardinals(N)) {
            point.0 = self.offset + outer * node;
            for (coefficient, moments) in cardinal.iter().zip(&moments) {
                point.1 = from_fn(|i| point.1[i] + coefficient * moments[i]);
            }
        }
        rule
    }

    /// Points enough for about 1e-5 over a range that lies at `distance` from the singularity.
    #[inline(always)]
    fn rule(&self, Range { ends, is_whole }: Range, distance: f64) -> Rule {
        let ratio = (ends[1] - ends[0]) / distance;
        match ratio {
            ..0.25 if is_whole => return self.whole_rule::<3>(),
            ..0.9 if is_whole => return self.whole_rule::<5>(),
            _ if is_whole => return self.whole_rule::<7>(),
            _ => {}
        }
        let count = 2 + usize::from(ratio > 0.04) + usize::from(ratio > 0.37);
        let mut rule = Rule { count, points: Default::default() };
        for (point, (separation, weight)) in rule.points.iter_mut().zip(gauss::over(count, ends)) {
            *point = (separation, self.correlation(separation).map(|v| v * weight));
        }
        rule
    }

    /// The ranges of separation on which the correlation is one polynomial, none across zero.
    fn pieces(&self) -> impl Iterator<Item = [f64; 2]> + Clone + use<> {
        let (outer, inner) =
            ((self.test + self.source) / 2.0, (self.test - self.source).abs() / 2.0);
        let tiny = ROUNDING * outer;
        let snapped =
            |end: f64| if (self.offset + end).abs() < tiny { 0.0 } else { self.offset + end };
        let [a, b, c, d] = [-outer, -inner, inner, outer].map(snapped);
        let mut ends = [a, b, c, d, 0.0_f64.clamp(a, d)];
        ends.sort_by(f64::total_cmp);
        (0..4).map(move |i| [ends[i], ends[i + 1]]).filter(move |[low, high]| high - low > tiny)
    }
}

/// The crossed first moments of parallel cells do not react.
pub struct Integrator<'a>(Sums<'a, 2>);

impl<'a> Integrator<'a> {
    pub fn new(grid: &'a RadialGrid) -> Self {
        Self(Sums::new(grid))
    }

    /// Appends the weights of a pair, given in its own frame, to `list`.
    pub fn append(
        &mut self,
        test: &Cell,
        source: &Cell,
        list: &mut Vec<NodeWeights>,
    ) -> WeightSpan {
        let axes = [0, 1].map(|axis| Overlap {
            offset: test.center[axis] - source.center[axis],
            test: test.size[axis],
            source: source.size[axis],
        });
        self.add_patch(&axes, axes.map(|own| Range { ends: own.span(), is_whole: true }));
        self.0.finish(list, |[x, y]| [x[0], x[1], y[1], x[2], y[2], x[3], y[3], 0.0, 0.0])
    }

    fn add_patch(&mut self, axes: &[Overlap; 2], patch: [Range; 2]) {
        let size = patch.map(|Range { ends: [low, high], .. }| high - low);
        let [x, y] = patch.map(|Range { ends: [low, high], .. }| low.max(-high).max(0.0));
        let distance = (x * x + y * y).sqrt();
        let with = |axis: usize, ends| {
            from_fn(|own| if own == axis { Range { ends, is_whole: false } } else { patch[own] })
        };
        let is_long = |axis: usize| {
            size[axis] > distance * if patch[axis].is_whole { LONGEST_WHOLE } else { 1.001 }
        };
        let longer = usize::from(is_long(1) && (size[1] > size[0] || !is_long(0)));
        if !is_long(longer) {
            return vectorised!(self.add_regular(axes, patch, distance));
        }
        let is_squat = size[longer] <= 2.001 * size[1 - longer];
        let is_last =
            distance == 0.0 && is_squat && size[longer] * self.0.grid.inverse_unit() <= 1.0;
        if let Some(axis) = [longer, 1 - longer]
            .into_iter()
            .find(|&own| patch[own].is_whole && (own == longer || is_squat && is_long(own)))
        {
            return axes[axis].pieces().for_each(|piece| self.add_patch(axes, with(axis, piece)));
        }
        if is_last {
            return vectorised!(
                self.add_singular(axes, patch.map(|own| own.ends[0] + own.ends[1]))
            );
        }
        let [low, high] = patch[longer].ends;
        for half in [[low, low.midpoint(high)], [low.midpoint(high), high]] {
            self.add_patch(axes, with(longer, half));
        }
    }

    #[inline(always)]
    fn add_regular(&mut self, axes: &[Overlap; 2], patch: [Range; 2], distance: f64) {
        let (rows, columns) = (axes[0].rule(patch[0], distance), axes[1].rule(patch[1], distance));
        for &(x, along_x) in &rows.points[..rows.count] {
            for &(y, along_y) in &columns.points[..columns.count] {
                self.add_point([x, y], along_x, along_y);
            }
        }
    }

    /// The patch from the origin to `corner`, as two fans of rays, whose area element cancels 1/ρ.
    #[inline(always)]
    fn add_singular(&mut self, axes: &[Overlap; 2], corner: [f64; 2]) {
        let area = (corner[0] * corner[1]).abs();
        for (radius, radial_weight) in gauss::over(5, [0.0, 1.0]) {
            for (slant, slant_weight) in gauss::over(6, [0.0, 1.0]) {
                let weight = area * radius * radial_weight * slant_weight;
                for [u, v] in [[1.0, slant], [slant, 1.0]] {
                    let [x, y] = [corner[0] * radius * u, corner[1] * radius * v];
                    let along_x = axes[0].correlation(x).map(|v| v * weight);
                    self.add_point([x, y], along_x, axes[1].correlation(y));
                }
            }
        }
    }

    #[inline(always)]
    fn add_point(&mut self, [u, v]: [f64; 2], x: [f64; 4], y: [f64; 4]) {
        let distance = (u * u + v * v).sqrt();
        self.0.add(distance, Values([from_fn(|i| x[i] * y[0]), from_fn(|i| x[0] * y[i])]));
    }
}
