//! Makes a bin's ions into salts, which transport and emissions need not have left them.

use super::Gases;
use crate::physics::electrolytes::{Ions, as_crystals, free_acid, salt, soluble};
use crate::species::aerosol::{CA, CL, NH4, NO3, SO4};
use crate::species::gas::{HCL, HNO3, NH3};

/// Releases the ammonium, nitrate and chloride that have no partner, and gives sodium that has none
/// what HCl there is.
pub fn balance(ions: &mut Ions<f64>, gases: &mut Gases) {
    let soluble = soluble(ions);
    let crystals = as_crystals(&soluble);
    let lacking = soluble[CL] - ions[CL];
    let released = [
        (NH4, NH3, ions[NH4] - soluble[NH4]),
        (NO3, HNO3, crystals[salt::HNO3].min(ions[NO3])),
        (CL, HCL, crystals[salt::HCL].min(ions[CL]) - lacking.min(gases[HCL])),
    ];
    for (ion, gas, amount) in released {
        ions[ion] -= amount;
        gases[gas] += amount;
    }
}

/// The charge of the sodium and calcium that no strong acid has neutralised, if it is more than
/// rounding leaves.
pub fn alkalinity(ions: &Ions<f64>) -> Option<f64> {
    let alkalinity = -(free_acid(ions) + ions[NH4]);
    (alkalinity > 1e-9 * (ions[SO4] + ions[NO3] + ions[CL] + ions[CA])).then_some(alkalinity)
}
