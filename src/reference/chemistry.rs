//! The thermodynamic tables of one cell, which depend only on its weather.

use std::cell::OnceCell;

use crate::physics::activity::Coefficient;
use crate::physics::air::Air;
use crate::physics::deliquescence::Deliquescence;
use crate::physics::equilibria::{Constants, SaltProducts, Solutions, VantHoff};
use crate::physics::solubility::{N_SOLIDS, SALTS};
use crate::physics::water::Hydration;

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
    pub products: SaltProducts<f64>,
    solubilities: OnceCell<[Coefficient<f64>; N_SOLIDS]>,
}

impl Chemistry {
    pub fn new(air: &Air<f64>) -> Self {
        let humidity = air.relative_humidity;
        let constants = Constants::at(air.temperature, air.density);
        let solutions = Solutions::at(constants, humidity);
        let moisture = Moisture::new(air, humidity);
        let products = SaltProducts::new(&solutions, &moisture.hydration);
        Chemistry { air: *air, moisture, solutions, products, solubilities: OnceCell::new() }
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
