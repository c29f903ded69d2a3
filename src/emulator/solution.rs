//! A bin's salts, and the liquid that some or all of them form. Amounts are in µmol/kg.

use super::surroundings::Surroundings;
use crate::physics::activity::Mixture;
use crate::physics::electrolytes::{Electrolytes, Ions, TRACE, as_crystals, in_solution, soluble};
use crate::physics::equilibria::{Solutions, molalities};
use crate::physics::water::Hydration;
use crate::real::Real;
use crate::species::aerosol::{CA, CL, MSA, NA, NH4, NO3, SO4};

/// The sum of soluble ions, never zero.
#[inline(always)]
pub fn solutes<R: Real>(ions: &Ions<R>) -> R {
    ions[SO4] + ions[NO3] + ions[CL] + ions[MSA] + ions[NH4] + ions[NA] + ions[CA] + TRACE
}

/// What a bin holds, whatever its phase.
#[derive(Clone, Copy)]
pub struct Salts<R> {
    pub ions: Ions<R>,
    pub soluble: Ions<R>,
    pub crystals: Electrolytes<R>,
    /// See [`solutes`].
    pub total: R,
}

impl<R: Real> Salts<R> {
    #[inline(always)]
    pub fn new(ions: Ions<R>) -> Self {
        let soluble = soluble(&ions);
        Salts { ions, soluble, crystals: as_crystals(&soluble), total: solutes(&soluble) }
    }

    /// The water on the salts when all are dissolved, µg/kg.
    #[inline(always)]
    pub fn full_water(&self, hydration: &Hydration<R>) -> R {
        hydration.water(&in_solution(&self.soluble), R::of(0.0))
    }
}

/// A solution.
#[derive(Clone, Copy)]
pub struct Liquid<R> {
    pub ions: Ions<R>,
    /// µg/kg, with that on insoluble matter, and never zero.
    pub water: R,
    pub molalities: Ions<R>,
    pub mixture: Mixture<R>,
}

impl<R: Real> Liquid<R> {
    #[inline(always)]
    pub fn new(ions: Ions<R>, hydration: &Hydration<R>, insoluble_water: R) -> Self {
        let electrolytes = in_solution(&ions);
        let water = hydration.water(&electrolytes, R::of(0.0)) + insoluble_water + TRACE;
        Liquid {
            ions,
            water,
            molalities: molalities(&ions, water),
            mixture: Mixture::of(&electrolytes),
        }
    }

    /// The HNO3, HCl and NH3 over the solution per unit molality when its acidity is one. Acidity is
    /// the molality of H+ times its activity coefficient relative to that of NH4+.
    #[inline(always)]
    pub fn volatilities(&self, surroundings: &Surroundings<R>, sulfate_rich: R::Mask) -> [R; 3] {
        let solutions = &surroundings.solutions;
        let surface = solutions.surface(&self.molalities, &self.mixture);
        let nitric = R::select(
            sulfate_rich,
            solutions.constants.nitric + surroundings.nitrate_in_acid.ln_in(&self.mixture),
            surface.nitrate_volatility - solutions.constants.ammonia,
        );
        [nitric.exp(), (nitric - surface.acid_volatility).exp(), solutions.constants.ammonia.exp()]
    }

    /// The acidity that the ions of a sulfate-rich solution fix.
    #[inline(always)]
    pub fn own_acidity(&self, solutions: &Solutions<R>) -> R {
        let mut molalities = self.molalities;
        molalities[NH4] = molalities[NH4].at_least(1e-6);
        let ammonia = solutions.ln_ammonia_over_acid(&molalities, &self.mixture);
        (solutions.constants.ammonia - ammonia).exp() * molalities[NH4]
    }
}
