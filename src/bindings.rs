//! What the Python package needs beyond the library's interface. It may change in any release.

use crate::check::Check;
use crate::diagnostic::{Code, suggest};
use crate::error::Error;
use crate::fields::Fields;
use crate::optimise::{Tuned, optimise};
use crate::options::{Choice, Options, Sampling, from_word, words};
use crate::project::{Project, Purpose};
use crate::results::Results;
use crate::run::{self, Electrostatics, Event, Layouts, Observer, Plan, Stores};
use crate::summary::{self, ResonanceEntry};
use num_complex::Complex64;
use planarem_linalg::Matrix;
use planarem_network::Sample;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

#[cfg(feature = "cli")]
pub use crate::command_line;
pub use crate::project::Files;
pub use crate::run::before_starting_gpu;
pub use crate::sweep_columns::sweep_columns;

/// A project and what to do with it, all in values, so that it can go to another machine.
#[derive(Deserialize)]
pub struct Job {
    name: String,
    path: PathBuf,
    text: String,
    parameters: Vec<(String, String)>,
    /// Python's keyword arguments, which are not checked yet.
    options: Map<String, Value>,
    /// Which part of the frequencies, and of how many.
    part: Option<(usize, usize)>,
    /// How many jobs like this one are coming.
    variants: usize,
    #[serde(default)]
    gradient: Vec<String>,
    #[serde(default)]
    spread: Vec<(String, String)>,
    /// Those that have been read already.
    #[serde(skip)]
    files: Files,
}

/// A job is a value, so its process keeps what the next one may need.
static LAYOUTS: Layouts = Layouts::new();

const OPTIONS: &str = "accuracy tolerance device solver sampling preconditioner sparse_tolerance \
    threads estimate_error precision symmetry";

fn invalid(key: &str, value: &Value, remedy: impl Into<String>) -> Error {
    Error::new(Code::InvalidOption, format!("`{key}` cannot be {value}"), remedy)
}

/// `None` for Python's `None`. `wanted` describes a `T` to the user.
fn typed<T: DeserializeOwned>(key: &str, value: &Value, wanted: &str) -> Result<Option<T>, Error> {
    Option::deserialize(value).map_err(|_| invalid(key, value, format!("give {wanted}")))
}

fn choice<T: Choice>(key: &str, value: &Value) -> Result<Option<T>, Error> {
    let word = value.as_str().unwrap_or("");
    match from_word(word) {
        None if !value.is_null() => Err(invalid(key, value, suggest(word, words::<T>()))),
        choice => Ok(choice),
    }
}

fn borrowed(pairs: &[(String, String)]) -> Vec<(&str, &str)> {
    pairs.iter().map(|own| (&*own.0, &*own.1)).collect()
}

fn until(stop: &AtomicBool) -> impl Fn(Event) -> ControlFlow<()> + Sync {
    |_| {
        if stop.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

impl Job {
    /// Reads what Python's `Job.json` writes.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        serde_json::from_str(json).map_err(|error| {
            let remedy = "give names, paths and values as valid Unicode";
            Error::new(Code::InvalidOption, format!("the job cannot be read: {error}"), remedy)
        })
    }

    /// The same job, which does not read these files again.
    pub fn with_files(self, files: Files) -> Self {
        Self { files, ..self }
    }

    fn read(&self, purpose: Purpose) -> Result<Project, Error> {
        Project::read(
            purpose,
            (&self.name, &self.path),
            &self.text,
            self.files.clone(),
            &borrowed(&self.parameters),
        )
    }

    fn project(&self) -> Result<Project, Error> {
        self.read(Purpose::Waves)?
            .with_gradient(&Vec::from_iter(self.gradient.iter().map(String::as_str)))?
            .with_spread(&borrowed(&self.spread))
    }

    fn options(&self) -> Result<Options, Error> {
        let mut options = Options { variants: self.variants, ..Options::default() };
        for (key, value) in &self.options {
            match key.as_str() {
                "accuracy" => options.accuracy = choice(key, value)?,
                "tolerance" => options.tolerance = typed(key, value, "a number")?,
                "device" => options.device = choice(key, value)?,
                "solver" => options.solver = choice(key, value)?,
                "precision" => options.precision = choice(key, value)?,
                "symmetry" => options.symmetry = choice(key, value)?,
                "sampling" => options.sampling = choice(key, value)?,
                "preconditioner" => options.preconditioner = choice(key, value)?,
                "sparse_tolerance" => options.sparse_tolerance = typed(key, value, "a number")?,
                "threads" => options.threads = typed(key, value, "a positive integer")?,
                "estimate_error" => {
                    options.estimate_error = typed(key, value, "True or False")? == Some(true);
                }
                _ => {
                    let remedy = suggest(key, OPTIONS.split(' '));
                    let cause = format!("unknown option `{key}`");
                    return Err(Error::new(Code::InvalidOption, cause, remedy));
                }
            }
        }
        Ok(options)
    }

    /// Finds what would fail every variant that sets the parameters `varied`. Returns the files
    /// that the project names.
    pub fn validate(&self, varied: &[String]) -> Result<Files, Error> {
        let project = self.project()?;
        varied.iter().try_for_each(|name| project.require_parameter(name))?;
        run::with_options(&self.options()?, || Ok(()))?;
        let files = project.files.clone();
        self.part.map(|(index, count)| project.part(index, count)).transpose()?;
        Ok(files)
    }

    /// The JSON of `planarem check --json`.
    pub fn check(&self) -> Result<String, Error> {
        let project = self.project()?;
        let plan = Plan::new(&project, &self.options()?)?;
        Ok(Check::new(&plan).json().to_string())
    }

    /// As [`Project::optimise`].
    pub fn optimise(&self, stop: &AtomicBool) -> Result<Tuned, Error> {
        optimise(&self.project()?, &self.options()?, None, Observer(&until(stop)))
    }

    /// The JSON of `planarem capacitance --json`.
    pub fn capacitance(&self, stop: &AtomicBool) -> Result<String, Error> {
        Ok(Electrostatics(self.read(Purpose::Charges)?)
            .solve(&self.options()?, Observer(&until(stop)))?
            .json())
    }

    /// [`Project::spice`] as JSON.
    pub fn spice(&self, name: &str) -> Result<String, Error> {
        Ok(summary::json(&self.project()?.spice(name, &self.options()?)?))
    }

    /// [`Project::tdr`] as JSON.
    pub fn tdr(&self) -> Result<String, Error> {
        Ok(summary::json(&self.project()?.tdr(&self.options()?)?))
    }

    /// As [`Project::fields`].
    pub fn fields(&self, frequency: f64) -> Result<Fields, Error> {
        self.project()?.fields(frequency, &self.options()?)
    }

    /// `None` for a part without frequency points, and once `stop` is set, which is read between
    /// frequencies.
    pub fn solve(&self, stop: &AtomicBool) -> Result<Option<Results>, Error> {
        let (mut project, mut options) = (self.project()?, self.options()?);
        if let Some((index, count)) = self.part {
            if options.over(project.options).tolerance.is_some() {
                let cause = "a tolerance cannot be split by frequency, since each part would get its own mesh";
                return Err(Error::new(Code::InvalidOption, cause, "keep one of the two"));
            }
            let Some(part) = project.part(index, count)? else { return Ok(None) };
            (project, options) = (part, options.sampling(Sampling::Every));
        }
        let observer = Observer(&until(stop));
        match run::solve(
            &project,
            &options,
            Stores { journal: None, layouts: Some(&LAYOUTS) },
            observer,
        ) {
            Err(error) if error.code == Code::Cancelled => Ok(None),
            outcome => outcome.map(Some),
        }
    }
}

/// Checks the project file at `path`, and returns its decoded text.
pub fn load(path: &Path) -> Result<String, Error> {
    Project::load_any(path).map(|own| own.source.text)
}

/// The summary's `resonances`. `s` gives S at real references, by frequency point, port out and
/// port in.
pub fn resonances(hertz: &[f64], ports: usize, s: impl Fn([usize; 3]) -> Complex64) -> String {
    let sample = |point| Sample::of(Matrix::from_fn(ports, ports, |to, from| s([point, to, from])));
    let samples: Vec<_> = (0..hertz.len()).map(sample).collect();
    let poles = planarem_network::resonances(hertz, &samples);
    summary::json(&Vec::from_iter(poles.iter().map(ResonanceEntry::of)))
}

/// The text of the project file whose keys `json` gives.
pub fn project_text(json: &str) -> Result<String, Error> {
    let refuse = |cause| {
        Error::new(Code::InvalidProject, format!("the project cannot be written: {cause}"), "")
    };
    let keys: toml::Table = serde_json::from_str(json).map_err(|e| refuse(e.to_string()))?;
    toml::to_string(&keys).map_err(|error| refuse(error.to_string()))
}

/// What a panic is raised as.
pub fn fault() -> Error {
    Error::fault()
}

/// What a system's refusal to start threads is raised as.
pub fn no_threads(cause: &rayon::ThreadPoolBuildError) -> Error {
    Error::new(Code::DeviceFailed, format!("cannot start threads: {cause}"), "")
}
