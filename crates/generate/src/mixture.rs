//! What a parcel's air is made of, and how that is spread over sizes.

use aimaci::cell::{Bin, State, condensed_mass_per_ppmv};
use aimaci::physics::particles::{CUBIC_MICRONS_PER_NANOLITRE, dry_volume, sphere_volume};
use aimaci::species::aerosol::*;
use aimaci::species::{Bins, MAX_BINS, MOLAR_MASS, N_GASES, N_IONS, N_PER_BIN, gas};

use crate::dice::Dice;
use crate::regime::{Regime, Typical};

/// The components of air. The first are the gases, in their order, as mass of what they condense to.
pub(crate) mod component {
    use aimaci::species::N_GASES;

    /// As mass of sodium.
    pub const SEA_SALT: usize = N_GASES;
    /// As mass of other inorganics.
    pub const DUST: usize = N_GASES + 1;
    /// As mass of organic carbon.
    pub const COMBUSTION: usize = N_GASES + 2;
}
pub(crate) const N_COMPONENTS: usize = N_GASES + 3;
/// An amount of each [`component`], µg/kg.
pub(crate) type Amounts = [f64; N_COMPONENTS];

/// How the mass of one kind of particle is spread over the bins.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sizes {
    bins: Bins,
    shares: [f64; MAX_BINS],
    /// The mean dry diameter in each bin, µm.
    diameters: [f64; MAX_BINS],
}

impl Sizes {
    /// A roughened log-normal distribution of mass near this median diameter in µm.
    pub(crate) fn mode(bins: Bins, median: f64, log_width: f64, dice: &mut Dice) -> Sizes {
        let (median, log_width) = (median * dice.factor(0.25), log_width * dice.factor(0.1));
        let mut sizes = Sizes { bins, shares: [0.0; MAX_BINS], diameters: [0.0; MAX_BINS] };
        for fine_bin in 0..MAX_BINS {
            let distance = (Bins::Eight.edge(fine_bin) * 2f64.sqrt() / median).ln() / log_width;
            let share = (-0.5 * distance * distance).exp() * dice.factor(0.35);
            sizes.shares[fine_bin * bins.count() / MAX_BINS] += share;
        }
        for bin in 0..bins.count() {
            // Particles crowd towards the side of the bin that faces the median.
            let lean = if bins.edge(bin + 1) < median { 0.58 } else { 0.42 };
            sizes.place(bin, (lean + dice.normal(0.16)).clamp(0.02, 0.98));
        }
        sizes.normalized()
    }

    /// Particles that nucleated: nearly all in the first bin, and far less in each later one.
    fn nucleated(bins: Bins, steepest: f64, dice: &mut Dice) -> Sizes {
        let mut sizes = Sizes::mode(bins, 0.1, 1.0, dice);
        let (mut share, fall) = (1.0, dice.log_uniform(steepest, 0.3));
        for bin in 0..bins.count() {
            sizes.shares[bin] = share;
            share *= (fall * dice.factor(1.0)).powf(4.0 / bins.count() as f64);
        }
        sizes.place(0, 0.8 * dice.uniform(0.0, 1.0).powi(2));
        sizes.normalized()
    }

    /// Puts a bin's mean diameter at a position from 0 to 1 between its edges, on a log scale.
    fn place(&mut self, bin: usize, position: f64) {
        let (low, high) = (self.bins.edge(bin), self.bins.edge(bin + 1));
        self.diameters[bin] = low * (high / low).powf(position);
    }

    fn normalized(mut self) -> Sizes {
        let total: f64 = self.shares.iter().sum();
        self.shares = self.shares.map(|share| share / total);
        self
    }

    /// Adds particles that hold these masses of species in all, with the number that they imply.
    pub(crate) fn add(&self, state: &mut State<f64>, masses: &[(usize, f64)]) {
        for bin in 0..self.bins.count() {
            let mut added: Bin<f64> = [0.0; N_PER_BIN];
            for &(species, mass) in masses {
                added[species] = mass * self.shares[bin];
            }
            let volume = dry_volume(&added) * CUBIC_MICRONS_PER_NANOLITRE;
            added[NUM] = volume / sphere_volume(self.diameters[bin]);
            for species in 0..N_PER_BIN {
                state.aerosol[bin][species] += added[species];
            }
        }
    }
}

/// The make-up of one parcel's air.
#[derive(Clone, Debug)]
pub(crate) struct Mixture {
    /// What the sources sustain.
    pub amounts: Amounts,
    sulfate: Sizes,
    aitken: Sizes,
    sea_salt: Sizes,
    dust: Sizes,
    combustion: Sizes,
    /// The share of the sulfate in the Aitken mode.
    aitken_share: f64,
    /// The share of new sulfate that arrives in particles, from stacks or clouds, not as gas.
    primary_share: f64,
    calcium_per_dust: f64,
    ash_per_organic: f64,
    soot_per_organic: f64,
    /// The water that arrives with particles, per mass of their ions.
    wetness: f64,
}

impl Mixture {
    /// Air of a natural regime, at times with some of another blown in.
    pub(crate) fn natural(typical: &Typical, bins: Bins, dice: &mut Dice) -> Mixture {
        let loading = dice.factor(0.8);
        let mut amounts = typical.amounts.map(|amount| amount * loading * dice.factor(0.9));
        if let Some(other) = Regime::draw_natural(dice).typical().filter(|_| dice.chance(0.15)) {
            // Less of it reaches the upper air.
            let share = dice.log_uniform(0.02, 0.6) * (typical.hectopascals[1] / 1000.0).powi(4);
            for (amount, foreign) in amounts.iter_mut().zip(other.amounts) {
                *amount += share * foreign * dice.factor(0.9);
            }
        }
        let odds = typical.aitken_share / (1.0 - typical.aitken_share) * dice.factor(1.0);
        let mut mixture = Mixture::of(amounts, odds / (1.0 + odds), bins, dice);
        // Where sulfate is mostly in older particles, its new ones have had time to grow.
        let growth = (1.0 - typical.aitken_share + dice.normal(0.1)) * dice.uniform(0.0, 0.9);
        mixture.aitken.place(0, growth.clamp(0.0, 0.9));
        mixture
    }

    /// Air with no primary particles: acids and ammonia in any proportion, and up to about
    /// `pollution` times their background.
    pub(crate) fn secondary(pollution: f64, bins: Bins, dice: &mut Dice) -> Mixture {
        let mut amounts = background(dice);
        for (gas, power) in [(gas::H2SO4, 0.6), (gas::HNO3, 0.8), (gas::NH3, 1.6)] {
            amounts[gas] *= pollution.powf(power * dice.uniform(0.2, 1.2)) * dice.factor(0.6);
        }
        let mut mixture = Mixture::of(amounts, 1.0, bins, dice);
        mixture.aitken = Sizes::nucleated(bins, 1e-6, dice);
        mixture.primary_share = 0.0;
        mixture
    }

    fn of(amounts: Amounts, aitken_share: f64, bins: Bins, dice: &mut Dice) -> Mixture {
        Mixture {
            amounts,
            sulfate: Sizes::mode(bins, 0.33, 0.8, dice),
            aitken: Sizes::nucleated(bins, 1e-3, dice),
            sea_salt: Sizes::mode(bins, 8.0, 1.2, dice),
            dust: Sizes::mode(bins, 8.0, 1.2, dice),
            combustion: Sizes::mode(bins, 0.34, 0.75, dice),
            aitken_share,
            primary_share: dice.log_uniform(0.01, 0.8),
            calcium_per_dust: (0.008 * dice.factor(1.2)).min(0.15),
            ash_per_organic: 0.35 * dice.factor(0.9),
            soot_per_organic: 0.22 * dice.factor(0.6),
            wetness: if dice.chance(0.7) { dice.log_uniform(0.003, 1.5) } else { 0.0 },
        }
    }

    /// Takes components away, wholly or nearly, as in a model that lacks their emissions.
    pub(crate) fn thin_out(&mut self, dice: &mut Dice) {
        let loss = dice.uniform(0.2, 0.7);
        for amount in &mut self.amounts {
            if dice.chance(loss) {
                *amount *= if dice.chance(0.6) { 0.0 } else { dice.log_uniform(1e-9, 0.1) };
            }
        }
        for ratio in [&mut self.ash_per_organic, &mut self.soot_per_organic] {
            *ratio *= f64::from(dice.chance(0.7));
        }
        // Emission schemes often leave whole bins out.
        for sizes in [&mut self.sulfate, &mut self.sea_salt, &mut self.dust, &mut self.combustion] {
            for share in &mut sizes.shares {
                *share *= f64::from(dice.chance(0.8));
            }
        }
    }

    /// The air as it stands, with its sulfate and MSA already in particles.
    pub(crate) fn stock(&self) -> State<f64> {
        let mut state = self.primary(&self.amounts);
        for gas in [gas::HNO3, gas::HCL, gas::NH3] {
            state.gas[gas] = self.amounts[gas] / condensed_mass_per_ppmv(gas);
        }
        let (sulfate, msa) = (self.amounts[gas::H2SO4], self.amounts[gas::MSA]);
        // Giving the sulfate its ammonium now spares the scheme a stiff first step.
        let ammonium =
            self.amounts[gas::NH3].min(2.0 * sulfate * MOLAR_MASS[NH4] / MOLAR_MASS[SO4]);
        state.gas[gas::NH3] =
            (self.amounts[gas::NH3] - ammonium) / condensed_mass_per_ppmv(gas::NH3);
        for (sizes, share) in
            [(self.aitken, self.aitken_share), (self.sulfate, 1.0 - self.aitken_share)]
        {
            sizes.add(
                &mut state,
                &[(SO4, share * sulfate), (MSA, share * msa), (NH4, share * ammonium)],
            );
        }
        state
    }

    /// These amounts as they enter the air: gases, and fresh particles.
    pub(crate) fn emitted(&self, amounts: &Amounts, sunlight: f64) -> State<f64> {
        let mut state = self.primary(amounts);
        for gas in 0..N_GASES {
            state.gas[gas] = amounts[gas] / condensed_mass_per_ppmv(gas);
        }
        state.gas[gas::H2SO4] *= (1.0 - self.primary_share) * sunlight;
        state.gas[gas::MSA] *= sunlight;
        state.gas[gas::HNO3] *= 0.5 + 0.5 * sunlight;
        let primary_sulfate = amounts[gas::H2SO4] * self.primary_share * (1.0 - self.aitken_share);
        self.sulfate.add(&mut state, &[(SO4, primary_sulfate)]);
        moisten(&mut state, self.wetness);
        state
    }

    fn primary(&self, amounts: &Amounts) -> State<f64> {
        let mut state = State::empty(self.sulfate.bins);
        let sodium = amounts[component::SEA_SALT];
        let chloride = sodium * MOLAR_MASS[CL] / MOLAR_MASS[NA];
        self.sea_salt.add(&mut state, &[(NA, sodium), (CL, chloride)]);
        let dust = amounts[component::DUST];
        let calcium = dust * self.calcium_per_dust;
        let carbonate = calcium * MOLAR_MASS[CO3] / MOLAR_MASS[CA];
        self.dust.add(&mut state, &[(OIN, dust), (CA, calcium), (CO3, carbonate)]);
        let organic = amounts[component::COMBUSTION];
        let (ash, soot) = (organic * self.ash_per_organic, organic * self.soot_per_organic);
        self.combustion.add(&mut state, &[(OC, organic), (OIN, ash), (BC, soot)]);
        state
    }
}

/// Gives each bin this much water per mass of its ions; 2 or more puts it on the wet branch.
pub(crate) fn moisten(state: &mut State<f64>, wetness: f64) {
    for bin in &mut state.aerosol {
        bin[HYSW] = wetness * bin[..N_IONS].iter().sum::<f64>();
        bin[WATER] = bin[HYSW];
    }
}

/// Clean air around WRF-Chem's default profiles: 50 ppt of H2SO4, 70 to 1000 of HNO3, 5 of NH3.
pub(crate) fn background(dice: &mut Dice) -> Amounts {
    let spread = dice.pick(&[(0.2, 1.0), (1.2, 1.0)]);
    let mut ppt = [0.0; N_GASES];
    ppt[gas::H2SO4] = 50.0 * dice.factor(spread);
    ppt[gas::HNO3] = (70.0 + dice.log_uniform(1.0, 1000.0)) * dice.factor(spread);
    ppt[gas::NH3] = dice.pick(&[(5.0, 0.65), (60.0, 0.35)]) * dice.factor(spread);
    ppt[gas::HCL] = if dice.chance(0.15) { dice.log_uniform(1.0, 1000.0) } else { 0.0 };
    let mut amounts = [0.0; N_COMPONENTS];
    for gas in 0..N_GASES {
        amounts[gas] = 1e-6 * ppt[gas] * condensed_mass_per_ppmv(gas);
    }
    amounts
}
