//! The input is never damaged, and no half-written output remains.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use crate::file::{File, Format};
use crate::workspace::{PROGRAM, Workspace};

#[test]
fn an_input_is_never_the_output() {
    let workspace = Workspace::with(&File::records(), Format::Classic);
    let original = fs::read(workspace.path("in.nc")).unwrap();
    std::os::unix::fs::symlink("in.nc", workspace.path("soft.nc")).unwrap();
    fs::hard_link(workspace.path("in.nc"), workspace.path("hard.nc")).unwrap();
    for name in ["in.nc", "./in.nc", "soft.nc", "hard.nc"] {
        workspace.assert_refuses(&format!("step in.nc -o {name}"), "also an input");
        workspace.assert_refuses(&format!("evaluate in.nc --report {name}"), "also an input");
    }
    workspace.assert_refuses("step in.nc -o .", "regular file");
    workspace.assert_refuses("step in.nc -o absent/out.nc", "folder does not exist");
    workspace.json("step in.nc -o out.nc");
    assert!(fs::read(workspace.path("in.nc")).unwrap() == original);
}

#[test]
fn a_full_disk_leaves_the_old_output() {
    // Zeros compress to nothing, so this file outgrows its copy as it is stepped.
    let file = File::gridded(&[("cell", 2000)]).each(|variable| {
        if variable.name.contains("_a0") && !variable.name.ends_with("_a01") {
            variable.values.fill(0.0);
        }
    });
    let workspace = Workspace::with(&file, Format::Netcdf4);
    fs::write(workspace.path("out.nc"), "old").unwrap();
    let blocks = fs::metadata(workspace.path("in.nc")).unwrap().len().div_ceil(512);
    for limit in [blocks / 2, blocks] {
        let script = format!("ulimit -f {limit}; exec \"$0\" step in.nc -o out.nc");
        let output = workspace
            .command("sh")
            .args(["-c", &script, PROGRAM])
            .env("POSIXLY_CORRECT", "1")
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("out.nc"));
        assert_eq!(workspace.names(), ["in.nc", "out.nc"]);
        assert_eq!(fs::read(workspace.path("out.nc")).unwrap(), b"old");
    }
}

#[test]
fn a_stopped_run_leaves_nothing() {
    let workspace = Workspace::with(&File::gridded(&[("cell", 10_000)]), Format::Classic);
    // Thirty days keep it busy for far longer than the test lets it run.
    let mut child = workspace
        .command(PROGRAM)
        .args(["step", "in.nc", "-o", "out.nc", "--dt", "2592000"])
        .spawn()
        .unwrap();
    while workspace.names().len() == 1 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(5));
    }
    workspace.command("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(workspace.names(), ["in.nc"]);
}
