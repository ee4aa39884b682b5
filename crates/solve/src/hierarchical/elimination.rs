//! Parts a cluster's currents into those that others feel and those that they hardly do, and
//! eliminates the second kind: formulation.md (S8).
//!
//! Coupling is measured against each current's own impedance. So loops and charges count alike, at any
//! frequency and for any size of cell.

use super::tree::Cluster;
use planarem_linalg::{Batches, DeviceResult, Panel, Part, SymmetricBlocks, Task};

/// A cut function's pieces may depend on one another. This share of the diagonal keeps their pivots
/// from zero, and is far below the inductance of any loop.
const LEAST_PIVOT: f64 = 1e-14;

/// A current is eliminated if its coupling to all neighbours is below this. Half as much saves a fifth of
/// the iterations, and doubles the factors' time.
const WEAK: f64 = 0.07;

/// The neighbours' fields are sampled by half as many mixtures as a cluster has inner coordinates, and
/// these. Each has a real and an imaginary part.
const SPARE_MIXTURES: usize = 16;
/// Of the noise that mixes them.
const VARIANCE: f64 = 1.0 / 3.0;

/// By inner coordinate. The outer ones, which are the functions that leave the cluster, stay as they are.
pub struct Elimination<P> {
    /// Times its transpose, the admittance of the currents that are done with.
    pub local: P,
    /// The modes that others feel, and then what goes with each outer coordinate.
    pub kept: P,
    pub modes: usize,
}

/// For the `clusters` of one level, which have so many `inner` coordinates each.
pub fn eliminations<D: Batches>(
    device: &D,
    clusters: &[Cluster],
    inner: &[usize],
    z: &SymmetricBlocks<D::Panel>,
) -> DeviceResult<Vec<Elimination<D::Panel>>> {
    let block = |pair| z.block(pair).expect("the clusters are near");
    let others = |own: usize| clusters[own].near.iter().copied().filter(move |&other| other != own);
    let count = |own: usize| others(own).next().map_or(0, |_| inner[own] / 2 + SPARE_MIXTURES);
    let scaled = device.each(clusters.len(), |own, task| {
        // They have 1 Ω each, and none between them.
        let currents = task.inverse_root(block([own; 2]), LEAST_PIVOT);
        let noise =
            task.noise([currents.size()[0], others(own).map(count).max().unwrap_or(0)], own << 24);
        (task.product(currents.all(), noise.all()), currents)
    })?;
    let (mixtures, currents): (Vec<_>, Vec<_>) = scaled.into_iter().unzip();
    let currents = |own: usize| currents[own].all().rows(0..inner[own]).columns(0..inner[own]);

    let felt = device.each(clusters.len(), |own, task| {
        let mut voltages = task.zeros([inner[own], count(own)]);
        for other in others(own) {
            let mixtures = mixtures[other].all().columns(0..count(own));
            task.add_product(
                voltages.all_mut(),
                1.0,
                block([own, other]).rows(0..inner[own]),
                mixtures,
            );
        }
        let couplings = task.product(currents(own).transposed(), voltages.all());
        // Each mode is nearly real, and inductive, resistive or capacitive. A mixture might have no impedance.
        task.interpolation(
            &couplings,
            WEAK * (VARIANCE * count(own) as f64).sqrt(),
            Some(currents(own)),
        )
    })?;
    drop(mixtures);
    device.each(clusters.len(), |own, task| {
        Elimination::new(block([own; 2]), currents(own), felt[own].weights(), task)
    })
}

impl<P: Panel> Elimination<P> {
    /// The mixtures `felt` of the inner `currents` span all that the neighbours feel.
    fn new(z: Part<&P>, currents: Part<&P>, felt: Part<&P>, task: &mut impl Task<P>) -> Self {
        let ([inner, modes], all) = (felt.size(), z.size()[0]);
        let overlaps = task.product(felt.transposed(), felt);
        let root = task.inverse_root(overlaps.all(), 0.0);
        let orthonormal = task.product(felt, root.all());
        let mut kept = task.zeros([inner, modes + all - inner]);
        task.add_product(kept.all_mut().columns(0..modes), 1.0, currents, felt);
        let unit = task.product(kept.all().columns(0..modes), root.all());
        let mut local = task.copied(currents);
        task.add_product(local.all_mut(), -1.0, unit.all(), orthonormal.all().transposed());
        let induced = task.product(local.all().transposed(), z.rows(0..inner).columns(inner..all));
        task.add_product(
            kept.all_mut().columns(modes..modes + all - inner),
            -1.0,
            local.all(),
            induced.all(),
        );
        Self { local, kept, modes }
    }

    /// The number of kept currents.
    pub fn count(&self) -> usize {
        self.kept.size()[1]
    }

    /// From voltages on the cluster's coordinates, those on the kept currents.
    pub fn tested(&self, voltages: Part<&P>, task: &mut impl Task<P>) -> P {
        let (inner, all) = (self.kept.size()[0], voltages.size()[0]);
        let mut tested = task.product(self.kept.all().transposed(), voltages.rows(0..inner));
        task.add(tested.all_mut().rows(self.modes..self.count()), voltages.rows(inner..all));
        tested
    }
}
