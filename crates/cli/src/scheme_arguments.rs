//! The options that choose a scheme, which several subcommands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use aimaci::{Bins, Device, Engine, Options, Scheme, Solver};
use aimaci_evaluate::Stepper;
use aimaci_report::Table;
use anyhow::Result;
use clap::ValueEnum;
use clap::builder::PossibleValue;

#[derive(clap::Args)]
#[command(next_help_heading = "Scheme")]
pub struct SchemeArguments {
    /// A model file in place of the built-in model: safetensors, or TorchScript for --engine torch
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// What runs the emulator [default: native, or cuda if --device is a GPU]
    #[arg(long, value_enum)]
    engine: Option<EngineName>,
    /// Where it computes: cpu, cuda:N, or cuda:local by MPI rank [default: cpu, or cuda:0 for --engine cuda]
    #[arg(long)]
    device: Option<Device>,
    /// What advances each cell
    #[arg(long, value_enum, default_value = "auto")]
    solver: SolverName,
    /// Threads that step cells; the result does not depend on their number
    #[arg(long, value_name = "N", default_value = "1")]
    threads: NonZeroUsize,
}

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    /// SIMD on the processor
    Native,
    /// One fused kernel on an NVIDIA GPU
    Cuda,
    /// TorchScript through LibTorch, in builds with the torch feature
    Torch,
}

#[derive(Clone, Copy, ValueEnum)]
enum SolverName {
    /// The emulator where it can be trusted, and the reference solver elsewhere
    Auto,
    /// The emulator everywhere, without the screen
    Emulator,
    /// The reference solver everywhere
    Reference,
    /// The emulator where it can be trusted; other cells are counted and left as they are
    Flag,
}

impl SchemeArguments {
    /// The options for cells with these bins, or with the model's own.
    pub fn options(&self, bins: Option<Bins>) -> Result<Options> {
        let name = self.engine.and_then(|engine| engine.to_possible_value());
        let engine = Engine::choose(name.as_ref().map(PossibleValue::get_name), self.device)?;
        let solver = match self.solver {
            SolverName::Auto => Solver::Auto,
            SolverName::Emulator => Solver::Emulator,
            SolverName::Reference => Solver::Reference,
            SolverName::Flag => Solver::Flag,
        };
        Ok(Options { model: self.model.clone(), engine, solver, bins, threads: self.threads.get() })
    }

    pub fn stepper(&self, bins: Option<Bins>) -> Result<Stepper> {
        Ok(Stepper { scheme: Scheme::new(&self.options(bins)?)? })
    }

    /// What a scheme made from these options is, as a table to add to.
    pub fn facts(&self, scheme: &Scheme) -> Table {
        let (info, mut facts) = (scheme.info(), Table::default());
        facts
            .row("aimaci", [info.version.to_owned()])
            .row("solver", [format!("{:?}", info.solver).to_lowercase()]);
        if info.model.is_some() {
            let model = self
                .model
                .as_ref()
                .map_or_else(|| "built in".to_owned(), |path| path.display().to_string());
            facts
                .row("model", [model])
                .row("engine", [format!("{} on {}", info.engine, info.device)]);
        }
        facts
    }
}
