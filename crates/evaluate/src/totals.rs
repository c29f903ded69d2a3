//! Species summed over their bins.

use aimaci::species::{Bins, N_GASES, N_PER_BIN, aerosol};
use ndarray::{Array1, ArrayView2, s};

/// The species that summaries and figures show, with their plain names.
pub const HEADLINE: [(&str, usize); 6] = [
    ("sulfate", aerosol::SO4),
    ("nitrate", aerosol::NO3),
    ("ammonium", aerosol::NH4),
    ("chloride", aerosol::CL),
    ("water", aerosol::WATER),
    ("number", aerosol::NUM),
];

/// The rows of a state that hold a species, one for each bin.
pub fn bins_of(state: ArrayView2<f32>, species: usize) -> ArrayView2<f32> {
    state.slice_move(s![N_GASES + species..;N_PER_BIN, ..])
}

/// A species summed over the bins of each cell.
pub fn total(state: ArrayView2<f32>, species: usize) -> Array1<f64> {
    let mut total = Array1::zeros(state.ncols());
    for bin in bins_of(state, species).rows() {
        total.zip_mut_with(&bin, |total, &value| *total += f64::from(value));
    }
    total
}

pub fn unit(species: usize) -> &'static str {
    Bins::unit(Bins::column(0, species))
}
