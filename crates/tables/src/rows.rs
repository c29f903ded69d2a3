//! From text to rows of cells.

use anyhow::{Result, ensure};

use crate::cell::{Kind, is_formula};

/// The layout is judged from this many rows, or from those within so many bytes.
const SAMPLE_ROWS: usize = 500;
const SAMPLE_BYTES: usize = 8 << 20;
const COMMENT_MARKS: [&str; 4] = ["#", "%", "//", "```"];

/// Stands for any run of spaces and tabs. Text that is read with it has had its tabs replaced.
pub const SPACES: u8 = b' ';

/// Reads the rows that hold anything, one at a time.
pub struct Rows<'a> {
    text: &'a str,
    separator: u8,
    reader: csv::Reader<&'a [u8]>,
    record: csv::StringRecord,
    /// The line on which the current row begins, from 1.
    pub line: usize,
    /// The current row as it stands in the file.
    pub source: &'a str,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, separator: u8) -> Rows<'a> {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(separator);
        let reader = builder.from_reader(text.as_bytes());
        Rows { text, separator, reader, record: csv::StringRecord::new(), line: 0, source: "" }
    }

    /// Moves to the next row, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            let start = self.reader.position().clone();
            if !self.reader.read_record(&mut self.record)? {
                return Ok(false);
            }
            let read = &self.text[start.byte() as usize..self.reader.position().byte() as usize];
            self.source = read.trim_start_matches('\n');
            self.line = start.line() as usize + read.len() - self.source.len();
            if self.cells().any(|cell| !cell.is_empty()) {
                return Ok(true);
            }
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.record.iter().filter(|cell| self.separator != SPACES || !cell.is_empty()).map(tidy)
    }

    /// What follows the mark, if the row begins as a comment does. `#N/A` and `#REF!` are cells.
    pub fn comment(&self) -> Option<&'a str> {
        let source = self.source.trim_start_matches(' ');
        let comment = COMMENT_MARKS.iter().find_map(|mark| source.strip_prefix(mark))?;
        let first = self.cells().next()?;
        let is_error = first.ends_with(['!', '?']) && !first.contains(char::is_lowercase);
        (!is_error && Kind::of(first) != Kind::Missing).then_some(comment)
    }

    /// Fails if a quote that was left open has swallowed further rows of this width.
    pub fn ensure_quotes_close(&self, width: usize) -> Result<()> {
        if self.source.trim_end().contains('\n') {
            let is_row = |line: &str| line.split(char::from(self.separator)).count() >= width;
            let swallowed = self.record.iter().any(|cell| cell.lines().skip(1).any(is_row));
            let paired = self.source.matches('"').count().is_multiple_of(2);
            ensure!(
                paired && (!swallowed || self.separator == SPACES),
                "line {} opens a quote (\") that it does not close",
                self.line
            );
        }
        Ok(())
    }
}

/// Drops padding, quotes that follow padding, and the apostrophe that marks a formula as text.
fn tidy(cell: &str) -> &str {
    let cell = cell.trim();
    match cell.as_bytes() {
        [b'"', inside @ .., b'"'] if !inside.contains(&b'"') => cell[1..cell.len() - 1].trim(),
        [b'\'', ..] if is_formula(&cell[1..]) => &cell[1..],
        _ => cell,
    }
}

/// A row from the top of a file.
pub struct Row {
    pub line: usize,
    pub source: String,
    pub cells: Vec<String>,
    pub kinds: Vec<Kind>,
}

impl Row {
    fn new(rows: &Rows) -> Row {
        let cells: Vec<String> = rows.cells().map(str::to_owned).collect();
        let kinds = cells.iter().map(|cell| Kind::of(cell)).collect();
        Row { line: rows.line, source: rows.source.trim().to_owned(), cells, kinds }
    }

    pub fn has_values(&self) -> bool {
        self.kinds.iter().any(|kind| kind.is_value())
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// The number of cells, without empty ones at the end.
    pub fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

/// The top of a file, as one separator splits it.
pub struct Sample {
    pub separator: u8,
    pub rows: Vec<Row>,
    /// Without their marks.
    pub comments: Vec<Row>,
    /// The commonest number of cells in rows of data.
    pub width: usize,
}

impl Sample {
    pub fn new(text: &str, separator: u8) -> Result<Sample> {
        let end = match text.as_bytes().get(..SAMPLE_BYTES) {
            Some(top) => top.iter().rposition(|&byte| byte == b'\n').unwrap_or(0),
            None => text.len(),
        };
        ensure!(end > 0 || text.is_empty(), "line 1 is longer than the limit of 8 MiB");
        let top = &text[..end];
        let spaced = (separator == SPACES).then(|| top.replace('\t', " "));
        let mut source = Rows::new(spaced.as_deref().unwrap_or(top), separator);
        let (mut rows, mut comments) = (Vec::new(), Vec::new());
        while rows.len() < SAMPLE_ROWS && source.advance()? {
            if let Some(comment) = source.comment() {
                let mut inner = Rows::new(comment, separator);
                if comments.len() < SAMPLE_ROWS && inner.advance()? {
                    comments.push(Row { line: source.line, ..Row::new(&inner) });
                }
            } else {
                rows.push(Row::new(&source));
            }
        }
        let mut sample = Sample { separator, rows, comments, width: 0 };
        let widths = sample.votes().map(|(row, weight)| (row.cells.len(), weight));
        sample.width = commonest(widths).unwrap_or(0);
        Ok(sample)
    }

    /// The rows that may be data, each with its weight in a vote. Later rows weigh more, so that a
    /// short table outvotes the lines of details above it.
    pub fn votes(&self) -> impl Iterator<Item = (&Row, usize)> {
        let any_values = self.rows.iter().any(Row::has_values);
        let rows = self.rows.iter().filter(move |row| row.has_values() || !any_values);
        rows.zip(4..).map(|(row, place)| (row, place * place))
    }
}

/// The choice with the greatest total weight.
pub fn commonest<T: PartialEq>(votes: impl Iterator<Item = (T, usize)>) -> Option<T> {
    let mut totals: Vec<(T, usize)> = Vec::new();
    for (choice, weight) in votes {
        match totals.iter_mut().find(|total| total.0 == choice) {
            Some(total) => total.1 += weight,
            None => totals.push((choice, weight)),
        }
    }
    totals.into_iter().max_by_key(|total| total.1).map(|total| total.0)
}
