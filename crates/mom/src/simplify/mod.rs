//! Saves the unknowns of what is too far from the signals to matter: meshing.md, "Simplification".

mod allowances;
mod bystanders;
mod clutter;
mod omission;
mod piecework;
mod sheets;
mod stacks;

use crate::circuit::Circuit;
use crate::conductors::ConductorModels;
use planarem_geometry::Ring;
use planarem_mesh::{MetalLayer, SlowWave};
use std::f64::consts::TAU;

/// Fewer than this many of a kind cost too little to be worth any error.
const FEWEST: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    HoleFilled,
    FloatingLeftOut,
    PadLeftOut,
    HoleCoarsened,
    Coarsened,
    MadeSheet,
    Stacked,
}

impl Change {
    pub fn leaves_out(self) -> bool {
        matches!(self, Self::HoleFilled | Self::FloatingLeftOut | Self::PadLeftOut)
    }
}

/// What was done to one metal.
#[derive(Clone, Debug)]
pub struct Simplified {
    pub change: Change,
    pub metal: usize,
    /// Of each hole or piece.
    pub outlines: Vec<Ring>,
}

/// The waves at the frequency that the mesh is for.
struct Waves {
    frequency: f64,
    wavelength: f64,
    slow: Vec<SlowWave>,
}

impl Waves {
    /// Of the slowest wave on a strip.
    fn wavenumber(&self, metal: usize, width: f64) -> f64 {
        (TAU / self.wavelength).hypot(1.0 / self.slow[metal].radian(width))
    }
}

/// A circuit that is ready for the mesher.
pub struct Prepared {
    pub circuit: Circuit,
    pub layers: Vec<MetalLayer>,
    pub models: ConductorModels,
    pub simplified: Vec<Simplified>,
}

/// `model` gives the layers and the conductors of a circuit, its rings with their leads, and its sheets.
/// `scales` are the top frequency, its shortest wavelength and the layout's size. Without the policy's
/// `share`, nothing is simplified.
pub fn prepare(
    circuit: &Circuit,
    rings: Vec<Vec<Ring>>,
    model: impl Fn(&Circuit, Vec<Vec<Ring>>, &[Option<usize>]) -> (Vec<MetalLayer>, ConductorModels),
    scales: [f64; 3],
    share: Option<f64>,
) -> Prepared {
    let (mut circuit, mut simplified) = (circuit.clone(), Vec::new());
    let (mut layers, mut models) = model(&circuit, rings, &[]);
    let Some(share) = share else { return Prepared { circuit, layers, models, simplified } };
    if let Some(stacked) = stacks::merge(&circuit, &layers, TAU / scales[1], share) {
        (circuit, simplified) = (stacked.circuit, stacked.report);
        (layers, models) = model(&circuit, stacked.rings, &[]);
        layers.iter_mut().zip(stacked.grounded).for_each(|(layer, own)| layer.grounded.extend(own));
    }
    if let Some(omission) = omission::omit(&circuit, &layers, scales, share) {
        let grounded: Vec<_> = layers.into_iter().map(|layer| layer.grounded).collect();
        circuit = omission.circuit;
        (layers, models) = model(&circuit, omission.rings, &omission.sheets);
        let marks = grounded.into_iter().zip(omission.bystanders).zip(omission.idle_holes);
        for (layer, ((grounded, bystanders), holes)) in layers.iter_mut().zip(marks) {
            (layer.grounded, layer.bystanders, layer.idle_holes) = (grounded, bystanders, holes);
        }
        simplified.extend(omission.report);
    }
    Prepared { circuit, layers, models, simplified }
}
