//! The weather that a parcel lives through: seasons, day and night, and swings of humidity.

use std::f64::consts::{PI, TAU};

use aimaci::cell::Meteorology;
use aimaci::physics::air::{GAS_CONSTANT, WATER_PER_AIR, saturation_pressure};
use aimaci::species::AIR_MOLAR_MASS;

use crate::HOUR;
use crate::dice::{Dice, RedNoise};
use crate::regime::Typical;

const DAY: f64 = 24.0 * HOUR;
const YEAR: f64 = 365.0 * DAY;
/// The range of temperature, K.
const TEMPERATURES: (f64, f64) = (180.0, 330.0);
/// No air holds more vapour than this, kg/kg.
const MOST_VAPOUR: f64 = 0.06;

/// The top of a model column, km.
pub(crate) const MODEL_TOP: f64 = 21.0;

/// The mean weather of a place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Climate {
    /// K.
    temperature: f64,
    /// Pa.
    pub pressure: f64,
    /// Relative, over water.
    humidity: f64,
}

impl Climate {
    pub(crate) fn of_regime(typical: &Typical, dice: &mut Dice) -> Climate {
        let ([low, high], [cold, warm]) = (typical.hectopascals, typical.temperature);
        let height = dice.uniform(0.0, 1.0);
        let warmth = 0.3 * (1.0 - height) + 0.7 * dice.uniform(0.0, 1.0);
        Climate {
            temperature: cold + (warm - cold) * warmth + dice.normal(4.0),
            pressure: 100.0 * (high + (low - high) * height),
            humidity: typical.humidity + dice.normal(0.16),
        }
    }

    /// A level up to `top` km in a model column, which has most of its levels near the ground.
    pub(crate) fn of_model_level(top: f64, dice: &mut Dice) -> Climate {
        let kilometres = top * dice.uniform(0.0, 1.0).powf(2.2);
        let surface = 312.0 - 60.0 * dice.uniform(0.0, 1.0).powi(2);
        let is_dry = dice.chance((kilometres / 16.0).min(0.9));
        Climate {
            temperature: (surface - 6.5 * kilometres).max(dice.uniform(185.0, 225.0)),
            pressure: dice.uniform(0.95e5, 1.04e5) * (-kilometres / 7.4).exp(),
            humidity: if is_dry { dice.log_uniform(0.005, 0.5) } else { dice.uniform(0.1, 1.02) },
        }
    }

    /// Temperature, pressure and humidity that have nothing to do with each other.
    pub(crate) fn unrelated(dice: &mut Dice) -> Climate {
        Climate {
            temperature: dice.uniform(TEMPERATURES.0, TEMPERATURES.1),
            pressure: dice.uniform(2e3, 1.07e5),
            humidity: dice.uniform(-0.02, 1.05),
        }
    }

    /// Mild, moist air at the ground, where most observations are made.
    pub(crate) fn at_the_ground(dice: &mut Dice) -> Climate {
        Climate {
            temperature: dice.uniform(265.0, 312.0),
            pressure: dice.uniform(0.9e5, 1.03e5),
            humidity: dice.uniform(0.2, 1.0),
        }
    }

    /// The same weather as a host model gives it.
    pub(crate) fn meteorology(self) -> Meteorology<f64> {
        let temperature = self.temperature.clamp(TEMPERATURES.0, TEMPERATURES.1);
        let saturation = saturation_pressure(temperature);
        let remainder = (self.pressure - saturation * (1.0 - WATER_PER_AIR)).max(1.0);
        let saturated = WATER_PER_AIR * saturation / remainder;
        let qvapor = (self.humidity.clamp(0.0, 1.05) * saturated).min(MOST_VAPOUR);
        let dry_pressure = self.pressure / (1.0 + qvapor / WATER_PER_AIR);
        let dry_density = dry_pressure * AIR_MOLAR_MASS / (1000.0 * GAS_CONSTANT * temperature);
        let air_density = dry_density * (1.0 + qvapor);
        Meteorology { temperature, pressure: self.pressure, air_density, qvapor }
    }
}

/// Weather that varies about a climate.
#[derive(Clone, Debug)]
pub(crate) struct Weather {
    climate: Climate,
    /// Seconds since a sunrise in spring.
    time: f64,
    /// Amplitudes of the cycles of temperature, K.
    daily_swing: f64,
    yearly_swing: f64,
    /// Scales the random swings: 1 is the restless air of a boundary layer.
    restlessness: f64,
    temperature_noise: RedNoise,
    humidity_noise: RedNoise,
}

impl Weather {
    pub(crate) fn new(climate: Climate, restlessness: f64, dice: &mut Dice) -> Weather {
        let nearness_to_ground = (climate.pressure / 1e5).min(1.0);
        Weather {
            climate,
            time: dice.uniform(0.0, YEAR),
            daily_swing: dice.uniform(0.0, 9.0) * nearness_to_ground,
            yearly_swing: dice.uniform(0.0, 10.0),
            restlessness,
            temperature_noise: RedNoise::new(dice.log_uniform(12.0, 100.0) * HOUR, dice),
            humidity_noise: RedNoise::new(dice.log_uniform(3.0, 12.0) * HOUR, dice),
        }
    }

    /// The weather `dt` seconds later.
    pub(crate) fn advance(&mut self, dt: f64, dice: &mut Dice) -> Meteorology<f64> {
        self.time += dt;
        // The day is warmest, and so driest, two hours after noon.
        let daily = self.daily_swing * (TAU * (self.time - 2.0 * HOUR) / DAY).sin();
        let yearly = self.yearly_swing * (TAU * self.time / YEAR).sin();
        let warming = 3.0 * self.restlessness * self.temperature_noise.advance(dt, dice);
        let moistening = 0.14 * self.restlessness * self.humidity_noise.advance(dt, dice);
        Climate {
            temperature: self.climate.temperature + daily + yearly + warming,
            pressure: self.climate.pressure,
            humidity: self.climate.humidity * (-0.03 * daily).exp() + moistening,
        }
        .meteorology()
    }

    /// The strength of photochemistry: zero at night, and 1 on average.
    pub(crate) fn sunlight(&self) -> f64 {
        PI * (TAU * self.time / DAY).sin().max(0.0)
    }
}
