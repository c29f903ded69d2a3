//! The thermodynamic tables of one cell, which depend only on its weather.

use std::cell::OnceCell;

use super::crystallisation::Solubilities;
use crate::physics::activity::{Coefficient, Fits, fits, product_of};
use crate::physics::air::Air;
use crate::physics::electrolytes::salt;
use crate::physics::equilibria::{Constants, Solutions};
use crate::physics::water::Hydration;

/// γ²(HNO3).
const NITRIC_ACID: Fits = product_of(&[(&fits::HNO3, 2.0)]);

/// What the bins of a cell share.
pub struct Chemistry {
    pub air: Air<f64>,
    /// At the air's humidity.
    pub hydration: Hydration<f64>,
    pub solutions: Solutions<f64>,
    pub nitric_acid: Coefficient<f64>,
    /// NH3 HNO3 and NH3 HCl over a solid particle, (µmol/kg)².
    pub solid_products: [f64; 2],
    solubilities: OnceCell<Solubilities>,
}

impl Chemistry {
    pub fn new(air: &Air<f64>) -> Self {
        let humidity = air.relative_humidity;
        let constants = Constants::at(air.temperature, air.density);
        let solutions = Solutions::at(constants, humidity);
        let hydration = Hydration::at(humidity);

        // Above its deliquescence humidity a salt condenses as its own solution.
        let nitrate =
            |medium| constants.ammonia + constants.nitric + solutions.ammonium_nitrate.0[medium];
        let chloride = nitrate(salt::NH4CL) - constants.nitric + constants.hydrochloric
            - solutions.nitric_over_hydrochloric.0[salt::NH4CL];
        let product = |salt: usize, solution: f64, solid: f64| {
            let molality = 1000.0 / hydration.per_electrolyte[salt];
            (solution.exp() * molality * molality).min(solid.exp())
        };
        Chemistry {
            air: *air,
            solid_products: [
                product(salt::NH4NO3, nitrate(salt::NH4NO3), constants.solid_nitrate),
                product(salt::NH4CL, chloride, constants.solid_chloride),
            ],
            hydration,
            solutions,
            nitric_acid: Coefficient::at(humidity, &NITRIC_ACID),
            solubilities: OnceCell::new(),
        }
    }

    /// Worked out on first use, as most cells have no partly dissolved bin.
    pub fn solubilities(&self) -> &Solubilities {
        self.solubilities.get_or_init(|| Solubilities::new(&self.air))
    }
}
