//! The exchange of HNO3, HCl and NH3 between the gas and every bin at once.
//!
//! Each step is implicit. A bin's [`Surface`] says what it would take up from given gases, and
//! Newton's method finds the three gases at which the bins take up what the air loses.

mod solid;
mod solution;

use super::chemistry::Chemistry;
use super::neutralisation::{alkalinity, balance};
use super::population::Population;
use super::{Gases, phase};
use crate::species::aerosol::{CL, NA, NH4, NO3, SO4};
use crate::species::{MAX_BINS, gas};
use solid::{Alkali, Salts};
use solution::Solution;

/// One value for each of HNO3, HCl and NH3, or for their ions.
type Triple = [f64; 3];
const NITRATE: usize = 0;
const CHLORIDE: usize = 1;
const AMMONIUM: usize = 2;
const GASES: [usize; 3] = [gas::HNO3, gas::HCL, gas::NH3];
const IONS: [usize; 3] = [NO3, CL, NH4];

/// A gas within this share of its value at a surface is in equilibrium with it.
const EQUILIBRIUM: f64 = 0.01;
/// Bins whose rates times the step are below this are at a host's floor, and are left alone.
const LEAST_EXPOSURE: f64 = 1e-12;
/// The least amount of a gas that is divided by, µmol/kg.
const LEAST_GAS: f64 = 1e-40;
const MOST_ITERATIONS: usize = 30;

/// What a bin takes up in a step, µmol/kg, and how that depends on the gases.
#[derive(Clone, Copy, Default)]
struct Response {
    uptake: Triple,
    /// `slopes[ion][gas]`.
    slopes: [Triple; 3],
}

/// How a bin meets the gases.
#[derive(Clone, Copy)]
enum Surface {
    Inert,
    Alkali(Alkali),
    Salts(Salts),
    Solution(Solution),
}

impl Surface {
    /// The surface of a bin whose ions have changed since its phase was found, if `stale`.
    fn of(
        chemistry: &Chemistry,
        population: &mut Population,
        gases: &mut Gases,
        stale: bool,
    ) -> Self {
        if let Some(alkalinity) = alkalinity(&population.ions) {
            return Surface::Alkali(Alkali::acid_sink(alkalinity));
        }
        if stale {
            let was_liquid = population.liquid.is_some();
            phase::update(chemistry, population);
            if was_liquid && population.liquid.is_none() {
                balance(&mut population.ions, gases);
            }
        }
        match &population.liquid {
            Some(liquid) => Surface::Solution(Solution::new(chemistry, population, liquid)),
            None => solid::surface(chemistry, &population.ions),
        }
    }

    /// Whether anything crosses the surface in these gases.
    fn is_active(&mut self, rates: &Triple, gases: &Triple) -> bool {
        match self {
            Surface::Inert => false,
            Surface::Alkali(alkali) => alkali.is_active(gases),
            Surface::Salts(salts) => salts.is_active(gases),
            Surface::Solution(solution) => solution.is_active(rates, gases),
        }
    }

    /// `exposure` is the bin's rates times the step.
    fn respond(&mut self, exposure: &Triple, gases: &Triple) -> Response {
        match self {
            Surface::Inert => Response::default(),
            Surface::Alkali(alkali) => alkali.respond(exposure, gases),
            Surface::Salts(salts) => salts.respond(exposure, gases),
            Surface::Solution(solution) => solution.respond(exposure, gases),
        }
    }
}

/// Exchanges the gases with the bins for `dt` seconds, and leaves each bin in its final phase.
pub fn exchange(chemistry: &Chemistry, populations: &mut [Population], gases: &mut Gases, dt: f64) {
    let bins = populations.len();
    let mut surfaces = [Surface::Inert; MAX_BINS];
    let mut rates = [[0.0; 3]; MAX_BINS];
    let mut totals = GASES.map(|gas| gases[gas]);
    let mut sink = 0.0;
    let mut cell_ions = 0.0;
    for (bin, population) in populations.iter_mut().enumerate() {
        rates[bin] = GASES.map(|gas| population.rates[gas]);
        if rates[bin][AMMONIUM] * dt > LEAST_EXPOSURE {
            surfaces[bin] = Surface::of(chemistry, population, gases, false);
        }
        sink += rates[bin][AMMONIUM];
        cell_ions += size(population);
        for species in 0..3 {
            totals[species] += population.ions[IONS[species]];
        }
    }

    let mut stale = [false; MAX_BINS];
    let mut time = 0.0;
    let mut step = (0.1 / sink).min(dt * 0.125).max(dt * 1e-5);
    while time < dt {
        let mut active = [false; MAX_BINS];
        for bin in 0..bins {
            if stale[bin] {
                surfaces[bin] = Surface::of(chemistry, &mut populations[bin], gases, true);
                stale[bin] = matches!(surfaces[bin], Surface::Alkali(_));
            }
        }
        let start = GASES.map(|gas| gases[gas]);
        for bin in 0..bins {
            active[bin] = surfaces[bin].is_active(&rates[bin], &start);
        }
        if !active.contains(&true) {
            break;
        }
        let left = dt - time;
        step = if step >= left { left } else { step.min(0.5 * left) };
        let uptakes = solve(&mut surfaces[..bins], &mut active, &rates, &start, step);

        let mut change = 0.0_f64;
        for species in 0..3 {
            let (gas, ion) = (GASES[species], IONS[species]);
            let (mut gained, mut supply) = (0.0, gases[gas]);
            for bin in 0..bins {
                let uptake = uptakes[bin][species].max(-populations[bin].ions[ion]);
                gained += uptake.max(0.0);
                supply -= uptake.min(0.0);
            }
            let share = if gained > supply { supply / gained } else { 1.0 };
            for bin in 0..bins {
                let uptake = uptakes[bin][species];
                let amount = &mut populations[bin].ions[ion];
                *amount = (*amount + if uptake > 0.0 { uptake * share } else { uptake }).max(0.0);
                let scale = size(&populations[bin]) + 0.05 * cell_ions + LEAST_GAS;
                change = change.max(uptake.abs() / scale);
            }
            gases[gas] = (supply - gained).max(0.0);
            let scale = gases[gas].max(start[species]) + 0.01 * totals[species] + LEAST_GAS;
            change = change.max((gases[gas] - start[species]).abs() / scale);
        }
        for bin in 0..bins {
            stale[bin] |= active[bin];
        }
        time = if step == left { dt } else { time + step };
        step = (step * (0.1 / change).min(2.0)).min(dt * 0.125).max(time * 0.1);
    }
    for bin in 0..bins {
        if stale[bin] {
            phase::update(chemistry, &mut populations[bin]);
        }
    }
}

fn size(population: &Population) -> f64 {
    let ions = &population.ions;
    ions[SO4] + ions[NO3] + ions[CL] + ions[NH4] + ions[NA]
}

/// What each bin takes up in one step.
fn solve(
    surfaces: &mut [Surface],
    active: &mut [bool; MAX_BINS],
    rates: &[Triple; MAX_BINS],
    start: &Triple,
    step: f64,
) -> [Triple; MAX_BINS] {
    let mut responses = [Response::default(); MAX_BINS];
    let mut gases = *start;
    let mut correction = [0.0; 3];
    for _ in 0..MOST_ITERATIONS {
        let mut sinks = [0.0; 3];
        let (mut excess, mut slopes) = ([0.0; 3], [[0.0; 3]; 3]);
        for (bin, surface) in surfaces.iter_mut().enumerate() {
            if !active[bin] {
                continue;
            }
            let exposure = rates[bin].map(|rate| rate * step);
            responses[bin] = surface.respond(&exposure, &gases);
            for row in 0..3 {
                sinks[row] += exposure[row];
                excess[row] -= responses[bin].uptake[row];
                for column in 0..3 {
                    slopes[row][column] += responses[bin].slopes[row][column];
                }
            }
        }
        for row in 0..3 {
            let x = sinks[row];
            let reach = (12.0 + x * (4.0 + x)) / (6.0 + x * (3.0 + x));
            excess[row] += (start[row] - gases[row]) * reach;
            slopes[row][row] += reach;
        }
        correction = solve_linear(&slopes, &excess);
        let mut converged = true;
        for row in 0..3 {
            converged &= correction[row].abs() <= 0.03 * gases[row] + LEAST_GAS;
            gases[row] = (gases[row] + correction[row]).max(0.1 * gases[row]);
        }
        if converged {
            let mut opened = false;
            for (bin, surface) in surfaces.iter_mut().enumerate() {
                if !active[bin] && surface.is_active(&rates[bin], &gases) {
                    active[bin] = true;
                    opened = true;
                }
            }
            if !opened {
                break;
            }
        }
    }
    responses.map(|Response { uptake, slopes }| {
        std::array::from_fn(|row| {
            uptake[row] + crate::physics::electrolytes::dot(&slopes[row], &correction)
        })
    })
}

/// Solves three linear equations by Cramer's rule.
fn solve_linear(matrix: &[Triple; 3], right: &Triple) -> Triple {
    let cross = |a: &Triple, b: &Triple| {
        [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
    };
    let [a, b, c] = matrix;
    let columns = [cross(b, c), cross(c, a), cross(a, b)];
    let scale = crate::physics::electrolytes::dot(a, &columns[0]).recip();
    std::array::from_fn(|row| {
        (columns[0][row] * right[0] + columns[1][row] * right[1] + columns[2][row] * right[2])
            * scale
    })
}

/// The positive root of `a x² + b x = c`, for `a` and `c` that are not negative.
fn positive_root(a: f64, b: f64, c: f64) -> f64 {
    let sum = (b * b + 4.0 * a * c).sqrt() + b.abs();
    if b > 0.0 { 2.0 * c / sum } else { sum / (2.0 * a) }
}
