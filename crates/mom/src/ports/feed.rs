//! A feed as it is set up once, and as a waveguide at one frequency.

use super::modes::{Mode, Modes};
use super::periodic::PeriodicLine;
use super::placement::Placement;
use super::semi_infinite::SemiInfiniteLine;
use super::waves::Direction;
use super::window::FarField;
use crate::diagnostic::Diagnostic;
use crate::integrals::{CellKind, Current, HalfRooftop, KernelTable};
use crate::model::Model;
use planarem_codes::Code;
use planarem_green::{FarWave, Flow, GreenError, far_wavenumber};
use planarem_media::{VACUUM_IMPEDANCE, vacuum_wavenumber};
use std::f64::consts::PI;

/// A mode leaks when it is faster than the stack's own waves by more than its β can be in error.
const LEAK_MARGIN: f64 = 3e-3;
/// A line between drawn grounds leaks too little to matter while it is fewer radians wide.
const LEAKY_RADIANS: f64 = 0.1;
/// A coplanar line drives the wave between its plane and the next if it reaches this fraction of the way there.
const BACKED: f64 = 0.2;
/// On a sound port with a damped wave, the correction is below a tenth of this.
const MOST_CORRECTION: f64 = 0.01;
/// Where a wave dies away as fast as its near field, S is off by about the second figure times the
/// square of the nepers.
const MOST_NEPERS_IN_A_HEIGHT: f64 = 0.35;
const DAMPED_DOUBT: f64 = 0.1;
/// A slot line has no static limit. Its feed must be so many radians long, or S may be off by the second figure.
const LEAST_SLOT_RADIANS: f64 = 2.0;
const UNBOUNDED_DOUBT: f64 = 0.1;
/// No port is surer than this, in S.
const LEAST_DOUBT: f64 = 1e-3;

/// Up to this many times the densest medium's wavenumber, the model has already warned of second modes.
const SLOW: f64 = 1.2;

pub struct Feed {
    pub placement: Placement,
    pub periodic: PeriodicLine,
    pub semi_infinite: SemiInfiniteLine,
    /// The number of the semi-infinite line's first cell in the discretisation.
    pub first_cell: usize,
    /// The feeds that are hidden from this one.
    pub crossed: Vec<usize>,
}

impl Placement {
    pub(super) fn without_mode(&self, frequency: f64) -> Diagnostic {
        let port = self.strips[0].port;
        let cause = format!(
            "at {frequency:e} Hz no guided mode was found on the feed of port {}",
            port + 1
        );
        let remedy = "its strip may be too wide, or its substrate too thick or too lossy, to be a \
                      transmission line there";
        Diagnostic::new(Code::SolverFailed, cause, remedy).at_port(port)
    }
}

impl Feed {
    /// The mesh's cells along the port plane, one for each column of the cross-section.
    pub fn port_cells(&self) -> Vec<u32> {
        self.periodic.section.exits.iter().map(|exit| exit.cell).collect()
    }

    /// The half-rooftops on those that lead out of the mesh.
    pub fn exits(&self) -> &[HalfRooftop] {
        &self.periodic.section.exits
    }

    /// The numbers of the semi-infinite line's cells.
    pub fn line_cells(&self) -> Vec<u32> {
        (self.first_cell as u32..).take(self.semi_infinite.cells.len()).collect()
    }

    /// A wave's currents on each of [`Self::line_cells`].
    pub fn on_line(&self, mode: &Mode, direction: Direction) -> Vec<Current> {
        self.semi_infinite.currents(&mode.sequence(direction), &mode.patterns)
    }

    /// The currents by which a wave carries on into the mesh, on each of [`Self::port_cells`].
    pub fn at_port_plane(&self, mode: &Mode, direction: Direction) -> Vec<Current> {
        let exits = self.periodic.section.exits.iter().zip(&mode.along);
        exits.map(|(exit, along)| exit.current(along * direction.sign())).collect()
    }

    /// Whether it is on a plane, and a fence joins that to the other one of a `region`.
    fn is_fenced(&self, Model { stack, z_profiles, .. }: &Model, region: usize) -> bool {
        let walls = self
            .periodic
            .section
            .columns
            .iter()
            .filter(|own| self.placement.is_magnetic() && own.cell.kind == CellKind::ELECTRIC);
        walls
            .map(|own| z_profiles[own.cell.z_profile as usize])
            .any(|own| *stack.regions_at(own.low.midpoint(own.high)).start() == region)
    }

    /// The slowest that its regions have. One between two planes that no fence joins comes first.
    fn far_wave(
        &self,
        model @ Model { stack, plate_couplings, .. }: &Model,
        frequency: f64,
    ) -> Result<FarWave, GreenError> {
        let placement = &self.placement;

        let of_region = |region: usize| {
            let (mut wave, whole) = (
                FarWave::new(stack, region, frequency, plate_couplings[region])?,
                stack.region(region).stack,
            );
            // A slot launches the wave between two planes whatever lies there. A second one all but cancels that,
            // and a fence does.
            let is_open = wave.is_alone && !self.is_fenced(model, region);
            if placement.is_magnetic() && wave.is_alone {
                let radians = wave.wavenumber.norm() * placement.substrate.height;
                wave.strength = f64::from(is_open)
                    * if placement.is_coplanar() { radians * radians / 8.0 } else { 1.0 }
                    / whole.thickness();
            }
            Ok((is_open, wave))
        };
        let waves =
            placement.regions.clone().map(of_region).collect::<Result<Vec<_>, GreenError>>()?;
        let slowest = waves
            .into_iter()
            .max_by(|a, b| a.0.cmp(&b.0).then(a.1.wavenumber.re.total_cmp(&b.1.wavenumber.re)));
        Ok(slowest.expect("it has a region").1)
    }

    pub(crate) fn modes(
        &self,
        model: &Model,
        table: &KernelTable,
        frequency: f64,
    ) -> Result<Modes, Diagnostic> {
        let period = self.periodic.section.period;
        let (wave, slowest) =
            (self.far_wave(model, frequency)?, model.densest_wavenumber(frequency));
        let far = FarField {
            wavenumber: wave.wavenumber * period,
            guided: wave.strength * period,
            has_feet: self.placement.is_magnetic()
                && model.z_profiles.iter().any(|own| own.flow == Flow::String),
            height: if wave.is_alone && !self.placement.is_magnetic() {
                0.0
            } else {
                self.placement.substrate.height / period
            },
            has_image: self.placement.is_coplanar() || !self.placement.is_magnetic(),
        };
        Modes::find(&self.periodic.moments(table, slowest * period), slowest * period, &far)
            .ok_or_else(|| self.placement.without_mode(frequency))
    }

    /// A warning if the metal slows a mode so much that its strip is half a wave wide. `densest` is
    /// the wavenumber of the densest medium.
    pub(crate) fn second_mode(&self, modes: &Modes, densest: f64) -> Option<Diagnostic> {
        let wavenumbers =
            modes.modes.iter().map(|mode| mode.theta.norm() / self.periodic.section.period);
        let slowest = wavenumbers.fold(0.0, f64::max);
        let strip = self
            .placement
            .strips
            .iter()
            .find(|strip| slowest > SLOW * densest && slowest * strip.width() > PI)?;
        let cause = format!(
            "the wave on the feed of port {} is so slow or so damped that the strip is over half a \
             wavelength wide, and carries a second mode, which the port neither absorbs nor reports",
            strip.port + 1
        );
        Some(
            Diagnostic::new(Code::SecondMode, cause, "narrow the strip or end the sweep lower")
                .at_port(strip.port),
        )
    }

    /// A warning if a mode is faster than the slowest wave that leaves through the stack, or if the
    /// solution has needed a large `correction` by formulation.md (P9).
    pub(crate) fn leak(
        &self,
        model: &Model,
        modes: &Modes,
        correction: f64,
        frequency: f64,
    ) -> Option<Diagnostic> {
        let (Placement { grounds, substrate, strips, .. }, period) =
            (&self.placement, self.periodic.section.period);
        let open = self.placement.regions.clone().filter(|&own| !self.is_fenced(model, own));
        let open = Vec::from_iter(open.map(|own| model.stack.region(own).stack));
        let far = open.iter().map(|own| far_wavenumber(own, frequency)).fold(0.0, f64::max);
        let bound = (1.0 - LEAK_MARGIN) * far;
        let is_backed =
            open.iter().any(|own| own.is_closed() && substrate.height > BACKED * own.thickness());
        let is_shielded = !grounds.is_empty() || self.placement.is_coplanar() && !is_backed;
        let is_wide = !is_shielded || bound * substrate.height > LEAKY_RADIANS;
        let is_fast = |(_, mode): &(usize, &Mode)| is_wide && mode.theta.re < bound * period;
        let leaky: Vec<_> = modes.modes.iter().enumerate().filter(is_fast).collect();
        // Elsewhere it is what the circuit radiates along the feed, and leaves no error. Here the
        // incoming wave grows outward, and magnifies that.
        let is_damped = modes.modes.iter().any(|mode| mode.window.length < self.periodic.length);
        let correction = if is_damped { correction } else { 0.0 };
        let decay = modes.modes.iter().map(|mode| mode.theta.im.abs()).fold(0.0, f64::max);
        let nepers = decay / period * substrate.height;
        let is_slot_line = self.placement.is_magnetic() && !self.placement.is_coplanar();
        let reach = modes
            .modes
            .iter()
            .map(|mode| mode.theta.re * mode.window.length)
            .fold(f64::INFINITY, f64::min);
        let is_unbounded = is_slot_line && reach < LEAST_SLOT_RADIANS;
        let why = match leaky[..] {
            _ if is_unbounded => {
                "is a slot, whose field at this frequency reaches further than its feed"
            }
            [_, ..] => "is faster than a wave that the stack guides, and leaks",
            [] if correction > MOST_CORRECTION => "exchanges power with another wave",
            [] if nepers > MOST_NEPERS_IN_A_HEIGHT => {
                "loses its wave within a few heights of its return"
            }
            [] => return None,
        };
        // What stitching the planes leaves out: formulation.md (P12).
        let region = *self.placement.regions.start();
        let strength =
            FarWave::new(&model.stack, region, frequency, 1.0).map_or(0.0, |wave| wave.strength);
        let coupling =
            if self.placement.is_magnetic() { 1.0 } else { model.plate_couplings[region] };
        let (left_out, size) = (1.0 - coupling.powi(2), model.bounds.longer_side());
        let of_mode = |(index, mode): (usize, &Mode)| {
            let beta = mode.theta.re / period;
            let ohms =
                modes.norms[(index, index)].norm() / modes.currents.col(index).squared_norm_l2();
            let elastance = ohms / VACUUM_IMPEDANCE * vacuum_wavenumber(frequency) / beta;
            let across = (far * far - beta * beta).max(2.0 * far / size).sqrt();
            let launched = strength / (32.0 * across * elastance) * (beta * size).max(1.0);
            mode.theta.im.abs() / mode.theta.norm() + left_out * launched
        };
        let doubt = leaky.into_iter().map(of_mode).fold(LEAST_DOUBT, f64::max)
            + (2.0 * correction).max(DAMPED_DOUBT * nepers * nepers)
            + UNBOUNDED_DOUBT * f64::from(is_unbounded);
        let cause = format!(
            "the line of port {} {why}, so it has no clean mode, and S may be off by about {:.*}",
            strips[0].port + 1,
            (-doubt.log10().floor()).max(0.0) as usize,
            doubt.min(2.0),
        );
        let remedy = "give the line a nearer ground or a via fence, or use kind = \"pin\"";
        let warning = Diagnostic::new(Code::LeakyFeed, cause, remedy).at_port(strips[0].port);
        Some(Diagnostic { severity: doubt, ..warning })
    }
}
