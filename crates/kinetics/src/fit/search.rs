//! The three ways to choose the sets that the full model tries.

use anyhow::{Result, ensure};
use rand::RngExt;
use rayon::prelude::*;

use super::screen::screen;
use super::{Ensemble, Problem};
use crate::Surrogate;
use crate::dice::{Place, draw, inputs_at, normal, stream};
use crate::inputs::Inputs;

const MOST_RUNS: usize = 100_000_000;
const MOST_SCREENED: usize = 100_000_000_000;
/// Work is cut in the same way for any number of threads, and so gives the same result.
const RUNS_IN_PART: usize = 256;
const CHAINS: usize = 8;

/// How sets are chosen.
#[derive(Clone, Copy)]
pub enum Method<'a> {
    /// Log-uniformly.
    Random,
    /// By Metropolis-Hastings chains on the density `exp(-error / threshold)`.
    Metropolis {
        /// The standard deviation of a step, as a share of each logarithmic range.
        step: f64,
    },
    /// Log-uniformly, but only those that a surrogate takes for fits are tried.
    Suggested {
        /// The surrogate.
        surrogate: &'a Surrogate,
        /// How many sets it scores.
        screened: usize,
    },
}

/// What a search tells as it goes.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    /// A stage begins, with this name and this many sets.
    Stage(&'static str, usize),
    /// This many more of them are done.
    Done(usize),
}

/// Looks for fits, with at most `runs` sets for the full model.
pub fn search(
    problem: &Problem,
    method: Method,
    runs: usize,
    seed: u64,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Ensemble> {
    ensure!((1..=MOST_RUNS).contains(&runs), "there must be 1 to 100,000,000 runs");
    let try_each = |count: usize, set: &(dyn Fn(usize) -> Inputs + Sync)| {
        progress(Progress::Stage("solving", count));
        let part = |first: usize| {
            let mut part = Ensemble::default();
            for index in first..count.min(first + RUNS_IN_PART) {
                part.attempt(problem, set(index), 0.0);
            }
            progress(Progress::Done(part.runs));
            part
        };
        Ensemble::joined((0..count).into_par_iter().step_by(RUNS_IN_PART).map(part).collect())
    };
    Ok(match method {
        Method::Random => try_each(runs, &|index| draw(&problem.ranges, seed, index)),
        Method::Metropolis { step } => {
            ensure!(step > 0.0 && step <= 1.0, "the step must be above 0 and at most 1");
            progress(Progress::Stage("solving", runs));
            let walk = |index| chain(problem, step, (runs + index) / CHAINS, seed, index, progress);
            Ensemble::joined((0..CHAINS).into_par_iter().map(walk).collect())
        }
        Method::Suggested { surrogate, screened } => {
            ensure!((1..=MOST_SCREENED).contains(&screened), "1 to 1e11 sets can be screened");
            progress(Progress::Stage("screening", screened));
            let (places, screening) = screen(problem, surrogate, screened, runs, seed, progress);
            let ensemble =
                try_each(places.len(), &|index| inputs_at(&problem.ranges, &places[index]));
            Ensemble { screening: Some(screening), ..ensemble }
        }
    })
}

/// Every proposal that is a fit joins the ensemble, whether or not the chain moves to it.
fn chain(
    problem: &Problem,
    step: f64,
    runs: usize,
    seed: u64,
    index: usize,
    progress: &(dyn Fn(Progress) + Sync),
) -> Ensemble {
    let (mut random, mut found) = (stream(seed, index), Ensemble::default());
    let (mut place, mut error): (Place, _) = (random.random(), f64::INFINITY);
    for _ in 0..runs {
        // Reflection at the ends keeps proposals symmetric.
        let proposal =
            place.map(|at| 1.0 - ((at + step * normal(&mut random)).rem_euclid(2.0) - 1.0).abs());
        // Drawing the limit first lets a hopeless proposal stop at its first experiment.
        let limit = error - problem.threshold * (1.0 - random.random::<f64>()).ln();
        let proposed = found.attempt(problem, inputs_at(&problem.ranges, &proposal), limit);
        if proposed <= limit {
            (place, error) = (proposal, proposed);
        }
        progress(Progress::Done(1));
    }
    found
}
