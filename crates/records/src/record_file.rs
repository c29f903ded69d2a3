//! A NetCDF file of cells that also holds their state after a step.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::cell_file::{CellFile, Cells};
use crate::dataset::{in_file, number, numbers, text};
use crate::field::Field;
use crate::grid::Block;
use crate::records::Records;
use crate::species::{self, LEADING_VARIABLE, Species};
use crate::units::Quantity;

/// Follows the name of a state column to name its value after the step.
pub const NEXT_SUFFIX: &str = "_next";
/// The inner steps at which WRF-Chem's MOSAIC gives up.
const STOCK_STEP_LIMIT: f64 = 200.0;
const LATITUDE_NAMES: [&str; 3] = ["latitude", "lat", "XLAT"];

pub struct RecordFile {
    pub cells: CellFile,
    dt: Field,
    next: Species,
    /// The variable and the count that marks an unfinished step.
    solver_steps: Option<(Field, f64)>,
    regime: Option<Field>,
    /// The value and name of each regime.
    pub regimes: Vec<(f64, String)>,
    latitude: Option<Field>,
}

impl RecordFile {
    pub fn open(path: &Path) -> Result<RecordFile> {
        let cells = CellFile::open(path)?;
        in_file(path, || {
            let (dataset, grid) = (&cells.dataset, cells.grid());
            ensure!(
                dataset.names().any(|name| name.ends_with(NEXT_SUFFIX)),
                "the file holds no state after a step, such as {LEADING_VARIABLE}{NEXT_SUFFIX}"
            );
            let (_, mut names) = species::expected_names(dataset)?;
            names.iter_mut().flatten().for_each(|name| name.push_str(NEXT_SUFFIX));
            let plain = |names| Field::find(dataset, grid, names, Quantity::Plain);

            let mut solver_steps = None;
            if let Some(field) = plain(&["solver_steps"])? {
                let variable = dataset.variable(&field.name)?;
                let limit = variable
                    .attribute("solver_step_limit")
                    .or(dataset.file.attribute("solver_step_limit"));
                solver_steps = Some((field, number(limit)?.unwrap_or(STOCK_STEP_LIMIT)));
            }
            let (regime, mut regimes) = (plain(&["regime"])?, Vec::new());
            if let Some(field) = &regime {
                let variable = dataset.variable(&field.name)?;
                let meanings = text(variable.attribute("flag_meanings"))?.unwrap_or_default();
                let values = numbers(variable.attribute("flag_values"))?;
                regimes
                    .extend(values.into_iter().zip(meanings.split_whitespace().map(str::to_owned)));
            }
            let (next, dt) = (Species::open(dataset, grid, &names)?, cells.dt()?);
            let latitude = plain(&LATITUDE_NAMES)?;
            Ok((dt, next, solver_steps, regime, regimes, latitude))
        })
        .map(|(dt, next, solver_steps, regime, regimes, latitude)| RecordFile {
            cells,
            dt,
            next,
            solver_steps,
            regime,
            regimes,
            latitude,
        })
    }

    /// The usable cells of a range, counted in storage order.
    pub fn read_range(&self, cells: Range<usize>, regimes: &[String]) -> Result<Vec<Records>> {
        self.cells.grid().blocks_of(cells).iter().map(|block| self.read(block, regimes)).collect()
    }

    /// The usable cells of a block, with their regimes as positions in `regimes`.
    pub fn read(&self, block: &Block, regimes: &[String]) -> Result<Records> {
        let Cells { met, state } = self.cells.read(block)?;
        let dataset = &self.cells.dataset;
        in_file(self.cells.path(), || {
            let mut records = Records::zeros(self.cells.bins(), block.cell_count());
            records.state = state.mapv(|value| value as f32);
            drop(state);
            records.next = self.next.read(dataset, block, &met)?.mapv(|value| value as f32);
            records.met = met.mapv(|value| value as f32);
            records.dt = self.dt.read(dataset, block)?.into_iter().map(|dt| dt as f32).collect();
            if let Some(field) = &self.latitude {
                let cosine = |degrees: f64| degrees.to_radians().cos().abs() as f32;
                records.weight = field.read(dataset, block)?.into_iter().map(cosine).collect();
            }
            if let Some(field) = &self.regime {
                let position =
                    |name| u8::try_from(regimes.iter().position(|other| other == name)?).ok();
                let known: Vec<_> =
                    self.regimes.iter().map(|(flag, name)| (*flag, position(name))).collect();
                let regime = |value| known.iter().find(|(flag, _)| *flag == value)?.1;
                records.regime = field.read(dataset, block)?.into_iter().map(regime).collect();
            }
            let Some((field, limit)) = &self.solver_steps else {
                return Ok(records.usable(|_| false));
            };
            let steps = field.read(dataset, block)?;
            Ok(records.usable(|cell| steps[cell] == *limit))
        })
    }
}
