//! The exchange that is taken to be instant: ions without a partner leave, or find one.

use super::electrolytes::{calcite, free_acid, ions};
use crate::cell::{State, condensed_mass_per_ppmv};
use crate::real::Real;
use crate::species::aerosol::{CL, CO3, NH4, NO3};
use crate::species::gas::{HCL, HNO3, NH3};
use crate::species::{CONDENSED, MICROMOLES_PER_PPMV, MOLAR_MASS};

/// Makes each bin a possible mixture of electrolytes. Chloride and then nitrate without a cation,
/// and ammonium without an anion, go to the gas; sodium without an anion takes what HCl there is;
/// and carbonate is what the calcium leaves room for.
#[inline(always)]
pub fn balance<R: Real>(state: &mut State<R>) {
    for bin in 0..state.bins.count() {
        let amounts = ions(&state.aerosol[bin]);
        let acid = free_acid(&amounts) + calcite(&amounts) * 2.0;
        let (surplus, deficit) = (acid.at_least(0.0), (-acid).at_least(0.0));
        let bare_sodium = (deficit - amounts[NH4]).at_least(0.0);
        let chloride_gained = bare_sodium.min(state.gas[HCL] * MICROMOLES_PER_PPMV);
        release(state, bin, HCL, surplus.min(amounts[CL]) - chloride_gained);
        release(state, bin, HNO3, (surplus - amounts[CL]).at_least(0.0).min(amounts[NO3]));
        release(state, bin, NH3, deficit.min(amounts[NH4]));
        reset_carbonate(state, bin);
    }
}

/// Sets a bin's carbonate to that of its calcite.
#[inline(always)]
pub fn reset_carbonate<R: Real>(state: &mut State<R>, bin: usize) {
    state.aerosol[bin][CO3] = calcite(&ions(&state.aerosol[bin])) * MOLAR_MASS[CO3];
}

/// Moves µmol/kg from a bin to a gas, or back if negative. The caller keeps it within the stock,
/// so the floors only catch rounding.
#[inline(always)]
pub fn release<R: Real>(state: &mut State<R>, bin: usize, gas: usize, amount: R) {
    let species = CONDENSED[gas];
    let mass = amount * MOLAR_MASS[species];
    state.aerosol[bin][species] = (state.aerosol[bin][species] - mass).at_least(0.0);
    state.gas[gas] = (state.gas[gas] + mass * (1.0 / condensed_mass_per_ppmv(gas))).at_least(0.0);
}
