//! Real layouts, in units of the time that another build takes for the patch example.

use crate::{Outcome, heading};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(clap::Args)]
#[group(skip)]
pub struct Corpus {
    /// For `corpus`: a folder whose subfolders each hold a project.toml
    #[arg(long, requires = "release")]
    corpus: Option<PathBuf>,
    /// For `corpus`: the planarem whose time for examples/patch.toml is the unit P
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
