//! Aerosol physics that the emulator and the reference solver share, generic over [`Real`](crate::real::Real).

pub mod activity;
pub mod air;
pub mod electrolytes;
pub mod equilibria;
pub mod particles;
pub mod uptake;
pub mod water;
