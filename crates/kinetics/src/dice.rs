//! Random numbers that depend on a seed and a place, not on the thread that draws them.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::inputs::{Inputs, N_INPUTS, Ranges};

/// Where each input lies between the logarithms of its range's ends, from 0 to 1.
pub(crate) type Place = [f64; N_INPUTS];

pub(crate) fn stream(seed: u64, index: usize) -> StdRng {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    key[8..16].copy_from_slice(&(index as u64).to_le_bytes());
    StdRng::from_seed(key)
}

/// A free input keeps six digits, so that a table holds exactly what was solved.
pub(crate) fn inputs_at(ranges: &Ranges, place: &Place) -> Inputs {
    std::array::from_fn(|index| match ranges[index] {
        [low, high] if low == high => low,
        [low, high] => rounded(low * (high / low).powf(place[index])).clamp(low, high),
    })
}

/// Set number `index` of a log-uniform sample.
pub(crate) fn draw(ranges: &Ranges, seed: u64, index: usize) -> Inputs {
    inputs_at(ranges, &stream(seed, index).random())
}

/// A standard normal number (Box and Muller 1958).
pub(crate) fn normal(random: &mut StdRng) -> f64 {
    let [radius, turn]: [f64; 2] = random.random();
    (-2.0 * (1.0 - radius).ln()).sqrt() * (std::f64::consts::TAU * turn).cos()
}

/// Six significant digits.
pub(crate) fn rounded(value: f64) -> f64 {
    format!("{value:.5e}").parse().expect("a number reads back")
}
