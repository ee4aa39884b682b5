//! How far two meshes' readings are apart, in the sense of a tolerance.
//!
//! Mesh errors mostly slide the response along the frequency axis. A slide counts ten times, and what
//! is left of ΔS counts once.

use super::checks::{Checks, Reading};
use super::small_parts;
use planarem_network::delta_s;
use std::iter::{once, successors};

const SLIDE_WEIGHT: f64 = 10.0;
/// Slides between these fractions are tried, in steps of this ratio.
const SLIDES: [f64; 2] = [1e-7, 0.02];
const SLIDE_STEP: f64 = 1.1;

#[derive(Clone, Debug)]
pub struct Difference {
    /// The least tolerance that it meets.
    pub size: f64,
    pub frequency: f64,
    /// Of each resonance, as a fraction.
    pub moves: Vec<f64>,
}

/// The largest of some sizes, with its frequency.
fn worst(all: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    all.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
}

impl Difference {
    /// Its size, and then its moves.
    pub fn parts(&self) -> impl Iterator<Item = f64> {
        once(self.size).chain(self.moves.iter().copied())
    }

    pub fn parts_mut(&mut self) -> impl Iterator<Item = &mut f64> {
        once(&mut self.size).chain(&mut self.moves)
    }

    pub fn new(checks: &Checks, coarser: &Reading, finer: &Reading) -> Self {
        let both = coarser.s.iter().zip(&finer.s).zip(&checks.frequencies);
        // A slide changes each S about as it changes the first mesh's.
        let rows: Vec<_> = both
            .filter_map(|((a, b), &frequency)| {
                let (a, b) = (a.as_ref()?, b.as_ref()?);
                Some(([a, b], checks.slope(frequency).unwrap_or_else(|| a * 0.0), frequency))
            })
            .collect();
        let after = |slide: f64| {
            let left =
                rows.iter().map(|([a, b], slope, f)| (delta_s(&(*a + slope * slide), b), *f));
            let (left, frequency) = worst(left);
            (left.max(SLIDE_WEIGHT * slide.abs()), frequency)
        };
        let lengths =
            successors(Some(SLIDES[0]), |own| (*own < SLIDES[1]).then_some(own * SLIDE_STEP));
        let slides = lengths.flat_map(|length| [length, -length]).map(after);
        let slid = slides.fold(after(0.0), |best, own| if own.0 < best.0 { own } else { best });

        let moves: Vec<_> =
            coarser.moves.iter().zip(&finer.moves).map(|(a, b)| (a - b).abs()).collect();
        let of_moves = moves
            .iter()
            .zip(&checks.resonances)
            .map(|(own, one)| (SLIDE_WEIGHT * own, one.frequency));
        let of_values = rows.iter().filter_map(|(s, slope, frequency)| {
            Some((
                small_parts::difference(*s, slope, checks.noise_if_small(*frequency)?),
                *frequency,
            ))
        });
        let (size, frequency) = worst(of_moves.chain(of_values).chain([slid]));
        Self { size, frequency, moves }
    }
}
