//! Leaves no partial file behind when the command is stopped.

use std::ffi::c_int;

use aimaci_records::staged;
use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

pub fn discard_output_on_interrupt() -> Result<()> {
    // A write past the limit on file size then fails, as one to a full disk does.
    ignore(SIGXFSZ);
    // Under `nohup` some of these are ignored already, and must stay so.
    let mut signals =
        Signals::new([SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !ignore(signal)))?;
    std::thread::spawn(move || {
        for signal in &mut signals {
            staged::discard_all_then(|| drop(emulate_default_handler(signal)));
        }
    });
    Ok(())
}

/// Ignores a signal from now on, and says whether it was ignored before.
#[allow(unsafe_code)]
fn ignore(signal: c_int) -> bool {
    // SAFETY: no handler is installed, and none has been that this could replace.
    unsafe { libc::signal(signal, libc::SIG_IGN) == libc::SIG_IGN }
}
