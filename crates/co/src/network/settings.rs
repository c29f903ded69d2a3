//! What a training run is asked to do.

use aimaci::Device;
use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

/// What the network is given, and how it learns.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Recipe {
    /// Ours: adds wind speed, the season and the used cells' training climatology; learns by SOAP
    Anomalies,
    /// The published one: the predictors' history alone; learns by Adam
    Paper,
}

fn widths(text: &str) -> Result<[usize; 3]> {
    let widths = text.split(',').map(|part| part.trim().parse()).collect::<Result<Vec<_>, _>>()?;
    widths.try_into().map_err(|_| anyhow!("give three widths, such as 16,24,32"))
}

/// The choices of a training run. docs/co-results.md shows the defaults on a rehearsal.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Settings {
    /// What the network is given, and how it learns
    #[arg(long, value_enum, default_value_t = Recipe::Anomalies)]
    pub recipe: Recipe,
    /// Channels at the three levels of the U-Net
    #[arg(long, value_name = "A,B,C", default_value = "16,24,32", value_parser = widths)]
    pub widths: [usize; 3],
    /// Passes over the training days
    #[arg(long, value_name = "N", default_value_t = 4)]
    pub epochs: usize,
    /// Days in each update
    #[arg(long, value_name = "N", default_value_t = 4)]
    pub batch: usize,
    /// The highest learning rate
    #[arg(long, default_value_t = 0.003)]
    pub rate: f64,
    /// The share of values that is dropped after each pooling
    #[arg(long, value_name = "SHARE", default_value_t = 0.2)]
    pub dropout: f64,
    /// Fixes the first weights, the order of the days and the dropout
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

/// Where the network runs.
#[derive(Clone, Copy, Debug, clap::Args)]
#[command(next_help_heading = "Hardware")]
pub struct Hardware {
    /// cpu or cuda:N
    #[arg(long, default_value_t)]
    pub device: Device,
    /// LibTorch's threads on the CPU
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: u16,
}

#[cfg(feature = "torch")]
impl Hardware {
    pub(super) fn claim(self) -> Result<tch::Device> {
        tch::set_num_threads(self.threads.into());
        Ok(aimaci::torch::find_device(self.device)?)
    }
}
