//! Internal to planarem: covers metal with cells, and finds the edges that current crosses.
//!
//! 1. `outline` and `features` measure the widths of the metal and of its gaps at each edge.
//! 2. `size_field` turns those into size constraints, which `roles` loosen far from the signals.
//! 3. `groups` gathers the pieces that face each other closely, whose cells must match.
//! 4. `manhattan` meshes a group with rectangles if all its edges run along the axes, and
//!    `unstructured` meshes any group with quadrilaterals and triangles, on one side of each
//!    mirror that `fold` finds.
//! 5. `assemble` orders each layer's cells, and lists its interior and boundary edges.
//!
//! The thresholds in this crate are heuristic. They trade the number of cells against their size
//! and shape, and any nearby value gives a valid mesh. Many have odd digits (3.1, not 3) so that
//! the round dimensions of a drawing do not land on them, and leave the choice to rounding.

mod assemble;
mod combs;
mod error;
mod exposure;
mod features;
mod fold;
mod groups;
mod layer;
mod manhattan;
mod mesh;
mod mesher;
mod numeric;
mod outline;
mod roles;
mod size_field;
mod spacing;
mod unstructured;

pub use combs::is_comb;
pub use error::{CELL_LIMIT, MeshError};
pub use exposure::{Exposed, Exposure};
pub use layer::{MetalLayer, PortEdge, SlowWave, Volume};
pub use mesh::{BoundaryEdge, CellSide, InteriorEdge, Mesh};
pub use mesher::{Meshes, mesh_layers};
pub use outline::narrowest_feature;
pub use spacing::{Grading, Spacing};
