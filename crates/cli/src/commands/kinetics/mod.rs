//! `aimaci kinetics`

mod chaos;
mod sobol;

use anyhow::Result;

use crate::console::Console;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Fit a polynomial chaos expansion to a table of inputs and outputs, or predict with one
    Chaos(Box<chaos::Arguments>),
    /// Rank the inputs of an expansion by their Sobol' indices
    Sobol(sobol::Arguments),
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    match arguments.command {
        Command::Chaos(arguments) => chaos::run(*arguments, console),
        Command::Sobol(arguments) => sobol::run(arguments, console),
    }
}
