//! Kernels that the driver has compiled for its GPU.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_int, c_uint, c_void};
use std::ptr;
use std::sync::Arc;

use super::context::Context;
use super::driver::{Driver, Handle, call};
use crate::Error;

/// `CU_JIT_ERROR_LOG_BUFFER` and its size.
const ERROR_LOG_OPTIONS: [c_int; 2] = [5, 6];
/// `CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES`.
const MOST_SHARED_BYTES: c_int = 8;

pub struct Module {
    context: Arc<Context>,
    handle: Handle,
}

/// A kernel, with the shape of its blocks. It lasts as long as its module.
pub struct Kernel {
    driver: &'static Driver,
    handle: Handle,
    pub block: usize,
    shared_bytes: usize,
}

impl Module {
    /// The driver keeps what it compiles, by default in `~/.nv/ComputeCache`.
    pub fn compile(context: &Arc<Context>, ptx: String) -> Result<Module, Error> {
        let text = CString::new(ptx).expect("no NUL in a kernel");
        let (mut handle, mut options, mut log) = (Handle::default(), ERROR_LOG_OPTIONS, [0u8; 512]);
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the text is terminated, and the log has the room that is claimed.
        unsafe {
            call!(
                context.driver,
                cuModuleLoadDataEx(&mut handle, text.as_ptr(), 2, options, values)
            )
        }
        .map_err(|error| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            Error::Engine(
                format!("the driver cannot compile the kernels: {error} {log}").trim().into(),
            )
        })?;
        Ok(Module { context: context.clone(), handle })
    }

    pub fn kernel(&self, name: &str, block: usize, shared_bytes: usize) -> Result<Kernel, Error> {
        let (driver, mut handle) = (self.context.driver, Handle::default());
        let name = CString::new(name).expect("no NUL in a name");
        // SAFETY: the name is terminated, and the driver writes one handle.
        unsafe { call!(driver, cuModuleGetFunction(&mut handle, self.handle, name.as_ptr())) }?;
        unsafe {
            call!(driver, cuFuncSetAttribute(handle, MOST_SHARED_BYTES, shared_bytes as c_int))
        }?;
        Ok(Kernel { driver, handle, block, shared_bytes })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: loaded above, and unloaded once.
        self.context.release(|driver| unsafe { (driver.cuModuleUnload)(self.handle) });
    }
}

impl Kernel {
    /// Starts whole blocks of at least `threads` threads.
    ///
    /// # Safety
    /// The arguments must be those that the kernel declares, and the memory that they name must stay
    /// allocated until the stream has been waited for.
    pub unsafe fn launch<const N: usize>(
        &self,
        threads: usize,
        mut arguments: [u64; N],
        stream: Handle,
    ) -> Result<(), Error> {
        let mut pointers =
            arguments.each_mut().map(|argument| ptr::from_mut(argument).cast::<c_void>());
        let [blocks, block, shared] = [threads.div_ceil(self.block), self.block, self.shared_bytes]
            .map(|size| size as c_uint);
        let (arguments, extra) = (pointers.as_mut_ptr(), ptr::null_mut());
        unsafe {
            call!(
                self.driver,
                cuLaunchKernel(
                    self.handle,
                    blocks,
                    1,
                    1,
                    block,
                    1,
                    1,
                    shared,
                    stream,
                    arguments,
                    extra
                )
            )
        }
    }
}
