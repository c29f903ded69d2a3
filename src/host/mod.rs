//! What a host model needs around the step: its own arrays in place, and a recorder of its own scheme.

mod error;
pub mod recorder;

pub use error::HostError;
