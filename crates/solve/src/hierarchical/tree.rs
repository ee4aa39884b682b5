//! Sorts the cells into nested clusters, and tells the near pairs of clusters from the far ones.

use super::cuts::Cutter;
use planarem_geometry::Rect;
use planarem_linalg::BlockLayout;
use planarem_mom::integrals::Element;
use planarem_mom::parallel::split;
use planarem_mom::{Basis, Model};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::ops::Range;

/// The most cells in a leaf. Each level holds twice as many as the one below.
const LEAF_CELLS: usize = 64;
/// Two clusters are far when the gap between them is this many times the wider one. A larger gap would
/// need fewer points in the skeletons, but more near blocks.
pub const SEPARATION: f64 = 0.3;

#[derive(Clone, Copy)]
pub struct Bounds {
    pub plan: Rect,
    pub heights: [f64; 2],
}

pub struct Cluster {
    /// Places in the tree's order.
    pub cells: Range<usize>,
    /// In the level below.
    pub children: Range<usize>,
    pub parent: usize,
    pub bounds: Bounds,
    /// In this level, ascending.
    pub near: Vec<usize>,
    /// The others whose parents are near its own.
    pub far: Vec<usize>,
}

pub struct Tree {
    /// The cells, with those of each cluster together.
    pub order: Vec<usize>,
    /// The leaves first and the root last. Each level holds every cell.
    pub levels: Vec<Vec<Cluster>>,
    /// By cell: its place in that order, and its leaf.
    pub places: Vec<usize>,
    pub leaf_numbers: Vec<usize>,
}

impl Bounds {
    pub fn union(self, other: Self) -> Self {
        let ([a, b], [c, d]) = (self.heights, other.heights);
        Self { plan: self.plan.union(other.plan), heights: [a.min(c), b.max(d)] }
    }

    /// Seen from above. The kernels are exact in z, so the height costs no accuracy.
    pub fn width(&self) -> f64 {
        self.plan.size().length()
    }

    pub fn distance(&self, other: &Self) -> f64 {
        let ([a, b], [c, d]) = (self.heights, other.heights);
        self.plan.distance(&other.plan).hypot((a.max(c) - b.min(d)).max(0.0))
    }

    pub fn middle(&self, axis: usize) -> f64 {
        if axis < 2 { self.plan.center()[axis] } else { self.heights[0].midpoint(self.heights[1]) }
    }
}

impl Tree {
    pub fn new(model: &Model) -> Self {
        let of_element = |element: &Element| {
            let profile = model.z_profiles[element.cell.z_profile as usize];
            Bounds { plan: element.quad().bounds(), heights: [profile.low, profile.high] }
        };
        let bounds: Vec<_> = model.elements.par_iter().with_min_len(4096).map(of_element).collect();
        let (cutter, mut orders) = Cutter::new(&bounds, &model.basis);
        let mut most = vec![LEAF_CELLS];
        while model.cells() > most[most.len() - 1] {
            most.push(2 * most[most.len() - 1]);
        }
        let mut levels = Vec::<Vec<Cluster>>::new();
        let mut sizes = vec![model.cells()];
        for &most in most.iter().rev() {
            let [x, y, z] = orders.each_mut().map(|own| split(own, sizes.iter().copied()));
            let parts: Vec<_> =
                (x, y, z).into_par_iter().map(|runs| cutter.cut(runs.into(), most)).collect();
            let (mut level, mut first) = (Vec::new(), 0);
            for (parent, runs) in parts.iter().enumerate() {
                if let Some(parents) = levels.last_mut() {
                    parents[parent].children = level.len()..level.len() + runs.len();
                }
                for &(size, bounds) in runs {
                    let cells = first..first + size;
                    let (children, near, far) = (0..0, Vec::new(), Vec::new());
                    level.push(Cluster { cells, children, parent, bounds, near, far });
                    first += size;
                }
            }
            sizes = level.iter().map(|own| own.cells.len()).collect();
            levels.push(level);
        }
        levels.reverse();
        let order = Vec::from_iter(orders[0].iter().map(|&cell| cell as usize));
        let [mut places, mut leaf_numbers] = [(); 2].map(|()| vec![0; order.len()]);
        for (number, leaf) in levels[0].iter().enumerate() {
            for place in leaf.cells.clone() {
                (places[order[place]], leaf_numbers[order[place]]) = (place, number);
            }
        }
        let mut tree = Self { order, levels, places, leaf_numbers };
        tree.pair(tree.linked_leaves(model));
        tree
    }

    pub fn leaves(&self) -> &[Cluster] {
        &self.levels[0]
    }

    pub fn cells(&self, cluster: &Cluster) -> &[usize] {
        &self.order[cluster.cells.clone()]
    }

    /// By leaf, the functions that have a part in it.
    pub fn functions_of_leaves(&self, basis: &Basis) -> Vec<Vec<usize>> {
        let mut all = vec![Vec::new(); self.leaves().len()];
        for function in 0..basis.len() {
            for half in basis.function(function) {
                let own = &mut all[self.leaf_numbers[half.cell as usize]];
                own.extend((own.last() != Some(&function)).then_some(function));
            }
        }
        all
    }

    /// The near blocks, if each leaf has so many functions.
    pub fn near_layout(&self, counts: impl Iterator<Item = usize>) -> BlockLayout {
        BlockLayout::new(counts.zip(self.leaves().iter().map(|leaf| leaf.near.clone())))
    }

    /// The entries of the near blocks, and the far pairs of clusters.
    pub fn counts(&self, model: &Model) -> [usize; 2] {
        let layout = self.near_layout(self.functions_of_leaves(&model.basis).iter().map(Vec::len));
        let far = self.levels.iter().flatten().map(|cluster| cluster.far.len());
        [layout.entries(), far.sum::<usize>() / 2]
    }

    /// The pairs that a section of thick metal couples, which no kernel describes.
    fn linked_leaves(&self, model: &Model) -> FxHashSet<[usize; 2]> {
        let (numbers, mut pairs) = (&self.leaf_numbers, FxHashSet::default());
        for section in &model.sections {
            let own: FxHashSet<_> = section.shares.iter().map(|s| numbers[s.cell()]).collect();
            pairs.extend(own.iter().flat_map(|&a| own.iter().map(move |&b| [a, b])));
        }
        pairs
    }

    fn pair(&mut self, linked: FxHashSet<[usize; 2]>) {
        self.levels.last_mut().expect("there are cells")[0].near = vec![0];
        let mut linked = vec![linked];
        for level in &self.levels {
            let of_parents = |pair: &[usize; 2]| pair.map(|cluster| level[cluster].parent);
            linked.push(linked[linked.len() - 1].iter().map(of_parents).collect());
        }
        for level in (0..self.levels.len() - 1).rev() {
            let (clusters, parents) = (&self.levels[level], &self.levels[level + 1]);
            let lists = |(index, own): (usize, &Cluster)| {
                let uncles = parents[own.parent].near.iter();
                uncles.flat_map(|&uncle| parents[uncle].children.clone()).partition(|&other| {
                    let (a, b) = (own.bounds, clusters[other].bounds);
                    a.distance(&b) <= SEPARATION * a.width().max(b.width())
                        || linked[level].contains(&[index, other])
                })
            };
            let lists: Vec<(Vec<_>, Vec<_>)> =
                clusters.par_iter().enumerate().with_min_len(64).map(lists).collect();
            for (cluster, lists) in self.levels[level].iter_mut().zip(lists) {
                (cluster.near, cluster.far) = lists;
            }
        }
    }
}
