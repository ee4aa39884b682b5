//! Joins large lists on all threads, since touching fresh memory is most of the cost.

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::{BuildHasher, Hash};

/// Slices of these lengths, one after another.
pub fn split<T>(mut rest: &mut [T], lengths: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.filter_map(|length| rest.split_off_mut(..length)).collect()
}

/// Where each of some lists starts once they are joined, and where the last one ends.
pub fn starts(lengths: impl Iterator<Item = usize>) -> Vec<usize> {
    let ends = lengths.scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

pub fn concatenated<T: Copy + Default + Send + Sync>(parts: Vec<Vec<T>>) -> Vec<T> {
    let mut whole = filled(parts.iter().map(Vec::len).sum());
    split(&mut whole, parts.iter().map(Vec::len))
        .into_par_iter()
        .zip(parts)
        .for_each(|(slice, part)| slice.copy_from_slice(&part));
    whole
}

pub fn filled<T: Copy + Default + Send + Sync>(count: usize) -> Vec<T> {
    rayon::iter::repeat_n(T::default(), count).with_min_len((1 << 20) / size_of::<T>()).collect()
}

/// For each of so many items, the first one with the same key.
pub fn firsts<K: Hash + Eq>(count: usize, key: impl Fn(usize) -> K + Sync) -> Vec<usize> {
    let shards = rayon::current_num_threads().min(count / 4096);
    let shard_of = |item: usize| {
        if shards > 1 { (FxBuildHasher.hash_one(key(item)) >> 32) as usize % shards } else { 0 }
    };
    let owners: Vec<_> = (0..count).into_par_iter().with_min_len(4096).map(shard_of).collect();
    let of_shard = |shard: usize| {
        let items = Vec::from_iter((0..count).filter(|&item| owners[item] == shard));
        let mut known = FxHashMap::with_capacity_and_hasher(items.len(), FxBuildHasher);
        Vec::from_iter(items.into_iter().map(|item| *known.entry(key(item)).or_insert(item)))
            .into_iter()
    };
    let mut found: Vec<_> = (0..shards.max(1)).into_par_iter().map(of_shard).collect();
    owners.iter().filter_map(|&shard| found[shard].next()).collect()
}

/// Numbers from 0 to 1 that lie evenly. The golden ratio keeps them out of step with any array.
pub fn golden(index: usize) -> f64 {
    (index as f64 * 0.618_033_988_75).fract()
}

/// So many places in a list.
pub fn spread(count: usize, length: usize) -> impl IndexedParallelIterator<Item = usize> {
    (0..count).into_par_iter().map(move |i| (golden(i) * length as f64) as usize)
}
