//! `aimaci train`

use std::path::PathBuf;

use aimaci::Device;
use anyhow::Result;

use crate::console::Console;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Recipe {
    /// Ours: conserves mass, takes any step length, and gives a safetensors file
    Budget,
    /// The published AIMACI: direct outputs for one step length, as TorchScript
    Paper,
}

#[derive(clap::Args)]
#[command(
    after_help = "A run that is killed leaves MODEL.checkpoint, and the same command goes on from there."
)]
pub struct Arguments {
    /// Record files or recordings, or folders or patterns of them
    #[arg(required = true)]
    records: Vec<PathBuf>,
    /// The model file to write
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,
    /// Which network to train, and how
    #[arg(long, value_enum, default_value_t = Recipe::Budget)]
    recipe: Recipe,
    /// Fine-tune this model; the word "embedded" names the one in the library
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["width", "heads", "hidden"])]
    from: Option<PathBuf>,
    /// Validate on these records [default: 5 % of the others, held out]
    #[arg(long, value_name = "RECORDS")]
    validation: Vec<PathBuf>,
    /// Cells to learn from in all, counting repeats [default: 4000000]
    #[arg(long, value_name = "N")]
    samples: Option<usize>,
    /// Cells in each update [default: 512; paper 2048]
    #[arg(long, value_name = "N")]
    batch: Option<usize>,
    /// The highest learning rate [default: 0.006; fine-tuning and paper 0.001]
    #[arg(long)]
    rate: Option<f64>,
    /// Stop after this many validations without gain; a run has up to 40 [default: 10]
    #[arg(long, value_name = "N")]
    patience: Option<usize>,
    /// Fixes the first weights, the split and the order of the cells
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Values in a token, best a multiple of 6 [default: 18]
    #[arg(long, value_name = "N", help_heading = "Network")]
    width: Option<usize>,
    /// Attention heads [default: 2]
    #[arg(long, value_name = "N", help_heading = "Network")]
    heads: Option<usize>,
    /// Values in the feed-forward layers [default: 48]
    #[arg(long, value_name = "N", help_heading = "Network")]
    hidden: Option<usize>,
    /// The screen hands over cells whose expected error is above this share [default: 0.14, or that of --from]
    #[arg(long, value_name = "SHARE", help_heading = "Network")]
    error_limit: Option<f64>,
    /// cpu or cuda:N
    #[arg(long, default_value_t, help_heading = "Hardware")]
    device: Device,
    /// LibTorch's threads on the CPU
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Hardware")]
    threads: usize,
}

#[cfg(not(feature = "torch"))]
pub fn run(_: Arguments, _: &Console) -> Result<()> {
    Err(super::needs_libtorch("train"))
}

#[cfg(feature = "torch")]
pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    crate::allocator::keep_freed_memory();
    let settings = arguments.settings()?;
    let bar = console.progress("training", settings.samples);
    let summary = aimaci_train::train(&settings, |progress| console.training(&bar, progress))?;
    drop(bar);
    console.result(&summary, || {
        format!(
            "wrote {}: validation loss {:.4e}, from {:.4e}, after {} samples of {} cells{}",
            settings.output.display(),
            summary.best_loss,
            summary.first_loss,
            summary.samples,
            summary.training_cells,
            if summary.stopped_early { "; stopped early" } else { "" }
        )
    })
}

#[cfg(feature = "torch")]
impl Arguments {
    fn settings(self) -> Result<aimaci_train::Settings> {
        use aimaci::model::{Architecture, Model};
        use aimaci_train::Settings;

        let recipe = match self.recipe {
            Recipe::Budget => aimaci_train::Recipe::Budget,
            Recipe::Paper => aimaci_train::Recipe::Paper,
        };
        let from = self
            .from
            .map(|path| Model::named((path.as_os_str() != "embedded").then_some(&path)))
            .transpose()?;
        let defaults = Settings::new(self.records, self.output, recipe, from);
        Ok(Settings {
            validation: self.validation,
            architecture: Architecture {
                width: self.width.unwrap_or(defaults.architecture.width),
                heads: self.heads.unwrap_or(defaults.architecture.heads),
                hidden: self.hidden.unwrap_or(defaults.architecture.hidden),
            },
            samples: self.samples.unwrap_or(defaults.samples),
            batch: self.batch.unwrap_or(defaults.batch),
            rate: self.rate.unwrap_or(defaults.rate),
            patience: self.patience.unwrap_or(defaults.patience),
            error_limit: self.error_limit.unwrap_or(defaults.error_limit),
            seed: self.seed,
            device: self.device,
            threads: self.threads,
            ..defaults
        })
    }
}
