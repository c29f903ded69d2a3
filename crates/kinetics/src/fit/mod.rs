//! Ensembles of inputs that fit experiments. Only the full model decides what is a fit.

mod ensemble;
pub mod report;
mod screen;
mod search;

use aimaci_tables::Options;
use anyhow::{Result, ensure};
pub use ensemble::{Ensemble, Member, Screening, Spread};
pub use search::{Method, Progress, search};

use crate::Surrogate;
use crate::experiment::Experiment;
use crate::inputs::{Inputs, N_INPUTS, N_TIMES, RADIUS, Ranges};
use crate::setup::{Setup, names};

/// The error below which Berkemeier et al. (2023) accept a fit: times within about a third.
pub const THRESHOLD: f64 = 0.016;

/// Experiments, and the ranges in which to look for fits to them all.
pub struct Problem {
    /// What the setup file says.
    pub setup: Setup,
    /// Its experiments.
    pub experiments: Vec<Experiment>,
    /// The places of the inputs that are searched.
    pub free: Vec<usize>,
    /// A fit has a mean squared error in the decimal logarithms of its decay times below this.
    pub threshold: f64,
    ranges: Ranges,
}

impl Problem {
    /// Reads the experiments of a setup.
    pub fn new(setup: Setup, threshold: f64, options: &Options) -> Result<Problem> {
        ensure!(threshold > 0.0 && threshold.is_finite(), "the threshold must be above zero");
        ensure!(!setup.experiments.is_empty(), "the setup has no [[experiment]] to fit");
        let entries = setup.experiments.iter().enumerate();
        let experiments = entries.map(|(index, entry)| Experiment::load(entry, index, options));
        let experiments = experiments.collect::<Result<Vec<_>>>()?;
        let ranges = setup.ranges();
        for experiment in &experiments {
            let unknown = |index: usize| {
                index >= RADIUS
                    && experiment.conditions[index].is_none()
                    && setup.given[index].is_none()
            };
            let missing = names(unknown);
            ensure!(
                missing.is_empty(),
                "experiment `{}` needs a value for {missing}",
                experiment.name
            );
            setup.model.check(&experiment.under(&ranges.map(|[low, _]| low)))?;
        }
        let is_free = |&index: &usize| {
            let open = |experiment: &Experiment| experiment.conditions[index].is_none();
            ranges[index][0] < ranges[index][1] && experiments.iter().any(open)
        };
        let free: Vec<usize> = (0..N_INPUTS).filter(is_free).collect();
        ensure!(!free.is_empty(), "every input is fixed, so there is nothing to fit");
        Ok(Problem { setup, experiments, free, threshold, ranges })
    }

    /// Why a surrogate may suggest poorly here, and miss fits.
    pub fn doubts_about(&self, surrogate: &Surrogate) -> Vec<String> {
        let ends = [0, 1].map(|end| self.ranges.map(|range| range[end]));
        let corners = self.experiments.iter().flat_map(|one| ends.map(|end| one.under(&end)));
        let flags = corners.fold(0, |flags, corner| flags | surrogate.outside(&corner));
        let outside = names(|index| flags >> index & 1 == 1);
        let doubts = [
            (flags != 0)
                .then(|| format!("the surrogate was not trained on these values of {outside}")),
            (surrogate.card().constants != self.setup.model.constants)
                .then(|| "the surrogate was trained with other constants".to_owned()),
        ];
        let advice = |doubt| {
            format!("{doubt}, so it may miss fits; train one on this setup, or use another method")
        };
        doubts.into_iter().flatten().map(advice).collect()
    }

    /// The full model's error for these inputs. Once it is sure to exceed `bound`, the remaining
    /// experiments are skipped, and it is infinite.
    pub fn error(&self, inputs: &Inputs, bound: f64) -> Result<f64> {
        let (mut error, weight) = (0.0, self.weight());
        for experiment in &self.experiments {
            let times = self.setup.model.decay_times(&experiment.under(inputs))?;
            error += weight * squared_error(&log_targets(experiment), times.map(f64::log10));
            if error > bound {
                return Ok(f64::INFINITY);
            }
        }
        Ok(error)
    }

    /// Each known decay time counts the same.
    fn weight(&self) -> f64 {
        1.0 / self.experiments.iter().flat_map(|one| one.times).flatten().count() as f64
    }
}

fn log_targets(experiment: &Experiment) -> [Option<f64>; N_TIMES] {
    experiment.times.map(|time| time.map(f64::log10))
}

fn squared_error(targets: &[Option<f64>; N_TIMES], logs: [f64; N_TIMES]) -> f64 {
    targets
        .iter()
        .zip(logs)
        .map(|(target, log)| target.map_or(0.0, |target| (log - target).powi(2)))
        .sum()
}
