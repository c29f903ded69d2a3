//! Trains an aerosol model by either recipe, from record files to a model file.

use std::collections::BTreeMap;
use std::ops::Range;

use aimaci::model::Tensors;
use aimaci::torch::find_device;
use aimaci::torch::network::Weights;
use aimaci_records::Records;
use aimaci_records::staged::{Staged, ensure_not_an_input};
use anyhow::{Result, ensure};
use serde::Serialize;

use crate::budget::Budget;
use crate::checkpoint::checkpoint_beside;
use crate::data::{Data, batches};
use crate::fitting::{Fitted, Plan, Progress, Schedule, Task, fit};
use crate::optimiser::Optimiser;
use crate::paper::Paper;
use crate::{Recipe, Settings};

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

    let (objective, optimiser, schedule): (Box<dyn Objective>, _, _) = match settings.recipe {
        Recipe::Budget => {
            (Box::new(Budget::new(settings, &data, device)?), Optimiser::SOAP, Schedule::Linear)
        }
        Recipe::Paper => {
            (Box::new(Paper::new(settings, &data, device)?), Optimiser::ADAM, Schedule::Plateaus)
        }
    };
    let (description, checkpoint) =
        (describe(settings, &data), checkpoint_beside(&settings.output));
    let Settings { samples, batch, rate, patience, .. } = *settings;
    let plan = Plan {
        samples,
        batch,
        rate,
        schedule,
        optimiser,
        patience,
        device,
        checkpoint: Some(checkpoint.clone()),
        description: description.clone(),
    };
    let first_weights = objective.first_weights();
    let mut task = Pools { data: &data, objective, batch, pool: None, empty_in_a_row: 0 };
    let Fitted { weights, samples, first_loss, best_loss } =
        fit(&mut task, &first_weights, &plan, report)?;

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
        .commit_bytes(&task.objective.model_file(&weights, provenance)?)?;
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

/// A recipe on records, with a pool of cells for each round.
struct Pools<'a> {
    data: &'a Data,
    objective: Box<dyn Objective>,
    batch: usize,
    pool: Option<Records>,
    empty_in_a_row: usize,
}

impl Task for Pools<'_> {
    fn begin_round(&mut self, index: usize) -> Result<usize> {
        self.pool = None;
        let count = self.pool.insert(self.data.pool(index)?).len();
        self.empty_in_a_row = if count == 0 { self.empty_in_a_row + 1 } else { 0 };
        // So many pools in a row hold a whole epoch.
        ensure!(
            self.empty_in_a_row < 2 * self.data.pools_per_epoch(),
            "the records hold no usable cell to train on"
        );
        Ok(count)
    }

    fn learn(&mut self, weights: &Weights, samples: Range<usize>) -> Result<f64> {
        let pool = self.pool.as_ref().expect("a round has begun");
        self.objective.loss(weights, &pool.select(&Vec::from_iter(samples)), true)
    }

    fn validate(&mut self, weights: &Weights) -> Result<Option<f64>> {
        let validation = &self.data.validation;
        let mut loss = 0.0;
        for cells in batches(validation, self.batch) {
            let mean = self.objective.loss(weights, &cells, false)?;
            loss += mean * cells.len() as f64 / validation.len() as f64;
        }
        Ok(Some(loss))
    }
}
