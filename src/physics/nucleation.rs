//! New particles from sulfuric acid and water, above the critical concentration of Wexler,
//! Lurmann and Seinfeld (1994).

use super::air::Air;
use super::electrolytes::salt::NH4HSO4;
use super::particles::{CUBIC_MICRONS_PER_NANOLITRE, Particles, edge_volume};
use super::water::Hydration;
use crate::cell::{State, condensed_mass_per_ppmv};
use crate::real::Real;
use crate::species::aerosol::{NH4, NUM, SO4, WATER};
use crate::species::gas::{H2SO4, NH3};
use crate::species::{DENSITY, MICROMOLES_PER_PPMV};

/// Less acid than this, about 100 molecules per cm³, makes no particles, ppmv.
const LEAST_ACID: f64 = 4e-12;
/// The largest share of a gas that one step takes.
const LARGEST_SHARE: f64 = 0.9999;
/// New particles are dry below this relative humidity.
const DRY_HUMIDITY: f64 = 0.1;

/// The H2SO4 above which particles form, ppmv.
#[inline(always)]
pub fn critical_acid<R: Real>(air: &Air<R>) -> R {
    let exponent = air.temperature * 0.1 - air.relative_humidity * 3.5 - 27.7;
    // 0.16 µg/m³ at 98 g/mol.
    exponent.exp() * (0.16 / 98.0) / air.molar_density()
}

/// Turns H2SO4 and some NH3 into particles at the lower edge of the first bin, whose particles
/// are `smallest`.
///
/// As in WRF-Chem, the excess over the critical value is taken as a rate per second. Any usual
/// step therefore uses up nearly all the acid, and makes particles poor in ammonium.
#[inline(always)]
pub fn nucleate<R: Real>(air: &Air<R>, smallest: &mut Particles<R>, state: &mut State<R>, dt: R) {
    let demand = (state.gas[H2SO4] - critical_acid(air)) * dt;
    let active = demand.above(R::of(LEAST_ACID));
    let acid = R::select(active, demand.min(state.gas[H2SO4] * LARGEST_SHARE), R::of(0.0));
    let share = (acid / demand.at_least(LEAST_ACID)).at_most(LARGEST_SHARE);
    let ammonia = (state.gas[NH3] * share).min(acid * 2.0);
    state.gas[H2SO4] = state.gas[H2SO4] - acid;
    state.gas[NH3] = state.gas[NH3] - ammonia;

    let sulfate = acid * condensed_mass_per_ppmv(H2SO4);
    let ammonium = ammonia * condensed_mass_per_ppmv(NH3);
    let volume = (sulfate + ammonium) * (1.0 / DENSITY[SO4]);
    // MOSAIC counts the particles by rounded molar masses.
    let per_gram = CUBIC_MICRONS_PER_NANOLITRE / (edge_volume(state.bins, 0) * DENSITY[SO4]);
    let number = (acid * 96.0 + ammonia * 18.0) * (MICROMOLES_PER_PPMV * per_gram);
    *smallest = Particles::new(state.bins, 0, smallest.volume + volume, smallest.number + number);

    let bin = &mut state.aerosol[0];
    bin[SO4] = bin[SO4] + sulfate;
    bin[NH4] = bin[NH4] + ammonium;
    // Whatever their ammonium, new particles hold the water of ammonium bisulfate.
    let water = Hydration::at(air.relative_humidity).per_electrolyte[NH4HSO4];
    let water = R::select(air.relative_humidity.above(R::of(DRY_HUMIDITY)), water, R::of(0.0));
    bin[WATER] = water.fma(acid * MICROMOLES_PER_PPMV, bin[WATER]);
    bin[NUM] = smallest.number;
}
