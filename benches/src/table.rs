//! The table, printed a row at a time.

use std::path::Path;

use anyhow::{Context, Result};

/// The lines of a page between which the table stands.
const MARKS: [&str; 2] = ["<!-- make bench -->\n", "<!-- end of make bench -->"];
const WIDTHS: [usize; 6] = [50, 9, 9, 6, 5, 40];

/// One case.
#[derive(Default)]
pub struct Row {
    pub name: String,
    /// Those that `seconds` were spent on; zero if the cost is not one of cells.
    pub cells: usize,
    pub seconds: f64,
    pub megabytes: Option<f64>,
    pub note: String,
}

impl Row {
    pub fn new(name: impl Into<String>, cells: usize, seconds: f64) -> Row {
        Row { name: name.into(), cells, seconds, ..Row::default() }
    }

    pub fn noting(self, note: impl Into<String>) -> Row {
        Row { note: note.into(), ..self }
    }
}

pub struct Table {
    text: String,
    /// Seconds a cell in the first row, with which the others are compared.
    bulk: Option<f64>,
}

impl Table {
    pub fn begin() -> Table {
        let mut table = Table { text: String::new(), bulk: None };
        table.line(["case", "cells", "µs a cell", "× bulk", "MB", "note"].map(String::from));
        let rule = |column: usize| match column {
            0 | 5 => "-".repeat(WIDTHS[column]),
            _ => "-".repeat(WIDTHS[column] - 1) + ":",
        };
        table.line(std::array::from_fn(rule));
        table
    }

    pub fn heading(&mut self, title: &str) {
        let mut fields: [String; 6] = Default::default();
        fields[0] = format!("**{title}**");
        self.line(fields);
    }

    pub fn add(&mut self, Row { name, cells, seconds, megabytes, note }: Row) {
        let megabytes = megabytes.map_or(String::new(), |size| format!("{size:.0}"));
        if cells == 0 {
            let note = if seconds > 0.0 { format!("{:.2} ms", seconds * 1e3) } else { note };
            return self.line([name, String::new(), String::new(), String::new(), megabytes, note]);
        }
        let each = seconds / cells as f64;
        let ratio = each / *self.bulk.get_or_insert(each);
        let [each, ratio] = [each * 1e6, ratio].map(|value| format!("{value:.2}"));
        self.line([name, cells.to_string(), each, ratio, megabytes, note]);
    }

    fn line(&mut self, fields: [String; 6]) {
        let padded =
            fields.iter().zip(WIDTHS).enumerate().map(|(column, (field, width))| match column {
                0 | 5 => format!("{field:<width$}"),
                _ => format!("{field:>width$}"),
            });
        let line = format!("| {} |\n", padded.collect::<Vec<_>>().join(" | "));
        print!("{line}");
        self.text += &line;
    }

    pub fn replace_in(&self, page: &Path) -> Result<()> {
        let text = std::fs::read_to_string(page).with_context(|| page.display().to_string())?;
        let [start, end] = MARKS;
        let parts = text.split_once(start).zip(text.split_once(end));
        let ((before, _), (_, after)) =
            parts.with_context(|| format!("{} lacks {MARKS:?}", page.display()))?;
        Ok(std::fs::write(page, [before, start, "\n", &self.text, "\n", end, after].concat())?)
    }
}
