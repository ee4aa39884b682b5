//! The mesher's output.

use planarem_geometry::{DisjointSets, Quad, Segment, Vector};

/// The mesh of one layer. Each side of a cell is in one interior edge, or is a boundary edge.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub cells: Vec<Quad>,
    pub interior_edges: Vec<InteriorEdge>,
    /// Closed loops, in which each edge starts where the one before ends.
    pub boundary_loops: Vec<Vec<BoundaryEdge>>,
    /// Of a mesh that has been moved, the first axis that each cell had. Otherwise empty.
    pub axes: Vec<Vector>,
}

impl Mesh {
    /// The ends of a side, with its cell on the left.
    pub fn segment(&self, side: CellSide) -> Segment {
        self.cells[side.cell].side(side.side)
    }

    /// For each cell, the first cell of the piece that interior edges join it to.
    pub fn pieces(&self) -> Vec<usize> {
        let mut joined = DisjointSets::new(self.cells.len());
        for pair in self.interior_edges.iter().flat_map(|edge| edge.outflows.windows(2)) {
            joined.join(pair[0].0.cell, pair[1].0.cell);
        }
        joined.leaders()
    }

    pub fn boundary_edges(&self) -> impl Iterator<Item = &BoundaryEdge> {
        self.boundary_loops.iter().flatten()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CellSide {
    pub cell: usize,
    pub side: usize,
}

/// A segment that one unknown current crosses, from its left to its right. A long side may meet
/// several short ones there (hanging nodes), which divide the current by length.
#[derive(Clone, Debug)]
pub struct InteriorEdge {
    pub segment: Segment,
    /// The fraction of the current that leaves a cell through each side. They sum to 1 on the
    /// left, and to −1 on the right.
    pub outflows: Vec<(CellSide, f64)>,
}

/// A side of a cell that lies on the outline.
#[derive(Clone, Copy, Debug)]
pub struct BoundaryEdge {
    pub side: CellSide,
    /// The index into the layer's `ports`, if a feed runs on here.
    pub port: Option<usize>,
    /// The finest length that shapes the charge along the outline here.
    pub feature_size: f64,
}
