//! A first guess at the partitioning, from simplified physics, for the network to correct.
//!
//! It takes a few long sub-steps and iterates nothing to convergence. Amounts are in µmol/kg.

use super::absorber::{Linearised, absorb};
use super::phase::Phase;
use super::solution::{Liquid, Salts};
use super::surroundings::Surroundings;
use crate::cell::{Meteorology, State};
use crate::physics::balance::balance;
use crate::physics::condensation::{Exposures, condense};
use crate::physics::electrolytes::{TRACE, ions, is_sulfate_rich};
use crate::physics::particles::{GAS_MOLAR_VOLUME, Kelvin, Particles, dry_mass};
use crate::physics::solubility::{MOST_MINERAL, mineral_mass};
use crate::physics::uptake::Uptake;
use crate::physics::water::{hygroscopic_volume, hysteresis_water, must_crystallise, was_wet};
use crate::real::Real;
use crate::species::aerosol::HYSW;
use crate::species::{Bins, CONDENSED, MAX_BINS, MICROMOLES_PER_PPMV, N_GASES, N_IONS, N_MET, gas};

/// The gases that [`absorb`] moves, in its order.
pub const VOLATILE: [usize; 3] = [gas::HNO3, gas::HCL, gas::NH3];
/// The sub-steps, as shares of the step. The first are short because the start is furthest from equilibrium.
const SUB_STEPS: [f64; 4] = [1.0 / 15.0, 2.0 / 15.0, 4.0 / 15.0, 8.0 / 15.0];
/// Iterations of the phase equilibrium before the uptake rates are fixed.
const FIRST_SETTLINGS: usize = 2;

/// What the guess has found out about one bin.
#[derive(Clone, Copy)]
pub struct BinGuess<R: Real> {
    /// The uptake rate of each gas times the step.
    pub uptake: [R; N_GASES],
    /// How much curvature raises each volatile gas at the surface.
    pub kelvin: [R; 3],
    /// The water on insoluble matter if there is any liquid, µg/kg.
    pub insoluble_water: R,
    /// The share of dust, gypsum and calcite in the dry mass.
    pub mineral: R,
    /// Known to stay on the wet branch.
    pub stays_wet: R::Mask,
    /// That, or thought to join it.
    pub wet: R::Mask,
    /// Thought to hold no liquid.
    pub solid: R::Mask,
    /// [`Phase::saturation`] if everything were dissolved at the start.
    pub full_saturation: R,
    /// The bin after the involatile gases have condensed.
    pub start: Salts<R>,
    /// The bin at the end of the step.
    pub end: Salts<R>,
    pub phase: Phase<R>,
    /// The charge of the H2SO4 and MSA that condense.
    pub condensed: R,
    /// The volatile gases at the surface, in the first and in the last sub-step.
    pub surface: [[R; 3]; 2],
    /// What the last sub-step takes up.
    pub last_taken: [R; 3],
}

pub struct Guess<R: Real> {
    pub surroundings: Surroundings<R>,
    /// Before partitioning.
    pub particles: [Particles<R>; MAX_BINS],
    pub bins: [BinGuess<R>; MAX_BINS],
    linearised: [Linearised<R>; MAX_BINS],
    /// What each bin takes up of the volatile gases in the whole step.
    pub taken: [[R; 3]; MAX_BINS],
    /// The volatile gases before the first sub-step, before the last, and after it.
    pub gas: [[R; 3]; 3],
}

impl<R: Real> Guess<R> {
    /// Room for a guess.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn blank(bins: Bins) -> Self {
        let surroundings = Surroundings::new(&[R::of(1.0); N_MET].into());
        let idle = [R::of(0.0); 3];
        Guess {
            bins: [BinGuess::empty(&surroundings); MAX_BINS],
            surroundings,
            particles: Particles::of(&State::empty(bins)),
            linearised: [Linearised::idle(); MAX_BINS],
            taken: [idle; MAX_BINS],
            gas: [idle; 3],
        }
    }

    /// Guesses anew. Also [`balance`]s the state, which the guess starts from.
    #[inline(always)]
    pub fn make(&mut self, met: &Meteorology<R>, state: &mut State<R>, dt: R) {
        balance(state);
        self.surroundings = Surroundings::new(met);
        self.particles = Particles::of(state);
        self.find_rates(state, dt);
        self.condense_involatile(state);
        self.exchange_volatile(state.bins);
    }

    /// The uptake of each gas by each bin.
    #[inline(always)]
    pub fn exposures(&self) -> Exposures<R> {
        let mut exposures = [self.bins[0].uptake; MAX_BINS];
        for (exposure, bin) in exposures.iter_mut().zip(&self.bins) {
            *exposure = bin.uptake;
        }
        exposures
    }

    /// Finds each bin's phase and wet size, which fix its uptake rates for the whole step.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn find_rates(&mut self, state: &State<R>, dt: R) {
        let (surroundings, n_bins) = (&self.surroundings, state.bins.count());
        for (bin, species) in self.bins[..n_bins].iter_mut().zip(&state.aerosol) {
            bin.phase.restart();
            bin.insoluble_water = hygroscopic_volume(species) * surroundings.hydration.per_volume;
            bin.begin(surroundings, Salts::new(ions(species)), species[HYSW]);
        }
        for iteration in 0..FIRST_SETTLINGS {
            for bin in &mut self.bins[..n_bins] {
                bin.phase.settle(surroundings, &bin.end, bin.insoluble_water, bin.wet);
                bin.phase.revise(surroundings, &bin.end, bin.wet);
                if iteration == 0 {
                    bin.full_saturation = bin.phase.saturation;
                }
            }
        }
        let uptake = Uptake::new(&surroundings.air);
        for (bin, particles) in self.bins[..n_bins].iter_mut().zip(&self.particles) {
            bin.solid = bin.phase.is_solid(surroundings, &bin.end, bin.wet);
            let diameter =
                particles.wet_diameter(R::select(bin.solid, R::of(0.0), bin.phase.liquid.water));
            for gas in 0..N_GASES {
                bin.uptake[gas] = uptake.rate(gas, particles.number, diameter) * dt;
            }
            let curvature =
                Kelvin::new(&surroundings.air, surroundings.air.relative_humidity, diameter);
            for kind in 0..3 {
                bin.kelvin[kind] = curvature.factor(GAS_MOLAR_VOLUME[VOLATILE[kind]]);
            }
        }
    }

    /// Condenses H2SO4 and MSA for the whole step, after which each bin chooses its branch.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn condense_involatile(&mut self, state: &State<R>) {
        let n_bins = state.bins.count();
        let mut condensed = *state;
        let acid = condense(&mut condensed, &self.exposures());
        let mut unbalanced = [[R::of(0.0); N_IONS]; MAX_BINS];
        for index in 0..n_bins {
            unbalanced[index] = ions(&condensed.aerosol[index]);
        }
        balance(&mut condensed);

        for index in 0..n_bins {
            let (bin, species) = (&mut self.bins[index], &condensed.aerosol[index]);
            let (before, after) = (unbalanced[index], ions(species));
            for kind in 0..3 {
                let ion = CONDENSED[VOLATILE[kind]];
                self.taken[index][kind] = after[ion] - before[ion];
            }
            bin.begin(&self.surroundings, Salts::new(after), species[HYSW]);
            bin.condensed = acid[index];
            bin.mineral = mineral_mass(species, &after) / (dry_mass(species) + TRACE);
            let dissolves = !bin.solid
                & bin.full_saturation.below(R::of(0.0))
                & !is_sulfate_rich(&bin.start.soluble);
            bin.wet = bin.wet | (dissolves & bin.mineral.below(R::of(MOST_MINERAL)));
            bin.solid = bin.solid & !bin.wet;
        }
        for kind in 0..3 {
            self.gas[0][kind] = condensed.gas[VOLATILE[kind]] * MICROMOLES_PER_PPMV;
        }
    }

    /// Moves the volatile gases in sub-steps that grow longer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn exchange_volatile(&mut self, bins: Bins) {
        let mut gas = self.gas[0];
        for sub_step in 0..=SUB_STEPS.len() {
            for bin in &mut self.bins[..bins.count()] {
                bin.phase.settle(&self.surroundings, &bin.end, bin.insoluble_water, bin.wet);
                // These two cost a quarter of the guess, and the first sub-steps change little.
                if (1..SUB_STEPS.len()).contains(&sub_step) {
                    bin.phase.revise(&self.surroundings, &bin.end, bin.wet);
                }
                if sub_step >= 2 {
                    bin.solid = bin.phase.is_solid(&self.surroundings, &bin.end, bin.wet);
                }
            }
            if let Some(&share) = SUB_STEPS.get(sub_step) {
                self.gas[1] = gas;
                self.sub_step(bins, &mut gas, share, sub_step == 0);
            }
        }
        self.gas[2] = gas;
    }

    #[inline(always)]
    fn sub_step(&mut self, bins: Bins, gas: &mut [R; 3], share: f64, first: bool) {
        let (n_bins, linearised) = (bins.count(), &mut self.linearised);
        for index in 0..n_bins {
            linearised[index] = Linearised::new(&self.bins[index], &self.surroundings, gas, share);
            self.bins[index].surface[usize::from(!first)] = linearised[index].surface;
        }
        let taken = absorb(bins, linearised, gas);
        for index in 0..n_bins {
            let bin = &mut self.bins[index];
            let mut ions = bin.end.ions;
            for kind in 0..3 {
                let ion = CONDENSED[VOLATILE[kind]];
                ions[ion] = (ions[ion] + taken[index][kind]).at_least(0.0);
                gas[kind] = gas[kind] - taken[index][kind];
                self.taken[index][kind] = self.taken[index][kind] + taken[index][kind];
            }
            (bin.end, bin.last_taken) = (Salts::new(ions), taken[index]);
        }
        for amount in gas {
            *amount = amount.at_least(0.0);
        }
    }
}

impl<R: Real> BinGuess<R> {
    #[inline(always)]
    fn empty(surroundings: &Surroundings<R>) -> Self {
        let zero = R::of(0.0);
        let (nothing, never) = (Salts::new([zero; N_IONS]), zero.below(zero));
        BinGuess {
            uptake: [zero; N_GASES],
            kelvin: [zero; 3],
            insoluble_water: zero,
            mineral: zero,
            stays_wet: never,
            wet: never,
            solid: never,
            full_saturation: zero,
            start: nothing,
            end: nothing,
            phase: Phase::blank(Liquid::new(nothing.ions, &surroundings.hydration, zero)),
            condensed: zero,
            surface: [[zero; 3]; 2],
            last_taken: [zero; 3],
        }
    }

    /// Starts from these salts, on the branch that `hysw` tells.
    #[inline(always)]
    fn begin(&mut self, surroundings: &Surroundings<R>, salts: Salts<R>, hysw: R) {
        let crystallises =
            must_crystallise(surroundings.air.relative_humidity, &salts.ions, &salts.crystals);
        self.stays_wet = !crystallises & was_wet(hysw, hysteresis_water(&salts.crystals));
        (self.wet, self.start, self.end) = (self.stays_wet, salts, salts);
    }

    /// The share of its salts' water that the bin holds at the end.
    #[inline(always)]
    pub fn dissolved_share(&self, surroundings: &Surroundings<R>) -> R {
        let water = (self.phase.liquid.water - self.insoluble_water)
            / (self.end.full_water(&surroundings.hydration) + TRACE);
        R::select(self.solid, R::of(0.0), water.within(0.0, 1.0))
    }
}
