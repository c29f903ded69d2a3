//! `aimaci kinetics`

mod chaos;
mod example;
mod fit;
mod predict;
mod sample;
mod sobol;
mod solve;
mod train;

use std::path::PathBuf;

use aimaci_kinetics::setup::Setup;
use anyhow::Result;

use crate::console::Console;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write six synthetic experiments and their setup, to try a fit on
    Example(example::Arguments),
    /// Find the ensemble of parameters that fit measured decay curves
    Fit(fit::Arguments),
    /// Run KM-SUB once: decay times, curves, profiles and the uptake coefficient
    Solve(solve::Arguments),
    /// Run KM-SUB on log-uniform inputs, and write a table of decay times
    Sample(sample::Arguments),
    /// Train a neural surrogate on such a table (needs the LibTorch build)
    Train(train::Arguments),
    /// Apply the neural surrogate to a table of inputs, or score it
    Predict(predict::Arguments),
    /// Fit a polynomial chaos expansion to a table of inputs and outputs, or predict with one
    Chaos(Box<chaos::Arguments>),
    /// Rank the inputs of an expansion by their Sobol' indices
    Sobol(sobol::Arguments),
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    match arguments.command {
        Command::Example(arguments) => example::run(arguments, console),
        Command::Fit(arguments) => fit::run(arguments, console),
        Command::Solve(arguments) => solve::run(arguments, console),
        Command::Sample(arguments) => sample::run(arguments, console),
        Command::Train(arguments) => train::run(arguments, console),
        Command::Predict(arguments) => predict::run(arguments, console),
        Command::Chaos(arguments) => chaos::run(*arguments, console),
        Command::Sobol(arguments) => sobol::run(arguments, console),
    }
}

#[derive(clap::Args)]
struct SetupArguments {
    /// A TOML file with the inputs or their ranges, the constants, and any experiments
    #[arg(value_name = "SETUP")]
    file: Option<PathBuf>,
    /// Fix an input, as in radius=2e-5 (all units are cgs); may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
}

impl SetupArguments {
    fn read(&self) -> Result<Setup> {
        let mut setup = Setup::named(self.file.as_deref())?;
        self.set.iter().try_for_each(|assignment| setup.set(assignment))?;
        Ok(setup)
    }
}

#[derive(clap::Args)]
struct Threads {
    /// How many threads to use, which does not change the result [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

impl Threads {
    fn apply(&self) -> Result<()> {
        self.threads.map_or(Ok(()), aimaci_kinetics::use_threads)
    }
}
