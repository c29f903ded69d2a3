//! What cases and fields share: a NetCDF-4 file of daily maps, by the CF conventions.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use aimaci_records::dataset::{Dataset, in_file, number, numbers, prepare_library, text};
use aimaci_records::packing::Packing;
use aimaci_records::staged::Staged;
use anyhow::{Context, Result, bail, ensure};
use ndarray::Array2;
use netcdf::{FileMut, VariableMut};

use crate::calendar::Period;
use crate::case::check_size;
use crate::grid::Grid;

const FORMAT_VERSION: i32 = 1;
const VERSION_ATTRIBUTE: &str = "aimaci_co_format_version";

/// Writes the coordinates, lets `fill` add the rest, and gives the file its name.
pub fn write(
    output: Staged,
    content: &str,
    grid: &Grid,
    period: Period,
    fill: impl FnOnce(&mut FileMut) -> Result<()>,
) -> Result<()> {
    in_file(output.destination(), || {
        prepare_library();
        let mut file = netcdf::create(output.path())?;
        file.add_attribute("Conventions", "CF-1.8")?;
        file.add_attribute("source", format!("aimaci {}", aimaci::VERSION))?;
        file.add_attribute(VERSION_ATTRIBUTE, FORMAT_VERSION)?;
        file.add_attribute("content", content)?;
        file.add_attribute("period", period.to_string())?;
        file.add_attribute(
            "grid",
            [grid.origin, grid.step, grid.size.map(|size| size as f64)].concat(),
        )?;
        let days = (0..period.days()).map(|day| day as f64).collect();
        for (name, unit, values) in [
            ("time", format!("days since {}", period.first), days),
            ("lat", "degrees_north".to_owned(), grid.centres(1)),
            ("lon", "degrees_east".to_owned(), grid.centres(0)),
        ] {
            file.add_dimension(name, values.len())?;
            let mut variable = file.add_variable::<f64>(name, &[name])?;
            variable.put_attribute("units", unit)?;
            variable.put_values(&values, ..)?;
        }
        fill(&mut file)?;
        Ok(file.close()?)
    })?;
    output.commit()
}

pub fn put_maps<'f>(
    file: &'f mut FileMut,
    name: &str,
    unit: &str,
    values: &Array2<f32>,
) -> Result<VariableMut<'f>> {
    let mut variable = file.add_variable::<f32>(name, &["time", "lat", "lon"])?;
    variable.put_attribute("units", unit)?;
    variable.put_values(values.as_slice().expect("standard layout"), ..)?;
    Ok(variable)
}

/// HDF5 crashes if a file with strings is open twice and the first to open it closes, so readers
/// take turns. Its calls do not run in parallel anyway.
static READER: Mutex<()> = Mutex::new(());

/// An open file of ours.
pub struct GridFile {
    pub dataset: Dataset,
    pub grid: Grid,
    pub period: Period,
    /// Last, so that it outlives the dataset.
    _turn: MutexGuard<'static, ()>,
}

impl GridFile {
    /// `makers` are the commands that write this content.
    pub fn open(path: &Path, content: &str, makers: &str) -> Result<GridFile> {
        let _turn = READER.lock().unwrap_or_else(PoisonError::into_inner);
        let dataset = Dataset::open(path)?;
        let attribute = |name| dataset.file.attribute(name);
        let version = number(attribute(VERSION_ATTRIBUTE))?;
        let Some(version) = version.filter(|_| {
            text(attribute("content")).is_ok_and(|own| own.as_deref() == Some(content))
        }) else {
            bail!("this file holds no {content}, as written by {makers}");
        };
        ensure!(
            version <= FORMAT_VERSION.into(),
            "the file has format version {version}, but this aimaci reads up to {FORMAT_VERSION}"
        );
        let [west, south, width, height, columns, rows] = numbers(attribute("grid"))?[..] else {
            bail!("attribute grid must hold six numbers");
        };
        let grid = Grid {
            origin: [west, south],
            step: [width, height],
            size: [columns as usize, rows as usize],
        };
        grid.check()?;
        let period = text(attribute("period"))?.context("attribute period is missing")?.parse()?;
        check_size(&grid, period, 1, 1, 0)?;
        Ok(GridFile { dataset, grid, period, _turn })
    }

    pub fn text(&self, attribute: &str) -> Result<String> {
        text(self.dataset.file.attribute(attribute))?
            .with_context(|| format!("attribute {attribute} is missing"))
    }

    /// All values of a variable that must have this shape.
    pub fn values<T: netcdf::NcTypeDescriptor + Copy>(
        &self,
        name: &str,
        shape: &[usize],
    ) -> Result<Vec<T>> {
        let variable = self.dataset.variable(name)?;
        let found: Vec<usize> = variable.dimensions().iter().map(|axis| axis.len()).collect();
        ensure!(found == shape, "variable {name} has shape {found:?}, not {shape:?}");
        let Packing { scale, offset, .. } = Packing::of(&variable)?;
        ensure!(scale == 1.0 && offset == 0.0, "variable {name} was packed; unpack it first");
        variable.get_values(..).with_context(|| format!("variable {name} cannot be read"))
    }

    /// A variable as `[days, cells]`.
    pub fn maps(&self, name: &str) -> Result<Array2<f32>> {
        let (days, [columns, rows]) = (self.period.days(), self.grid.size);
        Ok(Array2::from_shape_vec(
            (days, rows * columns),
            self.values(name, &[days, rows, columns])?,
        )?)
    }
}
