//! The share of cells whose main species are all nearly right.

use aimaci::species::aerosol::{CL, NH4, NO3, SO4, WATER};
use aimaci_records::Records;
use ndarray::{Array2, Axis};
use serde::Serialize;

use crate::totals::{bins_of, total};

const TOLERANCE: f64 = 0.15;

/// Shares of cells in which a species' absolute error, summed over bins, is within 15 % of the
/// cell's sulfate + nitrate + ammonium + chloride, plus its water for water.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Closeness {
    pub sulfate: f64,
    pub nitrate: f64,
    pub ammonium: f64,
    pub water: f64,
    /// All four in the same cell.
    pub all: f64,
}

#[derive(Clone, Default)]
pub struct CloseCells {
    cells: usize,
    /// In the order of [`Closeness`].
    close: [usize; 5],
}

impl CloseCells {
    pub fn add(&mut self, estimate: &Array2<f32>, records: &Records) {
        let reference = records.next.view();
        let ions = [NO3, NH4, CL]
            .into_iter()
            .fold(total(reference, SO4), |sum, ion| sum + total(reference, ion));
        let with_water = &ions + total(reference, WATER);
        let mut all = vec![true; records.len()];
        for (close, (species, scale)) in self.close.iter_mut().zip([
            (SO4, &ions),
            (NO3, &ions),
            (NH4, &ions),
            (WATER, &with_water),
        ]) {
            let errors = (&bins_of(estimate.view(), species) - &bins_of(reference, species))
                .abs()
                .sum_axis(Axis(0));
            for ((error, scale), all) in errors.into_iter().zip(scale).zip(&mut all) {
                let within = f64::from(error) <= TOLERANCE * scale;
                *close += usize::from(within);
                *all &= within;
            }
        }
        self.close[4] += all.into_iter().filter(|&within| within).count();
        self.cells += records.len();
    }

    pub fn merge(&mut self, other: &CloseCells) {
        self.cells += other.cells;
        self.close.iter_mut().zip(other.close).for_each(|(own, other)| *own += other);
    }

    pub fn shares(&self) -> Closeness {
        let [sulfate, nitrate, ammonium, water, all] =
            self.close.map(|close| close as f64 / self.cells as f64);
        Closeness { sulfate, nitrate, ammonium, water, all }
    }
}
