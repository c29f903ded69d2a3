//! Runs the command on files saved in the ways that users save them.

mod damage;
mod evaluate;
mod file;
mod grids;
mod safety;
mod step;
mod workspace;
