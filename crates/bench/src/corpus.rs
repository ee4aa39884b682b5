//! Whole runs of the program, beside those of another build.

use crate::{Outcome, durations, heading};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A shorter run is the least of three.
const LONG_SECONDS: f64 = 10.0;

#[derive(clap::Args)]
#[group(skip)]
pub struct Corpus {
    /// For `release` and `corpus`: a folder whose subfolders each hold a project.toml
    #[arg(long, requires = "release")]
    corpus: Option<PathBuf>,
    /// For `release` and `corpus`: the planarem to compare with, whose time for examples/patch.toml is the unit P
    #[arg(long)]
    release: Option<PathBuf>,
    /// For `corpus`: projects with a longer forecast than this many seconds are not run
    #[arg(long, default_value_t = 900.0)]
    longest: f64,
}

struct Usage {
    summary: Value,
    seconds: f64,
    bytes: f64,
}

fn solve(program: &Path, project: &Path) -> Outcome<Usage> {
    let folder = tempfile::tempdir()?;
    let summary = folder.path().join("summary.json");
    let mut command = Command::new(program);
    command.arg("solve").arg(project).args(["--device", "cpu", "--summary"]).arg(&summary);
    let used =
        wait4::Wait4::wait4(&mut command.current_dir(&folder).stderr(Stdio::null()).spawn()?)?;
    if !used.status.success() {
        return Err(format!("{} was not solved", project.display()).into());
    }
    Ok(Usage {
        summary: serde_json::from_slice(&std::fs::read(summary)?)?,
        seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        bytes: used.rusage.maxrss as f64,
    })
}

/// The examples, and the corpus's board with the most layers.
pub fn beside_release(Corpus { corpus, release, .. }: &Corpus) -> Outcome {
    let Some(release) = release else {
        println!("\nThe comparison with another build needs --release.");
        return Ok(());
    };
    let programs = [release.canonicalize()?, std::env::current_exe()?.with_file_name("planarem")];
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").read_dir()?;
    let paths = examples.flatten().map(|own| own.path());
    let mut projects = Vec::from_iter(
        paths
            .filter(|own| own.extension().is_some_and(|own| own == "toml"))
            .map(|own| (own.with_extension(""), own)),
    );
    projects.sort();
    let board = corpus.as_ref().map(|own| own.join("six-layer-via").canonicalize()).transpose()?;
    projects.extend(board.map(|own| (own.clone(), own.join("project.toml"))));
    heading(
        "Processor time, on all cores",
        "Project | Unknowns | Solves | The other build | This one | Ratio",
    );
    let mut logarithms = Vec::new();
    for (name, project) in projects {
        // The other build may not know all that a project uses.
        let Ok(mut other) = solve(&programs[0], &project) else { continue };
        let mut own = solve(&programs[1], &project)?;
        for _ in 0..if other.seconds < LONG_SECONDS { 2 } else { 0 } {
            other.seconds = other.seconds.min(solve(&programs[0], &project)?.seconds);
            own.seconds = own.seconds.min(solve(&programs[1], &project)?.seconds);
        }
        let (name, ratio) =
            (name.file_name().unwrap_or_default().display(), own.seconds / other.seconds);
        let times = durations(&[other.seconds, own.seconds]);
        println!(
            "| {name} | {} | {} | {times} | {ratio:.2} |",
            own.summary["unknowns"], own.summary["solves"]
        );
        logarithms.push(ratio.ln());
    }
    println!(
        "| Geometric mean | | | | | {:.2} |",
        (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
    );
    Ok(())
}

pub fn table(Corpus { corpus, release, longest }: &Corpus) -> Outcome {
    let Some((corpus, release)) = corpus.as_ref().zip(release.as_ref()) else {
        println!("\nThe table of real layouts needs --corpus and --release.");
        return Ok(());
    };
    let program = std::env::current_exe()?.with_file_name("planarem");
    let patch = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/patch.toml");
    let unit = solve(&release.canonicalize()?, &patch)?.seconds;
    let title = format!("Real layouts on the CPU, with P = {unit:.1} s");
    heading(
        &title,
        "Project | Unknowns | Solves | Processor time | Wall time (forecast) | Memory (forecast)",
    );
    let mut folders =
        Vec::from_iter(corpus.canonicalize()?.read_dir()?.flatten().map(|own| own.path()));
    folders.sort();
    for folder in folders.iter().filter(|folder| folder.join("project.toml").exists()) {
        let project = folder.join("project.toml");
        let checked = Command::new(&program).arg("check").arg(&project).arg("--json").output()?;
        let forecast: Value = serde_json::from_slice(&checked.stdout)?;
        let [seconds, bytes] =
            ["cpu_seconds", "memory_bytes"].map(|key| forecast[key].as_f64().unwrap_or(f64::NAN));
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        print!("| {name} | {} | ", forecast["unknowns"]);
        if seconds > *longest {
            println!("| not run | ({seconds:.0} s) | ({:.1} GB) |", bytes / 1e9);
            continue;
        }
        let used = solve(&program, &project)?;
        let wall = used.summary["seconds"]["total"].as_f64().unwrap_or(f64::NAN);
        println!(
            "{} | {:.1} P | {wall:.0} s ({seconds:.0}) | {:.1} GB ({:.1}) |",
            used.summary["solves"],
            used.seconds / unit,
            used.bytes / 1e9,
            bytes / 1e9
        );
    }
    Ok(())
}
