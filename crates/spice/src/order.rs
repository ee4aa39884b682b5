//! The choice of poles: more are added where the error peaks, until it is small or is noise.
//!
//! After Grivet-Talocia and Bandinu, IEEE Trans. Electromagn. Compat. 48(1), 2006.

use crate::rational::Poles;
use crate::relocation::relocated;
use crate::residues::LeastSquares;
use crate::samples::Samples;
use num_complex::Complex64;

/// The weighted error to reach, which leaves some of 1e-3 for passivity.
const GOAL: f64 = 5e-4;
/// A larger error is not taken for noise: that of a long delay stays high until the poles suffice.
const NOISE: f64 = 4e-3;
/// Additions in a row that may fail to help.
const PATIENCE: i32 = 3;
const RELOCATIONS: usize = 4;

/// The best fit with at most `most` poles.
pub fn search(samples: &Samples, most: usize) -> LeastSquares {
    let mut best = LeastSquares::new(samples, Poles::default());
    let (mut poles, mut idle) = (Poles(vec![(-1.0).into()]), 0);
    while best.weighted_error() > GOAL && idle < PATIENCE && poles.order() <= most {
        let order = poles.order();
        let fit = settled(samples, poles);
        poles = enlarged(samples, &fit, order, most);
        // Each addition has to earn its place, or noise would draw ever more poles.
        let share = 0.75f64.powi(idle + 1);
        let helps = fit.rms < share * best.rms
            || best.error(samples) > (fit.error(samples) / share).max(2.0 * GOAL);
        if helps || fit.weighted_error() <= GOAL {
            (best, idle) = (fit, 0);
        } else if best.error(samples) < NOISE {
            idle += 1;
        }
    }
    best
}

/// With more pairs above the band, ever wider and farther apart. Continued beyond the data, a fit
/// can have much gain, which these take away without a change within the band.
pub fn padded(poles: &Poles, pairs: usize) -> Poles {
    let spare = (0..pairs).map(|k| {
        let place = (k as f64 + 0.5) / pairs as f64;
        let beyond = 4.0 * place * place / (2.0 - place);
        Complex64::new(-0.05 - 2.0 * beyond / (k as f64 + 1.5), 1.0 + beyond)
    });
    Poles(poles.0.iter().copied().chain(spare).collect())
}

/// The best of a few relocations, which need not each improve on the last.
fn settled(samples: &Samples, poles: Poles) -> LeastSquares {
    let mut fits = vec![LeastSquares::new(samples, poles)];
    for step in 0..RELOCATIONS {
        let Some(poles) = relocated(samples, &fits[step]) else { break };
        fits.push(LeastSquares::new(samples, poles));
        if (fits[step + 1].rms / fits[step].rms - 1.0).abs() < 0.03 {
            break;
        }
    }
    fits.into_iter().min_by(|a, b| a.rms.total_cmp(&b.rms)).expect("the first is there")
}

/// With a pair at each of the highest peaks of the error, and so with more poles than `order`.
fn enlarged(samples: &Samples, fit: &LeastSquares, order: usize, most: usize) -> Poles {
    let mut poles = fit.poles.clone();
    if poles.order() == order && order + 1 == most {
        poles.0.push((-1.0).into());
        return poles;
    }
    let errors = &fit.errors;
    let is_peak =
        |row: usize| errors[row.saturating_sub(1)..].iter().take(3).all(|e| *e <= errors[row]);
    let mut rows: Vec<usize> = (0..errors.len()).collect();
    rows.sort_by(|&a, &b| is_peak(b).cmp(&is_peak(a)).then(errors[b].total_cmp(&errors[a])));
    let pairs = (1 + order / 12).min(most.saturating_sub(order) / 2).max(1);
    for &row in rows.iter().cycle() {
        if poles.order() >= order + 2 * pairs {
            break;
        }
        let frequency = samples.frequencies[row];
        poles.0.push(Complex64::new(-2.0 * samples.spacing(frequency).max(1e-12), frequency));
    }
    poles
}
