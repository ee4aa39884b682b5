//! The solvers' choices and fall-backs, on a back end that is made to need them.

use num_complex::Complex64;
use planarem_codes::Code;
use planarem_linalg::{DeviceError, DeviceResult, Host, Matrix, Operator, SymmetricBlocks};
use planarem_media::{Boundary, Dielectric, DielectricLayer, Stack};
use planarem_mom::integrals::{Field, KernelTable, Reach, Sources};
use planarem_mom::*;
use planarem_solve::backend::StripEntries;
use planarem_solve::backend::{
    Backend, BlockPattern, DenseMatrix, Device, Flops, Iterated, SparseMatrix, StoredMatrix,
    TermMatrices, TermsToFill,
};
use planarem_solve::sparse::{Preconditioner, SparsePattern};
use planarem_solve::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

type Real = <Cpu as Device>::Backend;

/// The CPU as a device with its own memory, and with chosen faults.
#[derive(Clone, Default)]
struct Rig {
    free_bytes: Option<u64>,
    /// What a factor without pivoting puts into the first entry of each solution.
    factor_error: f64,
    never_converges: bool,
    factorisations: Arc<AtomicUsize>,
    /// It runs out of memory at this call for reactions, counted from 0, and ever after.
    fails_at: Option<usize>,
    calls: Arc<AtomicUsize>,
    flops: Option<Flops>,
}

struct Rigged<T>(Rig, T);

impl Device for Rig {
    type Backend = Rigged<Real>;

    fn name(&self) -> String {
        "rigged".into()
    }
    fn free_bytes(&self) -> Option<u64> {
        self.free_bytes
    }
    fn flops(&self) -> Flops {
        self.flops.unwrap_or(Flops::H100)
    }
    fn backends(&self, on: &Arc<Discretisation>, count: usize) -> DeviceResult<Vec<Rigged<Real>>> {
        Ok(Cpu.backends(on, count)?.into_iter().map(|real| Rigged(self.clone(), real)).collect())
    }
}

impl Backend for Rigged<Real> {
    type Block = Matrix;
    type Reactions = <Real as Backend>::Reactions;
    type Dense = Rigged<<Real as Backend>::Dense>;
    type Sparse = Rigged<<Real as Backend>::Sparse>;
    type Batches = Host;

    fn batches(&self) -> &Host {
        &Host
    }

    fn upload(&self, vectors: Matrix) -> DeviceResult<Matrix> {
        Ok(vectors)
    }
    fn reactions(&self, table: &Arc<KernelTable>, reach: Reach) -> DeviceResult<Self::Reactions> {
        if self.0.fails_at.is_some_and(|first| self.0.calls.fetch_add(1, Relaxed) >= first) {
            return Err(DeviceError::OutOfMemory);
        }
        self.1.reactions(table, reach)
    }
    fn terms(&self, of: [TermsToFill; 2]) -> DeviceResult<Vec<Box<dyn TermMatrices>>> {
        self.1.terms(of)
    }
    fn fields(&self, by: &Self::Reactions, of: Sources, on: usize) -> DeviceResult<Vec<Field>> {
        self.1.fields(by, of, on)
    }
    fn single_fields(
        &self,
        by: &Self::Reactions,
        of: Sources,
        on: usize,
    ) -> DeviceResult<Vec<Field>> {
        self.1.single_fields(by, of, on)
    }
    fn dense(
        &self,
        by: &Self::Reactions,
        earlier: Option<Self::Dense>,
    ) -> DeviceResult<Self::Dense> {
        Ok(Rigged(self.0.clone(), self.1.dense(by, earlier.map(|z| z.1))?))
    }
    fn sparse(&self, by: &Self::Reactions, at: &Arc<SparsePattern>) -> DeviceResult<Self::Sparse> {
        Ok(Rigged(self.0.clone(), self.1.sparse(by, at)?))
    }
    fn blocks(
        &self,
        by: &Self::Reactions,
        at: &Arc<BlockPattern>,
        added: StripEntries,
    ) -> DeviceResult<SymmetricBlocks<Matrix>> {
        let mut blocks = self.1.blocks(by, at, added)?;
        blocks.strips[0] *= if self.0.never_converges { f64::NAN } else { 1.0 };
        Ok(blocks)
    }
}

impl<T: Operator<Matrix>> Operator<Matrix> for Rigged<T> {
    fn apply(&self, x: &Matrix) -> DeviceResult<Matrix> {
        self.1.apply(x)
    }
}

impl<T: DenseMatrix<Matrix>> DenseMatrix<Matrix> for Rigged<T> {
    type Pivots = T::Pivots;

    fn factor(&mut self) -> DeviceResult<T::Pivots> {
        self.0.factorisations.fetch_add(1, Relaxed);
        self.1.factor()
    }
    fn solve(&self, pivots: &T::Pivots, rhs: &Matrix) -> DeviceResult<Matrix> {
        let mut x = self.1.solve(pivots, rhs)?;
        x.row_mut(0).iter_mut().for_each(|entry| *entry += self.0.factor_error);
        Ok(x)
    }
    fn into_whole(self) -> DeviceResult<Matrix> {
        self.1.into_whole()
    }
    fn into_pivoted_lu(self) -> DeviceResult<impl Operator<Matrix>> {
        self.1.into_pivoted_lu()
    }
}

impl<T: StoredMatrix<Matrix>> StoredMatrix<Matrix> for Rigged<T> {
    fn add(&mut self, places: &[usize], values: &[Complex64]) -> DeviceResult<()> {
        self.1.add(places, values)
    }
}

impl<T: SparseMatrix<Matrix>> SparseMatrix<Matrix> for Rigged<T> {
    fn into_entries(self) -> DeviceResult<Vec<Complex64>> {
        self.1.into_entries()
    }
    fn bicgstab(
        &self,
        rhs: &Matrix,
        inverse: &Preconditioner,
        tolerances: &[f64],
        limit: usize,
    ) -> DeviceResult<Iterated<Matrix>> {
        self.1.bicgstab(rhs, inverse, tolerances, if self.0.never_converges { 0 } else { limit })
    }
}

const BAND: [f64; 6] = [6e9, 5e9, 7e9, 5.5e9, 6.5e9, 7.5e9];

fn costs(cell: Option<f64>) -> CostModel {
    step_in_width(cell, 8e9)
}

fn step_in_width(cell: Option<f64>, top_frequency: f64) -> CostModel {
    let layers = vec![DielectricLayer { thickness: 5e-4, medium: Dielectric::lossless(4.0) }];
    let stack = Stack::new(layers, [Boundary::Ground, Boundary::HalfSpace(Dielectric::AIR)]);
    let ring = [[0, 0], [16, 0], [16, 3], [8, 3], [8, 1], [0, 1]]
        .map(|p| p.map(|v| 1e-3 * v as f64).into());
    let edge = |ends: [usize; 2]| Edge { metal: 0, ends: ends.map(|i| ring[i]) };
    let ports = [[5, 0], [1, 2]].map(|ends| {
        Port::Line(LinePort { edge: edge(ends), shift: 0.0, grounds: vec![], slots: vec![] })
    });
    let metals = vec![Metal {
        heights: [5e-4; 2],
        material: Material::Perfect,
        rings: vec![ring.into()],
        coatings: vec![],
    }];
    let circuit = Circuit {
        drawn: vec![],
        walls: None,
        wires: vec![],
        stack,
        metals,
        vias: vec![],
        electrodes: None,
        nets: vec![],
        ports: ports.into(),
    };
    let mesh = MeshSettings {
        accuracy: Accuracy::NORMAL,
        frequency: top_frequency,
        cells_per_wavelength: None,
        cell,
        simplify: true,
    };
    CostModel::new(Model::new(&circuit, &mesh, top_frequency).unwrap())
}

const FREE_CHOICE: Request = Request {
    precision: Some(Precision::Double),
    is_folded: true,
    method: None,
    processor: None,
    thresholding: Thresholding { tolerance: None, jacobi: false },
    band: [5e9, 8e9],
    solves: 1,
    variants: 1,
    threads: 1,
    free_host_bytes: 1 << 34,
};

fn solver(rig: &Rig, method: Method, steps_per_factor: usize) -> Solver {
    let (costs, request) = (
        costs(None),
        Request { method: Some(method), processor: Some(Processor::Gpu), ..FREE_CHOICE },
    );
    let mut selection = select(&costs, &request, || Ok(rig.clone())).unwrap();
    selection.schedule.steps_per_factor = steps_per_factor;
    selection.solver(Arc::new(Discretisation::new(costs.model))).unwrap()
}

#[track_caller]
fn assert_like_factoring(solver: &mut Solver, frequencies: &[f64], bound: f64) -> Vec<Solution> {
    let solutions = solver.solve(frequencies).unwrap();
    let plain = self::solver(&Rig::default(), Method::Dense, 0).solve(frequencies).unwrap();
    for (found, plain) in solutions.iter().zip(plain) {
        assert!((&found.s - &plain.s).norm_l2() < bound, "{:?} for {:?}", found.s, plain.s);
    }
    solutions
}

#[test]
fn one_factor_serves_a_band() {
    let rig = Rig::default();
    assert_like_factoring(&mut solver(&rig, Method::Dense, 30), &BAND, 1e-6);
    assert_eq!(rig.factorisations.load(Relaxed), 1);
}

#[test]
fn the_terms_of_a_logarithmic_sweep_hold_in_its_last_decade() {
    let (rig, costs) = (Rig::default(), step_in_width(Some(4e-4), 30e9));
    let request = Request {
        precision: Some(Precision::Mixed),
        processor: Some(Processor::Gpu),
        band: [0.3, 30e9],
        solves: 40,
        ..FREE_CHOICE
    };
    let selection = select(&costs, &request, || Ok(rig.clone())).unwrap();
    let mut solver = selection.solver(Arc::new(Discretisation::new(costs.model))).unwrap();
    solver.expect(&Vec::from_iter((0..12).map(|decade| 30e9 / 10_f64.powi(decade))), true);
    solver.solve(&[8e9, 15e9, 23e9]).unwrap();
    assert_eq!(rig.factorisations.load(Relaxed), 0, "some were left to double precision");
}

#[test]
fn pivoting_takes_over_from_an_unstable_factor_at_any_frequency() {
    for factor_error in [1e-3, f64::NAN] {
        let rig = Rig { factor_error, ..Rig::default() };
        assert_like_factoring(&mut solver(&rig, Method::Dense, 30), &[6e9, 5e9, 1e4], 1e-9);
    }
}

#[test]
fn no_convergence_is_announced_and_solved_densely() {
    let mut solver =
        solver(&Rig { never_converges: true, ..Rig::default() }, Method::Thresholded, 0);
    let solutions = assert_like_factoring(&mut solver, &BAND, 1e-10);
    assert_eq!(solver.statistics().method, Method::Dense);
    assert_eq!(solutions[0].warnings[0].code, Code::SparseFellBack);
}

#[test]
fn a_fast_solve_that_does_not_converge_gives_no_result() {
    let outcome = solver(&Rig { never_converges: true, ..Rig::default() }, Method::Hierarchical, 0)
        .solve(&BAND);
    assert_eq!(outcome.err().unwrap().code, Code::SolverFailed);
}

#[test]
fn a_small_job_starts_no_gpu() {
    let selection =
        select::<Rig>(&costs(None), &FREE_CHOICE, || panic!("a GPU was started")).unwrap();
    assert_eq!(
        (selection.device_reason, selection.schedule.method),
        (DeviceReason::SmallJob, Method::Dense)
    );
}

#[test]
fn the_choice_follows_the_memory() {
    let costs = costs(Some(5e-5));
    let matrix = 16 * (costs.model.unknowns() as u64).pow(2);
    let request = Request { solves: 100, ..FREE_CHOICE };
    let choose = |request, free_bytes| {
        let found =
            select(&costs, &request, || Ok(Rig { free_bytes: Some(free_bytes), ..Rig::default() }));
        found.map(|found| (found.gpu.is_some(), found.schedule.method))
    };
    assert_eq!(choose(request, matrix / 2), Ok((true, Method::Hierarchical)));
    assert_eq!(choose(request, 1000), Ok((false, Method::Hierarchical)));
    let dense = Request { method: Some(Method::Dense), ..request };
    assert_eq!(choose(dense, 2 * matrix), Ok((true, Method::Dense)));
    let refusal = choose(Request { free_host_bytes: matrix / 2, ..dense }, 1000);
    assert!(
        matches!(refusal, Err(Refusal::TooLarge { processor: Processor::Cpu, .. })),
        "{refusal:?}"
    );
    let insisting = Request { processor: Some(Processor::Gpu), ..request };
    let absent = select::<Rig>(&costs, &insisting, || Err("none".into())).map(drop);
    assert_eq!(absent, Err(Refusal::NoGpu("none".into())));
}

#[test]
fn the_cpu_takes_over_from_a_gpu_that_fails_unless_that_was_asked_for() {
    let costs = costs(None);
    let discretisation = Arc::new(Discretisation::new(costs.model.clone()));
    for (precision, fails_at) in [Precision::Double, Precision::Mixed]
        .into_iter()
        .flat_map(|own| [0, 1, 4].map(|call| (own, call)))
    {
        let started = |processor| {
            let request = Request {
                precision: Some(precision),
                processor,
                solves: 6,
                variants: 10_000,
                ..FREE_CHOICE
            };
            let rig = Rig { fails_at: Some(fails_at), ..Rig::default() };
            let selection = select(&costs, &request, || Ok(rig)).unwrap();
            assert!(selection.gpu.is_some());
            selection.solver(discretisation.clone()).unwrap()
        };
        let mut solver = started(None);
        solver.start_probing([5e9, 8e9], &[50.0; 2]).unwrap();
        let solutions = BAND.map(|own| assert_like_factoring(&mut solver, &[own], 1e-5).remove(0));
        let warnings: Vec<_> =
            solutions.iter().flat_map(|own| &own.warnings).map(|own| own.code).collect();
        assert_eq!(warnings, [Code::GpuFellBack]);
        assert!(
            solver.statistics().has_left_gpu && solutions.iter().all(|own| own.probes.len() == 1)
        );
        assert_eq!(
            started(Some(Processor::Gpu)).solve(&BAND).err().unwrap().code,
            Code::GpuOutOfMemory
        );
    }
}

#[test]
fn the_choice_follows_the_cards_rates() {
    let costs = costs(Some(1e-4));
    let choose = |precision, single, double| {
        let request = Request {
            method: Some(Method::Dense),
            precision,
            solves: 30,
            threads: 16,
            variants: 100,
            ..FREE_CHOICE
        };
        let rig = Rig { flops: Some(Flops { single, double }), ..Rig::default() };
        let found = select(&costs, &request, || Ok(rig)).unwrap();
        (found.gpu.is_some(), found.schedule.method)
    };
    assert_eq!(choose(Some(Precision::Double), 67e12, 33e12), (true, Method::Dense));
    assert_eq!(choose(Some(Precision::Double), 10e12, 0.15e12), (false, Method::Dense));
    assert_eq!(choose(None, 30e12, 0.5e12), (true, Method::Reduced));
}
