//! A trained model and its file: one safetensors file, with a [`Card`] in its header.

mod architecture;
mod card;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use architecture::{Architecture, MAX_HIDDEN, MAX_WIDTH, N_BLOCKS, NORM_EPSILON};
pub use card::{Card, FORMAT_VERSION, Form};
use ndarray::{ArrayD, ArrayView2};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::Error;

/// The largest safetensors model, in bytes; the widest network takes under half a megabyte.
const LARGEST_FILE: u64 = 16 << 20;
const CARD_KEY: &str = "aimaci";
/// Covers the card and the tensors, since safetensors cannot tell a flipped bit.
const CHECKSUM_KEY: &str = "crc32";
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
        for (name, shape) in architecture.tensors(card.bins) {
            let complaint = match tensors.get(&name) {
                None => "is missing".to_owned(),
                Some(tensor) if tensor.shape() != shape => {
                    format!("has shape {:?}, not {shape:?}", tensor.shape())
                }
                Some(tensor) if !tensor.iter().all(|value| value.is_finite()) => {
                    "is not finite".to_owned()
                }
                Some(_) => continue,
            };
            return Err(Error::Model(format!("the model's tensor {name} {complaint}")));
        }
        Ok(Model { card, tensors })
    }

    /// The model in this file, or the embedded one.
    pub fn named(path: Option<&Path>) -> Result<Model, Error> {
        let Some(path) = path else { return Model::from_bytes(EMBEDDED) };
        Model::from_bytes(&read_at_most(path, LARGEST_FILE)?).map_err(|error| error.in_file(path))
    }

    /// Reads the contents of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Model, Error> {
        if is_torchscript(bytes) {
            return Err(Error::Model(
                "the model is TorchScript, which needs the torch engine".into(),
            ));
        }
        let damaged = |cause| {
            Error::Model(format!(
                "the model is truncated, corrupt or not a safetensors file ({cause})"
            ))
        };
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let entry = |key| {
            let value = header.metadata().as_ref().and_then(|entries| entries.get(key));
            value.ok_or_else(|| {
                Error::Model(format!("this is not an aimaci model: its header has no {key:?}"))
            })
        };
        let card = Card::from_json(entry(CARD_KEY)?)?;
        let mut tensors = Tensors::new();
        for (name, view) in SafeTensors::deserialize(bytes).map_err(damaged)?.iter() {
            let values =
                view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
            match ArrayD::from_shape_vec(view.shape(), values) {
                Ok(tensor) if view.dtype() == Dtype::F32 => tensors.insert(name.to_owned(), tensor),
                _ => return Err(Error::Model(format!("the model's tensor {name} is not float32"))),
            };
        }
        if *entry(CHECKSUM_KEY)? != checksum(entry(CARD_KEY)?, &tensors) {
            return Err(Error::Model("the model is corrupt: its checksum does not match".into()));
        }
        Model::new(card, tensors)
    }

    /// The contents of this model's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let card = self.card.to_json();
        let header = [
            (CHECKSUM_KEY.to_owned(), checksum(&card, &self.tensors)),
            (CARD_KEY.to_owned(), card),
        ];
        let data: Vec<_> = self.tensors.values().map(little_endian).collect();
        let views = self.tensors.iter().zip(&data).map(|((name, tensor), data)| {
            (
                name,
                TensorView::new(Dtype::F32, tensor.shape().to_vec(), data)
                    .expect("four bytes a value"),
            )
        });
        safetensors::serialize(views, Some(header.into())).expect("views that match their shapes")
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

fn little_endian(tensor: &ArrayD<f32>) -> Vec<u8> {
    tensor.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn checksum(card: &str, tensors: &Tensors) -> String {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(card.as_bytes());
    tensors.values().for_each(|tensor| hasher.update(&little_endian(tensor)));
    format!("{:08x}", hasher.finalize())
}

/// TorchScript files are zip archives.
pub(crate) fn is_torchscript(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// Reads a model file, refusing a large one before it fills memory.
pub(crate) fn read_at_most(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::ModelFile { path: path.to_owned(), cause })?;
    if bytes.len() as u64 > limit {
        return Err(Error::Model(format!(
            "the model is larger than the limit of {} MiB",
            limit >> 20
        ))
        .in_file(path));
    }
    Ok(bytes)
}
