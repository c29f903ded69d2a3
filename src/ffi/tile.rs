//! A host's arrays where they lie, described by addresses and strides.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr;

use super::arguments::null;
use super::species_map::aimaci_species_map;
use super::status::Failure;
use crate::cuda::{DeviceCells, Field};
use crate::host::SpeciesMap;
use crate::species::{Bins, MET_NAMES};
use crate::step::{Cells, Column, Float};

/// More cells than any process holds. A negative count from the host ends up beyond it.
const MOST_CELLS: u64 = 1 << 40;

/// One meteorological field of a tile.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct aimaci_field {
    /// The value in the tile's first cell.
    pub data: *const c_void,
    /// Bytes from a cell to the next along each dimension.
    pub stride: [isize; 3],
}

/// A block of cells within a host's arrays, in any layout. Cells are numbered with dimension 0
/// fastest, and are quickest to reach when that dimension has the smallest stride.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct aimaci_tile {
    /// sizeof(float) or sizeof(double), for every array.
    pub real_size: usize,
    /// The number of cells along each dimension; 1 for a dimension that is not used.
    pub extent: [usize; 3],
    /// The indices by which a message names the first cell.
    pub first_index: [i32; 3],
    /// Temperature (K), pressure (Pa), density of moist air (kg/m3) and water vapour (kg/kg).
    pub met: [aimaci_field; 4],
    /// The host's first species in the tile's first cell.
    pub species: *mut c_void,
    /// Bytes from a cell to the next along each dimension.
    pub stride: [isize; 3],
    /// Bytes from a species to the next.
    pub species_stride: isize,
    /// The number of species: that of the map's names, or without a map that of the state's columns.
    pub n_species: usize,
}

impl aimaci_tile {
    /// `met(n_cells, 4)` and `state(n_cells, n_state)`, in Fortran order.
    pub(super) fn of_columns<T>(
        bins: Bins,
        n_cells: usize,
        met: *const T,
        state: *const T,
    ) -> Self {
        let stride = [size_of::<T>() as isize, 0, 0];
        let field = |index: usize| {
            let data =
                if met.is_null() { met } else { met.wrapping_add(index.wrapping_mul(n_cells)) };
            aimaci_field { data: data.cast(), stride }
        };
        aimaci_tile {
            real_size: size_of::<T>(),
            extent: [n_cells, 1, 1],
            first_index: [0; 3],
            met: std::array::from_fn(field),
            species: state.cast_mut().cast(),
            stride,
            species_stride: n_cells.wrapping_mul(size_of::<T>()) as isize,
            n_species: bins.n_state(),
        }
    }

    fn indices(&self, cell: usize) -> [usize; 3] {
        let row = cell / self.extent[0];
        [cell % self.extent[0], row % self.extent[1], row / self.extent[1]]
    }

    /// Where a cell is, in the host's own indices.
    pub(super) fn place(&self, cell: usize) -> Place {
        let indices = self.indices(cell);
        let is_list = self.stride[1..] == [0, 0] && self.first_index == [self.first_index[0]; 3];
        let indices =
            std::array::from_fn(|axis| i64::from(self.first_index[axis]) + indices[axis] as i64);
        if is_list {
            Place::InList { index: indices[0], first: self.first_index[0] }
        } else {
            Place::InGrid(indices)
        }
    }
}

/// A cell's indices, for a message.
#[derive(Debug)]
pub(super) enum Place {
    InList { index: i64, first: i32 },
    InGrid([i64; 3]),
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::InList { index, first } => write!(formatter, "{index} (counting from {first})"),
            Place::InGrid([i, j, k]) => write!(formatter, "({i}, {j}, {k})"),
        }
    }
}

/// Whether a call will read the meteorology.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reads {
    Everything,
    SpeciesOnly,
}

/// A checked tile, whose values are `T`.
pub(super) struct TileCells<'a, T> {
    tile: &'a aimaci_tile,
    map: Option<&'a SpeciesMap>,
    /// The numbers, in the whole tile, of the cells that have not been given up.
    cells: Range<usize>,
    value: PhantomData<T>,
}

// SAFETY: the host's arrays stay in place for the call, and no two parts hold the same cell.
unsafe impl<T: Send> Send for TileCells<'_, T> {}

/// A checked tile in either precision.
pub(super) enum AnyCells<'a> {
    Single(TileCells<'a, f32>),
    Double(TileCells<'a, f64>),
}

impl<'a> AnyCells<'a> {
    /// Checks all that can be checked; that the strides stay within the arrays is the host's word.
    pub unsafe fn new(
        tile: &'a aimaci_tile,
        map: *const aimaci_species_map,
        bins: Bins,
        reads: Reads,
    ) -> Result<Self, Failure> {
        let refuse = |problem: String| Err(Failure::Argument(problem));
        let map = unsafe { map.as_ref() }.map(|map| &map.0);
        if let Some(found) = map.map(SpeciesMap::bins).filter(|&found| found != bins) {
            return refuse(format!(
                "the species map has {} bins, not {}",
                found.count(),
                bins.count()
            ));
        }
        let n_species = map.map_or(bins.n_state(), SpeciesMap::n_species);
        if tile.n_species != n_species {
            return refuse(format!("the array holds {} species, not {n_species}", tile.n_species));
        }
        let n_cells = tile.extent.into_iter().fold(1, usize::saturating_mul);
        if n_cells as u64 > MOST_CELLS {
            return refuse(format!("{n_cells} cells are over the limit of {MOST_CELLS}"));
        }
        if n_cells > 0 {
            let unset = tile.met.iter().position(|field| field.data.is_null());
            if let Some(index) = unset.filter(|_| reads == Reads::Everything) {
                return Err(null(&format!("met ({})", MET_NAMES[index])));
            }
            if tile.species.is_null() {
                return Err(null("state"));
            }
            let steps =
                tile.stride.into_iter().zip(tile.extent).chain([(tile.species_stride, n_species)]);
            if steps
                .into_iter()
                .any(|(stride, extent)| extent > 1 && stride.unsigned_abs() < tile.real_size)
            {
                return refuse("values of the species overlap; strides are in bytes".into());
            }
        }
        let cells = 0..n_cells;
        match tile.real_size {
            4 => Ok(AnyCells::Single(TileCells { tile, map, cells, value: PhantomData })),
            8 => Ok(AnyCells::Double(TileCells { tile, map, cells, value: PhantomData })),
            other => refuse(format!("real_size is {other}, not 4 or 8")),
        }
    }
}

impl<T: Float> TileCells<'_, T> {
    /// The same tile, if its addresses are those of a GPU.
    pub fn on_device(&self, bins: Bins) -> DeviceCells<'_, T> {
        let tracer_densities = self.tracer_densities();
        let field = |column| {
            self.field(column).map_or(Field::default(), |aimaci_field { data, stride }| Field {
                address: data.addr() as u64,
                stride: stride.map(|bytes| bytes as i64),
            })
        };
        let fields = Column::all(bins, tracer_densities.len()).map(field).collect();
        DeviceCells { extent: self.tile.extent, fields, tracer_densities, value: PhantomData }
    }

    /// Where a column lies, if the host has it.
    fn field(&self, column: Column) -> Option<aimaci_field> {
        let slot = match (column, self.map) {
            (Column::Met(index), _) => return Some(self.tile.met[index]),
            (Column::State(index), None) => index,
            (_, map) => map?.slot(column)?,
        };
        let data = self.tile.species.wrapping_byte_offset(slot as isize * self.tile.species_stride);
        Some(aimaci_field { data, stride: self.tile.stride })
    }

    /// The dimension that rows lie along: the first that has several cells, as a single column's
    /// levels do.
    fn row_axis(&self) -> usize {
        self.tile.extent.iter().position(|&extent| extent > 1).unwrap_or(0)
    }

    /// Splits a run of cells where it leaves a row. `visit` gets each part's address in the field,
    /// its offset in the run and its length.
    fn for_each_row(
        &self,
        field: aimaci_field,
        first: usize,
        len: usize,
        mut visit: impl FnMut(*mut T, usize, usize),
    ) {
        let (axis, mut done) = (self.row_axis(), 0);
        while done < len {
            let indices = self.tile.indices(self.cells.start + first + done);
            let offset = (0..3).map(|axis| indices[axis] as isize * field.stride[axis]).sum();
            let part = (self.tile.extent[axis] - indices[axis]).min(len - done);
            visit(field.data.wrapping_byte_offset(offset).cast_mut().cast(), done, part);
            done += part;
        }
    }
}

/// Copies values whose neighbours lie the given numbers of bytes apart. Neither side need be aligned.
unsafe fn copy_strided<T>(
    from: *const T,
    from_stride: isize,
    to: *mut T,
    to_stride: isize,
    len: usize,
) {
    if from_stride == to_stride && to_stride == size_of::<T>() as isize {
        return unsafe {
            ptr::copy_nonoverlapping(from.cast::<u8>(), to.cast(), len * size_of::<T>())
        };
    }
    for index in 0..len as isize {
        unsafe {
            to.byte_offset(index * to_stride)
                .write_unaligned(from.byte_offset(index * from_stride).read_unaligned())
        };
    }
}

impl<T: Float> Cells for TileCells<'_, T> {
    type Value = T;

    fn n_cells(&self) -> usize {
        self.cells.len()
    }

    fn read(&self, column: Column, first: usize, values: &mut [T]) {
        let Some(field) = self.field(column) else { return values.fill(T::default()) };
        self.for_each_row(field, first, values.len(), |row, done, len| unsafe {
            copy_strided(
                row,
                field.stride[self.row_axis()],
                values[done..].as_mut_ptr(),
                size_of::<T>() as isize,
                len,
            );
        });
    }

    fn write(&mut self, column: Column, first: usize, values: &[T]) {
        let Some(field) = self.field(column) else { return };
        self.for_each_row(field, first, values.len(), |row, done, len| unsafe {
            copy_strided(
                values[done..].as_ptr(),
                size_of::<T>() as isize,
                row,
                field.stride[self.row_axis()],
                len,
            );
        });
    }

    fn take_front(&mut self, count: usize) -> Self {
        let cells = self.cells.start..self.cells.start + count;
        self.cells.start = cells.end;
        TileCells { cells, ..*self }
    }

    fn tracer_densities(&self) -> &[f64] {
        self.map.map_or(&[], SpeciesMap::tracer_densities)
    }
}
