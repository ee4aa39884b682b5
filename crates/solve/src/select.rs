//! The one place that chooses the method and the device. It goes by forecasts, never by the clock.

use crate::backend::{Device, Flops};
use crate::cpu::Cpu;
use crate::forecast::{
    CostModel, FEWEST_FOR_FAST, Forecast, Method, Precision, Processor, Workload,
};
use crate::hierarchical::Outline;
use crate::reduced::Limits;
use crate::solver::{Schedule, Solver};
use crate::thresholded::Thresholding;
use planarem_mom::{Diagnostic, Discretisation};
use std::sync::Arc;

/// Starting CUDA takes about a second, so a job that the CPU ends in this time stays there.
const SMALL_JOB_SECONDS: f64 = 1.5;
/// A laptop can spare this much. A dense solver that takes more must be that much quicker, squared.
const MODEST_BYTES: f64 = 2e9;

#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// `None` leaves the choice to [`select`].
    pub method: Option<Method>,
    pub processor: Option<Processor>,
    pub precision: Option<Precision>,
    /// Whether the mesh's mirrors may be used.
    pub is_folded: bool,
    pub thresholding: Thresholding,
    /// The lowest frequency that will be solved, and the highest.
    pub band: [f64; 2],
    pub solves: usize,
    /// How many problems like this one gain from one start of a GPU.
    pub variants: usize,
    pub threads: usize,
    pub free_host_bytes: u64,
}

impl Request {
    fn on(&self, gpu: Option<Flops>) -> Workload {
        let Self { solves, threads, band, is_folded, .. } = *self;
        Workload { solves, threads, gpu, band, is_folded }
    }
}

pub struct Selection<G> {
    /// `None` for the CPU.
    pub gpu: Option<G>,
    pub device_reason: DeviceReason,
    pub schedule: Schedule,
    /// For the CPU, if that is to take over from a GPU that fails.
    pub spare: Option<Schedule>,
    /// The forecast of the method that lost, if there was a contest.
    pub runner_up: Option<Forecast>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DeviceReason {
    Asked,
    SmallJob,
    SlowOnCpu { seconds: f64 },
    SlowOnGpu { seconds: f64 },
    NoGpu(String),
    GpuTooSmall { free_bytes: u64 },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    NoGpu(String),
    TooLarge { processor: Processor, needed_bytes: u64, free_bytes: u64 },
}

/// One for each method that may be used, the fastest first. Thresholding is slower than the dense
/// solver in every table of the benchmark, so it must be asked for.
fn candidates(costs: &CostModel, request: &Request, gpu: Option<Flops>) -> Vec<Forecast> {
    let work = request.on(gpu);
    let request = &Request {
        method: if costs.model.needs_dense() { Some(Method::Dense) } else { request.method },
        ..*request
    };
    let contender = (request.method.is_none() && costs.model.unknowns() >= FEWEST_FOR_FAST)
        .then_some(Method::Hierarchical);
    let methods = match (request.method.unwrap_or(Method::Dense), request.precision) {
        (Method::Dense, None) => vec![Method::Reduced, Method::Dense],
        (Method::Dense, Some(Precision::Mixed)) => vec![Method::Reduced],
        (method, _) => vec![method],
    };
    let methods = methods.into_iter().chain(contender);
    let mut forecasts: Vec<_> = methods.map(|method| costs.forecast(method, work)).collect();
    let burden = |own: &Forecast| {
        let is_avoidable = contender.is_some_and(|other| other != own.method);
        own.seconds
            * (f64::from(is_avoidable) * own.host_bytes as f64 / MODEST_BYTES).max(1.0).powi(2)
    };
    forecasts.sort_by(|a, b| burden(a).total_cmp(&burden(b)));
    forecasts
}

/// The fastest method that fits the host's memory, or else the smallest.
pub fn fastest_on_cpu(costs: &CostModel, request: &Request) -> Result<Forecast, Forecast> {
    let all = candidates(costs, request, None);
    let smallest = all.iter().fold(all[0], |a, &b| if b.host_bytes < a.host_bytes { b } else { a });
    all.into_iter().find(|forecast| forecast.host_bytes <= request.free_host_bytes).ok_or(smallest)
}

/// `start_gpu` is called only if a GPU is wanted.
pub fn select<G: Device>(
    costs: &CostModel,
    request: &Request,
    start_gpu: impl FnOnce() -> Result<G, String>,
) -> Result<Selection<G>, Refusal> {
    let (on_cpu, host) = (fastest_on_cpu(costs, request), request.free_host_bytes);
    let (Ok(Forecast { seconds, .. }) | Err(Forecast { seconds, .. })) = on_cpu;
    let seconds = seconds * request.variants.max(1) as f64;
    let (wants_gpu, mut reason) = match request.processor {
        Some(asked) => (asked == Processor::Gpu, DeviceReason::Asked),
        None if seconds <= SMALL_JOB_SECONDS && on_cpu.is_ok() => (false, DeviceReason::SmallJob),
        None => (true, DeviceReason::SlowOnCpu { seconds }),
    };
    let too_large = |processor, needed_bytes, free_bytes| Refusal::TooLarge {
        processor,
        needed_bytes,
        free_bytes,
    };
    let insists = request.processor.is_some();
    match wants_gpu.then(start_gpu) {
        None => {}
        Some(Err(why)) if insists => return Err(Refusal::NoGpu(why)),
        Some(Err(why)) => reason = DeviceReason::NoGpu(why),
        Some(Ok(gpu)) => {
            let (all, free) =
                (candidates(costs, request, Some(gpu.flops())), gpu.free_bytes().unwrap_or(host));
            match all.iter().find(|forecast| forecast.device_bytes <= free) {
                Some(chosen)
                    if !insists && on_cpu.is_ok_and(|own| own.seconds < chosen.seconds) =>
                {
                    reason = DeviceReason::SlowOnGpu { seconds: chosen.seconds };
                }
                Some(chosen) if chosen.host_bytes > host => {
                    return Err(too_large(Processor::Cpu, chosen.host_bytes, host));
                }
                Some(chosen) => {
                    let spare = on_cpu.ok().filter(|_| !insists);
                    let spare = spare.map(|own| schedule(costs, request, &own, None));
                    return Ok(Selection {
                        spare,
                        ..selection(costs, request, chosen, Some((gpu, free)), reason)
                    });
                }
                None if insists || free > host => {
                    let least = all.iter().map(|forecast| forecast.device_bytes).min();
                    return Err(too_large(Processor::Gpu, least.unwrap_or(0), free));
                }
                None => reason = DeviceReason::GpuTooSmall { free_bytes: free },
            }
        }
    }
    let chosen = on_cpu.map_err(|smallest| too_large(Processor::Cpu, smallest.host_bytes, host))?;
    Ok(selection(costs, request, &chosen, None, reason))
}

/// How many frequencies are solved at once, as far as the host decides. They may take half of its memory.
pub fn workers(
    costs: &CostModel,
    request: &Request,
    chosen: &Forecast,
    gpu: Option<Flops>,
) -> usize {
    let room =
        1 + (request.free_host_bytes / 2).saturating_sub(chosen.host_bytes) / chosen.worker_bytes;
    costs.concurrency(chosen.method, request.on(gpu)).min(room as usize).min(request.solves).max(1)
}

/// `gpu` comes with its free bytes.
fn schedule(
    costs: &CostModel,
    request: &Request,
    chosen: &Forecast,
    gpu: Option<(Flops, u64)>,
) -> Schedule {
    let (is_reduced, (flops, free)) = (chosen.method == Method::Reduced, gpu.unzip());
    let on_gpu = free.filter(|_| !is_reduced).map_or(u64::MAX, |free| free / chosen.device_bytes);
    let spare_bytes = free.map_or_else(
        || request.free_host_bytes - chosen.host_bytes,
        |free| free - chosen.device_bytes,
    );
    let limits = Limits {
        most_terms: costs.most_terms(request.on(flops), spare_bytes / 2),
        is_folded: request.is_folded,
        steps_per_factor: costs.steps_per_factor(Method::Reduced, flops),
    };
    Schedule {
        method: chosen.method,
        workers: workers(costs, request, chosen, flops).min(on_gpu as usize / 2).max(1),
        steps_per_factor: costs.steps_per_factor(Method::Dense, flops),
        reduced: is_reduced.then_some((limits, request.band)),
        thresholding: request.thresholding,
        outline: (chosen.method == Method::Hierarchical)
            .then(|| Outline { tree: costs.tree().0.clone(), band: request.band }),
    }
}

fn selection<G: Device>(
    costs: &CostModel,
    request: &Request,
    chosen: &Forecast,
    gpu: Option<(G, u64)>,
    device_reason: DeviceReason,
) -> Selection<G> {
    let card = gpu.as_ref().map(|(gpu, free)| (gpu.flops(), *free));
    let is_other = |own: &Forecast| {
        (own.method == Method::Hierarchical) != (chosen.method == Method::Hierarchical)
    };
    Selection {
        gpu: gpu.map(|(gpu, _)| gpu),
        device_reason,
        schedule: schedule(costs, request, chosen, card),
        spare: None,
        runner_up: candidates(costs, request, card.unzip().0).into_iter().find(is_other),
    }
}

impl<G: Device> Selection<G> {
    pub fn device_name(&self) -> String {
        self.gpu.as_ref().map_or_else(|| Cpu.name(), Device::name)
    }

    pub fn solver(&self, discretisation: Arc<Discretisation>) -> Result<Solver, Diagnostic> {
        match &self.gpu {
            Some(gpu) => {
                Solver::with_spare(discretisation, gpu, &self.schedule, self.spare.clone())
            }
            None => Solver::new(discretisation, &Cpu, &self.schedule),
        }
    }
}
