//! Brownian coagulation: the kernel of Fuchs in the semi-implicit scheme of Jacobson, Turco, Jensen
//! and Toon (1994), which conserves volume and stays positive over any step.
//!
//! Lengths are in µm, masses in pg and times in s.

use std::f64::consts::PI;

use super::air::Air;
use super::particles::{CUBIC_MICRONS_PER_NANOLITRE, Particles, dry_mass, edge_volume};
use super::transfer::Transfer;
use crate::cell::State;
use crate::real::Real;
use crate::species::aerosol::{NUM, WATER};
use crate::species::{Bins, MAX_BINS};

/// pg µm²/(s² K).
const BOLTZMANN: f64 = 1.38054e4;
/// pg/(µm s) in one Pa s.
const VISCOSITY_UNIT: f64 = 1e9;
/// m³ in one µm³.
const CUBIC_MICRON: f64 = 1e-18;
/// Mean volumes are kept this factor inside their bins, so that no two bins have the same.
const EDGE_MARGIN: f64 = 1.00001;
/// More collisions per particle than this change nothing, and could overflow.
const MOST_COLLISIONS: f64 = 1e12;

/// How one particle moves.
#[derive(Clone, Copy, Debug)]
pub struct Motion<R> {
    radius: R,
    /// µm²/s.
    diffusivity: R,
    /// The square of the mean thermal speed.
    speed_squared: R,
    /// The square of the thickness of the shell around it in which other particles fly freely.
    shell_squared: R,
}

/// What the motion of particles depends on in the air.
#[derive(Clone, Copy, Debug)]
pub struct Medium<R> {
    thermal_energy: R,
    /// The Stokes-Einstein diffusivity times the radius.
    mobility: R,
    mean_free_path: R,
}

impl<R: Real> Medium<R> {
    /// The medium that this air is.
    #[inline(always)]
    pub fn new(air: &Air<R>) -> Self {
        let thermal_energy = air.temperature * BOLTZMANN;
        Medium {
            thermal_energy,
            mobility: thermal_energy / (air.viscosity() * (6.0 * PI * VISCOSITY_UNIT)),
            mean_free_path: air.mean_free_path(),
        }
    }

    /// The motion of a particle of this wet diameter and mass.
    #[inline(always)]
    pub fn motion(&self, diameter: R, mass: R) -> Motion<R> {
        let radius = diameter * 0.5;
        let per_radius = radius.recip();
        let knudsen = self.mean_free_path * per_radius;
        let decay = (R::of(-1.1) / knudsen).at_least(-30.0).exp();
        let slip = knudsen * (decay * 0.42 + 1.257) + 1.0;
        let diffusivity = self.mobility * slip * per_radius;
        let speed_squared = self.thermal_energy * (8.0 / PI) / mass;

        // With x the particle's free path over its diameter, the shell is
        // ((1 + x)³ - (1 + x²)^1.5) / 3x - 1 diameters thick. Multiplying through by the sum of
        // the two powers removes their cancellation. Beyond the limit the shell no longer matters.
        let x = (diffusivity * per_radius * (4.0 / PI) / speed_squared.sqrt()).at_most(1e4);
        let (linear, square) = (x + 1.0, x * x + 1.0);
        let powers = linear * linear * linear + square * square.sqrt();
        let shell = diameter * (x.polynomial(&[2.0, 4.0, 20.0 / 3.0, 4.0, 2.0]) / powers - 1.0);
        // The floor keeps the root of a sum of these differentiable.
        Motion { radius, diffusivity, speed_squared, shell_squared: shell * shell + 1e-12 }
    }
}

impl<R: Real> Motion<R> {
    /// The coagulation kernel, µm³/s: diffusion to the shell and free flight across it, in series.
    #[inline(always)]
    pub fn kernel(&self, other: &Self) -> R {
        let reach = self.radius + other.radius;
        let shell = (self.shell_squared + other.shell_squared).sqrt();
        let diffusion = (reach + shell) * (self.diffusivity + other.diffusivity) * (4.0 * PI);
        let flight = reach * reach * (self.speed_squared + other.speed_squared).sqrt() * PI;
        diffusion * (flight / (diffusion + flight))
    }
}

/// Coagulates the `particles` of a cell for `dt` seconds. Each bin keeps its mean dry size.
#[inline(always)]
pub fn coagulate<R: Real>(
    air: &Air<R>,
    particles: &[Particles<R>; MAX_BINS],
    state: &mut State<R>,
    dt: R,
) -> Transfer<R> {
    let bins = state.bins;
    let zero = R::of(0.0);
    let medium = Medium::new(air);
    let exposure = air.density * dt * CUBIC_MICRON;
    let mut motions =
        [Motion { radius: zero, diffusivity: zero, speed_squared: zero, shell_squared: zero };
            MAX_BINS];
    let mut sizes = [zero; MAX_BINS];
    let mut partners = [zero; MAX_BINS];
    for bin in 0..bins.count() {
        let smallest = edge_volume(bins, bin) * EDGE_MARGIN;
        let largest = edge_volume(bins, bin + 1) / EDGE_MARGIN;
        let particles = particles[bin].clipped(smallest, largest);
        let species = &mut state.aerosol[bin];
        let mass = particles.particle_mass(dry_mass(species) + species[WATER]);
        motions[bin] = medium.motion(particles.wet_diameter(species[WATER]), mass);
        sizes[bin] = particles.dry_particle_volume().within(smallest, largest);
        partners[bin] = particles.number * exposure;
        species[NUM] = particles.number;
    }

    let transfer = settle(bins, &flows(bins, &motions, &sizes, &partners));
    transfer.move_mass(state);
    for to in 0..bins.count() {
        let mut arrived = zero;
        for from in 0..to {
            arrived = particles[from].volume.fma(transfer.shares[from][to], arrived);
        }
        let number = &mut state.aerosol[to][NUM];
        *number =
            number.fma(transfer.shares[to][to], arrived * CUBIC_MICRONS_PER_NANOLITRE / sizes[to]);
    }
    transfer
}

/// `flows[from][to]`: the mass that goes to each larger bin in the step, per mass left at its end.
///
/// `sizes` are dry particle volumes, and `partners` are particles per µm³ of air times the step.
#[inline(always)]
fn flows<R: Real>(
    bins: Bins,
    motions: &[Motion<R>; MAX_BINS],
    sizes: &[R; MAX_BINS],
    partners: &[R; MAX_BINS],
) -> [[R; MAX_BINS]; MAX_BINS] {
    let zero = R::of(0.0);
    let last = bins.count() - 1;
    // A merged particle of volume V between the sizes v and w of two bins is shared out so that it
    // still counts as one: the upper bin gets (V - v) / V times w / (w - v) of its mass.
    let mut leverage = [zero; MAX_BINS];
    for bin in 0..last {
        leverage[bin] = sizes[bin + 1] / (sizes[bin + 1] - sizes[bin]);
    }

    let mut flows = [[zero; MAX_BINS]; MAX_BINS];
    for large in 0..bins.count() {
        for small in 0..last.min(large + 1) {
            // Bins span a factor of 8 or more in volume, so a merger reaches two bins up at most.
            let mut landing = [R::of(1.0), zero, zero];
            if large < last {
                let per_merged = (sizes[small] + sizes[large]).recip();
                let beyond = (sizes[small] * per_merged * leverage[large]).at_most(1.0);
                landing = [beyond.complement(), beyond, zero];
                if large + 1 < last {
                    let excess = (sizes[large] - sizes[large + 1] + sizes[small]).at_least(0.0);
                    landing[2] = (excess * per_merged * leverage[large + 1]).min(beyond);
                    landing[1] = beyond - landing[2];
                }
            }
            let kernel = motions[small].kernel(&motions[large]);
            let with_large = (kernel * partners[large]).at_most(MOST_COLLISIONS);
            let with_small = (kernel * partners[small]).at_most(MOST_COLLISIONS);
            for to in large..bins.count().min(large + 3) {
                if to > small {
                    flows[small][to] = with_large.fma(landing[to - large], flows[small][to]);
                }
                if to > large && large > small {
                    flows[large][to] = with_small.fma(landing[to - large], flows[large][to]);
                }
            }
        }
    }
    flows
}

/// Where each bin's mass ends up. Mass that reaches a bin shares the fate of that bin's own, so the
/// rows follow one another from the largest bin down.
#[inline(always)]
fn settle<R: Real>(bins: Bins, flows: &[[R; MAX_BINS]; MAX_BINS]) -> Transfer<R> {
    let mut transfer = Transfer::identity(bins);
    for from in (0..bins.count() - 1).rev() {
        let mut lost = R::of(0.0);
        for to in from + 1..bins.count() {
            let mut arriving = flows[from][to] * transfer.shares[to][to];
            for by_way_of in from + 1..to {
                arriving = flows[from][by_way_of].fma(transfer.shares[by_way_of][to], arriving);
            }
            transfer.shares[from][to] = arriving;
            lost = lost + arriving;
        }
        let kept = (lost + 1.0).recip();
        for to in from + 1..bins.count() {
            transfer.shares[from][to] = transfer.shares[from][to] * kept;
        }
        // Near one, the complement has half the rounding error of the quotient.
        transfer.shares[from][from] =
            R::select(lost.below(R::of(1.0)), (lost * kept).complement(), kept);
    }
    transfer
}
