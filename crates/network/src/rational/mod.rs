//! Rational models of S: their form, their fit to samples, and their poles.

mod barycentric;
mod dense;
mod fit;
mod measure;
mod poles;
mod tangent;

pub use barycentric::{Rational, largest_difference};
pub use fit::{Fit, FitData};
pub use measure::Measure;
pub use poles::Pole;
