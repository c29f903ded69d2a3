//! The change in emissions that observations imply, against a method that does not know of it.
//!
//! The paper takes a double difference of the gap between the two: the period against a reference
//! period, and that year against the year before. This is the same with ratios.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use ndarray::ArrayView1;
use serde::Serialize;

use crate::calendar::Period;

/// Errors are taken to be independent between runs of this many days.
const BLOCK: usize = 7;

/// A relative change.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Change {
    /// -0.1 is a fall by 10 %.
    pub share: f64,
    /// From the scatter between weeks. It knows nothing of slower errors.
    pub standard_error: f64,
}

/// The periods whose ratios of observed to predicted CO are multiplied, each with its exponent.
pub struct Contrast {
    terms: Vec<(Range<usize>, f64)>,
    /// What is compared with what.
    pub description: String,
}

impl Contrast {
    /// The year before is used if the case has it.
    pub fn new(all: Period, changed: Period, reference: Option<Period>) -> Result<Contrast> {
        let mut signed = vec![(changed, 1.0)];
        let mut description = changed.to_string();
        if let Some(reference) = reference {
            ensure!(
                reference.last < changed.first || changed.last < reference.first,
                "the reference period overlaps the change"
            );
            signed.push((reference, -1.0));
            description += &format!(" against {reference}");
        }
        let term = |&(period, sign): &(Period, f64)| {
            Ok((
                all.days_of(period)
                    .with_context(|| format!("{period} is not within the case's {all}"))?,
                sign,
            ))
        };
        let mut terms = signed.iter().map(term).collect::<Result<Vec<_>>>()?;
        let earlier =
            Vec::from_iter(signed.iter().map(|&(period, sign)| (period.a_year_earlier(), -sign)));
        let overlaps = |(days, _): &(Range<usize>, f64)| {
            terms.iter().any(|(own, _)| own.start < days.end && days.start < own.end)
        };
        if let Some(earlier) = earlier
            .iter()
            .map(term)
            .collect::<Result<Vec<_>>>()
            .ok()
            .filter(|earlier| !earlier.iter().any(overlaps))
        {
            terms.extend(earlier);
            description += ", relative to the same days a year before";
        }
        Ok(Contrast { terms, description })
    }

    /// The change in CO above `background`, from daily means. Sources add to the background in
    /// proportion, so that is their change.
    pub fn change(
        &self,
        predicted: ArrayView1<f32>,
        observed: ArrayView1<f32>,
        background: f32,
    ) -> Change {
        let (mut ratio, mut variance) = (1.0, 0.0);
        for (days, exponent) in &self.terms {
            let days = Vec::from_iter(days.clone().filter(|&day| !observed[day].is_nan()));
            let sums = |days: &[usize]| {
                [observed.view(), predicted.view()].map(|series| {
                    days.iter().map(|&day| f64::from(series[day] - background)).sum::<f64>()
                })
            };
            let [seen, expected] = sums(&days);
            ratio *= if seen > 0.0 && expected > 0.0 {
                (seen / expected).powf(*exponent)
            } else {
                f64::NAN
            };
            // The variance of a ratio of sums, relative to its square.
            let blocks = days.len().div_ceil(BLOCK) as f64;
            let scatter: f64 = days
                .chunks(BLOCK)
                .map(sums)
                .map(|[own, ours]| (own / seen - ours / expected).powi(2))
                .sum();
            variance += scatter * blocks / (blocks - 1.0);
        }
        Change { share: ratio - 1.0, standard_error: ratio * variance.sqrt() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trend_and_a_seasonal_error_cancel() {
        let period = |text: &str| text.parse::<Period>().unwrap();
        let (all, changed) = (period("2019-01-01..2020-12-31"), period("2020-02-01..2020-02-29"));
        let local = |date: aimaci_tables::Date| {
            let trend = if date.to_string().starts_with("2020") { 0.9 } else { 1.0 };
            let season = if date.to_string().contains("-02-") { 1.2 } else { 1.0 };
            500.0 * trend * season * if changed.day(date).is_some() { 0.75 } else { 1.0 }
        };
        let observed = Vec::from_iter(all.dates().map(|date| 100.0 + local(date)));
        let contrast = Contrast::new(all, changed, Some(period("2020-06-01..2020-08-31"))).unwrap();
        let change = contrast.change((&vec![600.0; all.days()]).into(), (&observed).into(), 100.0);
        assert!((change.share + 0.25).abs() < 1e-6 && change.standard_error < 1e-6, "{change:?}");
    }
}
