//! Aerosol physics that the emulator and the reference solver share, generic over [`Real`](crate::real::Real).

pub mod activity;
pub mod air;
pub mod balance;
pub mod coagulation;
pub mod condensation;
pub mod deliquescence;
pub mod dynamics;
pub mod electrolytes;
pub mod equilibria;
pub mod inner_step;
pub mod liquid;
pub mod nucleation;
pub mod particles;
pub mod remapping;
pub mod solubility;
pub mod transfer;
pub mod uptake;
pub mod water;
