//! `planarem sweep`: many variants in one process, which starts a GPU once.

mod table;
mod values;

pub use table::csv;

use super::flags::{Flags, Input};
use super::output::{Claims, Output, require_extension};
use super::terminal::{one_line, print, say, with_code};
use crate::diagnostic::Code;
use crate::error::Error;
use crate::options::Options;
use crate::project::Project;
use crate::results::Results;
use crate::run::{self, Layouts, Observer, Stores};
use crate::sweep_columns::sweep_columns;
use crate::units::{counted, figures};
use clap::Args;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;
use values::Axis;

/// A variant up to this size cannot keep the cores busy, and takes well under this much memory.
const SMALL_UNKNOWNS: usize = 3000;
const SMALL_BYTES: u64 = 2 << 30;

#[derive(Args)]
#[command(after_help = "A variant that fails is reported, and the others are still written.\n\
    With -o, the same command resumes after an interruption.")]
pub struct Sweep {
    #[command(flatten)]
    input: Input,
    /// A parameter's values, as w=1:2:11 (start, stop, count) or w=1,1.5,2; repeat it for a grid
    #[arg(long, required = true, value_name = "NAME=VALUES", value_parser = values::axis)]
    vary: Vec<Axis>,
    /// The table of results [default: standard output]
    #[arg(short, long, value_name = "TABLE.csv")]
    output: Option<PathBuf>,
    /// How many variants to solve at once; each needs its own memory [default: several if they are small]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: Option<u8>,
    #[command(flatten)]
    flags: Flags,
}

/// What the variants share.
struct Shared<'a> {
    input: &'a Input,
    /// Read once, so that editing it or its files does not change a sweep that is running.
    project: &'a Project,
    names: Vec<&'a str>,
    options: Options,
    /// The folder that holds a journal for each variant.
    journals: Option<PathBuf>,
    layouts: Layouts,
}

pub fn run(arguments: &Sweep) -> Result<(), Error> {
    let (started, input) = (Instant::now(), &arguments.input);
    let project = input.load()?;
    let names: Vec<_> = arguments.vary.iter().map(|axis| &*axis.name).collect();
    for name in &names {
        project.require_parameter(name)?;
        if input.parameters().iter().any(|(set, _)| set == name) {
            let cause = format!("`{name}` is both set and varied");
            return Err(Error::new(Code::InvalidOption, cause, "give it to --set or to --vary"));
        }
    }
    let options = arguments.flags.options(input);
    run::with_options(&options, || Ok(()))?;
    if options.estimate_error {
        let remedy = "estimate the error of one variant, with `planarem solve --set`";
        let cause = "the table has no place for --estimate-error";
        return Err(Error::new(Code::InvalidOption, cause, remedy));
    }
    let heading = sweep_columns(&names, project.ports().len())?;
    let variants = values::combinations(&arguments.vary)?;
    let output = arguments.output.as_ref().map(|path| {
        require_extension(path, "csv", "a sweep writes one CSV file for all its variants")?;
        Claims::new(&input.file, &project).output(path, "the table")
    });
    let output = output.transpose()?;
    let journals = output.as_ref().and_then(Output::file).map(journal_folder).transpose()?;
    let options = Options { variants: variants.len(), is_brief: true, ..options };
    let shared =
        Shared { input, project: &project, names, options, journals, layouts: Layouts::new() };

    let solve = |index| {
        let outcome = shared.solve(index, &variants[index]);
        say(&shared.report(index, &variants[index], &outcome));
        let is_small = outcome.as_ref().is_ok_and(|own| own.unknowns() <= SMALL_UNKNOWNS);
        (is_small, (table::rows(index, &variants[index], &outcome, heading.len()), outcome.err()))
    };
    // Unless the user says, the first variant shows how many fit.
    let (is_small, first) = arguments.jobs.is_none().then(|| solve(0)).unzip();
    let jobs = match is_small == Some(true) && options.threads.is_none() {
        true => rayon::current_num_threads()
            .min((run::free_host_memory() / SMALL_BYTES) as usize)
            .max(1),
        false => arguments.jobs.map_or(1, usize::from),
    };
    let mut finished = Vec::from_iter(first);
    let first = finished.len();
    finished.extend(in_parallel(variants.len() - first, jobs, |index| solve(first + index).1));
    let failures: Vec<_> = finished.iter().filter_map(|(_, error)| error.as_ref()).collect();
    let solved = variants.len() - failures.len();
    // A table of nothing but errors must not replace an earlier one.
    if solved > 0 {
        let mut text = table::csv([heading]);
        text.extend(finished.iter().map(|(rows, _)| &**rows));
        output.as_ref().map_or_else(|| print(&text), |output| output.write(&text))?;
        let name = output.as_ref().map_or("the table", |output| &output.name);
        let seconds = figures(started.elapsed().as_secs_f64(), 3);
        say(&format!("wrote {name}: {} in {seconds} s", counted(solved, "variant")));
    }
    let cause = format!("{} of {} failed", failures.len(), counted(variants.len(), "variant"));
    let failed = |error: &&Error| Err(Error::new(error.code, cause, "the reasons are above"));
    if let Some(error) = failures.iter().find(|error| !error.is_bad_input()) {
        // The journals stay, since a second try may succeed.
        return failed(error);
    }
    shared.remove_journals();
    failures.first().map_or(Ok(()), failed)
}

fn journal_folder(table: &Path) -> Result<PathBuf, Error> {
    let folder = table.with_added_extension("journal");
    fs::create_dir_all(&folder).map_err(|error| {
        let cause = format!("cannot make the folder {}: {error}", folder.display());
        let remedy = "move what has that name, or name another table with -o";
        Error::new(Code::InvalidOutput, cause, remedy)
    })?;
    Ok(folder)
}

/// The variants run on threads of their own. In rayon, a thread that waits inside one variant
/// would start another, and so hold the memory of more than `jobs` of them.
fn in_parallel<T: Send + Sync>(
    count: usize,
    jobs: usize,
    work: impl Fn(usize) -> T + Sync,
) -> Vec<T> {
    let (slots, next): (Vec<_>, _) =
        ((0..count).map(|_| OnceLock::new()).collect(), AtomicUsize::new(0));
    let take_turns = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in turns.take_while(|&index| index < count) {
            slots[index].get_or_init(|| work(index));
        }
    };
    std::thread::scope(|scope| {
        (1..jobs).for_each(|_| drop(scope.spawn(take_turns)));
        take_turns();
    });
    slots.into_iter().filter_map(OnceLock::into_inner).collect()
}

impl Shared<'_> {
    fn journal(&self, index: usize) -> Option<PathBuf> {
        self.journals.as_ref().map(|folder| folder.join(format!("variant-{index}.journal")))
    }

    fn solve(&self, index: usize, values: &[&str]) -> Result<Results, Error> {
        let mut parameters = self.input.parameters();
        parameters.extend(self.names.iter().copied().zip(values.iter().copied()));
        let solve = || {
            let (Project { source, files, .. }, path) = (self.project, &self.input.file);
            let project =
                Project::from_copy(&source.name, path, &source.text, files.clone(), &parameters)?;
            let journal = self.journal(index);
            let stores = Stores { journal: journal.as_deref(), layouts: Some(&self.layouts) };
            run::solve(&project, &self.options, stores, Observer::SILENT)
        };
        catch_unwind(AssertUnwindSafe(solve)).unwrap_or_else(|_| Err(Error::fault()))
    }

    fn report(&self, index: usize, values: &[&str], outcome: &Result<Results, Error>) -> String {
        let pairs = self.names.iter().zip(values).map(|(name, value)| format!("{name}={value}"));
        let (pairs, count) = (pairs.collect::<Vec<_>>().join(", "), self.options.variants);
        let title = format!("[{}/{count}] {pairs}", index + 1);
        let results = match outcome {
            Ok(results) => results,
            Err(error) => return format!("{title} failed: {}", with_code(error, error.code())),
        };
        let summary = &results.summary;
        let (solves, seconds) = (counted(summary.solves, "solve"), summary.seconds["total"]);
        let work = format!("{solves} on {} in {} s", summary.device_name, figures(seconds, 2));
        let lines = results.diagnostics().iter().map(|d| format!("\n{}", one_line("warning", d)));
        format!("{title}: {} unknowns, {work}{}", summary.unknowns, String::from_iter(lines))
    }

    /// A journal that stays does no harm: it holds results that were just written.
    fn remove_journals(&self) {
        for journal in (0..self.options.variants).filter_map(|index| self.journal(index)) {
            let _ = fs::remove_file(journal);
        }
        let _ = self.journals.as_ref().map(fs::remove_dir);
    }
}
