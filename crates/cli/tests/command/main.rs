//! Runs the command on files saved in the ways that users save them.

mod damage;
mod evaluate;
mod file;
mod grids;
#[cfg(feature = "torch")]
mod models;
mod safety;
mod step;
mod workspace;
