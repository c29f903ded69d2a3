//! Writes to a variable of a reopened file, whatever its byte order.
//!
//! The NetCDF library stores swapped bytes in a big-endian NetCDF-4 variable of a reopened file,
//! and reports success: <https://github.com/Unidata/netcdf-c/issues/1802>. Reading back shows
//! whether the installed version does.

use anyhow::{Result, ensure};
use netcdf::types::{FloatType, NcVariableType};
use netcdf::{Endianness, Extent, VariableMut};

pub fn put_values(variable: &mut VariableMut, values: &[f64], extents: &[Extent]) -> Result<()> {
    variable.put_values(values, extents)?;
    if !matches!(variable.endianness(), Ok(Endianness::Big)) || holds(variable, values, extents)? {
        return Ok(());
    }
    match variable.vartype() {
        NcVariableType::Float(FloatType::F32) => {
            let swapped =
                values.iter().map(|&value| f32::from_bits((value as f32).to_bits().swap_bytes()));
            variable.put_values(&swapped.collect::<Vec<_>>(), extents)?;
        }
        NcVariableType::Float(FloatType::F64) => {
            let swapped = values.iter().map(|value| f64::from_bits(value.to_bits().swap_bytes()));
            variable.put_values(&swapped.collect::<Vec<_>>(), extents)?;
        }
        _ => {}
    }
    ensure!(
        holds(variable, values, extents)?,
        "the NetCDF library garbles it because it is big-endian; save the input as little-endian"
    );
    Ok(())
}

fn holds(variable: &VariableMut, values: &[f64], extents: &[Extent]) -> Result<bool> {
    let stored = variable.get_values::<f64, _>(extents)?;
    let same = |(&stored, &value): (&f64, &f64)| {
        stored as f32 == value as f32 || (stored.is_nan() && value.is_nan())
    };
    Ok(stored.iter().zip(values).all(same))
}
