//! `aimaci kinetics predict`

use std::path::PathBuf;

use aimaci_kinetics::Surrogate;
use aimaci_kinetics::inputs::{N_TIMES, TIME_NAMES};
use aimaci_kinetics::samples::{Samples, Score, predictions_csv, read_inputs};
use aimaci_report::Page;
use aimaci_report::text::count;
use aimaci_tables::{Options, Table};
use anyhow::{Result, ensure};
use serde_json::json;

use crate::commands::outputs::{commit, stage};
use crate::console::Console;

#[derive(clap::Args)]
pub struct Arguments {
    /// A table with a column for each input; if it has t90, t50 and t10, the surrogate is scored on them
    #[arg(value_name = "CSV")]
    table: PathBuf,
    /// Write each row's inputs and times, and which of its inputs are outside the surrogate's ranges
    #[arg(long, short, value_name = "CSV")]
    output: Option<PathBuf>,
    /// A file from `aimaci kinetics train` [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    surrogate: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    let files: Vec<_> = [&arguments.table].into_iter().chain(&arguments.surrogate).collect();
    let [output] = stage([arguments.output.as_ref()], &files)?;
    let surrogate = Surrogate::named(arguments.surrogate.as_deref())?;
    let table = Table::read(&arguments.table, &arguments.options)?;
    console.warn(table.notes());
    let inputs = read_inputs(&table)?;
    let predict = |inputs: &[_]| {
        let mut times = vec![[0.0; N_TIMES]; inputs.len()];
        surrogate.times(inputs, &mut times);
        times
    };
    let has_times = table.find(&TIME_NAMES[..1])?.is_some();
    let samples = if has_times { Samples::from_table(&table)? } else { Samples::default() };
    console.warn(samples.warning().as_slice());
    let score =
        (!samples.times.is_empty()).then(|| Score::new(&predict(&samples.inputs), &samples.times));
    ensure!(score.is_some() || output.is_some(), "the table has no times to score; give --output");
    commit(output, || predictions_csv(&surrogate, &inputs, &predict(&inputs)))?;

    let outside = inputs.iter().filter(|inputs| surrogate.outside(inputs) != 0).count();
    let result = json!({ "rows": inputs.len(), "outside": outside, "score": score, "surrogate": surrogate.card() });
    console.result(&result, || {
        let mut page = Page::default();
        page.paragraph(format!(
            "{} rows, {} outside the surrogate's ranges",
            count(inputs.len()),
            count(outside)
        ));
        if let Some(score) = score {
            page.table(Score::table([(surrogate.card().size, score)]));
        }
        page.to_text()
    })
}
