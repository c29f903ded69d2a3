//! The emulator, written once over [`Real`]: first guess, features, network, budget head, dynamics.
//!
//! The network's task is gas-particle partitioning. Physics that is cheap and exact surrounds it.

mod absorber;
mod bin;
mod exchange;
mod face;
mod features;
mod guess;
mod head;
mod phase;
mod salts;
mod saturation;
mod scaling;
mod solid;
mod solution;
mod surroundings;

pub use features::{Features, N_AIR_FEATURES, N_BIN_FEATURES};
pub use head::{N_OUTPUTS, Outputs};
pub use scaling::Scaling;

use self::guess::Guess;
use crate::cell::{Meteorology, State};
use crate::physics::dynamics::evolve;
use crate::physics::transfer::Transfer;
use crate::real::Real;
use crate::species::{Bins, MAX_BINS};
use crate::stopwatch::Stage;

/// What stands between the features and the budget head: the one part that differs by engine.
pub trait Network<R> {
    /// The outputs for these features, which are not yet scaled, and by how much of their ranges
    /// the features lie outside those that the network was trained on.
    fn predict(&mut self, features: &mut Features<R>, outputs: &mut Outputs<R>) -> R;
}

/// What a step gives besides the new state.
pub struct Advance<R> {
    /// How mass moved between the bins.
    pub transfer: Transfer<R>,
    /// The natural logarithm of the error that the network expects, as a share of the cell's salts.
    pub ln_error: R,
    /// See [`Network::predict`].
    pub novelty: R,
}

/// How far outside their ranges, all told, features may lie in a trusted cell.
const NOVELTY_LIMIT: f64 = 0.1;

impl<R: Real> Advance<R> {
    /// Above zero where the result cannot be trusted.
    #[inline(always)]
    pub fn doubt(&self, error_limit: f64) -> R {
        (self.ln_error - error_limit.ln()).max(self.novelty - NOVELTY_LIMIT)
    }
}

/// Room for what a step works out, which is too large to set up again for every few cells.
pub struct Workspace<R: Real> {
    guess: Guess<R>,
    features: Features<R>,
    outputs: Outputs<R>,
}

impl<R: Real> Workspace<R> {
    /// For cells with these bins.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(bins: Bins) -> Self {
        Workspace {
            guess: Guess::blank(bins),
            features: Features::blank(),
            outputs: [[R::of(0.0); N_OUTPUTS]; MAX_BINS],
        }
    }

    /// Advances a valid, non-negative cell by `dt` seconds. Whatever the network returns, the state
    /// stays finite and non-negative, and each family keeps its total to rounding.
    #[inline(always)]
    pub fn advance(
        &mut self,
        network: &mut impl Network<R>,
        met: &Meteorology<R>,
        state: &mut State<R>,
        dt: R,
    ) -> Advance<R> {
        let Workspace { guess, features, outputs } = self;
        Stage::Guess.begin();
        guess.make(met, state, dt);
        Stage::Features.begin();
        features.describe(guess, state.bins.count(), dt);
        let novelty = network.predict(features, outputs);
        Stage::Head.begin();
        let ln_error = head::partition(guess, outputs, state);
        Stage::Dynamics.begin();
        let transfer = evolve(&guess.surroundings.air, &guess.particles, state, dt);
        Advance { transfer, ln_error, novelty }
    }
}
