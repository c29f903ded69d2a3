//! What the weather fixes for all the bins of a cell.

use super::phase::N_NEUTRAL_SALTS;
use super::solution::Liquid;
use crate::cell::Meteorology;
use crate::physics::activity::{Coefficient, Fits, N_MEDIA, fits, product_of};
use crate::physics::air::Air;
use crate::physics::deliquescence::Deliquescence;
use crate::physics::equilibria::{Constants, Solutions, VantHoff};
use crate::physics::solubility::SALTS;
use crate::physics::water::Hydration;
use crate::real::{Real, unrolled};
use crate::species::N_IONS;
use crate::species::aerosol::{NH4, NO3};

/// γ²(HNO3) γ(NH4+) / γ(H+), which stands for γ²(NH4NO3) in a sulfate-rich solution.
const NITRATE_IN_ACID: Fits =
    product_of(&[(&fits::HNO3, 2.0), (&fits::NH4HSO4, 2.0), (&fits::H_HSO4, -2.0)]);

pub struct Surroundings<R: Real> {
    pub air: Air<R>,
    pub hydration: Hydration<R>,
    pub solutions: Solutions<R>,
    pub nitrate_in_acid: Coefficient<R>,
    pub solubilities: [Coefficient<R>; N_NEUTRAL_SALTS],
    pub deliquescence: Deliquescence<R>,
    /// NH3 times HNO3, and NH3 times HCl, over the solid ammonium salts, (µmol/kg)².
    pub solid_products: [R; 2],
    /// The same over a solid bin, where a salt above its deliquescence point condenses as a solution.
    pub dry_products: [R; 2],
}

impl<R: Real> Surroundings<R> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(met: &Meteorology<R>) -> Self {
        let air = Air::new(met);
        let humidity = air.relative_humidity;
        let hydration = Hydration::at(humidity);
        let constants = Constants::at(air.temperature, air.density);
        let solutions = Solutions::at(constants, humidity);
        let law = VantHoff::at(air.temperature);
        let mut solubilities = [Coefficient([humidity; N_MEDIA]); N_NEUTRAL_SALTS];
        unrolled!(index < N_NEUTRAL_SALTS, {
            solubilities[index] = SALTS[index].ln_saturation(&law, humidity);
        });

        let mut pure = [R::of(0.0); N_IONS];
        (pure[NH4], pure[NO3]) = (R::of(1.0), R::of(1.0));
        let pure = Liquid::new(pure, &hydration, R::of(0.0));
        let dissolved_nitrate =
            solutions.surface(&pure.molalities, &pure.mixture).nitrate_product.exp();
        let solid_products = [constants.solid_nitrate.exp(), constants.solid_chloride.exp()];
        Surroundings {
            air,
            hydration,
            solutions,
            nitrate_in_acid: Coefficient::at(humidity, &NITRATE_IN_ACID),
            solubilities,
            deliquescence: Deliquescence::at(air.temperature, humidity),
            solid_products,
            dry_products: [solid_products[0].min(dissolved_nitrate), solid_products[1]],
        }
    }
}
