//! The network on LibTorch tensors, for training and tracing.
//!
//! Cells run along the last dimension, as they do in the native engine's lanes: with tokens this
//! small, that keeps every operation on long contiguous rows.

use std::collections::BTreeMap;

use ndarray::ArrayD;
use tch::{Kind, Tensor};

use crate::emulator::{N_AIR_FEATURES, N_BIN_FEATURES, N_OUTPUTS};
use crate::model::{Architecture, N_BLOCKS, NORM_EPSILON};

/// A network's tensors by name, as [`Architecture::trained_tensors`] lists them.
pub type Weights = BTreeMap<String, Tensor>;

/// The same values as a LibTorch tensor.
pub fn to_tensor(array: &ArrayD<f32>) -> Tensor {
    let shape: Vec<i64> = array.shape().iter().map(|&len| len as i64).collect();
    Tensor::from_slice(&array.iter().copied().collect::<Vec<_>>()).reshape(shape)
}

/// From the features of a [`Program`](crate::program::Program) to its predictions, a row for each.
pub fn predict(architecture: Architecture, weights: &Weights, features: &Tensor) -> Tensor {
    let n_bins = weights["position"].size()[0];
    let parts =
        features.split_with_sizes([N_AIR_FEATURES as i64, n_bins * N_BIN_FEATURES as i64], 0);
    let bins = parts[1].view([n_bins, N_BIN_FEATURES as i64, -1]).transpose(0, 1);
    forward(architecture, weights, &parts[0], &bins)
        .transpose(0, 1)
        .reshape([n_bins * N_OUTPUTS as i64, -1])
}

/// From `air` `[features, cells]` and `bins` `[features, bins, cells]` to `[outputs, bins, cells]`.
pub fn forward(
    architecture: Architecture,
    weights: &Weights,
    air: &Tensor,
    bins: &Tensor,
) -> Tensor {
    let layers = Layers { architecture, weights };
    let n_bins = weights["position"].size()[0];
    let air = air.unsqueeze(1);
    let position = weights["position"].tr().unsqueeze(2);
    let bin_tokens =
        layers.dense("bin_token", bins, n_bins) + layers.dense("air_to_bins", &air, 1) + position;
    let mut tokens = Tensor::cat(&[layers.dense("air_token", &air, 1), bin_tokens], 1);
    for block in 0..N_BLOCKS {
        // Nothing reads the air's token after the last block, which needs only its key and value.
        tokens = layers.block(block, &tokens, n_bins + 1, i64::from(block + 1 == N_BLOCKS));
    }
    layers.dense("output", &tokens, n_bins)
}

struct Layers<'a> {
    architecture: Architecture,
    weights: &'a Weights,
}

impl Layers<'_> {
    fn part(&self, layer: &str, part: &str) -> &Tensor {
        &self.weights[&format!("{layer}.{part}")]
    }

    /// Sizes come from the weights and never from the input, so that a trace takes any number of cells.
    fn dense(&self, name: &str, input: &Tensor, n_tokens: i64) -> Tensor {
        let weight = self.part(name, "weight");
        let (outputs, inputs) = weight.size2().expect("a matrix");
        self.part(name, "bias")
            .unsqueeze(1)
            .addmm(weight, &input.reshape([inputs, -1]))
            .view([outputs, n_tokens, -1])
    }

    fn norm(&self, name: &str, tokens: &Tensor) -> Tensor {
        let centred = tokens - tokens.mean_dim(0, true, Kind::Float);
        let scale = ((&centred * &centred).mean_dim(0, true, Kind::Float) + NORM_EPSILON).rsqrt();
        let [gain, bias] = ["gain", "bias"].map(|part| self.part(name, part).view([-1, 1, 1]));
        centred * scale * gain + bias
    }

    /// Returns the tokens from `first` on.
    fn block(&self, index: usize, tokens: &Tensor, n_tokens: i64, first: i64) -> Tensor {
        let layer = |name| format!("block{index}.{name}");
        let (width, heads) = (self.architecture.width as i64, self.architecture.heads as i64);
        let (head_width, n_queries) = (width / heads, n_tokens - first);
        let kept = if first == 0 {
            tokens.shallow_clone()
        } else {
            tokens.narrow(1, first, n_queries).contiguous()
        };

        let query = self
            .dense(&layer("query"), &kept, n_queries)
            .view([heads, head_width, n_queries, 1, -1]);
        let key_value = self
            .dense(&layer("key_value"), tokens, n_tokens)
            .view([2, heads, head_width, 1, n_tokens, -1])
            .unbind(0);
        let scores = (query * &key_value[0]).sum_dim_intlist(1, true, Kind::Float)
            * (head_width as f64).sqrt().recip();
        let gathered =
            (scores.softmax(3, Kind::Float) * &key_value[1]).sum_dim_intlist(3, false, Kind::Float);
        let attended = self.norm(
            &layer("attention_norm"),
            &(kept + self.dense(&layer("merge"), &gathered, n_queries)),
        );

        let hidden = self.dense(&layer("expand"), &attended, n_queries).relu();
        let fed = self.dense(&layer("contract"), &(&hidden * &hidden), n_queries);
        self.norm(&layer("feed_forward_norm"), &(attended + fed))
    }
}
