//! A first guess at the partitioning, from simplified physics, for the network to correct.
//!
//! It takes a few long sub-steps and iterates nothing to convergence. Amounts are in µmol/kg.

use super::absorber::{Linearised, absorb, linearise};
use super::bin::{BinGuess, settle};
use super::exchange::{AMMONIA, HYDROCHLORIC, NITRIC, Trial, VOLATILE, VOLATILE_IONS};
use super::face::{SubStep, Timing};
use super::salts::Salts;
use super::solid;
use super::surroundings::Surroundings;
use crate::cell::{Meteorology, State};
use crate::physics::balance::balance;
use crate::physics::condensation::{Exposures, condense};
use crate::physics::electrolytes::{TRACE, calcite, ions, salt};
use crate::physics::inner_step::{LONGEST_INNER_STEP, seed};
use crate::physics::particles::{GAS_MOLAR_VOLUME, Kelvin, Particles, dry_mass, dry_volume};
use crate::physics::solubility::mineral_mass;
use crate::physics::uptake::Uptake;
use crate::physics::water::{PRESENT, hygroscopic_volume, hysteresis_water};
use crate::real::Real;
use crate::species::aerosol::HYSW;
use crate::species::{Bins, MAX_BINS, MICROMOLES_PER_PPMV, MOLAR_MASS, N_GASES, N_MET, gas};

/// The sub-steps, as shares of the step. The first are short because the start is furthest from equilibrium.
const SUB_STEPS: [f64; 4] = [1.0 / 15.0, 2.0 / 15.0, 4.0 / 15.0, 8.0 / 15.0];
/// While gases are far from equilibrium, the bins meet about this share of the air in one
/// of MOSAIC's inner steps.
const INNER_EXPOSURE: f64 = 0.2;
/// Salts hold about this many times their `hysw` per unit of [`Hydration::per_volume`].
///
/// [`Hydration::per_volume`]: crate::physics::water::Hydration::per_volume
const ROUGH_WATER: f64 = 0.8;
/// What rounding may leave of an ion that has gone, as a share of what there was.
const RESIDUE: f64 = 1e-6;

pub struct Guess<R: Real> {
    pub surroundings: Surroundings<R>,
    /// Before partitioning.
    pub particles: [Particles<R>; MAX_BINS],
    pub bins: [BinGuess<R>; MAX_BINS],
    linearised: [Linearised<R>; MAX_BINS],
    trials: [Trial<R>; MAX_BINS],
    /// The volatile gases before the first sub-step, before the last, and after it.
    pub gas: [[R; 3]; 3],
}

impl<R: Real> Guess<R> {
    /// Room for a guess.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn blank(bins: Bins) -> Self {
        let surroundings = Surroundings::new(&[R::of(1.0); N_MET].into());
        Guess {
            bins: [BinGuess::blank(&surroundings); MAX_BINS],
            surroundings,
            particles: Particles::of(&State::empty(bins)),
            linearised: [Linearised::idle(); MAX_BINS],
            trials: [Trial::blank(); MAX_BINS],
            gas: [[R::of(0.0); 3]; 3],
        }
    }

    /// Guesses anew. Also [`balance`]s the state, which the guess starts from.
    #[inline(always)]
    pub fn make(&mut self, met: &Meteorology<R>, state: &mut State<R>, dt: R) {
        let mut residues = [[R::of(0.0); 3]; MAX_BINS];
        for (residues, species) in residues.iter_mut().zip(&state.aerosol[..state.bins.count()]) {
            for (residue, ion) in residues.iter_mut().zip(VOLATILE_IONS) {
                *residue = species[ion] * (RESIDUE / MOLAR_MASS[ion]);
            }
        }
        balance(state);
        self.surroundings = Surroundings::new(met);
        self.particles = Particles::of(state);
        self.find_rates(state, dt);
        self.condense_involatile(state);
        let timing = self.timing(state.bins, dt);
        self.start_exchange(state.bins, &residues, timing.inner);
        self.exchange_volatile(state.bins, timing);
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
            (bin.salts, bin.activity) =
                (Salts::new(ions(species)), surroundings.air.relative_humidity);
            bin.recall_branch(species[HYSW]);
            bin.check_humidity(surroundings, bin.activity);
        }
        for wholly in [true, false] {
            settle(&mut self.bins[..n_bins], surroundings, wholly);
            for bin in &mut self.bins[..n_bins] {
                bin.phase.revise(surroundings, &bin.salts, bin.wet);
                if wholly {
                    bin.full_saturation = bin.phase.saturation;
                }
            }
        }
        let uptake = Uptake::new(&surroundings.air);
        for (bin, particles) in self.bins[..n_bins].iter_mut().zip(&self.particles) {
            let diameter =
                particles.wet_diameter(R::select(bin.solid, R::of(0.0), bin.phase.liquid.water));
            for gas in 0..N_GASES {
                bin.uptake[gas] = uptake.rate(gas, particles.number, diameter) * dt;
            }
        }
    }

    /// Condenses H2SO4 and MSA for the whole step, after which each bin chooses its branch.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn condense_involatile(&mut self, state: &State<R>) {
        let (surroundings, n_bins) = (&self.surroundings, state.bins.count());
        let mut condensed = *state;
        let acid = condense(&mut condensed, &self.exposures());
        for (bin, species) in self.bins[..n_bins].iter_mut().zip(&condensed.aerosol) {
            for (amount, ion) in bin.instant.iter_mut().zip(VOLATILE_IONS) {
                *amount = species[ion];
            }
        }
        balance(&mut condensed);

        let air = &surroundings.air;
        for index in 0..n_bins {
            let (bin, species) = (&mut self.bins[index], &condensed.aerosol[index]);
            for (amount, ion) in bin.instant.iter_mut().zip(VOLATILE_IONS) {
                *amount = (species[ion] - *amount) * (1.0 / MOLAR_MASS[ion]);
            }
            (bin.salts, bin.condensed) = (Salts::new(ions(species)), acid[index]);
            bin.mineral = mineral_mass(species, &bin.salts.ions) / (dry_mass(species) + TRACE);

            let water = hysteresis_water(&bin.salts.crystals)
                * surroundings.hydration.per_volume
                * ROUGH_WATER;
            let mut particles = self.particles[index];
            particles.volume = dry_volume(species);
            let diameter = particles.wet_diameter(water + bin.insoluble_water);
            let curvature = Kelvin::new(air, air.relative_humidity, diameter);
            for kind in 0..3 {
                bin.kelvin[kind] = curvature.factor(GAS_MOLAR_VOLUME[VOLATILE[kind]]);
            }
            bin.activity = curvature.water_activity(air.relative_humidity);
            bin.recall_branch(species[HYSW]);
            bin.check_humidity(surroundings, bin.activity);
        }
        for bin in &mut self.bins[..n_bins] {
            bin.deliquesce(surroundings);
        }
        for kind in 0..3 {
            self.gas[0][kind] = condensed.gas[VOLATILE[kind]] * MICROMOLES_PER_PPMV;
        }
    }

    #[inline(always)]
    fn timing(&self, bins: Bins, dt: R) -> Timing<R> {
        let mut sink = R::of(TRACE);
        for bin in &self.bins[..bins.count()] {
            sink = sink + bin.uptake[gas::HNO3];
        }
        let inner = (R::of(LONGEST_INNER_STEP) / dt).min(R::of(INNER_EXPOSURE) / sink).at_most(1.0);
        Timing { inner, sink }
    }

    /// Does what MOSAIC does in its first inner step, to bins that lack an ion or hold a trace of it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn start_exchange(&mut self, bins: Bins, residues: &[[R; 3]; MAX_BINS], inner: R) {
        let (zero, gas) = (R::of(0.0), &mut self.gas[0]);
        for (bin, residues) in self.bins[..bins.count()].iter_mut().zip(residues) {
            let Salts { ions, crystals, sulfate_rich, .. } = &bin.salts;
            let neutral = !*sulfate_rich & !calcite(ions).above(zero);
            let (liquid, electrolytes) = (bin.wet | !bin.too_dry, bin.salts.electrolytes());
            let mut lacks = [liquid; 3];
            for kind in 0..3 {
                lacks[kind] = liquid & neutral & !ions[VOLATILE_IONS[kind]].above(residues[kind]);
            }
            let mut gained = [zero; 3];
            for (acid, lacks) in
                [(NITRIC, lacks[NITRIC] | lacks[AMMONIA]), (HYDROCHLORIC, lacks[HYDROCHLORIC])]
            {
                gained[acid] = R::select(lacks, seed(gas[AMMONIA], gas[acid], electrolytes), zero);
            }

            let bursts = !liquid & neutral & crystals[salt::NH4CL].above(electrolytes * PRESENT);
            if R::anywhere(bursts) {
                let lost = solid::burst(bin, &self.surroundings, gas, inner);
                gained[NITRIC] = R::select(bursts, -lost, gained[NITRIC]);
            }
            gained[AMMONIA] = gained[NITRIC] + gained[HYDROCHLORIC];
            bin.take_up(&gained);
            for kind in 0..3 {
                gas[kind] = gas[kind] - gained[kind];
                bin.instant[kind] = bin.instant[kind] + gained[kind];
            }
            (bin.start, bin.taken) = (bin.salts.soluble, [zero; 3]);
        }
    }

    /// Moves the volatile gases in sub-steps that grow longer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn exchange_volatile(&mut self, bins: Bins, timing: Timing<R>) {
        let mut gas = self.gas[0];
        for sub_step in 0..=SUB_STEPS.len() {
            let surroundings = &self.surroundings;
            let guesses = &mut self.bins[..bins.count()];
            // Checking and revising more often costs more than it gains.
            if matches!(sub_step, 1 | 2) || sub_step == SUB_STEPS.len() {
                for bin in &mut *guesses {
                    bin.check_humidity(surroundings, surroundings.air.relative_humidity);
                }
            }
            settle(guesses, surroundings, false);
            if (1..SUB_STEPS.len()).contains(&sub_step) {
                for bin in guesses {
                    bin.phase.revise(surroundings, &bin.salts, bin.wet);
                }
            }
            if let Some(&share) = SUB_STEPS.get(sub_step) {
                self.gas[1] = gas;
                let part = SubStep::new(surroundings, &gas, share, timing);
                self.sub_step(bins, &mut gas, &part, sub_step == 0);
            }
        }
        self.gas[2] = gas;
        for bin in &mut self.bins[..bins.count()] {
            bin.finish(&self.surroundings);
        }
    }

    #[inline(always)]
    fn sub_step(&mut self, bins: Bins, gas: &mut [R; 3], sub_step: &SubStep<R>, first: bool) {
        let n_bins = bins.count();
        let linearised = &mut self.linearised[..n_bins];
        linearise(linearised, &self.bins[..n_bins], &self.surroundings, gas, sub_step);
        for (bin, linearised) in self.bins[..n_bins].iter_mut().zip(&*linearised) {
            bin.surface[usize::from(!first)] = linearised.face.surface;
            bin.pace[usize::from(!first)] = linearised.face.pace;
        }
        absorb(linearised, &mut self.trials[..n_bins], gas);
        for (bin, Trial { taken, .. }) in self.bins[..n_bins].iter_mut().zip(&self.trials) {
            for kind in 0..3 {
                gas[kind] = gas[kind] - taken[kind];
                bin.taken[kind] = bin.taken[kind] + taken[kind];
            }
            bin.take_up(taken);
            bin.last_taken = *taken;
        }
        for amount in gas {
            *amount = amount.at_least(0.0);
        }
    }
}
