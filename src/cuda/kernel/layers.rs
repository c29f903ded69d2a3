//! The network's layers for one cell, as each of the threads that share it computes them.

use std::f32::consts::LOG2_E;
use std::ops::Range;

use super::network::LOAD;
use super::ptx::{Ptx, Value, emit, value};
use super::weights::{Block, Dense, FOUR, Heads, Vector, Weights};
use crate::model::{Architecture, N_BLOCKS, NORM_EPSILON};

/// This lane's slots of one token.
type Token = Vec<Value>;

const ZERO: Value = Value::Single(0.0);

pub struct Layers {
    pub architecture: Architecture,
    pub lanes: usize,
    /// The cell's board, and this lane's first slot on it.
    pub board: Value,
    pub own_slots: Value,
    pub token_bytes: usize,
    /// This lane's first weights, in shared memory or else in global memory.
    pub weights: Value,
    pub shares_weights: bool,
}

impl Layers {
    /// Finds the features on the board, and leaves each bin's outputs there. The air's token is first.
    pub fn predict(&self, ptx: &mut Ptx, weights: &Weights) {
        let n_tokens = 1 + weights.position.len();
        let mut tokens = self.dense(ptx, &weights.air_token, 0..1);
        let air = self.dense(ptx, &weights.air_to_bins, 0..1).remove(0);
        let bins = self.dense(ptx, &weights.bin_token, 1..n_tokens);
        for (bin, &position) in bins.iter().zip(&weights.position) {
            let position = self.vector(ptx, position);
            let placed = add(ptx, &air, &position);
            tokens.push(add(ptx, &placed, bin));
        }
        for (index, block) in weights.blocks.iter().enumerate() {
            // Nothing reads the air's token after the last block, which needs only its key and value.
            tokens = self.block(ptx, block, &tokens, usize::from(index + 1 == N_BLOCKS));
        }
        let outputs = self.apply(ptx, &weights.output, &tokens, 1);
        self.show(ptx, &outputs, 1);
    }

    /// Returns the tokens from `first` on.
    fn block(&self, ptx: &mut Ptx, block: &Block, tokens: &[Token], first: usize) -> Vec<Token> {
        self.show(ptx, tokens, 0);
        let mut gathered = vec![Token::new(); tokens.len() - first];
        for heads in &block.heads {
            let attended = self.attend(ptx, heads, first..tokens.len());
            gathered.iter_mut().zip(attended).for_each(|(token, part)| token.extend(part));
        }
        let merged = self.apply(ptx, &block.merge, &gathered, first);
        let tokens = self.add_and_norm(ptx, &tokens[first..], &merged, block.attention_norm);
        let mut hidden = self.apply(ptx, &block.expand, &tokens, first);
        for sum in hidden.iter_mut().flatten() {
            let positive = value!(ptx, "max.ftz.f32 {sum}, {ZERO}");
            *sum = value!(ptx, "mul.rn.ftz.f32 {sum}, {positive}");
        }
        let fed = self.apply(ptx, &block.contract, &hidden, first);
        self.add_and_norm(ptx, &tokens, &fed, block.feed_forward_norm)
    }

    /// For each of these tokens, the softmax-weighted mean of the values of this lane's head.
    fn attend(&self, ptx: &mut Ptx, heads: &Heads, tokens: Range<usize>) -> Vec<Token> {
        let scale = Value::Single(LOG2_E / (heads.query.bias.slots as f32).sqrt());
        let keys = self.dense(ptx, &heads.key, 0..tokens.end);
        let mut shares = Vec::new();
        for query in self.dense(ptx, &heads.query, tokens.clone()) {
            let mut scores: Token = keys.iter().map(|key| dot(ptx, &query, key)).collect();
            let highest = fold(ptx, "max.ftz.f32", &scores);
            for score in &mut scores {
                let lower = value!(ptx, "sub.rn.ftz.f32 {score}, {highest}");
                let exponent = value!(ptx, "mul.rn.ftz.f32 {lower}, {scale}");
                *score = value!(ptx, "ex2.approx.ftz.f32 {exponent}");
            }
            let total = fold(ptx, "add.rn.ftz.f32", &scores);
            let share = value!(ptx, "rcp.approx.ftz.f32 {total}");
            shares.push(Token::from_iter(
                scores.iter().map(|score| value!(ptx, "mul.rn.ftz.f32 {score}, {share}")),
            ));
        }
        let values = self.dense(ptx, &heads.value, 0..tokens.end);
        let across = |slot: usize| Token::from_iter(values.iter().map(|token| token[slot]));
        let mean = |shares: &Token| {
            (0..values[0].len()).map(|slot| dot(ptx, shares, &across(slot))).collect()
        };
        shares.iter().map(mean).collect()
    }

    /// The residual connection, and then the layer norm.
    fn add_and_norm(
        &self,
        ptx: &mut Ptx,
        tokens: &[Token],
        changes: &[Token],
        norm: [Vector; 2],
    ) -> Vec<Token> {
        let [gains, biases] = norm.map(|vector| self.vector(ptx, vector));
        let share = Value::Single((self.architecture.width as f32).recip());
        let normalise = |(token, change): (&Token, &Token)| {
            let mut token = add(ptx, token, change);
            let sums = [fold(ptx, "add.rn.ftz.f32", &token), dot(ptx, &token, &token)];
            let [mean, mean_square] = sums.map(|sum| {
                let sum = self.sum_over_lanes(ptx, sum);
                value!(ptx, "mul.rn.ftz.f32 {sum}, {share}")
            });
            let squared_mean = value!(ptx, "mul.rn.ftz.f32 {mean}, {mean}");
            let variance = value!(ptx, "sub.rn.ftz.f32 {mean_square}, {squared_mean}");
            let variance = value!(ptx, "max.ftz.f32 {variance}, {ZERO}");
            let variance =
                value!(ptx, "add.rn.ftz.f32 {variance}, {}", Value::Single(NORM_EPSILON as f32));
            let scale = value!(ptx, "rsqrt.approx.ftz.f32 {variance}");
            for ((slot, gain), bias) in token.iter_mut().zip(&gains).zip(&biases) {
                let centred = value!(ptx, "sub.rn.ftz.f32 {slot}, {mean}");
                let normal = value!(ptx, "mul.rn.ftz.f32 {centred}, {scale}");
                *slot = value!(ptx, "fma.rn.ftz.f32 {normal}, {gain}, {bias}");
            }
            token
        };
        tokens.iter().zip(changes).map(normalise).collect()
    }

    /// A cell's lanes are threads 2 apart. All get the same bits, since each sum is of the same two parts.
    fn sum_over_lanes(&self, ptx: &mut Ptx, own: Value) -> Value {
        (0..self.lanes.ilog2()).fold(own, |sum, level| {
            let other = value!(ptx, "shfl.sync.bfly.b32 {sum}, {}, 31, -1", 2 << level);
            value!(ptx, "add.rn.ftz.f32 {sum}, {other}")
        })
    }

    /// Applies a layer to the tokens that start with number `first`.
    fn apply(&self, ptx: &mut Ptx, layer: &Dense, tokens: &[Token], first: usize) -> Vec<Token> {
        self.show(ptx, tokens, first);
        self.dense(ptx, layer, first..first + tokens.len())
    }

    /// Puts tokens on the board, once every lane has finished with what was there.
    fn show(&self, ptx: &mut Ptx, tokens: &[Token], first: usize) {
        emit!(ptx, "bar.warp.sync -1");
        for (token, slots) in (first..).zip(tokens) {
            for (slot, value) in slots.iter().enumerate() {
                let offset = token * self.token_bytes + 4 * slot * self.lanes;
                emit!(ptx, "st.shared.f32 [{}+{offset}], {value}", self.own_slots);
            }
        }
        emit!(ptx, "bar.warp.sync -1");
    }

    /// Applies a layer to these tokens of the board. A turn of its loop takes four inputs, so that
    /// each load of weights serves every token, and each load of inputs every slot.
    fn dense(&self, ptx: &mut Ptx, layer: &Dense, tokens: Range<usize>) -> Vec<Token> {
        let bias = self.vector(ptx, layer.bias);
        let start = |_| bias.iter().map(|bias| value!(ptx, "mov.f32 {bias}")).collect();
        let sums: Vec<Token> = tokens.clone().map(start).collect();
        let slot_bytes = self.lanes * LOAD;
        ptx.repeat(layer.fours, |ptx, four| {
            let board = value!(ptx, "mad.lo.u32 {four}, {LOAD}, {}", self.board);
            let (width, bytes) =
                (if self.shares_weights { "lo" } else { "wide" }, bias.len() * slot_bytes);
            let weights = value!(ptx, "mad.{width}.u32 {four}, {bytes}, {}", self.weights);
            let inputs: Vec<_> = tokens
                .map(|token| ptx.load_four("shared", board, token * self.token_bytes))
                .collect();
            for slot in 0..bias.len() {
                let weights = self.load(ptx, weights, layer.offset + slot * slot_bytes);
                for (place, weight) in weights.into_iter().enumerate() {
                    for (sums, inputs) in sums.iter().zip(&inputs) {
                        let (sum, input) = (sums[slot], inputs[place]);
                        emit!(ptx, "fma.rn.ftz.f32 {sum}, {input}, {weight}, {sum}");
                    }
                }
            }
        });
        sums
    }

    fn vector(&self, ptx: &mut Ptx, vector: Vector) -> Token {
        let load = |four| self.load(ptx, self.weights, vector.offset + four * self.lanes * LOAD);
        (0..vector.slots.div_ceil(FOUR)).flat_map(load).take(vector.slots).collect()
    }

    fn load(&self, ptx: &mut Ptx, weights: Value, offset: usize) -> [Value; FOUR] {
        ptx.load_four(if self.shares_weights { "shared" } else { "global.nc" }, weights, offset)
    }
}

fn add(ptx: &mut Ptx, left: &[Value], right: &[Value]) -> Token {
    left.iter()
        .zip(right)
        .map(|(left, right)| value!(ptx, "add.rn.ftz.f32 {left}, {right}"))
        .collect()
}

fn dot(ptx: &mut Ptx, left: &[Value], right: &[Value]) -> Value {
    let products = left.iter().zip(right);
    products.fold(ZERO, |sum, (left, right)| value!(ptx, "fma.rn.ftz.f32 {left}, {right}, {sum}"))
}

fn fold(ptx: &mut Ptx, opcode: &str, values: &[Value]) -> Value {
    values[1..].iter().fold(values[0], |so_far, next| value!(ptx, "{opcode} {so_far}, {next}"))
}
