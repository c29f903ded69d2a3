//! Seeded random draws.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// A stream of random numbers.
#[derive(Clone, Debug)]
pub struct Dice(ChaCha8Rng);

impl Dice {
    /// The stream of one shard of a seed. No two pairs of seed and shard overlap.
    pub fn new(seed: u64, shard: u64) -> Dice {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(shard);
        Dice(generator)
    }

    /// A stream of its own, so that how much it is used changes nothing else.
    pub(crate) fn fork(&mut self) -> Dice {
        Dice(ChaCha8Rng::from_rng(&mut self.0))
    }

    pub(crate) fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    /// A whole number, with both ends included.
    pub(crate) fn count(&mut self, fewest: usize, most: usize) -> usize {
        self.0.random_range(fewest..=most)
    }

    pub(crate) fn uniform(&mut self, low: f64, high: f64) -> f64 {
        self.0.random_range(low..=high)
    }

    pub(crate) fn log_uniform(&mut self, low: f64, high: f64) -> f64 {
        self.uniform(low.ln(), high.ln()).exp()
    }

    pub(crate) fn normal(&mut self, deviation: f64) -> f64 {
        deviation * self.0.sample::<f64, _>(StandardNormal)
    }

    /// A log-normal factor whose median is 1.
    pub(crate) fn factor(&mut self, log_deviation: f64) -> f64 {
        self.normal(log_deviation).exp()
    }

    /// One of the choices, in proportion to its weight.
    pub(crate) fn pick<T: Copy>(&mut self, choices: &[(T, f64)]) -> T {
        choices.choose_weighted(&mut self.0, |choice| choice.1).expect("positive weights").0
    }
}

/// Noise of unit variance that forgets its past: an Ornstein-Uhlenbeck process.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RedNoise {
    value: f64,
    /// s.
    memory: f64,
}

impl RedNoise {
    pub(crate) fn new(memory: f64, dice: &mut Dice) -> RedNoise {
        RedNoise { value: dice.normal(1.0), memory }
    }

    /// The value `dt` seconds later. The update is exact, so the statistics do not depend on `dt`.
    pub(crate) fn advance(&mut self, dt: f64, dice: &mut Dice) -> f64 {
        let kept = (-dt / self.memory).exp();
        self.value = kept * self.value + dice.normal((1.0 - kept * kept).sqrt());
        self.value
    }
}
