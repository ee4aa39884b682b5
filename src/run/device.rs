//! Asks the solver's crate for a device and a method, and puts its answer into words.

use super::memory::free_host_memory;
use super::observer::{Event, Observer};
use super::plan::Plan;
use crate::diagnostic::{Code, Diagnostic};
use crate::error::Error;
use crate::options::{self, Device};
use crate::units::{bytes, figures};
use planarem_cuda::Gpu;
use planarem_mom::Discretisation;
use planarem_solve::{
    DeviceReason, Method, Processor, Refusal, Request, Selection, Solver, fastest_on_cpu, select,
};
use std::sync::{Arc, OnceLock};

/// What messages call the two meshes.
pub const MESH: &str = "the mesh";
pub const FINER_MESH: &str = "the error estimate's finer mesh";

const FAST_IN_DOUBT: &str = "the fast solver could not vouch for its answer";

static BEFORE_STARTING_GPU: OnceLock<fn()> = OnceLock::new();

/// Has `load` called whenever a GPU is wanted, to load CUDA libraries that are not on the search
/// path.
pub fn before_starting_gpu(load: fn()) {
    BEFORE_STARTING_GPU.get_or_init(|| load);
}

/// Only the first start in a process takes time.
fn start_gpu() -> Result<Gpu, String> {
    BEFORE_STARTING_GPU.get().inspect(|load| load());
    Gpu::start().map_err(|error| error.to_string())
}

/// A mesh that is set up, and where it is to be solved.
pub struct Placement {
    pub discretisation: Arc<Discretisation>,
    pub selection: Selection<Gpu>,
    /// Whether the dense solver is to take over if the fast one cannot vouch for its answer.
    may_fall_back: bool,
    has_fallen_back: bool,
    request: Request,
}

/// `subject` names the mesh.
pub fn too_large(
    plan: &Plan,
    subject: &str,
    needed: u64,
    processor: Processor,
    free: u64,
) -> Diagnostic {
    let (unknowns, [needed, free]) =
        (plan.model().unknowns(), [needed, free].map(|size| bytes(size as f64)));
    let place = if processor == Processor::Gpu { "the GPU" } else { "this machine" };
    let cause = format!(
        "{subject} has {unknowns} unknowns and needs {needed}, but {place} has {free} free"
    );
    Diagnostic::new(Code::TooLarge, cause, plan.how_to_shrink())
        .at(plan.project.sizing_span.clone())
}

fn selection(plan: &Plan, subject: &str, request: &Request) -> Result<Selection<Gpu>, Error> {
    select(&plan.costs, request, start_gpu).map_err(|refusal| match refusal {
        Refusal::NoGpu(why) => {
            let cause = format!("a GPU was asked for, but none can be used: {why}");
            Error::new(Code::NoGpu, cause, "use --device cpu, or --device auto")
        }
        Refusal::TooLarge { processor, needed_bytes, free_bytes } => Error::in_source(
            &plan.project.source,
            too_large(plan, subject, needed_bytes, processor, free_bytes),
        ),
    })
}

fn dense(request: Request) -> Request {
    Request { method: Some(Method::Dense), free_host_bytes: free_host_memory(), ..request }
}

/// Refuses, before anything large is allocated, a mesh that no allowed device can hold.
pub fn require_room(plan: &Plan, subject: &str) -> Result<(), Error> {
    let request = plan.request(1);
    fastest_on_cpu(&plan.costs, &request)
        .map(drop)
        .or_else(|_| selection(plan, subject, &request).map(drop))
}

impl Placement {
    /// Does `work` here. If that is by the fast solver, which then fails or is in doubt, the work
    /// starts again with the dense one.
    pub fn run<T>(
        mut self,
        plan: &Plan,
        observer: Observer,
        mut work: impl FnMut(&Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match work(&self) {
            Err(error) if self.fall_back(plan, &error, observer)? => work(&self),
            outcome => outcome,
        }
    }

    /// Sets the mesh up, and meanwhile starts the device.
    pub fn new(
        plan: &Plan,
        subject: &str,
        request: Request,
        observer: Observer,
    ) -> Result<Self, Error> {
        observer.tell(Event::Preparing("integrating the near pairs of cells"))?;
        // On the run's own threads, and not on the one that waits for the GPU.
        fastest_on_cpu(&plan.costs, &request).ok();
        std::thread::scope(|scope| {
            let selecting = scope.spawn(|| selection(plan, subject, &request));
            let discretisation = Arc::new(Discretisation::new(plan.costs.model.clone()));
            let selection =
                selecting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            let may_fall_back = request.method.is_none()
                && selection.schedule.method == Method::Hierarchical
                && select(&plan.costs, &dense(request), start_gpu).is_ok();
            Ok(Self { discretisation, selection, may_fall_back, has_fallen_back: false, request })
        })
    }

    /// An error for [`Self::fall_back`], if the dense solver can remove one of these `warnings`.
    pub fn require_trust<'a>(
        &self,
        mut warnings: impl Iterator<Item = &'a planarem_mom::Diagnostic>,
    ) -> Result<(), Error> {
        let doubt =
            warnings.find(|warning| self.may_fall_back && warning.code == Code::FastInexact);
        doubt.map_or(Ok(()), |doubt| Err(Error::new(doubt.code, &doubt.cause, "")))
    }

    /// Changes to the dense solver, if that may remove `error`, and tells whether it has.
    pub fn fall_back(
        &mut self,
        plan: &Plan,
        error: &Error,
        observer: Observer,
    ) -> Result<bool, Error> {
        if !(self.may_fall_back && matches!(error.code, Code::FastInexact | Code::SolverFailed)) {
            return Ok(false);
        }
        observer.say(format!("starting again with the dense solver: {FAST_IN_DOUBT}"))?;
        // If the memory has gone in the meantime, the fast solver goes on and warns.
        if let Ok(selection) = select(&plan.costs, &dense(self.request), start_gpu) {
            (self.selection, self.has_fallen_back) = (selection, true);
        }
        self.may_fall_back = false;
        Ok(true)
    }

    pub fn has_fallen_back(&self) -> bool {
        self.has_fallen_back
    }

    pub fn solver(&self, plan: &Plan, observer: Observer) -> Result<Solver, Error> {
        observer.tell(Event::Preparing("setting up the solver"))?;
        self.selection
            .solver(self.discretisation.clone())
            .map_err(|error| plan.project.failure(error))
    }

    pub fn device(&self) -> Device {
        if self.selection.gpu.is_some() { Device::Gpu } else { Device::Cpu }
    }

    pub fn device_reason(&self) -> String {
        match &self.selection.device_reason {
            DeviceReason::Asked => "it was asked for".into(),
            DeviceReason::SmallJob => "the job is too small to repay starting a GPU".into(),
            DeviceReason::SlowOnCpu { seconds } => {
                format!("the CPU would take about {} s", figures(*seconds, 2))
            }
            DeviceReason::SlowOnGpu { seconds } => {
                format!("this GPU would take longer, about {} s", figures(*seconds, 2))
            }
            DeviceReason::NoGpu(why) => format!("no GPU can be used: {why}"),
            DeviceReason::GpuTooSmall { free_bytes } => {
                format!("the matrix does not fit the GPU's {}", bytes(*free_bytes as f64))
            }
        }
    }

    /// Why the choice fell as it did, if there was one.
    pub fn solver_reason(&self) -> Option<String> {
        if self.has_fallen_back {
            return Some(FAST_IN_DOUBT.into());
        }
        let loser = self.selection.runner_up?;
        let (seconds, size) =
            (figures(loser.seconds, 2), bytes((loser.host_bytes + loser.device_bytes) as f64));
        Some(format!("the {} solver would take about {seconds} s and {size}", name(loser.method)))
    }
}

/// The method's name, as the user knows it.
pub fn name(method: Method) -> &'static str {
    match method {
        Method::Dense | Method::Reduced => options::Solver::Dense,
        Method::Thresholded => options::Solver::Sparse,
        Method::Hierarchical => options::Solver::Fast,
    }
    .into()
}

#[cfg(test)]
mod tests {
    use super::super::journal::{Journal, MeshLevel};
    use super::super::session::Session;
    use super::*;
    use crate::options::{Accuracy, Options};
    use crate::project::Project;

    /// The fast solver is spoilt by skeletons with too few points.
    #[test]
    fn a_fast_solver_in_doubt_gives_way_to_the_dense_one_or_warns() {
        let project: Project =
            include_str!("../../tests/faults/fast-resonator.toml").parse().unwrap();
        let options = Options::default().accuracy(Accuracy::Draft).device(Device::Cpu);
        let plan = Plan::new(&project, &options.solver(options::Solver::Fast)).unwrap();
        let mut model = plan.model().clone();
        model.policy.skeleton_tolerance = 100.0;
        let discretisation = Arc::new(Discretisation::new(model.into()));
        for may_fall_back in [true, false] {
            let place = Placement {
                discretisation: discretisation.clone(),
                selection: selection(&plan, MESH, &plan.request(1)).unwrap(),
                may_fall_back,
                has_fallen_back: false,
                request: plan.request(1),
            };
            let mut journal = Journal::open(None, &project, &options).unwrap();
            let outcome = place.run(&plan, Observer::SILENT, |place| {
                let mut session = Session::new(&plan, place, MeshLevel::Main, Observer::SILENT)?;
                session.samples(&mut journal, &[6e9])?;
                let warnings = &journal.get(session.pass, 6e9).unwrap().warnings;
                let codes = warnings.iter().map(|warning| warning.code).collect();
                Ok((session.solver.statistics().method, codes))
            });
            let expected = match may_fall_back {
                true => (Method::Dense, vec![]),
                false => (Method::Hierarchical, vec![Code::FastInexact]),
            };
            assert_eq!(outcome.unwrap(), expected);
        }
    }
}
