//! The reference solver: the whole aerosol step from physics alone, for any valid cell.
//!
//! It shares all but gas-particle partitioning with the emulator. `docs/reference-solver.md` gives
//! the method and its sources.

mod chemistry;
mod crystallisation;
mod exchange;
mod phase;
mod population;

use crate::cell::{Meteorology, State};
use crate::physics::air::Air;
use crate::physics::balance::balance;
use crate::physics::condensation::condense;
use crate::physics::dynamics::evolve;
use crate::physics::particles::Particles;
use crate::physics::transfer::Transfer;
use crate::physics::uptake::Uptake;
use crate::species::{MAX_BINS, N_GASES};
use chemistry::Chemistry;
use population::Population;

/// The processes take turns at least this often, s.
const LONGEST_TURN: f64 = 3600.0;

/// Advances a cell by `dt` seconds, and returns how the mass in its bins has moved among them.
///
/// The cell must be finite and non-negative. It stays so, and every family is conserved. The work
/// for each hour of `dt` is bounded, and nothing is allocated.
pub fn advance(met: &Meteorology<f64>, state: &mut State<f64>, dt: f64) -> Transfer<f64> {
    let air = Air::new(met);
    let turns = (dt / LONGEST_TURN).ceil().max(1.0);
    let mut turn = || {
        let before = partition(&air, state, dt / turns);
        evolve(&air, &before, state, dt / turns)
    };
    let first = turn();
    (1..turns as usize).fold(first, |transfer, _| transfer.then(&turn()))
}

/// Partitions the gases and water over the bins for `dt` seconds, and returns the particles as
/// they were before they grew, for [`evolve`].
pub fn partition(air: &Air<f64>, state: &mut State<f64>, dt: f64) -> [Particles<f64>; MAX_BINS] {
    balance(state);
    let before = Particles::of(state);
    let chemistry = Chemistry::new(air);
    let mut populations = [Population::EMPTY; MAX_BINS];
    let populations = &mut populations[..state.bins.count()];
    let settle = |populations: &mut [Population], state: &State<f64>| {
        for (bin, population) in populations.iter_mut().enumerate() {
            phase::choose_branch(&chemistry, population, &state.aerosol[bin], before[bin]);
        }
    };
    settle(populations, state);

    let uptake = Uptake::new(air);
    let mut exposures = [[0.0; N_GASES]; MAX_BINS];
    for (bin, population) in populations.iter().enumerate() {
        let rate = |gas| uptake.rate(gas, before[bin].number, population.diameter);
        exposures[bin] = std::array::from_fn(|gas| rate(gas) * dt);
    }
    if condense(state, &exposures) != [0.0; MAX_BINS] {
        balance(state);
        settle(populations, state);
    }

    exchange::exchange(&chemistry, populations, &exposures, &mut state.gas, dt);
    for (population, bin) in populations.iter().zip(&mut state.aerosol) {
        population.store(bin);
    }
    before
}
