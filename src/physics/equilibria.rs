//! Equilibrium constants (Zaveri et al. 2008), and the gases at the surface of a solution.
//!
//! Gases are in µmol per kg of dry air and solutes in mol per kg of water.

use super::activity::{
    AMMONIUM_NITRATE, AMMONIUM_OVER_PROTON, BISULFATE_DISSOCIATION, Coefficient, Mixture,
    NITRIC_ACID, NITRIC_OVER_HYDROCHLORIC,
};
use super::electrolytes::{TRACE, salt};
use super::water::Hydration;
use crate::real::Real;

/// The temperature at which the constants are tabulated, K.
const STANDARD_TEMPERATURE: f64 = 298.15;
/// The gas constant, atm m³ / (µmol K).
const GAS_CONSTANT: f64 = 8.2056e-11;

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

/// What the bins of a cell share in finding the gases over their solutions.
#[derive(Clone, Copy, Debug)]
pub struct Solutions<R> {
    /// The constants of the cell.
    pub constants: Constants<R>,
    ammonium_nitrate: Coefficient<R>,
    nitric_over_hydrochloric: Coefficient<R>,
    ammonium_over_proton: Coefficient<R>,
    nitric_acid: Coefficient<R>,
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
            nitric_acid: Coefficient::at(humidity, &NITRIC_ACID),
            bisulfate_dissociation: Coefficient::at(humidity, &BISULFATE_DISSOCIATION),
        }
    }

    /// The molalities' quotient H+ SO4-- / HSO4- in a sulfate-rich solution.
    #[inline(always)]
    pub fn dissociation(&self, mixture: &Mixture<R>) -> R {
        (self.constants.bisulfate + self.bisulfate_dissociation.ln_in(mixture)).exp()
    }

    /// HNO3, HCl and NH3 over a flat solution in which H+ and their ions are one molal, µmol/kg.
    #[inline(always)]
    pub fn volatilities(&self, mixture: &Mixture<R>, sulfate_rich: R::Mask) -> [R; 3] {
        let nitric = self.nitric_acid.ln_in(mixture);
        let hydrochloric = nitric - self.nitric_over_hydrochloric.ln_in(mixture);
        let mut ammonia = self.ammonium_nitrate.ln_in_neutral(mixture) - nitric;
        if R::anywhere(sulfate_rich) {
            ammonia = R::select(sulfate_rich, self.ammonium_over_proton.ln_in(mixture), ammonia);
        }
        [
            (self.constants.nitric + nitric).exp(),
            (self.constants.hydrochloric + hydrochloric).exp(),
            (self.constants.ammonia + ammonia).exp(),
        ]
    }
}

/// NH3 HNO3 and NH3 HCl beside their ammonium salts, (µmol/kg)².
#[derive(Clone, Copy, Debug)]
pub struct SaltProducts<R> {
    /// Over the crystals; the salts first form at these.
    pub onset: [R; 2],
    /// Over a solid particle, on which a salt above its deliquescence humidity condenses as its
    /// own solution.
    pub over_solid: [R; 2],
}

impl<R: Real> SaltProducts<R> {
    /// In the air that both tables are for.
    #[inline(always)]
    pub fn new(solutions: &Solutions<R>, hydration: &Hydration<R>) -> Self {
        let Solutions { constants, ammonium_nitrate, nitric_over_hydrochloric, .. } = solutions;
        let onset = [constants.solid_nitrate.exp(), constants.solid_chloride.exp()];
        let volatilities = [
            constants.nitric + ammonium_nitrate.0[salt::NH4NO3],
            constants.hydrochloric + ammonium_nitrate.0[salt::NH4CL]
                - nitric_over_hydrochloric.0[salt::NH4CL],
        ];
        let mut over_solid = onset;
        for (acid, salt) in [salt::NH4NO3, salt::NH4CL].into_iter().enumerate() {
            let molality = R::of(1000.0) / hydration.per_electrolyte[salt];
            let dissolved = (constants.ammonia + volatilities[acid]).exp() * molality * molality;
            over_solid[acid] = dissolved.min(onset[acid]);
        }
        SaltProducts { onset, over_solid }
    }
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
