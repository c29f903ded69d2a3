//! Cases made from command-line arguments, in a temporary folder.

use std::path::{Path, PathBuf};

use aimaci_co::Case;
use anyhow::Result;
use clap::{Args, Command};

/// A case of 4 x 5 cells and 50 days, cut from the synthetic country.
pub const SMALL_CASE: &str = "tests/data/case-format-1.nc";

pub fn parse<T: Args>(arguments: &str) -> T {
    let words = std::iter::once("test").chain(arguments.split_whitespace());
    T::from_arg_matches(&T::augment_args(Command::new("test")).try_get_matches_from(words).unwrap())
        .unwrap()
}

pub fn small_case() -> Case {
    Case::load(Path::new(SMALL_CASE)).unwrap()
}

/// The same case with other CO in the held-out cells and, if asked, in the test period.
pub fn with_other_secrets(case: &Case, test_period_too: bool) -> Case {
    let mut other = case.clone();
    for ((day, station), co) in other.co.indexed_iter_mut() {
        if case.stations[station].held_out || (test_period_too && day >= case.training_days()) {
            *co = 5000.0;
        }
    }
    assert!(!case.held_out().cells.is_empty());
    other
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// In the arguments, `@` stands for the folder.
    pub fn prepare(&self, arguments: &str) -> Result<(Case, Vec<String>)> {
        aimaci_co::prepare::prepare(&parse(
            &arguments.replace('@', &self.path("").to_string_lossy()),
        ))
    }
}

#[track_caller]
pub fn assert_near(found: impl Into<f64>, expected: f64, tolerance: f64) {
    let found = found.into();
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, words: &str) {
    let message = format!("{:#}", result.err().expect("an error"));
    assert!(message.contains(words), "{words:?} is not in {message:?}");
}
