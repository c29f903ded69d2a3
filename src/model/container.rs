//! The file that holds any of the project's models: `f32` tensors in safetensors, with a card of
//! JSON and a checksum in the header. The card's key says what kind of model it is.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use ndarray::ArrayD;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Tensors;
use crate::Error;

/// Covers the card and the tensors, since safetensors cannot tell a flipped bit.
const CHECKSUM_KEY: &str = "crc32";

/// One kind of model file.
#[derive(Clone, Copy, Debug)]
pub struct Container {
    /// The header's key for the card.
    pub key: &'static str,
    /// What messages call such a file, as in "an aimaci model".
    pub name: &'static str,
    /// The newest `format_version` of the card that can be read.
    pub format_version: u32,
    /// The largest file, in bytes.
    pub largest: u64,
}

impl Container {
    /// Hands the contents of a file to `decode`, and names the file in any complaint.
    pub fn load<T>(
        &self,
        path: &Path,
        decode: impl FnOnce(&[u8]) -> Result<T, Error>,
    ) -> Result<T, Error> {
        decode(&read_at_most(path, self.largest)?).map_err(|error| error.in_file(path))
    }

    /// The card and the tensors in the contents of a file.
    pub fn decode<Card: DeserializeOwned>(&self, bytes: &[u8]) -> Result<(Card, Tensors), Error> {
        let damaged = |cause| {
            Error::Model(format!(
                "the model is truncated, corrupt or not a safetensors file ({cause})"
            ))
        };
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let entry = |key| {
            let value = header.metadata().as_ref().and_then(|entries| entries.get(key));
            value.ok_or_else(|| {
                Error::Model(format!("this is not {}: its header has no {key:?}", self.name))
            })
        };
        let card = self.parse_card(entry(self.key)?)?;
        let mut tensors = Tensors::new();
        for (name, view) in SafeTensors::deserialize(bytes).map_err(damaged)?.iter() {
            let values =
                view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
            match ArrayD::from_shape_vec(view.shape(), values) {
                Ok(tensor) if view.dtype() == Dtype::F32 => tensors.insert(name.to_owned(), tensor),
                _ => return Err(Error::Model(format!("the model's tensor {name} is not float32"))),
            };
        }
        if *entry(CHECKSUM_KEY)? != checksum(entry(self.key)?, &tensors) {
            return Err(Error::Model("the model is corrupt: its checksum does not match".into()));
        }
        Ok((card, tensors))
    }

    /// The contents of a file. The card is a JSON object with a `format_version`.
    pub fn encode(&self, card: &str, tensors: &Tensors) -> Vec<u8> {
        let header = [
            (CHECKSUM_KEY.to_owned(), checksum(card, tensors)),
            (self.key.to_owned(), card.to_owned()),
        ];
        let data: Vec<_> = tensors.values().map(little_endian).collect();
        let views = tensors.iter().zip(&data).map(|((name, tensor), data)| {
            let view = TensorView::new(Dtype::F32, tensor.shape().to_vec(), data);
            (name, view.expect("four bytes a value"))
        });
        safetensors::serialize(views, Some(header.into())).expect("views that match their shapes")
    }

    /// Reads the version first, so that a newer card is refused as such.
    pub(super) fn parse_card<Card: DeserializeOwned>(&self, text: &str) -> Result<Card, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u32,
        }
        let unreadable =
            |cause| Error::Model(format!("the model's description is not valid: {cause}"));
        let Versioned { format_version } = serde_json::from_str(text).map_err(unreadable)?;
        if !(1..=self.format_version).contains(&format_version) {
            return Err(Error::Model(format!(
                "the model has format version {format_version}, but aimaci {} reads 1 to {}; \
                 a newer model needs a newer library",
                crate::VERSION,
                self.format_version
            )));
        }
        serde_json::from_str(text).map_err(unreadable)
    }
}

/// Fails unless there is a finite tensor of each name and shape.
pub fn check_tensors(tensors: &Tensors, shapes: &[(String, Vec<usize>)]) -> Result<(), Error> {
    for (name, shape) in shapes {
        let complaint = match tensors.get(name) {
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
    Ok(())
}

/// A short name for exactly this card and these tensors.
pub fn checksum(card: &str, tensors: &Tensors) -> String {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(card.as_bytes());
    tensors.values().for_each(|tensor| hasher.update(&little_endian(tensor)));
    format!("{:08x}", hasher.finalize())
}

fn little_endian(tensor: &ArrayD<f32>) -> Vec<u8> {
    tensor.iter().flat_map(|value| value.to_le_bytes()).collect()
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
