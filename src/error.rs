//! Why a call failed as a whole. What became of a single cell is an [`Outcome`](crate::Outcome).

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::step::LONGEST_STEP;

/// A failure that leaves the caller's state unchanged, unless its variant says otherwise.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An argument or a combination of options makes no sense.
    #[error("{0}")]
    Argument(String),
    /// The time step is out of range.
    #[error("dt is {0} s, but must be above 0 and at most {LONGEST_STEP} s")]
    TimeStep(f64),
    /// A model file cannot be read.
    #[error("cannot read the model {}: {cause}", path.display())]
    ModelFile {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A model is truncated, corrupt, too large or too new.
    #[error("{0}")]
    Model(String),
    /// An engine or a device is missing or failed. If LibTorch fails, or a GPU faults, within a
    /// step, batches of cells may already have advanced.
    #[error("{0}")]
    Engine(String),
}

impl Error {
    /// Says what an engine was doing when it failed.
    pub(crate) fn during(self, task: impl Display) -> Error {
        match self {
            Error::Engine(message) => Error::Engine(format!("{task}: {message}")),
            other => other,
        }
    }

    /// Names the file that a bad model came from.
    pub(crate) fn in_file(self, path: &Path) -> Error {
        match self {
            Error::Model(message) => Error::Model(format!("{}: {message}", path.display())),
            other => other,
        }
    }
}
