//! Whole sweeps of the examples, from the project to its results.

use crate::cases::{DOUBLE_COUPLER, EXAMPLES, TEE};
use crate::machine::{Machine, least, timed};

use crate::{Outcome, durations, heading};
use planarem::{Device, Options, Precision, Project, Results, Sampling, Solver};
use planarem_linalg::Matrix;
use planarem_mom::Accuracy;
use planarem_network::delta_s;
use serde_json::Value;

pub fn seconds(project: &Project, options: Options) -> Outcome<f64> {
    let (results, seconds) = timed(|| project.solve(&options));
    results?;
    Ok(seconds)
}

pub fn summary(results: &Results) -> Outcome<Value> {
    Ok(serde_json::from_str(&results.summary_json())?)
}

/// The cells of a table for the unknowns, the rows and the solves.
pub fn counts(results: &Results) -> String {
    format!("{} | {} | {}", results.unknowns(), results.frequencies().len(), results.solves())
}

pub fn matrix(results: &Results, row: usize) -> Matrix {
    Matrix::from_fn(results.ports(), results.ports(), |to, from| results.s(row, to, from))
}

pub fn distance(results: &Results, others: impl Iterator<Item = Matrix>) -> f64 {
    others.enumerate().map(|(row, s)| delta_s(&matrix(results, row), &s)).fold(0.0, f64::max)
}

pub fn examples(machine: &Machine) -> Outcome {
    let columns =
        "Example | Unknowns | Rows | Solves | `auto` | `mixed` | `double` | `auto` / best";
    heading("Whole sweeps", columns);
    for case in EXAMPLES {
        let (project, options) = (case.project()?, machine.options());
        let results = project.solve(&options)?;
        let auto = least(|| seconds(&project, options))?;
        let dense = |precision| {
            least(|| seconds(&project, options.solver(Solver::Dense).precision(precision)))
        };
        let (mixed, double) = (dense(Precision::Mixed)?, dense(Precision::Double)?);
        let (times, ratio) = (durations(&[auto, mixed, double]), auto / mixed.min(double));
        println!("| {} | {} | {times} | {ratio:.2} |", case.name, counts(&results));
    }
    Ok(())
}

pub fn frequencies(machine: &Machine) -> Outcome {
    if machine.gpu.is_none() {
        return Ok(());
    }
    heading("Every row solved", "Circuit | Frequencies | CPU | GPU | Ratio | `auto` chose");
    for case in [TEE, DOUBLE_COUPLER] {
        for rows in [2, 10, 50, 200] {
            let (project, gpu) =
                (case.with_rows(rows)?, machine.options().sampling(Sampling::Every));
            let chosen = summary(&project.solve(&gpu)?)?["solver"].take();
            let on_gpu = seconds(&project, gpu)?;
            let on_cpu = seconds(&project, gpu.device(Device::Cpu))?;
            let (times, ratio) = (durations(&[on_cpu, on_gpu]), on_cpu / on_gpu);
            let chosen = chosen.as_str().unwrap_or_default();
            println!("| {} | {rows} | {times} | {ratio:.1} | {chosen} |", case.name);
        }
    }
    Ok(())
}

pub fn adaptive(machine: &Machine) -> Outcome {
    heading("The adaptive sweep", "Example | Rows | Solves | ΔS from solving every row");
    for case in EXAMPLES {
        let (project, options) = (case.project()?, machine.options());
        let fitted = project.solve(&options)?;
        let every = project.solve(&options.sampling(Sampling::Every))?;
        let error = distance(&fitted, (0..every.solves()).map(|row| matrix(&every, row)));
        println!("| {} | {} | {} | {error:.1e} |", case.name, every.solves(), fitted.solves());
    }
    Ok(())
}

pub fn estimate(machine: &Machine) -> Outcome {
    let columns = "Example | Estimate | Unknowns of the much finer mesh | ΔS from it | Ratio";
    heading("The error estimate", columns);
    for case in EXAMPLES {
        let results = case.project()?.solve(&machine.options().estimate_error(true))?;
        let estimate = results.error_estimate().map_or(f64::NAN, |estimate| estimate.delta_s);
        // Three levels finer, which leaves a tenth of the error or less.
        let (model, rows) = (case.model(Accuracy::FINE.finer().finer())?, results.frequencies());
        let converged = machine.solver(&model, None, rows.len())?.solve(rows)?;
        let error = distance(&results, converged.into_iter().map(|solution| solution.s));
        let (unknowns, ratio) = (model.unknowns(), estimate / error);
        println!("| {} | {estimate:.4} | {unknowns} | {error:.4} | {ratio:.2} |", case.name);
    }
    Ok(())
}
