//! Starts CUDA.

use crate::backend::GpuBackend;
use crate::error::{Checked, require};
use crate::queue::{Kernel, Queue};
use crate::scene::Geometry;
use cudarc::cublas::{self, CudaBlas};
use cudarc::driver::{self, CudaContext, CudaFunction};
use cudarc::nvrtc::{self, Ptx};
use planarem_linalg::DeviceResult;
use planarem_mom::Discretisation;
use planarem_solve::backend::{Device, Flops};

use std::sync::{Arc, Mutex, PoisonError};
use strum::VariantNames;

/// The first CUDA device, ready to run our kernels.
#[derive(Clone)]
pub struct Gpu {
    context: Arc<CudaContext>,
    kernels: Arc<[CudaFunction]>,
    name: String,
    flops: Flops,
}

impl Gpu {
    /// Only the first call that succeeds takes time.
    pub fn start() -> DeviceResult<Self> {
        static STARTED: Mutex<Option<Gpu>> = Mutex::new(None);
        let mut started = STARTED.lock().unwrap_or_else(PoisonError::into_inner);
        match &*started {
            Some(gpu) => Ok(gpu.clone()),
            None => Ok(started.insert(Self::new()?).clone()),
        }
    }

    fn new() -> DeviceResult<Self> {
        require("driver", driver::sys::is_culib_present)?;
        require("nvrtc", nvrtc::sys::is_culib_present)?;
        let context = CudaContext::new(0).checked()?;
        // SAFETY: each array is used on one stream, or is finished before it is shared.
        unsafe { context.disable_event_tracking() };
        let (major, minor) = context.compute_capability().checked()?;
        // cuBLAS takes as long to load as the kernels do to compile.
        let load_blas = || {
            require("cublas", cublas::sys::is_culib_present)?;
            CudaBlas::new(context.default_stream()).checked().map(drop)
        };
        let (binary, blas) = std::thread::scope(|scope| {
            let blas = scope.spawn(load_blas);
            (crate::kernels::binary(&format!("--gpu-architecture=sm_{major}{minor}")), blas.join())
        });
        blas.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let module = context.load_module(Ptx::from_binary(binary?)).checked()?;
        let kernels = Kernel::VARIANTS.iter().map(|name| module.load_function(name).checked());
        Ok(Self {
            name: context.name().checked()?,
            flops: peak_flops(&context)?,
            kernels: kernels.collect::<Result<_, _>>()?,
            context,
        })
    }

    pub(crate) fn queue(&self) -> DeviceResult<Queue> {
        Queue::new(self.context.new_stream().checked()?, self.kernels.clone())
    }
}

fn peak_flops(context: &CudaContext) -> DeviceResult<Flops> {
    use driver::sys::CUdevice_attribute::*;
    let of = |attribute| context.attribute(attribute).checked().map(f64::from);
    // The lanes of a multiprocessor, from the table of throughputs in the CUDA programming guide.
    let lanes = match context.compute_capability().checked()? {
        (6, 0) | (7, _) | (8, 0) => 64.0,
        _ => 128.0,
    };
    let hertz = 1e3 * of(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)?;
    let single = 2.0 * lanes * of(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? * hertz;
    Ok(Flops {
        single,
        double: single / of(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)?,
    })
}

impl Device for Gpu {
    type Backend = GpuBackend;

    fn name(&self) -> String {
        self.name.clone()
    }

    fn free_bytes(&self) -> Option<u64> {
        self.context.mem_get_info().ok().map(|(free, _)| free as u64)
    }

    fn flops(&self) -> Flops {
        self.flops
    }

    fn backends(
        &self,
        discretisation: &Arc<Discretisation>,
        count: usize,
    ) -> DeviceResult<Vec<GpuBackend>> {
        let queues = (0..count).map(|_| self.queue()).collect::<DeviceResult<Vec<_>>>()?;
        let geometry = Arc::new(Geometry::new(&queues[0], discretisation)?);
        Ok(queues.into_iter().map(|queue| GpuBackend::new(queue, geometry.clone())).collect())
    }
}
