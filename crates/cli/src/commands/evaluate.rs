//! `aimaci evaluate`

use std::path::PathBuf;

use aimaci::Info;
use aimaci_evaluate::{
    Comparison, Detail, RecordScores, ReplayScores, Stepper, compare_runs, score_records,
    score_replay,
};
use aimaci_records::{Replay, Source, find_files};
use aimaci_report::{Page, Table};
use anyhow::{Context, Result};
use serde::Serialize;

use crate::commands::outputs::begin;
use crate::console::Console;
use crate::scheme_arguments::SchemeArguments;

const NOTES: &str = "\
Step error is the summed error over the summed change: 0 is perfect, and 1 is no better than doing
nothing. All record files are scored together, and each is summarised alone.

Examples:
  aimaci evaluate records.nc replay.nc --report scores.html
  aimaci evaluate 'run/rank-*.aimrec' --solver reference
  aimaci evaluate wrfout_aimaci.nc --against wrfout_mosaic.nc --report runs.html";

/// The resolution of a progress bar that counts shares.
const PROGRESS_STEPS: usize = 1000;

#[derive(clap::Args)]
#[command(after_help = NOTES)]
pub struct Arguments {
    /// Record files, recordings and replay files, or folders or patterns of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Step nothing, but compare the files, in order, with these from a reference run
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "SchemeArguments")]
    against: Vec<PathBuf>,
    /// Also write one self-contained HTML page, with figures
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    scheme: SchemeArguments,
}

#[derive(Default, Serialize)]
struct Evaluation {
    scheme: Option<Info>,
    records: Option<RecordScores>,
    replays: Vec<ReplayScores>,
    comparison: Option<Comparison>,
    #[serde(skip)]
    facts: Option<Table>,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    let (files, reference) = (find_files(&arguments.files)?, find_files(&arguments.against)?);
    let inputs = [&files[..], &reference, arguments.scheme.model.as_slice()].concat();
    // The page is begun first, so that a bad name for it costs no waiting.
    let report = arguments.report.as_ref().map(|path| begin(path, &inputs)).transpose()?;
    let detail = if report.is_some() { Detail::Full } else { Detail::Brief };

    let evaluation = if reference.is_empty() {
        score(&files, &arguments.scheme, detail, console)?
    } else {
        let bar = console.progress("comparing", PROGRESS_STEPS);
        let progress = |share: f64| bar.set_position((share * PROGRESS_STEPS as f64) as u64);
        Evaluation {
            comparison: Some(compare_runs(&files, &reference, detail, progress)?),
            ..Evaluation::default()
        }
    };
    evaluation.comparison.iter().for_each(|comparison| console.warn(&comparison.warnings));
    if let Some(report) = report {
        report
            .commit_bytes(evaluation.page(Detail::Full).to_html("aimaci evaluation").as_bytes())?;
    }
    console.result(&evaluation, || evaluation.page(Detail::Brief).to_text())
}

fn score(
    files: &[PathBuf],
    scheme: &SchemeArguments,
    detail: Detail,
    console: &Console,
) -> Result<Evaluation> {
    let (replays, records): (Vec<_>, Vec<_>) =
        files.iter().partition(|file| Replay::is_replay(file));
    let replays = replays.into_iter().map(|file| Replay::open(file)).collect::<Result<Vec<_>>>()?;
    let mut evaluation = Evaluation::default();
    let mut load = |bins| -> Result<Stepper> {
        let stepper = scheme.stepper(Some(bins))?;
        evaluation.scheme = Some(stepper.scheme.info());
        evaluation.facts = Some(scheme.facts(&stepper.scheme));
        Ok(stepper)
    };
    if !records.is_empty() {
        let source = Source::open(&records)?;
        console.warn(source.warnings());
        let (stepper, bar) = (load(source.bins())?, console.progress("scoring", source.len()));
        evaluation.records =
            Some(score_records(&stepper, &source, detail, |cells| bar.inc(cells as u64))?);
    }
    for replay in replays {
        let (stepper, bar) = (
            load(replay.bins)?,
            console.progress("replaying", replay.steps * replay.initial.ncols()),
        );
        let scores = score_replay(&stepper, &replay, |cells| bar.inc(cells as u64));
        evaluation.replays.push(scores.with_context(|| replay.path().display().to_string())?);
    }
    Ok(evaluation)
}

impl Evaluation {
    fn page(&self, detail: Detail) -> Page {
        let mut page = Page::default();
        if let Some(facts) = &self.facts {
            page.table(facts.clone());
        }
        self.records.iter().for_each(|scores| scores.describe(&mut page, detail));
        self.replays.iter().for_each(|scores| scores.describe(&mut page, detail));
        self.comparison.iter().for_each(|scores| scores.describe(&mut page, detail));
        page
    }
}
