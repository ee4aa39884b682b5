//! `planarem solve`.

use super::fields::{self, FieldFlags};
use super::flags::{Flags, Input};
use super::network::NetworkFlags;
use super::output::{Claims, Output, require_extension};
use super::report::{ReportFlags, View};
use super::terminal::{Progress, say};
use crate::diagnostic::Code;
use crate::error::Error;
use crate::options::Options;
use crate::run::{self, JOURNAL_HEADING, Observer, Plan};
use crate::summary::Summary;
use crate::units::{counted, figures, hertz};
use clap::Args;
use planarem_network::touchstone::{SIGNATURE, is_written_by_planarem};
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(Args)]
#[command(
    after_help = "Flags win over the keys of the same name in the project's [solve] table.\n\
    After an interruption, the same command resumes."
)]
pub struct Solve {
    #[command(flatten)]
    pub input: Input,
    /// The Touchstone file [default: the project's stem, in the current folder]
    #[arg(short, long, value_name = "OUT.sNp")]
    pub output: Option<PathBuf>,
    /// Also write the run's figures, resonances and port impedances as JSON
    #[arg(long, value_name = "RUN.json")]
    pub summary: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    network: NetworkFlags,
    #[command(flatten)]
    fields: FieldFlags,
}

pub fn run(arguments: &Solve) -> Result<(), Error> {
    let project = arguments.network.applied(arguments.input.load()?)?;
    let path = touchstone_path(arguments, project.ports().len())?;
    let mut claims = Claims::new(&arguments.input.file, &project);
    let page = arguments.report.job(&project, &mut claims)?;
    let touchstone = claims.output(&path, "the Touchstone file")?;
    let network = arguments.network.job(&project, &path, &mut claims)?;
    let unnamed =
        arguments.output.is_none().then_some(&touchstone).into_iter().chain(&network.mixed);
    let spare_foreign_file = || unnamed.clone().try_for_each(require_ours);
    spare_foreign_file()?;
    let journal = touchstone.file().map(|_| journal_beside(&path, &mut claims)).transpose()?;
    let journal = journal.as_ref().and_then(Output::file);
    let summary =
        arguments.summary.as_ref().map(|path| claims.output(path, "the summary")).transpose()?;
    let field_job = arguments.fields.job(&project, page.is_some(), &mut claims)?;

    let options =
        Options { is_brief: summary.is_none(), ..arguments.flags.options(&arguments.input) };
    let progress = Progress::new(&project.source);
    let observer = Observer(&|event| progress.show(event));
    let mut results =
        run::solve(&project, &options, run::Stores { journal, layouts: None }, observer)?;

    // A measurement may have been saved under this name during the solve.
    spare_foreign_file()?;
    touchstone.write(&results.touchstone())?;
    let tdr = network.run(&project, &options, &mut results, observer)?;
    let mut field_lines = Vec::new();
    if field_job.is_some() || page.is_some() {
        run::with_options(&options, || {
            let (start, mut views) = (Instant::now(), Vec::new());
            let plan = Plan::of_results(&project, &options, &results)?;
            if let Some(job) = &field_job {
                job.run(&plan, &mut results, observer, |excitation| {
                    field_lines.extend(fields::told(excitation));
                    views.extend(page.is_some().then(|| View::new(&plan, excitation)));
                })?;
                for phase in ["fields", "total"] {
                    *results.summary.seconds.entry(phase).or_default() +=
                        start.elapsed().as_secs_f64();
                }
            }
            page.as_ref().map_or(Ok(()), |page| page.write(&plan, &results, views, tdr))
        })?;
    }
    drop(progress);
    summary.iter().try_for_each(|summary| summary.write(&results.summary_json()))?;
    if let Some(journal) = journal {
        // A journal that stays does no harm: it holds the results that were just written.
        let _ = std::fs::remove_file(journal);
    }
    if summary.is_none() && page.is_none() && !project.variations.is_empty() {
        say("the gradient goes into the summary: add --summary RUN.json to keep it");
    }
    report(&results.summary, &field_lines, &touchstone.name);
    Ok(())
}

fn touchstone_path(arguments: &Solve, ports: usize) -> Result<PathBuf, Error> {
    let extension = format!("s{ports}p");
    let stem = Path::new(arguments.input.file.file_stem().unwrap_or_default());
    let path = arguments.output.clone().unwrap_or_else(|| stem.with_added_extension(&extension));
    let ports = counted(ports, "port");
    let reason = format!("the project has {ports}, and readers take the number from the name");
    require_extension(&path, &extension, &reason).map(|()| path)
}

fn require_ours(output: &Output) -> Result<(), Error> {
    if output.start(SIGNATURE.len()).is_none_or(|start| is_written_by_planarem(&start)) {
        return Ok(());
    }
    let cause = format!("{} exists, and planarem did not write it", output.name);
    let remedy = "it may be a measurement: name the output with -o, which replaces any file";
    Err(Error::new(Code::InvalidOutput, cause, remedy))
}

pub fn journal_beside(touchstone: &Path, claims: &mut Claims) -> Result<Output, Error> {
    let journal = claims.output(&touchstone.with_added_extension("journal"), "the journal")?;
    match journal.start(JOURNAL_HEADING.len()) {
        Some(start) if !start.is_empty() && start != JOURNAL_HEADING.as_bytes() => {
            let cause = format!("{} exists, and is not a journal of planarem", journal.name);
            Err(Error::new(Code::InvalidOutput, cause, "move it, or name another output with -o"))
        }
        _ => Ok(journal),
    }
}

fn report(summary: &Summary, field_lines: &[String], output: &str) {
    for resonance in summary.resonances.iter().map(|own| &own.resonance) {
        let (frequency, q) = (hertz(resonance.frequency), figures(resonance.loaded_q, 3));
        let error = resonance.estimated_error.map_or_else(String::new, |error| {
            format!(", likely {} % from converged", figures(100.0 * error / resonance.frequency, 2))
        });
        let parts = [("coupling", resonance.coupling_q), ("internal", resonance.internal_q)];
        let parts = parts.map(|(name, q)| q.map(|q| format!(", {name} Q {}", figures(q, 3))));
        let parts: String = parts.into_iter().flatten().collect();
        say(&format!("resonance at {frequency}, loaded Q {q}{parts}{error}"));
    }
    field_lines.iter().for_each(|line| say(line));
    if let Some(estimate) = &summary.error_estimate {
        let (error, at) = (figures(estimate.delta_s, 2), hertz(estimate.worst_frequency));
        say(&format!("S is likely {error} from converged at its worst, near {at}"));
        if !estimate.not_covered.is_empty() {
            say(&format!("that leaves out the error of {}", estimate.not_covered.join(", ")));
        }
    }
    say(&format!(
        "wrote {output}: {} from {} in {} s",
        counted(summary.frequencies_hz.len(), "frequency"),
        counted(summary.solves + summary.resumed, &format!("{} solve", summary.solver)),
        figures(summary.seconds["total"], 3),
    ));
}
