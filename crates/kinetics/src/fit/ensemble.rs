//! What a search has found.

use aimaci_tables::Writer;
use anyhow::Result;
use serde::Serialize;

use super::Problem;
use crate::dice::rounded;
use crate::inputs::{INPUTS, Inputs};

/// A set of inputs that the full model has scored on every experiment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    /// The experiments' conditions take the place of some.
    pub inputs: Inputs,
    /// The mean squared error in the decimal logarithms of the decay times.
    pub error: f64,
}

/// The fits, and what it took to find them.
#[derive(Clone, Debug, Default)]
pub struct Ensemble {
    /// The fits, best first.
    pub members: Vec<Member>,
    /// The best set, even if it is no fit.
    pub best: Option<Member>,
    /// How many sets the full model tried.
    pub runs: usize,
    /// The sets on which it failed, and why.
    pub failures: Vec<String>,
    /// What the surrogate did, if one was used.
    pub screening: Option<Screening>,
}

/// The surrogate's part in a search.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Screening {
    /// How many sets it scored.
    pub screened: usize,
    /// How many of them it took for fits.
    pub suggested: usize,
}

/// Where the fits lie in one input.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spread {
    /// The input.
    pub name: &'static str,
    /// Its lowest value, its 5th, 50th and 95th percentiles, and its highest.
    pub percentiles: [f64; 5],
    /// Its value in the best fit.
    pub best: f64,
}

impl Ensemble {
    /// Runs the full model on a set, and gives its error if that is below `bound`, a fit's, or the
    /// best so far. Any other error, and a failure's, may be given as infinite.
    pub(super) fn attempt(&mut self, problem: &Problem, inputs: Inputs, bound: f64) -> f64 {
        self.runs += 1;
        let record = self.best.map_or(f64::INFINITY, |best| best.error);
        let error = problem.error(&inputs, bound.max(problem.threshold).max(record));
        let error = error.unwrap_or_else(|cause| {
            let value = |&index: &usize| format!("{}={:e}", INPUTS[index].name, inputs[index]);
            let values: Vec<_> = problem.free.iter().map(value).collect();
            self.failures.push(format!("{}: {cause}", values.join(" ")));
            f64::INFINITY
        });
        if error < record {
            self.best = Some(Member { inputs, error });
        }
        if error < problem.threshold {
            self.members.push(Member { inputs, error });
        }
        error
    }

    /// Joins the parts of a search, in their order.
    pub(super) fn joined(parts: Vec<Ensemble>) -> Ensemble {
        let by_error = |a: &Member, b: &Member| a.error.total_cmp(&b.error);
        let best = parts.iter().filter_map(|part| part.best).min_by(by_error);
        let mut all = Ensemble { best, ..Ensemble::default() };
        for part in parts {
            all.runs += part.runs;
            all.members.extend(part.members);
            all.failures.extend(part.failures);
        }
        all.members.sort_by(by_error);
        all
    }

    /// For each free input; none without fits.
    pub fn spreads(&self, problem: &Problem) -> Vec<Spread> {
        let Some(best) = self.members.first() else { return Vec::new() };
        let spread = |&index: &usize| {
            let mut values: Vec<f64> = self.members.iter().map(|one| one.inputs[index]).collect();
            values.sort_by(f64::total_cmp);
            let percentiles =
                [0, 5, 50, 95, 100].map(|at| values[((values.len() - 1) * at + 50) / 100]);
            Spread { name: INPUTS[index].name, percentiles, best: best.inputs[index] }
        };
        problem.free.iter().map(spread).collect()
    }

    /// A table with the free inputs and the error of each fit.
    pub fn to_csv(&self, problem: &Problem) -> Result<Vec<u8>> {
        let headings = problem.free.iter().map(|&index| INPUTS[index].heading());
        let mut table = Writer::new(Vec::new(), headings.chain(["error".to_owned()]))?;
        for member in &self.members {
            let values = problem.free.iter().map(|&index| member.inputs[index]);
            table.row(values.chain([rounded(member.error)]))?;
        }
        table.finish()
    }
}
