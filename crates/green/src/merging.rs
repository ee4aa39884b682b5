//! Z-profiles in any order, which may overlap and span several media. Each is a mean of parts that do not.

use crate::kernels::profile_pairs;
use crate::plane_waves::MeanField;
use crate::profile::ZProfile;
use crate::split::Spectral;
use crate::table::PairTable;
use num_complex::Complex64;
use planarem_media::Stack;
use rayon::prelude::*;
use std::iter::zip;

#[derive(Clone, Debug)]
pub struct Merging {
    /// As the tables need them.
    pub parts: Vec<ZProfile>,
    /// For each z-profile, its parts with their shares.
    shares: Vec<Vec<(usize, f64)>>,
    /// Whether the parts are just the z-profiles.
    is_idle: bool,
}

fn pair_number([lower, upper]: [usize; 2]) -> usize {
    upper * (upper + 1) / 2 + lower
}

/// Adds `share` of some kernels, whose last two change places if the pair `is_swapped`.
fn add<const N: usize>(
    sums: &mut Vec<[Complex64; N]>,
    kernels: &[[Complex64; N]],
    share: f64,
    is_swapped: bool,
) {
    sums.resize(sums.len().max(kernels.len()), [Complex64::ZERO; N]);
    for (sum, &(mut own)) in zip(sums, kernels) {
        if is_swapped {
            own.swap(N - 2, N - 1);
        }
        zip(sum, own).for_each(|(sum, own)| *sum += share * own);
    }
}

impl Merging {
    pub fn new(stack: &Stack, profiles: &[ZProfile]) -> Self {
        let (slack, is_sheet) = (stack.coincident(), |own: &&ZProfile| own.thickness() == 0.0);
        let mut cuts = Vec::from_iter(profiles.iter().flat_map(|own| [own.low, own.high]));
        cuts.extend(stack.faces());
        cuts.sort_by(f64::total_cmp);
        cuts.dedup_by(|a, b| *a - *b <= slack);
        let is_within = |part: &ZProfile, whole: &ZProfile| {
            whole.low < part.low.midpoint(part.high) && part.low.midpoint(part.high) < whole.high
        };
        let segments = cuts.windows(2).map(|ends| ZProfile::segment([ends[0], ends[1]]));
        let segments = segments.filter(|part| profiles.iter().any(|own| is_within(part, own)));
        let mut parts = Vec::from_iter(profiles.iter().filter(is_sheet).copied().chain(segments));
        parts.sort_by(|a, b| (a.low + a.high).total_cmp(&(b.low + b.high)));
        let of_profile = |whole: &ZProfile| -> Vec<_> {
            let share = |(number, part): (usize, &ZProfile)| match is_sheet(&whole) {
                true => (part == whole).then_some((number, 1.0)),
                false => (!is_sheet(&part) && is_within(part, whole))
                    .then(|| (number, part.thickness() / whole.thickness())),
            };
            parts.iter().enumerate().filter_map(share).collect()
        };
        let shares = Vec::from_iter(profiles.iter().map(of_profile));
        let is_idle = shares
            .iter()
            .enumerate()
            .all(|(number, own)| matches!(own[..], [(part, _)] if part == number));
        Self { parts: if is_idle { profiles.to_vec() } else { parts }, shares, is_idle }
    }

    /// Of z-profiles.
    pub fn count(&self) -> usize {
        self.shares.len()
    }

    /// Whether one of a pair is magnetic, and the other not.
    pub fn is_crossed(&self, pair: [usize; 2]) -> bool {
        let [first, second] = pair.map(|own| self.parts[self.shares[own][0].0].flow.is_magnetic());
        first != second
    }

    /// The pairs of parts that make up a pair, each with its share, and with whether it lies the other way up.
    fn terms(&self, [first, second]: [usize; 2]) -> impl Iterator<Item = (usize, f64, bool)> + '_ {
        self.shares[first].iter().flat_map(move |&(a, own)| {
            self.shares[second]
                .iter()
                .map(move |&(b, other)| (pair_number([a.min(b), a.max(b)]), own * other, a > b))
        })
    }

    /// From those of the parts.
    pub fn tables(&self, of_parts: Vec<PairTable>) -> Vec<PairTable> {
        if self.is_idle {
            return of_parts;
        }
        let of_pair = |&pair: &[usize; 2]| {
            let mut sum = PairTable::default();
            for (number, share, is_swapped) in self.terms(pair) {
                add(&mut sum.horizontal, &of_parts[number].horizontal, share, false);
                add(&mut sum.vertical, &of_parts[number].vertical, share, is_swapped);
                add(&mut sum.modal, &of_parts[number].modal, share, is_swapped);
            }
            sum
        };
        Vec::from_iter(profile_pairs(self.shares.len()))
            .par_iter()
            .with_min_len(16)
            .map(of_pair)
            .collect()
    }

    /// By pair, from those of the parts.
    pub(crate) fn spectra(&self, of_parts: Vec<Spectral>) -> Vec<Spectral> {
        if self.is_idle {
            return of_parts;
        }
        let of_pair = |pair| {
            let mut sum = Vec::new();
            self.terms(pair).for_each(|(number, share, is_swapped)| {
                add(&mut sum, &of_parts[number..=number], share, is_swapped)
            });
            sum[0]
        };
        profile_pairs(self.shares.len()).map(of_pair).collect()
    }

    /// From those on the parts.
    pub fn fields(&self, on_parts: &[MeanField]) -> Vec<MeanField> {
        let mean = |shares: &Vec<(usize, f64)>| {
            let of = |part: fn(&MeanField) -> Complex64| {
                shares.iter().map(|&(own, share)| share * part(&on_parts[own])).sum()
            };
            MeanField {
                te: of(|own| own.te),
                tm: of(|own| own.tm),
                tm_vertical: of(|own| own.tm_vertical),
            }
        };
        self.shares.iter().map(mean).collect()
    }
}
