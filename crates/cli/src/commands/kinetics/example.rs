//! `aimaci kinetics example`

use std::path::PathBuf;

use aimaci_kinetics::example::{SETUP, files};
use aimaci_records::staged::Staged;
use anyhow::{Context, Result};

use crate::console::Console;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to make, which must not exist
    folder: PathBuf,
    /// Fixes the noise
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(Arguments { folder, seed }: Arguments, console: &Console) -> Result<()> {
    let files = files(seed)?;
    std::fs::create_dir(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for (name, contents) in files {
        Staged::create(&folder.join(name))?.commit_bytes(&contents)?;
    }
    let setup = folder.join(SETUP).display().to_string();
    console.result(&serde_json::json!({ "setup": setup }), || {
        format!("wrote six experiments; fit them with\n\n    aimaci kinetics fit {setup} -o fits.csv --report fits.html")
    })
}
