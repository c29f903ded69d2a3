//! Turns a host's pointers and numbers into checked Rust values.

use std::borrow::Cow;
use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::slice;

use super::status::Failure;
use crate::species::Bins;

pub(super) fn null(name: &str) -> Failure {
    Failure::Argument(format!("{name} is NULL or has not been initialised"))
}

pub(super) unsafe fn required<'a, T>(pointer: *const T, name: &str) -> Result<&'a T, Failure> {
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

/// An array of at most `limit` elements, which may be null if it is empty.
pub(super) unsafe fn array<'a, T>(
    pointer: *const T,
    len: usize,
    limit: usize,
    name: &str,
) -> Result<&'a [T], Failure> {
    match len {
        0 => Ok(&[]),
        _ if len > limit => {
            Err(Failure::Argument(format!("{name} has {len} entries, over the limit of {limit}")))
        }
        _ => Ok(unsafe { slice::from_raw_parts(required(pointer, name).map(|_| pointer)?, len) }),
    }
}

/// A string without its trailing blanks; null counts as empty.
unsafe fn bytes<'a>(pointer: *const c_char) -> &'a [u8] {
    if pointer.is_null() {
        &[]
    } else {
        unsafe { CStr::from_ptr(pointer) }.to_bytes().trim_ascii_end()
    }
}

pub(super) unsafe fn text<'a>(pointer: *const c_char) -> Cow<'a, str> {
    String::from_utf8_lossy(unsafe { bytes(pointer) }.trim_ascii_start())
}

pub(super) unsafe fn path<'a>(pointer: *const c_char) -> Option<&'a Path> {
    let bytes = unsafe { bytes(pointer) };
    (!bytes.is_empty()).then(|| Path::new(OsStr::from_bytes(bytes)))
}

/// Zero leaves the choice open.
pub(super) fn bins(n_bins: i32) -> Result<Option<Bins>, Failure> {
    let found = usize::try_from(n_bins).ok().and_then(Bins::with_count);
    if found.is_none() && n_bins != 0 {
        return Err(Failure::Argument(format!("n_bins is {n_bins}, not 4 or 8")));
    }
    Ok(found)
}

/// Hands a new object to the host. `handle` is written only on success.
pub(super) unsafe fn create<T>(
    handle: *mut *mut T,
    make: impl FnOnce() -> Result<T, Failure>,
) -> Result<(), Failure> {
    if handle.is_null() {
        return Err(Failure::Argument("the place for the new handle is NULL".into()));
    }
    let object = Box::new(make()?);
    unsafe { handle.write(Box::into_raw(object)) };
    Ok(())
}

/// Takes back what [`create`] handed out.
pub(super) unsafe fn reclaim<T>(handle: *mut T) -> Option<T> {
    (!handle.is_null()).then(|| *unsafe { Box::from_raw(handle) })
}
