//! Ready materials and stacks. docs/materials.md gives each value's source.

use super::field::{Field, Read};
use crate::diagnostic::suggest;
use planarem_media::Dielectric;

const fn dielectric(er: f64, loss_tangent: f64, gigahertz: f64) -> Dielectric {
    Dielectric {
        er,
        loss_tangent,
        conductivity: 0.0,
        measured_at: Some(gigahertz * 1e9),
        along_z: None,
    }
}

const DIELECTRICS: [(&str, Dielectric); 10] = [
    ("FR-4", dielectric(4.5, 0.02, 1.0)),
    ("370HR", dielectric(4.04, 0.021, 2.0)),
    ("FR408HR", dielectric(3.69, 0.0091, 1.0)),
    ("RO4003C", dielectric(3.55, 0.0027, 10.0)),
    ("RO4350B", dielectric(3.66, 0.0037, 10.0)),
    ("RT/duroid 5880", dielectric(2.2, 0.0009, 10.0)),
    ("alumina", dielectric(9.8, 0.0002, 10.0)),
    ("fused quartz", dielectric(3.78, 0.0001, 10.0)),
    ("GaAs", dielectric(12.9, 0.002, 10.0)),
    ("sapphire", Dielectric { along_z: Some([11.5, 8.6e-5]), ..dielectric(9.3, 3e-5, 10.0) }),
];

/// Resistivities, in ohm metres.
const METALS: [(&str, f64); 5] = [
    ("copper", 1.72e-8),
    ("gold", 2.4e-8),
    ("silver", 1.62e-8),
    ("aluminium", 2.62e-8),
    ("aluminum", 2.62e-8),
];

/// A chip process: its stack, and the GDSII layers that hold its metals and vias.
pub struct Process {
    pub name: &'static str,
    pub stack_file: &'static str,
    /// The name and the GDSII layer of each metal, from the top.
    pub metals: &'static [(&'static str, &'static str)],
    /// The layer and conductivity of the vias under each metal but the lowest.
    pub vias: &'static [(&'static str, f64)],
}

const PROCESSES: [Process; 1] = [Process {
    name: "SG13G2",
    stack_file: include_str!("stacks/sg13g2.toml"),
    metals: &[
        ("TopMetal2", "134/0"),
        ("TopMetal1", "126/0"),
        ("Metal5", "67/0"),
        ("Metal4", "50/0"),
        ("Metal3", "30/0"),
        ("Metal2", "10/0"),
        ("Metal1", "8/0"),
    ],
    vias: &[
        ("133/0", 3.143e6),
        ("125/0", 2.191e6),
        ("66/0", 1.66e6),
        ("49/0", 1.66e6),
        ("29/0", 1.66e6),
        ("19/0", 1.66e6),
    ],
}];

impl Process {
    /// The error is the remedy.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let found = PROCESSES.iter().find(|process| is_called(process.name, name));
        found.ok_or_else(|| suggest(name, PROCESSES.iter().map(|process| process.name)))
    }
}

/// Letter case, spaces and punctuation do not count, so "fr4" is FR-4.
fn is_called(name: &str, typed: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    letters(name) == letters(typed)
}

fn find<T: Copy>(field: Field, kind: &str, known: &[(&str, T)]) -> Read<T> {
    let typed = field.text()?;
    let found = known.iter().find(|(name, _)| is_called(name, typed));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
        let remedy = format!("give its values, or use one of `{}`", names.join("`, `"));
        field.error(format!("there is no ready {kind} named {typed:?}"), remedy)
    })
}

pub fn is_dielectric(field: Field) -> bool {
    medium(field).is_ok()
}

pub fn medium(field: Field) -> Read<Dielectric> {
    find(field, "dielectric", &DIELECTRICS)
}

/// A ready metal's conductivity, in siemens per metre.
pub fn conductivity(field: Field) -> Read<f64> {
    find(field, "metal", &METALS).map(f64::recip)
}
