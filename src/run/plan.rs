//! A project and its settings, meshed but not yet solved.

use super::memory::free_host_memory;
use super::review::has_power_waves;
use crate::diagnostic::{Code, Diagnostic};
use crate::error::Error;
use crate::options::{
    Accuracy, Device, Options, Precision, Preconditioner, Sampling, Solver, Symmetry,
};
use crate::project::Project;
use crate::results::Results;
use crate::summary::Simplified;
use planarem_mom::{self as mom, Aspect, Change, Circuit, End, MeshSettings, Metal, Model, Place};
use planarem_solve::{CostModel, Method, Processor, Request, Thresholding};
use std::collections::BTreeSet;

/// An adaptive sweep takes about this many solves, more for each radian by which the layout grows across
/// the band, and more for each mode that its metal has there.
const USUAL_SOLVES: f64 = 13.0;
const SOLVES_PER_RADIAN: f64 = 0.2;
const SOLVES_PER_MODE: f64 = 2.5;
/// And more for each decade that holds rows, beyond those that an even sweep has.
const SOLVES_PER_DECADE: f64 = 3.3;
const USUAL_DECADES: usize = 3;
/// The rows of a range without `points` number about this many.
const USUAL_ROWS: usize = 200;

/// The one simplification that no finer mesh undoes.
pub const STACKED: &str = "stitched pieces made solid";

pub struct Plan<'a> {
    pub project: &'a Project,
    /// The caller's options, over the project's.
    pub options: Options,
    pub costs: CostModel,
    settings: MeshSettings,
}

impl<'a> Plan<'a> {
    pub fn new(project: &'a Project, options: &Options) -> Result<Self, Error> {
        let options = options.over(project.options);
        if options.tolerance.is_some() && project.mesh.cell.is_some() {
            let cause =
                "a tolerance needs to refine the mesh, but `cell` fixes the size of every cell";
            let error = Diagnostic::new(Code::InvalidOption, cause, "keep one of the two");
            return Err(Error::in_source(&project.source, error.at(project.sizing_span.clone())));
        }
        let settings = MeshSettings {
            accuracy: match options.accuracy.unwrap_or_default() {
                Accuracy::Draft => mom::Accuracy::DRAFT,
                Accuracy::Normal => mom::Accuracy::NORMAL,
                Accuracy::Fine => mom::Accuracy::FINE,
            },
            frequency: project.mesh.frequency.unwrap_or(project.band()[1]),
            cells_per_wavelength: project.mesh.cells_per_wavelength,
            cell: project.mesh.cell,
            simplify: !project.mesh.is_as_drawn,
        };
        let costs =
            mesh(project, &settings).map_err(|error| Error::in_source(&project.source, error))?;
        Ok(Self { project, options, costs, settings })
    }

    /// On the mesh that gave `results`.
    pub fn of_results(
        project: &'a Project,
        options: &Options,
        results: &Results,
    ) -> Result<Self, Error> {
        let first = Self::new(project, options)?;
        match results.summary.refined {
            Some(accuracy) => first.refined(accuracy),
            None => Ok(first),
        }
    }

    pub fn accuracy(&self) -> mom::Accuracy {
        self.settings.accuracy
    }

    /// The same on a finer mesh, which is always graded: a smaller `cell` may leave a narrow strip as it
    /// was, and hide the largest error.
    pub fn refined(&self, accuracy: mom::Accuracy) -> Result<Self, Error> {
        let MeshSettings { cells_per_wavelength, frequency, .. } = &self.settings;
        let rungs = accuracy.rung(Aspect::Waves) - self.accuracy().rung(Aspect::Waves);
        let settings = MeshSettings {
            accuracy,
            cells_per_wavelength: cells_per_wavelength.map(|n| n * mom::Accuracy::STEP.powi(rungs)),
            cell: None,
            simplify: self.settings.simplify,
            frequency: frequency.max(self.project.band()[1]),
        };
        let costs = mesh(self.project, &settings).map_err(|error| {
            let cause = format!("the error estimate needs a finer mesh, but {}", error.cause);
            Error::in_source(&self.project.source, Diagnostic { cause, ..error })
        })?;
        Ok(Self { costs, settings, ..*self })
    }

    pub fn model(&self) -> &Model {
        &self.costs.model
    }

    /// The warnings about the mesh and the feeds.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let is_overruled = self.model().needs_dense()
            && matches!(self.options.solver, Some(Solver::Fast | Solver::Sparse));
        let overruled = is_overruled.then(|| {
            Diagnostic::new(
                Code::DenseOnly,
                "only the dense solver holds a box or a drawn dielectric, so that is used",
                "the result is as good",
            )
            .at(self.project.box_span.clone())
        });
        self.model()
            .warnings
            .iter()
            .map(|warning| self.project.placed(warning.clone()))
            .chain(overruled)
            .collect()
    }

    pub fn simplified(&self) -> Vec<Simplified> {
        let name = |metal: usize| self.project.stackup.metal(metal).name.clone();
        let of_vias = self.project.geometry.merged_vias.iter().map(|&(ends, count)| {
            let [low, high] = ends.map(|end| match end {
                End::Below => "below".into(),
                End::Metal(metal) => name(metal),
                End::Above => "above".into(),
            });
            Simplified { what: "vias merged into blocks", count, layer: format!("{high} to {low}") }
        });
        let of_metals = self.model().simplified.iter().map(|own| Simplified {
            what: match own.change {
                Change::HoleFilled => "holes filled",
                Change::FloatingLeftOut => "floating pieces left out",
                Change::PadLeftOut => "pads of ground vias left out",
                Change::HoleCoarsened => "holes meshed coarsely",
                Change::Coarsened => "pieces meshed coarsely",
                Change::Stacked => STACKED,
                Change::MadeSheet => "thick pieces solved as sheets",
            },
            count: own.outlines.len(),
            layer: name(own.metal),
        });
        of_metals.chain(of_vias).collect()
    }

    /// A tolerance makes an estimate of its own.
    pub fn compares_with_finer(&self) -> bool {
        self.options.estimate_error && self.options.tolerance.is_none()
    }

    /// Whether the errors of the sweep's fit will be magnified, or would take much of the tolerance.
    pub fn needs_close_fit(&self) -> bool {
        !self.project.connections.parts.is_empty()
            || has_power_waves(self.project)
            || self.options.tolerance.is_some_and(|tolerance| tolerance < 0.01)
    }

    pub fn expected_solves(&self) -> usize {
        let rows = &self.project.rows;
        let count = rows.listed.len() + rows.open_range.map_or(0, |_| USUAL_ROWS);
        let [low, high] = self.project.band().map(|f| self.model().densest_wavenumber(f));
        let radians = (high - low) * self.model().bounds.longer_side();
        // Weyl's law for the modes of a plate.
        let area: f64 = self.model().elements.iter().map(|element| element.area).sum();
        let modes = area * (high * high - low * low) / (4.0 * std::f64::consts::PI);
        let top = self.project.band()[1];
        let above_dc = rows.listed.iter().filter(|&&own| own > 0.0);
        let decades = BTreeSet::from_iter(above_dc.map(|own| (top / own).log10() as u32));
        let adaptive = USUAL_SOLVES
            + SOLVES_PER_RADIAN * radians
            + SOLVES_PER_MODE * modes
            + SOLVES_PER_DECADE * decades.len().saturating_sub(USUAL_DECADES) as f64;
        match self.options.sampling.unwrap_or_default() {
            Sampling::Adaptive => count.min(adaptive as usize),
            Sampling::Every => count,
        }
    }

    /// What the options ask of the solver, for so many frequencies.
    pub fn request(&self, solves: usize) -> Request {
        let Options { solver, device, sparse_tolerance, preconditioner, variants, .. } =
            self.options;
        Request {
            method: match solver.unwrap_or_default() {
                Solver::Auto => None,
                Solver::Dense => Some(Method::Dense),
                Solver::Sparse => Some(Method::Thresholded),
                Solver::Fast => Some(Method::Hierarchical),
            },
            processor: match device.unwrap_or_default() {
                Device::Auto => None,
                Device::Cpu => Some(Processor::Cpu),
                Device::Gpu => Some(Processor::Gpu),
            },
            precision: match self.options.precision.unwrap_or_default() {
                Precision::Auto => None,
                Precision::Double => Some(planarem_solve::Precision::Double),
                Precision::Mixed => Some(planarem_solve::Precision::Mixed),
            },
            is_folded: self.options.symmetry != Some(Symmetry::Off),
            thresholding: Thresholding {
                tolerance: sparse_tolerance,
                jacobi: preconditioner == Some(Preconditioner::Jacobi),
            },
            band: self.project.band(),
            solves,
            variants,
            threads: rayon::current_num_threads(),
            free_host_bytes: free_host_memory(),
        }
    }

    /// What the user can change to get fewer unknowns.
    pub fn how_to_shrink(&self) -> String {
        let (keys, is_uniform) = (&self.project.mesh, self.settings.cell.is_some());
        let is_draft = self.options.accuracy == Some(Accuracy::Draft);
        let fills_matrix = matches!(self.options.solver, Some(Solver::Dense | Solver::Sparse));
        let parts = self.unknowns_by_part();
        let crop = match parts[..] {
            [(Some(name), count), _, ..] => {
                format!("crop the metal {name:?}, which has {count} of them")
            }
            _ => String::new(),
        };
        let ways = [
            (fills_matrix && !self.model().needs_dense(), "use --solver fast"),
            (self.model().enclosure.is_some(), "leave out [box], which needs the dense solver"),
            (self.model().dielectrics.unknowns > 0, "make the drawn dielectrics endless"),
            (keys.is_as_drawn, "take out `simplify = false`"),
            (!crop.is_empty(), &crop),
            (is_uniform, "raise `cell`"),
            (keys.cells_per_wavelength.is_some(), "lower `cells_per_wavelength`"),
            (!is_uniform && !is_draft, "use a lower --accuracy"),
            (!is_uniform && keys.frequency.is_some(), "lower the mesh's `frequency`"),
            (!is_uniform && keys.frequency.is_none(), "end the sweep lower"),
            (true, "check `units`, or simulate a smaller part of the layout"),
        ];
        let applicable: Vec<_> = ways.iter().filter(|(applies, _)| *applies).map(|w| w.1).collect();
        applicable.join(", ")
    }

    /// Each metal that has unknowns and the vias, the costliest first.
    pub fn unknowns_by_part(&self) -> Vec<(Option<&str>, usize)> {
        let names = self.project.stackup.metals().map(|(metal, _)| Some(metal.name.as_str()));
        let counts = names.chain([None]).zip(self.model().unknowns_by_part.iter().copied());
        let mut counts: Vec<_> = counts.filter(|&(_, count)| count > 0).collect();
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        counts
    }
}

impl Project {
    /// For the benchmark. Not part of the library's interface.
    #[doc(hidden)]
    pub fn circuit(&self) -> Circuit {
        let metals = self.stackup.metals().zip(self.geometry.metals.clone());
        let metals = metals.enumerate().map(|(number, ((own, material), rings))| Metal {
            heights: own.heights,
            material,
            coatings: self.stackup.coatings(number, &self.geometry.dielectrics),
            rings: if self.stackup.is_plane(number) {
                planarem_geometry::complement(&rings, None)
            } else {
                rings
            },
        });
        let circuit = Circuit {
            electrodes: None,
            stack: self.stackup.stack.clone(),
            metals: metals.collect(),
            vias: self.geometry.vias.clone(),
            wires: self.wires.clone(),
            walls: self.geometry.walls,
            drawn: self.drawn_dielectrics(),
            nets: self.geometry.nets.clone(),
            ports: self.connections.places.clone(),
        };
        match &self.conductors {
            Some(own) => own.at_rest(circuit),
            None => circuit,
        }
    }

    /// A diagnostic of the solver, at its place in the project file.
    pub(super) fn placed(&self, diagnostic: mom::Diagnostic) -> Diagnostic {
        let mom::Diagnostic { code, cause, remedy, place, .. } = diagnostic;
        Diagnostic::new(code, cause, remedy).at(place.map(|place| match place {
            Place::Port(port) => self.connections.spans[port].clone(),
            Place::Metal(metal) => self.stackup.metal(metal).span.clone(),
            Place::Stack => self.stack_span.clone(),
            Place::Box => self.box_span.clone(),
            Place::Mesh => self.sizing_span.clone(),
        }))
    }

    pub(super) fn failure(&self, error: mom::Diagnostic) -> Error {
        Error::in_source(&self.source, self.placed(error))
    }
}

fn mesh(project: &Project, settings: &MeshSettings) -> Result<CostModel, Diagnostic> {
    Model::new(&project.circuit(), settings, project.band()[1])
        .map(CostModel::new)
        .map_err(|error| project.placed(error))
}
