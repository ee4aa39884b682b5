//! Internal to planarem: complex linear algebra.
//!
//! faer's routines are generic, and compile again in every crate that calls them. Wrapping them
//! here in plain functions compiles them once.

mod block;
mod dissection;
mod gmres;
mod large;
mod ldlt;
mod multifrontal;
mod orthogonal;
mod small;

pub use block::{Block, BlockOperator, DeviceError, DeviceResult, Operator, Product, with_offsets};
pub use dissection::{Dissection, Rows};
pub use gmres::{Cycle, gmres};
pub use large::{PivotedLu, multiply_add};
pub use ldlt::{factor_symmetric, mirror_upper, solve_symmetric, symmetric_product};
pub use multifrontal::SparseFactors;
pub use orthogonal::orthonormal_extension;
pub use small::{
    eigen, inverse, joined, least_squares, noise, product, singular_values, solve, stacked,
    symmetric_eigen, transposed_product,
};

pub use faer::Scale;

/// A dense complex matrix, stored by columns.
pub type Matrix = faer::Mat<num_complex::Complex64>;
