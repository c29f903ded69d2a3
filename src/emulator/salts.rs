//! A bin's salts. Amounts are in µmol/kg.

use crate::physics::electrolytes::{
    Electrolytes, Ions, TRACE, as_crystals, in_solution, is_sulfate_rich, salt, soluble,
};
use crate::physics::water::Hydration;
use crate::real::Real;
use crate::species::aerosol::{CA, CL, MSA, NA, NH4, NO3, SO4};

/// The sum of soluble ions, never zero.
#[inline(always)]
pub fn solutes<R: Real>(ions: &Ions<R>) -> R {
    (ions[SO4] + ions[NO3]) + (ions[CL] + ions[MSA]) + (ions[NH4] + ions[NA]) + (ions[CA] + TRACE)
}

/// What a bin holds, whatever its phase.
#[derive(Clone, Copy)]
pub struct Salts<R: Real> {
    pub ions: Ions<R>,
    pub soluble: Ions<R>,
    pub crystals: Electrolytes<R>,
    /// See [`solutes`].
    pub total: R,
    pub sulfate_rich: R::Mask,
}

impl<R: Real> Salts<R> {
    #[inline(always)]
    pub fn new(ions: Ions<R>) -> Self {
        let soluble = soluble(&ions);
        Salts {
            ions,
            soluble,
            crystals: as_crystals(&soluble),
            total: solutes(&soluble),
            sulfate_rich: is_sulfate_rich(&soluble),
        }
    }

    /// The water on the salts when all are dissolved, µg/kg.
    #[inline(always)]
    pub fn full_water(&self, hydration: &Hydration<R>) -> R {
        hydration.water(&in_solution(&self.soluble), R::of(0.0))
    }

    /// The formula units of all electrolytes, gypsum and calcite too.
    #[inline(always)]
    pub fn electrolytes(&self) -> R {
        let Salts { ions, soluble, crystals, .. } = self;
        let alkali_anions = soluble[NO3] + soluble[CL] + soluble[MSA] - soluble[CA] * 2.0;
        // Each formula unit has one anion or one calcium, but for letovicite's two sulfates.
        soluble[SO4] - crystals[salt::LETOVICITE] + alkali_anions.at_least(0.0) + ions[CA]
    }
}
