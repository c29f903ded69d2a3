//! An emulator of MOSAIC aerosol chemistry for atmospheric models.

pub mod cell;
pub mod host;
pub mod physics;
pub mod real;
pub mod species;
