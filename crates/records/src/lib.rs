//! The files of aimaci: step records, replays and WRF-Chem history, all read in bounded memory.
//!
//! Arrays of cells have one row for each variable, so their memory is the column-major layout that
//! a scheme steps. Values are in the library's units, whatever the file holds.

mod byte_order;
mod cell_file;
mod classic;
pub mod dataset;
mod field;
mod grid;
mod layout;
pub mod packing;
mod record_file;
mod recording;
mod records;
mod replay;
mod rewriter;
mod runs;
mod source;
mod species;
pub mod staged;
mod units;
mod unwinding;
mod weather;
mod writer;

pub use cell_file::{CellFile, Cells};
pub use grid::{Block, Grid};
pub use layout::{Layout, Site};
pub use records::{LeftOut, Records, select_cells};
pub use replay::{Forcing, Replay};
pub use rewriter::Rewriter;
pub use runs::Runs;
pub use source::{Source, find_files};
pub use units::normalised as normalised_unit;
pub use writer::{Content, Writer};
