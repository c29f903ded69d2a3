//! What a step needs from whatever runs the emulator.

use crate::cuda::CudaEmulator;
use crate::model::{Card, Form, Model};
use crate::native::NativeEmulator;
use crate::step::Tile;
use crate::{Engine, Error, Options};

/// Slack when comparing step lengths, since hosts pass them in single precision.
const DT_TOLERANCE: f64 = 1e-5;

/// A model, loaded on an engine that advances tiles.
pub(crate) trait Emulator: Send + Sync {
    fn card(&self) -> &Card;

    /// The instruction set or the device.
    fn device(&self) -> String;

    /// How many tiles the engine would like at a time.
    fn tiles_per_batch(&self) -> usize;

    /// Advances the state of each tile, and sets its transfers and its doubt.
    fn advance(&self, tiles: &mut [Tile], schedule: Schedule) -> Result<(), Error>;
}

/// A model on any engine.
pub(crate) enum Loaded {
    /// One that is given tiles, which the CPU checks and conserves.
    Tiled(Box<dyn Emulator>),
    /// The one that does those things itself.
    Cuda(Box<CudaEmulator>),
}

impl Loaded {
    pub fn new(options: &Options) -> Result<Loaded, Error> {
        let path = options.model.as_deref();
        match options.engine {
            Engine::Native => Ok(Loaded::Tiled(Box::new(NativeEmulator::new(&Model::named(path)?)))),
            Engine::Cuda(device) => {
                let emulator = CudaEmulator::load(&Model::named(path)?, device);
                Ok(Loaded::Cuda(Box::new(emulator.map_err(|error| device.blame(error))?)))
            }
            #[cfg(feature = "torch")]
            Engine::Torch(device) => {
                Ok(Loaded::Tiled(Box::new(crate::torch::TorchEmulator::load(path, device)?)))
            }
            #[cfg(not(feature = "torch"))]
            Engine::Torch(_) => Err(Error::Engine(
                "this build has no LibTorch engine; install it with TORCH=1 (cargo feature `torch`)"
                    .into(),
            )),
        }
    }

    pub fn card(&self) -> &Card {
        match self {
            Loaded::Tiled(emulator) => emulator.card(),
            Loaded::Cuda(emulator) => &emulator.card,
        }
    }

    /// The instruction set or the device.
    pub fn device(&self) -> String {
        match self {
            Loaded::Tiled(emulator) => emulator.device(),
            Loaded::Cuda(emulator) => emulator.device.clone(),
        }
    }
}

/// A step, cut into equal parts that are no longer than the model knows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub repeats: usize,
    /// Whether the parts are long enough for the model, too.
    pub known: bool,
}

impl Schedule {
    pub fn new(card: &Card, dt: f64) -> Result<Schedule, Error> {
        let [shortest, longest] = card.dt_range;
        let repeats = (dt / (longest * (1.0 + DT_TOLERANCE))).ceil().max(1.0);
        let known = dt / repeats >= shortest * (1.0 - DT_TOLERANCE);
        if matches!(card.form, Form::Direct { .. }) && !(known && repeats == 1.0) {
            return Err(Error::Argument(format!(
                "dt is {dt} s, but this network was trained for steps of {longest} s only"
            )));
        }
        Ok(Schedule { repeats: repeats as usize, known })
    }
}
