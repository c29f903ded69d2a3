//! Min-max scaling of the features, by the ranges that a model was trained on.

use super::Features;
use crate::model::Model;
use crate::real::Real;
use crate::species::Bins;

/// A feature that never varied in training is scaled as if it had varied by this much.
const NARROWEST_RANGE: f32 = 1e-2;

/// Maps each feature's range to -1..1.
#[derive(Clone, Debug)]
pub struct Scaling {
    bins: Bins,
    /// See [`centre_and_factor`](Scaling::centre_and_factor).
    air: Vec<[f32; 2]>,
    bin: Vec<[f32; 2]>,
}

impl Scaling {
    /// The scaling that a model stores.
    pub fn of(model: &Model) -> Scaling {
        let ranges = |name| {
            model
                .matrix(name)
                .outer_iter()
                .map(|range| Scaling::centre_and_factor([range[0], range[1]]))
                .collect()
        };
        Scaling { bins: model.card().bins, air: ranges("air_range"), bin: ranges("bin_range") }
    }

    /// What is subtracted from a feature with this range, and what it is then multiplied by.
    pub fn centre_and_factor([low, high]: [f32; 2]) -> [f32; 2] {
        [low / 2.0 + high / 2.0, 2.0 / (high - low).max(NARROWEST_RANGE)]
    }

    /// Scales the features, and returns the sum of the amounts by which they leave -1..1.
    #[inline(always)]
    pub fn apply<R: Real>(&self, features: &mut Features<R>) -> R {
        let mut novelty = scale(&mut features.air, &self.air);
        for bin in 0..self.bins.count() {
            novelty = novelty + scale(&mut features.bins[bin], &self.bin);
        }
        novelty
    }
}

#[inline(always)]
fn scale<R: Real, const N: usize>(features: &mut [R; N], ranges: &[[f32; 2]]) -> R {
    const { assert!(N.is_multiple_of(4)) };
    // Four sums side by side, since one long chain would stall the processor.
    let mut excess = [R::of(0.0); 4];
    for (features, ranges) in
        features.as_chunks_mut::<4>().0.iter_mut().zip(ranges.as_chunks::<4>().0)
    {
        for ((feature, &[centre, factor]), excess) in
            features.iter_mut().zip(ranges).zip(&mut excess)
        {
            *feature = (*feature - f64::from(centre)) * f64::from(factor);
            *excess = *excess + (feature.max(-*feature) - 1.0).at_least(0.0);
        }
    }
    (excess[0] + excess[1]) + (excess[2] + excess[3])
}
