//! Steps arrays in the host's memory, in batches that are copied while others are computed.
//!
//! Each thread keeps two batches going. While the GPU has one, the thread finishes the other and
//! refills it. All work on single cells is the GPU's, but for those that are handed over.

use super::CudaEmulator;
use super::batch::{Batch, tally};
use super::workspace::Workspace;
use crate::Error;
use crate::engine::Schedule;
use crate::species::N_MET;
use crate::step::sharing::{Part, Queue, on_threads};
use crate::step::{Cells, Report, Step};

/// Fewer cells are not worth a thread and a transfer of their own.
const FEWEST_CELLS: usize = 1024;

impl CudaEmulator {
    pub fn step<C: Cells>(
        &self,
        step: &Step,
        schedule: Schedule,
        cells: C,
        outcome: Option<&mut [u8]>,
    ) -> Result<Report, Error> {
        let _entered = self.context.enter()?;
        let (total, densities) = (cells.n_cells(), cells.tracer_densities().to_vec());
        // In powers of two, the workspaces seldom have to grow.
        let share = total.div_ceil(step.threads).max(FEWEST_CELLS).next_power_of_two();
        let n_cells = share.min(self.tuning.host_batch);
        let batch = Batch { bins: step.bins, tracer_densities: &densities, n_cells };
        let n_batches = total.div_ceil(n_cells);
        let threads = step.threads.min(n_batches);

        let mut workspaces = Vec::new();
        for _ in 0..n_batches.min(2) * threads {
            let mut workspace = self.workspace::<C::Value>(batch)?;
            workspace.host.reserve(batch.bytes::<C::Value>())?;
            // SAFETY: the stream is waited for below, also when the workspace is dropped.
            unsafe { workspace.describe_tracers(&densities, workspace.stream) }?;
            workspaces.push(workspace);
        }
        let pipeline =
            Pipeline { emulator: self, step: &Step { threads: 1, ..*step }, schedule, batch };
        let queue = Queue::new(cells, outcome);
        let pairs = workspaces.chunks_mut(2);
        let report = on_threads(pairs, |workspaces| pipeline.run(&queue, workspaces))?;
        workspaces.iter().try_for_each(Workspace::wait)?;
        self.idle().append(&mut workspaces);
        Ok(report)
    }
}

/// What is the same for every batch of a step.
struct Pipeline<'a> {
    emulator: &'a CudaEmulator,
    step: &'a Step<'a>,
    schedule: Schedule,
    /// The largest batch.
    batch: Batch<'a>,
}

impl Pipeline<'_> {
    /// Takes batches until none is left, using the workspaces in turn.
    fn run<C: Cells>(
        &self,
        queue: &Queue<C>,
        workspaces: &mut [Workspace],
    ) -> Result<Report, Error> {
        let _entered = self.emulator.context.enter()?;
        let mut report = Report::default();
        let mut in_flight: Vec<Option<Part<C>>> = workspaces.iter().map(|_| None).collect();
        loop {
            for (workspace, part) in workspaces.iter_mut().zip(&mut in_flight) {
                if let Some(part) = part {
                    report = report.with(self.finish(workspace, part)?, part.first);
                }
                *part = queue.take(self.batch.n_cells);
                if let Some(part) = part {
                    self.start(workspace, part)?;
                }
            }
            if in_flight.iter().all(Option::is_none) {
                return Ok(report);
            }
        }
    }

    fn start<C: Cells>(&self, workspace: &mut Workspace, part: &Part<C>) -> Result<(), Error> {
        let (cells, step) = (&part.cells, self.step.starting_at(part.first));
        let batch = self.batch.of(cells.n_cells());
        let runs = workspace.host.values(batch.n_values()).chunks_mut(batch.n_cells);
        batch.columns().zip(runs).for_each(|(column, run)| cells.read(column, 0, run));

        let (stream, staged) = (workspace.stream, workspace.staged.address);
        let met_bytes = N_MET * batch.n_cells * size_of::<C::Value>();
        let returning = batch.bytes::<C::Value>() - met_bytes;
        // SAFETY: the workspace has room for the largest batch, and is next touched by `finish`.
        unsafe {
            workspace.host.send(batch.value_bytes::<C::Value>(), staged, stream)?;
            self.emulator.advance::<C::Value>(
                workspace,
                batch,
                &step,
                Some(self.schedule),
                stream,
            )?;
            workspace.host.receive(met_bytes, returning, staged + met_bytes as u64, stream)
        }
    }

    fn finish<C: Cells>(
        &self,
        workspace: &mut Workspace,
        part: &mut Part<C>,
    ) -> Result<Report, Error> {
        workspace.wait()?;
        let batch = self.batch.of(part.cells.n_cells());
        let outcomes =
            &workspace.host.values(batch.bytes::<C::Value>())[batch.value_bytes::<C::Value>()..];
        part.outcome.iter_mut().for_each(|theirs| theirs.copy_from_slice(outcomes));
        let mut picks = Vec::new();
        let mut report = tally(outcomes, &mut picks);

        let values: &mut [C::Value] = workspace.host.values(batch.n_values());
        if !picks.is_empty() {
            let starts = (0..values.len()).step_by(batch.n_cells);
            let places =
                starts.flat_map(|start| picks.iter().map(move |&cell| start + cell as usize));
            let mut picked: Vec<_> = places.clone().map(|place| values[place]).collect();
            report = report.with(
                batch.of(picks.len()).solve(
                    &self.step.starting_at(part.first),
                    &mut picked,
                    &picks,
                )?,
                0,
            );
            places.zip(picked).for_each(|(place, value)| values[place] = value);
        }
        for (column, run) in batch.columns().zip(values.chunks(batch.n_cells)).skip(N_MET) {
            part.cells.write(column, 0, run);
        }
        Ok(report)
    }
}
