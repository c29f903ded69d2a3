//! Writes a copy of a file in which the state is replaced and all else is kept.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ndarray::Array1;
use netcdf::{AttributeValue, FileMut};

use crate::cell_file::{CellFile, Cells};
use crate::dataset::in_file;
use crate::field::Field;
use crate::grid::Block;
use crate::packing::Packing;
use crate::staged::{Staged, ensure_not_an_input};
use crate::weather::dry_density;

/// A copy of a [`CellFile`] in the making. It appears only on [`finish`](Rewriter::finish).
///
/// Packed variables seldom have room for new values. If the copy [`is_packed`](Self::is_packed),
/// pass every block to [`make_room`](Self::make_room) before the first [`write`](Self::write).
pub struct Rewriter<'a> {
    input: &'a CellFile,
    file: FileMut,
    staged: Staged,
    /// For each state column, the lowest and highest value that its packing must span.
    spans: Vec<(f64, f64)>,
}

impl<'a> Rewriter<'a> {
    /// Copies the input. `output` may not be the input itself.
    pub fn create(input: &'a CellFile, output: &Path) -> Result<Rewriter<'a>> {
        ensure_not_an_input(output, &[input.path()])?;
        for (_, Field { name, packing, .. }) in input.species.fields() {
            ensure!(
                packing.codes.is_none() || !packing.is_plain(),
                "{}: variable {name} holds whole numbers, which cannot take the result; save it as float",
                input.path().display()
            );
        }
        let staged = Staged::create(output)?;
        let file = in_file(output, || {
            std::io::copy(&mut File::open(input.path())?, &mut staged.open()?)?;
            Ok(netcdf::append(staged.path())?)
        })?;
        Ok(Rewriter { input, file, staged, spans: vec![(0.0, 0.0); input.bins().n_state()] })
    }

    /// Whether any species is packed into integers.
    pub fn is_packed(&self) -> bool {
        self.input.species.fields().any(|(_, field)| field.packing.codes.is_some())
    }

    /// Widens the packing so that it holds these cells.
    pub fn make_room(&mut self, cells: &Cells) {
        for (column, field) in self.input.species.fields() {
            let (low, high) = &mut self.spans[column];
            for value in
                in_file_unit(cells, column, field).into_iter().filter(|value| value.is_finite())
            {
                (*low, *high) = (low.min(value), high.max(value));
            }
        }
    }

    /// Writes the state of a block. The cells listed in `kept` stay as they are in the input.
    pub fn write(&mut self, block: &Block, cells: &Cells, kept: &[usize]) -> Result<()> {
        for (column, field) in self.input.species.fields() {
            let packing = self.packing(column, field);
            let mut stored = in_file_unit(cells, column, field).into_raw_vec_and_offset().0;
            if packing.codes.is_some() || !packing.is_plain() {
                stored.iter_mut().for_each(|value| *value = packing.pack(*value));
            }
            if !kept.is_empty() {
                let old =
                    in_file(self.input.path(), || field.read_stored(&self.input.dataset, block))?;
                for &cell in kept {
                    let value = field.packing.unpack(old[cell]);
                    let repacked = packing.codes.is_some() && !value.is_nan();
                    stored[cell] = if repacked { packing.pack(value) } else { old[cell] };
                }
            }
            in_file(self.staged.destination(), || {
                field.write_stored(&mut self.file, block, &stored)
            })?;
        }
        Ok(())
    }

    /// Closes the file and gives it its name.
    pub fn finish(mut self) -> Result<()> {
        let destination = self.staged.destination().to_owned();
        if self.is_packed() {
            in_file(&destination, || self.write_packing())?;
        }
        in_file(&destination, || self.file.close().context("the file cannot be completed"))?;
        self.staged.commit()
    }

    fn packing(&self, column: usize, field: &Field) -> Packing {
        let (low, high) = self.spans[column];
        field.packing.spanning(low, high)
    }

    fn write_packing(&mut self) -> Result<()> {
        self.file.redef()?;
        for (column, field) in
            self.input.species.fields().filter(|(_, field)| field.packing.codes.is_some())
        {
            let Packing { scale, offset, .. } = self.packing(column, field);
            let mut variable = self
                .file
                .variable_mut(&field.name)
                .context("the file changed while it was read")?;
            // The type of these attributes tells readers the type of the unpacked values.
            let single = matches!(
                variable.attribute_value("scale_factor"),
                Some(Ok(AttributeValue::Float(_)))
            );
            for (name, value) in [("scale_factor", scale), ("add_offset", offset)] {
                let value = if single { AttributeValue::Float(value as f32) } else { value.into() };
                variable.put_attribute(name, value)?;
            }
        }
        Ok(self.file.enddef()?)
    }
}

fn in_file_unit(cells: &Cells, column: usize, field: &Field) -> Array1<f64> {
    let (row, scale) = (cells.state.row(column), field.conversion.scale);
    let values = if scale == 1.0 { row.to_owned() } else { &row / scale };
    if field.conversion.per_volume { values * dry_density(&cells.met) } else { values }
}
