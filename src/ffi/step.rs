//! Advancing a host's cells.

use std::cell::Cell;
use std::ffi::c_void;
use std::{ptr, slice};

use super::arguments::required;
use super::scheme::aimaci_scheme;
use super::species_map::aimaci_species_map;
use super::status::{Failure, guarded};
use super::tile::{AnyCells, Reads, TileCells, aimaci_tile};
use crate::species::Bins;
use crate::step::{Cells, Float};
use crate::{Error, Outcome, Rejection, Report, Scheme};

/// The cell was advanced by the emulator.
pub const AIMACI_EMULATED: u8 = 0;
/// The cell was advanced by the reference solver.
pub const AIMACI_SOLVED: u8 = 1;
/// The cell is not valid and was left as it was.
pub const AIMACI_REJECTED: u8 = 2;
/// With the solver "flag": the cell was left as it was, for the host's own scheme.
pub const AIMACI_FLAGGED: u8 = 3;

const _: () = assert!(
    AIMACI_EMULATED == Outcome::Emulated as u8
        && AIMACI_SOLVED == Outcome::Solved as u8
        && AIMACI_REJECTED == Outcome::Rejected as u8
        && AIMACI_FLAGGED == Outcome::Flagged as u8
);

/// How many cells of a step had each outcome.
#[repr(C)]
pub struct aimaci_counts {
    pub emulated: i64,
    pub solved: i64,
    pub rejected: i64,
    pub flagged: i64,
}

thread_local! {
    static COUNTS: Cell<[usize; 4]> = const { Cell::new([0; 4]) };
}

/// Advances cells by `dt` seconds, in place. Column `c` of cell `i` is `met[c * n_cells + i]` or
/// `state[c * n_cells + i]`: the Fortran arrays `met(n_cells, 4)` and `state(n_cells, n_state)`.
/// `outcome` may be NULL, or receives AIMACI_EMULATED and so on for each cell.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_step(
    scheme: *const aimaci_scheme,
    n_cells: usize,
    dt: f32,
    met: *const f32,
    state: *mut f32,
    outcome: *mut u8,
) -> i32 {
    let tile = |bins| Ok(aimaci_tile::of_columns(bins, n_cells, met, state));
    guarded("aimaci_step", || unsafe { step(scheme, ptr::null(), tile, dt.into(), outcome, None) })
}

/// `aimaci_step` in double precision, to which the totals of each family then hold.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_step_double(
    scheme: *const aimaci_scheme,
    n_cells: usize,
    dt: f64,
    met: *const f64,
    state: *mut f64,
    outcome: *mut u8,
) -> i32 {
    let tile = |bins| Ok(aimaci_tile::of_columns(bins, n_cells, met, state));
    guarded("aimaci_step_double", || unsafe { step(scheme, ptr::null(), tile, dt, outcome, None) })
}

/// Advances a tile of the host's own arrays in place. A NULL map means the columns of `state`, in
/// order. `outcome` may be NULL, or has one byte for each cell of the tile, with no gaps.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_step_tile(
    scheme: *const aimaci_scheme,
    map: *const aimaci_species_map,
    tile: *const aimaci_tile,
    dt: f64,
    outcome: *mut u8,
) -> i32 {
    let tile = |_| unsafe { required(tile, "tile") }.copied();
    guarded("aimaci_step", || unsafe { step(scheme, map, tile, dt, outcome, None) })
}

/// `aimaci_step` for `met` and `state` in the memory of the cuda engine's GPU; `outcome` stays on the
/// host. The work follows what is already in `stream`, a cudaStream_t or CUstream that may be NULL, and
/// is complete on return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_step_on_device(
    scheme: *const aimaci_scheme,
    n_cells: usize,
    dt: f32,
    met: *const f32,
    state: *mut f32,
    outcome: *mut u8,
    stream: *mut c_void,
) -> i32 {
    let tile = |bins| Ok(aimaci_tile::of_columns(bins, n_cells, met, state));
    guarded("aimaci_step_on_device", || unsafe {
        step(scheme, ptr::null(), tile, dt.into(), outcome, Some(stream))
    })
}

/// `aimaci_step_tile` in the same way, for any layout and either precision. `tile` itself stays on the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_step_tile_on_device(
    scheme: *const aimaci_scheme,
    map: *const aimaci_species_map,
    tile: *const aimaci_tile,
    dt: f64,
    outcome: *mut u8,
    stream: *mut c_void,
) -> i32 {
    let tile = |_| unsafe { required(tile, "tile") }.copied();
    guarded("aimaci_step_on_device", || unsafe {
        step(scheme, map, tile, dt, outcome, Some(stream))
    })
}

/// The counts of this thread's latest step; all zero if it returned AIMACI_ERROR.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_last_counts(counts: *mut aimaci_counts) {
    let [emulated, solved, rejected, flagged] = COUNTS.get().map(|count| count as i64);
    if !counts.is_null() {
        unsafe { counts.write(aimaci_counts { emulated, solved, rejected, flagged }) };
    }
}

/// With a stream, the arrays are on a GPU.
unsafe fn step(
    scheme: *const aimaci_scheme,
    map: *const aimaci_species_map,
    tile: impl FnOnce(Bins) -> Result<aimaci_tile, Failure>,
    dt: f64,
    outcome: *mut u8,
    stream: Option<*mut c_void>,
) -> Result<(), Failure> {
    COUNTS.set([0; 4]);
    let scheme = &unsafe { required(scheme, "the scheme") }?.scheme;
    let tile = tile(scheme.bins())?;
    let report = match unsafe { AnyCells::new(&tile, map, scheme.bins(), Reads::Everything) }? {
        AnyCells::Single(cells) => unsafe { advance(scheme, dt, cells, outcome, stream) },
        AnyCells::Double(cells) => unsafe { advance(scheme, dt, cells, outcome, stream) },
    }?;
    COUNTS.set(report.counts);
    report.first_rejected.map_or(Ok(()), |Rejection { cell, fault }| {
        Err(Failure::Rejected {
            place: tile.place(cell),
            fault,
            count: report.count(Outcome::Rejected),
        })
    })
}

unsafe fn advance<T: Float>(
    scheme: &Scheme,
    dt: f64,
    cells: TileCells<T>,
    outcome: *mut u8,
    stream: Option<*mut c_void>,
) -> Result<Report, Error> {
    let outcome = (!outcome.is_null())
        .then(|| unsafe { slice::from_raw_parts_mut(outcome, cells.n_cells()) });
    match stream {
        None => scheme.step_cells(dt, cells, outcome),
        Some(stream) => unsafe {
            scheme.step_on_device(dt, &cells.on_device(scheme.bins()), outcome, stream.addr())
        },
    }
}
