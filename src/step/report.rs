//! What became of the cells in a step.

use std::fmt;

use crate::validity::Fault;

/// What became of one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Outcome {
    /// Advanced by the emulator.
    Emulated = 0,
    /// Advanced by the reference solver.
    Solved = 1,
    /// Not valid, and left as it was.
    Rejected = 2,
    /// Not trusted to the emulator, and left as it was for the host's own scheme.
    Flagged = 3,
}

/// What became of the cells in a step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Report {
    /// The number of cells with each [`Outcome`], indexed by its value.
    pub counts: [usize; 4],
    /// The first cell that was rejected, if any was.
    pub first_rejected: Option<Rejection>,
}

impl Report {
    /// The number of cells with this outcome.
    pub fn count(&self, outcome: Outcome) -> usize {
        self.counts[outcome as usize]
    }

    /// Adds the report on other cells, which were numbered from `first`.
    pub(crate) fn with(self, other: Report, first: usize) -> Report {
        let theirs = other.first_rejected.map(|it| Rejection { cell: first + it.cell, ..it });
        Report {
            counts: std::array::from_fn(|index| self.counts[index] + other.counts[index]),
            first_rejected: self.first_rejected.into_iter().chain(theirs).min_by_key(|it| it.cell),
        }
    }
}

/// A cell that was not valid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rejection {
    /// The cell, counted from zero.
    pub cell: usize,
    /// What is wrong with it.
    pub fault: Fault,
}

impl fmt::Display for Rejection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cell {} (counting from 1) was rejected: {}", self.cell + 1, self.fault)
    }
}
