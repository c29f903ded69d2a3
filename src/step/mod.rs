//! One step over a host's cells: gather a tile, emulate, screen, hand over, scatter.

mod cells;
pub mod environment;
mod gathered;
mod report;
pub(crate) mod sharing;
mod tile;

pub use cells::{Cells, Column, Float};
pub(crate) use cells::{ColumnMajor, DICE_FACTOR, DROPPED_BITS};
pub use report::{Outcome, Rejection, Report};
pub(crate) use tile::Tile;
pub use tile::{Run, TILE};

use self::environment::{Subnormals, with_default_environment};
use self::gathered::Gathered;
use self::sharing::{Queue, on_threads};
use crate::engine::{Emulator, Schedule};
use crate::native::InstructionSet;
use crate::species::Bins;
use crate::stopwatch::Stage;
use crate::{Error, Solver};

/// The longest step accepted, s: 30 days.
pub const LONGEST_STEP: f64 = 30.0 * 86_400.0;

/// Amounts below this are hidden from the engines, whose products of them would underflow.
/// Closing the budgets puts them back.
pub const NEGLIGIBLE: f64 = 1e-25;

/// The most threads that a step may be given.
pub const MOST_THREADS: usize = 1024;

/// The most tiles that a thread takes at a time, unless its engine wants more: a few milliseconds.
const TILES_IN_A_PART: usize = 16;

/// What is the same for every cell of a step.
pub(crate) struct Step<'a> {
    pub bins: Bins,
    pub dt: f64,
    /// The step of each cell if they differ, or else empty. All have the schedule of `dt`.
    pub lengths: &'a [f64],
    pub solver: Solver,
    pub threads: usize,
    /// `None` where the emulator has no part in this step.
    pub emulator: Option<(&'a dyn Emulator, Schedule)>,
}

impl Step<'_> {
    pub fn run<C: Cells>(&self, mut cells: C, outcome: Option<&mut [u8]>) -> Result<Report, Error> {
        let n_tiles = cells.n_cells().div_ceil(TILE);
        let threads = self.threads.min(n_tiles);
        if threads <= 1 {
            return self.run_here(&mut cells, outcome);
        }
        // Many parts for each thread even out the cells that are handed over.
        let tiles = (n_tiles / (16 * threads)).clamp(1, TILES_IN_A_PART);
        let tiles = tiles.max(self.tiles_per_batch().min(n_tiles.div_ceil(threads)));
        let queue = Queue::new(cells, outcome);
        on_threads(0..threads, |_| {
            let mut report = Report::default();
            while let Some(mut part) = queue.take(tiles * TILE) {
                let step = self.starting_at(part.first);
                report = report.with(step.run_here(&mut part.cells, part.outcome)?, part.first);
            }
            Ok(report)
        })
    }

    /// The same step for the cells from this one on.
    pub fn starting_at(&self, cell: usize) -> Step<'_> {
        Step { lengths: self.lengths_from(cell), ..*self }
    }

    fn lengths_from(&self, cell: usize) -> &[f64] {
        self.lengths.get(cell..).unwrap_or_default()
    }

    fn tiles_per_batch(&self) -> usize {
        self.emulator.map_or(1, |(emulator, _)| emulator.tiles_per_batch())
    }

    /// Steps the cells on the calling thread.
    fn run_here<T: Float>(
        &self,
        cells: &mut dyn Cells<Value = T>,
        outcome: Option<&mut [u8]>,
    ) -> Result<Report, Error> {
        match self.tiles_per_batch().min(cells.n_cells().div_ceil(TILE)) {
            // The native engine's one tile is on the stack, so that a step allocates nothing.
            0 | 1 => self.run_batches(
                cells,
                outcome,
                &mut [Gathered::new(self.bins)],
                &mut [Tile::EMPTY],
            ),
            n => self.run_batches(
                cells,
                outcome,
                &mut vec![Gathered::new(self.bins); n],
                &mut vec![Tile::EMPTY; n],
            ),
        }
    }

    fn run_batches<T: Float>(
        &self,
        cells: &mut dyn Cells<Value = T>,
        mut outcome: Option<&mut [u8]>,
        gathered: &mut [Gathered<T>],
        tiles: &mut [Tile],
    ) -> Result<Report, Error> {
        let mut report = Report::default();
        let n_cells = cells.n_cells();
        for start in (0..n_cells).step_by(tiles.len() * TILE) {
            let n_tiles = tiles.len().min((n_cells - start).div_ceil(TILE));
            let (gathered, tiles) = (&mut gathered[..n_tiles], &mut tiles[..n_tiles]);
            for (index, gathered) in gathered.iter_mut().enumerate() {
                Stage::Gather.begin();
                gathered.read(cells, start + index * TILE);
                gathered.dt = [self.dt; TILE];
                for (dt, own) in gathered.dt.iter_mut().zip(self.lengths_from(start + index * TILE))
                {
                    *dt = *own;
                }
            }
            self.advance(gathered, tiles, !cells.tracer_densities().is_empty())?;
            for (index, (gathered, tile)) in gathered.iter_mut().zip(tiles).enumerate() {
                Stage::Scatter.begin();
                gathered.write(cells, tile);
                report.first_rejected = report.first_rejected.or(gathered.first_rejected);
                for (lane, &result) in gathered.outcomes().iter().enumerate() {
                    report.counts[result as usize] += 1;
                    if let Some(outcome) = &mut outcome {
                        outcome[start + index * TILE + lane] = result as u8;
                    }
                }
            }
        }
        Ok(report)
    }

    fn advance<T: Float>(
        &self,
        gathered: &mut [Gathered<T>],
        tiles: &mut [Tile],
        with_tracers: bool,
    ) -> Result<(), Error> {
        let instructions = InstructionSet::best();
        if let Some((emulator, schedule)) = self.emulator {
            for (gathered, tile) in gathered.iter().zip(&mut *tiles) {
                instructions.widen(
                    #[inline(always)]
                    || gathered.fill(tile, schedule.repeats),
                );
            }
            Stage::Network.begin();
            with_default_environment(Subnormals::Flushed, || emulator.advance(tiles, schedule))?;
        }
        let (untrusted, most_doubt) = (self.solver.untrusted(), self.solver.most_doubt());
        for (gathered, tile) in gathered.iter_mut().zip(tiles) {
            Stage::Screen.begin();
            match self.emulator {
                Some((emulator, _)) => instructions.widen(
                    #[inline(always)]
                    || {
                        tile.doubt_what_is_not_finite(self.bins.n_state());
                        gathered.divert(untrusted, |lane| tile.doubt[lane] > most_doubt);
                        Stage::Scatter.begin();
                        gathered.accept(tile, emulator.card().form.conserves(), with_tracers);
                    },
                ),
                None => gathered.divert(untrusted, |_| true),
            }
            Stage::Solver.begin();
            gathered.solve(tile, with_tracers);
        }
        Ok(())
    }
}
