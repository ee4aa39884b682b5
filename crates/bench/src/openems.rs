//! Processor time beside openEMS, which is run again if its models are given.

use crate::cases::EXAMPLES;
use crate::machine::{Machine, least};
use crate::sweeps::seconds;
use crate::{Outcome, duration, heading};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// For the first six examples: the level of openEMS's mesh at matched accuracy, and the processor seconds that
/// were once measured there and on the coarsest. docs/performance.md says how.
const MATCHED_LEVELS: [u8; 6] = [4, 4, 3, 1, 2, 3];
const RECORDED_SECONDS: [[f64; 2]; 6] =
    [[601.0, 24.0], [401.0, 18.0], [135.0, 23.0], [8.0, 8.0], [74.0, 20.0], [234.0, 30.0]];

#[derive(clap::Args)]
#[group(skip)]
pub struct Models {
    /// For `openems`: a folder with each circuit's model and with run_openems.py, which needs openEMS's Python
    /// module. Without it, recorded times are used
    #[arg(long)]
    openems: Option<PathBuf>,
}

/// Processor seconds.
fn rerun(folder: &Path, name: &str, level: u8) -> Outcome<f64> {
    let results = tempfile::tempdir()?;
    let mut command = Command::new("/usr/bin/python3");
    command
        .arg(folder.join("run_openems.py"))
        .arg(folder.join(format!("{name}.toml")))
        .arg(level.to_string());
    command.arg("--out").arg(results.path()).env("OPENBLAS_NUM_THREADS", "1").stdout(Stdio::null());
    if !command.status()?.success() {
        return Err(format!("openEMS did not solve {name}").into());
    }
    let figures: Value = serde_json::from_slice(&std::fs::read(
        results.path().join(format!("{name}-L{level}.json")),
    )?)?;
    Ok(figures["cpu_s"].as_f64().ok_or("openEMS's figures have no time")?)
}

pub fn table(machine: &Machine, Models { openems }: &Models) -> Outcome {
    if machine.gpu.is_some() {
        return Ok(());
    }
    let title = format!(
        "One thread, with openEMS's times {}",
        if openems.is_some() { "taken now" } else { "as recorded" }
    );
    heading(&title, "Circuit | planarem | openEMS, matched | Ratio | openEMS, coarsest | Ratio");
    let (mut means, mut lowest) = ([1.0; 2], [f64::INFINITY; 2]);
    for ((case, level), mut rival) in EXAMPLES.iter().zip(MATCHED_LEVELS).zip(RECORDED_SECONDS) {
        if let Some(folder) = openems {
            rival = [rerun(folder, case.name, level)?, rerun(folder, case.name, 1)?];
        }
        let project = case.project()?;
        let own = least(|| seconds(&project, machine.options().threads(1)))?;
        let ratios = rival.map(|seconds| seconds / own);
        means = [0, 1].map(|i| means[i] * ratios[i].powf(1.0 / MATCHED_LEVELS.len() as f64));
        lowest = [0, 1].map(|i| lowest[i].min(ratios[i]));
        let rivals =
            format!("{:.0} s | {:.1} | {:.0} s | {:.1}", rival[0], ratios[0], rival[1], ratios[1]);
        println!("| {} | {} | {rivals} |", case.name, duration(own));
    }
    println!("| Geometric mean | | | {:.0} | | {:.1} |", means[0], means[1]);
    println!("| Least | | | {:.1} | | {:.1} |", lowest[0], lowest[1]);
    Ok(())
}
