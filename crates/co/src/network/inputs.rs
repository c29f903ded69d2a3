//! What the network sees of a case. Observed CO enters only through the [`Climatology`], which is
//! fixed in training.

use aimaci::model::Tensors;
use aimaci_train::Weights;
use anyhow::Result;
use ndarray::{Array1, Array2, Array3, ArrayView1, Axis, s};
use tch::Tensor;

use super::{Recipe, unet};
use crate::calendar::{N_HARMONICS, harmonics};
use crate::case::{Case, Predictor, mean};
use crate::climatology::{Climatologies, Climatology};

/// The climatology's level and its season, and the sine and cosine of the year.
const SEASONAL_CHANNELS: usize = 4;
/// Brings the season's share of the level to a spread of about one.
const SEASON_SCALE: f32 = 3.0;
/// The network multiplies the climatology by up to `e` to this power, or divides it.
const WIDEST_EXPONENT: f64 = 5.0;

/// What was measured of the training period, and is stored with the weights.
pub struct Scaling {
    /// `[predictors, cells]`: what is taken from each predictor.
    centres: Array2<f32>,
    /// What the rest is multiplied by.
    factors: Array1<f32>,
    /// An input, and what the network's output multiplies in a prediction.
    pub climatology: Climatology,
}

impl Scaling {
    pub fn shapes(predictors: usize, cells: usize) -> Vec<(String, Vec<usize>)> {
        vec![
            ("centres".to_owned(), vec![predictors, cells]),
            ("factors".to_owned(), vec![predictors]),
            ("climatology".to_owned(), vec![N_HARMONICS, cells]),
        ]
    }

    /// The tensors must have those [`shapes`](Scaling::shapes).
    pub fn from_tensors(tensors: &Tensors) -> Result<Scaling> {
        Ok(Scaling {
            centres: tensors["centres"].clone().into_dimensionality()?,
            factors: tensors["factors"].clone().into_dimensionality()?,
            climatology: Climatology(tensors["climatology"].clone().into_dimensionality()?),
        })
    }

    pub fn to_tensors(&self) -> Tensors {
        let arrays = [
            self.centres.clone().into_dyn(),
            self.factors.clone().into_dyn(),
            self.climatology.0.clone().into_dyn(),
        ];
        Scaling::shapes(0, 0).into_iter().map(|(name, _)| name).zip(arrays).collect()
    }

    /// Also gives the climatology to train with. Each cell's own takes up the quirks of its stations,
    /// which the network would otherwise learn, though they do not last.
    pub fn fit(
        case: &Case,
        predictors: &[&Predictor],
        recipe: Recipe,
    ) -> Result<(Scaling, Climatology)> {
        let mut centres = Array2::zeros((predictors.len(), case.grid.cells()));
        let mut factors = Vec::new();
        for (predictor, mut centre) in predictors.iter().zip(centres.outer_iter_mut()) {
            let training =
                predictor.values.slice(s![..case.training_days() + case.history - 1, ..]);
            let mut sums = Array1::<f64>::zeros(centre.len());
            training
                .outer_iter()
                .for_each(|map| sums.zip_mut_with(&map, |sum, &value| *sum += f64::from(value)));
            centre.assign(&sums.mapv(|sum| (sum / training.nrows() as f64) as f32));
            if recipe == Recipe::Paper {
                let overall = mean(centre.iter().copied());
                centre.fill(overall);
            }
            factors.push(inverse_spread(training.outer_iter().flat_map(|map| &map - &centre)));
        }
        let Climatologies { own, smoothed } = match recipe {
            Recipe::Anomalies => Climatologies::fit(case)?,
            Recipe::Paper => {
                let mut flat = Array2::zeros((N_HARMONICS, case.grid.cells()));
                flat.row_mut(0).fill(mean(
                    case.used().values.slice(s![..case.training_days(), ..]).iter().copied(),
                ));
                Climatologies { own: Climatology(flat.clone()), smoothed: Climatology(flat) }
            }
        };
        Ok((Scaling { centres, factors: factors.into(), climatology: smoothed }, own))
    }
}

/// One over the root mean square, or zero for values that do not vary.
fn inverse_spread(departures: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = departures
        .fold((0.0, 0.0), |(sum, count), value| (sum + f64::from(value).powi(2), count + 1.0));
    Some((count / sum).sqrt() as f32).filter(|factor| factor.is_finite()).unwrap_or(0.0)
}

fn standardised(map: ArrayView1<f32>) -> Array1<f32> {
    let departures = &map - mean(map.iter().copied());
    &departures * inverse_spread(departures.iter().copied())
}

pub fn count_channels(predictors: usize, history: usize, recipe: Recipe) -> usize {
    predictors * history
        + if recipe == Recipe::Anomalies { predictors + SEASONAL_CHANNELS } else { 0 }
}

/// A case, scaled for the network.
pub struct Inputs<'a> {
    pub case: &'a Case,
    pub predictors: &'a [&'a Predictor],
    pub scaling: &'a Scaling,
    /// What the network's output multiplies.
    pub base: &'a Climatology,
    pub recipe: Recipe,
    pub device: tch::Device,
}

impl Inputs<'_> {
    /// CO on these days, as `[days, cells]`.
    pub fn predict(&self, weights: &Weights, days: &[usize], dropout: f64) -> Tensor {
        let Inputs { case, scaling: Scaling { centres, factors, climatology }, .. } = *self;
        let channels = count_channels(self.predictors.len(), case.history, self.recipe);
        let mut maps = Array3::<f32>::zeros((days.len(), channels, case.grid.cells()));
        let mut usual = Array2::zeros((days.len(), case.grid.cells()));
        let level = climatology.0.row(0).mapv(|level| level.max(crate::LOWEST_CO));
        let log_level = level.ln();
        let fixed =
            Vec::from_iter(centres.outer_iter().chain([log_level.view()]).map(standardised));
        for ((&day, mut maps), mut usual) in
            days.iter().zip(maps.outer_iter_mut()).zip(usual.outer_iter_mut())
        {
            let date = case.period.date(day);
            usual.assign(&self.base.on(date));
            let mut channels = maps.axis_iter_mut(Axis(0));
            let mut put = |map: &Array1<f32>| channels.next().expect("counted").assign(map);
            for ((predictor, centre), &factor) in
                self.predictors.iter().zip(centres.outer_iter()).zip(factors)
            {
                (day..day + case.history)
                    .for_each(|row| put(&((&predictor.values.row(row) - &centre) * factor)));
            }
            if self.recipe == Recipe::Anomalies {
                fixed.iter().for_each(&mut put);
                put(&((climatology.on(date) / &level - 1.0) * SEASON_SCALE));
                harmonics(date)[1..3]
                    .iter()
                    .for_each(|&wave| put(&Array1::from_elem(1, wave as f32)));
            }
        }
        let [columns, rows] = case.grid.size.map(|size| size as i64);
        let tensor = |values: Option<&[f32]>| {
            Tensor::from_slice(values.expect("standard layout")).to(self.device)
        };
        let exponents = unet::forward(
            weights,
            &tensor(maps.as_slice()).view([-1, channels as i64, rows, columns]),
            dropout,
        );
        exponents.clamp(-WIDEST_EXPONENT, WIDEST_EXPONENT).exp()
            * tensor(usual.as_slice()).view([-1, rows * columns])
    }
}
