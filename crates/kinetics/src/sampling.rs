//! Runs the full model on log-uniform inputs, and writes a row for each run.
//!
//! A row depends only on the setup, the seed and its number. So the table is its own checkpoint: a
//! run that was stopped, or one with a higher count, checks the rows that are there and adds to them.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use aimaci_tables::{Cell, Options, Table, Writer};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::Serialize;

use crate::dice::{draw, rounded};
use crate::inputs::{N_TIMES, Ranges};
use crate::samples::{CHECKED_ROWS, Samples, headings};
use crate::setup::Setup;

const MOST_ROWS: usize = 100_000_000;
/// Rows that each thread solves between two writes.
const BATCH: usize = 256;
const SOLVED: &str = "ok";
const LONGEST_LINE: u64 = 1 << 16;
const FOREIGN: &str = "it exists, and was not sampled with this setup and seed; \
                       choose another name, or delete it";

/// What a table holds.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Summary {
    /// All its rows.
    pub rows: usize,
    /// Those that were there before.
    pub resumed: usize,
    /// Those whose run failed. They have no times, and their status gives the reason.
    pub failed: usize,
}

/// Brings the table at `path` to `count` rows, and tells `progress` how many it has.
pub fn sample(
    setup: &Setup,
    seed: u64,
    count: usize,
    path: &Path,
    mut progress: impl FnMut(usize),
) -> Result<Summary> {
    ensure!((1..=MOST_ROWS).contains(&count), "the count must be from 1 to 100,000,000");
    let ranges = setup.ranges();
    setup.model.check(&ranges.map(|[low, _]| low))?;
    let mut fill = || {
        ensure!(path.is_file() || !path.exists(), "the output must be a regular file");
        let mut file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        // Some cluster file systems have no locks, which is no reason to stop.
        let busy = matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock));
        ensure!(!busy, "another run is writing it");
        let mut summary = resume(&mut file, setup, &ranges, seed)?;
        while summary.rows < count {
            progress(summary.rows);
            let end = count.min(summary.rows + BATCH * rayon::current_num_threads());
            let run = |row| {
                let inputs = draw(&ranges, seed, row);
                (inputs, setup.model.decay_times(&inputs))
            };
            let runs: Vec<_> = (summary.rows..end).into_par_iter().map(run).collect();
            let mut writer = Writer::continuing(&file);
            for (inputs, result) in runs {
                summary.failed += usize::from(result.is_err());
                let (times, status) = match result {
                    Ok(times) => (times.map(rounded), SOLVED.to_owned()),
                    Err(cause) => ([f64::NAN; N_TIMES], cause.to_string()),
                };
                writer
                    .row(inputs.into_iter().chain(times).map(Cell::from).chain([status.into()]))?;
            }
            writer.flush()?;
            summary.rows = end;
        }
        file.sync_all()?;
        anyhow::Ok(summary)
    };
    fill().with_context(|| path.display().to_string())
}

/// Leaves the file with its header and its whole rows, ready for the next. One that holds anything
/// else is not touched.
fn resume(file: &mut File, setup: &Setup, ranges: &Ranges, seed: u64) -> Result<Summary> {
    let header = Writer::new(Vec::new(), headings().chain(["status".to_owned()]))?.finish()?;
    let mut reader = BufReader::new(&*file);
    let mut next_line = || {
        let mut line = Vec::new();
        reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).map(|_| line)
    };
    ensure!(header.starts_with(&next_line()?), FOREIGN);
    let (mut summary, mut length, mut first_lines) =
        (Summary::default(), header.len(), header.clone());
    loop {
        let line = next_line()?;
        let mut start = Writer::continuing(Vec::new());
        start.row(draw(ranges, seed, summary.rows).into_iter().chain([f64::NAN]))?;
        let start = start.finish()?;
        let shared = line.len().min(start.len() - 1);
        ensure!(line[..shared] == start[..shared], FOREIGN);
        if !line.ends_with(b"\n") {
            break;
        }
        if summary.rows < CHECKED_ROWS {
            first_lines.extend(&line);
        }
        summary.failed += usize::from(!line.trim_ascii_end().ends_with(SOLVED.as_bytes()));
        summary.rows += 1;
        length += line.len();
    }
    if summary.rows > 0 {
        let table = Table::parse("its first rows", &first_lines, &Options::default())?;
        ensure!(Samples::from_table(&table)?.come_from(&setup.model), FOREIGN);
    }
    file.rewind()?;
    file.write_all(&header)?;
    file.set_len(length as u64)?;
    file.seek(SeekFrom::End(0))?;
    Ok(Summary { resumed: summary.rows, ..summary })
}
