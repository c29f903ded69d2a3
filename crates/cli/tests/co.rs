//! The whole chain of `aimaci co` on its synthetic country, as docs/co.md gives it.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

fn run(folder: &Path, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_aimaci"));
    command
        .current_dir(folder)
        .args(["--json", "co"])
        .args(arguments.split_whitespace())
        .output()
        .unwrap()
}

#[test]
fn the_methods_rank_as_they_should_and_find_the_planted_change() {
    let folder = tempfile::tempdir().unwrap();
    let co = |arguments: &str| -> Value {
        let output = run(folder.path(), arguments);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    };
    co("synthetic .");
    co(
        "prepare co.csv --stations stations.csv -p u=weather.nc -p v=weather.nc -p temperature=weather.nc \
        -p emissions=weather.nc --test-from 2019-01-01 -o case.nc",
    );
    co("filter case.nc -o filter.nc");
    co("filter case.nc -o diagonal.nc --errors diagonal");
    let network = if cfg!(feature = "torch") {
        co("train case.nc -o network.safetensors --widths 8,8,8 --batch 8 --rate 0.006");
        co("predict case.nc network.safetensors -o network.nc");
        "network.nc"
    } else {
        ""
    };
    let comparison = co(&format!(
        "compare case.nc filter.nc diagonal.nc {network} --report co.html --baselines baselines.nc \
         --region <b>north</b>=100,130,34,40 --change 2020-02-01..2020-02-29 --reference 2020-06-01..2020-08-31"
    ));

    let find = |list: &Value, key: &str, value: &str| {
        list.as_array().unwrap().iter().find(|entry| entry[key] == value).unwrap().clone()
    };
    // The first results are those of the test period on the whole grid.
    let error = |group, method| {
        find(&find(&comparison["results"], "group", group)["scores"], "method", method)["site_days"]
            ["rmse"]
            .as_f64()
            .unwrap()
    };
    let change = |method| {
        find(&comparison["changes"], "method", method)["emissions"]["share"].as_f64().unwrap()
    };
    assert!(error("held_out", "filter") < 0.5 * error("held_out", "interpolation"));
    assert!(error("held_out", "filter") < 0.5 * error("held_out", "filter (diagonal)"));
    assert!(error("held_out", "filter (diagonal)") < error("held_out", "control"));
    assert!(error("used", "ridge") < 0.8 * error("used", "climatology"));
    // A linear model leaves more of the weather in its estimate.
    assert!((change("ridge") + 0.3).abs() < 0.15);
    if cfg!(feature = "torch") {
        assert!(error("used", "network") < 0.9 * error("used", "ridge"));
        assert!((change("network") + 0.3).abs() < 0.07);
    }

    let page = std::fs::read_to_string(folder.path().join("co.html")).unwrap();
    assert!(page.contains("&lt;b&gt;north") && !page.contains("<b>") && !page.contains("NaN"));
    // Stored baselines equal those that are fitted anew, so each is listed once.
    assert_eq!(co("compare case.nc baselines.nc")["methods"].as_array().unwrap().len(), 4);
    for overwrites in [
        "filter case.nc -o case.nc",
        "synthetic .",
        "compare case.nc --report twice --baselines ./twice",
    ] {
        assert_eq!(run(folder.path(), overwrites).status.code(), Some(1));
    }
}
