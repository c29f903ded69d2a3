//! The dense layer: cells in lanes, weights broadcast, and a block of sums kept in registers.

use ndarray::ArrayView2;

use super::lanes::Vector;
use crate::model::Model;

/// Outputs that are packed together: three at a time for four tokens, or two for five. Their sums
/// and operands then fill AVX2's sixteen registers.
pub const PANEL: usize = 6;
/// Bins that are computed together.
pub const GROUP: usize = 4;

/// A dense layer, with its outputs padded to whole panels.
pub struct Dense {
    inputs: usize,
    /// For each panel, its biases and then its weights for each input.
    rows: Vec<[f32; PANEL]>,
}

/// What is done with a layer's sums.
#[derive(Clone, Copy)]
pub enum Finish {
    /// Written as they are.
    Store,
    /// Added to what is there: a residual connection.
    Add,
    /// The square of the positive part: the feed-forward activation.
    SquaredRelu,
}

impl Dense {
    pub(super) fn new(model: &Model, name: &str) -> Dense {
        let bias = model.tensors()[&format!("{name}.bias")].iter().copied().collect::<Vec<_>>();
        Dense::from_arrays(model.matrix(&format!("{name}.weight")), &bias)
    }

    /// The layer with these weights, `[outputs, inputs]`, and a bias for each output.
    pub fn from_arrays(weight: ArrayView2<f32>, bias: &[f32]) -> Dense {
        let (outputs, inputs) = weight.dim();
        let mut rows = vec![[0.0; PANEL]; outputs.div_ceil(PANEL) * (inputs + 1)];
        for output in 0..outputs {
            let panel = &mut rows[output / PANEL * (inputs + 1)..];
            let values = std::iter::once(&bias[output]).chain(weight.row(output));
            panel.iter_mut().zip(values).for_each(|(row, &value)| row[output % PANEL] = value);
        }
        Dense { inputs, rows }
    }

    /// Applies the layer to one token.
    #[inline(always)]
    pub fn apply_to_one<V: Vector, const IN: usize, const OUT: usize>(
        &self,
        input: &[V; IN],
        output: &mut [V; OUT],
        finish: Finish,
    ) {
        self.apply::<V, 1, PANEL, IN, OUT>(
            std::array::from_ref(input),
            std::array::from_mut(output),
            finish,
        );
    }

    /// Applies the layer to whole groups of tokens.
    #[inline(always)]
    pub fn apply_to_groups<V: Vector, const IN: usize, const OUT: usize>(
        &self,
        input: &[[V; IN]],
        output: &mut [[V; OUT]],
        finish: Finish,
    ) {
        for (input, output) in input.as_chunks().0.iter().zip(output.as_chunks_mut().0) {
            self.apply::<V, GROUP, 3, IN, OUT>(input, output, finish);
        }
    }

    /// Applies the layer to one token and whole groups.
    #[inline(always)]
    pub(super) fn apply_to_one_and_groups<V: Vector, const IN: usize, const OUT: usize>(
        &self,
        input: &[[V; IN]],
        output: &mut [[V; OUT]],
        finish: Finish,
    ) {
        let (first, input) = input.split_first_chunk().expect("at least one group");
        let (results, output) = output.split_first_chunk_mut().expect("at least one group");
        self.apply::<V, { 1 + GROUP }, 2, IN, OUT>(first, results, finish);
        self.apply_to_groups(input, output, finish);
    }

    /// Keeps `TOKENS` x `COLUMNS` sums in registers.
    #[inline(always)]
    fn apply<
        V: Vector,
        const TOKENS: usize,
        const COLUMNS: usize,
        const IN: usize,
        const OUT: usize,
    >(
        &self,
        input: &[[V; IN]; TOKENS],
        output: &mut [[V; OUT]; TOKENS],
        finish: Finish,
    ) {
        for (index, panel) in self.rows.chunks_exact(self.inputs + 1).enumerate() {
            let (bias, weights) = (&panel[0], &panel[1..]);
            assert!(weights.len() <= IN && (index + 1) * PANEL <= OUT);
            for block in 0..PANEL / COLUMNS {
                let first = block * COLUMNS;
                let mut sums = [[V::of(0.0); TOKENS]; COLUMNS];
                for column in 0..COLUMNS {
                    sums[column] = [V::splat(bias[first + column]); TOKENS];
                }
                for position in 0..weights.len() {
                    let row = &weights[position];
                    for token in 0..TOKENS {
                        let value = input[token][position];
                        for column in 0..COLUMNS {
                            sums[column][token] =
                                value.fma(V::splat(row[first + column]), sums[column][token]);
                        }
                    }
                }
                for token in 0..TOKENS {
                    let targets = &mut output[token][index * PANEL + first..][..COLUMNS];
                    for column in 0..COLUMNS {
                        let sum = sums[column][token];
                        targets[column] = match finish {
                            Finish::Store => sum,
                            Finish::Add => sum + targets[column],
                            Finish::SquaredRelu => sum * sum.at_least(0.0),
                        };
                    }
                }
            }
        }
    }
}
