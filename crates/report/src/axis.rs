//! A scale from values to positions, with its ticks.

/// One axis of a plot, or the colour scale of a heat map.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(crate) label: String,
    logarithmic: bool,
    /// After the logarithm, if there is one. Unless it is set, it is fitted to the data.
    range: Option<(f64, f64)>,
}

impl Axis {
    /// An evenly spaced axis.
    pub fn linear(label: impl Into<String>) -> Axis {
        Axis { label: label.into(), logarithmic: false, range: None }
    }

    /// A logarithmic axis, on which values that are not positive are left out.
    pub fn log(label: impl Into<String>) -> Axis {
        Axis { logarithmic: true, ..Axis::linear(label) }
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
        self.range = self.range.or(Some(match (low <= high, self.logarithmic) {
            (false, _) => (0.0, 1.0),
            (true, true) => (low.floor(), high.ceil().max(low.floor() + 1.0)),
            (true, false) if low == 0.0 && high == 0.0 => (0.0, 1.0),
            (true, false) => (low.min(0.0), high.max(0.0)),
        }));
        self
    }

    fn transform(&self, value: f64) -> f64 {
        if self.logarithmic { value.log10() } else { value }
    }

    fn ends(&self) -> (f64, f64) {
        self.range.unwrap_or((0.0, 1.0))
    }

    /// 0 at the low end and 1 at the high end; not finite for a value that has no place.
    pub(crate) fn position(&self, value: f64) -> f64 {
        let (low, high) = self.ends();
        (self.transform(value) - low) / (high - low)
    }

    /// The position and label of a few round values.
    pub(crate) fn ticks(&self) -> Vec<(f64, String)> {
        let (low, high) = self.ends();
        let rough = (high - low) / 5.0;
        let decade = 10f64.powf(rough.log10().floor());
        let round = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * decade >= rough);
        let step = (round.unwrap_or(10.0) * decade).max(if self.logarithmic { 1.0 } else { 0.0 });
        let multiples = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
        let tick = |multiple: i64| {
            let at = multiple as f64 * step;
            // Single precision drops the digits that rounding in `at` adds.
            let value = if self.logarithmic { 10f64.powf(at) } else { at } as f32;
            let plain = value == 0.0 || (1e-3..1e4).contains(&value.abs());
            (
                (at - low) / (high - low),
                if plain { value.to_string() } else { format!("{value:e}") },
            )
        };
        multiples.take(12).map(tick).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round() {
        let labels =
            |axis: Axis| axis.ticks().into_iter().map(|tick| tick.1).collect::<Vec<_>>().join(" ");
        assert_eq!(labels(Axis::linear("").between(-0.3, 0.65)), "-0.2 0 0.2 0.4 0.6");
        assert_eq!(labels(Axis::log("").between(0.039, 10.0)), "0.1 1 10");
        assert_eq!(labels(Axis::log("").fitted([0.0, 3e5, f64::NAN].into_iter())), "1e5 1e6");
    }
}
