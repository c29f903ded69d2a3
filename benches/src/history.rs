//! A file like WRF-Chem's history, for the commands to read.

use std::path::Path;

use aimaci::Bins;
use aimaci::species::N_MET;
use anyhow::Result;
use netcdf::Options;

use crate::air::{Air, BINS};
use crate::{LEVELS, SLAB, WIDTH};

const DIMENSIONS: [&str; 4] = ["Time", "bottom_top", "south_north", "west_east"];

/// Writes one time of a grid of so many slabs, in the classic format or compressed as WRF does it.
pub fn write(path: &Path, air: &Air, slabs: usize, compressed: bool) -> Result<()> {
    let format = if compressed { Options::NETCDF4 } else { Options::_64BIT_OFFSET };
    let mut file = netcdf::create_with(path, format)?;
    file.add_unlimited_dimension(DIMENSIONS[0])?;
    for (name, length) in DIMENSIONS[1..].iter().zip([LEVELS, slabs, WIDTH]) {
        file.add_dimension(name, length)?;
    }
    let weather = [("T", "K"), ("P", "Pa"), ("PB", "Pa"), ("QVAPOR", "kg kg-1")];
    let species = (0..BINS.n_state()).map(|column| (Bins::name(column), Bins::unit(column)));
    let variables: Vec<_> =
        weather.map(|(name, unit)| (name.to_owned(), unit)).into_iter().chain(species).collect();
    for (name, unit) in &variables {
        let mut variable = file.add_variable::<f32>(name, &DIMENSIONS)?;
        variable.put_attribute("units", *unit)?;
        if compressed {
            variable.set_chunking(&[1, LEVELS, slabs.div_ceil(2), WIDTH / 2])?;
            variable.set_compression(2, true)?;
        }
    }
    file.enddef()?;

    for (row, (name, _)) in variables.iter().enumerate() {
        let value = |cell: usize| match row {
            0 => air.value(0, cell) * (1e5 / air.value(1, cell)).powf(2.0 / 7.0) - 300.0,
            1 => 0.0,
            2 => air.value(1, cell),
            // Values that repeated exactly would compress as no real field does.
            N_MET.. => air.value(row, cell) * (1.0 - (cell * 7919 % 65_521) as f32 * 1e-6),
            _ => air.value(row, cell),
        };
        let values: Vec<f32> = (0..slabs * SLAB).map(value).collect();
        let mut variable = file.variable_mut(name).expect("it was just defined");
        variable.put_values(&values, [0..1, 0..LEVELS, 0..slabs, 0..WIDTH])?;
    }
    Ok(file.close()?)
}
