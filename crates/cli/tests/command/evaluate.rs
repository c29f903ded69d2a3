//! `evaluate` and `info` on records and replays.

use aimaci::Bins;
use serde_json::Value;

use crate::file::{File, Format, fixture};
use crate::workspace::{Workspace, assert_near, stepped};

pub fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|item| item["name"] == name).expect(name)
}

/// Records whose `_next` lies `factor` times as far from the input as the scheme's own result.
fn labelled_by_the_scheme(factor: f64) -> File {
    let (before, after) = (File::records(), stepped(&File::records(), Format::Classic, ""));
    Bins::Four.names().iter().fold(before.clone(), |file, name| {
        let (before, after) = (&before.get(name).values, &after.get(name).values);
        file.change(&format!("{name}_next"), |next| {
            next.values = before + (after - before) * factor
        })
    })
}

#[test]
fn doing_nothing_matches_figures_from_numpy() {
    let records =
        &Workspace::with(&File::records(), Format::Classic).json("evaluate in.nc")["records"];
    let nothing = &named(&records["outputs"], "no3_a02")["doing_nothing"];
    for (metric, expected) in
        [("step_error", 1.0), ("r2", 0.998148131), ("rmse", 0.412826527), ("nmb", -0.042938802)]
    {
        assert_near(&nothing[metric], expected, 1e-8);
    }
    assert_eq!(records["left_out"]["unfinished"], 32);
    // Carbonate never exceeds 1e-10 in the two smallest bins.
    assert_eq!(records["scheme"]["outputs"], 59);
    for groups in ["by_regime", "by_humidity", "by_step_length"] {
        let cells = records[groups]
            .as_array()
            .unwrap()
            .iter()
            .map(|group| group["cells"].as_u64().unwrap());
        assert_eq!(cells.sum::<u64>(), 338);
    }
    assert_eq!(records["by_step_length"][0]["name"], "3600 s");
    assert!(
        records["drift"]
            .as_array()
            .unwrap()
            .iter()
            .all(|family| family["worst_cell"].as_f64().unwrap() < 2e-6)
    );
}

#[test]
fn step_error_is_error_over_change() {
    for (factor, expected) in [(1.0, 0.0), (0.5, 1.0), (0.8, 0.25)] {
        let records = &Workspace::with(&labelled_by_the_scheme(factor), Format::Classic)
            .json("evaluate in.nc")["records"];
        // The labels are rounded to single precision.
        assert_near(&records["scheme"]["step_error"], expected, 1e-3);
        assert_near(&named(&records["by_regime"], "urban_haze")["step_error"], expected, 1e-3);
    }
}

#[test]
fn cells_count_as_close_up_to_fifteen_percent() {
    let exact = labelled_by_the_scheme(1.0).without(|name| name == "solver_steps");
    let total = |species: &str, cell: usize| {
        (1..=4).map(|bin| exact.get(&format!("{species}_a0{bin}_next")).values[[cell]]).sum::<f64>()
    };
    let ions =
        |cell| ["so4", "no3", "nh4", "cl"].map(|species| total(species, cell)).iter().sum::<f64>();
    // What is added counts towards the reference's ions too: 0.17 / 1.17 is 14.5 %, and 0.18 / 1.18 is 15.3 %.
    let file = exact.clone().change("no3_a02_next", |next| {
        (0..370).for_each(|cell| {
            next.values[[cell]] += ions(cell) * if cell < 37 { 0.18 } else { 0.17 }
        });
    });
    let close = &Workspace::with(&file, Format::Classic).json("evaluate in.nc")["records"]["within_15_percent"];
    for (species, share) in [("sulfate", 1.0), ("nitrate", 0.9), ("all", 0.9)] {
        assert_near(&close[species], share, 1e-12);
    }
}

#[test]
fn the_solver_can_be_chosen() {
    let workspace = Workspace::with(&File::records(), Format::Classic);
    let scores = |solver: &str| {
        workspace.json(&format!("evaluate in.nc --solver {solver}"))["records"].take()
    };
    let (reference, auto, flag) = (scores("reference"), scores("auto"), scores("flag"));
    assert_eq!(reference["outcomes"]["solved"], 338);
    assert!(reference["scheme"]["step_error"].as_f64().unwrap() < 0.2);
    assert_eq!(flag["outcomes"]["flagged"], auto["outcomes"]["solved"]);
    assert_eq!(scores("emulator")["handed_over"], 0.0);
}

#[test]
fn replays_are_told_from_records_by_content() {
    let workspace = Workspace::with(&File::records(), Format::Classic);
    std::fs::copy(fixture("replay_1d.nc"), workspace.path("other.nc")).unwrap();
    let evaluation = workspace.json("evaluate .");
    assert_eq!(evaluation["records"]["name"], "./in.nc");
    let replay = &evaluation["replays"][0];
    assert_eq!((&replay["steps"], &replay["bounded"]), (&24.into(), &true.into()));
    // From NumPy in double precision.
    for (species, nothing) in [("nitrate", 0.657793), ("water", 1.093168)] {
        let errors = named(&replay["species"], species);
        assert_near(&errors["doing_nothing"], nothing, 1e-5);
        assert!(errors["error"].as_f64().unwrap() < nothing / 2.0);
    }
}

#[test]
fn a_growing_replay_error_is_noticed() {
    let sulfate = |file: &File| {
        named(
            &Workspace::with(file, Format::Classic).json("evaluate in.nc")["replays"][0]["species"],
            "sulfate",
        )
        .clone()
    };
    let file = File::load(fixture("replay_1d.nc"));
    let biased = file.change("state", |state| state.values *= 1.1);
    assert_eq!(sulfate(&biased)["grows"], false);
    let drifting = biased.change("state", |state| {
        state.values.index_axis_mut(ndarray::Axis(0), 3).mapv_inplace(|value| 2.0 * value)
    });
    assert_eq!(sulfate(&drifting)["grows"], true);
}

#[test]
fn names_from_files_stay_text() {
    let name = "<script>alert(1)</script>\x1b[2J";
    let file = File::records().change("regime", |regime| regime.set("flag_meanings", name));
    let workspace = Workspace::with(&file, Format::Classic);
    std::fs::rename(workspace.path("in.nc"), workspace.path("<b>\x1b.nc")).unwrap();
    let output = workspace.run("evaluate . --report page.html");
    assert!(output.status.success() && !output.stdout.contains(&0x1b));
    let page = std::fs::read_to_string(workspace.path("page.html")).unwrap();
    assert!(
        page.contains("&lt;script&gt;")
            && page.contains("&lt;b&gt;")
            && page.contains("data:image/png")
    );
    assert!(
        !page.contains("<script")
            && !page.contains("<b>")
            && !page.contains("http:")
            && !page.contains("https:")
    );
}

#[test]
fn errors_are_json_too() {
    let workspace = Workspace::with(
        &File::records().change("pressure", |pressure| pressure.values *= -1.0),
        Format::Classic,
    );
    let output = workspace.run("evaluate in.nc --json");
    let error: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(error["error"].as_str().unwrap().contains("pressure is -"));
}

#[test]
fn info_measures_drift_in_every_family() {
    let workspace = Workspace::with(&File::records(), Format::Classic);
    for arguments in ["info", "info --solver reference"] {
        let info = workspace.json(arguments);
        let drift = info["drift"].as_array().unwrap();
        assert_eq!((&info["n_bins"], drift.len()), (&4.into(), 10));
        assert!(drift.iter().all(|family| family["worst_cell"].as_f64().unwrap() < 2e-6));
        assert!(
            drift.iter().any(|family| family["worst_cell"] != 0.0),
            "the cells were not stepped"
        );
    }
    workspace.assert_refuses("info absent.safetensors", "absent.safetensors");
}
