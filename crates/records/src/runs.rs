//! A run's file beside that of a reference run.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::cell_file::CellFile;
use crate::layout::Layout;
use crate::records::Records;

/// Two files of the same cells.
pub struct Runs {
    /// The run to be judged.
    pub run: CellFile,
    /// The run that is taken to be right. It gives the weather, weights and air mass.
    pub reference: CellFile,
}

impl Runs {
    /// Opens both files and checks that their cells correspond.
    pub fn open(run: &Path, reference: &Path) -> Result<Runs> {
        let runs = Runs { run: CellFile::open(run)?, reference: CellFile::open(reference)? };
        let (own, other) = (runs.run.grid(), runs.reference.grid());
        let reordered = own
            .names
            .iter()
            .zip(&other.names)
            .any(|(own, at)| own != at && other.names.contains(own));
        let describe = |file: &CellFile| {
            format!("{} has {} bins on {}", file.path().display(), file.bins().count(), file.grid())
        };
        ensure!(
            own.shape == other.shape && !reordered && runs.run.bins() == runs.reference.bins(),
            "{}, but {}",
            describe(&runs.run),
            describe(&runs.reference)
        );
        Ok(runs)
    }

    /// The columns, if the files are gridded.
    pub fn layout(&self) -> Result<Option<Layout>> {
        self.reference.layout()
    }

    /// Hands `visit` all cells that both files have, with the run as `state` and the reference as `next`.
    pub fn for_each(&self, mut visit: impl FnMut(Records) -> Result<()>) -> Result<()> {
        self.reference.for_each_block(|block, locator| {
            let (mut records, _) = self.reference.read_records(block, locator)?;
            records.next = std::mem::replace(&mut records.state, self.run.read_as(block)?.1);
            records.dt.fill(1.0);
            visit(records.usable(|_| false))
        })
    }
}
