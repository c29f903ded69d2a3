//! What a host chooses when it creates a [`Scheme`](crate::Scheme).

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::Serialize;

use crate::species::Bins;
use crate::{Error, Outcome};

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
    /// SIMD on the processor.
    #[default]
    Native,
    /// One fused kernel on an NVIDIA GPU, which needs only the driver.
    Cuda(Device),
    /// TorchScript through LibTorch, in builds with the `torch` feature.
    Torch(Device),
}

impl Engine {
    /// The engine with this name on this device. Either follows from the other if it is left out.
    pub fn choose(name: Option<&str>, device: Option<Device>) -> Result<Engine, Error> {
        let refuse = |problem| Err(Error::Argument(problem));
        match (name, device) {
            (None | Some("native"), None | Some(Device::Cpu)) => Ok(Engine::Native),
            (Some("native"), Some(gpu)) => {
                refuse(format!("the device {gpu} needs the engine \"cuda\" or \"torch\""))
            }
            (None | Some("cuda"), gpu) => Ok(Engine::Cuda(gpu.unwrap_or(Device::Cuda(0)))),
            (Some("torch"), device) => Ok(Engine::Torch(device.unwrap_or_default())),
            (Some(name), _) => refuse(format!("the engine {name:?} is not native, cuda or torch")),
        }
    }

    /// `native`, `cuda` or `torch`.
    pub fn name(self) -> &'static str {
        match self {
            Engine::Native => "native",
            Engine::Cuda(_) => "cuda",
            Engine::Torch(_) => "torch",
        }
    }
}

/// Where an engine computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// The processor.
    #[default]
    Cpu,
    /// The GPU with this index, among those that `CUDA_VISIBLE_DEVICES` leaves.
    Cuda(usize),
    /// The GPU whose index is this process's MPI rank within its node, modulo the number of GPUs.
    CudaByLocalRank,
}

/// Where launchers put the rank within the node: Open MPI, MVAPICH, MPICH and Intel MPI, Cray's PALS,
/// and last Slurm, since an `mpirun` inside a job leaves Slurm's the same for all its ranks.
const LOCAL_RANK_VARIABLES: [&str; 5] = [
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "PALS_LOCAL_RANKID",
    "SLURM_LOCALID",
];

impl Device {
    /// Which of `count` GPUs this is.
    pub(crate) fn index_among(self, count: usize) -> Result<usize, Error> {
        let refuse = |problem| Err(Error::Engine(problem));
        match self {
            Device::Cpu => refuse("the cuda engine needs a GPU".into()),
            Device::Cuda(index) if index < count => Ok(index),
            Device::CudaByLocalRank if count > 0 => {
                let rank = |name| std::env::var(name).ok()?.parse::<usize>().ok();
                match LOCAL_RANK_VARIABLES.into_iter().find_map(rank) {
                    Some(rank) => Ok(rank % count),
                    None => {
                        refuse(format!("none of {} holds a rank", LOCAL_RANK_VARIABLES.join(", ")))
                    }
                }
            }
            _ => refuse(format!("the number of visible GPUs is {count}")),
        }
    }

    /// Names this device as the cause of an engine's error.
    pub(crate) fn blame(self, error: Error) -> Error {
        error.during(format_args!("cannot use {self}"))
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Device, Error> {
        match text.trim().to_ascii_lowercase().as_str() {
            "cpu" => Some(Device::Cpu),
            "cuda" => Some(Device::Cuda(0)),
            "cuda:local" => Some(Device::CudaByLocalRank),
            name => {
                name.strip_prefix("cuda:").and_then(|index| index.parse().ok()).map(Device::Cuda)
            }
        }
        .ok_or_else(|| {
            Error::Argument(format!("the device {text:?} is not cpu, cuda, cuda:N or cuda:local"))
        })
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Device::Cpu => write!(formatter, "cpu"),
            Device::Cuda(index) => write!(formatter, "cuda:{index}"),
            Device::CudaByLocalRank => write!(formatter, "cuda:local"),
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

impl Solver {
    /// The doubt above which the emulator's result is not taken. Even without the screen, an infinite
    /// doubt marks a result that is not a number.
    pub(crate) fn most_doubt(self) -> f32 {
        if self == Solver::Emulator { f32::MAX } else { 0.0 }
    }

    /// What then becomes of a cell.
    pub(crate) fn untrusted(self) -> Outcome {
        if self == Solver::Flag { Outcome::Flagged } else { Outcome::Solved }
    }
}
