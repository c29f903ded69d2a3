//! `aimaci generate`, run as a user runs it.

use std::path::Path;
use std::process::{Command, Output};

use aimaci::{Bins, Options, Scheme, Solver};
use aimaci_records::{CellFile, Records, Source};

fn generate(path: &Path, options: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_aimaci"));
    command.args(["generate", "-o"]).arg(path).args(options.split(' ')).output().unwrap()
}

fn records(options: &str) -> Records {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("records.nc");
    let output = generate(&path, options);
    assert!(output.status.success(), "{output:?}");
    let source = Source::open(&[path]).unwrap();
    source.read(0..source.len()).unwrap()
}

#[test]
fn the_labels_are_the_reference_solvers() {
    for (bins, options) in
        [(Bins::Four, "--bins 4"), (Bins::Eight, "--bins 8"), (Bins::Four, "--emulator-states")]
    {
        let records = records(&format!("--records 300 {options}"));
        assert_eq!((records.len(), records.bins), (300, bins));
        let options = Options { solver: Solver::Reference, bins: Some(bins), ..Options::default() };
        let scheme = Scheme::new(&options).unwrap();
        for cell in 0..records.len() {
            let [met, mut state] = [&records.met, &records.state]
                .map(|values| values.column(cell).mapv(f64::from).to_vec());
            scheme.step(records.dt[cell].into(), &met, &mut state, None).unwrap();
            assert_eq!(
                Vec::from_iter(state.iter().map(|&value| value as f32)),
                records.next.column(cell).to_vec()
            );
        }
    }
}

#[test]
fn each_option_gives_other_records_and_a_longer_file_extends_a_shorter() {
    let short = records("--records 50");
    assert_eq!(short, records("--records 8200").select(&Vec::from_iter(0..50)));
    for option in ["--seed 2", "--shard 1", "--emulator-states"] {
        assert_ne!(short.state, records(&format!("--records 50 {option}")).state);
    }
}

#[test]
fn inputs_alone_have_no_labels() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("inputs.nc");
    assert!(generate(&path, "--records 20 --inputs-only").status.success());
    let file = CellFile::open(&path).unwrap();
    let block = file.blocks().next().unwrap();
    let dt = file.read_dt(&block).unwrap();
    assert!(dt.into_iter().eq(records("--records 20").dt.into_iter().map(f64::from)));
    let error = Source::open(&[path]).err().unwrap();
    assert!(format!("{error:#}").contains("_next"), "{error:#}");
}

#[test]
fn bad_options_are_explained_and_write_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for (options, message) in [
        ("--bins 5", "4 or 8"),
        ("--records 0", "--records"),
        ("--records 100000001", "--shard"),
        ("--model some.safetensors", "--emulator-states"),
        ("--emulator-states --bins 8", "4 bins"),
    ] {
        let output = generate(&folder.path().join("records.nc"), options);
        assert!(!output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
