//! What holds for any weights and any valid air.

use aimaci::{Bins, Outcome, Scheme, Solver};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use crate::support::{Grid, embedded, file_of, options, random_model};

#[test]
fn any_weights_conserve_and_stay_finite_on_any_air() {
    for bins in [Bins::Four, Bins::Eight] {
        for (seed, size) in [0.0, 0.3, 30.0, 1e30].into_iter().enumerate() {
            let model = file_of(&random_model(bins, size, seed as u64).to_bytes());
            let scheme = Scheme::new(&options(&model, Solver::Emulator)).unwrap();
            for before in [Grid::parcels(bins), Grid::wild(bins, 5000, seed as u64)] {
                for dt in [1e-3, 60.0, 3600.0] {
                    let after = before.stepped(&scheme, dt);
                    after.assert_conserves(&before, bins, 2e-7);
                    assert!(
                        after.outcome.iter().all(|&outcome| outcome == Outcome::Emulated as u8)
                    );
                }
            }
        }
    }
}

#[test]
fn double_precision_totals_hold_to_double_precision() {
    let mut before = Grid::wild(Bins::Four, 2000, 7).doubled();
    before.state *= 1.0 - 1e-9;
    before.state.column_mut(0).fill(1e-300);
    before.stepped(&embedded(Solver::Auto), 600.0).assert_conserves(&before, Bins::Four, 1e-13);
}

#[test]
fn a_cell_does_not_depend_on_its_batch() {
    let scheme = embedded(Solver::Auto);
    for before in [Grid::parcels(Bins::Four), Grid::wild(Bins::Four, 300, 1)] {
        let whole = before.stepped(&scheme, 900.0);
        let mut order: Vec<_> = (0..before.len()).collect();
        order.shuffle(&mut StdRng::seed_from_u64(2));
        for cells in [1, 7, 17, 65].into_iter().flat_map(|size| order.chunks(size)) {
            assert_eq!(before.select(cells).stepped(&scheme, 900.0), whole.select(cells));
        }
    }
}

#[test]
fn negative_amounts_count_as_zero() {
    let (scheme, mut zeros) = (embedded(Solver::Auto), Grid::parcels(Bins::Four));
    let mut negatives = zeros.clone();
    for (zero, negative) in zeros.state.iter_mut().zip(&mut negatives.state).step_by(7) {
        (*zero, *negative) = (0.0, -1e-6);
    }
    assert_eq!(negatives.stepped(&scheme, 600.0), zeros.stepped(&scheme, 600.0));
}

#[test]
fn ten_thousand_steps_of_cold_thin_air_lose_nothing() {
    let (scheme, mut before) =
        (embedded(Solver::Auto), Grid::parcels(Bins::Four).select(&[0, 1, 2, 3, 4, 5, 6, 7]));
    before
        .met
        .columns_mut()
        .into_iter()
        .for_each(|mut met| met.assign(&ndarray::aview1(&[200.0, 1e4, 0.17, 3e-6])));
    before.state.mapv_inplace(|value| (value * 1e-8).max(1e-16));
    let mut after = before.clone();
    for _ in 0..10_000 {
        after.step(&scheme, 60.0);
    }
    // Each step rounds to single precision, and the roundings add up like a random walk.
    after.assert_conserves(&before, Bins::Four, 5e-5);
}
