//! Internal to planarem: the GPU back end.
//!
//! The CUDA libraries are loaded when a [`Gpu`] starts, and the kernels are compiled then, so the
//! program builds and runs without them.

#![allow(unsafe_code)]

mod backend;
mod batches;
mod blas;
mod block;
mod device;
mod error;
mod kernels;
mod ldlt;
mod memory;
mod queue;
mod scene;
mod script;
mod sparse;
mod staging;
mod term_factor;
mod terms;
#[cfg(feature = "yardsticks")]
pub mod yardsticks;

pub use device::Gpu;
