//! Which of a bin's salts are dissolved: a flash calculation, iterated along with the sub-steps.
//!
//! At a fixed humidity, saturation depends on the liquid's composition and not on its amount. So each
//! salt gets a quota of the liquid, and the amount follows from the salts that do not fill theirs.

use super::salts::{Salts, solutes};
use super::saturation::{N_NEUTRAL_SALTS, of_neutral_salts};
use super::surroundings::Surroundings;
use crate::physics::activity::ION_COUNT;
use crate::physics::electrolytes::{TRACE, dot, salt};
use crate::physics::liquid::Liquid;
use crate::physics::solubility::{LEAST_DISSOLVED, SALTS};
use crate::physics::water::PRESENT;
use crate::real::{Real, exp_each, unrolled};

/// A quota that no salt fills, in µmol per µg of water.
const UNLIMITED: f64 = 10.0;
/// A quota changes by this power of its salt's saturation, if the salt has two ions. That is more
/// than a half because other salts supply some of those ions.
const SHARED_ION_REACH: f64 = 0.68;
/// Crystals below this share of a bin's solutes may only show that the search is unfinished.
const LEAST_CRYSTALS: f64 = 0.01;

/// The liquid of a bin. That of a sulfate-rich one holds all its salts.
#[derive(Clone, Copy)]
pub struct Phase<R> {
    /// How much of each salt the liquid can hold, in µmol per µg of its water.
    quotas: [R; N_NEUTRAL_SALTS],
    /// How much of each it does hold.
    dissolved: [R; N_NEUTRAL_SALTS],
    /// Its water is never zero.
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

    /// Dissolves all the salts.
    #[inline(always)]
    pub fn dissolve_all(&mut self, salts: &Salts<R>) {
        self.liquid.ions = salts.soluble;
        unrolled!(index < N_NEUTRAL_SALTS, {
            self.dissolved[index] = salts.crystals[SALTS[index].electrolyte];
        });
    }

    /// Takes back what exceeds the quotas of this much `water`, where `partly` holds.
    #[inline(always)]
    pub fn precipitate(&mut self, water: R, partly: R::Mask) {
        let ions = &mut self.liquid.ions;
        unrolled!(index < N_NEUTRAL_SALTS, {
            let (salt, amount) = (&SALTS[index], self.dissolved[index]);
            let dissolved = amount.min(self.quotas[index] * water);
            self.dissolved[index].set_where(partly, dissolved);
            let solid = R::select(partly, amount - dissolved, R::of(0.0));
            ions[salt.cation] =
                (ions[salt.cation] - solid * f64::from(salt.counts[0])).at_least(0.0);
            ions[salt.anion] = (ions[salt.anion] - solid).at_least(0.0);
        });
    }

    /// The water that the salts hold when each is dissolved up to its quota of that water.
    #[inline(always)]
    pub fn balanced_water(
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
                anchored = (-salts.crystals[salt]).fma(weight, anchored);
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
        let (zero, flashed) = (R::of(0.0), !wet);
        self.saturation = R::select(flashed, R::of(-10.0), zero);
        if !R::anywhere(flashed) {
            return;
        }
        let per_water = self.liquid.water.recip();
        let saturations = of_neutral_salts(surroundings, &self.liquid, per_water * 1000.0);
        let mut factors = saturations;
        unrolled!(index < N_NEUTRAL_SALTS, {
            let ions = ION_COUNT[SALTS[index].electrolyte];
            let reach = if ions == 2.0 { SHARED_ION_REACH } else { 1.0 / ions };
            factors[index] = saturations[index].within(-12.0, 12.0) * -reach;
        });
        let mut highest = self.saturation;
        let (factors, trace) = (exp_each(factors), salts.total * PRESENT);
        unrolled!(index < N_NEUTRAL_SALTS, {
            let saturation = saturations[index];
            // The offset lets a salt that is absent find room once it appears.
            let offset = R::select(saturation.below(zero), R::of(3e-4), R::of(1e-7));
            let quota = self.dissolved[index].fma(per_water, offset) * factors[index];
            self.quotas[index].set_where(flashed, quota.at_most(UNLIMITED));
            let present = salts.crystals[SALTS[index].electrolyte].above(trace) & flashed;
            highest = R::select(present, highest.max(saturation), highest);
        });
        self.saturation = highest;
    }

    /// Where too little is dissolved to count as a liquid.
    #[inline(always)]
    pub fn has_dried_up(&self, salts: &Salts<R>) -> R::Mask {
        solutes(&self.liquid.ions).below(salts.total * LEAST_DISSOLVED)
    }

    /// Where crystals of NH4NO3 or NH4Cl, which lead the [`SALTS`], stand in the liquid.
    #[inline(always)]
    pub fn has_volatile_crystals(&self, salts: &Salts<R>) -> R::Mask {
        let amounts = [salts.crystals[salt::NH4NO3], salts.crystals[salt::NH4CL]];
        let solid = (amounts[0] - self.dissolved[0]) + (amounts[1] - self.dissolved[1]);
        solid.above(salts.total * LEAST_CRYSTALS)
    }
}
