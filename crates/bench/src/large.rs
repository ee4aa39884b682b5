//! The fast solver: how it scales on the patch array, and how close it stays to the dense one.

use crate::cases::{ARRAY, EXAMPLES, STRUCTURES};
use crate::machine::{Machine, timed};
use crate::sweeps::{distance, matrix, summary};
use crate::{Outcome, duration, durations, heading};
use planarem::{Project, Results, Solver};
use planarem_solve::{CostModel, Method, Workload};

/// Each is a side, and the frequency in GHz that the mesh is sized for, which tunes the unknowns.
const SIZES: [(usize, f64); 6] =
    [(2, 10.0), (4, 10.0), (8, 10.0), (8, 14.5), (16, 10.0), (32, 10.0)];
const LARGEST_ON_CPU: usize = 8;

fn array(side: usize, gigahertz: f64) -> String {
    ARRAY.replace("\nn = 2 ", &format!("\nn = {side} "))
        + &format!("[mesh]\nfrequency = '{gigahertz} GHz'\n")
}

/// From the project's text to the Touchstone file's.
fn solved(machine: &Machine, text: &str, solver: Solver) -> Outcome<(Results, f64)> {
    let (results, seconds) = timed(|| -> Outcome<_> {
        let results = text.parse::<Project>()?.solve(&machine.options().solver(solver))?;
        std::hint::black_box(results.touchstone());
        Ok(results)
    });
    Ok((results?, seconds))
}

pub fn scaling(machine: &Machine) -> Outcome {
    let columns = "Array | Unknowns | Iterations | Mesh | Set-up | Fill | Factor | Iterate | \
                   Whole | Host (forecast) | GPU (forecast)";
    heading("The fast solver on the patch array", columns);
    solved(machine, &array(2, 10.0), Solver::Fast)?;
    let at_rest = machine.with_peaks(|| ()).1;
    for (side, gigahertz) in
        SIZES.into_iter().filter(|size| machine.gpu.is_some() || size.0 <= LARGEST_ON_CPU)
    {
        let text = array(side, gigahertz);
        let (outcome, peaks) = machine.with_peaks(|| solved(machine, &text, Solver::Fast));
        let (results, seconds) = outcome?;
        let figures = summary(&results)?;
        let job = Workload {
            band: [1e9 * gigahertz; 2],
            is_folded: false,
            solves: 1,
            threads: 1,
            gpu: machine.gpu.as_ref().map(planarem_solve::backend::Device::flops),
        };
        let forecast =
            CostModel::new(crate::cases::model_of(&text.parse()?, 1e9 * gigahertz, 10e9)?)
                .forecast(Method::Hierarchical, job);
        let phases = ["mesh", "setup", "fill", "preconditioner", "solve"]
            .map(|phase| duration(figures["seconds"][phase].as_f64().unwrap_or(f64::NAN)));
        // What the CUDA libraries hold on the host is not the solver's.
        let resting = [if machine.gpu.is_some() { at_rest[0] } else { 0 }, at_rest[1]];
        let bytes = [forecast.host_bytes, forecast.device_bytes];
        let [host, gpu] = [0, 1].map(|place| {
            let measured = peaks[place].saturating_sub(resting[place]);
            format!("{:.2} ({:.2}) GB", measured as f64 / 1e9, bytes[place] as f64 / 1e9)
        });
        let (unknowns, iterations) = (results.unknowns(), &figures["most_iterations"]);
        let times = format!("{} | {}", phases.join(" | "), duration(seconds));
        println!("| {side} × {side} | {unknowns} | {iterations} | {times} | {host} | {gpu} |");
    }
    Ok(())
}

pub fn ports(machine: &Machine) -> Outcome {
    let columns = "Further ports | Unknowns | One port | Sixteen | Ratio";
    heading("More ports on the 8 × 8 array", columns);
    // At the outer edges of the bottom and top rows.
    let places = (0..15).map(|index| (27.0 * f64::from(index % 8), f64::from(index / 8)));
    let (mut stubs, mut probes, mut lines) = (String::new(), String::new(), String::new());
    for (x, row) in places {
        let (y, end) = (189.0 * row, 216.0 * row - 13.5);
        stubs += &format!(
            "{{ path = {{ points = [[{x}, {}], [{x}, {end}]], width = 1.56 }} }},\n",
            y + 8.0 * row - 4.0
        );
        probes += &format!("[[port]]\nkind = 'lumped'\nat = [{x}, {end}]\n");
        lines += &format!("[[port]]\nat = [{x}, {end}]\n");
    }
    let layout = array(8, 10.0).replacen("shape = [\n", &format!("shape = [\n{stubs}"), 1);
    let (results, alone) = solved(machine, &layout, Solver::Fast)?;
    for (kind, ports) in [("Lumped", probes), ("Line", lines)] {
        let (_, seconds) = solved(machine, &(layout.clone() + &ports), Solver::Fast)?;
        let (times, ratio) = (durations(&[alone, seconds]), seconds / alone);
        println!("| {kind} | {} | {times} | {ratio:.1} |", results.unknowns());
    }
    Ok(())
}

pub fn agreement(machine: &Machine) -> Outcome {
    let columns = "Example | Unknowns | Dense | Fast | Iterations | ΔS";
    heading("The fast solver against the dense one", columns);
    let examples = EXAMPLES.iter().chain(&STRUCTURES).map(|case| (case.name, case.text.to_owned()));
    let large = machine.gpu.as_ref().map(|_| ("array, 4 × 4", array(4, 24.0)));
    for (name, text) in examples.chain(large) {
        let ((dense, before), (fast, after)) =
            (solved(machine, &text, Solver::Dense)?, solved(machine, &text, Solver::Fast)?);
        // Where the sweep chooses the rows, they follow each solver's own resonance.
        let rows: Vec<_> = dense.frequencies().iter().map(|hertz| format!("{hertz} Hz")).collect();
        let listed = crate::cases::with_sweep(&text, &format!("frequencies = {rows:?}"));
        let level = if fast.frequencies() == dense.frequencies() {
            fast.clone()
        } else {
            solved(machine, &listed, Solver::Fast)?.0
        };
        let error = distance(&level, (0..rows.len()).map(|row| matrix(&dense, row)));
        let iterations = &summary(&fast)?["most_iterations"];
        let times = durations(&[before, after]);
        println!("| {name} | {} | {times} | {iterations} | {error:.1e} |", dense.unknowns());
    }
    Ok(())
}
