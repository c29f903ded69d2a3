//! `aimaci co train`

use std::path::PathBuf;

use aimaci_co::network::{Hardware, Settings};
use anyhow::Result;

use crate::console::Console;

#[derive(clap::Args)]
#[command(
    after_help = "A run that is killed leaves MODEL.checkpoint, and the same command goes on from there."
)]
pub struct Arguments {
    /// The case whose training days and used cells are learned
    case: PathBuf,
    /// The model file to write
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    hardware: Hardware,
}

#[cfg(not(feature = "torch"))]
pub fn run(_: Arguments, _: &Console) -> Result<()> {
    Err(crate::commands::needs_libtorch("co train"))
}

#[cfg(feature = "torch")]
pub fn run(
    Arguments { case, output, settings, hardware }: Arguments,
    console: &Console,
) -> Result<()> {
    let model = crate::commands::outputs::begin(&output, &[&case])?;
    let case = aimaci_co::Case::load(&case)?;
    crate::allocator::keep_freed_memory();
    let bar = console.progress("training", 0);
    let summary =
        aimaci_co::network::train(&case, &settings, hardware, model, |progress, samples| {
            bar.set_length(samples as u64);
            console.training(&bar, progress);
        })?;
    drop(bar);
    console.result(&summary, || {
        format!(
            "wrote {}: {} weights, from {} channels on {} days",
            output.display(),
            summary.weights,
            summary.channels,
            summary.days
        )
    })
}
