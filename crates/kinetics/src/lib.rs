//! Multiphase kinetics after Berkemeier et al. (2023, doi:10.5194/gmd-16-2037-2023): the model
//! KM-SUB, samples of it, the training of its surrogate, and ensembles of fits to experiments.

mod dice;
pub mod example;
pub mod experiment;
pub mod fit;
pub mod model;
pub mod samples;
pub mod sampling;
pub mod setup;
mod smoothing;
pub mod solution;
#[cfg(feature = "torch")]
pub mod training;

pub use aimaci_kinetics_surrogate::{Card, Size, Surrogate, inputs};

/// Limits the threads that sampling and fitting use. Results do not depend on their number.
pub fn use_threads(count: usize) -> anyhow::Result<()> {
    anyhow::ensure!((1..=1024).contains(&count), "there must be 1 to 1,024 threads");
    Ok(rayon::ThreadPoolBuilder::new().num_threads(count).build_global()?)
}
