//! Dates in their usual spellings. A time of day or a zone after the date is passed over.

use chrono::{Month, NaiveDate};

use crate::options::DateOrder;

/// A date as it is written.
#[derive(Clone, Copy)]
pub enum Written {
    Clear(NaiveDate),
    /// Three numbers, of which the first is no full year.
    Unordered([u32; 3]),
}

impl Written {
    pub fn parse(text: &str) -> Option<Written> {
        let (first, rest) = field(text)?;
        if first.len() >= 8 && first.bytes().all(|byte| byte.is_ascii_digit()) {
            // 20150301, perhaps with the hour and more run on.
            let part = |range: std::ops::Range<usize>| first[range].parse().ok();
            let whole = matches!(first.len(), 8 | 10 | 12 | 14) && is_time(rest);
            return date(part(0..4)?, part(4..6)?, part(6..8)?).filter(|_| whole).map(Self::Clear);
        }
        let (second, rest) = field(rest.trim_start_matches(JOINS))?;
        let (third, rest) = field(rest.trim_start_matches(JOINS))?;
        if !is_time(rest.trim_start_matches('日')) {
            return None;
        }
        let month = |name: &str| {
            let name = if name.eq_ignore_ascii_case("sept") { "sep" } else { name };
            name.parse::<Month>().ok().map(|month| month.number_from_month())
        };
        // Without a month's name, spaces and commas part numbers rather than a date.
        let joined = !text[..text.len() - rest.len()].contains([' ', ',']);
        let clear = match [first, second, third].map(|field| field.parse::<u32>().ok()) {
            [Some(year), Some(month), Some(day)] if joined && first.len() == 4 => {
                date(year, month, day)
            }
            [Some(a), Some(b), Some(c)] if joined && matches!(third.len(), 2 | 4) => {
                return (a < 100 && b < 32).then_some(Written::Unordered([a, b, c]));
            }
            [Some(year), None, Some(day)] if first.len() == 4 => date(year, month(second)?, day),
            [Some(day), None, Some(year)] => date(full_year(year), month(second)?, day),
            [None, Some(day), Some(year)] => date(full_year(year), month(first)?, day),
            _ => None,
        };
        clear.map(Written::Clear)
    }

    /// The date, if there is one in this order.
    pub fn in_order(self, order: DateOrder) -> Option<NaiveDate> {
        match (self, order) {
            (Self::Clear(date), _) => Some(date),
            (Self::Unordered([day, month, year]), DateOrder::DayFirst)
            | (Self::Unordered([month, day, year]), DateOrder::MonthFirst)
            | (Self::Unordered([year, month, day]), DateOrder::YearFirst) => {
                date(full_year(year), month, day)
            }
        }
    }
}

const JOINS: [char; 7] = ['-', '/', '.', ' ', ',', '年', '月'];

/// The run of digits or of letters that begins the text, and the rest.
fn field(text: &str) -> Option<(&str, &str)> {
    let digits = text.bytes().next()?.is_ascii_digit();
    let alike = |byte: &u8| if digits { byte.is_ascii_digit() } else { byte.is_ascii_alphabetic() };
    let length = text.bytes().take_while(alike).count();
    (length > 0).then(|| text.split_at(length))
}

/// Whether what follows a date is nothing or a time of day.
fn is_time(rest: &str) -> bool {
    let time = rest.trim_start_matches([' ', 'T', '_']);
    let after_hour = time.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let clock = after_hour.is_empty() || after_hour.starts_with([':', '时', 'Z', 'h']);
    rest.is_empty() || (after_hour.len() < time.len() && clock)
}

/// Two digits stand for 1969 to 2068, as in POSIX.
fn full_year(year: u32) -> u32 {
    match year {
        0..69 => year + 2000,
        69..100 => year + 1900,
        _ => year,
    }
}

fn date(year: u32, month: u32, day: u32) -> Option<NaiveDate> {
    (1700..2500).contains(&year).then(|| NaiveDate::from_ymd_opt(year as i32, month, day))?
}

pub fn is_date(text: &str) -> bool {
    Written::parse(text).is_some()
}

/// Reads dates that share one order: the given one, or else the only one that suits them all.
/// An error holds the index of a text and what is wrong with it.
pub fn parse_all<'a>(
    texts: impl Iterator<Item = &'a str>,
    given: Option<DateOrder>,
) -> Result<Vec<NaiveDate>, (usize, &'static str)> {
    let every = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];
    let mut orders = given.map_or(every.to_vec(), |order| vec![order]);
    let mut dates = Vec::new();
    for (index, text) in texts.enumerate() {
        let written = Written::parse(text).ok_or_else(|| (index, why_no_date(text)))?;
        orders.retain(|&order| written.in_order(order).is_some());
        if orders.is_empty() {
            return Err((
                index,
                match given {
                    Some(_) => "is no date in the order that --date-order gives",
                    None => {
                        "is no date, or has its day and month in another order than those above"
                    }
                },
            ));
        }
        dates.push(written);
    }
    let resolve = |(index, written): (usize, Written)| {
        let date = written.in_order(orders[0]);
        let agreed = orders[1..].iter().all(|&order| written.in_order(order) == date);
        date.filter(|_| agreed).ok_or((
            index,
            "can be read as more than one date; give --date-order day-first, month-first or \
             year-first",
        ))
    };
    dates.into_iter().enumerate().map(resolve).collect()
}

fn why_no_date(text: &str) -> &'static str {
    match text.parse::<f64>() {
        // Spreadsheets count from 1900 or from 1904, and a CSV file does not say which.
        Ok(10_000.0..80_000.0) => {
            "looks like a spreadsheet's count of days; format the column as dates and save it again"
        }
        _ => "is not a date such as 2015-03-31",
    }
}
