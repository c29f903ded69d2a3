//! How close a liquid is to crystallising, as natural logarithms of saturation ratios.

use super::surroundings::Surroundings;
use crate::physics::electrolytes::{TRACE, free_acid};
use crate::physics::liquid::Liquid;
use crate::physics::solubility::{N_SOLIDS, SALTS};
use crate::real::{Real, unrolled};
use crate::species::aerosol::{NH4, SO4};

/// The salts of a sulfate-poor bin, which lead [`SALTS`].
pub const N_NEUTRAL_SALTS: usize = 6;
/// The least product of molalities of which a logarithm is taken.
const LEAST_PRODUCT: f64 = 1e-9;
/// The rise in acid per sulfate that lowers a saturation by one, for the salts with one, two and
/// three ammonium ions. Fitted to records of MOSAIC.
const ACID_PER_SATURATION: [f64; 3] = [0.15, 0.27, 0.12];

/// The saturation of a sulfate-poor liquid with each of the neutral salts.
#[inline(always)]
pub fn of_neutral_salts<R: Real>(
    surroundings: &Surroundings<R>,
    liquid: &Liquid<R>,
    per_amount: R,
) -> [R; N_NEUTRAL_SALTS] {
    let mut saturations = [per_amount; N_NEUTRAL_SALTS];
    unrolled!(index < N_NEUTRAL_SALTS, {
        let salt = &SALTS[index];
        let (cation, anion) =
            (liquid.ions[salt.cation] * per_amount, liquid.ions[salt.anion] * per_amount);
        let product = if salt.counts[0] == 2 { cation * cation * anion } else { cation * anion };
        saturations[index] = product.at_least(LEAST_PRODUCT);
    });
    for saturation in &mut saturations {
        *saturation = saturation.ln();
    }
    for (saturation, solubility) in saturations.iter_mut().zip(&surroundings.solubilities) {
        *saturation = *saturation + solubility.ln_in_neutral(&liquid.mixture);
    }
    saturations
}

/// The highest saturation of a sulfate-poor liquid.
#[inline(always)]
pub fn of_neutral<R: Real>(surroundings: &Surroundings<R>, liquid: &Liquid<R>) -> R {
    let mut highest = R::of(-10.0);
    for saturation in of_neutral_salts(surroundings, liquid, liquid.molality_per_amount()) {
        highest = highest.max(saturation);
    }
    highest
}

/// What crystallises from a sulfate-rich liquid.
#[derive(Clone, Copy)]
pub struct AcidSaturation<R> {
    /// The highest saturation.
    pub highest: R,
    /// About what share of the salts stays dissolved.
    pub dissolved: R,
}

impl<R: Real> AcidSaturation<R> {
    #[inline(always)]
    pub fn of(surroundings: &Surroundings<R>, liquid: &Liquid<R>, insoluble_water: R) -> Self {
        let per_amount = liquid.molality_per_amount();
        let dissociation = surroundings.solutions.dissociation(&liquid.mixture);
        let protons = liquid.protons(dissociation);
        let per_species = liquid.ions[SO4] * per_amount / (protons + dissociation);
        let (sulfate, bisulfate) = (per_species * dissociation, per_species * protons);
        let acid = free_acid(&liquid.ions) / (liquid.ions[SO4] + TRACE);
        // Water on insoluble matter keeps some salt dissolved even at the crystals' own composition.
        let anchor = insoluble_water / liquid.water * 0.1 + 0.01;

        let mut result = AcidSaturation { highest: R::of(-10.0), dissolved: R::of(1.0) };
        unrolled!(index < N_SOLIDS, {
            let salt = &SALTS[index];
            if salt.anion == SO4 {
                let mut product = R::of(1.0);
                let molalities = [liquid.ions[salt.cation] * per_amount, sulfate, bisulfate];
                for (molality, count) in molalities.into_iter().zip(salt.counts) {
                    for _ in 0..count {
                        product = product * molality;
                    }
                }
                let saturation = product.within(LEAST_PRODUCT, 1e30).ln()
                    + surroundings.solubilities[index].ln_in(&liquid.mixture);
                result.highest = result.highest.max(saturation);
                if salt.cation == NH4 {
                    // The lever rule: crystals leave their liquid more acid, until it is just saturated.
                    let own_acid =
                        f64::from(salt.counts[2]) / f64::from(salt.counts[1] + salt.counts[2]);
                    let arm = (acid - own_acid).max(R::of(own_acid) - acid) + anchor;
                    let excess =
                        saturation.at_least(0.0) * ACID_PER_SATURATION[salt.counts[0] as usize - 1];
                    result.dissolved = result.dissolved.min(arm / (arm + excess));
                }
            }
        });
        result
    }
}
