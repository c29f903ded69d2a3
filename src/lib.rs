//! An emulator of MOSAIC aerosol chemistry for atmospheric models.

pub mod cell;
pub mod emulator;
mod engine;
mod error;
#[cfg(unix)]
mod ffi;
pub mod host;
pub mod model;
pub mod native;
mod options;
pub mod physics;
pub mod program;
pub mod real;
pub mod reference;
mod scheme;
pub mod species;
pub mod step;
#[cfg(feature = "torch")]
pub mod torch;
pub mod validity;

pub use error::Error;
pub use options::{Device, Engine, Options, Solver};
pub use scheme::{Info, Scheme};
pub use species::Bins;
pub use step::{Cells, Column, Float, Outcome, Rejection, Report};

/// The library's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
