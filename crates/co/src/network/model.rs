//! A trained network, its file, and its predictions.

use std::path::Path;

use aimaci::model::Tensors;
use aimaci::model::container::{Container, check_tensors};
use aimaci_records::dataset::in_file;
use aimaci_train::to_tensor;
use anyhow::{Context, Result, ensure};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::inputs::{Inputs, Scaling, count_channels};
use super::unet::UNet;
use super::{Hardware, Recipe};
use crate::case::{Case, Predictor};
use crate::fields::Field;
use crate::grid::Grid;

pub const FILE: Container =
    Container { key: "aimaci-co", name: "a CO network", format_version: 1, largest: 1 << 30 };
/// Days that are predicted at a time.
const BATCH: usize = 4;

/// What a network says about itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Card {
    pub format_version: u32,
    pub recipe: Recipe,
    pub widths: [usize; 3],
    pub grid: Grid,
    pub history: usize,
    /// Names and units, in the order of the channels.
    pub predictors: Vec<(String, String)>,
    /// [`Case::split`] of the case that it learned from.
    pub split: String,
    pub training: String,
}

impl Card {
    pub fn unet(&self) -> UNet {
        UNet {
            channels: count_channels(self.predictors.len(), self.history, self.recipe),
            widths: self.widths,
        }
    }
}

/// A trained network with its scaling.
pub struct Model {
    pub(super) card: Card,
    pub(super) tensors: Tensors,
}

impl Model {
    /// Reads a model file.
    pub fn load(path: &Path) -> Result<Model> {
        let (card, tensors): (Card, _) = FILE.load(path, |bytes| FILE.decode(bytes))?;
        in_file(path, || {
            card.grid.check()?;
            card.unet().check(BATCH * card.grid.cells())?;
            check_tensors(&tensors, &card.unet().shapes())?;
            check_tensors(&tensors, &Scaling::shapes(card.predictors.len(), card.grid.cells()))?;
            Ok(Model { card, tensors })
        })
    }

    pub(super) fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(FILE.encode(&serde_json::to_string(&self.card)?, &self.tensors))
    }

    /// [`Case::split`] of the case that it learned from.
    pub fn split(&self) -> &str {
        &self.card.split
    }

    /// CO on every day of a case with the same grid and predictors. `progress` is told of days done.
    pub fn predict(
        &self,
        case: &Case,
        hardware: Hardware,
        mut progress: impl FnMut(usize),
    ) -> Result<Field> {
        let Card { recipe, grid, history, .. } = self.card;
        ensure!(
            grid == case.grid,
            "the network has {grid}, and the case {}; set its grid with --bounds",
            case.grid
        );
        ensure!(
            history == case.history,
            "the network has {history} days of history, and the case {}",
            case.history
        );
        let wind_speed = case.wind_speed();
        let find = |(name, unit): &(String, String)| {
            let found =
                case.predictors.iter().chain(&wind_speed).find(|predictor| predictor.name == *name);
            let found = found.with_context(|| {
                format!("the network needs predictor {name}, which the case lacks")
            })?;
            ensure!(
                found.unit == *unit,
                "predictor {name} is in `{}`, but the network learned it in `{unit}`",
                found.unit
            );
            Ok(found)
        };
        let predictors: Vec<&Predictor> =
            self.card.predictors.iter().map(find).collect::<Result<_>>()?;
        let (scaling, device) = (Scaling::from_tensors(&self.tensors)?, hardware.claim()?);
        let inputs = Inputs {
            case,
            predictors: &predictors,
            scaling: &scaling,
            base: &scaling.climatology,
            recipe,
            device,
        };
        let weights = self
            .tensors
            .iter()
            .map(|(name, array)| (name.clone(), to_tensor(array).to(device)))
            .collect();

        let mut values = Vec::with_capacity(case.period.days() * grid.cells());
        for days in Vec::from_iter(0..case.period.days()).chunks(BATCH) {
            values
                .extend(Vec::<f32>::try_from(inputs.predict(&weights, days, 0.0).flatten(0, -1))?);
            progress(days.len());
        }
        Ok(Field {
            name: "network".to_owned(),
            description: format!("U-Net with an LSTM bottleneck: {}.", self.card.training),
            assimilates: false,
            values: Array2::from_shape_vec((case.period.days(), grid.cells()), values)?,
        })
    }
}
