//! The `planarem` command.

mod capacitance;
mod check;
mod fields;
mod flags;
mod inspect;
mod layouts;
mod network;
mod new;
mod optimise;
mod output;
mod pattern;
mod picture;
mod report;
mod schema;
mod solve;
mod sweep;
mod terminal;

use crate::error::Error;

use clap::{CommandFactory, Parser};
use std::ffi::OsString;

const DONE: u8 = 0;
const FAILURE: u8 = 1;
const BAD_INPUT: u8 = 2;
const GOAL_MISSED: u8 = 3;

/// A planar full-wave electromagnetic simulator: a layout goes in, S-parameters come out.
#[derive(Parser)]
#[command(name = "planarem", version)]
#[command(
    after_help = "Exit status: 0 done, 2 bad input or usage, 3 a goal is missed, 1 anything else."
)]
enum Command {
    /// Solve a project and write its S-parameters as a Touchstone file
    Solve(solve::Solve),
    /// Solve a project for many values of its parameters, and write one table
    Sweep(sweep::Sweep),
    /// Tune a project's parameters until its goals are met
    #[command(visible_alias = "optimize")]
    Optimise(optimise::Arguments),
    /// Print the capacitance matrix of a project's conductors
    Capacitance(capacitance::Arguments),
    /// Validate and mesh a project without solving it
    Check(check::Arguments),
    /// Write a starter project
    New(new::New),
    /// List a layout file's cells, layers and labels
    Inspect(inspect::Inspect),
    /// Print the JSON schema of the project file, for editors
    Schema,
    /// Print a script that makes a shell complete these commands and flags
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
}

/// Runs a command, and returns its exit status. The program's name comes first.
pub fn run_with(arguments: Vec<OsString>) -> u8 {
    let command = Command::parse_from(arguments);
    let outcome = std::panic::catch_unwind(|| run(command)).unwrap_or_else(|_| Err(Error::fault()));
    let error = match outcome {
        Ok(status) => return status,
        Err(error) => error,
    };
    terminal::say(&format!("error: {}", terminal::with_code(&error, error.code())));
    if error.is_bad_input() { BAD_INPUT } else { FAILURE }
}

fn run(command: Command) -> Result<u8, Error> {
    let done = match command {
        Command::Optimise(arguments) => {
            return optimise::run(&arguments).map(|is_met| if is_met { DONE } else { GOAL_MISSED });
        }
        Command::Solve(arguments) => solve::run(&arguments),
        Command::Sweep(arguments) => sweep::run(&arguments),
        Command::Capacitance(arguments) => capacitance::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::New(arguments) => new::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Schema => terminal::print(&schema::text()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "planarem", &mut script);
            terminal::print(&String::from_utf8_lossy(&script))
        }
    };
    done.map(|()| DONE)
}
