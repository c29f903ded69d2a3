//! The dimensions that cells run along, and the boxes in which they are read.

use std::ops::Range;

use anyhow::{Result, ensure};
use netcdf::Variable;

use crate::dataset::Dataset;

/// The most cells in a file: a thousand times a year of hourly global output.
const MAX_CELLS: f64 = 1e15;
/// The size that blocks grow towards, and the size above which a storage chunk is split.
const PREFERRED_BLOCK_CELLS: usize = 1 << 15;
const MAX_BLOCK_CELLS: usize = 1 << 19;

/// Named dimensions, slowest first.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// The name of each dimension.
    pub names: Vec<String>,
    /// The length of each dimension.
    pub shape: Vec<usize>,
}

/// A box of cells: a range along each dimension of a [`Grid`].
#[derive(Clone, Debug, PartialEq)]
pub struct Block(pub Vec<Range<usize>>);

impl Grid {
    pub(crate) fn of(dataset: &Dataset, variable: &Variable) -> Result<Grid> {
        let (names, shape) = dataset.dimensions(variable);
        let cells: f64 = shape.iter().map(|&length| length.max(1) as f64).product();
        ensure!(cells <= MAX_CELLS, "{} has more than {MAX_CELLS:e} values", variable.name());
        Ok(Grid { names, shape })
    }

    /// The number of cells.
    pub fn cell_count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The block of all cells.
    pub(crate) fn whole(&self) -> Block {
        Block(self.shape.iter().map(|&length| 0..length).collect())
    }

    /// Blocks of bounded size that cover the grid. Each holds whole storage chunks where they fit,
    /// so that a chunk is decompressed once.
    pub(crate) fn blocks(&self, chunk: &[usize]) -> impl Iterator<Item = Block> + use<> {
        let (shape, tile) = (self.shape.clone(), self.tile(chunk));
        let tiles: Vec<usize> =
            shape.iter().zip(&tile).map(|(n, tile)| n.div_ceil(*tile)).collect();
        (0..tiles.iter().product()).map(move |index| {
            let corner = unravel(index, &tiles).into_iter().zip(&tile).zip(&shape);
            Block(corner.map(|((at, tile), &end)| at * tile..end.min((at + 1) * tile)).collect())
        })
    }

    fn tile(&self, chunk: &[usize]) -> Vec<usize> {
        let mut tile: Vec<usize> =
            chunk.iter().zip(&self.shape).map(|(&chunk, &n)| chunk.min(n).max(1)).collect();
        for axis in 0..tile.len() {
            let parts = tile.iter().product::<usize>().div_ceil(MAX_BLOCK_CELLS);
            tile[axis] = tile[axis].div_ceil(parts);
        }
        for axis in (0..tile.len()).rev() {
            let room = (PREFERRED_BLOCK_CELLS / tile.iter().product::<usize>()).max(1);
            tile[axis] = (tile[axis] * room).min(self.shape[axis]).max(1);
        }
        tile
    }

    /// The blocks that hold exactly these cells, counted in storage order.
    pub(crate) fn blocks_of(&self, mut cells: Range<usize>) -> Vec<Block> {
        let mut blocks = Vec::new();
        while !cells.is_empty() {
            let corner = unravel(cells.start, &self.shape);
            let mut block = Block(corner.iter().map(|&at| at..at + 1).collect());
            for axis in (0..corner.len()).rev() {
                let length =
                    (cells.len() / block.cell_count()).min(self.shape[axis] - corner[axis]);
                block.0[axis].end = corner[axis] + length;
                if length < self.shape[axis] {
                    break;
                }
            }
            cells.start += block.cell_count();
            blocks.push(block);
        }
        blocks
    }

    /// Where a cell of a block lies, such as `Time=0, bottom_top=3`.
    pub fn describe(&self, block: &Block, cell: usize) -> String {
        let indices = self.names.iter().zip(block.position(cell));
        indices.map(|(name, at)| format!("{name}={at}")).collect::<Vec<_>>().join(", ")
    }
}

impl std::fmt::Display for Grid {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let axes = self.names.iter().zip(&self.shape).map(|(name, n)| format!("{name}={n}"));
        write!(formatter, "({})", axes.collect::<Vec<_>>().join(", "))
    }
}

impl Block {
    /// The number of cells.
    pub fn cell_count(&self) -> usize {
        self.0.iter().map(Range::len).product()
    }

    pub(crate) fn shape(&self) -> Vec<usize> {
        self.0.iter().map(Range::len).collect()
    }

    /// The same block with another range along an axis, if there is one.
    pub(crate) fn along(&self, axis: Option<usize>, range: Range<usize>) -> Block {
        let mut block = self.clone();
        if let Some(axis) = axis {
            block.0[axis] = range;
        }
        block
    }

    /// How many cells apart neighbours along an axis are.
    pub(crate) fn stride(&self, axis: usize) -> usize {
        self.0[axis + 1..].iter().map(Range::len).product()
    }

    /// The index of each cell along an axis; zero if there is none.
    pub(crate) fn indices(&self, axis: Option<usize>) -> Vec<usize> {
        let Some(axis) = axis else { return vec![0; self.cell_count()] };
        let cycle =
            self.0[axis].clone().flat_map(|index| std::iter::repeat_n(index, self.stride(axis)));
        cycle.cycle().take(self.cell_count()).collect()
    }

    /// The indices in the grid of one of the block's cells.
    pub(crate) fn position(&self, cell: usize) -> Vec<usize> {
        let within = unravel(cell, &self.shape());
        within.iter().zip(&self.0).map(|(at, range)| range.start + at).collect()
    }
}

fn unravel(mut index: usize, shape: &[usize]) -> Vec<usize> {
    let mut position = vec![0; shape.len()];
    for axis in (0..shape.len()).rev() {
        position[axis] = index % shape[axis];
        index /= shape[axis];
    }
    position
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid(shape: &[usize]) -> Grid {
        Grid { names: vec![String::new(); shape.len()], shape: shape.to_vec() }
    }

    #[test]
    fn every_range_is_covered_in_order() {
        let grid = grid(&[3, 1, 4, 5]);
        for start in 0..60 {
            for end in start..=60 {
                let blocks = grid.blocks_of(start..end);
                let cells = blocks.iter().flat_map(|b| (0..b.cell_count()).map(|i| b.position(i)));
                assert!(cells.eq((start..end).map(|index| unravel(index, &grid.shape))));
            }
        }
    }

    #[test]
    fn blocks_are_bounded_and_cover_the_grid() {
        let grid = grid(&[3, 49, 700, 900]);
        for chunk in [[1, 1, 1, 1], [1, 25, 350, 450], [3, 49, 700, 900], [1024, 7, 10, 10]] {
            let sizes: Vec<usize> = grid.blocks(&chunk).map(|block| block.cell_count()).collect();
            assert_eq!(sizes.iter().sum::<usize>(), grid.cell_count());
            assert!(sizes.iter().all(|&size| size < 2 * MAX_BLOCK_CELLS));
        }
    }
}
