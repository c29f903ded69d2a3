//! Writes a record file.

use std::path::Path;

use aimaci::species::{Bins, MET_NAMES, MET_UNITS};
use anyhow::{Context, Result, ensure};
use netcdf::{FileMut, NcTypeDescriptor, VariableMut};

use crate::dataset::{FORMAT_VERSION, FORMAT_VERSION_ATTRIBUTE, in_file, prepare_library};
use crate::record_file::NEXT_SUFFIX;
use crate::records::Records;
use crate::staged::Staged;

/// Cells in a storage chunk: the smallest piece that is efficient to read.
const CHUNK_CELLS: usize = 4096;
const NO_REGIME: u8 = u8::MAX;

/// What a new file holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// The cells before the step alone, for another scheme to label.
    Inputs,
    /// The cells before and after the step.
    Labelled,
}

/// A NetCDF-4 record file in the making. It appears only on [`finish`](Writer::finish).
pub struct Writer {
    file: FileMut,
    staged: Staged,
    bins: Bins,
    /// The variables that take `dt` and the rows of `met`, `state` and `next`, in that order.
    names: Vec<String>,
    has_regimes: bool,
    cells: usize,
}

impl Writer {
    /// Begins a file. `regimes` names the values of [`Records::regime`] and may be empty; `source`
    /// says where the records come from.
    pub fn create(
        path: &Path,
        bins: Bins,
        content: Content,
        regimes: &[&str],
        source: &str,
    ) -> Result<Writer> {
        let staged = Staged::create(path)?;
        in_file(path, || {
            prepare_library();
            let mut file = netcdf::create(staged.path())?;
            file.add_attribute("source", source)?;
            file.add_attribute(FORMAT_VERSION_ATTRIBUTE, FORMAT_VERSION)?;
            file.add_unlimited_dimension("cell")?;

            let state = |suffix| {
                (0..bins.n_state())
                    .map(move |column| (Bins::name(column) + suffix, Bins::unit(column)))
            };
            let mut variables = vec![("dt".to_owned(), "s")];
            variables.extend(MET_NAMES.map(str::to_owned).into_iter().zip(MET_UNITS));
            variables.extend(state(""));
            if content == Content::Labelled {
                variables.extend(state(NEXT_SUFFIX));
            }
            for (name, unit) in &variables {
                add_variable::<f32>(&mut file, name)?.put_attribute("units", *unit)?;
            }
            if !regimes.is_empty() {
                let count = u8::try_from(regimes.len()).context("there are too many regimes")?;
                let words: Vec<_> = regimes.iter().map(|name| name.replace(' ', "_")).collect();
                let mut variable = add_variable::<u8>(&mut file, "regime")?;
                variable.put_attribute("flag_values", (0..count).collect::<Vec<_>>())?;
                variable.put_attribute("flag_meanings", words.join(" "))?;
            }
            let names = variables.into_iter().map(|(name, _)| name).collect();
            Ok(Writer { file, staged, bins, names, has_regimes: !regimes.is_empty(), cells: 0 })
        })
    }

    /// Adds records to the end. Thousands at a time are far quicker than a few.
    pub fn append(&mut self, records: &Records) -> Result<()> {
        ensure!(records.bins == self.bins, "the records have other bins than the file");
        let cells = self.cells..self.cells + records.len();
        self.cells = cells.end;
        in_file(self.staged.destination(), || {
            let rows = [&records.met, &records.state, &records.next]
                .into_iter()
                .flat_map(|array| array.rows());
            let rows = std::iter::once(records.dt.clone()).chain(rows.map(|row| row.to_vec()));
            for (name, values) in self.names.iter().zip(rows) {
                ensure!(values.len() == cells.len(), "{name} and dt differ in length");
                put(&mut self.file, name, &values, cells.start)?;
            }
            if self.has_regimes {
                let regimes: Vec<u8> =
                    records.regime.iter().map(|regime| regime.unwrap_or(NO_REGIME)).collect();
                put(&mut self.file, "regime", &regimes, cells.start)?;
            }
            Ok(())
        })
    }

    /// Closes the file and gives it its name.
    pub fn finish(self) -> Result<()> {
        in_file(self.staged.destination(), || Ok(self.file.close()?))?;
        self.staged.commit()
    }
}

fn add_variable<'f, T: NcTypeDescriptor>(
    file: &'f mut FileMut,
    name: &str,
) -> Result<VariableMut<'f>> {
    let mut variable = file.add_variable::<T>(name, &["cell"])?;
    variable.set_chunking(&[CHUNK_CELLS])?;
    Ok(variable)
}

fn put<T: NcTypeDescriptor>(
    file: &mut FileMut,
    name: &str,
    values: &[T],
    start: usize,
) -> Result<()> {
    let mut variable = file.variable_mut(name).expect("the writer defined the variable");
    Ok(variable.put_values(values, start..start + values.len())?)
}
