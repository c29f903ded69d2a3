//! Tables and plots, as text for a terminal or as one self-contained HTML page.
//!
//! Every string that is passed in is shown as text, never as markup or terminal control codes.

mod axis;
mod frame;
mod heatmap;
mod lines;
mod page;
mod table;
pub mod text;

pub use axis::Axis;
pub use frame::Figure;
pub use heatmap::{Heatmap, Palette};
pub use lines::{Lines, Stroke};
pub use page::Page;
pub use table::Table;
