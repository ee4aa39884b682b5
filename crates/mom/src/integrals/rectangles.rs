//! The quasi-1-D integral of two parallel rectangles, ∫ W(ρ)·g(ρ)·ρ dρ.
//!
//! W is the correlation of the two cells' functions, taken round a circle. The correlation along
//! each axis is a piecewise cubic in closed form; the integral runs over the plane of offsets, in
//! patches that shrink toward the singularity at its origin. Far enough from that, one rule spans all the pieces.

use super::weights::{NUDGE, NodeWeights, Sums, Values, WeightSpan};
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
#[derive(Default)]
struct Rule {
    count: usize,
    points: [(f64, [f64; 4]); 7],
    /// What a motion adds to those.
    changes: [[f64; 4]; 7],
}

/// Two cells seen along one axis.
#[derive(Clone, Copy)]
struct Overlap {
    offset: f64,
    test: f64,
    source: f64,
    /// What a motion adds to those three.
    motion: [f64; 3],
}

#[inline(always)]
fn change(before: [f64; 4], nudged: [f64; 4]) -> [f64; 4] {
    from_fn(|i| (nudged[i] - before[i]) * (1.0 / NUDGE))
}

impl Overlap {
    #[inline(always)]
    fn nudged(&self) -> Self {
        let [offset, test, source] = self.motion.map(|own| NUDGE * own);
        Self {
            offset: self.offset + offset,
            test: self.test + test,
            source: self.source + source,
            ..*self
        }
    }

    /// The correlation times `weight`, and its change if that is wanted.
    #[inline(always)]
    fn weighed<const CHANGE: bool>(&self, separation: f64, weight: f64) -> [[f64; 4]; 2] {
        let own = self.correlation(separation).map(|v| v * weight);
        [
            own,
            if CHANGE {
                change(own, self.nudged().correlation(separation).map(|v| v * weight))
            } else {
                own
            },
        ]
    }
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

    /// The correlations' means of each power of the separation past the offset, in units of `outer`.
    #[inline(always)]
    fn moments<const N: usize>(&self, outer: f64) -> [[f64; 4]; N] {
        // The separation is a·ξₜ + b·ξₛ.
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
        moments
    }

    /// A rule over the whole span, which is exact for polynomials of a degree below `N`.
    #[inline(always)]
    fn whole_rule<const CHANGE: bool, const N: usize>(&self) -> Rule {
        let outer = (self.test + self.source) / 2.0;
        let (moments, mut changes) = (self.moments::<N>(outer), [[0.0; 4]; N]);
        if CHANGE {
            let (nudged, shift) = (self.nudged().moments::<N>(outer), self.motion[0] / outer);
            for degree in 1..N {
                let own = change(moments[degree], nudged[degree]);
                changes[degree] =
                    from_fn(|i| own[i] + degree as f64 * shift * moments[degree - 1][i]);
            }
        }
        let mut rule = Rule { count: N, ..Rule::default() };
        for (number, (node, cardinal)) in gauss::cardinals(N).iter().enumerate().take(N) {
            let (point, own) = (&mut rule.points[number], &mut rule.changes[number]);
            point.0 = self.offset + outer * node;
            for (degree, coefficient) in cardinal.iter().enumerate().take(N) {
                point.1 = from_fn(|i| point.1[i] + coefficient * moments[degree][i]);
                if CHANGE {
                    *own = from_fn(|i| own[i] + coefficient * changes[degree][i]);
                }
            }
        }
        rule
    }

    /// Points enough for about 1e-5 over a range that lies at `distance` from the singularity, or for 3e-3 of a change.
    #[inline(always)]
    fn rule<const CHANGE: bool>(&self, Range { ends, is_whole }: Range, distance: f64) -> Rule {
        let ratio = (ends[1] - ends[0]) / distance;
        let count = match (is_whole, CHANGE, ratio) {
            (true, false, ..0.25) | (true, true, ..0.15) => return self.whole_rule::<CHANGE, 3>(),
            (true, true, ..0.9) => return self.whole_rule::<CHANGE, 4>(),
            (true, false, ..0.9) | (true, true, _) => return self.whole_rule::<CHANGE, 5>(),
            (true, false, _) => return self.whole_rule::<CHANGE, 7>(),
            (false, false, _) => 2 + usize::from(ratio > 0.04) + usize::from(ratio > 0.37),
            (false, true, _) => 2 + usize::from(ratio > 0.6),
        };
        let mut rule = Rule { count, ..Rule::default() };
        for (number, (separation, weight)) in gauss::over(count, ends).enumerate() {
            let [own, change] = self.weighed::<CHANGE>(separation, weight);
            (rule.points[number], rule.changes[number]) = ((separation, own), change);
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
        self.append_with::<false>([test, source], [[0.0; 3]; 2], list)
    }

    /// The same for what a small motion adds to them, to first order.
    pub fn append_change(
        &mut self,
        [before, after]: &[[Cell; 2]; 2],
        list: &mut Vec<NodeWeights>,
    ) -> WeightSpan {
        let lengths =
            |[test, source]: &[Cell; 2]| [test.center - source.center, test.size, source.size];
        let motions = [0, 1]
            .map(|axis| from_fn(|own| lengths(after)[own][axis] - lengths(before)[own][axis]));
        self.append_with::<true>(before.each_ref(), motions, list)
    }

    fn append_with<const CHANGE: bool>(
        &mut self,
        [test, source]: [&Cell; 2],
        motions: [[f64; 3]; 2],
        list: &mut Vec<NodeWeights>,
    ) -> WeightSpan {
        let axes = [0, 1].map(|axis| Overlap {
            offset: test.center[axis] - source.center[axis],
            test: test.size[axis],
            source: source.size[axis],
            motion: motions[axis],
        });
        self.add_patch::<CHANGE>(&axes, axes.map(|own| Range { ends: own.span(), is_whole: true }));
        self.0.finish(list, |[x, y]| [x[0], x[1], y[1], x[2], y[2], x[3], y[3], 0.0, 0.0])
    }

    fn add_patch<const CHANGE: bool>(&mut self, axes: &[Overlap; 2], patch: [Range; 2]) {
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
            return vectorised!(self.add_regular::<CHANGE>(axes, patch, distance));
        }
        let is_squat = size[longer] <= 2.001 * size[1 - longer];
        let is_last =
            distance == 0.0 && is_squat && size[longer] * self.0.grid.inverse_unit() <= 1.0;
        if let Some(axis) = [longer, 1 - longer]
            .into_iter()
            .find(|&own| patch[own].is_whole && (own == longer || is_squat && is_long(own)))
        {
            return axes[axis]
                .pieces()
                .for_each(|piece| self.add_patch::<CHANGE>(axes, with(axis, piece)));
        }
        if is_last {
            return vectorised!(
                self.add_singular::<CHANGE>(axes, patch.map(|own| own.ends[0] + own.ends[1]))
            );
        }
        let [low, high] = patch[longer].ends;
        for half in [[low, low.midpoint(high)], [low.midpoint(high), high]] {
            self.add_patch::<CHANGE>(axes, with(longer, half));
        }
    }

    #[inline(always)]
    fn add_regular<const CHANGE: bool>(
        &mut self,
        axes: &[Overlap; 2],
        patch: [Range; 2],
        distance: f64,
    ) {
        let (rows, columns) = (
            axes[0].rule::<CHANGE>(patch[0], distance),
            axes[1].rule::<CHANGE>(patch[1], distance),
        );
        for (&(x, along_x), &of_x) in rows.points[..rows.count].iter().zip(&rows.changes) {
            for (&(y, along_y), &of_y) in
                columns.points[..columns.count].iter().zip(&columns.changes)
            {
                self.add_point::<CHANGE>([x, y], [along_x, of_x], [along_y, of_y]);
            }
        }
    }

    /// The patch from the origin to `corner`, as two fans of rays, whose area element cancels 1/ρ.
    #[inline(always)]
    fn add_singular<const CHANGE: bool>(&mut self, axes: &[Overlap; 2], corner: [f64; 2]) {
        let area = (corner[0] * corner[1]).abs();
        for (radius, radial_weight) in gauss::over(if CHANGE { 3 } else { 5 }, [0.0, 1.0]) {
            for (slant, slant_weight) in gauss::over(if CHANGE { 3 } else { 6 }, [0.0, 1.0]) {
                let weight = area * radius * radial_weight * slant_weight;
                for [u, v] in [[1.0, slant], [slant, 1.0]] {
                    let [x, y] = [corner[0] * radius * u, corner[1] * radius * v];
                    self.add_point::<CHANGE>(
                        [x, y],
                        axes[0].weighed::<CHANGE>(x, weight),
                        axes[1].weighed::<CHANGE>(y, 1.0),
                    );
                }
            }
        }
    }

    #[inline(always)]
    fn add_point<const CHANGE: bool>(
        &mut self,
        [u, v]: [f64; 2],
        [x, of_x]: [[f64; 4]; 2],
        [y, of_y]: [[f64; 4]; 2],
    ) {
        let values = match CHANGE {
            false => [from_fn(|i| x[i] * y[0]), from_fn(|i| x[0] * y[i])],
            true => [
                from_fn(|i| of_x[i] * y[0] + x[i] * of_y[0]),
                from_fn(|i| of_x[0] * y[i] + x[0] * of_y[i]),
            ],
        };
        self.0.add((u * u + v * v).sqrt(), Values(values));
    }
}
