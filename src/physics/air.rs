//! Properties of the air in a cell, held within the limits that WRF-Chem's MOSAIC sets.

use std::f64::consts::{LN_10, PI};

use crate::cell::Meteorology;
use crate::real::Real;
use crate::species::AIR_MOLAR_MASS;

/// J/(mol K).
pub const GAS_CONSTANT: f64 = 8.3144;
/// Colder air is treated as if it had this temperature, K, once its humidity is known.
pub const LOWEST_TEMPERATURE: f64 = 233.0;
/// The lowest relative humidity that the aerosol sees.
pub const LOWEST_HUMIDITY: f64 = 0.05;
/// The highest relative humidity that the aerosol sees.
pub const HIGHEST_HUMIDITY: f64 = 0.98;
/// The molar mass of water over that of air.
pub const WATER_PER_AIR: f64 = 0.622;
/// The ends of WRF-Chem's table of saturation pressures, K. Beyond them it uses the end values.
const SATURATION_TABLE: (f64, f64) = (164.0, 313.0);

/// The air of one cell, as the aerosol processes see it.
#[derive(Clone, Copy, Debug)]
pub struct Air<R> {
    /// K, at least [`LOWEST_TEMPERATURE`].
    pub temperature: R,
    /// Pa.
    pub pressure: R,
    /// kg/m³. Multiplies an amount per kg to give an amount per m³.
    pub density: R,
    /// Over liquid water, between [`LOWEST_HUMIDITY`] and [`HIGHEST_HUMIDITY`].
    pub relative_humidity: R,
}

impl<R: Real> Air<R> {
    /// The air in this weather.
    #[inline(always)]
    pub fn new(weather: &Meteorology<R>) -> Self {
        let saturation = saturation_pressure(weather.temperature);
        // The vapour mixing ratio over its saturated value. Where water would boil there is no
        // such value, and WRF-Chem takes the air to be saturated.
        let remainder = weather.pressure - saturation * (1.0 - WATER_PER_AIR);
        let humidity = weather.qvapor * remainder / (saturation * WATER_PER_AIR);
        let boiling = remainder.below(R::of(0.0)) & weather.qvapor.above(R::of(0.0));
        Air {
            temperature: weather.temperature.at_least(LOWEST_TEMPERATURE),
            pressure: weather.pressure,
            density: weather.air_density,
            relative_humidity: R::select(boiling, R::of(1.0), humidity)
                .within(LOWEST_HUMIDITY, HIGHEST_HUMIDITY),
        }
    }

    /// mol/m³.
    #[inline(always)]
    pub fn molar_density(&self) -> R {
        self.density * (1000.0 / AIR_MOLAR_MASS)
    }

    /// Dynamic viscosity by Sutherland's law, Pa s.
    #[inline(always)]
    pub fn viscosity(&self) -> R {
        let relative = self.temperature * (1.0 / 296.16);
        relative * relative.sqrt() * (1.8325e-5 * 416.16) / (self.temperature + 120.0)
    }

    /// The mean free path of air molecules, µm: twice the kinematic viscosity over their speed.
    #[inline(always)]
    pub fn mean_free_path(&self) -> R {
        let speed_squared = self.temperature * (PI * GAS_CONSTANT * 500.0 / AIR_MOLAR_MASS);
        self.viscosity() * speed_squared.sqrt() * 1e6 / self.pressure
    }
}

/// The saturation vapour pressure over liquid water, Pa, as WRF-Chem looks it up: the formula of
/// Goff and Gratch, joined by straight lines between whole kelvins.
#[inline(always)]
pub fn saturation_pressure<R: Real>(temperature: R) -> R {
    const STEAM_POINT: f64 = 373.16;
    let temperature = temperature.within(SATURATION_TABLE.0, SATURATION_TABLE.1);
    let ratio = R::of(STEAM_POINT) / temperature;
    let cold = ((temperature * (1.0 / STEAM_POINT)).complement() * (11.344 * LN_10)).exp() - 1.0;
    let warm = (ratio.complement() * (3.49149 * LN_10)).exp() - 1.0;
    let decades = ratio.complement() * 7.90298 - cold * 1.3816e-7 + warm * 8.1328e-3;
    let exact = (decades * LN_10 + ratio.ln() * 5.02808).exp() * 101_324.6;

    // A chord lies above the curve by half its second derivative times f (1 - f). That is under
    // 0.1 % in mild air, but changes the aerosol water by 3 % at the highest humidity.
    let mut fraction = temperature - SATURATION_TABLE.0;
    for bit in 0..8 {
        let lowered = fraction - f64::from(128 >> bit);
        fraction = R::select(lowered.below(R::of(0.0)), fraction, lowered);
    }
    // The second derivative over the value is about 0.89 times the square of the logarithm's slope.
    let slope = ratio * (ratio * (7.90298 * LN_10) - 5.02808) * (1.0 / STEAM_POINT);
    exact * (fraction * fraction.complement() * slope * slope * (0.89 / 2.0) + 1.0)
}
