//! Cells that each have their own step length.

mod stages;

use aimaci::stopwatch::{self, Stage};
use aimaci::{Bins, Options, Outcome, Scheme};
use stages::Stages;

fn parcels() -> [ndarray::Array2<f32>; 2] {
    ["weather", "initial"].map(|name| Stages::load(Bins::Four).columns(name))
}

#[test]
fn each_cell_gets_the_bits_of_a_step_of_its_own() {
    let [mut met, before] = parcels();
    met[[0, 77]] = f32::NAN;
    // Too short for the model, within its range, and two and three hours, in order and then not.
    let length =
        |cell: usize| 0.3 * 1.12f64.powi(if cell < 90 { cell } else { cell * 37 % 93 } as i32);
    let dt: Vec<f64> = (0..met.ncols()).map(length).collect();
    for threads in [1, 2] {
        let scheme = Scheme::new(&Options { threads, ..Options::default() }).unwrap();
        let (mut state, mut outcome) = (before.clone(), vec![u8::MAX; dt.len()]);
        let (all_met, all_state) = (met.as_slice().unwrap(), state.as_slice_mut().unwrap());
        let report = scheme.step_each(&dt, all_met, all_state, Some(&mut outcome)).unwrap();
        assert_eq!((report.first_rejected.unwrap().cell, report.count(Outcome::Rejected)), (77, 1));
        for cell in 0..dt.len() {
            let (mut alone, mut result) = (before.column(cell).to_vec(), [u8::MAX]);
            scheme
                .step(dt[cell], &met.column(cell).to_vec(), &mut alone, Some(&mut result))
                .unwrap();
            assert_eq!((alone, result[0]), (state.column(cell).to_vec(), outcome[cell]));
        }
    }
}

#[test]
fn one_bad_length_changes_no_cell() {
    let (scheme, [met, before]) = (Scheme::new(&Options::default()).unwrap(), parcels());
    let (mut state, mut dt) = (before.clone(), vec![60.0; met.ncols()]);
    dt[99] = -1.0;
    for dt in [&dt[..], &dt[..99]] {
        let columns = state.as_slice_mut().unwrap();
        assert!(scheme.step_each(dt, met.as_slice().unwrap(), columns, None).is_err());
    }
    assert_eq!(state, before);
}

#[test]
fn the_stopwatch_sees_every_stage() {
    let (scheme, [met, mut state]) = (Scheme::new(&Options::default()).unwrap(), parcels());
    let laps = stopwatch::measure(|| {
        scheme.step(60.0, met.as_slice().unwrap(), state.as_slice_mut().unwrap(), None).unwrap();
    });
    let stages = [Stage::Guess, Stage::Features, Stage::Network, Stage::Head, Stage::Dynamics];
    assert!(stages.iter().all(|&stage| !laps[stage as usize].is_zero()), "{laps:?}");
}
