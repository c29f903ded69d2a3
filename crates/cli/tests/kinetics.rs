//! `aimaci kinetics`, as a chemist runs it.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const BC1: &str = "[inputs]\nk_BR = 1.7e-15\nk_SLR = 6e-12\nD_X = 1e-5\nD_Y = 1e-10\nH = 4.8e-4\n\
                   tau = 0.01\nalpha = 4.2e-4\nradius = 2e-5\nY_bulk = 1.21e21\n";

struct Bench(TempDir);

impl Bench {
    fn with_setup(text: &str) -> Bench {
        let bench = Bench(tempfile::tempdir().unwrap());
        fs::write(bench.0.path().join("setup.toml"), text).unwrap();
        bench
    }

    /// The JSON of a run that must end with this status.
    #[track_caller]
    fn run(&self, status: i32, arguments: &str) -> Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_aimaci"));
        command.current_dir(&self.0).args(["kinetics", "--json"]).args(arguments.split(' '));
        let output = command.output().unwrap();
        assert_eq!(
            output.status.code(),
            Some(status),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        serde_json::from_slice(&output.stdout).unwrap()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

#[test]
fn solve_writes_curves_and_never_over_its_input() {
    let bench = Bench::with_setup(BC1);
    let solve = "solve setup.toml --set X_gas=7e13";
    let result = bench
        .run(0, &format!("{solve} --curve c.csv --profiles p.csv --report r.html --at 0,16.45"));
    assert!((result["t50"]["time"].as_f64().unwrap() - 16.45).abs() < 0.05);
    let curve = bench.read("c.csv");
    let remaining: f64 = curve.lines().nth(2).unwrap().split(',').nth(1).unwrap().parse().unwrap();
    assert!((remaining - 0.5).abs() < 0.002);
    assert_eq!(
        bench.read("p.csv").lines().count() as u64,
        1 + 2 * result["shells"].as_u64().unwrap()
    );
    assert_eq!(bench.read("r.html").matches("<figure").count(), 4);

    bench.run(1, &format!("{solve} --curve setup.toml"));
    bench.run(1, &format!("{solve} --curve c.csv --profiles ./c.csv"));
    assert_eq!((bench.read("setup.toml"), bench.read("c.csv")), (BC1.to_owned(), curve));
    assert!(bench.run(1, "solve setup.toml")["error"].as_str().unwrap().ends_with("lack: X_gas"));
}

#[test]
fn samples_ignore_the_threads_and_score_the_surrogate() {
    let bench = Bench::with_setup("inputs.X_gas = [1e10, 1e15]");
    bench.run(0, "sample setup.toml -o a.csv --count 600 --threads 1");
    bench.run(0, "sample setup.toml -o b.csv --count 600 --threads 3");
    assert!(bench.read("a.csv") == bench.read("b.csv"));
    let result = bench.run(0, "predict a.csv -o p.csv");
    assert!(result["score"]["r2"][1].as_f64().unwrap() > 0.999);
    let flagged = bench.read("p.csv").lines().filter(|row| row.ends_with(",X_gas")).count();
    assert!(result["outside"] == flagged && flagged.abs_diff(120) < 30);
}

#[test]
fn the_example_goes_from_tables_to_an_ensemble_and_its_page() {
    let bench = Bench::with_setup("");
    bench.run(0, "example six");
    bench.run(1, "example six");
    let result = bench.run(0, "fit six/fit.toml -o fits.csv --report fits.html --screen 500000");
    assert!(
        result["fits"].as_u64().unwrap() > 20
            && result["fits"] == bench.read("fits.csv").lines().count() - 1
    );
    let page = bench.read("fits.html");
    assert_eq!(page.matches("<figure").count(), 6 + 6 + 1);
    assert!(page.contains("assumed, not published") && !page.contains("No plot"));
    bench.run(1, "fit six/fit.toml -o six/experiment-2.csv");
}

#[test]
fn a_search_without_fits_says_so_and_shows_names_as_text() {
    let experiment = "[[experiment]]\nname = '<script>'\ntimes.t50 = 1e-9\n";
    let bench = Bench::with_setup(&format!("{BC1}X_gas = [1e12, 1e14]\n{experiment}"));
    let result = bench.run(3, "fit setup.toml --method random --runs 20 --report r.html");
    assert!(result["fits"] == 0 && result["best_error"].as_f64().unwrap() > 1.0);
    assert!(
        !bench.read("r.html").contains("<script") && bench.read("r.html").contains("&lt;script")
    );
}
