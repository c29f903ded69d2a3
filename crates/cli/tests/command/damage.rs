//! Damaged files give an error or a result instead of a crash.

use std::fs;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::file::{File, Format, fixture};
use crate::workspace::Workspace;

fn small_grid() -> File {
    File::gridded(&[("Time", 2), ("z", 2), ("y", 2), ("x", 2)])
}

#[test]
fn a_file_cut_short_is_refused() {
    for format in [Format::Classic, Format::LongOffsets, Format::LongData, Format::Netcdf4] {
        for file in [File::records(), small_grid()] {
            let workspace = Workspace::with(&file, format);
            let whole = fs::read(workspace.path("in.nc")).unwrap();
            for length in [0, 3, 100, whole.len() / 2, whole.len() - 4] {
                fs::write(workspace.path("in.nc"), &whole[..length]).unwrap();
                workspace.assert_refuses("step in.nc -o out.nc", "cut short");
            }
        }
    }
}

/// Overwrites a few bytes among the first `reach`, many times over. `AIMACI_FUZZ_ROUNDS` sets how many.
fn fuzz(original: &[u8], reach: usize, command: &str, usual_rounds: u64) {
    let workspace = Workspace::with(&small_grid(), Format::Classic);
    let rounds =
        std::env::var("AIMACI_FUZZ_ROUNDS").map_or(usual_rounds, |rounds| rounds.parse().unwrap());
    let heaps = global_heaps(original);
    for seed in 0..rounds {
        let (mut random, mut bytes) = (StdRng::seed_from_u64(seed), original.to_vec());
        for _ in 0..random.random_range(1..=3) {
            // Squaring favours the start, where counts and lengths are.
            let at = (random.random::<f64>().powi(2) * reach.min(bytes.len()) as f64) as usize;
            bytes[at] = [0, 1, 0x7f, 0xff, random.random()][random.random_range(0..5)];
        }
        for heap in &heaps {
            bytes[heap.clone()].copy_from_slice(&original[heap.clone()]);
        }
        fs::write(workspace.path("in.nc"), bytes).unwrap();
        let output = workspace.run(command);
        assert!(matches!(output.status.code(), Some(0 | 1 | 3)), "seed {seed}: {output:?}");
        assert!(workspace.names().iter().all(|name| !name.ends_with(".partial")), "seed {seed}");
    }
}

/// HDF5's global heaps have no checksum, and damage there crashes HDF5 itself, under `ncdump` too.
fn global_heaps(file: &[u8]) -> Vec<std::ops::Range<usize>> {
    let starts = (0..file.len()).filter(|&at| file[at..].starts_with(b"GCOL"));
    starts
        .map(|at| at..at + u64::from_le_bytes(file[at + 8..at + 16].try_into().unwrap()) as usize)
        .collect()
}

fn saved(format: Format) -> Vec<u8> {
    fs::read(Workspace::with(&small_grid(), format).path("in.nc")).unwrap()
}

#[test]
fn corrupt_netcdf3_never_crashes() {
    fuzz(&saved(Format::Classic), usize::MAX, "step in.nc -o out.nc", 100);
    fuzz(&saved(Format::LongData), usize::MAX, "evaluate in.nc --report out.html", 100);
}

#[test]
fn corrupt_netcdf4_outside_its_heaps_never_crashes() {
    fuzz(&saved(Format::Netcdf4), usize::MAX, "evaluate in.nc", 40);
}

#[test]
fn corrupt_replays_and_recordings_never_crash() {
    fuzz(
        &fs::read(fixture("replay_1d.nc")).unwrap(),
        4000,
        "evaluate in.nc --report out.html",
        100,
    );
    fuzz(&fs::read(fixture("format-1.aimrec")).unwrap(), 100, "evaluate in.nc", 30);
}
