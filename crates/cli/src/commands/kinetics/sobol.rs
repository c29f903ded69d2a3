//! `aimaci kinetics sobol`

use std::path::PathBuf;

use aimaci_chaos::Surrogate;
use aimaci_report::Page;
use aimaci_report::text::number;
use anyhow::{Context, Result};
use serde_json::json;

use crate::commands::outputs::begin;
use crate::console::Console;

const EXAMPLES: &str = "Examples:
  aimaci kinetics sobol expansion.json --report indices.html
  aimaci kinetics sobol expansion.json --fix radius=2e-5";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// An expansion from `aimaci kinetics chaos`
    expansion: PathBuf,
    /// Hold an input at a value, in its own unit; may be repeated
    #[arg(long, value_name = "INPUT=VALUE", value_parser = assignment)]
    fix: Vec<(String, f64)>,
    /// Also write the indices, with their bars, as a page
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

fn assignment(text: &str) -> Result<(String, f64)> {
    let parts = text.rsplit_once('=');
    let parsed =
        parts.and_then(|(name, value)| Some((name.to_owned(), value.trim().parse().ok()?)));
    parsed.context("write it as in radius=2e-5")
}

pub fn run(Arguments { expansion, fix, report }: Arguments, console: &Console) -> Result<()> {
    let whole = Surrogate::load(&expansion)?;
    let surrogate = whole.fixing(&fix)?;
    console.warn(&surrogate.doubts());
    let mut page = Page::default();
    whole.describe(&mut page);
    if !fix.is_empty() {
        let values: Vec<_> =
            fix.iter().map(|(name, value)| format!("{name} = {}", number(*value))).collect();
        page.paragraph(format!("Held fixed: {}.", values.join(", ")));
    }
    surrogate.describe_indices(&mut page);
    if let Some(report) = report {
        begin(&report, &[expansion])?.commit_bytes(page.to_html("Sobol' indices").as_bytes())?;
    }
    let outputs = surrogate.outputs().iter().map(|output| {
        json!({ "name": output.name, "scale": output.scale, "indices": output.expansion.indices() })
    });
    let value =
        json!({ "inputs": surrogate.inputs(), "fixed": fix, "outputs": Vec::from_iter(outputs) });
    console.result(&value, || page.to_text())
}
