//! The multilayer perceptron, on the library's SIMD kernels with a set of inputs in each lane.

use std::fmt;
use std::str::FromStr;

use aimaci::model::Tensors;
use aimaci::native::dense::{Dense, Finish, GROUP};
use aimaci::native::{InstructionSet, Kernel, Vector};
use serde::{Deserialize, Serialize};

use crate::features::{Estimator, N_FEATURES};
use crate::inputs::{N_INPUTS, N_TIMES};

const MAX_LAYERS: usize = 8;
/// Activations are kept on the stack.
const MAX_WIDTH: usize = 120;
const MAX_LANES: usize = 16;

/// The hidden layers of a network, written as in `3x48`. Widths that are multiples of 6 run best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    /// How many there are.
    pub layers: usize,
    /// Values in each.
    pub width: usize,
}

impl Size {
    pub(crate) fn check(self) -> Result<Size, String> {
        let fits = (1..=MAX_LAYERS).contains(&self.layers) && (1..=MAX_WIDTH).contains(&self.width);
        let complaint =
            || format!("a network has 1 to {MAX_LAYERS} layers of 1 to {MAX_WIDTH} values");
        fits.then_some(self).ok_or_else(complaint)
    }

    /// The name and shape of each layer's weight and then its bias. SiLU follows all but the last.
    pub fn tensors(self) -> Vec<(String, Vec<usize>)> {
        let layer = |index| {
            let inputs = if index == 0 { N_FEATURES } else { self.width };
            let (name, outputs) = match index < self.layers {
                true => (format!("hidden{index}"), self.width),
                false => ("output".to_owned(), N_TIMES),
            };
            [
                (format!("{name}.weight"), vec![outputs, inputs]),
                (format!("{name}.bias"), vec![outputs]),
            ]
        };
        (0..=self.layers).flat_map(layer).collect()
    }

    /// The number of weights and biases.
    pub fn parameters(self) -> usize {
        self.tensors().iter().map(|(_, shape)| shape.iter().product::<usize>()).sum()
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}x{}", self.layers, self.width)
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Size, String> {
        let size = text.split_once('x').and_then(|(layers, width)| {
            Some(Size { layers: layers.parse().ok()?, width: width.parse().ok()? })
        });
        size.ok_or("a size is layers and width, as in 3x48")?.check()
    }
}

pub(crate) struct Network {
    estimator: Estimator,
    width: usize,
    layers: Vec<Dense>,
    instructions: InstructionSet,
}

impl Network {
    /// The tensors must be those of `size`.
    pub fn new(estimator: Estimator, size: Size, tensors: &Tensors) -> Network {
        let layer = |[(weight, _), (bias, _)]: &[(String, Vec<usize>); 2]| {
            let weight = tensors[weight].view().into_dimensionality().expect("a checked shape");
            Dense::from_arrays(weight, &tensors[bias].iter().copied().collect::<Vec<_>>())
        };
        let layers = size.tensors().as_chunks().0.iter().map(layer).collect();
        Network { estimator, width: size.width, layers, instructions: InstructionSet::best() }
    }

    pub fn predict(&self, inputs: &[[f32; N_INPUTS]], times: &mut [[f32; N_TIMES]]) {
        assert_eq!(inputs.len(), times.len());
        self.instructions.run(Prediction { network: self, inputs, times });
    }

    /// Takes `VECTORS` vectors of sets at a time, which is one or a group.
    #[inline(always)]
    fn forward<V: Vector, const VECTORS: usize>(
        &self,
        inputs: &[[f32; N_INPUTS]],
        times: &mut [[f32; N_TIMES]],
    ) {
        let zero = V::of(0.0);
        let mut activations = [[[zero; MAX_WIDTH]; VECTORS]; 2];
        let [from, to] = &mut activations;
        let (mut from, mut to) = (from, to);
        let mut lanes = [0.0; MAX_LANES];
        let batch = VECTORS * V::LANES;
        for (inputs, times) in inputs.chunks(batch).zip(times.chunks_mut(batch)) {
            let mut estimates = [zero; VECTORS];
            for vector in 0..VECTORS {
                let mut values = [zero; N_INPUTS];
                for index in 0..N_INPUTS {
                    for lane in 0..V::LANES {
                        lanes[lane] =
                            inputs[(vector * V::LANES + lane).min(inputs.len() - 1)][index];
                    }
                    values[index] = V::load(&lanes);
                }
                estimates[vector] = self.estimator.estimate(&values, &mut from[vector]);
            }
            for (index, layer) in self.layers.iter().enumerate() {
                match VECTORS {
                    1 => layer.apply_to_one(&from[0], &mut to[0], Finish::Store),
                    _ => layer.apply_to_groups(&from[..], &mut to[..], Finish::Store),
                }
                if index + 1 < self.layers.len() {
                    for vector in to.iter_mut() {
                        for value in &mut vector[..self.width] {
                            *value = *value / ((-*value).exp() + 1.0);
                        }
                    }
                }
                (from, to) = (to, from);
            }
            for (vector, times) in times.chunks_mut(V::LANES).enumerate() {
                for index in 0..N_TIMES {
                    (estimates[vector] + from[vector][index]).store(&mut lanes);
                    for (times, &time) in times.iter_mut().zip(&lanes) {
                        times[index] = time;
                    }
                }
            }
        }
    }
}

struct Prediction<'a> {
    network: &'a Network,
    inputs: &'a [[f32; N_INPUTS]],
    times: &'a mut [[f32; N_TIMES]],
}

impl Kernel for Prediction<'_> {
    /// Whole groups of vectors run fastest. The rest go singly, so that one set costs one vector.
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Prediction { network, inputs, times } = self;
        let grouped = inputs.len() - inputs.len() % (GROUP * V::LANES);
        if grouped > 0 {
            network.forward::<V, GROUP>(&inputs[..grouped], &mut times[..grouped]);
        }
        network.forward::<V, 1>(&inputs[grouped..], &mut times[grouped..]);
    }
}
