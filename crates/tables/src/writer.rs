//! Writes plain CSV: UTF-8, commas, decimal points and ISO dates.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;

use crate::Date;
use crate::cell::is_formula;

/// A value to write.
#[derive(Clone, Debug)]
pub struct Cell<'a>(Cow<'a, str>);

/// Text that a spreadsheet would run as a formula gets an apostrophe, which our reader drops.
impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Cell<'a> {
        Cell(if is_formula(text) { format!("'{text}").into() } else { text.into() })
    }
}

impl<'a> From<&'a String> for Cell<'a> {
    fn from(text: &'a String) -> Cell<'a> {
        text.as_str().into()
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Cell(Cell::from(&text).0.into_owned().into())
    }
}

/// The fewest digits that read back exactly. NaN is an empty cell.
impl From<f64> for Cell<'_> {
    fn from(value: f64) -> Self {
        Cell(match value.abs() {
            size if size.is_nan() => "".into(),
            0.0 | 1e-4..1e9 => value.to_string().into(),
            _ => format!("{value:e}").into(),
        })
    }
}

impl From<usize> for Cell<'_> {
    fn from(value: usize) -> Self {
        Cell(value.to_string().into())
    }
}

impl From<Date> for Cell<'_> {
    fn from(date: Date) -> Self {
        Cell(date.to_string().into())
    }
}

/// Writes rows of equal length, through a buffer of its own.
pub struct Writer<W: Write>(csv::Writer<W>);

impl<W: Write> Writer<W> {
    /// Begins a table with its header.
    pub fn new(output: W, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Writer<W>> {
        let mut writer = Writer::continuing(output);
        writer.row(names.into_iter().map(|name| name.as_ref().to_owned()))?;
        Ok(writer)
    }

    /// Adds to a table that has its header already.
    pub fn continuing(output: W) -> Writer<W> {
        // This quotes text that holds the mark of a comment.
        Writer(csv::WriterBuilder::new().comment(Some(b'#')).from_writer(output))
    }

    /// Writes a row.
    pub fn row<'a>(&mut self, cells: impl IntoIterator<Item = impl Into<Cell<'a>>>) -> Result<()> {
        for cell in cells {
            self.0.write_field(cell.into().0.as_bytes())?;
        }
        Ok(self.0.write_record(None::<&[u8]>)?)
    }

    /// Passes on all rows so far.
    pub fn flush(&mut self) -> Result<()> {
        Ok(self.0.flush()?)
    }

    /// Passes on all rows, and gives the output back.
    pub fn finish(self) -> Result<W> {
        Ok(self.0.into_inner().map_err(|error| error.into_error())?)
    }
}
