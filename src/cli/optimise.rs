//! `planarem optimise`.

use super::flags::{Flags, Input};
use super::output::{Claims, Output};
use super::solve::journal_beside;
use super::terminal::{Progress, one_line, print, say};
use crate::error::Error;
use crate::optimise::optimise;
use crate::run::Observer;
use crate::units::{counted, figures};
use clap::Args;
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(Args)]
#[command(
    after_help = "Exit status 3: a goal is missed, and the best design was written.\nAfter an interruption, the same command resumes."
)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The tuned project [default: STEM.tuned.toml, in the current folder]
    #[arg(short, long, value_name = "TUNED.toml")]
    output: Option<PathBuf>,
    /// Print the values and each goal's verdict as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: Flags,
}

/// Tells whether every goal is met.
pub fn run(Arguments { input, output, json, flags }: &Arguments) -> Result<bool, Error> {
    let (started, project) = (Instant::now(), input.load()?);
    let path = output.clone().unwrap_or_else(|| {
        Path::new(input.file.file_stem().unwrap_or_default()).with_added_extension("tuned.toml")
    });
    let mut claims = Claims::new(&input.file, &project);
    let output = claims.output(&path, "the tuned project")?;
    let journal = output.file().map(|_| journal_beside(&path, &mut claims)).transpose()?;
    let (journal, progress) =
        (journal.as_ref().and_then(Output::file), Progress::new(&project.source));
    let tuned = optimise(
        &project,
        &flags.options(input),
        journal,
        Observer(&|event| progress.show(event)),
    )?;
    drop(progress);
    let folder =
        std::path::absolute(&input.file).ok().and_then(|own| own.parent()?.canonicalize().ok());
    let way = folder
        .zip(output.file().and_then(Path::parent))
        .and_then(|(to, from)| pathdiff::diff_paths(to, from));
    output.write(&tuned.text_beside(way.as_deref()))?;
    // A journal that stays does no harm: it holds the designs that were just solved.
    let _ = journal.map(std::fs::remove_file);
    tuned.results.diagnostics().iter().for_each(|own| say(&one_line("warning", own)));
    for ((name, value), (_, range)) in tuned.parameters.iter().zip(&project.tuning.vary) {
        say(&format!(
            "{name} = {}{}",
            project.parameters[name].text(*value),
            if range.contains(value) { ", at the end of its range" } else { "" }
        ));
    }
    tuned.verdicts.iter().for_each(|own| say(&own.to_string()));
    tuned.results.error_estimate().iter().for_each(|own| {
        say(&format!("S is likely {} from converged at its worst", figures(own.delta_s, 2)))
    });
    let outcome = if tuned.is_met() {
        "every goal is met"
    } else {
        "the best design found, which misses a goal,"
    };
    say(&format!(
        "wrote {}: {outcome} after {} in {} s",
        output.name,
        counted(tuned.solves, "solve"),
        figures(started.elapsed().as_secs_f64(), 3)
    ));
    if *json {
        print(&tuned.json())?;
    }
    Ok(tuned.is_met())
}
