//! Bad cells are named and left alone; bad arguments change nothing.

use aimaci::species::aerosol::{NUM, SO4};
use aimaci::{Bins, Device, Options, Outcome, Solver};

use crate::support::{Grid, assert_refused, embedded};

#[test]
fn a_bad_cell_keeps_its_bits_while_the_rest_advance() {
    let (scheme, clean) = (embedded(Solver::Auto), Grid::parcels(Bins::Four));
    let expected = clean.stepped(&scheme, 600.0);
    let (sulfate, number) = (4 + Bins::column(1, SO4), 4 + Bins::column(3, NUM));
    for (column, value, message) in [
        (0, 15.0, "temperature is 15, outside 100 to 400 K"),
        (1, -5.0, "pressure is -5"),
        (1, 1000.0, "does not fit its temperature (K) and pressure (Pa)"),
        (3, f32::INFINITY, "qvapor is inf"),
        (5, -999.0, "hno3 is -999"),
        (sulfate, f32::from_bits(0x7f80_0001), "so4_a02 is NaN"),
        (sulfate, 9.969_21e36, "so4_a02 is 9.969e36"),
        (number, 1e20, "num_a04 is 1.000e20"),
        (number, -9999.0, "num_a04 is -9999, a fill value"),
    ] {
        let mut grid = clean.clone();
        for cell in [90, 70] {
            grid.state[[0, cell]] = -1e-9;
            *if column < 4 {
                &mut grid.met[[column, cell]]
            } else {
                &mut grid.state[[column - 4, cell]]
            } = value;
        }
        let bits = |grid: &Grid| grid.select(&[70, 90]).state.mapv(f32::to_bits);
        let before = bits(&grid);
        let report = grid.step(&scheme, 600.0);

        let text = report.first_rejected.unwrap().to_string();
        assert!(text.starts_with("cell 71 ") && text.contains(message), "{text}");
        assert_eq!(
            (report.count(Outcome::Rejected), grid.outcome[70]),
            (2, Outcome::Rejected as u8)
        );
        assert_eq!(bits(&grid), before);
        let others: Vec<_> = (0..grid.len()).filter(|cell| ![70, 90].contains(cell)).collect();
        assert_eq!(grid.select(&others), expected.select(&others));
    }
}

#[test]
fn bad_arguments_change_nothing() {
    let (scheme, grid) = (embedded(Solver::Auto), Grid::parcels(Bins::Four));
    let (met, before) = (grid.met.as_slice().unwrap(), grid.state.as_slice().unwrap());
    let mut state = before.to_vec();
    for dt in [0.0, -60.0, f64::NAN, f64::INFINITY, 1e9] {
        assert!(
            scheme.step(dt, met, &mut state, None).unwrap_err().to_string().starts_with("dt is")
        );
    }
    assert!(scheme.step(60.0, &met[4..], &mut state, None).is_err());
    assert!(scheme.step(60.0, met, &mut state, Some(&mut [0; 3])).is_err());
    assert_eq!(state, before);
    assert_eq!(scheme.step::<f32>(60.0, &[], &mut [], None).unwrap().counts, [0; 4]);
}

#[test]
fn options_that_cannot_work_are_refused() {
    assert_refused(
        &Options { bins: Some(Bins::Eight), ..Options::default() },
        "the model has 4 bins, not 8",
    );
    assert_eq!(" CUDA:3".parse::<Device>().unwrap(), Device::Cuda(3));
    assert!("cuda:-1".parse::<Device>().is_err());
}
