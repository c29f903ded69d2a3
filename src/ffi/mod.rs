//! The C interface. `make header` writes `include/aimaci.h` from these files, comments included.
//!
//! Every function has the same contract, which the header states: a pointer is null or valid for the
//! call, and a handle is not used after its free. The `unsafe` blocks here rest on that alone.
#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

mod arguments;
mod names;
mod recorder;
mod scheme;
mod species_map;
mod status;
mod step;
mod tile;
