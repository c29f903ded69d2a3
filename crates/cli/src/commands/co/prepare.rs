//! `aimaci co prepare`

use std::path::PathBuf;

use aimaci_co::prepare::{Settings, prepare};
use aimaci_report::Page;
use anyhow::Result;

use crate::commands::outputs::begin;
use crate::console::Console;

#[derive(clap::Args)]
pub struct Arguments {
    /// The case to write, as NetCDF
    #[arg(long, short, value_name = "CASE")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    let output = begin(&arguments.output, &arguments.settings.inputs())?;
    let (case, warnings) = prepare(&arguments.settings)?;
    console.warn(&warnings);
    case.save(output)?;
    let summary = case.summary();
    console.result(&summary, || Page::default().table(summary.table()).to_text())
}
