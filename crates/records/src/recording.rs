//! A file from a host's recorder, as records.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use aimaci::host::recorder::{EXTENSION, MAGIC, Reader};
use anyhow::Result;
use ndarray::aview1;

use crate::records::Records;

/// Whether a file is named as a recording or starts like one.
pub fn is_recording(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    path.is_file()
        && (path.extension().is_some_and(|extension| extension == EXTENSION)
            || File::open(path)
                .is_ok_and(|mut file| file.read_exact(&mut start).is_ok() && start == MAGIC))
}

/// The usable pairs of a range.
pub fn read(reader: &mut Reader, pairs: Range<usize>) -> Result<Records> {
    let mut records = Records::zeros(reader.bins(), pairs.len());
    for (cell, index) in pairs.enumerate() {
        let pair = reader.read(index as u64)?;
        records.dt[cell] = pair.dt;
        records.met.column_mut(cell).assign(&aview1(pair.met));
        records.state.column_mut(cell).assign(&aview1(pair.before));
        records.next.column_mut(cell).assign(&aview1(pair.after));
    }
    Ok(records.usable(|_| false))
}
