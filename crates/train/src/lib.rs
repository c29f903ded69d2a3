//! Trains aimaci models on before-and-after records, through LibTorch.
//!
//! Any other network is a [`Task`], which [`fit`] trains with the same loop, optimisers and checkpoints.

mod budget;
mod checkpoint;
mod data;
mod fitting;
mod optimiser;
mod paper;
mod ranges;
mod settings;
mod trainer;
mod weights;

pub use aimaci::torch::network::{Weights, to_tensor};
pub use checkpoint::checkpoint_beside;
pub use fitting::{Fitted, Plan, Progress, Schedule, Task, fit};
pub use optimiser::Optimiser;
pub use settings::{Recipe, Settings};
pub use trainer::{Summary, train};
pub use weights::initial;
