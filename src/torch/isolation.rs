//! Keeps LibTorch from changing the host: no threads, no gradients, no panic.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::Once;

use crate::{Device, Error};

// LibTorch links the OpenMP runtime, and so shares it with a host that uses OpenMP.
unsafe extern "C" {
    safe fn omp_get_max_threads() -> c_int;
    safe fn omp_set_num_threads(threads: c_int);
}

/// Runs `work` on the calling thread alone, then gives the host its OpenMP thread count back.
pub fn on_this_thread<T>(work: impl FnOnce() -> T) -> T {
    static LIMIT: Once = Once::new();
    let threads = omp_get_max_threads();
    LIMIT.call_once(|| tch::set_num_threads(1));
    omp_set_num_threads(1);
    // The optimiser spends ten seconds on the physics and gains nothing. The switch is per thread.
    tch::jit::set_graph_executor_optimize(false);
    let result = tch::no_grad(work);
    tch::jit::set_graph_executor_optimize(true);
    omp_set_num_threads(threads);
    result
}

/// LibTorch's name for a device, if this machine has it.
pub fn find_device(device: Device) -> Result<tch::Device, Error> {
    if device == Device::Cpu {
        return Ok(tch::Device::Cpu);
    }
    // Linkers drop this library because nothing names its symbols; loading it registers the GPU back end.
    // SAFETY: the name is a terminated string, and the library stays loaded for good.
    let loaded =
        !unsafe { libc::dlopen(c"libtorch_cuda.so".as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) }
            .is_null();
    if !loaded {
        return Err(Error::Engine(format!(
            "cannot use {device}: this LibTorch has no CUDA, or libtorch_cuda.so is not on the library path"
        )));
    }
    let index = device.index_among(tch::Cuda::device_count() as usize);
    index.map(tch::Device::Cuda).map_err(|error| device.blame(error))
}
