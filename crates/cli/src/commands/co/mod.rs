//! `aimaci co`

mod compare;
mod filter;
mod predict;
mod prepare;
mod synthetic;
mod train;

use aimaci_co::{Case, Field, write_fields};
use aimaci_records::staged::Staged;
use anyhow::Result;

use crate::console::Console;

const NOTES: &str = "\
Example:
  aimaci co synthetic made-up && cd made-up
  aimaci co prepare co.csv --stations stations.csv -p u=weather.nc -p v=weather.nc \\
      -p temperature=weather.nc -p emissions=weather.nc --test-from 2019-01-01 -o case.nc
  aimaci co filter case.nc -o filter.nc
  aimaci co train case.nc -o network.safetensors
  aimaci co predict case.nc network.safetensors -o network.nc
  aimaci co compare case.nc network.nc filter.nc --report co.html";

#[derive(clap::Args)]
#[command(after_help = NOTES)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Put station CO and predictors on a grid, and set aside the test period and some cells
    Prepare(Box<prepare::Arguments>),
    /// Train the U-Net on a case (needs the LibTorch build)
    Train(train::Arguments),
    /// Write a trained network's CO fields (needs the LibTorch build)
    Predict(predict::Arguments),
    /// Write the CO fields of the Kalman filter and of its control run
    Filter(filter::Arguments),
    /// Score fields beside climatology, ridge regression and interpolation
    Compare(compare::Arguments),
    /// Write the stations and weather of a made-up country, to try the other commands on
    Synthetic(synthetic::Arguments),
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    match arguments.command {
        Command::Prepare(arguments) => prepare::run(*arguments, console),
        Command::Train(arguments) => train::run(arguments, console),
        Command::Predict(arguments) => predict::run(arguments, console),
        Command::Filter(arguments) => filter::run(arguments, console),
        Command::Compare(arguments) => compare::run(arguments, console),
        Command::Synthetic(arguments) => synthetic::run(arguments, console),
    }
}

/// Writes fields, and says so.
fn finish(
    output: Staged,
    case: &Case,
    split: &str,
    fields: &[Field],
    console: &Console,
) -> Result<()> {
    let path = output.destination().display().to_string();
    write_fields(output, case, split, fields)?;
    let names: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
    console.result(&serde_json::json!({ "fields": names, "period": case.period }), || {
        format!("wrote {path}: {} over {}", names.join(" and "), case.period)
    })
}
