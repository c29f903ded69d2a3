//! A table in memory.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::cell::{Kind, is_among, quoted};
use crate::column::{Column, Texts};
use crate::heading::{Heading, closest};
use crate::layout::Layout;
use crate::options::{Decimal, Options};
use crate::rows::{Rows, SPACES};
use crate::{Date, date, number, separator, text};

/// Labels of the rows that sum a table up.
const SUMMARIES: [&str; 11] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "mean",
    "average",
    "summe",
    "合计",
    "总计",
    "平均",
    "平均值",
];

/// Columns of text, which are read as numbers or dates on demand. It has at least one row.
pub struct Table {
    path: PathBuf,
    header_line: Option<usize>,
    notes: Vec<String>,
    /// The decimal marks that some cell leaves no doubt of.
    marks: OnceLock<Vec<Decimal>>,
    pub(crate) options: Options,
    pub(crate) separator: u8,
    pub(crate) headings: Vec<Heading>,
    pub(crate) texts: Vec<Texts>,
    /// The line of each row.
    pub(crate) lines: Vec<u32>,
}

impl Table {
    /// Reads a file, which may be compressed if its name ends in `.gz`.
    pub fn read(path: impl AsRef<Path>, options: &Options) -> Result<Table> {
        let path = path.as_ref();
        Table::parse(path, &text::bytes(path).with_context(|| path.display().to_string())?, options)
    }

    /// Reads the content of a file. `path` only names it in messages.
    pub fn parse(path: impl AsRef<Path>, bytes: &[u8], options: &Options) -> Result<Table> {
        let path = path.as_ref();
        Table::assemble(path, bytes, options).with_context(|| path.display().to_string())
    }

    fn assemble(path: &Path, bytes: &[u8], options: &Options) -> Result<Table> {
        let mut text = text::decode(bytes, options.encoding.as_deref())?;
        let sample = separator::best_sample(&text, options)?;
        if sample.separator == SPACES {
            text = text.replace('\t', " ").into();
        }
        let mut layout = Layout::find(&sample, options.header_line)?;
        let needed = layout.headings.len().max(layout.kinds.len());
        // Cells past the last name are a mistake, but without names any column may fill later.
        let width = if layout.headings.is_empty() { sample.width } else { needed };
        let mut table = Table {
            path: path.to_owned(),
            header_line: layout.header_line,
            notes: std::mem::take(&mut layout.notes),
            marks: OnceLock::new(),
            options: options.clone(),
            separator: sample.separator,
            headings: std::mem::take(&mut layout.headings),
            texts: vec![Texts::default(); width],
            lines: Vec::new(),
        };
        table.fill(Rows::new(&text, sample.separator), &layout, needed)?;
        ensure!(table.rows() > 0, "the table has no rows of data");
        while table.texts.len() > needed && table.texts.last().is_some_and(Texts::is_blank) {
            table.texts.pop();
        }
        table.headings.resize_with(table.texts.len(), || Heading::new("", None));
        for (heading, number) in table.headings.iter_mut().zip(1..) {
            if heading.text.is_empty() {
                *heading = Heading::new(&format!("{number}"), heading.unit.as_deref());
            }
        }
        table.notes.iter_mut().for_each(|note| *note = format!("{}: {note}", path.display()));
        Ok(table)
    }

    /// Takes in the rows of data, each of which has at least `needed` cells.
    fn fill(&mut self, mut rows: Rows, layout: &Layout, needed: usize) -> Result<()> {
        let mut footer: Option<(usize, &str)> = None;
        let (mut commented, mut first_commented) = (0, 0);
        let has_values = layout.kinds.iter().any(|kind| kind.is_value());
        while rows.advance()? {
            let line = rows.line;
            rows.ensure_quotes_close(needed)?;
            if line < layout.first_line {
                continue;
            }
            if rows.comment().is_some() {
                let is_row = rows.cells().count() >= needed
                    && rows.cells().skip(1).any(|cell| Kind::of(cell).is_value());
                // In a column of names, `#12` is one of them.
                if !is_row || layout.kinds[0].is_value() {
                    first_commented = if commented == 0 { line } else { first_commented };
                    commented += usize::from(is_row);
                    continue;
                }
            }
            if needed > 1 && has_values && is_footer(&rows, needed, layout.kinds[0]) {
                footer = footer.or(Some((line, rows.source.trim())));
                continue;
            }
            if let Some((line, source)) = footer {
                bail!("line {line}, {}, is not data, but more rows follow it", quoted(source));
            }
            self.push(&rows, needed)?;
        }
        if commented > 0 {
            self.notes.push(format!(
                "left out rows that are marked as comments: {commented}, from line {first_commented} on"
            ));
        }
        if let Some((line, source)) = footer {
            self.notes.push(format!("left out line {line}, {}, and any below it", quoted(source)));
        }
        Ok(())
    }

    fn push(&mut self, rows: &Rows, needed: usize) -> Result<()> {
        let (mut count, mut extent) = (0, 0);
        for cell in rows.cells() {
            if let Some(texts) = self.texts.get_mut(count) {
                texts.push(cell);
            }
            count += 1;
            extent = if cell.is_empty() { extent } else { count };
        }
        if count < needed || extent > self.texts.len() {
            let advice = match (count < needed, self.separator) {
                (true, SPACES) => "between spaces, write NA for a missing value",
                (true, _) => "is it cut short?",
                (false, b',') => "a comma within a number or a name needs quotes around it",
                (false, _) => "a separator within a name needs quotes around it",
            };
            let (line, source) = (rows.line, quoted(rows.source.trim()));
            bail!(
                "line {line}, {source}, has {count} cells where the table has {needed}; {advice}"
            );
        }
        self.texts.iter_mut().skip(count).for_each(|texts| texts.push(""));
        self.lines.push(rows.line as u32);
        Ok(())
    }

    /// The file that the table came from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The number of rows of data.
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// Whether the file names its columns. Those without names are called 1, 2 and so on.
    pub fn has_header(&self) -> bool {
        self.header_line.is_some()
    }

    /// What was left out or assumed, for the user to see.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// All columns, from the left.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = Column<'_>> + Clone {
        (0..self.texts.len()).map(|index| Column { table: self, index })
    }

    /// The column at an index from 0.
    pub fn column_at(&self, index: usize) -> Result<Column<'_>> {
        self.columns().nth(index).ok_or_else(|| self.lacks(&format!("{}", index + 1)))
    }

    /// The column with this name or, failing that, this number from 1.
    pub fn column(&self, name: &str) -> Result<Column<'_>> {
        let numbered = || self.columns().nth(name.parse::<usize>().ok()?.checked_sub(1)?);
        self.find(&[name])?.or_else(numbered).ok_or_else(|| self.lacks(&quoted(name)))
    }

    /// The column with the first of these names that the table has. Case, spaces, `_`, `-` and a
    /// unit count only where they tell two columns apart. Two that are alike are an error.
    pub fn find(&self, names: &[&str]) -> Result<Option<Column<'_>>> {
        for name in names {
            match closest(&self.headings, name)[..] {
                [] => {}
                [index] => return Ok(Some(Column { table: self, index })),
                [first, second, ..] => bail!(
                    "{}: columns {} and {} are both named {}",
                    self.path.display(),
                    first + 1,
                    second + 1,
                    quoted(name)
                ),
            }
        }
        Ok(None)
    }

    /// The headings from column `first` on as dates, for a table with a column a day.
    pub fn heading_dates(&self, first: usize) -> Result<Vec<Date>> {
        let texts = self.headings.iter().skip(first).map(|heading| heading.text.as_str());
        date::parse_all(texts, self.options.date_order).map_err(|(index, fault)| {
            let (path, line) = (self.path.display(), self.header_line.unwrap_or(1));
            let text = quoted(&self.headings[first + index].text);
            anyhow!("{path}, line {line}, column {}: {text} {fault}", first + index + 1)
        })
    }

    fn lacks(&self, column: &str) -> anyhow::Error {
        const MOST_SHOWN: usize = 30;
        let (path, count) = (self.path.display(), self.headings.len());
        let shown = self.headings.iter().take(MOST_SHOWN).map(|heading| quoted(&heading.text));
        let names = shown.collect::<Vec<_>>().join(", ");
        let more = if count > MOST_SHOWN { " and more" } else { "" };
        match self.header_line {
            Some(line) => anyhow!("{path} has no column {column}; line {line} names {names}{more}"),
            None => anyhow!(
                "{path} has no column {column}; its {count} columns have numbers only, as no line \
                 was taken for a header (see --header-line)"
            ),
        }
    }

    pub(crate) fn evident_marks(&self) -> &[Decimal] {
        self.marks.get_or_init(|| {
            self.columns()
                .filter_map(|column| column.texts().find_map(number::evident_mark))
                .collect()
        })
    }
}

/// Whether a row is a total or a remark, as may stand below the data.
fn is_footer(rows: &Rows, width: usize, first_kind: Kind) -> bool {
    let Some(first) = rows.cells().find(|cell| !cell.is_empty()) else { return false };
    if first.starts_with(|letter: char| letter.is_ascii_digit()) {
        return false;
    }
    // A name with nothing but empty cells after it is a row of missing values.
    let remark = rows.cells().filter(|cell| !cell.is_empty()).nth(1).is_none()
        && Kind::of(first) == Kind::Words
        && (first_kind.is_value() || rows.cells().count() < width);
    remark || is_among(first.trim_end_matches(':'), &SUMMARIES)
}
