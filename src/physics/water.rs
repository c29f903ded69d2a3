//! Aerosol water by the Zdanovskii-Stokes-Robinson rule, and the hysteresis that `hysw` carries.

use super::electrolytes::{Electrolytes, Ions, N_ELECTROLYTES, TRACE, dot, salt};
use crate::cell::Bin;
use crate::real::{Real, unrolled};
use crate::species::DENSITY;
use crate::species::aerosol::{BC, CA, CL, CO3, MSA, NA, NH4, NO3, OC, OIN, SO4};

/// Below this water activity a bin on the wet branch crystallises.
pub const CRYSTALLISATION_ACTIVITY: f64 = 0.35;
/// The share of a bin's electrolytes below which a salt does not affect its phase.
pub const PRESENT: f64 = 1e-4;
/// The fits for binary solutions are held constant below this water activity.
pub const LOWEST_ACTIVITY: f64 = 0.1;
/// WRF-Chem's `water` and `hysw` are this many times the water reckoned here, because it converts
/// to moles and back with different molar masses.
pub const HOST_WATER: f64 = 18.016 / 18.0;
/// Above this water activity molality is proportional to its logarithm.
const DILUTE_ACTIVITY: f64 = 0.97;
/// The water activity at which `hysw` is reckoned.
const HYSTERESIS_ACTIVITY: f64 = 0.6;
/// Moles in a kg of water.
const WATER_MOLALITY: f64 = 55.509;

/// For each electrolyte's pure solution, its mole fraction as a polynomial in water activity, and
/// its molality over -ln(activity) when dilute: Zaveri et al. (2005), as WRF-Chem 4.7.1 has them.
const BINARY: [([f64; 6], f64); 15] = [
    ([0.43507, 6.3822, -30.19797, 53.3647, -43.44203, 13.46158], 33.4049), // NH4NO3
    ([0.45309, 2.65606, -14.773, 26.2936, -20.5735, 5.94255], 30.8888),    // NH4Cl
    ([1.34966, -5.20116, 11.49011, -14.4138, 9.07037, -2.29769], 32.2756), // NaNO3
    ([0.42922, -1.17718, 2.80208, -4.51097, 3.76963, -1.31359], 29.8375),  // NaCl
    ([0.38895, -1.16013, 2.16819, -2.23079, 1.00268, -0.16923], 18.3661),  // Ca(NO3)2
    ([0.29891, -1.31104, 3.68759, -5.81708, 4.6752, -1.53223], 20.8792),   // CaCl2
    ([1.30894, -7.09922, 20.62831, -32.19965, 25.17026, -7.81632], 28.0811), // (NH4)2SO4
    ([0.39888, -1.2715, 3.42792, -5.92632, 5.33351, -1.96541], 27.6889),   // Na2SO4
    ([0.75876, -3.31529, 9.26392, -14.89799, 12.08781, -3.89958], 28.8257), // HNO3
    ([0.31133, -0.79688, 1.93995, -3.31582, 2.93513, -1.07268], 27.7108),  // HCl
    ([0.32751, -1.00692, 2.5975, -4.40014, 3.88212, -1.39916], 26.7347),   // H2SO4
    ([1.1551, -3.20815, 2.71141, 2.01155, -4.71014, 2.04616], 29.4779),    // NH4HSO4
    ([1.10725, -5.17978, 12.29534, -16.32545, 11.29274, -3.19164], 14.7178), // (NH4)3H(SO4)2
    ([0.62764, -1.6352, 4.62531, -10.06925, 10.33547, -3.88729], 28.3367), // NaHSO4
    ([0.3148, -1.01087, 2.44029, -3.66095, 2.77632, -0.86058], 14.2184),   // Na3H(SO4)2
];
/// The electrolytes that stand in for the four methanesulfonates, which have no fits.
const STAND_INS: [usize; 4] = [salt::NH4HSO4, salt::NAHSO4, salt::CA_NITRATE, salt::H2SO4];

/// The water that solutes hold at one water activity.
#[derive(Clone, Copy, Debug)]
pub struct Hydration<R> {
    /// µg of water per µmol of each electrolyte: 1000 over its binary molality.
    pub per_electrolyte: Electrolytes<R>,
    /// The volume of water per [`hygroscopic_volume`].
    pub per_volume: R,
}

impl<R: Real> Hydration<R> {
    /// The table for a water activity between 0 and 1, both excluded.
    #[inline(always)]
    pub fn at(activity: R) -> Self {
        let fitted = activity.within(LOWEST_ACTIVITY, DILUTE_ACTIVITY);
        let concentrated = activity.below(R::of(DILUTE_ACTIVITY));
        // -ln(1 - x), to 1e-5 of its value where it is used.
        let deficit = activity.complement();
        let logarithm = deficit * deficit.polynomial(&[1.0, 1.0 / 2.0, 1.0 / 3.0]);
        let dilute = logarithm.recip();
        let mut per_electrolyte = [R::of(0.0); N_ELECTROLYTES];
        unrolled!(index < BINARY.len(), {
            let (fit, slope) = &BINARY[index];
            let water = (fitted.polynomial(fit).recip() - 1.0) * (1000.0 / WATER_MOLALITY);
            per_electrolyte[index] = R::select(concentrated, water, dilute * (1000.0 / slope));
        });
        for index in 0..STAND_INS.len() {
            per_electrolyte[BINARY.len() + index] = per_electrolyte[STAND_INS[index]];
        }
        Hydration { per_electrolyte, per_volume: activity / deficit }
    }

    /// The water on dissolved electrolytes and a [`hygroscopic_volume`], µg/kg.
    #[inline(always)]
    pub fn water(&self, dissolved: &Electrolytes<R>, hygroscopic_volume: R) -> R {
        hygroscopic_volume.fma(self.per_volume, dot(dissolved, &self.per_electrolyte))
    }
}

/// The volume of a bin's insoluble matter, weighted by its κ-Köhler hygroscopicity, in µg/kg of water.
#[inline(always)]
pub fn hygroscopic_volume<R: Real>(bin: &Bin<R>) -> R {
    bin[OIN] * (0.068 / DENSITY[OIN])
        + bin[OC] * (1e-4 / DENSITY[OC])
        + bin[BC] * (1e-6 / DENSITY[BC])
}

/// µg of water per µmol of each electrolyte at [`HYSTERESIS_ACTIVITY`].
const HYSTERESIS_WATER: Electrolytes<f64> = {
    let mut water = [0.0; N_ELECTROLYTES];
    let mut index = 0;
    while index < N_ELECTROLYTES {
        let fitted = if index < BINARY.len() { index } else { STAND_INS[index - BINARY.len()] };
        let ([a, b, c, d, e, f], x) = (BINARY[fitted].0, HYSTERESIS_ACTIVITY);
        let mole_fraction = a + x * (b + x * (c + x * (d + x * (e + x * f))));
        water[index] = (1.0 / mole_fraction - 1.0) * (1000.0 / WATER_MOLALITY);
        index += 1;
    }
    water
};

/// The `hysw` of a bin on the wet branch, µg/kg, from its salts
/// [`as_crystals`](super::electrolytes::as_crystals).
#[inline(always)]
pub fn hysteresis_water<R: Real>(crystals: &Electrolytes<R>) -> R {
    let mut water = crystals[0] * HYSTERESIS_WATER[0];
    for index in 1..N_ELECTROLYTES {
        water = crystals[index].fma(R::of(HYSTERESIS_WATER[index]), water);
    }
    water
}

/// Where a bin is solid whatever its history: in dry air, unless it is acid or holds calcium
/// nitrate or chloride. `ions` are all of the bin's, insoluble ones included.
#[inline(always)]
pub fn must_crystallise<R: Real>(
    activity: R,
    ions: &Ions<R>,
    crystals: &Electrolytes<R>,
) -> R::Mask {
    let cations = ions[NH4] + ions[NA] + ions[CA] * 2.0;
    let acid =
        !cations.above(ions[SO4] + ions[MSA] * 0.5) & ions[SO4].max(ions[MSA]).above(R::of(0.0));
    let all_salts = ions[SO4] + ions[MSA] + ions[NO3] + ions[CL] + ions[CO3] + TRACE;
    let calcium_salt = crystals[salt::CA_NITRATE].max(crystals[salt::CA_CHLORIDE]);
    activity.below(R::of(CRYSTALLISATION_ACTIVITY))
        & !acid
        & !calcium_salt.above(all_salts * PRESENT)
}

/// Where a bin that comes with this `hysw` was on the wet branch, given its [`hysteresis_water`].
///
/// Transport mixes wet and dry particles, and the majority decides.
#[inline(always)]
pub fn was_wet<R: Real>(hysw: R, hysteresis_water: R) -> R::Mask {
    hysw.above(hysteresis_water * 0.5)
}
