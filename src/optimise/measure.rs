//! What a solved design makes of a goal: its verdict, and the terms that the search models it by.

use super::step::Term;
use crate::project::goals::{Goal, Quantity};
use crate::project::keys::Connection;
use crate::results::Results;
use crate::run::along;
use crate::units::{figures, henries, hertz};
use num_complex::Complex64;
use planarem_linalg::{Matrix, solve};
use planarem_network::touchstone::References;
use planarem_network::{Mode, Sample, mixed_mode, travelling_waves};
use serde::Serialize;
use std::f64::consts::{LN_10, TAU};
use std::fmt;
use std::iter::zip;

/// The excess of a value that is off by its usual tolerance.
const PER_TOLERANCE: f64 = 0.02;
/// So much of the power may seem lost only because S is inexact.
const DOUBTFUL_LOSS: f64 = 0.005;
/// The phase of a smaller entry of S is noise.
const FAINTEST: f64 = 1e-7;
/// A resonance is one of the ports' if they take at least this share of its power.
const LEAST_COUPLING: f64 = 2e-3;

/// How a design stands with one goal.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// As the goal names it.
    pub quantity: String,
    /// Whether it holds at every frequency of its band.
    pub is_met: bool,
    /// At its worst: in dB for S, and else in SI units. NaN if it has none.
    pub value: f64,
    /// Where that is, in hertz.
    #[serde(rename = "frequency_hz")]
    pub frequency: f64,
    /// How far that value is past the nearer limit. It is negative if the goal is met.
    pub miss: f64,
    #[serde(skip)]
    kind: Quantity,
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let shown = |value: f64, count: usize| match self.kind {
            Quantity::Entry(_) => format!("{} dB", figures(value, count.min(4))),
            Quantity::Inductance(_) => henries(value, count),
            Quantity::Q(_) => figures(value, count.min(4)),
            Quantity::Resonance => hertz(crate::units::rounded(value, count)),
        };
        let at = if self.kind == Quantity::Resonance {
            String::new()
        } else {
            format!(" at {}", hertz(self.frequency))
        };
        match self.value.is_nan() {
            true => write!(out, "{} has no value{at}", self.quantity),
            false if self.is_met => write!(
                out,
                "{} is {}{at}, which meets its goal",
                self.quantity,
                shown(self.value, 5)
            ),
            false => write!(
                out,
                "{} is {}{at}, which misses by {}",
                self.quantity,
                shown(self.value, 5),
                shown(self.miss, 2)
            ),
        }
    }
}

/// A real value at one frequency, with its slopes.
struct Reading {
    frequency: f64,
    value: f64,
    slopes: Vec<f64>,
}

/// A solved design.
pub struct Design<'a> {
    pub results: &'a Results,
    pub pairs: &'a [[usize; 2]],
    pub is_passive: bool,
}

impl Design<'_> {
    pub fn measure(&self, goal: &Goal) -> (Verdict, Vec<Term>) {
        let (frequencies, [least, most]) = (self.results.frequencies(), goal.limits);
        let rows = (0..frequencies.len())
            .filter(|&row| (goal.band[0]..=goal.band[1]).contains(&frequencies[row]));
        let miss = |own: &Reading| (least - own.value).max(own.value - most);
        let (readings, mut terms): (Vec<_>, Vec<_>) = match goal.quantity {
            Quantity::Entry(entry) => rows.map(|row| self.entry(row, entry, goal.limits)).unzip(),
            Quantity::Inductance(own) => rows
                .map(|row| self.of_impedance(row, own, |ohms| ohms.im / (TAU * frequencies[row])))
                .map(|own| linear(own, goal))
                .unzip(),
            Quantity::Q(own) => rows
                .map(|row| {
                    self.of_impedance(row, own, |ohms| ohms.im / ohms.re.max(1e-9 * ohms.norm()))
                })
                .map(|own| linear(own, goal))
                .unzip(),
            Quantity::Resonance => self
                .resonances(goal.band)
                .min_by(|a, b| miss(a).total_cmp(&miss(b)))
                .map(|own| linear(own, goal))
                .into_iter()
                .unzip(),
        };
        terms
            .iter_mut()
            .flatten()
            .for_each(|own: &mut Term| own.weight = 1.0 / readings.len() as f64);
        let none = Reading { frequency: goal.band[0], value: f64::NAN, slopes: Vec::new() };
        let worst = readings.iter().max_by(|a, b| miss(a).total_cmp(&miss(b))).unwrap_or(&none);
        let verdict = Verdict {
            quantity: goal.name.clone(),
            is_met: miss(worst) <= 0.0,
            value: worst.value,
            frequency: worst.frequency,
            miss: miss(worst),
            kind: goal.quantity,
        };
        (verdict, terms.concat())
    }

    fn slopes(&self, row: usize) -> impl Iterator<Item = &Matrix> {
        self.results.gradient.iter().map(move |own| &own.slopes[row])
    }

    /// `limits` are in dB.
    fn entry(&self, row: usize, entry: [Mode; 2], limits: [f64; 2]) -> (Reading, Vec<Term>) {
        let is_plain = entry.iter().all(|own| matches!(own, Mode::Single(_)));
        let modes = Mode::all(if is_plain { &[] } else { self.pairs }, self.results.ports());
        let [to, from] =
            entry.map(|own| modes.iter().position(|mode| *mode == own).expect("a listed mode"));
        let column = |s: &Matrix| Vec::from_iter(mixed_mode(s, &modes).col(from).iter().copied());
        let (waves, slopes) =
            (column(&self.results.matrices[row]), Vec::from_iter(self.slopes(row).map(column)));
        let (s, [least, most]) =
            (waves[to] + f64::MIN_POSITIVE.sqrt(), limits.map(|own| (own * LN_10 / 20.0).exp()));
        let term =
            |value: Complex64, slope: &dyn Fn(&[Complex64]) -> Complex64, is_magnitude| Term {
                value,
                slopes: slopes.iter().map(|own| slope(own)).collect(),
                is_magnitude,
                weight: 1.0,
            };
        let terms = match limits.map(f64::is_finite) {
            [true, true] => vec![
                term((s / most).ln(), &|own| own[to] / s, false),
                term((least / s).ln(), &|own| -own[to] / s, false),
            ],
            // A filter's 1/S21 and S11/S21 have no poles, so they stay linear far from its band.
            [true, false] => vec![term(least / s, &|own| -least * own[to] / (s * s), true)],
            _ if self.is_passive && most < 0.9 => {
                let limit = most / (1.0 - most * most).sqrt();
                let (value, slope) = characteristic(&waves, to);
                vec![term(value / limit, &|own| slope(own) / limit, true)]
            }
            _ => vec![term(s / most, &|own| own[to] / most, true)],
        };
        (
            Reading {
                frequency: self.results.frequencies()[row],
                value: 20.0 * s.norm().log10(),
                slopes: Vec::new(),
            },
            terms,
        )
    }

    fn of_impedance(
        &self,
        row: usize,
        connection: Connection,
        value: impl Fn(Complex64) -> f64,
    ) -> Reading {
        let (ohms, sample) =
            (self.results.references.at(row), Sample::of(self.results.matrices[row].clone()));
        let impedance = |own: &Sample| {
            let s = if matches!(self.results.references, References::Power(_)) {
                travelling_waves(&own.s, &ohms)
            } else {
                own.s.clone()
            };
            let unit = Matrix::identity(ohms.len(), ohms.len());
            let scaled = solve(&(&unit + &s), &(&unit - &s));
            let y = |i: usize, j: usize| scaled[(i, j)] / (ohms[i].sqrt() * ohms[j].sqrt());
            let ohms = match connection {
                Connection::Grounded => y(0, 0).inv(),
                Connection::Differential => {
                    (y(0, 0) + y(1, 1) + y(0, 1) + y(1, 0))
                        / (y(0, 0) * y(1, 1) - y(0, 1) * y(1, 0))
                }
            };
            Matrix::full(1, 1, value(ohms).into())
        };
        let slopes = self
            .slopes(row)
            .map(|own| along(impedance, &sample, &Sample::of(own.clone()))[(0, 0)].re)
            .collect();
        Reading {
            frequency: self.results.frequencies()[row],
            value: impedance(&sample)[(0, 0)].re,
            slopes,
        }
    }

    /// Near a pole, a parameter slides S along the frequency axis as it slides the pole.
    fn resonances(&self, [low, high]: [f64; 2]) -> impl Iterator<Item = Reading> {
        let (results, rows) = (self.results, self.results.frequencies());
        let is_seen = move |own: &crate::Resonance| {
            (low..=high).contains(&own.frequency)
                && own.coupling_q.is_some_and(|q| own.loaded_q > LEAST_COUPLING * q)
        };
        results.resonances().into_iter().filter(is_seen).map(move |own| {
            let row = rows.partition_point(|&row| row < own.frequency).clamp(1, rows.len() - 1);
            let between = || {
                (&results.matrices[row] - &results.matrices[row - 1]) / (rows[row] - rows[row - 1])
            };
            let sliding = results
                .frequency_slopes
                .as_ref()
                .map(|own| own[row].clone())
                .filter(|own| own.is_all_finite())
                .unwrap_or_else(between);
            let overlap = |other: &Matrix| {
                zip(sliding.col_iter(), other.col_iter())
                    .flat_map(|(a, b)| zip(a.iter(), b.iter()))
                    .map(|(a, b)| (a.conj() * b).re)
                    .sum::<f64>()
            };
            Reading {
                frequency: own.frequency,
                value: own.frequency,
                slopes: self.slopes(row).map(|own| -overlap(own) / overlap(&sliding)).collect(),
            }
        })
    }
}

/// With a term for each limit that the goal has.
fn linear(reading: Reading, goal: &Goal) -> (Reading, Vec<Term>) {
    let term = |(limit, sign): (f64, f64)| {
        let scale = sign * PER_TOLERANCE / (goal.quantity.tolerance() * limit);
        let slopes = reading.slopes.iter().map(|own| (scale * own).into()).collect();
        Term {
            value: (scale * (reading.value - limit)).into(),
            slopes,
            is_magnitude: false,
            weight: 1.0,
        }
    };
    let terms = zip(goal.limits, [-1.0, 1.0])
        .filter(|own| own.0.is_finite() && own.0 > 0.0)
        .map(term)
        .collect();
    (reading, terms)
}

/// One of the `waves` over the root of the rest of the power: formulation.md (N4). Also gives its slope from theirs.
fn characteristic(
    waves: &[Complex64],
    to: usize,
) -> (Complex64, impl Fn(&[Complex64]) -> Complex64) {
    let others = move || (0..waves.len()).filter(move |&own| own != to);
    let (s, passed) = (waves[to], others().map(|own| waves[own].norm_sqr()).sum::<f64>());
    let lost = (1.0 - s.norm_sqr() - passed - DOUBTFUL_LOSS).max(0.0);
    let rest = passed + lost + FAINTEST.powi(2);
    let largest = others()
        .max_by(|&a, &b| waves[a].norm().total_cmp(&waves[b].norm()))
        .filter(|&own| waves[own].norm() > FAINTEST);
    let slope = move |slopes: &[Complex64]| {
        let growth = |own: usize| waves[own].conj() * slopes[own];
        let of_rest =
            if lost > 0.0 { -growth(to).re } else { others().map(|own| growth(own).re).sum() };
        let turn = largest.map_or(growth(to).im, |own| (slopes[own] / waves[own]).im);
        (slopes[to] - s * Complex64::new(of_rest / rest, turn)) / rest.sqrt()
    };
    (s / rest.sqrt(), slope)
}
