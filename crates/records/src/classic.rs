//! Checks that a NetCDF-3 file is whole.
//!
//! The NetCDF library reads zeros past the end of such a file, and trusts the counts in its header.
//! This walks the header as the "NetCDF File Format Specification" lays it out.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufReader, Read};

use anyhow::{Context, Result, bail, ensure};

const DAMAGED: &str = "the NetCDF header is damaged or cut short";
/// The library's limits on a name and on the dimensions of a variable.
const MAX_NAME: u64 = 256;
const MAX_RANK: u64 = 1024;

/// Fails if `file` is NetCDF-3 and lacks bytes that its header promises.
pub fn ensure_whole(file: File) -> Result<()> {
    let length = file.metadata()?.len();
    let mut reader = BufReader::new(file);
    let mut magic = [0; 4];
    reader.read_exact(&mut magic).context("the file is empty or cut short")?;
    let (count_bytes, offset_bytes) = match &magic {
        b"CDF\x01" => (4, 4),
        b"CDF\x02" => (4, 8),
        b"CDF\x05" => (8, 8),
        _ => return Ok(()),
    };
    let needed = Header { reader, count_bytes, offset_bytes }.end_of_data().context(DAMAGED)?;
    ensure!(length >= needed, "the file is cut short: it has {length} of {needed} bytes");
    Ok(())
}

struct Header {
    reader: BufReader<File>,
    count_bytes: usize,
    offset_bytes: usize,
}

/// Where a variable starts, and its size; that of one record if it runs along the record dimension.
struct Extent {
    begin: u64,
    bytes: u64,
    in_records: bool,
}

impl Header {
    fn end_of_data(&mut self) -> Result<u64> {
        let records = self.count()?;
        let dimensions = self.list(Header::count)?;
        self.attributes()?;
        let variables = self.list(|header| header.variable(&dimensions))?;

        let sizes: Vec<u64> = variables.iter().filter(|v| v.in_records).map(|v| v.bytes).collect();
        let record_bytes = match sizes[..] {
            // A lone record variable is stored without padding.
            [only] => only,
            _ => sizes.iter().fold(0, |sum: u64, &bytes| sum.saturating_add(padded(bytes))),
        };
        let ends = variables.iter().filter_map(|variable| {
            let earlier_records = if variable.in_records { records.checked_sub(1)? } else { 0 };
            let start = variable.begin.saturating_add(record_bytes.saturating_mul(earlier_records));
            Some(start.saturating_add(variable.bytes))
        });
        Ok(ends.max().unwrap_or(0))
    }

    fn variable(&mut self, dimensions: &[u64]) -> Result<Extent> {
        let rank = self.count()?;
        ensure!(rank <= MAX_RANK, "a variable has {rank} dimensions");
        let (mut values, mut in_records) = (1u64, false);
        for _ in 0..rank {
            match *dimensions.get(self.count()? as usize).context("a dimension is undefined")? {
                0 => in_records = true,
                length => values = values.saturating_mul(length),
            }
        }
        self.attributes()?;
        let bytes = values.saturating_mul(self.type_size()?);
        let _padded_size = self.count()?;
        Ok(Extent { begin: self.integer(self.offset_bytes)?, bytes, in_records })
    }

    fn attributes(&mut self) -> Result<()> {
        self.list(|header| {
            let bytes = padded(header.type_size()?.saturating_mul(header.count()?));
            let skipped =
                std::io::copy(&mut (&mut header.reader).take(bytes), &mut std::io::sink())?;
            ensure!(skipped == bytes, "an attribute runs past the end of the file");
            Ok(())
        })?;
        Ok(())
    }

    /// A tag, a count, and that many named items.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Header) -> Result<T>) -> Result<Vec<T>> {
        let _tag = self.integer(4)?;
        let (mut names, mut items) = (HashSet::new(), Vec::new());
        for _ in 0..self.count()? {
            ensure!(names.insert(self.name()?), "a name occurs twice");
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn name(&mut self) -> Result<String> {
        let length = self.count()?;
        ensure!((1..=MAX_NAME).contains(&length), "a name has {length} bytes");
        let mut bytes = vec![0; padded(length) as usize];
        self.reader.read_exact(&mut bytes)?;
        bytes.truncate(length as usize);
        Ok(String::from_utf8(bytes)?)
    }

    fn type_size(&mut self) -> Result<u64> {
        Ok(match self.integer(4)? {
            1 | 2 | 7 => 1,
            3 | 8 => 2,
            4 | 5 | 9 => 4,
            6 | 10 | 11 => 8,
            other => bail!("type {other} is unknown"),
        })
    }

    fn count(&mut self) -> Result<u64> {
        self.integer(self.count_bytes)
    }

    fn integer(&mut self, width: usize) -> Result<u64> {
        let mut bytes = [0; 8];
        self.reader.read_exact(&mut bytes[8 - width..])?;
        Ok(u64::from_be_bytes(bytes))
    }
}

fn padded(bytes: u64) -> u64 {
    bytes.saturating_add(3) & !3
}
