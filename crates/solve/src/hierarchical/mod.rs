//! The hierarchical solver, for meshes of any grading and any number of layers.
//!
//! Z is an H² matrix (Hackbusch, Khoromskij and Sauter, 2000): dense blocks between near clusters of
//! cells, and the kernels between the skeletons of far ones. Its approximate factors precondition it.

mod band;
mod elimination;
mod factors;
mod far_field;
mod guard;
mod iteration;
mod pieces;
mod points;
mod skeletons;
mod solver;
mod tree;

pub use solver::HierarchicalSolver;
pub use tree::Tree;

use crate::assembly::{Assembly, ImpedanceMatrix};
use crate::backend::{Backend, BlockPattern};
use band::BandKernels;
use factors::Factors;
use far_field::{Expansions, FarField};
use pieces::Pieces;
use planarem_linalg::{Block, DeviceResult, Matrix, Operator, SymmetricBlocks, all_stacked};
use planarem_mom::integrals::{Current, Field, Sources};
use planarem_mom::sections::SectionMatrix;
use planarem_mom::{Diagnostic, Discretisation};
use std::cell::OnceCell;
use std::sync::{Arc, OnceLock};

/// What is known before the set-up.
#[derive(Clone)]
pub struct Outline {
    pub tree: Arc<Tree>,
    /// The frequencies that will be solved lie between these.
    pub band: [f64; 2],
}

/// What serves every frequency.
pub struct Hierarchy {
    pieces: Pieces,
    section_matrix: SectionMatrix,
    /// Only low frequencies need these.
    charges: OnceLock<Arc<BlockPattern>>,
    expansions: Expansions,
}

/// Z at one frequency.
pub struct HierarchicalMatrix<'a, B: Backend> {
    hierarchy: &'a Hierarchy,
    exact: &'a Assembly<'a, B>,
    near: SymmetricBlocks,
    far: FarField<'a>,
    near_potentials: OnceCell<DeviceResult<SymmetricBlocks>>,
}

impl Hierarchy {
    pub fn new(discretisation: &Discretisation, outline: &Outline) -> Result<Self, Diagnostic> {
        let (model, tree) = (&*discretisation.model, &outline.tree);
        let kernels = BandKernels::new(discretisation, outline.band)?;
        let pieces = Pieces::new(model, tree);
        Ok(Self {
            section_matrix: SectionMatrix::new(&model.sections, &pieces.pattern.basis),
            charges: OnceLock::new(),
            expansions: Expansions::new(model, tree.clone(), &kernels),
            pieces,
        })
    }

    pub fn matrix<'a, B: Backend>(
        &'a self,
        exact: &'a Assembly<'a, B>,
    ) -> DeviceResult<HierarchicalMatrix<'a, B>> {
        let sections = &self.section_matrix;
        let mut near = exact.backend.blocks(&exact.reactions, &self.pieces.pattern)?;
        let (starts, values) =
            (sections.starts(), sections.values(&exact.table.impedances.sections));
        if !values.is_empty() {
            near.add(|piece| {
                let others = sections.columns(piece).iter().map(|&other| other as usize);
                others.zip(values[starts[piece]..].iter().copied())
            });
        }
        let far = FarField::new(&self.expansions, exact.discretisation, &exact.table);
        Ok(HierarchicalMatrix {
            hierarchy: self,
            exact,
            near,
            far,
            near_potentials: OnceCell::new(),
        })
    }
}

impl<B: Backend> HierarchicalMatrix<'_, B> {
    fn factor(&self) -> Factors {
        Factors::new(factors::Parts {
            pieces: &self.hierarchy.pieces,
            near: &self.near,
            far: &self.far,
        })
    }
}

impl<B: Backend> Operator<B::Block> for HierarchicalMatrix<'_, B> {
    fn apply(&self, x: &B::Block) -> DeviceResult<B::Block> {
        let Self { hierarchy: Hierarchy { pieces, .. }, near, far, .. } = self;
        let x = pieces.coefficients(&x.download()?);
        let leaves = (0..near.layout.groups()).map(|leaf| near.layout.range(leaf));
        let of_leaves: Vec<_> = leaves.map(|rows| x.subrows(rows.start, rows.len())).collect();
        let (of_near, of_far) = rayon::join(
            || near.product(&x),
            || all_stacked(&far.reactions(&pieces.terms, &of_leaves), x.ncols()),
        );
        self.exact.backend.upload(pieces.summed(&(of_near + of_far)))
    }
}

impl<B: Backend> ImpedanceMatrix<B::Block> for HierarchicalMatrix<'_, B> {
    fn fields(&self, sources: Sources) -> DeviceResult<Vec<Field>> {
        let mut fields = self.far.with_near_fields(sources);
        self.exact.add_sections(sources, &mut fields);
        Ok(fields)
    }

    fn potentials(&self, divergences: &Matrix) -> DeviceResult<Matrix> {
        let (tree, exact) = (self.far.tree, self.exact);
        let charges = self.hierarchy.charges.get_or_init(|| pieces::charges(tree));
        let near =
            self.near_potentials.get_or_init(|| exact.backend.blocks(&exact.reactions, charges));
        let (cells, width) = divergences.shape();
        let by_cell = divergences.row_iter().flat_map(|row| row.iter().copied());
        let far = self.far.fields(&by_cell.map(Current::diverging).collect::<Vec<_>>());
        let mut sums =
            Matrix::from_fn(cells, width, |cell, column| far[cell * width + column].potential);
        let in_order =
            Matrix::from_fn(cells, width, |place, j| divergences[(tree.order[place], j)]);
        let of_near = near.as_ref().map_err(Clone::clone)?.product(&in_order);
        for (own, &cell) in of_near.row_iter().zip(&tree.order) {
            let mut sum = sums.row_mut(cell);
            sum += own;
        }
        Ok(sums)
    }
}
