//! The CUDA engine: the whole step but the reference solver, on an NVIDIA GPU.
//!
//! It needs only the driver, which it opens at run time. `docs/cuda.md` describes it.
#![allow(unsafe_code)]

mod batch;
pub(crate) mod context;
mod device_arrays;
mod driver;
mod host_arrays;
mod kernel;
mod memory;
mod module;
mod tuning;
mod workspace;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use device_arrays::{DeviceCells, Field};

use self::batch::Batch;
use self::context::{Attribute, Context};
use self::driver::Handle;
use self::kernel::{Emulate, LEAST_CAPABILITY, Rows, SMALL_BLOCK};
use self::memory::Table;
use self::module::{Kernel, Module};
use self::tuning::Tuning;
use self::workspace::Workspace;
use crate::engine::Schedule;
use crate::model::{Card, Model};
use crate::species::N_MET;
use crate::step::{ColumnMajor, Float, Step};
use crate::{Device, Error, Solver};

pub(crate) struct CudaEmulator {
    pub card: Card,
    /// Such as `cuda:0 (NVIDIA H100 80GB HBM3)`.
    pub device: String,
    tuning: Tuning,
    /// Those that no step is using. A step that fails drops its own.
    idle: Mutex<Vec<Workspace>>,
    weights: Table,
    emulate: Kernel,
    /// For `f32` and for `f64`.
    around: [Around; 2],
    _module: Module,
    context: Arc<Context>,
}

/// The kernels that depend on the precision of the host's arrays.
struct Around {
    gather: Kernel,
    prepare: Kernel,
    accept: Kernel,
    scatter: Kernel,
}

impl CudaEmulator {
    pub fn load(model: &Model, device: Device) -> Result<CudaEmulator, Error> {
        let tuning = Tuning::from_environment()?;
        let context = Context::open(device)?;
        let _entered = context.enter()?;
        let device = context.description()?;
        if context.attribute(Attribute::CapabilityMajor)? < LEAST_CAPABILITY {
            let problem = format!("{device} is older than compute capability {LEAST_CAPABILITY}.0");
            return Err(Error::Engine(problem));
        }
        let bins = model.card().bins;
        let emulate =
            Emulate::new(model, context.attribute(Attribute::MostSharedMemory)?, &tuning)?;
        let module = Module::compile(&context, kernel::module(&emulate, bins))?;
        let around = |precision| -> Result<Around, Error> {
            let find = |name| module.kernel(&format!("{name}_{precision}"), SMALL_BLOCK, 0);
            let (gather, scatter) = (find("gather")?, find("scatter")?);
            Ok(Around { gather, prepare: find("prepare")?, accept: find("accept")?, scatter })
        };
        let mut emulator = CudaEmulator {
            card: model.card().clone(),
            device,
            tuning,
            idle: Mutex::default(),
            weights: Table::empty(&context),
            emulate: module.kernel("emulate", emulate.block, emulate.shared_bytes)?,
            around: [around("f32")?, around("f64")?],
            _module: module,
            context: context.clone(),
        };
        let workspace = Workspace::new(&emulator.context)?;
        // SAFETY: the stream is waited for, also when the workspace is dropped.
        unsafe { emulator.weights.send(&emulate.weights, workspace.stream) }?;
        workspace.wait()?;
        emulator.idle().push(workspace);
        emulator.warm_up()?;
        Ok(emulator)
    }

    /// The driver sets memory aside for a kernel at its first launch, which is better refused now.
    fn warm_up(&self) -> Result<(), Error> {
        let (bins, dt) = (self.card.bins, self.card.dt_range[1]);
        let step =
            Step { bins, dt, lengths: &[], solver: Solver::Flag, threads: 1, emulator: None };
        let mut state = vec![0.0; bins.n_state()];
        // A cell that is not valid goes through every kernel too.
        let cell = ColumnMajor::new(bins, &[0.0f32; N_MET], &mut state)?;
        self.step(&step, Schedule::new(&self.card, dt)?, cell, None).map(drop)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Workspace>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn around<T>(&self) -> &Around {
        &self.around[usize::from(size_of::<T>() == size_of::<f64>())]
    }

    /// A workspace with room on the GPU for a batch. Steps get theirs before they change any cell.
    fn workspace<T>(&self, batch: Batch) -> Result<Workspace, Error> {
        let idle = self.idle().pop();
        let mut workspace = idle.map_or_else(|| Workspace::new(&self.context), Ok)?;
        workspace.staged.reserve(batch.bytes::<T>())?;
        workspace.lengths.reserve(batch.n_cells * size_of::<f32>())?;
        let n_rows = batch.n_cells.next_multiple_of(self.emulate.block);
        for rows in &mut workspace.rows {
            rows.reserve(n_rows * Rows(batch.bins).count() * size_of::<f32>())?;
        }
        Ok(workspace)
    }

    /// Starts to advance the staged batch in place. Without a schedule, no cell is trusted.
    ///
    /// # Safety
    /// The workspace must have room for the batch, and be left alone until the stream has been waited for.
    unsafe fn advance<T: Float>(
        &self,
        workspace: &mut Workspace,
        batch: Batch,
        step: &Step,
        schedule: Option<Schedule>,
        stream: Handle,
    ) -> Result<(), Error> {
        let float = |value: f32| u64::from(value.to_bits());
        let Around { prepare, accept, .. } = self.around::<T>();
        let n_rows = batch.n_cells.next_multiple_of(self.emulate.block);
        let (staged, as_oin) = (workspace.staged.address, workspace.as_oin.device.address);
        let (n_cells, n_tracers) = (batch.n_cells as u64, batch.tracer_densities.len() as u64);
        let [mut from, mut to] = workspace.rows.each_ref().map(|rows| rows.address);
        let doubt = float(if schedule.is_some() { f32::MIN } else { f32::INFINITY });
        let repeats = schedule.map_or(0, |schedule| schedule.repeats);
        let lengths = step.lengths.get(..batch.n_cells).unwrap_or(std::slice::from_ref(&step.dt));
        let lengths: Vec<_> =
            lengths.iter().map(|dt| (dt / repeats.max(1) as f64) as f32).collect();
        unsafe { workspace.lengths.send(&lengths, stream) }?;

        let (n_lengths, lengths) = (lengths.len() as u64, workspace.lengths.device.address);
        let arguments =
            [staged, n_cells, n_tracers, from, n_rows as u64, as_oin, doubt, lengths, n_lengths];
        unsafe { prepare.launch(n_rows, arguments, stream) }?;
        for _ in 0..repeats {
            let arguments = [from, to, self.weights.device.address];
            unsafe { self.emulate.launch(n_rows, arguments, stream) }?;
            (from, to) = (to, from);
        }
        let (most_doubt, untrusted) =
            (float(step.solver.most_doubt()), step.solver.untrusted() as u64);
        let arguments = [staged, n_cells, n_tracers, from, most_doubt, untrusted];
        unsafe { accept.launch(batch.n_cells, arguments, stream) }
    }
}
