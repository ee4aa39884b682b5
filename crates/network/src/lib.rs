//! Internal to planarem: S-parameters, parts, rational fits and Touchstone files.
//!
//! Frequencies are in hertz and impedances in ohms. The time convention is exp(+jωt).

mod delay;
mod mixed_mode;
mod parts;
mod rational;
mod scattering;
mod sweep;
mod tdr;
pub mod touchstone;

pub use delay::group_delay;
pub use mixed_mode::{Mode, mixed_mode};
pub use parts::{Loaded, Part, Series, attach};
pub use scattering::{
    asymmetry, delta_s, largest_singular_value, power_waves, renormalise, travelling_waves,
};
pub use sweep::{
    Curve, FrequencyPoints, OpenRange, Outcome, Resonance, Sample, Sampling, Slope, Sweep,
    close_sweep, resonances, sort_distinct, sweep,
};
pub use tdr::Reflectometer;
