//! The budget head: the network's outputs become transfers between the gas and the bins, so that
//! results are non-negative and conserved whatever the weights. All-zero outputs give the guess.

use super::exchange::{AMMONIA, HYDROCHLORIC, NITRIC, Ration, VOLATILE, VOLATILE_IONS, grant};
use super::guess::Guess;
use super::salts::Salts;
use crate::cell::State;
use crate::physics::balance::{release, reset_carbonate};
use crate::physics::condensation::condense;
use crate::physics::electrolytes::{TRACE, calcite, ions};
use crate::physics::water::{HOST_WATER, hysteresis_water};
use crate::real::{Real, unrolled};
use crate::species::aerosol::{HYSW, WATER};
use crate::species::{MAX_BINS, MICROMOLES_PER_PPMV};

/// The ways in which the network can add to the guess: moles of HNO3, HCl and NH3 taken up.
pub const REACTIONS: [[f64; 3]; 6] = [
    [1.0, 0.0, 1.0],
    [0.0, 1.0, 1.0],
    [1.0, -1.0, 0.0],
    [1.0, 0.0, 0.0],
    [0.0, 1.0, 0.0],
    [0.0, 0.0, 1.0],
];

// The positions of a bin's outputs.
/// For each reaction, its extent as a share of what could move.
const EXTENT: usize = 0;
/// The logarithm of a factor on that, so that tiny extents can be precise. The two acids share one.
const MAGNITUDE: usize = EXTENT + REACTIONS.len();
const MAGNITUDE_OF: [usize; REACTIONS.len()] = [0, 1, 2, 3, 3, 4];
/// The relative change in the nitrate and chloride that the guess's sub-steps take up.
const STRETCH: usize = MAGNITUDE + REACTIONS.len() - 1;
/// The logarithm of a factor on the uptake of H2SO4 and MSA, where the wet size is not known.
const UPTAKE: usize = STRETCH + 2;
/// Off the wet branch, the logits of the share of its salts' water that a bin holds, and of
/// holding any water.
const DISSOLVED: usize = UPTAKE + 1;
const MOIST: usize = DISSOLVED + 1;
/// A small relative change in water, for the Kelvin effect.
const CURVATURE: usize = MOIST + 1;
/// The logarithm of this bin's part in the cell's error.
const ERROR: usize = CURVATURE + 1;
/// The number of outputs for each bin.
pub const N_OUTPUTS: usize = ERROR + 1;

/// The network's outputs for each bin.
pub type Outputs<R> = [[R; N_OUTPUTS]; MAX_BINS];

/// No output counts for more than this.
const OUTPUT_LIMIT: f64 = 20.0;
/// The natural logarithms of an extent and of a bin's error when their outputs are zero.
const TYPICAL_MAGNITUDE: f64 = -3.0;
const TYPICAL_ERROR: f64 = -5.0;
/// How close the guess's shares come to 0 and 1, so that the network can still overturn them.
const LEAST_SHARE: f64 = 0.003;
/// The share of its water that a bin typically loses per unit of curvature.
const SHRINKAGE: f64 = 0.4;

#[inline(always)]
fn sigmoid<R: Real>(logit: R) -> R {
    ((-logit).exp() + 1.0).recip()
}

/// Partitions the balanced state, and returns the logarithm of the error that the network expects.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn partition<R: Real>(guess: &Guess<R>, outputs: &mut Outputs<R>, state: &mut State<R>) -> R {
    let mut error = R::of(0.0);
    for outputs in &mut outputs[..state.bins.count()] {
        for output in outputs.iter_mut() {
            // Unlike `min` and `max`, a comparison treats NaN alike on every engine.
            let below_limit =
                R::select(output.below(R::of(OUTPUT_LIMIT)), *output, R::of(OUTPUT_LIMIT));
            *output = below_limit.at_least(-OUTPUT_LIMIT);
        }
        error = error + (outputs[ERROR] + TYPICAL_ERROR).exp();
    }
    condense_involatile(guess, outputs, state);
    exchange_volatile(guess, outputs, state);
    for bin in 0..state.bins.count() {
        reset_carbonate(state, bin);
        hydrate(guess, &outputs[bin], state, bin);
    }
    error.ln()
}

#[inline(always)]
fn condense_involatile<R: Real>(guess: &Guess<R>, outputs: &Outputs<R>, state: &mut State<R>) {
    let mut exposures = guess.exposures();
    for index in 0..state.bins.count() {
        let reach = R::select(guess.bins[index].wet, R::of(0.01), R::of(0.05));
        let factor = (outputs[index][UPTAKE] * reach).exp();
        for exposure in &mut exposures[index] {
            *exposure = *exposure * factor;
        }
    }
    condense(state, &exposures);
}

/// How much of each volatile gas each bin could take up or give off in the step, roughly.
#[inline(always)]
pub fn mobility<R: Real>(guess: &Guess<R>, n_bins: usize) -> [[R; 3]; MAX_BINS] {
    let mut mobility = [[R::of(0.0); 3]; MAX_BINS];
    for kind in 0..3 {
        let mut demand = R::of(1.0);
        for bin in &guess.bins[..n_bins] {
            demand = demand + bin.uptake[VOLATILE[kind]];
        }
        let arriving = guess.gas[0][kind].max(guess.gas[2][kind]) / demand;
        for index in 0..n_bins {
            let (bin, ion) = (&guess.bins[index], VOLATILE_IONS[kind]);
            let (uptake, held) =
                (bin.uptake[VOLATILE[kind]], bin.start[ion].max(bin.salts.ions[ion]));
            let taken = bin.taken[kind];
            mobility[index][kind] =
                uptake * (arriving + held / (uptake + 1.0)) + taken.max(-taken) + TRACE;
        }
    }
    mobility
}

#[inline(always)]
fn exchange_volatile<R: Real>(guess: &Guess<R>, outputs: &Outputs<R>, state: &mut State<R>) {
    let mobility = mobility(guess, state.bins.count());
    let mut taken = mobility;
    let mut rations = [Ration::of(R::of(0.0)); 3];
    for kind in 0..3 {
        rations[kind] = Ration::of(state.gas[VOLATILE[kind]] * MICROMOLES_PER_PPMV);
    }
    for index in 0..state.bins.count() {
        let (bin, outputs, taken) = (&guess.bins[index], &outputs[index], &mut taken[index]);
        for kind in 0..3 {
            taken[kind] = bin.instant[kind] + bin.taken[kind];
        }
        let basic = calcite(&bin.salts.ions).above(R::of(0.0));
        for acid in [NITRIC, HYDROCHLORIC] {
            let change = bin.taken[acid] * (sigmoid(outputs[STRETCH + acid] * 2.0) * 2.0 - 1.0);
            taken[acid] = taken[acid] + change;
            taken[AMMONIA] = taken[AMMONIA] + R::select(basic, R::of(0.0), change);
        }
        unrolled!(reaction < REACTIONS.len(), {
            let moles = REACTIONS[reaction];
            let mut reach = bin.salts.total + bin.insoluble_water;
            for kind in 0..3 {
                if moles[kind] != 0.0 {
                    reach = reach.min(mobility[index][kind]);
                }
            }
            let magnitude = (outputs[MAGNITUDE + MAGNITUDE_OF[reaction]] * 2.0 + TYPICAL_MAGNITUDE)
                .at_most(3.0)
                .exp();
            let extent = outputs[EXTENT + reaction] * magnitude * reach;
            for kind in 0..3 {
                if moles[kind] != 0.0 {
                    taken[kind] = taken[kind] + extent * moles[kind];
                }
            }
        });
        let ions = ions(&state.aerosol[index]);
        for kind in 0..3 {
            rations[kind].claim(&mut taken[kind], ions[VOLATILE_IONS[kind]]);
        }
    }
    for kind in 0..3 {
        let (gas, share) = (VOLATILE[kind], rations[kind].share());
        // What is given off goes first, so that the gas is never overdrawn on the way.
        for index in 0..state.bins.count() {
            release(state, index, gas, -taken[index][kind].at_most(0.0));
        }
        for index in 0..state.bins.count() {
            release(state, index, gas, -grant(taken[index][kind], share).at_least(0.0));
        }
    }
}

#[inline(always)]
fn hydrate<R: Real>(
    guess: &Guess<R>,
    outputs: &[R; N_OUTPUTS],
    state: &mut State<R>,
    index: usize,
) {
    let (bin, species) = (&guess.bins[index], &mut state.aerosol[index]);
    let (zero, one) = (R::of(0.0), R::of(1.0));
    let salts = Salts::new(ions(species));
    let mut shares = [bin.dissolved, R::select(bin.solid, zero, one)];
    for (share, output) in shares.iter_mut().zip([DISSOLVED, MOIST]) {
        let guessed = share.within(LEAST_SHARE, 1.0 - LEAST_SHARE);
        let corrected = guessed / guessed.complement().fma((outputs[output] * -4.0).exp(), guessed);
        *share = R::select(bin.wet, one, corrected);
    }
    let [dissolved, moist] = shares;
    let water =
        salts.full_water(&guess.surroundings.hydration).fma(dissolved, bin.insoluble_water * moist);
    let shrinkage = bin.curvature(&guess.surroundings) * SHRINKAGE;
    species[WATER] = water * (outputs[CURVATURE] * 0.01 + HOST_WATER - shrinkage);
    species[HYSW] = R::select(bin.wet, hysteresis_water(&salts.crystals) * HOST_WATER, zero);
}
