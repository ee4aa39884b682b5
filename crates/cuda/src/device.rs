//! Starts CUDA and compiles the kernels.

use crate::backend::GpuBackend;
use crate::error::{Checked, require};
use crate::queue::{Kernel, Queue};
use crate::scene::Geometry;
use cudarc::cublas::{self, CudaBlas};
use cudarc::driver::{self, CudaContext, CudaFunction};
use cudarc::nvrtc::{self, Ptx};
use planarem_linalg::{DeviceError, DeviceResult};
use planarem_mom::Discretisation;
use planarem_solve::backend::{Device, Flops};
use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex, PoisonError};
use strum::VariantNames;

const SOURCE: &str = concat!(
    include_str!("../kernels/a_complex.cu"),
    include_str!("../kernels/b_blocks.cu"),
    include_str!("../kernels/c_reactions.cu"),
    include_str!("../kernels/d_fill.cu"),
    include_str!("../kernels/e_ldlt.cu"),
    include_str!("../kernels/f_bicgstab.cu"),
    include_str!("../kernels/g_term_fill.cu"),
    include_str!("../kernels/h_terms.cu"),
    include_str!("../kernels/z_layout.cu"),
);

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
            (compile(&format!("--gpu-architecture=sm_{major}{minor}")), blas.join())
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

/// To machine code rather than PTX, which a driver older than the compiler could not read.
fn compile(architecture: &str) -> DeviceResult<Vec<u8>> {
    let failed = |why: String| {
        DeviceError::Failed(format!("the kernels do not compile for this GPU: {why}"))
    };
    let refused = |error: nvrtc::result::NvrtcError| failed(format!("{:?}", error.0));
    let source = CString::new(SOURCE).expect("the kernels are text");
    let program = nvrtc::result::create_program(&source, None).map_err(refused)?;
    // SAFETY: the program lives until it is destroyed here, and the buffer has the size asked for.
    unsafe {
        let binary = nvrtc::result::compile_program(program, &[architecture]).and_then(|()| {
            let mut size = 0;
            nvrtc::sys::nvrtcGetCUBINSize(program, &mut size).result()?;
            let mut binary = vec![0u8; size];
            nvrtc::sys::nvrtcGetCUBIN(program, binary.as_mut_ptr().cast()).result().map(|()| binary)
        });
        let log = nvrtc::result::get_program_log(program).map_err(refused)?;
        nvrtc::result::destroy_program(program).map_err(refused)?;
        binary.map_err(|_| failed(CStr::from_ptr(log.as_ptr()).to_string_lossy().into()))
    }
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
