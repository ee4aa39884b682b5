//! Sparse parts of Z: which entries they keep, and their factors as a preconditioner.

mod pattern;
mod preconditioner;

pub use pattern::SparsePattern;
pub(crate) use pattern::{is_within, squared_gap};
pub use preconditioner::Preconditioner;
pub(crate) use preconditioner::PreconditionerPattern;
