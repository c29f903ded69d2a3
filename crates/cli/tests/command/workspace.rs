//! A temporary folder in which the command runs.

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

use crate::file::{File, Format};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_aimaci");

pub struct Workspace(tempfile::TempDir);

impl Workspace {
    /// A folder that holds the file as `in.nc`.
    pub fn with(file: &File, format: Format) -> Workspace {
        let workspace = Workspace(tempfile::tempdir().unwrap());
        file.save(&workspace.path("in.nc"), format);
        workspace
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self
            .0
            .path()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        // A child of another test may have inherited HDF5's lock on a file that this one wrote.
        command.current_dir(self.0.path()).env("HDF5_USE_FILE_LOCKING", "FALSE");
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(PROGRAM).args(arguments.split_whitespace()).output().unwrap()
    }

    /// The result of a run that must succeed.
    pub fn json(&self, arguments: &str) -> Value {
        let output = self.run(&format!("{arguments} --json"));
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Checks that a run fails with these words and leaves no file.
    pub fn assert_refuses(&self, arguments: &str, words: &str) {
        let before = self.names();
        let output = self.run(arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(1 | 2)),
            "{arguments}: {:?} {message}",
            output.status
        );
        assert!(message.contains(words), "{words:?} is not in {message:?}");
        assert_eq!(self.names(), before);
    }
}

/// The output of `step` with these further arguments.
pub fn stepped(file: &File, format: Format, arguments: &str) -> File {
    let workspace = Workspace::with(file, format);
    workspace.json(&format!("step in.nc -o out.nc {arguments}"));
    File::load(workspace.path("out.nc"))
}

pub fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() <= tolerance, "{found} is not {expected}");
}
