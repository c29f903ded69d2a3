//! A neural surrogate of the multiphase kinetic model KM-SUB, for Rust, C and Fortran.
//!
//! It is apart from the full model and the fits, so that a host links neither.

pub mod features;
#[cfg(unix)]
mod ffi;
pub mod inputs;
mod network;
mod surrogate;

pub use network::Size;
pub use surrogate::{Card, FORMAT_VERSION, Surrogate};
