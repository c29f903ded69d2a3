//! A scale from values to positions, with its ticks.

use chrono::NaiveDate;

use crate::calendar;

/// One axis of a plot, or the colour scale of a heat map.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(crate) label: String,
    kind: Kind,
    /// After the logarithm, if there is one. Unless it is set, it is fitted to the data.
    range: Option<(f64, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    FromZero,
    Tight,
    Log,
    Dates,
}

/// The place of a date on [`Axis::dates`]: the days since 1970 began.
pub fn day(date: NaiveDate) -> f64 {
    f64::from(date.to_epoch_days())
}

impl Axis {
    /// An evenly spaced axis that reaches zero.
    pub fn linear(label: impl Into<String>) -> Axis {
        Axis { label: label.into(), kind: Kind::FromZero, range: None }
    }

    /// An evenly spaced axis that spans little more than the data.
    pub fn tight(label: impl Into<String>) -> Axis {
        Axis { kind: Kind::Tight, ..Axis::linear(label) }
    }

    /// A logarithmic axis, on which values that are not positive are left out.
    pub fn log(label: impl Into<String>) -> Axis {
        Axis { kind: Kind::Log, ..Axis::linear(label) }
    }

    /// An axis of dates, which [`day`] turns into values.
    pub fn dates(label: impl Into<String>) -> Axis {
        Axis { kind: Kind::Dates, ..Axis::linear(label) }
    }

    /// Fixes the ends, unless they are not finite or not in order.
    pub fn between(mut self, low: f64, high: f64) -> Axis {
        let (low, high) = (self.transform(low), self.transform(high));
        self.range = (low < high && (high - low).is_finite()).then_some((low, high));
        self
    }

    /// Makes the axis span these values, unless its ends are fixed.
    pub(crate) fn fitted(mut self, values: impl Iterator<Item = f64>) -> Axis {
        let values = values.map(|value| self.transform(value)).filter(|value| value.is_finite());
        let (low, high) = values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
            (low.min(value), high.max(value))
        });
        let margin = if low < high { 0.03 * (high - low) } else { 0.1 * low.abs() };
        self.range = self.range.or(Some(match self.kind {
            _ if low > high => (0.0, 1.0),
            Kind::Log => (low.floor(), high.ceil().max(low.floor() + 1.0)),
            Kind::Dates => (low, high.max(low + 1.0)),
            _ if low == 0.0 && high == 0.0 => (0.0, 1.0),
            Kind::FromZero => (low.min(0.0), high.max(0.0)),
            Kind::Tight => (low - margin, high + margin),
        }));
        self
    }

    fn transform(&self, value: f64) -> f64 {
        if self.kind == Kind::Log { value.log10() } else { value }
    }

    fn ends(&self) -> (f64, f64) {
        self.range.unwrap_or((0.0, 1.0))
    }

    /// 0 at the low end and 1 at the high end; not finite for a value that has no place.
    pub(crate) fn position(&self, value: f64) -> f64 {
        let (low, high) = self.ends();
        (self.transform(value) - low) / (high - low)
    }

    /// The position and label of round values, with at most `steps` steps between them.
    pub(crate) fn ticks(&self, steps: f64) -> Vec<(f64, String)> {
        let (low, high) = self.ends();
        let values = match self.kind {
            Kind::Dates => {
                let place = |(date, label)| (self.position(day(date)), label);
                return calendar::ticks(low, high, steps).into_iter().map(place).collect();
            }
            Kind::Log if high.floor() - low.ceil() >= 1.0 => {
                let step = ((high - low) / steps.floor()).ceil();
                multiples(low, high, step).into_iter().map(|power| 10f64.powf(power)).collect()
            }
            Kind::Log => round_values(10f64.powf(low), 10f64.powf(high), steps.min(4.0)),
            Kind::FromZero | Kind::Tight => round_values(low, high, steps),
        };
        let tick = |value: f64| {
            // Ten digits drop those that rounding has added.
            let round: f64 = format!("{value:.9e}").parse().unwrap_or(value);
            let plain = round == 0.0 || (1e-3..1e4).contains(&round.abs());
            (self.position(value), if plain { round.to_string() } else { format!("{round:e}") })
        };
        values.into_iter().map(tick).collect()
    }
}

fn round_values(low: f64, high: f64, steps: f64) -> Vec<f64> {
    let rough = (high - low) / steps.floor();
    let decade = 10f64.powf(rough.log10().floor());
    let round = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * decade >= rough);
    multiples(low, high, round.unwrap_or(10.0) * decade)
}

fn multiples(low: f64, high: f64, step: f64) -> Vec<f64> {
    let range = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
    range.take(20).map(|multiple| multiple as f64 * step).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round() {
        let labels = |axis: Axis| {
            axis.ticks(5.0).into_iter().map(|tick| tick.1).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(labels(Axis::linear("").between(-0.3, 0.65)), "-0.2 0 0.2 0.4 0.6");
        assert_eq!(labels(Axis::log("").between(0.039, 10.0)), "0.1 1 10");
        assert_eq!(labels(Axis::log("").fitted([0.0, 3e5, f64::NAN].into_iter())), "1e5 1e6");
        assert_eq!(labels(Axis::log("").between(2.0, 9.0)), "2 4 6 8");
        assert_eq!(labels(Axis::tight("").fitted([271.0, 303.0].into_iter())), "280 290 300");
        let dates = |from: &str, to: &str| {
            labels(Axis::dates("").between(day(from.parse().unwrap()), day(to.parse().unwrap())))
        };
        assert_eq!(dates("2016-01-01", "2017-01-31"), "2016 Jul 2017");
        assert_eq!(dates("2016-02-10", "2016-05-20"), "Mar 2016 Apr May");
        assert_eq!(dates("2016-02-27", "2016-03-02"), "27 Feb 2016 29 Feb 2 Mar");
        assert_eq!(dates("2009-06-01", "2017-01-31"), "2010 2012 2014 2016");
    }
}
