//! Steps cells that each have their own step length, on any number of threads.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::time::Instant;

use aimaci::{Float, Outcome, Report, Scheme};
use aimaci_records::select_cells;
use anyhow::Result;
use ndarray::{Array2, ArrayView2};
use serde::Serialize;

/// Cells that are copied and stepped together: enough for a thread, and few enough to stay in cache.
const BATCH_CELLS: RangeInclusive<usize> = 256..=4096;

/// A scheme, and how many threads may run it. The result does not depend on their number.
pub struct Stepper {
    /// What advances the cells.
    pub scheme: Scheme,
    /// The most threads at work at once.
    pub threads: NonZeroUsize,
}

/// What became of cells, and how long it took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    /// Advanced by the emulator.
    pub emulated: usize,
    /// Advanced by the reference solver.
    pub solved: usize,
    /// Not valid, and left as they were.
    pub rejected: usize,
    /// Not trusted to the emulator, and left as they were.
    pub flagged: usize,
    /// Time inside the scheme, summed over threads.
    pub seconds: f64,
}

impl Tally {
    /// All cells.
    pub fn cells(&self) -> usize {
        self.emulated + self.solved + self.rejected + self.flagged
    }

    /// The share of valid cells that the emulator did not advance.
    pub fn handed_over(&self) -> f64 {
        (self.solved + self.flagged) as f64 / (self.cells() - self.rejected) as f64
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.emulated += other.emulated;
        self.solved += other.solved;
        self.rejected += other.rejected;
        self.flagged += other.flagged;
        self.seconds += other.seconds;
    }
}

/// The outcome of [`Stepper::advance`].
#[derive(Clone, Debug, Default)]
pub struct Stepped {
    /// The counts.
    pub tally: Tally,
    /// The cells that were rejected or flagged, in order.
    pub unchanged: Vec<usize>,
    /// The first cell that was rejected, and why.
    pub first_rejected: Option<(usize, String)>,
}

struct Batch<T> {
    state: Array2<T>,
    outcomes: Vec<u8>,
    report: Report,
    seconds: f64,
}

impl Stepper {
    /// Advances each cell by its `dt`; a cell whose `dt` is NaN is rejected. The arrays have a row
    /// for each variable.
    pub fn advance<T: Float + Send + Sync>(
        &self,
        dt: &[f64],
        met: ArrayView2<T>,
        state: &mut Array2<T>,
    ) -> Result<Stepped> {
        let mut stepped = Stepped::default();
        let mut by_length = BTreeMap::<u64, Vec<usize>>::new();
        for (cell, dt) in dt.iter().enumerate() {
            if dt.is_nan() {
                stepped.unchanged.push(cell);
                stepped.tally.rejected += 1;
                stepped.first_rejected.get_or_insert_with(|| (cell, "dt is missing".to_owned()));
            } else {
                by_length.entry(dt.to_bits()).or_default().push(cell);
            }
        }
        let batch_cells =
            dt.len().div_ceil(self.threads.get()).clamp(*BATCH_CELLS.start(), *BATCH_CELLS.end());
        let batches: Vec<&[usize]> =
            by_length.values().flat_map(|cells| cells.chunks(batch_cells)).collect();
        let run = |cells: &[usize], state: &Array2<T>| {
            self.run(dt[cells[0]], select_cells(met, cells), select_cells(state.view(), cells))
        };
        if self.threads.get() == 1 || batches.len() == 1 {
            for cells in batches {
                stepped.take(cells, run(cells, state)?, state);
            }
        } else {
            let before = &*state;
            let shares = batches.chunks(batches.len().div_ceil(self.threads.get()).max(1));
            let results: Vec<Result<Batch<T>>> = std::thread::scope(|scope| {
                let work = |share: &[&[usize]]| {
                    share.iter().map(|cells| run(cells, before)).collect::<Vec<_>>()
                };
                let workers: Vec<_> =
                    shares.map(|share| scope.spawn(move || work(share))).collect();
                workers
                    .into_iter()
                    .flat_map(|worker| worker.join().expect("a step does not panic"))
                    .collect()
            });
            for (cells, batch) in batches.into_iter().zip(results) {
                stepped.take(cells, batch?, state);
            }
        }
        stepped.unchanged.sort_unstable();
        Ok(stepped)
    }

    fn run<T: Float>(&self, dt: f64, met: Array2<T>, mut state: Array2<T>) -> Result<Batch<T>> {
        const CONTIGUOUS: &str = "selected cells are in standard layout";
        let mut outcomes = vec![0; state.ncols()];
        let (met, columns) =
            (met.as_slice().expect(CONTIGUOUS), state.as_slice_mut().expect(CONTIGUOUS));
        let start = Instant::now();
        let report = self.scheme.step(dt, met, columns, Some(&mut outcomes))?;
        Ok(Batch { seconds: start.elapsed().as_secs_f64(), state, outcomes, report })
    }
}

impl Stepped {
    /// Puts a batch's results in their places.
    fn take<T: Copy>(&mut self, cells: &[usize], batch: Batch<T>, state: &mut Array2<T>) {
        for (mut row, results) in state.rows_mut().into_iter().zip(batch.state.rows()) {
            cells.iter().zip(results).for_each(|(&cell, &value)| row[cell] = value);
        }
        let left = [Outcome::Rejected as u8, Outcome::Flagged as u8];
        let unchanged =
            cells.iter().zip(&batch.outcomes).filter(|(_, outcome)| left.contains(outcome));
        self.unchanged.extend(unchanged.map(|(&cell, _)| cell));
        let rejection =
            batch.report.first_rejected.map(|first| (cells[first.cell], first.fault.to_string()));
        self.first_rejected = self.first_rejected.take().into_iter().chain(rejection).min();
        self.tally += Tally {
            emulated: batch.report.count(Outcome::Emulated),
            solved: batch.report.count(Outcome::Solved),
            rejected: batch.report.count(Outcome::Rejected),
            flagged: batch.report.count(Outcome::Flagged),
            seconds: batch.seconds,
        };
    }
}
