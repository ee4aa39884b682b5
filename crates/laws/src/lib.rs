//! Seeded random projects, and the laws that every result must obey. The tests here try some tens
//! of seeds, and the benchmark any number.
//!
//! A [`Design`] is a project as a value, which a law can change before it is written as a file.
//! [`circuit`] draws ordinary ones for the [`Law`]s. [`tangle`] draws ones whose connections are
//! easy to get wrong, and finds those connections with no code of planarem's.

mod circuits;
mod design;
mod laws;
mod planes;
mod random;
mod scanning;
mod surroundings;
mod tangles;

pub use circuits::{FIRST_SURROUNDED, FIRST_UNIAXIAL, FIRST_WITH_PLANE, circuit};
pub use design::Design;
pub use laws::{Law, Trial};
pub use tangles::{Tangle, tangle};
