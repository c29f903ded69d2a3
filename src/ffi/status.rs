//! How a call ends: its status, and the message that its thread can ask for.

use std::cell::RefCell;
use std::ffi::c_char;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::tile::Place;
use crate::Error;
use crate::host::HostError;
use crate::step::environment::{Subnormals, with_default_environment};
use crate::validity::Fault;

/// The call did all that was asked.
pub const AIMACI_OK: i32 = 0;
/// Some cells were not valid and were left as they were. The rest advanced.
pub const AIMACI_CELLS_REJECTED: i32 = 1;
/// The call failed.
pub const AIMACI_ERROR: i32 = 2;

/// Messages are cut to this many bytes, the terminator included.
const MESSAGE_BYTES: usize = 1024;

thread_local! {
    // An array needs no destructor, which a host's threads might never run.
    static MESSAGE: RefCell<[u8; MESSAGE_BYTES]> = const { RefCell::new([0; MESSAGE_BYTES]) };
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("cell {place} was rejected: {fault} ({count} rejected in all)")]
    Rejected { place: Place, fault: Fault, count: usize },
    #[error("{0}")]
    Argument(String),
    #[error("internal error, please report it: {0}")]
    Panic(String),
    #[error(transparent)]
    Scheme(#[from] Error),
    #[error(transparent)]
    Host(#[from] HostError),
}

/// Runs the body of a function, so that no panic and no floating-point trap reaches the host.
pub(super) fn guarded(function: &str, body: impl FnOnce() -> Result<(), Failure>) -> i32 {
    with_default_environment(Subnormals::Kept, || {
        let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied());
            Err(Failure::Panic(text.unwrap_or_default().to_owned()))
        });
        let Err(failure) = result else { return AIMACI_OK };
        MESSAGE.with_borrow_mut(|message| {
            message.fill(0);
            // The only possible error is a message that had to be cut.
            write!(&mut message[..MESSAGE_BYTES - 1], "{function}: {failure}").ok();
        });
        if matches!(failure, Failure::Rejected { .. }) {
            AIMACI_CELLS_REJECTED
        } else {
            AIMACI_ERROR
        }
    })
}

/// Why this thread's latest unsuccessful call failed; empty if none has. Never NULL.
/// The text belongs to the thread and is replaced by its next failure.
#[unsafe(no_mangle)]
pub extern "C" fn aimaci_last_error() -> *const c_char {
    MESSAGE.with(|message| message.as_ptr().cast_const().cast())
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_terminated_message() {
        assert_eq!(guarded("aimaci_step", || panic!("{}", "x".repeat(2000))), AIMACI_ERROR);
        let message = unsafe { CStr::from_ptr(aimaci_last_error()) }.to_str().unwrap();
        assert!(message.starts_with("aimaci_step: internal error"));
        assert_eq!(message.len(), MESSAGE_BYTES - 1);
    }
}
