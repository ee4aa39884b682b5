//! Prints the tables of docs/performance.md, as Markdown, for the machine that it runs on.

mod cases;
mod corpus;
mod design;
mod large;
mod laws;
mod machine;
mod openems;
mod phases;
mod sparse;
mod structures;
mod surroundings;
mod sweeps;
mod tolerance;

use clap::{Parser, ValueEnum};
use machine::Machine;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy, ValueEnum)]
enum Table {
    /// One frequency of the patch, phase by phase, each beside its floor
    Phases,
    /// Dense against sparse, on the double coupler
    Solvers,
    /// The share of zeros against the error in S
    Sparsity,
    /// Our BiCGstab iteration against one of library calls (GPU only)
    Iteration,
    /// The examples' sweeps in each precision
    Examples,
    /// Processor time beside openEMS (CPU only)
    Openems,
    /// GPU against CPU by the number of frequencies (GPU only)
    Frequencies,
    /// The adaptive sweep against solving every row
    Adaptive,
    /// The error estimate against a much finer mesh
    Estimate,
    /// A tolerance of 0.002 against uniform refinement
    Tolerance,
    /// Its time, against raising the accuracy until the estimate is met
    ToleranceCost,
    /// Whole sweeps with curves, thick metal, vias and lumped ports
    Structures,
    /// A disc and a ring against a much finer mesh
    Curves,
    /// What a coating, wires, a box or a drawn board add to the time
    Surroundings,
    /// What a gradient adds to the time
    Gradients,
    /// Tuning a filter, a patch and a coil
    Tuning,
    /// The fast solver on the patch array, from 2 × 2 up
    Array,
    /// The same with sixteen ports
    Ports,
    /// The fast solver against the dense one
    Fast,
    /// The examples' processor time, beside another build's (CPU only)
    Release,
    /// Real layouts, beside another build (CPU only)
    Corpus,
    /// Random circuits against the laws that need no referee
    Laws,
    /// The same at the default accuracy, against only those laws that a port is the likeliest to break
    PortLaws,
    /// The same in mixed precision, against double
    Precision,
    /// Random layouts against the connections that were drawn
    Connections,
}

#[derive(Parser)]
struct Arguments {
    /// The tables to measure; all of them by default
    tables: Vec<Table>,
    /// Use the CPU even if there is a GPU
    #[arg(long)]
    cpu: bool,
    #[command(flatten)]
    seeds: laws::Seeds,
    #[command(flatten)]
    corpus: corpus::Corpus,
    #[command(flatten)]
    models: openems::Models,
}

#[global_allocator]
static ALLOCATOR: planarem_linalg::HugePages = planarem_linalg::HugePages;

fn main() -> Outcome {
    let Arguments { tables, cpu, seeds, corpus, models } = Arguments::parse();
    let machine = Machine::new(cpu);
    for table in if tables.is_empty() { Table::value_variants() } else { &tables } {
        match table {
            Table::Phases => phases::table(&machine),
            Table::Solvers => sparse::solvers(&machine),
            Table::Sparsity => sparse::sparsity(&machine),
            Table::Iteration => sparse::iteration(&machine),
            Table::Examples => sweeps::examples(&machine),
            Table::Openems => openems::table(&machine, &models),
            Table::Frequencies => sweeps::frequencies(&machine),
            Table::Adaptive => sweeps::adaptive(&machine),
            Table::Estimate => sweeps::estimate(&machine),
            Table::Tolerance => tolerance::table(&machine),
            Table::ToleranceCost => tolerance::cost(&machine),
            Table::Structures => structures::sweeps(&machine),
            Table::Curves => structures::curves(&machine),
            Table::Surroundings => surroundings::table(&machine),
            Table::Gradients => design::gradients(&machine),
            Table::Tuning => design::tuning(&machine),
            Table::Array => large::scaling(&machine),
            Table::Ports => large::ports(&machine),
            Table::Fast => large::agreement(&machine),
            Table::Corpus => corpus::table(&corpus),
            Table::Laws => laws::laws(&machine, &seeds),
            Table::PortLaws => laws::ports(&machine, &seeds),
            Table::Precision => laws::precision(&machine, &seeds),
            Table::Release => corpus::beside_release(&corpus),
            Table::Connections => laws::connections(&machine, &seeds),
        }?;
    }
    Ok(())
}

/// `columns` are separated by ` | `.
fn heading(title: &str, columns: &str) {
    println!("\n{title}\n\n| {columns} |\n|{}", "---|".repeat(columns.split(" | ").count()));
}

/// Neighbouring cells of a table.
fn durations(seconds: &[f64]) -> String {
    Vec::from_iter(seconds.iter().copied().map(duration)).join(" | ")
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..0.01 => format!("{:.1} ms", 1e3 * seconds),
        ..1.0 => format!("{:.0} ms", 1e3 * seconds),
        _ => format!("{seconds:.2} s"),
    }
}
