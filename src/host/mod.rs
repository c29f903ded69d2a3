//! What a host model needs around the step: its own arrays in place, and a recorder of its own scheme.

mod error;
pub mod recorder;
mod species_map;

pub use error::HostError;
pub use species_map::{Inert, SpeciesMap};
