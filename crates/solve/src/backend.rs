//! What a device must do. Every choice about the physics or the method is made on the host.
//!
//! Each operation returns a value that owns its state, so no call depends on an earlier one.

pub use crate::hierarchical::{PointSource, Sampling};
use crate::reduced::LoopTree;
use crate::sparse::{Preconditioner, SparsePattern};
use num_complex::{Complex32, Complex64};
use planarem_linalg::{
    Batches, Block, BlockLayout, DeviceResult, Matrix, Operator, Part, SingleMatrix, Singles,
    SymmetricBlocks,
};
use planarem_mom::integrals::{Field, KernelTable, Potential, Reach, Sources, TermTable};
use planarem_mom::{Basis, Discretisation};
use std::borrow::Cow;
use std::sync::Arc;

pub trait Device {
    type Backend: Backend;

    fn name(&self) -> String;

    /// The memory that is free on a device that has its own.
    fn free_bytes(&self) -> Option<u64>;

    /// The peak rates of a GPU.
    fn flops(&self) -> Flops {
        Flops::H100
    }

    /// Puts a discretisation on the device, for `count` frequencies to be solved at once.
    fn backends(
        &self,
        discretisation: &Arc<Discretisation>,
        count: usize,
    ) -> DeviceResult<Vec<Self::Backend>>;
}

/// Real operations per second. In double precision most GPUs do a 32nd or a 64th of those in single.
#[derive(Clone, Copy, Debug)]
pub struct Flops {
    pub single: f64,
    pub double: f64,
}

impl Flops {
    /// The card that the forecast is fitted to.
    pub const H100: Self = Self { single: 67e12, double: 33.5e12 };
}

/// One discretisation on one device.
pub trait Backend: Send + Sync + 'static {
    type Block: Block;
    /// A kernel table, with the moments of the near pairs of cells.
    type Reactions;
    type Dense: DenseMatrix<Self::Block> + Send + Sync;
    type Sparse: SparseMatrix<Self::Block>;
    type Batches: PointBatches<Block = Self::Block>;

    fn batches(&self) -> &Self::Batches;

    fn upload(&self, vectors: Matrix) -> DeviceResult<Self::Block>;

    fn reactions(&self, table: &Arc<KernelTable>, reach: Reach) -> DeviceResult<Self::Reactions>;

    /// The fields on the first `observers` cells, by cell and function.
    fn fields(
        &self,
        reactions: &Self::Reactions,
        sources: Sources,
        observers: usize,
    ) -> DeviceResult<Vec<Field>>;

    /// The same, where single precision would do.
    fn single_fields(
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
        added: StripEntries,
    ) -> DeviceResult<SymmetricBlocks<PanelOf<Self>>>;

    /// The terms of both potentials, for each class of symmetry.
    fn terms(&self, potentials: [TermsToFill; 2]) -> DeviceResult<Vec<Box<dyn TermMatrices>>>;
}

/// Entry (i, j) of a class is the sum over the reflections of function i against the image of j, each with the
/// reflection's [`parity`](planarem_mom::symmetry::parity).
#[derive(Clone, Copy)]
pub struct TermsToFill<'a> {
    pub tables: &'a [TermTable],
    pub tests: &'a Basis,
    /// By reflection, as sources. The first holds the functions themselves.
    pub images: &'a [Cow<'a, Basis>],
}

/// Real symmetric matrices in single precision: formulation.md (R1).
pub trait TermMatrices: Send + Sync {
    /// By row and term.
    fn diagonal(&self, potential: Potential) -> DeviceResult<Singles>;

    /// Each term times `x`: by row, and by column of `x` and term.
    fn products(&self, potential: Potential, x: &Singles) -> DeviceResult<Singles>;

    /// L and D of a sum of the terms, without pivoting.
    fn factor(&self, sum: Combination) -> DeviceResult<(Box<dyn SingleFactor>, Vec<Complex32>)>;
}

/// Z of one frequency, in the basis of `tree`.
#[derive(Clone, Copy)]
pub struct Combination<'a> {
    /// By potential and term.
    pub coefficients: [&'a [Complex32]; 2],
    /// What is added to each potential's upper triangle, at distinct rows and columns.
    pub added: [&'a [([u32; 2], Complex32)]; 2],
    pub tree: &'a LoopTree,
}

pub trait SingleFactor: Send + Sync {
    /// Overwrites X with L⁻¹·X or L⁻ᵀ·X.
    fn substitute(&self, is_transposed: bool, x: &mut SingleMatrix) -> DeviceResult<()>;
}

/// Some functions on the mesh in groups, and the pairs of groups whose reactions are wanted.
pub struct BlockPattern {
    pub basis: Basis,
    pub layout: Arc<BlockLayout>,
}

/// For each strip of some blocks, distinct places in it with values.
pub type StripEntries<'a> = &'a (dyn Fn(usize) -> Vec<([usize; 2], Complex64)> + Sync);

pub type PanelOf<B> = <<B as Backend>::Batches as Batches>::Panel;

/// Batches whose tasks can also evaluate the kernels between points.
pub trait PointBatches: Batches {
    type Table: Send + Sync;

    fn table(&self, table: &Arc<KernelTable>) -> DeviceResult<Self::Table>;

    /// Writes the reactions of the points of its rows with those of its columns, which may each have a sampling.
    fn reactions(
        task: &mut Self::Task,
        reactions: Part<&mut Self::Panel>,
        table: &Self::Table,
        points: [&[PointSource]; 2],
        samplings: Option<&[Sampling]>,
    );
}

pub trait StoredMatrix<V>: Operator<V> {
    /// Adds `values` at distinct `places` of its storage: by columns if it is dense, and otherwise in
    /// the order of its pattern.
    fn add(&mut self, places: &[usize], values: &[Complex64]) -> DeviceResult<()>;
}

/// A complex symmetric matrix in the upper triangle of a square, with room for a factor below.
pub trait DenseMatrix<V>: StoredMatrix<V> {
    /// D of L·D·Lᵀ.
    type Pivots: Send + Sync;

    /// Writes L without pivoting, and keeps the matrix.
    fn factor(&mut self) -> DeviceResult<Self::Pivots>;

    /// (L·D·Lᵀ)⁻¹·rhs.
    fn solve(&self, pivots: &Self::Pivots, rhs: &V) -> DeviceResult<V>;

    /// All of it, on the host.
    fn into_whole(self) -> DeviceResult<Matrix>;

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
