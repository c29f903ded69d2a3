//! Finds what parts the cells.

use anyhow::Result;

use crate::options::{Decimal, Options};
use crate::rows::{SPACES, Sample};

/// How well a separator splits a sample.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Score {
    /// The characters that become numbers and dates. A wrong separator cuts some of them in two.
    value_length: usize,
    /// The rows of the commonest width, with the header.
    even_rows: usize,
}

fn score(sample: &Sample) -> Score {
    let mut score = Score::default();
    for row in sample.rows.iter().filter(|row| row.cells.len() == sample.width && sample.width > 1)
    {
        let values = row.cells.iter().zip(&row.kinds).filter(|(_, kind)| kind.is_value());
        score.value_length += values.map(|(cell, _)| cell.len()).sum::<usize>();
        score.even_rows += 1;
    }
    score
}

/// The top of the text, split by the separator that suits it best.
pub fn best_sample(text: &str, options: &Options) -> Result<Sample> {
    let mut best = Sample::new(text, b';')?;
    let mut best_score = score(&best);
    let one_column_of_numbers = options.decimal == Some(Decimal::Comma)
        && best.width == 1
        && best.rows.last().is_some_and(|row| row.has_values());
    if one_column_of_numbers {
        return Ok(best);
    }
    for separator in [b'\t', b'|', b',', SPACES] {
        let sample = Sample::new(text, separator)?;
        let new = score(&sample);
        // Names and dates hold spaces too, so spaces must do better on both counts.
        let better = match (separator, best.separator) {
            (SPACES, _) if best_score.even_rows == 0 => new.value_length > 0,
            (SPACES, b',') => new > best_score && new.even_rows >= best_score.even_rows,
            (SPACES, b'\t') => new > best_score && new.even_rows > best_score.even_rows,
            (SPACES, _) => false,
            _ => new > best_score,
        };
        if better {
            (best, best_score) = (sample, new);
        }
    }
    // A single column is read as one that commas would have parted.
    if best_score.even_rows == 0 { Sample::new(text, b',') } else { Ok(best) }
}
