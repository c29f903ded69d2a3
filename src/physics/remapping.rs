//! Returns grown or shrunken particles to the fixed bins, conserving both mass and number.
//!
//! This is the linear discrete method of Simmel and Wurzler (2006). A bin's particles are spread
//! over it with a number density linear in volume, all volumes change by one factor, and whatever
//! then lies beyond an edge changes bin. The spread is never wider than a bin, so it straddles at
//! most one edge.

use super::particles::{Particles, dry_volume, edge_volume};
use super::transfer::Transfer;
use crate::cell::State;
use crate::real::Real;
use crate::species::aerosol::{HYSW, NUM, WATER};
use crate::species::{Bins, MAX_BINS};

/// MOSAIC gives a bin with less dry volume than this no water, and leaves it where it is, nL/kg.
const NEGLIGIBLE_VOLUME: f64 = 2e-13;
/// A bin with less dry volume than this is empty, nL/kg.
const EMPTY_VOLUME: f64 = 1e-18;
/// A bin whose mean volume is within this share of its width from an edge moves as a whole.
const EDGE_ZONE: f64 = 0.01;
/// Particles on an edge must change their volume by this share to cross it, so that rounding in
/// `f32` does not move a whole bin.
const EDGE_TOLERANCE: f64 = 3e-7;
/// Growth or shrinkage by this factor takes a particle from any bin past all the others.
const GROWTH_LIMIT: f64 = 1e8;

/// Moves mass and number to the bins that their new sizes belong in.
///
/// `particles` come in as they were before `state` gained or lost mass, and go out as they are now.
#[inline(always)]
pub fn remap<R: Real>(
    particles: &mut [Particles<R>; MAX_BINS],
    state: &mut State<R>,
) -> Transfer<R> {
    let bins = state.bins;
    let zero = R::of(0.0);
    let mut transfer = Transfer::identity(bins);
    let mut volumes = [zero; MAX_BINS];
    let mut numbers = [zero; MAX_BINS];
    for from in 0..bins.count() {
        let before = particles[from];
        let species = &mut state.aerosol[from];
        let volume = dry_volume(species);
        let negligible = volume.below(R::of(NEGLIGIBLE_VOLUME));
        species[WATER] = R::select(negligible, zero, species[WATER]);
        species[HYSW] = R::select(volume.below(R::of(EMPTY_VOLUME)), zero, species[HYSW]);
        volumes[from] = volume;

        let old_volume = before.volume.at_least(EMPTY_VOLUME);
        let growth = volume.min(old_volume * GROWTH_LIMIT) / old_volume;
        let stays = negligible | before.volume.below(R::of(EMPTY_VOLUME));
        let growth = R::select(stays, R::of(1.0), growth.at_least(1.0 / GROWTH_LIMIT));
        let spread = Spread::new(bins, from, &before);

        // The spread now lies in the two bins on either side of the first edge above its low end.
        let low_end = spread.lowest * growth;
        let last = bins.count() - 1;
        let mut edge = R::of(edge_volume(bins, last));
        for upper in (1..last).rev() {
            let candidate = R::of(edge_volume(bins, upper));
            edge = R::select(low_end.below(candidate), candidate, edge);
        }
        let split = spread.split(growth, edge);
        for to in 0..bins.count() {
            // `edge` is one of the bins' edges, which are at least a factor of 8 apart.
            let floor = edge_volume(bins, to);
            let ceiling = edge_volume(bins, to + 1);
            let above = edge.below(R::of(2.0 * floor));
            let beside = edge.above(R::of(0.5 * floor)) & edge.below(R::of(2.0 * ceiling));
            let (mass, number) = (split.mass, split.number);
            transfer.shares[from][to] =
                R::select(beside, R::select(above, mass.above, mass.below), zero);
            let share = R::select(beside, R::select(above, number.above, number.below), zero);
            numbers[to] = before.number.fma(share, numbers[to]);
        }
    }

    transfer.move_mass(state);
    let volumes = transfer.apply(&volumes);
    for bin in 0..bins.count() {
        particles[bin] = Particles::new(bins, bin, volumes[bin], numbers[bin]);
        state.aerosol[bin][NUM] = particles[bin].number;
    }
    transfer
}

/// The particles of a bin, with a number density that is linear between two dry volumes in µm³.
struct Spread<R> {
    lowest: R,
    mean: R,
    highest: R,
}

/// The shares of something on either side of an edge.
#[derive(Clone, Copy)]
struct Sides<R> {
    below: R,
    above: R,
}

/// How a spread falls about an edge.
struct Split<R> {
    mass: Sides<R>,
    number: Sides<R>,
}

impl<R: Real> Spread<R> {
    #[inline(always)]
    fn new(bins: Bins, bin: usize, particles: &Particles<R>) -> Self {
        let (floor, ceiling) = (edge_volume(bins, bin), edge_volume(bins, bin + 1));
        let mean = particles
            .dry_particle_volume()
            .within(floor * (1.0 + EDGE_TOLERANCE), ceiling * (1.0 - EDGE_TOLERANCE));
        let zone = EDGE_ZONE * (ceiling - floor);
        let whole = mean.below(R::of(floor + zone))
            | mean.above(R::of(ceiling - zone))
            | particles.volume.below(R::of(NEGLIGIBLE_VOLUME));
        // Outside the bin's middle third a line across all of it would go negative, so the spread
        // narrows to a triangle, whose mean is a third of the way from its tall end.
        let lowest = (mean * 3.0 - 2.0 * ceiling).at_least(floor);
        let highest = (mean * 3.0 - 2.0 * floor).at_most(ceiling);
        Spread {
            lowest: R::select(whole, mean, lowest),
            mean,
            highest: R::select(whole, mean, highest),
        }
    }

    /// The shares on each side of `edge` once every volume is multiplied by `growth`.
    #[inline(always)]
    fn split(&self, growth: R, edge: R) -> Split<R> {
        // Integrating over the shorter side keeps small shares accurate, and absent ones zero.
        let edge = edge / growth;
        let (span_below, span_above) = (edge - self.lowest, self.highest - edge);
        let tail_is_above = span_above.below(span_below);
        let span = span_above.min(span_below).at_least(0.0);
        let end = R::select(tail_is_above, self.highest, self.lowest);
        let per_width = (self.highest - self.lowest).max(self.mean * EDGE_ZONE).recip();

        // The density at the tail's end, relative to the average, fixes where the mean lies.
        let to_mean = (self.mean - end).max(end - self.mean) * per_width;
        let height = (R::of(4.0) - to_mean * 6.0).within(0.0, 2.0);
        let length = span * per_width;
        let rise = height.complement() * length;
        let number = length * (height + rise);
        let moment = length * span * height.fma(R::of(0.5), rise * (2.0 / 3.0));
        let mass = end.fma(number, R::select(tail_is_above, -moment, moment)) / self.mean;
        Split { mass: Sides::new(tail_is_above, mass), number: Sides::new(tail_is_above, number) }
    }
}

impl<R: Real> Sides<R> {
    #[inline(always)]
    fn new(tail_is_above: R::Mask, tail: R) -> Self {
        let rest = tail.complement();
        Sides {
            below: R::select(tail_is_above, rest, tail),
            above: R::select(tail_is_above, tail, rest),
        }
    }
}
