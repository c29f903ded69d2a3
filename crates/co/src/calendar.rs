//! Runs of days, and the seasons.

use std::f64::consts::TAU;
use std::str::FromStr;

use aimaci_tables::Date;
use aimaci_tables::chrono::{Datelike, Months, TimeDelta};
use anyhow::{Context, Result, ensure};

/// A constant, and the sine and cosine of the year and of the half year.
pub const N_HARMONICS: usize = 5;

/// The days from one date to another, both included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period {
    /// The first day.
    pub first: Date,
    /// The last day.
    pub last: Date,
}

impl Period {
    /// The number of days.
    pub fn days(&self) -> usize {
        usize::try_from((self.last - self.first).num_days() + 1).unwrap_or(0)
    }

    /// The date of a day, counted from zero.
    pub fn date(&self, day: usize) -> Date {
        self.first + TimeDelta::days(day as i64)
    }

    /// Every date, in order.
    pub fn dates(self) -> impl Iterator<Item = Date> {
        self.first.iter_days().take(self.days())
    }

    /// Which day a date is, if it is one of them.
    pub fn day(&self, date: Date) -> Option<usize> {
        (self.first..=self.last).contains(&date).then(|| (date - self.first).num_days() as usize)
    }

    /// Which days `part` takes up, if it lies within this period.
    pub(crate) fn days_of(&self, part: Period) -> Option<std::ops::Range<usize>> {
        Some(self.day(part.first)?..self.day(part.last)? + 1)
    }

    /// The period with this many more days at its start.
    pub(crate) fn with_lead(self, days: usize) -> Period {
        Period { first: self.first - TimeDelta::days(days as i64), ..self }
    }

    pub(crate) fn a_year_earlier(self) -> Period {
        Period { first: self.first - Months::new(12), last: self.last - Months::new(12) }
    }
}

/// A date as an argument or an attribute spells it.
pub fn parse_date(text: &str) -> Result<Date> {
    let date = text.trim().parse().ok().filter(|date: &Date| (1000..=9999).contains(&date.year()));
    date.with_context(|| format!("`{text}` is not a date such as 2020-02-29"))
}

impl FromStr for Period {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Period> {
        let (first, last) =
            text.split_once("..").context("a period is written as 2020-02-01..2020-02-29")?;
        let period = Period { first: parse_date(first)?, last: parse_date(last)? };
        ensure!(period.days() > 0, "the period ends before it begins");
        Ok(period)
    }
}

impl std::fmt::Display for Period {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}..{}", self.first, self.last)
    }
}

impl serde::Serialize for Period {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

pub fn harmonics(date: Date) -> [f64; N_HARMONICS] {
    let angle = TAU * f64::from(date.ordinal0()) / 365.25;
    [1.0, angle.sin(), angle.cos(), (2.0 * angle).sin(), (2.0 * angle).cos()]
}
