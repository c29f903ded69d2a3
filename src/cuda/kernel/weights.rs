//! A model's weights, packed in the order in which the threads that share a cell load them.

use crate::model::{Model, N_BLOCKS};

/// Floats in one load.
pub const FOUR: usize = 4;

/// How a layer's values are dealt to the threads that share a cell: entry `slot * lanes + lane` is the
/// value that a lane holds in a slot, or `None` for padding, which is zero.
type Deal = Vec<Option<usize>>;

/// A value for each slot of each lane, such as a bias.
#[derive(Clone, Copy)]
pub struct Vector {
    /// Bytes from the first weight.
    pub offset: usize,
    pub slots: usize,
}

/// For each four inputs, for each slot, for each lane: four weights.
#[derive(Clone, Copy)]
pub struct Dense {
    pub offset: usize,
    pub fours: usize,
    pub bias: Vector,
}

/// The layers for one head in each lane.
pub struct Heads {
    pub query: Dense,
    pub key: Dense,
    pub value: Dense,
}

pub struct Block {
    pub heads: Vec<Heads>,
    pub merge: Dense,
    /// Gain and bias.
    pub attention_norm: [Vector; 2],
    pub expand: Dense,
    pub contract: Dense,
    pub feed_forward_norm: [Vector; 2],
}

pub struct Weights {
    pub values: Vec<f32>,
    pub air_token: Dense,
    pub air_to_bins: Dense,
    pub bin_token: Dense,
    pub position: Vec<Vector>,
    pub blocks: [Block; N_BLOCKS],
    pub output: Dense,
}

impl Weights {
    pub fn pack(model: &Model, lanes: usize) -> Weights {
        let mut packer = Packer { model, lanes, values: Vec::new() };
        let positions = model.matrix("position");
        let token = in_turn(positions.ncols(), lanes);
        Weights {
            air_token: packer.plain("air_token"),
            air_to_bins: packer.plain("air_to_bins"),
            bin_token: packer.plain("bin_token"),
            position: positions
                .outer_iter()
                .map(|row| packer.vector(&token, |at| row[at]))
                .collect(),
            blocks: std::array::from_fn(|index| packer.block(index)),
            output: packer.plain("output"),
            values: packer.values,
        }
    }
}

/// Values in their own order, padded to a multiple of `multiple`.
fn in_turn(count: usize, multiple: usize) -> Deal {
    (0..count.next_multiple_of(multiple)).map(|index| (index < count).then_some(index)).collect()
}

struct Packer<'a> {
    model: &'a Model,
    lanes: usize,
    values: Vec<f32>,
}

impl Packer<'_> {
    fn vector(&mut self, deal: &Deal, value: impl Fn(usize) -> f32) -> Vector {
        let vector = Vector { offset: size_of_val(&*self.values), slots: deal.len() / self.lanes };
        for slots in deal.chunks(FOUR * self.lanes) {
            for lane in 0..self.lanes {
                let dealt = |slot| *slots.get(slot * self.lanes + lane)?;
                self.values.extend((0..FOUR).map(|slot| dealt(slot).map_or(0.0, &value)));
            }
        }
        vector
    }

    fn named(&mut self, name: &str, deal: &Deal) -> Vector {
        let tensor = &self.model.tensors()[name];
        self.vector(deal, |index| tensor[index])
    }

    fn dense(&mut self, name: &str, outputs: &Deal, inputs: &Deal) -> Dense {
        let bias = self.named(&format!("{name}.bias"), outputs);
        let weight = self.model.matrix(&format!("{name}.weight"));
        let dense = Dense { offset: size_of_val(&*self.values), fours: inputs.len() / FOUR, bias };
        for four in inputs.chunks(FOUR) {
            for output in outputs {
                let pairs = four.iter().map(|&input| output.zip(input));
                self.values.extend(pairs.map(|pair| pair.map_or(0.0, |pair| weight[pair])));
            }
        }
        dense
    }

    /// A layer whose inputs and outputs are in their own order.
    fn plain(&mut self, name: &str) -> Dense {
        let (outputs, inputs) = self.model.matrix(&format!("{name}.weight")).dim();
        self.dense(name, &in_turn(outputs, self.lanes), &in_turn(inputs, FOUR))
    }

    /// A lane gets whole heads, so that attention needs nothing from the others.
    fn block(&mut self, index: usize) -> Block {
        let layer = |name: &str| format!("block{index}.{name}");
        let architecture = self.model.architecture_and_error_limit().0;
        let (width, head_width) = (architecture.width, architecture.width / architecture.heads);
        let (inputs, mut gathered, mut heads) = (in_turn(width, FOUR), Deal::new(), Vec::new());
        for group in in_turn(architecture.heads, self.lanes).chunks(self.lanes) {
            let deal = |first: usize| -> Deal {
                let slot =
                    |slot| group.iter().map(move |&head| Some(first + head? * head_width + slot));
                (0..head_width).flat_map(slot).collect()
            };
            heads.push(Heads {
                query: self.dense(&layer("query"), &deal(0), &inputs),
                key: self.dense(&layer("key_value"), &deal(0), &inputs),
                value: self.dense(&layer("key_value"), &deal(width), &inputs),
            });
            gathered.extend(deal(0));
        }
        let token = in_turn(width, self.lanes);
        let [attention_norm, feed_forward_norm] =
            ["attention_norm", "feed_forward_norm"].map(|name| {
                ["gain", "bias"].map(|part| self.named(&format!("{}.{part}", layer(name)), &token))
            });
        Block {
            heads,
            merge: self.dense(&layer("merge"), &token, &gathered),
            attention_norm,
            expand: self.plain(&layer("expand")),
            contract: self.plain(&layer("contract")),
            feed_forward_norm,
        }
    }
}
