//! Cells as they travel to a GPU and back.

use crate::species::{Bins, N_MET};
use crate::step::{Column, ColumnMajor, Float, Outcome, Report, Step};
use crate::{Error, Solver};

/// The shape of some cells in the host's precision: a column of `n_cells` values for the meteorology,
/// the state and each bin of each tracer, and after those a byte for each cell's outcome.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub bins: Bins,
    pub tracer_densities: &'a [f64],
    pub n_cells: usize,
}

impl Batch<'_> {
    /// The same columns for another number of cells.
    pub fn of(self, n_cells: usize) -> Self {
        Batch { n_cells, ..self }
    }

    pub fn n_columns(self) -> usize {
        N_MET + self.bins.n_state() + self.tracer_densities.len() * self.bins.count()
    }

    pub fn n_values(self) -> usize {
        self.n_columns() * self.n_cells
    }

    /// The bytes of the columns, and so the offset of the outcomes.
    pub fn value_bytes<T>(self) -> usize {
        self.n_values() * size_of::<T>()
    }

    pub fn bytes<T>(self) -> usize {
        self.value_bytes::<T>() + self.n_cells
    }

    pub fn columns(self) -> impl Iterator<Item = Column> {
        Column::all(self.bins, self.tracer_densities.len())
    }

    /// Steps cells that [`tally`] picked. The reference solver takes the valid ones, and the report
    /// says only what is wrong with the other, under the number that it was picked by.
    pub fn solve<T: Float>(
        self,
        step: &Step,
        values: &mut [T],
        picks: &[u32],
    ) -> Result<Report, Error> {
        let (met, rest) = values.split_at_mut(N_MET * self.n_cells);
        let (state, tracers) = rest.split_at_mut(self.bins.n_state() * self.n_cells);
        let cells =
            ColumnMajor::new(self.bins, met, state)?.with_tracers(tracers, self.tracer_densities);
        let lengths = picks.iter().filter_map(|&cell| step.lengths.get(cell as usize).copied());
        let lengths = &Vec::from_iter(lengths);
        let solving = Step { lengths, solver: Solver::Reference, emulator: None, ..*step };
        let mut first_rejected = solving.run(cells, None)?.first_rejected;
        first_rejected
            .iter_mut()
            .for_each(|rejection| rejection.cell = picks[rejection.cell] as usize);
        Ok(Report { first_rejected, ..Report::default() })
    }
}

/// Counts a batch's outcomes, and picks the cells that the CPU must see: those for the reference
/// solver, and the first that was rejected.
pub fn tally(outcomes: &[u8], picks: &mut Vec<u32>) -> Report {
    /// Cells that are passed over together, since nearly all are emulated.
    const RUN: usize = 16;
    let mut report = Report::default();
    report.counts[Outcome::Emulated as usize] = outcomes.len();
    picks.clear();
    let runs = (0..).step_by(RUN).zip(outcomes.chunks(RUN));
    for (first, run) in runs.filter(|(_, run)| **run != [Outcome::Emulated as u8; RUN]) {
        for (cell, &outcome) in (first..).zip(run) {
            report.counts[Outcome::Emulated as usize] -= 1;
            report.counts[usize::from(outcome)] += 1;
            let is_first_rejected =
                outcome == Outcome::Rejected as u8 && report.count(Outcome::Rejected) == 1;
            if outcome == Outcome::Solved as u8 || is_first_rejected {
                picks.push(cell);
            }
        }
    }
    report
}
