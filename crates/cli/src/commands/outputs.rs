//! The files that a command writes, which appear only when they are whole.

use std::path::{Path, PathBuf};

use aimaci_records::staged::{Staged, ensure_not_an_input};
use anyhow::{Result, ensure};

/// Begins an output, so that a bad name is found before the work.
pub fn begin(output: &Path, inputs: &[impl AsRef<Path>]) -> Result<Staged> {
    ensure_not_an_input(output, inputs)?;
    Staged::create(output)
}

/// Begins those of several outputs that were asked for.
pub fn stage<const N: usize>(
    outputs: [Option<&PathBuf>; N],
    inputs: &[impl AsRef<Path>],
) -> Result<[Option<Staged>; N]> {
    let mut staged = [const { None::<Staged> }; N];
    for (index, output) in outputs.into_iter().enumerate() {
        let Some(output) = output else { continue };
        let file = begin(output, inputs)?;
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
