//! What a host that uses CUDA itself does with the driver.
#![allow(unsafe_code)]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use aimaci::cuda::DeviceCells;
use aimaci::{Device, Engine, Error, Float, Options, Report, Scheme, Solver};
use libloading::Library;

use crate::support::Grid;

pub static IS_MOCK: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("AIMACI_REAL_GPU").is_none());

static DRIVER: LazyLock<Library> = LazyLock::new(|| {
    unsafe { Library::new(if *IS_MOCK { mock() } else { "libcuda.so.1".into() }) }.unwrap()
});

/// The mock that make has built, or under a plain `cargo test` a new one.
fn mock() -> PathBuf {
    if let Some(folder) = std::env::var_os("MOCK_CUDA") {
        return Path::new(&folder).join("libcuda.so.1");
    }
    let folder = env!("CARGO_TARGET_TMPDIR");
    let build =
        ["build", "--release", "--locked", "-p", "aimaci-mock-cuda", "--target-dir", folder];
    assert!(Command::new(env!("CARGO")).args(build).status().unwrap().success());
    Path::new(folder).join("release/libaimaci_mock_cuda.so")
}

/// Calls a function of the driver that takes up to four integers or pointers, and expects success.
#[track_caller]
pub fn call(name: &str, arguments: &[usize]) {
    let [a, b, c, d] = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
    let function =
        unsafe { DRIVER.get::<extern "C" fn(usize, usize, usize, usize) -> i32>(name.as_bytes()) };
    assert_eq!(function.unwrap()(a, b, c, d), 0, "{name}");
}

/// The same for one that gives a result through its first argument.
#[track_caller]
pub fn ask(name: &str, arguments: &[usize]) -> usize {
    let mut result = 0usize;
    call(name, &[&[(&raw mut result).expose_provenance()], arguments].concat());
    result
}

/// The same options on a GPU. The mock's are listed in its `machine.rs`; real ones are taken in turn.
pub fn on_gpu(index: usize, options: Options) -> Options {
    call("cuInit", &[0]);
    Options { engine: Engine::Cuda(Device::Cuda(index % ask("cuDeviceGetCount", &[]))), ..options }
}

pub fn gpu(solver: Solver) -> Scheme {
    Scheme::new(&on_gpu(0, Options { solver, ..Options::default() })).unwrap()
}

/// Cells on the first GPU, with a stream of their own.
pub struct Resident<T> {
    pub grid: Grid<T>,
    pub met: u64,
    pub state: u64,
    pub stream: usize,
    pinned: *mut T,
}

impl<T: Float> Resident<T> {
    /// Leaves the primary context current, and the cells still on their way.
    pub fn new(grid: &Grid<T>) -> Resident<T> {
        call("cuInit", &[0]);
        call("cuCtxPushCurrent_v2", &[ask("cuDevicePrimaryCtxRetain", &[0])]);
        let bytes = (grid.met.len() + grid.state.len()) * size_of::<T>();
        let met = ask("cuMemAlloc_v2", &[bytes]) as u64;
        let resident = Resident {
            grid: grid.clone(),
            met,
            state: met + (grid.met.len() * size_of::<T>()) as u64,
            stream: ask("cuStreamCreate", &[1]),
            pinned: std::ptr::with_exposed_provenance_mut(ask("cuMemAllocHost_v2", &[bytes])),
        };
        resident.send();
        resident
    }

    /// Starts to copy the grid to the GPU.
    pub fn send(&self) {
        let values = self.grid.met.iter().chain(&self.grid.state);
        let count = values
            .enumerate()
            .map(|(index, &value)| unsafe { self.pinned.add(index).write(value) })
            .count();
        call(
            "cuMemcpyHtoDAsync_v2",
            &[self.met as usize, self.pinned.addr(), count * size_of::<T>(), self.stream],
        );
    }

    pub fn step(&mut self, scheme: &Scheme, dt: f64) -> Result<Report, Error> {
        let cells =
            DeviceCells::<T>::of_columns(scheme.bins(), self.grid.len(), self.met, self.state);
        self.grid.outcome.resize(self.grid.len(), u8::MAX);
        unsafe { scheme.step_on_device(dt, &cells, Some(&mut self.grid.outcome), self.stream) }
    }

    /// The cells as they now are on the GPU.
    pub fn fetch(&self) -> Grid<T> {
        let (mut grid, bytes) = (self.grid.clone(), self.grid.state.len() * size_of::<T>());
        call(
            "cuMemcpyDtoHAsync_v2",
            &[self.pinned.addr(), self.state as usize, bytes, self.stream],
        );
        call("cuStreamSynchronize", &[self.stream]);
        (0..)
            .zip(&mut grid.state)
            .for_each(|(index, value)| *value = unsafe { *self.pinned.add(index) });
        grid
    }
}

impl<T> Drop for Resident<T> {
    fn drop(&mut self) {
        call("cuStreamSynchronize", &[self.stream]);
        call("cuStreamDestroy_v2", &[self.stream]);
        call("cuMemFree_v2", &[self.met as usize]);
        call("cuMemFreeHost", &[self.pinned.addr()]);
        ask("cuCtxPopCurrent_v2", &[]);
        call("cuDevicePrimaryCtxRelease_v2", &[0]);
    }
}
