//! The ranges of the features and of the step length in the training cells.

use aimaci::emulator::{N_AIR_FEATURES, N_BIN_FEATURES, Scaling};
use aimaci::model::Tensors;
use anyhow::{Result, ensure};
use ndarray::{Array2, Axis};

use super::tape::{CHUNK, Tape};
use super::{inputs, loss};
use crate::data::Data;
use crate::ranges::Ranges;

/// Each tensor of ranges, and the layers that read the features that it scales.
const SCALED: [(&str, &[&str]); 2] =
    [("air_range", &["air_token", "air_to_bins"]), ("bin_range", &["bin_token"])];

pub struct Survey {
    pub steps: Ranges,
    /// In the order of [`SCALED`].
    features: [Ranges; 2],
}

impl Survey {
    pub fn of(data: &Data) -> Result<Survey> {
        let [mut steps, mut air, mut bin] = [1, N_AIR_FEATURES, N_BIN_FEATURES].map(Ranges::new);
        let mut unscaled = Tape::new(&loss::record(data.source.bins(), None));
        data.for_each_pool(|pool| {
            steps.include(0, &pool.dt);
            for first in (0..pool.len()).step_by(CHUNK) {
                unscaled.begin(&inputs(pool, first));
                for (index, values) in unscaled.features().enumerate() {
                    match index.checked_sub(N_AIR_FEATURES) {
                        None => air.include(index, &values.0),
                        Some(index) => bin.include(index % N_BIN_FEATURES, &values.0),
                    }
                }
            }
        })?;
        ensure!(steps.0[0][0].is_finite(), "the records hold no usable cell to train on");
        Ok(Survey { steps, features: [air, bin] })
    }

    /// Gives a network these ranges.
    pub fn scale(&self, mut tensors: Tensors) -> Tensors {
        for ((name, _), ranges) in SCALED.iter().zip(&self.features) {
            tensors.insert(name.to_string(), Array2::from(ranges.0.clone()).into_dyn());
        }
        tensors
    }

    /// Widens a trained network's ranges to cover these too, or the screen would go on refusing the
    /// new air. The first layers change to match, so that old air gets the answers that it got.
    pub fn widen(&mut self, mut tensors: Tensors) -> Tensors {
        for ((name, layers), ranges) in SCALED.iter().zip(&mut self.features) {
            for feature in 0..ranges.0.len() {
                let old = [0, 1].map(|end| tensors[*name][[feature, end]]);
                ranges.include(feature, &old);
                let [[old_centre, old_factor], [centre, factor]] =
                    [old, ranges.0[feature]].map(Scaling::centre_and_factor);
                // Weights on a feature that never varied were never trained.
                let old_factor = if old[0] == old[1] { 0.0 } else { old_factor };
                for layer in *layers {
                    let weight =
                        tensors.get_mut(&format!("{layer}.weight")).expect("a checked model");
                    let mut column = weight.index_axis_mut(Axis(1), feature);
                    let shift = &column * ((centre - old_centre) * old_factor);
                    column *= old_factor / factor;
                    *tensors.get_mut(&format!("{layer}.bias")).expect("a checked model") += &shift;
                }
            }
        }
        self.scale(tensors)
    }
}
