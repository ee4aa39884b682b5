//! A box of perfect side walls: formulation.md, "Boxes".
//!
//! Its Z is that of short kernels between the cells and their nearest images, plus a block of low rank on its modes.

mod contacts;
mod images;
mod modal;
mod modal_kernels;
mod resonances;

pub use contacts::is_on_wall;
pub(crate) use contacts::{clear_of_walls, on_walls, pours_on_walls, with_wall_grounds};
pub use images::Images;
pub use modal::ModalBlock;
pub use modal_kernels::ModalKernels;
pub(crate) use modal_kernels::{Part, Slots};
pub use resonances::{BoxResonance, resonances};

use crate::diagnostic::{Diagnostic, Place};
use crate::integrals::Element;
use planarem_codes::Code;
use planarem_geometry::{Rect, Vector};
use planarem_green::Split;
use std::f64::consts::PI;

/// The series of formulation.md (D5) follows a window that is this many cells long.
const WINDOW_IN_CELLS: f64 = 8.0;
/// More modes cost more than the images that a longer window meets.
const CHEAP_MODES: f64 = 300.0;
const MOST_MODES: f64 = 20_000.0;

#[derive(Clone, Debug)]
pub struct Enclosure {
    pub walls: Rect,
    /// Where the short kernels end.
    pub reach: f64,
    /// No mode has a larger wavenumber.
    pub cutoff: f64,
    /// The half-waves of each along x and y.
    pub modes: Vec<[usize; 2]>,
    pub images: Images,
}

impl Enclosure {
    /// Refuses a box that has too many modes. `slowest` is the wavenumber of the densest medium.
    pub(crate) fn check(walls: Rect, slowest: f64) -> Result<(), Diagnostic> {
        let modes = Split::cutoff(walls.size().min_element(), slowest).powi(2)
            * walls.size().element_product()
            / (4.0 * PI);
        let cause = format!(
            "this box needs {modes:.0} modes at the top of the sweep, and the limit is {MOST_MODES}"
        );
        let remedy = "check the units of [box], or leave it out: walls that far away change little but for their resonances";
        (modes <= MOST_MODES)
            .then_some(())
            .ok_or_else(|| Diagnostic::new(Code::TooLarge, cause, remedy).at(Place::Box))
    }

    /// With the same modes and images.
    pub(crate) fn moved(&self, walls: Rect, elements: &[Element]) -> Self {
        Self {
            walls,
            images: self.images.moved(walls, elements),
            modes: self.modes.clone(),
            ..*self
        }
    }

    pub(crate) fn new(walls: Rect, elements: &[Element], slowest: f64) -> Self {
        let (size, shorter) = (walls.size(), walls.size().min_element());
        let cell = elements.iter().map(|own| own.cell.size.max_element()).fold(0.0, f64::max);
        let cheap = (4.0 * PI * CHEAP_MODES / size.element_product()).sqrt();
        let reach = (WINDOW_IN_CELLS * cell)
            .max(Split::cutoff(1.0, 0.0) / (cheap - slowest).max(0.0))
            .clamp(shorter / 2.0, shorter);
        let cutoff = Split::cutoff(reach, slowest);
        let [across, along] = (cutoff * size / PI).to_array().map(|own| 0..=own as usize);
        let modes = across.flat_map(|m| along.clone().map(move |n| [m, n])).skip(1);
        Self {
            modes: modes.filter(|&own| wavevector(walls, own).length() <= cutoff).collect(),
            images: Images::new(walls, elements, reach),
            walls,
            reach,
            cutoff,
        }
    }
}

fn wavevector(walls: Rect, half_waves: [usize; 2]) -> Vector {
    PI * Vector::from(half_waves.map(|own| own as f64)) / walls.size()
}
