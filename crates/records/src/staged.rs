//! Output that appears under its name only when it is whole.

use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

use crate::dataset::in_file;

/// All unfinished files of this process. Dropping an entry deletes its file.
fn unfinished() -> MutexGuard<'static, Vec<TempPath>> {
    static FILES: Mutex<Vec<TempPath>> = Mutex::new(Vec::new());
    FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Deletes all unfinished files and calls `end`, which should end the process. No file is begun or
/// committed in between.
pub fn discard_all_then(end: impl FnOnce()) {
    let mut files = unfinished();
    files.clear();
    end();
}

/// Fails if writing `output` would replace one of `inputs`, under whatever name.
pub fn ensure_not_an_input(output: &Path, inputs: &[impl AsRef<Path>]) -> Result<()> {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    let Some(existing) = identity(output) else { return Ok(()) };
    let replaces_input = inputs.iter().any(|input| identity(input.as_ref()) == Some(existing));
    ensure!(
        !replaces_input,
        "{} is also an input; choose another name for the output",
        output.display()
    );
    Ok(())
}

/// A hidden file beside its destination, which is deleted unless it is committed.
pub struct Staged {
    path: PathBuf,
    destination: PathBuf,
}

impl Staged {
    /// Begins an empty file. Whatever is at `destination` stays until the commit.
    pub fn create(destination: &Path) -> Result<Staged> {
        in_file(destination, || {
            let destination = if destination.exists() {
                ensure!(destination.is_file(), "the output must be a regular file");
                // Write through a symbolic link instead of replacing it.
                destination.canonicalize()?
            } else {
                std::path::absolute(destination)?
            };
            let folder = destination
                .parent()
                .filter(|folder| folder.is_dir())
                .context("the folder does not exist")?;
            let mut files = unfinished();
            let file = tempfile::Builder::new()
                .prefix(".aimaci-")
                .suffix(".partial")
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(folder)?;
            let path = file.path().to_owned();
            files.push(file.into_temp_path());
            Ok(Staged { path, destination })
        })
    }

    /// Where to write.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where the file will appear.
    pub fn destination(&self) -> &Path {
        &self.destination
    }

    /// The file, open for writing.
    pub fn open(&self) -> Result<File> {
        Ok(File::options().write(true).open(&self.path)?)
    }

    /// Writes the whole content and commits it.
    pub fn commit_bytes(self, bytes: &[u8]) -> Result<()> {
        in_file(&self.destination, || Ok(self.open()?.write_all(bytes)?))?;
        self.commit()
    }

    /// Flushes the file to disk and gives it its name.
    pub fn commit(self) -> Result<()> {
        in_file(&self.destination, || {
            self.open()?.sync_all()?;
            let mut files = unfinished();
            let index = files
                .iter()
                .position(|file| **file == *self.path)
                .context("the output was discarded")?;
            Ok(files.swap_remove(index).persist(&self.destination)?)
        })
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        unfinished().retain(|file| **file != *self.path);
    }
}
