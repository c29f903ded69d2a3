//! The published recipe (Xia et al. 2025): min-max scaled columns in and out, and mean squared error.
//!
//! The paper does not say how its 65 inputs become tokens. Here they are ours: the air and each bin.

use std::collections::BTreeMap;

use aimaci::Bins;
use aimaci::model::{Architecture, Card, Form, Tensors};
use aimaci::species::{N_GASES, N_MET, N_PER_BIN};
use aimaci::torch::network::{self, Weights};
use aimaci::torch::{archive, script};
use aimaci_records::Records;
use anyhow::{Result, ensure};
use ndarray::{Array2, Axis, concatenate};
use rand::SeedableRng;
use rand::rngs::StdRng;
use tch::{Kind, Reduction, Tensor};

use crate::data::Data;
use crate::ranges::Ranges;
use crate::trainer::Objective;
use crate::weights::initial;
use crate::{Settings, checkpoint};

const AIR_INPUTS: usize = N_MET + N_GASES;

pub struct Paper {
    architecture: Architecture,
    bins: Bins,
    seed: u64,
    device: tch::Device,
    dt: f64,
    inputs: Ranges,
    outputs: Ranges,
}

fn inputs(cells: &Records) -> Array2<f32> {
    concatenate![Axis(0), cells.met, cells.state]
}

impl Paper {
    pub fn new(settings: &Settings, data: &Data, device: tch::Device) -> Result<Paper> {
        let bins = data.source.bins();
        let (mut input_ranges, mut outputs, mut steps) =
            (Ranges::new(N_MET + bins.n_state()), Ranges::new(bins.n_state()), Ranges::new(1));
        data.for_each_pool(|pool| {
            input_ranges.include_rows(&inputs(pool));
            outputs.include_rows(&pool.next);
            steps.include(0, &pool.dt);
        })?;
        let [shortest, longest] = steps.0[0];
        ensure!(
            shortest == longest,
            "the paper's network has one step length, but the records have {shortest} to {longest} s"
        );
        let Settings { architecture, seed, .. } = *settings;
        Ok(Paper {
            architecture,
            bins,
            seed,
            device,
            dt: longest.into(),
            inputs: input_ranges,
            outputs,
        })
    }

    /// From `[inputs, cells]` to `[outputs, cells]`. Each bin's token gives its species, and a part of each gas.
    fn forward(&self, weights: &Weights, scaled: &Tensor) -> Tensor {
        let (n_bins, n_per_bin) = (self.bins.count() as i64, N_PER_BIN as i64);
        let parts = scaled.split_with_sizes([AIR_INPUTS as i64, n_bins * n_per_bin], 0);
        let bins = parts[1].reshape([n_bins, n_per_bin, -1]).transpose(0, 1);
        let outputs = network::forward(self.architecture, weights, &parts[0], &bins)
            .split_with_sizes([N_GASES as i64, n_per_bin], 0);
        let species = outputs[1].transpose(0, 1).reshape([n_bins * n_per_bin, -1]);
        Tensor::cat(&[outputs[0].mean_dim(1, false, Kind::Float), species], 0)
    }

    fn scaled(&self, mut values: Array2<f32>, ranges: &Ranges) -> Tensor {
        for (mut row, &[low, high]) in values.outer_iter_mut().zip(&ranges.0) {
            row.mapv_inplace(|value| (value - low) / if high > low { high - low } else { 1.0 });
        }
        network::to_tensor(&values.into_dyn()).to(self.device)
    }
}

impl Objective for Paper {
    fn first_weights(&self) -> Tensors {
        let shapes =
            self.architecture.layer_tensors(self.bins, AIR_INPUTS, N_PER_BIN, N_GASES + N_PER_BIN);
        initial(shapes, &mut StdRng::seed_from_u64(self.seed))
    }

    fn loss(&mut self, weights: &Weights, cells: &Records, learn: bool) -> Result<f64> {
        let predicted = self.forward(weights, &self.scaled(inputs(cells), &self.inputs));
        let loss =
            predicted.mse_loss(&self.scaled(cells.next.clone(), &self.outputs), Reduction::Mean);
        if learn {
            loss.backward();
        }
        Ok(loss.try_into()?)
    }

    fn model_file(
        &self,
        weights: &Weights,
        provenance: BTreeMap<String, String>,
    ) -> Result<Vec<u8>> {
        let mut weights = checkpoint::copy(weights);
        weights.values_mut().for_each(|weight| *weight = weight.to(tch::Device::Cpu));
        let module = script::trace_columns(self.inputs.0.len(), |scaled| {
            self.forward(&weights, &scaled.tr()).tr()
        })?;
        let side =
            |ranges: &Ranges, end: usize| ranges.0.iter().map(|range| range[end].into()).collect();
        let form = Form::Direct {
            input_min: side(&self.inputs, 0),
            input_max: side(&self.inputs, 1),
            output_min: side(&self.outputs, 0),
            output_max: side(&self.outputs, 1),
        };
        Ok(archive::to_bytes(
            &module,
            &Card { provenance, ..Card::new(form, self.bins, [self.dt; 2]) },
        )?)
    }
}
