//! A stand-in for NVIDIA's `libcuda.so.1`, so that the CUDA engine can be tested without a GPU.
//!
//! It runs the PTX that it is given on the CPU, and is stricter than the real driver. It aborts the
//! process on a call without the right context, an access that is out of bounds or misaligned, a read
//! of memory that was never written, a race in shared memory, or a barrier that some threads miss.
//! Work stays in its stream until that is waited for. It knows only the instructions that aimaci emits.
//!
//! `CUDA_VISIBLE_DEVICES=` hides its GPUs, and `MOCK_CUDA_SAVE=file` saves each module's PTX.
#![allow(unsafe_code)]

mod api;
mod arithmetic;
mod block;
mod machine;
mod memory;
mod parse;
mod shared;
#[cfg(test)]
mod tests;
