//! The native engine: the emulator on SIMD vectors, one cell in each lane, so that a cell's bits do
//! not depend on its neighbours.

pub mod dense;
mod lanes;
mod network;
#[cfg(test)]
mod tests;

pub use lanes::{InstructionSet, Kernel, Vector};

use self::network::{Activations, Network};
use crate::Error;
use crate::cell::State;
use crate::emulator::{self, Features, Outputs, Scaling, Workspace};
use crate::engine::{Emulator, Schedule};
use crate::model::{Card, Model};
use crate::physics::transfer::Transfer;
use crate::species::N_MET;
use crate::step::Tile;
use crate::stopwatch::Stage;

pub(crate) struct NativeEmulator {
    card: Card,
    error_limit: f64,
    scaling: Scaling,
    network: Network,
    pub instructions: InstructionSet,
}

impl NativeEmulator {
    pub fn new(model: &Model) -> NativeEmulator {
        NativeEmulator {
            card: model.card().clone(),
            error_limit: model.architecture_and_error_limit().1,
            scaling: Scaling::of(model),
            network: Network::new(model),
            instructions: InstructionSet::best(),
        }
    }
}

impl Emulator for NativeEmulator {
    fn card(&self) -> &Card {
        &self.card
    }

    fn device(&self) -> String {
        self.instructions.name().to_owned()
    }

    fn tiles_per_batch(&self) -> usize {
        1
    }

    fn advance(&self, tiles: &mut [Tile], schedule: Schedule) -> Result<(), Error> {
        for tile in tiles {
            self.instructions.run(TileStep { emulator: self, tile, schedule });
        }
        Ok(())
    }
}

struct TileStep<'a> {
    emulator: &'a NativeEmulator,
    tile: &'a mut Tile,
    schedule: Schedule,
}

struct Predictor<'a, V> {
    emulator: &'a NativeEmulator,
    activations: Activations<V>,
}

impl<V: Vector> emulator::Network<V> for Predictor<'_, V> {
    #[inline(always)]
    fn predict(&mut self, features: &mut Features<V>, outputs: &mut Outputs<V>) -> V {
        let novelty = self.emulator.scaling.apply(features);
        Stage::Network.begin();
        self.emulator.network.predict(features, &mut self.activations, outputs);
        novelty
    }
}

impl Kernel for TileStep<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let TileStep { emulator, tile, schedule } = self;
        Stage::Gather.begin();
        let bins = emulator.card.bins;
        let mut predictor = Predictor { emulator, activations: Activations::<V>::new() };
        let (mut workspace, mut state) = (Workspace::new(bins), State::empty(bins));
        for lane in (0..tile.len).step_by(V::LANES) {
            let mut met = [V::of(0.0); N_MET];
            for index in 0..N_MET {
                met[index] = V::load(&tile.met[index][lane..]);
            }
            for column in 0..bins.n_state() {
                *state.column_mut(column) = V::load(&tile.state[column][lane..]);
            }
            let (mut transfer, mut doubt) = (Transfer::identity(bins), V::splat(f32::MIN));
            for repeat in 0..schedule.repeats {
                let advance = workspace.advance(
                    &mut predictor,
                    &met.into(),
                    &mut state,
                    V::load(&tile.dt[lane..]),
                );
                transfer =
                    if repeat == 0 { advance.transfer } else { transfer.then(&advance.transfer) };
                doubt = doubt.max(advance.doubt(emulator.error_limit));
            }
            for column in 0..bins.n_state() {
                state.column(column).store(&mut tile.state[column][lane..]);
            }
            for from in 0..bins.count() {
                for to in 0..bins.count() {
                    transfer.shares[from][to].store(&mut tile.transfer[from][to][lane..]);
                }
            }
            doubt.store(&mut tile.doubt[lane..]);
        }
    }
}
