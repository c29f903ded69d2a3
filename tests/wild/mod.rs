//! Valid cells that are nothing like real air, and a comparison that copes with their range.

use aimaci::cell::{Meteorology, State};
use aimaci::real::Real;
use aimaci::species::Bins;
use aimaci::species::aerosol::NUM;
use rand::RngExt;
use rand::rngs::StdRng;

pub fn decades(random: &mut StdRng, lowest: f64, highest: f64) -> f64 {
    10_f64.powf(random.random_range(lowest..highest))
}

pub fn wild_weather<R: Real>(random: &mut StdRng) -> Meteorology<R> {
    let temperature = random.random_range(100.0..400.0);
    let pressure = decades(random, 0.0, 5.3);
    let density = pressure / (287.0 * temperature) * decades(random, -1.0, 1.0);
    let qvapor = if random.random_bool(0.1) { 0.0 } else { decades(random, -9.0, -0.3) };
    [temperature, pressure, density, qvapor].map(R::of).into()
}

pub fn wild_state<R: Real>(random: &mut StdRng, bins: Bins) -> State<R> {
    let absent = random.random();
    let most_mass = random.random_range(-24.0..7.0);
    let columns = (0..bins.n_state()).map(|column| match Bins::species(column) {
        _ if random.random_bool(absent) => [0.0, 0.0, 1e-16][random.random_range(0..3)],
        None => decades(random, -25.0, 3.0),
        Some(NUM) => decades(random, -16.0, 18.0),
        Some(_) => decades(random, (most_mass - 8.0).max(-25.0), most_mass),
    });
    State::from_columns(bins, columns.map(R::of))
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64, relative: f64) {
    assert!(
        (actual - expected).abs() <= relative * expected.abs(),
        "{actual:e} is not within {relative:e} of {expected:e}"
    );
}
