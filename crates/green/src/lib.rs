//! Internal to planarem: Green's functions of layered media.
//!
//! Each module uses only those above it here. The equations are in `docs/formulation.md`.
//!
//! | Module | Job |
//! |---|---|
//! | `profile` | Where a current lies in z, and what kind it is |
//! | `tlgf` | The stack's transmission-line Green's functions at one wavenumber, averaged over z |
//! | `kernels` | From those, the mixed-potential kernels in the spectral domain |
//! | `sommerfeld` | From any spectral functions to space |
//! | `poles` | The guided waves, and where the kernels' singularities can lie |
//! | `dcim` | Discrete complex images, in place of Sommerfeld integrals for a single sheet |
//! | `openings` | What the kernels of openings get in space: their thickness, and an integral over distance |
//! | `grid`, `table` | The distances of a table, and the kernels there |
//! | `merging` | Z-profiles that overlap or span several media, as means of others |
//! | `split` | In a box: a short part of each kernel for the walls' images, and a smooth rest for the modes |
//! | `plates` | The slowest wave, and two planes that are stitched together |
//! | `plane_waves` | The waves that carry power far away |

mod dcim;
mod error;
mod grid;
mod kernels;
mod merging;
mod openings;
mod plane_waves;
mod plates;
mod poles;
mod profile;
mod sommerfeld;
mod split;
mod square_root;
mod table;
mod tlgf;

pub use error::GreenError;
pub use grid::{Octave, RadialGrid, STENCIL};
pub use kernels::profile_pairs;
pub use merging::Merging;
pub use plane_waves::{Incoming, MeanField, PlaneWaves};
pub use plates::{FarWave, stitch};
pub use poles::{far_wavenumber, guided_waves, standing_waves};
pub use profile::{FOOT_LENGTH, Flow, ZProfile};
pub use split::{Remainder, Spectral, Split};
pub use table::{
    Method, PairTable, SheetTable, integrate, tabulate, tabulate_changes, tabulate_sheets,
};
pub use tlgf::Polarisation;
