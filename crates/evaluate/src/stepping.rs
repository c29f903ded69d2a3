//! Steps cells that each have their own step length, and counts what became of them.

use std::time::Instant;

use aimaci::{Float, Outcome, Scheme};
use aimaci_records::select_cells;
use anyhow::Result;
use ndarray::{Array2, ArrayView2};
use serde::Serialize;

/// A scheme, for cells as files hold them.
pub struct Stepper {
    /// What advances the cells.
    pub scheme: Scheme,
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
    /// Elapsed time inside the scheme.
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

impl Stepper {
    /// Advances each cell by its `dt`; a cell whose `dt` is NaN is rejected. The arrays have a row
    /// for each variable.
    pub fn advance<T: Float>(
        &self,
        dt: &[f64],
        met: ArrayView2<T>,
        state: &mut Array2<T>,
    ) -> Result<Stepped> {
        let missing: Vec<usize> = (0..dt.len()).filter(|&cell| dt[cell].is_nan()).collect();
        if let (Some(met), Some(state)) = (met.as_slice(), state.as_slice_mut())
            && missing.is_empty()
            && dt.is_sorted()
        {
            return self.run(dt, met, state, |cell| cell);
        }

        // The scheme is quickest when like steps lie together.
        let mut order: Vec<usize> = (0..dt.len()).filter(|&cell| !dt[cell].is_nan()).collect();
        order.sort_by(|&one, &other| dt[one].total_cmp(&dt[other]));
        let sorted_dt: Vec<f64> = order.iter().map(|&cell| dt[cell]).collect();
        let (met, mut sorted) = (select_cells(met, &order), select_cells(state.view(), &order));
        let arrays = met.as_slice().zip(sorted.as_slice_mut());
        let (met, columns) = arrays.expect("selected cells are in standard layout");
        let mut stepped = self.run(&sorted_dt, met, columns, |place| order[place])?;
        for (mut row, results) in state.rows_mut().into_iter().zip(sorted.rows()) {
            order.iter().zip(results).for_each(|(&cell, &value)| row[cell] = value);
        }

        let first_missing = missing.first().map(|&cell| (cell, "dt is missing".to_owned()));
        stepped.first_rejected = stepped.first_rejected.into_iter().chain(first_missing).min();
        stepped.tally.rejected += missing.len();
        stepped.unchanged.extend(missing);
        stepped.unchanged.sort_unstable();
        Ok(stepped)
    }

    /// `cell_at` gives the caller's number for each place in the arrays.
    fn run<T: Float>(
        &self,
        dt: &[f64],
        met: &[T],
        state: &mut [T],
        cell_at: impl Fn(usize) -> usize,
    ) -> Result<Stepped> {
        let mut outcomes = vec![0; dt.len()];
        let start = Instant::now();
        let report = self.scheme.step_each(dt, met, state, Some(&mut outcomes))?;
        let seconds = start.elapsed().as_secs_f64();
        let [emulated, solved, rejected, flagged] = report.counts;

        let places = |wanted: &'static [Outcome]| {
            let outcomes = &outcomes;
            (0..dt.len()).filter(move |&place| wanted.iter().any(|&it| it as u8 == outcomes[place]))
        };
        // A rejected cell keeps its values, so its fault can be found again.
        let fault = |place: usize| {
            let cell = |all: &[T]| all[place..].iter().step_by(dt.len()).copied().collect();
            let [met, state]: [Vec<T>; 2] = [met, state].map(cell);
            Some((cell_at(place), aimaci::validity::check(&met, &state).err()?.to_string()))
        };
        let first = places(&[Outcome::Rejected]).min_by_key(|&place| cell_at(place));
        Ok(Stepped {
            tally: Tally { emulated, solved, rejected, flagged, seconds },
            unchanged: places(&[Outcome::Rejected, Outcome::Flagged]).map(&cell_at).collect(),
            first_rejected: first.and_then(fault),
        })
    }
}
