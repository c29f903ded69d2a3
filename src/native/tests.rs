//! The kernels against plain arithmetic, on every instruction set of this processor.

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use super::network::{Activations, Network};
use super::{InstructionSet, Kernel, Vector};
use crate::emulator::{Features, N_AIR_FEATURES, N_BIN_FEATURES, N_OUTPUTS};
use crate::model::{Model, N_BLOCKS, NORM_EPSILON};
use crate::species::MAX_BINS;

/// The network for one cell, with a row for each token.
fn plain(model: &Model, air: &Array2<f32>, bins: &Array2<f32>) -> Array2<f32> {
    let vector = |name: String| -> ArrayView1<f32> {
        model.tensors()[&name].view().into_dimensionality().unwrap()
    };
    let dense = |name: &str, input: &Array2<f32>| {
        input.dot(&model.matrix(&format!("{name}.weight")).t()) + vector(format!("{name}.bias"))
    };
    let norm = |name: &str, tokens: Array2<f32>| {
        let column = |values: Array1<f32>| values.insert_axis(Axis(1));
        let spread = (tokens.var_axis(Axis(1), 0.0) + NORM_EPSILON as f32).sqrt();
        (&tokens - column(tokens.mean_axis(Axis(1)).unwrap())) / column(spread)
            * vector(format!("{name}.gain"))
            + vector(format!("{name}.bias"))
    };
    let architecture = model.architecture_and_error_limit().0;
    let head_width = architecture.width / architecture.heads;

    let mut tokens = dense("air_token", air);
    tokens
        .append(
            Axis(0),
            (dense("bin_token", bins) + dense("air_to_bins", air) + model.matrix("position"))
                .view(),
        )
        .unwrap();
    for block in 0..N_BLOCKS {
        let layer = |name| format!("block{block}.{name}");
        let (mut gathered, keys_values) =
            (dense(&layer("query"), &tokens), dense(&layer("key_value"), &tokens));
        let (keys, values) = keys_values.view().split_at(Axis(1), architecture.width);
        for head in 0..architecture.heads {
            let part = s![.., head * head_width..(head + 1) * head_width];
            let weights = (gathered.slice(part).dot(&keys.slice(part).t())
                / (head_width as f32).sqrt())
            .exp();
            let mean =
                weights.dot(&values.slice(part)) / weights.sum_axis(Axis(1)).insert_axis(Axis(1));
            gathered.slice_mut(part).assign(&mean);
        }
        tokens = norm(&layer("attention_norm"), tokens + dense(&layer("merge"), &gathered));
        let hidden = dense(&layer("expand"), &tokens).mapv(|value| value.max(0.0).powi(2));
        tokens = norm(&layer("feed_forward_norm"), tokens + dense(&layer("contract"), &hidden));
    }
    dense("output", &tokens).slice_move(s![1.., ..])
}

struct Predict<'a> {
    network: &'a Network,
    air: &'a Array2<f32>,
    bins: &'a Array2<f32>,
    outputs: &'a mut Array2<f32>,
}

impl Kernel for Predict<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let mut features = Features::<V>::blank();
        features
            .air
            .iter_mut()
            .zip(self.air)
            .for_each(|(feature, &value)| *feature = V::splat(value));
        features
            .bins
            .as_flattened_mut()
            .iter_mut()
            .zip(self.bins)
            .for_each(|(feature, &value)| *feature = V::splat(value));
        let mut outputs = [[V::of(0.0); N_OUTPUTS]; MAX_BINS];
        self.network.predict(&features, &mut Activations::new(), &mut outputs);
        for (output, vector) in self.outputs.iter_mut().zip(outputs.as_flattened()) {
            let mut lanes = [0.0; 16];
            vector.store(&mut lanes);
            *output = lanes[V::LANES - 1];
        }
    }
}

#[test]
fn the_network_matches_plain_arithmetic() {
    let model = Model::named(None).unwrap();
    let n_bins = model.card().bins.count();
    let features = |rows, columns| {
        Array2::from_shape_fn((rows, columns), |(row, column)| {
            (0.3 * (row * 71 + column * 13) as f32).sin() * 0.3
        })
    };
    let (air, bins) = (features(1, N_AIR_FEATURES), features(n_bins, N_BIN_FEATURES));
    let expected = plain(&model, &air, &bins);
    for instructions in InstructionSet::available() {
        let mut outputs = Array2::zeros((n_bins, N_OUTPUTS));
        instructions.run(Predict {
            network: &Network::new(&model),
            air: &air,
            bins: &bins,
            outputs: &mut outputs,
        });
        // Outputs are of order one, and the sums are rounded in another order.
        assert!(
            (&outputs - &expected).iter().all(|error| error.abs() < 2e-4),
            "{}",
            instructions.name()
        );
    }
}
