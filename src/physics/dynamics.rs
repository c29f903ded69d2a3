//! Everything in a step that follows gas-particle partitioning.

use super::air::Air;
use super::coagulation::coagulate;
use super::nucleation::nucleate;
use super::particles::Particles;
use super::remapping::remap;
use super::transfer::Transfer;
use crate::cell::State;
use crate::real::Real;
use crate::species::MAX_BINS;

/// Remaps, nucleates and coagulates a partitioned cell, in MOSAIC's order, and returns how the
/// mass that was in the bins has moved.
///
/// `before` are the particles on which the gases were partitioned. Their numbers are the ones
/// used: those in `state` are only written.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn evolve<R: Real>(
    air: &Air<R>,
    before: &[Particles<R>; MAX_BINS],
    state: &mut State<R>,
    dt: R,
) -> Transfer<R> {
    let mut particles = *before;
    let remapped = remap(&mut particles, state);
    nucleate(air, &mut particles[0], state, dt);
    remapped.then(&coagulate(air, &particles, state, dt))
}
