//! Condensation of H2SO4 and MSA, which do not evaporate, with the ammonia that they bind.

use super::Gases;
use super::population::Population;
use crate::real::Real;
use crate::species::aerosol::{CA, MSA, NA, NH4, SO4};
use crate::species::gas;

/// Condenses the acids for `dt` seconds, and says whether any bin has changed.
pub fn condense(populations: &mut [Population], gases: &mut Gases, dt: f64) -> bool {
    let sink = |gas: usize| populations.iter().map(|bin| bin.rates[gas]).sum::<f64>() * dt;
    let [sulfuric_sink, msa_sink, ammonia_sink] = [gas::H2SO4, gas::MSA, gas::NH3].map(sink);
    // Each gas decays exponentially, so a bin gets its rate times the gas's integral over the step.
    let exposure = |amount: f64, sink: f64| {
        if sink > 0.0 { amount * dt * (sink.decayed_share() / sink) } else { 0.0 }
    };
    let sulfuric = exposure(gases[gas::H2SO4], sulfuric_sink);
    let msa = exposure(gases[gas::MSA], msa_sink);
    if sulfuric == 0.0 && msa == 0.0 {
        return false;
    }
    let ammonia = exposure(gases[gas::NH3], ammonia_sink);
    gases[gas::H2SO4] *= (-sulfuric_sink).exp();
    gases[gas::MSA] *= (-msa_sink).exp();

    for Population { ions, rates, .. } in populations {
        let (sulfate, sulfonate) = (sulfuric * rates[gas::H2SO4], msa * rates[gas::MSA]);
        // Where sodium or calcium has a weaker anion, the acids displace that instead.
        if ions[NA] + 2.0 * ions[CA] <= 2.0 * ions[SO4] + ions[MSA] {
            let arriving = (ammonia * rates[gas::NH3]).min(gases[gas::NH3]);
            let bound = arriving.min(2.0 * sulfate + sulfonate);
            ions[NH4] += bound;
            gases[gas::NH3] -= bound;
        }
        ions[SO4] += sulfate;
        ions[MSA] += sulfonate;
    }
    true
}
