//! One variable, seen on a grid and in the library's unit, however it is stored.

use anyhow::{Context, Result, bail, ensure};
use ndarray::ArrayViewD;
use netcdf::{Extent, Variable};

use crate::byte_order;
use crate::dataset::{Dataset, text};
use crate::grid::{Block, Grid};
use crate::packing::Packing;
use crate::units::{Conversion, Quantity};

#[derive(Clone, Debug)]
pub struct Field {
    /// As the file spells it.
    pub name: String,
    pub packing: Packing,
    pub conversion: Conversion,
    /// The variable states no unit, so the library's is assumed.
    pub lacks_unit: bool,
    /// The grid's axis for each dimension of the variable; none for an extra one of length 1.
    axes: Vec<Option<usize>>,
}

impl Field {
    /// The variable may have the grid's dimensions in any order, and is constant along any it lacks.
    pub fn open(dataset: &Dataset, grid: &Grid, name: &str, quantity: Quantity) -> Result<Field> {
        let variable = dataset.variable(name)?;
        Field::bind(dataset, &variable, grid, quantity)
            .with_context(|| format!("variable {}", variable.name()))
    }

    /// The first of these variables that the file has.
    pub fn find(
        dataset: &Dataset,
        grid: &Grid,
        names: &[&str],
        quantity: Quantity,
    ) -> Result<Option<Field>> {
        let name = names.iter().find(|name| dataset.has(name));
        name.map(|name| Field::open(dataset, grid, name, quantity)).transpose()
    }

    fn bind(
        dataset: &Dataset,
        variable: &Variable,
        grid: &Grid,
        quantity: Quantity,
    ) -> Result<Field> {
        let unit = text(variable.attribute("units"))?.filter(|unit| !unit.trim().is_empty());
        let conversion = match &unit {
            None => Conversion::NONE,
            Some(unit) => quantity.conversion_from(unit).with_context(|| {
                format!("the unit {unit:?} is unknown; use {}", quantity.examples())
            })?,
        };
        Ok(Field {
            name: variable.name(),
            packing: Packing::of(variable)?,
            conversion,
            lacks_unit: unit.is_none(),
            axes: match_axes(&Grid::of(dataset, variable)?, grid)?,
        })
    }

    /// Whether the variable runs along an axis of the grid.
    pub fn spans(&self, axis: usize) -> bool {
        self.axes.contains(&Some(axis))
    }

    /// The length of a storage chunk along each axis of the grid.
    pub fn chunk(&self, dataset: &Dataset, grid: &Grid) -> Result<Vec<usize>> {
        let mut chunk = vec![1; grid.shape.len()];
        let lengths = dataset.variable(&self.name)?.chunking()?.unwrap_or_default();
        for (axis, length) in self.axes.iter().zip(lengths) {
            if let Some(axis) = axis {
                chunk[*axis] = length;
            }
        }
        Ok(chunk)
    }

    /// The values of a block, with NaN where they are missing.
    pub fn read(&self, dataset: &Dataset, block: &Block) -> Result<Vec<f64>> {
        let mut values = self.read_stored(dataset, block)?;
        let Conversion { scale, offset, .. } = self.conversion;
        self.packing.unpack_all(&mut values);
        if (scale, offset) != (1.0, 0.0) {
            values.iter_mut().for_each(|value| *value = scale * *value + offset);
        }
        Ok(values)
    }

    /// The numbers of a block as they are stored, in the grid's order.
    pub fn read_stored(&self, dataset: &Dataset, block: &Block) -> Result<Vec<f64>> {
        let stored = dataset.variable(&self.name)?.get_values::<f64, _>(self.extents(block));
        let stored = stored.with_context(|| format!("variable {} cannot be read", self.name))?;
        let (shape, order) = (block.shape(), self.storage_order(block));
        if order.is_sorted() && stored.len() == block.cell_count() {
            return Ok(stored);
        }
        let length = |&axis: &usize| if self.spans(axis) { shape[axis] } else { 1 };
        let mut grid_order: Vec<usize> = (0..order.len()).collect();
        grid_order.sort_by_key(|&position| order[position]);
        let stored_shape: Vec<usize> = order.iter().map(length).collect();
        let view = ArrayViewD::from_shape(stored_shape, &stored)?.permuted_axes(grid_order);
        Ok(view.broadcast(shape).context("a variable changed shape")?.iter().copied().collect())
    }

    /// The reverse of [`read_stored`](Field::read_stored), for a variable that spans the grid.
    pub fn write_stored(
        &self,
        file: &mut netcdf::FileMut,
        block: &Block,
        stored: &[f64],
    ) -> Result<()> {
        let view = ArrayViewD::from_shape(block.shape(), stored)?;
        let view = view.permuted_axes(self.storage_order(block));
        let ordered = view.as_standard_layout();
        let mut variable =
            file.variable_mut(&self.name).context("the file changed while it was read")?;
        let values = ordered.as_slice().expect("a standard layout is contiguous");
        byte_order::put_values(&mut variable, values, &self.extents(block))
            .with_context(|| format!("variable {} cannot be written", self.name))
    }

    /// The grid's axes in the variable's order, then those that it lacks.
    fn storage_order(&self, block: &Block) -> Vec<usize> {
        let lacking = (0..block.0.len()).filter(|&axis| !self.spans(axis));
        self.axes.iter().flatten().copied().chain(lacking).collect()
    }

    fn extents(&self, block: &Block) -> Vec<Extent> {
        self.axes
            .iter()
            .map(|axis| axis.map_or(0..1, |axis| block.0[axis].clone()).into())
            .collect()
    }
}

fn match_axes(own: &Grid, grid: &Grid) -> Result<Vec<Option<usize>>> {
    // Some writers give every variable dimensions of its own, which can only be matched by position.
    let unrelated = own.names.iter().all(|name| !grid.names.contains(name));
    if own.shape == grid.shape && (unrelated || own.names == grid.names) {
        return Ok((0..own.shape.len()).map(Some).collect());
    }
    let mut axes = Vec::new();
    for (name, &length) in own.names.iter().zip(&own.shape) {
        let axis = grid.names.iter().position(|other| other == name);
        if length != axis.map_or(1, |axis| grid.shape[axis]) {
            bail!("its dimensions {own} do not fit the cells' {grid}");
        }
        ensure!(axis.is_none() || !axes.contains(&axis), "it has the dimension {name} twice");
        axes.push(axis);
    }
    Ok(axes)
}
