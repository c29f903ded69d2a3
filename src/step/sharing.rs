//! Shares a step's cells among threads, which last only as long as the step.

use std::panic::resume_unwind;
use std::sync::Mutex;
use std::thread;

use super::environment::{Subnormals, with_default_environment};
use super::{Cells, Report};
use crate::Error;

/// Neighbouring cells of a step, and where their outcomes go.
pub(crate) struct Part<'a, C> {
    /// The number of the first of them in the whole step.
    pub first: usize,
    pub cells: C,
    pub outcome: Option<&'a mut [u8]>,
}

/// The cells that no thread has taken yet.
pub(crate) struct Queue<'a, C>(Mutex<Part<'a, C>>);

impl<'a, C: Cells> Queue<'a, C> {
    pub fn new(cells: C, outcome: Option<&'a mut [u8]>) -> Self {
        Queue(Mutex::new(Part { first: 0, cells, outcome }))
    }

    /// The next cells, at most `most` of them, unless none are left.
    pub fn take(&self, most: usize) -> Option<Part<'a, C>> {
        let mut rest = self.0.lock().ok()?;
        let (first, count) = (rest.first, most.min(rest.cells.n_cells()));
        rest.first += count;
        (count > 0).then(|| Part {
            first,
            cells: rest.cells.take_front(count),
            outcome: rest.outcome.as_mut().and_then(|outcome| outcome.split_off_mut(..count)),
        })
    }
}

/// Runs `work` for the first worker on this thread, and for each other on a thread of its own.
///
/// Workers must draw on one [`Queue`], so that the rest make up for a thread that the system refuses.
pub(crate) fn on_threads<W: Send>(
    workers: impl IntoIterator<Item = W, IntoIter: ExactSizeIterator>,
    work: impl Fn(W) -> Result<Report, Error> + Sync,
) -> Result<Report, Error> {
    let mut workers = workers.into_iter();
    let Some(own) = workers.next() else { return Ok(Report::default()) };
    if workers.len() == 0 {
        return work(own);
    }
    let work = &work;
    thread::scope(|scope| {
        let start = |worker| {
            let run = move || with_default_environment(Subnormals::Kept, || work(worker));
            thread::Builder::new().name("aimaci".into()).spawn_scoped(scope, run).ok()
        };
        let others: Vec<_> = workers.map_while(start).collect();
        others.into_iter().fold(work(own), |report, other| {
            let other = other.join().unwrap_or_else(|panic| resume_unwind(panic));
            Ok(report?.with(other?, 0))
        })
    })
}
