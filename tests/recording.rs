//! The recording format, against a fixture that was written independently of the library.

use std::fs;
use std::path::PathBuf;

use aimaci::host::HostError;
use aimaci::host::recorder::{Pair, Reader, Writer};
use aimaci::species::Bins;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

const FIXTURE: &[u8] = include_bytes!("data/format-1.aimrec");
const HEADER_BYTES: usize = 16;
const PAIR_BYTES: usize = 512;

/// Calls `action` with one of the fixture's three pairs.
fn with_fixture_pair(index: u64, action: impl FnOnce(Pair)) {
    let offset = index as f32;
    let before: Vec<f32> = (0..61).map(|column| column as f32 + offset).collect();
    let after: Vec<f32> = before.iter().map(|value| value + 0.5).collect();
    let met = [280.0 + offset, 9e4, 1.125, 0.0078125];
    action(Pair { dt: 60.0 * (offset + 1.0), met: &met, before: &before, after: &after });
}

fn file_of(bytes: &[u8]) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("pairs.aimrec");
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

fn assert_says<T: std::fmt::Debug>(result: Result<T, HostError>, text: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(text), "{message}");
}

#[test]
fn the_fixture_reads_in_any_order() {
    let (_folder, path) = file_of(FIXTURE);
    let mut reader = Reader::open(&path).unwrap();
    assert_eq!((reader.bins(), reader.n_pairs()), (Bins::Four, 3));
    for index in [2, 0, 1, 2, 1] {
        with_fixture_pair(index, |pair| assert_eq!(reader.read(index).unwrap(), pair));
    }
    assert_says(reader.read(3), "no pair 3");
}

#[test]
fn a_run_that_was_cut_anywhere_continues_to_the_same_file() {
    for length in [0, HEADER_BYTES, HEADER_BYTES + 1, 527, 528, 529, FIXTURE.len() - 1] {
        let (_folder, path) = file_of(&FIXTURE[..length]);
        let mut writer = Writer::open(&path, Bins::Four).unwrap();
        let whole = (length.saturating_sub(HEADER_BYTES) / PAIR_BYTES) as u64;
        assert_eq!(Reader::open(&path).unwrap().n_pairs(), whole);
        for index in whole..3 {
            with_fixture_pair(index, |pair| writer.append([pair].into_iter()).unwrap());
        }
        assert_eq!(fs::read(&path).unwrap(), FIXTURE, "cut at {length}");
    }
}

#[test]
fn a_writer_leaves_other_files_alone() {
    let mut newer = FIXTURE.to_vec();
    newer[8] = 2;
    for (bytes, bins, text) in [
        (&b"notes"[..], Bins::Four, "not an aimaci recording"),
        (&newer[..], Bins::Four, "recording format 2"),
        (FIXTURE, Bins::Eight, "holds 4 bins, not 8"),
    ] {
        let (_folder, path) = file_of(bytes);
        assert_says(Writer::open(&path, bins), text);
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
}

#[test]
fn two_writers_cannot_share_a_file() {
    let (_folder, path) = file_of(FIXTURE);
    let _first = Writer::open(&path, Bins::Four).unwrap();
    assert_says(Writer::open(&path, Bins::Four), "its own rank");
}

#[test]
fn fuzzed_files_give_errors_or_true_pairs() {
    let mut random = StdRng::seed_from_u64(1);
    let (_folder, path) = file_of(FIXTURE);
    let (mut refused, mut intact) = (0, 0);
    for _ in 0..1500 {
        let mut bytes = FIXTURE[..random.random_range(1..=FIXTURE.len())].to_vec();
        for _ in 0..random.random_range(1..4) {
            let reach = if random.random_bool(0.1) { HEADER_BYTES } else { FIXTURE.len() };
            let position = random.random_range(0..reach.min(bytes.len()));
            bytes[position] = random.random();
        }
        fs::write(&path, bytes).unwrap();
        let Ok(mut reader) = Reader::open(&path) else { continue };
        for index in 0..reader.n_pairs() {
            match reader.read(index) {
                Ok(read) => {
                    with_fixture_pair(index, |pair| assert_eq!(read, pair));
                    intact += 1;
                }
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 100 && intact > 100, "{refused} refused, {intact} intact");
}
