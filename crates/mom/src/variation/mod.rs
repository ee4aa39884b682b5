//! The slope of S against parameters, by the adjoint method: formulation.md, "Gradients".
//!
//! The block system is symmetric, so the solved currents are their own adjoints. S then changes as their reactions do
//! with their coefficients held. Each parameter moves the mesh by a small step. The near pairs that it changes are
//! integrated again, and one pass over the far pairs serves all parameters.

mod batch;
mod clusters;
mod difference;
mod far;
mod halving;
mod kernels;
mod morph;
mod motion;
mod near;
mod phasors;
mod state;
mod truss;
mod visibility;

pub use difference::Difference;

pub use morph::{Morph, Moved, other_drawing, other_mesh};
pub use phasors::BATCH;
pub use state::Solved;

use crate::diagnostic::Diagnostic;
use crate::discretisation::Discretisation;
use crate::ports::LineParameters;
use batch::Batch;
use clusters::Clusters;
use planarem_linalg::Matrix;
use rayon::prelude::*;
use std::sync::Arc;

/// A batch takes some 5 kB for each cell and port. With more of those, it has all threads and the memory to itself.
const LARGE_BATCH: usize = 20_000;

pub struct Gradient {
    base: Arc<Discretisation>,
    /// `None` for a parameter that changes no field.
    differences: Vec<Option<Difference>>,
    clusters: Clusters,
    /// The images in each wall that moves, with its axis and its side.
    walls: Vec<([usize; 2], Clusters)>,
}

/// For a unit of one parameter.
#[derive(Clone, Debug)]
pub struct Slope {
    /// Of every port, at 50 Ω.
    pub s: Matrix,
    pub lines: Vec<LineParameters>,
}

impl Gradient {
    pub fn new(base: Arc<Discretisation>, differences: Vec<Option<Difference>>) -> Self {
        let images = |wall @ [axis, side]: [usize; 2]| {
            let sides = &base.model.enclosure.as_ref()?.images.sides;
            let images = (0..sides.len()).filter(|&own| sides[own][axis] == Some(side));
            Some((wall, Clusters::new(&base, images.map(|own| base.model.cells() + own))))
        };
        let moves = |&wall: &[usize; 2]| {
            differences.iter().flatten().any(|own| own.of_wall(&base, wall) != 0.0)
        };
        let walls =
            [[0, 0], [0, 1], [1, 0], [1, 1]].into_iter().filter(moves).filter_map(images).collect();
        Self { clusters: Clusters::new(&base, 0..base.cells.len()), base, differences, walls }
    }
    /// By frequency and parameter.
    pub fn slopes(&self, solved: &[&Solved]) -> Result<Vec<Vec<Slope>>, Diagnostic> {
        let ports = self.base.model.line_ports() + self.base.model.sources.count();
        let none =
            Slope { s: Matrix::zeros(ports, ports), lines: vec![LineParameters::default(); ports] };
        let of_batch = |solved: &[&Solved]| {
            let batch = Batch::new(self, solved);
            let slopes = |own: &Option<Difference>| {
                own.as_ref().map_or(Ok(vec![none.clone(); solved.len()]), |own| batch.slopes(own))
            };
            let all: Vec<_> = self.differences.par_iter().map(slopes).collect();
            let all: Vec<_> = all.into_iter().collect::<Result<_, _>>()?;
            Ok(Vec::from_iter(
                (0..solved.len()).map(|lane| all.iter().map(|own| own[lane].clone()).collect()),
            ))
        };
        let in_turn = if self.base.cells.len() * ports > LARGE_BATCH { solved.len() } else { 1 };
        let all: Vec<Result<_, Diagnostic>> =
            solved.par_chunks(BATCH).with_min_len(in_turn).map(of_batch).collect();
        Ok(all.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }
}
