//! The cuBLAS and cuSOLVER calls that we make.

use crate::block::Columns;
use crate::error::{Checked, require};
use crate::memory::{Address, Array};
use crate::queue::{Kernel, Queue};
use bytemuck::Pod;
use cudarc::cublas::sys::cublasDiagType_t::CUBLAS_DIAG_UNIT as UNIT;
use cudarc::cublas::sys::cublasFillMode_t::CUBLAS_FILL_MODE_LOWER as LOWER;
use cudarc::cublas::sys::cublasFillMode_t::CUBLAS_FILL_MODE_UPPER as UPPER;
use cudarc::cublas::sys::cublasOperation_t::{CUBLAS_OP_N as N, CUBLAS_OP_T as T};
use cudarc::cublas::sys::cublasSideMode_t::CUBLAS_SIDE_LEFT as LEFT;
use cudarc::cublas::sys::{
    cublasCgemm_v2, cublasCsyrkx, cublasCtrsm_v2, cublasZgemm_v2, cublasZsymv_v2, cublasZsyrkx,
    cublasZtrsm_v2,
};
use cudarc::cusolver::sys::{cusolverDnZgetrf, cusolverDnZgetrf_bufferSize, cusolverDnZgetrs};
use cudarc::cusolver::{self, DnHandle};
use num_complex::{Complex32, Complex64};
use planarem_linalg::{Block, DeviceResult, Operator};

/// cuBLAS reads its scalars with the alignment of its own type.
#[repr(C, align(16))]
pub struct Scalar<T = Complex64>(pub T);

impl<T> Scalar<T> {
    pub fn pointer<U>(&self) -> *const U {
        std::ptr::from_ref(self).cast()
    }
}

pub static ONE: Scalar = Scalar(Complex64::ONE);

/// A complex number in either precision, with the calls that a factorisation makes on it.
pub trait Entry: Pod {
    /// For a leaf, and for the rows under it.
    const KERNELS: [Kernel; 2];

    /// C −= A·Bᵀ, for `sizes` = [rows of C, columns of C, columns of A].
    ///
    /// # Safety
    /// The three blocks must lie in arrays whose columns are `stride` apart.
    unsafe fn subtract_product(
        queue: &Queue,
        blocks: [Address<Self>; 3],
        sizes: [usize; 3],
        stride: usize,
    ) -> DeviceResult<()>;

    /// The same on the lower triangle of a square C, for `sizes` = [rows of C, columns of A].
    ///
    /// # Safety
    /// As for [`Self::subtract_product`].
    unsafe fn subtract_lower(
        queue: &Queue,
        blocks: [Address<Self>; 3],
        sizes: [usize; 2],
        stride: usize,
    ) -> DeviceResult<()>;

    /// X = L⁻¹·X or L⁻ᵀ·X, for the unit lower triangle of a square `matrix` that has so many `rows`.
    fn solve_lower(
        queue: &Queue,
        matrix: &Array<Self>,
        rows: usize,
        transposed: bool,
        x: &mut Array<Self>,
    ) -> DeviceResult<()>;
}

macro_rules! entries {
    ($($entry:ty: $kernels:expr, $gemm:ident, $syrkx:ident, $trsm:ident;)*) => {$(
        impl Entry for $entry {
            const KERNELS: [Kernel; 2] = $kernels;

            unsafe fn subtract_product(queue: &Queue, blocks: [Address<Self>; 3], sizes: [usize; 3], stride: usize) -> DeviceResult<()> {
                let ([c, a, b], [m, n, k]) = (blocks.map(Address::cast), sizes.map(|size| size as i32));
                let (blas, alpha, beta, ld) = (queue.blas()?, Scalar(-Self::ONE), Scalar(Self::ONE), stride as i32);
                // SAFETY: the caller's promise.
                unsafe { $gemm(blas, N, T, m, n, k, alpha.pointer(), a, ld, b, ld, beta.pointer(), c, ld) }.checked()
            }

            unsafe fn subtract_lower(queue: &Queue, blocks: [Address<Self>; 3], sizes: [usize; 2], stride: usize) -> DeviceResult<()> {
                let ([c, a, b], [n, k]) = (blocks.map(Address::cast), sizes.map(|size| size as i32));
                let (blas, alpha, beta, ld) = (queue.blas()?, Scalar(-Self::ONE), Scalar(Self::ONE), stride as i32);
                // SAFETY: the caller's promise.
                unsafe { $syrkx(blas, LOWER, N, n, k, alpha.pointer(), a, ld, b, ld, beta.pointer(), c, ld) }.checked()
            }

            fn solve_lower(queue: &Queue, matrix: &Array<Self>, rows: usize, transposed: bool, x: &mut Array<Self>) -> DeviceResult<()> {
                assert!(matrix.len == rows * rows && x.len.is_multiple_of(rows));
                if x.len == 0 {
                    return Ok(());
                }
                let (blas, n, count, op) = (queue.blas()?, rows as i32, (x.len / rows) as i32, if transposed { T } else { N });
                let (a, b, one) = (matrix.start.cast(), x.start.cast(), Scalar(Self::ONE));
                // SAFETY: the sizes are checked above.
                unsafe { $trsm(blas, LEFT, LOWER, op, UNIT, n, count, one.pointer(), a, n, b, n) }.checked()
            }
        }
    )*};
}

entries! {
    Complex64: [Kernel::FactorLeaf, Kernel::SolveUnderLeaf], cublasZgemm_v2, cublasZsyrkx, cublasZtrsm_v2;
    Complex32: [Kernel::FactorLeafSingle, Kernel::SolveUnderLeafSingle], cublasCgemm_v2, cublasCsyrkx, cublasCtrsm_v2;
}

/// The order of a square matrix that `x` fits.
fn order(matrix: &Columns, x: &Columns) -> i32 {
    assert_eq!((matrix.rows, matrix.count), (x.rows, x.rows));
    x.rows as i32
}

/// Z·X, for the symmetric Z in the upper triangle of `matrix`.
pub fn symmetric_product(matrix: &Columns, x: &Columns) -> DeviceResult<Columns> {
    let (blas, n, a, one) =
        (x.queue.blas()?, order(matrix, x), matrix.start().cast(), ONE.pointer());
    let result = x.zeros(x.count)?;
    for column in 0..x.count {
        let [x, y] = [x, &result].map(|all| all.column(column).cast());
        // SAFETY: `order` has checked the sizes.
        unsafe { cublasZsymv_v2(blas, UPPER, n, one, a, n, x, 1, one, y, 1) }.checked()?;
    }
    Ok(result)
}

/// cuSOLVER's pivoted LU. The library takes long to load, so that waits until it is needed.
pub struct PivotedLu {
    library: DnHandle,
    pub matrix: Columns,
    work: Array<Complex64>,
    /// The pivots, then the status.
    pivots: Array<i32>,
}

impl PivotedLu {
    pub fn new(matrix: Columns) -> DeviceResult<Self> {
        require("cusolver", cusolver::sys::is_culib_present)?;
        let (queue, n, mut length) = (&matrix.queue, order(&matrix, &matrix), 0);
        let library = DnHandle::new(queue.stream.clone()).checked()?;
        let a = matrix.start().cast();
        // SAFETY: it only reports a size.
        unsafe { cusolverDnZgetrf_bufferSize(library.cu(), n, n, a, n, &mut length) }.checked()?;
        let (work, pivots) =
            (Array::uninitialised(queue, length as usize)?, Array::zeros(queue, matrix.rows + 1)?);
        Ok(Self { library, matrix, work, pivots })
    }

    /// A singular matrix gives a solution that is not finite.
    pub fn factor(&mut self) -> DeviceResult<()> {
        let (n, a) = (self.matrix.rows as i32, self.matrix.start().cast());
        let (work, [pivots, status]) =
            (self.work.start.cast(), [0, self.matrix.rows].map(|i| self.pivots.at(i).cast()));
        // SAFETY: the arrays were sized for this matrix.
        unsafe { cusolverDnZgetrf(self.library.cu(), n, n, a, n, work, pivots, status) }.checked()
    }
}

impl Operator<Columns> for PivotedLu {
    fn apply(&self, rhs: &Columns) -> DeviceResult<Columns> {
        let (x, n, count) = (rhs.copied()?, order(&self.matrix, rhs), rhs.count as i32);
        let [pivots, status] = [0, x.rows].map(|index| self.pivots.at(index).cast());
        let (a, b) = (self.matrix.start().cast(), x.start().cast());
        let op = cusolver::sys::cublasOperation_t::CUBLAS_OP_N;
        // SAFETY: `order` has checked the sizes.
        unsafe { cusolverDnZgetrs(self.library.cu(), op, n, count, a, n, pivots, b, n, status) }
            .checked()?;
        x.queue.wait().map(|()| x)
    }
}
