//! What the network sees: mostly ratios, which describe the air, each bin, and the first guess.
//!
//! All are bounded and floored, so that zeros are ordinary.

use super::bin::BinGuess;
use super::exchange::{AMMONIA, HYDROCHLORIC, NITRIC, VOLATILE_IONS};
use super::guess::Guess;
use super::head::mobility;
use super::salts::solutes;
use super::surroundings::Surroundings;
use crate::physics::electrolytes::{TRACE, calcite, free_acid, salt};
use crate::real::Real;
use crate::species::aerosol::{CL, MSA, NO3, SO4};
use crate::species::{MAX_BINS, gas};

/// The number of features of the air.
pub const N_AIR_FEATURES: usize = 24;
/// The number of features of a bin.
pub const N_BIN_FEATURES: usize = 64;

/// The features of one cell.
pub struct Features<R> {
    /// Those of the air's token.
    pub air: [R; N_AIR_FEATURES],
    /// Those of each bin's token.
    pub bins: [[R; N_BIN_FEATURES]; MAX_BINS],
}

/// Fills a token's features in order.
struct Token<'a, R>(std::slice::IterMut<'a, R>);

impl<R: Real> Token<'_, R> {
    #[inline(always)]
    fn push(&mut self, value: R) {
        *self.0.next().expect("room for every feature") = value;
    }

    #[inline(always)]
    fn flag(&mut self, mask: R::Mask) {
        self.push(R::select(mask, R::of(1.0), R::of(0.0)));
    }

    /// The logarithm of a non-negative value, levelling off at the two limits.
    #[inline(always)]
    fn log(&mut self, value: R, floor: f64, ceiling: f64) {
        self.push((value.within(0.0, ceiling) + floor).ln());
    }

    /// The logarithm of a ratio of amounts, levelling off at `range` and its reciprocal.
    #[inline(always)]
    fn log_ratio(&mut self, above: R, below: R, range: f64) {
        self.log((above + TRACE) / (below + TRACE), 1.0 / range, range);
    }

    /// A value between -1 and 1 on a scale that is logarithmic down to `resolution`, either side of zero.
    #[inline(always)]
    fn signed_log(&mut self, value: R, resolution: f64) {
        let size = (value.max(-value).at_most(1.0) * (1.0 / resolution) + 1.0).ln();
        self.push(R::select(value.below(R::of(0.0)), -size, size));
    }
}

impl<R: Real> Features<R> {
    #[inline(always)]
    pub(crate) fn blank() -> Self {
        Features {
            air: [R::of(0.0); N_AIR_FEATURES],
            bins: [[R::of(0.0); N_BIN_FEATURES]; MAX_BINS],
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn describe(&mut self, guess: &Guess<R>, n_bins: usize, dt: R) {
        let zero = R::of(0.0);
        let mut totals = Totals { held: [zero; 3], solutes: zero, sulfate: zero, uptake: zero };
        for bin in &guess.bins[..n_bins] {
            for kind in 0..3 {
                totals.held[kind] = totals.held[kind] + bin.salts.ions[VOLATILE_IONS[kind]];
            }
            totals.solutes = totals.solutes + bin.salts.total;
            totals.sulfate = totals.sulfate + bin.salts.ions[SO4];
            totals.uptake = totals.uptake + bin.uptake[gas::HNO3];
        }
        describe_air(Token(self.air.iter_mut()), guess, &totals, dt);
        let mobility = mobility(guess, n_bins);
        for index in 0..n_bins {
            let mut token = Token(self.bins[index].iter_mut());
            describe_phase(&mut token, &guess.bins[index], &guess.surroundings);
            describe_exchange(&mut token, guess, index, &totals, &mobility[index]);
            assert!(token.0.len() == 0, "a feature for every place");
        }
    }
}

/// Sums over the bins at the end of the guess.
struct Totals<R> {
    /// The ions of the volatile gases.
    held: [R; 3],
    solutes: R,
    sulfate: R,
    uptake: R,
}

#[inline(always)]
fn describe_air<R: Real>(mut token: Token<R>, guess: &Guess<R>, totals: &Totals<R>, dt: R) {
    let humidity = guess.surroundings.air.relative_humidity;
    token.push(guess.surroundings.air.temperature.recip() * 1000.0);
    token.push(humidity);
    token.push(humidity.complement().ln());
    // Most salts deliquesce in this range.
    token.push(humidity.within(0.4, 0.85));
    token.push(humidity.within(0.7, 0.85));
    token.log(dt, 10.0, 1e5);
    token.log(totals.uptake, 1e-3, 1e3);
    token.log(totals.solutes, 1e-3, 3.0);
    let [before, _, after] = &guess.gas;
    let solids = guess.surroundings.products.over_solid;
    for acid in [NITRIC, HYDROCHLORIC] {
        for gases in [before, after] {
            let saturation = (gases[acid] * gases[AMMONIA] / solids[acid]).within(1e-4, 1e4).ln();
            token.signed_log(saturation * 0.1, 0.01);
        }
    }
    for kind in 0..3 {
        token.log_ratio(after[kind], totals.held[kind], 1e3);
        token.log_ratio(after[kind], totals.solutes, 1e4);
        token.signed_log((after[kind] - before[kind]) / (after[kind] + before[kind] + TRACE), 1e-2);
    }
    token.log_ratio(after[NITRIC], after[AMMONIA], 1e3);
    token.log_ratio(after[NITRIC], after[HYDROCHLORIC], 1e3);
    token.log_ratio(after[AMMONIA] + totals.held[AMMONIA], totals.sulfate * 2.0, 30.0);
    assert!(token.0.len() == 0, "a feature for every place");
}

/// What decides how much of a bin dissolves.
#[inline(always)]
fn describe_phase<R: Real>(
    token: &mut Token<R>,
    bin: &BinGuess<R>,
    surroundings: &Surroundings<R>,
) {
    token.flag(bin.wet);
    token.push(bin.curvature(surroundings));
    token.push(bin.mineral.within(0.0, 1.0));
    token.signed_log(bin.margin * 4.0, 0.02);
    token.push(bin.dissolved);
    token.signed_log(bin.full_saturation * 0.25, 0.005);
    token.signed_log(bin.phase.saturation * 0.25, 0.005);
    token.flag(bin.solid);
    let per_solute = bin.salts.total.recip();
    let salts = &bin.salts.crystals;
    let groups = [
        salts[salt::NH4NO3],
        salts[salt::NH4CL],
        salts[salt::NANO3],
        salts[salt::NACL],
        salts[salt::CA_NITRATE] + salts[salt::CA_CHLORIDE],
        salts[salt::NH4_SULFATE],
        salts[salt::NA_SULFATE],
        salts[salt::LETOVICITE],
        salts[salt::NH4HSO4] + salts[salt::NAHSO4] + salts[salt::H2SO4],
        bin.salts.soluble[MSA],
    ];
    for amount in groups {
        token.push((amount * per_solute).within(0.0, 1.0));
        token.log(amount * per_solute, 1e-4, 1.0);
    }
    token.push((salts[salt::H2SO4] * per_solute).within(0.0, 1.0));
    token.log(calcite(&bin.salts.ions) * per_solute, 1e-3, 10.0);
    token.push((bin.insoluble_water / bin.phase.liquid.water).at_most(1.0));
    token.flag(bin.is_crystallised());
    // In MOSAIC an ion that starts as a trace lags behind its gas.
    let per_start = solutes(&bin.start).recip();
    token.log(bin.start[NO3] * per_start, 1e-6, 1.0);
    token.log(bin.start[CL] * per_start, 1e-6, 1.0);
    token.signed_log(bin.instant[HYDROCHLORIC] * per_start, 1e-4);
    token.signed_log(free_acid(&bin.start) * per_start, 1e-3);
    token.signed_log(free_acid(&bin.salts.ions) * per_solute, 1e-3);
    token.log(bin.condensed * per_start, 1e-4, 2.0);
}

/// What drives the volatile gases, and what the guess made of it.
#[inline(always)]
fn describe_exchange<R: Real>(
    token: &mut Token<R>,
    guess: &Guess<R>,
    index: usize,
    totals: &Totals<R>,
    mobility: &[R; 3],
) {
    let bin = &guess.bins[index];
    let total = bin.salts.total;
    token.log(bin.uptake[gas::HNO3], 1e-3, 1e3);
    token.log_ratio(total, totals.solutes, 1e3);
    token.log_ratio(mobility[NITRIC], total, 1e3);
    token.log_ratio(mobility[HYDROCHLORIC], total, 1e3);
    token.log_ratio(mobility[AMMONIA], total, 1e3);
    token.log_ratio(solutes(&bin.start), total, 10.0);
    for kind in 0..3 {
        for (gases, surface) in guess.gas.iter().zip(&bin.surface) {
            token.signed_log(
                (gases[kind] - surface[kind]) / (gases[kind] + surface[kind] + TRACE),
                5e-3,
            );
        }
        let per_mobility = mobility[kind].recip();
        token.signed_log(bin.taken[kind] * per_mobility, 3e-3);
        token.signed_log(bin.last_taken[kind] * per_mobility, 3e-3);
        token.push((bin.taken[kind] * per_mobility).within(-1.0, 1.0));
        token.push(
            (bin.taken[kind]
                / (bin.salts.ions[VOLATILE_IONS[kind]] + bin.start[VOLATILE_IONS[kind]] + TRACE))
                .within(-1.0, 1.0),
        );
    }
    for pace in bin.pace {
        token.log_ratio(pace.complement(), pace, 1e2);
    }
}
