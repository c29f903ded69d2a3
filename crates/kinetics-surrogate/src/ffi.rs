//! The C interface, which `include/aimaci_kinetics.h` declares and documents.
//!
//! A pointer is null or valid for the call, and a handle is not used after its free. The `unsafe`
//! blocks here rest on that alone.
#![allow(unsafe_code, clippy::missing_safety_doc)]

use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::slice;

use aimaci::step::environment::{Subnormals, with_default_environment};

use crate::Surrogate;
use crate::inputs::{Inputs, N_TIMES, Ranges};

const OK: i32 = 0;
const OUTSIDE: i32 = 1;
const ERROR: i32 = 2;

/// Lets no panic and no floating-point trap reach the host.
fn guarded(body: impl FnOnce() -> i32) -> i32 {
    with_default_environment(Subnormals::Flushed, || {
        catch_unwind(AssertUnwindSafe(body)).unwrap_or(ERROR)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aimaci_kinetics_create(
    path: *const c_char,
    handle: *mut *mut Surrogate,
    message: *mut c_char,
    capacity: usize,
) -> i32 {
    let say = |text: &str| {
        if !message.is_null() && capacity > 0 {
            let length = text.len().min(capacity - 1);
            unsafe {
                message.copy_from_nonoverlapping(text.as_ptr().cast(), length);
                message.add(length).write(0);
            }
        }
    };
    guarded(|| {
        say("");
        if handle.is_null() {
            say("the place for the new handle is NULL");
            return ERROR;
        }
        let name = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) }.to_bytes());
        let path =
            name.filter(|name| !name.is_empty()).map(|name| Path::new(OsStr::from_bytes(name)));
        match Surrogate::named(path) {
            Ok(surrogate) => unsafe { handle.write(Box::into_raw(Box::new(surrogate))) },
            Err(error) => {
                say(&error.to_string());
                return ERROR;
            }
        }
        OK
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aimaci_kinetics_free(handle: *mut Surrogate) {
    if !handle.is_null() {
        drop(unsafe { Box::from_raw(handle) });
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aimaci_kinetics_ranges(handle: *const Surrogate, ranges: *mut Ranges) -> i32 {
    if handle.is_null() || ranges.is_null() {
        return ERROR;
    }
    unsafe { ranges.write((*handle).card().ranges) };
    OK
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aimaci_kinetics_times(
    handle: *const Surrogate,
    count: usize,
    inputs: *const Inputs,
    times: *mut [f64; N_TIMES],
    flags: *mut i32,
) -> i32 {
    let Some(surrogate) = (unsafe { handle.as_ref() }) else { return ERROR };
    if count == 0 {
        return OK;
    }
    // A negative count from a host arrives as one that no array can have.
    if inputs.is_null() || times.is_null() || count > isize::MAX as usize / size_of::<Inputs>() {
        return ERROR;
    }
    guarded(|| {
        let inputs = unsafe { slice::from_raw_parts(inputs, count) };
        surrogate.times(inputs, unsafe { slice::from_raw_parts_mut(times, count) });
        let mut status = OK;
        for (index, inputs) in inputs.iter().enumerate() {
            let outside = surrogate.outside(inputs);
            if outside != 0 {
                status = OUTSIDE;
            }
            if !flags.is_null() {
                unsafe { flags.add(index).write(outside as i32) };
            }
        }
        status
    })
}
