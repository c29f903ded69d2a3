//! The lag of scarce ions in MOSAIC, whose inner steps hold the pH (Zaveri et al. 2008).
//!
//! In such a step an ion can grow only by the ratio of its gas to its value at the surface. A scarce
//! one therefore falls behind its partner, and the solution holds the difference as acid. That acid
//! can change which salts a bin has, and so its phase for days. While the lag matters, the exchange
//! takes the same kind of step, at the same length.

use super::surface::Surface;
use super::{AMMONIUM, CHLORIDE, IONS, NITRATE, Triple};
use crate::physics::inner_step::{self, LONGEST_INNER_STEP};
use crate::reference::population::Population;
use crate::species::MAX_BINS;
use crate::species::aerosol::NH4;

/// The share of the way to equilibrium that a gas goes in a step.
const APPROACH_PER_STEP: f64 = 0.05;
/// No step is shorter than this share of the time gone, which bounds their number.
const LEAST_GROWTH: f64 = 0.1;
/// The lag matters if, kept up to the end, it would reach this share of all nitrate and chloride.
const NOTABLE_LAG: f64 = 0.003;
/// An ion below this share of a bin's salts is what rounding left of none.
const ROUNDING: f64 = 1e-14;

/// How the ions of a solution move at its present pH, over the whole exchange.
pub struct Pace {
    /// µmol/kg.
    pub flux: Triple,
    /// The exposure times the gas's relative distance from equilibrium, 0 to 1.
    pub approach: Triple,
    /// How many times the dissolved ion would evaporate.
    pub turnover: Triple,
}

impl Pace {
    /// The flux of acid that steps of this length leave without its ammonia, or the reverse.
    fn lag(&self, step: f64) -> f64 {
        let lost = |kind: usize| {
            let turnover = self.turnover[kind] * step;
            self.flux[kind] * turnover / (1.0 + turnover)
        };
        (lost(AMMONIUM) - lost(NITRATE) - lost(CHLORIDE)).abs()
    }
}

/// The length of the next step if it has to hold the pH. `acids` is all nitrate and chloride.
#[inline]
pub fn held_step(
    surfaces: &[Surface],
    active: &[bool; MAX_BINS],
    exposures: &[Triple; MAX_BINS],
    gases: &Triple,
    acids: f64,
    (time, dt): (f64, f64),
) -> Option<f64> {
    let mut paces = [const { None }; MAX_BINS];
    let mut approach = [0.0; 3];
    for bin in (0..surfaces.len()).filter(|&bin| active[bin]) {
        paces[bin] = surfaces[bin].pace(&exposures[bin], gases);
        if let Some(pace) = &paces[bin] {
            approach = std::array::from_fn(|kind| approach[kind] + pace.approach[kind]);
        }
    }
    let fastest = approach.into_iter().fold(0.0, f64::max);
    let step = (LONGEST_INNER_STEP / dt).min(APPROACH_PER_STEP / fastest).max(LEAST_GROWTH * time);
    let matters = |pace: &Pace| pace.lag(step) * (1.0 - time) > NOTABLE_LAG * acids;
    paces.iter().flatten().any(matters).then_some(step)
}

/// Gives a solution a little of the NH4NO3 or NH4Cl that it lacks, since at a held pH none would
/// ever form. Returns whether it did.
#[inline]
pub fn seed(population: &mut Population, gases: &mut Triple) -> bool {
    let ions = &mut population.ions;
    // Most salts have two ions, and the sulfates three.
    let salts = ions.iter().sum::<f64>() * 0.45;
    let mut seeded = false;
    for acid in [NITRATE, CHLORIDE] {
        let seed = inner_step::seed(gases[AMMONIUM], gases[acid], salts);
        if ions[NH4].min(ions[IONS[acid]]) <= salts * ROUNDING && seed > salts * ROUNDING {
            for kind in [acid, AMMONIUM] {
                gases[kind] -= seed;
                ions[IONS[kind]] += seed;
            }
            seeded = true;
        }
    }
    seeded
}
