//! The records of many files, as one sequence that is read piece by piece.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use aimaci::species::Bins;
use anyhow::{Context, Result, ensure};

use crate::dataset::in_file;
use crate::record_file::RecordFile;
use crate::records::Records;

/// The files of a folder that are taken to hold records.
const EXTENSIONS: [&str; 2] = ["nc", "nc4"];

/// The files that these paths name: a file itself, the record files directly in a folder, or the
/// matches of a pattern such as `run/*.nc`. Each file comes once, and each path must name some.
pub fn find_files(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    for path in paths.iter().map(AsRef::as_ref) {
        for file in in_file(path, || expand(path))? {
            if seen.insert(in_file(&file, || Ok(file.canonicalize()?))?) {
                files.push(file);
            }
        }
    }
    Ok(files)
}

fn expand(path: &Path) -> Result<Vec<PathBuf>> {
    if path.is_dir() {
        let mut files =
            path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        files.retain(|file| {
            let hidden =
                file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            let known = file
                .extension()
                .is_some_and(|own| EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)));
            known && !hidden
        });
        ensure!(
            !files.is_empty(),
            "the folder holds no file that ends in .{}",
            EXTENSIONS.join(" or .")
        );
        files.sort();
        Ok(files)
    } else if path.exists() {
        Ok(vec![path.to_owned()])
    } else {
        let like_a_shell =
            glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let matches = glob::glob_with(&path.to_string_lossy(), like_a_shell)?;
        let files = matches.map(|path| expand(&path?)).collect::<Result<Vec<_>>>()?.concat();
        ensure!(!files.is_empty(), "there is no such file");
        Ok(files)
    }
}

/// The records of any number of files, with cells numbered straight through them.
///
/// Cells that are unfit for use keep their numbers but are never returned, so a read may give
/// fewer cells than were asked for; see [`Records::left_out`].
pub struct Source {
    /// Each file, with the numbers of its cells.
    files: Vec<(PathBuf, Range<usize>)>,
    bins: Bins,
    regimes: Vec<String>,
    warnings: Vec<String>,
    /// Only the latest file stays open, so that there may be thousands.
    latest: Mutex<(usize, Arc<RecordFile>)>,
}

impl Source {
    /// Opens and checks all that [`find_files`] finds. The files must have the same bins.
    pub fn open(paths: &[impl AsRef<Path>]) -> Result<Source> {
        let paths = find_files(paths)?;
        let first = RecordFile::open(paths.first().context("no record file was given")?)?;
        let mut source = Source {
            files: Vec::new(),
            bins: first.cells.bins(),
            regimes: Vec::new(),
            warnings: Vec::new(),
            latest: Mutex::new((0, Arc::new(first))),
        };
        for (index, path) in paths.into_iter().enumerate() {
            source.files.push((path, source.len()..source.len()));
            let file = source.file(index)?;
            ensure!(
                file.cells.bins() == source.bins,
                "{} has {} bins, but {} has {}",
                source.files[index].0.display(),
                file.cells.bins().count(),
                source.files[0].0.display(),
                source.bins.count()
            );
            source.files[index].1.end += file.cells.grid().cell_count();
            source.warnings.extend(file.cells.warnings());
            for (_, name) in &file.regimes {
                if !source.regimes.contains(name) {
                    source.regimes.push(name.clone());
                }
            }
        }
        Ok(source)
    }

    /// The number of cells, those that will be left out included.
    pub fn len(&self) -> usize {
        self.files.last().map_or(0, |(_, cells)| cells.end)
    }

    /// Whether the files hold no cells.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The size bins of all records.
    pub fn bins(&self) -> Bins {
        self.bins
    }

    /// The names of the kinds of air in all files.
    pub fn regimes(&self) -> &[String] {
        &self.regimes
    }

    /// What was assumed or passed over in reading the files, for the user to know.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Each file, with the numbers of its cells.
    pub fn files(&self) -> &[(PathBuf, Range<usize>)] {
        &self.files
    }

    /// Ranges of at most `cells` cells that cover the source, none of them in two files.
    pub fn ranges(&self, cells: usize) -> Vec<Range<usize>> {
        let split = |(_, file): &(PathBuf, Range<usize>)| {
            let end = file.end;
            file.clone()
                .step_by(cells)
                .map(move |start| start..end.min(start.saturating_add(cells)))
        };
        self.files.iter().flat_map(split).collect()
    }

    /// The usable cells of any range.
    pub fn read(&self, cells: Range<usize>) -> Result<Records> {
        ensure!(cells.end <= self.len(), "there are {} cells, not {}", self.len(), cells.end);
        let mut parts = Vec::new();
        for (index, (_, held)) in self.files.iter().enumerate() {
            let (start, end) = (cells.start.max(held.start), cells.end.min(held.end));
            if start < end {
                parts.extend(
                    self.file(index)?
                        .read_range(start - held.start..end - held.start, &self.regimes)?,
                );
            }
        }
        Ok(Records::concatenate(self.bins, parts))
    }

    /// Hands all usable cells to `visit`, in the pieces that are quickest to read.
    pub fn for_each(&self, mut visit: impl FnMut(Records) -> Result<()>) -> Result<()> {
        for index in 0..self.files.len() {
            let file = self.file(index)?;
            for block in file.cells.blocks() {
                visit(file.read(&block, &self.regimes)?)?;
            }
        }
        Ok(())
    }

    fn file(&self, index: usize) -> Result<Arc<RecordFile>> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if latest.0 != index {
            *latest = (index, Arc::new(RecordFile::open(&self.files[index].0)?));
        }
        Ok(Arc::clone(&latest.1))
    }
}
