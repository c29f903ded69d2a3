//! The CUDA engine against the native one. The mock driver runs it, unless `AIMACI_REAL_GPU` is set.

mod agreement;
mod device_arrays;
mod driver;
mod failures;
#[path = "../stages/mod.rs"]
mod stages;
#[path = "../emulator/support.rs"]
#[allow(dead_code)]
mod support;
mod timing;
#[path = "../wild/mod.rs"]
mod wild;
