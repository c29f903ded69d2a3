//! A trained model and its file: one safetensors file, with a [`Card`] in its header.

mod architecture;
mod card;
pub mod container;

use std::collections::BTreeMap;
use std::path::Path;

pub use architecture::{Architecture, MAX_HIDDEN, MAX_WIDTH, N_BLOCKS, NORM_EPSILON};
pub use card::{Card, FORMAT_VERSION, Form};
use ndarray::{ArrayD, ArrayView2};

#[cfg(feature = "torch")]
pub(crate) use self::container::read_at_most;
use self::container::{Container, check_tensors, checksum};
use crate::Error;

/// The widest network takes under half a megabyte.
const CONTAINER: Container = Container {
    key: "aimaci",
    name: "an aimaci model",
    format_version: FORMAT_VERSION,
    largest: 16 << 20,
};
static EMBEDDED: &[u8] = include_bytes!("../../models/mosaic-4bin.safetensors");

/// Tensors by name.
pub type Tensors = BTreeMap<String, ArrayD<f32>>;

/// A network with a budget head, whose tensors are known to be finite and of the right shapes.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    card: Card,
    tensors: Tensors,
}

impl Model {
    /// Checks that the tensors are those that [`Architecture::tensors`] lists.
    pub fn new(card: Card, tensors: Tensors) -> Result<Model, Error> {
        card.check()?;
        let Form::Budget { architecture, .. } = card.form else {
            return Err(Error::Model("a network without a budget head must be TorchScript".into()));
        };
        check_tensors(&tensors, &architecture.tensors(card.bins))?;
        Ok(Model { card, tensors })
    }

    /// The model in this file, or the embedded one.
    pub fn named(path: Option<&Path>) -> Result<Model, Error> {
        let Some(path) = path else { return Model::from_bytes(EMBEDDED) };
        CONTAINER.load(path, Model::from_bytes)
    }

    /// Reads the contents of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Model, Error> {
        if is_torchscript(bytes) {
            return Err(Error::Model(
                "the model is TorchScript, which needs the torch engine".into(),
            ));
        }
        let (card, tensors) = CONTAINER.decode(bytes)?;
        Model::new(card, tensors)
    }

    /// The contents of this model's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        CONTAINER.encode(&self.card.to_json(), &self.tensors)
    }

    /// What the model says about itself.
    pub fn card(&self) -> &Card {
        &self.card
    }

    /// A short name for exactly this model.
    pub fn checksum(&self) -> String {
        checksum(&self.card.to_json(), &self.tensors)
    }

    /// Every tensor.
    pub fn tensors(&self) -> &Tensors {
        &self.tensors
    }

    /// The network's sizes, and the estimated error above which a cell is not trusted.
    pub fn architecture_and_error_limit(&self) -> (Architecture, f64) {
        match self.card.form {
            Form::Budget { architecture, error_limit } => (architecture, error_limit),
            Form::Direct { .. } => unreachable!("refused by Model::new"),
        }
    }

    pub(crate) fn matrix(&self, name: &str) -> ArrayView2<'_, f32> {
        self.tensors[name].view().into_dimensionality().expect("checked by Model::new")
    }
}

/// TorchScript files are zip archives.
pub(crate) fn is_torchscript(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}
