//! What the user is told: a warning about a result, or the reason for having none.

use planarem_codes::Code;
use planarem_green::GreenError;
use planarem_linalg::DeviceError;
use planarem_mesh::MeshError;
use serde::{Deserialize, Serialize};

/// A warning that belongs to one frequency leaves that for the caller to name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{cause}")]
pub struct Diagnostic {
    pub code: Code,
    pub cause: String,
    /// Empty where the cause says it all.
    pub remedy: String,
    pub place: Option<Place>,
    /// Ranks the same warning at different frequencies.
    pub severity: f64,
}

/// The part of the circuit or its settings that is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Place {
    /// Counted from 0, though messages count from 1.
    Port(usize),
    /// Counted from the bottom.
    Metal(usize),
    Stack,
    Box,
    Mesh,
}

impl Diagnostic {
    pub fn new(code: Code, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { code, cause: cause.into(), remedy: remedy.into(), place: None, severity: 0.0 }
    }

    pub fn at(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }

    pub(crate) fn at_port(self, port: usize) -> Self {
        self.at(Place::Port(port))
    }
}

impl From<DeviceError> for Diagnostic {
    fn from(error: DeviceError) -> Self {
        let (code, remedy) = match error {
            DeviceError::OutOfMemory => {
                (Code::GpuOutOfMemory, "use the fast solver, a lower accuracy or the CPU")
            }
            DeviceError::Failed(_) => (Code::DeviceFailed, ""),
        };
        Self::new(code, error.to_string(), remedy)
    }
}

impl From<GreenError> for Diagnostic {
    fn from(error: GreenError) -> Self {
        let is_input = matches!(error, GreenError::TooManyWavelengths { .. });
        let code = if is_input { Code::FrequencyOutOfRange } else { Code::SolverFailed };
        Self::new(code, error.to_string(), "")
    }
}

impl From<MeshError> for Diagnostic {
    fn from(error: MeshError) -> Self {
        match error {
            MeshError::TooLarge { unknowns } => {
                let cause = format!("{error}, which needs {:.0} GB or more", 15e-6 * unknowns);
                let remedy = "lower the accuracy or the mesh frequency, use larger cells, or \
                              simplify the layout";
                Self::new(Code::TooLarge, cause, remedy).at(Place::Mesh)
            }
            MeshError::Triangulation { layer, bounds } => {
                let [width, height] = bounds.size().to_array().map(shown);
                let cause =
                    format!("a piece of this metal, {width} by {height}, cannot be triangulated");
                let remedy = "look for edges that all but touch, and join or part them";
                Self::new(Code::MeshFailed, cause, remedy).at(Place::Metal(layer))
            }
        }
    }
}

/// A length as messages show it.
pub fn shown(metres: f64) -> String {
    if metres < 1e-4 {
        format!("{:.2} um", metres * 1e6)
    } else {
        format!("{:.3} mm", metres * 1e3)
    }
}
