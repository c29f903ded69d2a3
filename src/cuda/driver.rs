//! The few functions of NVIDIA's driver that the engine calls, found when it is first asked for.
//!
//! Names, signatures and numbers are those of `cuda.h`, and have not changed since CUDA 11.
#![allow(unsafe_code, non_snake_case)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;
use std::sync::OnceLock;

use libloading::Library;

use crate::Error;

/// A context, module, function or stream.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub struct Handle(pub usize);

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        pub struct Driver {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> c_int,)*
            _library: Library,
        }

        unsafe fn open() -> Result<Driver, libloading::Error> {
            let library = unsafe { Library::new("libcuda.so.1") }?;
            Ok(Driver {
                $($name: *unsafe { library.get(stringify!($name).as_bytes()) }?,)*
                _library: library,
            })
        }
    };
}

functions! {
    cuInit(c_uint);
    cuGetErrorString(c_int, *mut *const c_char);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetName(*mut c_char, c_int, c_int);
    cuDeviceGetAttribute(*mut c_int, c_int, c_int);
    cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    cuDevicePrimaryCtxRelease_v2(c_int);
    cuCtxPushCurrent_v2(Handle);
    cuCtxPopCurrent_v2(*mut Handle);
    cuModuleLoadDataEx(*mut Handle, *const c_char, c_uint, *mut c_int, *mut *mut c_void);
    cuModuleUnload(Handle);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuFuncSetAttribute(Handle, c_int, c_int);
    cuLaunchKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *mut c_void,
        *mut *mut c_void
    );
    cuMemAlloc_v2(*mut u64, usize);
    cuMemFree_v2(u64);
    cuMemAllocHost_v2(*mut *mut u8, usize);
    cuMemFreeHost(*mut u8);
    cuMemcpyHtoDAsync_v2(u64, *const u8, usize, Handle);
    cuMemcpyDtoHAsync_v2(*mut u8, u64, usize, Handle);
    cuPointerGetAttribute(*mut u64, c_int, u64);
    cuStreamCreate(*mut Handle, c_uint);
    cuStreamDestroy_v2(Handle);
    cuStreamGetCtx(Handle, *mut Handle);
    cuStreamSynchronize(Handle);
}

/// Calls a function of the driver, and turns its status into a `Result`.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),*)) => {
        $driver.check(stringify!($name), ($driver.$name)($($argument),*))
    };
}
pub(super) use call;

impl Driver {
    /// The driver, which then stays loaded.
    pub fn get() -> Result<&'static Driver, Error> {
        static DRIVER: OnceLock<Result<Driver, libloading::Error>> = OnceLock::new();
        // SAFETY: the signatures are those of cuda.h.
        let driver = DRIVER.get_or_init(|| unsafe { open() }).as_ref();
        driver.map_err(|cause| {
            Error::Engine(format!("NVIDIA's driver is missing or too old ({cause})"))
        })
    }

    pub fn check(&self, function: &str, status: c_int) -> Result<(), Error> {
        if status == 0 {
            return Ok(());
        }
        let mut text = ptr::null();
        // SAFETY: the driver sets `text` to a static string, or to null for a status that it does not know.
        let text = unsafe {
            (self.cuGetErrorString)(status, &mut text);
            if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
        };
        let (text, function) = (text.to_string_lossy(), function.trim_end_matches("_v2"));
        Err(Error::Engine(format!("{text} (CUDA error {status} in {function})")))
    }
}
