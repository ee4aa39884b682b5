//! What the benchmark holds our kernels against: the device's ceilings, and NVIDIA's libraries.

use crate::blas::{Entry, ONE, PivotedLu, Scalar};
use crate::block::Columns;
use crate::device::Gpu;
use crate::error::{Checked, require};
use crate::memory::Array;
use crate::queue::Queue;
use crate::sparse::CompressedRows;
use cudarc::cublas::sys::{
    cublasSideMode_t, cublasZaxpy_v2, cublasZdgmm, cublasZdotc_v2, cublasZscal_v2,
};
use cudarc::cusparse::sys::cudaDataType::CUDA_C_64F as COMPLEX;
use cudarc::cusparse::sys::cusparseIndexBase_t::CUSPARSE_INDEX_BASE_ZERO as FROM_ZERO;
use cudarc::cusparse::sys::cusparseIndexType_t::CUSPARSE_INDEX_32I as INT;
use cudarc::cusparse::sys::cusparseOperation_t::CUSPARSE_OPERATION_NON_TRANSPOSE as N;
use cudarc::cusparse::sys::cusparseSpMVAlg_t::CUSPARSE_SPMV_ALG_DEFAULT as METHOD;
use cudarc::cusparse::sys::*;
use num_complex::Complex64;
use planarem_linalg::{Block, DeviceResult, Matrix};
use planarem_solve::backend::SparseMatrix;
use planarem_solve::sparse::Preconditioner;
use std::ptr::null_mut;
use std::time::Instant;

/// The median of five runs, after one that warms up. `work` may reset the start, after preparing.
fn seconds(
    queue: &Queue,
    mut work: impl FnMut(&mut Instant) -> DeviceResult<()>,
) -> DeviceResult<f64> {
    let mut run = |_| {
        let mut start = Instant::now();
        work(&mut start).and_then(|()| queue.wait()).map(|()| start.elapsed().as_secs_f64())
    };
    let mut times = (0..6).map(&mut run).collect::<DeviceResult<Vec<_>>>()?;
    times[1..].sort_by(f64::total_cmp);
    Ok(times[3])
}

/// Entries without structure: zeros would draw less power and run faster.
fn scrambled(rows: usize, columns: usize) -> Matrix {
    Matrix::from_fn(rows, columns, |i, j| {
        Complex64::cis(((i + j * rows).pow(2) % 1_000_003) as f64)
    })
}

/// Real operations per second in a large complex product, and bytes per second in a copy.
pub fn ceilings(gpu: &Gpu) -> DeviceResult<[f64; 2]> {
    const SIZE: usize = 6144;
    let queue = &gpu.queue()?;
    let a = Columns::upload(queue, &scrambled(SIZE, SIZE))?;
    let mut c = a.zeros(SIZE)?;
    let blocks = [c.start(), a.start(), a.start()];
    // SAFETY: both arrays are SIZE by SIZE.
    let multiply =
        seconds(queue, |_| unsafe { Complex64::subtract_product(queue, blocks, [SIZE; 3], SIZE) })?;
    // It reads two arrays and writes one.
    let (add, size) = (seconds(queue, |_| c.add_scaled(1.0, &a))?, SIZE as f64);
    Ok([8.0 * size.powi(3) / multiply, 48.0 * size * size / add])
}

/// The time of cuSOLVER's `zgetrf` alone.
pub fn zgetrf_seconds(gpu: &Gpu, size: usize) -> DeviceResult<f64> {
    let (queue, entries) = (&gpu.queue()?, scrambled(size, size));
    let mut factors = PivotedLu::new(Columns::uninitialised(queue, size, size)?)?;
    seconds(queue, |start| {
        factors.matrix.write(&entries).and_then(|()| queue.wait())?;
        *start = Instant::now();
        factors.factor()
    })
}

/// Jacobi BiCGstab on one column, by our kernels and by library calls.
pub struct Race {
    /// For one iteration.
    pub own_seconds: f64,
    pub library_seconds: f64,
    /// ‖difference‖/‖solution‖ of the two after a few iterations, before rounding drives them
    /// apart.
    pub disagreement: f64,
}

pub fn race_bicgstab(gpu: &Gpu, z: &CompressedRows, scales: Vec<Complex64>) -> DeviceResult<Race> {
    const ITERATIONS: usize = 400;
    require("cusparse", is_culib_present)?;
    let queue = &gpu.queue()?;
    let (rhs, diagonal) =
        (Columns::upload(queue, &scrambled(z.pattern.size, 1))?, Array::upload(queue, &scales)?);
    let starts: Vec<_> =
        z.pattern.starts.download()?.into_iter().map(|start| start as i32).collect();
    let (nnz, starts) = (i64::from(starts[z.pattern.size]), Array::upload(queue, &starts)?);
    let inverse = Preconditioner::Jacobi(scales);
    let (mut handle, mut matrix, n) = (null_mut(), null_mut(), z.pattern.size as i64);
    let (offsets, columns, values) =
        (starts.start.cast(), z.pattern.columns.start.cast(), z.values.start.cast());
    // SAFETY: the arrays hold this pattern, and outlive the descriptor.
    unsafe {
        cusparseCreate(&mut handle).checked()?;
        cusparseSetStream(handle, queue.stream.cu_stream().cast()).checked()?;
        cusparseCreateCsr(
            &mut matrix,
            n,
            n,
            nnz,
            offsets,
            columns,
            values,
            INT,
            INT,
            FROM_ZERO,
            COMPLEX,
        )
        .checked()?;
    }
    let own = |iterations| z.bicgstab(&rhs, &inverse, &[0.0], iterations)?.solution.download();
    // SAFETY: the handle and the descriptor were made above, for this size.
    let library =
        |iterations| unsafe { library_bicgstab(handle, matrix, &diagonal, &rhs, iterations) };
    let race = Race {
        own_seconds: seconds(queue, |_| own(ITERATIONS).map(drop))? / ITERATIONS as f64,
        library_seconds: seconds(queue, |_| library(ITERATIONS).map(drop))? / ITERATIONS as f64,
        disagreement: (own(4)? - library(4)?).norm_l2() / own(4)?.norm_l2(),
    };
    // SAFETY: neither is used again.
    unsafe { cusparseDestroySpMat(matrix).result().and(cusparseDestroy(handle).result()) }
        .checked()
        .map(|()| race)
}

/// # Safety
/// `matrix` and `scales` have the size of `rhs`, and `sparse` is on its stream.
unsafe fn library_bicgstab(
    sparse: cusparseHandle_t,
    matrix: cusparseSpMatDescr_t,
    scales: &Array<Complex64>,
    rhs: &Columns,
    iterations: usize,
) -> DeviceResult<Matrix> {
    let (blas, n, zeros) = (rhs.queue.blas()?, rhs.rows as i32, || rhs.zeros(1));
    let vectors = [zeros()?, rhs.copied()?, rhs.copied()?, zeros()?, zeros()?, zeros()?, zeros()?];
    let (b, [x, r, p, y, z, v, t]) =
        (rhs.start().cast(), vectors.each_ref().map(|all| all.start().cast()));
    let (zero, left) = (Scalar(Complex64::ZERO), cublasSideMode_t::CUBLAS_SIDE_LEFT);
    let (one, zero, mut views, mut bytes) = (ONE.pointer(), zero.pointer(), [null_mut(); 4], 0);
    // SAFETY: every vector has the matrix's size, and every descriptor is destroyed after its last
    // use.
    unsafe {
        let precondition = |from, to| {
            cublasZdgmm(blas, left, n, 1, from, n, scales.start.cast(), 1, to, n).checked()
        };
        let add = |to, by: Complex64, from| {
            cublasZaxpy_v2(blas, n, Scalar(by).pointer(), from, 1, to, 1).checked()
        };
        let dot = |a, b| {
            let mut sum = Scalar(Complex64::ZERO);
            cublasZdotc_v2(blas, n, a, 1, b, 1, std::ptr::from_mut(&mut sum).cast())
                .checked()
                .map(|()| sum.0)
        };
        for (view, vector) in views.iter_mut().zip(&[3, 5, 4, 6]) {
            cusparseCreateDnVec(view, n.into(), vectors[*vector].start().cast(), COMPLEX)
                .checked()?;
        }
        let [from, to, ..] = views;
        cusparseSpMV_bufferSize(
            sparse, N, one, matrix, from, zero, to, COMPLEX, METHOD, &mut bytes,
        )
        .checked()?;
        let buffer = Array::<u8>::uninitialised(&rhs.queue, bytes)?;
        let work = buffer.start.cast();
        cusparseSpMV_preprocess(sparse, N, one, matrix, from, zero, to, COMPLEX, METHOD, work)
            .checked()?;
        let multiply = |from, to| {
            cusparseSpMV(sparse, N, one, matrix, from, zero, to, COMPLEX, METHOD, work).checked()
        };
        let mut rho = dot(b, r)?;
        for iteration in 0..iterations {
            precondition(p, y)?;
            multiply(views[0], views[1])?;
            let alpha = rho / dot(b, v)?;
            add(r, -alpha, v)?;
            precondition(r, z)?;
            multiply(views[2], views[3])?;
            let omega = dot(t, r)? / dot(t, t)?;
            add(x, alpha, y)?;
            add(x, omega, z)?;
            add(r, -omega, t)?;
            if iteration % 16 == 15 {
                dot(r, r)?;
            }
            let earlier = std::mem::replace(&mut rho, dot(b, r)?);
            add(p, -omega, v)?;
            let beta = Scalar(rho / earlier * alpha / omega);
            cublasZscal_v2(blas, n, beta.pointer(), p, 1).checked()?;
            add(p, Complex64::ONE, r)?;
        }
        views.into_iter().try_for_each(|view| cusparseDestroyDnVec(view).checked())?;
    }
    vectors[0].download()
}
