//! Weighted sums from which R², RMSE and NMB follow.

use ndarray::ArrayView1;
use serde::Serialize;

/// How well an estimate matches a reference.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Fit {
    /// The squared Pearson correlation.
    pub r2: f64,
    /// The root of the mean squared error.
    pub rmse: f64,
    /// The normalised mean bias: the summed error over the summed reference.
    pub nmb: f64,
}

/// Means, and sums about the means, which unlike raw sums keep their precision.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    weight: f64,
    /// The weighted mean of the estimate.
    pub estimate_mean: f64,
    /// The weighted mean of the reference.
    pub reference_mean: f64,
    estimate_spread: f64,
    reference_spread: f64,
    joint_spread: f64,
    squared_error: f64,
    pub(crate) absolute_error: f64,
    /// The largest reference value.
    pub largest: f64,
}

impl Moments {
    /// The sums over these pairs of values.
    pub fn of<T: Copy + Into<f64>>(
        estimate: ArrayView1<T>,
        reference: ArrayView1<T>,
        weight: &[f32],
    ) -> Moments {
        let cells = ndarray::Zip::from(estimate).and(reference).and(weight);
        let mut sums = Moments::default();
        cells.clone().for_each(|&estimate, &reference, &weight| {
            sums.weight += f64::from(weight);
            sums.estimate_mean += f64::from(weight) * estimate.into();
            sums.reference_mean += f64::from(weight) * reference.into();
        });
        if sums.weight == 0.0 {
            return Moments::default();
        }
        sums.estimate_mean /= sums.weight;
        sums.reference_mean /= sums.weight;
        cells.for_each(|&estimate, &reference, &weight| {
            let (estimate, reference, weight): (f64, f64, f64) =
                (estimate.into(), reference.into(), weight.into());
            let (ours, theirs) = (estimate - sums.estimate_mean, reference - sums.reference_mean);
            sums.estimate_spread += weight * ours * ours;
            sums.reference_spread += weight * theirs * theirs;
            sums.joint_spread += weight * ours * theirs;
            sums.squared_error += weight * (estimate - reference).powi(2);
            sums.absolute_error += weight * (estimate - reference).abs();
            if reference > sums.largest {
                sums.largest = reference;
            }
        });
        sums
    }

    /// Adds other cells, by the pairwise update of Chan, Golub and LeVeque.
    pub fn merge(&mut self, other: &Moments) {
        if other.weight == 0.0 {
            return;
        }
        let share = other.weight / (self.weight + other.weight);
        let (ours, theirs) =
            (other.estimate_mean - self.estimate_mean, other.reference_mean - self.reference_mean);
        let between = self.weight * share;
        self.estimate_spread += other.estimate_spread + between * ours * ours;
        self.reference_spread += other.reference_spread + between * theirs * theirs;
        self.joint_spread += other.joint_spread + between * ours * theirs;
        self.estimate_mean += share * ours;
        self.reference_mean += share * theirs;
        self.weight += other.weight;
        self.squared_error += other.squared_error;
        self.absolute_error += other.absolute_error;
        self.largest = self.largest.max(other.largest);
    }

    /// Whether the reference ever rises above the floor values that models keep.
    pub fn is_significant(&self) -> bool {
        self.largest > NEGLIGIBLE
    }

    /// Pearson's r.
    pub fn correlation(&self) -> f64 {
        self.joint_spread / self.estimate_spread.sqrt() / self.reference_spread.sqrt()
    }

    /// The scores that follow from the sums.
    pub fn fit(&self) -> Fit {
        let explains_nothing = self.estimate_spread == 0.0 && self.reference_spread > 0.0;
        Fit {
            r2: if explains_nothing { 0.0 } else { self.correlation().powi(2).clamp(0.0, 1.0) },
            rmse: (self.squared_error / self.weight).sqrt(),
            nmb: (self.estimate_mean - self.reference_mean) / self.reference_mean,
        }
    }
}

/// A value that never exceeds this, in the state's units, is left out of scores.
pub const NEGLIGIBLE: f64 = 1e-10;

#[cfg(test)]
mod tests {
    use ndarray::{array, s};

    use super::*;

    #[test]
    fn pieces_merge_to_the_textbook_figures() {
        // With the last cell counted twice: sums about the means are 8.2 jointly, 6.8 and 12.8.
        let (estimate, reference, weight) =
            (array![1.0, 2.0, 3.0, 4.0], array![1.0, 3.0, 2.0, 5.0], [1.0, 1.0, 1.0, 2.0]);
        let expected = Fit { r2: 8.2 * 8.2 / (6.8 * 12.8), rmse: 0.8f64.sqrt(), nmb: -2.0 / 16.0 };
        for split in 0..=4 {
            let mut moments = Moments::of(
                estimate.slice(s![..split]),
                reference.slice(s![..split]),
                &weight[..split],
            );
            moments.merge(&Moments::of(
                estimate.slice(s![split..]),
                reference.slice(s![split..]),
                &weight[split..],
            ));
            let fit = moments.fit();
            for (found, expected) in
                [(fit.r2, expected.r2), (fit.rmse, expected.rmse), (fit.nmb, expected.nmb)]
            {
                assert!((found - expected).abs() < 1e-12, "{fit:?}");
            }
        }
    }
}
