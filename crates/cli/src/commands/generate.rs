//! `aimaci generate`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use aimaci::cell::{Meteorology, State};
use aimaci::{Bins, Options, Scheme, Solver, reference, validity};
use aimaci_generate::{Dice, Generator, Record, Regime};
use aimaci_records::staged::ensure_not_an_input;
use aimaci_records::{Content, Records, Writer};
use aimaci_report::text::count;
use aimaci_report::{Page, Table};
use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::console::Console;

/// Records held in memory between writes.
const BATCH: usize = 8192;
/// The most records in one file: 50 GB with 4 bins.
const MOST_RECORDS: usize = 100_000_000;

const NOTES: &str = "\
The same seed and shard give the same records, and no two shards share a parcel. Use another seed
for validation. The file appears only when it is whole.

Examples:
  aimaci generate -o valid.nc --records 30000 --seed 2
  aimaci generate -o train_$SLURM_ARRAY_TASK_ID.nc --records 1000000 --shard $SLURM_ARRAY_TASK_ID";

#[derive(clap::Args)]
#[command(after_help = NOTES)]
pub struct Arguments {
    /// The record file to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// How many records to write
    #[arg(long, value_name = "N", default_value = "100000")]
    records: NonZeroUsize,
    /// The seed of the data set
    #[arg(long, default_value = "1")]
    seed: u64,
    /// Which independent part of the data set to make
    #[arg(long, default_value = "0")]
    shard: u64,
    /// The number of size bins: 4 or 8
    #[arg(long, value_name = "N", default_value = "4", value_parser = bins)]
    bins: Bins,
    /// Leave out the state after each step, for another scheme to label
    #[arg(long)]
    inputs_only: bool,
    /// Let the emulator carry the parcels, so that the records hold the states it drifts into;
    /// the labels are still the reference solver's
    #[arg(long)]
    emulator_states: bool,
    /// The model for --emulator-states, in place of the built-in one
    #[arg(long, value_name = "FILE", requires = "emulator_states")]
    model: Option<PathBuf>,
}

fn bins(text: &str) -> Result<Bins> {
    Bins::with_count(text.parse()?).context("there must be 4 or 8 bins")
}

#[derive(Serialize)]
struct Summary {
    output: String,
    records: usize,
    source: String,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    let Arguments { output, seed, shard, bins, inputs_only, emulator_states, model, .. } =
        arguments;
    let wanted = arguments.records.get();
    ensure!(
        wanted <= MOST_RECORDS,
        "one file holds at most {} records; make more with --shard",
        count(MOST_RECORDS)
    );
    ensure_not_an_input(&output, model.as_slice())?;
    let options =
        Options { solver: Solver::Emulator, model, bins: Some(bins), ..Options::default() };
    let emulator = emulator_states.then(|| Scheme::new(&options)).transpose()?;

    let source = format!(
        "aimaci {} generate, seed {seed}, shard {shard}: states of the {}{}",
        aimaci::VERSION,
        if emulator_states { "emulator" } else { "reference solver" },
        if inputs_only { "" } else { ", labelled by the reference solver" }
    );
    let content = if inputs_only { Content::Inputs } else { Content::Labelled };
    let mut writer = Writer::create(&output, bins, content, &Regime::NAMES, &source)?;

    let mut generator = Generator::new(bins, Dice::new(seed, shard), |weather, state, dt| {
        advance(emulator.as_ref(), weather, state, dt)
    });
    let progress = console.progress("generating", wanted);
    for start in (0..wanted).step_by(BATCH) {
        let mut batch = Records::zeros(bins, BATCH.min(wanted - start));
        for cell in 0..batch.len() {
            let mut record = generator.next().context("the scheme fails on every parcel")?;
            if emulator_states {
                record.after = record.before;
                // It accepts whatever the emulator accepted.
                reference::advance(&record.weather, &mut record.after, record.dt);
            }
            store(&record, &mut batch, cell);
        }
        writer.append(&batch)?;
        progress.inc(batch.len() as u64);
    }
    drop(progress);
    writer.finish()?;

    let summary = Summary { output: output.display().to_string(), records: wanted, source };
    console.result(&summary, || {
        let mut facts = Table::default();
        facts
            .row("wrote", [summary.output.clone()])
            .row("records", [count(wanted)])
            .row("source", [summary.source.clone()]);
        Page::default().table(facts).to_text()
    })
}

/// Steps one cell by the emulator, or else the reference solver, and says whether it was valid.
fn advance(
    emulator: Option<&Scheme>,
    weather: &Meteorology<f64>,
    state: &mut State<f64>,
    dt: f64,
) -> bool {
    let mut columns: Vec<f64> = state.columns().collect();
    let Some(emulator) = emulator else {
        // A scheme would make room for a whole tile, which adds a quarter to the time.
        let valid = validity::check(&weather.columns(), &columns).is_ok();
        return valid.then(|| reference::advance(weather, state, dt)).is_some();
    };
    let report = emulator.step(dt, &weather.columns(), &mut columns, None);
    *state = State::from_columns(state.bins, columns);
    report.is_ok_and(|report| report.first_rejected.is_none())
}

fn store(record: &Record, records: &mut Records, cell: usize) {
    records.dt[cell] = record.dt as f32;
    records.regime[cell] = Some(record.regime as u8);
    for (row, value) in record.weather.columns().into_iter().enumerate() {
        records.met[[row, cell]] = value as f32;
    }
    for row in 0..records.bins.n_state() {
        records.state[[row, cell]] = record.before.column(row) as f32;
        records.next[[row, cell]] = record.after.column(row) as f32;
    }
}
