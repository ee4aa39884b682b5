//! Internal to planarem: the Method of Moments' discretisation. It knows no solver and no device.
//!
//! A [`Circuit`] is meshed into a [`Model`] of cells and rooftop basis functions. A
//! [`Discretisation`] adds what serves every frequency: the near integrals and the ports' feeds.
//! `docs/formulation.md` has the equations, under "Discretisation" and "Ports".

mod accuracy;
mod basis;
mod circuit;
mod conductors;
mod diagnostic;
pub mod dielectrics;
mod discretisation;
pub mod enclosure;
pub mod gauss;
pub mod integrals;
mod meshing;
mod model;
pub mod parallel;

mod planes;
pub mod ports;
mod scales;
pub mod sections;
pub mod simd;
mod simplify;
mod slot_modes;
pub mod symmetry;
mod thin_layers;
mod validity;
pub mod variation;

pub use accuracy::{Accuracy, Aspect, MeshSettings, Policy};
pub use basis::Basis;
pub use circuit::{
    Circuit, Coating, DrawnDielectric, Edge, Electrodes, End, GROUND_NET, LinePort, LumpedPort,
    Material, Metal, NetLabel, Port, Return, Terminal, Via, Wire,
};
pub use conductors::{FOOT_IN_WIDTHS, RoundVia, round_via, with_blocks};
pub use diagnostic::{Diagnostic, Place};
pub use discretisation::Discretisation;
pub use model::Model;
pub use simplify::{Change, Simplified};
