//! The full model, KM-SUB: a gas X adsorbs on a particle, dissolves, diffuses, and reacts with the
//! particle's Y at the surface and in the bulk.

mod adapter;
mod equations;
mod grid;
mod matrix;
mod run;

use anyhow::{Result, ensure};
pub use grid::Shells;

use self::equations::{Particle, X, Y};
use crate::inputs::{Constants, INPUTS, Inputs, K_BR, K_SLR, LEVELS, N_TIMES, RADIUS};

/// The latest time that can be asked for, in s.
const LONGEST: f64 = 1e20;

/// KM-SUB with all but its ten inputs chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Model {
    /// The gas and the molecules.
    pub constants: Constants,
    /// The grid.
    pub shells: Shells,
    /// The solver's relative tolerance.
    pub tolerance: f64,
}

impl Default for Model {
    fn default() -> Model {
        Model { constants: Constants::default(), shells: Shells::Refined(1.0), tolerance: 1e-4 }
    }
}

/// The particle at one time.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// s.
    pub time: f64,
    /// The share of Y that is left.
    pub remaining: f64,
    /// The net share of X's collisions with the surface that take it up.
    pub uptake: f64,
    /// The share of the surface that X covers.
    pub coverage: f64,
    /// For each shell from the outermost: its depth in cm, and its X and Y in 1/cm³.
    pub profile: Vec<[f64; 3]>,
}

impl Model {
    /// The times in s at which 90, 50 and 10 % of Y remain.
    pub fn decay_times(&self, inputs: &Inputs) -> Result<[f64; N_TIMES]> {
        let particle = self.particle(inputs)?;
        let (mut times, mut found) = ([0.0; N_TIMES], 0);
        run::integrate(&particle, self.tolerance, &mut |step| {
            while found < N_TIMES && step.remaining() <= LEVELS[found] {
                times[found] = step.time_of(LEVELS[found])?;
                found += 1;
            }
            Ok(found < N_TIMES)
        })?;
        Ok(times)
    }

    /// The particle at each of these times, in s.
    pub fn snapshots(&self, inputs: &Inputs, times: &[f64]) -> Result<Vec<Snapshot>> {
        ensure!(
            times.is_sorted() && times.iter().all(|time| (0.0..=LONGEST).contains(time)),
            "times must rise, from 0 to at most {LONGEST:e} s"
        );
        let particle = self.particle(inputs)?;
        let mut snapshots = Vec::with_capacity(times.len());
        run::integrate(&particle, self.tolerance, &mut |step| {
            for &time in times[snapshots.len()..].iter().take_while(|&&time| time <= step.end()) {
                let (state, mut rates) = step.state_and_rates(time)?;
                // The first step can be too short for Y to change in its last digit.
                if time == 0.0 {
                    particle.rates(&state, &mut rates);
                }
                let shells = particle.grid.nodes.iter().zip(&particle.volumes).zip(&state[1..]);
                let shell = |((&depth, volume), amounts): ((&f64, &f64), &[f64; 2])| {
                    [depth, amounts[X].max(0.0) / volume, amounts[Y].max(0.0) / volume]
                };
                snapshots.push(Snapshot {
                    time,
                    remaining: step.share_in(&state).clamp(0.0, 1.0),
                    uptake: particle.uptake(&state, &rates).max(0.0),
                    coverage: 1.0 - 1.0 / particle.crowding(&state),
                    profile: shells.map(shell).collect(),
                });
            }
            Ok(snapshots.len() < times.len())
        })?;
        Ok(snapshots)
    }

    /// Refuses inputs that have no meaning, or in which nothing reacts.
    pub fn check(&self, inputs: &Inputs) -> Result<()> {
        for (input, &value) in INPUTS.iter().zip(inputs) {
            input.check(value).map_err(anyhow::Error::msg)?;
        }
        ensure!(inputs[K_BR] > 0.0 || inputs[K_SLR] > 0.0, "k_BR and k_SLR cannot both be zero");
        ensure!(
            inputs[RADIUS] >= 2.0 * self.constants.diameter_y,
            "radius is {:e} cm, but must be at least twice diameter_y",
            inputs[RADIUS]
        );
        Ok(())
    }

    fn particle(&self, inputs: &Inputs) -> Result<Particle> {
        self.check(inputs)?;
        Ok(Particle::new(inputs, &self.constants, self.shells))
    }
}
