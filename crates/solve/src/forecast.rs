//! The cost model: the time and memory of each solver, from counts that the mesh gives cheaply.
//!
//! The rates are fitted to the tables of `docs/performance.md`. They need only rank the solvers.

use crate::hierarchical::Tree;
use planarem_mom::Model;
use planarem_mom::integrals::NearPairs;
use std::sync::{Arc, OnceLock};

/// Below this the dense solver is as quick, or nearly, and approximates nothing.
pub const FEWEST_FOR_FAST: usize = 3000;
/// Below this it factors every frequency afresh.
const FEWEST_FOR_REUSE: usize = 6000;

const COMPLEX_BYTES: f64 = 16.0;
const PROGRAM_BYTES: f64 = 30e6;
/// The context, the libraries and their work space.
const CUDA_BYTES: f64 = 100e6;
/// Threads speed the work up by their number to this power.
const THREAD_SCALING: f64 = 0.85;
/// Real operations per second in a factorisation.
const CORE_FLOPS: f64 = 50e9;
const GPU_FLOPS: f64 = 35e12;
/// How many cores a GPU is worth in a fill.
const GPU_CORES_IN_FILL: f64 = 250.0;
/// Of the hierarchical solver: at each frequency, with those for its start and its residual.
const USUAL_PRODUCTS: f64 = 7.0;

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

/// For each near pair, each class of parallel rectangles and each other class: at the set-up, at each
/// frequency, and at the peak.
const NEAR_SECONDS: [f64; 3] = [2e-7, 2e-6, 1e-5];
const NEAR_SECONDS_PER_SOLVE: [f64; 3] = [0.0, 3e-7, 3e-7];
const NEAR_BYTES: [f64; 3] = [12.0, 300.0, 1100.0];

/// What depends on the kind of mesh. Manhattan meshes have cheaper pairs.
struct MeshRates {
    dense_entry_seconds: f64,
    entries_per_far_pair: f64,
}

const MANHATTAN: MeshRates = MeshRates { dense_entry_seconds: 8e-9, entries_per_far_pair: 1200.0 };
const GENERAL: MeshRates = MeshRates { dense_entry_seconds: 3e-8, entries_per_far_pair: 2500.0 };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Dense,
    Thresholded,
    Hierarchical,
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

/// Bytes that are always on the host, and those that are where the work is done.
struct Memory {
    host: f64,
    working: f64,
}

pub struct CostModel {
    pub model: Arc<Model>,
    near_pairs: OnceLock<[f64; 3]>,
    /// With its counts.
    tree: OnceLock<(Arc<Tree>, [usize; 2])>,
}

impl CostModel {
    pub fn new(model: Model) -> Self {
        Self { model: Arc::new(model), near_pairs: OnceLock::new(), tree: OnceLock::new() }
    }

    pub(crate) fn tree(&self) -> &(Arc<Tree>, [usize; 2]) {
        self.tree.get_or_init(|| {
            let tree = Tree::of_mesh(&self.model);
            let counts = tree.counts(&self.model);
            (tree.into(), counts)
        })
    }

    fn of_near_pairs(&self, rates: [f64; 3]) -> f64 {
        let counts = self.near_pairs.get_or_init(|| NearPairs::forecast(&self.model.elements));
        counts.iter().zip(rates).map(|(count, rate)| count * rate).sum()
    }

    /// The thresholded solver starts with a dense solve, and is forecast as one.
    pub fn forecast(&self, method: Method, work: Workload) -> Forecast {
        let rates = if self.model.is_manhattan() { MANHATTAN } else { GENERAL };
        let team = (work.threads.max(1) as f64).powf(THREAD_SCALING);
        let pairs = (self.model.z_profiles.len() * (self.model.z_profiles.len() + 1) / 2) as f64;
        let tables = work.solves as f64 * pairs * TABLE_SECONDS;
        let cores = if work.processor == Processor::Gpu { GPU_CORES_IN_FILL } else { team };
        let shared = (tables + self.of_near_pairs(NEAR_SECONDS)) / team
            + work.solves as f64 * self.of_near_pairs(NEAR_SECONDS_PER_SOLVE) / cores;
        let both = self.of_near_pairs(NEAR_BYTES);
        let (seconds, Memory { host, working }) = match method {
            Method::Dense | Method::Thresholded => self.dense(work, team, rates),
            Method::Hierarchical => self.hierarchical(work, team, rates),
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
        let factors = if self.model.unknowns() < FEWEST_FOR_REUSE { solves } else { solves.sqrt() };
        let reuse = (solves - factors) * REUSE_SECONDS * unknowns.powi(2);
        let matrix = match work.processor {
            Processor::Cpu => (factors * flops / CORE_FLOPS + solves * fill + reuse) / team,
            Processor::Gpu => solves * (flops / GPU_FLOPS + fill / GPU_CORES_IN_FILL),
        };
        let memory = Memory {
            // The ports' blocks, their fields on the cells, and the solutions.
            host: 15.0 * COMPLEX_BYTES * unknowns * columns,
            working: COMPLEX_BYTES * unknowns.powi(2),
        };
        (matrix + solves * ports, memory)
    }

    fn hierarchical(&self, work: Workload, team: f64, rates: MeshRates) -> (f64, Memory) {
        let [near, far_pairs] = self.tree().1.map(|count| count as f64);
        let (unknowns, columns) = (self.model.unknowns() as f64, self.model.columns() as f64);
        let (solves, far) = (work.solves as f64, rates.entries_per_far_pair * far_pairs);
        // The upper levels of a small tree have too few clusters for many threads.
        let team = team.min((unknowns / 800.0).sqrt().max(2.0));
        let cores = if work.processor == Processor::Gpu { GPU_CORES_IN_FILL } else { team };
        let fill = 2.0 * rates.dense_entry_seconds * near / cores + 2e-8 * far / team;
        let factor = 1.5e-7 * near;
        let product = 1e-9 * (near + far) * (columns + 8.0);
        let on_host = 5e-5 * unknowns + solves.sqrt() * factor + solves * USUAL_PRODUCTS * product;
        let memory = Memory {
            host: COMPLEX_BYTES * (2.0 * near + far + unknowns * (200.0 + 40.0 * columns)),
            working: if work.processor == Processor::Gpu { COMPLEX_BYTES * near } else { 0.0 },
        };
        (solves * fill + on_host / team, memory)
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
