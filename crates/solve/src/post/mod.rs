//! The currents of one frequency, what they radiate, and where their power goes.
//!
//! Currents and fields are peak values, and a unit incident wave carries 1 W. `docs/antennas.md`
//! defines each term of the budget.

mod boards;
mod drive;
mod facets;
mod feeds;
mod leads;
mod losses;
mod participation;
mod radiation;
mod spectrum;

pub(crate) use drive::Drive;
pub use drive::Loads;
pub use facets::Facet;
pub use participation::Participation;
pub(crate) use participation::{Driven, participation};
pub use radiation::Radiator;

use crate::backend::Backend;
use crate::hierarchical::Hierarchy;
use crate::system::{Currents, System};
use boards::Boards;
use feeds::FeedWaves;
use leads::Leads;
use num_complex::Complex64;
use planarem_codes::Code;
use planarem_linalg::{Block, Matrix, product, transposed_product};
use planarem_mom::integrals::Current;
use planarem_mom::{Diagnostic, Model};
use radiation::Media;
use std::sync::Arc;

/// In watts. Their sum is a check, but on a lossy stack not of `radiated`, which `dielectric` is
/// found from.
#[derive(Clone, Copy, Debug)]
pub struct Powers {
    /// Through the reference planes.
    pub accepted: f64,
    pub radiated: f64,
    pub surface_wave: f64,
    pub dielectric: f64,
    pub metal: f64,
    pub parts: f64,
}

/// The currents for a unit wave into each port in turn.
pub struct Response {
    model: Arc<Model>,
    drive: Drive,
    /// By function and port.
    coefficients: Matrix,
    feeds: Vec<FeedWaves>,
    leads: Vec<Leads>,
    /// L of the dielectrics, of the metals and of a box's open ends: the power is Re aᴴ·L·a for incident waves a.
    losses: [Option<Matrix>; 3],
    media: Arc<Media>,
    boards: Option<Boards>,
    pub warnings: Vec<Diagnostic>,
}

/// The response to one set of incident waves.
pub struct Excited {
    model: Arc<Model>,
    currents: Vec<Current>,
    pub outgoing: Vec<Complex64>,
    pub powers: Powers,
    pub radiator: Radiator,
    /// The angles θ and φ of the greatest intensity.
    pub peak: [f64; 2],
}

fn no_far_field() -> Diagnostic {
    let cause = "the walls go on through the open end of the box, so what leaves there counts as radiated, but has no pattern";
    Diagnostic::new(
        Code::NoFarField,
        cause,
        "for an antenna, leave out [box] and draw its walls as vias",
    )
}

impl Response {
    pub(crate) fn new<B: Backend>(
        system: &System<B>,
        currents: Currents<B::Block>,
        hierarchy: Option<&Hierarchy<B>>,
        loads: Loads,
    ) -> Result<Self, Diagnostic> {
        let (discretisation, frequency) = (system.assembly.discretisation, system.frequency);
        let model = discretisation.model.clone();
        let waves = system.port_waves(&currents.schur_complement);
        let of_feeds = discretisation.feed_warnings(&system.modes, &waves.doubts, frequency);
        let on_walls = waves.on_walls.clone();
        let drive = Drive::new(waves, frequency, loads);
        let coefficients = -currents.x.times(&drive.weights)?.download()?;
        let feeds = FeedWaves::all(discretisation, &system.modes, frequency, &drive.weights);
        let of_feeds_or_walls = feeds
            .iter()
            .map(|own| own.amplitudes.clone())
            .chain(on_walls.iter().map(|own| product(own, &drive.weights)));
        let lines = discretisation
            .feeds
            .iter()
            .map(|own| (&own.placement, &own.periodic))
            .chain(discretisation.walls.iter().map(|own| (&own.placement, &own.periodic)));
        let leads = lines
            .zip(&system.modes)
            .zip(of_feeds_or_walls)
            .map(|(((placement, line), modes), amplitudes)| {
                Leads::new(placement, line.section.period, modes, amplitudes)
            })
            .collect();
        let losses = losses::forms(system, hierarchy, &coefficients, &feeds)?;
        let media = Arc::new(Media::new(&model, (&model.stack, &model.z_profiles), frequency)?);
        let boards =
            Boards::new(discretisation, (frequency, &system.modes), &coefficients, &feeds)?;
        let warnings = of_feeds
            .into_iter()
            .chain(currents.warnings)
            .chain(media.warning())
            .chain(losses[2].as_ref().map(|_| no_far_field()))
            .collect();
        Ok(Self { model, drive, coefficients, feeds, leads, losses, media, boards, warnings })
    }

    /// `incident` has one wave for each port.
    pub fn excite(&self, incident: &[Complex64]) -> Excited {
        let model = &self.model;
        let waves = Matrix::from_fn(incident.len(), 1, |port, _| incident[port]);
        let coefficients = product(&self.coefficients, &waves);
        let mut currents = model.basis.currents(&coefficients);
        for feed in &self.feeds {
            feed.add_at_port_plane(&waves, &mut currents);
        }
        let feeds = self.feeds.iter().map(|feed| feed.radiating(&waves)).collect();
        let on_cells =
            Vec::from_iter(model.elements.iter().map(|own| own.cell).zip(currents.iter().copied()));
        let radiator = Radiator::new(model, self.media.clone(), &on_cells, &coefficients, feeds);
        let (flux, [dielectric, metal, escaped]) = (radiator.flux(), self.lost(&waves));
        // What the loss takes from the space wave on its way out is lost in the dielectric too.
        let dielectric = dielectric + flux.radiated_without_dielectric_loss - flux.radiated;
        let metal = metal + flux.radiated_without_loss - flux.radiated_without_dielectric_loss;
        let in_air = self
            .boards
            .as_ref()
            .map(|own| own.radiator(model, &waves, &currents, &self.coefficients));
        let (flux, radiator) = in_air.map_or((flux, radiator), |own| (own.flux(), own));
        let ports = self.drive.at_ports(&waves);
        let powers = Powers {
            accepted: ports.accepted,
            radiated: flux.radiated + escaped.max(0.0),
            // Where the loss is great, less is launched than in the lossless stack.
            surface_wave: (flux.guided + dielectric.min(0.0)).max(0.0),
            dielectric: dielectric.max(0.0),
            metal: metal.max(0.0),
            parts: ports.in_parts,
        };
        let (outgoing, peak) = (ports.outgoing, flux.peak);
        Excited { model: model.clone(), currents, outgoing, powers, radiator, peak }
    }

    /// The watts lost in the dielectrics and in the metals, inward of the reference planes, and through a box's open ends.
    fn lost(&self, waves: &Matrix) -> [f64; 3] {
        let in_mesh = |form: &Matrix| {
            transposed_product(&waves.conjugate().to_owned(), &product(form, waves))[(0, 0)].re
        };
        let leads = self.leads.iter().map(|own| own.losses(waves));
        let [shunt, series] =
            leads.fold([0.0; 2], |sum, lead| [sum[0] + lead[0], sum[1] + lead[1]]);
        let [dielectric, metal, escaped] =
            self.losses.each_ref().map(|own| own.as_ref().map(in_mesh));
        let [dielectric, metal] = match [dielectric, metal] {
            [Some(dielectric), Some(metal)] => [dielectric - shunt, metal - series],
            only => only.map(|own| own.map_or(0.0, |watts| watts - shunt - series)),
        };
        [dielectric, metal, escaped.unwrap_or(0.0)]
    }
}

impl Excited {
    /// One for each cell of the metals and of the openings.
    pub fn facets(&self) -> impl Iterator<Item = Facet> {
        let cells = self
            .model
            .elements
            .iter()
            .zip(&self.currents)
            .enumerate()
            .filter(|own| self.model.is_shown(own.0));
        cells.map(|(_, (element, current))| Facet::new(element, &self.model.z_profiles, current))
    }
}
