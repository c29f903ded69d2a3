//! A first guess at the partitioning, from simplified physics, for the network to correct.
//!
//! It knows only two phases, takes a few long sub-steps, and does not iterate to convergence.
//! Amounts are in µmol/kg.

use super::exchange::{AMMONIA, Absorber, HYDROCHLORIC, NITRIC, exchange, limit};
use super::solution::Solution;
use crate::cell::{Meteorology, State};
use crate::physics::air::Air;
use crate::physics::balance::{balance, release};
use crate::physics::electrolytes::{Ions, TRACE, calcite, free_acid, ions, is_sulfate_rich, salt};
use crate::physics::equilibria::{Constants, Solutions};
use crate::physics::particles::{GAS_MOLAR_VOLUME, Kelvin, Particles};
use crate::physics::uptake::Uptake;
use crate::physics::water::{
    Hydration, hygroscopic_volume, hysteresis_water, must_crystallise, was_wet,
};
use crate::real::Real;
use crate::species::aerosol::{CA, CL, HYSW, MSA, NA, NH4, NO3, SO4};
use crate::species::{Bins, CONDENSED, MAX_BINS, MICROMOLES_PER_PPMV, N_GASES, N_IONS, gas};

/// The gases that never evaporate.
pub const INVOLATILE: [usize; 2] = [gas::H2SO4, gas::MSA];
/// The gases that [`exchange`] moves, in its order.
pub const VOLATILE: [usize; 3] = [gas::HNO3, gas::HCL, gas::NH3];
pub fn tune(i: usize) -> f64 {
    static T: std::sync::LazyLock<Vec<f64>> = std::sync::LazyLock::new(|| {
        std::env::var("TUNE")
            .unwrap_or("4,2,2,0.3,0.01,0.7,0.45,1,1,0.5,1,1".into())
            .split(',')
            .map(|x| x.parse().unwrap())
            .collect()
    });
    T[i]
}

/// What the guess has found out about one bin.
#[derive(Clone, Copy)]
pub struct BinGuess<R: Real> {
    /// The uptake rate of each gas times the step.
    pub uptake: [R; N_GASES],
    /// The water on insoluble matter if there is any liquid, µg/kg.
    pub insoluble_water: R,
    /// On the wet branch, and so fully dissolved.
    pub wet: R::Mask,
    /// Solid whatever its history.
    pub crystallised: R::Mask,
    /// Exchanges gases as a solid does.
    pub solid: R::Mask,
    /// The bin after the involatile gases have condensed.
    pub start: Solution<R>,
    /// The bin at the end of the step.
    pub end: Solution<R>,
    /// All ions at the end of the step.
    pub ions: Ions<R>,
    /// The H2SO4 and MSA that condense.
    pub condensed: R,
    /// The volatile gases at the surface, in the first and in the last sub-step.
    pub surface: [[R; 3]; 2],
    /// What the last sub-step takes up.
    pub last_taken: [R; 3],
}

pub struct Guess<R: Real> {
    pub air: Air<R>,
    pub hydration: Hydration<R>,
    pub constants: Constants<R>,
    /// Before partitioning.
    pub particles: [Particles<R>; MAX_BINS],
    pub bins: [BinGuess<R>; MAX_BINS],
    /// What each bin takes up of the volatile gases in the whole step.
    pub taken: [[R; 3]; MAX_BINS],
    /// The volatile gases before the first sub-step, before the last, and after it.
    pub gas: [[R; 3]; 3],
}

impl<R: Real> Guess<R> {
    /// Also [`balance`]s the state, which the guess then starts from.
    #[inline(always)]
    pub fn new(met: &Meteorology<R>, state: &mut State<R>, dt: R) -> Self {
        balance(state);
        let air = Air::new(met);
        let humidity = air.relative_humidity;
        let hydration = Hydration::at(humidity);
        let constants = Constants::at(air.temperature, air.density);
        let uptake = Uptake::new(&air);
        let particles = Particles::of(state);
        let n_bins = state.bins.count();

        let zero = R::of(0.0);
        let (nothing, never) = (Solution::new(&[zero; N_IONS], &hydration), zero.below(zero));
        let mut bins = [BinGuess {
            uptake: [zero; N_GASES],
            insoluble_water: zero,
            wet: never,
            crystallised: never,
            solid: never,
            start: nothing,
            end: nothing,
            ions: [zero; N_IONS],
            condensed: zero,
            surface: [[zero; 3]; 2],
            last_taken: [zero; 3],
        }; MAX_BINS];
        let mut kelvin = [[zero; 3]; MAX_BINS];
        for index in 0..n_bins {
            let (bin, species) = (&mut bins[index], &state.aerosol[index]);
            bin.insoluble_water = hygroscopic_volume(species) * hydration.per_volume;
            bin.classify(&ions(species), species[HYSW], &hydration, humidity);
            let water = R::select(bin.solid, zero, bin.start.salt_water + bin.insoluble_water);
            let diameter = particles[index].wet_diameter(water);
            for gas in 0..N_GASES {
                bin.uptake[gas] = uptake.rate(gas, particles[index].number, diameter) * dt;
            }
            let curvature = Kelvin::new(&air, humidity, diameter);
            for kind in 0..3 {
                kelvin[index][kind] = curvature.factor(GAS_MOLAR_VOLUME[VOLATILE[kind]]);
            }
        }

        let mut condensed = *state;
        let mut acid_gained = [zero; MAX_BINS];
        for gas in INVOLATILE {
            let mut uptakes = [zero; MAX_BINS];
            for index in 0..n_bins {
                uptakes[index] = bins[index].uptake[gas];
            }
            let amounts = condense(&mut condensed, gas, &uptakes);
            for index in 0..n_bins {
                acid_gained[index] =
                    acid_gained[index] + amounts[index] * if gas == gas::H2SO4 { 2.0 } else { 1.0 };
            }
        }
        neutralise(&mut condensed, &bins, &acid_gained);
        balance(&mut condensed);

        let mut guess = Guess {
            air,
            hydration,
            constants,
            particles,
            bins,
            taken: [[zero; 3]; MAX_BINS],
            gas: [[zero; 3]; 3],
        };
        for index in 0..n_bins {
            let (bin, species) = (&mut guess.bins[index], &condensed.aerosol[index]);
            bin.classify(&ions(species), species[HYSW], &hydration, humidity);
            bin.condensed = acid_gained[index];
            bin.end = bin.start;
            let before = ions(&state.aerosol[index]);
            for kind in 0..3 {
                let ion = CONDENSED[VOLATILE[kind]];
                guess.taken[index][kind] = bin.ions[ion] - before[ion];
            }
        }
        for kind in 0..3 {
            guess.gas[0][kind] = condensed.gas[VOLATILE[kind]] * MICROMOLES_PER_PPMV;
        }
        guess.integrate(state.bins, &kelvin);
        guess
    }

    /// Moves the volatile gases in sub-steps that grow longer.
    #[inline(always)]
    fn integrate(&mut self, bins: Bins, kelvin: &[[R; 3]; MAX_BINS]) {
        let zero = R::of(0.0);
        let solutions = Solutions::at(self.constants, self.air.relative_humidity);
        let solids = Solids::at(&solutions, &self.hydration, self.air.relative_humidity);
        let mut gas = self.gas[0];
        let n = tune(0) as usize;
        let total: f64 = (0..n).map(|i| tune(2).powi(i as i32)).sum();
        for sub_step in 0..n {
            let share = tune(2).powi(sub_step as i32) / total;
            let idle = [zero; 3];
            let mut absorbers = [Absorber {
                uptake: idle,
                surface: idle,
                stiffness: idle,
                stock: idle,
                acid: zero,
                capacity: zero,
            }; MAX_BINS];
            let (mut acidity, mut stocks) = ([zero; MAX_BINS], [idle; MAX_BINS]);
            for index in 0..bins.count() {
                let bin = &mut self.bins[index];
                let mut absorber =
                    bin.absorber(&solutions, &solids, &self.hydration, &kelvin[index], share);
                acidity[index] = absorber.acidity(&gas);
                let surface = absorber.surface_at(acidity[index]);
                bin.surface[usize::from(sub_step > 0)] = surface;
                // MOSAIC leaves a solution alone unless some gas is condensing on it by over 1 %.
                let mut active = bin.solid;
                for kind in 0..3 {
                    active = active | surface[kind].below(gas[kind] * (1.0 - tune(4)));
                }
                for kind in 0..3 {
                    absorber.uptake[kind] = R::select(active, absorber.uptake[kind], zero);
                }
                stocks[index] = absorber.stock;
                absorbers[index] = absorber;
            }
            let mut taken = exchange(bins, &absorbers, &mut acidity, &gas, tune(1) as usize);
            self.gas[1] = gas;
            for kind in 0..3 {
                limit(bins, &mut taken, kind, &stocks, gas[kind]);
            }
            for index in 0..bins.count() {
                let bin = &mut self.bins[index];
                for kind in 0..3 {
                    let ion = CONDENSED[VOLATILE[kind]];
                    bin.ions[ion] = (bin.ions[ion] + taken[index][kind]).at_least(0.0);
                    gas[kind] = (gas[kind] - taken[index][kind]).at_least(0.0);
                    self.taken[index][kind] = self.taken[index][kind] + taken[index][kind];
                }
                bin.last_taken = taken[index];
                bin.end = Solution::new(&bin.ions, &self.hydration);
            }
        }
        self.gas[2] = gas;
    }
}

/// The gases over dry-branch ammonium salts when the molality of H+ is one.
struct Solids<R>([R; 3]);

impl<R: Real> Solids<R> {
    #[inline(always)]
    fn at(solutions: &Solutions<R>, hydration: &Hydration<R>, humidity: R) -> Self {
        let mut pure = [R::of(0.0); N_IONS];
        (pure[NH4], pure[NO3]) = (R::of(1.0), R::of(1.0));
        let pure = Solution::new(&pure, hydration);
        let molality = R::of(1000.0) / pure.salt_water;
        let [nitric, _, ammonia] = pure.volatilities(solutions);
        // Above its deliquescence point, ammonium nitrate is a solution beside the other solids.
        let dissolved = nitric * ammonia * molality * molality * tune(7);
        let dry = solutions.constants.solid_nitrate.exp();
        let nitrate = R::select(humidity.above(R::of(tune(9))), dry.min(dissolved), dry);
        let ammonia = ammonia * 1e1;
        Solids([nitrate / ammonia, solutions.constants.solid_chloride.exp() / ammonia, ammonia])
    }
}

impl<R: Real> BinGuess<R> {
    /// Whether calcite is left to neutralise acids.
    #[inline(always)]
    pub fn has_calcite(&self) -> R::Mask {
        calcite(&self.ions).above(R::of(0.0))
    }

    /// Sets the ions and the phase.
    #[inline(always)]
    fn classify(&mut self, ions: &Ions<R>, hysw: R, hydration: &Hydration<R>, humidity: R) {
        let solution = Solution::new(ions, hydration);
        self.crystallised = must_crystallise(humidity, ions, &solution.crystals);
        self.wet = !self.crystallised & was_wet(hysw, hysteresis_water(&solution.crystals));
        let mostly_liquid = solution.deliquescent().above(solution.solutes() * tune(6) * 0.1);
        self.solid =
            self.crystallised | (!self.wet & !mostly_liquid & humidity.below(R::of(tune(5))));
        (self.ions, self.start) = (*ions, solution);
    }

    /// The bin as it is now, linearised for this share of the step.
    #[inline(always)]
    fn absorber(
        &self,
        solutions: &Solutions<R>,
        solids: &Solids<R>,
        hydration: &Hydration<R>,
        kelvin: &[R; 3],
        share: f64,
    ) -> Absorber<R> {
        let zero = R::of(0.0);
        let Solution { soluble, dissolved, crystals, salt_water } = &self.end;
        let water = *salt_water + self.insoluble_water + TRACE;
        let per_water = water.recip();
        let volatilities = self.end.volatilities(solutions);

        // A salt that brings its own water raises its molality less as it condenses.
        let nitrate_share =
            dissolved[salt::NH4NO3] * hydration.per_electrolyte[salt::NH4NO3] * per_water;
        let chloride_share =
            dissolved[salt::NH4CL] * hydration.per_electrolyte[salt::NH4CL] * per_water;
        let dilution = [nitrate_share, chloride_share, nitrate_share + chloride_share];

        // A solid gives off only its ammonium salts, but trades any chloride for nitrate.
        let fixed_chloride = crystals[salt::NACL] + crystals[salt::CA_CHLORIDE];
        let salty = fixed_chloride.above(self.end.solutes() * 1e-4);
        let solid_stock =
            [crystals[salt::NH4NO3], self.ions[CL], crystals[salt::NH4NO3] + crystals[salt::NH4CL]];
        let solid_surface = [
            R::select(salty, solids.0[NITRIC] * tune(8) * 0.01, solids.0[NITRIC]),
            solids.0[HYDROCHLORIC],
            solids.0[AMMONIA],
        ];

        let mut absorber = Absorber {
            uptake: [zero; 3],
            surface: [zero; 3],
            stiffness: [zero; 3],
            stock: [zero; 3],
            acid: free_acid(&self.ions),
            capacity: zero,
        };
        for kind in 0..3 {
            let ion = CONDENSED[VOLATILE[kind]];
            let per_amount = volatilities[kind] * kelvin[kind] * per_water * 1000.0;
            let stiffness =
                per_amount.at_most(1e22) * (dilution[kind] * (1.0 - tune(3))).complement();
            absorber.uptake[kind] = self.uptake[VOLATILE[kind]] * share;
            absorber.surface[kind] =
                R::select(self.solid, solid_surface[kind], per_amount * self.ions[ion]);
            absorber.stiffness[kind] = R::select(self.solid, zero, stiffness);
            absorber.stock[kind] = R::select(self.solid, solid_stock[kind], self.ions[ion]);
        }
        let no_ammonium =
            self.solid & (salty | self.has_calcite()) & !solid_stock[AMMONIA].above(zero);
        absorber.uptake[AMMONIA] = R::select(no_ammonium, zero, absorber.uptake[AMMONIA]);
        // Sulfate holds acid as bisulfate.
        let bisulfate = R::select(is_sulfate_rich(soluble), soluble[SO4] * tune(10), zero);
        absorber.capacity = R::select(self.solid, zero, water * 1e-3 * tune(11) + bisulfate);
        absorber
    }
}

/// Deals an involatile gas to the bins by their uptakes, and returns what each gains.
#[inline(always)]
pub fn condense<R: Real>(
    state: &mut State<R>,
    gas: usize,
    uptakes: &[R; MAX_BINS],
) -> [R; MAX_BINS] {
    let mut total = R::of(TRACE);
    for bin in 0..state.bins.count() {
        total = total + uptakes[bin];
    }
    let before = state.gas[gas];
    let per_uptake = before * MICROMOLES_PER_PPMV * (total.decayed_share() / total);
    let mut gained = [R::of(0.0); MAX_BINS];
    for bin in 0..state.bins.count() {
        gained[bin] = uptakes[bin] * per_uptake;
        release(state, bin, gas, -gained[bin]);
    }
    // What is left may be far below the rounding of the subtractions.
    state.gas[gas] = before * (-total).exp();
    gained
}

/// Sends ammonia along with condensing acid, to the bins that have no other base to offer it.
#[inline(always)]
fn neutralise<R: Real>(state: &mut State<R>, bins: &[BinGuess<R>; MAX_BINS], acid: &[R; MAX_BINS]) {
    let mut total = R::of(TRACE);
    for bin in &bins[..state.bins.count()] {
        total = total + bin.uptake[gas::NH3];
    }
    let per_uptake = state.gas[gas::NH3] * MICROMOLES_PER_PPMV * (total.decayed_share() / total);
    for index in 0..state.bins.count() {
        let ions = &bins[index].ions;
        let spare_base = (ions[NA] + (ions[CA] - ions[SO4]) * 2.0 - ions[MSA]).at_least(0.0);
        let amount =
            (acid[index] - spare_base).at_least(0.0).min(bins[index].uptake[gas::NH3] * per_uptake);
        release(state, index, gas::NH3, -amount);
    }
}
