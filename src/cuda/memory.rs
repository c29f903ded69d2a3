//! Memory on a GPU, and page-locked memory on the host, which alone can be copied while kernels run.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::{ptr, slice};

use super::context::Context;
use super::driver::{Handle, call};
use crate::Error;

/// Types that any bits are a value of, and that the driver's allocations are aligned for.
pub trait Plain: Copy {}
impl Plain for u8 {}
impl Plain for u32 {}
impl Plain for super::Field {}
impl<T: crate::Float> Plain for T {}

/// Bytes on the GPU.
pub struct OnDevice {
    context: Arc<Context>,
    pub address: u64,
    len: usize,
}

impl OnDevice {
    pub fn empty(context: &Arc<Context>) -> OnDevice {
        OnDevice { context: context.clone(), address: 0, len: 0 }
    }

    /// Makes room for `len` bytes. The contents are lost if it has to grow.
    pub fn reserve(&mut self, len: usize) -> Result<(), Error> {
        if len > self.len {
            *self = OnDevice::empty(&self.context);
            // SAFETY: the driver writes one address.
            unsafe { call!(self.context.driver, cuMemAlloc_v2(&mut self.address, len)) }.map_err(
                |error| error.during(format_args!("cannot allocate {len} bytes on the GPU")),
            )?;
            self.len = len;
        }
        Ok(())
    }
}

impl Drop for OnDevice {
    fn drop(&mut self) {
        if self.len > 0 {
            // SAFETY: allocated above, and freed once.
            self.context.release(|driver| unsafe { (driver.cuMemFree_v2)(self.address) });
        }
    }
}

/// Page-locked bytes on the host.
///
/// A copy to or from them only starts. Until its stream has been waited for, the caller must leave
/// the bytes alone, and the GPU's range must stay allocated.
pub struct Pinned {
    context: Arc<Context>,
    start: *mut u8,
    len: usize,
}

// SAFETY: it owns its bytes, which belong to no thread and change only through `&mut self`.
unsafe impl Send for Pinned {}
unsafe impl Sync for Pinned {}

impl Pinned {
    pub fn empty(context: &Arc<Context>) -> Pinned {
        Pinned { context: context.clone(), start: ptr::null_mut(), len: 0 }
    }

    /// Makes room for `len` bytes. The contents are lost if it has to grow.
    pub fn reserve(&mut self, len: usize) -> Result<(), Error> {
        if len > self.len {
            *self = Pinned::empty(&self.context);
            // SAFETY: the driver writes one address, of `len` bytes.
            unsafe { call!(self.context.driver, cuMemAllocHost_v2(&mut self.start, len)) }
                .map_err(|error| error.during(format_args!("cannot page-lock {len} bytes")))?;
            unsafe { self.start.write_bytes(0, len) };
            self.len = len;
        }
        Ok(())
    }

    /// The first `count` values.
    pub fn values<T: Plain>(&mut self, count: usize) -> &mut [T] {
        assert!(count * size_of::<T>() <= self.len);
        // SAFETY: within the allocation, which is aligned to a page and initialised.
        if count == 0 {
            &mut []
        } else {
            unsafe { slice::from_raw_parts_mut(self.start.cast(), count) }
        }
    }

    /// Starts to copy the first `len` bytes to the GPU.
    pub unsafe fn send(&self, len: usize, to: u64, stream: Handle) -> Result<(), Error> {
        assert!(len <= self.len);
        if len == 0 {
            return Ok(());
        }
        unsafe { call!(self.context.driver, cuMemcpyHtoDAsync_v2(to, self.start, len, stream)) }
    }

    /// Starts to fill the bytes from `offset` on with `len` from the GPU.
    pub unsafe fn receive(
        &mut self,
        offset: usize,
        len: usize,
        from: u64,
        stream: Handle,
    ) -> Result<(), Error> {
        assert!(offset + len <= self.len);
        unsafe {
            call!(
                self.context.driver,
                cuMemcpyDtoHAsync_v2(self.start.add(offset), from, len, stream)
            )
        }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        if self.len > 0 {
            // SAFETY: allocated above, and freed once.
            self.context.release(|driver| unsafe { (driver.cuMemFreeHost)(self.start) });
        }
    }
}

/// A small table that the host writes and kernels read.
pub struct Table {
    host: Pinned,
    pub device: OnDevice,
}

impl Table {
    pub fn empty(context: &Arc<Context>) -> Table {
        Table { host: Pinned::empty(context), device: OnDevice::empty(context) }
    }

    pub fn reserve(&mut self, len: usize) -> Result<(), Error> {
        self.host.reserve(len)?;
        self.device.reserve(len)
    }

    /// Starts to copy values to the GPU, as [`Pinned::send`] does.
    pub unsafe fn send<T: Plain>(&mut self, values: &[T], stream: Handle) -> Result<(), Error> {
        self.reserve(size_of_val(values))?;
        self.host.values(values.len()).copy_from_slice(values);
        unsafe { self.host.send(size_of_val(values), self.device.address, stream) }
    }
}
