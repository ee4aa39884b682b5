//! A planar full-wave electromagnetic simulator: a layout goes in, S-parameters come out.
//!
//! ```
//! use planarem::{Accuracy, Options, Project};
//!
//! let text = r#"
//!     units = "mm"
//!     parameters = { length = 10 }
//!     sweep = { frequencies = ["2 GHz"] }
//!     shape = [{ rectangle = { x = [0, "length"], y = [-1.2, 1.2] } }]
//!     port = [{ at = [0, 0] }, { at = ["length", 0] }]
//!
//!     [stack]
//!     layers = [{ metal = "top" }, { dielectric = "ptfe", thickness = 0.794, er = 2.2 }]
//!     below = "ground"
//! "#;
//! let project = Project::from_str_with(text, &[("length", "6 mm")])?;
//! let results = project.solve(&Options::default().accuracy(Accuracy::Draft))?;
//! let s21 = results.s(0, 1, 0);
//! assert!((s21.norm() - 1.0).abs() < 0.01);
//! # Ok::<(), planarem::Error>(())
//! ```

#![warn(missing_docs)]

#[doc(hidden)]
pub mod bindings;
mod check;
#[cfg(feature = "cli")]
mod cli;
mod diagnostic;
mod error;
mod fields;
mod layout_file;
mod mixed_mode;
mod optimise;
mod options;
mod project;
mod propose;
mod results;
mod run;
mod summary;
mod sweep_columns;
mod units;
mod wideband;

/// The `planarem` command. Not part of the library's interface.
#[doc(hidden)]
#[cfg(feature = "cli")]
pub use cli::run_with as command_line;
pub use diagnostic::Diagnostic;
pub use error::Error;
pub use fields::{Budget, Excitation, FarField, Fields, SurfaceCurrent};
pub use mixed_mode::MixedMode;
pub use num_complex::Complex64;
pub use optimise::{Tuned, Verdict};
pub use options::{
    Accuracy, Device, Options, Precision, Preconditioner, Sampling, Solver, Symmetry,
};
pub use project::Project;
pub use propose::{Proposal, Proposer, Template};
pub use results::Results;
pub use run::{Capacitance, Electrostatics};
pub use summary::{ErrorEstimate, Resonance};
pub use wideband::{Spice, Tdr, Trace};
