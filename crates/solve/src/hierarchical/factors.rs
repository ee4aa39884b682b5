//! An approximate inverse of Z. Level by level, each cluster eliminates what its neighbours hardly
//! feel, and hands the rest to its parent: formulation.md (S8).

use super::elimination::{Elimination, eliminations};
use super::far_field::FarField;
use super::pieces::{Amplitudes, Pieces};
use super::tree::{Cluster, Tree};
use crate::backend::PointBatches;
use planarem_linalg::{
    Batches, Block, BlockLayout, DeviceResult, Panel, Part, SymmetricBlocks, Task,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::array::from_fn;

/// The currents of a cluster: its children's modes, the functions that it is the least to hold whole,
/// and the outer ones, which leave it.
struct Coordinates {
    modes: usize,
    closed: Vec<usize>,
    outer: Vec<usize>,
    /// By child, the coordinate of each of its kept currents.
    of_children: Vec<Vec<usize>>,
}

struct Level<P> {
    coordinates: Vec<Coordinates>,
    eliminations: Vec<Elimination<P>>,
}

pub struct Factors<P> {
    levels: Vec<Level<P>>,
    /// Each function with its place among the coordinates of all levels, from the root down.
    places: Vec<[usize; 2]>,
}

impl Coordinates {
    fn of_leaf<P: Panel>(number: usize, leaf: &Cluster, pieces: &Pieces<P>) -> Self {
        let (closed, outer) =
            pieces.in_leaf(number).iter().partition(|&&f| pieces.is_within(f, &leaf.cells));
        Self { modes: 0, closed, outer, of_children: Vec::new() }
    }

    fn of_parent<P: Panel>(parent: &Cluster, below: &Level<P>, pieces: &Pieces<P>) -> Self {
        let children = parent.children.clone();
        let mut functions: Vec<_> =
            children.clone().flat_map(|child| below.coordinates[child].outer.clone()).collect();
        functions.sort_unstable();
        functions.dedup();
        let (closed, outer): (Vec<_>, Vec<_>) =
            functions.into_iter().partition(|&f| pieces.is_within(f, &parent.cells));
        let modes = children.clone().map(|child| below.eliminations[child].modes).sum();
        let places: FxHashMap<_, _> = closed.iter().chain(&outer).zip(modes..).collect();
        let mut next = 0..modes;
        let of_child = |child: usize| {
            let outer = below.coordinates[child].outer.iter().map(|function| places[function]);
            next.by_ref().take(below.eliminations[child].modes).chain(outer).collect()
        };
        let of_children = children.map(of_child).collect();
        Self { modes, closed, outer, of_children }
    }

    fn inner(&self) -> usize {
        self.modes + self.closed.len()
    }

    fn len(&self) -> usize {
        self.inner() + self.outer.len()
    }
}

/// A level whose clusters have done their eliminations.
struct Eliminated<'a, D: PointBatches> {
    far: &'a FarField<'a, D>,
    number: usize,
    z: &'a SymmetricBlocks<D::Panel>,
    eliminations: &'a [Elimination<D::Panel>],
    /// Of the kept currents.
    amplitudes: Vec<Amplitudes<D::Panel>>,
}

impl<D: PointBatches> Eliminated<'_, D> {
    /// Between the kept currents of two clusters.
    fn between(&self, pair @ [a, b]: [usize; 2], task: &mut D::Task) -> D::Panel {
        let [own, other] = pair.map(|cluster| &self.eliminations[cluster]);
        if let Some(block) = self.z.block(pair) {
            let half = other.tested(block.transposed(), task);
            return own.tested(half.all().transposed(), task);
        }
        let mut sum = task.zeros([own.count(), other.count()]);
        for (channel, (own, other)) in
            self.amplitudes[a].iter().zip(&self.amplitudes[b]).enumerate()
        {
            let fields = task.product(own.all(), self.far.coupling(channel, self.number, pair));
            task.add_product(sum.all_mut(), 1.0, fields.all(), other.all().transposed());
        }
        sum
    }

    /// The near blocks of the parents.
    fn merged(&self, parents: &[Coordinates]) -> DeviceResult<SymmetricBlocks<D::Panel>> {
        let clusters = &self.far.expansions.tree.levels[self.number + 1];
        let groups =
            parents.iter().zip(clusters).map(|(own, parent)| (own.len(), parent.near.clone()));
        SymmetricBlocks::new(
            self.far.device,
            BlockLayout::new(groups).into(),
            |pair, mut block, task| {
                let [tests, sources] =
                    pair.map(|p| clusters[p].children.clone().zip(&parents[p].of_children));
                for (b, columns) in sources {
                    // The parent's coordinates against this child's kept currents.
                    let [mut earlier, mut own] = [(); 2].map(|()| None);
                    for (a, rows) in tests.clone().filter(|&(a, _)| a <= b) {
                        let entries = self.between([a, b], task);
                        let sums = if a < b { &mut earlier } else { &mut own };
                        let sums = sums
                            .get_or_insert_with(|| task.zeros([block.size()[0], columns.len()]));
                        task.spread(sums.all_mut(), entries.all(), rows);
                    }
                    for sums in earlier.iter().chain(&own) {
                        task.spread(block.again().transposed(), sums.all().transposed(), columns);
                    }
                    if let Some(sums) = earlier.filter(|_| pair[0] == pair[1]) {
                        task.spread(block.again(), sums.all().transposed(), columns);
                    }
                }
            },
        )
    }

    fn amplitudes_of(&self, parents: &[Coordinates]) -> DeviceResult<Vec<Amplitudes<D::Panel>>> {
        let expansions = self.far.expansions;
        self.far.device.each(parents.len(), |parent, task| {
            let children = &expansions.tree.levels[self.number + 1][parent].children;
            from_fn(|channel| {
                let transfer = |child: usize| expansions.transfer(channel, self.number, child);
                let mut sums =
                    task.zeros([parents[parent].len(), transfer(children.start).size()[1]]);
                for (child, rows) in children.clone().zip(&parents[parent].of_children) {
                    let own = task.product(self.amplitudes[child][channel].all(), transfer(child));
                    task.spread(sums.all_mut(), own.all(), rows);
                }
                sums
            })
        })
    }
}

impl<P: Panel> Factors<P> {
    pub fn new<D: PointBatches<Panel = P>>(
        pieces: &Pieces<P>,
        near: &SymmetricBlocks<P>,
        far: &FarField<D>,
    ) -> DeviceResult<Self> {
        let (device, tree) = (far.device, &*far.expansions.tree);
        let leaves = tree.leaves().par_iter().enumerate();
        let mut coordinates: Vec<_> =
            leaves.map(|(number, leaf)| Coordinates::of_leaf(number, leaf, pieces)).collect();
        let (mut levels, mut merged) = (Vec::new(), None::<(_, Vec<_>)>);
        for (number, clusters) in tree.levels.iter().enumerate() {
            let (z, amplitudes) =
                merged.as_ref().map_or((near, &pieces.amplitudes), |own| (&own.0, &own.1));
            let inner = Vec::from_iter(coordinates.iter().map(Coordinates::inner));
            let eliminations = eliminations(device, clusters, &inner, z)?;
            let level = Level { coordinates: std::mem::take(&mut coordinates), eliminations };
            if let Some(parents) = tree.levels.get(number + 1) {
                let eliminations = &level.eliminations;
                let amplitudes = device.each(clusters.len(), |own, task| {
                    amplitudes[own].each_ref().map(|all| eliminations[own].tested(all.all(), task))
                })?;
                let done = Eliminated { far, number, z, eliminations, amplitudes };
                coordinates = parents
                    .par_iter()
                    .map(|own| Coordinates::of_parent(own, &level, pieces))
                    .collect();
                merged = Some((done.merged(&coordinates)?, done.amplitudes_of(&coordinates)?));
            }
            levels.push(level);
        }
        let all = levels.iter().rev().flat_map(|level| &level.coordinates);
        let (mut places, mut first) =
            (vec![[0; 2]; all.clone().map(|own| own.closed.len()).sum()], 0);
        for own in all {
            (first + own.modes..).zip(&own.closed).for_each(|(place, &f)| places[f] = [f, place]);
            first += own.len();
        }
        device.wait().map(|()| Self { levels, places })
    }

    pub fn solve<D: Batches<Panel = P>>(
        &self,
        device: &D,
        tree: &Tree,
        rhs: &D::Block,
    ) -> DeviceResult<D::Block> {
        let (width, rhs) = (rhs.width(), device.panel(rhs.copied()?));
        // By level and cluster, the currents that are done with and the voltages on the kept ones.
        let mut risen = Vec::<Vec<[P; 2]>>::new();
        for (level, clusters) in self.levels.iter().zip(&tree.levels) {
            let below = risen.last().map_or(&[][..], Vec::as_slice);
            risen.push(device.each(clusters.len(), |own, task| {
                level.rise(own, &below[clusters[own].children.clone()], rhs.all(), task)
            })?);
        }
        let (mut currents, mut parents) = (Vec::<P>::new(), 0);
        for (number, (level, risen)) in self.levels.iter().zip(risen).enumerate().rev() {
            let own = device.each(risen.len(), |own, task| {
                let (coordinates, step) = (&level.coordinates[own], &level.eliminations[own]);
                let (inner, all) = (coordinates.inner(), coordinates.len());
                let mut sums = task.zeros([all, width]);
                task.add(sums.all_mut().rows(0..inner), risen[own][0].all());
                if let Some(above) = self.levels.get(number + 1) {
                    let parent = tree.levels[number][own].parent;
                    let child = own - tree.levels[number + 1][parent].children.start;
                    let kept = task.picked(
                        currents[parents + parent].all(),
                        &above.coordinates[parent].of_children[child],
                    );
                    task.add_product(
                        sums.all_mut().rows(0..inner),
                        1.0,
                        step.kept.all(),
                        kept.all(),
                    );
                    task.add(
                        sums.all_mut().rows(inner..all),
                        kept.all().rows(step.modes..step.count()),
                    );
                }
                sums
            })?;
            parents = currents.len();
            currents.extend(own);
        }
        device.gathered(&currents, width, &self.places)
    }
}

impl<P: Panel> Level<P> {
    fn rise(
        &self,
        cluster: usize,
        children: &[[P; 2]],
        rhs: Part<&P>,
        task: &mut impl Task<P>,
    ) -> [P; 2] {
        let (own, step) = (&self.coordinates[cluster], &self.eliminations[cluster]);
        let mut voltages = task.zeros([own.len(), rhs.size()[1]]);
        for ([_, kept], rows) in children.iter().zip(&own.of_children) {
            task.spread(voltages.all_mut(), kept.all(), rows);
        }
        task.add_rows(
            voltages.all_mut(),
            rhs,
            (own.modes..).zip(&own.closed).map(|(row, &f)| (row, f, 1.0)),
        );
        let local =
            task.product(step.local.all().transposed(), voltages.all().rows(0..own.inner()));
        [task.product(step.local.all(), local.all()), step.tested(voltages.all(), task)]
    }
}
