//! What is refused, so that no file takes unbounded time or memory.

pub const FILE_BYTES: u64 = 2_000_000_000;
/// Of one layer, flattened within the window.
pub const POLYGONS: u64 = 5_000_000;
/// Of one layer, flattened within the window.
pub const VERTICES: u64 = 40_000_000;
/// Of a whole file as it is drawn, with its curves as polygons.
pub const DRAWN_VERTICES: usize = 100_000_000;
/// Of cells, blocks and brackets.
pub const DEPTH: usize = 100;
pub const LAYERS: usize = 10_000;
/// With more, only the top cell's own labels are listed.
pub const LABELS: u64 = 100_000;
/// The farthest coordinate, in metres.
pub const REACH: f64 = 1e4;
/// Of a drill file.
pub const HOLES: u64 = 1_000_000;
/// Of a Sonnet project.
pub const SONNET_BYTES: usize = 50_000_000;
pub const SONNET_LEVELS: usize = 100;
pub const SONNET_POLYGONS: usize = 10_000;
/// Of its variables, and likewise its ports, components and edge vias.
pub const SONNET_OBJECTS: usize = 1_000;
