//! NVIDIA's status codes as errors of a device.

use cudarc::cublas::result::CublasError;
use cudarc::cublas::sys::cublasStatus_t;
use cudarc::cusolver::result::CusolverError;
use cudarc::cusolver::sys::cusolverStatus_t;
#[cfg(feature = "yardsticks")]
use cudarc::cusparse::{result::CusparseError, sys::cusparseStatus_t};
use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;
use planarem_linalg::{DeviceError, DeviceResult};

pub trait Checked<T> {
    fn checked(self) -> DeviceResult<T>;
}

macro_rules! statuses {
    ($($library:literal: $error:ty, $status:ident::$is_full:ident;)*) => {$(
        impl Checked<()> for $status {
            fn checked(self) -> DeviceResult<()> {
                self.result().checked()
            }
        }

        impl<T> Checked<T> for Result<T, $error> {
            fn checked(self) -> DeviceResult<T> {
                self.map_err(|error| match error.0 {
                    $status::$is_full => DeviceError::OutOfMemory,
                    status => DeviceError::Failed(format!("{} reports {status:?}", $library)),
                })
            }
        }
    )*};
}

statuses! {
    "the NVIDIA driver": DriverError, CUresult::CUDA_ERROR_OUT_OF_MEMORY;
    "cuBLAS": CublasError, cublasStatus_t::CUBLAS_STATUS_ALLOC_FAILED;
    "cuSOLVER": CusolverError, cusolverStatus_t::CUSOLVER_STATUS_ALLOC_FAILED;
}

#[cfg(feature = "yardsticks")]
statuses! {
    "cuSPARSE": CusparseError, cusparseStatus_t::CUSPARSE_STATUS_ALLOC_FAILED;
}

/// cudarc panics on a library that is missing, so each is asked for first.
pub fn require(library: &str, is_present: unsafe fn() -> bool) -> DeviceResult<()> {
    // SAFETY: this only tries to load the library.
    let cause = match (unsafe { is_present() }, library) {
        (true, _) => return Ok(()),
        (_, "driver") => "the NVIDIA driver was not found".into(),
        _ => format!(
            "the CUDA library {library} was not found: install CUDA 13, and put its libraries on \
             the search path"
        ),
    };
    Err(DeviceError::Failed(cause))
}
