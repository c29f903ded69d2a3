//! `aimaci co synthetic`

use std::path::PathBuf;

use aimaci_co::synthetic::{CHANGE, CHANGED, FILES, write};
use anyhow::Result;

use crate::console::Console;

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write co.csv, stations.csv and weather.nc
    folder: PathBuf,
    /// Fixes the stations, the weather and the noise
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(Arguments { folder, seed }: Arguments, console: &Console) -> Result<()> {
    write(&folder, seed)?;
    console.result(
        &serde_json::json!({ "files": FILES, "changed": CHANGED, "change": CHANGE }),
        || {
            format!(
                "wrote {} in {}; emissions change by {:.0} % in {CHANGED}",
                FILES.join(", "),
                folder.display(),
                100.0 * CHANGE
            )
        },
    )
}
