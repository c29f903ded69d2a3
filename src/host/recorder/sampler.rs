//! Picks cells before a host's step and pairs them with their state after it.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use super::{EXTENSION, Pair, Writer};
use crate::host::HostError;
use crate::species::{Bins, DENSITY, N_MET, aerosol};
use crate::step::{Cells, Column, Float};
use crate::validity;

/// How a [`Recorder`] samples and where it writes.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    /// Made if need be.
    pub folder: &'a Path,
    /// The number of this process, which names its file.
    pub rank: u32,
    /// The share of cells to save, above 0 and at most 1.
    pub fraction: f64,
    /// The host's bins.
    pub bins: Bins,
    /// Varies the choice of cells.
    pub seed: u32,
}

/// Saves a random share of the cells that pass through a host's own aerosol step.
///
/// Threads may share it: each calls [`before`](Recorder::before), the host's step and
/// [`after`](Recorder::after) on cells of its own.
#[derive(Debug)]
pub struct Recorder {
    bins: Bins,
    fraction: f64,
    shared: Mutex<Shared>,
}

#[derive(Debug)]
struct Shared {
    writer: Writer,
    /// Seeds the choice of cells in each call.
    seeds: fastrand::Rng,
    waiting: HashMap<ThreadId, Sample>,
    /// Finished samples, whose storage is used again.
    spare: Vec<Sample>,
}

#[derive(Debug, Default)]
struct Sample {
    dt: f32,
    n_cells: usize,
    chosen: Vec<usize>,
    met: Vec<[f32; N_MET]>,
    before: Vec<f32>,
    after: Vec<f32>,
}

impl Recorder {
    /// Starts this rank's file in the folder, or continues it.
    pub fn open(settings: &Settings) -> Result<Recorder, HostError> {
        let &Settings { folder, rank, fraction, bins, seed } = settings;
        if !(fraction > 0.0 && fraction <= 1.0) {
            let problem = format!("fraction is {fraction}, but must be above 0 and at most 1");
            return Err(HostError::Usage(problem));
        }
        fs::create_dir_all(folder).map_err(HostError::io(folder))?;
        let writer = Writer::open(&folder.join(format!("rank-{rank:05}.{EXTENSION}")), bins)?;
        // Ranks, and a restart of one rank, must not all pick the same cells.
        let stream = fastrand::Rng::with_seed(u64::from(seed) << 32 | u64::from(rank)).u64(..);
        let seeds = fastrand::Rng::with_seed(stream ^ writer.n_pairs());
        let shared = Shared { writer, seeds, waiting: HashMap::new(), spare: Vec::new() };
        Ok(Recorder { bins, fraction, shared: Mutex::new(shared) })
    }

    /// The bins that the cells must have.
    pub fn bins(&self) -> Bins {
        self.bins
    }

    /// Remembers a sample of the cells that the host is about to advance by `dt` seconds.
    pub fn before<T: Float>(&self, dt: f64, cells: &dyn Cells<Value = T>) -> Result<(), HostError> {
        let thread = thread::current().id();
        let (mut sample, mut random) = {
            let mut shared = self.lock();
            if shared.waiting.remove(&thread).is_some() {
                return Err(HostError::Usage(
                    "before was called twice with no after between".into(),
                ));
            }
            (shared.spare.pop().unwrap_or_default(), shared.seeds.fork())
        };
        validity::check_time_step(dt)?;
        (sample.dt, sample.n_cells) = (dt as f32, cells.n_cells());
        sample.chosen.clear();
        sample.chosen.extend((0..sample.n_cells).filter(|_| random.f64() < self.fraction));
        sample.met.clear();
        sample.met.extend(sample.chosen.iter().map(|&cell| {
            std::array::from_fn(|index| value(cells, Column::Met(index), cell) as f32)
        }));
        self.read_states(cells, &sample.chosen, &mut sample.before);
        self.lock().waiting.insert(thread, sample);
        Ok(())
    }

    /// Writes the pairs of this thread's sample, except those that a step would reject.
    pub fn after<T: Float>(&self, cells: &dyn Cells<Value = T>) -> Result<(), HostError> {
        let waiting = self.lock().waiting.remove(&thread::current().id());
        let mut sample = waiting.ok_or_else(|| {
            HostError::Usage("after was called with no before on this thread".into())
        })?;
        if cells.n_cells() != sample.n_cells {
            let (now, then) = (cells.n_cells(), sample.n_cells);
            return Err(HostError::Usage(format!("after has {now} cells, but before had {then}")));
        }
        self.read_states(cells, &sample.chosen, &mut sample.after);
        let n_state = self.bins.n_state();
        let states = sample.before.chunks_exact(n_state).zip(sample.after.chunks_exact(n_state));
        let pairs = (sample.met.iter().zip(states))
            .map(|(met, (before, after))| Pair { dt: sample.dt, met, before, after })
            .filter(|pair| validity::check(pair.met, pair.before).is_ok())
            .filter(|pair| validity::check(pair.met, pair.after).is_ok());
        let mut shared = self.lock();
        let written = shared.writer.append(pairs);
        shared.spare.push(sample);
        written
    }

    /// Waits until the file is on the disk. Dropping the recorder loses no pair either.
    pub fn close(self) -> Result<(), HostError> {
        self.lock().writer.sync()
    }

    /// Further inert species are stored as the `oin` that has their volume, as a step sees them.
    fn read_states<T: Float>(
        &self,
        cells: &dyn Cells<Value = T>,
        chosen: &[usize],
        states: &mut Vec<f32>,
    ) {
        states.clear();
        for &cell in chosen {
            let start = states.len();
            let columns = (0..self.bins.n_state()).map(Column::State);
            states.extend(columns.map(|column| value(cells, column, cell) as f32));
            for (tracer, density) in cells.tracer_densities().iter().enumerate() {
                for bin in 0..self.bins.count() {
                    let volume = value(cells, Column::Tracer { tracer, bin }, cell) / density;
                    states[start + Bins::column(bin, aerosol::OIN)] +=
                        (volume * DENSITY[aerosol::OIN]) as f32;
                }
            }
        }
    }

    /// A panic elsewhere cannot leave the file or the samples half changed.
    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn value<T: Float>(cells: &dyn Cells<Value = T>, column: Column, cell: usize) -> f64 {
    let mut run = [T::default()];
    cells.read(column, cell, &mut run);
    run[0].widen()
}
