//! Meshes metal of any outline, with quadrilaterals and triangles.
//!
//! The outlines and cuts of a group become one planar `graph`, and that a `boundary` of smooth
//! chains. The boundary `nodes` face each other across strips, so that a constrained Delaunay
//! triangulation of them and of some `interior` nodes pairs up into a `coarse` mesh of rectangles
//! and trapezoids. The edge `rows` are cut from its cells last: no outline is ever offset, so none
//! can fold over.

mod boundary;
mod chain;
mod coarse;
mod graph;
mod interior;
mod nodes;
mod repair;
mod rows;
mod splits;

use crate::assemble::Submesh;
use crate::error::{MeshError, check_cell_count};
use crate::groups::Group;
use boundary::Boundary;
use coarse::CoarseMesh;
use graph::{Graph, Members};
use nodes::BoundaryNodes;

/// Each round of repair about doubles the distance over which a small feature is graded, so this
/// many serve a ratio of some thousands.
const REPAIR_ROUNDS: usize = 12;

/// One submesh for each member of the group.
pub fn mesh(group: &Group) -> Result<Vec<Submesh>, MeshError> {
    if group.members.len() <= Members::BITS as usize {
        // Where coarsened curves would cross, they are welded across the layers, or kept as they are drawn.
        let ways = [(false, true), (true, true), (false, false)].into_iter();
        for (is_loose, coarsens) in ways.filter(|way| !way.0 || group.members.len() > 1) {
            let graph = Graph::new(group, is_loose)?;
            let boundary = Boundary::new(&graph, group, coarsens);
            if let Some(coarse) = coarse_mesh(&boundary, group)? {
                let parts = rows::cut(coarse, group)?.into_iter();
                return Ok(parts.map(|part| group.fold.unfolded(part)).collect());
            }
        }
    }
    if !group.fold.is_empty() {
        return mesh(&Group { members: group.members.clone(), fold: <_>::default() });
    }
    Err(MeshError::Triangulation { layer: group.members[0].layer, bounds: group.bounds() })
}

/// `None` if the chords between the boundary nodes cross.
fn coarse_mesh(boundary: &Boundary, group: &Group) -> Result<Option<CoarseMesh>, MeshError> {
    check_cell_count(boundary.chains.iter().map(|chain| chain.steps() / 4.0).sum())?;
    let mut nodes = BoundaryNodes::new(boundary);
    let mut inner = interior::place(&nodes, group);
    let Some(mut coarse) = CoarseMesh::new(&nodes, &inner) else { return Ok(None) };
    for _ in 0..REPAIR_ROUNDS {
        check_cell_count(coarse.cells.len() as f64)?;
        let is_changed = repair::thin_triangles(&coarse, &mut nodes, &mut inner);
        match is_changed.then(|| CoarseMesh::new(&nodes, &inner)).flatten() {
            Some(repaired) => coarse = repaired,
            None => break,
        }
    }
    Ok(Some(coarse))
}
