//! Sampling is seeded, and its table is its checkpoint.

use std::fs;
use std::path::Path;

use aimaci_kinetics::inputs::*;
use aimaci_kinetics::sampling::{Summary, sample};
use aimaci_kinetics::setup::Setup;
use tempfile::NamedTempFile;

use crate::{assert_refused, fixture, parsed, sampled};

fn run(seed: u64, count: usize, path: &Path) -> anyhow::Result<Summary> {
    sample(&Setup::default(), seed, count, path, |_| ())
}

#[test]
fn a_table_that_is_cut_anywhere_is_finished_to_the_same_bytes() {
    let file = NamedTempFile::new().unwrap();
    run(3, 6, file.path()).unwrap();
    let whole = fs::read(&file).unwrap();
    for length in (0..whole.len()).step_by(29).chain([whole.len() - 1, whole.len()]) {
        fs::write(&file, &whole[..length]).unwrap();
        let lines = whole[..length].iter().filter(|&&byte| byte == b'\n').count();
        assert_eq!(run(3, 6, file.path()).unwrap().resumed, lines.saturating_sub(1));
        assert!(fs::read(&file).unwrap() == whole, "cut at {length}");
    }
    assert_eq!(run(3, 2, file.path()).unwrap().rows, 6, "a lower count removes nothing");
}

#[test]
fn a_table_from_the_first_release_can_be_extended() {
    let file = NamedTempFile::new().unwrap();
    fs::copy(fixture("samples-seed-1.csv"), &file).unwrap();
    let summary = run(1, 10, file.path()).unwrap();
    assert_eq!((summary.resumed, summary.rows, summary.failed), (8, 10, 0));
}

#[test]
fn any_other_file_is_left_alone() {
    let file = NamedTempFile::new().unwrap();
    let ours = fs::read(fixture("samples-seed-1.csv")).unwrap();
    for (contents, setup, seed) in [
        (&ours[..], "", 2),
        (&ours, "inputs.alpha = 0.5", 1),
        (&ours, "constants.temperature = 250", 1),
        (&[&ours[..], b"my note"].concat(), "", 1),
        (b"time,mass\n1,2\n", "", 1),
    ] {
        fs::write(&file, contents).unwrap();
        assert_refused(
            sample(&parsed(setup), seed, 20, file.path(), |_| ()),
            "was not sampled with",
        );
        assert!(fs::read(&file).unwrap() == contents);
    }
}

#[test]
fn a_failed_run_keeps_its_row_and_gives_its_reason() {
    let (file, mut setup) = (NamedTempFile::new().unwrap(), Setup::default());
    // No step can meet this.
    setup.model.tolerance = 1e-200;
    for count in [2, 3] {
        assert_eq!(sample(&setup, 0, count, file.path(), |_| ()).unwrap().failed, count);
    }
    let text = fs::read_to_string(&file).unwrap();
    assert!(
        text.lines().skip(1).all(|row| row.contains(",,,,") && row.contains("the solver failed")),
        "{text}"
    );
}

#[test]
fn inputs_are_log_uniform_or_fixed() {
    let samples = sampled(&parsed("inputs = { k_SLR = 0, tau = [1e-8, 1e-4] }"), 0, 1000);
    assert!(samples.inputs.iter().all(|inputs| inputs[K_SLR] == 0.0));
    for decade in [1e-8, 1e-7, 1e-6, 1e-5] {
        let inside =
            samples.inputs.iter().filter(|inputs| (decade..10.0 * decade).contains(&inputs[TAU]));
        assert!(inside.count().abs_diff(250) < 50);
    }
}
