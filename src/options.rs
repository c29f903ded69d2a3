//! What a host chooses when it creates a [`Scheme`](crate::Scheme).

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::Serialize;

use crate::Error;
use crate::species::Bins;

/// The default is the embedded model on the native engine, with the screen on.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A model file, in place of the embedded model: safetensors, or TorchScript for [`Engine::Torch`].
    pub model: Option<PathBuf>,
    /// What runs the emulator.
    pub engine: Engine,
    /// What advances each cell.
    pub solver: Solver,
    /// The host's bins, which must be the model's. With [`Solver::Reference`] no model is needed.
    pub bins: Option<Bins>,
    /// The most threads that share a step, the caller's included. With 0 or 1, none is started.
    /// Results do not depend on their number.
    pub threads: usize,
}

/// What runs the emulator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// SIMD on the calling thread.
    #[default]
    Native,
    /// TorchScript through LibTorch, in builds with the `torch` feature.
    Torch(Device),
}

/// Where LibTorch computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// The calling thread.
    #[default]
    Cpu,
    /// The GPU with this index.
    Cuda(usize),
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Device, Error> {
        match text.trim().to_ascii_lowercase().as_str() {
            "cpu" => Some(Device::Cpu),
            "cuda" => Some(Device::Cuda(0)),
            name => {
                name.strip_prefix("cuda:").and_then(|index| index.parse().ok()).map(Device::Cuda)
            }
        }
        .ok_or_else(|| Error::Argument(format!("the device {text:?} is not cpu, cuda or cuda:N")))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Device::Cpu => write!(formatter, "cpu"),
            Device::Cuda(index) => write!(formatter, "cuda:{index}"),
        }
    }
}

/// What advances each cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Solver {
    /// The emulator where it can be trusted, and the reference solver elsewhere.
    #[default]
    Auto,
    /// The emulator everywhere, without the screen.
    Emulator,
    /// The reference solver everywhere.
    Reference,
    /// The emulator where it can be trusted; other cells are flagged and left for the host.
    Flag,
}
