//! Air, uptake, remapping, nucleation and coagulation.

mod against_mosaic;
mod analytic;
mod single;
#[path = "../stages/mod.rs"]
mod stages;
mod wild_cells;

#[track_caller]
fn assert_close(actual: f64, expected: f64, relative: f64) {
    assert!(
        (actual - expected).abs() <= relative * expected.abs(),
        "{actual:e} is not within {relative:e} of {expected:e}"
    );
}
