//! The fields between far clusters: up the tree, across between skeletons, and down again.

use super::band::BandKernels;
use super::points::{Carrier, MOMENTS, Term, reactions, terms};
use super::skeletons::{Sampler, Skeleton};
use super::tree::{Cluster, Tree};
use num_complex::Complex64;
use planarem_linalg::{BlockLayout, Matrix, MatrixView, SymmetricBlocks, all_stacked, multiplied};
use planarem_mom::integrals::{Current, Field, KernelTable, Sources};
use planarem_mom::{Discretisation, Model, vectorised};
use rayon::prelude::*;
use std::array::from_fn;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The carriers of each expansion. The first has one channel, and the second has two.
const EXPANSIONS: [&[Carrier]; 2] = [&[Carrier::Charge, Carrier::Vertical], &[Carrier::Horizontal]];
/// Of a `Current`.
const PARTS: usize = 6;

/// What serves every frequency.
pub struct Expansions {
    pub tree: Arc<Tree>,
    /// By expansion and level, the clusters' skeletons and the pairs of them that are far.
    levels: [Vec<(Vec<Skeleton>, Arc<BlockLayout>)>; 2],
}

/// At one frequency.
pub struct FarField<'a> {
    pub tree: &'a Tree,
    pub discretisation: &'a Discretisation,
    table: &'a KernelTable,
    expansions: &'a Expansions,
    /// By expansion and level.
    couplings: [Vec<SymmetricBlocks>; 2],
}

impl Expansions {
    pub fn new(model: &Model, tree: Arc<Tree>, kernels: &BandKernels) -> Self {
        let sampler = Sampler::new(model, &tree, kernels);
        let levels = EXPANSIONS.map(|carriers| {
            let levels = sampler.skeletons(carriers).into_iter().zip(&tree.levels);
            let with_layout = levels.map(|(skeletons, clusters)| {
                let groups = skeletons.iter().zip(clusters);
                let groups = groups.map(|(own, cluster)| (own.points.len(), cluster.far.clone()));
                let layout = Arc::new(BlockLayout::new(groups));
                (skeletons, layout)
            });
            with_layout.collect()
        });
        Self { tree, levels }
    }
}

fn expansion_of(channel: usize) -> usize {
    channel.min(1)
}

impl<'a> FarField<'a> {
    pub fn new(
        expansions: &'a Expansions,
        discretisation: &'a Discretisation,
        table: &'a KernelTable,
    ) -> Self {
        let of_level = |(skeletons, layout): &(Vec<Skeleton>, Arc<BlockLayout>)| {
            SymmetricBlocks::new(layout.clone(), |[tests, sources], block| {
                for (column, source) in block.col_iter_mut().zip(&skeletons[sources].points) {
                    let column = column.try_as_col_major_mut().expect("stored by columns");
                    reactions(table, &skeletons[tests].points, source, 1.0, column.as_slice_mut());
                }
            })
        };
        let couplings = expansions.levels.each_ref().map(|all| all.iter().map(of_level).collect());
        Self { tree: &expansions.tree, discretisation, table, expansions, couplings }
    }

    pub fn transfer(&self, channel: usize, level: usize, cluster: usize) -> &Matrix {
        &self.expansions.levels[expansion_of(channel)][level].0[cluster].transfer
    }

    /// Between the skeletons of two far clusters.
    pub fn coupling(&self, channel: usize, level: usize, pair: [usize; 2]) -> MatrixView<'_> {
        self.couplings[expansion_of(channel)][level].block(pair).expect("the clusters are far")
    }

    /// The fields on every cell, of the currents in the clusters far from it. Both are by cell and
    /// column.
    pub fn fields(&self, currents: &[Current]) -> Vec<Field> {
        let (Tree { order, places, .. }, cells) = (self.tree, &self.discretisation.cells);
        let (width, leaves) = (currents.len() / order.len(), self.tree.leaves());
        let currents: &[[Complex64; PARTS]] = bytemuck::cast_slice(currents);
        let of_leaf = |leaf: &Cluster| {
            let own = self.tree.cells(leaf);
            let of_cell = |(place, &cell): (usize, &usize)| {
                let first = (PARTS * place) as u32;
                terms(&cells[cell], place)
                    .map(move |term| Term { input: first + term.input, ..term })
            };
            let part = |row: usize, column: usize| {
                currents[own[row / PARTS] * width + column][row % PARTS]
            };
            let terms: Vec<_> = own.iter().enumerate().flat_map(of_cell).collect();
            (terms, Matrix::from_fn(PARTS * own.len(), width, part))
        };
        let (terms, inputs): (Vec<_>, Vec<_>) = leaves.par_iter().map(of_leaf).unzip();
        let seen = self.reactions(&terms, &Vec::from_iter(inputs.iter().map(Matrix::as_ref)));
        let field = |index: usize| {
            let (cell, column) = (index / width, index % width);
            let leaf = self.tree.leaf_numbers[cell];
            let first = PARTS * (places[cell] - leaves[leaf].cells.start);
            bytemuck::cast::<[_; PARTS], _>(from_fn(|part| seen[leaf][(first + part, column)]))
        };
        (0..currents.len()).into_par_iter().with_min_len(4096).map(field).collect()
    }

    /// By leaf, the reactions of its inputs with all that is far. `terms` say what those inputs are.
    pub fn reactions(&self, terms: &[Vec<Term>], inputs: &[MatrixView]) -> Vec<Matrix> {
        let (leaves, width) = (self.tree.leaves(), inputs[0].ncols());
        // The channels of an expansion lie side by side.
        let first_column = |term: &Term| term.channel.saturating_sub(1) as usize * width;
        let of_expansion = |expansion: usize| {
            let of_leaf = |leaf: usize| {
                let rows = MOMENTS * leaves[leaf].cells.len();
                let mut moments = Matrix::zeros(rows, (1 + expansion) * width);
                for term in
                    terms[leaf].iter().filter(|own| expansion_of(own.channel as usize) == expansion)
                {
                    for (column, input) in inputs[leaf].row(term.input as usize).iter().enumerate()
                    {
                        moments[(term.moment as usize, first_column(term) + column)] +=
                            input * term.weight;
                    }
                }
                moments
            };
            self.across(expansion, 0, (0..leaves.len()).into_par_iter().map(of_leaf).collect())
        };
        let seen = <[_; 2]>::from(rayon::join(|| of_expansion(0), || of_expansion(1)));
        let of_leaf = |leaf: usize| {
            let mut sums = Matrix::zeros(inputs[leaf].nrows(), width);
            for term in &terms[leaf] {
                let seen =
                    seen[expansion_of(term.channel as usize)][leaf].row(term.moment as usize);
                for (column, sum) in sums.row_mut(term.input as usize).iter_mut().enumerate() {
                    *sum += seen[first_column(term) + column] * term.weight;
                }
            }
            sums
        };
        (0..leaves.len()).into_par_iter().map(of_leaf).collect()
    }

    /// The fields of a few cells on all that the tree pairs them with, near or far.
    pub fn with_near_fields(&self, sources: Sources) -> Vec<Field> {
        let (Self { tree, table, .. }, width) = (self, sources.functions());
        let Discretisation { cells, near, .. } = self.discretisation;
        let currents = sources.on_all(tree.order.len());
        let mut of_leaves = vec![BTreeSet::new(); tree.leaves().len()];
        for &cell in sources.cells {
            of_leaves[tree.leaf_numbers[cell as usize]].insert(cell as usize);
        }
        let mut fields = self.fields(&currents);
        fields.par_chunks_mut(width).enumerate().with_min_len(64).for_each(|(cell, fields)| {
            let leaves = &tree.leaves()[tree.leaf_numbers[cell]].near;
            vectorised!(for &source in leaves.iter().flat_map(|&leaf| &of_leaves[leaf]) {
                let moments = near.of_pair(cells, [cell, source], table);
                for (field, current) in fields.iter_mut().zip(&currents[source * width..]) {
                    moments.add_field(current, field);
                }
            })
        });
        fields
    }

    /// From the sources in each cluster of a level, the fields on them of all that is far.
    fn across(&self, expansion: usize, level: usize, sources: Vec<Matrix>) -> Vec<Matrix> {
        let ((skeletons, layout), width) =
            (&self.expansions.levels[expansion][level], sources[0].ncols());
        let own = skeletons.par_iter().zip(sources);
        let amplitudes: Vec<_> =
            own.map(|(s, x)| multiplied(s.transfer.as_ref(), x.as_ref())).collect();
        let mut fields = self.couplings[expansion][level].product(&all_stacked(&amplitudes, width));
        if let Some(parents) = self.tree.levels.get(level + 1) {
            let sources =
                parents.iter().map(|p| all_stacked(&amplitudes[p.children.clone()], width));
            fields += all_stacked(&self.across(expansion, level + 1, sources.collect()), width);
        }
        let seen = |(cluster, skeleton): (usize, &Skeleton)| {
            let rows = layout.range(cluster);
            multiplied(skeleton.transfer.transpose(), fields.subrows(rows.start, rows.len()))
        };
        skeletons.par_iter().enumerate().map(seen).collect()
    }
}
