//! Reading a recording of any size, one pair at a time.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::format::{self, HEADER_BYTES, Pair};
use crate::host::HostError;
use crate::species::Bins;

/// An open recording. A pair that a killed run left unfinished at the end is not counted.
#[derive(Debug)]
pub struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    bins: Bins,
    n_pairs: u64,
    /// The pair at which `file` stands, if known.
    position: Option<u64>,
    bytes: Vec<u8>,
    values: Vec<f32>,
}

impl Reader {
    /// Opens a recording and checks its header.
    pub fn open(path: &Path) -> Result<Reader, HostError> {
        let file = File::open(path).map_err(HostError::io(path))?;
        let (bins, n_pairs) = format::read_header(&file, path)?;
        Ok(Reader {
            path: path.to_owned(),
            file: BufReader::new(file),
            bins,
            n_pairs,
            position: None,
            bytes: vec![0; Pair::bytes(bins) as usize],
            values: Vec::new(),
        })
    }

    /// The bins of the recorded cells.
    pub fn bins(&self) -> Bins {
        self.bins
    }

    /// The number of pairs that the file held when it was opened.
    pub fn n_pairs(&self) -> u64 {
        self.n_pairs
    }

    /// The pair at an index from 0. Any order works, and consecutive pairs are buffered.
    pub fn read(&mut self, index: u64) -> Result<Pair<'_>, HostError> {
        let path = &self.path;
        if index >= self.n_pairs {
            return Err(HostError::recording(path, format!("there is no pair {index}")));
        }
        if self.position.take() != Some(index) {
            let offset = HEADER_BYTES + index * Pair::bytes(self.bins);
            self.file.seek(SeekFrom::Start(offset)).map_err(HostError::io(path))?;
        }
        self.file.read_exact(&mut self.bytes).map_err(HostError::io(path))?;
        self.position = Some(index + 1);
        Pair::decode(&self.bytes, &mut self.values)
            .ok_or_else(|| HostError::recording(path, format!("pair {index} is damaged")))
    }
}
