//! A parcel of air, and all that a host model does to it between two aerosol steps.

use aimaci::cell::{Meteorology, State, condensed_mass_per_ppmv};
use aimaci::species::{Bins, N_GASES, N_PER_BIN, aerosol, gas};

use crate::dice::{Dice, RedNoise};
use crate::mixture::{Mixture, N_COMPONENTS, background, moisten};
use crate::regime::Regime;
use crate::weather::{Climate, MODEL_TOP, Weather};
use crate::{FLOOR, HOUR};

/// What happens to a parcel before one aerosol step: `state` becomes `keep * state + source`.
#[derive(Clone, Copy, Debug)]
pub struct Forcing {
    /// The weather during the step.
    pub weather: Meteorology<f64>,
    /// The share of each column that dilution and deposition leave.
    pub keep: State<f64>,
    /// What emissions, gas chemistry and mixing add.
    pub source: State<f64>,
}

impl Forcing {
    /// Applies the forcing.
    pub fn apply(&self, state: &mut State<f64>) {
        for column in 0..state.bins.n_state() {
            let kept = state.column(column) * self.keep.column(column);
            *state.column_mut(column) = kept + self.source.column(column);
        }
    }
}

/// Which species the host model carries, and what it holds where there is nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Host {
    /// Whether MSA, carbonate and calcium exist; WRF-Chem's `chem_opt=7` lacks them.
    has_every_species: bool,
    floor: f64,
}

impl Host {
    pub(crate) fn draw(regime: Regime, dice: &mut Dice) -> Host {
        Host {
            has_every_species: dice.chance(if regime.is_natural() { 0.62 } else { 0.3 }),
            floor: if dice.chance(if regime.is_natural() { 0.93 } else { 0.8 }) {
                FLOOR
            } else {
                0.0
            },
        }
    }

    /// Makes a state one that this host could hold.
    pub(crate) fn conform(self, state: &mut State<f64>) {
        *state =
            State::from_columns(state.bins, state.columns().map(|value| value.max(self.floor)));
        self.remove_absent_species(state);
    }

    fn remove_absent_species(self, state: &mut State<f64>) {
        if !self.has_every_species {
            state.gas[gas::MSA] = 0.0;
            for bin in &mut state.aerosol {
                (bin[aerosol::MSA], bin[aerosol::CO3], bin[aerosol::CA]) = (0.0, 0.0, 0.0);
            }
        }
    }
}

/// A parcel of air under emissions, losses, mixing and weather.
#[derive(Clone, Debug)]
pub struct Parcel {
    dice: Dice,
    pub(crate) host: Host,
    mixture: Mixture,
    weather: Weather,
    initial: State<f64>,
    /// The rate at which each column is lost, 1/s.
    loss: State<f64>,
    /// Photochemistry at night, relative to its daily mean.
    night_chemistry: f64,
    source_noise: [RedNoise; N_COMPONENTS],
    /// The air next door, and the rate at which it replaces this parcel's, 1/s.
    neighbour: State<f64>,
    mixing: f64,
}

impl Parcel {
    /// A parcel of a regime. The odd regimes, which last for one step only, give natural air.
    pub fn new(regime: Regime, bins: Bins, dice: &mut Dice) -> Parcel {
        let mut dice = dice.fork();
        let (climate, mixture) = air(regime, bins, &mut dice);
        let is_calm = dice.chance(if regime.is_natural() { 0.15 } else { 0.75 });
        let restlessness =
            if is_calm { dice.log_uniform(0.01, 0.6) } else { dice.uniform(0.6, 1.4) };
        let mut initial = match regime {
            Regime::ColdStart => cold_start(bins, &mut dice),
            _ => mixture.stock(),
        };
        if dice.chance(0.68) {
            moisten(&mut initial, 2.0);
        }
        // Much of a model's air is far from any source or sink.
        let is_remote = is_calm && dice.chance(if climate.pressure < 8e4 { 0.6 } else { 0.25 });
        let shortest = if regime.is_natural() { 10.0 } else { 5.0 };
        let hours = if is_remote {
            dice.log_uniform(50.0, 2000.0)
        } else {
            dice.log_uniform(shortest, 120.0)
        };
        Parcel {
            host: Host::draw(regime, &mut dice),
            weather: Weather::new(climate, restlessness, &mut dice),
            loss: loss_rates(bins, hours * HOUR, &mut dice),
            night_chemistry: dice.log_uniform(0.002, 0.1),
            source_noise: std::array::from_fn(|_| RedNoise::new(8.0 * HOUR, &mut dice)),
            neighbour: initial,
            mixing: 0.0,
            initial,
            mixture,
            dice,
        }
    }

    /// The state that the parcel starts from, before any aerosol step.
    pub fn initial(&self) -> State<f64> {
        let mut state = self.initial;
        self.host.conform(&mut state);
        state
    }

    /// Moves on by `dt` seconds, and says what happened meanwhile.
    pub fn advance(&mut self, dt: f64) -> Forcing {
        let weather = self.weather.advance(dt, &mut self.dice);
        let mut amounts = self.mixture.amounts;
        for (amount, noise) in amounts.iter_mut().zip(&mut self.source_noise) {
            *amount *= (0.6 * noise.advance(dt, &mut self.dice) - 0.18).exp();
        }
        let sunlight = self.weather.sunlight() + self.night_chemistry;
        let mut source = self.mixture.emitted(&amounts, sunlight);
        let mut keep = State::empty(source.bins);
        let unmixed = (-self.mixing * dt).exp();
        for column in 0..source.bins.n_state() {
            // Each source makes up for its own loss, so the amounts hover about the mixture's.
            let lost = -(-self.loss.column(column) * dt).exp_m1();
            *keep.column_mut(column) = (1.0 - lost) * unmixed;
            *source.column_mut(column) = source.column(column) * lost * unmixed
                + self.neighbour.column(column) * (1.0 - unmixed);
        }
        self.host.remove_absent_species(&mut source);
        Forcing { weather, keep, source }
    }

    /// From now on mixes in air like `state`, as advection and diffusion do on a grid.
    ///
    /// Limiters treat each column alone, so number drifts from mass and ions from their balance.
    pub(crate) fn mix_with_air_like(&mut self, state: &State<f64>) {
        self.mixing = self.dice.log_uniform(0.01, 2.0) / HOUR;
        self.neighbour = *state;
        let contrast = self.dice.log_uniform(0.03, 1.2);
        rescale(&mut self.neighbour, contrast, &mut self.dice);
        let drift = contrast * self.dice.log_uniform(0.02, 0.7);
        for column in 0..state.bins.n_state() {
            let is_number = Bins::species(column) == Some(aerosol::NUM);
            *self.neighbour.column_mut(column) *=
                self.dice.factor(if is_number { 2.0 * drift } else { drift });
        }
    }
}

/// Multiplies each gas, and each bin as a whole, by a random factor of its own.
pub(crate) fn rescale(state: &mut State<f64>, log_deviation: f64, dice: &mut Dice) {
    for value in &mut state.gas {
        *value *= dice.factor(log_deviation);
    }
    let shared = dice.factor(0.8 * log_deviation);
    for bin in &mut state.aerosol[..state.bins.count()] {
        let factor = shared * dice.factor(0.6 * log_deviation);
        *bin = bin.map(|value| value * factor);
    }
}

fn air(regime: Regime, bins: Bins, dice: &mut Dice) -> (Climate, Mixture) {
    if let Some(typical) = regime.typical() {
        return (Climate::of_regime(&typical, dice), Mixture::natural(&typical, bins, dice));
    }
    if matches!(regime, Regime::ColdStart | Regime::Secondary) {
        let near_a_source = (3.0, dice.log_uniform(3.0, 300.0));
        let (top, pollution) = dice.pick(&[(near_a_source, 0.5), ((MODEL_TOP, 1.0), 0.5)]);
        return (Climate::of_model_level(top, dice), Mixture::secondary(pollution, bins, dice));
    }
    let (mut climate, mut mixture) = air(Regime::draw_natural(dice), bins, dice);
    if regime == Regime::Sparse {
        mixture.thin_out(dice);
    }
    if dice.chance(0.5) {
        climate = Climate::of_model_level(MODEL_TOP, dice);
        let dilution = (climate.pressure / 1e5).powi(2) * dice.log_uniform(0.03, 2.0);
        mixture.amounts = mixture.amounts.map(|amount| amount * dilution);
    }
    (climate, mixture)
}

/// Background gases and no particles.
fn cold_start(bins: Bins, dice: &mut Dice) -> State<f64> {
    let mut state = State::empty(bins);
    let amounts = background(dice);
    state.gas = std::array::from_fn(|gas| amounts[gas] / condensed_mass_per_ppmv(gas));
    state
}

/// Rates of loss around one `lifetime` in seconds; coarse particles fall out sooner.
fn loss_rates(bins: Bins, lifetime: f64, dice: &mut Dice) -> State<f64> {
    let mut rates = State::empty(bins);
    for gas in 0..N_GASES {
        rates.gas[gas] = dice.factor(0.4) / lifetime;
    }
    let settling = dice.uniform(0.0, 2.0);
    for bin in 0..bins.count() {
        let coarseness = bins.edge(bin + 1) / bins.edge(bins.count());
        rates.aerosol[bin] = [(1.0 + settling * coarseness) / lifetime; N_PER_BIN];
    }
    rates
}
