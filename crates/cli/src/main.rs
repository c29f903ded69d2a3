//! The `aimaci` command.

#[cfg(feature = "torch")]
mod allocator;
mod commands;
mod console;
mod scheme_arguments;
mod signals;

use clap::Parser;

use crate::commands::Command;
use crate::console::Console;

/// A fast, mass-conserving emulator of MOSAIC aerosol chemistry
#[derive(Parser)]
#[command(name = "aimaci", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the result, or the error, as JSON
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
    /// Show no progress and no warnings
    #[arg(long, short, global = true, help_heading = "Output")]
    quiet: bool,
}

fn main() {
    let Arguments { command, json, quiet } = Arguments::parse();
    let console = Console { json, quiet };
    if let Err(error) = signals::discard_output_on_interrupt().and_then(|()| command.run(&console))
    {
        let status = console.fail(&error);
        // HDF5's exit handler crashes on a file that could not be closed, as on a full disk.
        signal_hook::low_level::exit(status);
    }
}
