//! Aerosol physics that the emulator and the reference solver share, generic over [`Real`](crate::real::Real).

pub mod air;
pub mod particles;
pub mod uptake;
