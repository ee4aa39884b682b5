//! The cost model: the time and memory of each solver, from counts that the mesh gives cheaply.
//!
//! The rates are fitted to the examples and to real layouts, for a core of a Xeon (Sapphire Rapids).
//! docs/performance.md has the errors.

use crate::backend::Flops;
use crate::hierarchical::Tree;
use planarem_mom::Model;
use planarem_mom::enclosure::Enclosure;
use planarem_mom::integrals::NearPairs;
use std::f64::consts::PI;
use std::sync::{Arc, OnceLock};

/// Below this the dense solver is as quick, or nearly, and approximates nothing.
pub const FEWEST_FOR_FAST: usize = 3000;

const COMPLEX_BYTES: f64 = 16.0;
const PROGRAM_BYTES: f64 = 19e6;
/// The context, the libraries and their work space.
const CUDA_BYTES: f64 = 100e6;
/// Threads speed the work up by their number to this power.
const THREAD_SCALING: f64 = 0.85;
/// Real operations per second in a factorisation.
const CORE_FLOPS: f64 = 40e9;
/// So many of a GPU's operations per second are worth a core in a fill.
const GPU_FLOPS_PER_CORE: f64 = 67e9;
/// Of a fill of the terms: the pairs' geometry is in double precision.
const DOUBLE_SHARE_OF_TERMS: f64 = 0.1;

/// At each frequency, for each pair of cells across a feed.
const MODE_SECONDS: f64 = 9e-6;
const MODE_BYTES: f64 = 8e3;
/// For each cell across a feed and each along it.
const FEED_BYTES: f64 = 240.0;
/// For each cell of a feed and each that sees it, and the share more for each wave beyond two.
const FEED_SECONDS: f64 = 1.1e-8;
const SHARE_OF_WAVE: f64 = 0.1;

/// Of Green's tables, at each frequency and for each pair of z-profiles.
const TABLE_SECONDS: f64 = 1.8e-3;
const TABLE_BYTES: f64 = 3.4e5;
/// The reduced solver keeps the samples of every frequency.
const SAMPLE_BYTES: f64 = 5e4;

/// Of the dense solver at each frequency: the steps with an earlier factor, for each entry of Z, and the
/// ports' blocks and solutions, for each unknown and column.
const REUSE_SECONDS: f64 = 3.7e-8;
const COLUMN_SECONDS: f64 = 3.8e-6;
const COLUMN_BYTES: f64 = 240.0;

/// Of the reduced solver: its terms, and those for each radian that the band spans across the layout, each
/// neper from its bottom to its top, and each z-profile.
const TERMS: [f64; 4] = [3.4, 0.33, 0.85, 0.27];
const MOST_NEPERS: f64 = 6.0;
const MOST_TERMS: f64 = 64.0;
/// For each byte of the terms and the factor, and for each entry of their products with the space.
const STORED_SECONDS: f64 = 1.5e-9;
const SPACE_SECONDS: f64 = 2e-9;
/// For each unknown and frequency, the steps that grow the space one after another. The first frequency takes as
/// many as ten later ones.
const GROWTH_SECONDS: f64 = 4.5e-6;
const FIRST_GROWTH: f64 = 10.0;
/// For each entry of the space, and for each term too.
const SPACE_BYTES: [f64; 2] = [100.0, 12.0];

/// Of the hierarchical solver, for each unknown: the skeletons, and the sums up and down the tree at each
/// frequency.
const SKELETON_SECONDS: f64 = 5.6e-5;
const SKELETON_BYTES: f64 = 8900.0;
const TREE_SECONDS: f64 = 5e-5;
/// For each entry of its near blocks: a fill, a factorisation, and the products with one column.
const BLOCK_SECONDS: [f64; 3] = [3e-8, 1.1e-7, 1.6e-8];
const BLOCK_BYTES: f64 = 22.0;
/// For each unknown and column, and each solution that is kept.
const SOLUTION_BYTES: f64 = 190.0;
const MOST_SOLUTIONS: f64 = 26.0;

/// On a GPU: the host's noting of the tasks, for each unknown, at the set-up and at each frequency; the waits
/// for batches at each frequency; and how much slower small matrices are than a fill.
const SCRIPT_SECONDS: f64 = 2e-5;
const BATCH_SECONDS: f64 = 0.06;
const BATCH_SLOWNESS: f64 = 2.0;
/// Of what the CPU would take, the memory on the host and on the GPU.
const BYTE_SHARES: [f64; 2] = [0.14, 1.2];

/// Up to about this many unknowns a thread does better on a frequency of its own than in a team.
const UNKNOWNS_PER_THREAD: usize = 1500;
/// The upper levels of a small tree have too few clusters for many threads. They employ the root of the
/// unknowns over this.
const UNKNOWNS_IN_TEAM: f64 = 800.0;
/// Above this many unknowns, the factorisation of one frequency fills a GPU.
const UNKNOWNS_THAT_FILL_A_GPU: usize = 16_000;
/// More streams than this only wait for the host.
const MOST_STREAMS: usize = 8;

/// For each near pair, each class of parallel rectangles and each other class: at the set-up, and at each
/// frequency.
const NEAR_SECONDS: [f64; 3] = [2e-7, 1.6e-6, 8e-6];
const NEAR_SECONDS_PER_SOLVE: [f64; 3] = [0.0, 6e-7, 6e-7];
const NEAR_BYTES: [f64; 3] = [10.0, 0.0, 600.0];
const NEAR_BYTES_PER_SOLVE: [f64; 3] = [0.0, 320.0, 320.0];

/// What depends on the kind of mesh. Manhattan meshes have cheaper pairs.
#[derive(Clone, Copy)]
struct MeshRates {
    /// For each entry of Z.
    fill_seconds: f64,
    /// For each far pair of clusters, where skeletons have more points than those of a flat sheet.
    far_seconds: f64,
    far_bytes: f64,
}

const MANHATTAN: MeshRates = MeshRates { fill_seconds: 2e-8, far_seconds: 0.0, far_bytes: 0.0 };
const GENERAL: MeshRates = MeshRates { fill_seconds: 5e-8, far_seconds: 1.2e-3, far_bytes: 1.6e5 };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Dense,
    /// Dense too, in mixed precision.
    Reduced,
    Thresholded,
    Hierarchical,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Double,
    Mixed,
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
    /// `None` for the CPU.
    pub gpu: Option<Flops>,
    pub band: [f64; 2],
    /// Whether the mesh's mirrors may be used.
    pub is_folded: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Forecast {
    pub method: Method,
    pub seconds: f64,
    /// At the peak, with one frequency at a time.
    pub host_bytes: u64,
    pub device_bytes: u64,
    /// What each further frequency that is solved at once adds on the host.
    pub worker_bytes: u64,
}

/// Of one part of the work.
#[derive(Default)]
struct Cost {
    /// On one core: what stays on the host, and the kernels' reactions, which a GPU takes over.
    host_seconds: f64,
    fill_seconds: f64,
    /// On the host: for all frequencies, and for each that is being solved.
    shared_bytes: f64,
    worker_bytes: f64,
    /// On a GPU, if one does the work.
    device_bytes: f64,
    /// What more cores do not shorten, such as a GPU's own work.
    serial_seconds: f64,
}

pub struct CostModel {
    pub model: Arc<Model>,
    rates: MeshRates,
    near_pairs: OnceLock<[f64; 3]>,
    /// With its counts.
    tree: OnceLock<(Arc<Tree>, [usize; 2])>,
}

/// The numbers that a box keeps for each cell and mode, and the operations on each for a drive at one frequency.
const MEANS_PER_CELL: f64 = 6.0;
const MODAL_FLOPS: f64 = 30.0;

impl CostModel {
    pub fn new(model: Model) -> Self {
        let rates = if model.is_manhattan() { MANHATTAN } else { GENERAL };
        Self { model: Arc::new(model), rates, near_pairs: OnceLock::new(), tree: OnceLock::new() }
    }

    pub(crate) fn tree(&self) -> &(Arc<Tree>, [usize; 2]) {
        self.tree.get_or_init(|| {
            let tree = Tree::new(&self.model);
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
        let rates = self.rates;
        let mut team = (work.threads.max(1) as f64).powf(THREAD_SCALING);
        let solves = work.solves as f64;
        let of_method = match method {
            Method::Dense | Method::Thresholded => self.dense(solves, rates, work.gpu),
            Method::Reduced => self.reduced(work, rates),
            Method::Hierarchical => {
                team = team.min((self.model.unknowns() as f64 / UNKNOWNS_IN_TEAM).sqrt().max(2.0));
                self.hierarchical(solves, rates, work.gpu.is_some())
            }
        };
        let parts = [
            self.kernels(solves, method),
            self.feeds(solves),
            self.enclosure(work, method),
            of_method,
        ];
        let sum = |of: fn(&Cost) -> f64| parts.iter().map(of).sum::<f64>();
        let cores = work.gpu.map_or(team, |flops| flops.double / GPU_FLOPS_PER_CORE);
        Forecast {
            method,
            seconds: sum(|own| own.host_seconds) / team
                + sum(|own| own.fill_seconds) / cores
                + sum(|own| own.serial_seconds),
            host_bytes: (PROGRAM_BYTES + sum(|own| own.shared_bytes + own.worker_bytes)) as u64,
            device_bytes: work.gpu.map_or(0, |_| (CUDA_BYTES + sum(|own| own.device_bytes)) as u64),
            worker_bytes: sum(|own| own.worker_bytes) as u64,
        }
    }

    /// Green's tables, and the integrals of the near pairs.
    fn kernels(&self, solves: f64, method: Method) -> Cost {
        let (evaluations, kept) =
            if method == Method::Reduced { (2.0, solves) } else { (solves, 0.0) };
        let tables = (self.model.z_profiles.len() * (self.model.z_profiles.len() + 1) / 2) as f64;
        let [weights, moments] =
            [NEAR_BYTES, NEAR_BYTES_PER_SOLVE].map(|own| self.of_near_pairs(own));
        Cost {
            host_seconds: solves * tables * TABLE_SECONDS + self.of_near_pairs(NEAR_SECONDS),
            fill_seconds: evaluations * self.of_near_pairs(NEAR_SECONDS_PER_SOLVE),
            shared_bytes: weights + kept * tables * SAMPLE_BYTES,
            worker_bytes: moments + tables * TABLE_BYTES,
            device_bytes: weights + moments,
            ..Cost::default()
        }
    }

    /// The modes of the feeds, and their fields on the mesh and on each other.
    fn feeds(&self, solves: f64) -> Cost {
        let (mut cost, mut observers) = (Cost::default(), self.model.cells() as f64);
        for [across, cells, waves] in self.model.feed_sizes().map(|sizes| sizes.map(|n| n as f64)) {
            let pair = FEED_SECONDS * (1.0 + SHARE_OF_WAVE * (waves - 2.0));
            cost.host_seconds += solves * MODE_SECONDS * across * across;
            cost.fill_seconds += solves * pair * cells * observers;
            cost.shared_bytes += FEED_BYTES * across * cells;
            cost.worker_bytes += MODE_BYTES * across * across;
            observers += cells;
        }
        cost
    }

    /// The images in a box's walls, and its modes.
    fn enclosure(&self, work: Workload, method: Method) -> Cost {
        let Some(Enclosure { walls, reach, modes, .. }) = &self.model.enclosure else {
            return Cost::default();
        };
        let (unknowns, solves) = (self.model.unknowns() as f64, work.solves as f64);
        let further_pairs = (PI * reach * reach / walls.size().element_product() - 1.0).max(0.0);
        let means = MEANS_PER_CELL * (modes.len() * self.model.cells()) as f64;
        let (entries, flops) = match method {
            Method::Reduced => (
                2.0 * self.entries(work)[2],
                MODAL_FLOPS * solves * means * (self.model.columns() + 2) as f64,
            ),
            _ => (
                solves * unknowns * unknowns,
                4.0 * solves * modes.len() as f64 * unknowns * unknowns,
            ),
        };
        Cost {
            host_seconds: flops / CORE_FLOPS,
            fill_seconds: further_pairs * self.rates.fill_seconds * entries,
            shared_bytes: 8.0 * means,
            ..Cost::default()
        }
    }

    fn dense(&self, solves: f64, rates: MeshRates, gpu: Option<Flops>) -> Cost {
        let (unknowns, columns) = (self.model.unknowns() as f64, self.model.columns() as f64);
        let (entries, flops) = (unknowns * unknowns, 4.0 / 3.0 * unknowns.powi(3));
        let mut cost = Cost {
            host_seconds: solves * COLUMN_SECONDS * unknowns * columns,
            fill_seconds: solves * rates.fill_seconds * entries,
            worker_bytes: COLUMN_BYTES * unknowns * columns,
            device_bytes: COMPLEX_BYTES * entries,
            ..Cost::default()
        };
        if let Some(gpu) = gpu {
            cost.serial_seconds = solves * flops / gpu.double;
        } else {
            // Of many frequencies, most reuse a factor.
            cost.host_seconds +=
                solves.sqrt() * flops / CORE_FLOPS + solves * REUSE_SECONDS * entries;
            cost.worker_bytes += COMPLEX_BYTES * entries;
        }
        cost
    }

    /// About how many terms each potential has.
    fn terms(&self, Workload { solves, band: [low, high], .. }: Workload) -> f64 {
        let radians = self.model.densest_wavenumber(high - low) * self.model.bounds.size().length();
        let nepers = (high / low).ln().min(MOST_NEPERS);
        let counts = [1.0, radians, nepers, self.model.z_profiles.len() as f64];
        counts
            .iter()
            .zip(TERMS)
            .map(|(count, terms)| count * terms)
            .sum::<f64>()
            .min(2.0 * solves as f64)
    }

    /// The entries of one term of each potential, and of a factor.
    fn entries(&self, work: Workload) -> [f64; 3] {
        let classes = if work.is_folded { f64::from(1 << self.model.mirrors.len()) } else { 1.0 };
        let [unknowns, cells] =
            [self.model.unknowns(), self.model.cells()].map(|n| (n as f64).powi(2) / classes);
        [unknowns / 2.0, cells / 2.0, unknowns]
    }

    /// How many terms fit into so many more bytes than the forecast's.
    pub(crate) fn most_terms(&self, work: Workload, spare_bytes: u64) -> usize {
        let [currents, charges, _] = self.entries(work);
        (self.terms(work) + spare_bytes as f64 / (4.0 * (currents + charges)))
            .ceil()
            .min(MOST_TERMS) as usize
    }

    fn reduced(&self, work: Workload, rates: MeshRates) -> Cost {
        let ([currents, charges, factor], terms) = (self.entries(work), self.terms(work));
        let (unknowns, drives) = (self.model.unknowns() as f64, (self.model.columns() + 2) as f64);
        let (stored, solves) = (terms * (currents + charges), work.solves as f64);
        let vectors = drives * (4.0 + 2.0 * terms);
        let flops = 4.0 / 3.0 * factor * factor / unknowns + 4.0 * stored * vectors;
        let bytes = 4.4 * stored + 8.0 * (factor + 2.0 * charges);
        let mut cost = Cost {
            host_seconds: (solves + terms) * SPACE_SECONDS * unknowns * vectors * terms,
            fill_seconds: 2.0 * rates.fill_seconds * factor * (terms / 16.0).ceil(),
            shared_bytes: unknowns * vectors * (SPACE_BYTES[0] + SPACE_BYTES[1] * terms),
            worker_bytes: COLUMN_BYTES * unknowns * drives,
            device_bytes: bytes,
            serial_seconds: GROWTH_SECONDS * (FIRST_GROWTH + solves) * unknowns,
        };
        if let Some(gpu) = work.gpu {
            cost.serial_seconds += (flops + cost.fill_seconds * GPU_FLOPS_PER_CORE) / gpu.single;
            cost.fill_seconds *= DOUBLE_SHARE_OF_TERMS;
        } else {
            cost.host_seconds += flops / (2.0 * CORE_FLOPS) + STORED_SECONDS * bytes;
            cost.shared_bytes += bytes;
        }
        cost
    }

    fn hierarchical(&self, solves: f64, rates: MeshRates, is_on_gpu: bool) -> Cost {
        let [near, far] = self.tree().1.map(|count| count as f64);
        let (unknowns, columns) = (self.model.unknowns() as f64, self.model.columns() as f64);
        let [fill, factor, product] = BLOCK_SECONDS.map(|rate| rate * near);
        let each = TREE_SECONDS * unknowns + rates.far_seconds * far + product * columns;
        let solutions = SOLUTION_BYTES * columns * (solves + 2.0).min(MOST_SOLUTIONS);
        let seconds = SKELETON_SECONDS * unknowns + solves.sqrt() * factor + solves * each;
        let (shared_bytes, worker_bytes) =
            ((SKELETON_BYTES + solutions) * unknowns, BLOCK_BYTES * near + rates.far_bytes * far);
        if !is_on_gpu {
            return Cost {
                host_seconds: seconds,
                fill_seconds: solves * fill,
                shared_bytes,
                worker_bytes,
                ..Cost::default()
            };
        }
        Cost {
            host_seconds: SCRIPT_SECONDS * unknowns * (1.0 + solves),
            fill_seconds: solves * fill + BATCH_SLOWNESS * seconds,
            shared_bytes: BYTE_SHARES[0] * shared_bytes,
            worker_bytes: BYTE_SHARES[0] * worker_bytes,
            device_bytes: BYTE_SHARES[1] * (shared_bytes + worker_bytes),
            serial_seconds: BATCH_SECONDS * solves,
        }
    }

    /// How many frequencies are worth solving at once.
    pub(crate) fn concurrency(&self, method: Method, work: Workload) -> usize {
        let unknowns = self.model.unknowns().max(1);
        match work.gpu {
            // Only the tables and the ports are the workers'.
            _ if method == Method::Reduced => work.threads.min(2 * MOST_STREAMS),
            None => work.threads / (unknowns / UNKNOWNS_PER_THREAD).max(1),
            // The host's part of each frequency needs a thread.
            Some(_) => (UNKNOWNS_THAT_FILL_A_GPU / unknowns).min(work.threads).min(MOST_STREAMS),
        }
    }

    /// How many steps of a triangular solve and a product take as long as a factorisation.
    pub(crate) fn steps_per_factor(&self, method: Method, gpu: Option<Flops>) -> usize {
        match gpu {
            None if method == Method::Reduced => 8 + self.model.unknowns() / 400,
            // Most of a step is still the host's.
            Some(_) if method == Method::Reduced => 8,
            // A step on few columns is bound by memory, and costs as much as one on four.
            None => self.model.unknowns() / (16 * self.model.columns().max(4)),
            // A triangular solve is a long chain of small steps, which suits a GPU badly.
            Some(flops) => {
                (self.model.unknowns() as f64 / 2000.0 * Flops::H100.double / flops.double) as usize
            }
        }
    }
}
