//! One implicit step of HNO3, HCl and NH3 between the gas and the bins, in a fixed number of operations.
//!
//! At a given acidity, the gas over a bin is linear in what the bin holds, and the backward Euler
//! step has a closed form (Jacobson 2005). Each bin's acidity is then moved towards charge balance.
//! Amounts are in µmol/kg.

use crate::real::Real;
use crate::species::aerosol::{CL, NH4, NO3};
use crate::species::gas;

/// The semi-volatile gases, acids first.
pub const NITRIC: usize = 0;
pub const HYDROCHLORIC: usize = 1;
pub const AMMONIA: usize = 2;
/// Their places among all the gases, and those of their ions.
pub const VOLATILE: [usize; 3] = [gas::HNO3, gas::HCL, gas::NH3];
pub const VOLATILE_IONS: [usize; 3] = [NO3, CL, NH4];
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
pub fn positive_root<R: Real>(rising: R, level: R, falling: R) -> R {
    // Scaling first keeps the squares within range.
    let size = level.max(-level);
    let scale = (rising + size + falling + TINY).recip();
    let (rising, size, falling) = (rising * scale, size * scale, falling * scale);
    let sum = size.fma(size, rising * falling * 4.0 + TINY).sqrt() + size;
    let positive = level.above(R::of(0.0));
    R::select(positive, sum, falling * 2.0 + 1e-15) / R::select(positive, rising * 2.0 + 1e-15, sum)
}

/// A bin's part in the search for the acidities.
#[derive(Clone, Copy)]
pub struct Trial<R> {
    pub acidity: R,
    /// What it takes up of each gas.
    pub taken: [R; 3],
    surface: [R; 3],
    /// The share of what arrives that stays.
    kept: [R; 3],
    /// How uptake answers to the gas, and how far it falls as the log of the surface value rises.
    gain: [R; 3],
    loss: [R; 3],
    /// The excess of anions, and the rise in log acidity that removes a unit of it.
    imbalance: R,
    per_slope: R,
    /// The part of the slope that weakens as 1/acidity; the rest grows with it.
    falling: R,
}

impl<R: Real> Trial<R> {
    /// Room for a search.
    #[inline(always)]
    pub fn blank() -> Self {
        let (zero, none) = (R::of(0.0), [R::of(0.0); 3]);
        Trial {
            acidity: zero,
            taken: none,
            surface: none,
            kept: none,
            gain: none,
            loss: none,
            imbalance: zero,
            per_slope: zero,
            falling: zero,
        }
    }
}

/// Finds what each bin takes up of each gas in the step, starting from its trial's acidity.
#[inline(always)]
pub fn exchange<R: Real>(absorbers: &[&Absorber<R>], trials: &mut [Trial<R>], gas: &[R; 3]) {
    for iteration in 0..ITERATIONS {
        let shift = newton_step(absorbers, trials, gas);
        for trial in &mut *trials {
            let Trial { gain, loss, .. } = *trial;
            let pressure = gain[0] * shift[0] + gain[1] * shift[1] + gain[2] * shift[2];
            let step = (trial.imbalance + pressure) * trial.per_slope;
            if iteration + 1 < ITERATIONS {
                let falling = (trial.falling * trial.per_slope).within(0.0, 1.0);
                let level = step.within(-1e6, 1e6) + falling.complement() - falling;
                let factor = positive_root(falling.complement(), level, falling);
                trial.acidity = (trial.acidity
                    * factor.within(1.0 / LARGEST_FACTOR, LARGEST_FACTOR))
                .within(ACIDITY_LIMITS.0, ACIDITY_LIMITS.1);
            } else {
                // The last step is taken linearly, which balances the charge exactly.
                let trust = R::of(LINEAR_REACH) / step.max(-step).at_least(LINEAR_REACH);
                for kind in 0..3 {
                    let change = gain[kind] * shift[kind] - loss[kind] * step;
                    trial.taken[kind] =
                        (change * trust).fma(R::of(CHARGE[kind]), trial.taken[kind]);
                }
            }
        }
    }
}

/// Takes the step at the trials' acidities. Returns how the gases shift when Newton's method then
/// balances the charges, since the bins are coupled only through the gases.
#[inline(always)]
fn newton_step<R: Real>(
    absorbers: &[&Absorber<R>],
    trials: &mut [Trial<R>],
    gas: &[R; 3],
) -> [R; 3] {
    let (mut pool, mut demand) = (*gas, [R::of(1.0); 3]);
    for (absorber, trial) in absorbers.iter().zip(&mut *trials) {
        let factors = [trial.acidity, trial.acidity, trial.acidity.recip()];
        for kind in 0..3 {
            let surface = absorber.surface[kind] * factors[kind];
            let kept =
                (absorber.uptake[kind] * absorber.stiffness[kind] * factors[kind] + 1.0).recip();
            let gain = absorber.uptake[kind] * kept;
            (pool[kind], demand[kind]) = (gain.fma(surface, pool[kind]), demand[kind] + gain);
            (trial.surface[kind], trial.kept[kind], trial.gain[kind]) = (surface, kept, gain);
        }
    }
    let mut final_gas = pool;
    for kind in 0..3 {
        demand[kind] = demand[kind].recip();
        final_gas[kind] = pool[kind] * demand[kind];
    }

    let mut coupling = [[R::of(0.0); 4]; 3];
    for (absorber, trial) in absorbers.iter().zip(trials) {
        let mut slope = absorber.capacity * trial.acidity;
        let (mut imbalance, mut falling) = (absorber.acid - slope, R::of(0.0));
        for kind in 0..3 {
            let (gain, kept, surface) = (trial.gain[kind], trial.kept[kind], trial.surface[kind]);
            let taken = gain * (final_gas[kind] - surface);
            let loss = gain * kept.fma(surface - final_gas[kind], final_gas[kind]);
            (imbalance, slope) = (imbalance + taken * CHARGE[kind], slope + loss);
            falling = loss.fma(if kind == AMMONIA { kept } else { kept.complement() }, falling);
            (trial.taken[kind], trial.loss[kind]) = (taken, loss);
        }
        (trial.imbalance, trial.falling) = (imbalance, falling);
        trial.per_slope = (slope + TINY).recip();
        for row in 0..3 {
            let weight = trial.loss[row] * trial.per_slope * demand[row];
            for column in 0..3 {
                coupling[row][column] = weight.fma(trial.gain[column], coupling[row][column]);
            }
            coupling[row][3] = weight.fma(imbalance, coupling[row][3]);
        }
    }
    solve(coupling)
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

/// The share of what the bins want of a gas that they get: together they take no more than the
/// gas and what is given off.
#[derive(Clone, Copy)]
pub struct Ration<R> {
    wanted: R,
    available: R,
}

impl<R: Real> Ration<R> {
    #[inline(always)]
    pub fn of(gas: R) -> Self {
        Ration { wanted: R::of(0.0), available: gas }
    }

    /// Counts a bin's uptake, after cutting what it gives off to what it `holds`.
    #[inline(always)]
    pub fn claim(&mut self, taken: &mut R, holds: R) {
        *taken = taken.max(-holds);
        self.wanted = self.wanted + taken.at_least(0.0);
        self.available = self.available - taken.at_most(0.0);
    }

    /// Once all have claimed: the factor for [`grant`].
    #[inline(always)]
    pub fn share(&self) -> R {
        let short = self.available.below(self.wanted);
        R::select(short, self.available / self.wanted.at_least(1e-18), R::of(1.0))
    }
}

/// Cuts a gain, but not a loss, to this share.
#[inline(always)]
pub fn grant<R: Real>(taken: R, share: R) -> R {
    taken.min(taken * share)
}
