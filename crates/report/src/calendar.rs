//! The ticks of an axis of dates.

use chrono::{Datelike, NaiveDate};

const DAYS_A_MONTH: f64 = 30.44;

/// Round dates between two counts of days since 1970. The first label gives the year.
pub fn ticks(low: f64, high: f64, steps: f64) -> Vec<(NaiveDate, String)> {
    let date = |day: f64| NaiveDate::from_epoch_days(day as i32);
    let (Some(first), Some(last)) = (date(low.ceil()), date(high.floor())) else {
        return Vec::new();
    };
    // Dates make longer labels than numbers do.
    let rough = 1.3 * (high - low) / steps;
    let mut ticks = Vec::new();
    if let Some(days) = [1, 2, 4, 7, 14].into_iter().find(|&days| days as f64 >= rough) {
        for date in first.iter_days().step_by(days).take_while(|date| *date <= last) {
            let format = if ticks.is_empty() { "%-d %b %Y" } else { "%-d %b" };
            ticks.push((date, date.format(format).to_string()));
        }
        return ticks;
    }
    let choices = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200];
    let enough = |months: &usize| *months as f64 * DAYS_A_MONTH >= rough;
    let Some(months) = choices.into_iter().find(enough) else { return ticks };
    for month in (first.year() * 12..(last.year() + 1) * 12).filter(|at| at % months as i32 == 0) {
        let date =
            NaiveDate::from_ymd_opt(month.div_euclid(12), month.rem_euclid(12) as u32 + 1, 1);
        if let Some(date) = date.filter(|date| (first..=last).contains(date)) {
            let format = match (date.month(), ticks.is_empty()) {
                (1, _) => "%Y",
                (_, true) => "%b %Y",
                _ => "%b",
            };
            ticks.push((date, date.format(format).to_string()));
        }
    }
    ticks
}
