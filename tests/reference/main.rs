//! Thermodynamics and the reference solver.

mod against_mosaic;
mod analytic;
mod quirks;
#[path = "../dynamics/single.rs"]
mod single;
#[path = "../stages/mod.rs"]
mod stages;
#[path = "../wild/mod.rs"]
mod wild;
mod wild_cells;
