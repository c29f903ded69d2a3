//! `aimaci kinetics chaos` and `sobol`, from a user's table to indices and predictions.

use std::fmt::Write;
use std::process::Command;

use rand::{RngExt, SeedableRng};
use serde_json::Value;
use tempfile::TempDir;

/// A folder with runs.csv, in which log10 rate = 2 log10 k + T / 10, and size = T.
fn folder() -> TempDir {
    let mut random = rand::rngs::StdRng::seed_from_u64(1);
    let mut text = "Box model runs\n\nrun;k (1/s);T;p;note;rate;size\n".to_owned();
    for run in 1..=200 {
        let k = 10f64.powf(random.random_range(-3.0..0.0));
        let t = random.random_range(270.0..300.0);
        let rate = if run == 7 { f64::NAN } else { k * k * 10f64.powf(t / 10.0) };
        writeln!(text, "{run};{k:e};{t};1013;ok;{rate:e};{t}").unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("runs.csv"), text.replace('.', ",")).unwrap();
    folder
}

/// The result or the error, and the warnings.
fn kinetics(folder: &TempDir, arguments: &str) -> (Value, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_aimaci"));
    command.current_dir(folder).args(["--json", "kinetics"]).args(arguments.split(' '));
    let output = command.output().unwrap();
    let warnings = String::from_utf8(output.stderr).unwrap();
    (serde_json::from_slice(&output.stdout).expect(&warnings), warnings)
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 1e-9, "{value} is not {expected}");
}

#[test]
fn a_table_gives_indices_and_predictions() {
    let folder = folder();
    let fit = "chaos runs.csv --outputs rate,size --range k=1e-3:1 --range t=270:300 -o e.json";
    let (fit, warnings) = kinetics(&folder, fit);
    let scales = |part: &str| [0, 1].map(|index| fit[part][index]["scale"].clone());
    assert_eq!([scales("inputs"), scales("outputs")], [["log", "linear"]; 2]);
    for warning in ["`run` only counts", "`p` never changes", "1 of 200 rows have no `rate`"] {
        assert!(warnings.contains(warning), "{warnings}");
    }

    let (free, _) = kinetics(&folder, "sobol e.json --report e.html");
    assert_near(&free["outputs"][0]["indices"]["first"][0], 0.8);
    assert!(std::fs::read_to_string(folder.path().join("e.html")).unwrap().contains("log-uniform"));
    let (fixed, _) = kinetics(&folder, "sobol e.json --fix k=0.1");
    assert_near(&fixed["outputs"][0]["indices"]["mean"], 26.5);

    std::fs::write(folder.path().join("new.csv"), "T,k (1/s)\n280,0.01\n350,0.01\n").unwrap();
    let (predicted, _) = kinetics(&folder, "chaos new.csv --predict e.json -o p.csv");
    assert_eq!(predicted["outside"], 1);
    let table = aimaci_tables::Table::read(folder.path().join("p.csv"), &Default::default());
    let rates = table.unwrap().column("rate").unwrap().numbers().unwrap();
    assert!((rates[0] / 1e24 - 1.0).abs() < 1e-9 && rates[1].is_nan(), "{rates:?}");
    assert_near(&kinetics(&folder, "chaos runs.csv --predict e.json").0["r2"]["rate"], 1.0);
}

#[test]
fn mistakes_are_named_and_leave_no_file() {
    let folder = folder();
    for (arguments, message) in [
        ("-o e.json", "--outputs"),
        ("--outputs rate -o runs.csv", "also an input"),
        ("--outputs size --inputs k,size -o e.json", "`size` stands twice"),
        ("--outputs rate --range T=280:300 -o e.json", "outside the given range"),
        ("--outputs rate --range T=300:270 -o e.json", "cannot range from 300 to 270"),
        ("--outputs p --inputs k -o e.json", "cannot fit `p`: the output does not vary"),
        ("--outputs note --inputs k -o e.json", "line 4, column 5 (note): `ok` is not a number"),
    ] {
        let (result, _) = kinetics(&folder, &format!("chaos runs.csv {arguments}"));
        assert!(result["error"].as_str().is_some_and(|error| error.contains(message)), "{result}");
    }
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);

    let (_, warnings) = kinetics(&folder, "chaos runs.csv --outputs rate --linear k -o e.json");
    assert!(warnings.contains("`k (1/s)` are not uniform"), "{warnings}");
    assert!(warnings.contains("`T` and `size` are correlated"), "{warnings}");
}
