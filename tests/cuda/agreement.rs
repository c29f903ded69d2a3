//! Results on the GPU are those of the CPU, to a tolerance, and keep the same guarantees.

use aimaci::model::{Architecture, Card, Form, Model};
use aimaci::{Bins, Options, Outcome, Scheme, Solver};
use ndarray::{Array2, ArrayD, Axis};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::driver::{IS_MOCK, gpu, on_gpu};
use crate::support::{Grid, embedded, file_of, options, random_model, step_error};

/// A real GPU has time for many more cells.
fn wild(bins: Bins, on_the_mock: usize) -> Grid {
    Grid::wild(bins, if *IS_MOCK { on_the_mock } else { 100 * on_the_mock }, 1)
}

/// A model of any shape whose weights are all different, and small enough to keep it from saturating.
fn model_of(architecture: Architecture, bins: Bins) -> Model {
    let like = random_model(bins, 0.2, 1);
    let card =
        Card { form: Form::Budget { architecture, error_limit: 0.1 }, ..like.card().clone() };
    let mut random = StdRng::seed_from_u64(1);
    let weights = architecture.trained_tensors(bins).into_iter().map(|(name, shape)| {
        let centre = f32::from(name.ends_with("gain"));
        (name, ArrayD::from_shape_simple_fn(shape, || centre + random.random_range(-0.2..0.2)))
    });
    Model::new(card, like.tensors().clone().into_iter().chain(weights).collect()).unwrap()
}

/// The tolerance of `docs/cuda.md`. Rounding tips a threshold of the physics in a rare cell.
#[track_caller]
pub fn assert_agree(before: &Grid, ours: &Array2<f32>, theirs: &Array2<f32>) {
    let scale = theirs.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1));
    let apart =
        ((ours - theirs).abs() - scale * 1e-3).iter().filter(|&&excess| excess > 0.0).count();
    let error = step_error(&before.state, theirs, ours);
    println!("{apart} of {} values are apart; the median step error is {error:.1e}", ours.len());
    assert!(apart <= ours.len() / 100 && error < 1e-3);
}

#[test]
fn the_built_in_model_agrees_with_the_native_engine_for_short_and_long_steps() {
    let (before, ours, native) =
        (Grid::parcels(Bins::Four), gpu(Solver::Emulator), embedded(Solver::Emulator));
    for dt in [120.0, 3600.0, 9000.0] {
        let after = before.stepped(&ours, dt);
        assert_agree(&before, &after.state, &before.stepped(&native, dt).state);
        after.assert_conserves(&before, Bins::Four, 2e-7);
        assert!(after.outcome.iter().all(|&outcome| outcome == Outcome::Emulated as u8));
    }
}

/// Between them they pad every layer, give a lane several heads or none, and leave weights in global memory.
#[test]
fn other_networks_agree_on_gpus_with_less_shared_memory() {
    let shapes = [
        (Bins::Four, [21, 7, 31], 1),
        (Bins::Eight, [20, 2, 70], 0),
        (Bins::Four, [72, 4, 216], 4),
    ];
    for (bins, [width, heads, hidden], index) in shapes {
        let model = file_of(&model_of(Architecture { width, heads, hidden }, bins).to_bytes());
        let native = options(&model, Solver::Emulator);
        let [ours, native] =
            [on_gpu(index, native.clone()), native].map(|it| Scheme::new(&it).unwrap());
        let before = Grid::parcels(bins);
        assert_agree(
            &before,
            &before.stepped(&ours, 600.0).state,
            &before.stepped(&native, 600.0).state,
        );
    }
}

#[test]
fn wild_cells_stay_finite_and_conserve_in_both_precisions() {
    let (scheme, single) = (gpu(Solver::Emulator), wild(Bins::Four, 1000));
    let after = single.stepped(&scheme, 3600.0);
    after.assert_conserves(&single, Bins::Four, 2e-7);
    let not_finite =
        after.outcome.iter().filter(|&&outcome| outcome != Outcome::Emulated as u8).count();
    assert!(not_finite <= single.len() / 1000, "{not_finite}");

    let mut double = wild(Bins::Four, 250).doubled();
    double.state.column_mut(7).fill(1e-300);
    double.stepped(&scheme, 3600.0).assert_conserves(&double, Bins::Four, 1e-13);
}

#[test]
fn the_screen_hands_over_the_same_cells_and_they_get_the_reference_solvers_bits() {
    let before = wild(Bins::Four, 500);
    let (ours, flagged) =
        (before.stepped(&gpu(Solver::Auto), 3600.0), before.stepped(&gpu(Solver::Flag), 3600.0));
    let native = before.stepped(&embedded(Solver::Auto), 3600.0);
    let alike =
        ours.outcome.iter().zip(&native.outcome).filter(|(ours, theirs)| ours == theirs).count();
    assert!(alike >= before.len() * 98 / 100, "{alike}");

    let handed: Vec<_> =
        (0..before.len()).filter(|&cell| ours.outcome[cell] == Outcome::Solved as u8).collect();
    assert!(!handed.is_empty() && handed.len() < before.len());
    let (before, flagged) = (before.select(&handed), flagged.select(&handed));
    assert_eq!(ours.select(&handed), before.stepped(&embedded(Solver::Reference), 3600.0));
    assert_eq!(flagged.state, before.state);
    assert!(flagged.outcome.iter().all(|&outcome| outcome == Outcome::Flagged as u8));
}

#[test]
fn the_same_cells_are_rejected_for_the_same_reason_and_keep_their_bits() {
    let mut before = Grid::parcels(Bins::Four);
    let number = Bins::column(2, aimaci::species::aerosol::NUM);
    let faults =
        [(0, f32::NAN), (1, -0.2), (9, f32::INFINITY), (9, -51.0), (20, 2e7), (number, -9999.0)];
    (30..).zip(faults).for_each(|(cell, (column, value))| before.state[[column, cell]] = value);
    (before.met[[0, 50]], before.met[[1, 51]], before.met[[2, 52]]) = (99.0, 1000.0, 0.01);
    // These are valid.
    (before.state[[9, 60]], before.state[[number, 61]], before.met[[3, 62]]) =
        (-50.0, -9998.0, -0.005);

    let (mut ours, mut native) = (before.clone(), before.clone());
    let report = ours.step(&gpu(Solver::Emulator), 600.0);
    assert_eq!(
        format!("{report:?}"),
        format!("{:?}", native.step(&embedded(Solver::Emulator), 600.0))
    );
    assert!(ours.outcome == native.outcome && report.count(Outcome::Rejected) == 9);
    let rejected: Vec<_> = (30..36).chain(50..53).collect();
    let bits = |grid: &Grid| grid.select(&rejected).state.mapv(f32::to_bits);
    assert_eq!(bits(&ours), bits(&before));
}

#[test]
fn bits_do_not_depend_on_the_batch_the_order_or_the_threads() {
    let parcels = Grid::parcels(Bins::Four);
    let scheme = Scheme::new(&on_gpu(0, Options { threads: 2, ..Options::default() })).unwrap();
    let expected = parcels.stepped(&scheme, 3600.0);
    for count in [0, 1, if *IS_MOCK { 1100 } else { 200_001 }] {
        let cells: Vec<_> = (0..count).map(|cell| (cell * 37 + 5) % parcels.len()).collect();
        assert_eq!(parcels.select(&cells).stepped(&scheme, 3600.0), expected.select(&cells));
    }
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert_eq!(parcels.stepped(&scheme, 3600.0), expected));
        }
    });
}

#[test]
fn cells_with_steps_of_their_own_get_the_bits_of_separate_steps() {
    let (scheme, before) = (gpu(Solver::Auto), wild(Bins::Four, 200));
    let lengths = [600.0, 3000.0];
    let dt: Vec<_> = (0..before.len()).map(|cell| lengths[cell % 2]).collect();
    let mut state = before.state.clone();
    scheme
        .step_each(&dt, before.met.as_slice().unwrap(), state.as_slice_mut().unwrap(), None)
        .unwrap();
    let separate = lengths.map(|dt| before.stepped(&scheme, dt).state);
    assert!((0..before.len()).all(|cell| state.column(cell) == separate[cell % 2].column(cell)));
}
