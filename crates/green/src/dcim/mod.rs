//! The discrete complex image method (DCIM): gA and gV between two sheets as a direct term,
//! quasi-static images, surface waves and complex images. [`over_bands`] is the only way in.
//!
//! With u = √(kρ² − k²) in a reference medium, and R = √(ρ² + b²), each term has a known transform,
//! formulation.md (G21):
//!
//! | Term         | g̃               | 4πρ·g               |
//! |--------------|------------------|---------------------|
//! | image        | a·exp(−u·b)/(2u) | a·(ρ/R)·exp(−jkR)   |
//! | surface wave | r/(kρ² − kp²)    | 2r·ρ·K0(j·kp·ρ)     |
//!
//! A pole near the branch point also gets a line of images.
//!
//! A fit can be wrong with no sign of it, so nothing here is used before it has been checked.

mod check;
mod complex_images;
mod envelope;
mod gram_schmidt;
mod line_image;
mod pencil;
mod quasi_static;
mod surface_waves;
mod terms;

use crate::kernels;
use crate::sommerfeld::Band;
use crate::square_root::square_root;
use crate::tlgf::TransmissionLines;
use envelope::add_wave;
use line_image::LineImage;
use num_complex::Complex64;
use planarem_media::Stack;
use surface_waves::SurfaceWave;
use terms::{Image, Samples, less, scaled, total};

/// The kernels in each of the ascending `bands` where the images agree with the `referee`, or
/// without one in all. `lines` is `stack` at one frequency, with the two sheets.
pub(crate) fn over_bands(
    stack: &Stack,
    lines: &TransmissionLines,
    bands: &[Band],
    referee: Option<&dyn Fn(Band) -> Samples>,
) -> Vec<Option<Samples>> {
    // No term stands for a lossy ground's own branch cut, or for two values of u.
    if lines.ends.iter().any(|end| end.is_lossy_ground())
        || lines.media().any(|own| own.is_uniaxial())
    {
        return vec![None; bands.len()];
    }
    let expansion = Expansion::fit(stack, lines, [bands[0].first, bands[bands.len() - 1].last()]);
    match referee {
        Some(exact) => check::trusted_samples(bands, |band| expansion.over_band(band), exact),
        None => bands.iter().map(|&band| Some(expansion.over_band(band))).collect(),
    }
}

struct Expansion {
    /// The wavenumber k of the reference medium.
    wavenumber: Complex64,
    images: Vec<Image>,
    waves: Vec<SurfaceWave>,
    line_images: Vec<LineImage>,
}

impl Expansion {
    /// An expansion for the distances within `range`.
    fn fit(stack: &Stack, lines: &TransmissionLines, range: [f64; 2]) -> Self {
        let reference = reference_permittivity(lines);
        let wavenumber = lines.k0 * square_root(reference);
        let waves = surface_waves::find(stack, lines, reference);

        let line_images: Vec<_> = (waves.iter().filter(|_| !lines.is_closed()))
            .filter_map(|wave| LineImage::cancelling_mirror_of(wave, wavenumber))
            .collect();
        let mut images = quasi_static::images(lines);
        let remainder = |u: Complex64| {
            let radial_squared = wavenumber * wavenumber + u * u;
            let guided = total(waves.iter().map(|wave| wave.spectral(radial_squared)));
            let unguided = scaled(less(kernels::of_sheets(lines, radial_squared), guided), 2.0 * u);
            let points = images.iter().map(|image| image.spectral(u));
            less(unguided, total(points.chain(line_images.iter().map(|line| line.spectral(u)))))
        };
        let fitted = complex_images::fit(remainder, wavenumber, range);
        images.extend(fitted);
        Self { wavenumber, images, waves, line_images }
    }

    fn over_band(&self, band: Band) -> Samples {
        let mut sums = vec![[Complex64::ZERO; 2]; band.count];
        let gamma = Complex64::I * self.wavenumber;
        let space_wave = |distance| {
            let points = self.images.iter().map(|image| image.envelope(gamma, distance));
            total(points.chain(self.line_images.iter().map(|line| line.envelope(distance))))
        };
        add_wave(band, gamma, space_wave, &mut sums);
        for wave in &self.waves {
            add_wave(band, wave.gamma(), |distance| wave.envelope(distance), &mut sums);
        }
        sums
    }
}

/// The images share the branch point of the denser half-space. Between two ground planes there is
/// none, and the least dense layer keeps the guided waves away from the imaginary axis of u.
fn reference_permittivity(lines: &TransmissionLines) -> Complex64 {
    let by_density = |a: &Complex64, b: &Complex64| a.re.total_cmp(&b.re);
    let half_space =
        lines.ends.iter().filter_map(|end| Some(end.half_space()?.horizontal)).max_by(by_density);
    half_space.or_else(|| lines.permittivities().min_by(by_density)).unwrap_or(Complex64::ONE)
}
