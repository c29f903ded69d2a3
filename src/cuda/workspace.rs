//! The stream and the memory that one batch needs, kept from step to step.
#![allow(unsafe_code)]

use std::ffi::c_uint;
use std::sync::Arc;

use super::context::Context;
use super::driver::{Handle, call};
use super::memory::{OnDevice, Pinned, Table};
use crate::Error;
use crate::species::{DENSITY, aerosol};

/// `CU_STREAM_NON_BLOCKING`: our work neither waits for the host's default stream nor holds it up.
const NON_BLOCKING: c_uint = 1;

pub struct Workspace {
    context: Arc<Context>,
    pub stream: Handle,
    /// A [`Batch`](super::batch::Batch), on the host and on the GPU.
    pub host: Pinned,
    pub staged: OnDevice,
    /// The emulator's input and output, which swap for each part of a step.
    pub rows: [OnDevice; 2],
    /// For each tracer, the mass of `oin` that has the volume of a unit of it.
    pub as_oin: Table,
    /// The length of each part of each cell's step, or one for all.
    pub lengths: Table,
    /// For arrays on the GPU: where each column lies, and the cells that the CPU must see.
    pub fields: Table,
    pub picks: Table,
}

impl Workspace {
    pub fn new(context: &Arc<Context>) -> Result<Workspace, Error> {
        let mut stream = Handle::default();
        // SAFETY: the driver writes one handle.
        unsafe { call!(context.driver, cuStreamCreate(&mut stream, NON_BLOCKING)) }?;
        Ok(Workspace {
            context: context.clone(),
            stream,
            host: Pinned::empty(context),
            staged: OnDevice::empty(context),
            rows: [(); 2].map(|()| OnDevice::empty(context)),
            as_oin: Table::empty(context),
            lengths: Table::empty(context),
            fields: Table::empty(context),
            picks: Table::empty(context),
        })
    }

    /// Starts to send the tracers' factors, as [`Table::send`] does.
    pub unsafe fn describe_tracers(
        &mut self,
        densities: &[f64],
        stream: Handle,
    ) -> Result<(), Error> {
        let factors: Vec<_> =
            densities.iter().map(|density| DENSITY[aerosol::OIN] / density).collect();
        unsafe { self.as_oin.send(&factors, stream) }
    }

    /// Waits for the workspace's own stream.
    pub fn wait(&self) -> Result<(), Error> {
        // SAFETY: the stream lasts as long as the workspace.
        unsafe { self.context.wait_for(self.stream) }
    }
}

impl Drop for Workspace {
    /// After an error, work may still be using the memory that is about to be freed.
    fn drop(&mut self) {
        // SAFETY: created above, and destroyed once.
        self.context.release(|driver| unsafe {
            (driver.cuStreamSynchronize)(self.stream);
            (driver.cuStreamDestroy_v2)(self.stream)
        });
    }
}
