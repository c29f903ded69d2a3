//! Steps arrays that are already on the GPU. Only outcomes and handed-over cells reach the CPU.

use std::marker::PhantomData;

use super::CudaEmulator;
use super::batch::{Batch, tally};
use super::context::Attribute;
use super::driver::Handle;
use super::module::Kernel;
use super::workspace::Workspace;
use crate::Error;
use crate::engine::Schedule;
use crate::species::{Bins, N_MET};
use crate::step::{Float, Report, Step};

/// Where one variable of the cells lies on the GPU.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Field {
    /// The address of the first cell's value, or zero for a species that the host lacks.
    pub address: u64,
    /// Bytes from a cell to the next along each dimension.
    pub stride: [i64; 3],
}

/// A block of cells on the GPU, whose values are `T`. They are numbered with dimension 0 fastest.
#[derive(Clone, Debug)]
pub struct DeviceCells<'a, T> {
    /// The number of cells along each dimension.
    pub extent: [usize; 3],
    /// One for each of [`Column::all`](crate::Column::all).
    pub fields: Vec<Field>,
    /// See [`Cells::tracer_densities`](crate::Cells::tracer_densities).
    pub tracer_densities: &'a [f64],
    /// The precision.
    pub value: PhantomData<T>,
}

impl<T> DeviceCells<'_, T> {
    /// `met(n_cells, 4)` and `state(n_cells, n_state)` in Fortran order, at these addresses.
    pub fn of_columns(bins: Bins, n_cells: usize, met: u64, state: u64) -> Self {
        let columns = |start: u64, count| {
            let stride = [size_of::<T>() as i64, 0, 0];
            (0..count).map(move |at| Field {
                address: start + (at * n_cells * size_of::<T>()) as u64,
                stride,
            })
        };
        let fields = columns(met, N_MET).chain(columns(state, bins.n_state())).collect();
        DeviceCells { extent: [n_cells, 1, 1], fields, tracer_densities: &[], value: PhantomData }
    }

    /// How many cells there are.
    pub fn n_cells(&self) -> usize {
        self.extent.iter().product()
    }
}

impl CudaEmulator {
    /// # Safety
    /// See [`Scheme::step_on_device`](crate::Scheme::step_on_device).
    pub unsafe fn step_on_device<T: Float>(
        &self,
        step: &Step,
        schedule: Option<Schedule>,
        cells: &DeviceCells<T>,
        outcome: Option<&mut [u8]>,
        stream: usize,
    ) -> Result<Report, Error> {
        if cells.n_cells() == 0 {
            return Ok(Report::default());
        }
        let (_entered, stream) = (self.context.enter()?, Handle(stream));
        let wave = self.context.attribute(Attribute::Multiprocessors)? * self.emulate.block;
        let n_cells = cells.n_cells().next_power_of_two().min(self.tuning.waves * wave);
        let batch = Batch { bins: step.bins, tracer_densities: cells.tracer_densities, n_cells };
        unsafe { self.check(cells, batch, stream) }?;

        let most_picks = n_cells.min(self.tuning.host_batch);
        let mut workspace = self.workspace::<T>(batch)?;
        workspace.host.reserve(batch.of(most_picks).value_bytes::<T>().max(n_cells))?;
        workspace.picks.reserve(most_picks * size_of::<u32>())?;
        let mut run = Run { emulator: self, step, cells, batch, most_picks, stream, workspace };
        let report = unsafe { run.all(schedule, outcome) };
        // Also after an error, since the workspace is then freed.
        let waited = unsafe { self.context.wait_for(stream) };
        let report = report?;
        waited?;
        self.idle().push(run.workspace);
        Ok(report)
    }

    /// A kernel that strays from the GPU's memory ends the host's context too, so this comes first.
    unsafe fn check<T>(
        &self,
        cells: &DeviceCells<T>,
        batch: Batch,
        stream: Handle,
    ) -> Result<(), Error> {
        let refuse = |problem: String| Err(Error::Argument(problem));
        if cells.fields.len() != batch.n_columns() {
            return refuse(format!(
                "there are {} fields, not {}",
                cells.fields.len(),
                batch.n_columns()
            ));
        }
        if !unsafe { self.context.owns(stream) }? {
            return refuse(format!("the stream is not of the primary context of {}", self.device));
        }
        let reaches_all = self.context.attribute(Attribute::ReadsPageableMemory)? != 0;
        for (index, field) in
            cells.fields.iter().enumerate().filter(|(_, field)| field.address != 0)
        {
            let name = if index < N_MET { "met" } else { "state" };
            let mut corners = [field.address; 2];
            let mut bits = field.address;
            for (stride, extent) in
                field.stride.into_iter().zip(cells.extent).filter(|axis| axis.1 > 1)
            {
                let corner = &mut corners[usize::from(stride > 0)];
                *corner = corner.wrapping_add_signed(stride.wrapping_mul(extent as i64 - 1));
                bits |= stride.unsigned_abs();
            }
            if !bits.is_multiple_of(size_of::<T>() as u64) {
                return refuse(format!("{name} is not aligned to {} bytes", size_of::<T>()));
            }
            if !reaches_all && !corners.into_iter().all(|corner| self.context.reaches(corner)) {
                return refuse(format!("{name} is not all in the memory of {}", self.device));
            }
        }
        Ok(())
    }
}

/// A step in progress on the host's stream.
struct Run<'a, T> {
    emulator: &'a CudaEmulator,
    step: &'a Step<'a>,
    cells: &'a DeviceCells<'a, T>,
    /// The largest batch, and the most cells that go to the CPU at a time.
    batch: Batch<'a>,
    most_picks: usize,
    stream: Handle,
    workspace: Workspace,
}

// SAFETY, throughout: the workspace has room for both of those, and the stream is waited for between
// a copy and the next use of its page-locked bytes.
impl<T: Float> Run<'_, T> {
    unsafe fn all(
        &mut self,
        schedule: Option<Schedule>,
        mut outcome: Option<&mut [u8]>,
    ) -> Result<Report, Error> {
        let (emulator, stream, total) = (self.emulator, self.stream, self.cells.n_cells());
        unsafe {
            self.workspace.describe_tracers(self.cells.tracer_densities, stream)?;
            self.workspace.fields.send(&self.cells.fields, stream)?;
        }
        let (mut report, mut picks) = (Report::default(), Vec::new());
        for first in (0..total).step_by(self.batch.n_cells) {
            let batch = self.batch.of(self.batch.n_cells.min(total - first));
            let staged_outcomes = self.workspace.staged.address + batch.value_bytes::<T>() as u64;
            unsafe {
                self.copy(&emulator.around::<T>().gather, batch, first, 0)?;
                emulator.advance::<T>(&mut self.workspace, batch, self.step, schedule, stream)?;
                self.copy(&emulator.around::<T>().scatter, batch, first, 0)?;
                self.workspace.host.receive(0, batch.n_cells, staged_outcomes, stream)?;
                emulator.context.wait_for(stream)?;
            }
            let outcomes = self.workspace.host.values(batch.n_cells);
            outcome
                .iter_mut()
                .for_each(|theirs| theirs[first..][..batch.n_cells].copy_from_slice(outcomes));
            report = report.with(tally(outcomes, &mut picks), first);
            for picks in picks.chunks(self.most_picks) {
                report = report.with(unsafe { self.hand_over(first, picks) }?, first);
            }
        }
        Ok(report)
    }

    unsafe fn hand_over(&mut self, first: usize, picks: &[u32]) -> Result<Report, Error> {
        let (emulator, stream, batch) = (self.emulator, self.stream, self.batch.of(picks.len()));
        let (staged, list) = (self.workspace.staged.address, self.workspace.picks.device.address);
        unsafe {
            self.workspace.picks.send(picks, stream)?;
            self.copy(&emulator.around::<T>().gather, batch, first, list)?;
            self.workspace.host.receive(0, batch.value_bytes::<T>(), staged, stream)?;
            emulator.context.wait_for(stream)?;
            let report =
                batch.solve::<T>(self.step, self.workspace.host.values(batch.n_values()), picks)?;
            self.workspace.host.send(batch.value_bytes::<T>(), staged, stream)?;
            self.copy(&emulator.around::<T>().scatter, batch, first, list)?;
            Ok(report)
        }
    }

    /// Starts `gather` or `scatter`.
    unsafe fn copy(
        &self,
        kernel: &Kernel,
        batch: Batch,
        first: usize,
        picks: u64,
    ) -> Result<(), Error> {
        let (staged, fields) =
            (self.workspace.staged.address, self.workspace.fields.device.address);
        let [n_cells, n_columns, extent_0, extent_1, first] =
            [batch.n_cells, batch.n_columns(), self.cells.extent[0], self.cells.extent[1], first]
                .map(|it| it as u64);
        let arguments = [staged, n_cells, n_columns, fields, extent_0, extent_1, first, picks];
        unsafe { kernel.launch(batch.n_cells, arguments, self.stream) }
    }
}
