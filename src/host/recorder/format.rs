//! The bytes of a recording: a header, then pairs of one fixed size, all little-endian.
//!
//! The header holds no count, so a file is only ever appended to and is valid wherever it was cut.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use crate::host::HostError;
use crate::species::{Bins, N_MET};

/// The file name extension of a recording.
pub const EXTENSION: &str = "aimrec";
/// The bytes that a recording starts with.
pub const MAGIC: [u8; 8] = *b"AIMACIRC";
const VERSION: u32 = 1;
/// The magic bytes, the version and the number of bins.
pub const HEADER_BYTES: u64 = 16;

/// One cell before and after a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair<'a> {
    /// The length of the step, s.
    pub dt: f32,
    /// The meteorological columns.
    pub met: &'a [f32; N_MET],
    /// The state columns before the step.
    pub before: &'a [f32],
    /// The state columns after it.
    pub after: &'a [f32],
}

impl<'a> Pair<'a> {
    /// The stored size of a pair: its values and their CRC-32.
    pub(super) fn bytes(bins: Bins) -> u64 {
        4 * (1 + N_MET + 2 * bins.n_state() + 1) as u64
    }

    pub(super) fn encode(&self, bytes: &mut Vec<u8>) {
        let start = bytes.len();
        let values = [&[self.dt], &self.met[..], self.before, self.after];
        bytes.extend(values.into_iter().flatten().flat_map(|value| value.to_le_bytes()));
        bytes.extend(crc32fast::hash(&bytes[start..]).to_le_bytes());
    }

    /// The pair in these bytes, kept in `values`, unless its checksum is wrong.
    pub(super) fn decode(bytes: &[u8], values: &'a mut Vec<f32>) -> Option<Self> {
        let (payload, checksum) = bytes.split_last_chunk()?;
        if crc32fast::hash(payload) != u32::from_le_bytes(*checksum) {
            return None;
        }
        values.clear();
        values.extend(payload.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)));
        let (&dt, rest) = values.split_first()?;
        let (met, states) = rest.split_first_chunk()?;
        let (before, after) = states.split_at(states.len() / 2);
        Some(Pair { dt, met, before, after })
    }
}

pub fn header(bins: Bins) -> Vec<u8> {
    [&MAGIC[..], &VERSION.to_le_bytes(), &(bins.count() as u32).to_le_bytes()].concat()
}

/// Reads the header of a newly opened file. Returns its bins and how many whole pairs follow.
pub fn read_header(mut file: &File, path: &Path) -> Result<(Bins, u64), HostError> {
    let foreign = || HostError::recording(path, "not an aimaci recording");
    let mut words = [[0; 4]; HEADER_BYTES as usize / 4];
    file.read_exact(words.as_flattened_mut()).map_err(|cause| match cause.kind() {
        ErrorKind::UnexpectedEof => foreign(),
        _ => HostError::io(path)(cause),
    })?;
    if !words.as_flattened().starts_with(&MAGIC) {
        return Err(foreign());
    }
    let [.., version, count] = words.map(u32::from_le_bytes);
    if version != VERSION {
        let problem = format!("recording format {version}, but this aimaci reads format {VERSION}");
        return Err(HostError::recording(path, problem));
    }
    let bins = Bins::with_count(count as usize)
        .ok_or_else(|| HostError::recording(path, format!("{count} bins, not 4 or 8")))?;
    let length = file.metadata().map_err(HostError::io(path))?.len();
    Ok((bins, length.saturating_sub(HEADER_BYTES) / Pair::bytes(bins)))
}
