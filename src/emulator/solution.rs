//! A bin's salts and water, and the gases at its surface. Amounts are in µmol/kg.

use crate::physics::activity::Mixture;
use crate::physics::electrolytes::{
    Electrolytes, Ions, TRACE, as_crystals, in_solution, salt, soluble,
};
use crate::physics::equilibria::Solutions;
use crate::physics::water::Hydration;
use crate::real::Real;
use crate::species::aerosol::{CA, CL, MSA, NA, NH4, NO3, SO4};

/// A bin as if all its salts were dissolved, and as if all were dry.
#[derive(Clone, Copy)]
pub struct Solution<R> {
    pub soluble: Ions<R>,
    pub dissolved: Electrolytes<R>,
    pub crystals: Electrolytes<R>,
    /// The water on the salts, µg/kg.
    pub salt_water: R,
}

impl<R: Real> Solution<R> {
    #[inline(always)]
    pub fn new(ions: &Ions<R>, hydration: &Hydration<R>) -> Self {
        let soluble = soluble(ions);
        let dissolved = in_solution(&soluble);
        let salt_water = hydration.water(&dissolved, R::of(0.0));
        Solution { soluble, dissolved, crystals: as_crystals(&soluble), salt_water }
    }

    /// The soluble ions, never zero.
    #[inline(always)]
    pub fn solutes(&self) -> R {
        let ions = &self.soluble;
        ions[SO4] + ions[NO3] + ions[CL] + ions[MSA] + ions[NH4] + ions[NA] + ions[CA] + TRACE
    }

    /// The salts that stay liquid in dry air.
    #[inline(always)]
    pub fn deliquescent(&self) -> R {
        let salts = &self.crystals;
        salts[salt::CA_NITRATE] + salts[salt::CA_CHLORIDE] + salts[salt::H2SO4] + self.soluble[MSA]
    }

    /// The HNO3, HCl and NH3 over the solution per unit molality, when that of H+ is one.
    #[inline(always)]
    pub fn volatilities(&self, solutions: &Solutions<R>) -> [R; 3] {
        let surface = solutions.surface(&self.soluble, &Mixture::of(&self.dissolved));
        let nitric = surface.nitrate_volatility - solutions.constants.ammonia;
        [nitric.exp(), (nitric - surface.acid_volatility).exp(), solutions.constants.ammonia.exp()]
    }
}
