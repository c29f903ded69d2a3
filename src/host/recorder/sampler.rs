//! Picks cells before a host's step and pairs them with their state after it.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use super::{EXTENSION, Pair, Writer};
use crate::host::HostError;
use crate::species::{Bins, DENSITY, N_MET, aerosol};
use crate::step::{Cells, Column, Float, TILE};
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
    met: Vec<f32>,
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
        sample.met.resize(sample.chosen.len() * N_MET, 0.0);
        for index in 0..N_MET {
            let store = |row: usize, value| sample.met[row * N_MET + index] = value as f32;
            read(cells, Column::Met(index), &sample.chosen, store);
        }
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
        let pairs = (sample.met.as_chunks().0.iter().zip(states))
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
        let n_state = self.bins.n_state();
        states.resize(chosen.len() * n_state, 0.0);
        // A few cells at a time, so that their rows stay in cache.
        for (chosen, states) in chosen.chunks(TILE).zip(states.chunks_mut(TILE * n_state)) {
            for column in 0..n_state {
                let store = |row: usize, value| states[row * n_state + column] = value as f32;
                read(cells, Column::State(column), chosen, store);
            }
            for (tracer, density) in cells.tracer_densities().iter().enumerate() {
                for bin in 0..self.bins.count() {
                    read(cells, Column::Tracer { tracer, bin }, chosen, |row, mass| {
                        states[row * n_state + Bins::column(bin, aerosol::OIN)] +=
                            (mass / density * DENSITY[aerosol::OIN]) as f32;
                    });
                }
            }
        }
    }

    /// A panic elsewhere cannot leave the file or the samples half changed.
    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Hands `store` the place in `chosen` and the value of each cell. Neighbours are read together.
fn read<T: Float>(
    cells: &dyn Cells<Value = T>,
    column: Column,
    chosen: &[usize],
    mut store: impl FnMut(usize, f64),
) {
    let (mut values, mut row) = ([T::default(); TILE], 0);
    for run in chosen.chunks(TILE).flat_map(|some| some.chunk_by(|cell, next| cell + 1 == *next)) {
        let values = &mut values[..run.len()];
        cells.read(column, run[0], values);
        for value in values {
            store(row, value.widen());
            row += 1;
        }
    }
}
