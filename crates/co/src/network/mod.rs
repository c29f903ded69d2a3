//! hyDL-CO: a U-Net with an LSTM at its bottleneck, from days of predictors to a day's CO.
//!
//! All but its [`Settings`] needs the `torch` feature.

#[cfg(feature = "torch")]
mod inputs;
#[cfg(feature = "torch")]
mod model;
mod settings;
#[cfg(feature = "torch")]
mod training;
#[cfg(feature = "torch")]
mod unet;

#[cfg(feature = "torch")]
pub use model::Model;
pub use settings::{Hardware, Recipe, Settings};
#[cfg(feature = "torch")]
pub use training::{Summary, train};
