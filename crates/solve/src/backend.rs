//! What a device must do. Every choice about the physics or the method is made on the host.
//!
//! Each operation returns a value that owns its state, so no call depends on an earlier one.

use crate::sparse::{Preconditioner, SparsePattern};
use num_complex::Complex64;
use planarem_linalg::{Block, BlockLayout, DeviceResult, Matrix, Operator, SymmetricBlocks};
use planarem_mom::integrals::{Field, KernelTable, Sources};
use planarem_mom::{Basis, Discretisation};
use std::sync::Arc;

pub trait Device {
    type Backend: Backend;

    fn name(&self) -> String;

    /// The memory that is free on a device that has its own.
    fn free_bytes(&self) -> Option<u64>;

    /// Puts a discretisation on the device, for `count` frequencies to be solved at once.
    fn backends(
        &self,
        discretisation: &Arc<Discretisation>,
        count: usize,
    ) -> DeviceResult<Vec<Self::Backend>>;
}

/// One discretisation on one device.
pub trait Backend: Send + 'static {
    type Block: Block;
    /// A kernel table, with the moments of the near pairs of cells.
    type Reactions;
    type Dense: DenseMatrix<Self::Block> + Send;
    type Sparse: SparseMatrix<Self::Block>;

    fn upload(&self, vectors: Matrix) -> DeviceResult<Self::Block>;

    fn reactions(&self, table: &Arc<KernelTable>) -> DeviceResult<Self::Reactions>;

    /// The fields on the first `observers` cells, by cell and function.
    fn fields(
        &self,
        reactions: &Self::Reactions,
        sources: Sources,
        observers: usize,
    ) -> DeviceResult<Vec<Field>>;

    /// All of Z. It overwrites an `earlier` matrix, whose factor then serves it as a preconditioner.
    fn dense(
        &self,
        reactions: &Self::Reactions,
        earlier: Option<Self::Dense>,
    ) -> DeviceResult<Self::Dense>;

    /// The entries of Z in `pattern`.
    fn sparse(
        &self,
        reactions: &Self::Reactions,
        pattern: &Arc<SparsePattern>,
    ) -> DeviceResult<Self::Sparse>;

    /// The reactions in the blocks of `pattern`, on the host.
    fn blocks(
        &self,
        reactions: &Self::Reactions,
        pattern: &Arc<BlockPattern>,
    ) -> DeviceResult<SymmetricBlocks>;
}

/// Some functions on the mesh in groups, and the pairs of groups whose reactions are wanted.
pub struct BlockPattern {
    pub basis: Basis,
    pub layout: Arc<BlockLayout>,
}

pub trait StoredMatrix<V>: Operator<V> {
    /// Adds `values` at distinct `places` of its storage: by columns if it is dense, and otherwise in
    /// the order of its pattern.
    fn add(&mut self, places: &[usize], values: &[Complex64]) -> DeviceResult<()>;
}

/// A complex symmetric matrix in the upper triangle of a square, with room for a factor below.
pub trait DenseMatrix<V>: StoredMatrix<V> {
    /// D of L·D·Lᵀ.
    type Pivots: Send;

    /// Writes L without pivoting, and keeps the matrix.
    fn factor(&mut self) -> DeviceResult<Self::Pivots>;

    /// (L·D·Lᵀ)⁻¹·rhs.
    fn solve(&self, pivots: &Self::Pivots, rhs: &V) -> DeviceResult<V>;

    /// The inverse by pivoted LU, which takes the whole square.
    fn into_pivoted_lu(self) -> DeviceResult<impl Operator<V>>;
}

pub trait SparseMatrix<V>: StoredMatrix<V> {
    /// The values on the host, in the pattern's order.
    fn into_entries(self) -> DeviceResult<Vec<Complex64>>;

    /// BiCGstab until each column's residual is within its tolerance, or for `limit` iterations.
    /// It is the device's because a GPU fuses its steps, which the benchmark shows to pay.
    fn bicgstab(
        &self,
        rhs: &V,
        preconditioner: &Preconditioner,
        tolerances: &[f64],
        limit: usize,
    ) -> DeviceResult<Iterated<V>>;
}

pub struct Iterated<V> {
    pub solution: V,
    pub iterations: usize,
    pub converged: bool,
}
