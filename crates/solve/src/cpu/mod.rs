//! The back end on threads and SIMD.

mod fill;
mod points;
mod sparse;
mod term_factor;
mod term_fill;
mod terms;

use crate::backend::{
    Backend, BlockPattern, DenseMatrix, Device, StoredMatrix, StripEntries, TermMatrices,
    TermsToFill,
};
use crate::sparse::SparsePattern;
use num_complex::Complex64;
use planarem_linalg::{
    self as linalg, DeviceResult, Host, Matrix, Operator, PivotedLu, SymmetricBlocks,
};
use planarem_mom::integrals::{
    Field, KernelTable, Moments, Observers, PairMoments, Reach, Sources,
};
use planarem_mom::{Basis, Discretisation};
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

/// Calls a function that is generic over `MANHATTAN` as the discretisation allows.
macro_rules! specialised {
    ($backend:expr, $($function:ident)::+($($argument:expr),*)) => {
        match $backend.discretisation.is_manhattan {
            true => $($function)::+::<true>($($argument),*),
            false => $($function)::+::<false>($($argument),*),
        }
    };
}

#[derive(Clone, Copy, Debug)]
pub struct Cpu;

impl Device for Cpu {
    type Backend = CpuBackend;

    fn name(&self) -> String {
        let threads = rayon::current_num_threads();
        format!("CPU, {threads} thread{}", if threads == 1 { "" } else { "s" })
    }

    fn free_bytes(&self) -> Option<u64> {
        None
    }

    fn backends(
        &self,
        discretisation: &Arc<Discretisation>,
        count: usize,
    ) -> DeviceResult<Vec<CpuBackend>> {
        let feeds = discretisation.feeds.iter().map(|feed| feed.first_cell);
        let ends = [discretisation.model.cells()]
            .into_iter()
            .chain(feeds)
            .chain([discretisation.cells.len()]);
        let backend = CpuBackend {
            discretisation: discretisation.clone(),
            tiles: Arc::default(),
            observers: Arc::new(Observers::new(&discretisation.cells, ends)),
        };
        Ok(vec![backend; count])
    }
}

#[derive(Clone)]
pub struct CpuBackend {
    discretisation: Arc<Discretisation>,
    /// Of the tests, and of the sources.
    tiles: Arc<OnceLock<[Vec<fill::Tile>; 2]>>,
    observers: Arc<Observers>,
}

pub struct Reactions {
    table: Arc<KernelTable>,
    near_moments: Vec<Moments>,
}

/// Z in the upper triangle, and L below it.
pub struct Dense(Matrix);

impl CpuBackend {
    fn pairs<'a>(&'a self, Reactions { table, near_moments }: &'a Reactions) -> PairMoments<'a> {
        let Discretisation { cells, near, .. } = &*self.discretisation;
        PairMoments { cells, near, near_moments, table }
    }
}

impl Backend for CpuBackend {
    type Block = Matrix;
    type Reactions = Reactions;
    type Dense = Dense;
    type Sparse = sparse::CompressedRows;
    type Batches = Host;

    fn batches(&self) -> &Host {
        &Host
    }

    fn upload(&self, vectors: Matrix) -> DeviceResult<Matrix> {
        Ok(vectors)
    }

    fn reactions(&self, table: &Arc<KernelTable>, reach: Reach) -> DeviceResult<Reactions> {
        let near_moments = self.discretisation.near.evaluate(table, reach);
        Ok(Reactions { table: table.clone(), near_moments })
    }

    fn fields(
        &self,
        reactions: &Reactions,
        sources: Sources,
        observers: usize,
    ) -> DeviceResult<Vec<Field>> {
        Ok(self.pairs(reactions).fields(sources, &self.observers, observers))
    }

    fn single_fields(
        &self,
        reactions: &Reactions,
        sources: Sources,
        observers: usize,
    ) -> DeviceResult<Vec<Field>> {
        Ok(self.pairs(reactions).single_fields(sources, &self.observers, observers))
    }

    fn dense(&self, reactions: &Reactions, earlier: Option<Dense>) -> DeviceResult<Dense> {
        let basis = &self.discretisation.model.basis;
        let mut z = earlier.unwrap_or_else(|| Dense(Matrix::zeros(basis.len(), basis.len())));
        let tiled = |own: &Basis| fill::tiles(own, fill::TILE, &self.discretisation);
        let tiles = self
            .tiles
            .get_or_init(|| [tiled(basis), tiled(&self.discretisation.as_sources(basis))]);
        specialised!(self, fill::upper_triangle(&mut z.0, tiles, self.pairs(reactions)));
        Ok(z)
    }

    fn sparse(
        &self,
        reactions: &Reactions,
        pattern: &Arc<SparsePattern>,
    ) -> DeviceResult<Self::Sparse> {
        let model = &self.discretisation.model;
        Ok(specialised!(self, sparse::fill(model, pattern, self.pairs(reactions))))
    }

    fn blocks(
        &self,
        reactions: &Reactions,
        pattern: &Arc<BlockPattern>,
        added: StripEntries,
    ) -> DeviceResult<SymmetricBlocks<Matrix>> {
        let mut blocks = specialised!(self, fill::blocks(pattern, self.pairs(reactions)))?;
        blocks.strips.par_iter_mut().enumerate().for_each(|(strip, entries)| {
            added(strip)
                .into_iter()
                .for_each(|([row, column], value)| entries[(row, column)] += value);
        });
        Ok(blocks)
    }

    fn terms(&self, potentials: [TermsToFill; 2]) -> DeviceResult<Vec<Box<dyn TermMatrices>>> {
        let classes = specialised!(self, term_fill::fill(&self.discretisation, potentials));
        Ok(classes.into_iter().map(|own| Box::new(own) as _).collect())
    }
}

impl Operator<Matrix> for Dense {
    fn apply(&self, x: &Matrix) -> DeviceResult<Matrix> {
        Ok(linalg::symmetric_product(&self.0, x))
    }
}

impl StoredMatrix<Matrix> for Dense {
    fn add(&mut self, places: &[usize], values: &[Complex64]) -> DeviceResult<()> {
        let size = self.0.nrows();
        places
            .iter()
            .zip(values)
            .for_each(|(place, value)| self.0[(place % size, place / size)] += value);
        Ok(())
    }
}

impl DenseMatrix<Matrix> for Dense {
    type Pivots = Vec<Complex64>;

    fn factor(&mut self) -> DeviceResult<Self::Pivots> {
        Ok(linalg::factor_symmetric(&mut self.0))
    }

    fn solve(&self, pivots: &Self::Pivots, rhs: &Matrix) -> DeviceResult<Matrix> {
        let mut x = rhs.clone();
        linalg::solve_symmetric(&self.0, pivots, &mut x);
        Ok(x)
    }

    fn into_whole(mut self) -> DeviceResult<Matrix> {
        linalg::mirror_upper(self.0.as_mut());
        Ok(self.0)
    }

    fn into_pivoted_lu(self) -> DeviceResult<impl Operator<Matrix>> {
        let factors = PivotedLu::new(self.into_whole()?);
        Ok(move |rhs: &Matrix| Ok(factors.solve(rhs)))
    }
}
