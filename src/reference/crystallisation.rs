//! The equilibrium between a solution and its salts, at a fixed water activity.
//!
//! Each salt in turn dissolves or precipitates towards saturation, which lowers the Gibbs energy.
//! The solution shrinks with what it loses, so successive sweeps form a slow geometric series,
//! which is summed by Aitken's rule.

use super::chemistry::Chemistry;
use super::phase::Liquid;
use crate::physics::activity::{Coefficient, Fits, ION_COUNT, fits, product_of};
use crate::physics::air::Air;
use crate::physics::electrolytes::{Electrolytes, Ions, free_acid, is_sulfate_rich, salt};
use crate::physics::equilibria::{Reaction, VantHoff, protons};
use crate::physics::water::Hydration;
use crate::species::aerosol::{CA, CL, CO3, MSA, NA, NH4, NO3, SO4};
use crate::species::{MOLAR_MASS, N_IONS};

/// The place of HSO4- among the species of a solution, which holds no carbonate.
const HSO4: usize = CO3;
const MOST_SWEEPS: usize = 40;
/// The most of an ion that one move takes out of solution.
const LARGEST_BITE: f64 = 0.9;
/// A bin with less than this share of its salts' mass in solution is solid.
const LEAST_DISSOLVED: f64 = 0.02;
/// Beside dissolved calcium, a salt precipitates only if it is this share of the bin's salts.
const LEAST_BESIDE_CALCIUM: f64 = 0.01;

/// A salt that can crystallise.
struct Salt {
    electrolyte: usize,
    cation: usize,
    /// How many of the cation, of the anion and of HSO4- a formula unit has.
    counts: [i32; 3],
    anion: usize,
    dissolution: Reaction,
    activity: Fits,
}

const fn solid(
    electrolyte: usize,
    (cation, anion): (usize, usize),
    counts: [i32; 3],
    dissolution: Reaction,
    fits: &Fits,
) -> Salt {
    let activity = product_of(&[(fits, ION_COUNT[electrolyte])]);
    Salt { electrolyte, cation, counts, anion, dissolution, activity }
}

const N_SOLIDS: usize = 9;
/// Solubility products from Zaveri et al. (2008). The first four never meet a sulfate-rich
/// solution, and the last three meet no other.
#[rustfmt::skip]
static SALTS: [Salt; N_SOLIDS] = [
    solid(salt::NH4NO3, (NH4, NO3), [1, 1, 0], [12.21, -10.4, 17.56], &fits::NH4NO3),
    solid(salt::NH4CL, (NH4, CL), [1, 1, 0], [17.37, -6.03, 16.92], &fits::NH4CL),
    solid(salt::NANO3, (NA, NO3), [1, 1, 0], [11.95, -8.22, 16.01], &fits::NANO3),
    solid(salt::NACL, (NA, CL), [1, 1, 0], [38.28, -1.52, 16.89], &fits::NACL),
    solid(salt::NH4_SULFATE, (NH4, SO4), [2, 1, 0], [1.04, -2.65, 38.57], &fits::NH4_SULFATE),
    solid(salt::NA_SULFATE, (NA, SO4), [2, 1, 0], [0.491, 0.98, 39.75], &fits::NA_SULFATE),
    solid(salt::LETOVICITE, (NH4, SO4), [3, 1, 1], [11.8, -5.19, 54.4], &fits::LETOVICITE),
    solid(salt::NH4HSO4, (NH4, SO4), [1, 0, 1], [117.0, -2.87, 15.83], &fits::NH4HSO4),
    solid(salt::NAHSO4, (NA, SO4), [1, 0, 1], [313.0, 0.8, 14.79], &fits::NAHSO4),
];

impl Salt {
    /// The species that a formula unit dissolves to, with their counts.
    fn species(&self) -> [(usize, i32); 3] {
        [(self.cation, self.counts[0]), (self.anion, self.counts[1]), (HSO4, self.counts[2])]
    }

    /// Adds `amount` of the salt to ions among which HSO4- counts as sulfate.
    fn add_to(&self, ions: &mut Ions<f64>, amount: f64) {
        ions[self.cation] += amount * f64::from(self.counts[0]);
        ions[self.anion] += amount * f64::from(self.counts[1] + self.counts[2]);
    }
}

/// For each salt and medium, the logarithm of its saturation ratio at unit molalities.
pub struct Solubilities([Coefficient<f64>; N_SOLIDS]);

impl Solubilities {
    pub fn new(air: &Air<f64>) -> Self {
        let law = VantHoff::at(air.temperature);
        Solubilities(SALTS.each_ref().map(|salt| {
            let constant = law.ln_constant(salt.dissolution);
            let activity = Coefficient::at(air.relative_humidity, &salt.activity);
            Coefficient(activity.0.map(|logarithm| logarithm - constant))
        }))
    }
}

/// The crystals in a partly dissolved bin.
#[derive(Clone, Copy)]
pub struct Solids {
    /// µmol/kg of each of the [`SALTS`].
    amounts: [f64; N_SOLIDS],
    /// The soluble ions that these crystals are part of.
    source: Ions<f64>,
}

impl Solids {
    pub const NONE: Self = Solids { amounts: [0.0; N_SOLIDS], source: [0.0; N_IONS] };

    pub fn are_none(&self) -> bool {
        self.amounts == Self::NONE.amounts
    }

    /// Whether there is solid NH4NO3 or NH4Cl.
    pub fn are_volatile(&self) -> bool {
        self.amounts[0] > 0.0 || self.amounts[1] > 0.0
    }

    /// Brings the crystals into equilibrium with the liquid, and returns that unless it dries up.
    ///
    /// `crystals` are the salts that the `soluble` ions would dry to, and `all_salts` is their
    /// amount with the insoluble ones.
    pub fn equilibrate(
        &mut self,
        chemistry: &Chemistry,
        hydration: &Hydration<f64>,
        hygroscopic_volume: f64,
        soluble: &Ions<f64>,
        crystals: &Electrolytes<f64>,
        all_salts: f64,
    ) -> Option<Liquid> {
        self.follow(soluble);
        let least = if soluble[CA] > 0.0 { LEAST_BESIDE_CALCIUM * all_salts } else { -1.0 };
        let allowed = SALTS.each_ref().map(|salt| crystals[salt.electrolyte] > least);
        let least_dissolved = LEAST_DISSOLVED * mass(soluble);
        let mut last_moves = [0.0; N_SOLIDS];
        let mut sweeps = 0;
        loop {
            let liquid = Liquid::new(self.dissolved(), hydration, hygroscopic_volume);
            if liquid.water <= 0.0 {
                return None;
            }
            sweeps += 1;
            let (moves, worst) = self.sweep(chemistry, hydration, &liquid, &allowed);
            let dry = mass(&liquid.ions) < least_dissolved;
            if worst < 0.01 || sweeps == MOST_SWEEPS || dry && moves.iter().sum::<f64>() <= 0.0 {
                return (!dry).then_some(liquid);
            }
            for index in 0..N_SOLIDS {
                self.amounts[index] -= moves[index];
            }
            last_moves =
                if self.extrapolate(&moves, &last_moves) { [0.0; N_SOLIDS] } else { moves };
        }
    }

    /// Shrinks each salt with the ion of it that has fallen most, so that all stay in the liquid.
    fn follow(&mut self, soluble: &Ions<f64>) {
        let (acid, old_acid) = (free_acid(soluble).max(0.0), free_acid(&self.source));
        for (salt, amount) in SALTS.iter().zip(&mut self.amounts) {
            if *amount > 0.0 {
                let kept = |ion: usize| soluble[ion] / self.source[ion];
                let acid_kept = if salt.counts[2] > 0 { acid / old_acid.max(acid) } else { 1.0 };
                *amount *= kept(salt.cation).min(kept(salt.anion)).min(acid_kept);
            }
        }
        self.source = *soluble;
    }

    /// The ions that are not in the crystals.
    fn dissolved(&self) -> Ions<f64> {
        let mut ions = self.source;
        for (salt, amount) in SALTS.iter().zip(self.amounts) {
            salt.add_to(&mut ions, -amount);
        }
        ions.map(|amount| amount.max(0.0))
    }

    /// How much of each salt should dissolve, and the largest departure from saturation.
    fn sweep(
        &self,
        chemistry: &Chemistry,
        hydration: &Hydration<f64>,
        liquid: &Liquid,
        allowed: &[bool; N_SOLIDS],
    ) -> ([f64; N_SOLIDS], f64) {
        // In mg/kg, so that an amount over it is a molality.
        let mut water = liquid.water * 1e-3;
        let mut species = liquid.ions;
        let rich = is_sulfate_rich(&liquid.ions);
        if rich {
            let dissociation = chemistry.solutions.dissociation(&liquid.mixture);
            let protons = protons(free_acid(&species) / water, species[SO4] / water, dissociation);
            species[HSO4] = species[SO4] * protons / (protons + dissociation);
            species[SO4] *= dissociation / (protons + dissociation);
        }

        let solubilities = chemistry.solubilities();
        let (mut moves, mut worst) = ([0.0; N_SOLIDS], 0.0_f64);
        for (index, salt) in SALTS.iter().enumerate() {
            let solid = self.amounts[index];
            let possible = allowed[index] && if rich { index >= 4 } else { index < 6 };
            if !possible && solid == 0.0 {
                continue;
            }
            let (mut product, mut stiffness, mut stock) = (1.0, 0.0, f64::INFINITY);
            for (ion, count) in salt.species() {
                if count > 0 {
                    let (molality, count) = (species[ion] / water, f64::from(count));
                    product *= if count == 1.0 {
                        molality
                    } else if count == 2.0 {
                        molality * molality
                    } else {
                        molality * molality * molality
                    };
                    stiffness += count * count / species[ion];
                    stock = stock.min(species[ion] / count);
                }
            }
            let saturation = if possible && product > 0.0 {
                product * solubilities.0[index].ln_in(&liquid.mixture).exp()
            } else {
                0.0
            };
            if saturation <= 1.0 && solid == 0.0 {
                continue;
            }
            worst = worst.max((saturation - 1.0).abs());

            // Newton's step, with the water that the salt brings along, in the power of the
            // saturation ratio that falls short rather than overshoots.
            let own_water = hydration.per_electrolyte[salt.electrolyte] * 1e-3;
            let dilution = ION_COUNT[salt.electrolyte] * own_water / water;
            let stiffness = (stiffness - dilution).max(stiffness * 0.3);
            let amount = if saturation == 0.0 {
                solid
            } else if saturation < 1.0 {
                (2.0 * (saturation.sqrt().recip() - 1.0) / stiffness).min(solid)
            } else {
                ((saturation.recip() - 1.0) / stiffness).max(-LARGEST_BITE * stock)
            };
            for (ion, count) in salt.species() {
                species[ion] += amount * f64::from(count);
            }
            water = (water + amount * own_water).max(water * (1.0 - LARGEST_BITE));
            moves[index] = amount;
        }
        (moves, worst)
    }

    /// Jumps ahead if two sweeps have moved the same way, and says whether it did.
    fn extrapolate(&mut self, moves: &[f64; N_SOLIDS], last: &[f64; N_SOLIDS]) -> bool {
        let dot = crate::physics::electrolytes::dot;
        let (along, size, last_size): (f64, f64, f64) =
            (dot(moves, last), dot(moves, moves), dot(last, last));
        if along * along <= 0.9 * size * last_size {
            return false;
        }
        let ratio = (along / last_size).min(0.95);
        let mut jump = ratio / (1.0 - ratio);
        let mut change = [0.0; N_IONS];
        for (index, salt) in SALTS.iter().enumerate() {
            salt.add_to(&mut change, moves[index]);
            if moves[index] * jump > self.amounts[index] {
                jump = self.amounts[index] / moves[index];
            }
        }
        let dissolved = self.dissolved();
        let acid = (
            free_acid(&dissolved),
            -free_acid(&change).abs() * f64::from(u8::from(moves[6..].iter().any(|m| *m != 0.0))),
        );
        for (stock, change) in dissolved.into_iter().zip(change).chain([acid]) {
            if change * jump < -LARGEST_BITE * stock.max(0.0) {
                jump = -LARGEST_BITE * stock.max(0.0) / change;
            }
        }
        for index in 0..N_SOLIDS {
            self.amounts[index] = (self.amounts[index] - moves[index] * jump).max(0.0);
        }
        true
    }
}

/// µg/kg.
fn mass(ions: &Ions<f64>) -> f64 {
    [SO4, NO3, CL, MSA, NH4, NA, CA].iter().map(|&ion| ions[ion] * MOLAR_MASS[ion]).sum()
}
