//! Condensation of H2SO4 and MSA, which do not evaporate, with the ammonia that they bind.

use super::balance::release;
use super::electrolytes::{TRACE, ions};
use crate::cell::State;
use crate::real::Real;
use crate::species::aerosol::{CA, MSA, NA, SO4};
use crate::species::{MAX_BINS, MICROMOLES_PER_PPMV, N_GASES, gas};

/// For each bin, the uptake rate of each gas times the step.
pub type Exposures<R> = [[R; N_GASES]; MAX_BINS];

/// Condenses the acids over a step, and returns the charge that each bin gains by them, µmol/kg.
///
/// The bins need to be [`balance`](super::balance::balance)d afterwards.
#[inline(always)]
pub fn condense<R: Real>(state: &mut State<R>, exposures: &Exposures<R>) -> [R; MAX_BINS] {
    let (sulfuric, sulfuric_left) = decay(state, exposures, gas::H2SO4);
    let (sulfonic, sulfonic_left) = decay(state, exposures, gas::MSA);
    let (ammonia, _) = decay(state, exposures, gas::NH3);
    let mut charges = [R::of(0.0); MAX_BINS];
    for bin in 0..state.bins.count() {
        let exposure = &exposures[bin];
        let (sulfate, msa) = (sulfuric * exposure[gas::H2SO4], sulfonic * exposure[gas::MSA]);
        charges[bin] = sulfate * 2.0 + msa;

        // Where sodium or calcium has a weaker anion, the acids displace that instead.
        let ions = ions(&state.aerosol[bin]);
        let displaces = (ions[NA] + ions[CA] * 2.0).above(ions[SO4] * 2.0 + ions[MSA]);
        let bound = charges[bin].min(ammonia * exposure[gas::NH3]);
        release(state, bin, gas::NH3, R::select(displaces, R::of(0.0), -bound));
        release(state, bin, gas::H2SO4, -sulfate);
        release(state, bin, gas::MSA, -msa);
    }
    // What is left may be far below the rounding of the subtractions.
    state.gas[gas::H2SO4] = sulfuric_left;
    state.gas[gas::MSA] = sulfonic_left;
    charges
}

/// For a gas that sticks wherever it lands: its mean over the step in µmol/kg, and its end in ppmv.
#[inline(always)]
fn decay<R: Real>(state: &State<R>, exposures: &Exposures<R>, gas: usize) -> (R, R) {
    let mut sink = R::of(TRACE);
    for exposure in &exposures[..state.bins.count()] {
        sink = sink + exposure[gas];
    }
    let mean = state.gas[gas] * MICROMOLES_PER_PPMV * (sink.decayed_share() / sink);
    (mean, state.gas[gas] * (-sink).exp())
}
