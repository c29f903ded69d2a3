//! The movement of mass between bins, which is the same for every species.

use crate::cell::State;
use crate::real::{Real, unrolled};
use crate::species::aerosol::NUM;
use crate::species::{Bins, MAX_BINS};

/// Where the mass of each bin goes. Any inert tracer carried by the particles can follow it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transfer<R> {
    /// How many rows and columns of `shares` are in use.
    pub bins: Bins,
    /// `shares[from][to]` is never negative, and each row sums to one.
    pub shares: [[R; MAX_BINS]; MAX_BINS],
}

impl<R: Real> Transfer<R> {
    /// Nothing moves.
    #[inline(always)]
    pub fn identity(bins: Bins) -> Self {
        let mut shares = [[R::of(0.0); MAX_BINS]; MAX_BINS];
        for bin in 0..MAX_BINS {
            shares[bin][bin] = R::of(1.0);
        }
        Transfer { bins, shares }
    }

    /// This transfer followed by another.
    #[inline(always)]
    pub fn then(mut self, next: &Self) -> Self {
        for from in 0..self.bins.count() {
            self.shares[from] = next.apply(&self.shares[from]);
        }
        self
    }

    /// The amounts in each bin after the transfer. Entries past the last bin are unchanged.
    #[inline(always)]
    pub fn apply(&self, amounts: &[R; MAX_BINS]) -> [R; MAX_BINS] {
        let mut moved = *amounts;
        for to in 0..self.bins.count() {
            let mut sum = amounts[0] * self.shares[0][to];
            for from in 1..self.bins.count() {
                sum = amounts[from].fma(self.shares[from][to], sum);
            }
            moved[to] = sum;
        }
        moved
    }

    /// Moves every species of a cell but number, with `water` and `hysw`.
    #[inline(always)]
    pub fn move_mass(&self, state: &mut State<R>) {
        let mut moved = [[R::of(0.0); NUM]; MAX_BINS];
        let n_bins = self.bins.count();
        for to in 0..n_bins {
            let mut sums = [R::of(0.0); NUM];
            unrolled!(species < NUM, {
                sums[species] = state.aerosol[0][species] * self.shares[0][to];
            });
            for from in 1..n_bins {
                unrolled!(species < NUM, {
                    sums[species] =
                        state.aerosol[from][species].fma(self.shares[from][to], sums[species]);
                });
            }
            moved[to] = sums;
        }
        for (bin, moved) in state.aerosol[..n_bins].iter_mut().zip(&moved) {
            unrolled!(species < NUM, {
                bin[species] = moved[species];
            });
        }
    }
}
