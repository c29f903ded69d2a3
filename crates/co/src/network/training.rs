//! Trains the network on the mean squared error over the used cells of the training days.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use aimaci::model::container::checksum;
use aimaci_records::staged::Staged;
use aimaci_train::{
    Optimiser, Plan, Progress, Schedule, Task, Weights, checkpoint_beside, fit, initial, to_tensor,
};
use anyhow::{Result, ensure};
use ndarray::Axis;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use tch::{Kind, Tensor};

use super::inputs::{Inputs, Scaling};
use super::model::{Card, FILE, Model};
use super::{Hardware, Recipe, Settings};
use crate::case::{Case, Observations, Predictor, count_present};

/// Errors are divided by this many ppb, which keeps gradients in the range that the optimisers expect.
const ERROR_SCALE: f64 = 1000.0;

/// LibTorch's dropout draws from one generator for the whole process, so runs take turns.
static GENERATOR: Mutex<()> = Mutex::new(());

/// What was trained.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Summary {
    /// Training days with an observation.
    pub days: usize,
    /// Maps that the network sees for each day.
    pub channels: usize,
    /// The number of weights.
    pub weights: usize,
}

/// Trains a network and writes it. `report` is also told how many samples the run has. A run that
/// was killed goes on from its checkpoint.
pub fn train(
    case: &Case,
    settings: &Settings,
    hardware: Hardware,
    output: Staged,
    mut report: impl FnMut(Progress, usize),
) -> Result<Summary> {
    let Settings { recipe, widths, epochs, batch, rate, dropout, seed } = *settings;
    ensure!((1..=100_000).contains(&epochs), "there must be 1 to 100,000 epochs");
    ensure!((1..=4096).contains(&batch), "a batch must hold 1 to 4,096 days");
    ensure!(rate > 0.0 && rate <= 1.0, "the rate must be above 0 and at most 1");
    ensure!((0.0..1.0).contains(&dropout), "the dropout must be at least 0 and below 1");
    let wind_speed = (recipe == Recipe::Anomalies).then(|| case.wind_speed()).flatten();
    let predictors: Vec<&Predictor> = case.predictors.iter().chain(&wind_speed).collect();
    let card = Card {
        format_version: FILE.format_version,
        recipe,
        widths,
        grid: case.grid,
        history: case.history,
        predictors: predictors
            .iter()
            .map(|predictor| (predictor.name.clone(), predictor.unit.clone()))
            .collect(),
        split: case.split(),
        training: format!(
            "{recipe:?} recipe, widths {widths:?}, {epochs} epochs of {}, batch {batch}, rate {rate}, dropout {dropout}, seed {seed}",
            case.periods()[0]
        ),
    };
    let unet = card.unet();
    unet.check(batch * case.grid.cells())?;

    let (device, (scaling, base), used) =
        (hardware.claim()?, Scaling::fit(case, &predictors, recipe)?, case.used());
    let days = Vec::from_iter(
        (0..case.training_days()).filter(|&day| count_present(used.values.row(day)) > 0),
    );
    let checkpoint = checkpoint_beside(output.destination());
    let plan = Plan {
        samples: epochs * days.len(),
        batch,
        rate,
        schedule: Schedule::Linear,
        optimiser: if recipe == Recipe::Paper { Optimiser::ADAM } else { Optimiser::SOAP },
        patience: usize::MAX,
        device,
        checkpoint: Some(checkpoint.clone()),
        description: format!(
            "{}; data {}",
            card.training,
            checksum(&card.split, &scaling.to_tensors())
        ),
    };
    let first_weights = initial(unet.shapes(), &mut StdRng::seed_from_u64(seed));
    let summary = Summary {
        days: days.len(),
        channels: unet.channels,
        weights: first_weights.values().map(|tensor| tensor.len()).sum(),
    };
    let inputs =
        Inputs { case, predictors: &predictors, scaling: &scaling, base: &base, recipe, device };
    let mut task = Epochs { inputs, used, days, seed, dropout };
    let _turn = GENERATOR.lock().unwrap_or_else(PoisonError::into_inner);
    let mut tensors =
        fit(&mut task, &first_weights, &plan, |progress| report(progress, plan.samples))?
            .tensors()?;
    tensors.extend(scaling.to_tensors());
    output.commit_bytes(&Model { card, tensors }.to_bytes()?)?;
    std::fs::remove_file(checkpoint)?;
    Ok(summary)
}

struct Epochs<'a> {
    inputs: Inputs<'a>,
    used: Observations,
    /// In the order of this epoch.
    days: Vec<usize>,
    seed: u64,
    dropout: f64,
}

impl Task for Epochs<'_> {
    fn begin_round(&mut self, index: usize) -> Result<usize> {
        let mut random = StdRng::seed_from_u64(self.seed.rotate_left(32) ^ (index as u64 + 1));
        self.days.sort_unstable();
        self.days.shuffle(&mut random);
        tch::manual_seed(random.random::<u32>().into());
        Ok(self.days.len())
    }

    fn learn(&mut self, weights: &Weights, samples: Range<usize>) -> Result<f64> {
        let (days, device) = (&self.days[samples], self.inputs.device);
        let cells =
            Tensor::from_slice(&Vec::from_iter(self.used.cells.iter().map(|&cell| cell as i64)));
        let predicted =
            self.inputs.predict(weights, days, self.dropout).index_select(1, &cells.to(device));
        let observed = to_tensor(&self.used.values.select(Axis(0), days).into_dyn()).to(device);
        let errors = (predicted - &observed).masked_select(&observed.isfinite()) / ERROR_SCALE;
        let loss = errors.square().mean(Kind::Float);
        loss.backward();
        Ok(loss.try_into()?)
    }

    /// Choices are made on a rehearsal, which leaves every training day of the real case to learn from.
    fn validate(&mut self, _: &Weights) -> Result<Option<f64>> {
        Ok(None)
    }
}
