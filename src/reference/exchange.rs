//! The exchange of HNO3, HCl and NH3 between the gas and every bin at once.
//!
//! The steps are implicit, so their length is set by how fast the gases change and not by the
//! fastest bin. Times are shares of the whole exchange.

mod lag;
mod newton;
mod solid;
mod solution;
mod surface;

use super::chemistry::Chemistry;
use super::phase;
use super::population::Population;
use crate::physics::condensation::Exposures;
use crate::physics::electrolytes::free_acid;
use crate::species::aerosol::{CL, NH4, NO3};
use crate::species::{MAX_BINS, MICROMOLES_PER_PPMV, N_GASES, gas};
use surface::Surface;

/// One value for each of HNO3, HCl and NH3, or for their ions. Amounts are in µmol/kg.
type Triple = [f64; 3];
const NITRATE: usize = 0;
const CHLORIDE: usize = 1;
const AMMONIUM: usize = 2;
const GASES: [usize; 3] = [gas::HNO3, gas::HCL, gas::NH3];
const IONS: [usize; 3] = [NO3, CL, NH4];

/// A bin that meets less than this share of the air in a second is at a host's floor, and inert.
const LEAST_RATE: f64 = 1e-15;

/// The share by which a step is meant to change a gas.
const CHANGE_PER_STEP: f64 = 0.2;
/// A gas that is less than this share of its family does not shorten the steps.
const MINOR_GAS: f64 = 0.01;
/// s.
const LONGEST_STEP: f64 = 900.0;
/// The most by which a step exceeds the one before.
const MOST_GROWTH: f64 = 2.0;
/// No step is shorter than this, nor than a share of the time gone. That bounds their number at
/// about 110.
const SHORTEST_STEP: f64 = 1e-5;

/// Exchanges the gases with the bins for `dt` seconds, and leaves each bin in its final phase.
pub fn exchange(
    chemistry: &Chemistry,
    populations: &mut [Population],
    exposures: &Exposures<f64>,
    ppmv: &mut [f64; N_GASES],
    dt: f64,
) {
    let mut gases = GASES.map(|gas| ppmv[gas] * MICROMOLES_PER_PPMV);
    let exposures = exposures.map(|exposure| GASES.map(|gas| exposure[gas]));
    let mut surfaces = [Surface::Inert; MAX_BINS];
    let surfaces = &mut surfaces[..populations.len()];
    let (mut families, mut sink) = (gases, 0.0);
    for (bin, population) in populations.iter().enumerate() {
        if exposures[bin][AMMONIUM] > LEAST_RATE * dt {
            surfaces[bin] = Surface::of(chemistry, population);
            sink += exposures[bin][AMMONIUM];
        }
        for kind in 0..3 {
            families[kind] += population.ions[IONS[kind]];
        }
    }

    // Whether a bin's ions have changed since its phase was found.
    let mut stale = [false; MAX_BINS];
    let (mut time, mut step) = (0.0, CHANGE_PER_STEP / f64::max(sink, 1.0));
    loop {
        for (population, surface) in populations.iter_mut().zip(&mut *surfaces) {
            let neutral = matches!(surface, Surface::Solution(solution) if solution.is_neutral());
            if neutral && lag::seed(population, &mut gases) {
                settle(chemistry, population, &mut gases);
                *surface = Surface::of(chemistry, population);
            }
        }
        let mut active = [false; MAX_BINS];
        for (bin, surface) in surfaces.iter_mut().enumerate() {
            active[bin] = surface.prepare(&exposures[bin], &gases);
        }
        if !active.contains(&true) {
            break;
        }

        let left = 1.0 - time;
        let acids = families[NITRATE] + families[CHLORIDE];
        let held = lag::held_step(surfaces, &active, &exposures, &gases, acids, (time, dt));
        let free = step.min(LONGEST_STEP / dt).max(CHANGE_PER_STEP * time);
        step = held.unwrap_or(free).max(SHORTEST_STEP);
        if step > left - SHORTEST_STEP {
            step = left;
        } else if held.is_none() {
            step = step.min(0.5 * left);
        }

        let start = gases;
        let mut uptakes =
            newton::solve(surfaces, &active, &exposures, &start, step, held.is_some());
        transfer(&mut uptakes, populations, &mut gases);
        for (bin, population) in populations.iter_mut().enumerate().filter(|(bin, _)| active[*bin])
        {
            stale[bin] = true;
            if held.is_some() {
                let unpaired = -free_acid(&population.ions);
                release(population, &mut gases, AMMONIUM, unpaired);
            }
            if step < left && !surfaces[bin].follow(population) {
                settle(chemistry, population, &mut gases);
                surfaces[bin] = Surface::of(chemistry, population);
                stale[bin] = false;
            }
        }
        if step == left {
            break;
        }

        let change = (0..3).fold(0.0_f64, |change, kind| {
            let scale = gases[kind].max(start[kind]) + MINOR_GAS * families[kind];
            change.max((gases[kind] - start[kind]).abs() / (scale + f64::MIN_POSITIVE))
        });
        time += step;
        step *= (CHANGE_PER_STEP / change).min(MOST_GROWTH);
    }

    for (population, _) in populations.iter_mut().zip(stale).filter(|&(_, stale)| stale) {
        settle(chemistry, population, &mut gases);
    }
    for kind in 0..3 {
        ppmv[GASES[kind]] = gases[kind] / MICROMOLES_PER_PPMV;
    }
}

/// Finds the phase of a bin whose ions have changed. One that has dried loses its dissolved acid.
fn settle(chemistry: &Chemistry, population: &mut Population, gases: &mut Triple) {
    let was_liquid = population.liquid.is_some();
    phase::update(chemistry, population);
    if was_liquid && population.liquid.is_none() {
        for acid in [CHLORIDE, NITRATE] {
            release(population, gases, acid, free_acid(&population.ions));
        }
    }
}

/// Moves up to this much of an ion from a bin to its gas.
fn release(population: &mut Population, gases: &mut Triple, kind: usize, most: f64) {
    let amount = most.clamp(0.0, population.ions[IONS[kind]]);
    population.ions[IONS[kind]] -= amount;
    gases[kind] += amount;
}

/// Moves the uptakes from the gases to the bins, first cutting them to what there is.
fn transfer(uptakes: &mut [Triple; MAX_BINS], populations: &mut [Population], gases: &mut Triple) {
    for (kind, ion) in IONS.into_iter().enumerate() {
        let (mut demand, mut supply) = (0.0, gases[kind]);
        for (uptake, population) in uptakes.iter_mut().zip(&*populations) {
            uptake[kind] = uptake[kind].max(-population.ions[ion]);
            demand += uptake[kind].max(0.0);
            supply -= uptake[kind].min(0.0);
        }
        let met = if demand > supply { supply / demand } else { 1.0 };
        for (uptake, population) in uptakes.iter_mut().zip(&mut *populations) {
            uptake[kind] = uptake[kind].min(uptake[kind] * met);
            population.ions[ion] += uptake[kind];
        }
        gases[kind] = (supply - demand).max(0.0);
    }
}
