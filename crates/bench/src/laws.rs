//! Random projects against the laws, and against their own drawings.

use crate::machine::Machine;
use crate::{Outcome, heading};
use planarem::{Accuracy, Options};
use planarem_laws::{Design, Law, Tangle, Trial, circuit, tangle};
use std::ops::Range;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Seeds {
    /// How many random projects `laws`, `port-laws`, `precision` and `connections` try
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// The seed of the first
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// A folder for the project files of those that fail
    #[arg(long)]
    keep: Option<PathBuf>,
}

impl Seeds {
    fn all(&self) -> Range<u64> {
        self.seed..self.seed.saturating_add(self.count)
    }

    fn report(&self, name: String, design: &Design, fault: String) -> Outcome {
        eprintln!("{name}: {fault}");
        if let Some(folder) = &self.keep {
            std::fs::create_dir_all(folder)?;
            std::fs::write(folder.join(name + ".toml"), design.to_string())?;
        }
        Ok(())
    }
}

pub fn laws(machine: &Machine, seeds: &Seeds) -> Outcome {
    let laws = Law::ON_ONE_DEVICE.into_iter().chain(machine.gpu.as_ref().map(|_| Law::OtherDevice));
    tally(machine.options().accuracy(Accuracy::Draft), seeds, laws)
}

pub fn ports(machine: &Machine, seeds: &Seeds) -> Outcome {
    tally(machine.options(), seeds, Law::OF_PORTS.into_iter())
}

pub fn precision(machine: &Machine, seeds: &Seeds) -> Outcome {
    tally(machine.options().accuracy(Accuracy::Draft), seeds, [Law::Precision].into_iter())
}

fn tally(options: Options, seeds: &Seeds, laws: impl Iterator<Item = Law>) -> Outcome {
    // Each with its worst breach, and the number beyond its bound.
    let mut tallies: Vec<_> = laws.map(|law| (law, 0.0_f64, 0)).collect();
    let mut refused = 0;
    for seed in seeds.all() {
        let report = |fault| seeds.report(format!("circuit-{seed}"), &circuit(seed), fault);
        let trial = match Trial::new(circuit(seed), options) {
            Ok(trial) => trial,
            Err(error) => {
                refused += 1;
                report(error.to_string())?;
                continue;
            }
        };
        for (law, worst, broken) in &mut tallies {
            let breach = trial.breach(*law);
            *worst = worst.max(breach.as_ref().map_or(0.0, |&(size, _)| size));
            let fault = match breach {
                Ok((size, _)) if size <= law.bound() => continue,
                Ok((size, warnings)) => {
                    format!("{law:?} is broken by {size:.1e}, with the warnings {warnings:?}")
                }
                Err(error) => format!("{law:?}: {error}"),
            };
            *broken += 1;
            report(fault)?;
        }
    }
    let title = format!("{} random circuits, of which {refused} were refused", seeds.count);
    heading(&title, "Law | Bound | Worst | Beyond the bound");
    for (law, worst, broken) in tallies {
        println!("| {law:?} | {} | {worst:.1e} | {broken} |", law.bound());
    }
    Ok(())
}

pub fn connections(machine: &Machine, seeds: &Seeds) -> Outcome {
    let (mut worst, mut wrong, mut refused) = (0.0_f64, 0, 0);
    for seed in seeds.all() {
        let tangle = tangle(seed);
        let error = tangle.error(&machine.options().accuracy(Accuracy::Draft));
        worst = worst.max(*error.as_ref().unwrap_or(&0.0));
        let (tally, fault) = match error {
            Ok(..Tangle::BOUND) => continue,
            Ok(error) => (&mut wrong, format!("S is {error:.3} from that of the drawing")),
            Err(error) => (&mut refused, error.to_string()),
        };
        *tally += 1;
        seeds.report(format!("tangle-{seed}"), &tangle.design, fault)?;
    }
    heading(
        "Random connections at 0 Hz and 1 MHz",
        "Layouts | Wrong | Refused | Worst ΔS from ideal wires",
    );
    println!("| {} | {wrong} | {refused} | {worst:.1e} |", seeds.count);
    Ok(())
}
