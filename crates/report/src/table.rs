//! A table whose first column names its rows.

use maud::{Markup, html};

use crate::text::printable;

/// Rows of text under optional headings.
#[derive(Clone, Debug, Default)]
pub struct Table {
    headings: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A table of numbers. [`Table::default`] is one of plain facts, without headings.
    pub fn new(headings: impl IntoIterator<Item = impl Into<String>>) -> Table {
        Table { headings: headings.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Adds a row.
    pub fn row(
        &mut self,
        name: impl Into<String>,
        cells: impl IntoIterator<Item = String>,
    ) -> &mut Table {
        self.rows.push(std::iter::once(name.into()).chain(cells).collect());
        self
    }

    pub(crate) fn to_text(&self) -> String {
        let rows = std::iter::once(&self.headings).chain(&self.rows).filter(|row| !row.is_empty());
        let rows: Vec<Vec<String>> =
            rows.map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
        let width = |column| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|cell: &String| cell.chars().count())
                .max()
        };
        let widths: Vec<usize> = (0..).map_while(width).collect();
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
                if column == 0 || self.headings.is_empty() {
                    format!("{cell:<width$}")
                } else {
                    format!("{cell:>width$}")
                }
            });
            cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        rows.iter().map(line).collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn to_html(&self) -> Markup {
        html! {
            div.table { table.facts[self.headings.is_empty()] {
                thead { tr { @for heading in &self.headings { th { (heading) } } } }
                tbody { @for row in &self.rows { tr { @for cell in row { td { (cell) } } } } }
            } }
        }
    }
}
