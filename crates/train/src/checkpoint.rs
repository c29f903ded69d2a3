//! All that a run needs to go on after a kill, in one safetensors file that is replaced atomically.

use std::path::{Path, PathBuf};

use aimaci::torch::network::Weights;
use aimaci_records::staged::Staged;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tch::Tensor;

const FORMAT_VERSION: u32 = 1;
/// The tensor that holds the [`Position`], as the bytes of its JSON.
const POSITION_KEY: &str = "position";

/// How far a run has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    format_version: u32,
    /// The settings and records of the run, which a resumed run must share.
    run: String,
    #[serde(rename = "pools")]
    pub rounds: usize,
    pub updates: usize,
    pub samples: usize,
    pub validations: usize,
    pub first_loss: f64,
    pub best_loss: f64,
    pub validations_since_best: usize,
    pub plateaus: i32,
}

pub struct Checkpoint {
    pub position: Position,
    pub weights: Weights,
    pub best_weights: Weights,
    pub optimiser: Weights,
}

impl Checkpoint {
    pub fn new(run: String, weights: Weights) -> Checkpoint {
        let position = Position { format_version: FORMAT_VERSION, run, ..Position::default() };
        Checkpoint { position, best_weights: copy(&weights), weights, optimiser: Weights::new() }
    }

    fn groups(&mut self) -> [(&'static str, &mut Weights); 3] {
        [
            ("weights/", &mut self.weights),
            ("best/", &mut self.best_weights),
            ("optimiser/", &mut self.optimiser),
        ]
    }

    pub fn save(&mut self, path: &Path) -> Result<()> {
        let mut tensors = vec![(
            POSITION_KEY.to_owned(),
            Tensor::from_slice(&serde_json::to_vec(&self.position)?),
        )];
        for (prefix, group) in self.groups() {
            tensors.extend(
                group.iter().map(|(name, tensor)| {
                    (format!("{prefix}{name}"), tensor.detach().contiguous())
                }),
            );
        }
        let staged = Staged::create(path)?;
        Tensor::write_safetensors(&tensors, staged.path())?;
        staged.commit()
    }

    /// Takes up where the checkpoint at `path` left off.
    pub fn resume(&mut self, path: &Path, device: tch::Device) -> Result<()> {
        let mut read = || {
            let tensors: Weights = Tensor::read_safetensors(path)?.into_iter().collect();
            let bytes =
                Vec::<u8>::try_from(tensors.get(POSITION_KEY).context("it is not a checkpoint")?)?;
            let position: Position = serde_json::from_slice(&bytes)?;
            ensure!(
                position.format_version == FORMAT_VERSION,
                "it has format version {}",
                position.format_version
            );
            ensure!(
                position.run == self.position.run,
                "it belongs to another run ({})",
                position.run
            );
            self.position = position;
            for (prefix, group) in self.groups() {
                group.extend(tensors.iter().filter_map(|(name, tensor)| {
                    Some((name.strip_prefix(prefix)?.to_owned(), tensor.to(device)))
                }));
            }
            Ok(())
        };
        read().with_context(|| {
            format!("cannot resume from {}; delete it to start afresh", path.display())
        })
    }
}

/// Where the checkpoint of the run that writes `output` lies.
pub fn checkpoint_beside(output: &Path) -> PathBuf {
    let mut path = output.as_os_str().to_owned();
    path.push(".checkpoint");
    path.into()
}

pub fn copy(weights: &Weights) -> Weights {
    weights.iter().map(|(name, tensor)| (name.clone(), tensor.detach().copy())).collect()
}
