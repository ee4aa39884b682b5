//! Joins large lists on all threads, since touching fresh memory is most of the cost.

use rayon::prelude::*;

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

/// Numbers from 0 to 1 that lie evenly. The golden ratio keeps them out of step with any array.
pub fn golden(index: usize) -> f64 {
    (index as f64 * 0.618_033_988_75).fract()
}

/// So many places in a list.
pub fn spread(count: usize, length: usize) -> impl IndexedParallelIterator<Item = usize> {
    (0..count).into_par_iter().map(move |i| (golden(i) * length as f64) as usize)
}
