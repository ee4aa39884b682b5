//! The stated limits of a project file. docs/project-file.md lists them.

pub const FILE_BYTES: usize = 4_000_000;
/// The nesting of brackets, signs and powers in one expression.
pub const EXPRESSION_DEPTH: usize = 64;
pub const PARAMETERS: usize = 10_000;
/// Every copy of a `repeat` counts as a shape.
pub const SHAPES: usize = 10_000;
pub const VERTICES: usize = 500_000;
pub const IMPORTS: usize = 256;
pub const STACK_ENTRIES: usize = 100;
pub const PORTS: usize = 64;
pub const PARTS: usize = 128;
/// The places that ports and parts are attached to, together.
pub const PLACES: usize = PORTS + PARTS;
pub const RETURNS: usize = 16;
pub const TOUCHSTONE_BYTES: usize = 200_000_000;
pub const FREQUENCIES: usize = 100_001;
/// Frequencies times ports squared, which sets the size of the results.
pub const S_ENTRIES: usize = 10_000_000;
/// The largest `er`, `loss_tangent` and `conductivity`.
pub const MATERIAL_VALUE: f64 = 1e9;
/// The longest length, in metres.
pub const LONGEST: f64 = 1e4;
/// The range of a frequency, in hertz. A sweep may also hold 0 Hz.
pub const FREQUENCY_RANGE: std::ops::RangeInclusive<f64> = 1.0..=1e15;
pub const WIRES: usize = 500;
pub const WIRE_POINTS: usize = 200;
pub const GOALS: usize = 100;
/// The parameters that `optimise` changes.
pub const VARIED: usize = 100;
