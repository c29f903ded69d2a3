//! Equilibrium constants (Zaveri et al. 2008), and the gases at the surface of a solution.
//!
//! Gases are in µmol per kg of dry air and solutes in mol per kg of water.

use super::activity::{
    AMMONIUM_NITRATE, AMMONIUM_OVER_PROTON, BISULFATE_DISSOCIATION, Coefficient, Mixture,
    NITRIC_OVER_HYDROCHLORIC,
};
use super::electrolytes::{Ions, TRACE, free_acid};
use crate::real::Real;
use crate::species::aerosol::{CL, NH4, NO3, SO4};

/// The temperature at which the constants are tabulated, K.
const STANDARD_TEMPERATURE: f64 = 298.15;
/// The gas constant, atm m³ / (µmol K).
const GAS_CONSTANT: f64 = 8.2056e-11;
/// The least molality of which a logarithm is taken.
const LEAST_MOLALITY: f64 = 1e-7;

/// A reaction's constant at 298.15 K, then its enthalpy and heat-capacity terms.
pub type Reaction = [f64; 3];

/// NH3(g) = NH3(aq), per atm.
const AMMONIA_DISSOLUTION: Reaction = [57.64, 13.79, -5.39];
/// NH3(aq) + H2O = NH4+ + OH-.
const AMMONIA_HYDROLYSIS: Reaction = [1.805e-5, -1.50, 26.92];
/// H2O = H+ + OH-.
const WATER_DISSOCIATION: Reaction = [1.01e-14, -22.52, 26.92];
/// HNO3(g) = H+ + NO3-, per atm.
const NITRIC_DISSOLUTION: Reaction = [2.63e6, 29.17, 16.83];
/// HCl(g) = H+ + Cl-, per atm.
const HYDROCHLORIC_DISSOLUTION: Reaction = [2.00e6, 30.20, 19.91];
/// HSO4- = H+ + SO4--.
const BISULFATE: Reaction = [1.0502e-2, 8.85, 25.14];
/// NH4NO3(s) = NH3(g) + HNO3(g), atm².
const NITRATE_SUBLIMATION: Reaction = [4.72e-17, -74.38, 6.12];
/// NH4Cl(s) = NH3(g) + HCl(g), atm².
const CHLORIDE_SUBLIMATION: Reaction = [8.43e-17, -71.00, 2.40];

/// The two functions of temperature that every constant depends on.
#[derive(Clone, Copy, Debug)]
pub struct VantHoff<R> {
    enthalpy: R,
    heat_capacity: R,
}

impl<R: Real> VantHoff<R> {
    /// At a temperature in K.
    #[inline(always)]
    pub fn at(temperature: R) -> Self {
        let ratio = R::of(STANDARD_TEMPERATURE) / temperature;
        VantHoff { enthalpy: ratio - 1.0, heat_capacity: ratio.ln() - (ratio - 1.0) }
    }

    /// The natural logarithm of a reaction's constant.
    #[inline(always)]
    pub fn ln_constant(&self, [standard, enthalpy, heat_capacity]: Reaction) -> R {
        self.enthalpy * enthalpy + self.heat_capacity * heat_capacity + standard.ln()
    }
}

/// Natural logarithms of the constants that tie the gases to solutions and solids.
#[derive(Clone, Copy, Debug)]
pub struct Constants<R> {
    /// NH3(g) H+ / NH4+.
    pub ammonia: R,
    /// HNO3(g) / (H+ NO3-).
    pub nitric: R,
    /// HCl(g) / (H+ Cl-).
    pub hydrochloric: R,
    /// H+ SO4-- / HSO4-.
    pub bisulfate: R,
    /// NH3(g) HNO3(g) over solid NH4NO3.
    pub solid_nitrate: R,
    /// NH3(g) HCl(g) over solid NH4Cl.
    pub solid_chloride: R,
}

impl<R: Real> Constants<R> {
    /// At a temperature in K and a density of dry air in kg/m³.
    #[inline(always)]
    pub fn at(temperature: R, dry_density: R) -> Self {
        let law = VantHoff::at(temperature);
        let per_atmosphere = -(temperature * dry_density * GAS_CONSTANT).ln();
        Constants {
            ammonia: per_atmosphere + law.ln_constant(WATER_DISSOCIATION)
                - law.ln_constant(AMMONIA_HYDROLYSIS)
                - law.ln_constant(AMMONIA_DISSOLUTION),
            nitric: per_atmosphere - law.ln_constant(NITRIC_DISSOLUTION),
            hydrochloric: per_atmosphere - law.ln_constant(HYDROCHLORIC_DISSOLUTION),
            bisulfate: law.ln_constant(BISULFATE),
            solid_nitrate: per_atmosphere * 2.0 + law.ln_constant(NITRATE_SUBLIMATION),
            solid_chloride: per_atmosphere * 2.0 + law.ln_constant(CHLORIDE_SUBLIMATION),
        }
    }
}

/// Natural logarithms of the gases in equilibrium with a flat solution, in the combinations that do
/// not depend on its pH.
#[derive(Clone, Copy, Debug)]
pub struct Surface<R> {
    /// NH3 HNO3.
    pub nitrate_product: R,
    /// NH3 HCl.
    pub chloride_product: R,
    /// HNO3 / HCl.
    pub acid_ratio: R,
    /// `nitrate_product` at unit molalities, which stays meaningful in a bin without these ions.
    pub nitrate_volatility: R,
    /// `acid_ratio` at equal molalities.
    pub acid_volatility: R,
}

/// What the bins of a cell share in finding their [`Surface`].
#[derive(Clone, Copy, Debug)]
pub struct Solutions<R> {
    /// The constants of the cell.
    pub constants: Constants<R>,
    /// See [`AMMONIUM_NITRATE`].
    pub ammonium_nitrate: Coefficient<R>,
    /// See [`NITRIC_OVER_HYDROCHLORIC`].
    pub nitric_over_hydrochloric: Coefficient<R>,
    /// See [`AMMONIUM_OVER_PROTON`].
    pub ammonium_over_proton: Coefficient<R>,
    bisulfate_dissociation: Coefficient<R>,
}

impl<R: Real> Solutions<R> {
    /// At a relative humidity between 0 and 1.
    #[inline(always)]
    pub fn at(constants: Constants<R>, humidity: R) -> Self {
        Solutions {
            constants,
            ammonium_nitrate: Coefficient::at(humidity, &AMMONIUM_NITRATE),
            nitric_over_hydrochloric: Coefficient::at(humidity, &NITRIC_OVER_HYDROCHLORIC),
            ammonium_over_proton: Coefficient::at(humidity, &AMMONIUM_OVER_PROTON),
            bisulfate_dissociation: Coefficient::at(humidity, &BISULFATE_DISSOCIATION),
        }
    }

    /// The gases over a solution with these [`molalities`].
    #[inline(always)]
    pub fn surface(&self, molalities: &Ions<R>, mixture: &Mixture<R>) -> Surface<R> {
        let Constants { ammonia, nitric, hydrochloric, .. } = self.constants;
        let ammonium = molalities[NH4].at_least(LEAST_MOLALITY);
        let nitrate = molalities[NO3].at_least(LEAST_MOLALITY);
        let chloride = molalities[CL].at_least(LEAST_MOLALITY);
        let nitrate_volatility = ammonia + nitric + self.ammonium_nitrate.ln_in(mixture);
        let acid_volatility = nitric - hydrochloric + self.nitric_over_hydrochloric.ln_in(mixture);
        let nitrate_product = nitrate_volatility + (ammonium * nitrate).ln();
        let acid_ratio = acid_volatility + (nitrate / chloride).ln();
        let chloride_product = nitrate_product - acid_ratio;
        Surface {
            nitrate_product,
            chloride_product,
            acid_ratio,
            nitrate_volatility,
            acid_volatility,
        }
    }

    /// The molalities' quotient H+ SO4-- / HSO4- in a sulfate-rich solution.
    #[inline(always)]
    pub fn dissociation(&self, mixture: &Mixture<R>) -> R {
        (self.constants.bisulfate + self.bisulfate_dissociation.ln_in(mixture)).exp()
    }

    /// The natural logarithm of the NH3 over a sulfate-rich solution, whose pH its ions fix.
    #[inline(always)]
    pub fn ln_ammonia_over_acid(&self, molalities: &Ions<R>, mixture: &Mixture<R>) -> R {
        let protons = protons(free_acid(molalities), molalities[SO4], self.dissociation(mixture));
        let ratio = molalities[NH4].at_least(LEAST_MOLALITY) / protons.at_least(LEAST_MOLALITY);
        self.constants.ammonia + self.ammonium_over_proton.ln_in(mixture) + ratio.ln()
    }
}

/// The molalities of [`soluble`](super::electrolytes::soluble) ions in `water` µg/kg.
#[inline(always)]
pub fn molalities<R: Real>(soluble: &Ions<R>, water: R) -> Ions<R> {
    let per_amount = R::of(1000.0) / water.at_least(10.0 * TRACE);
    let mut molalities = *soluble;
    for molality in &mut molalities {
        *molality = *molality * per_amount;
    }
    molalities
}

/// The molality of H+ when that of `acid` is shared between H+ and HSO4-.
#[inline(always)]
pub fn protons<R: Real>(acid: R, sulfate: R, dissociation: R) -> R {
    let acid = acid.at_least(0.0);
    let linear = dissociation + sulfate - acid;
    let constant = dissociation * acid;
    // Of the two forms of the root, each subtracts nothing on its own side of zero.
    let sum = linear.fma(linear, constant * 4.0 + TRACE).sqrt() + linear.max(-linear);
    R::select(linear.above(R::of(0.0)), constant * 2.0 / sum, sum * 0.5)
}
