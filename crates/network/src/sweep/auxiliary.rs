//! Interpolates the auxiliary data. They know nothing of the circuit's resonances, so they take no
//! part in its fit: a local polynomial in ln f follows both dispersion and power laws.

use super::sample::Sample;
use num_complex::Complex64;

/// Nodes of the polynomial. The number is not critical.
const NODES: usize = 5;
/// Samples crowd round a resonance, and would magnify noise. Nodes keep this far apart, as a
/// fraction of their distance from the point.
const LEAST_SPACING: f64 = 0.25;

/// `solved` rises, is above 0 Hz, and has samples on both sides of `frequency`.
pub fn interpolate(solved: &[(f64, Sample)], frequency: f64) -> Vec<Complex64> {
    let (below, above) = solved.split_at(solved.partition_point(|(f, _)| *f < frequency));
    let offset = |(f, sample): &(f64, Sample)| {
        (((f - frequency) / frequency).ln_1p(), sample.auxiliary.clone())
    };
    let mut neighbours =
        [thinned(below.iter().rev().map(offset)), thinned(above.iter().map(offset))];
    let mut nodes: Vec<_> = neighbours.iter_mut().map(|outward| outward.remove(0)).collect();
    let mut farther = neighbours.concat();
    farther.sort_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
    nodes.extend(farther.into_iter().take(NODES - 2));

    let mut values = vec![Complex64::ZERO; nodes[0].1.len()];
    for (x, data) in &nodes {
        let others = nodes.iter().filter(|(other, _)| other != x);
        let weight: f64 = others.map(|(other, _)| other / (other - x)).product();
        values.iter_mut().zip(data).for_each(|(value, known)| *value += weight * known);
    }
    values
}

fn thinned<T>(outward: impl Iterator<Item = (f64, T)>) -> Vec<(f64, T)> {
    let mut last = 0.0;
    let is_apart = |(x, _): &(f64, T)| {
        let is_apart = (x - last).abs() >= LEAST_SPACING * x.abs();
        if is_apart {
            last = *x;
        }
        is_apart
    };
    outward.filter(is_apart).take(NODES - 1).collect()
}
