//! Recording a host's own aerosol step.

use std::ffi::c_char;
use std::ptr;

use super::arguments::{bins, create, path, reclaim, required};
use super::species_map::aimaci_species_map;
use super::status::{Failure, guarded};
use super::tile::{AnyCells, Reads, aimaci_tile};
use crate::host::recorder::{Recorder, Settings};
use crate::species::Bins;

const DEFAULT_FRACTION: f64 = 0.01;

/// Saves sampled before-and-after pairs of a host's own aerosol step. Threads may share one: each
/// calls a `before` function, the host's step and an `after` function on cells of its own.
pub struct aimaci_recorder(Recorder);

/// The choices of `aimaci_recorder_open`. Zero means the default, so zero the struct first.
#[repr(C)]
pub struct aimaci_recorder_options {
    /// Where the file goes. It is required, and made if need be.
    pub folder: *const c_char,
    /// The share of cells to save; 0.01 by default.
    pub fraction: f64,
    /// The number of this process, which names its file.
    pub rank: i32,
    /// 4 (the default) or 8.
    pub n_bins: i32,
    /// Varies the choice of cells.
    pub seed: i32,
}

/// Starts this rank's file, or continues it after a restart.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_recorder_open(
    options: *const aimaci_recorder_options,
    recorder: *mut *mut aimaci_recorder,
) -> i32 {
    let make = || {
        let options = unsafe { required(options, "options") }?;
        let folder = unsafe { path(options.folder) };
        let rank = u32::try_from(options.rank);
        Ok(aimaci_recorder(Recorder::open(&Settings {
            folder: folder.ok_or_else(|| Failure::Argument("no folder was named".into()))?,
            rank: rank
                .map_err(|_| Failure::Argument(format!("rank is {}, below 0", options.rank)))?,
            fraction: if options.fraction == 0.0 { DEFAULT_FRACTION } else { options.fraction },
            bins: bins(options.n_bins)?.unwrap_or_default(),
            seed: options.seed.cast_unsigned(),
        })?))
    };
    guarded("aimaci_recorder_open", || unsafe { create(recorder, make) })
}

/// Samples the cells that the host is about to advance. The arrays are those of `aimaci_step`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_recorder_before(
    recorder: *const aimaci_recorder,
    n_cells: usize,
    dt: f32,
    met: *const f32,
    state: *const f32,
) -> i32 {
    let tile = |bins| Ok(aimaci_tile::of_columns(bins, n_cells, met, state));
    guarded("aimaci_recorder_before", || unsafe { before(recorder, ptr::null(), tile, dt.into()) })
}

/// Pairs this thread's sample with the same cells after the host's step, and writes the pairs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_recorder_after(
    recorder: *const aimaci_recorder,
    n_cells: usize,
    state: *const f32,
) -> i32 {
    let tile = |bins| Ok(aimaci_tile::of_columns(bins, n_cells, ptr::null(), state));
    guarded("aimaci_recorder_after", || unsafe { after(recorder, ptr::null(), tile) })
}

/// `aimaci_recorder_before` for the arguments of `aimaci_step_tile`. The arrays are only read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_recorder_before_tile(
    recorder: *const aimaci_recorder,
    map: *const aimaci_species_map,
    tile: *const aimaci_tile,
    dt: f64,
) -> i32 {
    let tile = |_| unsafe { required(tile, "tile") }.copied();
    guarded("aimaci_recorder_before", || unsafe { before(recorder, map, tile, dt) })
}

/// `aimaci_recorder_after` for a tile, whose `met` is not used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_recorder_after_tile(
    recorder: *const aimaci_recorder,
    map: *const aimaci_species_map,
    tile: *const aimaci_tile,
) -> i32 {
    let tile = |_| unsafe { required(tile, "tile") }.copied();
    guarded("aimaci_recorder_after", || unsafe { after(recorder, map, tile) })
}

/// Waits until the file is on the disk, and frees the recorder whatever the status. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_recorder_close(recorder: *mut aimaci_recorder) -> i32 {
    guarded("aimaci_recorder_close", || {
        Ok(unsafe { reclaim(recorder) }.map_or(Ok(()), |recorder| recorder.0.close())?)
    })
}

unsafe fn before(
    recorder: *const aimaci_recorder,
    map: *const aimaci_species_map,
    tile: impl FnOnce(Bins) -> Result<aimaci_tile, Failure>,
    dt: f64,
) -> Result<(), Failure> {
    let recorder = &unsafe { required(recorder, "the recorder") }?.0;
    let tile = tile(recorder.bins())?;
    Ok(match unsafe { AnyCells::new(&tile, map, recorder.bins(), Reads::Everything) }? {
        AnyCells::Single(cells) => recorder.before(dt, &cells),
        AnyCells::Double(cells) => recorder.before(dt, &cells),
    }?)
}

unsafe fn after(
    recorder: *const aimaci_recorder,
    map: *const aimaci_species_map,
    tile: impl FnOnce(Bins) -> Result<aimaci_tile, Failure>,
) -> Result<(), Failure> {
    let recorder = &unsafe { required(recorder, "the recorder") }?.0;
    let tile = tile(recorder.bins())?;
    Ok(match unsafe { AnyCells::new(&tile, map, recorder.bins(), Reads::SpeciesOnly) }? {
        AnyCells::Single(cells) => recorder.after(&cells),
        AnyCells::Double(cells) => recorder.after(&cells),
    }?)
}
