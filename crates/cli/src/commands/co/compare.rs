//! `aimaci co compare`

use std::path::PathBuf;

use aimaci_co::baselines::baselines;
use aimaci_co::compare::{Settings, compare};
use aimaci_co::{Case, read_fields, write_fields};
use anyhow::Result;

use crate::commands::outputs::{commit, stage};
use crate::console::Console;

#[derive(clap::Args)]
pub struct Arguments {
    /// The case whose observations are the truth
    case: PathBuf,
    /// Files from predict and filter
    fields: Vec<PathBuf>,
    /// Also write one self-contained HTML page, with figures
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Also write the baselines' fields, as NetCDF
    #[arg(long, value_name = "FIELDS")]
    baselines: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    let inputs = Vec::from_iter(arguments.fields.iter().chain([&arguments.case]));
    let [report, baselines_file] =
        stage([arguments.report.as_ref(), arguments.baselines.as_ref()], &inputs)?;
    let case = Case::load(&arguments.case)?;

    let fit_baselines = std::iter::once_with(|| {
        let fields = baselines(&case)?;
        baselines_file
            .into_iter()
            .try_for_each(|file| write_fields(file, &case, &case.split(), &fields))?;
        Ok(("baseline".to_owned(), fields.into()))
    });
    let read = |path: &PathBuf| {
        Ok((path.with_extension("").display().to_string(), read_fields(path, &case)?))
    };
    let fields = arguments.fields.iter().map(read).chain(fit_baselines);
    let comparison = compare(&case, &arguments.settings, fields)?;
    commit(report, || Ok(comparison.to_html().into_bytes()))?;
    console.result(&comparison, || comparison.to_text())
}
