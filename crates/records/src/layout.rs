//! Which dimensions of a gridded file are time, height and the ground, and where its columns lie.

use anyhow::Result;

use crate::cell_file::CellFile;
use crate::field::Field;
use crate::grid::{Block, Grid};
use crate::units::Quantity;
use crate::weather::{PRESSURE_ROW, dry_density};

pub const LATITUDE_NAMES: [&str; 3] = ["latitude", "lat", "XLAT"];
const LONGITUDE_NAMES: [&str; 3] = ["longitude", "lon", "XLONG"];
const TIME_AXES: [&str; 4] = ["time", "times", "t", "xtime"];
const LEVEL_AXES: [&str; 11] =
    ["bottom_top", "level", "lev", "layer", "lay", "z", "nz", "k", "plev", "height", "altitude"];
const ROW_AXES: [&str; 7] = ["south_north", "latitude", "lat", "row", "y", "ny", "j"];
/// Larger grids are scored cell by cell, without columns or maps.
const MAX_COLUMNS: usize = 1 << 22;
const MAX_LEVELS: usize = 1000;
/// WRF's value, m/s².
const GRAVITY: f64 = 9.81;

/// The columns of a gridded file, counted row by row from the south.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    /// Columns in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
    /// Cells in a column.
    pub levels: usize,
    /// Of each column at the first time, in degrees.
    pub latitude: Option<Vec<f64>>,
    /// Of each column at the first time, in degrees.
    pub longitude: Option<Vec<f64>>,
}

/// Where a cell of a gridded file lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    /// Counted within the file.
    pub time: usize,
    /// Counted from the ground.
    pub level: usize,
    /// As in [`Layout`].
    pub column: usize,
    /// Dry air in the cell, kg/m²; 1 in a file of one level.
    pub air_mass: f64,
}

/// Finds the [`Site`] of each cell of a file.
pub struct Locator<'a> {
    pub layout: Layout,
    file: &'a CellFile,
    axes: Axes,
    rows_run_south: bool,
    levels_run_down: bool,
}

/// The grid's axis in each role.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Axes {
    time: Option<usize>,
    level: Option<usize>,
    row: usize,
    across: usize,
}

impl Axes {
    /// By name where the names are known, and otherwise in the usual order: time, level, y, x.
    fn of(grid: &Grid) -> Option<Axes> {
        let mut free: Vec<usize> = (0..grid.names.len()).collect();
        let mut named = |names: &[&str]| {
            let at = free
                .iter()
                .position(|&axis| names.contains(&grid.names[axis].to_lowercase().as_str()));
            at.map(|at| free.remove(at))
        };
        let (time, level, row) = (named(&TIME_AXES), named(&LEVEL_AXES), named(&ROW_AXES));
        let across = free.pop()?;
        let row = row.or_else(|| free.pop())?;
        let level = level.or_else(|| free.pop());
        let time = time.or_else(|| free.pop());
        free.is_empty().then_some(Axes { time, level, row, across })
    }
}

impl<'a> Locator<'a> {
    /// `None` unless the file is gridded.
    pub fn new(file: &'a CellFile) -> Result<Option<Locator<'a>>> {
        let grid = file.grid();
        let Some(axes) = Axes::of(grid) else { return Ok(None) };
        let (width, height) = (grid.shape[axes.across], grid.shape[axes.row]);
        let levels = axes.level.map_or(1, |axis| grid.shape[axis]);
        if grid.cell_count() == 0 || width * height > MAX_COLUMNS || levels > MAX_LEVELS {
            return Ok(None);
        }
        let along = |wanted: &[Option<usize>]| {
            let end = |axis| if wanted.contains(&Some(axis)) { grid.shape[axis] } else { 1 };
            Block((0..grid.shape.len()).map(|axis| 0..end(axis)).collect())
        };
        let pressure = file.weather.read(&file.dataset, &along(&[axes.level]))?;
        let mut locator = Locator {
            layout: Layout { width, height, levels, latitude: None, longitude: None },
            file,
            axes,
            rows_run_south: false,
            levels_run_down: pressure[[PRESSURE_ROW, 0]] < pressure[[PRESSURE_ROW, levels - 1]],
        };

        let ground = along(&[Some(axes.row), Some(axes.across)]);
        let read = |names| {
            let field = Field::find(&file.dataset, grid, names, Quantity::Plain)?;
            field.map(|field| field.read(&file.dataset, &ground)).transpose()
        };
        let (latitude, longitude) = (read(&LATITUDE_NAMES)?, read(&LONGITUDE_NAMES)?);
        locator.rows_run_south =
            latitude.as_ref().is_some_and(|values| values[0] > values[values.len() - 1]);
        let columns = locator.columns(&ground);
        [locator.layout.latitude, locator.layout.longitude] = [latitude, longitude].map(|values| {
            let mut by_column = vec![0.0; columns.len()];
            columns.iter().zip(values?).for_each(|(&column, value)| by_column[column] = value);
            Some(by_column)
        });
        Ok(Some(locator))
    }

    /// Blocks that cover the file one time after another.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        let mut instant = self.file.grid().clone();
        let times = self.axes.time.map_or(1, |axis| std::mem::replace(&mut instant.shape[axis], 1));
        (0..times).flat_map(move |time| {
            instant
                .blocks(&self.file.chunk)
                .map(move |block| block.along(self.axes.time, time..time + 1))
        })
    }

    pub fn sites(&self, block: &Block, met: &ndarray::Array2<f64>) -> Result<Vec<Site>> {
        let (times, levels) = (block.indices(self.axes.time), block.indices(self.axes.level));
        let (columns, air_mass) = (self.columns(block), self.air_mass(block, met)?);
        let top = self.layout.levels - 1;
        let site = |cell: usize| Site {
            time: times[cell],
            level: if self.levels_run_down { top - levels[cell] } else { levels[cell] },
            column: columns[cell],
            air_mass: air_mass[cell],
        };
        Ok((0..block.cell_count()).map(site).collect())
    }

    fn columns(&self, block: &Block) -> Vec<usize> {
        let Layout { width, height, .. } = self.layout;
        let (rows, across) =
            (block.indices(Some(self.axes.row)), block.indices(Some(self.axes.across)));
        let from_south = |row| if self.rows_run_south { height - 1 - row } else { row };
        rows.into_iter().zip(across).map(|(row, across)| from_south(row) * width + across).collect()
    }

    /// From the layers' thickness where the file has it, and otherwise from differences in pressure.
    fn air_mass(&self, block: &Block, met: &ndarray::Array2<f64>) -> Result<Vec<f64>> {
        let Some(axis) = self.axes.level.filter(|_| self.layout.levels > 1) else {
            return Ok(vec![1.0; block.cell_count()]);
        };
        if let Some(thickness) = self.thickness(block, axis)? {
            return Ok(thickness
                .iter()
                .zip(dry_density(met))
                .map(|(metres, density)| metres * density)
                .collect());
        }
        let (own, top) = (&block.0[axis], self.layout.levels - 1);
        let wider =
            block.along(Some(axis), own.start.saturating_sub(1)..(own.end + 1).min(top + 1));
        let wider_met = self.file.weather.read(&self.file.dataset, &wider)?;
        let (pressure, stride) = (wider_met.row(PRESSURE_ROW), wider.stride(axis));
        let cells = wider
            .indices(Some(axis))
            .into_iter()
            .enumerate()
            .filter(|(_, level)| own.contains(level));
        let moist_mass = cells.map(|(cell, level)| {
            let (below, above) = (usize::from(level > 0), usize::from(level < top));
            let difference = pressure[cell - below * stride] - pressure[cell + above * stride];
            difference.abs() / (below + above) as f64 / GRAVITY
        });
        Ok(moist_mass.zip(met.row(3)).map(|(mass, qvapor)| mass / (1.0 + qvapor)).collect())
    }

    /// In metres, from `layer_thickness` or from WRF's geopotential.
    fn thickness(&self, block: &Block, axis: usize) -> Result<Option<Vec<f64>>> {
        let (dataset, grid) = (&self.file.dataset, self.file.grid());
        if let Some(field) = Field::find(dataset, grid, &["layer_thickness"], Quantity::Length)? {
            return field.read(dataset, block).map(Some);
        }
        let mut faces = grid.clone();
        faces.names[axis].push_str("_stag");
        faces.shape[axis] += 1;
        let [Ok(perturbation), Ok(base)] =
            ["PH", "PHB"].map(|name| Field::open(dataset, &faces, name, Quantity::Plain))
        else {
            return Ok(None);
        };
        let own = &block.0[axis];
        let wider = block.along(Some(axis), own.start..own.end + 1);
        let (perturbation, base) =
            (perturbation.read(dataset, &wider)?, base.read(dataset, &wider)?);
        let (height, stride) =
            (|face: usize| (perturbation[face] + base[face]) / GRAVITY, wider.stride(axis));
        let floors = wider
            .indices(Some(axis))
            .into_iter()
            .enumerate()
            .filter(|(_, level)| own.contains(level));
        Ok(Some(floors.map(|(face, _)| (height(face + stride) - height(face)).abs()).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_are_found_by_name_or_position() {
        let roles = |names: &str| {
            let names: Vec<String> = names.split(' ').map(str::to_owned).collect();
            let axes = Axes::of(&Grid { shape: vec![2; names.len()], names })?;
            Some((axes.time, axes.level, axes.row, axes.across))
        };
        assert_eq!(roles("Time bottom_top south_north west_east"), Some((Some(0), Some(1), 2, 3)));
        assert_eq!(roles("time y level x"), Some((Some(0), Some(2), 1, 3)));
        assert_eq!(roles("a b c d"), Some((Some(0), Some(1), 2, 3)));
        assert_eq!(roles("time lon lat"), Some((Some(0), None, 2, 1)));
        assert_eq!(roles("cell"), None);
        assert_eq!(roles("time cell"), None);
    }
}
