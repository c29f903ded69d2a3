//! The embedded model and its screen, against MOSAIC and the reference solver.

use aimaci::species::aerosol::{CL, NH4, NO3, SO4, WATER};
use aimaci::{Bins, Outcome, Solver};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::support::{Grid, embedded, stage, step_error};
use crate::wild::decades;

const BINS: Bins = Bins::Four;

#[test]
fn the_embedded_model_follows_mosaic() {
    let before = Grid::parcels(BINS);
    let after = before.stepped(&embedded(Solver::Emulator), 3600.0);
    let error = step_error(&before.state, &stage(BINS, "next"), &after.state);
    assert!(error < 0.03, "{error}");
}

#[test]
fn a_step_longer_than_the_model_knows_is_taken_in_parts() {
    let (scheme, before) = (embedded(Solver::Emulator), Grid::parcels(BINS));
    let in_parts = (0..3).fold(before.clone(), |grid, _| grid.stepped(&scheme, 3000.0));
    let error = step_error(&before.state, &in_parts.state, &before.stepped(&scheme, 9000.0).state);
    assert!(error < 1e-3, "{error}");
}

#[test]
fn a_step_shorter_than_the_model_knows_is_solved() {
    let before = Grid::parcels(BINS);
    assert_eq!(
        before.stepped(&embedded(Solver::Auto), 0.1),
        before.stepped(&embedded(Solver::Reference), 0.1)
    );
}

/// Parcels with every amount moved by up to two decades, or removed.
fn scrambled() -> Grid {
    let mut random = StdRng::seed_from_u64(3);
    let mut grid = Grid::parcels(BINS).select(&Vec::from_iter((0..2000).map(|cell| cell % 100)));
    grid.state.mapv_inplace(|value| match decades(&mut random, -3.0, 2.0) {
        ..0.01 => 0.0,
        factor => value * factor as f32,
    });
    grid
}

#[test]
fn untrusted_cells_are_solved_or_flagged() {
    let before = scrambled();
    let [auto, flag, emulator, reference] =
        [Solver::Auto, Solver::Flag, Solver::Emulator, Solver::Reference]
            .map(|solver| before.stepped(&embedded(solver), 3600.0));
    let (solved, emulated): (Vec<_>, Vec<_>) =
        (0..before.len()).partition(|&cell| auto.outcome[cell] == Outcome::Solved as u8);
    assert!(!solved.is_empty() && !emulated.is_empty());
    assert_eq!(auto.select(&solved), reference.select(&solved));
    assert_eq!(auto.select(&emulated), emulator.select(&emulated));
    assert_eq!(flag.select(&emulated), emulator.select(&emulated));
    assert_eq!(flag.select(&solved).state, before.select(&solved).state);
    assert!(flag.select(&solved).outcome.iter().all(|&outcome| outcome == Outcome::Flagged as u8));
}

#[test]
fn the_default_is_right_on_unfamiliar_air() {
    for before in [scrambled(), Grid::wild(BINS, 2000, 5)] {
        let [ours, truth] = [Solver::Auto, Solver::Reference]
            .map(|solver| before.stepped(&embedded(solver), 3600.0));
        let is_close = |&cell: &usize| {
            let (ours, truth) = (ours.cell(BINS, cell), truth.cell(BINS, cell));
            let ions: f64 = [SO4, NO3, NH4, CL].map(|ion| truth.total(ion)).iter().sum();
            [SO4, NO3, NH4, WATER].into_iter().all(|species| {
                let error: f64 = (0..BINS.count())
                    .map(|bin| (ours.aerosol[bin][species] - truth.aerosol[bin][species]).abs())
                    .sum();
                error
                    <= 0.15 * (ions + if species == WATER { truth.total(WATER) } else { 0.0 })
                        + 1e-10
            })
        };
        let close = (0..before.len()).filter(is_close).count();
        assert!(close >= before.len() * 95 / 100, "{close} of {}", before.len());
    }
}
