//! Tells titles, names, units and data apart at the top of a file.

use anyhow::{Context, Result, bail, ensure};

use crate::cell::{Kind, quoted};
use crate::heading::{Heading, are_units};
use crate::rows::{Row, SPACES, Sample, commonest};

const MOST_COLUMNS: usize = 100_000;

/// Where a table's parts are.
pub struct Layout {
    /// Empty if there is no header.
    pub headings: Vec<Heading>,
    pub header_line: Option<usize>,
    /// The data begin on this line or after it.
    pub first_line: usize,
    /// What most cells of each column hold.
    pub kinds: Vec<Kind>,
    /// What was passed over or assumed.
    pub notes: Vec<String>,
}

impl Layout {
    pub fn find(sample: &Sample, header_line: Option<usize>) -> Result<Layout> {
        ensure!(!sample.rows.is_empty(), "the file holds no table");
        ensure!(sample.width <= MOST_COLUMNS, "the table is past the limit of 100,000 columns");
        let shape = Shape::new(sample);
        let above = &sample.rows[..shape.first_sure_row()];
        let mut notes = Vec::new();
        let header = match header_line {
            Some(0) => None,
            Some(line) => {
                let row = sample.rows.iter().chain(&sample.comments).find(|row| row.line == line);
                Some(
                    row.with_context(|| format!("line {line}, the --header-line, holds no names"))?,
                )
            }
            None => shape.header(above, &mut notes)?,
        };
        let below = header.and_then(|header| sample.rows.iter().find(|row| row.line > header.line));
        let units = below.filter(|row| are_units(&row.cells) && !shape.is_data(row));
        let first_line = match units.or(header) {
            Some(row) => row.line + 1,
            None => shape.first_line_without_header(above),
        };
        let top = header.map_or(first_line, |header| header.line);
        let titles: Vec<&Row> = sample.rows.iter().take_while(|row| row.line < top).collect();
        if let (Some(first), None) = (titles.first(), header_line) {
            let text = quoted(&first.source);
            notes.push(format!("took what is above line {top} for a title, from {text} on"));
        }
        let unit = |index: usize| Some(units?.cells.get(index)?.as_str());
        let names = header.map(|header| shape.names(header)).unwrap_or_default();
        let headings =
            names.iter().enumerate().map(|(index, name)| Heading::new(name, unit(index)));
        Ok(Layout {
            headings: headings.collect(),
            header_line: header.map(|header| header.line),
            first_line,
            kinds: shape.kinds,
            notes,
        })
    }
}

/// What the rows of data are like.
struct Shape<'a> {
    sample: &'a Sample,
    /// Up to the last column that holds anything.
    kinds: Vec<Kind>,
}

impl<'a> Shape<'a> {
    fn new(sample: &'a Sample) -> Shape<'a> {
        let votes: Vec<_> =
            sample.votes().filter(|(row, _)| row.cells.len() == sample.width).collect();
        let kind = |column: usize| {
            let kinds = votes.iter().map(|(row, weight)| (row.kinds[column], *weight));
            commonest(kinds.filter(|vote| vote.0 != Kind::Missing)).unwrap_or(Kind::Missing)
        };
        let extent = votes.iter().map(|(row, _)| row.extent()).max().unwrap_or(0);
        Shape { sample, kinds: (0..extent).map(kind).collect() }
    }

    /// The cells that stand in columns of numbers or dates and are, or are not, of their kind.
    fn cells_that(&self, fit: bool, row: &'a Row) -> impl Iterator<Item = &'a str> {
        let cells = row.cells.iter().zip(&row.kinds).zip(&self.kinds);
        cells
            .filter(move |((_, own), usual)| {
                usual.is_value() && **own != Kind::Missing && (own == usual) == fit
            })
            .map(|((cell, _), _)| cell.as_str())
    }

    fn has(&self, fit: bool, row: &Row) -> bool {
        self.cells_that(fit, row).next().is_some()
    }

    fn is_data(&self, row: &Row) -> bool {
        self.has(true, row) && !self.has(false, row)
    }

    /// The index of the first row that cannot be a title, a detail or a header.
    fn first_sure_row(&self) -> usize {
        let rows = &self.sample.rows;
        let sure = |&index: &usize| {
            let run = rows[index..].iter().take(3).all(|row| self.is_data(row));
            self.is_data(&rows[index]) && (run || rows[index].filled() >= self.kinds.len())
        };
        // A table of words alone begins with its header.
        let words = self.kinds.iter().all(|kind| !kind.is_value());
        let header = || rows.iter().position(|row| self.spans(row)).map_or(0, |index| index + 1);
        (0..rows.len()).find(sure).unwrap_or_else(|| if words { header() } else { rows.len() })
    }

    /// The cells of a header. Between spaces, a name may be several words.
    fn names(&self, row: &Row) -> Vec<String> {
        if self.sample.separator != SPACES || row.cells.len() == self.kinds.len() {
            return row.cells[..row.extent()].to_vec();
        }
        let apart = row.source.split("  ").map(str::trim).filter(|name| !name.is_empty());
        let mut names: Vec<String> = apart.map(str::to_owned).collect();
        if names.len() != self.kinds.len() {
            names.clear();
            let mut open = false;
            for word in &row.cells {
                let unit = open || word.starts_with(['(', '[']);
                open = unit && !word.contains([')', ']']);
                match names.last_mut().filter(|_| unit) {
                    Some(name) => *name += &format!(" {word}"),
                    None => names.push(word.clone()),
                }
            }
        }
        names
    }

    /// Whether a row reaches across the table, as a title does not.
    fn spans(&self, row: &Row) -> bool {
        let (names, width) = (self.names(row), self.kinds.len());
        if self.sample.separator == SPACES {
            return names.len() == width;
        }
        let filled = names.iter().skip(1).filter(|name| !name.is_empty()).count();
        row.cells.len() >= width && (2 * filled >= width - 1 || width == 1)
    }

    /// Whether a row could be the header, with nothing in it that is like the data.
    fn is_names(&self, row: &Row) -> bool {
        let bound = row.cells.iter().any(|cell| cell.starts_with(['<', '>']));
        let words = self.kinds.iter().all(|kind| !kind.is_value());
        let regrouped = self.sample.separator == SPACES && row.cells.len() != self.kinds.len();
        let unlike = (regrouped || !self.has(true, row)) && (words || self.has(false, row));
        self.spans(row) && unlike && !bound
    }

    /// Whether a row has words where the data have numbers, rather than numbers that are mistyped.
    fn is_labelled(&self, row: &Row) -> bool {
        let is_label = |cell: &str| !cell.contains(char::is_numeric) && !cell.starts_with('#');
        self.has(false, row) && self.cells_that(false, row).all(is_label)
    }

    fn header(&self, above: &'a [Row], notes: &mut Vec<String>) -> Result<Option<&'a Row>> {
        if let Some(last) = above.iter().rposition(|row| self.is_names(row)) {
            let before = above[..last].last();
            let over_units =
                before.filter(|row| self.is_names(row) && are_units(&above[last].cells));
            return Ok(over_units.or(Some(&above[last])));
        }
        let first_line = self.first_line_without_header(above);
        let Some(last) = above.iter().rfind(|row| row.line < first_line) else {
            return Ok(self.commented_header(first_line));
        };
        // Stations may have numbers for names, as in `date,1001,1002`.
        if self.spans(last) && self.is_labelled(last) {
            notes.push(format!("took line {} for the names of the columns", last.line));
            return Ok(Some(last));
        }
        if last.filled() > 1 && !last.has_values() && self.sample.separator != SPACES {
            bail!(
                "line {} has {} names, but the rows below it have {} cells. Numbers with decimal \
                 commas need quotes or semicolons between them; if the line is a title, give \
                 --header-line 0",
                last.line,
                last.filled(),
                self.kinds.len()
            );
        }
        Ok(self.commented_header(first_line))
    }

    /// NumPy and gnuplot keep the names in the last comment above the data.
    fn commented_header(&self, first_line: usize) -> Option<&'a Row> {
        let comment = self.sample.comments.iter().rfind(|row| row.line < first_line);
        comment.filter(|row| self.is_names(row) && self.names(row).len() == self.kinds.len())
    }

    /// A damaged first row counts as data, so that it is reported and not passed over.
    fn first_line_without_header(&self, above: &[Row]) -> usize {
        let like_data = |row: &&Row| match self.has(true, row) {
            true => !self.is_labelled(row),
            false => !self.has(false, row) && row.filled() >= self.kinds.len(),
        };
        let first = above.iter().find(like_data).or(self.sample.rows.get(above.len()));
        first.map_or(usize::MAX, |row| row.line)
    }
}
