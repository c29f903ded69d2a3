//! Numbers in their national and typographic spellings.

use crate::options::Decimal;

/// The value of `text` if `decimal` is its decimal mark. It may be infinite or NaN.
pub fn parse(text: &str, decimal: Decimal) -> Option<f64> {
    if decimal == Decimal::Point
        && let Ok(value) = text.parse()
    {
        return Some(value);
    }
    let (mark, other_mark) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let mut plain = String::with_capacity(text.len());
    // Thousands are marked off in threes, after a first group that does not begin with a zero.
    let (mut group, mut grouped, mut whole) = (0, false, true);
    for letter in text.chars().map(ascii) {
        if letter.is_ascii_digit() {
            group += usize::from(whole);
            plain.push(letter);
        } else if [other_mark, ' ', '\''].contains(&letter) {
            let first =
                (1..=3).contains(&group) && !plain.trim_start_matches(['-', '+']).starts_with('0');
            if !whole || !(if grouped { group == 3 } else { first }) {
                return None;
            }
            (group, grouped) = (0, true);
        } else {
            whole &= plain.is_empty() && matches!(letter, '-' | '+');
            plain.push(match letter {
                '-' | '+' => letter,
                // Fortran writes exponents with a D.
                'e' | 'E' | 'd' | 'D' => 'e',
                _ if letter == mark => '.',
                _ => return None,
            });
        }
    }
    if grouped && group != 3 { None } else { plain.parse().ok() }
}

/// The plain form of a typographic or full-width character.
pub fn ascii(letter: char) -> char {
    match letter {
        '−' | '–' => '-',
        '\u{a0}' | '\u{2009}' | '\u{202f}' => ' ',
        '’' => '\'',
        '！'..='～' => char::from((u32::from(letter) - 0xfee0) as u8),
        _ => letter,
    }
}

pub fn is_number(text: &str) -> bool {
    parse(text, Decimal::Point).or_else(|| parse(text, Decimal::Comma)).is_some()
}

fn readings(text: &str) -> Option<(Option<f64>, Option<f64>)> {
    text.contains(['.', ',', '．', '，'])
        .then(|| (parse(text, Decimal::Point), parse(text, Decimal::Comma)))
}

/// The decimal mark, if only one makes this text a number.
pub fn evident_mark(text: &str) -> Option<Decimal> {
    match readings(text)? {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}

/// Whether the text is one number with a decimal point and another with a decimal comma.
pub fn is_ambiguous(text: &str) -> bool {
    matches!(readings(text), Some((Some(_), Some(_))))
}
