//! A trained surrogate and its file.

use std::collections::BTreeMap;
use std::path::Path;

use aimaci::Error;
use aimaci::model::Tensors;
use aimaci::model::container::{Container, check_tensors};
use serde::{Deserialize, Serialize};

use crate::features::Estimator;
use crate::inputs::{Constants, Inputs, N_INPUTS, N_TIMES, Ranges};
use crate::network::{Network, Size};

/// The newest version of the file, and the one that is written. Weights have meaning only with the
/// features that they were trained on, so a change to those needs a new version.
pub const FORMAT_VERSION: u32 = 1;
const CONTAINER: Container = Container {
    key: "aimaci-kinetics",
    name: "a surrogate of the kinetic model",
    format_version: FORMAT_VERSION,
    largest: 16 << 20,
};
static EMBEDDED: &[u8] = include_bytes!("../model/km-sub.safetensors");
/// Sets that go through the network together, from the stack.
const BATCH: usize = 128;
/// A value this little outside a range is inside, since hosts may hold it in single precision.
const SLACK: f64 = 1e-6;

/// What a surrogate says about itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    /// See [`FORMAT_VERSION`].
    pub format_version: u32,
    /// Its hidden layers.
    pub size: Size,
    /// The inputs that it was trained on.
    pub ranges: Ranges,
    /// The gas and the molecules that it was trained for.
    pub constants: Constants,
    /// Where it came from, as free text by topic.
    pub provenance: BTreeMap<String, String>,
}

/// Gives KM-SUB's three decay times without solving it. It starts no thread and allocates nothing.
pub struct Surrogate {
    card: Card,
    tensors: Tensors,
    network: Network,
}

impl Surrogate {
    /// Checks that the tensors are those that [`Size::tensors`] lists.
    pub fn new(card: Card, tensors: Tensors) -> Result<Surrogate, Error> {
        card.size.check().and(card.constants.check()).map_err(Error::Model)?;
        check_tensors(&tensors, &card.size.tensors())?;
        let network = Network::new(Estimator::new(&card.constants), card.size, &tensors);
        Ok(Surrogate { card, tensors, network })
    }

    /// The surrogate in this file, or the built-in one.
    pub fn named(path: Option<&Path>) -> Result<Surrogate, Error> {
        let Some(path) = path else { return Surrogate::from_bytes(EMBEDDED) };
        CONTAINER.load(path, Surrogate::from_bytes)
    }

    /// Reads the contents of a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Surrogate, Error> {
        let (card, tensors) = CONTAINER.decode(bytes)?;
        Surrogate::new(card, tensors)
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let card = serde_json::to_string(&self.card).expect("a card has only string keys");
        CONTAINER.encode(&card, &self.tensors)
    }

    /// What it says about itself.
    pub fn card(&self) -> &Card {
        &self.card
    }

    /// Bit `i` is set if input `i` is outside the ranges that it was trained on.
    pub fn outside(&self, inputs: &Inputs) -> u32 {
        let flag = |index: usize| {
            let [low, high] = self.card.ranges[index];
            let inside = (low * (1.0 - SLACK)..=high * (1.0 + SLACK)).contains(&inputs[index]);
            u32::from(!inside) << index
        };
        (0..N_INPUTS).map(flag).sum()
    }

    /// The decay times in s of each set of inputs, as many as there are sets. Outside the ranges
    /// they are extrapolated, and they are NaN if an input is negative or not finite.
    pub fn times(&self, inputs: &[Inputs], times: &mut [[f64; N_TIMES]]) {
        assert_eq!(inputs.len(), times.len());
        let (mut log_inputs, mut log_times) = ([[0.0; N_INPUTS]; BATCH], [[0.0; N_TIMES]; BATCH]);
        for (inputs, times) in inputs.chunks(BATCH).zip(times.chunks_mut(BATCH)) {
            for (logs, inputs) in log_inputs.iter_mut().zip(inputs) {
                *logs = inputs.map(Surrogate::log_input);
            }
            self.log_times(&log_inputs[..inputs.len()], &mut log_times[..inputs.len()]);
            for ((times, inputs), logs) in times.iter_mut().zip(inputs).zip(log_times) {
                let valid = inputs.iter().all(|value| (0.0..f64::INFINITY).contains(value));
                *times = logs.map(|log| if valid { 10f64.powf(log.into()) } else { f64::NAN });
            }
        }
    }

    /// The same in decimal logarithms, which is faster.
    pub fn log_times(&self, inputs: &[[f32; N_INPUTS]], times: &mut [[f32; N_TIMES]]) {
        self.network.predict(inputs, times);
    }

    /// An input as [`Surrogate::log_times`] takes it. A rate coefficient of zero stays finite.
    pub fn log_input(value: f64) -> f32 {
        value.max(1e-60).log10() as f32
    }
}
