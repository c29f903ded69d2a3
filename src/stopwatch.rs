//! Where the time of a step goes. A step only tests a flag at each stage, unless it is measured.

use std::cell::RefCell;
use std::time::{Duration, Instant};

/// A part of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Reading and checking the host's cells, and making room to work.
    Gather,
    /// The first guess.
    Guess,
    /// The features and their scaling.
    Features,
    /// The network; with any other engine than the native one, the whole emulator.
    Network,
    /// The budget head.
    Head,
    /// Remapping, nucleation and coagulation.
    Dynamics,
    /// Choosing the cells to hand over.
    Screen,
    /// The reference solver.
    Solver,
    /// Closing the budgets, and writing the host's cells.
    Scatter,
}

/// The number of [`Stage`]s.
pub const N_STAGES: usize = Stage::Scatter as usize + 1;

struct Laps {
    stage: Stage,
    since: Instant,
    totals: [Duration; N_STAGES],
}

thread_local! {
    static LAPS: RefCell<Option<Laps>> = const { RefCell::new(None) };
}

impl Stage {
    /// Counts this thread's time towards the stage from now on.
    #[inline(never)]
    pub(crate) fn begin(self) {
        LAPS.with_borrow_mut(|laps| {
            if let Some(Laps { stage, since, totals }) = laps {
                let now = Instant::now();
                totals[*stage as usize] += now - *since;
                (*stage, *since) = (self, now);
            }
        });
    }
}

/// The elapsed time that the steps in `work` spend on this thread in each [`Stage`].
pub fn measure(work: impl FnOnce()) -> [Duration; N_STAGES] {
    let totals = [Duration::ZERO; N_STAGES];
    LAPS.set(Some(Laps { stage: Stage::Gather, since: Instant::now(), totals }));
    work();
    Stage::Gather.begin();
    LAPS.take().map_or(totals, |laps| laps.totals)
}
