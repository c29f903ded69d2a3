//! The sizes of the network, and the tensors that follow from them.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::emulator::{N_AIR_FEATURES, N_BIN_FEATURES, N_OUTPUTS};
use crate::species::Bins;

/// The number of attention blocks, as in the published AIMACI.
pub const N_BLOCKS: usize = 2;
/// The widest token. The native engine keeps its activations on the stack.
pub const MAX_WIDTH: usize = 72;
/// The widest feed-forward layer.
pub const MAX_HIDDEN: usize = 3 * MAX_WIDTH;
/// Added to the variance in each layer norm.
pub const NORM_EPSILON: f64 = 1e-5;

/// The sizes of the network. Multiples of 6 fill the native engine's registers best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Architecture {
    /// Values in a token.
    pub width: usize,
    /// Attention heads, which share the width equally.
    pub heads: usize,
    /// Values in the feed-forward layer.
    pub hidden: usize,
}

impl Architecture {
    /// Refuses sizes that the engines cannot run.
    pub fn check(&self) -> Result<(), Error> {
        let Architecture { width, heads, hidden } = *self;
        if !(1..=MAX_WIDTH).contains(&width) || !(1..=MAX_HIDDEN).contains(&hidden) {
            return Err(Error::Model(format!(
                "the network has width {width} and {hidden} hidden values, but the limits are {MAX_WIDTH} and {MAX_HIDDEN}"
            )));
        }
        if !width.is_multiple_of(heads) {
            return Err(Error::Model(format!("{heads} heads cannot share a width of {width}")));
        }
        Ok(())
    }

    /// The name and shape of each tensor in the attention blocks. Weights are `[outputs, inputs]`.
    fn block_tensors(&self) -> Vec<(String, Vec<usize>)> {
        let Architecture { width, hidden, .. } = *self;
        let mut tensors = Vec::new();
        for block in 0..N_BLOCKS {
            let layer = |name| format!("block{block}.{name}");
            tensors.extend(dense(&layer("query"), width, width));
            tensors.extend(dense(&layer("key_value"), 2 * width, width));
            tensors.extend(dense(&layer("merge"), width, width));
            tensors.extend(dense(&layer("expand"), hidden, width));
            tensors.extend(dense(&layer("contract"), width, hidden));
            for norm in ["attention_norm", "feed_forward_norm"] {
                tensors.extend(
                    ["gain", "bias"].map(|part| (format!("{}.{part}", layer(norm)), vec![width])),
                );
            }
        }
        tensors
    }

    /// The name and shape of each tensor that training changes.
    pub fn trained_tensors(&self, bins: Bins) -> Vec<(String, Vec<usize>)> {
        self.layer_tensors(bins, N_AIR_FEATURES, N_BIN_FEATURES, N_OUTPUTS)
    }

    /// The same for any numbers of inputs to the air's token and to a bin's, and of outputs from a bin's.
    pub fn layer_tensors(
        &self,
        bins: Bins,
        air_inputs: usize,
        bin_inputs: usize,
        outputs: usize,
    ) -> Vec<(String, Vec<usize>)> {
        let mut tensors = vec![("position".to_owned(), vec![bins.count(), self.width])];
        tensors.extend(dense("air_token", self.width, air_inputs));
        tensors.extend(dense("air_to_bins", self.width, air_inputs));
        tensors.extend(dense("bin_token", self.width, bin_inputs));
        tensors.extend(self.block_tensors());
        tensors.extend(dense("output", outputs, self.width));
        tensors
    }

    /// The name and shape of every tensor: those, and the range of each feature.
    pub fn tensors(&self, bins: Bins) -> Vec<(String, Vec<usize>)> {
        let mut tensors = self.trained_tensors(bins);
        tensors.push(("air_range".to_owned(), vec![N_AIR_FEATURES, 2]));
        tensors.push(("bin_range".to_owned(), vec![N_BIN_FEATURES, 2]));
        tensors
    }
}

/// The name and shape of a dense layer's weight and bias.
fn dense(name: &str, outputs: usize, inputs: usize) -> [(String, Vec<usize>); 2] {
    [(format!("{name}.weight"), vec![outputs, inputs]), (format!("{name}.bias"), vec![outputs])]
}
