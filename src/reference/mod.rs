//! The reference solver: the whole aerosol step from physics alone, for any valid cell.
//!
//! It shares all but gas-particle partitioning with the emulator. `docs/reference-solver.md` gives
//! the method and its sources.

mod chemistry;
mod condensation;
mod crystallisation;
mod deliquescence;
mod exchange;
mod neutralisation;
mod phase;
mod population;

use crate::cell::{Meteorology, State};
use crate::physics::air::Air;
use crate::physics::dynamics::evolve;
use crate::physics::particles::Particles;
use crate::physics::transfer::Transfer;
use crate::physics::uptake::Uptake;
use crate::species::{MAX_BINS, MICROMOLES_PER_PPMV, N_GASES};
use chemistry::Chemistry;
use population::Population;

/// The processes take turns at least this often, s.
const LONGEST_TURN: f64 = 3600.0;

/// The gases of a cell, µmol/kg.
type Gases = [f64; N_GASES];

/// Advances a cell by `dt` seconds, and returns how the mass in its bins has moved among them.
///
/// The cell must be finite and non-negative. It stays so, and every family is conserved. The work
/// is bounded for each hour of `dt`, and nothing is allocated.
pub fn advance(met: &Meteorology<f64>, state: &mut State<f64>, dt: f64) -> Transfer<f64> {
    let air = Air::new(met);
    let chemistry = Chemistry::new(&air);
    let turns = (dt / LONGEST_TURN).ceil().max(1.0);
    let mut turn = || {
        let before = partition(&chemistry, state, dt / turns);
        evolve(&air, &before, state, dt / turns)
    };
    let first = turn();
    (1..turns as usize).fold(first, |transfer, _| transfer.then(&turn()))
}

/// Partitions the gases and water over the bins, and returns the particles before they grew.
fn partition(chemistry: &Chemistry, state: &mut State<f64>, dt: f64) -> [Particles<f64>; MAX_BINS] {
    let count = state.bins.count();
    let mut gases = state.gas.map(|ppmv| ppmv * MICROMOLES_PER_PPMV);
    let mut populations = [Population::EMPTY; MAX_BINS];
    let populations = &mut populations[..count];
    for (population, bin) in populations.iter_mut().zip(&mut state.aerosol) {
        population.load(bin);
        neutralisation::balance(&mut population.ions, &mut gases);
        population.store_ions(bin);
    }

    let before = Particles::of(state);
    let uptake = Uptake::new(&chemistry.air);
    for bin in 0..count {
        let population = &mut populations[bin];
        let diameter =
            phase::choose_branch(chemistry, population, &state.aerosol[bin], before[bin]);
        population.rates =
            std::array::from_fn(|gas| uptake.rate(gas, before[bin].number, diameter));
    }

    if condensation::condense(populations, &mut gases, dt) {
        for bin in 0..count {
            let population = &mut populations[bin];
            neutralisation::balance(&mut population.ions, &mut gases);
            population.store_ions(&mut state.aerosol[bin]);
            phase::choose_branch(chemistry, population, &state.aerosol[bin], before[bin]);
        }
    }
    exchange::exchange(chemistry, populations, &mut gases, dt);

    for (population, bin) in populations.iter().zip(&mut state.aerosol) {
        population.store_ions(bin);
        population.store_water(bin);
    }
    state.gas = gases.map(|amount| amount / MICROMOLES_PER_PPMV);
    before
}
