//! `aimaci kinetics sample`

use std::path::PathBuf;

use aimaci_kinetics::sampling::sample;
use aimaci_report::text::count;
use anyhow::{Result, ensure};

use super::{SetupArguments, Threads};
use crate::console::{Console, Partial};

#[derive(clap::Args)]
#[command(
    after_help = "The same command goes on where a stopped run left off, and a higher count adds rows."
)]
pub struct Arguments {
    #[command(flatten)]
    setup: SetupArguments,
    /// The table to write, with a row for each run
    #[arg(long, short, value_name = "CSV")]
    output: PathBuf,
    /// How many rows it should have
    #[arg(long, value_name = "N", default_value_t = 20_000)]
    count: usize,
    /// Fixes the inputs of each row
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    arguments.threads.apply()?;
    let (setup, output) = (arguments.setup.read()?, &arguments.output);
    let bar = console.progress("solving", arguments.count);
    let summary = sample(&setup, arguments.seed, arguments.count, output, |rows| {
        bar.set_position(rows as u64)
    })?;
    drop(bar);
    let [rows, resumed, failed] = [summary.rows, summary.resumed, summary.failed].map(count);
    console.result(&summary, || {
        format!("{} has {rows} rows: {resumed} were there, and {failed} failed", output.display())
    })?;
    ensure!(
        summary.failed == 0,
        Partial(format!("{failed} runs failed; the column `status` says why"))
    );
    Ok(())
}
