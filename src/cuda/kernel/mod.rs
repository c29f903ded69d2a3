//! The kernels, written in PTX for the model at hand when it is loaded. The driver compiles them.
//!
//! A batch goes through `prepare`, `emulate` once for each part of the step, and `accept`. Arrays that
//! are already on the GPU are first gathered and finally scattered.

mod accept;
mod copy;
mod emulate;
mod layers;
mod network;
mod order;
mod parking;
mod prepare;
mod ptx;
mod rows;
mod staged;
mod weights;

pub use emulate::Emulate;
pub use rows::Rows;

use self::staged::Precision;
use crate::species::Bins;

/// The oldest GPUs that can run the kernels: Volta.
pub const LEAST_CAPABILITY: usize = 7;
/// Threads in a block of the kernels around `emulate`.
pub const SMALL_BLOCK: usize = 128;

/// All kernels. Those around `emulate` exist for each precision, as in `accept_f32`.
pub fn module(emulate: &Emulate, bins: Bins) -> String {
    let mut text = format!(".version 7.0\n.target sm_{LEAST_CAPABILITY}0\n.address_size 64\n");
    text += ".extern .shared .align 16 .b8 pool[];\n";
    for precision in [Precision::Single, Precision::Double] {
        let kernels = [
            ("gather", copy::gather(precision)),
            ("prepare", prepare::kernel(bins, precision)),
            ("accept", accept::kernel(bins, precision)),
            ("scatter", copy::scatter(precision)),
        ];
        for (name, ptx) in kernels {
            text += &ptx.finish(&format!("{name}_{precision}"), SMALL_BLOCK, 0);
        }
    }
    text + &emulate.text
}
