//! Where the incident power goes.

use crate::diagnostic::{Code, Diagnostic};
use crate::units::{figures, hertz};
use planarem_solve::post::Powers;
use serde::Serialize;

/// The share of the accepted power that may be left unexplained with no warning.
const MOST_IMBALANCE: f64 = 0.03;
/// So may this share of the incident power, which is the error of 0.003 that any S may have.
const IMBALANCE_FLOOR: f64 = 0.006;

/// Powers in watts.
///
/// [`Budget::imbalance`] checks the ports' waves against the currents. On a lossy stack it checks
/// only the sum of the terms, since an error in `radiated` returns in the losses with the opposite
/// sign.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Budget {
    /// Into the ports.
    pub incident: f64,
    /// Out of the ports, also of those that are not driven.
    pub reflected: f64,
    /// Into the open half-spaces, by the layout and its feeds.
    pub radiated: f64,
    /// Launched along the endless stack, as surface or parallel-plate waves.
    pub surface_wave: f64,
    /// In the dielectrics, but for what they later take from the surface waves.
    pub dielectric_loss: f64,
    /// In metals, vias and ground planes.
    pub metal_loss: f64,
    /// In the parts. It is negative where they add power.
    pub part_loss: f64,
}

impl Budget {
    pub(super) fn new(incident: f64, powers: &Powers) -> Self {
        Self {
            incident,
            reflected: incident - powers.accepted,
            radiated: powers.radiated,
            surface_wave: powers.surface_wave,
            dielectric_loss: powers.dielectric,
            metal_loss: powers.metal,
            part_loss: powers.parts,
        }
    }

    /// The incident power less all the others, which is zero in an exact solution.
    pub fn imbalance(&self) -> f64 {
        self.incident - self.reflected - self.spent() + self.supplied()
    }

    /// The radiated share of the power that does not come back out of the ports.
    pub fn radiation_efficiency(&self) -> f64 {
        ratio(self.radiated, self.spent())
    }

    /// The radiated share of the incident power.
    pub fn total_efficiency(&self) -> f64 {
        self.radiated / self.incident
    }

    /// By active parts.
    fn supplied(&self) -> f64 {
        (-self.part_loss).max(0.0)
    }

    /// The accepted and the supplied power as a sum, which keeps its digits when nearly all is reflected.
    pub(super) fn spent(&self) -> f64 {
        self.radiated
            + self.surface_wave
            + self.dielectric_loss
            + self.metal_loss
            + self.part_loss.max(0.0)
    }

    pub(super) fn warning(&self, frequency: f64) -> Option<Diagnostic> {
        let allowed = (MOST_IMBALANCE * self.spent())
            .max(IMBALANCE_FLOOR * (self.incident + self.supplied()));
        (self.imbalance().abs() > allowed).then(|| {
            let percent = figures(100.0 * self.imbalance().abs() / self.incident, 2);
            let at = hertz(frequency);
            Diagnostic::new(
                Code::PowerImbalance,
                format!("at {at} the power budget misses by {percent} % of the incident power"),
                "gains are that uncertain; keep feeds clear of metal and of each other, keep the \
                 terminals of lumped ports close, or try a higher --accuracy",
            )
        })
    }
}

/// Zero where there is nothing to share.
pub(super) fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}
