//! `aimaci step`

use std::path::PathBuf;

use aimaci::step::LONGEST_STEP;
use aimaci_evaluate::{Stepped, Stepper, Tally, tally_rows};
use aimaci_records::staged::ensure_not_an_input;
use aimaci_records::{Block, CellFile, Cells, Rewriter};
use aimaci_report::text::count;
use aimaci_report::{Page, Table};
use anyhow::{Result, bail, ensure};
use serde::Serialize;

use crate::console::{Console, Partial};
use crate::scheme_arguments::SchemeArguments;

const NOTES: &str = "\
The output is a copy of the input with the stepped species in their own variables, units and
dimensions. It appears only when it is whole. Each time in the file is stepped on its own.

A cell with a missing or impossible value is left as it was while the rest advance; the output is
then written, and the exit status is 3.

Examples:
  aimaci step wrfout_d01_2021-07-01_00:00:00 -o stepped.nc --dt 600
  aimaci step records.nc -o solved.nc --solver reference --threads 8";

#[derive(clap::Args)]
#[command(after_help = NOTES)]
pub struct Arguments {
    /// A NetCDF file of cells: records, or WRF-Chem history with MOSAIC aerosol
    input: PathBuf,
    /// The file to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The step length in seconds [default: the file's variable dt]
    #[arg(long, value_name = "SECONDS", value_parser = step_length, allow_negative_numbers = true)]
    dt: Option<f64>,
    #[command(flatten)]
    scheme: SchemeArguments,
}

fn step_length(text: &str) -> Result<f64> {
    let dt = text.parse()?;
    ensure!(dt > 0.0 && dt <= LONGEST_STEP, "a step must be above 0 and at most {LONGEST_STEP} s");
    Ok(dt)
}

#[derive(Serialize)]
struct Summary {
    output: String,
    outcomes: Tally,
    first_rejected: Option<String>,
    absent_species: Vec<String>,
    warnings: Vec<String>,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    let input = CellFile::open(&arguments.input)?;
    ensure!(
        arguments.dt.is_some() || input.has_dt(),
        "{} does not hold a step length: give it in seconds with --dt (for WRF-Chem, 60 x chemdt)",
        arguments.input.display()
    );
    let mut summary = Summary {
        output: arguments.output.display().to_string(),
        outcomes: Tally::default(),
        first_rejected: None,
        absent_species: input.absent_species(),
        warnings: input.warnings(),
    };
    console.warn(&summary.warnings);
    ensure_not_an_input(&arguments.output, arguments.scheme.model.as_slice())?;
    let stepper = arguments.scheme.stepper(Some(input.bins()))?;
    let mut output = Rewriter::create(&input, &arguments.output)?;

    let passes = if output.is_packed() { 2 } else { 1 };
    let progress = console.progress("stepping", passes * input.grid().cell_count());
    let step = |block: &Block| {
        let result = step_block(&stepper, &input, block, arguments.dt);
        progress.inc(block.cell_count() as u64);
        result
    };
    if output.is_packed() {
        for block in input.blocks() {
            output.make_room(&step(&block)?.0);
        }
    }
    for block in input.blocks() {
        let (cells, stepped) = step(&block)?;
        output.write(&block, &cells, &stepped.unchanged)?;
        summary.outcomes += stepped.tally;
        if let (None, Some((cell, fault))) = (&summary.first_rejected, stepped.first_rejected) {
            summary.first_rejected = Some(format!(
                "at {} (counting from 0), {fault}",
                input.grid().describe(&block, cell)
            ));
        }
    }
    drop(progress);

    let (rejected, cells) = (summary.outcomes.rejected, summary.outcomes.cells());
    if let Some(first) = summary.first_rejected.as_ref().filter(|_| rejected == cells) {
        bail!(
            "{}: every cell was rejected, so nothing was written: {first}",
            arguments.input.display()
        );
    }
    output.finish()?;
    console.result(&summary, || summary.to_text())?;
    match summary.first_rejected {
        Some(first) => bail!(Partial(format!(
            "{} of {} cells were rejected and left as they were: {first}",
            count(rejected),
            count(cells)
        ))),
        None => Ok(()),
    }
}

fn step_block(
    stepper: &Stepper,
    input: &CellFile,
    block: &Block,
    dt: Option<f64>,
) -> Result<(Cells, Stepped)> {
    let mut cells = input.read(block)?;
    let dt = dt.map_or_else(|| input.read_dt(block), |dt| Ok(vec![dt; block.cell_count()]))?;
    let stepped = stepper.advance(&dt, cells.met.view(), &mut cells.state)?;
    Ok((cells, stepped))
}

impl Summary {
    fn to_text(&self) -> String {
        let mut facts = Table::default();
        facts.row("wrote", [self.output.clone()]);
        tally_rows(&mut facts, &self.outcomes);
        if !self.absent_species.is_empty() {
            facts.row("taken as zero", [self.absent_species.join(" ")]);
        }
        Page::default().table(facts).to_text()
    }
}
