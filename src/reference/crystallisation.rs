//! The equilibrium between a solution and its salts, at a fixed water activity.
//!
//! Each salt in turn dissolves or precipitates towards saturation. The solution shrinks with what
//! it loses, so successive sweeps form a slow geometric series, which is summed by Aitken's rule.

use super::chemistry::Chemistry;
use super::phase::Solvent;
use crate::physics::activity::ION_COUNT;
use crate::physics::electrolytes::{Electrolytes, Ions, dot, free_acid, is_sulfate_rich};
use crate::physics::liquid::Liquid;
use crate::physics::solubility::{LEAST_DISSOLVED, N_SOLIDS, SALTS, Salt};
use crate::real::unrolled;
use crate::species::aerosol::{CA, CO3, SO4};
use crate::species::{MOLAR_MASS, N_IONS};

/// The place of HSO4- among the ions of a solution, which holds no carbonate.
const HSO4: usize = CO3;
/// A salt within this share of saturation is in equilibrium.
const TOLERANCE: f64 = 0.02;
const MOST_SWEEPS: usize = 40;
/// The most of an ion, or of the water, that one move takes out of solution.
const LARGEST_BITE: f64 = 0.9;
/// A salt's own water is taken to cancel at most this share of its effect on its saturation.
const MOST_DILUTION: f64 = 0.7;
/// Two sweeps go the same way if the squared cosine between them exceeds this.
const ALIGNED: f64 = 0.9;
/// The highest ratio of successive sweeps that is trusted.
const SLOWEST_DECAY: f64 = 0.95;
/// Beside dissolved calcium, a salt precipitates only if it is this share of the bin's salts.
const LEAST_BESIDE_CALCIUM: f64 = 0.01;

/// µmol/kg of each of the [`SALTS`].
type Amounts = [f64; N_SOLIDS];

/// The crystals in a partly dissolved bin.
#[derive(Clone, Copy)]
pub struct Solids {
    amounts: Amounts,
    /// The soluble ions that the crystals are part of, with their acid in the place of [`HSO4`].
    stocks: Ions<f64>,
}

impl Solids {
    pub const NONE: Self = Solids { amounts: [0.0; N_SOLIDS], stocks: [0.0; N_IONS] };

    pub fn are_none(&self) -> bool {
        self.amounts == Self::NONE.amounts
    }

    /// The electrolytes that are solid, with their amounts.
    pub fn present(&self) -> impl Iterator<Item = (usize, f64)> {
        let electrolytes = SALTS.iter().map(|salt| salt.electrolyte);
        electrolytes.zip(self.amounts).filter(|&(_, amount)| amount > 0.0)
    }

    /// How much of an electrolyte is solid.
    #[inline]
    pub fn amount(&self, electrolyte: usize) -> f64 {
        let place = SALTS.iter().position(|salt| salt.electrolyte == electrolyte);
        place.map_or(0.0, |place| self.amounts[place])
    }

    /// The share of an ion that is in the liquid and not in the crystals; never quite zero.
    #[inline]
    pub fn dissolved_share(&self, ion: usize, liquid: &Liquid<f64>) -> f64 {
        let (dissolved, stock) = (liquid.ions[ion], self.stocks[ion]);
        if dissolved < stock { (dissolved / stock).max(1e-9) } else { 1.0 }
    }

    /// Brings the crystals into equilibrium with the liquid, and returns that unless it dries up.
    ///
    /// `crystals` are the salts that the `soluble` ions would dry to, and `all_salts` is their
    /// amount with the insoluble ones.
    pub fn equilibrate(
        &mut self,
        chemistry: &Chemistry,
        solvent: &Solvent,
        soluble: &Ions<f64>,
        crystals: &Electrolytes<f64>,
        all_salts: f64,
    ) -> Option<Liquid<f64>> {
        self.follow(soluble);
        let least = if soluble[CA] > 0.0 { LEAST_BESIDE_CALCIUM * all_salts } else { 0.0 };
        let allowed = SALTS.each_ref().map(|salt| crystals[salt.electrolyte] >= least);
        let least_dissolved = LEAST_DISSOLVED * dot(soluble, &MOLAR_MASS);
        let mut last_moves = [0.0; N_SOLIDS];
        let mut sweeps = 0;
        loop {
            let mut dissolved = self.less(&self.amounts).map(|amount| amount.max(0.0));
            dissolved[HSO4] = 0.0;
            let liquid = solvent.dissolve(dissolved)?;
            let (moves, departure) = self.sweep(chemistry, solvent, &liquid, &allowed);
            sweeps += 1;
            let dry = dot(&dissolved, &MOLAR_MASS) < least_dissolved;
            let drying = dry && moves.iter().sum::<f64>() <= 0.0;
            if departure < TOLERANCE || drying || sweeps == MOST_SWEEPS {
                return (!dry).then_some(liquid);
            }
            self.dissolve(&moves, 1.0);
            last_moves = match self.remaining_sweeps(&moves, &last_moves) {
                Some(times) => {
                    self.dissolve(&moves, times);
                    [0.0; N_SOLIDS]
                }
                None => moves,
            };
        }
    }

    /// Shrinks each salt with the ion of it that has fallen most, so that all stay in the liquid.
    fn follow(&mut self, soluble: &Ions<f64>) {
        let mut stocks = *soluble;
        stocks[HSO4] = free_acid(soluble).max(0.0);
        for (salt, amount) in SALTS.iter().zip(&mut self.amounts) {
            if *amount > 0.0 {
                let kept = |ion: usize| stocks[ion] / self.stocks[ion];
                let acid = if salt.counts[2] > 0 { kept(HSO4) } else { f64::MAX };
                *amount *= kept(salt.cation).min(kept(salt.anion)).min(acid);
            }
        }
        self.stocks = stocks;
    }

    /// The stocks less the ions of these salts.
    fn less(&self, amounts: &Amounts) -> Ions<f64> {
        let ions = ions_of(amounts);
        std::array::from_fn(|ion| self.stocks[ion] - ions[ion])
    }

    fn dissolve(&mut self, moves: &Amounts, times: f64) {
        for (amount, moved) in self.amounts.iter_mut().zip(moves) {
            *amount = (*amount - moved * times).max(0.0);
        }
    }

    /// How much of each salt should dissolve, and the largest departure from saturation.
    #[expect(unused_assignments, reason = "the loop is written out, last turn included")]
    fn sweep(
        &self,
        chemistry: &Chemistry,
        solvent: &Solvent,
        liquid: &Liquid<f64>,
        allowed: &[bool; N_SOLIDS],
    ) -> (Amounts, f64) {
        // In mg/kg, so that an amount over it is a molality.
        let mut water = liquid.water * 1e-3;
        let mut ions = liquid.ions;
        let rich = is_sulfate_rich(&ions);
        if rich {
            let dissociation = chemistry.solutions.dissociation(&liquid.mixture);
            let protons = liquid.protons(dissociation);
            ions[HSO4] = ions[SO4] * protons / (protons + dissociation);
            ions[SO4] *= dissociation / (protons + dissociation);
        }

        let solubilities = chemistry.solubilities();
        let (mut moves, mut departure) = ([0.0; N_SOLIDS], 0.0_f64);
        let mut per_water = water.recip();
        unrolled!(index < N_SOLIDS, {
            'salt: {
                let (salt, solid) = (&SALTS[index], self.amounts[index]);
                let mut saturation = 0.0;
                if allowed[index] && suits(salt, rich) {
                    saturation = 1.0;
                    each_ion(salt, |ion, count| saturation *= (ions[ion] * per_water).powi(count));
                }
                if saturation > 0.0 {
                    saturation *= solubilities[index].ln_in(&liquid.mixture).exp();
                }
                if saturation <= 1.0 && solid == 0.0 {
                    break 'salt;
                }
                departure = departure.max((saturation - 1.0).abs());

                // The derivative of the logarithm of the saturation by the amount dissolved.
                let (mut stiffness, mut stock) = (0.0, f64::INFINITY);
                each_ion(salt, |ion, count| {
                    stiffness += f64::from(count * count) / ions[ion];
                    stock = stock.min(ions[ion] * f64::from(count).recip());
                });
                let own_water = solvent.hydration.per_electrolyte[salt.electrolyte] * 1e-3;
                let dilution = ION_COUNT[salt.electrolyte] * own_water * per_water;
                stiffness -= dilution.min(stiffness * MOST_DILUTION);

                // Newton's step, in the power of the saturation that tends to fall short.
                moves[index] = if saturation == 0.0 {
                    solid
                } else if saturation < 1.0 {
                    (2.0 * (saturation.sqrt().recip() - 1.0) / stiffness).min(solid)
                } else {
                    ((saturation.recip() - 1.0) / stiffness).max(-LARGEST_BITE * stock)
                };
                add(&mut ions, salt, moves[index]);
                water = (water + moves[index] * own_water).max(water * (1.0 - LARGEST_BITE));
                per_water = water.recip();
            }
        });
        (moves, departure)
    }

    /// If two sweeps have gone the same way: the sum of those to come, as a multiple of the latest.
    fn remaining_sweeps(&self, moves: &Amounts, last: &Amounts) -> Option<f64> {
        let (along, last_size) = (dot(moves, last), dot(last, last));
        if along * along <= ALIGNED * dot(moves, moves) * last_size {
            return None;
        }
        let ratio = (along / last_size).min(SLOWEST_DECAY);
        let mut times = ratio / (1.0 - ratio);
        let solid_losses = self.amounts.into_iter().zip(*moves);
        let liquid_losses = (self.less(&self.amounts).into_iter().zip(ions_of(moves)))
            .map(|(dissolved, gain)| (LARGEST_BITE * dissolved.max(0.0), -gain));
        for (stock, loss) in solid_losses.chain(liquid_losses) {
            if loss * times > stock {
                times = stock / loss;
            }
        }
        Some(times)
    }
}

/// Visits the ions that a formula unit of a salt dissolves to, with their counts.
#[inline(always)]
fn each_ion(salt: &Salt, mut visit: impl FnMut(usize, i32)) {
    unrolled!(place < 3, {
        if salt.counts[place] > 0 {
            visit([salt.cation, salt.anion, HSO4][place], salt.counts[place]);
        }
    });
}

/// Whether a salt can stand in a solution that is sulfate-rich, or in one that is not.
fn suits(salt: &Salt, rich: bool) -> bool {
    if rich { salt.anion == SO4 } else { salt.counts[2] == 0 }
}

#[inline(always)]
fn add(ions: &mut Ions<f64>, salt: &Salt, amount: f64) {
    each_ion(salt, |ion, count| ions[ion] += amount * f64::from(count));
}

/// The ions in these salts, with each HSO4- counted both as acid and as sulfate.
fn ions_of(amounts: &Amounts) -> Ions<f64> {
    let mut ions = [0.0; N_IONS];
    unrolled!(index < N_SOLIDS, { add(&mut ions, &SALTS[index], amounts[index]) });
    ions[SO4] += ions[HSO4];
    ions
}
