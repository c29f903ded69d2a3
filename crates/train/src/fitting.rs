//! The training loop that every network of the project shares.

use std::ops::Range;
use std::path::PathBuf;

use aimaci::model::Tensors;
use aimaci::step::environment::{Subnormals, with_default_environment};
use aimaci::torch::network::{Weights, to_tensor};
use anyhow::{Result, ensure};

use crate::checkpoint::{Checkpoint, Position, copy};
use crate::optimiser::Optimiser;
use crate::weights::to_arrays;

/// A run validates about this many times, but at most once in each round.
const VALIDATIONS: usize = 40;
/// The share of a run over which a linear schedule's rate rises.
const WARM_UP: f64 = 0.02;
/// A plateau is this many validations without gain.
const PLATEAU: usize = 3;

/// A network with the samples that it learns from.
pub trait Task {
    /// Lines up the samples of a round, such as a shuffled epoch, and counts them. They must depend
    /// on `index` alone, so that a resumed run sees what the killed one would have.
    fn begin_round(&mut self, index: usize) -> Result<usize>;
    /// The mean loss over these samples of the round, whose gradient is added to every weight's.
    fn learn(&mut self, weights: &Weights, samples: Range<usize>) -> Result<f64>;
    /// The loss on samples that are not learned from. If there are none, the last weights are kept.
    fn validate(&mut self, weights: &Weights) -> Result<Option<f64>>;
}

/// How the learning rate changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schedule {
    /// It rises briefly, and falls to zero at the last sample.
    Linear,
    /// It is halved whenever validation stops gaining.
    Plateaus,
}

/// How a [`Task`] is learned.
#[derive(Clone, Debug)]
pub struct Plan {
    /// How many samples to learn from in all, counting repeats.
    pub samples: usize,
    /// Samples in each update.
    pub batch: usize,
    /// The highest learning rate.
    pub rate: f64,
    /// How the rate changes.
    pub schedule: Schedule,
    /// How a gradient becomes an update.
    pub optimiser: Optimiser,
    /// Training stops after this many validations without gain.
    pub patience: usize,
    /// Where the weights live.
    pub device: tch::Device,
    /// A file that is rewritten after each round, and from which a killed run goes on. The caller
    /// removes it when the result is safe.
    pub checkpoint: Option<PathBuf>,
    /// All that decides the result. A checkpoint with another description is refused.
    pub description: String,
}

/// What a run tells as it goes.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// What was assumed or passed over in reading the samples.
    Warnings(&'a [String]),
    /// A checkpoint was found, with this many samples done.
    Resumed(usize),
    /// This many samples are done.
    Trained(usize),
    /// The weights were scored on the validation samples.
    Validated {
        /// Samples done.
        samples: usize,
        /// The loss now.
        loss: f64,
    },
}

/// The end of a run.
pub struct Fitted {
    /// The weights with the lowest validation loss.
    pub weights: Weights,
    /// Samples learned from, counting repeats.
    pub samples: usize,
    /// The validation loss of the first weights; zero without validation.
    pub first_loss: f64,
    /// The validation loss of `weights`; zero without validation.
    pub best_loss: f64,
}

impl Fitted {
    /// The weights as arrays.
    pub fn tensors(&self) -> Result<Tensors> {
        to_arrays(&self.weights)
    }
}

/// Learns a task from its first weights. A run that was killed goes on from its checkpoint, and
/// ends with the same weights as if it had not been.
pub fn fit(
    task: &mut dyn Task,
    first_weights: &Tensors,
    plan: &Plan,
    mut report: impl FnMut(Progress),
) -> Result<Fitted> {
    ensure!(plan.samples > 0 && plan.batch > 0, "samples and batch must be above zero");
    let weights = first_weights
        .iter()
        .map(|(name, array)| (name.clone(), to_tensor(array).to(plan.device)))
        .collect();
    let mut run = Run { task, plan, state: Checkpoint::new(plan.description.clone(), weights) };
    if let Some(checkpoint) = plan.checkpoint.as_ref().filter(|path| path.exists()) {
        run.state.resume(checkpoint, plan.device)?;
        report(Progress::Resumed(run.state.position.samples));
    }
    run.state.weights.values_mut().for_each(|weight| *weight = weight.set_requires_grad(true));

    with_default_environment(Subnormals::Flushed, || {
        if run.state.position.validations == 0 {
            run.validate(&mut report)?;
        }
        while !run.is_over() {
            run.learn_round(&mut report)?;
            let Position { samples, validations, .. } = run.state.position;
            if samples >= plan.samples || samples >= validations * (plan.samples / VALIDATIONS) {
                run.validate(&mut report)?;
            }
            plan.checkpoint.iter().try_for_each(|path| run.state.save(path))?;
        }
        anyhow::Ok(())
    })?;
    let Position { samples, first_loss, best_loss, .. } = run.state.position;
    Ok(Fitted { weights: run.state.best_weights, samples, first_loss, best_loss })
}

struct Run<'a> {
    task: &'a mut dyn Task,
    plan: &'a Plan,
    state: Checkpoint,
}

impl Run<'_> {
    fn is_over(&self) -> bool {
        let position = &self.state.position;
        position.samples >= self.plan.samples
            || position.validations_since_best >= self.plan.patience
    }

    fn learn_round(&mut self, report: &mut impl FnMut(Progress)) -> Result<()> {
        let Checkpoint { position, weights, optimiser: moments, .. } = &mut self.state;
        let plan = self.plan;
        let count = self.task.begin_round(position.rounds)?;
        position.rounds += 1;
        for first in (0..count).step_by(plan.batch) {
            let len = plan.batch.min(count - first);
            let done = (position.samples as f64 + len as f64 / 2.0) / plan.samples as f64;
            let factor = match plan.schedule {
                Schedule::Linear => (done / WARM_UP).min(1.0 - done).max(0.0),
                Schedule::Plateaus => 0.5f64.powi(position.plateaus),
            };
            let loss = self.task.learn(weights, first..first + len)?;
            ensure!(
                loss.is_finite(),
                "training diverged; {}lower the rate",
                if plan.checkpoint.is_some() { "delete the checkpoint and " } else { "" }
            );
            position.updates += 1;
            plan.optimiser.update(weights, moments, position.updates, plan.rate * factor);
            position.samples += len;
            report(Progress::Trained(position.samples));
            if position.samples >= plan.samples {
                break;
            }
        }
        Ok(())
    }

    fn validate(&mut self, report: &mut impl FnMut(Progress)) -> Result<()> {
        let loss = tch::no_grad(|| self.task.validate(&self.state.weights))?;
        let position = &mut self.state.position;
        if position.validations == 0 {
            position.first_loss = loss.unwrap_or_default();
        }
        if position.validations == 0 || loss.is_none_or(|loss| loss < position.best_loss) {
            (position.best_loss, position.validations_since_best) = (loss.unwrap_or_default(), 0);
            self.state.best_weights = copy(&self.state.weights);
        } else {
            position.validations_since_best += 1;
            position.plateaus += i32::from(position.validations_since_best.is_multiple_of(PLATEAU));
        }
        position.validations += 1;
        if let Some(loss) = loss {
            report(Progress::Validated { samples: position.samples, loss });
        }
        Ok(())
    }
}
