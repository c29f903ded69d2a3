//! Our recipe. LibTorch runs the network; the physics around it runs on a [`Tape`].

mod loss;
mod survey;
mod tape;

use std::collections::BTreeMap;

use aimaci::emulator::{N_AIR_FEATURES, N_BIN_FEATURES, N_OUTPUTS, Scaling};
use aimaci::model::{Card, Form, Model, Tensors};
use aimaci::torch::network::{self, Weights};
use aimaci_records::Records;
use anyhow::{Result, ensure};
use ndarray::ArrayView1;
use rand::SeedableRng;
use rand::rngs::StdRng;
use tch::{Kind, Tensor};

use self::survey::Survey;
use self::tape::{CHUNK, Tape, Values, ZEROS};
use crate::Settings;
use crate::data::Data;
use crate::trainer::Objective;
use crate::weights::{initial, to_arrays, to_vec};

/// A cell's gradient is cut to this length, since the physics is nearly singular in a few.
const LONGEST_GRADIENT: f32 = 100.0;

pub struct Budget {
    /// The first weights, with the scaling and the card that the result will have.
    model: Model,
    tape: Tape,
    device: tch::Device,
}

impl Budget {
    pub fn new(settings: &Settings, data: &Data, device: tch::Device) -> Result<Budget> {
        let Settings { architecture, error_limit, .. } = *settings;
        let bins = data.source.bins();
        let mut survey = Survey::of(data)?;
        let mut provenance = BTreeMap::new();
        let tensors = if let Some(model) = &settings.from {
            let card = model.card();
            ensure!(
                card.bins == bins,
                "the model has {} bins and the records {}",
                card.bins.count(),
                bins.count()
            );
            survey.steps.include(0, &card.dt_range.map(|dt| dt as f32));
            provenance.extend(
                card.provenance
                    .iter()
                    .map(|(topic, text)| (format!("earlier {topic}"), text.clone())),
            );
            survey.widen(model.tensors().clone())
        } else {
            survey.scale(initial(
                architecture.trained_tensors(bins),
                &mut StdRng::seed_from_u64(settings.seed),
            ))
        };
        let card = Card::new(
            Form::Budget { architecture, error_limit },
            bins,
            survey.steps.0[0].map(f64::from),
        );
        let model = Model::new(Card { provenance, ..card }, tensors)?;
        let tape = Tape::new(&loss::record(bins, Some(&Scaling::of(&model))));
        Ok(Budget { model, tape, device })
    }
}

/// The inputs of [`loss::record`] for the chunk that starts at `first`. Its first cell fills any gap.
fn inputs(cells: &Records, first: usize) -> Vec<Values> {
    let dt = [ArrayView1::from(&cells.dt)];
    let rows = cells
        .met
        .outer_iter()
        .chain(cells.state.outer_iter())
        .chain(dt)
        .chain(cells.next.outer_iter());
    let chunk = |row: ArrayView1<f32>| {
        let rest = &row.to_slice().expect("standard layout")[first..];
        let mut values = Values([rest[0]; CHUNK]);
        values.0.iter_mut().zip(rest).for_each(|(value, &cell)| *value = cell);
        values
    };
    rows.map(chunk).collect()
}

impl Objective for Budget {
    fn first_weights(&self) -> Tensors {
        let shapes =
            self.model.architecture_and_error_limit().0.trained_tensors(self.model.card().bins);
        shapes
            .into_iter()
            .map(|(name, _)| (name.clone(), self.model.tensors()[&name].clone()))
            .collect()
    }

    fn loss(&mut self, weights: &Weights, cells: &Records, learn: bool) -> Result<f64> {
        let n_bins = self.model.card().bins.count();
        let padded = cells.len().next_multiple_of(CHUNK);
        let mut features = vec![0.0; (N_AIR_FEATURES + n_bins * N_BIN_FEATURES) * padded];
        let mut carried = Vec::new();
        for first in (0..padded).step_by(CHUNK) {
            carried.push(self.tape.begin(&inputs(cells, first)));
            for (row, values) in features.chunks_mut(padded).zip(self.tape.features()) {
                row[first..][..CHUNK].copy_from_slice(&values.0);
            }
        }
        let features = Tensor::from_slice(&features).view([-1, padded as i64]).to(self.device);
        let architecture = self.model.architecture_and_error_limit().0;
        let outputs = network::predict(architecture, weights, &features);

        // Each output makes way for the gradient by it.
        let mut rows = to_vec(&outputs)?;
        let mut total = 0.0;
        for (first, carried) in (0..padded).step_by(CHUNK).zip(&carried) {
            let mut chunk = vec![ZEROS; n_bins * N_OUTPUTS];
            chunk
                .iter_mut()
                .zip(rows.chunks(padded))
                .for_each(|(values, row)| values.0.copy_from_slice(&row[first..][..CHUNK]));
            let len = CHUNK.min(cells.len() - first);
            total += self.tape.finish(carried, &chunk).0[..len]
                .iter()
                .copied()
                .map(f64::from)
                .sum::<f64>();
            if learn {
                self.tape.differentiate(&mut chunk);
                clip(&mut chunk, len);
                rows.chunks_mut(padded)
                    .zip(&chunk)
                    .for_each(|(row, values)| row[first..][..CHUNK].copy_from_slice(&values.0));
            }
        }
        if learn {
            let gradient = Tensor::from_slice(&rows).view([-1, padded as i64]).to(self.device);
            ((outputs * gradient).sum(Kind::Float) / cells.len() as f64).backward();
        }
        Ok(total / cells.len() as f64)
    }

    fn model_file(
        &self,
        weights: &Weights,
        provenance: BTreeMap<String, String>,
    ) -> Result<Vec<u8>> {
        let (mut card, mut tensors) = (self.model.card().clone(), self.model.tensors().clone());
        card.provenance.extend(provenance);
        tensors.extend(to_arrays(weights)?);
        Ok(Model::new(card, tensors)?.to_bytes())
    }
}

/// Shortens each cell's gradient to [`LONGEST_GRADIENT`], and drops those past `len` or not finite.
fn clip(gradients: &mut [Values], len: usize) {
    let mut squares = [0.0f32; CHUNK];
    for values in &*gradients {
        squares.iter_mut().zip(values.0).for_each(|(sum, value)| *sum += value * value);
    }
    let factors: [f32; CHUNK] = std::array::from_fn(|lane| {
        if lane < len && squares[lane].is_finite() {
            (LONGEST_GRADIENT / squares[lane].sqrt()).min(1.0)
        } else {
            0.0
        }
    });
    for values in gradients {
        values
            .0
            .iter_mut()
            .zip(factors)
            .for_each(|(value, factor)| *value = if factor > 0.0 { *value * factor } else { 0.0 });
    }
}
