//! `aimaci kinetics solve`

use std::path::PathBuf;

use aimaci_kinetics::inputs::{LEVELS, TIME_NAMES};
use aimaci_kinetics::solution::Solution;
use anyhow::Result;
use serde_json::{Map, json};

use super::SetupArguments;
use crate::commands::outputs::{commit, stage};
use crate::console::Console;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    setup: SetupArguments,
    /// Write the share of Y that remains, the uptake coefficient and the coverage over time
    #[arg(long, value_name = "CSV")]
    curve: Option<PathBuf>,
    /// Write X and Y in each shell over time
    #[arg(long, value_name = "CSV")]
    profiles: Option<PathBuf>,
    /// The times for those, in s [default: 101 even ones]
    #[arg(long, value_name = "T1,T2", value_delimiter = ',')]
    at: Vec<f64>,
    /// Write a page with plots
    #[arg(long, value_name = "HTML")]
    report: Option<PathBuf>,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    let setup = arguments.setup.read()?;
    let outputs = [&arguments.curve, &arguments.profiles, &arguments.report].map(Option::as_ref);
    let [curve, profiles, report] = stage(outputs, arguments.setup.file.as_slice())?;
    let solution = Solution::new(&setup.model, &setup.fixed()?, &arguments.at)?;
    commit(curve, || solution.curve_csv())?;
    commit(profiles, || solution.profiles_csv())?;
    commit(report, || Ok(solution.page().to_html("KM-SUB").into_bytes()))?;

    let mut result = Map::new();
    for ((name, level), at) in TIME_NAMES.into_iter().zip(LEVELS).zip(&solution.stages) {
        let stage = json!({ "remaining": level, "time": at.time, "uptake": at.uptake, "coverage": at.coverage });
        result.insert(name.to_owned(), stage);
    }
    result.insert("shells".to_owned(), solution.stages[0].profile.len().into());
    console.result(&result, || solution.page().to_text())
}
