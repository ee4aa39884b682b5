//! Internal to planarem: readers of GDSII, Gerber, Excellon, DXF, KiCad and Sonnet files.
//!
//! [`read`] turns any but the last into a [`Layout`], in metres and with y up. The geometry keeps its
//! hierarchy until a layer is asked for, so a window on a huge chip costs only what it shows.
//!
//! Nothing is dropped silently: what a reader cannot draw is an [`ImportError`] or a [`Warning`].
//! That is why all parsers but KiCad's and the job file's are our own. The published ones skip
//! entities, hide their errors or refuse valid records.

mod curves;
mod drills;
mod dxf;
mod excellon;
mod flatten;
mod format;
mod gds;
mod gerber;
mod kicad;
mod layout;
pub mod limits;
mod model;
mod names;
mod read;
mod report;
mod scene;
pub mod sonnet;
mod strokes;
mod words;

pub use drills::{DrillCheck, check_drills};
pub use excellon::GUESSED_DIGITS;
pub use format::Format;
pub use layout::Layout;
pub use model::{BOTTOM, Hole, Label, Layer, Nested, Options, Pad, Role, StackKind, StackLayer};
pub use names::role_by_name;
pub use read::{load, read, read_bytes};
pub use report::{ImportError, NEGATIVE_IMAGE, Place, UNKNOWN_FORMAT, Warning};
