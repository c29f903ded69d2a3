//! The files that a command writes, which appear only when they are whole.

use std::path::{Path, PathBuf};

use aimaci_records::staged::{Staged, ensure_not_an_input};
use anyhow::{Result, ensure};

/// Begins the outputs that were asked for, so that a bad name is found before the work.
pub fn stage<const N: usize>(
    outputs: [Option<&PathBuf>; N],
    inputs: &[impl AsRef<Path>],
) -> Result<[Option<Staged>; N]> {
    let mut staged = [const { None::<Staged> }; N];
    for (index, output) in outputs.into_iter().enumerate() {
        let Some(output) = output else { continue };
        ensure_not_an_input(output, inputs)?;
        let file = Staged::create(output)?;
        let is_new = staged.iter().flatten().all(|other| other.destination() != file.destination());
        ensure!(is_new, "{} is named for two outputs", output.display());
        staged[index] = Some(file);
    }
    Ok(staged)
}

/// Makes the contents only if the file was asked for.
pub fn commit(file: Option<Staged>, contents: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
    file.map_or(Ok(()), |file| file.commit_bytes(&contents()?))
}
