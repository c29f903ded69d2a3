//! The choices that change the CUDA engine's speed. Only `lanes` changes how results are rounded.

use serde::Deserialize;

use crate::Error;

/// The variable that overrides these, as JSON such as `{"warps": 12}`.
const VARIABLE: &str = "AIMACI_CUDA_TUNING";

/// How work is laid out on a GPU. `docs/cuda.md` says what to try.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tuning {
    /// The most warps in a block, which has a multiprocessor to itself.
    pub warps: usize,
    /// Registers of a thread that hold no value of the physics, and so let loads start early.
    pub spare_registers: usize,
    /// The most shared memory that a block takes, in KiB; what it leaves serves as cache.
    pub shared_kib: usize,
    /// Operations between the barriers that keep a block's warps on the same cached instructions.
    pub convoy: usize,
    /// The fewest threads that share a cell's network: 4, 8 or 16.
    pub lanes: usize,
    /// Cells of host arrays in each transfer.
    pub host_batch: usize,
    /// Cells of device arrays in each launch, in blocks for each multiprocessor.
    pub waves: usize,
}

impl Default for Tuning {
    fn default() -> Tuning {
        Tuning {
            warps: 8,
            spare_registers: 80,
            shared_kib: 195,
            convoy: 2000,
            lanes: 4,
            host_batch: 16_384,
            waves: 8,
        }
    }
}

impl Tuning {
    /// The defaults, with the changes that `AIMACI_CUDA_TUNING` asks for.
    pub fn from_environment() -> Result<Tuning, Error> {
        let Ok(text) = std::env::var(VARIABLE) else { return Ok(Tuning::default()) };
        let refuse = |problem| Error::Argument(format!("{VARIABLE} is {text:?}: {problem}"));
        let tuning: Tuning = serde_json::from_str(&text).map_err(|it| refuse(it.to_string()))?;
        let limits = [
            ("warps", tuning.warps, 1..=16),
            ("spare_registers", tuning.spare_registers, 0..=120),
            ("shared_kib", tuning.shared_kib, 0..=1024),
            ("convoy", tuning.convoy, 1..=1 << 20),
            ("lanes", tuning.lanes, 4..=16),
            ("host_batch", tuning.host_batch, 1..=1 << 22),
            ("waves", tuning.waves, 1..=64),
        ];
        match limits.into_iter().find(|(_, value, range)| !range.contains(value)) {
            Some((name, _, range)) => {
                Err(refuse(format!("{name} must be from {} to {}", range.start(), range.end())))
            }
            None => Ok(tuning),
        }
    }
}
