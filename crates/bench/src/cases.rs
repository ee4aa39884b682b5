//! The circuits, and meshes of them with a wanted number of unknowns.

use crate::Outcome;
use planarem::Project;
use planarem_mom::{Accuracy, MeshSettings, Model};

#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub text: &'static str,
    /// The top of its sweep.
    pub frequency: f64,
}

macro_rules! case {
    ($name:literal, $frequency:literal) => {
        Case {
            name: $name,
            text: include_str!(concat!("../../../examples/", $name, ".toml")),
            frequency: $frequency,
        }
    };
}

macro_rules! example {
    ($name:literal) => {
        include_str!(concat!("../../../examples/", $name, ".toml"))
    };
}
pub(crate) use example;

pub const PATCH: Case = case!("patch", 20e9);
pub const TEE: Case = case!("tee", 18e9);
pub const DOUBLE_COUPLER: Case = case!("double_coupler", 3.5e9);
pub const EXAMPLES: [Case; 8] = [
    PATCH,
    case!("lowpass", 20e9),
    TEE,
    case!("branchline", 10e9),
    case!("notch", 12e9),
    case!("coupled", 10e9),
    case!("resonator", 10e9),
    DOUBLE_COUPLER,
];

pub const STRUCTURES: [Case; 6] = [
    case!("radial_stub", 12e9),
    case!("probe_patch", 2.7e9),
    case!("inverted_f", 3e9),
    case!("superconducting_resonator", 7.5e9),
    case!("interdigital", 4.5e9),
    case!("inductor", 30e9),
];
pub const ARRAY: &str = include_str!("../../../examples/array.toml");

/// At the default accuracy, on a mesh for `frequency`.
pub fn model_of(project: &Project, frequency: f64, top_frequency: f64) -> Outcome<Model> {
    Ok(Model::new(&project.circuit(), &settings(Accuracy::NORMAL, frequency), top_frequency)?)
}

fn settings(accuracy: Accuracy, frequency: f64) -> MeshSettings {
    MeshSettings { accuracy, frequency, cells_per_wavelength: None, cell: None, simplify: true }
}

/// A project with other keys in its `[sweep]`, which ends at a blank line.
pub fn with_sweep(text: &str, keys: &str) -> String {
    let (head, rest) = text.split_once("[sweep]").expect("every example has a sweep");
    format!("{head}[sweep]\n{keys}{}", &rest[rest.find("\n\n").unwrap_or(rest.len())..])
}

/// The papers' range.
pub const SIZES: [usize; 4] = [2_000, 4_000, 7_000, 12_000];

impl Case {
    pub fn project(&self) -> Outcome<Project> {
        Ok(self.text.parse()?)
    }

    pub fn with_rows(&self, rows: usize) -> Outcome<Project> {
        let points = format!("points = {rows}");
        let line = |line| if str::starts_with(line, "points =") { &points } else { line };
        Ok(self.text.lines().map(line).collect::<Vec<_>>().join("\n").parse()?)
    }

    fn meshed(&self, settings: &MeshSettings) -> Outcome<Model> {
        Ok(Model::new(&self.project()?.circuit(), settings, self.frequency)?)
    }

    pub fn model(&self, accuracy: Accuracy) -> Outcome<Model> {
        self.meshed(&settings(accuracy, self.frequency))
    }

    /// The coarsest mesh of its kind with at least that many unknowns.
    pub fn sized(&self, unknowns: usize, is_uniform: bool) -> Outcome<Model> {
        let mut settings = settings(Accuracy::NORMAL, self.frequency);
        let mut cells = 18.0;
        loop {
            settings.cells_per_wavelength = Some(cells);
            settings.cell = is_uniform.then_some(1.5e8 / self.frequency / cells);
            let model = self.meshed(&settings)?;
            if model.unknowns() >= unknowns {
                return Ok(model);
            }
            cells *= 1.01;
        }
    }
}
