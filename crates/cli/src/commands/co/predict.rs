//! `aimaci co predict`

use std::path::PathBuf;

use aimaci_co::network::Hardware;
use anyhow::Result;

use crate::console::Console;

#[derive(clap::Args)]
pub struct Arguments {
    /// A case with the network's grid and predictors
    case: PathBuf,
    /// The trained network
    model: PathBuf,
    /// The fields to write, as NetCDF
    #[arg(long, short, value_name = "FIELDS")]
    output: PathBuf,
    #[command(flatten)]
    hardware: Hardware,
}

#[cfg(not(feature = "torch"))]
pub fn run(_: Arguments, _: &Console) -> Result<()> {
    Err(crate::commands::needs_libtorch("co predict"))
}

#[cfg(feature = "torch")]
pub fn run(
    Arguments { case, model, output, hardware }: Arguments,
    console: &Console,
) -> Result<()> {
    let output = crate::commands::outputs::begin(&output, &[&case, &model])?;
    let (case, model) = (aimaci_co::Case::load(&case)?, aimaci_co::network::Model::load(&model)?);
    crate::allocator::keep_freed_memory();
    let bar = console.progress("predicting", case.period.days());
    let field = model.predict(&case, hardware, |days| bar.inc(days as u64))?;
    drop(bar);
    super::finish(output, &case, model.split(), &[field], console)
}
