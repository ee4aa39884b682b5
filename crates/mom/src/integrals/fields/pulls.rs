//! How the far field on a cell changes as the cell moves and turns: formulation.md (N2).
//!
//! Each far pair counts as two points. So what pulls on one pushes on the other, and a rigid motion changes nothing.

use super::{
    BATCH, Group, Job, Kind, Page, Phasor, Picking, Real, Sight, Wide, Window, Work, by_tiles,
};
use crate::integrals::{Field, Observers, PairMoments, Sources};

#[derive(Clone, Copy)]
struct Sums<W> {
    /// The field on a current along x, and along y.
    zeroth: [Phasor<W>; 2],
    /// By the direction of the motion: the slopes of the potential, of those two, and of the vertical field.
    slopes: [[Phasor<W>; 4]; 2],
}

/// A kernel, and its slope.
#[inline(always)]
fn kernel<W: Wide>(sight: &Sight<W>, pages: &[Page<W::Real>], number: usize) -> [Phasor<W>; 2] {
    let [u, du, _] = sight.places.polynomial(pages, number);
    let value = u.times(sight.inverse);
    [
        value,
        du.times(sight.places.scale)
            .plus_real(value, sight.inverse.constant(-1.0))
            .times(sight.inverse),
    ]
}

impl<W: Wide<Real = f32>> Group<'_, W> {
    #[inline(always)]
    fn pull(&self, job: &Job<f32>, sight: &Sight<W>, sums: &mut [Sums<W>]) {
        let (source, currents) =
            (&job.sources[sight.source], &job.multipoles[sight.source * job.functions..]);
        let (profiles, own) =
            ([self.z_profile, source.z_profile], usize::from(self.z_profile > source.z_profile));
        let pages = job.pages(Kind::Horizontal, profiles);
        let ([vector, of_vector], [_, of_scalar]) =
            (kernel(sight, pages, 0), kernel(sight, pages, 1));
        let (zero, mut of_walls) = (vector.all([0.0; 2]), [vector.all([0.0; 2]); 3]);
        if self.is_wall {
            of_walls[0] = kernel(sight, job.pages(Kind::ZCharge, profiles), own)[1];
        }
        if source.is_wall {
            of_walls[1] = kernel(sight, job.pages(Kind::ZCharge, profiles), 1 - own)[1];
        }
        if self.is_wall && source.is_wall {
            of_walls[2] = kernel(sight, job.pages(Kind::Vertical, profiles), 0)[1];
        }
        for (sum, current) in sums.iter_mut().zip(currents) {
            let (divergence, vertical) = (zero.all(current.divergence), zero.all(current.vertical));
            let flow = [zero.all(current.zeroth[0]), zero.all(current.zeroth[1])];
            let mut radial = [
                of_scalar.product(divergence),
                of_vector.product(flow[0]),
                of_vector.product(flow[1]),
            ];
            if source.is_wall {
                radial[0] = radial[0].plus(of_walls[1], vertical);
            }
            for (axis, flow) in flow.into_iter().enumerate() {
                sum.zeroth[axis] = sum.zeroth[axis].plus(vector, flow);
                for (slope, own) in sum.slopes[axis].iter_mut().zip(radial) {
                    *slope = slope.plus_real(own, sight.ray[axis]);
                }
            }
            if self.is_wall {
                let radial = of_walls[0].product(divergence).plus(of_walls[2], vertical);
                for (slopes, ray) in sum.slopes.iter_mut().zip(sight.ray) {
                    slopes[3] = slopes[3].plus_real(radial, ray);
                }
            }
        }
    }

    #[inline(always)]
    fn pull_crossed(&self, job: &Job<f32>, sight: &Sight<W>, sums: &mut [Sums<W>]) {
        let (source, currents) =
            (&job.sources[sight.source], &job.multipoles[sight.source * job.functions..]);
        let (profiles, is_above) =
            ([self.z_profile, source.z_profile], usize::from(self.z_profile > source.z_profile));
        // Each is a table and its kernel, whose potential it is, and the part of that cell's current that has it.
        let terms = [
            Some((Kind::ZCharge, 1 - is_above, false, 0)),
            Some((Kind::ZCharge, is_above, true, 0)),
            (self.is_wall || source.is_wall).then_some((Kind::Vertical, 0, self.is_wall, 3)),
        ];
        for (kind, number, is_own, part) in terms.into_iter().flatten() {
            let own = self.slopes(job, sight, job.pages(kind, profiles), number);
            for (sum, current) in sums.iter_mut().zip(currents) {
                let any = sum.zeroth[0];
                let amount = any.all(if part == 0 { current.divergence } else { current.vertical });
                for flow in 0..2 {
                    let against = any.all(current.zeroth[flow]).times(any.0.constant(-1.0));
                    for (slopes, first) in sum.slopes.iter_mut().zip(own.first[flow]) {
                        let (place, factor) =
                            if is_own { (part, against) } else { (1 + flow, amount) };
                        slopes[place] = slopes[place].plus(first, factor);
                    }
                    if !is_own {
                        sum.zeroth[flow] = sum.zeroth[flow].plus(own.zeroth[flow], amount);
                    }
                }
            }
        }
    }
}

struct Pulls<'a>(&'a Job<'a, f32>, &'a [&'a [u32]]);

impl Work for Pulls<'_> {
    type Output = Vec<Field>;

    #[inline(always)]
    fn run<S: Picking>(self, simd: S) -> Vec<Field> {
        let (Self(job, cells), real) = (self, f32::zeros(simd));
        let (grid, zero, far) =
            (job.reactions.table.grid(), Phasor(real, real), real.constant(f64::INFINITY));
        let width = <<f32 as Real>::Wide<S>>::WINDOW;
        let windows = job.windows[width.ilog2() as usize].get_or_init(|| Window::all(grid, width));
        let (mut fields, mut sights) = (Vec::new(), Vec::new());
        for own in cells.iter().flat_map(|own| own.chunks(<<f32 as Real>::Wide<S>>::LANES)) {
            let group = Group::new(real, own, job.reactions.cells);
            let mut sums = vec![Sums { zeroth: [zero; 2], slopes: [[zero; 4]; 2] }; job.functions];
            for (first, sources) in (0..).step_by(BATCH).zip(job.sources.chunks(BATCH)) {
                sights.clear();
                for (source, own) in (first..).zip(sources) {
                    let ([x, y], distance) = group.offsets(&own.outline);
                    let (most, mut left) =
                        (distance.most(), distance.where_below(real, [far, distance]));
                    let (inverse, mut least) = (real.constant(1.0) / left, left.least());
                    while least <= most {
                        let window = &windows[grid.locate(least).0];
                        let limit = real.all(window.limit);
                        let inverse = left.where_below(limit, [inverse, real]);
                        let places =
                            window.places(left.where_below(limit, [left, real.constant(least)]));
                        sights.push(Sight {
                            source,
                            ray: [x * inverse, y * inverse],
                            inverse,
                            places,
                        });
                        left = left.where_below(limit, [far, left]);
                        least =
                            if most < window.limit.into() { f64::INFINITY } else { left.least() };
                    }
                }
                for sight in &sights {
                    match group.kind.crosses(job.sources[sight.source].kind) {
                        true => group.pull_crossed(job, sight, &mut sums),
                        false => group.pull(job, sight, &mut sums),
                    }
                }
            }
            for (lane, &cell) in own.iter().enumerate() {
                let axis = job.reactions.cells[cell as usize].axis;
                let local = |x: Phasor<_>, y: Phasor<_>| {
                    [axis, axis.perp()].map(|way| x.lane(lane) * way.x + y.lane(lane) * way.y)
                };
                for Sums { zeroth, slopes } in &sums {
                    fields.extend(slopes.map(|[potential, x, y, vertical]| Field {
                        potential: potential.lane(lane),
                        zeroth: local(x, y),
                        vertical: vertical.lane(lane),
                        ..Field::default()
                    }));
                    let [along, across] = local(zeroth[0], zeroth[1]);
                    fields.push(Field { zeroth: [across, -along], ..Field::default() });
                }
            }
        }
        fields
    }
}

impl PairMoments<'_> {
    /// By cell and function: the change in its far field for a metre along x, for one along y, and for a radian.
    pub(crate) fn pulls(self, sources: Sources, observers: &Observers, count: usize) -> Vec<Field> {
        let job = &Job::new(self, &self.table.singles, sources);
        by_tiles(observers, [count, 3 * job.functions], |own| Pulls(job, own).with_widest())
    }
}
