//! `aimaci co filter`

use std::path::PathBuf;

use aimaci_co::{Case, filter};
use anyhow::Result;

use crate::commands::outputs::begin;
use crate::console::Console;

#[derive(clap::Args)]
pub struct Arguments {
    /// A case with predictors named u and v
    case: PathBuf,
    /// The fields to write, as NetCDF
    #[arg(long, short, value_name = "FIELDS")]
    output: PathBuf,
    #[command(flatten)]
    settings: filter::Settings,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    let output = begin(&arguments.output, &[&arguments.case])?;
    let case = Case::load(&arguments.case)?;
    let bar = console.progress("filtering", case.period.days());
    let fields = filter::run(&case, &arguments.settings, || bar.inc(1))?;
    drop(bar);
    super::finish(output, &case, &case.split(), &fields, console)
}
