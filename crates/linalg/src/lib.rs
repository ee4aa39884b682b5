//! Internal to planarem: complex linear algebra.
//!
//! faer's routines are generic, and compile again in every crate that calls them. Wrapping them
//! here in plain functions compiles them once.

mod block;
mod dissection;
mod gmres;
mod host;
mod huge_pages;
mod interpolative;
mod large;
mod ldlt;
mod multifrontal;
mod orthogonal;
mod panels;
mod real;
mod small;
mod symmetric_blocks;

pub use block::{Block, DeviceError, DeviceResult, Operator, Product, with_offsets};
pub use dissection::{Dissection, Rows};
pub use gmres::{Cycle, gmres};
pub use host::Host;
pub use huge_pages::HugePages;
pub use large::{PivotedLu, multiplied, multiply_add};
pub use ldlt::{
    factor_single, factor_symmetric, mirror_upper, solve_symmetric, substitute, symmetric_product,
};
pub use multifrontal::SparseFactors;
pub use orthogonal::orthonormal_extension;
pub use panels::{Batches, Interpolation, Panel, Part, RowTerm, Task};
pub use real::{
    RealMatrix, RealView, Singles, append, from_parts, mixed_product, parts_of, real_product,
    single_product,
};
pub use small::{
    eigen, inverse, joined, least_squares, noise, product, singular_values, solve, stacked,
    symmetric_eigen, transposed_product,
};

pub use symmetric_blocks::{BlockLayout, StripProducts, SymmetricBlocks};

pub use faer::Scale;

/// A dense complex matrix, stored by columns.
pub type Matrix = faer::Mat<num_complex::Complex64>;
pub type MatrixView<'a> = faer::MatRef<'a, num_complex::Complex64>;
/// In single precision.
pub type SingleMatrix = faer::Mat<num_complex::Complex32>;
pub type SingleView<'a> = faer::MatMut<'a, num_complex::Complex32>;
