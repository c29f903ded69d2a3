//! The records of many files, as one sequence that is read piece by piece.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use aimaci::host::recorder::{self, Reader};
use aimaci::species::Bins;
use anyhow::{Result, ensure};

use crate::dataset::in_file;
use crate::layout::Layout;
use crate::record_file::RecordFile;
use crate::recording;
use crate::records::Records;

/// The files of a folder that are taken to hold records.
const EXTENSIONS: [&str; 3] = ["nc", "nc4", recorder::EXTENSION];
/// Pairs of a recording that are read at a time.
const RECORDING_BLOCK: usize = 8192;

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

fn visible_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut entries = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    Ok(entries.iter().map(|entry| entry.path()).collect())
}

fn is_known(file: &Path) -> bool {
    file.extension().is_some_and(|own| EXTENSIONS.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

fn expand(path: &Path) -> Result<Vec<PathBuf>> {
    if path.is_dir() {
        let mut files = visible_entries(path)?;
        if !files.iter().any(|file| is_known(file)) {
            // A nested model records each domain in a folder of its own.
            let folders = files.iter().filter(|entry| entry.is_dir());
            files = folders.map(|it| visible_entries(it)).collect::<Result<Vec<_>>>()?.concat();
        }
        files.retain(|file| is_known(file));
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
#[derive(Default)]
pub struct Source {
    /// Each file, with the numbers of its cells.
    files: Vec<(PathBuf, Range<usize>)>,
    bins: Bins,
    regimes: Vec<String>,
    warnings: Vec<String>,
    /// Only the latest file stays open, so that there may be thousands.
    latest: Mutex<Option<(usize, Opened)>>,
}

enum Opened {
    NetCdf(Arc<RecordFile>),
    Recording(Reader),
}

impl Opened {
    fn netcdf(&self) -> Option<Arc<RecordFile>> {
        match self {
            Opened::NetCdf(file) => Some(Arc::clone(file)),
            Opened::Recording(_) => None,
        }
    }

    fn new(path: &Path) -> Result<Opened> {
        Ok(if recording::is_recording(path) {
            Opened::Recording(Reader::open(path)?)
        } else {
            Opened::NetCdf(Arc::new(RecordFile::open(path)?))
        })
    }
}

impl Source {
    /// Opens and checks all that [`find_files`] finds. The files must have the same bins.
    pub fn open(paths: &[impl AsRef<Path>]) -> Result<Source> {
        let mut source = Source::default();
        for path in find_files(paths)? {
            source.add(path)?;
        }
        ensure!(!source.files.is_empty(), "no record file was given");
        Ok(source)
    }

    fn add(&mut self, path: PathBuf) -> Result<()> {
        let opened = Opened::new(&path)?;
        let (bins, cells) = match &opened {
            Opened::Recording(reader) => (reader.bins(), usize::try_from(reader.n_pairs())?),
            Opened::NetCdf(file) => {
                self.warnings.extend(file.cells.warnings());
                for (_, name) in &file.regimes {
                    if !self.regimes.contains(name) {
                        self.regimes.push(name.clone());
                    }
                }
                (file.cells.bins(), file.cells.grid().cell_count())
            }
        };
        if let Some((first, _)) = self.files.first() {
            let (these, those) = (bins.count(), self.bins.count());
            ensure!(
                these == those,
                "{} has {these} bins, but {} has {those}",
                path.display(),
                first.display()
            );
        }
        self.bins = bins;
        self.latest = Mutex::new(Some((self.files.len(), opened)));
        self.files.push((path, self.len()..self.len() + cells));
        Ok(())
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
        self.files.iter().flat_map(|(_, held)| split(held.clone(), cells)).collect()
    }

    /// The usable cells of any range.
    pub fn read(&self, cells: Range<usize>) -> Result<Records> {
        ensure!(cells.end <= self.len(), "there are {} cells, not {}", self.len(), cells.end);
        let mut parts = Vec::new();
        for (file, (_, held)) in self.files.iter().enumerate() {
            let (start, end) = (cells.start.max(held.start), cells.end.min(held.end));
            if start < end {
                let cells = start - held.start..end - held.start;
                parts.extend(self.with_file(file, |opened| match opened {
                    Opened::NetCdf(file) => file.read_range(cells, &self.regimes),
                    Opened::Recording(reader) => Ok(vec![recording::read(reader, cells)?]),
                })?);
            }
        }
        Ok(Records::concatenate(self.bins, parts))
    }

    /// Hands all usable cells to `visit`, in the pieces that are quickest to read.
    pub fn for_each(&self, mut visit: impl FnMut(Records) -> Result<()>) -> Result<()> {
        (0..self.files.len()).try_for_each(|file| self.for_each_in(file, &mut visit))
    }

    /// Like [`for_each`](Source::for_each), for one of the [`files`](Source::files).
    pub fn for_each_in(
        &self,
        file: usize,
        mut visit: impl FnMut(Records) -> Result<()>,
    ) -> Result<()> {
        match self.with_file(file, |opened| Ok(opened.netcdf()))? {
            Some(file) => file.cells.for_each_block(|block, locator| {
                visit(file.read(block, locator, &self.regimes)?)
            }),
            None => split(self.files[file].1.clone(), RECORDING_BLOCK)
                .try_for_each(|cells| visit(self.read(cells)?)),
        }
    }

    /// The columns of one of the [`files`](Source::files), if it is gridded.
    pub fn layout(&self, file: usize) -> Result<Option<Layout>> {
        self.with_file(file, |opened| opened.netcdf().map_or(Ok(None), |file| file.cells.layout()))
    }

    fn with_file<T>(&self, file: usize, work: impl FnOnce(&mut Opened) -> Result<T>) -> Result<T> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        match &mut *latest {
            Some((open, opened)) if *open == file => work(opened),
            latest => work(&mut latest.insert((file, Opened::new(&self.files[file].0)?)).1),
        }
    }
}

fn split(cells: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = cells.end;
    cells.step_by(size).map(move |start| start..end.min(start.saturating_add(size)))
}
