//! The resonances of a box with its dielectrics and its planes, but with no drawn metal.

use super::wavevector;
use planarem_geometry::Rect;
use planarem_green::{Polarisation, standing_waves};
use planarem_media::{Boundary, Dielectric, Stack, VACUUM_IMPEDANCE, vacuum_wavenumber};
use std::f64::consts::PI;

/// A cover of more ohms than this absorbs what reaches it.
const ABSORBING_OHMS: f64 = 0.1 * VACUUM_IMPEDANCE;

#[derive(Clone, Copy, Debug)]
pub struct BoxResonance {
    pub frequency: f64,
    /// To z.
    pub is_transverse_magnetic: bool,
    /// The half-waves along x, y and z.
    pub orders: [usize; 3],
    /// Of the space between covers and planes that it is in.
    pub heights: [f64; 2],
}

/// Those within `band`, rising.
pub fn resonances(stack: &Stack, walls: Rect, band: [f64; 2]) -> Vec<BoxResonance> {
    let mut all = Vec::new();
    for mut region in stack.regions() {
        for side in [&mut region.stack.below, &mut region.stack.above] {
            if matches!(side, Boundary::Cover(ohms) if *ohms > ABSORBING_OHMS) {
                *side = Boundary::HalfSpace(Dielectric::AIR);
            }
        }
        let most =
            1.1 * vacuum_wavenumber(band[1]) * region.stack.densest_er().sqrt() * walls.size() / PI;
        for [m, n] in
            (0..=most.x as usize).flat_map(|m| (0..=most.y as usize).map(move |n| [m, n])).skip(1)
        {
            for polarisation in
                [Polarisation::Te, Polarisation::Tm].into_iter().take(1 + usize::from(m * n > 0))
            {
                let is_transverse_magnetic = polarisation == Polarisation::Tm;
                let found = standing_waves(
                    &region.stack,
                    wavevector(walls, [m, n]).length(),
                    polarisation,
                    band,
                );
                all.extend(found.into_iter().map(|(order, frequency)| BoxResonance {
                    frequency,
                    is_transverse_magnetic,
                    orders: [m, n, order + usize::from(!is_transverse_magnetic)],
                    heights: [region.bottom, region.bottom + region.stack.thickness()],
                }));
            }
        }
    }
    all.sort_by(|a, b| a.frequency.total_cmp(&b.frequency));
    all
}
