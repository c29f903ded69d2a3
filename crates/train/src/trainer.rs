//! The training loop that both recipes share.

use std::collections::BTreeMap;

use aimaci::model::Tensors;
use aimaci::step::environment::{Subnormals, with_default_environment};
use aimaci::torch::find_device;
use aimaci::torch::network::{Weights, to_tensor};
use aimaci_records::Records;
use aimaci_records::staged::{Staged, ensure_not_an_input};
use anyhow::{Result, ensure};
use serde::Serialize;

use crate::budget::Budget;
use crate::checkpoint::{Checkpoint, Position, copy};
use crate::data::{Data, batches};
use crate::optimiser::Optimiser;
use crate::paper::Paper;
use crate::{Recipe, Settings};

/// A run validates about this many times, but at most once in each pool of cells.
const VALIDATIONS: usize = 40;
/// The share of a run over which our recipe's rate rises.
const WARM_UP: f64 = 0.02;
/// The paper's recipe halves its rate after this many validations without gain.
const PLATEAU: usize = 3;

/// What a recipe learns, and what it makes of the result.
pub(crate) trait Objective {
    /// The weights to start from.
    fn first_weights(&self) -> Tensors;
    /// The mean loss over some cells. With `learn`, its gradient is added to the weights'.
    fn loss(&mut self, weights: &Weights, cells: &Records, learn: bool) -> Result<f64>;
    /// The contents of the model file.
    fn model_file(
        &self,
        weights: &Weights,
        provenance: BTreeMap<String, String>,
    ) -> Result<Vec<u8>>;
}

/// What a run tells as it goes.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// What was assumed or passed over in reading the records.
    Warnings(&'a [String]),
    /// A checkpoint was found, with this many samples done.
    Resumed(usize),
    /// This many samples are done.
    Trained(usize),
    /// The weights were scored on the validation cells.
    Validated {
        /// Samples done.
        samples: usize,
        /// The loss now.
        loss: f64,
    },
}

/// How a run went.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Summary {
    /// Cells in the training records.
    pub training_cells: usize,
    /// Cells validated on.
    pub validation_cells: usize,
    /// Cells learned from, counting repeats.
    pub samples: usize,
    /// The validation loss of the first weights.
    pub first_loss: f64,
    /// The lowest validation loss, which is that of the model written.
    pub best_loss: f64,
    /// Whether patience ran out before the samples did.
    pub stopped_early: bool,
}

/// Trains a model and writes it. A run that was killed goes on from its checkpoint, and ends with
/// the same weights as if it had not been.
pub fn train(settings: &Settings, mut report: impl FnMut(Progress)) -> Result<Summary> {
    settings.check()?;
    let device = find_device(settings.device)?;
    tch::set_num_threads(settings.threads as i32);
    let data = Data::open(settings)?;
    report(Progress::Warnings(data.source.warnings()));
    let files: Vec<_> =
        data.source.files().iter().map(|(path, _)| path).chain(&settings.validation).collect();
    ensure_not_an_input(&settings.output, &files)?;
    // An output that cannot be written is better found now than after the run.
    drop(Staged::create(&settings.output)?);

    let objective: Box<dyn Objective> = match settings.recipe {
        Recipe::Budget => Box::new(Budget::new(settings, &data, device)?),
        Recipe::Paper => Box::new(Paper::new(settings, &data, device)?),
    };
    let weights = objective
        .first_weights()
        .iter()
        .map(|(name, array)| (name.clone(), to_tensor(array).to(device)))
        .collect();
    let description = describe(settings, &data);
    let mut run = Run {
        settings,
        data: &data,
        objective,
        state: Checkpoint::new(description.clone(), weights),
    };
    let checkpoint = Checkpoint::path_beside(&settings.output);
    if checkpoint.exists() {
        run.state.resume(&checkpoint, device)?;
        report(Progress::Resumed(run.state.position.samples));
    }
    run.state.weights.values_mut().for_each(|weight| *weight = weight.set_requires_grad(true));

    with_default_environment(Subnormals::Flushed, || {
        if run.state.position.validations == 0 {
            run.validate(&mut report)?;
        }
        while !run.is_over() {
            run.learn_pool(&mut report)?;
            let Position { samples, validations, .. } = run.state.position;
            if samples >= settings.samples
                || samples >= validations * (settings.samples / VALIDATIONS)
            {
                run.validate(&mut report)?;
            }
            run.state.save(&checkpoint)?;
        }
        anyhow::Ok(())
    })?;

    let Position { samples, first_loss, best_loss, .. } = run.state.position;
    let provenance = BTreeMap::from([
        ("training".to_owned(), format!("aimaci {}: {description}", aimaci::VERSION)),
        (
            "validation".to_owned(),
            format!(
                "loss {best_loss:.5} on {} cells, after {samples} samples",
                data.validation.len()
            ),
        ),
    ]);
    Staged::create(&settings.output)?
        .commit_bytes(&run.objective.model_file(&run.state.best_weights, provenance)?)?;
    std::fs::remove_file(checkpoint)?;
    let (training_cells, validation_cells) = (data.len(), data.validation.len());
    Ok(Summary {
        training_cells,
        validation_cells,
        samples,
        first_loss,
        best_loss,
        stopped_early: samples < settings.samples,
    })
}

/// All that decides the result, without the folders of the files.
fn describe(settings: &Settings, data: &Data) -> String {
    let Settings { recipe, architecture, samples, batch, rate, seed, .. } = settings;
    let names: Vec<_> = data
        .source
        .files()
        .iter()
        .filter_map(|(path, _)| Some(path.file_name()?.to_string_lossy()))
        .collect();
    let start = settings.from.as_ref().map_or("new weights".to_owned(), |model| {
        format!("the model with checksum {}", model.checksum())
    });
    format!(
        "{recipe:?} recipe from {start}, width {}, {} heads, {} hidden, {samples} samples, batch {batch}, rate {rate}, seed {seed}; {} cells in {} files, {} to {}",
        architecture.width,
        architecture.heads,
        architecture.hidden,
        data.source.len(),
        names.len(),
        names[0],
        names[names.len() - 1]
    )
}

struct Run<'a> {
    settings: &'a Settings,
    data: &'a Data,
    objective: Box<dyn Objective>,
    state: Checkpoint,
}

impl Run<'_> {
    fn is_over(&self) -> bool {
        let position = &self.state.position;
        position.samples >= self.settings.samples
            || position.validations_since_best >= self.settings.patience
    }

    fn learn_pool(&mut self, report: &mut impl FnMut(Progress)) -> Result<()> {
        let Checkpoint { position, weights, optimiser: moments, .. } = &mut self.state;
        let pool = self.data.pool(position.pools)?;
        position.pools += 1;
        for cells in batches(&pool, self.settings.batch) {
            let done =
                (position.samples as f64 + cells.len() as f64 / 2.0) / self.settings.samples as f64;
            let (optimiser, factor) = match self.settings.recipe {
                Recipe::Budget => (Optimiser::SOAP, (done / WARM_UP).min(1.0 - done).max(0.0)),
                Recipe::Paper => (Optimiser::ADAM, 0.5f64.powi(position.plateaus)),
            };
            let loss = self.objective.loss(weights, &cells, true)?;
            ensure!(
                loss.is_finite(),
                "training diverged; delete the checkpoint and lower the rate"
            );
            position.updates += 1;
            optimiser.update(weights, moments, position.updates, self.settings.rate * factor);
            position.samples += cells.len();
            report(Progress::Trained(position.samples));
            if position.samples >= self.settings.samples {
                break;
            }
        }
        ensure!(
            position.samples > 0 || position.pools < self.data.pools_per_epoch(),
            "the records hold no usable cell to train on"
        );
        Ok(())
    }

    fn validate(&mut self, report: &mut impl FnMut(Progress)) -> Result<()> {
        let validation = &self.data.validation;
        let mut loss = 0.0;
        for cells in batches(validation, self.settings.batch) {
            let mean = tch::no_grad(|| self.objective.loss(&self.state.weights, &cells, false))?;
            loss += mean * cells.len() as f64 / validation.len() as f64;
        }
        let position = &mut self.state.position;
        if position.validations == 0 {
            position.first_loss = loss;
        }
        if position.validations == 0 || loss < position.best_loss {
            (position.best_loss, position.validations_since_best) = (loss, 0);
            self.state.best_weights = copy(&self.state.weights);
        } else {
            position.validations_since_best += 1;
            position.plateaus += i32::from(position.validations_since_best.is_multiple_of(PLATEAU));
        }
        position.validations += 1;
        report(Progress::Validated { samples: position.samples, loss });
        Ok(())
    }
}
