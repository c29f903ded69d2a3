//! The subcommands. Each module has `Arguments` and `run`.

mod co;
mod evaluate;
mod export;
mod generate;
mod info;
mod kinetics;
mod outputs;
mod step;
mod train;

use anyhow::Result;

use crate::console::Console;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Advance the aerosol of a record file or a wrfout file by one step
    Step(step::Arguments),
    /// Score a scheme on records and replays, or one run against another
    Evaluate(evaluate::Arguments),
    /// Make training records from forced air parcels, labelled by the reference solver
    Generate(generate::Arguments),
    /// Train a model on records (needs the LibTorch build)
    Train(train::Arguments),
    /// Write a model as TorchScript, for PyTorch and FTorch (needs the LibTorch build)
    Export(export::Arguments),
    /// Describe a model, and measure how well it conserves mass
    Info(info::Arguments),
    /// Multiphase kinetics: solve KM-SUB, build surrogates, rank inputs and fit experiments
    Kinetics(kinetics::Arguments),
    /// CO fields: a learned model beside a Kalman filter
    Co(co::Arguments),
}

impl Command {
    pub fn run(self, console: &Console) -> Result<()> {
        match self {
            Command::Step(arguments) => step::run(arguments, console),
            Command::Evaluate(arguments) => evaluate::run(arguments, console),
            Command::Generate(arguments) => generate::run(arguments, console),
            Command::Train(arguments) => train::run(arguments, console),
            Command::Export(arguments) => export::run(arguments, console),
            Command::Info(arguments) => info::run(arguments, console),
            Command::Kinetics(arguments) => kinetics::run(arguments, console),
            Command::Co(arguments) => co::run(arguments, console),
        }
    }
}

#[cfg(not(feature = "torch"))]
fn needs_libtorch(command: &str) -> anyhow::Error {
    anyhow::anyhow!("{command} needs LibTorch, which this build lacks; run `make install TORCH=1`")
}
