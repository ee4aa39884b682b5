//! Splits the kernels for a box: formulation.md (B1) and (B2).
//!
//! A window ends each kernel within the box's shorter side, so that it meets the nearest images alone. What
//! the window takes away is smooth, and a few of the box's modes hold it.

use crate::error::GreenError;
use crate::grid::{RadialGrid, STENCIL};
use crate::kernels::{has_vertical, is_crossed, of_all_pairs, profile_pairs};
use crate::merging::Merging;
use crate::openings::ClosedForms;

use crate::table::PairTable;
use crate::tlgf::TransmissionLines;
use gauss_quad::GaussLegendre;
use num_complex::Complex64;
use planarem_media::Stack;
use std::f64::consts::PI;
use std::iter::zip;
use std::num::NonZeroUsize;

/// β of (B1). The modes leave out about exp(−β) of the kernels.
const STEEPNESS: f64 = 11.0;
/// Beyond one for each two radians that the last mode has across the window.
const SPARE_POINTS: usize = 10;

/// g̃A, g̃V, g̃Z and both g̃C of a pair of z-profiles. Those of a crossed pair are the potentials of (O5).
pub type Spectral = [Complex64; 5];

pub struct Split {
    /// The part of the whole grid on which the kernels are needed.
    pub grid: RadialGrid,
    /// At each node of the whole grid.
    window: Vec<f64>,
    /// Chebyshev's points in kρ².
    points: Vec<Point>,
}

struct Point {
    radial_squared: f64,
    barycentric: f64,
    /// Each node's share in the Hankel transform of a table of values, and of one of slopes.
    shares: [Vec<f64>; 2],
}

/// The spectra of what the window has taken away, at one frequency.
pub struct Remainder<'a> {
    points: &'a [Point],
    merging: &'a Merging,
    stacks: Vec<(TransmissionLines, f64)>,
    /// Of the short parts, by point and pair.
    transforms: Vec<Vec<Spectral>>,
}

fn gauss(points: usize, [low, high]: [f64; 2]) -> Vec<(f64, f64)> {
    let rule = GaussLegendre::new(NonZeroUsize::new(points).expect("a rule has points"));
    let half = (high - low) / 2.0;
    rule.as_node_weight_pairs()
        .iter()
        .map(|&(node, weight)| (low + half * (1.0 + node), half * weight))
        .collect()
}

impl Split {
    /// The wavenumber of the last mode, for a window that ends at `reach`. No wave of the stack is slower than `slowest`.
    pub fn cutoff(reach: f64, slowest: f64) -> f64 {
        2.0 * STEEPNESS / reach + slowest
    }

    pub fn new(whole: &RadialGrid, reach: f64, cutoff: f64) -> Self {
        // Over the angle, the exponential of a semicircle is smooth.
        let rule = gauss(32, [0.0, 1.0]);
        let beyond = |distance: f64| {
            let end = (2.0 * distance / reach - 1.0).min(1.0).acos();
            let slope = |angle: f64| (STEEPNESS * (angle.sin() - 1.0)).exp() * angle.sin();
            rule.iter().map(|(share, weight)| end * weight * slope(end * share)).sum::<f64>()
        };
        let window = Vec::from_iter(whole.nodes().iter().map(|&node| beyond(node) / beyond(0.0)));
        let (grid, rule) = (whole.up_to(reach), gauss(4, [0.0, 1.0]));
        let count = (cutoff * reach / 2.0) as usize + SPARE_POINTS;
        let point = |index: usize| {
            let angle = PI * (index as f64 + 0.5) / count as f64;
            let (wavenumber, mut shares) =
                (cutoff * (angle / 2.0).sin(), [(); 2].map(|()| vec![0.0; window.len()]));
            for (interval, ends) in grid.nodes().windows(2).enumerate() {
                for &(position, weight) in &rule {
                    let (radians, weight) = (
                        wavenumber * (ends[0] + position * (ends[1] - ends[0])),
                        weight * (ends[1] - ends[0]) / 2.0,
                    );
                    let waves = [libm::j0(radians), -libm::j1(radians) / wavenumber];
                    for (shares, wave) in zip(&mut shares, waves) {
                        for (share, cardinal) in zip(
                            &mut shares[whole.stencil_start(interval)..][..STENCIL],
                            whole.cardinals(interval),
                        ) {
                            *share += weight
                                * wave
                                * cardinal
                                    .iter()
                                    .rev()
                                    .fold(0.0, |sum, term| sum * position + term);
                        }
                    }
                }
            }
            shares.iter_mut().for_each(|own| own.truncate(grid.nodes().len()));
            Point {
                radial_squared: wavenumber * wavenumber,
                barycentric: angle.sin() * (-1.0_f64).powi(index as i32),
                shares,
            }
        };
        Self { points: (0..count).map(point).collect(), window, grid }
    }

    /// Turns `tables` on its own grid into their short parts on the whole one.
    pub fn shorten(&self, tables: &mut [PairTable]) {
        fn windowed<const N: usize>(samples: &mut Vec<[Complex64; N]>, window: &[f64]) {
            if !samples.is_empty() {
                samples.resize(window.len(), [Complex64::ZERO; N]);
                zip(samples, window)
                    .for_each(|(own, share)| *own = own.map(|kernel| kernel * share));
            }
        }
        for table in tables {
            windowed(&mut table.horizontal, &self.window);
            windowed(&mut table.vertical, &self.window);
        }
    }

    /// `short` are the short parts of the tables of a sum of `stacks`, each with its factor.
    pub fn remainder<'a>(
        &'a self,
        stacks: &[(&Stack, f64)],
        frequency: f64,
        merging: &'a Merging,
        short: &[PairTable],
    ) -> Result<Remainder<'a>, GreenError> {
        let lines = |&(stack, share): &(&Stack, f64)| {
            Ok((TransmissionLines::new(stack, frequency, &merging.parts)?, share))
        };
        let stacks = stacks.iter().map(lines).collect::<Result<Vec<_>, GreenError>>()?;
        let at_point = |Point { shares, .. }: &Point| {
            let of_pair = |(pair, table): ([usize; 2], &PairTable)| {
                let (shares, mut sums) =
                    (&shares[usize::from(merging.is_crossed(pair))], Spectral::default());
                for (share, own) in zip(shares, &table.horizontal) {
                    zip(&mut sums[..2], own).for_each(|(sum, own)| *sum += share * own);
                }
                for (share, own) in zip(shares, &table.vertical) {
                    zip(&mut sums[2..], own).for_each(|(sum, own)| *sum += share * own);
                }
                sums
            };
            profile_pairs(merging.count()).zip(short).map(of_pair).collect()
        };
        Ok(Remainder {
            points: &self.points,
            merging,
            transforms: self.points.iter().map(at_point).collect(),
            stacks,
        })
    }
}

impl Remainder<'_> {
    /// By pair of z-profiles, at a kρ² that is not far beyond the last mode's.
    pub fn at(&self, radial_squared: Complex64) -> Vec<Spectral> {
        let (mut all, mut exact) = (
            vec![Spectral::default(); profile_pairs(self.merging.parts.len()).count()],
            Vec::new(),
        );
        for (lines, share) in &self.stacks {
            exact.clear();
            of_all_pairs(lines, radial_squared, &mut exact);
            let mut rest = &exact[..];
            for (pair, sums) in profile_pairs(lines.spans.len()).zip(&mut all) {
                let (mut own, count) =
                    (Spectral::default(), if has_vertical(lines, pair) { 5 } else { 2 });
                own[..count]
                    .copy_from_slice(rest.split_off(..count).expect("each pair has its kernels"));
                ClosedForms::new(lines, pair)
                    .inspect(|forms| forms.add_spectra(radial_squared, &mut own));
                let scale =
                    if is_crossed(lines, pair) { share / radial_squared } else { share.into() };
                zip(sums, own).for_each(|(sum, own)| *sum += scale * own);
            }
        }
        let mut all = self.merging.spectra(all);
        let nearness = |own: &Point| {
            own.barycentric / (radial_squared - own.radial_squared * (1.0 + f64::EPSILON))
        };
        let weights = Vec::from_iter(self.points.iter().map(nearness));
        let whole: Complex64 = weights.iter().sum();
        for (weight, transforms) in zip(weights, &self.transforms) {
            let weight = weight / whole;
            zip(all.as_flattened_mut(), transforms.as_flattened())
                .for_each(|(sum, own)| *sum -= weight * own);
        }
        all
    }
}
