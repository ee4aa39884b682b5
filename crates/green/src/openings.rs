//! What the tables of openings get in space, after their Sommerfeld integrals.

use crate::grid::{RadialGrid, STENCIL};
use crate::kernels::is_crossed;
use crate::profile::{FOOT_LENGTH, Flow};
use crate::split::Spectral;
use crate::table::PairTable;
use crate::tlgf::TransmissionLines;
use num_complex::Complex64;
use planarem_media::{REFERENCE_OHMS, VACUUM_IMPEDANCE};
use std::f64::consts::PI;

/// The unit of magnetic current, over η0.
pub(crate) const MAGNETIC_OHMS: f64 = REFERENCE_OHMS / VACUUM_IMPEDANCE;
/// The field within an opening is that of its own place, to within this fraction of the plane's thickness. That
/// lets it round the corners as far as it does in exact sections.
pub(crate) const FILLING_REACH: f64 = 0.02;
/// The same for the field within its walls. It need only be far more than a rim's width.
const WALL_REACH: f64 = 0.1;

/// Turns the Sommerfeld integrals v of a crossed pair into the slopes g′ of those of ṽ/kρ²: ρ·g′ = −∫ρ·v dρ,
/// formulation.md (O6).
pub(crate) fn integrate_outward(grid: &RadialGrid, rows: &mut [[Complex64; 3]]) {
    let mut samples = rows.to_vec();
    // A z-segment that stands on the plane has a limit at 0, which the next two nodes give.
    samples[0] = std::array::from_fn(|own| 2.0 * samples[1][own] - samples[2][own]);
    let mut sums = [Complex64::ZERO; 3];
    rows[0] = sums;
    for (interval, row) in rows[1..].iter_mut().enumerate() {
        for (weight, sample) in grid
            .integrals(interval)
            .into_iter()
            .zip(&samples[grid.stencil_start(interval)..][..STENCIL])
        {
            sums.iter_mut().zip(sample).for_each(|(sum, own)| *sum -= weight * own);
        }
        *row = sums;
    }
}

/// Adds `share` times what needs no integral: a string's kernels, and the field within a thick plane,
/// formulation.md (O4).
pub(crate) fn add_closed_forms(
    lines: &TransmissionLines,
    grid: &RadialGrid,
    pair: [usize; 2],
    share: f64,
    table: &mut PairTable,
) {
    let Some(ClosedForms { string, filling, wall }) = ClosedForms::new(lines, pair) else { return };
    // 4πρ·g′ of g̃ = 1/kρ².
    for [of_root, of_charge, _] in &mut table.vertical {
        *of_root -= 2.0 * share * string / FOOT_LENGTH;
        *of_charge -= 2.0 * share * string;
    }
    for (&distance, [vector, scalar]) in grid.nodes().iter().zip(&mut table.horizontal) {
        let near = |reach: f64| 2.0 * share * (-distance / reach).exp() / reach;
        if let Some((reach, sizes)) = filling {
            *vector += sizes[0] * near(reach);
            *scalar += sizes[1] * near(reach);
        }
        if let Some((reach, size)) = wall {
            *scalar += size * distance * near(reach);
        }
    }
}

/// The kernels of a pair within one plane that need no integral. The peaks each come with their reach.
pub(crate) struct ClosedForms {
    string: f64,
    /// Of gA and of gV.
    filling: Option<(f64, [Complex64; 2])>,
    wall: Option<(f64, Complex64)>,
}

impl ClosedForms {
    pub fn new(lines: &TransmissionLines, pair: [usize; 2]) -> Option<Self> {
        let [lower, upper] = pair.map(|own| lines.spans[own].low);
        let plane = lines.plane_at(lower).filter(|own| upper <= own.faces[1])?;
        let (flows, thickness) = (pair.map(|own| lines.flows[own]), plane.thickness);
        let is_within = |flow: Flow| thickness > 0.0 && flows == [flow; 2];
        let (square, is_string) =
            (MAGNETIC_OHMS.powi(2), flows[1] == Flow::String && is_crossed(lines, pair));
        Some(Self {
            string: f64::from(is_string) * MAGNETIC_OHMS / lines.k0,
            filling: is_within(Flow::Opening).then(|| {
                let filling = lines.sections[lower].permittivity.horizontal * thickness;
                (FILLING_REACH * thickness, [filling * square, plane.tee.clear * square])
            }),
            wall: (is_within(Flow::Rim) && plane.is_lossy)
                .then(|| (WALL_REACH * thickness, plane.tee.clear / plane.tee.wall * PI * square)),
        })
    }

    /// Adds their spectra at kρ². Those of a crossed pair are times kρ².
    pub fn add_spectra(&self, radial_squared: Complex64, kernels: &mut Spectral) {
        let falling = |reach: f64| (1.0 + radial_squared * reach * reach).sqrt().inv();
        kernels[2] += self.string / FOOT_LENGTH;
        kernels[3] += self.string;
        if let Some((reach, sizes)) = self.filling {
            (0..2).for_each(|own| kernels[own] += sizes[own] * falling(reach));
        }
        if let Some((reach, size)) = self.wall {
            kernels[1] += size * reach * falling(reach).powi(3);
        }
    }
}
