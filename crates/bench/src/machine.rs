//! The device under test, and its measured ceilings.

use crate::{Outcome, duration};
use num_complex::Complex64;
use planarem::{Device, Options};
use planarem_cuda::{Gpu, yardsticks};
use planarem_linalg::{Matrix, multiply_add};
use planarem_mom::{Discretisation, Model};
use planarem_solve::backend::Device as _;
use planarem_solve::{
    CostModel, Cpu, Method, Precision, Processor, Request, Solver, Thresholding, select,
};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub struct Machine {
    pub gpu: Option<Gpu>,
}

impl Machine {
    pub fn new(cpu_only: bool) -> Self {
        let (gpu, seconds) = timed(|| if cpu_only { None } else { Gpu::start().ok() });
        println!("Device: {}. Host: {}.", gpu.as_ref().map_or(Cpu.name(), Gpu::name), Cpu.name());
        if gpu.is_some() {
            println!("Starting CUDA took {}, which no table counts.", duration(seconds));
        }
        Self { gpu }
    }

    pub fn processor(&self) -> Processor {
        if self.gpu.is_some() { Processor::Gpu } else { Processor::Cpu }
    }

    pub fn options(&self) -> Options {
        Options::default().device(if self.gpu.is_some() { Device::Gpu } else { Device::Cpu })
    }

    /// For so many frequencies. It is the dense one unless it has a `tolerance` for thresholding.
    pub fn solver(&self, model: &Model, tolerance: Option<f64>, solves: usize) -> Outcome<Solver> {
        let request = Request {
            band: model.band,
            method: Some(tolerance.map_or(Method::Dense, |_| Method::Thresholded)),
            processor: Some(self.processor()),
            precision: Some(Precision::Double),
            is_folded: true,
            thresholding: Thresholding { tolerance, jacobi: false },
            solves,
            variants: 1,
            threads: rayon::current_num_threads(),
            free_host_bytes: u64::MAX,
        };
        let costs = CostModel::new(model.clone());
        let selection = select(&costs, &request, || self.gpu.clone().ok_or(String::new()));
        Ok(selection
            .map_err(|why| format!("{why:?}"))?
            .solver(Arc::new(Discretisation::new(costs.model)))?)
    }

    /// Real operations per second in a large complex product, and bytes per second in a copy.
    pub fn ceilings(&self) -> Outcome<[f64; 2]> {
        if let Some(gpu) = &self.gpu {
            return Ok(yardsticks::ceilings(gpu)?);
        }
        const SIZE: usize = 3000;
        let a = Matrix::from_fn(SIZE, SIZE, |i, j| Complex64::cis((i * j + i) as f64));
        let mut c = a.clone();
        let multiply = least(|| {
            Ok(timed(|| multiply_add(c.as_mut(), Complex64::ONE, a.as_ref(), a.as_ref())).1)
        })?;
        let copy = least(|| Ok(timed(|| c.copy_from(&a)).1))?;
        let size = SIZE as f64;
        Ok([8.0 * size.powi(3) / multiply, 32.0 * size * size / copy])
    }

    /// What `work` returns, and the most bytes meanwhile: of the whole process as Linux counts
    /// them, and of those missing from the GPU's free memory, counted from an arbitrary zero.
    pub fn with_peaks<T>(&self, work: impl FnOnce() -> T) -> (T, [u64; 2]) {
        let free = || self.gpu.as_ref().and_then(Gpu::free_bytes);
        let is_done = AtomicBool::new(false);
        let was_reset = std::fs::write("/proc/self/clear_refs", "5").is_ok();
        let (result, (least_free, most_resident)) = std::thread::scope(|scope| {
            let watcher = scope.spawn(|| {
                let (mut least, mut resident) = (free(), status_kibibytes("VmRSS:"));
                while !is_done.load(Relaxed) {
                    resident = resident.max(status_kibibytes("VmRSS:"));
                    least = least.min(free());
                    std::thread::sleep(Duration::from_millis(10));
                }
                (least, resident)
            });
            let result = work();
            is_done.store(true, Relaxed);
            (result, watcher.join().unwrap_or_default())
        });
        let kibibytes = if was_reset { status_kibibytes("VmHWM:") } else { most_resident };
        (result, [1024 * kibibytes.unwrap_or(0), least_free.map_or(0, |free| u64::MAX - free)])
    }

    /// The same on the device alone.
    pub fn with_peak_bytes<T>(&self, work: impl FnOnce() -> T) -> (T, Option<u64>) {
        let at_rest = self.with_peaks(|| ()).1[1];
        let (result, [host, gpu]) = self.with_peaks(work);
        let bytes = if self.gpu.is_some() { gpu.saturating_sub(at_rest) } else { host };
        (result, (bytes > 0).then_some(bytes))
    }
}

fn status_kibibytes(key: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.split_whitespace().skip_while(|&word| word != key).nth(1)?.parse().ok()
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}

/// The least of three times: what else the machine does can only add to one.
pub fn least(mut seconds: impl FnMut() -> Outcome<f64>) -> Outcome<f64> {
    Ok(seconds()?.min(seconds()?).min(seconds()?))
}
