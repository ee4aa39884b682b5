//! Line ports, by the feed's own guided modes: formulation.md (P1) to (P10).
//!
//! Beyond the mesh a feed runs on as a semi-infinite line of equal cells, which carries only the
//! incoming and outgoing wave of each mode. Those waves add rows and columns to the mesh's matrix.
//! Its Schur complement gives their amplitudes, and de-embedding moves them to the reference planes.
//!
//! In a box a feed ends on a wall instead, with a source there: formulation.md (B4).

mod coupling;
mod cross_section;
mod deembed;
mod endless;
mod feed;
mod fences;
mod grounds;
mod grouping;
mod modes;
mod obstacles;
mod panels;
mod periodic;
mod placement;
mod plan;
mod semi_infinite;
mod sources;
mod substrate;
mod walls;
mod waveguide;
mod waves;
mod window;

pub use coupling::PortBlocks;
pub(crate) use cross_section::CrossSection;
pub use deembed::{LineParameters, PortWaves};
pub use feed::Feed;
pub(crate) use fences::{Fence, fences, nets_with_posts};
pub(crate) use grouping::place;
pub use modes::Modes;
pub(crate) use periodic::PeriodicLine;
pub(crate) use placement::FeedConductor;
pub use placement::Placement;
pub(crate) use plan::FeedPlan;
pub(crate) use sources::ClosedLoop;
pub use sources::SourcePorts;
pub(crate) use substrate::plate_couplings;
pub use walls::WallFeed;
pub(crate) use walls::WallPlan;
pub use waves::{Direction, Wave, combine};
