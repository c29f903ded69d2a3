//! The thermodynamic tables of one cell, which depend only on its weather.

use std::cell::OnceCell;

use crate::physics::activity::{Coefficient, Fits, Mixture, fits, product_of};
use crate::physics::air::Air;
use crate::physics::deliquescence::Deliquescence;
use crate::physics::electrolytes::salt;
use crate::physics::equilibria::{Constants, Solutions, VantHoff};
use crate::physics::solubility::{N_SOLIDS, SALTS};
use crate::physics::water::Hydration;

/// γ²(HNO3).
const NITRIC_ACID: Fits = product_of(&[(&fits::HNO3, 2.0)]);

/// What depends on the water activity in a particle.
#[derive(Clone, Copy)]
pub struct Moisture {
    pub activity: f64,
    pub hydration: Hydration<f64>,
    pub deliquescence: Deliquescence<f64>,
}

impl Moisture {
    pub fn new(air: &Air<f64>, activity: f64) -> Self {
        let deliquescence = Deliquescence::at(air.temperature, activity);
        Moisture { activity, hydration: Hydration::at(activity), deliquescence }
    }
}

/// What the bins of a cell share.
pub struct Chemistry {
    pub air: Air<f64>,
    /// At the air's humidity.
    pub moisture: Moisture,
    pub solutions: Solutions<f64>,
    nitric_acid: Coefficient<f64>,
    /// NH3 HNO3 and NH3 HCl over a solid particle, (µmol/kg)².
    pub solid_products: [f64; 2],
    /// The products at which the salts first form on a particle.
    pub onset_products: [f64; 2],
    solubilities: OnceCell<[Coefficient<f64>; N_SOLIDS]>,
}

impl Chemistry {
    pub fn new(air: &Air<f64>) -> Self {
        let humidity = air.relative_humidity;
        let constants = Constants::at(air.temperature, air.density);
        let solutions = Solutions::at(constants, humidity);
        let moisture = Moisture::new(air, humidity);

        // Above its deliquescence humidity a salt condenses as its own solution.
        let nitrate =
            |medium| constants.ammonia + constants.nitric + solutions.ammonium_nitrate.0[medium];
        let chloride = nitrate(salt::NH4CL) - constants.nitric + constants.hydrochloric
            - solutions.nitric_over_hydrochloric.0[salt::NH4CL];
        let product = |salt: usize, solution: f64, solid: f64| {
            let molality = 1000.0 / moisture.hydration.per_electrolyte[salt];
            (solution.exp() * molality * molality).min(solid.exp())
        };
        Chemistry {
            air: *air,
            solid_products: [
                product(salt::NH4NO3, nitrate(salt::NH4NO3), constants.solid_nitrate),
                product(salt::NH4CL, chloride, constants.solid_chloride),
            ],
            onset_products: [constants.solid_nitrate.exp(), constants.solid_chloride.exp()],
            moisture,
            solutions,
            nitric_acid: Coefficient::at(humidity, &NITRIC_ACID),
            solubilities: OnceCell::new(),
        }
    }

    /// HNO3, HCl and NH3 over a flat solution in which H+ and their ions are one molal, µmol/kg.
    #[inline]
    pub fn volatilities(&self, mixture: &Mixture<f64>, rich: bool) -> [f64; 3] {
        let Solutions { constants, .. } = &self.solutions;
        let nitric = self.nitric_acid.ln_in(mixture);
        let hydrochloric = nitric - self.solutions.nitric_over_hydrochloric.ln_in(mixture);
        let ammonia = match rich {
            true => self.solutions.ammonium_over_proton.ln_in(mixture),
            false => self.solutions.ammonium_nitrate.ln_in(mixture) - nitric,
        };
        [
            constants.nitric + nitric,
            constants.hydrochloric + hydrochloric,
            constants.ammonia + ammonia,
        ]
        .map(f64::exp)
    }

    /// The logarithms of the saturation ratios of the [`SALTS`] at unit molalities. They are worked
    /// out on first use, as many cells have no partly dissolved bin.
    pub fn solubilities(&self) -> &[Coefficient<f64>; N_SOLIDS] {
        self.solubilities.get_or_init(|| {
            let law = VantHoff::at(self.air.temperature);
            SALTS.each_ref().map(|salt| salt.ln_saturation(&law, self.air.relative_humidity))
        })
    }
}
