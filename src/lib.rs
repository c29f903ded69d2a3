//! A fast, mass-conserving emulator of MOSAIC aerosol chemistry for atmospheric models.
//!
//! ```
//! use aimaci::species::{aerosol, gas};
//! use aimaci::{Bins, Options, Scheme};
//!
//! let scheme = Scheme::new(&Options::default())?;
//! // One cell. With more, each column holds all of them in turn.
//! let met = [285.0f32, 1e5, 1.22, 0.006];
//! let mut state = vec![0.0; scheme.bins().n_state()];
//! let sulfate = Bins::column(1, aerosol::SO4);
//! state[gas::H2SO4] = 1e-4;
//! state[sulfate] = 2.0;
//! state[Bins::column(1, aerosol::NUM)] = 1e8;
//!
//! let report = scheme.step(600.0, &met, &mut state, None)?;
//! assert!(report.first_rejected.is_none() && state[sulfate] > 2.0);
//! # Ok::<(), aimaci::Error>(())
//! ```

pub mod cell;
pub mod cuda;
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
pub mod stopwatch;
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
