//! The cells that are timed: parcels of the record generator, from a seed that nothing else uses.

use std::path::Path;

use aimaci::species::N_MET;
use aimaci::{Bins, Float};
use aimaci_generate::{Dice, Generator, Regime};
use anyhow::Result;
use ndarray::{Array2, s};

pub const BINS: Bins = Bins::Four;
/// Too many for a processor to learn their branches, and prime, so that vectors never repeat.
const CELLS: usize = 8191;
const SEED: u64 = 720_300;

/// A row for each column of the meteorology and then of the state. Larger grids repeat the cells.
#[derive(Clone)]
pub struct Air(Array2<f32>);

impl Air {
    /// The regimes of the real atmosphere, with about ten cells in a row from each parcel.
    pub fn natural() -> Air {
        Air::generate(Regime::is_natural)
    }

    /// Cold starts, scrambled species and the like.
    pub fn odd() -> Air {
        Air::generate(|regime| !regime.is_natural())
    }

    fn generate(wanted: fn(Regime) -> bool) -> Air {
        let records = Generator::new(BINS, Dice::new(SEED, 0), |weather, state, dt| {
            aimaci::reference::advance(weather, state, dt);
            true
        });
        let cells = records.filter(|record| wanted(record.regime)).filter_map(|record| {
            let cell = record.weather.columns().into_iter().chain(record.before.columns());
            let cell: Vec<f32> = cell.map(|value| value as f32).collect();
            aimaci::validity::check(&cell[..N_MET], &cell[N_MET..]).is_ok().then_some(cell)
        });
        let cells: Vec<_> = cells.take(CELLS).collect();
        Air(Array2::from_shape_fn((N_MET + BINS.n_state(), CELLS), |(row, cell)| cells[cell][row]))
    }

    /// The same air with one in every so many values of the state replaced.
    pub fn with(&self, value: f32, every: usize) -> Air {
        let mut air = self.clone();
        air.0.slice_mut(s![N_MET.., ..]).iter_mut().step_by(every).for_each(|old| *old = value);
        air
    }

    pub fn value(&self, row: usize, cell: usize) -> f32 {
        self.0[[row, cell % CELLS]]
    }

    /// `met` and `state` for one call.
    pub fn columns<T: Float>(&self, cells: std::ops::Range<usize>) -> [Vec<T>; 2] {
        [0..N_MET, N_MET..self.0.nrows()].map(|rows| {
            let row = |row| cells.clone().map(move |cell| T::narrow(self.value(row, cell).into()));
            rows.flat_map(row).collect()
        })
    }

    /// Saves the cells for the hosts, row after row, as floats of this machine.
    pub fn save(&self, path: &Path) -> Result<()> {
        let bytes: Vec<u8> = self.0.iter().flat_map(|value| value.to_ne_bytes()).collect();
        Ok(std::fs::write(path, bytes)?)
    }
}
