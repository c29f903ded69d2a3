//! The full model, its surrogate, and fits, against known answers.

mod experiments;
mod fits;
mod model;
mod sampling;
mod setup;
mod surrogate;
#[cfg(feature = "torch")]
mod training;

use std::path::{Path, PathBuf};

use aimaci_kinetics::inputs::Inputs;
use aimaci_kinetics::samples::Samples;
use aimaci_kinetics::setup::Setup;
use aimaci_tables::{Options, Table};

/// Base case 1 of Shiraiwa et al. (2010): ozone on oleic acid.
const BC1: Inputs = [1.7e-15, 6e-12, 1e-5, 1e-10, 4.8e-4, 0.01, 4.2e-4, 2e-5, 7e13, 1.21e21];

fn with(mut inputs: Inputs, changes: &[(usize, f64)]) -> Inputs {
    changes.iter().for_each(|&(index, value)| inputs[index] = value);
    inputs
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

fn parsed(text: &str) -> Setup {
    Setup::parse(text, Path::new("")).unwrap()
}

fn sampled(setup: &Setup, seed: u64, count: usize) -> Samples {
    let file = tempfile::NamedTempFile::new().unwrap();
    aimaci_kinetics::sampling::sample(setup, seed, count, file.path(), |_| ()).unwrap();
    Samples::from_table(&Table::read(file.path(), &Options::default()).unwrap()).unwrap()
}

#[track_caller]
fn assert_within(found: &[f64], expected: &[f64], share: f64) {
    let close = |(found, expected): (&f64, &f64)| (found / expected - 1.0).abs() <= share;
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(close),
        "{found:?} is not {expected:?}"
    );
}

#[track_caller]
fn assert_refused<T>(result: Result<T, impl Into<anyhow::Error>>, words: &str) {
    let message = format!("{:#}", result.err().expect("an error").into());
    assert!(message.contains(words), "{words:?} is not in {message:?}");
}
