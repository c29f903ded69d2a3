//! Trains aimaci models on before-and-after records, through LibTorch.

mod budget;
mod checkpoint;
mod data;
mod optimiser;
mod paper;
mod ranges;
mod settings;
mod trainer;
mod weights;

pub use settings::{Recipe, Settings};
pub use trainer::{Progress, Summary, train};
