//! CO fields from a learned model and from a Kalman filter, scored side by side, after the hyDL-CO
//! study (Geoscientific Model Development, 2022).
//!
//! [`prepare`] makes a [`Case`]. Each method turns it into a [`Field`], and [`compare`] scores those.
//! CO is in ppb, and NaN where it is missing. Arrays have a row for each day.

pub mod baselines;
mod calendar;
mod case;
mod case_file;
mod cholesky;
mod climatology;
pub mod compare;
mod fields;
pub mod filter;
mod grid;
mod grid_file;
pub mod network;
pub mod prepare;
mod spread;
pub mod synthetic;
pub mod transport;

pub use calendar::Period;
pub use case::{Case, Observations, Predictor, Station, Summary};
pub use fields::{Field, read_fields, write_fields};
pub use grid::{Bounds, Grid};

/// No estimate goes below this, in ppb. The cleanest air holds about 40.
const LOWEST_CO: f32 = 10.0;
/// CO in the air that enters the grid, in ppb.
const BACKGROUND: f32 = 100.0;
