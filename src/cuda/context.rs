//! A GPU and its primary context, which is the one that CUDA's runtime uses too.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::marker::PhantomData;
use std::sync::Arc;

use super::driver::{Driver, Handle, call};
use crate::{Device, Error};

/// `CUdevice_attribute`.
#[derive(Clone, Copy)]
pub enum Attribute {
    Multiprocessors = 16,
    CapabilityMajor = 75,
    ReadsPageableMemory = 88,
    MostSharedMemory = 97,
}

/// `CU_POINTER_ATTRIBUTE_DEVICE_POINTER`.
const DEVICE_POINTER: c_int = 3;

pub struct Context {
    pub driver: &'static Driver,
    /// The GPU's index among those that this process can see.
    index: usize,
    device: c_int,
    handle: Handle,
}

/// While it lasts, the context is this thread's current one. Then the host's own is again.
pub struct Entered(&'static Driver, PhantomData<*const ()>);

impl Drop for Entered {
    fn drop(&mut self) {
        // SAFETY: undoes this thread's push.
        unsafe { (self.0.cuCtxPopCurrent_v2)(&mut Handle::default()) };
    }
}

// SAFETY, throughout: handles come from the driver, and it writes one value through each reference.
impl Context {
    pub fn open(wanted: Device) -> Result<Arc<Context>, Error> {
        let driver = Driver::get()?;
        let (mut count, mut device, mut handle) = (0, 0, Handle::default());
        unsafe { call!(driver, cuInit(0)) }?;
        unsafe { call!(driver, cuDeviceGetCount(&mut count)) }?;
        let index = wanted.index_among(count as usize)?;
        unsafe { call!(driver, cuDeviceGet(&mut device, index as c_int)) }?;
        unsafe { call!(driver, cuDevicePrimaryCtxRetain(&mut handle, device)) }?;
        Ok(Arc::new(Context { driver, index, device, handle }))
    }

    pub fn enter(&self) -> Result<Entered, Error> {
        unsafe { call!(self.driver, cuCtxPushCurrent_v2(self.handle)) }?;
        Ok(Entered(self.driver, PhantomData))
    }

    /// Frees something of this context. Nothing can be done about a failure.
    pub fn release(&self, free: impl FnOnce(&Driver) -> c_int) {
        if let Ok(_entered) = self.enter() {
            free(self.driver);
        }
    }

    pub fn attribute(&self, attribute: Attribute) -> Result<usize, Error> {
        let mut value = 0;
        unsafe {
            call!(self.driver, cuDeviceGetAttribute(&mut value, attribute as c_int, self.device))
        }?;
        Ok(value as usize)
    }

    /// Such as `cuda:0 (NVIDIA H100 80GB HBM3)`.
    pub fn description(&self) -> Result<String, Error> {
        let mut name = [0u8; 256];
        let room = name.len() as c_int - 1;
        unsafe {
            call!(self.driver, cuDeviceGetName(name.as_mut_ptr().cast(), room, self.device))
        }?;
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
        Ok(format!("{} ({name})", Device::Cuda(self.index)))
    }

    /// Whether kernels can use this address as it is. The context must have been entered.
    pub fn reaches(&self, address: u64) -> bool {
        let mut theirs = 0;
        let status =
            unsafe { (self.driver.cuPointerGetAttribute)(&mut theirs, DEVICE_POINTER, address) };
        status == 0 && theirs == address
    }

    /// Whether a host's stream is one of this context, which must have been entered.
    ///
    /// # Safety
    /// The stream must exist.
    pub unsafe fn owns(&self, stream: Handle) -> Result<bool, Error> {
        let mut owner = Handle::default();
        unsafe { call!(self.driver, cuStreamGetCtx(stream, &mut owner)) }?;
        Ok(owner == self.handle)
    }

    /// Waits until a stream has done all that it was given.
    ///
    /// # Safety
    /// The stream must exist.
    pub unsafe fn wait_for(&self, stream: Handle) -> Result<(), Error> {
        unsafe { call!(self.driver, cuStreamSynchronize(stream)) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        unsafe { (self.driver.cuDevicePrimaryCtxRelease_v2)(self.device) };
    }
}
