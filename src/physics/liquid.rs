//! The solution in a bin.

use super::activity::Mixture;
use super::electrolytes::{Ions, free_acid, in_solution};
use super::equilibria::protons;
use super::water::Hydration;
use crate::real::Real;
use crate::species::aerosol::SO4;

/// What is dissolved in a bin, with its water.
#[derive(Clone, Copy)]
pub struct Liquid<R> {
    /// µmol/kg.
    pub ions: Ions<R>,
    /// µg/kg, with that on insoluble matter.
    pub water: R,
    /// The media that its activity coefficients are averaged over.
    pub mixture: Mixture<R>,
}

impl<R: Real> Liquid<R> {
    /// The solution of these [`soluble`](super::electrolytes::soluble) ions, diluted by the water
    /// on insoluble matter.
    #[inline(always)]
    pub fn new(ions: Ions<R>, hydration: &Hydration<R>, insoluble_water: R) -> Self {
        let electrolytes = in_solution(&ions);
        let water = hydration.water(&electrolytes, R::of(0.0)) + insoluble_water;
        Liquid { ions, water, mixture: Mixture::of(&electrolytes) }
    }

    /// The molality of one µmol/kg.
    #[inline(always)]
    pub fn molality_per_amount(&self) -> R {
        R::of(1000.0) / self.water
    }

    /// The molality of H+ if the solution is sulfate-rich, given its
    /// [`dissociation`](super::equilibria::Solutions::dissociation).
    #[inline(always)]
    pub fn protons(&self, dissociation: R) -> R {
        let per_amount = self.molality_per_amount();
        protons(free_acid(&self.ions) * per_amount, self.ions[SO4] * per_amount, dissociation)
    }
}
