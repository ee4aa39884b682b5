//! Blocks of long vectors that stay on their device, and the linear operators on them.
//!
//! The iterative methods are written once against these traits. Only small matrices, of inner
//! products and of weights, pass between the device and the host.

use crate::{Matrix, multiply_add};
use num_complex::Complex64;
use rayon::prelude::*;

/// The rows that one task takes. Fixed, so that sums do not depend on the number of threads.
const CHUNK: usize = 4096;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum DeviceError {
    #[error("the GPU ran out of memory")]
    OutOfMemory,
    #[error("{0}")]
    Failed(String),
}

pub type DeviceResult<T> = Result<T, DeviceError>;

/// Orthogonality takes the Hermitian product Vᴴ·W. A reaction is the bilinear one, Vᵀ·W.
#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    Hermitian,
    Bilinear,
}

/// Column vectors of one length. A slice of blocks stands for their columns side by side.
pub trait Block: Sized {
    fn width(&self) -> usize;

    /// Zero vectors of this length, on this device.
    fn zeros(&self, width: usize) -> DeviceResult<Self>;

    fn download(&self) -> DeviceResult<Matrix>;

    /// self += scale·other.
    fn add_scaled(&mut self, scale: f64, other: &Self) -> DeviceResult<()>;

    /// self += blocks·weights.
    fn add_combination(&mut self, blocks: &[Self], weights: &Matrix) -> DeviceResult<()>;

    /// blocksᴴ·self or blocksᵀ·self.
    fn tested(&self, blocks: &[Self], product: Product) -> DeviceResult<Matrix>;

    /// self·weights.
    fn times(&self, weights: &Matrix) -> DeviceResult<Self> {
        let mut result = self.zeros(weights.ncols())?;
        result.add_combination(std::slice::from_ref(self), weights).map(|()| result)
    }

    fn copied(&self) -> DeviceResult<Self> {
        let mut result = self.zeros(self.width())?;
        result.add_scaled(1.0, self).map(|()| result)
    }

    /// selfᴴ·other or selfᵀ·other.
    fn inner(&self, other: &Self, product: Product) -> DeviceResult<Matrix> {
        other.tested(std::slice::from_ref(self), product)
    }

    /// The length of each column.
    fn norms(&self) -> DeviceResult<Vec<f64>> {
        let gram = self.inner(self, Product::Hermitian)?;
        Ok((0..self.width()).map(|column| gram[(column, column)].re.sqrt()).collect())
    }
}

pub trait Operator<V> {
    fn apply(&self, x: &V) -> DeviceResult<V>;

    /// rhs − A·x.
    fn residual(&self, rhs: &V, x: &V) -> DeviceResult<V>
    where
        V: Block,
    {
        let mut residual = rhs.copied()?;
        residual.add_scaled(-1.0, &self.apply(x)?).map(|()| residual)
    }
}

impl<V, F: Fn(&V) -> DeviceResult<V>> Operator<V> for F {
    fn apply(&self, x: &V) -> DeviceResult<V> {
        self(x)
    }
}

/// Each block with the number of its first column.
pub fn with_offsets<V: Block>(blocks: &[V]) -> impl Iterator<Item = (usize, &V)> {
    blocks.iter().scan(0, |end, block| Some((std::mem::replace(end, *end + block.width()), block)))
}

impl Block for Matrix {
    fn width(&self) -> usize {
        self.ncols()
    }

    fn zeros(&self, width: usize) -> DeviceResult<Self> {
        Ok(Matrix::zeros(self.nrows(), width))
    }

    fn download(&self) -> DeviceResult<Matrix> {
        Ok(self.clone())
    }

    fn add_scaled(&mut self, scale: f64, other: &Self) -> DeviceResult<()> {
        faer::zip!(self, other).for_each(|faer::unzip!(sum, term)| *sum += scale * *term);
        Ok(())
    }

    fn add_combination(&mut self, blocks: &[Self], weights: &Matrix) -> DeviceResult<()> {
        self.par_row_chunks_mut(CHUNK).enumerate().for_each(|(chunk, mut sum)| {
            let height = sum.nrows();
            for (offset, block) in with_offsets(blocks) {
                let rows = block.subrows(chunk * CHUNK, height);
                let weights = weights.subrows(offset, block.ncols());
                multiply_add(sum.as_mut(), Complex64::ONE, rows, weights);
            }
        });
        Ok(())
    }

    fn tested(&self, blocks: &[Self], product: Product) -> DeviceResult<Matrix> {
        // Vᴴ·W is the conjugate of Vᵀ·conj(W), which needs no second product to be compiled.
        let conjugated = |matrix: faer::MatRef<Complex64>| match product {
            Product::Hermitian => matrix.conjugate().to_owned(),
            Product::Bilinear => matrix.to_owned(),
        };
        let zeros = || Matrix::zeros(blocks.iter().map(Block::width).sum(), self.ncols());
        let of_chunk = |first: usize| {
            let height = CHUNK.min(self.nrows() - first);
            let (own, mut sums) = (conjugated(self.subrows(first, height)), zeros());
            for (offset, block) in with_offsets(blocks) {
                let tests = block.subrows(first, height).transpose();
                let rows = sums.subrows_mut(offset, block.ncols());
                multiply_add(rows, Complex64::ONE, tests, own.as_ref());
            }
            sums
        };
        let parts: Vec<_> =
            (0..self.nrows()).into_par_iter().step_by(CHUNK).map(of_chunk).collect();
        Ok(conjugated(parts.iter().fold(zeros(), |sum, part| sum + part).as_ref()))
    }
}
