//! A method's CO on every cell and day, and the NetCDF file that holds it.

use std::path::Path;

use aimaci_records::dataset::{in_file, number, text};
use aimaci_records::staged::Staged;
use anyhow::{Result, ensure};
use ndarray::Array2;

use crate::case::Case;
use crate::grid_file::{self, GridFile, put_maps};

const CONTENT: &str = "CO fields";
/// More than all the air, in ppb, as NetCDF's marks for missing values are.
const IMPOSSIBLE: f32 = 1e9;

/// One method's estimate.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The method.
    pub name: String,
    /// How it was made.
    pub description: String,
    /// Whether it takes in each day's observations.
    pub assimilates: bool,
    /// `[days, cells]`
    pub values: Array2<f32>,
}

/// Writes fields on a case's grid and days. `split` is [`Case::split`] of the case that they learned from.
pub fn write_fields(output: Staged, case: &Case, split: &str, fields: &[Field]) -> Result<()> {
    grid_file::write(output, CONTENT, &case.grid, case.period, |file| {
        file.add_attribute("split", split)?;
        for field in fields {
            let mut variable = put_maps(file, &field.name, "ppb", &field.values)?;
            variable.put_attribute("standard_name", "mole_fraction_of_carbon_monoxide_in_air")?;
            variable.put_attribute("comment", field.description.as_str())?;
            variable.put_attribute("assimilates", i32::from(field.assimilates))?;
        }
        Ok(())
    })
}

/// Reads the fields of a file, if they can be scored fairly on this case.
pub fn read_fields(path: &Path, case: &Case) -> Result<Vec<Field>> {
    in_file(path, || {
        let file = GridFile::open(path, CONTENT, "`aimaci co predict` and `aimaci co filter`")?;
        for (theirs, ours) in [
            (file.grid.to_string(), case.grid.to_string()),
            (file.period.to_string(), case.period.to_string()),
            (file.text("split")?, case.split()),
        ] {
            ensure!(
                theirs == ours,
                "the fields come from another case: they have {theirs}, and this one has {ours}"
            );
        }
        let read = |variable: netcdf::Variable| {
            let name = variable.name();
            let values = file.maps(&name)?;
            ensure!(
                values.fold(true, |all, value| all & (value.abs() < IMPOSSIBLE)),
                "field {name} has gaps"
            );
            Ok(Field {
                description: text(variable.attribute("comment"))?.unwrap_or_default(),
                assimilates: number(variable.attribute("assimilates"))? == Some(1.0),
                name,
                values,
            })
        };
        file.dataset
            .file
            .variables()
            .filter(|variable| variable.dimensions().len() == 3)
            .map(read)
            .collect()
    })
}
