//! `planarem capacitance`.

use super::flags::{Flags, Input};
use super::terminal::{Progress, one_line, print, say};
use crate::error::Error;
use crate::run::{Capacitance, Electrostatics, Observer};
use crate::units::{abridged, counted, farads, figures};
use clap::Args;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(Arguments { input, json, flags }: &Arguments) -> Result<(), Error> {
    let problem = Electrostatics::load_with(&input.file, &input.parameters())?;
    let progress = Progress::new(&problem.0.source);
    let found = problem.solve(&flags.options(input), Observer(&|event| progress.show(event)))?;
    drop(progress);
    found.diagnostics().iter().for_each(|own| say(&one_line("warning", own)));
    print(&if *json { found.json() } else { text(&found) })?;
    say(&format!(
        "solved {} in {} s",
        counted(found.unknowns, "unknown"),
        figures(found.seconds, 3)
    ));
    Ok(())
}

fn text(found: &Capacitance) -> String {
    let (all, mut lines) = (
        0..found.conductors.len(),
        vec!["the Maxwell matrix, with each entry's likely error:".to_owned()],
    );
    for (i, j) in all.clone().flat_map(|i| (i..all.end).map(move |j| (i, j))) {
        let (value, [a, b]) = (found.farads[i][j], [i, j].map(|own| &found.conductors[own]));
        let error = figures(
            100.0 * found.estimated_error_farads[i][j] / value.abs().max(f64::MIN_POSITIVE),
            1,
        );
        lines.push(format!(
            "  {:>12}  ±{error:>5} %  {a:?}{}",
            farads(value),
            if i == j { String::new() } else { format!(" and {b:?}") }
        ));
    }
    for (names, state) in [
        (&found.grounded, "taken as ground, being larger than every conductor"),
        (&found.floating, "floating"),
    ] {
        lines.extend(
            (!names.is_empty()).then(|| format!("{state}: {}", abridged(names.clone(), 4))),
        );
    }
    lines.extend(
        found
            .simplified
            .iter()
            .map(|own| format!("simplified on {}: {} {}", own.layer, own.count, own.what)),
    );
    lines.join("\n") + "\n"
}
