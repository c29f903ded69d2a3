//! What a training run is asked to do.

use std::path::PathBuf;

use aimaci::Device;
use aimaci::model::{Architecture, Model};
use anyhow::{Result, ensure};
use serde::Serialize;

/// Which network is trained, and how.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Recipe {
    /// Ours: features, budget head, a robust loss and SOAP with a linear decay. Gives safetensors.
    #[default]
    Budget,
    /// The published one: min-max scaling, direct outputs, mean squared error, and Adam with its rate
    /// cut on plateaus. Gives TorchScript.
    Paper,
}

/// What a training run is asked to do.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Record files, folders or patterns.
    pub records: Vec<PathBuf>,
    /// Records to validate on. If there are none, a part of `records` is held out.
    pub validation: Vec<PathBuf>,
    /// The model file to write. The checkpoint lies beside it until it is written.
    pub output: PathBuf,
    /// Which network, and how.
    pub recipe: Recipe,
    /// A model to go on from, whose architecture is kept.
    pub from: Option<Model>,
    /// The sizes of a new network.
    pub architecture: Architecture,
    /// How many cells to learn from in all, counting repeats.
    pub samples: usize,
    /// Cells in each update.
    pub batch: usize,
    /// The highest learning rate.
    pub rate: f64,
    /// Training stops after this many validations without gain.
    pub patience: usize,
    /// The expected error above which the screen hands a cell over.
    pub error_limit: f64,
    /// Fixes the first weights, the split and the order of the cells.
    pub seed: u64,
    /// Where the network runs.
    pub device: Device,
    /// LibTorch's threads on the CPU.
    pub threads: usize,
}

impl Settings {
    /// The defaults of a recipe, for a new model or for fine-tuning.
    pub fn new(
        records: Vec<PathBuf>,
        output: PathBuf,
        recipe: Recipe,
        from: Option<Model>,
    ) -> Settings {
        let (batch, rate) = match (recipe, &from) {
            (Recipe::Paper, _) => (2048, 1e-3),
            (Recipe::Budget, None) => (512, 6e-3),
            (Recipe::Budget, Some(_)) => (512, 1e-3),
        };
        let fresh = (Architecture { width: 18, heads: 2, hidden: 48 }, 0.14);
        let (architecture, error_limit) =
            from.as_ref().map_or(fresh, Model::architecture_and_error_limit);
        Settings {
            records,
            validation: Vec::new(),
            output,
            recipe,
            from,
            architecture,
            samples: 4_000_000,
            batch,
            rate,
            patience: 10,
            error_limit,
            seed: 0,
            device: Device::Cpu,
            threads: 1,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.architecture.check()?;
        ensure!(self.samples > 0 && self.patience > 0, "samples and patience must be above zero");
        ensure!((1..=1 << 16).contains(&self.batch), "the batch must hold 1 to 65,536 cells");
        ensure!((1..=1024).contains(&self.threads), "there must be 1 to 1,024 threads");
        ensure!(self.rate > 0.0 && self.rate <= 1.0, "the rate must be above 0 and at most 1");
        ensure!(
            self.error_limit > 0.0 && self.error_limit.is_finite(),
            "the error limit must be above zero"
        );
        if let Some(model) = &self.from {
            ensure!(self.recipe == Recipe::Budget, "the paper's recipe cannot go on from a model");
            ensure!(
                model.architecture_and_error_limit().0 == self.architecture,
                "fine-tuning keeps the model's width, heads and hidden size"
            );
        }
        Ok(())
    }
}
