//! Time-domain reflectometry: the echo of a step, and the impedance along the way that explains it.

use num_complex::Complex64;
use std::f64::consts::{PI, TAU};

/// The band is taken at so many even steps. The echo is followed for at most a quarter of the time that they resolve.
const STEPS: usize = 1000;
/// In periods of the top frequency: the step in time, how early the window lets an echo show, and its rise from 10 to 90 %.
const TICK: f64 = 0.25;
const LEAD: f64 = 2.0;
const RISE: f64 = 1.2;
/// A trace ends where this share of its variation is left.
const SETTLED: f64 = 0.01;
/// Nothing is seen behind what lets less than this share of the power through.
const LEAST_PASSED: f64 = 0.02;

/// For samples at rising frequencies from 0 Hz.
pub struct Reflectometer<'a>(pub &'a [f64]);

impl Reflectometer<'_> {
    fn top(&self) -> f64 {
        self.0[self.0.len() - 1]
    }

    /// Of the step, in seconds.
    pub fn rise(&self) -> f64 {
        RISE / self.top()
    }

    /// Of the round trip.
    pub fn seconds(&self, tick: usize) -> f64 {
        (tick as f64 * TICK - LEAD) / self.top()
    }

    /// At each tick, the echo of a unit step under Blackman's window.
    pub fn echo(&self, reflections: &[Complex64]) -> Vec<f64> {
        let (rows, top) = (self.0, self.top());
        let windowed = |step: usize| {
            let share = (step as f64 + 0.5) / STEPS as f64;
            let next = rows.partition_point(|&own| own < share * top);
            let along = (share * top - rows[next - 1]) / (rows[next] - rows[next - 1]);
            let window = 0.42 + 0.5 * (PI * share).cos() + 0.08 * (TAU * share).cos();
            (
                share * top,
                (reflections[next - 1] * (1.0 - along) + reflections[next] * along) * window
                    / (PI * (step as f64 + 0.5)),
            )
        };
        let terms = Vec::from_iter((0..STEPS).map(windowed));
        let at = |tick: usize| {
            terms
                .iter()
                .map(|(f, own)| (own * Complex64::cis(TAU * f * self.seconds(tick))).im)
                .sum::<f64>()
        };
        let widest = rows.windows(2).map(|own| own[1] - own[0]).fold(top / STEPS as f64, f64::max);
        let start = at(0);
        (0..((LEAD + top / widest / 4.0) / TICK) as usize).map(|tick| at(tick) - start).collect()
    }

    /// The number of ticks that shows all of an `echo`.
    pub fn length(echo: &[f64]) -> usize {
        let steps = Vec::from_iter(echo.windows(2).map(|own| (own[1] - own[0]).abs()));
        let least = SETTLED * steps.iter().copied().fold(0.0, f64::max);
        let last = steps.iter().rposition(|&own| own > least.max(1e-4)).unwrap_or(0);
        (last + last / 4 + (4.0 * LEAD / TICK) as usize).min(echo.len())
    }

    /// Over the reference, with the echoes between steps peeled off (Bruckstein and Kailath, 1987). NaN where nothing is seen.
    pub fn impedances(echo: &[f64]) -> Vec<f64> {
        let (mut down, mut up) = (vec![1.0; echo.len()], echo.to_vec());
        let (mut impedance, mut passed) = (1.0, 1.0);
        let peel = |_| {
            let reflection = up[0] / down[0];
            passed *= 1.0 - reflection * reflection;
            impedance *= if passed > LEAST_PASSED {
                (1.0 + reflection) / (1.0 - reflection)
            } else {
                f64::NAN
            };
            for (down, up) in down.iter_mut().zip(&mut up) {
                (*down, *up) = (*down - reflection * *up, *up - reflection * *down);
            }
            up.remove(0);
            impedance
        };
        (0..echo.len()).map(peel).collect()
    }
}
