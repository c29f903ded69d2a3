//! The surrogate's pass over millions of log-uniform sets.

use rand::RngExt;
use rayon::prelude::*;

use super::{Problem, Progress, Screening, log_targets, squared_error};
use crate::Surrogate;
use crate::dice::{Place, stream};
use crate::inputs::{N_INPUTS, N_TIMES};

/// Sets from one stream of random numbers.
const PART: usize = 1 << 16;
/// Parts whose suggestions are in memory at once.
const WAVE: usize = 128;
/// Sets that meet each experiment together.
const BATCH: usize = 2048;

#[derive(Clone, Copy)]
struct Candidate {
    place: [f32; N_INPUTS],
    error: f64,
}

/// The first `wanted` sets that the surrogate takes for fits, which are a fair sample of them all.
/// If there are none, its best set is given, so that a user learns how far off a fit is.
pub(super) fn screen(
    problem: &Problem,
    surrogate: &Surrogate,
    screened: usize,
    wanted: usize,
    seed: u64,
    progress: &(dyn Fn(Progress) + Sync),
) -> (Vec<Place>, Screening) {
    let (mut kept, mut suggested, mut best) = (Vec::new(), 0, None);
    let parts = screened.div_ceil(PART);
    for first in (0..parts).step_by(WAVE) {
        let part = |index: usize| {
            let count = PART.min(screened - index * PART);
            let mut found = screen_part(problem, surrogate, count, seed, index);
            progress(Progress::Done(count));
            let count = found.0.len();
            found.0.truncate(wanted - kept.len());
            (found, count)
        };
        let wave: Vec<_> = (first..parts.min(first + WAVE)).into_par_iter().map(part).collect();
        for ((suggestions, part_best), count) in wave {
            suggested += count;
            kept.extend(suggestions.into_iter().take(wanted - kept.len()));
            best = least(best.into_iter().chain(part_best));
        }
    }
    kept.extend(best.filter(|_| suggested == 0));
    let places = kept.iter().map(|candidate| candidate.place.map(f64::from)).collect();
    (places, Screening { screened, suggested })
}

/// The suggestions among a part's sets, and its best set. A set whose error is already too large
/// for either meets no more experiments.
fn screen_part(
    problem: &Problem,
    surrogate: &Surrogate,
    count: usize,
    seed: u64,
    index: usize,
) -> (Vec<Candidate>, Option<Candidate>) {
    let (mut random, weight) = (stream(seed, index), problem.weight());
    let (mut suggestions, mut best) = (Vec::new(), None::<Candidate>);
    let (mut inputs, mut times) = (Vec::with_capacity(BATCH), [[0.0; N_TIMES]; BATCH]);
    for first in (0..count).step_by(BATCH) {
        let mut batch =
            vec![Candidate { place: [0.0; N_INPUTS], error: 0.0 }; BATCH.min(count - first)];
        for candidate in &mut batch {
            problem.free.iter().for_each(|&input| candidate.place[input] = random.random());
        }
        let bound = best.map_or(f64::INFINITY, |best| best.error.max(problem.threshold));
        for experiment in &problem.experiments {
            let [low, high] = [0, 1].map(|end| {
                experiment.under(&problem.ranges.map(|range| range[end])).map(Surrogate::log_input)
            });
            inputs.clear();
            inputs.extend(batch.iter().map(|candidate| {
                std::array::from_fn(|at| low[at] + (high[at] - low[at]) * candidate.place[at])
            }));
            surrogate.log_times(&inputs, &mut times[..batch.len()]);
            let targets = log_targets(experiment);
            for (candidate, logs) in batch.iter_mut().zip(&times) {
                candidate.error += weight * squared_error(&targets, logs.map(f64::from));
            }
            batch.retain(|candidate| candidate.error <= bound);
        }
        best = least(best.into_iter().chain(batch.iter().copied()));
        suggestions.extend(batch.into_iter().filter(|one| one.error < problem.threshold));
    }
    (suggestions, best)
}

fn least(candidates: impl Iterator<Item = Candidate>) -> Option<Candidate> {
    candidates.min_by(|a, b| a.error.total_cmp(&b.error))
}
