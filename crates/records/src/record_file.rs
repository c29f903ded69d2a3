//! A NetCDF file of cells that also holds their state after a step.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::cell_file::CellFile;
use crate::dataset::{in_file, number, numbers, text};
use crate::field::Field;
use crate::grid::Block;
use crate::layout::Locator;
use crate::records::Records;
use crate::species::{self, LEADING_VARIABLE, Species};
use crate::units::Quantity;

/// Follows the name of a state column to name its value after the step.
pub const NEXT_SUFFIX: &str = "_next";
/// The inner steps at which WRF-Chem's MOSAIC gives up.
const STOCK_STEP_LIMIT: f64 = 200.0;
const STEP_LIMIT_ATTRIBUTE: &str = "solver_step_limit";

pub struct RecordFile {
    pub cells: CellFile,
    dt: Field,
    next: Species,
    /// The variable and the count that marks an unfinished step.
    solver_steps: Option<(Field, f64)>,
    regime: Option<Field>,
    /// The value and name of each regime.
    pub regimes: Vec<(f64, String)>,
}

impl RecordFile {
    pub fn open(path: &Path) -> Result<RecordFile> {
        let cells = CellFile::open(path)?;
        in_file(path, || RecordFile::new(cells))
    }

    fn new(cells: CellFile) -> Result<RecordFile> {
        let (dataset, grid) = (&cells.dataset, cells.grid());
        ensure!(
            dataset.names().any(|name| name.ends_with(NEXT_SUFFIX)),
            "the file holds no state after a step, such as {LEADING_VARIABLE}{NEXT_SUFFIX}"
        );
        let (_, mut names) = species::expected_names(dataset)?;
        names.iter_mut().flatten().for_each(|name| name.push_str(NEXT_SUFFIX));
        let (mut next, dt) = (Species::open(dataset, grid, &names)?, cells.dt()?);
        for (after, (_, before)) in next.0.iter_mut().flatten().zip(cells.species.fields()) {
            if after.lacks_unit {
                after.conversion = before.conversion;
            }
        }

        let mut solver_steps = None;
        if let Some(field) = Field::find(dataset, grid, &["solver_steps"], Quantity::Plain)? {
            let variable = dataset.variable(&field.name)?;
            let limit = variable
                .attribute(STEP_LIMIT_ATTRIBUTE)
                .or(dataset.file.attribute(STEP_LIMIT_ATTRIBUTE));
            solver_steps = Some((field, number(limit)?.unwrap_or(STOCK_STEP_LIMIT)));
        }
        let (mut regime, mut regimes) = (None, Vec::new());
        // WRF has a variable of this name that is no flag, and users may have one of text.
        if let Ok(variable) = dataset.variable("regime")
            && let Some(meanings) = text(variable.attribute("flag_meanings"))?
        {
            let values = numbers(variable.attribute("flag_values"))?;
            regimes.extend(values.into_iter().zip(meanings.split_whitespace().map(str::to_owned)));
            regime = Some(Field::open(dataset, grid, "regime", Quantity::Plain)?);
        }
        Ok(RecordFile { cells, dt, next, solver_steps, regime, regimes })
    }

    /// The usable cells of a range, counted in storage order.
    pub fn read_range(&self, cells: Range<usize>, regimes: &[String]) -> Result<Vec<Records>> {
        self.cells
            .grid()
            .blocks_of(cells)
            .iter()
            .map(|block| self.read(block, None, regimes))
            .collect()
    }

    /// The usable cells of a block, with their regimes as positions in `regimes`.
    pub fn read(
        &self,
        block: &Block,
        locator: Option<&Locator>,
        regimes: &[String],
    ) -> Result<Records> {
        let (mut records, met) = self.cells.read_records(block, locator)?;
        let dataset = &self.cells.dataset;
        in_file(self.cells.path(), || {
            records.next = self.next.read(dataset, block, &met)?;
            records.dt = self.dt.read(dataset, block)?.into_iter().map(|dt| dt as f32).collect();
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
