//! What the weather fixes for all the bins of a cell.

use crate::cell::Meteorology;
use crate::physics::activity::{Coefficient, N_MEDIA};
use crate::physics::air::Air;
use crate::physics::deliquescence::Deliquescence;
use crate::physics::equilibria::{Constants, SaltProducts, Solutions, VantHoff};
use crate::physics::solubility::{N_SOLIDS, SALTS};
use crate::physics::water::Hydration;
use crate::real::{Real, unrolled};

pub struct Surroundings<R: Real> {
    pub air: Air<R>,
    pub hydration: Hydration<R>,
    pub solutions: Solutions<R>,
    pub solubilities: [Coefficient<R>; N_SOLIDS],
    pub deliquescence: Deliquescence<R>,
    pub products: SaltProducts<R>,
}

impl<R: Real> Surroundings<R> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(met: &Meteorology<R>) -> Self {
        let air = Air::new(met);
        let humidity = air.relative_humidity;
        let hydration = Hydration::at(humidity);
        let solutions = Solutions::at(Constants::at(air.temperature, air.density), humidity);
        let law = VantHoff::at(air.temperature);
        let mut solubilities = [Coefficient([humidity; N_MEDIA]); N_SOLIDS];
        unrolled!(index < N_SOLIDS, {
            solubilities[index] = SALTS[index].ln_saturation(&law, humidity);
        });
        Surroundings {
            air,
            products: SaltProducts::new(&solutions, &hydration),
            hydration,
            solutions,
            solubilities,
            deliquescence: Deliquescence::at(air.temperature, humidity),
        }
    }
}
