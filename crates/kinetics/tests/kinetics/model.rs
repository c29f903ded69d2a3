//! The full model against an independent integration, its analytic limits, and a finer grid.

use aimaci_kinetics::inputs::*;
use aimaci_kinetics::model::{Model, Shells};

use crate::{BC1, assert_refused, assert_within, parsed, sampled, with};

/// A large particle in which X and Y are well mixed and nothing reacts at the surface.
const STIRRED: Inputs = [1e-23, 0.0, 1e-5, 1e-4, 4.8e-4, 1e-9, 1.0, 1e-3, 1e13, 1e21];
/// X in equilibrium with that gas, 1/cm³.
const DISSOLVED: f64 = 82.0578 * 298.0 * STIRRED[HENRY] * STIRRED[X_GAS];

fn without_gas_diffusion() -> Model {
    Model {
        constants: Constants { gas_diffusion: false, ..Constants::default() },
        ..Model::default()
    }
}

#[track_caller]
fn assert_limit(model: Model, changes: &[(usize, f64)], time_of: impl Fn(f64) -> f64, share: f64) {
    assert_within(
        &model.decay_times(&with(STIRRED, changes)).unwrap(),
        &LEVELS.map(time_of),
        share,
    );
}

/// The expected times come from the same equations, written apart from ours and solved by SciPy.
#[test]
fn equal_shells_match_an_independent_integration() {
    let bc2 = with(BC1, &[(ALPHA, 8.5e-4), (TAU, 1e-3), (K_BR, 5e-17)]);
    let bc3 = with(BC1, &[(D_X, 1e-10), (D_Y, 1e-15)]);
    for (inputs, shells, expected) in [
        (BC1, 10, [3.263, 16.494, 30.613]),
        (BC1, 100, [3.2535, 16.449, 30.537]),
        (bc2, 10, [2.9562, 16.912, 43.912]),
        (bc2, 100, [2.9544, 16.903, 43.895]),
        (bc3, 10, [683.31, 10745.0, 57998.0]),
        (bc3, 100, [304.13, 10590.0, 57716.0]),
    ] {
        let model = Model { shells: Shells::Equal(shells), ..without_gas_diffusion() };
        assert_within(&model.decay_times(&inputs).unwrap(), &expected, 0.002);
    }
}

#[test]
fn slow_bulk_reaction_is_exponential() {
    assert_limit(Model::default(), &[], |level| -level.ln() / (STIRRED[K_BR] * DISSOLVED), 0.003);
}

#[test]
fn reacto_diffusive_decay_is_linear_in_the_root() {
    // The reaction is 1e-4 cm deep: far below the surface layers, and far above the centre.
    let rate = 3.0 / (2.0 * 0.05) * DISSOLVED * (1e-5f64 * 1e-18).sqrt();
    let changes = [(K_BR, 1e-18), (RADIUS, 0.05)];
    assert_limit(
        without_gas_diffusion(),
        &changes,
        |level| (1.0 - level.sqrt()) * 1e21f64.sqrt() / rate,
        0.01,
    );
}

#[test]
fn accommodation_and_gas_diffusion_act_in_series() {
    let fast = |alpha| [(K_SLR, 1e-6), (TAU, 1e-2), (ALPHA, alpha)];
    let linear =
        |uptake: f64| move |level: f64| (1.0 - level) * 1e21 * 1e-3 / 3.0 / (uptake * 9e3 * 1e13);
    assert_limit(without_gas_diffusion(), &fast(1e-3), linear(1e-3), 0.002);
    let knudsen = 3.0 * 0.14 / (3.6e4 * 1e-3);
    let resistance = (0.75 + 0.28 * knudsen) / (knudsen * (1.0 + knudsen));
    assert_limit(Model::default(), &fast(0.01), linear(1.0 / (100.0 + resistance)), 0.002);
    // The uptake coefficient refers to the gas next to the surface.
    let snapshots = Model::default().snapshots(&with(STIRRED, &fast(0.01)), &[10.0]).unwrap();
    assert_within(&[snapshots[0].uptake], &[0.01], 0.002);
}

#[test]
fn a_reaction_front_moves_as_a_shrinking_core() {
    let changes = [(K_BR, 1e-11), (D_Y, 1e-25), (D_X, 1e-9)];
    let whole = 1e21 * 1e-6 / (6.0 * 1e-9 * DISSOLVED);
    let time_of = |level: f64| whole * (1.0 - 3.0 * level.powf(2.0 / 3.0) + 2.0 * level);
    assert_limit(Model::default(), &changes, time_of, 0.02);
}

#[test]
fn snapshots_hold_when_uptake_is_a_tiny_share_of_adsorption() {
    let rate = STIRRED[K_BR] * DISSOLVED;
    let times = [0.1, 1.0, 2.0].map(|lifetimes| lifetimes / rate);
    for at in Model::default().snapshots(&STIRRED, &times).unwrap() {
        let remaining = (-rate * at.time).exp();
        let uptake = rate * remaining * 1e21 * 1e-3 / 3.0 / (9e3 * 1e13);
        assert_within(&[at.remaining, at.uptake], &[remaining, uptake], 0.003);
        for [_, x, y] in at.profile {
            assert_within(&[x, y], &[DISSOLVED, remaining * 1e21], 0.02);
        }
    }
}

#[test]
fn uptake_holds_for_fast_reactions_in_viscous_particles() {
    let front =
        [(K_BR, 1e-12), (K_SLR, 1e-15), (D_X, 1e-7), (D_Y, 1e-12), (ALPHA, 0.1), (RADIUS, 1e-3)];
    let fine = Model { tolerance: 1e-7, ..Model::default() };
    let others = sampled(&parsed(""), 5, 100).inputs;
    for inputs in others.into_iter().chain([with(BC1, &front)]) {
        let end = fine.decay_times(&inputs).unwrap()[2];
        let times: Vec<f64> = (0..=20).map(|index| end * f64::from(index) / 20.0).collect();
        let [ours, expected] = [Model::default(), fine].map(|model| {
            Vec::from_iter(model.snapshots(&inputs, &times).unwrap().iter().map(|at| at.uptake))
        });
        assert_within(&ours[..1], &[inputs[ALPHA]], 1e-3);
        assert_within(&ours, &expected, 0.03);
    }
}

#[test]
fn a_curve_can_start_at_zero_and_outlast_the_particle() {
    let curve = Model::default().snapshots(&BC1, &[0.0, 1e3, 1e9]).unwrap();
    assert_within(&[curve[0].remaining, curve[0].uptake], &[1.0, BC1[ALPHA]], 0.01);
    assert!(curve[1].remaining < 1e-4 && curve[2].remaining < 1e-4);
    // Langmuir's isotherm.
    let filling = 1.6e-15 * BC1[ALPHA] * 9e3 * BC1[X_GAS] * BC1[TAU];
    assert_within(&[curve[2].coverage], &[filling / (1.0 + filling)], 0.002);
}

#[test]
fn the_default_grid_is_converged_inside_the_ranges_and_at_their_corners() {
    let fine = parsed("solver = { refinement = 3, tolerance = 1e-5 }");
    let samples = sampled(&fine, 7, 300);
    assert_eq!(samples.failed, 0);
    let corner = |bits: usize| std::array::from_fn(|index| INPUTS[index].range[bits >> index & 1]);
    let corners = (0..1024)
        .step_by(5)
        .map(corner)
        .map(|inputs| (inputs, fine.model.decay_times(&inputs).unwrap()));
    for (inputs, expected) in samples.inputs.into_iter().zip(samples.times).chain(corners) {
        assert_within(&Model::default().decay_times(&inputs).unwrap(), &expected, 0.015);
    }
}

#[test]
fn senseless_inputs_are_refused() {
    let solve = |changes: &[(usize, f64)]| Model::default().decay_times(&with(BC1, changes));
    assert_refused(solve(&[(RADIUS, 200.0)]), "radius is 2e2, but must be from 1e-7 to 1e-1 cm");
    assert_refused(solve(&[(RADIUS, 1e-7)]), "twice diameter_y");
    assert_refused(solve(&[(ALPHA, f64::NAN)]), "alpha is NaN");
    assert_refused(solve(&[(K_BR, 0.0), (K_SLR, 0.0)]), "cannot both be zero");
    assert_refused(Model::default().snapshots(&BC1, &[2.0, 1.0]), "times must rise");
}
