//! The salts that can crystallise from a solution, and their solubilities.

use super::activity::{Coefficient, Fits, ION_COUNT, fits, product_of};
use super::electrolytes::salt;
use super::equilibria::{Reaction, VantHoff};
use crate::real::Real;
use crate::species::aerosol::{CL, NA, NH4, NO3, SO4};

/// A bin with less than this share of its salts in solution is solid.
pub const LEAST_DISSOLVED: f64 = 0.02;
/// A bin with a larger share of mineral solids in its dry mass never joins the wet branch.
pub const MOST_MINERAL: f64 = 0.3;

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
