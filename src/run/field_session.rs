//! One mesh on one device: solves single frequencies and keeps their currents.

use super::device::{self, MESH, Placement};
use super::observer::{Event, Observer};
use super::plan::Plan;
use super::threads::with_options;
use crate::diagnostic::{Code, Diagnostic};
use crate::error::Error;
use crate::fields::Fields;
use crate::options::Options;
use crate::project::{Port, Project, Reference, span_of};
use crate::units::hertz;
use planarem_network::Part;
use planarem_solve::post::Loads;
use planarem_solve::{Request, Solver};

impl Project {
    /// Solves the project at `frequency`, in hertz, on the mesh that [`Project::solve`] uses. The
    /// frequency is above zero, and at most the top of the sweep.
    pub fn fields(&self, frequency: f64, options: &Options) -> Result<Fields, Error> {
        with_options(options, || {
            let plan = match options.over(self.options).tolerance {
                Some(_) => Plan::of_results(self, options, &self.solve(options)?)?,
                None => Plan::new(self, options)?,
            };
            FieldSession::new(&plan, &[frequency], Observer::SILENT)?.solve(frequency)
        })
    }
}

pub struct FieldSession<'a> {
    plan: &'a Plan<'a>,
    place: Placement,
    /// `None` after a failure.
    solver: Option<Solver>,
    band: [f64; 2],
    solves: usize,
    /// The warnings about the project and the mesh.
    earlier_warnings: Vec<Diagnostic>,
    observer: Observer<'a>,
}

/// Refuses a frequency outside the band that a mesh serves.
pub fn require_fields_at(frequency: f64, [lowest, top]: [f64; 2]) -> Result<(), Error> {
    let remedy = if frequency > top * (1.0 + 1e-9) {
        format!("the mesh ends with the sweep, at {}: extend the sweep", hertz(top))
    } else if frequency > 0.0 && frequency >= lowest {
        return Ok(());
    } else if lowest > 0.0 {
        let least = hertz(10.0_f64.powf(lowest.log10().ceil()));
        format!("use {least} or more, where the currents are still those of 0 Hz")
    } else {
        "use a frequency above zero".into()
    };
    let cause = format!("there are no fields at {}", hertz(frequency));
    Err(Error::new(Code::FrequencyOutOfRange, cause, remedy))
}

/// Refuses a frequency below the sweep that a part's file does not reach.
pub fn require_parts_at(frequency: f64, project: &Project) -> Result<(), Error> {
    for (part, file) in &project.connections.parts {
        if let (Part::Table { table, .. }, Some(file)) = (part, file)
            && !table.covers([frequency; 2])
        {
            let cause = format!("there are no fields at {}", hertz(frequency));
            return Err(Error::new(Code::FrequencyOutOfRange, cause, span_of(file, table)));
        }
    }
    Ok(())
}

impl<'a> FieldSession<'a> {
    /// `frequencies` are those that will be solved.
    pub fn new(plan: &'a Plan, frequencies: &[f64], observer: Observer<'a>) -> Result<Self, Error> {
        let band = plan.model().band;
        for &frequency in frequencies {
            require_fields_at(frequency, band)?;
            require_parts_at(frequency, plan.project)?;
        }
        device::require_room(plan, MESH)?;
        let asked =
            frequencies.iter().fold([band[1], 0.0], |[low, high], &f| [f.min(low), f.max(high)]);
        let request = Request { band: asked, ..plan.request(frequencies.len()) };
        let place = Placement::new(plan, MESH, request, observer)?;
        let mut solver = place.solver(plan, observer)?;
        solver.expect(&Vec::from_iter(frequencies.iter().map(|own| own.min(band[1]))), false);
        observer.tell(Event::Stage { total: Some(frequencies.len()) })?;
        let earlier_warnings = [plan.project.warnings.clone(), plan.warnings()].concat();
        Ok(Self { plan, place, solver: Some(solver), band, solves: 0, earlier_warnings, observer })
    }

    pub fn solve(&mut self, frequency: f64) -> Result<Fields, Error> {
        self.observer.tell(Event::Solving { done: self.solves, frequency })?;
        self.solves += 1;
        match self.attempt(frequency) {
            Err(error) => {
                self.solver = None;
                match self.place.fall_back(self.plan, &error, self.observer)? {
                    true => self.attempt(frequency),
                    false => Err(error),
                }
            }
            solved => solved,
        }
    }

    fn attempt(&mut self, frequency: f64) -> Result<Fields, Error> {
        let project = self.plan.project;
        let solver = match &mut self.solver {
            Some(solver) => solver,
            none => none.insert(self.place.solver(self.plan, Observer::SILENT)?),
        };
        let reference = |port: &Port| match port.reference {
            Reference::Ohms(ohms) => Some(ohms.into()),
            Reference::Complex(ohms) => Some(ohms),
            Reference::Line => None,
        };
        let references: Vec<_> = project.ports().iter().map(reference).collect();
        let loads = Loads { references: &references, parts: &project.parts() };
        let response = solver.response(frequency.min(self.band[1]), loads);
        let response = response.map_err(|error| project.failure(error))?;
        self.place.require_trust(response.warnings.iter())?;
        let own = response.warnings.iter().map(|warning| project.placed(warning.clone()));
        let all = self.earlier_warnings.iter().cloned().chain(own);
        let warnings = all.map(|warning| project.source.locate(warning)).collect();
        let (ports, frame) = (references.len(), project.geometry.frame);
        Ok(Fields { response, frequency, ports, frame, warnings })
    }
}
