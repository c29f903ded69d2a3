//! The emulator through the Rust interface.

mod accuracy;
mod bad_input;
mod invariants;
#[cfg(feature = "torch")]
mod libtorch;
mod model_file;
mod phases;
#[path = "../stages/mod.rs"]
mod stages;
mod support;
#[path = "../wild/mod.rs"]
mod wild;
