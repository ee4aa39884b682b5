//! The far fields between electric cells and magnetic ones, as [`crate::integrals::Crossed`] has them.

use super::{Group, Job, Kind, Multipoles, Page, Phasor, Real, Sight, Wide};

/// ẑ × the mean slope of a potential, and its change along x and along y.
struct Slopes<W> {
    zeroth: [Phasor<W>; 2],
    first: [[Phasor<W>; 2]; 2],
}

impl<T: Real, W: Wide<Real = T>> Group<'_, W> {
    #[inline(always)]
    fn slopes(
        &self,
        job: &Job<T>,
        sight: &Sight<W>,
        pages: &[Page<T>],
        kernel: usize,
    ) -> Slopes<W> {
        let Sight { ray: [x, y], inverse, places, source } = *sight;
        let (own, other, scale) =
            (&self.outlines.spread, &job.sources[source].outline.spread, places.scale);
        let [xx, yy, xy] =
            [own[0] + x.all(other[0]), own[1] + x.all(other[1]), own[2] + x.all(other[2])];
        let (lengthwise, minus) = (((xx * x).plus(xy, y) * x).plus(yy * y, y), x.constant(-1.0));
        // With h = g′/ρ = u/ρ², these are ρ·h, ρ·h′ and ρ·h″.
        let [u, du, half_ddu] = places.polynomial(pages, kernel);
        let value = u.times(inverse);
        let slope = du.times(scale).plus_real(value, x.constant(-2.0)).times(inverse);
        let bend = half_ddu
            .times(x.constant(2.0) * scale * scale)
            .plus_real(slope, x.constant(-4.0))
            .plus_real(value, x.constant(-2.0) * inverse)
            .times(inverse);
        let along =
            value.plus_real(slope, (xx + yy - lengthwise) * inverse).plus_real(bend, lengthwise);
        let spread = [((xx + xx) * x).plus(xy, y) * inverse, ((yy + yy) * y).plus(xy, x) * inverse];
        let (across, mixed) = (value.times(inverse), slope.times(x * y));
        Slopes {
            zeroth: [
                along.times(y).plus_real(slope, spread[1]),
                along.times(x).plus_real(slope, spread[0]).times(minus),
            ],
            first: [
                [mixed, across.plus_real(slope, y * y)],
                [across.plus_real(slope, x * x).times(minus), mixed.times(minus)],
            ],
        }
    }

    /// To the `sums` of each function.
    #[inline(always)]
    pub(super) fn add_crossed(
        &self,
        job: &Job<T>,
        sight: &Sight<W>,
        sums: &mut [Multipoles<Phasor<W>>],
    ) {
        let (source, currents) =
            (&job.sources[sight.source], &job.multipoles[sight.source * job.functions..]);
        let (profiles, is_above) =
            ([self.z_profile, source.z_profile], usize::from(self.z_profile > source.z_profile));
        let pages = job.pages(Kind::ZCharge, profiles);
        let (of_source, of_own) = (
            self.slopes(job, sight, pages, 1 - is_above),
            self.slopes(job, sight, pages, is_above),
        );
        for (sum, current) in sums.iter_mut().zip(currents) {
            of_source.add_to(current.divergence, sum);
            sum.divergence = of_own.reacted(current, sum.divergence);
        }
        if self.is_wall || source.is_wall {
            let slopes = self.slopes(job, sight, job.pages(Kind::Vertical, profiles), 0);
            for (sum, current) in sums.iter_mut().zip(currents) {
                match self.is_wall {
                    true => sum.vertical = slopes.reacted(current, sum.vertical),
                    false => slopes.add_to(current.vertical, sum),
                }
            }
        }
    }
}

impl<W: Wide> Slopes<W> {
    #[inline(always)]
    fn add_to(&self, amount: [W::Real; 2], sum: &mut Multipoles<Phasor<W>>) {
        let amount = sum.divergence.all(amount);
        for axis in 0..2 {
            sum.zeroth[axis] = sum.zeroth[axis].plus(self.zeroth[axis], amount);
            for (sum, own) in sum.first[axis].iter_mut().zip(self.first[axis]) {
                *sum = sum.plus(own, amount);
            }
        }
    }

    /// Seen from the source, the slope is the opposite.
    #[inline(always)]
    fn reacted(&self, current: &Multipoles<[W::Real; 2]>, mut sum: Phasor<W>) -> Phasor<W> {
        for axis in 0..2 {
            sum = sum
                .plus(self.zeroth[axis].times(sum.0.constant(-1.0)), sum.all(current.zeroth[axis]));
            for (own, first) in self.first[axis].into_iter().zip(current.first[axis]) {
                sum = sum.plus(own, sum.all(first));
            }
        }
        sum
    }
}
