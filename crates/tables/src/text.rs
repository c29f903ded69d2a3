//! From a file to its text.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::Encoding;
use flate2::read::MultiGzDecoder;

/// Decoding at most triples this, so offsets into the text fit 32 bits.
const MOST_BYTES: u64 = 1 << 30;
const TOO_LARGE: &str = "the table is larger than the limit of 1 GiB; split it";

/// The content of a file, unpacked if its name ends in `.gz`.
pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    ensure!(size <= MOST_BYTES, TOO_LARGE);
    let mut bytes = Vec::with_capacity(size as usize);
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
        let mut unpacked = MultiGzDecoder::new(file).take(MOST_BYTES + 1);
        unpacked.read_to_end(&mut bytes).context("this is not a whole gzip file")?;
    } else {
        file.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// The text, with every kind of line end turned into `\n`.
pub fn decode<'a>(bytes: &'a [u8], label: Option<&str>) -> Result<Cow<'a, str>> {
    ensure!(bytes.len() as u64 <= MOST_BYTES, TOO_LARGE);
    let label = label.unwrap_or("utf-8");
    let encoding = Encoding::for_label_no_replacement(label.as_bytes())
        .with_context(|| format!("`{label}` is not a known encoding; try gbk or windows-1252"))?;
    let (mut text, encoding, malformed) = encoding.decode(bytes);
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    let fault = if malformed { text.find(char::REPLACEMENT_CHARACTER) } else { text.find('\0') };
    if let Some(fault) = fault {
        bail!(
            "line {} is not {} text; save the file or workbook as \"CSV UTF-8\", or name its \
             encoding, as in --encoding gbk or --encoding windows-1252",
            1 + text[..fault].matches('\n').count(),
            encoding.name()
        );
    }
    Ok(text)
}
