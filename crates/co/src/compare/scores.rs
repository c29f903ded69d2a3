//! How well an estimate matches the observations of some sites and days.

use aimaci_evaluate::Moments;
use ndarray::{Array1, ArrayView1, ArrayView2, Axis, Zip};
use serde::Serialize;

use crate::case::{FEWEST_DAYS, count_present, mean};

/// Extreme days are this share of the days, with the highest observed means.
pub const EXTREME_SHARE: f64 = 0.05;

/// Agreement between two series.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Agreement {
    /// Pearson's correlation.
    pub r: f64,
    /// The mean of estimate less observation, in ppb.
    pub bias: f64,
    /// In ppb.
    pub rmse: f64,
}

impl Agreement {
    fn of(moments: &Moments) -> Agreement {
        let rmse = moments.fit().rmse;
        let bias =
            if rmse.is_nan() { rmse } else { moments.estimate_mean - moments.reference_mean };
        Agreement { r: moments.correlation(), bias, rmse }
    }
}

/// The sums over the pairs that have an observation.
fn moments(estimate: ArrayView1<f32>, observed: ArrayView1<f32>) -> Moments {
    let pairs = estimate.iter().zip(observed).filter(|(_, observed)| !observed.is_nan());
    let (estimate, observed): (Vec<f32>, Vec<f32>) = pairs.unzip();
    Moments::of((&estimate).into(), (&observed).into(), &vec![1.0; observed.len()])
}

/// One method's scores.
#[derive(Clone, Debug, Serialize)]
pub struct Scores {
    /// Of the daily mean over the sites, as in the paper.
    pub daily_mean: Agreement,
    /// Of that mean on the extreme days.
    pub extreme_days: Agreement,
    /// Of every site and day.
    pub site_days: Agreement,
    /// The median over sites of each one's correlation.
    pub median_site_r: f64,
}

/// The mean along an axis of `[days, sites]`, over the entries that have an observation.
pub fn paired_means(
    estimate: ArrayView2<f32>,
    observed: ArrayView2<f32>,
    along: Axis,
) -> Array1<f32> {
    Zip::from(estimate.lanes(along)).and(observed.lanes(along)).map_collect(|estimate, observed| {
        mean(
            estimate
                .iter()
                .zip(observed)
                .filter(|(_, observed)| !observed.is_nan())
                .map(|(&estimate, _)| estimate),
        )
    })
}

impl Scores {
    /// From two arrays of `[days, sites]`.
    pub fn of(estimate: ArrayView2<f32>, observed: ArrayView2<f32>) -> Scores {
        let [ours, theirs] = [estimate.view(), observed.view()]
            .map(|values| paired_means(values, observed, Axis(1)));
        let mut extremes = Vec::from_iter((0..theirs.len()).filter(|&day| !theirs[day].is_nan()));
        extremes.sort_by(|&one, &other| theirs[other].total_cmp(&theirs[one]));
        extremes.truncate((extremes.len() as f64 * EXTREME_SHARE).ceil() as usize);
        let [our_extremes, their_extremes] =
            [&ours, &theirs].map(|series| series.select(Axis(0), &extremes));

        let (mut all, mut correlations) = (Moments::default(), Vec::new());
        for (estimate, observed) in estimate.columns().into_iter().zip(observed.columns()) {
            let site = moments(estimate, observed);
            all.merge(&site);
            correlations.extend(
                Some(site.correlation())
                    .filter(|r| !r.is_nan() && count_present(observed) >= FEWEST_DAYS),
            );
        }
        correlations.sort_by(f64::total_cmp);
        let middle = |index: usize| correlations.get(index / 2).copied().unwrap_or(f64::NAN);
        Scores {
            daily_mean: Agreement::of(&moments(ours.view(), theirs.view())),
            extreme_days: Agreement::of(&moments(our_extremes.view(), their_extremes.view())),
            site_days: Agreement::of(&all),
            median_site_r: (middle(correlations.len().saturating_sub(1))
                + middle(correlations.len()))
                / 2.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn an_unobserved_site_counts_on_neither_side() {
        let observed =
            array![[100.0, f32::NAN], [200.0, 400.0], [f32::NAN, f32::NAN], [500.0, 500.0]];
        let estimate = array![[150.0, 9e3], [250.0, 350.0], [9e3, 9e3], [400.0, 500.0]];
        let scores = Scores::of(estimate.view(), observed.view());
        // The daily means are 100, 300, 500 and 150, 300, 450.
        assert!((scores.daily_mean.r - 1.0).abs() < 1e-12);
        assert_eq!((scores.daily_mean.bias, scores.extreme_days.bias), (0.0, -50.0));
        assert!((scores.site_days.rmse - 3500f64.sqrt()).abs() < 1e-9);
    }
}
