//! The fields of several currents at once, four functions to a vector register.

use num_complex::Complex64;
use planarem_mom::integrals::{Batch, Current, Field, Moments, PairMoments, Sources};
use planarem_mom::vectorised;
use rayon::prelude::*;
use std::array::from_fn;

const LANES: usize = 4;
/// So many observers take each batch of sources while its currents are in the cache.
const TILE: usize = 16;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Lanes {
    re: [f64; LANES],
    im: [f64; LANES],
}

impl Lanes {
    #[inline(always)]
    fn add_product(&mut self, scale: Complex64, other: &Self) {
        for i in 0..LANES {
            self.re[i] =
                scale.re.mul_add(other.re[i], (-scale.im).mul_add(other.im[i], self.re[i]));
            self.im[i] = scale.re.mul_add(other.im[i], scale.im.mul_add(other.re[i], self.im[i]));
        }
    }
}

/// [`LANES`] currents or fields on one cell. A field's `divergence` is its potential.
#[derive(Clone, Copy, Default)]
struct Group {
    divergence: Lanes,
    zeroth: [Lanes; 2],
    first: [Lanes; 2],
    vertical: Lanes,
}

impl Group {
    fn pack(currents: &[Current]) -> Self {
        let lanes = |part: &dyn Fn(&Current) -> Complex64| {
            let values: [_; LANES] = from_fn(|i| currents.get(i).map(part).unwrap_or_default());
            Lanes { re: values.map(|value| value.re), im: values.map(|value| value.im) }
        };
        Self {
            divergence: lanes(&|current| current.divergence),
            zeroth: from_fn(|axis| lanes(&|current| current.zeroth[axis])),
            first: from_fn(|axis| lanes(&|current| current.first[axis])),
            vertical: lanes(&|current| current.vertical),
        }
    }

    fn lane(&self, lane: usize) -> Field {
        let value = |lanes: Lanes| Complex64::new(lanes.re[lane], lanes.im[lane]);
        Field {
            potential: value(self.divergence),
            zeroth: self.zeroth.map(value),
            first: self.first.map(value),
            vertical: value(self.vertical),
        }
    }

    /// As [`Moments::add_field`].
    #[inline(always)]
    fn add_field<const MANHATTAN: bool>(&mut self, moments: &Moments, source: &Self) {
        self.divergence.add_product(moments.scalar, &source.divergence);
        let [cos, sin] = if MANHATTAN { [1.0, 0.0] } else { moments.turn.to_array() };
        self.add_induction([0, 0], cos, moments, source);
        self.add_induction([1, 1], cos, moments, source);
        if !MANHATTAN {
            self.divergence.add_product(moments.z_charge[1], &source.vertical);
            self.vertical.add_product(moments.z_charge[0], &source.divergence);
            self.vertical.add_product(moments.vertical, &source.vertical);
            self.add_induction([0, 1], -sin, moments, source);
            self.add_induction([1, 0], sin, moments, source);
        }
    }

    #[inline(always)]
    fn add_induction(
        &mut self,
        [own, other]: [usize; 2],
        cosine: f64,
        moments: &Moments,
        source: &Self,
    ) {
        let both = if own == other { moments.both_first[own] } else { moments.crossed_first[own] };
        self.zeroth[own].add_product(moments.vector * cosine, &source.zeroth[other]);
        self.zeroth[own].add_product(moments.source_first[other] * cosine, &source.first[other]);
        self.first[own].add_product(moments.test_first[own] * cosine, &source.zeroth[other]);
        self.first[own].add_product(both * cosine, &source.first[other]);
    }
}

pub fn fields<const MANHATTAN: bool>(
    reactions: PairMoments,
    Sources { cells: sources, currents }: Sources,
    observers: usize,
) -> Vec<Field> {
    let functions = currents.len() / sources.len();
    let groups = functions.div_ceil(LANES);
    // By batch of sources, group of functions and source.
    let packed = |batch: &[Current]| -> Vec<Group> {
        let of_group =
            |group| batch.chunks(functions).map(move |own| Group::pack(&own[group * LANES..]));
        (0..groups).flat_map(of_group).collect()
    };
    let batches: Vec<_> =
        currents.par_chunks(Batch::PAIRS * functions).with_min_len(16).map(packed).collect();
    let mut fields = vec![Field::default(); observers * functions];
    let scratch = || (vec![Group::default(); TILE * groups], Batch::default());
    let tiles = fields.par_chunks_mut(TILE * functions).enumerate().with_min_len(4);
    tiles.for_each_init(scratch, |(sums, batch), (tile, fields)| {
        sums.fill(Group::default());
        let observers = TILE * tile..TILE * tile + fields.len() / functions;
        vectorised!(for (sources, packed) in sources.chunks(Batch::PAIRS).zip(&batches) {
            for (observer, sums) in observers.clone().zip(sums.chunks_mut(groups)) {
                let pairs = sources.iter().map(|&source| [observer, source as usize]);
                let moments = reactions.batch::<MANHATTAN>(pairs, batch);
                for (sum, group) in sums.iter_mut().zip(packed.chunks(sources.len())) {
                    let mut held = *sum;
                    for (moments, source) in moments.iter().zip(group) {
                        held.add_field::<MANHATTAN>(moments, source);
                    }
                    *sum = held;
                }
            }
        });
        for (fields, sums) in fields.chunks_mut(functions).zip(sums.chunks(groups)) {
            for (function, field) in fields.iter_mut().enumerate() {
                *field = sums[function / LANES].lane(function % LANES);
            }
        }
    });
    fields
}
