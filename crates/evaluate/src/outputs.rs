//! The scores of each output, beside those of doing nothing, and their summary.

use aimaci::species::Bins;
use aimaci_records::Records;
use ndarray::Array2;
use serde::Serialize;

use crate::moments::{Fit, Moments};

/// One way of predicting one output.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Score {
    /// The summed absolute error over the summed absolute change: 0 is perfect, 1 is doing nothing.
    pub step_error: f64,
    /// R², RMSE and NMB.
    #[serde(flatten)]
    pub fit: Fit,
}

/// The scores of one output.
#[derive(Clone, Debug, Serialize)]
pub struct Output {
    /// Such as `so4_a01`.
    pub name: String,
    /// That of the RMSE.
    pub unit: &'static str,
    /// The scheme's.
    pub scheme: Score,
    /// Those of returning the input unchanged.
    pub doing_nothing: Score,
}

/// One way of predicting, over all outputs that change and exceed 1e-10.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Summary {
    /// The number of those outputs.
    pub outputs: usize,
    /// The median over outputs.
    pub step_error: f64,
    /// The mean over outputs.
    pub mean_r2: f64,
    /// Outputs with R² below 0.95.
    pub below_r2_95: usize,
    /// Outputs with R² below 0.99.
    pub below_r2_99: usize,
    /// The mean of |NMB| over outputs.
    pub mean_absolute_nmb: f64,
}

impl Summary {
    pub(crate) fn of(scores: impl Iterator<Item = Score> + Clone) -> Summary {
        let r2 = scores.clone().map(|score| score.fit.r2);
        Summary {
            outputs: scores.clone().count(),
            step_error: median(scores.clone().map(|score| score.step_error).collect()),
            mean_r2: mean(r2.clone()),
            below_r2_95: r2.clone().filter(|&r2| r2 < 0.95).count(),
            below_r2_99: r2.filter(|&r2| r2 < 0.99).count(),
            mean_absolute_nmb: mean(scores.map(|score| score.fit.nmb.abs())),
        }
    }
}

/// The moments of each state column, for one estimate.
#[derive(Clone)]
pub struct StateMoments(pub Vec<Moments>);

impl StateMoments {
    pub fn new(bins: Bins) -> StateMoments {
        StateMoments(vec![Moments::default(); bins.n_state()])
    }

    pub fn add(&mut self, estimate: &Array2<f32>, records: &Records) {
        for (column, moments) in self.0.iter_mut().enumerate() {
            moments.merge(&Moments::of(
                estimate.row(column),
                records.next.row(column),
                &records.weight,
            ));
        }
    }

    pub fn merge(&mut self, other: &StateMoments) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| own.merge(other));
    }
}

/// The outputs that change and exceed 1e-10.
pub fn outputs(scheme: &StateMoments, doing_nothing: &StateMoments) -> Vec<Output> {
    let output = |(column, (scheme, nothing)): (usize, (&Moments, &Moments))| {
        let score = |moments: &Moments| Score {
            step_error: moments.absolute_error / nothing.absolute_error,
            fit: moments.fit(),
        };
        (nothing.absolute_error > 0.0 && nothing.is_significant()).then(|| Output {
            name: Bins::name(column),
            unit: Bins::unit(column),
            scheme: score(scheme),
            doing_nothing: score(nothing),
        })
    };
    scheme.0.iter().zip(&doing_nothing.0).enumerate().filter_map(output).collect()
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    match values.len() {
        0 => f64::NAN,
        count => (values[(count - 1) / 2] + values[count / 2]) / 2.0,
    }
}

/// The mean of the values that are defined.
pub fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let defined = values.filter(|value| !value.is_nan());
    let (sum, count) = defined.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}
