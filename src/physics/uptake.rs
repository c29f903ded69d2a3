//! How fast gases reach the particles: the first-order rates of Zaveri et al. (2008).

use std::f64::consts::PI;

use super::air::Air;
use crate::real::Real;
use crate::species::N_GASES;

/// The share of the molecules that stick when they hit a particle; MOSAIC's value for every gas.
const ACCOMMODATION: f64 = 0.1;
/// Molar masses of the gases, g/mol.
const GAS_MOLAR_MASS: [f64; N_GASES] = [98.0, 63.0, 36.5, 17.0, 96.0];
/// Cube roots of the gases' diffusion volumes: 42.88, 24.11, 21.48, 14.9 and 58.
const DIFFUSION_SIZE: [f64; N_GASES] = [3.500_136, 2.888_899, 2.779_786, 2.460_719, 3.870_877];
/// The cube root of the diffusion volume of air.
const AIR_DIFFUSION_SIZE: f64 = 2.7189;
/// The pressure that WRF-Chem's MOSAIC takes for one atmosphere, Pa.
pub const MOSAIC_ATMOSPHERE: f64 = 103_200.0;

/// The part of the uptake rates that all bins of a cell share.
#[derive(Clone, Copy, Debug)]
pub struct Uptake<R> {
    /// 2π times the diffusivity, in kg of air per second and µm of diameter.
    conductance: [R; N_GASES],
    /// Twice the mean free path, µm: the Knudsen number times the diameter.
    path: [R; N_GASES],
}

impl<R: Real> Uptake<R> {
    /// Uptake in this air, with diffusivities by the method of Fuller, Schettler and Giddings.
    #[inline(always)]
    pub fn new(air: &Air<R>) -> Self {
        let root = air.temperature.sqrt();
        let path_scale = air.temperature * root.sqrt() * MOSAIC_ATMOSPHERE / air.pressure;
        let conductance_scale = path_scale * root * air.density;
        let mut uptake = Uptake { conductance: [root; N_GASES], path: [root; N_GASES] };
        for gas in 0..N_GASES {
            let size = DIFFUSION_SIZE[gas] + AIR_DIFFUSION_SIZE;
            // Both at 1 K and one atmosphere: m²/s and m/s.
            let diffusivity = 1e-7 * (1.0 / GAS_MOLAR_MASS[gas] + 0.035).sqrt() / (size * size);
            let speed = 145.5 / GAS_MOLAR_MASS[gas].sqrt();
            uptake.conductance[gas] = conductance_scale * (2.0 * PI * diffusivity * 1e-6);
            uptake.path[gas] = path_scale * (6.0 * diffusivity / speed * 1e6);
        }
        uptake
    }

    /// The rate in 1/s at which `number` particles per kg, of this wet diameter in µm, take up a
    /// gas, with the correction of Fuchs and Sutugin for the transition regime.
    #[inline(always)]
    pub fn rate(&self, gas: usize, number: R, wet_diameter: R) -> R {
        let path = self.path[gas];
        let sticking = wet_diameter * (0.75 * ACCOMMODATION);
        let resistance = wet_diameter.fma(R::of(1.0 + 0.283 * ACCOMMODATION), path) * path;
        let transition = sticking * (wet_diameter + path) / sticking.fma(wet_diameter, resistance);
        self.conductance[gas] * wet_diameter * transition * number
    }
}
