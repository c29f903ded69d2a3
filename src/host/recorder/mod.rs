//! Before-and-after pairs from a host's own aerosol step, and the files that hold them.

mod format;
mod reader;
mod sampler;
mod writer;

pub use format::{EXTENSION, MAGIC, Pair};
pub use reader::Reader;
pub use sampler::{Recorder, Settings};
pub use writer::Writer;
