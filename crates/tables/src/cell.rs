//! What the text of one cell is.

use crate::{date, number};

/// How R, pandas, databases, spreadsheets and people write that there is no value.
const MISSING: [&str; 22] = [
    "na", "n/a", "n.a.", "n.a", "nan", "-nan", "null", "none", "<na>", "missing", "-", "--", "---",
    "–", "—", ".", "?", "#n/a", "#nv", "\\n", "缺测", "无",
];

/// What a cell holds, as far as its own text tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Missing,
    Number,
    Date,
    Words,
}

impl Kind {
    pub fn of(text: &str) -> Kind {
        if is_missing(text) {
            Kind::Missing
        } else if number::is_number(text) {
            Kind::Number
        } else if date::is_date(text) {
            Kind::Date
        } else {
            Kind::Words
        }
    }

    pub fn is_value(self) -> bool {
        matches!(self, Kind::Number | Kind::Date)
    }
}

pub fn is_missing(text: &str) -> bool {
    text.is_empty() || is_among(text, &MISSING)
}

pub fn is_among(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Whether a spreadsheet would run this text instead of showing it.
pub fn is_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}

/// The text in backquotes, cut to a length that suits a message.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("`{}...`", &text[..end]),
        None => format!("`{text}`"),
    }
}
