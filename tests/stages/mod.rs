//! MOSAIC's state after each process of a step: see `tests/data/README.md`.
// Each test and benchmark uses a part of this.
#![allow(dead_code)]

use aimaci::cell::{Meteorology, State};
use aimaci::real::Real;
use aimaci::species::{Bins, N_MET};
use ndarray::Array2;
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

    /// A stage, or the weather, with a row for each column, which is Fortran order.
    pub fn columns(&self, name: &str) -> Array2<f32> {
        let tensor = self.tensors.tensor(name).unwrap();
        let values = floats(tensor.data());
        let [cells, columns] = tensor.shape().try_into().unwrap();
        Array2::from_shape_fn((columns, cells), |(column, cell)| values[cell * columns + column])
    }

    fn values<R: Real>(&self, name: &str) -> Vec<R> {
        let values = floats(self.tensors.tensor(name).unwrap().data());
        values.into_iter().map(|value| R::of(value.into())).collect()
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

/// Raw little-endian `f32`.
pub fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}
