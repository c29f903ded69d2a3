//! Tables and plots, as text for a terminal or as one self-contained HTML page.
//!
//! Every string that is passed in is shown as text, never as markup or terminal control codes.

mod axis;
mod bars;
mod calendar;
mod frame;
mod heatmap;
mod lines;
mod map;
mod matrix;
mod page;
mod palette;
mod stroke;
mod table;
pub mod text;

pub use axis::{Axis, day};
pub use bars::Bars;
pub use frame::Figure;
pub use heatmap::Heatmap;
pub use lines::Lines;
pub use map::{Map, Marker};
pub use matrix::ScatterMatrix;
pub use page::Page;
pub use palette::Palette;
pub use stroke::Stroke;
pub use table::Table;
