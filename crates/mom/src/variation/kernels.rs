//! The kernels and the surface impedances of a batch of frequencies.

use super::phasors::{Phasors, packed};
use crate::discretisation::Discretisation;
use crate::integrals::{Kind, Lanes, MetalImpedances};

/// ρ·kernel at each node, as [`crate::integrals::KernelTable::samples`] has them.
pub struct Kernels {
    samples: Vec<[Phasors; 2]>,
    nodes: usize,
    pairs: usize,
}

impl Kernels {
    /// From the samples of each frequency.
    pub fn new(base: &Discretisation, samples: &[Vec<Lanes>]) -> Self {
        let profiles = base.model.merging.count();
        Self {
            samples: packed(samples),
            nodes: base.grid.nodes().len(),
            pairs: profiles * (profiles + 1) / 2,
        }
    }

    #[inline(always)]
    pub fn of(&self, kind: Kind, pair: usize) -> &[[Phasors; 2]] {
        &self.samples[(kind as usize * self.pairs + pair) * self.nodes..][..self.nodes]
    }
}

/// Of each surface, from the impedances of each frequency.
pub fn surfaces<'a>(all: impl Iterator<Item = &'a MetalImpedances>) -> Vec<Phasors> {
    packed::<_, 1>(&Vec::from_iter(all.map(|own| own.surfaces.clone()))).into_flattened()
}
