//! Which of a bin's salts are dissolved: a flash calculation, iterated along with the sub-steps.
//!
//! At a fixed humidity, saturation depends on the liquid's composition and not on its amount. So each
//! salt gets a quota of the liquid, and the amount follows from the salts that do not fill theirs.

use super::solution::{Liquid, Salts, solutes};
use super::surroundings::Surroundings;
use crate::physics::activity::ION_COUNT;
use crate::physics::electrolytes::{TRACE, dot, is_sulfate_rich};
use crate::physics::solubility::{LEAST_DISSOLVED, SALTS, holds_sulfuric_acid};
use crate::physics::water::{PRESENT, must_crystallise};
use crate::real::{Real, unrolled};
use crate::species::aerosol::CA;

/// The salts of a sulfate-poor bin, which lead [`SALTS`]. Sulfate-rich bins are left to the network.
pub const N_NEUTRAL_SALTS: usize = 6;
/// A quota that no salt fills, in µmol per µg of water.
const UNLIMITED: f64 = 10.0;

#[derive(Clone, Copy)]
pub struct Phase<R> {
    /// How much of each salt the liquid can hold, in µmol per µg of its water.
    quotas: [R; N_NEUTRAL_SALTS],
    /// How much of each it does hold.
    dissolved: [R; N_NEUTRAL_SALTS],
    pub liquid: Liquid<R>,
    /// The natural logarithm of the highest saturation ratio among the salts that are present;
    /// zero on the wet branch.
    pub saturation: R,
}

impl<R: Real> Phase<R> {
    /// Room for a search, which [`restart`](Phase::restart) begins.
    #[inline(always)]
    pub fn blank(liquid: Liquid<R>) -> Self {
        let zero = R::of(0.0);
        Phase {
            quotas: [zero; N_NEUTRAL_SALTS],
            dissolved: [zero; N_NEUTRAL_SALTS],
            liquid,
            saturation: zero,
        }
    }

    /// Forgets the quotas, so that everything dissolves at the next call.
    #[inline(always)]
    pub fn restart(&mut self) {
        self.quotas = [R::of(UNLIMITED); N_NEUTRAL_SALTS];
    }

    /// Dissolves the salts up to their quotas, or wholly where `wet`.
    #[inline(always)]
    pub fn settle(
        &mut self,
        surroundings: &Surroundings<R>,
        salts: &Salts<R>,
        insoluble_water: R,
        wet: R::Mask,
    ) {
        let partly = !wet & !is_sulfate_rich(&salts.soluble);
        let mut ions = salts.soluble;
        unrolled!(index < N_NEUTRAL_SALTS, {
            self.dissolved[index] = salts.crystals[SALTS[index].electrolyte];
        });
        if R::anywhere(partly) {
            let water = self.balanced_water(surroundings, salts, insoluble_water);
            unrolled!(index < N_NEUTRAL_SALTS, {
                let (salt, amount) = (&SALTS[index], self.dissolved[index]);
                self.dissolved[index] =
                    R::select(partly, amount.min(self.quotas[index] * water), amount);
                let solid = amount - self.dissolved[index];
                ions[salt.cation] =
                    (ions[salt.cation] - solid * f64::from(salt.counts[0])).at_least(0.0);
                ions[salt.anion] = (ions[salt.anion] - solid).at_least(0.0);
            });
        }
        self.liquid = Liquid::new(ions, &surroundings.hydration, insoluble_water);
    }

    /// The water that the salts hold when each is dissolved up to its quota of that water.
    #[inline(always)]
    fn balanced_water(
        &self,
        surroundings: &Surroundings<R>,
        salts: &Salts<R>,
        insoluble_water: R,
    ) -> R {
        let zero = R::of(0.0);
        let per_electrolyte = &surroundings.hydration.per_electrolyte;
        let everything = dot(&salts.crystals, per_electrolyte) + insoluble_water + TRACE;
        // Newton's method from above on a concave, piecewise linear balance of water.
        let mut water = everything;
        for _ in 0..2 {
            let (mut anchored, mut growing) = (everything, zero);
            unrolled!(index < N_NEUTRAL_SALTS, {
                let salt = SALTS[index].electrolyte;
                let saturated = salts.crystals[salt].above(self.quotas[index] * water);
                let weight = R::select(saturated, per_electrolyte[salt], zero);
                anchored = anchored - salts.crystals[salt] * weight;
                growing = self.quotas[index].fma(weight, growing);
            });
            water =
                (anchored.max(everything * 1e-3) / growing.complement().at_least(1e-3)).min(water);
        }
        water
    }

    /// Moves each quota towards saturation of the present liquid, except where `wet`.
    #[inline(always)]
    pub fn revise(&mut self, surroundings: &Surroundings<R>, salts: &Salts<R>, wet: R::Mask) {
        self.saturation = R::select(wet, R::of(0.0), R::of(-10.0));
        if !R::anywhere(!wet) {
            return;
        }
        let (zero, dissolved) = (R::of(0.0), self.dissolved);
        let per_water = self.liquid.water.recip();
        unrolled!(index < N_NEUTRAL_SALTS, {
            let salt = &SALTS[index];
            let (cation, anion) =
                (self.liquid.molalities[salt.cation], self.liquid.molalities[salt.anion]);
            let product =
                if salt.counts[0] == 2 { cation * cation * anion } else { cation * anion };
            let saturation = product.at_least(1e-9).ln()
                + surroundings.solubilities[index].ln_in(&self.liquid.mixture);
            let factor =
                (saturation.within(-12.0, 12.0) * (-1.0 / ION_COUNT[salt.electrolyte])).exp();
            // The offset lets a salt that is absent find room once it appears.
            let offset = R::select(saturation.below(zero), R::of(3e-4), R::of(1e-7));
            let quota = (dissolved[index].fma(per_water, offset) * factor).at_most(UNLIMITED);
            self.quotas[index] = R::select(wet, self.quotas[index], quota);
            let present = salts.crystals[salt.electrolyte].above(salts.total * PRESENT);
            self.saturation =
                R::select(present & !wet, self.saturation.max(saturation), self.saturation);
        });
    }

    /// Where a bin holds no liquid.
    #[inline(always)]
    pub fn is_solid(
        &self,
        surroundings: &Surroundings<R>,
        salts: &Salts<R>,
        wet: R::Mask,
    ) -> R::Mask {
        if !R::anywhere(!wet) {
            return !wet;
        }
        let ions = &salts.ions;
        let all_salts = salts.total * 0.4 + ions[CA];
        let too_dry = must_crystallise(surroundings.air.relative_humidity, ions, &salts.crystals)
            | !surroundings.deliquescence.begins(&salts.crystals, all_salts * PRESENT);
        let dried_up = solutes(&self.liquid.ions).below(salts.total * LEAST_DISSOLVED);
        !wet & ((too_dry & !holds_sulfuric_acid(ions)) | dried_up)
    }
}
