//! What the samples say about their own distribution.

use ndarray::Array1;

use crate::input::{Input, Scale};

/// Even samples stay below this, times the root of their number, 999 times in 1000.
const CHANCE_UNEVENNESS: f64 = 1.95;
/// Smaller departures from even and independent samples do little harm.
const HARMLESS_UNEVENNESS: f64 = 0.1;
const HARMLESS_CORRELATION: f64 = 0.2;
/// An output whose middle nine tenths span this factor is fitted as its logarithm.
const WIDE_OUTPUT: f64 = 1000.0;

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    sorted.sort_by(f64::total_cmp);
    sorted
}

/// Kolmogorov and Smirnov's distance of the samples from the input's distribution.
fn unevenness(input: &Input, values: &[f64]) -> f64 {
    let step = 1.0 / values.len() as f64;
    let gap = |(rank, &value): (usize, &f64)| {
        ((input.standard(value) + 1.0) / 2.0 - (rank as f64 + 0.5) * step).abs() + step / 2.0
    };
    sorted(values).iter().enumerate().map(gap).fold(0.0, f64::max)
}

/// The scale on which an input is clearly more even, which is linear unless it spans a factor 3.
pub fn input_scale(input: &Input, values: &[f64]) -> Scale {
    let on = |scale| unevenness(&Input { scale, ..input.clone() }, values);
    let wide = input.low > 0.0 && input.high >= 3.0 * input.low;
    if wide && on(Scale::Log) < 0.8 * on(Scale::Linear) { Scale::Log } else { Scale::Linear }
}

/// Log for a positive output that spans decades, which no polynomial could follow.
pub fn output_scale(values: &[f64]) -> Scale {
    let sorted = sorted(values);
    let tail = sorted.len() / 20;
    let positive = sorted.first().is_some_and(|least| *least > 0.0);
    let wide = positive && sorted[sorted.len() - 1 - tail] >= WIDE_OUTPUT * sorted[tail];
    if wide { Scale::Log } else { Scale::Linear }
}

/// Where the samples are not the even and independent ones that the indices are for.
pub fn warnings(inputs: &[Input], columns: &[Vec<f64>]) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut directions: Vec<Array1<f64>> = Vec::new();
    for (input, values) in inputs.iter().zip(columns) {
        let (name, chance) = (&input.name, (values.len() as f64).sqrt().recip());
        if unevenness(input, values) > HARMLESS_UNEVENNESS.max(CHANCE_UNEVENNESS * chance) {
            warnings.push(format!(
                "the samples of `{name}` are not {} from {}, but its indices assume that; is it \
                 an input, and are its scale and range right?",
                input.distribution(),
                input.range()
            ));
        }
        let mut direction: Array1<f64> =
            values.iter().map(|&value| input.standard(value)).collect();
        direction -= direction.sum() / direction.len() as f64;
        direction /= direction.dot(&direction).sqrt();
        for (other, other_direction) in inputs.iter().zip(&directions) {
            let correlation = direction.dot(other_direction);
            if correlation.abs() > HARMLESS_CORRELATION.max(4.0 * chance).min(0.95) {
                warnings.push(format!(
                    "`{}` and `{name}` are correlated (r = {correlation:.2}), but the indices \
                     assume independent inputs; choose the inputs with --inputs",
                    other.name
                ));
            }
        }
        directions.push(direction);
    }
    warnings
}
