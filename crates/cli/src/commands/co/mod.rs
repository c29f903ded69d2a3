//! `aimaci co`

use anyhow::Result;

use crate::console::Console;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments, _: &Console) -> Result<()> {
    anyhow::bail!("this command is not built yet")
}
