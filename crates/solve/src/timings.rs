//! Where the time goes.

use std::time::Instant;

#[derive(Clone, Copy, Debug)]
pub enum Phase {
    Setup,
    Green,
    Ports,
    Fill,
    /// The hierarchical solver's approximate factors.
    Preconditioner,
    Solve,
    /// Checking approximate solutions against the whole matrix.
    Check,
    /// Finding a threshold.
    Trial,
    Gradient,
}

const NAMES: [&str; 9] =
    ["setup", "green", "ports", "fill", "preconditioner", "solve", "check", "trial", "gradient"];

/// Seconds in each phase. Frequencies that are solved at once all count.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timings([f64; NAMES.len()]);

impl Timings {
    pub fn time<T>(&mut self, phase: Phase, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.add(phase, start.elapsed().as_secs_f64());
        result
    }

    pub fn add(&mut self, phase: Phase, seconds: f64) {
        self.0[phase as usize] += seconds;
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, seconds)| *sum += seconds);
    }

    pub fn named(&self) -> Vec<(&'static str, f64)> {
        NAMES.into_iter().zip(self.0).collect()
    }
}
