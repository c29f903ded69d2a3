//! Times every interface of aimaci and prints one Markdown table. `make bench` builds and runs it.

mod air;
mod clock;
mod commands;
mod history;
mod hosts;
mod library;
mod network;
mod table;

use std::ffi::OsString;
use std::path::PathBuf;

use aimaci::Options;
use anyhow::Result;
use clap::{Parser, ValueEnum};

use crate::air::Air;
use crate::table::Table;

/// Cells along a row, and in a column, of the AIMACI paper's grid.
const WIDTH: usize = 140;
const LEVELS: usize = 49;
/// Cells in one west-east slab of that grid, which has 105.
const SLAB: usize = WIDTH * LEVELS;

/// Times every interface of aimaci
#[derive(Parser)]
struct Arguments {
    /// Where `make install` has put the library and the command
    prefix: PathBuf,
    /// Time a tenth of the cells
    #[arg(long)]
    quick: bool,
    /// Run only these parts
    #[arg(long, value_enum, value_delimiter = ',', value_name = "PARTS")]
    only: Vec<Part>,
    /// Time this model in the parts `rust` and `stages`; the others keep the built-in one
    #[arg(long, value_name = "FILE", requires = "only")]
    model: Option<PathBuf>,
    /// Also replace the table in this page, such as docs/performance.md
    #[arg(long, value_name = "FILE")]
    into: Option<PathBuf>,
    /// Keep the programs and input files here, to profile them
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Run a command, and print what it used
    #[arg(last = true, hide = true)]
    meter: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Rust,
    Stages,
    C,
    Fortran,
    Scale,
    Commands,
}

/// What all parts share.
struct Bench {
    prefix: PathBuf,
    /// For programs and files.
    folder: PathBuf,
    quick: bool,
    options: Options,
    air: Air,
    table: Table,
}

impl Bench {
    /// The slabs in an ordinary case.
    fn slabs(&self) -> usize {
        if self.quick { 2 } else { 6 }
    }

    /// How often an ordinary case is run. The median counts.
    fn passes(&self) -> usize {
        if self.quick { 1 } else { 5 }
    }

    /// The size of a large case.
    fn large(&self, size: usize) -> usize {
        if self.quick { size / 10 } else { size }
    }
}

fn main() -> Result<()> {
    let Arguments { prefix, quick, only, model, into, keep, meter } = Arguments::parse();
    if !meter.is_empty() {
        return clock::meter(&meter);
    }
    let temporary = tempfile::tempdir()?;
    let folder = std::path::absolute(keep.as_deref().unwrap_or(temporary.path()))?;
    std::fs::create_dir_all(&folder)?;
    let (prefix, air) = (prefix.canonicalize()?, Air::natural());
    let options = Options { model, ..Options::default() };
    let mut bench = Bench { prefix, folder, quick, options, air, table: Table::begin() };
    library::bulk(&mut bench)?;
    for &part in Part::value_variants().iter().filter(|it| only.is_empty() || only.contains(it)) {
        match part {
            Part::Rust => library::cases(&mut bench),
            Part::Stages => library::stages(&mut bench),
            Part::C => hosts::c(&mut bench),
            Part::Fortran => hosts::fortran(&mut bench),
            Part::Scale => hosts::scale(&mut bench),
            Part::Commands => commands::all(&mut bench),
        }?;
    }
    into.map_or(Ok(()), |page| bench.table.replace_in(&page))
}
