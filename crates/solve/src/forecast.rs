//! The cost model: the time and memory of each solver, from counts that the mesh gives cheaply.
//!
//! The rates are fitted to the tables of `docs/performance.md`. They need only rank the solvers.

use crate::pfft::Sizing;
use planarem_mom::Model;
use std::sync::{Arc, OnceLock};

/// Below this the dense solver wins on any machine, and factors every frequency afresh.
pub const FEWEST_FOR_PFFT: usize = 6000;

const COMPLEX_BYTES: f64 = 16.0;
const PROGRAM_BYTES: f64 = 30e6;
/// The context, the libraries and their work space.
const CUDA_BYTES: f64 = 100e6;
/// Threads speed the work up by their number to this power.
const THREAD_SCALING: f64 = 0.85;
/// Real operations per second in a factorisation.
const CORE_FLOPS: f64 = 50e9;
const GPU_FLOPS: f64 = 35e12;
/// How many cores a GPU is worth in the dense fill, and in the precorrected FFT's fill and product.
const GPU_CORES_IN_FILL: f64 = 250.0;
const GPU_CORES_IN_PFFT: f64 = 200.0;
/// Where the preconditioner reaches as far as a charge's field does, and where it reaches hardly anywhere.
const USUAL_ITERATIONS: f64 = 25.0;
const MOST_ITERATIONS: f64 = 600.0;
/// A basis function lies on two cells, so it has this many times the neighbours of either.
const FUNCTION_REACH: f64 = 1.17;
/// The entries of the preconditioner's factors, for each of its own.
const FILL_IN: f64 = 1.17;

/// For each pair of cells across a feed.
const MODE_SECONDS: f64 = 4.5e-5;
const MODE_BYTES: f64 = 12e3;
/// Those that stand for all of a semi-infinite line.
const FEED_CELLS_PER_COLUMN: f64 = 15.0;

/// Of Green's tables, for each pair of z-profiles and each frequency.
const TABLE_SECONDS: f64 = 5e-3;
/// Of the steps with an earlier factor, for each entry of Z and each frequency.
const REUSE_SECONDS: f64 = 3e-8;

/// Up to about this many unknowns a thread does better on a frequency of its own than in a team.
const UNKNOWNS_PER_THREAD: usize = 1500;
/// Above this many unknowns, the factorisation of one frequency fills a GPU.
const UNKNOWNS_THAT_FILL_A_GPU: usize = 16_000;
/// More streams than this only wait for the host.
const MOST_STREAMS: usize = 8;

/// What depends on the kind of mesh. Manhattan meshes have cheaper pairs, and far fewer kinds of
/// them.
struct MeshRates {
    dense_entry_seconds: f64,
    sparse_entry_seconds: f64,
    near_seconds_per_unknown: f64,
    near_bytes_per_unknown: f64,
    bytes_per_near_pair: f64,
}

const MANHATTAN: MeshRates = MeshRates {
    dense_entry_seconds: 8e-9,
    sparse_entry_seconds: 3e-8,
    near_seconds_per_unknown: 2e-5,
    near_bytes_per_unknown: 12e3,
    bytes_per_near_pair: 5.0,
};
const GENERAL: MeshRates = MeshRates {
    dense_entry_seconds: 3e-8,
    sparse_entry_seconds: 8e-8,
    near_seconds_per_unknown: 7e-4,
    near_bytes_per_unknown: 110e3,
    bytes_per_near_pair: 100.0,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Dense,
    Thresholded,
    Pfft,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    Cpu,
    Gpu,
}

#[derive(Clone, Copy, Debug)]
pub struct Workload {
    pub solves: usize,
    pub threads: usize,
    pub processor: Processor,
}

#[derive(Clone, Copy, Debug)]
pub struct Forecast {
    pub method: Method,
    pub seconds: f64,
    /// At the peak, with one frequency at a time.
    pub host_bytes: u64,
    pub device_bytes: u64,
}

/// Bytes that are always on the host, that are where the work is done, and that are in both places.
struct Memory {
    host: f64,
    working: f64,
    both: f64,
}

pub struct CostModel {
    pub model: Arc<Model>,
    sizing: OnceLock<Sizing>,
}

impl CostModel {
    pub fn new(model: Model) -> Self {
        Self { model: Arc::new(model), sizing: OnceLock::new() }
    }

    pub(crate) fn sizing(&self) -> &Sizing {
        self.sizing.get_or_init(|| Sizing::new(&self.model))
    }

    /// The thresholded solver starts with a dense solve, and is forecast as one.
    pub fn forecast(&self, method: Method, work: Workload) -> Forecast {
        let rates = if self.model.is_manhattan() { MANHATTAN } else { GENERAL };
        let team = (work.threads.max(1) as f64).powf(THREAD_SCALING);
        let pairs = (self.model.z_profiles.len() * (self.model.z_profiles.len() + 1) / 2) as f64;
        let tables = work.solves as f64 * pairs * TABLE_SECONDS;
        let shared =
            (tables + rates.near_seconds_per_unknown * self.model.unknowns() as f64) / team;
        let (seconds, Memory { host, working, both }) = match method {
            Method::Dense | Method::Thresholded => self.dense(work, team, rates),
            Method::Pfft => self.pfft(work, team, rates),
        };
        let (for_feeds, of_feeds) = self.feeds(work, team);
        let (seconds, host) = (seconds + shared + for_feeds, host + of_feeds);
        let (host, device) = match work.processor {
            Processor::Cpu => (host + working + both, 0.0),
            Processor::Gpu => (host + both, CUDA_BYTES + working + both),
        };
        let [host_bytes, device_bytes] = [PROGRAM_BYTES + host, device].map(|bytes| bytes as u64);
        Forecast { method, seconds, host_bytes, device_bytes }
    }

    /// The seconds and the host's bytes for the modes of the feeds, and for their fields on the mesh.
    fn feeds(&self, work: Workload, team: f64) -> (f64, f64) {
        let (mut seconds, mut bytes) = (0.0, 0.0);
        let cores = if work.processor == Processor::Gpu { GPU_CORES_IN_FILL } else { team };
        for [across, waves] in self.model.feed_sizes().map(|sizes| sizes.map(|n| n as f64)) {
            let pairs = self.model.cells() as f64 * FEED_CELLS_PER_COLUMN * across;
            seconds += MODE_SECONDS * across.powi(2) / team + pairs * (2e-8 + 4e-9 * waves) / cores;
            bytes += MODE_BYTES * across.powi(2);
        }
        (work.solves as f64 * seconds, bytes)
    }

    fn dense(&self, work: Workload, team: f64, rates: MeshRates) -> (f64, Memory) {
        let (unknowns, columns) = (self.model.unknowns() as f64, self.model.columns() as f64);
        let solves = work.solves as f64;
        let (flops, fill) =
            (4.0 / 3.0 * unknowns.powi(3), rates.dense_entry_seconds * unknowns.powi(2));
        let ports = 2e-6 * unknowns * columns / team;
        // Of many frequencies with many unknowns, most reuse a factor.
        let factors = if self.model.unknowns() < FEWEST_FOR_PFFT { solves } else { solves.sqrt() };
        let reuse = (solves - factors) * REUSE_SECONDS * unknowns.powi(2);
        let matrix = match work.processor {
            Processor::Cpu => (factors * flops / CORE_FLOPS + solves * fill + reuse) / team,
            Processor::Gpu => solves * (flops / GPU_FLOPS + fill / GPU_CORES_IN_FILL),
        };
        let memory = Memory {
            // The ports' blocks, their fields on the cells, and the solutions.
            host: 15.0 * COMPLEX_BYTES * unknowns * columns,
            working: COMPLEX_BYTES * unknowns.powi(2),
            both: rates.near_bytes_per_unknown * unknowns,
        };
        (matrix + solves * ports, memory)
    }

    fn pfft(&self, work: Workload, team: f64, rates: MeshRates) -> (f64, Memory) {
        let (model, sizing) = (&self.model, self.sizing());
        let [cells, unknowns, columns, profiles] =
            [model.cells(), model.unknowns(), model.columns(), model.z_profiles.len()]
                .map(|n| n as f64);
        let [entries, preconditioner_entries, near_pairs] =
            sizing.neighbours.map(|count| count * unknowns.powi(2) / cells * FUNCTION_REACH);
        let factors = FILL_IN * preconditioner_entries;
        // Sources and fields of four components on each z-profile, and a spectrum for each pair.
        let nodes = sizing.lattice.nodes() as f64 * (8.0 * profiles + profiles * profiles);
        let iterations = (USUAL_ITERATIONS * model.screening / sizing.preconditioner_range)
            .clamp(USUAL_ITERATIONS, MOST_ITERATIONS);
        let krylov = unknowns * columns * (sizing.restart as f64).min(iterations);
        let other_vectors = 12.0 * unknowns * columns;
        let (indices, projections) = (14.0 * preconditioner_entries + 4.0 * entries, 600.0 * cells);
        let memory = Memory {
            host: COMPLEX_BYTES * (factors + other_vectors) + indices + 500.0 * cells,
            working: COMPLEX_BYTES * (entries + nodes + krylov),
            both: rates.bytes_per_near_pair * near_pairs + projections,
        };

        let (setup, factorisation) = (1e-7 * entries, 1e-7 * factors);
        let product = 1e-9 * (entries * (columns + 2.0) + 30.0 * nodes * columns);
        let precondition = 2e-9 * (factors + (krylov + other_vectors) / 4.0) * (columns + 2.0);
        let cores = if work.processor == Processor::Gpu { GPU_CORES_IN_PFFT } else { team };
        let on_device = (entries * rates.sparse_entry_seconds + iterations * product) / cores;
        let on_host = (factorisation + iterations * precondition) / team;
        let spectra = 0.1;
        (setup / team + work.solves as f64 * (on_device + on_host + spectra), memory)
    }

    /// How many frequencies are worth solving at once.
    pub(crate) fn concurrency(&self, work: Workload) -> usize {
        let unknowns = self.model.unknowns().max(1);
        match work.processor {
            Processor::Cpu => work.threads / (unknowns / UNKNOWNS_PER_THREAD).max(1),
            // The host's part of each frequency needs a thread.
            Processor::Gpu => {
                (UNKNOWNS_THAT_FILL_A_GPU / unknowns).min(work.threads).min(MOST_STREAMS)
            }
        }
    }

    /// How many steps of a triangular solve and a product take as long as a factorisation.
    pub(crate) fn steps_per_factor(&self, processor: Processor) -> usize {
        match processor {
            // A step on few columns is bound by memory, and costs as much as one on four.
            Processor::Cpu => self.model.unknowns() / (16 * self.model.columns().max(4)),
            // A triangular solve is a long chain of small steps, which suits a GPU badly.
            Processor::Gpu => self.model.unknowns() / 2000,
        }
    }
}
