//! One bin in the first guess: its salts, its branch of the hysteresis loop and its phase.

use super::exchange::VOLATILE_IONS;
use super::phase::Phase;
use super::salts::Salts;
use super::saturation::{self, AcidSaturation};
use super::surroundings::Surroundings;
use crate::physics::electrolytes::{Ions, TRACE};
use crate::physics::liquid::Liquid;
use crate::physics::solubility::{MOST_MINERAL, holds_sulfuric_acid};
use crate::physics::water::{PRESENT, hysteresis_water, must_crystallise, was_wet};
use crate::real::Real;
use crate::species::{MAX_BINS, N_GASES, N_IONS};

/// What the guess has found out about one bin.
#[derive(Clone, Copy)]
pub struct BinGuess<R: Real> {
    /// The uptake rate of each gas times the step.
    pub uptake: [R; N_GASES],
    /// How much curvature raises each volatile gas at the surface.
    pub kelvin: [R; 3],
    /// The water activity, which curvature may hold below the air's humidity.
    pub activity: R,
    /// The water on insoluble matter if there is any liquid, µg/kg.
    pub insoluble_water: R,
    /// The share of dust, gypsum and calcite in the dry mass.
    pub mineral: R,
    /// On the wet branch, where no salt crystallises.
    pub wet: R::Mask,
    /// Barred from holding liquid, by the humidity.
    pub too_dry: R::Mask,
    /// How far the water activity lies above the salts' mutual deliquescence humidity.
    pub margin: R,
    /// Thought to hold no liquid.
    pub solid: R::Mask,
    /// The highest saturation if everything were dissolved: at the start if the bin is then
    /// sulfate-poor, or at the end if it is then sulfate-rich.
    pub full_saturation: R,
    /// The share of its salts' water that the bin holds. Before [`finish`](BinGuess::finish), this
    /// is known only for a sulfate-rich bin, and is one for others.
    pub dissolved: R,
    /// The soluble ions once the involatile gases have condensed.
    pub start: Ions<R>,
    /// The bin as it is now, and so at last at the end of the step.
    pub salts: Salts<R>,
    pub phase: Phase<R>,
    /// The charge of the H2SO4 and MSA that condense.
    pub condensed: R,
    /// The volatile gases at the surface, in the first and in the last sub-step.
    pub surface: [[R; 3]; 2],
    /// The [pace](super::face::Face::pace) of its ammonium in those two.
    pub pace: [R; 2],
    /// What the bin takes up of the volatile gases at once, and then in the sub-steps.
    pub instant: [R; 3],
    pub taken: [R; 3],
    /// What the last sub-step takes up.
    pub last_taken: [R; 3],
}

impl<R: Real> BinGuess<R> {
    #[inline(always)]
    pub fn blank(surroundings: &Surroundings<R>) -> Self {
        let zero = R::of(0.0);
        let (nothing, never) = ([zero; N_IONS], zero.below(zero));
        BinGuess {
            uptake: [zero; N_GASES],
            kelvin: [zero; 3],
            activity: zero,
            insoluble_water: zero,
            mineral: zero,
            wet: never,
            too_dry: never,
            margin: zero,
            solid: never,
            full_saturation: zero,
            dissolved: zero,
            start: nothing,
            salts: Salts::new(nothing),
            phase: Phase::blank(Liquid::new(nothing, &surroundings.hydration, zero)),
            condensed: zero,
            surface: [[zero; 3]; 2],
            pace: [zero; 2],
            instant: [zero; 3],
            taken: [zero; 3],
            last_taken: [zero; 3],
        }
    }

    /// Puts the bin on the branch that `hysw` tells, unless the air dries it.
    #[inline(always)]
    pub fn recall_branch(&mut self, hysw: R) {
        let Salts { ions, crystals, .. } = &self.salts;
        self.wet = !must_crystallise(self.activity, ions, crystals)
            & was_wet(hysw, hysteresis_water(crystals));
    }

    /// Finds whether the salts can hold any liquid at this water activity.
    #[inline(always)]
    pub fn check_humidity(&mut self, surroundings: &Surroundings<R>, activity: R) {
        (self.too_dry, self.margin) = (!self.wet, R::of(1.0));
        if R::anywhere(!self.wet) {
            let Salts { ions, crystals, .. } = &self.salts;
            let trace = self.salts.electrolytes() * PRESENT;
            let margin = activity - surroundings.deliquescence.humidity(crystals, trace);
            let liquid = self.wet | holds_sulfuric_acid(ions);
            self.margin = R::select(liquid, R::of(1.0), margin);
            self.too_dry =
                !liquid & (must_crystallise(activity, ions, crystals) | margin.below(R::of(0.0)));
        }
    }

    /// Moves the bin to the wet branch if all its salts dissolve, and it holds little else.
    #[inline(always)]
    pub fn deliquesce(&mut self, surroundings: &Surroundings<R>) {
        let Salts { soluble, sulfate_rich, .. } = self.salts;
        let moist = !self.wet & !self.too_dry;
        let (able, acid) = (moist & !self.mineral.above(R::of(MOST_MINERAL)), moist & sulfate_rich);
        self.dissolved = R::of(1.0);
        if !R::anywhere(able | acid) {
            return;
        }
        let liquid = Liquid::new(soluble, &surroundings.hydration, self.insoluble_water + TRACE);
        let mut highest = R::of(0.0);
        if R::anywhere(able & !sulfate_rich) {
            highest = saturation::of_neutral(surroundings, &liquid);
        }
        if R::anywhere(acid) {
            let saturation = AcidSaturation::of(surroundings, &liquid, self.insoluble_water);
            highest = R::select(acid, saturation.highest, highest);
            self.dissolved.set_where(acid, saturation.dissolved);
        }
        self.wet = self.wet | (able & highest.below(R::of(0.0)));
    }

    /// Sets [`dissolved`](BinGuess::dissolved), once the salts have settled for the last time.
    #[inline(always)]
    pub fn finish(&mut self, surroundings: &Surroundings<R>) {
        self.dissolved = R::select(self.solid, R::of(0.0), R::of(1.0));
        let (mixed, liquid) = (!self.wet & !self.solid, &self.phase.liquid);
        let (neutral, acid) = (mixed & !self.salts.sulfate_rich, mixed & self.salts.sulfate_rich);
        if R::anywhere(neutral) {
            let share = (liquid.water - self.insoluble_water)
                / (self.salts.full_water(&surroundings.hydration) + TRACE);
            self.dissolved.set_where(neutral, share.within(0.0, 1.0));
        }
        if R::anywhere(acid) {
            let saturation = AcidSaturation::of(surroundings, liquid, self.insoluble_water);
            self.dissolved.set_where(acid, saturation.dissolved);
            self.full_saturation.set_where(acid, saturation.highest);
        }
    }

    /// How much curvature lowers the water activity, relative to its distance from 0 and 1.
    #[inline(always)]
    pub fn curvature(&self, surroundings: &Surroundings<R>) -> R {
        let humidity = surroundings.air.relative_humidity;
        ((humidity - self.activity) / (humidity * humidity.complement())).at_most(0.3)
    }

    /// Where the bin is solid, or crystals of NH4NO3 or NH4Cl stand in its liquid.
    #[inline(always)]
    pub fn is_crystallised(&self) -> R::Mask {
        self.solid | self.phase.has_volatile_crystals(&self.salts)
    }

    /// Changes the ions of the volatile gases.
    #[inline(always)]
    pub fn take_up(&mut self, amounts: &[R; 3]) {
        let mut ions = self.salts.ions;
        for (ion, amount) in VOLATILE_IONS.into_iter().zip(amounts) {
            ions[ion] = (ions[ion] + *amount).at_least(0.0);
        }
        self.salts = Salts::new(ions);
    }
}

/// Dissolves each bin's salts as far as the search for its phase has got, or else `wholly`.
#[inline(always)]
pub fn settle<R: Real>(bins: &mut [BinGuess<R>], surroundings: &Surroundings<R>, wholly: bool) {
    let mut waters = [R::of(0.0); MAX_BINS];
    for (bin, water) in bins.iter_mut().zip(&mut waters) {
        if !wholly && R::anywhere(!bin.wet & !bin.salts.sulfate_rich) {
            *water = bin.phase.balanced_water(surroundings, &bin.salts, bin.insoluble_water);
        }
    }
    for (bin, &water) in bins.iter_mut().zip(&waters) {
        let partly = !bin.wet & !bin.salts.sulfate_rich;
        bin.phase.dissolve_all(&bin.salts);
        if !wholly && R::anywhere(partly) {
            bin.phase.precipitate(water, partly);
        }
        bin.solid = bin.too_dry | bin.phase.has_dried_up(&bin.salts);
    }
    for BinGuess { phase, insoluble_water, .. } in bins {
        phase.liquid =
            Liquid::new(phase.liquid.ions, &surroundings.hydration, *insoluble_water + TRACE);
    }
}
