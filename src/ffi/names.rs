//! The names and units of the columns, and the library's version.

use std::ffi::{CString, c_char};
use std::ptr;
use std::sync::LazyLock;

use crate::species::{Bins, MAX_STATE, MET_NAMES, MET_UNITS};

/// A name and a unit for each column.
type Table = LazyLock<Vec<[CString; 2]>>;

static MET: Table = LazyLock::new(|| {
    MET_NAMES.into_iter().zip(MET_UNITS).map(|(name, unit)| [name, unit].map(terminated)).collect()
});
static STATE: Table = LazyLock::new(|| {
    (0..MAX_STATE).map(|column| [&Bins::name(column), Bins::unit(column)].map(terminated)).collect()
});

pub(super) fn terminated(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

fn look_up(table: &Table, column: usize, part: usize) -> *const c_char {
    table.get(column).map_or(ptr::null(), |entry| entry[part].as_ptr())
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn aimaci_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The name of a column of `met`, counted from 0, or NULL beyond the last.
#[unsafe(no_mangle)]
pub extern "C" fn aimaci_met_name(column: usize) -> *const c_char {
    look_up(&MET, column, 0)
}

/// The unit of a column of `met`.
#[unsafe(no_mangle)]
pub extern "C" fn aimaci_met_unit(column: usize) -> *const c_char {
    look_up(&MET, column, 1)
}

/// The name of a column of `state`, such as "so4_a01", or NULL beyond the last column of 8 bins.
#[unsafe(no_mangle)]
pub extern "C" fn aimaci_state_name(column: usize) -> *const c_char {
    look_up(&STATE, column, 0)
}

/// The unit of a column of `state`.
#[unsafe(no_mangle)]
pub extern "C" fn aimaci_state_unit(column: usize) -> *const c_char {
    look_up(&STATE, column, 1)
}
