//! Appending to a recording, so that a kill or a full disk loses nothing already written.

use std::fs::{File, TryLockError};
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::format::{self, HEADER_BYTES, Pair};
use crate::host::HostError;
use crate::species::Bins;

/// A recording that is open for appending, and locked against other writers.
#[derive(Debug)]
pub struct Writer {
    path: PathBuf,
    file: File,
    bins: Bins,
    n_pairs: u64,
    bytes: Vec<u8>,
}

impl Writer {
    /// Starts a recording, or continues the one at this path after its last whole pair.
    pub fn open(path: &Path, bins: Bins) -> Result<Writer, HostError> {
        let io = HostError::io(path);
        let opened = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let mut file = opened.map_err(&io)?;
        // Any other failure means a file system without locks, as is common on clusters.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            let problem = "another recorder is writing this file; give each process its own rank";
            return Err(HostError::recording(path, problem));
        }
        if file.metadata().map_err(&io)?.len() == 0 {
            file.write_all(&format::header(bins)).and_then(|()| file.rewind()).map_err(&io)?;
        }
        let (stored, n_pairs) = format::read_header(&file, path)?;
        if stored != bins {
            let problem = format!("holds {} bins, not {}", stored.count(), bins.count());
            return Err(HostError::recording(path, problem));
        }
        Ok(Writer { path: path.to_owned(), file, bins, n_pairs, bytes: Vec::new() })
    }

    /// The number of pairs in the file.
    pub fn n_pairs(&self) -> u64 {
        self.n_pairs
    }

    /// Hands pairs to the operating system. On an error none of them is kept.
    ///
    /// # Panics
    /// If a pair does not have the state columns of the file's bins.
    pub fn append<'a>(&mut self, pairs: impl Iterator<Item = Pair<'a>>) -> Result<(), HostError> {
        self.bytes.clear();
        for pair in pairs {
            assert_eq!([pair.before.len(), pair.after.len()], [self.bins.n_state(); 2]);
            pair.encode(&mut self.bytes);
        }
        let pair_bytes = Pair::bytes(self.bins);
        let end = HEADER_BYTES + self.n_pairs * pair_bytes;
        let written =
            self.file.seek(SeekFrom::Start(end)).and_then(|_| self.file.write_all(&self.bytes));
        if let Err(cause) = written {
            // The failed write is the error to report, and readers cope with an uncut tail.
            self.file.set_len(end).ok();
            return Err(HostError::io(&self.path)(cause));
        }
        self.n_pairs += self.bytes.len() as u64 / pair_bytes;
        Ok(())
    }

    /// Waits until the pairs are on the disk. Network file systems may report a full disk only here.
    pub fn sync(&self) -> Result<(), HostError> {
        self.file.sync_data().map_err(HostError::io(&self.path))
    }
}
