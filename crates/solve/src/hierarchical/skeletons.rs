//! For each cluster, the few points whose fields make up its own wherever it is far: formulation.md (S6).
//!
//! They are real, and are chosen for kernels from across the band. So they serve every frequency, S
//! stays smooth, and what has no loss gains none.

use super::band::BandKernels;
use super::points::{Carrier, MOMENTS, PointSource, quadrature};
use super::tree::{Cluster, SEPARATION, Tree};
use num_complex::Complex64;
use planarem_geometry::{Point, Rect};
use planarem_linalg::{Matrix, noise, skeleton};
use planarem_mom::Model;
use planarem_mom::integrals::Element;
use rayon::prelude::*;

const FEWEST_OBSERVERS: usize = 48;
const OBSERVERS_PER_POINT: usize = 2;

pub struct Skeleton {
    pub points: Vec<PointSource>,
    /// Gives their amplitudes from those of the children's points, or from the moments of a leaf's cells.
    pub transfer: Matrix,
}

pub struct Sampler<'a> {
    elements: &'a [Element],
    tree: &'a Tree,
    kernels: &'a BandKernels,
    /// By level and cluster, its z-profiles, each with whether it is a wall's.
    profiles: Vec<Vec<Vec<(u32, bool)>>>,
    tolerance: f64,
}

impl<'a> Sampler<'a> {
    pub fn new(model: &'a Model, tree: &'a Tree, kernels: &'a BandKernels) -> Self {
        let (elements, tolerance) = (&model.elements[..], model.policy.skeleton_tolerance);
        let of_cluster = |cluster: &Cluster| {
            let cells = tree.cells(cluster).iter().map(|&cell| elements[cell].cell);
            let own = cells.map(|cell| (cell.z_profile, cell.is_wall == 1));
            Vec::from_iter(std::collections::BTreeSet::from_iter(own))
        };
        let profiles = tree.levels.iter().map(|level| level.par_iter().map(of_cluster).collect());
        Self { elements, tree, kernels, profiles: profiles.collect(), tolerance }
    }

    /// By level and cluster. Each carrier has points of its own, since their fields differ in size by
    /// any factor.
    pub fn skeletons(&self, carriers: &[Carrier]) -> Vec<Vec<Skeleton>> {
        let mut all = Vec::<Vec<Skeleton>>::new();
        for (level, clusters) in self.tree.levels.iter().enumerate() {
            let of_cluster = |(index, cluster): (usize, &Cluster)| {
                let chosen = |points: &[_]| self.choose(points, carriers, level, index);
                if level > 0 {
                    let children = &all[level - 1][cluster.children.clone()];
                    return chosen(&Vec::from_iter(children.iter().flat_map(|c| c.points.clone())));
                }
                let (points, shares): (Vec<_>, Vec<_>) = self.quadrature(cluster, carriers).unzip();
                let Skeleton { points, transfer: of_points } = chosen(&points);
                let mut transfer = Matrix::zeros(points.len(), MOMENTS * cluster.cells.len());
                for (point, (place, shares)) in shares.into_iter().enumerate() {
                    for (moment, share) in shares.into_iter().enumerate() {
                        let sums = transfer.col_as_slice_mut(MOMENTS * place + moment).iter_mut();
                        sums.zip(of_points.col_as_slice(point))
                            .for_each(|(sum, own)| *sum += own * share);
                    }
                }
                Skeleton { points, transfer }
            };
            all.push(clusters.par_iter().enumerate().with_max_len(1).map(of_cluster).collect());
        }
        all
    }

    /// The points of a leaf's cells, and their shares of the cells' moments.
    fn quadrature(
        &self,
        leaf: &Cluster,
        carriers: &[Carrier],
    ) -> impl Iterator<Item = (PointSource, (usize, [f64; MOMENTS]))> {
        let (distance, mut all) = (SEPARATION * leaf.bounds.width(), Vec::new());
        for (place, &cell) in self.tree.cells(leaf).iter().enumerate() {
            let element = &self.elements[cell];
            let carried = |own: &&Carrier| **own != Carrier::Vertical || element.cell.is_wall == 1;
            for &carrier in carriers.iter().filter(carried) {
                let own = quadrature(element, carrier, distance, self.tolerance);
                all.extend(own.into_iter().map(|(point, shares)| (point, (place, shares))));
            }
        }
        all.into_iter()
    }

    fn choose(
        &self,
        candidates: &[PointSource],
        carriers: &[Carrier],
        level: usize,
        cluster: usize,
    ) -> Skeleton {
        let (mut points, mut rows) = (Vec::new(), Vec::new());
        let width = self.tree.levels[level][cluster].bounds.width();
        for &carrier in carriers {
            let own: Vec<_> =
                (0..candidates.len()).filter(|&i| candidates[i].carrier == carrier).collect();
            let sources: Vec<_> = own.iter().map(|&i| candidates[i]).collect();
            // A parent keeps over half of its children's points.
            let mut count = FEWEST_OBSERVERS.max(if level > 0 { sources.len() } else { 0 });
            let (chosen, weights) = loop {
                let observers = self.observers(carriers, level, cluster, count);
                // The fields at each observer have a length of about 1.
                let length = (observers.len() as f64 / sources.len() as f64).sqrt();
                let found = skeleton(
                    &self.kernels.fields(&sources, &observers, width),
                    self.tolerance * length,
                );
                if OBSERVERS_PER_POINT * found.0.len() <= observers.len() || sources.len() <= count
                {
                    break found;
                }
                count = (OBSERVERS_PER_POINT + 1) * found.0.len();
            };
            points.extend(chosen.iter().map(|&i| sources[i]));
            for weights in weights.row_iter() {
                let mut row = vec![Complex64::ZERO; candidates.len()];
                own.iter().zip(weights.iter()).for_each(|(&i, weight)| row[i] = weight.into());
                rows.push(row);
            }
        }
        Skeleton {
            points,
            transfer: Matrix::from_fn(rows.len(), candidates.len(), |i, j| rows[i][j]),
        }
    }

    /// About `count` places in the clusters that are far from this one or from one that holds it. They
    /// crowd toward it, where its field has the most detail.
    fn observers(
        &self,
        carriers: &[Carrier],
        level: usize,
        index: usize,
        count: usize,
    ) -> Vec<PointSource> {
        let levels = &self.tree.levels;
        let (own, mut holder, mut others) = (levels[level][index].bounds, index, Vec::new());
        for (clusters, profiles) in levels.iter().zip(&self.profiles).skip(level) {
            for &other in &clusters[holder].far {
                let bounds = clusters[other].bounds;
                let distance = own.width() + own.distance(&bounds);
                let weight = (bounds.width() / distance).min(1.0) * own.width() / distance;
                others.push((bounds.plan, &profiles[other], weight));
            }
            holder = clusters[holder].parent;
        }
        let (total, mut observers) = (others.iter().map(|other| other.2).sum::<f64>(), Vec::new());
        for (plan, profiles, weight) in others {
            for _ in 0..(count as f64 * weight / total).ceil() as usize {
                let draw = |i| (1.0 + noise(observers.len(), i)) / 2.0;
                let within = |r: Rect, i| r.low + r.size() * Point::new(draw(i), draw(i + 1));
                let nearest = within(own.plan, 0).clamp(plan.low, plan.high);
                let at = nearest.lerp(within(plan, 2), draw(4).powi(2));
                let (z_profile, is_wall) = profiles[(draw(5) * 1e6) as usize % profiles.len()];
                let carried = carriers.iter().filter(|&&own| own != Carrier::Vertical || is_wall);
                observers.extend(carried.map(|&carrier| PointSource { at, z_profile, carrier }));
            }
        }
        observers
    }
}
