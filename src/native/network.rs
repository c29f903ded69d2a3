//! The network on SIMD vectors: embedding, attention blocks and output layer.

use super::dense::{Dense, Finish, PANEL};
use super::lanes::Vector;
use crate::emulator::{Features, N_OUTPUTS, Outputs};
use crate::model::{Architecture, MAX_HIDDEN, MAX_WIDTH, Model, N_BLOCKS, NORM_EPSILON};
use crate::species::{Bins, MAX_BINS};

/// The air's token comes first.
const MAX_TOKENS: usize = 1 + MAX_BINS;

pub(super) struct Network {
    architecture: Architecture,
    bins: Bins,
    air_token: Dense,
    air_to_bins: Dense,
    bin_token: Dense,
    position: Vec<Vec<f32>>,
    blocks: [Block; N_BLOCKS],
    output: Dense,
}

struct Block {
    query: Dense,
    key_value: Dense,
    merge: Dense,
    attention_norm: Norm,
    expand: Dense,
    contract: Dense,
    feed_forward_norm: Norm,
}

/// A layer norm's gain and bias for each value.
struct Norm(Vec<[f32; 2]>);

pub(super) struct Activations<V> {
    tokens: [[V; MAX_WIDTH]; MAX_TOKENS],
    /// Each token's query, which attention replaces with the values that it gathers.
    queries: [[V; MAX_WIDTH]; MAX_TOKENS],
    /// Keys and values, and later the feed-forward layer.
    wide: [[V; MAX_HIDDEN]; MAX_TOKENS],
}

impl<V: Vector> Activations<V> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new() -> Self {
        let zero = V::of(0.0);
        Activations {
            tokens: [[zero; MAX_WIDTH]; MAX_TOKENS],
            queries: [[zero; MAX_WIDTH]; MAX_TOKENS],
            wide: [[zero; MAX_HIDDEN]; MAX_TOKENS],
        }
    }
}

impl Network {
    pub fn new(model: &Model) -> Network {
        let block = |index| {
            let dense = |name| Dense::new(model, &format!("block{index}.{name}"));
            let norm = |name| {
                let part = |part| &model.tensors()[&format!("block{index}.{name}.{part}")];
                Norm(
                    part("gain")
                        .iter()
                        .zip(part("bias"))
                        .map(|(&gain, &bias)| [gain, bias])
                        .collect(),
                )
            };
            Block {
                query: dense("query"),
                key_value: dense("key_value"),
                merge: dense("merge"),
                attention_norm: norm("attention_norm"),
                expand: dense("expand"),
                contract: dense("contract"),
                feed_forward_norm: norm("feed_forward_norm"),
            }
        };
        Network {
            architecture: model.architecture_and_error_limit().0,
            bins: model.card().bins,
            air_token: Dense::new(model, "air_token"),
            air_to_bins: Dense::new(model, "air_to_bins"),
            bin_token: Dense::new(model, "bin_token"),
            position: model.matrix("position").outer_iter().map(|row| row.to_vec()).collect(),
            blocks: std::array::from_fn(block),
            output: Dense::new(model, "output"),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn predict<V: Vector>(
        &self,
        features: &Features<V>,
        activations: &mut Activations<V>,
        outputs: &mut Outputs<V>,
    ) {
        let Activations { tokens, queries, wide } = activations;
        let n_tokens = 1 + self.bins.count();
        let (tokens, queries, wide) =
            (&mut tokens[..n_tokens], &mut queries[..n_tokens], &mut wide[..n_tokens]);

        self.air_token.apply_to_one(&features.air, &mut tokens[0], Finish::Store);
        self.air_to_bins.apply_to_one(&features.air, &mut queries[0], Finish::Store);
        for (token, position) in tokens[1..].iter_mut().zip(&self.position) {
            for ((value, &air), &offset) in token.iter_mut().zip(&queries[0]).zip(position) {
                *value = air + V::splat(offset);
            }
        }
        self.bin_token.apply_to_groups(
            &features.bins[..n_tokens - 1],
            &mut tokens[1..],
            Finish::Add,
        );

        for (index, block) in self.blocks.iter().enumerate() {
            // Nothing reads the air's token after the last block, which needs only its key and value.
            let first = usize::from(index + 1 == N_BLOCKS);
            apply_from(0, &block.key_value, tokens, wide, Finish::Store);
            apply_from(first, &block.query, tokens, queries, Finish::Store);
            match self.bins {
                Bins::Four => attend::<V, 5>(self.architecture, &mut queries[first..], wide),
                Bins::Eight => attend::<V, 9>(self.architecture, &mut queries[first..], wide),
            }
            apply_from(first, &block.merge, queries, tokens, Finish::Add);
            block.attention_norm.apply_from(first, tokens);
            apply_from(first, &block.expand, tokens, wide, Finish::SquaredRelu);
            apply_from(first, &block.contract, wide, tokens, Finish::Add);
            block.feed_forward_norm.apply_from(first, tokens);
        }

        const { assert!(N_OUTPUTS.next_multiple_of(PANEL) <= MAX_WIDTH) };
        self.output.apply_to_groups(&tokens[1..], &mut queries[1..], Finish::Store);
        for (outputs, padded) in outputs.iter_mut().zip(&queries[1..]) {
            outputs.copy_from_slice(&padded[..N_OUTPUTS]);
        }
    }
}

/// Applies a layer to the bins' tokens, and to the air's if `first` is zero.
#[inline(always)]
fn apply_from<V: Vector, const IN: usize, const OUT: usize>(
    first: usize,
    layer: &Dense,
    input: &[[V; IN]],
    output: &mut [[V; OUT]],
    finish: Finish,
) {
    if first == 0 {
        layer.apply_to_one_and_groups(input, output, finish);
    } else {
        layer.apply_to_groups(&input[1..], &mut output[1..], finish);
    }
}

/// Replaces each query with its softmax-weighted mean of the values, head by head.
#[inline(always)]
fn attend<V: Vector, const TOKENS: usize>(
    architecture: Architecture,
    queries: &mut [[V; MAX_WIDTH]],
    keys_values: &[[V; MAX_HIDDEN]],
) {
    let Architecture { width, heads, .. } = architecture;
    assert!(width <= MAX_WIDTH && keys_values.len() == TOKENS);
    let head_width = width / heads;
    let scale = V::splat((head_width as f32).sqrt().recip());
    let mut weights = [[V::of(0.0); TOKENS]; TOKENS];
    let weights = &mut weights[..queries.len()];
    // Each stage is one chain of operations. Short loops let the processor overlap the queries.
    for head in 0..heads {
        let (start, end) = (head * head_width, width.min((head + 1) * head_width));
        for (query, weights) in queries.iter().zip(&mut *weights) {
            let mut scores = [V::of(0.0); TOKENS];
            for position in start..end {
                for token in 0..TOKENS {
                    scores[token] =
                        query[position].fma(keys_values[token][position], scores[token]);
                }
            }
            let mut highest = scores[0];
            for token in 1..TOKENS {
                highest = highest.max(scores[token]);
            }
            for token in 0..TOKENS {
                weights[token] = (scores[token] - highest) * scale;
            }
        }
        for weight in weights.as_flattened_mut() {
            *weight = weight.exp();
        }
        for (query, weights) in queries.iter_mut().zip(&*weights) {
            let mut total = weights[0];
            for token in 1..TOKENS {
                total = total + weights[token];
            }
            let share = total.recip();
            for position in start..end {
                let mut sum = weights[0] * keys_values[0][width + position];
                for token in 1..TOKENS {
                    sum = weights[token].fma(keys_values[token][width + position], sum);
                }
                query[position] = sum * share;
            }
        }
    }
}

impl Norm {
    #[inline(always)]
    fn apply_from<V: Vector>(&self, first: usize, tokens: &mut [[V; MAX_WIDTH]]) {
        let (air, bins) = tokens.split_at_mut(1);
        for group in bins.as_chunks_mut::<{ super::dense::GROUP }>().0 {
            self.apply(group);
        }
        if first == 0 {
            self.apply(std::array::from_mut(&mut air[0]));
        }
    }

    /// Takes tokens side by side, so that their sums do not wait on each other.
    #[inline(always)]
    fn apply<V: Vector, const TOKENS: usize>(&self, tokens: &mut [[V; MAX_WIDTH]; TOKENS]) {
        let width = self.0.len().min(MAX_WIDTH);
        let share = V::splat((width as f32).recip());
        let (mut mean, mut scale) = ([V::of(0.0); TOKENS], [V::of(0.0); TOKENS]);
        for position in 0..width {
            for token in 0..TOKENS {
                let value = tokens[token][position];
                mean[token] = mean[token] + value;
                scale[token] = value.fma(value, scale[token]);
            }
        }
        for token in 0..TOKENS {
            mean[token] = mean[token] * share;
            let variance = (scale[token] * share - mean[token] * mean[token]).at_least(0.0);
            scale[token] = (variance + NORM_EPSILON).sqrt().recip();
        }
        for position in 0..width {
            let [gain, bias] = self.0[position];
            for token in 0..TOKENS {
                let normal = (tokens[token][position] - mean[token]) * scale[token];
                tokens[token][position] = normal.fma(V::splat(gain), V::splat(bias));
            }
        }
    }
}
