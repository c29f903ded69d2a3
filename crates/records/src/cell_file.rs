//! Any NetCDF file that holds cells: a record file, a file of inputs, or WRF-Chem's history.

use std::path::Path;

use aimaci::Float;
use aimaci::species::Bins;
use anyhow::Result;
use ndarray::Array2;

use crate::dataset::{Dataset, abridged, in_file};
use crate::field::Field;
use crate::grid::{Block, Grid};
use crate::layout::{LATITUDE_NAMES, Layout, Locator};
use crate::records::Records;
use crate::species::{self, LEADING_VARIABLE, Species};
use crate::units::Quantity;
use crate::weather::Weather;

/// An open file of cells.
pub struct CellFile {
    pub(crate) dataset: Dataset,
    pub(crate) weather: Weather,
    pub(crate) species: Species,
    /// The length of a storage chunk along each axis.
    pub(crate) chunk: Vec<usize>,
    grid: Grid,
    bins: Bins,
}

/// The cells of one block, with a row for each variable. Missing values are NaN.
pub struct Cells {
    /// The meteorological columns.
    pub met: Array2<f64>,
    /// The state columns.
    pub state: Array2<f64>,
}

impl CellFile {
    /// Opens a file and checks its variables, dimensions and units.
    pub fn open(path: &Path) -> Result<CellFile> {
        in_file(path, || {
            let dataset = Dataset::open(path)?;
            let (bins, names) = species::expected_names(&dataset)?;
            dataset.require(names.iter().flatten())?;
            let grid = Grid::of(&dataset, &dataset.variable(LEADING_VARIABLE)?)?;
            let species = Species::open(&dataset, &grid, &names)?;
            let weather = Weather::open(&dataset, &grid)?;
            let chunk = Field::open(&dataset, &grid, LEADING_VARIABLE, Quantity::Plain)?
                .chunk(&dataset, &grid)?;
            Ok(CellFile { dataset, weather, species, chunk, grid, bins })
        })
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.dataset.path
    }

    /// The size bins of its cells.
    pub fn bins(&self) -> Bins {
        self.bins
    }

    /// The dimensions of its cells.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Blocks of bounded size that cover all cells, shaped to suit the file's storage.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + use<> {
        self.grid.blocks(&self.chunk)
    }

    /// The cells of a block.
    pub fn read(&self, block: &Block) -> Result<Cells> {
        self.read_as(block).map(|(met, state)| Cells { met, state })
    }

    /// The weather of a block, and its state in any precision.
    pub(crate) fn read_as<T: Float>(&self, block: &Block) -> Result<(Array2<f64>, Array2<T>)> {
        in_file(self.path(), || {
            let met = self.weather.read(&self.dataset, block)?;
            let state = self.species.read(&self.dataset, block, &met)?;
            Ok((met, state))
        })
    }

    /// The cells of a block as records without `dt` and `next`, and their weather in full precision.
    pub(crate) fn read_records(
        &self,
        block: &Block,
        locator: Option<&Locator>,
    ) -> Result<(Records, Array2<f64>)> {
        let (met, state) = self.read_as(block)?;
        let mut records = Records::before(self.bins, met.mapv(|value| value as f32), state);
        in_file(self.path(), || {
            if let Some(latitude) =
                Field::find(&self.dataset, &self.grid, &LATITUDE_NAMES, Quantity::Plain)?
            {
                let cosine = |degrees: f64| degrees.to_radians().cos().abs() as f32;
                records.weight =
                    latitude.read(&self.dataset, block)?.into_iter().map(cosine).collect();
            }
            if let Some(locator) = locator {
                records.sites = locator.sites(block, &met)?;
            }
            Ok((records, met))
        })
    }

    pub(crate) fn layout(&self) -> Result<Option<Layout>> {
        Ok(in_file(self.path(), || Locator::new(self))?.map(|locator| locator.layout))
    }

    /// Visits all blocks; those of a gridded file in order of time, and with its locator.
    pub(crate) fn for_each_block(
        &self,
        mut visit: impl FnMut(&Block, Option<&Locator>) -> Result<()>,
    ) -> Result<()> {
        match in_file(self.path(), || Locator::new(self))? {
            Some(locator) => locator.blocks().try_for_each(|block| visit(&block, Some(&locator))),
            None => self.blocks().try_for_each(|block| visit(&block, None)),
        }
    }

    /// Whether the file has a variable `dt`.
    pub fn has_dt(&self) -> bool {
        self.dataset.has("dt")
    }

    /// The step length of each cell of a block, in seconds.
    pub fn read_dt(&self, block: &Block) -> Result<Vec<f64>> {
        in_file(self.path(), || self.dt()?.read(&self.dataset, block))
    }

    pub(crate) fn dt(&self) -> Result<Field> {
        Field::open(&self.dataset, &self.grid, "dt", Quantity::Duration)
    }

    /// The names of the state columns that the file lacks, which count as zero.
    pub fn absent_species(&self) -> Vec<String> {
        let absent = (0..self.bins.n_state()).filter(|&column| self.species.0[column].is_none());
        absent.map(Bins::name).collect()
    }

    /// What was assumed or passed over in reading the file, for the user to know.
    pub fn warnings(&self) -> Vec<String> {
        let fields =
            self.weather.fields.iter().chain(self.species.fields().map(|(_, field)| field));
        let without_unit = fields.filter(|field| field.lacks_unit).map(|field| field.name.clone());
        let lists = [
            ("these have no unit and are taken to be in aimaci's", without_unit.collect()),
            (
                "these species are unknown to aimaci and take no part",
                species::foreign_names(&self.dataset),
            ),
        ];
        let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
        lists
            .map(|(what, names)| format!("{}: {what}: {}", self.path().display(), abridged(&names)))
            .collect()
    }
}
