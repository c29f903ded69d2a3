//! The LibTorch engine against the native one, and against PyTorch.

use std::path::Path;
use std::process::Command;

use aimaci::model::Model;
use aimaci::{Bins, Device, Engine, Options, Outcome, Scheme, Solver};
use ndarray::{Array2, Axis, concatenate};

use crate::support::{
    Grid, assert_refused, embedded, file_of, options, random_model, read_columns, step_error,
};

fn on_torch(model: &impl AsRef<Path>, solver: Solver) -> Options {
    Options { engine: Engine::Torch(Device::Cpu), ..options(model, solver) }
}

/// The engines round differently, which in a rare cell tips a threshold of the physics. So 99 % of
/// values agree to 0.01 % of their column's mean, and the median step error is below 0.001.
#[track_caller]
fn assert_agree(before: &Grid, ours: &Array2<f32>, theirs: &Array2<f32>) {
    let scale = theirs.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1));
    let apart =
        ((ours - theirs).abs() - scale * 1e-4).iter().filter(|&&excess| excess > 0.0).count();
    assert!(apart <= ours.len() / 100, "{apart} of {}", ours.len());
    assert!(step_error(&before.state, theirs, ours) < 1e-3);
}

#[test]
fn the_engines_agree_for_eight_bins_and_long_steps() {
    let model = file_of(&random_model(Bins::Eight, 0.2, 1).to_bytes());
    let [native, torch] = [options(&model, Solver::Emulator), on_torch(&model, Solver::Emulator)]
        .map(|options| Scheme::new(&options).unwrap());
    let before = Grid::parcels(Bins::Eight);
    assert_agree(
        &before,
        &before.stepped(&torch, 5000.0).state,
        &before.stepped(&native, 5000.0).state,
    );
    let wild = Grid::wild(Bins::Eight, 9000, 1);
    wild.stepped(&torch, 60.0).assert_conserves(&wild, Bins::Eight, 2e-7);
}

#[test]
fn modules_pass_both_ways_between_pytorch_and_the_library() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let before = Grid::parcels(Bins::Four);
    let cells: Vec<_> = concatenate![Axis(0), before.met, before.state]
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect();
    std::fs::write(path("cells.bin"), cells).unwrap();
    let exported = aimaci::torch::export(&Model::named(None).unwrap()).unwrap();
    std::fs::write(path("exported.pt"), &exported).unwrap();
    assert!(
        Command::new("python3")
            .arg("tests/emulator/user_network.py")
            .arg(folder.path())
            .status()
            .unwrap()
            .success()
    );
    let from_pytorch = |name| read_columns(path(name), &before);

    let native = before.stepped(&embedded(Solver::Emulator), 3600.0);
    assert_agree(&before, &from_pytorch("exported.bin"), &native.state);
    let screened = before
        .stepped(&Scheme::new(&on_torch(&path("exported.pt"), Solver::Auto)).unwrap(), 3600.0);
    let native = before.stepped(&embedded(Solver::Auto), 3600.0);
    let alike: Vec<_> =
        (0..before.len()).filter(|&cell| screened.outcome[cell] == native.outcome[cell]).collect();
    assert!(alike.len() >= before.len() - 2);
    assert_agree(
        &before.select(&alike),
        &screened.select(&alike).state,
        &native.select(&alike).state,
    );

    let user = Scheme::new(&on_torch(&path("user.pt"), Solver::Auto)).unwrap();
    let after = before.stepped(&user, 3600.0);
    assert_agree(&before, &after.state, &from_pytorch("user.bin"));
    assert!(
        after.state.iter().any(|&value| value == 0.0)
            && after.state.iter().all(|&value| value >= 0.0)
    );
    for dt in [1800.0, 7200.0] {
        let error = user.step::<f32>(dt, &[], &mut [], None).unwrap_err();
        assert!(error.to_string().contains("steps of 3600 s only"));
    }
    let mut unseen = before.select(&[0]);
    unseen.met[[0, 0]] = 350.0;
    assert_eq!(unseen.step(&user, 3600.0).count(Outcome::Solved), 1);

    let broken = Scheme::new(&on_torch(&path("not-finite.pt"), Solver::Emulator)).unwrap();
    assert_eq!(
        before.stepped(&broken, 3600.0),
        before.stepped(&embedded(Solver::Reference), 3600.0)
    );

    assert_refused(&on_torch(&path("no-card.pt"), Solver::Auto), "has no aimaci.json");
    assert_refused(&on_torch(&path("wrong-shape.pt"), Solver::Auto), "returned shape [3, 60]");
    assert_refused(
        &on_torch(&file_of(&exported[..exported.len() / 2]), Solver::Auto),
        "truncated or corrupt",
    );
}

#[test]
fn a_missing_gpu_is_an_error() {
    assert_refused(
        &Options { engine: Engine::Torch(Device::Cuda(99)), ..Options::default() },
        "cannot use cuda:99",
    );
}
