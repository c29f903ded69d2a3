//! The rules of MOSAIC's inner time steps that show in its results.

use crate::real::Real;

/// The longest inner step, s.
pub const LONGEST_INNER_STEP: f64 = 100.0;
/// A gas within this share of its value at a surface is in equilibrium with it.
pub const EQUILIBRIUM: f64 = 0.01;
/// A seed is this share of the scarcer gas or of the bin's electrolytes, whichever is less.
const SEED_SHARE: f64 = 0.01;

/// The ammonium salt that a neutral solution gets at once if it has none, µmol/kg.
///
/// A seed of NH4Cl usually exceeds its equilibrium. Nothing then condenses, so the solution is left
/// alone, however much nitrate would evaporate.
#[inline(always)]
pub fn seed<R: Real>(ammonia: R, acid: R, electrolytes: R) -> R {
    ammonia.min(acid).min(electrolytes) * SEED_SHARE
}
