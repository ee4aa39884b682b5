//! What the report plots against frequency.

use crate::results::Results;
use crate::units::rounded;
use num_complex::Complex64;
use planarem_linalg::Matrix;
use planarem_network::touchstone::{References, Table};
use planarem_network::{Mode, group_delay, mixed_mode, power_waves, renormalise, travelling_waves};
use serde::Serialize;
use std::f64::consts::TAU;

/// With more ports, only the reflections and the first column of S are kept.
const MOST_FULL_PORTS: usize = 16;

#[derive(Serialize)]
pub struct Curves {
    frequencies: Vec<f64>,
    entries: Vec<Curve>,
    mixed: Vec<Curve>,
    /// Input impedances by port and frequency, with the other ports in their references.
    impedances: Vec<Vec<[f64; 2]>>,
    inductors: Vec<Inductor>,
}

#[derive(Serialize)]
struct Curve {
    to: usize,
    from: usize,
    values: Vec<[f64; 2]>,
    delay: Vec<f64>,
    spread: Option<Vec<f64>>,
    /// Of an entry of mixed-mode S.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
}

#[derive(Serialize)]
struct Inductor {
    connection: &'static str,
    henries: Vec<f64>,
    q: Vec<f64>,
}

/// Rounds to as many figures as a plot needs. JSON has `null` for what is not finite.
pub fn brief(value: f64) -> f64 {
    rounded(value, 6)
}

/// The reference impedances at the result's next frequency point.
fn references(results: &Results, frequency: f64) -> Vec<Complex64> {
    let points = results.frequencies();
    let point = points.partition_point(|&own| own < frequency).min(points.len() - 1);
    results.references.at(point)
}

fn has_power_waves(results: &Results) -> bool {
    matches!(results.references, References::Power(_))
}

pub fn solved(results: &Results, pairs: &[[usize; 2]]) -> Curves {
    let point = |(&hertz, s): (&f64, &Matrix)| {
        let ohms = references(results, hertz);
        (hertz, if has_power_waves(results) { travelling_waves(s, &ohms) } else { s.clone() }, ohms)
    };
    let points = results.frequencies().iter().zip(&results.matrices).map(point).collect();
    let mut curves =
        Curves::new(points, has_power_waves(results), pairs, results.frequency_slopes.as_deref());
    for Curve { to, from, spread, .. } in &mut curves.entries {
        *spread = (0..results.matrices.len())
            .map(|point| results.spread(point, *to, *from).map(brief))
            .collect();
    }
    curves
}

/// A measurement within the result's band and one point beyond, with the result's references.
pub fn measured(table: &Table, results: &Results, pairs: &[[usize; 2]]) -> Curves {
    let (own, band) = (&table.frequencies, results.frequencies());
    let first = own.partition_point(|&frequency| frequency <= band[0]).saturating_sub(1);
    let last =
        own.partition_point(|&frequency| frequency < band[band.len() - 1]).min(own.len() - 1);
    let referred = |point: usize| {
        let ohms = references(results, own[point]);
        (own[point], renormalise(&table.matrices[point], &ohms), ohms)
    };
    Curves::new((first..=last).map(referred).collect(), has_power_waves(results), pairs, None)
}

/// A frequency, S of travelling waves there, and the reference impedances.
type FrequencyPoint = (f64, Matrix, Vec<Complex64>);

impl Curves {
    /// `slopes` are those of the S that is shown, against frequency.
    fn new(
        points: Vec<FrequencyPoint>,
        shows_power_waves: bool,
        pairs: &[[usize; 2]],
        slopes: Option<&[Matrix]>,
    ) -> Self {
        let ports = points[0].2.len();
        let curve = |value: &dyn Fn(&FrequencyPoint) -> Complex64| {
            points.iter().map(value).map(|z| [z.re, z.im].map(brief)).collect()
        };
        let all = (0..ports).flat_map(|from| (0..ports).map(move |to| (to, from)));
        let kept = all.filter(|&(to, from)| ports <= MOST_FULL_PORTS || from == 0 || from == to);
        let inductor = |connection, impedance: fn(&FrequencyPoint) -> Complex64| {
            let ohms = || {
                points.iter().map(|point| {
                    (point.0, if point.0 > 0.0 { impedance(point) } else { f64::NAN.into() })
                })
            };
            Inductor {
                connection,
                henries: ohms().map(|(frequency, z)| brief(z.im / (TAU * frequency))).collect(),
                q: ohms().map(|(_, z)| brief(z.im / z.re)).collect(),
            }
        };
        let shown = |(_, s, ohms): &FrequencyPoint| {
            if shows_power_waves { power_waves(s, ohms) } else { s.clone() }
        };
        let shown: Vec<_> = points.iter().map(shown).collect();
        let frequencies = Vec::from_iter(points.iter().map(|point| point.0));
        let entry = |matrices: &[Matrix], slopes: Option<&[Matrix]>, place @ (to, from)| {
            let delay = |row| {
                brief(group_delay(
                    &frequencies,
                    row,
                    |row| matrices[row][place],
                    slopes.map(|own| own[row][place]),
                ))
            };
            let values = matrices.iter().map(|s| [s[place].re, s[place].im].map(brief)).collect();
            Curve {
                to,
                from,
                values,
                delay: (0..matrices.len()).map(delay).collect(),
                spread: None,
                name: None,
            }
        };
        let modes = if pairs.is_empty() { Vec::new() } else { Mode::all(pairs, ports) };
        let of_modes = |all: &[Matrix]| Vec::from_iter(all.iter().map(|s| mixed_mode(s, &modes)));
        let (mixed, mixed_slopes) = (of_modes(&shown), slopes.map(of_modes));
        let named = |(to, from)| Curve {
            name: Some(Mode::entry(&modes, [to, from])),
            ..entry(&mixed, mixed_slopes.as_deref(), (to, from))
        };
        let impedance = |port| curve(&|point| input_impedance(point, port));
        Self {
            mixed: kept.clone().filter(|_| !modes.is_empty()).map(named).collect(),
            entries: kept.map(|place| entry(&shown, slopes, place)).collect(),
            frequencies: frequencies.clone(),
            impedances: (0..ports).map(impedance).collect(),
            inductors: match ports {
                1 => vec![inductor("at port 1", |point| input_impedance(point, 0))],
                2 => vec![
                    inductor("port 2 grounded", shorted),
                    inductor("differential", differential),
                ],
                _ => Vec::new(),
            },
        }
    }
}

fn input_impedance((_, s, ohms): &FrequencyPoint, port: usize) -> Complex64 {
    ohms[port] * (1.0 + s[(port, port)]) / (1.0 - s[(port, port)])
}

/// The impedance at port 1 with port 2 shorted, 1/Y11.
fn shorted((_, s, ohms): &FrequencyPoint) -> Complex64 {
    let reflection = s[(0, 0)] - s[(0, 1)] * s[(1, 0)] / (1.0 + s[(1, 1)]);
    ohms[0] * (1.0 + reflection) / (1.0 - reflection)
}

/// The impedance between the two ports, Z11 + Z22 − Z12 − Z21.
fn differential((_, s, ohms): &FrequencyPoint) -> Complex64 {
    let (both, own) = (s[(0, 1)] * s[(1, 0)], [s[(0, 0)], s[(1, 1)]]);
    let diagonal = |i: usize| ohms[i] * ((1.0 + own[i]) * (1.0 - own[1 - i]) + both);
    let mutual = 2.0 * (ohms[0] * ohms[1]).sqrt() * (s[(0, 1)] + s[(1, 0)]);
    (diagonal(0) + diagonal(1) - mutual) / ((1.0 - own[0]) * (1.0 - own[1]) - both)
}
