//! One column, read as text, numbers or dates.

use std::fmt::Display;

use anyhow::{Result, anyhow};

use crate::cell::{Kind, is_missing, quoted};
use crate::options::Decimal;
use crate::table::Table;
use crate::{Date, date, number};

/// Numbers that instruments and archives write for a missing value.
const FILL_VALUES: [f64; 6] = [-999.0, -999.9, -999.99, -9999.0, -9999.9, -99999.0];

/// The cells of a column, end to end.
#[derive(Clone, Default)]
pub(crate) struct Texts {
    joined: String,
    ends: Vec<u32>,
}

impl Texts {
    pub fn push(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len() as u32);
    }

    pub fn is_blank(&self) -> bool {
        self.joined.is_empty()
    }
}

/// A column of a [`Table`].
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub(crate) table: &'a Table,
    pub(crate) index: usize,
}

impl<'a> Column<'a> {
    /// Its place, from 0.
    pub fn index(self) -> usize {
        self.index
    }

    /// What the header says, such as `time (min)`.
    pub fn heading(self) -> &'a str {
        &self.table.headings[self.index].text
    }

    /// The heading without its unit.
    pub fn name(self) -> &'a str {
        &self.table.headings[self.index].name
    }

    /// The unit, from the heading or from a row of units.
    pub fn unit(self) -> Option<&'a str> {
        self.table.headings[self.index].unit.as_deref()
    }

    /// The text in a row, which counts from 0.
    pub fn text(self, row: usize) -> &'a str {
        let Texts { joined, ends } = &self.table.texts[self.index];
        &joined[row.checked_sub(1).map_or(0, |above| ends[above] as usize)..ends[row] as usize]
    }

    /// The text in each row.
    pub fn texts(self) -> impl ExactSizeIterator<Item = &'a str> + Clone {
        (0..self.table.rows()).map(move |row| self.text(row))
    }

    /// Whether at least half of what it holds is numbers, so that the rest are mistakes.
    pub fn is_numeric(self) -> bool {
        let (mut numbers, mut others) = (0, 0);
        for text in self.texts().filter(|text| !self.is_declared_missing(text)) {
            match Kind::of(text) {
                Kind::Missing => {}
                Kind::Number => numbers += 1,
                Kind::Date | Kind::Words => others += 1,
            }
        }
        numbers >= others.max(1)
    }

    /// Finite numbers, and NaN where one is missing.
    pub fn numbers(self) -> Result<Vec<f64>> {
        let decimal = self.decimal()?;
        let declared = self.table.options.missing.iter();
        let fills: Vec<f64> = declared.filter_map(|text| number::parse(text, decimal)).collect();
        let read = |(row, text): (usize, &str)| match number::parse(text, decimal) {
            Some(value) if value.is_finite() && !fills.contains(&value) => Ok(value),
            Some(value) if fills.contains(&value) => Ok(f64::NAN),
            _ if is_missing(text) || self.is_declared_missing(text) => Ok(f64::NAN),
            Some(_) => Err(self.error(row, "is not a finite number")),
            None if number::is_number(text) => Err(self.error(
                row,
                match decimal {
                    Decimal::Point => "has a decimal comma, where a point is expected",
                    Decimal::Comma => "has a decimal point, where a comma is expected",
                },
            )),
            None => Err(self.error(row, "is not a number; if it means none, name it in --missing")),
        };
        let values = self.texts().enumerate().map(read).collect::<Result<Vec<f64>>>()?;
        self.ensure_no_fill_value(&values)?;
        Ok(values)
    }

    /// Finite numbers, of which none may be missing.
    pub fn complete_numbers(self) -> Result<Vec<f64>> {
        let values = self.numbers()?;
        match values.iter().position(|value| value.is_nan()) {
            Some(row) => Err(self.error(row, "stands where a number is needed")),
            None => Ok(values),
        }
    }

    /// Dates as they are written, without any time of day or zone. None may be missing.
    pub fn dates(self) -> Result<Vec<Date>> {
        date::parse_all(self.texts(), self.table.options.date_order)
            .map_err(|(row, fault)| self.error(row, fault))
    }

    /// An error that names a cell and its text, and goes on with `fault`, such as "is negative".
    pub fn error(self, row: usize, fault: impl Display) -> anyhow::Error {
        let (path, line) = (self.table.path().display(), self.table.lines[row]);
        let mut column = (self.index + 1).to_string();
        if self.heading() != column {
            column += &format!(" ({})", quoted(self.heading()).trim_matches('`'));
        }
        let text = match self.text(row) {
            "" => "an empty cell".to_owned(),
            text => quoted(text),
        };
        anyhow!("{path}, line {line}, column {column}: {text} {fault}")
    }

    fn is_declared_missing(self, text: &str) -> bool {
        self.table.options.missing.iter().any(|missing| missing == text)
    }

    /// The decimal mark, from the user, the column itself or the rest of the table.
    fn decimal(self) -> Result<Decimal> {
        let evident = || self.texts().find_map(number::evident_mark);
        if let Some(decimal) = self.table.options.decimal.or_else(evident) {
            return Ok(decimal);
        }
        let Some(row) = self.texts().position(number::is_ambiguous) else {
            return Ok(Decimal::Point);
        };
        let anywhere = |mark: char| self.texts().any(|text| text.contains(mark));
        let elsewhere = |decimal| self.table.evident_marks().contains(&decimal);
        // 987 beside 1.234 suggests thousands, unless the separator speaks for decimal points.
        let whole = || self.texts().any(|text| text.parse::<i64>().is_ok());
        let points_are_usual = match self.table.separator {
            b';' => false,
            b',' => true,
            _ => !whole(),
        };
        match (anywhere('.'), anywhere(','), elsewhere(Decimal::Point), elsewhere(Decimal::Comma)) {
            (true, false, points, false) if points || points_are_usual => Ok(Decimal::Point),
            (false, true, false, true) => Ok(Decimal::Comma),
            (_, true, true, false) if self.table.separator == b',' => Ok(Decimal::Point),
            _ => Err(self.error(
                row,
                "may have a decimal mark or a mark for thousands; give --decimal point or \
                 --decimal comma",
            )),
        }
    }

    /// Refuses a -999 that lies far below all other values, unless the user has said what is missing.
    fn ensure_no_fill_value(self, values: &[f64]) -> Result<()> {
        let is_fill = |value: &f64| *value <= FILL_VALUES[0] && FILL_VALUES.contains(value);
        let Some(row) = values.iter().position(is_fill) else { return Ok(()) };
        let fill = values[row];
        let ordinary = values.iter().any(|value| !is_fill(value) && *value < fill / 2.0);
        if ordinary || !self.table.options.missing.is_empty() {
            return Ok(());
        }
        let advice = format!("give --missing={fill} if it is one, and --missing=NA if it is not");
        Err(self.error(row, format!("looks like a code for a missing value; {advice}")))
    }
}
