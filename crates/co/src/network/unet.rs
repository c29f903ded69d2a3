//! The layers. Every weight is stored as a matrix `[outputs, inputs]`, so that SOAP can rotate it.

use aimaci_train::Weights;
use anyhow::{Result, ensure};
use tch::Tensor;

const WIDEST: usize = 1024;
/// The values that one pass may hold in its widest layer: 4 GiB.
const MOST_ACTIVATIONS: f64 = (1u64 << 30) as f64;

pub struct UNet {
    pub channels: usize,
    pub widths: [usize; 3],
}

impl UNet {
    /// Refuses sizes that would not fit in memory, for so many cells at a time.
    pub fn check(&self, cells: usize) -> Result<()> {
        ensure!(
            self.widths.iter().all(|width| (1..=WIDEST).contains(width)),
            "a width must be 1 to {WIDEST}"
        );
        ensure!(self.channels > 0, "the network needs at least one predictor");
        let widest = self.channels.max(2 * self.widths[0]);
        ensure!(
            cells as f64 * widest as f64 <= MOST_ACTIVATIONS,
            "a batch is too large for this grid and width"
        );
        Ok(())
    }

    /// The name and shape of every tensor.
    pub fn shapes(&self) -> Vec<(String, Vec<usize>)> {
        let [fine, middle, coarse] = self.widths;
        let mut layers = Vec::new();
        for (block, inputs, outputs) in [
            ("down0", self.channels, fine),
            ("down1", fine, middle),
            ("down2", middle, coarse),
            ("up1", 2 * middle, middle),
            ("up0", 2 * fine, fine),
        ] {
            layers.extend([
                (format!("{block}.first"), outputs, 9 * inputs),
                (format!("{block}.second"), outputs, 9 * outputs),
            ]);
        }
        let others = [
            ("lstm.input", 4 * coarse, coarse),
            ("lstm.state", 4 * coarse, coarse),
            ("up1.enlarge", 4 * middle, coarse),
            ("up0.enlarge", 4 * fine, middle),
            ("output", 1, fine),
        ];
        layers.extend(others.map(|(name, outputs, inputs)| (name.to_owned(), outputs, inputs)));
        let tensors = |(name, outputs, inputs): (String, usize, usize)| {
            let biases = if name.ends_with("enlarge") { outputs / 4 } else { outputs };
            [
                (format!("{name}.weight"), vec![outputs, inputs]),
                (format!("{name}.bias"), vec![biases]),
            ]
        };
        layers.into_iter().flat_map(tensors).collect()
    }
}

/// From `[days, channels, rows, columns]` to `[days, cells]`.
pub fn forward(weights: &Weights, inputs: &Tensor, dropout: f64) -> Tensor {
    let layers = Layers(weights);
    let (_, _, rows, columns) = inputs.size4().expect("maps");
    // Two poolings need sides that are multiples of four. Convolutions are fastest with channels last.
    let padded = inputs.constant_pad_nd([0, (-columns).rem_euclid(4), 0, (-rows).rem_euclid(4)]);
    let padded = padded.permute([0, 2, 3, 1]).contiguous().permute([0, 3, 1, 2]);
    let shrink = |maps: &Tensor| maps.max_pool2d_default(2).dropout(dropout, dropout > 0.0);

    let fine = layers.block("down0", &padded);
    let middle = layers.block("down1", &shrink(&fine));
    let coarse = layers.block("down2", &shrink(&middle));
    let coarse = &coarse + layers.lstm(&coarse);
    let middle =
        layers.block("up1", &Tensor::cat(&[layers.enlarge("up1.enlarge", &coarse), middle], 1));
    let fine =
        layers.block("up0", &Tensor::cat(&[layers.enlarge("up0.enlarge", &middle), fine], 1));
    layers.convolve("output", &fine, 1).narrow(2, 0, rows).narrow(3, 0, columns).flatten(1, -1)
}

struct Layers<'a>(&'a Weights);

impl Layers<'_> {
    fn parts(&self, name: &str) -> [&Tensor; 2] {
        ["weight", "bias"].map(|part| &self.0[&format!("{name}.{part}")])
    }

    fn convolve(&self, name: &str, maps: &Tensor, side: i64) -> Tensor {
        let [weight, bias] = self.parts(name);
        let kernel = weight.view([weight.size()[0], side, side, -1]).permute([0, 3, 1, 2]);
        maps.conv2d(&kernel, Some(bias), [1; 2], [side / 2; 2], [1; 2], 1)
    }

    fn block(&self, name: &str, maps: &Tensor) -> Tensor {
        let maps = self.convolve(&format!("{name}.first"), maps, 3).relu_();
        self.convolve(&format!("{name}.second"), &maps, 3).relu_()
    }

    fn enlarge(&self, name: &str, maps: &Tensor) -> Tensor {
        let [weight, bias] = self.parts(name);
        let kernel = weight.tr().reshape([weight.size()[1], -1, 2, 2]);
        maps.conv_transpose2d(&kernel, Some(bias), [2; 2], [0; 2], [0; 2], 1, [1; 2])
    }

    /// Runs along the cells, row by row, as in hyDL-CO's parent network (He et al. 2022).
    fn lstm(&self, maps: &Tensor) -> Tensor {
        let (days, width, rows, columns) = maps.size4().expect("maps");
        let ([input, input_bias], [state, state_bias]) =
            (self.parts("lstm.input"), self.parts("lstm.state"));
        // cuDNN warns at every call unless these lie in one buffer, in this order.
        let parts = [input, state, input_bias, state_bias];
        let pieces = Tensor::cat(&parts.map(|part| part.flatten(0, -1)), 0)
            .split_with_sizes(parts.map(|part| part.numel() as i64), 0);
        let packed =
            Vec::from_iter(pieces.iter().zip(parts).map(|(piece, part)| piece.view_as(part)));
        let rest = || Tensor::zeros([1, days, width], (maps.kind(), maps.device()));
        let cells = maps.permute([0, 2, 3, 1]).reshape([days, rows * columns, width]);
        let learns = input.requires_grad();
        let (outputs, ..) =
            cells.lstm(&[rest(), rest()], &packed, true, 1, 0.0, learns, false, true);
        outputs.reshape([days, rows, columns, width]).permute([0, 3, 1, 2])
    }
}
