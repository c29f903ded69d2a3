//! Weights and columns of gridded files.

use serde_json::Value;

use crate::evaluate::named;
use crate::file::{File, Format};
use crate::workspace::{Workspace, assert_near};

/// Levels between rows and columns, as a host with `(i, k, j)` arrays writes them.
const AXES: [(&str, usize); 4] = [("Time", 2), ("y", 2), ("level", 3), ("x", 5)];

/// Uniform air with 1 µg/kg of sulfate, in rows at 60° N and on the equator.
fn reference() -> File {
    let uniform =
        |name: &str| name.starts_with("so4_") || name == "air_density" || name == "qvapor";
    File::gridded(&AXES)
        .each(|variable| {
            if uniform(&variable.name) {
                variable.values.fill(0.25)
            }
        })
        .with("pressure", &AXES[2..3], "hPa", [500.0, 900.0, 1000.0])
        .with("lat", &AXES[1..2], "degrees_north", [60.0, 0.0])
}

/// The comparison with a run that has 1 µg/kg more in the northern row's last level.
fn compare(reference: &File) -> Value {
    let run = reference.clone().change("so4_a02", |sulfate| {
        sulfate.values.slice_mut(ndarray::s![.., 0, 2, ..]).fill(1.25)
    });
    let workspace = Workspace::with(&run, Format::Classic);
    reference.save(&workspace.path("reference.nc"), Format::Netcdf4);
    let comparison =
        workspace.json("evaluate in.nc --against reference.nc --report page.html")["comparison"]
            .take();
    let page = std::fs::read_to_string(workspace.path("page.html")).unwrap();
    assert!(page.contains("Column maps") && page.contains("Zonal means") && !page.contains("NaN"));
    comparison
}

#[test]
fn cells_are_weighted_by_latitude_and_columns_by_air_mass() {
    let faces = [("level_stag", 4)];
    let geopotential = reference().with("PH", &faces, "m2 s-2", [0.0; 4]).with(
        "PHB",
        &faces,
        "m2 s-2",
        [1000.0, 500.0, 200.0, 0.0],
    );
    let cases = [
        (reference(), 100.0 / (400.0 + 250.0 + 100.0)),
        (reference().with("layer_thickness", &AXES[2..3], "m", [600.0, 300.0, 100.0]), 0.1),
        (geopotential, 0.2),
    ];
    for (reference, share_of_air) in cases {
        let comparison = compare(&reference);
        // The northern row has a third of the weight.
        assert_near(&named(&comparison["outputs"], "so4_a02")["nmb"], 4.0 / 3.0 / 3.0, 1e-6);
        let columns = &comparison["grid"]["columns"];
        assert_near(&named(columns, "sulfate")["nmb"], share_of_air / 3.0, 1e-6);
        // Pressure shows that the last level is the lowest.
        assert_near(&named(columns, "sulfate")["surface"]["nmb"], 1.0 / 3.0, 1e-6);
        assert_near(&named(columns, "no3_a01")["r2"], 1.0, 1e-12);
        assert_eq!(comparison["grid"]["times"], 2);
    }
}

#[test]
fn runs_must_have_the_same_cells() {
    let workspace = Workspace::with(&reference(), Format::Classic);
    File::records().save(&workspace.path("other.nc"), Format::Classic);
    workspace
        .assert_refuses("evaluate in.nc --against other.nc", "other.nc has 4 bins on (cell=370)");
    workspace.assert_refuses("evaluate in.nc --against in.nc other.nc", "the reference has 2");
    workspace
        .assert_refuses("evaluate in.nc --against in.nc --solver reference", "cannot be used with");
}

#[test]
fn gridded_records_score_as_the_same_cells_in_a_row() {
    let scores = |axes: &[(&str, usize)]| {
        Workspace::with(&File::gridded(axes), Format::Classic).json("evaluate in.nc")["records"]
            .take()
    };
    let (gridded, flat) = (scores(&AXES), scores(&[("cell", 60)]));
    for metric in ["step_error", "mean_r2", "mean_absolute_nmb"] {
        assert_near(&gridded["scheme"][metric], flat["scheme"][metric].as_f64().unwrap(), 1e-10);
    }
    assert!(
        flat["grid"].is_null()
            && named(&gridded["grid"]["columns"], "sulfate")["r2"].as_f64().unwrap() > 0.99
    );
}
