//! Currents and fields at several frequencies at once, with one frequency in each lane of a vector register.

use bytemuck::Pod;
use num_complex::Complex64;
use planarem_linalg::Matrix;
use rayon::prelude::*;
use std::array::from_fn;

/// So many frequencies take no longer than one.
pub const BATCH: usize = 8;

/// Real and imaginary parts. Single precision is finer than the near pairs' weights.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub struct Phasors([f32; BATCH], [f32; BATCH]);

/// Of a current or a field, in the order of [`crate::integrals::Current`].
pub type Parts = [Phasors; 6];
pub const CHARGE: usize = 0;
/// Each of these two is followed by that of the second axis.
pub const ZEROTH: usize = 1;
pub const FIRST: usize = 3;
pub const VERTICAL: usize = 5;

/// Products are summed in single precision over so many cells.
const CELLS_IN_SUM: usize = 8;
const ITEMS_PER_TASK: usize = 512;

impl Phasors {
    pub const ZERO: Self = Self([0.0; BATCH], [0.0; BATCH]);

    #[inline(always)]
    pub fn gathered(lanes: impl Iterator<Item = Complex64>) -> Self {
        let mut all = Self::ZERO;
        for (lane, own) in lanes.enumerate() {
            (all.0[lane], all.1[lane]) = (own.re as f32, own.im as f32);
        }
        all
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Complex64 {
        Complex64::new(self.0[lane].into(), self.1[lane].into())
    }

    #[inline(always)]
    pub fn times(self, scale: f32) -> Self {
        Self(from_fn(|i| self.0[i] * scale), from_fn(|i| self.1[i] * scale))
    }

    /// self + a·scale.
    #[inline(always)]
    pub fn plus_real(self, a: Self, scale: f32) -> Self {
        Self(
            from_fn(|i| a.0[i].mul_add(scale, self.0[i])),
            from_fn(|i| a.1[i].mul_add(scale, self.1[i])),
        )
    }

    /// self + a·b.
    #[inline(always)]
    pub fn plus(self, a: Self, b: Self) -> Self {
        Self(
            from_fn(|i| (-a.1[i]).mul_add(b.1[i], a.0[i].mul_add(b.0[i], self.0[i]))),
            from_fn(|i| a.1[i].mul_add(b.0[i], a.0[i].mul_add(b.1[i], self.1[i]))),
        )
    }
}

/// From a list for each frequency, whose items have `N` complex numbers.
pub fn packed<T: Pod, const N: usize>(lists: &[Vec<T>]) -> Vec<[Phasors; N]> {
    let lists = Vec::from_iter(
        lists.iter().map(|own| bytemuck::cast_slice::<_, Complex64>(own).as_chunks::<N>().0),
    );
    let item =
        |index: usize| from_fn(|part| Phasors::gathered(lists.iter().map(|own| own[index][part])));
    (0..lists[0].len()).into_par_iter().with_min_len(ITEMS_PER_TASK).map(item).collect()
}

#[inline(always)]
pub fn add<const N: usize>(sums: &mut [Phasors; N], scale: f32, parts: &[Phasors; N]) {
    for (sum, own) in sums.iter_mut().zip(parts) {
        *sum = sum.plus_real(*own, scale);
    }
}

/// Calls `update` with the number of each of some `items`, on all threads. It must be `#[inline(always)]`.
pub fn for_each<T: Send>(items: &mut [T], update: impl Fn(usize, &mut T) + Sync) {
    items.par_chunks_mut(ITEMS_PER_TASK).enumerate().for_each(|(task, items)| {
        crate::vectorised!(for (index, own) in items.iter_mut().enumerate() {
            update(task * ITEMS_PER_TASK + index, own);
        })
    });
}

/// Adds the reactions of `currents` with `fields` to a matrix for each frequency. Both are by cell and drive.
pub fn add_reactions(sums: &mut [Matrix], currents: &[Parts], fields: &[Parts]) {
    let drives = sums[0].nrows();
    let runs = currents.chunks(CELLS_IN_SUM * drives).zip(fields.chunks(CELLS_IN_SUM * drives));
    crate::vectorised!(for (currents, fields) in runs {
        for (test, source) in (0..drives * drives).map(|own| (own % drives, own / drives)) {
            let mut parts = Parts::default();
            for (currents, fields) in currents.chunks(drives).zip(fields.chunks(drives)) {
                for (part, sum) in parts.iter_mut().enumerate() {
                    *sum = sum.plus(currents[test][part], fields[source][part]);
                }
            }
            let all = parts[1..].iter().fold(parts[0], |sum, own| sum.plus_real(*own, 1.0));
            for (lane, sum) in sums.iter_mut().enumerate() {
                sum[(test, source)] += all.lane(lane);
            }
        }
    });
}
