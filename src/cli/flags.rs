//! The flags that `solve`, `sweep` and `check` share.

use crate::error::Error;
use crate::options::{
    Accuracy, Device, Options, Precision, Preconditioner, Sampling, Solver, Symmetry,
};
use crate::options::{Choice, from_word, words};
use crate::project::Project;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::path::PathBuf;

/// What decides the mesh.
#[derive(Args)]
pub struct Input {
    /// The project file
    pub file: PathBuf,
    /// Give a parameter another value, such as w=2.5 or "w=10 mil"; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// How fine the mesh is [default: normal]
    #[arg(long, value_parser = choice::<Accuracy>())]
    accuracy: Option<Accuracy>,
}

impl Input {
    pub fn load(&self) -> Result<Project, Error> {
        Project::load_with(&self.file, &self.parameters())
    }

    pub fn parameters(&self) -> Vec<(&str, &str)> {
        self.set.iter().map(|(name, value)| (&**name, &**value)).collect()
    }

    pub fn options(&self) -> Options {
        Options { accuracy: self.accuracy, ..Options::default() }
    }
}

/// How to solve.
#[derive(Args)]
pub struct Flags {
    /// Refine the mesh where it matters, until the estimated error in S is below this, such as 0.002
    #[arg(long, value_name = "DELTA_S", allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// Tell how far the results are from converged, by solving a finer mesh at a few frequencies
    #[arg(long)]
    estimate_error: bool,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Where to solve [default: auto]
    #[arg(long, value_parser = choice::<Device>())]
    device: Option<Device>,
    /// How to solve the linear system [default: auto]
    #[arg(long, value_parser = choice::<Solver>())]
    solver: Option<Solver>,
    /// The dense solver's arithmetic; double also solves each frequency whole [default: auto]
    #[arg(long, value_parser = choice::<Precision>())]
    precision: Option<Precision>,
    /// Whether the mesh's mirror symmetry is used [default: auto]
    #[arg(long, value_parser = choice::<Symmetry>())]
    symmetry: Option<Symmetry>,
    /// Solve a few frequencies and fit the rest, or solve every one [default: adaptive]
    #[arg(long, value_parser = choice::<Sampling>())]
    sampling: Option<Sampling>,
    /// The change in S that the sparse solver may cause by dropping entries
    #[arg(long, value_name = "DELTA_S", allow_negative_numbers = true)]
    sparse_tolerance: Option<f64>,
    /// The sparse solver's preconditioner [default: near-field]
    #[arg(long, value_parser = choice::<Preconditioner>())]
    preconditioner: Option<Preconditioner>,
}

impl Flags {
    pub fn options(&self, input: &Input) -> Options {
        Options {
            tolerance: self.tolerance,
            device: self.device,
            solver: self.solver,
            precision: self.precision,
            symmetry: self.symmetry,
            sampling: self.sampling,
            sparse_tolerance: self.sparse_tolerance,
            preconditioner: self.preconditioner,
            threads: self.threads,
            estimate_error: self.estimate_error,
            ..input.options()
        }
    }
}

pub fn choice<T: Choice>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(words::<T>()).map(|word| from_word(&word).expect("a listed word"))
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.trim().into(), value.into()))
}
