//! Trains a surrogate, after choosing its size by k-fold cross-validation.

use std::collections::BTreeMap;
use std::ops::Range;

use aimaci::model::Tensors;
use aimaci_kinetics_surrogate::FORMAT_VERSION;
use aimaci_kinetics_surrogate::features::{Estimator, N_FEATURES};
use aimaci_train::{Optimiser, Plan, Progress, Schedule, Task, Weights, fit, initial};
use anyhow::{Result, ensure};
use rand::seq::SliceRandom;
use serde::Serialize;
use tch::{Reduction, Tensor};

use crate::dice::stream;
use crate::inputs::{INPUTS, N_TIMES};
use crate::samples::{Samples, Score};
use crate::setup::Setup;
use crate::{Card, Size, Surrogate};

const FEWEST_SAMPLES: usize = 200;
const BATCH: usize = 512;
const RATE: f64 = 0.01;
/// Errors are scaled by this in the loss, so that late gradients stay above the optimiser's floor.
const GAIN: f64 = 10.0;

/// How to train.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The sizes to choose among. One alone is not cross-validated.
    pub sizes: Vec<Size>,
    /// Into how many parts cross-validation cuts the samples.
    pub folds: usize,
    /// The smallest size whose root-mean-square error in log10 times is below this is chosen, or
    /// else the most accurate.
    pub target: f64,
    /// The optimiser's updates in each fold.
    pub fold_updates: usize,
    /// Those for the final network, which learns from all samples.
    pub updates: usize,
    /// Fixes the first weights, the folds and the order of the samples.
    pub seed: u64,
}

/// How one size did on samples that it had not seen.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Trial {
    /// The size.
    pub size: Size,
    /// Over all folds.
    pub score: Score,
}

impl Settings {
    /// The updates of a whole run.
    pub fn all_updates(&self) -> usize {
        let trials = if self.sizes.len() > 1 { self.sizes.len() } else { 0 };
        trials
            .saturating_mul(self.folds)
            .saturating_mul(self.fold_updates)
            .saturating_add(self.updates)
    }

    fn check(&self, samples: &Samples, setup: &Setup) -> Result<()> {
        ensure!(!self.sizes.is_empty(), "there must be a size to train");
        ensure!((2..=20).contains(&self.folds), "there must be 2 to 20 folds");
        let updates = [self.updates, self.fold_updates];
        ensure!(
            updates.iter().all(|count| (1..=100_000_000).contains(count)),
            "there must be 1 to 1e8 updates"
        );
        ensure!(
            samples.inputs.len() >= FEWEST_SAMPLES,
            "training needs {FEWEST_SAMPLES} samples or more"
        );
        let advice = "give the setup file that they were sampled with";
        for (index, [low, high]) in setup.ranges().into_iter().enumerate() {
            let values = samples.inputs.iter().map(|inputs| inputs[index]);
            let (least, most) =
                (values.clone().fold(f64::MAX, f64::min), values.fold(0.0, f64::max));
            let spans = low == high || most / least >= (high / low).powf(0.9);
            ensure!(
                low <= least && most <= high && spans,
                "the samples have {} from {least:e} to {most:e}, not {low:e} to {high:e}; {advice}",
                INPUTS[index].name
            );
        }
        ensure!(
            samples.come_from(&setup.model),
            "the samples have other constants or another grid; {advice}"
        );
        Ok(())
    }
}

/// The surrogate, and the trials behind its size. `progress` is called after each update.
pub fn train(
    samples: &Samples,
    setup: &Setup,
    settings: &Settings,
    progress: &dyn Fn(),
) -> Result<(Surrogate, Vec<Trial>)> {
    settings.check(samples, setup)?;
    tch::set_num_threads(1);
    let (features, corrections) = tensors(samples, &Estimator::new(&setup.model.constants));
    let learn = |size: Size, rows: Vec<i64>, updates: usize| {
        let (features, corrections) = (&features, &corrections);
        let order = Tensor::new();
        Lesson { size, features, corrections, rows, order, seed: settings.seed }
            .run(updates, progress)
    };
    let surrogate = |size, tensors, provenance| {
        let (ranges, constants) = (setup.ranges(), setup.model.constants);
        let card = Card { format_version: FORMAT_VERSION, size, ranges, constants, provenance };
        Surrogate::new(card, tensors)
    };
    let mut rows: Vec<i64> = (0..samples.inputs.len() as i64).collect();
    rows.shuffle(&mut stream(settings.seed, usize::MAX));

    let mut trials = Vec::new();
    for &size in settings.sizes.iter().filter(|_| settings.sizes.len() > 1) {
        let mut predicted = vec![[0.0; N_TIMES]; rows.len()];
        for fold in 0..settings.folds {
            let [start, end] = [fold, fold + 1].map(|edge| edge * rows.len() / settings.folds);
            let tensors =
                learn(size, [&rows[..start], &rows[end..]].concat(), settings.fold_updates)?;
            let unaware = surrogate(size, tensors, BTreeMap::new())?;
            for row in rows[start..end].iter().map(|&row| row as usize) {
                unaware.times(&samples.inputs[row..=row], &mut predicted[row..=row]);
            }
        }
        trials.push(Trial { size, score: Score::new(&predicted, &samples.times) });
    }
    let size = choose(&trials, settings.target).unwrap_or(settings.sizes[0]);

    let Settings { updates, seed, folds, .. } = settings;
    let training = format!(
        "aimaci {}: {} samples, {updates} updates, seed {seed}",
        aimaci::VERSION,
        rows.len()
    );
    let mut provenance = BTreeMap::from([("training".to_owned(), training)]);
    for Trial { size, score } in &trials {
        provenance.insert(format!("size {size}"), format!("{folds}-fold MSE {:.3e}", score.mse));
    }
    Ok((surrogate(size, learn(size, rows, *updates)?, provenance)?, trials))
}

fn choose(trials: &[Trial], target: f64) -> Option<Size> {
    let enough = trials.iter().filter(|trial| trial.score.mse.sqrt() <= target);
    let smallest = enough.min_by_key(|trial| trial.size.parameters());
    let best = trials.iter().min_by(|a, b| a.score.mse.total_cmp(&b.score.mse));
    smallest.or(best).map(|trial| trial.size)
}

/// The features of each sample, and what the network must add to the estimate.
fn tensors(samples: &Samples, estimator: &Estimator) -> (Tensor, Tensor) {
    let (mut features, mut corrections) = (Vec::new(), Vec::new());
    for (inputs, times) in samples.inputs.iter().zip(&samples.times) {
        let mut row = [0.0; N_FEATURES];
        let logs = inputs.map(|value| f64::from(Surrogate::log_input(value)));
        let estimate = estimator.estimate(&logs, &mut row);
        features.extend(row.map(|feature| feature as f32));
        corrections.extend(times.map(|time| (time.log10() - estimate) as f32));
    }
    let matrix =
        |values: &[f32]| Tensor::from_slice(values).view([samples.inputs.len() as i64, -1]);
    (matrix(&features), matrix(&corrections))
}

/// One network, with the rows that it learns from.
struct Lesson<'a> {
    size: Size,
    features: &'a Tensor,
    corrections: &'a Tensor,
    rows: Vec<i64>,
    order: Tensor,
    seed: u64,
}

impl Lesson<'_> {
    fn batch(&self) -> usize {
        BATCH.min(self.rows.len())
    }

    fn run(mut self, updates: usize, progress: &dyn Fn()) -> Result<Tensors> {
        let plan = Plan {
            samples: updates * self.batch(),
            batch: self.batch(),
            rate: RATE,
            schedule: Schedule::Linear,
            optimiser: Optimiser::SOAP,
            patience: usize::MAX,
            device: tch::Device::Cpu,
            checkpoint: None,
            description: String::new(),
        };
        let first = initial(self.size.tensors(), &mut stream(self.seed, usize::MAX - 1));
        let report = |event: Progress| {
            if let Progress::Trained(_) = event {
                progress();
            }
        };
        fit(&mut self, &first, &plan, report)?.tensors()
    }
}

impl Task for Lesson<'_> {
    fn begin_round(&mut self, index: usize) -> Result<usize> {
        let mut order = self.rows.clone();
        order.shuffle(&mut stream(self.seed, index));
        self.order = Tensor::from_slice(&order);
        Ok(order.len() / self.batch() * self.batch())
    }

    fn learn(&mut self, weights: &Weights, samples: Range<usize>) -> Result<f64> {
        let rows = self.order.narrow(0, samples.start as i64, samples.len() as i64);
        let mut values = self.features.index_select(0, &rows);
        for (index, [(weight, _), (bias, _)]) in
            self.size.tensors().as_chunks().0.iter().enumerate()
        {
            let input = if index == 0 { values } else { values.silu() };
            values = input.linear(&weights[weight], Some(&weights[bias]));
        }
        let loss = values.mse_loss(&self.corrections.index_select(0, &rows), Reduction::Mean)
            * GAIN
            * GAIN;
        loss.backward();
        Ok(loss.double_value(&[]))
    }

    fn validate(&mut self, _: &Weights) -> Result<Option<f64>> {
        Ok(None)
    }
}
