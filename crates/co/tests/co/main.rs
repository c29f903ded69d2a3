//! The CO methods, against analytic solutions and planted values.

mod formats;
mod methods;
#[cfg(feature = "torch")]
mod network;
mod prepare;
mod support;
mod transport;
