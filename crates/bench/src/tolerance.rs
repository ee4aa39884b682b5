//! What a tolerance costs and what it reaches, beside refining every aspect of the mesh alike.

use crate::cases::EXAMPLES;
use crate::machine::{Machine, timed};
use crate::sweeps::{matrix, summary};
use crate::{Outcome, duration, heading};
use planarem_linalg::Matrix;
use planarem_mom::Accuracy;
use planarem_network::delta_s;

const TOLERANCE: f64 = 0.002;

/// The reference is this many levels above `normal`.
const CONVERGED: i32 = 3;

/// Of the rows, so that the finest mesh takes about as many solves as a sweep.
const STRIDE: usize = 7;

/// The least t for which ΔS is within t, after one slide of the frequency axis by at most t/10.
fn slid_distance(slopes: &[Matrix], found: &[Matrix], converged: &[Matrix]) -> f64 {
    let after = |slide: f64| {
        let left = |row: usize| delta_s(&found[row], &(&converged[row] + &slopes[row] * slide));
        (0..slopes.len()).map(left).fold(10.0 * slide.abs(), f64::max)
    };
    (-400..=400).map(|step| after(5e-6 * f64::from(step))).fold(f64::INFINITY, f64::min)
}

pub fn table(machine: &Machine) -> Outcome {
    let columns = "Example | Default mesh's error | Estimate | Error | Unknowns | \
                   Least uniform level that would do: error | Unknowns";
    heading("A tolerance of 0.002", columns);
    for case in EXAMPLES {
        let project = case.project()?;
        let results = project.solve(&machine.options().tolerance(TOLERANCE))?;
        let all = results.frequencies();
        let chosen = || (1..all.len() - 1).rev().step_by(STRIDE);
        let slope = |row: usize| {
            (matrix(&results, row + 1) - matrix(&results, row - 1))
                * (all[row] / (all[row + 1] - all[row - 1]))
        };
        let (rows, slopes): (Vec<_>, Vec<_>) = chosen().map(|row| (all[row], slope(row))).unzip();
        let uniform = |level: i32| -> Outcome<(usize, Vec<Matrix>)> {
            let model = case.model(Accuracy([level; 4]))?;
            let solutions = machine.solver(&model, None, rows.len())?.solve(&rows)?;
            Ok((model.unknowns(), solutions.into_iter().map(|solution| solution.s).collect()))
        };
        let (converged, mut levels) = (uniform(CONVERGED)?.1, Vec::new());
        let error_of = |s: &[Matrix]| slid_distance(&slopes, s, &converged);
        while levels.last().is_none_or(|&(_, error)| error > TOLERANCE) {
            let (unknowns, s) = uniform(levels.len() as i32)?;
            levels.push((unknowns, error_of(&s)));
        }
        let (unknowns, reached) = levels[levels.len() - 1];
        let error = error_of(&Vec::from_iter(chosen().map(|row| matrix(&results, row))));
        let estimate = summary(&results)?["error_estimate"]["delta_s"].as_f64().unwrap_or(f64::NAN);
        println!(
            "| {} | {:.4} | {estimate:.4} | {error:.4} | {} | {reached:.4} | {unknowns} |",
            case.name,
            levels[0].1,
            results.unknowns(),
        );
    }
    Ok(())
}

/// Without a tolerance, a user raises the accuracy until its own estimate is small enough.
pub fn cost(machine: &Machine) -> Outcome {
    let columns = "Example | Largest mesh | Time | Uniform: last estimate | Largest mesh | Time";
    heading("The cost of a tolerance of 0.002", columns);
    for case in EXAMPLES {
        let project = case.project()?;
        let estimated = |options| -> Outcome<_> {
            let (results, seconds) = timed(|| project.solve(&options));
            let results = results?;
            let estimate = results.error_estimate().ok_or("no estimate")?;
            Ok((estimate.delta_s, estimate.finer_unknowns, seconds))
        };
        let (_, unknowns, seconds) = estimated(machine.options().tolerance(TOLERANCE))?;
        let mut uniform = (f64::INFINITY, 0, 0.0);
        for level in [planarem::Accuracy::Normal, planarem::Accuracy::Fine] {
            if uniform.0 > TOLERANCE {
                let next = estimated(machine.options().accuracy(level).estimate_error(true))?;
                uniform = (next.0, next.1, uniform.2 + next.2);
            }
        }
        let (estimate, largest, [own, other]) =
            (uniform.0, uniform.1, [seconds, uniform.2].map(duration));
        println!("| {} | {unknowns} | {own} | {estimate:.4} | {largest} | {other} |", case.name);
    }
    Ok(())
}
