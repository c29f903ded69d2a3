//! The salts that can crystallise from a solution, and their solubilities.

use super::activity::{Coefficient, Fits, ION_COUNT, fits, product_of};
use super::electrolytes::{Ions, calcite, salt};
use super::equilibria::{Reaction, VantHoff};
use crate::cell::Bin;
use crate::real::Real;
use crate::species::MOLAR_MASS;
use crate::species::aerosol::{CA, CL, CO3, MSA, NA, NH4, NO3, OIN, SO4};

/// A bin with less than this share of its salts in solution is solid.
pub const LEAST_DISSOLVED: f64 = 0.02;
/// A bin with a larger share of mineral solids in its dry mass never joins the wet branch.
pub const MOST_MINERAL: f64 = 0.3;

/// The dust, gypsum and calcite in a bin with these ions, µg/kg.
#[inline(always)]
pub fn mineral_mass<R: Real>(bin: &Bin<R>, ions: &Ions<R>) -> R {
    let gypsum = ions[CA].min(ions[SO4]) * (MOLAR_MASS[CA] + MOLAR_MASS[SO4]);
    bin[OIN] + gypsum + calcite(ions) * (MOLAR_MASS[CA] + MOLAR_MASS[CO3])
}

/// Where a bin has too few cations to bind its sulfuric acid, which is liquid at any humidity.
#[inline(always)]
pub fn holds_sulfuric_acid<R: Real>(ions: &Ions<R>) -> R::Mask {
    (ions[NH4] + ions[NA] + ions[CA] * 2.0).below(ions[SO4] + ions[MSA] * 0.5)
}

/// A salt that can crystallise.
pub struct Salt {
    /// Its place among the electrolytes.
    pub electrolyte: usize,
    /// Its cation's place among the ions.
    pub cation: usize,
    /// Its anion's place among the ions.
    pub anion: usize,
    /// How many of the cation, of the anion and of HSO4- a formula unit has.
    pub counts: [i32; 3],
    dissolution: Reaction,
    activity: Fits,
}

impl Salt {
    /// The logarithm of the saturation ratio at unit molalities, in each medium.
    #[inline(always)]
    pub fn ln_saturation<R: Real>(&self, law: &VantHoff<R>, activity: R) -> Coefficient<R> {
        let constant = law.ln_constant(self.dissolution);
        let mut logarithms = Coefficient::at(activity, &self.activity);
        for logarithm in &mut logarithms.0 {
            *logarithm = *logarithm - constant;
        }
        logarithms
    }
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

/// The number of [`SALTS`].
pub const N_SOLIDS: usize = 9;
/// Solubility products from Zaveri et al. (2008). The first four never meet a sulfate-rich
/// solution, and the last three meet no other.
#[rustfmt::skip]
pub const SALTS: [Salt; N_SOLIDS] = [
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
