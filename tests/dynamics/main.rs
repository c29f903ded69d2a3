//! Air, uptake, remapping, nucleation and coagulation.

mod against_mosaic;
mod analytic;
mod single;
#[path = "../stages/mod.rs"]
mod stages;
#[path = "../wild/mod.rs"]
mod wild;
mod wild_cells;

use wild::assert_close;
