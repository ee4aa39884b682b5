//! The basis functions, cut where they pass from one leaf to another.
//!
//! A loop of current then has no charge in any leaf, so whatever is approximated between clusters, its
//! inductance does not drown in the potentials of charges that cancel.

use super::points::{Term, terms};
use super::tree::{Cluster, Tree};
use crate::backend::BlockPattern;
use num_complex::Complex64;
use planarem_linalg::Matrix;
use planarem_mom::integrals::HalfRooftop;
use planarem_mom::{Basis, Model};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

pub struct Pieces {
    /// The near blocks between them. A leaf's whole functions come before the others.
    pub pattern: Arc<BlockPattern>,
    /// The function of each piece.
    pub functions: Vec<usize>,
    /// By leaf, with its pieces as the inputs.
    pub terms: Vec<Vec<Term>>,
    /// The places in the tree's order that each function lies among.
    spans: Vec<Range<usize>>,
}

/// The near blocks between the functions of `basis`, of which each leaf has so many.
fn near_blocks(
    tree: &Tree,
    counts: impl Iterator<Item = usize>,
    basis: Basis,
) -> Arc<BlockPattern> {
    Arc::new(BlockPattern { basis, layout: tree.near_layout(counts).into() })
}

/// The near blocks between the cells' charges, in the tree's order.
pub fn charges(tree: &Tree) -> Arc<BlockPattern> {
    let charges = tree.order.iter().map(|&cell| [HalfRooftop::rising(cell, 0.0)]);
    let basis = Basis::in_order(tree.order.len(), charges);
    near_blocks(tree, tree.leaves().iter().map(|leaf| leaf.cells.len()), basis)
}

impl Pieces {
    pub fn new(model: &Model, tree: &Tree) -> Self {
        let (basis, mut of_leaves) = (&model.basis, tree.functions_of_leaves(&model.basis));
        let place = |half: &HalfRooftop| tree.places[half.cell as usize];
        let span = |function: usize| {
            let places = basis.function(function).iter().map(place);
            places.clone().min().unwrap_or(0)..places.max().map_or(0, |last| last + 1)
        };
        let spans: Vec<_> = (0..basis.len()).into_par_iter().map(span).collect();
        let halves = |leaf: &Cluster, function: usize| {
            let cells = leaf.cells.clone();
            basis
                .function(function)
                .iter()
                .copied()
                .filter(move |half| cells.contains(&place(half)))
        };
        let of_leaf = |(functions, leaf): (&mut Vec<usize>, &Cluster)| {
            functions.sort_by_key(|&function| !encloses(&leaf.cells, &spans[function]));
            let mut all = Vec::new();
            for (input, &function) in (0..).zip(functions.iter()) {
                for half in halves(leaf, function) {
                    let parts: [Complex64; 6] = bytemuck::cast(half.current(Complex64::ONE));
                    let own = terms(
                        &model.elements[half.cell as usize].cell,
                        place(&half) - leaf.cells.start,
                    );
                    let own = own.map(|t| Term {
                        input,
                        weight: t.weight * parts[t.input as usize].re,
                        ..t
                    });
                    all.extend(own.filter(|term| term.weight != 0.0));
                }
            }
            all.shrink_to_fit();
            all
        };
        let terms = of_leaves.par_iter_mut().zip(tree.leaves()).map(of_leaf).collect();
        let all = tree.leaves().iter().zip(&of_leaves);
        let all = all.flat_map(|(leaf, own)| own.iter().map(|&function| halves(leaf, function)));
        let pattern =
            near_blocks(tree, of_leaves.iter().map(Vec::len), Basis::in_order(model.cells(), all));
        Self { pattern, functions: of_leaves.concat(), terms, spans }
    }

    pub fn is_within(&self, function: usize, cells: &Range<usize>) -> bool {
        encloses(cells, &self.spans[function])
    }

    /// From the coefficients of the functions.
    pub fn coefficients(&self, x: &Matrix) -> Matrix {
        Matrix::from_fn(self.functions.len(), x.ncols(), |piece, j| x[(self.functions[piece], j)])
    }

    /// From the voltages on the pieces, those on the functions.
    pub fn summed(&self, voltages: &Matrix) -> Matrix {
        let mut sums = Matrix::zeros(self.spans.len(), voltages.ncols());
        for (column, own) in voltages.col_iter().enumerate() {
            let sums = sums.col_as_slice_mut(column);
            self.functions.iter().zip(own.iter()).for_each(|(&function, v)| sums[function] += v);
        }
        sums
    }
}

fn encloses(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
