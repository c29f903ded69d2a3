//! One implicit step of HNO3, HCl and NH3 between the gas and the bins, in a fixed number of operations.
//!
//! At a given acidity, the gas over a bin is linear in what the bin holds, and the backward Euler
//! step has a closed form (Jacobson 2005). Each bin's acidity is then moved towards charge balance.
//! Amounts are in µmol/kg.

use crate::real::Real;
use crate::species::{Bins, MAX_BINS};

/// The semi-volatile gases, acids first.
pub const NITRIC: usize = 0;
pub const HYDROCHLORIC: usize = 1;
pub const AMMONIA: usize = 2;
/// The charge of each gas's ion, counting anions as positive.
const CHARGE: [f64; 3] = [1.0, 1.0, -1.0];
/// Keeps divisions finite, well below any amount that matters.
const TINY: f64 = 1e-30;
/// The molality of H+ stays within these limits.
const ACIDITY_LIMITS: (f64, f64) = (1e-10, 1e3);
/// One iteration changes acidity by at most this factor.
const LARGEST_FACTOR: f64 = 50.0;
/// The largest change in log acidity that is taken linearly.
const LINEAR_REACH: f64 = 2.0;
/// A third iteration changes the guess's error by under 1 %.
const ITERATIONS: usize = 2;

/// One bin, linearised.
#[derive(Clone, Copy)]
pub struct Absorber<R> {
    /// The uptake rate of each gas times the step.
    pub uptake: [R; 3],
    /// Each gas at the surface when the molality of H+ is one.
    pub surface: [R; 3],
    /// The rise of `surface` for each µmol/kg taken up.
    pub stiffness: [R; 3],
    /// The anions' charge less the cations'.
    pub acid: R,
    /// The acid that the bin holds per unit molality of H+.
    pub capacity: R,
}

impl<R: Real> Absorber<R> {
    /// The molality of H+ at which the fluxes that the gases drive at this instant balance the charge.
    #[inline(always)]
    pub fn acidity(&self, gas: &[R; 3]) -> R {
        let Absorber { uptake, surface, .. } = self;
        let arriving = uptake[NITRIC] * gas[NITRIC] + uptake[HYDROCHLORIC] * gas[HYDROCHLORIC]
            - uptake[AMMONIA] * gas[AMMONIA];
        let rising = uptake[NITRIC] * surface[NITRIC]
            + uptake[HYDROCHLORIC] * surface[HYDROCHLORIC]
            + self.capacity;
        let falling = uptake[AMMONIA] * surface[AMMONIA];
        positive_root(rising, self.acid + arriving, falling)
            .within(ACIDITY_LIMITS.0, ACIDITY_LIMITS.1)
    }

    /// The gases at the surface at this acidity.
    #[inline(always)]
    pub fn surface_at(&self, acidity: R) -> [R; 3] {
        [
            self.surface[NITRIC] * acidity,
            self.surface[HYDROCHLORIC] * acidity,
            self.surface[AMMONIA] / acidity,
        ]
    }
}

/// The x > 0 for which `rising` x - `falling` / x = `level`.
#[inline(always)]
fn positive_root<R: Real>(rising: R, level: R, falling: R) -> R {
    // Scaling first keeps the squares within range.
    let size = level.max(-level);
    let scale = (rising + size + falling + TINY).recip();
    let (rising, size, falling) = (rising * scale, size * scale, falling * scale);
    let sum = size.fma(size, rising * falling * 4.0 + TINY).sqrt() + size;
    let positive = level.above(R::of(0.0));
    R::select(positive, sum, falling * 2.0 + 1e-15) / R::select(positive, rising * 2.0 + 1e-15, sum)
}

/// What each bin takes up of each gas in the step, starting the search from `acidity`.
#[inline(always)]
pub fn exchange<R: Real>(
    bins: Bins,
    absorbers: &[&Absorber<R>; MAX_BINS],
    acidity: &mut [R; MAX_BINS],
    gas: &[R; 3],
) -> [[R; 3]; MAX_BINS] {
    let zero = R::of(0.0);
    let n_bins = bins.count();
    let mut taken = [[zero; 3]; MAX_BINS];
    // How uptake answers to the gas, and how far it falls as the log of the surface value rises.
    let (mut gain, mut loss) = ([[zero; 3]; MAX_BINS], [[zero; 3]; MAX_BINS]);
    let (mut surface, mut kept) = ([[zero; 3]; MAX_BINS], [[zero; 3]; MAX_BINS]);
    for iteration in 0..ITERATIONS {
        let (mut pool, mut demand) = (*gas, [R::of(1.0); 3]);
        for bin in 0..n_bins {
            let absorber = absorbers[bin];
            let factors = [acidity[bin], acidity[bin], acidity[bin].recip()];
            for kind in 0..3 {
                surface[bin][kind] = absorber.surface[kind] * factors[kind];
                kept[bin][kind] =
                    (absorber.uptake[kind] * absorber.stiffness[kind] * factors[kind] + 1.0)
                        .recip();
                gain[bin][kind] = absorber.uptake[kind] * kept[bin][kind];
                pool[kind] = gain[bin][kind].fma(surface[bin][kind], pool[kind]);
                demand[kind] = demand[kind] + gain[bin][kind];
            }
        }
        let mut final_gas = pool;
        for kind in 0..3 {
            demand[kind] = demand[kind].recip();
            final_gas[kind] = pool[kind] * demand[kind];
        }

        // Newton's step in log acidity: the bins are coupled only through the three gases.
        let mut coupling = [[zero; 4]; 3];
        let (mut imbalance, mut per_slope, mut falling) =
            ([zero; MAX_BINS], [zero; MAX_BINS], [zero; MAX_BINS]);
        for bin in 0..n_bins {
            let absorber = absorbers[bin];
            let mut slope = absorber.capacity * acidity[bin];
            imbalance[bin] = absorber.acid - slope;
            for kind in 0..3 {
                let (gain, kept, surface) = (gain[bin][kind], kept[bin][kind], surface[bin][kind]);
                taken[bin][kind] = gain * (final_gas[kind] - surface);
                loss[bin][kind] = gain * kept.fma(surface - final_gas[kind], final_gas[kind]);
                imbalance[bin] = imbalance[bin] + taken[bin][kind] * CHARGE[kind];
                slope = slope + loss[bin][kind];
                // The part of the slope that weakens as 1/acidity; the rest grows with it.
                falling[bin] = loss[bin][kind]
                    .fma(if kind == AMMONIA { kept } else { kept.complement() }, falling[bin]);
            }
            per_slope[bin] = (slope + TINY).recip();
            for row in 0..3 {
                let weight = loss[bin][row] * per_slope[bin] * demand[row];
                for column in 0..3 {
                    coupling[row][column] = weight.fma(gain[bin][column], coupling[row][column]);
                }
                coupling[row][3] = weight.fma(imbalance[bin], coupling[row][3]);
            }
        }
        let shift = solve(coupling);
        for bin in 0..n_bins {
            let pressure =
                gain[bin][0] * shift[0] + gain[bin][1] * shift[1] + gain[bin][2] * shift[2];
            let step = (imbalance[bin] + pressure) * per_slope[bin];
            if iteration + 1 < ITERATIONS {
                let falling = (falling[bin] * per_slope[bin]).within(0.0, 1.0);
                let step = step.within(-1e6, 1e6);
                let factor = positive_root(
                    falling.complement(),
                    step + falling.complement() - falling,
                    falling,
                );
                acidity[bin] = (acidity[bin] * factor.within(1.0 / LARGEST_FACTOR, LARGEST_FACTOR))
                    .within(ACIDITY_LIMITS.0, ACIDITY_LIMITS.1);
            } else {
                // The last step is taken linearly, which balances the charge exactly.
                let trust = R::of(LINEAR_REACH) / step.max(-step).at_least(LINEAR_REACH);
                for kind in 0..3 {
                    let change = gain[bin][kind] * shift[kind] - loss[bin][kind] * step;
                    taken[bin][kind] = (change * trust).fma(R::of(CHARGE[kind]), taken[bin][kind]);
                }
            }
        }
    }
    taken
}

/// Solves x = A x + b for the rows [A b]. A's columns sum to less than one, so no pivoting is needed.
#[inline(always)]
fn solve<R: Real>(mut rows: [[R; 4]; 3]) -> [R; 3] {
    for pivot in 0..3 {
        let scale = rows[pivot][pivot].complement().at_least(1e-5).recip();
        for column in pivot + 1..4 {
            rows[pivot][column] = rows[pivot][column] * scale;
            for row in 0..3 {
                if row != pivot {
                    rows[row][column] =
                        rows[row][pivot].fma(rows[pivot][column], rows[row][column]);
                }
            }
        }
    }
    [rows[0][3], rows[1][3], rows[2][3]]
}

/// Cuts what the bins take up of one gas to what there is: no bin gives off more than it `holds`,
/// and together they take no more than the gas and what is given off.
#[inline(always)]
pub fn limit<R: Real>(
    bins: Bins,
    taken: &mut [[R; 3]; MAX_BINS],
    kind: usize,
    holds: &[[R; 3]; MAX_BINS],
    gas: R,
) {
    let (mut wanted, mut available) = (R::of(0.0), gas);
    for bin in 0..bins.count() {
        taken[bin][kind] = taken[bin][kind].max(-holds[bin][kind]);
        wanted = wanted + taken[bin][kind].at_least(0.0);
        available = available - taken[bin][kind].at_most(0.0);
    }
    let short = available.below(wanted);
    let granted = R::select(short, available / wanted.at_least(1e-18), R::of(1.0));
    for bin in 0..bins.count() {
        taken[bin][kind] = taken[bin][kind].min(taken[bin][kind] * granted);
    }
}
