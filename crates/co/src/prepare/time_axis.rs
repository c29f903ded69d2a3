//! The times of a NetCDF variable's records.

use aimaci_records::dataset::text;
use aimaci_records::packing::Packing;
use aimaci_tables::Date;
use aimaci_tables::chrono::{Datelike, NaiveDateTime, TimeDelta};
use anyhow::{Context, Result, bail, ensure};
use netcdf::Variable;

/// CF's standard calendar is Julian before this year's reform.
const FIRST_GREGORIAN_YEAR: i32 = 1583;

/// The times of a CF coordinate, in its own zone.
pub fn times(axis: &Variable) -> Result<Vec<NaiveDateTime>> {
    let unit = text(axis.attribute("units"))?.unwrap_or_default().to_lowercase();
    let (step, first_day, start) = parse(&unit).with_context(|| {
        format!("the time unit `{unit}` is not like `hours since 2015-01-01 00:00`")
    })?;
    match text(axis.attribute("calendar"))?.unwrap_or_default().to_lowercase().as_str() {
        "proleptic_gregorian" => {}
        "" | "standard" | "gregorian" => {
            ensure!(first_day.year() >= FIRST_GREGORIAN_YEAR, "the times count from a Julian date")
        }
        other => bail!("the calendar {other} does not have the stations' dates"),
    }
    let packing = Packing::of(axis)?;
    let time = |stored: f64| {
        let seconds = (start + packing.unpack(stored) * step).round();
        ensure!(seconds.abs() < 3e11, "time {stored} is missing or is no date");
        Ok(NaiveDateTime::from(first_day) + TimeDelta::seconds(seconds as i64))
    };
    axis.get_values(..)?.into_iter().map(time).collect()
}

/// The seconds in the unit, the day that it counts from, and the seconds into that day.
fn parse(unit: &str) -> Option<(f64, Date, f64)> {
    let (step, origin) = unit.split_once(" since ")?;
    let step = match step.trim().trim_end_matches('s') {
        "day" => 86_400.0,
        "hour" | "hr" => 3600.0,
        "minute" | "min" => 60.0,
        "second" | "sec" => 1.0,
        _ => return None,
    };
    let mut words = origin.trim().trim_end_matches("utc").split([' ', 't', 'z', '+']);
    let day = words.next().filter(|day| day.len() <= 10)?.parse().ok()?;
    let parts = words.next().unwrap_or_default().split_terminator(':').zip([3600.0, 60.0, 1.0]);
    let seconds: Option<f64> =
        parts.map(|(part, size)| Some(part.parse::<f64>().ok()? * size)).sum();
    Some((step, day, seconds?))
}

/// The span that each record stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cadence {
    /// A part of a day.
    Hourly,
    Daily,
    Monthly,
    Yearly,
    Constant,
}

impl Cadence {
    pub fn of(mut times: Vec<NaiveDateTime>) -> Result<Cadence> {
        times.sort_unstable();
        if let Some([time, _]) = times.array_windows().find(|[one, next]| one == next) {
            bail!("two records have the time {time}; add up sectors, or join tiles, beforehand");
        }
        Ok(match times.array_windows().map(|&[one, next]| (next - one).num_hours()).min() {
            None => Cadence::Constant,
            Some(..=12) => Cadence::Hourly,
            Some(hours) if hours < 28 * 24 => Cadence::Daily,
            Some(hours) if hours < 365 * 24 => Cadence::Monthly,
            Some(_) => Cadence::Yearly,
        })
    }

    /// The first day of a record's span, `offset` hours to the east. A mean over a day or more keeps
    /// its date, whatever hour it is stamped with.
    pub fn start_of_record(self, time: NaiveDateTime, offset: f64) -> Date {
        let seconds = if self == Cadence::Hourly { offset * 3600.0 } else { 0.0 };
        self.start((time + TimeDelta::seconds(seconds as i64)).date())
    }

    /// The first day of the span that holds a date.
    pub fn start(self, date: Date) -> Date {
        let start = match self {
            Cadence::Hourly | Cadence::Daily => Some(date),
            Cadence::Monthly => date.with_day(1),
            Cadence::Yearly => date.with_ordinal(1),
            Cadence::Constant => None,
        };
        start.unwrap_or(Date::MIN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reanalyses_time_units_are_understood() {
        let day = |text: &str| text.parse::<Date>().unwrap();
        assert_eq!(
            parse("hours since 1900-01-01 00:00:00.0"),
            Some((3600.0, day("1900-01-01"), 0.0))
        );
        assert_eq!(
            parse("minutes since 2015-03-01 00:30:00"),
            Some((60.0, day("2015-03-01"), 1800.0))
        );
        assert_eq!(
            parse("seconds since 1970-1-1t06:00z"),
            Some((1.0, day("1970-01-01"), 21_600.0))
        );
        assert_eq!(parse("days since 2015-01-01 utc"), Some((86_400.0, day("2015-01-01"), 0.0)));
        assert_eq!(parse("months since 2015-01-01"), None);
    }
}
