//! The papers' sparse path, on their double coupler.

use crate::cases::{DOUBLE_COUPLER, SIZES};
use crate::machine::Machine;
use crate::phases::{solve_timed, warm_and_solve};
use crate::{Outcome, duration, durations, heading};
use planarem_cuda::yardsticks::race_bicgstab;
use planarem_mom::{Accuracy, Discretisation};
use planarem_network::delta_s;
use planarem_solve::Solver;
use planarem_solve::backend::{Backend, Device, SparseMatrix};
use planarem_solve::sparse::SparsePattern;
use std::sync::Arc;

const PAPERS_TOLERANCE: f64 = 0.03;
/// The design frequency. The threshold is chosen at the top of the band.
const FREQUENCY: f64 = 3e9;

/// The entries that are kept, the ΔS that this alone causes, and the most iterations so far.
fn threshold(solver: &Solver) -> Outcome<(Arc<SparsePattern>, f64, usize)> {
    let statistics = solver.statistics();
    let (pattern, error) = statistics.threshold.ok_or("no threshold was found")?;
    Ok((pattern, error, statistics.most_iterations.unwrap_or_default()))
}

pub fn solvers(machine: &Machine) -> Outcome {
    let columns = "Unknowns | Dense fill | Factor and solve | Zeros | Sparse fill | BiCGstab | \
                   Iterations | Check | ΔS";
    heading("The double coupler on uniform meshes, at the papers' tolerance", columns);
    for size in SIZES {
        let model = DOUBLE_COUPLER.sized(size, true)?;
        let whole = warm_and_solve(&mut machine.solver(&model, None, 1)?, FREQUENCY)?;
        let mut solver = machine.solver(&model, Some(PAPERS_TOLERANCE), 1)?;
        let thin = solve_timed(&mut solver, FREQUENCY)?;
        let (pattern, _, iterations) = threshold(&solver)?;
        let [dense, sparse] =
            [&whole, &thin].map(|run| durations(&[run.phases["fill"], run.phases["solve"]]));
        let (unknowns, zeros) = (model.unknowns(), 100.0 * pattern.zeros());
        let (check, error) = (duration(thin.phases["check"]), delta_s(&whole.s, &thin.s));
        println!(
            "| {unknowns} | {dense} | {zeros:.1} % | {sparse} | {iterations} | {check} | \
             {error:.0e} |"
        );
    }
    Ok(())
}

pub fn sparsity(machine: &Machine) -> Outcome {
    let columns = "Tolerance | Zeros | Iterations | ΔS from thresholding alone | ΔS as delivered";
    heading("The double coupler on its default mesh", columns);
    let model = DOUBLE_COUPLER.model(Accuracy::NORMAL)?;
    let band: Vec<_> = (25..=35).map(|tenths| f64::from(tenths) * 1e8).collect();
    let whole = machine.solver(&model, None, 1)?.solve(&band)?;
    for tolerance in [PAPERS_TOLERANCE, 2e-3, 1e-4, 1e-5, 1e-6] {
        let mut solver = machine.solver(&model, Some(tolerance), 1)?;
        let thin = solver.solve(&band)?;
        let errors = thin.iter().zip(&whole).map(|(a, b)| delta_s(&a.s, &b.s));
        let (pattern, alone, iterations) = threshold(&solver)?;
        let (zeros, error) = (100.0 * pattern.zeros(), errors.fold(0.0, f64::max));
        println!("| {tolerance:.0e} | {zeros:.1} % | {iterations} | {alone:.3} | {error:.0e} |");
    }
    Ok(())
}

pub fn iteration(machine: &Machine) -> Outcome {
    let Some(gpu) = &machine.gpu else { return Ok(()) };
    let [_, bytes] = machine.ceilings()?;
    let columns = "Unknowns | Entries | Ours (floor) | cuSPARSE and cuBLAS | Ratio | Difference";
    heading("One Jacobi BiCGstab iteration on the double coupler", columns);
    for size in SIZES {
        let model = DOUBLE_COUPLER.sized(size, true)?;
        let (pattern, ..) = threshold(&machine.solver(&model, Some(PAPERS_TOLERANCE), 1)?)?;
        let discretisation = Arc::new(Discretisation::new(Arc::new(model.clone())));
        let backend = gpu.backends(&discretisation, 1)?.remove(0);
        let reactions = backend.reactions(
            &Arc::new(discretisation.kernels(DOUBLE_COUPLER.frequency)?),
            planarem_mom::integrals::Reach::All,
        )?;
        let diagonal =
            backend.sparse(&reactions, &Arc::new(SparsePattern::diagonal(pattern.size())))?;
        let scales = diagonal.into_entries()?.iter().map(|entry| entry.inv()).collect();
        let race = race_bicgstab(gpu, &backend.sparse(&reactions, &pattern)?, scales)?;
        // Two products, each of which reads a value and a column number for every entry.
        let floor = 40.0 * pattern.columns.len() as f64 / bytes;
        let [own, floor, library] =
            [race.own_seconds, floor, race.library_seconds].map(|t| format!("{:.0} µs", 1e6 * t));
        let (unknowns, entries) = (model.unknowns(), pattern.columns.len());
        let (ratio, error) = (race.library_seconds / race.own_seconds, race.disagreement);
        println!(
            "| {unknowns} | {entries} | {own} ({floor}) | {library} | {ratio:.2} | {error:.0e} |"
        );
    }
    Ok(())
}
