//! MOSAIC's state after each process of a step: see `tests/data/README.md`.

use aimaci::cell::{Meteorology, State};
use aimaci::real::Real;
use aimaci::species::{Bins, N_MET};
use safetensors::SafeTensors;

/// The recorded cells of one bin layout.
pub struct Stages {
    bins: Bins,
    tensors: SafeTensors<'static>,
}

impl Stages {
    pub fn load(bins: Bins) -> Self {
        let bytes: &[u8] = match bins {
            Bins::Four => include_bytes!("../data/stages-4-bins.safetensors"),
            Bins::Eight => include_bytes!("../data/stages-8-bins.safetensors"),
        };
        Stages { bins, tensors: SafeTensors::deserialize(bytes).unwrap() }
    }

    fn values<R: Real>(&self, name: &str) -> Vec<R> {
        let tensor = self.tensors.tensor(name).unwrap();
        let (words, _) = tensor.data().as_chunks();
        words.iter().map(|&word| R::of(f32::from_le_bytes(word).into())).collect()
    }

    pub fn dt<R: Real>(&self) -> R {
        self.values("dt")[0]
    }

    pub fn weather<R: Real>(&self) -> Vec<Meteorology<R>> {
        self.values("weather").as_chunks::<N_MET>().0.iter().map(|&row| row.into()).collect()
    }

    pub fn states<R: Real>(&self, stage: &str) -> Vec<State<R>> {
        let values = self.values(stage);
        let rows = values.chunks(self.bins.n_state());
        rows.map(|row| State::from_columns(self.bins, row.iter().copied())).collect()
    }
}
