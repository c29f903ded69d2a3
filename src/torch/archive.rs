//! TorchScript files that carry a [`Card`], as the extra file that PyTorch's `_extra_files` writes.

use std::io::{Cursor, Read, Write};

use tch::CModule;
use zip::result::{ZipError, ZipResult};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::Error;
use crate::model::Card;

/// Below the archive's one top folder.
const CARD_FILE: &str = "/extra/aimaci.json";
/// Bytes; a card takes a few thousand.
const LARGEST_CARD: u64 = 1 << 20;

fn damaged(cause: ZipError) -> Error {
    Error::Model(format!("the TorchScript file is truncated or corrupt ({cause})"))
}

/// The contents of a TorchScript file that holds this module and card.
pub fn to_bytes(module: &CModule, card: &Card) -> Result<Vec<u8>, Error> {
    // LibTorch writes only to a path, and names the top folder after it.
    let unwritable =
        |cause: std::io::Error| Error::Engine(format!("cannot use a temporary file: {cause}"));
    let folder = tempfile::tempdir().map_err(unwritable)?;
    let path = folder.path().join("model.pt");
    module.save(&path)?;
    let append = |bytes| -> ZipResult<Vec<u8>> {
        let mut archive = ZipWriter::new_append(Cursor::new(bytes))?;
        archive.start_file(format!("model{CARD_FILE}"), SimpleFileOptions::default())?;
        archive.write_all(card.to_json().as_bytes())?;
        Ok(archive.finish()?.into_inner())
    };
    append(std::fs::read(path).map_err(unwritable)?).map_err(damaged)
}

/// Reads the card, and verifies every file's checksum before LibTorch sees any.
pub(super) fn read_card(bytes: &[u8], largest_contents: u64) -> Result<Card, Error> {
    let read = || -> ZipResult<Option<String>> {
        let mut archive = ZipArchive::new(Cursor::new(bytes))?;
        let (mut card, mut room) = (None, largest_contents);
        for index in 0..archive.len() {
            let file = archive.by_index(index)?;
            if file.name()?.ends_with(CARD_FILE) {
                file.take(LARGEST_CARD).read_to_string(card.insert(String::new()))?;
            } else {
                room -= std::io::copy(&mut file.take(room), &mut std::io::sink())?;
            }
            if room == 0 {
                return Err(ZipError::UnsupportedArchive("it unpacks to more than the size limit"));
            }
        }
        Ok(card)
    };
    let text = read().map_err(damaged)?.ok_or_else(|| {
        Error::Model("the TorchScript file has no aimaci.json, which gives its scaling and step length; see docs/libtorch.md".into())
    })?;
    Card::from_json(&text)
}
