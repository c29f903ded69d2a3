//! What a bin and a sub-step show to each other.

use super::exchange::{AMMONIA, Absorber, HYDROCHLORIC, NITRIC, positive_root};
use super::surroundings::Surroundings;
use crate::real::Real;

/// A rate that would exhaust a stock is cut to this multiple of one that just does, so that it still does.
pub const OVERSHOOT: f64 = 3.0;
/// A least uptake that never binds.
pub const UNBOUNDED: f64 = -1e20;

/// The pace of the exchange in a cell, as shares or multiples of a span of time.
#[derive(Clone, Copy)]
pub struct Timing<R> {
    /// One of MOSAIC's inner steps, as a share of the span.
    pub inner: R,
    /// How many times the bins together meet the air in the span.
    pub sink: R,
}

/// A part of the step.
pub struct SubStep<R> {
    /// Its share of the step.
    pub share: f64,
    pub timing: Timing<R>,
    /// The NH3 at the surface of NH4NO3 crystals.
    pub ammonia_over_nitrate: R,
    /// The share of NH3 times HCl that exceeds the product over NH4Cl crystals.
    pub chloride_excess: R,
}

impl<R: Real> SubStep<R> {
    /// One that starts from these gases, in a step with this timing.
    #[inline(always)]
    pub fn new(surroundings: &Surroundings<R>, gas: &[R; 3], share: f64, step: Timing<R>) -> Self {
        let [nitrate, chloride] = surroundings.products.over_solid;
        let product = gas[HYDROCHLORIC] * gas[AMMONIA];
        SubStep {
            share,
            timing: Timing { inner: step.inner * (1.0 / share), sink: step.sink * share },
            ammonia_over_nitrate: positive_root(R::of(1.0), gas[AMMONIA] - gas[NITRIC], nitrate),
            chloride_excess: (chloride / product.max(chloride)).complement(),
        }
    }
}

/// What a bin shows to the gases in one sub-step.
#[derive(Clone, Copy)]
pub struct Face<R> {
    pub absorber: Absorber<R>,
    /// Where the search for its acidity starts.
    pub acidity: R,
    /// The molality of H+ in its liquid now.
    pub own_acidity: R,
    /// The gases at its surface.
    pub surface: [R; 3],
    /// The most of each gas that it can give off.
    pub stock: [R; 3],
    /// The least ammonium salt that it takes up.
    pub least_salt: R,
    /// The share of the acids' pace at which its ammonium moves.
    pub pace: R,
}

impl<R: Real> Face<R> {
    /// One that keeps all that arrives at these rates.
    #[inline(always)]
    pub fn sink(uptake: [R; 3], stock: [R; 3]) -> Self {
        let (zero, none) = (R::of(0.0), [R::of(0.0); 3]);
        let absorber =
            Absorber { uptake, surface: none, stiffness: none, acid: zero, capacity: zero };
        Face {
            absorber,
            acidity: R::of(1.0),
            own_acidity: R::of(1.0),
            surface: none,
            stock,
            least_salt: R::of(UNBOUNDED),
            pace: R::of(1.0),
        }
    }

    /// Becomes `other` where `mask` holds.
    #[inline(always)]
    pub fn replace(&mut self, mask: R::Mask, other: &Self) {
        let (ours, theirs) = (&mut self.absorber, &other.absorber);
        for kind in 0..3 {
            ours.uptake[kind].set_where(mask, theirs.uptake[kind]);
            ours.surface[kind].set_where(mask, theirs.surface[kind]);
            ours.stiffness[kind].set_where(mask, theirs.stiffness[kind]);
            self.surface[kind].set_where(mask, other.surface[kind]);
            self.stock[kind].set_where(mask, other.stock[kind]);
        }
        ours.acid.set_where(mask, theirs.acid);
        ours.capacity.set_where(mask, theirs.capacity);
        self.least_salt.set_where(mask, other.least_salt);
        self.pace.set_where(mask, other.pace);
        self.acidity.set_where(mask, other.acidity);
    }
}
