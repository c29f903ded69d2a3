//! NH4NO3 and NH4Cl on solid particles.

use super::bin::BinGuess;
use super::exchange::{AMMONIA, Absorber, HYDROCHLORIC, NITRIC};
use super::face::{Face, OVERSHOOT};
use super::surroundings::Surroundings;
use crate::physics::electrolytes::{TRACE, salt};
use crate::physics::inner_step::EQUILIBRIUM;
use crate::real::Real;
use crate::species::gas;

/// Any scale will do for the acidity of a solid; this one keeps it within its limits.
const AMMONIA_AT_UNIT_ACIDITY: f64 = 1e-5;

/// The face of a solid bin that has these rates of uptake.
#[inline(always)]
pub fn face<R: Real>(
    bin: &BinGuess<R>,
    surroundings: &Surroundings<R>,
    gas: &[R; 3],
    uptake: [R; 3],
) -> Face<R> {
    let (zero, crystals) = (R::of(0.0), &bin.salts.crystals);
    let [nitrate, chloride] = [crystals[salt::NH4NO3], crystals[salt::NH4CL]];
    let stock = [nitrate, chloride, nitrate + chloride];
    let mut absorber = Absorber {
        uptake,
        surface: [R::of(AMMONIA_AT_UNIT_ACIDITY); 3],
        stiffness: [zero; 3],
        acid: zero,
        capacity: zero,
    };
    let ammonia = gas[AMMONIA] + TRACE;
    for acid in [NITRIC, HYDROCHLORIC] {
        let saturated = surroundings.products.over_solid[acid];
        let deficit = saturated - gas[acid] * gas[AMMONIA];
        absorber.surface[acid] = saturated * (1.0 / AMMONIA_AT_UNIT_ACIDITY);
        // The surface does not feel a shrinking stock, so the rate is cut to what empties it.
        let emptying = stock[acid] * OVERSHOOT / (deficit / ammonia).at_least(TRACE);
        let rate = R::select(deficit.above(zero), uptake[acid].min(emptying), uptake[acid]);
        let settled = deficit.max(-deficit).below(saturated * EQUILIBRIUM);
        absorber.uptake[acid] = R::select(settled, zero, rate);
    }
    let acidity = absorber.acidity(gas);
    Face { absorber, acidity, surface: absorber.surface_at(acidity), ..Face::sink(uptake, stock) }
}

/// The NH4NO3 that a bin loses with a trace of NH4Cl. MOSAIC lets that shed ammonia for a whole
/// `inner` step, however soon its chloride is gone.
#[inline(always)]
pub fn burst<R: Real>(
    bin: &BinGuess<R>,
    surroundings: &Surroundings<R>,
    gas: &[R; 3],
    inner: R,
) -> R {
    let [for_acid, for_base] = [bin.uptake[gas::HCL] * inner, bin.uptake[gas::NH3] * inner];
    let (acid, base) = (for_acid * gas[HYDROCHLORIC], for_base * gas[AMMONIA]);
    // What is shed, x, solves (acid + x) (base + x) = escape.
    let escape = for_acid * for_base * surroundings.products.over_solid[HYDROCHLORIC];
    let spread = ((acid - base) * (acid - base) + escape * 4.0 + TRACE * TRACE).sqrt();
    let shed = (escape - acid * base) * 2.0 / (acid + base + spread);
    let crystals = &bin.salts.crystals;
    (shed - crystals[salt::NH4CL]).at_least(0.0).min(crystals[salt::NH4NO3])
}
