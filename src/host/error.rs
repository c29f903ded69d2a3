//! What can be wrong with a host's arrays, names or recordings.

use std::io;
use std::path::{Path, PathBuf};

/// A fault in what a host handed over.
#[derive(Debug, thiserror::Error)]
pub enum HostError {
    /// An argument or a sequence of calls that cannot be right.
    #[error("{0}")]
    Usage(String),
    /// A value that a step would refuse.
    #[error(transparent)]
    Step(#[from] crate::Error),
    /// A recording could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system reported.
        cause: io::Error,
    },
    /// A file is not the recording that it should be.
    #[error("{}: {problem}", path.display())]
    Recording {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
}

impl HostError {
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> HostError {
        move |cause| HostError::Io { path: path.to_owned(), cause }
    }

    pub(crate) fn recording(path: &Path, problem: impl Into<String>) -> HostError {
        HostError::Recording { path: path.to_owned(), problem: problem.into() }
    }
}
