//! `train` and `export`, and their models in the other subcommands.

use serde_json::Value;

use crate::file::{File, Format};
use crate::workspace::{Workspace, assert_near};

fn worst_drift(drifts: &Value) -> f64 {
    let worst_cells =
        drifts.as_array().unwrap().iter().filter_map(|drift| drift["worst_cell"].as_f64());
    worst_cells.map(f64::abs).reduce(f64::max).unwrap()
}

#[test]
fn a_fine_tuned_model_scores_the_same_when_exported() {
    let workspace = Workspace::with(&File::records(), Format::Netcdf4);
    workspace.assert_refuses("train in.nc -o in.nc", "in.nc");
    workspace.assert_refuses("train in.nc -o model --device cuda:99", "cannot use cuda:99");
    workspace.assert_refuses("train in.nc -o model --width 1000", "the limits are");
    assert_eq!(
        workspace.json("train in.nc -o model --from embedded --samples 600 --batch 50 --rate 1e-4")
            ["stopped_early"],
        false
    );
    workspace.assert_refuses("export --model model -o model", "model");
    workspace.json("export --model model -o model.pt");

    let [native, torch] = ["model", "model.pt --engine torch"]
        .map(|model| workspace.json(&format!("evaluate in.nc --model {model}")));
    let step_error = native["records"]["scheme"]["step_error"].as_f64().unwrap();
    assert!(step_error < 0.05 && worst_drift(&torch["records"]["drift"]) < 2e-7);
    assert_near(&torch["records"]["scheme"]["step_error"], step_error, 0.002);
}

#[test]
fn the_drift_of_a_direct_network_is_shown() {
    let workspace = Workspace::with(&File::records(), Format::Netcdf4);
    workspace.json("train in.nc -o paper.pt --recipe paper --samples 600");
    assert!(worst_drift(&workspace.json("info paper.pt --engine torch")["drift"]) > 0.01);
    assert!(
        worst_drift(
            &workspace.json("evaluate in.nc --model paper.pt --engine torch")["records"]["drift"]
        ) > 0.01
    );
    workspace.assert_refuses(
        "step in.nc -o out.nc --model paper.pt --engine torch --dt 600",
        "steps of 3600 s only",
    );
}
